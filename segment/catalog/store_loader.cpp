#include "segment/catalog/store_loader.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "base/log.hpp"
#include "base/pause.hpp"
#include "segment/catalog/chunk_index.hpp"

namespace freshet {
namespace {

/// Under a millisecond's work. A catalog with no more is loaded before the store opens.
constexpr int64_t segments_a_slice = 128;

void exit_unless_loaded(const result<>& outcome) {
  if (outcome)
    return;
  log::error("the server stops, as it cannot load its data folder: {}", outcome.error().message);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace

result<> store::loader::start(bool marked) {
  chunk_index chunks(owner_.catalog_);
  TRY_SET(last_entry_, chunks.last_entry());
  TRY_SET(const auto heads, chunks.heads());
  for (const table_head& head : heads) {
    timeline& line = owner_.timelines_[head.datasource];
    line.snapshot = head.snapshot;
    if (head.has_entries) {
      line.leave_unread(head.longest_chunk, head.rows);
      datasources_.push_back(head.datasource);
    }
  }
  TRY_SET(const bool large, chunks.has_more_segments_than(segments_a_slice));
  if (!large || !marked)
    return run({});
  thread_ = std::jthread([this](const std::stop_token& stop) { exit_unless_loaded(run(stop)); });
  return {};
}

result<> store::loader::run(const std::stop_token& stop) {
  TRY_SET(const auto files, owner_.segments_.list());
  TRY(check_not_older(files));
  listed_ = true;
  listed_.notify_all();
  for (const std::string& datasource : datasources_)
    for (bool more = true; more;) {
      if (!give_way(stop))
        return {};
      TRY_SET(more, read_slice(datasource));
    }
  loaded_ = true;
  return remove_orphans(files, stop);
}

bool store::loader::give_way(const std::stop_token& stop) {
  // A mutex is not fair: without the pause, this thread would have it again before another woke.
  return !stop.stop_possible() || pause_unless_stopped(std::chrono::milliseconds(1), stop);
}

/// A file's version is set aside before the file is made, so a higher one shows a catalog that went back.
result<> store::loader::check_not_older(std::span<const std::string> files) {
  for (const std::string& name : files) {
    if (segment_file_version(name) <= owner_.version_ceiling_)
      continue;
    const std::scoped_lock lock(owner_.catalog_mutex_);
    TRY_SET(const bool needed, segment_tables(owner_.catalog_).needs_file(name));
    if (!needed)
      return fail(
          errc::damaged,
          "the catalog in {} is older than the segment file {}: restore catalog.db and catalog.db-wal from "
          "the same moment as the segments, or move the newer files away",
          owner_.options_.folder, name);
  }
  return {};
}

result<> store::loader::remove_orphans(std::span<const std::string> files, const std::stop_token& stop) {
  for (const auto slice : std::views::chunk(files, segments_a_slice)) {
    if (!give_way(stop))
      break;
    const std::scoped_lock lock(owner_.catalog_mutex_);
    for (const std::string& name : slice) {
      TRY_SET(const bool needed, segment_tables(owner_.catalog_).needs_file(name));
      if (!needed)
        owner_.segments_.discard(name);
    }
  }
  return {};
}

std::vector<interval> store::loader::unread(const std::string& datasource, interval starts) const {
  const std::scoped_lock lock(owner_.timelines_mutex_);
  return owner_.line_of(datasource).unread(starts);
}

result<bool> store::loader::read_slice(const std::string& datasource) {
  const std::scoped_lock lock(owner_.catalog_mutex_);
  const std::vector<interval> left = unread(datasource, eternity);
  if (left.empty())
    return false;
  // The newest rows are the most asked for.
  TRY_SET(const interval slice, chunk_index(owner_.catalog_).tail(datasource, left.back(), segments_a_slice));
  TRY(read_starts(datasource, slice));
  return true;
}

result<> store::loader::read_starts(const std::string& datasource, interval starts) {
  if (unread(datasource, starts).empty())
    return {};
  const std::scoped_lock catalog_lock(owner_.catalog_mutex_);
  for (const interval part : unread(datasource, starts)) {
    TRY_SET(auto records, chunk_index(owner_.catalog_).open_entries(datasource, part, last_entry_));
    for (entry_record& record : records) {
      timeline_entry entry = owner_.entry_of(std::move(record));
      const interval chunk = entry.info().chunk;
      const std::scoped_lock lock(owner_.timelines_mutex_);
      timeline& line = owner_.timelines_[datasource];
      line.put_read(std::move(entry));
      if (line.is_mergeable(chunk))
        owner_.changed_.insert({.datasource = datasource, .chunk = chunk});
    }
    const std::scoped_lock lock(owner_.timelines_mutex_);
    owner_.timelines_[datasource].mark_read(part);
  }
  return {};
}

void store::loader::read(const std::string& datasource, std::span<const interval> intervals) {
  if (loaded_ || intervals.empty())
    return;
  std::unique_lock lock(owner_.timelines_mutex_);
  const interval starts = owner_.line_of(datasource).starts_reaching(intervals);
  lock.unlock();
  exit_unless_loaded(read_starts(datasource, starts));
}

void store::loader::read_outline(const std::string& datasource) {
  if (unread(datasource, eternity).empty())
    return;
  const std::scoped_lock lock(owner_.catalog_mutex_);
  exit_unless_loaded([&]() -> result<> {
    TRY_SET(const auto starts, chunk_index(owner_.catalog_).last_starts_of_layouts(datasource));
    for (const time_ms start : starts)
      TRY(read_starts(datasource, {.start = start, .end = start + 1}));
    return {};
  }());
}

}  // namespace freshet
