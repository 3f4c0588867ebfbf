#include "ingest/formats/cell_log.hpp"

#include <utility>

namespace freshet {

void cell_log::drop_from(uint32_t row) {
  while (!cells_.empty() && cells_.back().row >= row)
    cells_.pop_back();
}

size_t cell_log::memory_bytes() const {
  return ((cells_.capacity() + sorted_.capacity()) * sizeof(cell)) + bytes_.capacity() +
         values_.memory_bytes();
}

void cell_log::build(const cell& one, bool marks_nulls) {
  switch (one.kind()) {
    case form::whole:
      values_.add_long(one.row, std::bit_cast<int64_t>(one.value));
      break;
    case form::real:
      values_.add_double(one.row, std::bit_cast<double>(one.value));
      break;
    case form::text:
      values_.add_padded_text(one.row, {bytes_.data() + static_cast<uint32_t>(one.value), one.value >> 32U});
      break;
    case form::tagged:
      values_.add_cell(one.row, cell_view(bytes_.data() + static_cast<uint32_t>(one.value)));
      break;
    default:
      values_.add_null(one.row);
      if (marks_nulls)
        nulls_.add_long(one.row, 0);
  }
}

void cell_log::finish(uint32_t fields, uint32_t rows, bool marks_nulls, const column_taker& take) {
  std::vector<uint32_t> places(fields);
  std::vector<uint32_t> present;
  for (const cell& one : cells_)
    if (places[one.field()]++ == 0)
      present.push_back(one.field());
  uint32_t start = 0;
  for (const uint32_t field : present)
    start += std::exchange(places[field], start);
  sorted_.resize(cells_.size());
  for (const cell& one : cells_)
    sorted_[places[one.field()]++] = one;

  uint32_t next = 0;
  for (const uint32_t field : present) {
    for (; next < places[field]; ++next)
      build(sorted_[next], marks_nulls);
    if (!values_.empty()) {
      column_ptr cells = values_.finish(rows);
      // The builder would now try no dictionary for a while, though the next cells are of other fields.
      if (cells->holds_texts() && !cells->has_dictionary())
        values_ = {};
      take(field, std::move(cells), false);
    }
    if (!nulls_.empty())
      take(field, nulls_.finish(rows), true);
  }
  cells_.clear();
  bytes_.clear();
}

}  // namespace freshet
