#include <algorithm>
#include <set>

#include "base/time/calendar.hpp"
#include "query/metadata/metadata_queries.hpp"
#include "query/metadata/metadata_request.hpp"
#include "query/metadata/segment_analysis.hpp"
#include "query/run/job_window.hpp"

namespace freshet {
namespace {

/// Without intervals, the query is about this long before the end of the newest chunk.
constexpr time_ms default_history_ms = ms_per_week;

struct segment_metadata_spec {
  metadata_request request;
  bool has_intervals = false;
  bool merge = false;
  aggregator_merge strategy = aggregator_merge::strict;
  segment_analyses wanted;
  std::optional<std::set<std::string, std::less<>>> columns;  ///< Empty for all.

  bool shows(std::string_view column) const { return !columns || columns->contains(column); }
};

using segment_metadata_spec_ptr = std::shared_ptr<const segment_metadata_spec>;

result<segment_analyses> parse_analysis_types(const json_node& node) {
  if (!node.given())
    return segment_analyses{.values = {.cardinality = true, .min_max = true}, .intervals = true};
  segment_analyses wanted;
  bool always_null = false;
  TRY_SET(const auto names, node.elements());
  for (const auto& name : names) {
    TRY_SET(bool* const flag, name.choice<bool*>({{"cardinality", &wanted.values.cardinality},
                                                  {"minmax", &wanted.values.min_max},
                                                  {"size", &wanted.values.size},
                                                  {"interval", &wanted.intervals},
                                                  {"timestampSpec", &always_null},
                                                  {"queryGranularity", &wanted.query_granularity},
                                                  {"aggregators", &wanted.aggregators},
                                                  {"rollup", &wanted.rollup},
                                                  {"projections", &wanted.projections}}));
    *flag = true;
  }
  return wanted;
}

result<aggregator_merge> parse_aggregator_merge(const json_node& request) {
  using enum aggregator_merge;
  const json_node old_flag = request["lenientAggregatorMerge"];
  const json_node strategy = request["aggregatorMergeStrategy"];
  if (old_flag.given() && strategy.given())
    return old_flag.refuse("leave it out, since aggregatorMergeStrategy replaces it");
  TRY_SET(const bool is_lenient, old_flag.flag(false));
  return strategy.choice<aggregator_merge>(
      {{"strict", strict}, {"lenient", lenient}, {"earliest", earliest}, {"latest", latest}},
      is_lenient ? lenient : strict);
}

result<> parse_included_columns(const json_node& node, segment_metadata_spec& spec) {
  if (!node.given())
    return {};
  TRY(node.expect_object());
  TRY_SET(const auto type,
          node["type"].choice<std::string_view>({{"all", "all"}, {"none", "none"}, {"list", "list"}}));
  if (type != "all")
    spec.columns.emplace();
  if (type == "list") {
    TRY_SET(const auto names, node["columns"].texts());
    spec.columns->insert(names.begin(), names.end());
  }
  return {};
}

bool names_only_tables(const json::value& source) {
  const json_node node(source);
  if (const json_node members = node["dataSources"];
      node["type"].value() == "union" && members.value().is_array())
    return std::ranges::all_of(members.value().as_array(), names_only_tables);
  return source.is_string() || node["type"].value() == "table" || node["type"].value() == "globalTable";
}

/// The entries that the query is about, oldest first.
view segments_to_analyse(const segment_metadata_spec& spec, view pinned) {
  std::vector<interval> intervals = spec.request.scope->intervals;
  if (!spec.has_intervals) {
    time_ms end = eternity.start;
    for (const auto& entry : pinned.entries)
      end = std::max(end, entry.rows->info().chunk.cut_to(entry.visible).end);
    intervals = {{end - default_history_ms, end}};
  }
  keep_chunks_in(pinned, intervals);
  std::ranges::stable_sort(pinned.entries, {},
                           [](const view_entry& entry) { return entry.rows->info().chunk.start; });
  return pinned;
}

/// An entry that is opened only once the catalog's knowledge of it does not do.
class entry_to_analyse {
public:
  entry_to_analyse(const row_scope& scope, view_entry entry)
      : scope_(unbounded_scope(scope)), entry_(std::move(entry)) {}

  result<std::shared_ptr<const bound_entry>> opened() {
    if (!opened_) {
      TRY_SET(opened_, bound_entry::open(scope_, entry_));
    }
    return opened_;
  }

  result<uint64_t> visible_rows() {
    if (is_wholly_visible(entry_))
      return entry_.rows->info().rows;
    TRY(opened());
    uint64_t count = 0;
    TRY(each_matching_block(opened_, [&](const block_view&, const row_list& rows) -> result<> {
      count += rows.size();
      return {};
    }));
    return count;
  }

private:
  std::shared_ptr<const row_scope> scope_;
  view_entry entry_;
  std::shared_ptr<const bound_entry> opened_;
};

/// Each column that must be read is a job.
task<segment_analysis> analyse_segment(query_run& run, const segment_metadata_spec& spec,
                                       const view_entry& entry) {
  entry_to_analyse source(*spec.request.scope, entry);
  CO_TRY_SET(const uint64_t rows, source.visible_rows());
  const value_analyses wanted = spec.wanted.values;
  const std::vector<column_info>& columns = entry.rows->info().shape->columns;
  std::vector<std::optional<column_analysis>> found(columns.size());
  job_window<std::pair<size_t, column_analysis>> jobs(run);
  for (size_t place = 0; place < columns.size() || !jobs.empty();) {
    if (place == columns.size() || jobs.full()) {
      CO_TRY_SET(auto done, co_await jobs.take());
      found[done.first] = std::move(done.second);
      continue;
    }
    const size_t next = place++;
    if (!wanted.size && !spec.shows(columns[next].name))
      continue;
    found[next] = analysis_from_summary(entry, next, wanted);
    if (found[next])
      continue;
    CO_TRY_SET(auto opened, source.opened());
    jobs.add([opened = std::move(opened), next, wanted, environment = run.environment()] {
      return analyse_column(opened, next, wanted, environment).transform([next](column_analysis analysis) {
        return std::pair(next, std::move(analysis));
      });
    });
  }
  segment_analysis analysis(entry, rows);
  for (size_t place = 0; place < columns.size(); ++place)
    if (found[place])
      analysis.add_column(*std::move(found[place]), spec.shows(columns[place].name));
  co_return analysis;
}

task<> write_segment_analyses(query_run& run, segment_metadata_spec_ptr spec, view pinned) {
  pinned = segments_to_analyse(*spec, std::move(pinned));
  std::optional<segment_analysis> held;
  byte_buffer text("[");
  for (const view_entry& entry : pinned.entries) {
    CO_TRY(co_await run.pause());
    CO_TRY_SET(auto analysis, co_await analyse_segment(run, *spec, entry));
    if (held && spec->merge) {
      held->absorb(analysis, spec->strategy);
      continue;
    }
    if (held) {
      append_json(text, held->to_json(spec->wanted));
      text.push_back(',');
      byte_buffer stretch = std::exchange(text, byte_buffer());
      CO_TRY(co_await run.write(std::move(stretch)));
    }
    held = std::move(analysis);
  }
  if (held)
    append_json(text, held->to_json(spec->wanted));
  text.push_back(']');
  co_return co_await run.write(std::move(text));
}

}  // namespace

result<std::shared_ptr<const query>> parse_segment_metadata(const json_node& request) {
  auto spec = std::make_shared<segment_metadata_spec>();
  TRY_SET(spec->request, parse_metadata_request(request));
  if (!names_only_tables(request["dataSource"].value()))
    return request["dataSource"].refuse("only a table, or a union of tables, has segments to describe");
  if (request["filter"].given())
    return request["filter"].refuse("segmentMetadata describes whole segments, so it takes no filter");
  spec->has_intervals = request["intervals"].given();
  TRY_SET(spec->merge, request["merge"].flag(false));
  TRY_SET(spec->strategy, parse_aggregator_merge(request));
  TRY_SET(spec->wanted, parse_analysis_types(request["analysisTypes"]));
  TRY(parse_included_columns(request["toInclude"], *spec));
  return make_metadata_query(spec->request, [spec](query_run& run, view pinned) {
    return write_segment_analyses(run, spec, std::move(pinned));
  });
}

}  // namespace freshet
