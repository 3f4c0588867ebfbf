#include "ingest/index/rollup_table.hpp"

#include <algorithm>

namespace freshet {

void rollup_table::add(const batch& rows, live_index& index) {
  const uint32_t known = keys_.size();
  const text_list keys = maker_.short_keys(rows, values_);
  row_list targets(rows.rows);
  row_list fresh;
  is_changed_.resize(known);
  for (uint32_t row = 0; row < rows.rows; ++row) {
    const uint32_t target = targets[row] = keys_.number_of(keys[row]);
    if (target == known + fresh.size()) {
      fresh.push_back(row);
    } else if (target < known && !is_changed_[target] && !totals_.empty()) {
      is_changed_[target] = true;
      changed_.push_back(target);
    }
  }
  totals_.add(rows, targets, keys_.size());
  if (fresh.empty())
    return;
  batch added = fresh.size() == rows.rows ? rows : take(rows, fresh);
  totals_.fill(added, known);
  index.append(std::move(added));
}

void rollup_table::flush(live_index& index) {
  if (changed_.empty())
    return;
  std::ranges::sort(changed_);
  index.revise(changed_, [&](batch& block, uint32_t first_row) { totals_.fill(block, first_row); });
  for (const uint32_t row : std::exchange(changed_, {}))
    is_changed_[row] = false;
}

size_t rollup_table::memory_bytes() const {
  return values_.memory_bytes() + keys_.memory_bytes() + totals_.memory_bytes();
}

}  // namespace freshet
