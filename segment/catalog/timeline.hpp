#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "segment/view.hpp"

namespace freshet {

/// A live index or an open entry.
struct timeline_entry {
  piece_ptr rows;
  interval visible;
  int64_t rank = 0;
  int64_t id = 0;  ///< In the catalog. Zero if it is live.

  const segment_info& info() const { return rows->info(); }
  /// Whether it may have rows in these intervals, which are sorted and apart.
  bool reaches(std::span<const interval> intervals) const;
};

/// Whether the entry may have rows in these intervals, which are sorted and apart.
bool reaches(const view_entry& entry, std::span<const interval> intervals);

/// Enough of a datasource to tell its columns, at a cost that follows its layouts and not its segments.
struct table_outline {
  /// The chunks that have live rows, and the last that has each layout.
  view chunks;
  uint64_t stored_rows = 0;  ///< Of all chunks.
};

/// What is visible of one datasource now. It is not thread-safe.
///
/// Just after a start some chunks may be *unread*: their entries are only in the catalog, and it leaves them
/// out. The store reads those that it asks about.
class timeline {
public:
  int64_t snapshot = 0;
  /// How many live indexes were taken away without being persisted.
  uint64_t withdrawals = 0;

  bool empty() const { return chunks_.empty() && unread_.empty(); }

  /// Adds the entry. It takes the place of a live one of the same version, which is returned.
  piece_ptr put(timeline_entry entry);
  /// Takes out the entries of a chunk that `matches` picks, and returns them.
  std::vector<timeline_entry> remove(interval chunk,
                                     const std::function<bool(const timeline_entry&)>& matches);
  /// Takes out a supervisor's live entries.
  void withdraw(const std::string& writer);

  /// The piece of a stored entry of this segment, or null.
  piece_ptr find_stored(const segment_info& info, int64_t rank) const;
  /// Oldest first.
  std::vector<timeline_entry> entries(interval chunk) const;
  /// Whether it has several entries, or one that is not merged.
  bool is_mergeable(interval chunk) const { return mergeable_chunks_.contains(chunk); }
  const std::set<interval>& mergeable_chunks() const { return mergeable_chunks_; }
  /// The intervals must be sorted and apart.
  view within(std::span<const interval> intervals) const;
  /// The live entries, at any time.
  view live() const;
  /// The stored entries that `within` gives.
  std::vector<timeline_entry> stored_within(std::span<const interval> intervals) const;
  table_outline outline() const;

  /// Says that all chunks are unread, and what the catalog knows of them.
  void leave_unread(time_ms longest_chunk, uint64_t rows);
  /// The starts of the chunks that may meet these intervals, of which there must be some.
  interval starts_reaching(std::span<const interval> intervals) const;
  /// Those of these starts whose chunks are unread, in order.
  std::vector<interval> unread(interval starts) const;
  /// Adds an entry of an unread chunk.
  void put_read(timeline_entry entry);
  void mark_read(interval starts);

private:
  /// Hashes and compares layouts by their columns, since each commit brings its own copies.
  struct by_value {
    size_t operator()(const layout_ptr& shape) const;
    bool operator()(const layout_ptr& one, const layout_ptr& other) const;
  };

  void visit_within(std::span<const interval> intervals,
                    const std::function<void(const timeline_entry&)>& visit) const;

  std::map<interval, std::vector<timeline_entry>> chunks_;
  /// A chunk for each live entry.
  std::multiset<interval> live_chunks_;
  std::set<interval> mergeable_chunks_;
  /// A chunk for each stored entry.
  std::unordered_map<layout_ptr, std::multiset<interval>, by_value, by_value> chunks_by_layout_;
  /// Chunks of several granularities may overlap, so a search starts this far back.
  time_ms longest_chunk_ = 0;
  uint64_t stored_rows_ = 0;

  std::vector<interval> unread_;  ///< Starts of chunks, sorted and apart.
  uint64_t unread_rows_ = 0;
};

}  // namespace freshet
