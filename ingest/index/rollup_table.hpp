#pragma once

#include "ingest/index/metric_totals.hpp"
#include "ingest/index/row_keys.hpp"
#include "segment/live_index.hpp"

namespace freshet {

/// The writer's side of a live index under rollup: the row of each key, and the running totals.
/// Readers never see it. They get copies of the metrics of the blocks that changed.
class rollup_table {
public:
  explicit rollup_table(const layout& shape) : maker_(shape), totals_(shape) {}

  /// Appends the rows whose keys are new, and adds every row to the totals.
  void add(const batch& rows, live_index& index);
  /// Brings the index's metrics up to date. Call it before the index is published.
  void flush(live_index& index);

  size_t memory_bytes() const;

private:
  key_maker maker_;
  numbered_texts values_;
  numbered_texts keys_;  ///< A key's number is its row.
  metric_totals totals_;
  row_list changed_;
  std::vector<bool> is_changed_;
};

}  // namespace freshet
