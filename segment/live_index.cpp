#include "segment/live_index.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

namespace freshet {
namespace {

/// A block of this many rows is worth no further copying.
constexpr uint32_t settled_block_rows = 1024;
constexpr size_t blocks_a_join = 8;

/// Sizes are alike if they lie between the same powers of eight.
int size_tier(const batch& block) {
  return std::bit_width(block.rows) / 3;
}

class live_piece final : public piece, public block_source, public std::enable_shared_from_this<live_piece> {
public:
  live_piece(segment_info info, std::vector<batch_ptr> blocks, std::vector<block_info> block_infos,
             std::shared_ptr<memory_charge> charge)
      : info_(std::move(info)),
        blocks_(std::move(blocks)),
        block_infos_(std::move(block_infos)),
        charge_(std::move(charge)) {}

  const segment_info& info() const override { return info_; }
  result<std::shared_ptr<const block_source>> open() const override { return shared_from_this(); }

  std::span<const block_info> blocks() const override { return block_infos_; }

  result<column_ptr> read(uint32_t block, std::string_view name) const override {
    auto cells = blocks_[block]->find(name);
    return cells ? cells : null_column(blocks_[block]->rows);
  }

  result<std::optional<column_stats>> stats(uint32_t /*block*/, std::string_view /*name*/) const override {
    return std::nullopt;
  }

  result<std::optional<row_list>> blocks_holding(std::string_view /*name*/,
                                                 std::span<const std::string> /*texts*/) const override {
    return std::nullopt;
  }

private:
  segment_info info_;
  std::vector<batch_ptr> blocks_;
  std::vector<block_info> block_infos_;
  std::shared_ptr<memory_charge> charge_;
};

}  // namespace

interval times_of(const batch& rows) {
  const auto [earliest, latest] = std::ranges::minmax(rows.find(time_column)->longs);
  return {.start = earliest, .end = latest + 1};
}

live_index::live_index(segment_info identity, memory_share& share)
    : info_(std::move(identity)), charge_(std::make_shared<memory_charge>(share)) {
  info_.times = {.start = eternity.end, .end = eternity.start};
}

void live_index::push(batch rows) {
  const interval times = times_of(rows);
  info_.rows += rows.rows;
  info_.bytes += rows.memory_bytes();
  info_.times = info_.times.hull(times);
  block_infos_.push_back({.rows = rows.rows, .times = times});
  blocks_.push_back(std::make_shared<const batch>(std::move(rows)));
}

void live_index::pop() {
  info_.rows -= blocks_.back()->rows;
  info_.bytes -= blocks_.back()->memory_bytes();
  blocks_.pop_back();
  block_infos_.pop_back();
}

size_t live_index::tail_to_join() const {
  size_t count = 0;
  for (const batch_ptr& block : std::views::reverse(blocks_)) {
    if (block->rows >= settled_block_rows || size_tier(*block) > size_tier(*blocks_.back()))
      break;
    ++count;
  }
  if (count < blocks_a_join)
    return 0;
  size_t fitting = 0;
  size_t rows = 0;
  size_t bytes = 0;
  for (const batch_ptr& block : std::views::reverse(blocks_) | std::views::take(count)) {
    rows += block->rows;
    bytes += block->memory_bytes();
    fitting += rows <= block_rows_max && bytes <= block_bytes_max ? 1 : 0;
  }
  return fitting;
}

void live_index::append(batch rows) {
  push(std::move(rows));
  for (size_t count = tail_to_join(); count > 1; count = tail_to_join()) {
    const auto tail = std::span(blocks_).last(count);
    std::vector<row_ref> order;
    for (uint32_t source = 0; source < count; ++source)
      for (uint32_t row = 0; row < tail[source]->rows; ++row)
        order.push_back({.source = source, .row = row});
    batch joined = gather(tail, order);
    while (count-- > 0)
      pop();
    push(std::move(joined));
  }
  charge_->resize(info_.bytes);
}

void live_index::absorb(const std::vector<column_info>& found) {
  if (found.empty())
    return;
  layout wider = *info_.shape;
  wider.absorb(found);
  if (wider != *info_.shape)
    info_.shape = std::make_shared<const layout>(std::move(wider));
}

void live_index::revise(std::span<const uint32_t> rows, const std::function<void(batch&, uint32_t)>& change) {
  uint32_t first_row = 0;
  for (auto& block : blocks_) {
    const auto next = std::ranges::lower_bound(rows, first_row);
    if (next != rows.end() && *next < first_row + block->rows) {
      batch copy = *block;
      change(copy, first_row);
      info_.bytes += copy.memory_bytes() - block->memory_bytes();
      block = std::make_shared<const batch>(std::move(copy));
    }
    first_row += block->rows;
  }
  charge_->resize(info_.bytes);
}

piece_ptr live_index::publish() const {
  return std::make_shared<live_piece>(info_, blocks_, block_infos_, charge_);
}

}  // namespace freshet
