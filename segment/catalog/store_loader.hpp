#pragma once

#include <atomic>
#include <stop_token>
#include <thread>

#include "segment/catalog/store.hpp"

namespace freshet {

/// Reads the timelines from the catalog at a start, and removes the files that it does not name.
///
/// For a large catalog a thread does that behind the start, a slice at a time, and whoever needs a part of a
/// timeline sooner reads just that. A failure then ends the process, as it would have ended the start: no
/// caller is left to take it, and half a timeline would give wrong answers.
class store::loader {
public:
  explicit loader(store& owner) : owner_(owner) {}

  /// `marked` says that the catalog is known to lack no commit, so that it may answer before the files have
  /// been held against it.
  result<> start(bool marked);

  // Any thread may call these, with or without the catalog's lock.

  /// Returns once the timeline has its entries in these intervals, which are sorted and apart.
  void read(const std::string& datasource, std::span<const interval> intervals);
  /// Returns once the timeline has the last chunk of each layout.
  void read_outline(const std::string& datasource);
  /// Returns once no file that is there can be mistaken for a new one.
  void await_listing() const { listed_.wait(false); }

private:
  result<> run(const std::stop_token& stop);
  result<> check_not_older(std::span<const std::string> files);
  result<> remove_orphans(std::span<const std::string> files, const std::stop_token& stop);
  /// False if none was left.
  result<bool> read_slice(const std::string& datasource);
  /// Reads the chunks that start in these times, if they are unread.
  result<> read_starts(const std::string& datasource, interval starts);
  std::vector<interval> unread(const std::string& datasource, interval starts) const;
  /// Lets others have the catalog. False if the store is closing.
  static bool give_way(const std::stop_token& stop);

  store& owner_;
  std::vector<std::string> datasources_;
  /// Later entries reach the timelines by their commits.
  int64_t last_entry_ = 0;
  std::atomic<bool> listed_ = false;
  std::atomic<bool> loaded_ = false;
  std::jthread thread_;
};

}  // namespace freshet
