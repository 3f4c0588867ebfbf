#include "ingest/rows/chunk_split.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "segment/batch.hpp"
#include "segment/block_source.hpp"

namespace freshet {
namespace {

constexpr uint32_t no_raw_block = UINT32_MAX;
constexpr size_t scattered_chunks_least = 32;

struct row_place {
  uint32_t block = no_raw_block;
  uint32_t row = 0;
};

class chunk_splitter {
public:
  chunk_splitter(std::span<const time_ms> times, const granularity& chunks) : places_(times.size()) {
    uint32_t block = no_raw_block;
    for (uint32_t row = 0; row < times.size(); ++row) {
      if (times[row] == dropped_row)
        continue;
      if (block == no_raw_block || !has_room(block, times[row]))
        block = block_for(times[row], chunks);
      places_[row] = {block, static_cast<uint32_t>(blocks_[block].rows.size())};
      blocks_[block].rows.push_back(row);
    }
    picks_.resize(blocks_.size());
  }

  void deal(uint32_t field, const column& source) {
    if (source.full()) {
      for (raw_block& block : blocks_)
        block.parts.push_back({field, take(source, block.rows)});
      return;
    }
    for (const uint32_t block : pick(source)) {
      auto& [cells, positions] = picks_[block];
      const auto rows = static_cast<uint32_t>(blocks_[block].rows.size());
      blocks_[block].parts.push_back({field, take_cells(source, cells, positions, rows)});
      cells.clear();
      positions.clear();
    }
  }

  std::vector<raw_block> finish() && { return std::move(blocks_); }

private:
  struct picked_cells {
    row_list cells;
    row_list positions;
  };

  bool has_room(uint32_t block, time_ms time) const {
    return blocks_[block].chunk.contains(time) && blocks_[block].rows.size() < block_rows_max;
  }

  uint32_t block_for(time_ms time, const granularity& chunks) {
    if (const auto open = open_by_end_.upper_bound(time);
        open != open_by_end_.end() && has_room(open->second, time))
      return open->second;
    blocks_.push_back({.chunk = chunks.bucket(time)});
    return open_by_end_[blocks_.back().chunk.end] = static_cast<uint32_t>(blocks_.size() - 1);
  }

  /// Fills `picks_`, and returns the blocks that got a cell.
  row_list pick(const column& source) {
    row_list reached;
    for (uint32_t cell = 0; cell < source.cells; ++cell) {
      const row_place place = places_[source.positions[cell]];
      if (place.block == no_raw_block)
        continue;
      auto& [cells, positions] = picks_[place.block];
      if (cells.empty())
        reached.push_back(place.block);
      cells.push_back(cell);
      positions.push_back(place.row);
    }
    return reached;
  }

  std::vector<raw_block> blocks_;
  std::map<time_ms, uint32_t> open_by_end_;  ///< The last block of each chunk.
  std::vector<row_place> places_;            ///< By raw row.
  std::vector<picked_cells> picks_;          ///< By block.
};

bool is_scattered(std::span<const time_ms> times, const granularity& chunks) {
  std::vector<interval> reached;
  for (const time_ms time : times) {
    const auto holds_it = [&](interval chunk) { return chunk.contains(time); };
    if (time != dropped_row && std::ranges::none_of(std::views::reverse(reached), holds_it))
      reached.push_back(chunks.bucket(time));
    if (reached.size() == scattered_chunks_least)
      return true;
  }
  return false;
}

raw_block scattered_block(std::span<const raw_field> fields, std::span<const time_ms> times,
                          const granularity& chunks) {
  raw_block block{.chunk = eternity};
  block.rows.reserve(times.size());
  block.row_chunks.reserve(times.size());
  for (uint32_t row = 0; row < times.size(); ++row)
    if (times[row] != dropped_row) {
      block.rows.push_back(row);
      block.row_chunks.push_back(chunks.bucket(times[row]));
    }
  for (uint32_t field = 0; field < fields.size(); ++field) {
    const column_ptr& all = fields[field].cells;
    if (column_ptr kept = block.rows.size() == times.size() ? all : take(*all, block.rows); kept->cells > 0)
      block.parts.push_back({field, std::move(kept)});
  }
  return block;
}

}  // namespace

std::vector<raw_block> split_by_chunk(std::span<const raw_field> fields, std::span<const time_ms> times,
                                      const granularity& chunks) {
  if (times.empty())
    return {};
  const auto [earliest, latest] = std::ranges::minmax(times);
  if (const interval chunk = chunks.bucket(latest);
      chunk.contains(earliest) && times.size() <= block_rows_max) {
    std::vector<raw_block> one;
    one.push_back({.chunk = chunk, .rows = all_rows(static_cast<uint32_t>(times.size()))});
    for (uint32_t field = 0; field < fields.size(); ++field)
      one.front().parts.push_back({field, fields[field].cells});
    return one;
  }
  if (is_scattered(times, chunks)) {
    std::vector<raw_block> one;
    one.push_back(scattered_block(fields, times, chunks));
    return one;
  }
  chunk_splitter splitter(times, chunks);
  for (uint32_t field = 0; field < fields.size(); ++field)
    splitter.deal(field, *fields[field].cells);
  return std::move(splitter).finish();
}

}  // namespace freshet
