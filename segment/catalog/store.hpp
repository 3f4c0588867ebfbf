#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/file_system.hpp"
#include "base/time/clock.hpp"
#include "segment/catalog/document_table.hpp"
#include "segment/catalog/live_rejects.hpp"
#include "segment/catalog/segment_folder.hpp"
#include "segment/catalog/stream_tables.hpp"
#include "segment/catalog/table_change.hpp"
#include "segment/catalog/table_history.hpp"
#include "segment/catalog/timeline.hpp"

namespace freshet {

class reject_tables;
struct lease_name;

struct store_options {
  std::string folder;
  std::shared_ptr<file_system> files;
  wall_clock clock;
  /// For the directories of open segments.
  size_t cache_bytes = size_t{64} << 20;
  reject_bounds rejects;
};

struct chunk_name {
  std::string datasource;
  interval chunk;

  auto operator<=>(const chunk_name&) const = default;
};

/// Live rows, now in a file, and the offsets that they bring their supervisor to.
struct append_commit {
  std::string supervisor;
  std::string datasource;
  stream_offsets start;
  stream_offsets end;
  std::vector<offset_skip> skips;
  /// Each has the version of the live index whose place it takes. There may be none.
  std::vector<segment_record> segments;
  /// The live rejects between the two offsets.
  std::vector<reject_run_ptr> rejects;
};

/// The rows that a replay made, now in a file, and what it made of their rejects.
struct replay_commit {
  std::string datasource;
  std::vector<segment_record> segments;
  std::vector<reject> gone;
  std::vector<reject> staying;  ///< With their new values and reasons.
};

/// A data folder: the catalog, the segment files, and in memory what is visible now.
///
/// Any thread may call it. Commits are made one at a time, and each is durable before it is shown.
/// `pin` and `publish` take only a short lock, and never wait for the disk, but for a `pin` of chunks that
/// are still unread just after a start.
class store {
public:
  /// It is `errc::conflict` if another process has the folder open.
  static result<std::unique_ptr<store>> open(store_options options);
  ~store();

  time_ms now() const { return options_.clock(); }

  /// The intervals must be sorted and apart.
  view pin(const std::string& datasource, std::span<const interval> intervals) const;
  /// Just the live rows, at a cost that follows their number and not the table's size.
  view pin_live(const std::string& datasource) const;
  table_outline outline(const std::string& datasource) const;
  std::vector<std::string> datasources() const;
  std::vector<timeline_entry> entries(const chunk_name& where) const;
  /// The chunks whose stored entries have changed since the last call. A start counts as a change of the
  /// mergeable ones.
  std::set<chunk_name> take_changed_chunks();
  /// Those that have several entries, or one that is not merged.
  std::set<interval> mergeable_chunks(const std::string& datasource) const;

  /// Leases the newest snapshot, which names the stored rows of every datasource, and returns its id.
  result<int64_t> lease();
  /// Leases one datasource as it was at a past snapshot, which may be another's. `own` is its last snapshot
  /// up to that one, if it had any, and must be kept.
  result<> lease_past(const std::string& datasource, int64_t snapshot, std::optional<int64_t> own);
  /// The same entries in the same order, for as long as the lease lasts. It renews the lease.
  result<view> pin_leased(const std::string& datasource, std::span<const interval> intervals,
                          int64_t snapshot);
  /// Those of these segments that are live or have not expired, by chunk and version. Each is whole, also
  /// where it has been written over. It renews the newest lease that has each.
  result<view> pin_segments(const std::string& datasource, std::span<const time_ms> versions);

  /// It must not outlive the store.
  std::shared_ptr<const table_history> history(const std::string& datasource);
  /// Makes the stored rows of an earlier snapshot current, as a new commit, which it returns. Offsets stay.
  /// It is `errc::conflict` while a range of the datasource is claimed.
  result<snapshot_info> roll_back(const std::string& datasource, int64_t snapshot);

  /// It is above every earlier one, whatever the clock does, also across restarts.
  result<time_ms> new_version();
  /// No segment so far has a higher one.
  time_ms last_version();
  result<draft_file> new_file();

  /// Shows these states of live indexes, in one step.
  void publish(const std::vector<piece_ptr>& live);
  /// Takes away a supervisor's live rows and rejects, before they are read again.
  void withdraw(const std::string& datasource, const std::string& supervisor);
  /// It rises whenever that takes rows of the datasource away.
  uint64_t withdrawals(const std::string& datasource) const;

  /// Syncs the file, commits its segments with the offsets, and swaps them for their live rows.
  /// It is `errc::conflict` unless the stored offsets equal the start. `file` is null without segments.
  result<> append(append_commit commit, draft_file* file);
  /// Syncs the file, and swaps its segments for these entries of one chunk, if all are still open and
  /// none is claimed. Else it is `errc::conflict`.
  result<> replace(const std::vector<timeline_entry>& inputs, std::vector<segment_record> outputs,
                   draft_file& file);
  /// The same for several chunks of one datasource, in one commit.
  result<> replace(const std::vector<timeline_entry>& inputs, std::vector<segment_record> outputs,
                   std::vector<draft_file*> files);

  // Each of the next five is one commit, which `also` joins. Live rows and later entries are untouched.

  /// Syncs the files, and appends their segments.
  result<> add(const std::string& datasource, new_segments segments, const document_change& also);
  /// Syncs the files, and swaps their segments for the claimed rows in the replaced times.
  /// It is `errc::conflict` if some of those have been dropped since the claim.
  result<> overwrite(const range_claim& claim, overwrite_commit commit, const document_change& also);
  // These three return the number of segments that changed.
  result<uint64_t> mark_unused(const std::string& datasource, const segment_selection& chosen);
  /// Brings back what no later write has covered: an overwrite, or an `add` to a chunk with no stored rows.
  /// It is `errc::conflict` if some of that lies in a claimed range.
  result<uint64_t> mark_used(const std::string& datasource, const segment_selection& chosen);
  /// Deletes unused segments for good, and expires the snapshots that need them.
  result<uint64_t> kill(const std::string& datasource, const kill_request& chosen,
                        const document_change& also);

  /// The ranges are sorted and apart. It is `errc::conflict` if another claim overlaps them.
  result<std::unique_ptr<const range_claim>> claim(const std::string& datasource,
                                                   std::vector<interval> ranges);
  /// Whether a claim has an entry of this segment.
  bool is_claimed(time_ms version) const;
  /// With no datasource, those of all. They are by datasource, chunk and version.
  result<std::vector<unused_segment>> unused_segments(const std::optional<std::string>& datasource);
  /// A segment of a file that no commit has taken, such as a sorted run, so that it can be read.
  std::shared_ptr<const stored_piece> piece_of(segment_record record) {
    return segments_.piece_of(std::move(record));
  }

  /// Drops the snapshots that stopped being current before this time and that no lease holds, and the files
  /// that only they needed.
  result<> expire(time_ms before);
  /// By datasource.
  result<std::map<std::string, history_counts>> count_history();
  result<retained_size> retained(const std::string& datasource);

  const reject_bounds& bounds_of_rejects() const { return options_.rejects; }
  /// It must pass for as many rejects as are then shown.
  result<> reserve_reject_ids(size_t count);
  /// Gives the rejects their ids, and lists them until they are committed or withdrawn.
  void show_rejects(const std::string& datasource, std::span<const reject_run_ptr> runs) {
    live_rejects_.show(datasource, runs);
  }
  int64_t last_reject_id() const { return live_rejects_.last_id(); }
  std::set<std::string> holders_of_live_rejects(const std::string& datasource, int64_t through) const {
    return live_rejects_.holders(datasource, through);
  }
  /// Live and stored ones, each once.
  result<std::vector<reject>> rejects(const std::string& datasource, reject_range range);
  result<std::vector<reject>> stored_rejects(const std::string& datasource, reject_range range);
  /// By datasource, with the live ones.
  result<std::map<std::string, reject_totals>> count_rejects();
  /// Syncs the file, and commits its segments with the changes to their rejects.
  /// It is `errc::conflict` if one of those has changed since it was read. `file` is null without segments.
  result<> replay(const replay_commit& commit, draft_file* file);
  /// Removes the stored rejects up to this id, and counts them.
  result<int64_t> discard_rejects(const std::string& datasource, int64_t through);
  /// Drops the stored rejects that are beyond the bounds.
  result<> expire_rejects();

  /// Runs `use(stream_tables&)` with the catalog to itself.
  template <class Use>
  auto read_streams(Use use) {
    const std::scoped_lock lock(catalog_mutex_);
    stream_tables tables(catalog_);
    return use(tables);
  }
  /// The same, in a transaction.
  result<> change_streams(const std::function<result<>(stream_tables&)>& change);

  /// Runs `use(document_table&)` with the catalog to itself.
  template <class Use>
  auto read_documents(Use use) {
    const std::scoped_lock lock(catalog_mutex_);
    document_table documents(catalog_);
    return use(documents);
  }
  /// The same, in a transaction. On a full disk it is tried a second time, in the room of the reserve.
  result<> change_documents(const document_change& change);

  /// Copies the catalog to a new file while commits go on, and waits for no sync. The copy is of one commit,
  /// and no other is made until `use` has returned, which gets the segment files that this one names.
  result<> copy_catalog(const std::string& path, const std::function<bool()>& stopped,
                        const std::function<result<>(std::set<std::string>)>& use);

  /// Tells of a failed write. If the disk is full, it frees the reserve, so that deletes can commit.
  void note_failure(const error& failure);
  bool disk_full() const { return disk_full_; }
  /// Takes the reserve back if there is room for it, and says whether writing may go on.
  bool find_room();

private:
  class held_claim;
  class loader;
  class stored_history;

  static constexpr const char* segments_name = "/segments";
  static constexpr const char* reserve_name = "/reserve";

  struct past_timeline {
    std::string datasource;
    timeline line;
  };

  store(store_options options, std::shared_ptr<void> lock, database catalog);

  result<> load();
  /// Takes up the room of this many reserves, or none.
  bool take_reserve(uint64_t times = 1) const;
  void free_reserve() const;
  /// The caller holds `catalog_mutex_`.
  result<> transact(const std::function<result<>()>& steps);
  static snapshot_change appending(const std::string& datasource, const char* operation,
                                   std::span<const segment_record> segments);
  /// Tries once more if the disk was full, since that has freed the reserve.
  static result<> with_reserve(const std::function<result<>()>& attempt);
  /// Commits `also` and the change together, and then shows the change. `also` runs first, with the catalog
  /// to itself, and may add to the change. `stored` are live rejects that `also` stores. A null file is none.
  result<> commit(snapshot_change change, std::vector<draft_file*> files,
                  const std::function<result<>(snapshot_change&)>& also,
                  std::span<const reject_run_ptr> stored = {});
  std::vector<timeline_entry> stored_entries(const std::string& datasource,
                                             std::span<const interval> intervals) const;
  // The caller of these two holds `timelines_mutex_`.
  /// An empty one if the datasource has none.
  const timeline& line_of(const std::string& datasource) const;
  result<> check_unclaimed(const std::string& datasource, std::span<const interval> ranges) const;
  void show(snapshot_change change, int64_t snapshot);
  /// It shares the piece of a segment that is visible now.
  timeline_entry entry_of(entry_record record);
  result<> load_rejects();
  /// Commits `drop_some` until it drops none, so that other commits get their turns.
  result<int64_t> drop_rejects(const std::string& datasource,
                               const std::function<result<int64_t>(reject_tables&)>& drop_some);
  // The caller of these holds `catalog_mutex_`.
  result<> join_documents(const document_change& also);
  result<std::vector<unused_segment>> list_unused(const std::optional<std::string>& datasource);
  result<> add_rejects(const append_commit& commit);
  /// Takes or renews the lease. Most calls write nothing.
  result<> hold(const lease_name& name);
  result<> renew(int64_t snapshot);
  /// The snapshot may be another datasource's, and must be kept.
  result<view> pin_stored(const std::string& datasource, std::span<const interval> intervals,
                          int64_t snapshot);
  result<const timeline*> past_timeline_of(const std::string& datasource, int64_t snapshot);

  store_options options_;
  std::shared_ptr<void> folder_lock_;
  segment_folder segments_;

  std::mutex version_mutex_;  ///< Taken before the catalog's.
  time_ms last_version_ = 0;
  time_ms version_ceiling_ = 0;
  int64_t rejects_promised_ = 0;
  int64_t reject_ceiling_ = 0;

  /// Taken before the timelines'. Its holder may ask for unread chunks, whose reading takes it again.
  std::recursive_mutex catalog_mutex_;
  database catalog_;
  std::list<past_timeline> past_;  ///< The last used is first.

  mutable std::mutex timelines_mutex_;
  std::map<std::string, timeline> timelines_;
  std::set<chunk_name> changed_;
  std::set<const held_claim*> claims_;
  std::multiset<time_ms> claimed_;  ///< A version for each of their entries.

  /// A commit takes its rejects out before it lets go of the catalog.
  live_rejects live_rejects_;

  std::mutex reserve_mutex_;
  std::atomic<bool> disk_full_ = false;

  std::unique_ptr<loader> loader_;  ///< Last, since its thread uses the rest.
};

}  // namespace freshet
