#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "segment/block_source.hpp"

/// The fixed-size records of a segment, exactly as they are stored. See docs/segment-format.md.
namespace freshet {

inline constexpr uint32_t segment_format_version = 2;
/// Each version only adds to what a page may hold, so the pages of an older one are read and copied as they
/// are.
inline constexpr uint32_t segment_format_version_least = 1;
inline constexpr std::array<char, 4> segment_magic{'F', 'R', 'S', 'G'};

/// Some bytes of a segment. The offset counts from the segment's start.
struct extent {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t checksum = 0;
};

/// The last bytes of a segment.
struct segment_trailer {
  extent footer;
  uint32_t version = segment_format_version;
  std::array<char, 4> magic = segment_magic;
};

struct block_record {
  int64_t earliest = 0;
  int64_t latest = 0;
  uint64_t rows = 0;
};

/// In the footer, it follows the column's name.
struct column_record {
  extent directory;  ///< A `page_record` for each block in which the column has cells.
  extent index;      ///< Of size zero if there is none.
};

/// The numbers are stored, so they never change.
enum class page_coding : uint8_t { plain, lz4_pieces, zstd_pieces, decimals, paths };

/// Whether its texts are as `text_pieces.hpp` has them.
constexpr bool is_in_pieces(page_coding coding) {
  return coding == page_coding::lz4_pieces || coding == page_coding::zstd_pieces;
}

/// One column of one block.
struct page_record {
  extent bytes;
  uint64_t min = 0;
  uint64_t max = 0;
  uint32_t block = 0;
  uint32_t plain_size = 0;  ///< Above `bytes.size` if the page is compressed.
  uint16_t cells = 0;
  uint16_t dictionary_size = 0;  ///< Zero without a dictionary.
  cell_kind kind = cell_kind::strings;
  page_coding coding = page_coding::plain;
  std::array<uint8_t, 2> unused{};
};

static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(segment_trailer) == 32 && sizeof(page_record) == 56);
static_assert(std::has_unique_object_representations_v<page_record>);

}  // namespace freshet
