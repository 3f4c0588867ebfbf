#include "ingest/rows/chunk_deal.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include <boost/unordered/unordered_flat_map.hpp>

#include "segment/block_source.hpp"
#include "segment/column_builder.hpp"
#include "segment/gather.hpp"

namespace freshet {
namespace {

/// Works a column at a time: it sorts the cells by the block that they go to, and then builds each block's.
class chunk_dealer {
public:
  void add(chunk_rows source) {
    const auto number = static_cast<uint32_t>(seats_.size());
    const size_t row_bytes = source.cells.memory_bytes() / source.cells.rows;
    raw_vector<seat>& seats = seats_.emplace_back(source.cells.rows);
    for (uint32_t row = 0; row < seats.size(); ++row)
      seats[row] = take_seat(source.scattered() ? source.row_chunks[row] : source.chunk, row_bytes);
    for (auto& [name, cells] : source.cells.columns)
      columns_[name].push_back({.source = number, .cells = std::move(cells)});
    found_.absorb(source.found);
  }

  std::vector<chunk_rows> finish() && {
    for (auto& [name, parts] : columns_) {
      sort_cells(parts);
      build(name, parts);
      parts.clear();
    }
    for (const column_info& about : found_.columns)
      tell_of(about);
    return std::move(blocks_);
  }

private:
  struct seat {
    uint32_t block;
    uint32_t row;
  };

  struct open_block {
    uint32_t number = 0;
    uint32_t rows = 0;
    size_t bytes = 0;
  };

  struct part {
    uint32_t source;
    column_ptr cells;
  };

  struct moved_cell {
    uint32_t part;
    uint32_t cell;
    uint32_t row;  ///< In its new block.
  };

  seat take_seat(interval chunk, size_t row_bytes) {
    open_block& open = open_by_start_[chunk.start];
    if (open.rows == 0 || open.rows == block_rows_max || open.bytes >= block_bytes_max) {
      open = {.number = static_cast<uint32_t>(blocks_.size())};
      blocks_.push_back({.chunk = chunk});
    }
    open.bytes += row_bytes;
    ++blocks_[open.number].cells.rows;
    return {.block = open.number, .row = open.rows++};
  }

  template <class Visit>
  void each_cell(const std::vector<part>& parts, Visit visit) const {
    for (uint32_t place = 0; place < parts.size(); ++place) {
      const column& cells = *parts[place].cells;
      const raw_vector<seat>& seats = seats_[parts[place].source];
      for (uint32_t cell = 0; cell < cells.cells; ++cell) {
        const seat to = seats[cells.row_of(cell)];
        visit(to.block, moved_cell{.part = place, .cell = cell, .row = to.row});
      }
    }
  }

  /// Fills `moves_` and `ends_`. All columns that have a cell in every row share one order.
  void sort_cells(const std::vector<part>& parts) {
    const bool full = parts.size() == seats_.size() &&
                      std::ranges::all_of(parts, [](const part& one) { return one.cells->full(); });
    if (std::exchange(sorted_full_, full) && full)
      return;
    ends_.assign(blocks_.size(), 0);
    each_cell(parts, [&](uint32_t block, moved_cell) { ++ends_[block]; });
    moves_.resize(std::reduce(ends_.begin(), ends_.end()));
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), uint32_t{0});
    each_cell(parts, [&](uint32_t block, moved_cell move) { moves_[ends_[block]++] = move; });
  }

  void build(const std::string& name, const std::vector<part>& parts) {
    column_builder builder;
    uint32_t next = 0;
    for (auto [block, end] : std::views::zip(blocks_, ends_)) {
      // A time is floored to no earlier than its chunk's start, which a scattered block could not see to.
      for (const bool is_time = name == time_column; next < end; ++next) {
        const auto [from, cell, row] = moves_[next];
        if (is_time)
          builder.add_long(row, std::max(parts[from].cells->longs[cell], block.chunk.start));
        else
          builder.add_from(row, *parts[from].cells, cell);
      }
      if (!builder.empty())
        block.cells.columns.push_back({name, builder.finish(block.cells.rows)});
    }
  }

  void tell_of(const column_info& about) {
    const bool only_null = !columns_.contains(about.name);
    for (chunk_rows& block : blocks_)
      if (const column_ptr cells = block.cells.find(about.name); cells || only_null)
        block.found.emplace_back(about).type = cells && about.automatic ? cells->type() : about.type;
  }

  std::vector<chunk_rows> blocks_;
  boost::unordered_flat_map<time_ms, open_block> open_by_start_;
  std::vector<raw_vector<seat>> seats_;  ///< By source and row.
  std::map<std::string, std::vector<part>> columns_;
  layout found_;

  raw_vector<moved_cell> moves_;
  row_list ends_;  ///< Of each block's moves.
  bool sorted_full_ = false;
};

}  // namespace

std::vector<chunk_rows> deal_to_chunks(std::vector<chunk_rows> blocks) {
  if (std::ranges::none_of(blocks, &chunk_rows::scattered))
    return blocks;
  chunk_dealer dealer;
  for (chunk_rows& block : blocks)
    dealer.add(std::move(block));
  return std::move(dealer).finish();
}

}  // namespace freshet
