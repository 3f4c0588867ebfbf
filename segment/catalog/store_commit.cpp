#include <algorithm>

#include "segment/catalog/commit_mark.hpp"
#include "segment/catalog/store.hpp"

namespace freshet {

result<> store::transact(const std::function<result<>()>& steps) {
  auto outcome = commit_mark(*options_.files, options_.folder).transact(catalog_, steps);
  if (!outcome)
    note_failure(outcome.error());
  return outcome;
}

result<> store::with_reserve(const std::function<result<>()>& attempt) {
  auto outcome = attempt();
  return !outcome && outcome.error().code == errc::disk_full ? attempt() : outcome;
}

result<> store::join_documents(const document_change& also) {
  document_table documents(catalog_);
  return also ? also(documents) : result<>();
}

result<> store::change_documents(const document_change& change) {
  const std::scoped_lock lock(catalog_mutex_);
  return with_reserve([&] { return transact([&] { return join_documents(change); }); });
}

result<> store::commit(snapshot_change change, std::vector<draft_file*> files,
                       const std::function<result<>(snapshot_change&)>& also,
                       std::span<const reject_run_ptr> stored) {
  std::erase(files, nullptr);
  TRY(segments_.sync(files));
  const std::scoped_lock lock(catalog_mutex_);
  change.time = now();
  int64_t snapshot = 0;
  auto outcome = transact([&]() -> result<> {
    TRY(also(change));
    if (!change.opened.empty() || !change.closed.empty()) {
      TRY_SET(snapshot, segment_tables(catalog_).commit(change));
    }
    return {};
  });
  // If the last step fails, and not for lack of room, a restart may yet find the commit in the log.
  const bool undone = !outcome && (snapshot == 0 || outcome.error().code == errc::disk_full);
  for (draft_file* file : files)
    file->file->set_garbage(undone);
  if (outcome)
    live_rejects_.remove(change.datasource, stored);
  if (outcome && snapshot != 0)
    show(std::move(change), snapshot);
  return outcome;
}

void store::show(snapshot_change change, int64_t snapshot) {
  std::vector<timeline_entry> opened;
  opened.reserve(change.opened.size());
  for (auto& record : change.opened)
    opened.push_back(entry_of(std::move(record)));
  // In this order most go to the end of their chunk.
  std::ranges::stable_sort(opened, {}, &timeline_entry::rank);
  std::map<interval, std::set<int64_t>> closed;
  for (const auto& [id, chunk] : change.closed)
    closed[chunk].insert(id);

  std::vector<std::vector<timeline_entry>> outdated;  // They are freed after the lock is.
  outdated.reserve(closed.size());
  const std::scoped_lock lock(timelines_mutex_);
  timeline& line = timelines_[change.datasource];
  line.snapshot = snapshot;
  for (const auto& of_chunk : closed) {
    const interval chunk = of_chunk.first;
    outdated.push_back(
        line.remove(chunk, [&](const timeline_entry& entry) { return of_chunk.second.contains(entry.id); }));
    changed_.insert({.datasource = change.datasource, .chunk = chunk});
  }
  for (const auto& entry : opened) {
    line.put(entry);
    changed_.insert({.datasource = change.datasource, .chunk = entry.info().chunk});
  }
}

snapshot_change store::appending(const std::string& datasource, const char* operation,
                                 std::span<const segment_record> segments) {
  snapshot_change change{.datasource = datasource, .operation = operation};
  for (const auto& segment : segments)
    change.opened.push_back(
        {.segment = segment, .visible = segment.info.chunk, .rank = segment.info.version});
  return change;
}

result<> store::append(append_commit commit, draft_file* file) {
  snapshot_change change = appending(commit.datasource, "append", commit.segments);
  change.offsets = commit.end;
  const auto move_on = [&](snapshot_change&) -> result<> {
    stream_tables tables(catalog_);
    TRY_SET(const auto stored, tables.offsets(commit.supervisor));
    if (stored != commit.start)
      return fail(errc::conflict, "the stored offsets of {} are not those that its rows start at",
                  commit.supervisor);
    for (const auto& skip : commit.skips)
      TRY(tables.add_skip(commit.supervisor, skip));
    TRY(add_rejects(commit));
    return tables.move_offsets(commit.supervisor, commit.end);
  };
  return this->commit(std::move(change), {file}, move_on, commit.rejects);
}

result<> store::replace(const std::vector<timeline_entry>& inputs, std::vector<segment_record> outputs,
                        draft_file& file) {
  return replace(inputs, std::move(outputs), std::vector{&file});
}

result<> store::replace(const std::vector<timeline_entry>& inputs, std::vector<segment_record> outputs,
                        std::vector<draft_file*> files) {
  ENSURE(!inputs.empty() && !outputs.empty());
  snapshot_change change{.datasource = inputs.front().info().datasource, .operation = "replace"};
  std::map<interval, int64_t> ranks;
  for (const auto& input : inputs) {
    change.closed.push_back({.id = input.id, .chunk = input.info().chunk});
    int64_t& least = ranks.try_emplace(input.info().chunk, input.rank).first->second;
    least = std::min(least, input.rank);
  }
  for (auto& segment : outputs) {
    const interval chunk = segment.info.chunk;
    change.opened.push_back({.segment = std::move(segment), .visible = chunk, .rank = ranks.at(chunk)});
  }
  return commit(std::move(change), std::move(files), [&](snapshot_change&) -> result<> {
    for (const auto& input : inputs)
      if (is_claimed(input.info().version))
        return fail(errc::conflict, "a task is rewriting the segment {}", input.info().id());
    return {};
  });
}

}  // namespace freshet
