#include <algorithm>
#include <iterator>
#include <ranges>

#include "base/time/iso.hpp"
#include "segment/catalog/store.hpp"
#include "segment/catalog/unused_tables.hpp"

namespace freshet {
namespace {

/// Tests a segment in logarithmic time, however the selection's intervals lie.
class selection_test {
public:
  explicit selection_test(const segment_selection& chosen) : chosen_(chosen), reach_(chosen.within) {
    std::ranges::sort(reach_);
    for (size_t place = 1; place < reach_.size(); ++place)
      reach_[place].end = std::max(reach_[place].end, reach_[place - 1].end);
  }

  bool operator()(const segment_info& info) const {
    const auto after = std::ranges::upper_bound(reach_, info.chunk.start, {}, &interval::start);
    return after != reach_.begin() && std::prev(after)->end >= info.chunk.end &&
           (!chosen_.versions || chosen_.versions->contains(info.version));
  }

private:
  const segment_selection& chosen_;
  /// By start, each with the furthest end so far.
  std::vector<interval> reach_;
};

}  // namespace

result<uint64_t> store::mark_unused(const std::string& datasource, const segment_selection& chosen) {
  const selection_test is_chosen(chosen);
  std::set<time_ms> dropped;
  const auto drop = [&](snapshot_change& change) -> result<> {
    dropped.clear();
    unused_tables unused(catalog_, datasource);
    const int64_t parent = pin(datasource, {}).snapshot;
    for (const timeline_entry& entry : stored_entries(datasource, condensed(chosen.within))) {
      const segment_info& info = entry.info();
      if (!is_chosen(info))
        continue;
      change.closed.push_back({.id = entry.id, .chunk = info.chunk});
      TRY(unused.add_part(info.version, entry.visible, entry.rank, parent));
      if (dropped.insert(info.version).second)
        TRY(unused.keep(info.version, change.time));
    }
    return {};
  };
  TRY(with_reserve([&] { return commit({.datasource = datasource, .operation = "delete"}, {}, drop); }));
  return dropped.size();
}

result<uint64_t> store::mark_used(const std::string& datasource, const segment_selection& chosen) {
  const selection_test is_chosen(chosen);
  std::set<time_ms> restored;
  TRY(commit(
      {.datasource = datasource, .operation = "overwrite"}, {}, [&](snapshot_change& change) -> result<> {
        unused_tables unused(catalog_, datasource);
        TRY_SET(change.opened, unused.parts(eternity));
        std::erase_if(change.opened, [&](const entry_record& part) { return !is_chosen(part.segment.info); });
        std::vector<interval> times;
        times.reserve(change.opened.size());
        for (entry_record& part : change.opened) {
          part.reopens = true;
          times.push_back(part.visible);
          if (restored.insert(part.segment.info.version).second)
            TRY(unused.forget(part.segment.info.version));
        }
        // Rows that came back under a claim would outlive the overwrite.
        const std::scoped_lock lock(timelines_mutex_);
        return check_unclaimed(datasource, times);
      }));
  return restored.size();
}

result<std::vector<unused_segment>> store::unused_segments(const std::optional<std::string>& datasource) {
  const std::scoped_lock lock(catalog_mutex_);
  return list_unused(datasource);
}

result<std::vector<unused_segment>> store::list_unused(const std::optional<std::string>& datasource) {
  std::vector<unused_segment> found;
  TRY(segment_tables(catalog_).segments(
      "SELECT s.*, since FROM unused u JOIN segments s ON version = segment WHERE ?1 IS NULL OR "
      "u.datasource = ?1 ORDER BY u.datasource, chunk_start, version",
      {datasource ? sql_value(*datasource) : nullptr}, [&](segment_record segment, sql_row& rest) {
        found.push_back({.info = std::move(segment.info), .since = rest.integer()});
      }));
  return found;
}

result<uint64_t> store::kill(const std::string& datasource, const kill_request& chosen,
                             const document_change& also) {
  const selection_test is_chosen(chosen.segments);
  std::set<time_ms> killed;
  std::set<std::string> freed;
  const auto erase = [&]() -> result<> {
    killed.clear();
    TRY_SET(const auto candidates, list_unused(datasource));
    for (const auto& [info, since] : candidates)
      if (is_chosen(info) && since <= chosen.unused_by.value_or(since) &&
          killed.size() < chosen.limit.value_or(UINT64_MAX)) {
        killed.insert(info.version);
        TRY(unused_tables(catalog_, datasource).kill(info.version));
      }
    TRY_SET(freed, segment_tables(catalog_).sweep({{datasource, INT64_MAX}}, killed));
    return join_documents(also);
  };
  std::unique_lock lock(catalog_mutex_);
  TRY(with_reserve([&] { return transact(erase); }));
  past_.remove_if([&](const past_timeline& one) { return one.datasource == datasource; });
  lock.unlock();
  for (const std::string& name : freed)
    segments_.discard(name);
  return killed.size();
}

}  // namespace freshet
