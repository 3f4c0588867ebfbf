#include "segment/catalog/store.hpp"

#include <algorithm>

#include "segment/catalog/lease_table.hpp"
#include "segment/catalog/store_loader.hpp"

namespace freshet {
namespace {

/// How many versions one write to the catalog sets aside.
constexpr time_ms versions_a_write = 10'000;

}  // namespace

const timeline& store::line_of(const std::string& datasource) const {
  static const timeline none;
  const auto found = timelines_.find(datasource);
  return found != timelines_.end() ? found->second : none;
}

timeline_entry store::entry_of(entry_record record) {
  std::unique_lock lock(timelines_mutex_);
  piece_ptr shown = line_of(record.segment.info.datasource).find_stored(record.segment.info, record.rank);
  lock.unlock();
  return {.rows = shown ? std::move(shown) : segments_.piece_of(std::move(record.segment)),
          .visible = record.visible,
          .rank = record.rank,
          .id = record.id};
}

view store::pin(const std::string& datasource, std::span<const interval> intervals) const {
  loader_->read(datasource, intervals);
  const std::scoped_lock lock(timelines_mutex_);
  return line_of(datasource).within(intervals);
}

view store::pin_live(const std::string& datasource) const {
  const std::scoped_lock lock(timelines_mutex_);
  return line_of(datasource).live();
}

table_outline store::outline(const std::string& datasource) const {
  loader_->read_outline(datasource);
  const std::scoped_lock lock(timelines_mutex_);
  return line_of(datasource).outline();
}

std::vector<std::string> store::datasources() const {
  const std::scoped_lock lock(timelines_mutex_);
  std::vector<std::string> names;
  for (const auto& [name, line] : timelines_)
    if (!line.empty())
      names.push_back(name);
  return names;
}

std::vector<timeline_entry> store::entries(const chunk_name& where) const {
  loader_->read(where.datasource, {&where.chunk, 1});
  const std::scoped_lock lock(timelines_mutex_);
  return line_of(where.datasource).entries(where.chunk);
}

std::vector<timeline_entry> store::stored_entries(const std::string& datasource,
                                                  std::span<const interval> intervals) const {
  // All are read, so that a table whose last rows are then dropped is known to be empty.
  loader_->read(datasource, {&eternity, 1});
  const std::scoped_lock lock(timelines_mutex_);
  return line_of(datasource).stored_within(intervals);
}

std::set<interval> store::mergeable_chunks(const std::string& datasource) const {
  loader_->read(datasource, {&eternity, 1});
  const std::scoped_lock lock(timelines_mutex_);
  return line_of(datasource).mergeable_chunks();
}

std::set<chunk_name> store::take_changed_chunks() {
  const std::scoped_lock lock(timelines_mutex_);
  return std::exchange(changed_, {});
}

result<time_ms> store::new_version() {
  loader_->await_listing();
  const std::scoped_lock lock(version_mutex_);
  const time_ms version = std::max(last_version_ + 1, now());
  if (version > version_ceiling_) {
    const std::scoped_lock catalog_lock(catalog_mutex_);
    TRY(transact([&] { return segment_tables(catalog_).raise_version_ceiling(version + versions_a_write); }));
    version_ceiling_ = version + versions_a_write;
  }
  return last_version_ = version;
}

time_ms store::last_version() {
  const std::scoped_lock lock(version_mutex_);
  return last_version_;
}

result<draft_file> store::new_file() {
  TRY_SET(const time_ms version, new_version());
  return segments_.create(version);
}

void store::publish(const std::vector<piece_ptr>& live) {
  std::vector<piece_ptr> outdated;  // They are freed after the lock is.
  const std::scoped_lock lock(timelines_mutex_);
  for (const auto& rows : live) {
    const segment_info& info = rows->info();
    outdated.push_back(
        timelines_[info.datasource].put({.rows = rows, .visible = info.chunk, .rank = info.version}));
  }
}

void store::withdraw(const std::string& datasource, const std::string& supervisor) {
  live_rejects_.withdraw(datasource, supervisor);
  const std::scoped_lock lock(timelines_mutex_);
  timelines_[datasource].withdraw(supervisor);
}

uint64_t store::withdrawals(const std::string& datasource) const {
  const std::scoped_lock lock(timelines_mutex_);
  return line_of(datasource).withdrawals;
}

result<> store::expire(time_ms before) {
  std::set<std::string> freed;
  std::unique_lock lock(catalog_mutex_);
  TRY(transact([&]() -> result<> {
    TRY_SET(const auto released, lease_table(catalog_, now()).drop_lapsed());
    TRY_SET(freed, segment_tables(catalog_).expire(before, released));
    return {};
  }));
  // They may hold the files.
  if (!freed.empty())
    past_.clear();
  lock.unlock();
  for (const auto& name : freed)
    segments_.discard(name);
  return {};
}

result<std::map<std::string, history_counts>> store::count_history() {
  const std::scoped_lock lock(catalog_mutex_);
  return segment_tables(catalog_).count_history();
}

result<retained_size> store::retained(const std::string& datasource) {
  const std::scoped_lock lock(catalog_mutex_);
  return segment_tables(catalog_).retained(datasource);
}

result<> store::change_streams(const std::function<result<>(stream_tables&)>& change) {
  return read_streams([&](stream_tables& tables) { return transact([&] { return change(tables); }); });
}

}  // namespace freshet
