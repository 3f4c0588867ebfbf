#pragma once

#include <map>
#include <string>

#include "base/byte_buffer.hpp"
#include "base/error.hpp"
#include "segment/column.hpp"
#include "segment/format/records.hpp"

namespace freshet {

/// A column of one block, in its stored form.
struct page {
  page_record record;
  byte_buffer bytes;
};

/// The column must have cells. The record's `bytes` and `block` are left for the writer.
page encode_page(const column& cells);

/// Encodes the pages of one column, and remembers which coding suits its texts.
class column_encoder {
public:
  page encode(const column& cells);

private:
  /// How many more pages go straight to Zstandard, after LZ4 failed on one.
  int pages_without_lz4_ = 0;
  std::map<std::string, column_encoder> paths_;  ///< Of documents that are split by path.
};

/// `rows` is the block's. The checksum is the caller's concern.
result<column> decode_page(page stored, uint32_t rows);
/// Only the cells of these rising rows, from a page whose texts are in pieces.
result<column> decode_page_rows(page stored, uint32_t rows, std::span<const uint32_t> wanted);

}  // namespace freshet
