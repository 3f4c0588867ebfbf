#pragma once

#include <span>
#include <string_view>

#include "query/render/json_cells.hpp"
#include "query/rows/row_stream.hpp"

namespace freshet::sql {

/// In quotes only if it must be. An empty field that is `alone` in its row must, as a blank line ends the
/// answer.
void append_csv_field(byte_buffer& out, std::string_view text, bool alone);

/// What `json_cells` is for JSON, of a block of `shown_cells`.
class csv_cells {
public:
  static result<csv_cells> of(const row_block& block);

  uint32_t rows() const { return static_cast<uint32_t>(row_bytes_.size()); }
  uint64_t row_bytes(uint32_t row) const { return row_bytes_[row]; }
  const char* text() const { return text_.data(); }
  std::span<const json_cells::extent> extents() const { return extents_; }
  size_t stride() const { return rows(); }

private:
  void add(const column& source, std::span<json_cells::extent> extents, bool alone);

  byte_buffer text_;
  std::vector<json_cells::extent> extents_;
  std::vector<uint64_t> row_bytes_;
};

}  // namespace freshet::sql
