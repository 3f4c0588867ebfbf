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
/// So values are read in their order. Fetching each block's from hundreds of sources would miss the cache.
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
  static constexpr size_t texts_ahead = 16;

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

  /// Calls `visit(seat, cells, cell)`.
  template <class Visit>
  void each_cell(const std::vector<part>& parts, Visit visit) const {
    for (const auto& [source, cells] : parts)
      for (uint32_t cell = 0; cell < cells->cells; ++cell)
        visit(seats_[source][cells->row_of(cell)], *cells, cell);
  }

  /// Fills `places_`, `rows_` and `ends_`. All columns that have a cell in every row share one order.
  void sort_cells(const std::vector<part>& parts) {
    const bool full = parts.size() == seats_.size() &&
                      std::ranges::all_of(parts, [](const part& one) { return one.cells->full(); });
    if (std::exchange(sorted_full_, full) && full)
      return;
    ends_.assign(blocks_.size(), 0);
    each_cell(parts, [&](seat to, const column&, uint32_t) { ++ends_[to.block]; });
    rows_.resize(std::reduce(ends_.begin(), ends_.end()));
    places_.resize(rows_.size());
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), uint32_t{0});
    uint32_t* place = places_.data();
    each_cell(parts, [&](seat to, const column&, uint32_t) {
      *place = ends_[to.block]++;
      rows_[*place++] = to.row;
    });
  }

  /// Sorts what `read(cells, cell)` gives, and passes it to `add(builder, block, row, value)`.
  template <class Read, class Add>
  void build_by(const std::string& name, const std::vector<part>& parts, Read read, Add add) {
    using value = std::invoke_result_t<Read, const column&, uint32_t>;
    raw_vector<value> values(places_.size());
    const uint32_t* place = places_.data();
    each_cell(parts, [&](seat, const column& cells, uint32_t cell) { values[*place++] = read(cells, cell); });
    column_builder builder;
    uint32_t next = 0;
    for (auto [block, end] : std::views::zip(blocks_, ends_)) {
      for (; next < end; ++next) {
        if constexpr (std::same_as<value, std::string_view>)
          __builtin_prefetch(values[std::min<size_t>(next + texts_ahead, values.size() - 1)].data());
        add(builder, block, rows_[next], values[next]);
      }
      if (!builder.empty())
        block.cells.columns.push_back({name, builder.finish(block.cells.rows)});
    }
  }

  void build(const std::string& name, const std::vector<part>& parts) {
    const auto all_are = [&](cell_kind kind) {
      return std::ranges::all_of(parts, [&](const part& one) { return one.cells->kind == kind; });
    };
    if (all_are(cell_kind::longs))
      // A time is floored to no earlier than its chunk's start, which a scattered block could not see to.
      build_by(
          name, parts, [](const column& cells, uint32_t cell) { return cells.longs[cell]; },
          [is_time = name == time_column](column_builder& into, const chunk_rows& block, uint32_t row,
                                          int64_t value) {
            into.add_long(row, is_time ? std::max(value, block.chunk.start) : value);
          });
    else if (all_are(cell_kind::doubles))
      build_by(
          name, parts, [](const column& cells, uint32_t cell) { return cells.doubles[cell]; },
          [](column_builder& into, const chunk_rows&, uint32_t row, double value) {
            into.add_double(row, value);
          });
    else if (all_are(cell_kind::strings))
      build_by(
          name, parts, [](const column& cells, uint32_t cell) { return cells.text(cell); },
          [](column_builder& into, const chunk_rows&, uint32_t row, std::string_view text) {
            into.add_text(row, text);
          });
    else
      build_by(
          name, parts, [](const column& cells, uint32_t cell) { return std::pair(&cells, cell); },
          [](column_builder& into, const chunk_rows&, uint32_t row, auto from) {
            into.add_from(row, *from.first, from.second);
          });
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

  row_list places_;  ///< Where each cell of the column is sorted to.
  row_list rows_;    ///< By place: the row in its new block.
  row_list ends_;    ///< Of each block's places.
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
