#pragma once

#include <cstdint>
#include <span>

#include "query/aggregate/aggregator.hpp"
#include "query/cast.hpp"
#include "segment/cell.hpp"

/// The loops of aggregators. Each common shape of input has one of its own, with no test inside.
namespace freshet {

/// Whether the input is each row of the block, once.
inline bool is_whole_block(const grouped_rows& input, uint32_t rows) {
  return input.rows.size() == rows && input.distinct.size() == rows;
}

inline uint32_t group_at(const grouped_rows& input, size_t place) {
  return input.groups.empty() ? input.only_group : input.groups[place];
}

/// Calls `visit(row, cell)` for each row of a column that is not null.
template <class Visit>
void each_filled_row(const column& source, Visit visit) {
  const uint32_t count = source.cells;
  if (source.full()) {
    for (uint32_t cell = 0; cell < count; ++cell)
      visit(cell, cell);
    return;
  }
  const uint32_t* const rows = source.positions.data();
  for (uint32_t cell = 0; cell < count; ++cell)
    visit(rows[cell], cell);
}

/// Calls `visit(place, cell)` for each place in `input.rows` whose row is not null.
template <class Visit>
void each_filled_place(const column& source, const grouped_rows& input, Visit visit) {
  const std::span<const uint32_t> rows = input.rows;
  if (source.cells == 0 || is_whole_block(input, source.rows)) {
    each_filled_row(source, visit);
  } else if (source.full()) {
    for (size_t place = 0; place < rows.size(); ++place)
      visit(place, rows[place]);
  } else {
    const row_list cells = source.cells_by_row(rows);
    for (size_t place = 0; place < cells.size(); ++place)
      if (cells[place] != column::no_cell)
        visit(place, cells[place]);
  }
}

/// Calls `visit(group, cell)` for each row of the input that is not null.
template <class Visit>
void each_grouped_cell(const column& source, const grouped_rows& input, Visit visit) {
  if (input.groups.empty())
    each_filled_place(source, input,
                      [visit, group = input.only_group](size_t, uint32_t cell) { visit(group, cell); });
  else
    each_filled_place(source, input, [visit, groups = input.groups.data()](size_t place, uint32_t cell) {
      visit(groups[place], cell);
    });
}

/// A column's cell as a tagged one in `scratch`, which it clears first. `column::no_cell` is null.
inline cell_view as_tagged(const column& source, uint32_t cell, byte_buffer& scratch) {
  scratch.clear();
  if (cell == column::no_cell)
    cell_writer(scratch).add_null();
  else
    write_tagged(cell_writer(scratch), source, cell);
  return cell_view(scratch.data());
}

/// Calls `visit(cell_view)` for each element of an array, or else for the cell itself.
template <class Visit>
void each_listed_value(cell_view cell, Visit visit) {
  if (cell.tag() == cell_tag::array)
    cell.each_element(visit);
  else
    visit(cell);
}

}  // namespace freshet
