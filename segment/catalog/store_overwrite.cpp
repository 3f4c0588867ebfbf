#include <algorithm>
#include <ranges>

#include "base/time/iso.hpp"
#include "segment/catalog/store_loader.hpp"
#include "segment/catalog/unused_tables.hpp"

namespace freshet {

class store::held_claim final : public range_claim {
public:
  /// The caller holds the store's `timelines_mutex_`.
  held_claim(store& owner, std::string datasource, std::vector<interval> claimed)
      : ranges(std::move(claimed)),
        snapshot(owner.line_of(datasource).snapshot),
        owner_(owner),
        datasource_(std::move(datasource)),
        entries_(owner.line_of(datasource_).stored_within(ranges)) {
    owner_.claims_.insert(this);
    for (const timeline_entry& entry : entries_)
      owner_.claimed_.insert(entry.info().version);
  }
  held_claim(const held_claim&) = delete;
  held_claim& operator=(const held_claim&) = delete;

  ~held_claim() override {
    const std::scoped_lock lock(owner_.timelines_mutex_);
    owner_.claims_.erase(this);
    for (const timeline_entry& entry : entries_) {
      owner_.claimed_.erase(owner_.claimed_.find(entry.info().version));
      owner_.changed_.insert({.datasource = datasource_, .chunk = entry.info().chunk});
    }
  }

  const std::string& datasource() const override { return datasource_; }
  const std::vector<timeline_entry>& entries() const override { return entries_; }

  std::vector<interval> ranges;
  int64_t snapshot = 0;

private:
  store& owner_;
  std::string datasource_;
  std::vector<timeline_entry> entries_;
};

namespace {

std::vector<draft_file*> files_in_use(new_segments& segments) {
  std::set<std::string_view> names;
  for (const segment_record& record : segments.records)
    names.insert(record.file);
  std::vector<draft_file*> files;
  for (draft_file& file : segments.files)
    if (names.erase(file.name) != 0)
      files.push_back(&file);
  ENSURE(names.empty());
  return files;
}

std::vector<interval> chunks_written(const new_segments& segments) {
  std::vector<interval> chunks;
  chunks.reserve(segments.records.size());
  for (const segment_record& record : segments.records)
    chunks.push_back(record.info.chunk);
  return chunks;
}

/// Closes the claimed segments' entries in the replaced times, and opens what is left of them.
/// Another claim's commit may have cut those entries since, so they are found by their segments.
/// Returns the segments that are left with no entry.
result<std::set<time_ms>> cut_claimed(const range_claim& claim, std::span<const interval> replaced,
                                      std::span<const timeline_entry> current, snapshot_change& change) {
  std::set<time_ms> emptied;
  for (const timeline_entry& entry : claim.entries())
    if (entry.reaches(replaced))
      emptied.insert(entry.info().version);
  std::set<time_ms> missing = emptied;
  std::set<time_ms> staying;
  for (const timeline_entry& entry : current) {
    const time_ms version = entry.info().version;
    if (!emptied.contains(version))
      continue;
    if (!entry.reaches(replaced)) {
      staying.insert(version);
      continue;
    }
    missing.erase(version);
    change.closed.push_back({.id = entry.id, .chunk = entry.info().chunk});
    for (const interval visible : remainders(entry.visible, entry.info(), replaced)) {
      staying.insert(version);
      change.opened.push_back({.segment = dynamic_cast<const stored_piece&>(*entry.rows).record(),
                               .visible = visible,
                               .rank = entry.rank,
                               .reopens = true});
    }
  }
  for (const timeline_entry& entry : claim.entries())
    if (missing.contains(entry.info().version))
      return fail(
          errc::conflict,
          "the segment {} was marked unused while the task ran, so the task changed nothing: run it again",
          entry.info().id());
  std::erase_if(emptied, [&](time_ms version) { return staying.contains(version); });
  return emptied;
}

}  // namespace

result<> store::check_unclaimed(const std::string& datasource, std::span<const interval> ranges) const {
  for (const held_claim* other : claims_) {
    if (other->datasource() != datasource)
      continue;
    for (const interval range : ranges)
      if (const auto held = std::ranges::upper_bound(other->ranges, range.start, {}, &interval::end);
          held != other->ranges.end() && held->overlaps(range))
        return fail(errc::conflict, "a task is rewriting {} of {}: try again when it has ended",
                    iso_text(held->cut_to(range)), datasource);
  }
  return {};
}

result<std::unique_ptr<const range_claim>> store::claim(const std::string& datasource,
                                                        std::vector<interval> ranges) {
  ranges = condensed(std::move(ranges));
  loader_->read(datasource, ranges);
  // With the catalog's lock, no merge is between its check and its showing.
  const std::scoped_lock catalog_lock(catalog_mutex_);
  const std::scoped_lock lock(timelines_mutex_);
  TRY(check_unclaimed(datasource, ranges));
  return std::make_unique<const held_claim>(*this, datasource, std::move(ranges));
}

bool store::is_claimed(time_ms version) const {
  const std::scoped_lock lock(timelines_mutex_);
  return claimed_.contains(version);
}

result<> store::add(const std::string& datasource, new_segments segments, const document_change& also) {
  auto chunks = chunks_written(segments);
  const auto cover = [&](snapshot_change&) -> result<> {
    // Rows that join stored ones are only added. Those that start a chunk anew take the dropped ones' place.
    std::ranges::sort(chunks);
    chunks.erase(std::ranges::unique(chunks).begin(), chunks.end());
    std::erase_if(chunks, [&](interval chunk) {
      return std::ranges::any_of(entries({.datasource = datasource, .chunk = chunk}), &timeline_entry::id);
    });
    TRY(unused_tables(catalog_, datasource).cover(condensed(chunks), INT64_MAX));
    return join_documents(also);
  };
  return commit(appending(datasource, "append", segments.records), files_in_use(segments), cover);
}

result<> store::overwrite(const range_claim& claim, overwrite_commit commit, const document_change& also) {
  const auto& held = dynamic_cast<const held_claim&>(claim);
  const std::string& datasource = claim.datasource();
  const auto replaced = condensed(std::move(commit.replaced));
  for (const interval times : replaced)
    ENSURE(remainders(times, {.times = times}, held.ranges).empty());
  const auto covered = commit.same_rows ? condensed(chunks_written(commit.segments)) : replaced;

  const auto swap = [&](snapshot_change& change) -> result<> {
    // A segment's other entries lie in its chunk, which may reach beyond the replaced times.
    std::vector<interval> chunks;
    chunks.reserve(claim.entries().size());
    for (const timeline_entry& entry : claim.entries())
      chunks.push_back(entry.info().chunk);
    TRY_SET(const auto emptied,
            cut_claimed(claim, replaced, stored_entries(datasource, condensed(std::move(chunks))), change));
    unused_tables unused(catalog_, datasource);
    if (!commit.same_rows)
      for (const time_ms version : emptied)
        TRY(unused.keep(version, change.time));
    TRY(unused.cover(covered, held.snapshot));
    return join_documents(also);
  };
  return this->commit(
      appending(datasource, commit.same_rows ? "replace" : "overwrite", commit.segments.records),
      files_in_use(commit.segments), swap);
}

}  // namespace freshet
