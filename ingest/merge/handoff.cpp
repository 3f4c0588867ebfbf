#include "ingest/merge/handoff.hpp"

#include <algorithm>
#include <deque>

#include "base/log.hpp"
#include "base/time/iso.hpp"
#include "ingest/merge/merger.hpp"

namespace freshet {
namespace {

constexpr time_ms merge_retry_pause_ms = 5000;
constexpr auto merge_stretch = std::chrono::milliseconds(10);
/// A commit takes no more merges than this, and none after its inputs have reached the bytes.
constexpr size_t merges_a_commit_max = 64;
constexpr uint64_t shared_commit_bytes = uint64_t{16} << 20;
/// It takes one for each so many chunks that wait, since syncs matter only where there are many.
constexpr size_t waiting_chunks_a_merge = 16;

const stored_piece& stored(const timeline_entry& entry) {
  return dynamic_cast<const stored_piece&>(*entry.rows);
}

segment_info merged_identity(const std::vector<timeline_entry>& inputs) {
  segment_info info = inputs.front().info();
  layout shape = *info.shape;
  for (const auto& input : inputs) {
    ENSURE(input.visible == info.chunk);
    shape.absorb(input.info().shape->columns);
  }
  if (shape != *info.shape)
    info.shape = std::make_shared<const layout>(std::move(shape));
  info.stage = segment_stage::merged;
  info.writer.clear();
  return info;
}

result<written_segment> write_merged(merger& rows, file_appender& file, uint64_t rows_max,
                                     const step_runner& run) {
  segment_writer writer(file, segment_writer::indexing::values);
  const auto has_more = [&] { return !rows.done() && writer.rows() < rows_max; };
  while (has_more())
    TRY(run([&]() -> result<> {
      const auto end = std::chrono::steady_clock::now() + merge_stretch;
      while (has_more() && std::chrono::steady_clock::now() < end)
        TRY(rows.step(writer,
                      static_cast<uint32_t>(std::min<uint64_t>(block_rows_max, rows_max - writer.rows()))));
      return {};
    }));
  return writer.finish();
}

}  // namespace

void handoff::take_changes() {
  for (const auto& where : storage_.take_changed_chunks())
    unsettled_.try_emplace(where);
}

void handoff::reconsider(const std::string& datasource) {
  for (const interval chunk : storage_.mergeable_chunks(datasource))
    unsettled_[{.datasource = datasource, .chunk = chunk}].writer_stopped = true;
}

handoff::due_merge handoff::plan(const chunk_name& where, chunk_state& state) const {
  auto entries = storage_.entries(where);
  std::erase_if(entries, [&](const timeline_entry& entry) {
    const segment_info& info = entry.info();
    return damaged_.contains(info.version) || entry.visible != info.chunk ||
           storage_.is_claimed(info.version);
  });
  std::vector<merge_candidate> candidates;
  candidates.reserve(entries.size());
  for (const auto& entry : entries)
    candidates.push_back({.info = &entry.info(), .created = entry.id == 0 ? 0 : stored(entry).created()});
  merge_rules rules = options_.rules(where.datasource);
  // It is kept for the merges that follow, when the pieces that show it are gone.
  state.writer_stopped |= std::ranges::any_of(
      entries, [](const timeline_entry& entry) { return entry.info().stage == segment_stage::persisted; });
  state.writer_stopped &= rules.writers.empty();
  rules.just_stopped = state.writer_stopped;
  const merge_plan planned = plan_merge(candidates, rules, storage_.now());
  due_merge due{.where = where, .rows_per_segment = rules.rows_per_segment, .settled = planned.settled};
  for (const size_t place : planned.inputs)
    due.inputs.push_back(entries[place]);
  return due;
}

std::vector<handoff::due_merge> handoff::next_due(size_t& turns) {
  const size_t most = std::clamp<size_t>(unsettled_.size() / waiting_chunks_a_merge, 1, merges_a_commit_max);
  const time_ms now = storage_.now();
  std::vector<due_merge> all;
  for (uint64_t bytes = 0; turns > 0 && all.size() < most && bytes < shared_commit_bytes; --turns) {
    auto turn = unsettled_.upper_bound(last_);
    if (turn == unsettled_.end())
      turn = unsettled_.begin();
    // One that has failed goes alone, so that it cannot hold others back.
    const std::optional<time_ms> failed = turn->second.failed;
    if (!all.empty() && (failed || turn->first.datasource != last_.datasource))
      break;
    last_ = turn->first;
    if (failed && std::abs(now - *failed) < merge_retry_pause_ms)
      continue;
    due_merge due = plan(last_, turn->second);
    if (due.settled)
      unsettled_.erase(turn);
    if (due.inputs.empty())
      continue;
    bytes += failed ? shared_commit_bytes : 0;
    for (const timeline_entry& input : due.inputs)
      bytes += input.info().bytes;
    all.push_back(std::move(due));
  }
  return all;
}

std::optional<handoff_outcome> handoff::merge_next() {
  take_changes();
  if (!storage_.find_room())
    return std::nullopt;
  for (size_t turns = unsettled_.size(); turns > 0;) {
    const std::vector<due_merge> all = next_due(turns);
    if (all.empty())
      break;
    auto merged = merge(all);
    if (!merged && merged.error().code == errc::conflict)
      continue;
    const std::string& datasource = all.front().where.datasource;
    if (!merged && merged.error().code != errc::cancelled) {
      log::warning("cannot merge {} of {}: {}",
                   iso_text(all.front().where.chunk.hull(all.back().where.chunk)), datasource,
                   merged.error().message);
      storage_.note_failure(merged.error());
      if (merged.error().code != errc::damaged)
        for (const due_merge& due : all)
          unsettled_[due.where].failed = storage_.now();
    }
    return handoff_outcome{.datasource = datasource, .merged = std::move(merged)};
  }
  return std::nullopt;
}

result<> handoff::watch(const timeline_entry& input, result<> outcome) {
  if (!outcome && outcome.error().code == errc::damaged)
    damaged_[input.info().version] = outcome.error();
  return outcome;
}

result<> handoff::merge(const std::vector<due_merge>& all) {
  std::deque<draft_file> drafts;
  std::vector<draft_file*> files;
  std::vector<timeline_entry> inputs;
  std::vector<segment_record> outputs;
  for (const due_merge& due : all) {
    TRY_SET(draft_file file, storage_.new_file());
    files.push_back(&drafts.emplace_back(std::move(file)));
    TRY(write(due, drafts.back(), outputs));
    inputs.insert(inputs.end(), due.inputs.begin(), due.inputs.end());
  }
  TRY(storage_.replace(inputs, std::move(outputs), std::move(files)));
  log::debug("merged {} segments in {} chunks of {}", inputs.size(), all.size(),
             all.front().where.datasource);
  return {};
}

result<> handoff::write(const due_merge& due, draft_file& file, std::vector<segment_record>& outputs) {
  std::vector<std::shared_ptr<const segment_reader>> readers;
  for (const auto& input : due.inputs)
    TRY(watch(input,
              stored(input).reader().transform([&](const auto& reader) { readers.push_back(reader); })));
  segment_info info = merged_identity(due.inputs);
  merger rows(std::move(readers), info.shape);

  while (!rows.done()) {
    const auto written = write_merged(rows, file.out, due.rows_per_segment, options_.run);
    if (!written)
      return watch(due.inputs[rows.last_input()], std::unexpected(written.error()));
    TRY_SET(info.version, storage_.new_version());
    written->describe(info);
    outputs.push_back(
        {.info = info, .file = file.name, .file_offset = written->range.offset, .created = storage_.now()});
  }
  return file.out.flush();
}

std::optional<result<>> handoff::outcome_for(const std::string& datasource, const std::string& supervisor) {
  take_changes();
  for (auto next = unsettled_.lower_bound({.datasource = datasource, .chunk = {INT64_MIN, INT64_MIN}});
       next != unsettled_.end() && next->first.datasource == datasource; ++next)
    if (!plan(next->first, next->second).inputs.empty())
      return std::nullopt;
  for (const interval chunk : storage_.mergeable_chunks(datasource))
    for (const auto& entry : storage_.entries({.datasource = datasource, .chunk = chunk}))
      if (const auto found = damaged_.find(entry.info().version);
          found != damaged_.end() && entry.info().writer == supervisor)
        return std::unexpected(found->second);
  return result<>();
}

}  // namespace freshet
