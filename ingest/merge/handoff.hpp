#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "ingest/merge/merge_policy.hpp"
#include "segment/catalog/store.hpp"

namespace freshet {

/// Runs a short stretch of computing, wherever it likes, and returns its result.
using step_runner = std::function<result<>(const std::function<result<>()>&)>;

struct handoff_options {
  std::function<merge_rules(const std::string& datasource)> rules;
  /// It may refuse with `errc::cancelled`, which abandons the merge.
  step_runner run = [](const auto& step) { return step(); };
};

/// One commit of merges that was tried.
struct handoff_outcome {
  std::string datasource;
  result<> merged;
};

/// Merges the segments of time chunks as they become due, and swaps each result in by one commit.
/// One thread calls it. Appends never wait for it, and a merge that fails changes nothing.
/// It leaves out entries that are claimed, damaged or only partly visible.
class handoff {
public:
  handoff(store& storage, handoff_options options) : storage_(storage), options_(std::move(options)) {}

  /// Makes one merge, if any is due. Chunks take turns. One that a claim or a drop overtakes is no failure.
  /// While dozens of chunks wait, small merges of one datasource share a commit. Each has its own file.
  std::optional<handoff_outcome> merge_next();

  /// Has every chunk of the datasource looked at again, since its writers have changed.
  void reconsider(const std::string& datasource);

  /// Empty while rows of this supervisor, which has stopped, are still to be merged.
  /// It is an error if some of them are damaged, and so never will be.
  std::optional<result<>> outcome_for(const std::string& datasource, const std::string& supervisor);

private:
  struct chunk_state {
    std::optional<time_ms> failed;  ///< When its last merge did.
    /// Whether a supervisor's stop has still to be followed by a merge of the whole chunk.
    bool writer_stopped = false;
  };

  struct due_merge {
    chunk_name where;
    std::vector<timeline_entry> inputs;
    uint64_t rows_per_segment = 0;
    bool settled = false;
  };

  void take_changes();
  due_merge plan(const chunk_name& where, chunk_state& state) const;
  /// The merges of the next commit. It looks at no more than `turns` chunks, and counts them off.
  std::vector<due_merge> next_due(size_t& turns);
  result<> merge(const std::vector<due_merge>& all);
  /// Adds its segments to `outputs`.
  result<> write(const due_merge& due, draft_file& file, std::vector<segment_record>& outputs);
  /// Passes the result through, and leaves a damaged input out of later merges.
  result<> watch(const timeline_entry& input, result<> outcome);

  store& storage_;
  handoff_options options_;
  /// The chunks in which a merge may yet become due.
  std::map<chunk_name, chunk_state> unsettled_;
  chunk_name last_;
  /// By version.
  std::map<time_ms, error> damaged_;
};

}  // namespace freshet
