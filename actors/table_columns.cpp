#include "actors/table_columns.hpp"

#include <algorithm>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "segment/catalog/store.hpp"

namespace freshet {
namespace {

/// Takes layouts from the newest to the oldest. They must outlive it.
class column_merger {
public:
  void add(const layout& shape, uint64_t rows) {
    table_.rows += rows;
    if (!seen_.insert(&shape).second)
      return;
    for (const column_info& about : shape.columns) {
      const auto [place, added] = places_.try_emplace(about.name, table_.columns.size());
      if (added)
        table_.columns.push_back(about);
      else
        widen(table_.columns[place->second], about);
    }
  }

  void add(const view& pinned) {
    for (const view_entry& entry : std::views::reverse(pinned.entries))
      add(*entry.rows->info().shape, entry.rows->info().rows);
  }

  /// Types that no value has told yet stay unknown.
  const merged_table& so_far() const { return table_; }

  merged_table finish() && {
    for (column_info& about : table_.columns)
      if (about.type == value_type::unknown)
        about.type = value_type::string;
    std::ranges::stable_sort(table_.columns, {}, [](const column_info& about) {
      return std::pair(about.role, about.role == column_role::metric ? std::string_view(about.name) : "");
    });
    return std::move(table_);
  }

private:
  /// No type holds both a sketch and a plain value, so there the newest decides.
  static void widen(column_info& newer, const column_info& older) {
    if (newer.type == value_type::unknown)
      newer = older;
    else if (newer.type != value_type::aggregate && older.type != value_type::aggregate)
      newer.type = widest(newer.type, older.type);
  }

  merged_table table_;
  std::unordered_set<const layout*> seen_;
  std::unordered_map<std::string_view, size_t> places_;
};

}  // namespace

merged_table merge_columns(const view& pinned) {
  column_merger merger;
  merger.add(pinned);
  return std::move(merger).finish();
}

merged_table table_columns::of(const store& storage, const std::string& table) {
  view live = storage.pin_live(table);
  stored_part stored;
  if (const std::scoped_lock lock(mutex_); known_.contains(table))
    stored = known_[table];
  if (!stored.shape || stored.snapshot != live.snapshot) {
    auto [all, rows] = storage.outline(table);
    const auto held = std::ranges::stable_partition(
        all.entries, [](const view_entry& entry) { return entry.rows->info().stage != segment_stage::live; });
    live.entries.assign(held.begin(), held.end());
    all.entries.erase(held.begin(), held.end());
    column_merger merger;
    merger.add(all);
    stored = {.snapshot = all.snapshot,
              .shape = std::make_shared<const layout>(layout{.columns = merger.so_far().columns}),
              .rows = rows};
    const std::scoped_lock lock(mutex_);
    if (all.entries.empty())  // Any name may be asked for.
      known_.erase(table);
    else
      known_[table] = stored;
  }
  column_merger merger;
  merger.add(live);
  merger.add(*stored.shape, stored.rows);
  return std::move(merger).finish();
}

}  // namespace freshet
