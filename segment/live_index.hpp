#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "base/memory_budget.hpp"
#include "segment/gather.hpp"
#include "segment/view.hpp"

namespace freshet {

/// The span from a batch's earliest row to just past its latest.
interval times_of(const batch& rows);

/// Rows of one time chunk that are not yet on disk, in the order in which they came.
///
/// One writer calls it. Blocks are immutable: a change makes a new one, so what was published stays
/// valid for any thread. Small blocks at the end are joined, eight of like size at a time.
/// Limit: memory is freed only when the last piece that was published is dropped.
class live_index {
public:
  /// `identity` gives the labels and the declared columns. The rows are charged to `share`.
  live_index(segment_info identity, memory_share& share);

  const segment_info& info() const { return info_; }
  const std::vector<batch_ptr>& blocks() const { return blocks_; }

  void append(batch rows);
  /// Takes in discovered columns, and widens automatic ones.
  void absorb(const std::vector<column_info>& found);

  /// Calls `change(block, first_row)` on a copy of each block that holds one of these rising rows.
  void revise(std::span<const uint32_t> rows, const std::function<void(batch&, uint32_t)>& change);

  piece_ptr publish() const;

  /// Counts the memory against another share, for as long as any piece is held.
  void retire_to(memory_share& share) const { charge_->move_to(share); }

private:
  void push(batch rows);
  void pop();
  /// How many of the last blocks should become one.
  size_t tail_to_join() const;

  segment_info info_;
  std::vector<batch_ptr> blocks_;
  std::vector<block_info> block_infos_;
  std::shared_ptr<memory_charge> charge_;
};

}  // namespace freshet
