#include "query/rows/stream_tools.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "query/cast.hpp"
#include "query/run/job_window.hpp"
#include "query/source/made_table.hpp"
#include "segment/batch.hpp"

namespace freshet {
namespace {

class ready_blocks final : public row_stream {
public:
  ready_blocks(std::vector<column_info> columns, std::vector<row_block> blocks)
      : columns_(std::move(columns)), blocks_(std::move(blocks)) {
    std::erase_if(blocks_, [](const row_block& block) { return block.rows == 0; });
  }

  const std::vector<column_info>& columns() const override { return columns_; }

  task<row_block> next() override {
    if (next_ == blocks_.size())
      co_return row_block();
    co_return std::move(blocks_[next_++]);
  }

private:
  std::vector<column_info> columns_;
  std::vector<row_block> blocks_;
  size_t next_ = 0;
};

class changing_stream final : public row_stream {
public:
  changing_stream(query_run& run, row_stream_ptr input, std::vector<column_info> columns, block_change change)
      : input_(std::move(input)),
        columns_(std::move(columns)),
        change_(std::make_shared<const block_change>(std::move(change))),
        jobs_(run) {}

  const std::vector<column_info>& columns() const override { return columns_; }

  task<row_block> next() override {
    while (true) {
      CO_TRY(co_await start_jobs());
      if (jobs_.empty())
        co_return row_block();
      CO_TRY_SET(row_block block, co_await jobs_.take());
      if (block.rows > 0)
        co_return block;
    }
  }

private:
  task<> start_jobs() {
    while (input_ && !jobs_.full()) {
      CO_TRY_SET(row_block block, co_await input_->next());
      if (block.rows == 0)
        input_ = nullptr;
      else
        jobs_.add(
            [change = change_, block = std::move(block)]() mutable { return (*change)(std::move(block)); });
    }
    co_return {};
  }

  row_stream_ptr input_;  ///< Null after its end.
  std::vector<column_info> columns_;
  std::shared_ptr<const block_change> change_;
  job_window<row_block> jobs_;
};

class limiting_stream final : public row_stream {
public:
  limiting_stream(row_stream_ptr input, uint64_t offset, uint64_t limit)
      : input_(std::move(input)), to_skip_(offset), left_(limit) {}

  const std::vector<column_info>& columns() const override { return input_->columns(); }

  task<row_block> next() override {
    while (left_ > 0) {
      CO_TRY_SET(row_block block, co_await input_->next());
      if (block.rows == 0)
        break;
      const auto first = static_cast<uint32_t>(std::min<uint64_t>(to_skip_, block.rows));
      row_list rows(std::min<uint64_t>(left_, block.rows - first));
      std::ranges::iota(rows, first);
      to_skip_ -= first;
      left_ -= rows.size();
      if (rows.size() == block.rows)
        co_return block;
      if (!rows.empty())
        co_return rows_of(block, rows);
    }
    co_return row_block();
  }

private:
  row_stream_ptr input_;
  uint64_t to_skip_;
  uint64_t left_;
};

class stream_block final : public plain_blocks {
public:
  using place_map = std::shared_ptr<const std::map<std::string, size_t, std::less<>>>;

  stream_block(place_map places, row_block block)
      : places_(std::move(places)),
        cells_(std::move(block.cells)),
        info_{.rows = block.rows, .times = eternity} {}

  std::span<const block_info> blocks() const override { return {&info_, 1}; }

  result<column_ptr> read(uint32_t /*block*/, std::string_view name) const override {
    const auto found = places_->find(name);
    return found != places_->end() ? cells_[found->second] : absent_column(name, info_.rows);
  }

private:
  place_map places_;
  std::vector<column_ptr> cells_;
  block_info info_;
};

/// The place of the first column of each name.
std::vector<size_t> first_of_each_name(const std::vector<column_info>& columns) {
  std::unordered_set<std::string_view> seen;
  std::vector<size_t> places;
  for (size_t place = 0; place < columns.size(); ++place)
    if (seen.insert(columns[place].name).second)
      places.push_back(place);
  return places;
}

template <class T>
std::vector<T> items_at(const std::vector<T>& items, std::span<const size_t> places) {
  std::vector<T> chosen;
  chosen.reserve(places.size());
  for (const size_t place : places)
    chosen.push_back(items[place]);
  return chosen;
}

}  // namespace

row_stream_ptr stream_of_blocks(std::vector<column_info> columns, std::vector<row_block> blocks) {
  return std::make_unique<ready_blocks>(std::move(columns), std::move(blocks));
}

row_stream_ptr changed_stream(query_run& run, row_stream_ptr input, std::vector<column_info> columns,
                              block_change change) {
  return std::make_unique<changing_stream>(run, std::move(input), std::move(columns), std::move(change));
}

row_stream_ptr limited_stream(row_stream_ptr input, uint64_t offset, uint64_t limit) {
  return std::make_unique<limiting_stream>(std::move(input), offset, limit);
}

task<view> view_of_stream(query_run& run, row_stream_ptr input) {
  const auto places = first_of_each_name(input->columns());
  const auto table = std::make_shared<made_table>(items_at(input->columns(), places), run.environment());
  while (true) {
    CO_TRY(co_await run.pause());
    CO_TRY_SET(const row_block block, co_await input->next());
    if (block.rows == 0)
      co_return table->as_view();
    CO_TRY(table->add(block.rows, items_at(block.cells, places)));
  }
}

stream_shape::stream_shape(std::vector<column_info> columns) {
  const auto firsts = first_of_each_name(columns);
  auto places = std::make_shared<std::map<std::string, size_t, std::less<>>>();
  for (const size_t place : firsts)
    places->emplace(columns[place].name, place);
  places_ = std::move(places);
  segment_.source = std::make_shared<const no_blocks>();
  segment_.shape = std::make_shared<const layout>(layout{.columns = items_at(columns, firsts)});
}

std::shared_ptr<const block_view> stream_shape::view_of(row_block block) const {
  auto segment = std::make_shared<opened_segment>(segment_);
  segment->source = std::make_shared<const stream_block>(places_, std::move(block));
  return std::make_shared<const block_view>(std::move(segment), 0);
}

row_block rows_of(const row_block& block, std::span<const uint32_t> rows) {
  row_block taken{.rows = static_cast<uint32_t>(rows.size())};
  taken.cells.reserve(block.cells.size());
  for (const column_ptr& cells : block.cells)
    taken.cells.push_back(take(*cells, rows));
  return taken;
}

void row_collector::add(json::array row) {
  ENSURE(row.size() == columns_.size());
  rows_.push_back(std::move(row));
}

row_stream_ptr row_collector::finish() && {
  std::vector<row_block> blocks;
  column_builder builder;
  for (size_t first = 0; first < rows_.size(); first += block_rows_max) {
    row_block& block = blocks.emplace_back();
    block.rows = static_cast<uint32_t>(std::min<size_t>(block_rows_max, rows_.size() - first));
    for (size_t place = 0; place < columns_.size(); ++place) {
      for (uint32_t row = 0; row < block.rows; ++row)
        builder.add_value(row, rows_[first + row][place]);
      block.cells.push_back(seen_as(builder.finish(block.rows), columns_[place].type));
    }
  }
  return stream_of_blocks(std::move(columns_), std::move(blocks));
}

}  // namespace freshet
