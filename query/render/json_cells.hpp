#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "query/run/picked_rows.hpp"

namespace freshet {

/// A row is laid out whole, and naming a column again and again could make it any size.
inline constexpr uint64_t answer_row_bytes_max = uint64_t{256} << 20U;

/// Copies in whole words, and returns the end. Both sides must lie in a `byte_buffer`, for its padding.
inline char* copy_padded(char* out, const char* bytes, size_t count) {
  constexpr size_t word = 32;
  static_assert(word <= byte_buffer::padding);
  std::memcpy(out, bytes, word);
  for (size_t done = word; done < count; done += word)
    std::memcpy(out + done, bytes + done, word);
  return out + count;
}

/// The cells of some rows as JSON, as an `answer_reader` gives them.
///
/// They are made a column at a time, where the kind is fixed and a dictionary entry is escaped once,
/// so that laying out a row is nothing but copying.
class json_cells {
public:
  /// Where one cell's JSON lies in the text.
  struct extent {
    uint32_t start;
    uint32_t size;
  };

  /// There must be at least one row.
  static result<json_cells> of(const picked_rows& picked, std::span<const std::string> columns);

  uint32_t rows() const { return static_cast<uint32_t>(row_bytes_.size()); }
  /// The sum over the row's cells.
  uint64_t row_bytes(uint32_t row) const { return row_bytes_[row]; }

  /// For `copy_padded`.
  const char* text() const { return text_.data(); }
  /// Column after column, `stride` apart, with one for each row.
  std::span<const extent> extents() const { return extents_; }
  /// It is never a power of two of some size, at which a row's cells would all compete for one place in the
  /// cache.
  size_t stride() const { return rows() % 64 == 0 ? rows() + 8 : rows(); }
  std::string_view cell(size_t column, uint32_t row) const {
    const auto [start, size] = extents_[(column * stride()) + row];
    return {text() + start, size};
  }

private:
  byte_buffer text_;
  raw_vector<extent> extents_;
  raw_vector<uint64_t> row_bytes_;
};

}  // namespace freshet
