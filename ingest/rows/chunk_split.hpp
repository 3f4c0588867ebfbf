#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "base/time/granularity.hpp"
#include "ingest/formats/input_format.hpp"

namespace freshet {

/// In place of a row's time: the row is left out.
inline constexpr time_ms dropped_row = std::numeric_limits<time_ms>::min();

/// The part of a raw field that falls in one block.
struct field_part {
  uint32_t field = 0;
  column_ptr cells;
};

/// From 1 to `block_rows_max` raw rows of one time chunk, or all of a run that is scattered over many.
struct raw_block {
  interval chunk;
  row_list rows;
  /// Those that have a cell here, in the order of the fields.
  std::vector<field_part> parts;
  /// If they are scattered, the chunk of each row. `chunk` is then eternity.
  std::vector<interval> row_chunks;
};

/// Deals rows into blocks by their times, keeping their order. It takes time for each cell, and none for
/// a field in a chunk that lacks it. If all rows make one block, nothing is copied.
/// Rows of 32 chunks or more would make blocks too small to be worth their cost, and so stay one.
std::vector<raw_block> split_by_chunk(std::span<const raw_field> fields, std::span<const time_ms> times,
                                      const granularity& chunks);

}  // namespace freshet
