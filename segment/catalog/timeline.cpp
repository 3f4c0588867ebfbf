#include "segment/catalog/timeline.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include <boost/container_hash/hash.hpp>

namespace freshet {
namespace {

bool may_have_rows(const piece& rows, interval visible, std::span<const interval> intervals) {
  const interval times = rows.info().times.cut_to(visible);
  const auto first = std::ranges::upper_bound(intervals, times.start, {}, &interval::end);
  return first != intervals.end() && first->overlaps(times);
}

bool may_merge(std::span<const timeline_entry> chunk) {
  return chunk.size() > 1 || (!chunk.empty() && chunk.front().info().stage != segment_stage::merged);
}

}  // namespace

bool reaches(const view_entry& entry, std::span<const interval> intervals) {
  return may_have_rows(*entry.rows, entry.visible, intervals);
}

bool timeline_entry::reaches(std::span<const interval> intervals) const {
  return may_have_rows(*rows, visible, intervals);
}

size_t timeline::by_value::operator()(const layout_ptr& shape) const {
  size_t hash = 0;
  for (const column_info& about : shape->columns)
    boost::hash_combine(hash, std::tie(about.name, about.type));
  return hash;
}

bool timeline::by_value::operator()(const layout_ptr& one, const layout_ptr& other) const {
  return one == other || one->columns == other->columns;
}

piece_ptr timeline::put(timeline_entry entry) {
  const interval chunk = entry.info().chunk;
  longest_chunk_ = std::max(longest_chunk_, chunk.end - chunk.start);
  if (entry.id == 0) {
    live_chunks_.insert(chunk);
  } else {
    chunks_by_layout_[entry.info().shape].insert(chunk);
    stored_rows_ += entry.info().rows;
  }
  auto& entries = chunks_[chunk];
  const auto order = [](const timeline_entry& one) {
    return std::tuple(one.rank, one.info().version, one.visible.start);
  };
  const auto place = std::ranges::lower_bound(entries, order(entry), {}, order);
  if (place != entries.end() && order(*place) == order(entry) && place->id == 0) {
    live_chunks_.erase(live_chunks_.find(chunk));
    return std::exchange(*place, std::move(entry)).rows;
  }
  entries.insert(place, std::move(entry));
  if (may_merge(entries))
    mergeable_chunks_.insert(chunk);
  return nullptr;
}

std::vector<timeline_entry> timeline::remove(interval chunk,
                                             const std::function<bool(const timeline_entry&)>& matches) {
  std::vector<timeline_entry> removed;
  const auto found = chunks_.find(chunk);
  if (found == chunks_.end())
    return removed;
  std::ranges::copy_if(found->second, std::back_inserter(removed), matches);
  std::erase_if(found->second, matches);
  if (!may_merge(found->second))
    mergeable_chunks_.erase(chunk);
  if (found->second.empty())
    chunks_.erase(found);
  for (const timeline_entry& entry : removed) {
    if (entry.id == 0) {
      live_chunks_.erase(live_chunks_.find(chunk));
      continue;
    }
    stored_rows_ -= entry.info().rows;
    const auto alike = chunks_by_layout_.find(entry.info().shape);
    alike->second.erase(alike->second.find(chunk));
    if (alike->second.empty())
      chunks_by_layout_.erase(alike);
  }
  return removed;
}

void timeline::withdraw(const std::string& writer) {
  const auto is_its = [&](const timeline_entry& entry) {
    return entry.id == 0 && entry.info().writer == writer;
  };
  for (const interval chunk : std::set(live_chunks_.begin(), live_chunks_.end()))
    withdrawals += remove(chunk, is_its).size();
}

piece_ptr timeline::find_stored(const segment_info& info, int64_t rank) const {
  const auto chunk = chunks_.find(info.chunk);
  if (chunk == chunks_.end())
    return nullptr;
  const auto found = std::ranges::equal_range(
      chunk->second, std::pair(rank, info.version), {},
      [](const timeline_entry& one) { return std::pair(one.rank, one.info().version); });
  return !found.empty() && found.front().id != 0 ? found.front().rows : nullptr;
}

std::vector<timeline_entry> timeline::entries(interval chunk) const {
  const auto found = chunks_.find(chunk);
  return found != chunks_.end() ? found->second : std::vector<timeline_entry>();
}

void timeline::visit_within(std::span<const interval> intervals,
                            const std::function<void(const timeline_entry&)>& visit) const {
  if (intervals.empty())
    return;
  const interval starts = starts_reaching(intervals);
  for (auto chunk = chunks_.lower_bound({.start = starts.start, .end = starts.start});
       chunk != chunks_.end() && chunk->first.start < starts.end; ++chunk)
    for (const auto& entry : chunk->second)
      if (entry.reaches(intervals))
        visit(entry);
}

view timeline::within(std::span<const interval> intervals) const {
  view pinned{.snapshot = snapshot};
  visit_within(intervals, [&](const timeline_entry& entry) {
    pinned.entries.push_back({.rows = entry.rows, .visible = entry.visible});
  });
  return pinned;
}

view timeline::live() const {
  view pinned{.snapshot = snapshot};
  for (auto chunk = live_chunks_.begin(); chunk != live_chunks_.end();
       chunk = live_chunks_.upper_bound(*chunk))
    for (const timeline_entry& entry : chunks_.at(*chunk))
      if (entry.id == 0)
        pinned.entries.push_back({.rows = entry.rows, .visible = entry.visible});
  return pinned;
}

std::vector<timeline_entry> timeline::stored_within(std::span<const interval> intervals) const {
  std::vector<timeline_entry> stored;
  visit_within(intervals, [&](const timeline_entry& entry) {
    if (entry.id != 0)
      stored.push_back(entry);
  });
  return stored;
}

table_outline timeline::outline() const {
  std::set<interval> wanted(live_chunks_.begin(), live_chunks_.end());
  for (const auto& [shape, chunks] : chunks_by_layout_)
    wanted.insert(*chunks.rbegin());
  table_outline made{.chunks = {.snapshot = snapshot}, .stored_rows = stored_rows_ + unread_rows_};
  for (const interval chunk : wanted)
    for (const timeline_entry& entry : chunks_.at(chunk))
      made.chunks.entries.push_back({.rows = entry.rows, .visible = entry.visible});
  return made;
}

void timeline::leave_unread(time_ms longest_chunk, uint64_t rows) {
  unread_ = {eternity};
  longest_chunk_ = longest_chunk;
  unread_rows_ = rows;
}

interval timeline::starts_reaching(std::span<const interval> intervals) const {
  return {.start = std::max(intervals.front().start, eternity.start + longest_chunk_) - longest_chunk_,
          .end = intervals.back().end};
}

std::vector<interval> timeline::unread(interval starts) const {
  std::vector<interval> found;
  for (auto part = std::ranges::upper_bound(unread_, starts.start, {}, &interval::end);
       part != unread_.end() && part->overlaps(starts); ++part)
    found.push_back(part->cut_to(starts));
  return found;
}

void timeline::put_read(timeline_entry entry) {
  unread_rows_ -= std::min(unread_rows_, entry.info().rows);
  put(std::move(entry));
}

void timeline::mark_read(interval starts) {
  std::vector<interval> left = unread({.start = eternity.start, .end = starts.start});
  std::ranges::copy(unread({.start = starts.end, .end = eternity.end}), std::back_inserter(left));
  unread_ = std::move(left);
}

}  // namespace freshet
