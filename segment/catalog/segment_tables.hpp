#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "segment/catalog/database.hpp"
#include "segment/catalog/segment_info.hpp"
#include "segment/catalog/table_history.hpp"
#include "segment/offsets.hpp"

namespace freshet {

/// A segment on disk.
struct segment_record {
  segment_info info;
  std::string file;
  uint64_t file_offset = 0;
  time_ms created = 0;
};

/// Says that a segment's rows count, within an interval, from one snapshot until another.
struct entry_record {
  int64_t id = 0;
  segment_record segment;
  interval visible;
  /// It orders the entries of a chunk: the version of the oldest live index whose rows it holds.
  int64_t rank = 0;
  /// Whether an entry that is being opened is of a segment that the catalog has already.
  bool reopens = false;
};

struct closed_entry {
  int64_t id = 0;
  interval chunk;
};

/// One commit that changes rows.
struct snapshot_change {
  std::string datasource;
  time_ms time = 0;
  std::string_view operation;
  /// Those that an append brings its supervisor to.
  stream_offsets offsets;
  std::vector<closed_entry> closed;
  std::vector<entry_record> opened;
};

/// What the catalog keeps of a datasource beside its current rows.
struct history_counts {
  uint64_t snapshots = 0;
  uint64_t unused_segments = 0;
  uint64_t unused_bytes = 0;
};

/// What the older snapshots of a datasource cost.
struct retained_size {
  uint64_t bytes = 0;
  /// The entries that were looked up to tell, at some microseconds each.
  int64_t closed_entries = 0;
};

/// The catalog's tables about rows. The caller makes the transactions.
class segment_tables {
public:
  explicit segment_tables(database& catalog) : catalog_(catalog) {}

  /// Returns the new snapshot's id, and fills in those of the opened entries.
  /// It is `errc::conflict` if an entry to be closed is not open.
  result<int64_t> commit(snapshot_change& change);

  /// Those that were open at a snapshot, which may be another datasource's, and are closed now.
  result<std::vector<entry_record>> entries_closed_since(const std::string& datasource, int64_t snapshot);
  /// The least id of those that were opened after a snapshot, or zero. Ids rise with snapshots.
  result<int64_t> first_entry_after(const std::string& datasource, int64_t snapshot);
  /// Those that appends opened after one snapshot and up to another.
  result<std::vector<entry_record>> appended_entries(const std::string& datasource, int64_t after,
                                                     int64_t snapshot);
  /// Those of these segments that the span has.
  result<std::vector<entry_record>> entries_among(const std::string& datasource, snapshot_span rows,
                                                  const std::set<time_ms>& versions);
  /// The oldest entry of each of these segments, if not all have expired.
  result<std::vector<entry_record>> first_entries(const std::string& datasource,
                                                  const std::set<time_ms>& versions);
  /// Of any datasource. It is zero before the first.
  result<int64_t> last_snapshot();
  /// The files that any snapshot needs.
  result<std::set<std::string>> files();
  result<bool> needs_file(std::string_view name);
  /// By datasource.
  result<std::map<std::string, history_counts>> count_history();
  result<retained_size> retained(const std::string& datasource);

  /// Drops the snapshots that stopped being current before this time, but for the leased ones. It then sweeps
  /// their datasources and the given ones.
  result<std::set<std::string>> expire(time_ms before, const std::set<std::string>& datasources);
  /// Drops these datasources' entries that no snapshot or lease has. Their segments and the given ones go
  /// too, unless they have an entry or wait for a kill. Returns the files that are no longer needed.
  /// Each datasource comes with the last of its snapshots that was just dropped, or with `INT64_MAX`.
  result<std::set<std::string>> sweep(const std::map<std::string, int64_t>& last_dropped,
                                      std::set<time_ms> segments);

  /// Runs a query whose first columns are those of `segments`. `visit` may take the others.
  result<> segments(std::string_view sql, sql_values values,
                    const std::function<void(segment_record, sql_row&)>& visit);
  /// The same, if the others are an id, a visible interval and a rank.
  result<std::vector<entry_record>> entries(std::string_view sql, sql_values values);

  /// No version that was ever handed out lies above it.
  result<time_ms> version_ceiling();
  result<> raise_version_ceiling(time_ms ceiling);

private:
  /// Null if it is lost.
  result<layout_ptr> layout_of(int64_t id);
  result<int64_t> layout_id(const layout& shape);
  result<> add_segment(const segment_record& segment, int64_t layout);

  database& catalog_;
};

}  // namespace freshet
