#include <algorithm>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "ingest/batch/chunk_writer.hpp"
#include "ingest/compaction/compaction_survey.hpp"
#include "query/run/block_feed.hpp"
#include "tests/support/draft_segments.hpp"
#include "tests/support/task_rig.hpp"

namespace freshet::testing {
namespace {

struct compaction_rig : task_rig {
  /// It has so little memory that four runs are merged, or four parts dealt, at once.
  explicit compaction_rig(size_t threads = 0) : task_rig(threads) { task_bytes = size_t{1} << 20; }

  result<> run(const json::value& spec) { return run_task(make_compact_task, spec); }

  /// `fields` are more members of the spec.
  result<> compact(std::string_view fields) {
    return run(json_of(fmt::format(R"({{"dataSource":"t","interval":"1970-01-01/P1D",{}}})", fields)));
  }

  void ingest_in_steps(const model_table& table, size_t step) {
    while (stored_offset() < table.rows.size())
      must(ingest(table, std::min(stored_offset() + step, table.rows.size())));
  }
};

std::string partitioned_by(std::string_view spec) {
  return fmt::format(R"("tuningConfig":{{"partitionsSpec":{}}})", spec);
}

model_table tagged_sales(uint32_t seed, size_t count, bool rollup) {
  std::mt19937 random(seed);
  model_table table = table_of_types({{"tag", "STRING"}});
  if (rollup)
    add_metric(table, "total", "longSum");
  for (size_t row = 0; row < count; ++row) {
    json::object made{{time_column, static_cast<time_ms>(random() % 12) * (rig_chunk_ms / 4)}};
    if (random() % 10 != 0)
      made["tag"] = fmt::format("tag{:02}", random() % 40);
    if (rollup) {
      made["id"] = 0;
      made["total"] = static_cast<int64_t>(row);
    }
    table.add(std::move(made));
  }
  return table;
}

/// Empty if each segment is sorted, within its bounds, and alone in its chunk with its tags if it must be.
std::string layout_fault(const view& pinned, uint64_t rows_max, bool by_tag) {
  std::set<std::pair<interval, std::string>> seen;
  for (const view_entry& entry : pinned.entries) {
    const segment_info& info = entry.rows->info();
    std::vector<time_ms> times;
    std::set<std::string> tags;
    for (json::object& row : must(rows_of(*entry.rows))) {
      times.push_back(row.at(time_column).as_int64());
      tags.insert(json_text(row["tag"]));
    }
    if (!std::ranges::is_sorted(times) || info.times != interval{times.front(), times.back() + 1} ||
        !info.chunk.contains(info.times) || times.size() > rows_max || info.stage != segment_stage::merged)
      return info.id() + " is out of order or bounds";
    for (const std::string& tag : tags)
      if (by_tag && !seen.emplace(info.chunk, tag).second)
        return tag + " is in two segments";
  }
  return {};
}

TEST(concurrent_compaction, keeps_each_row_under_any_partitions_and_granularity) {
  const std::vector<std::tuple<std::string_view, uint64_t, bool>> schemes{
      {R"({"type":"dynamic","maxRowsPerSegment":17})", 17, false},
      {R"({"type":"hashed","numShards":21,"partitionDimensions":["tag"]})", 300, true},
      {R"({"type":"hashed","targetRowsPerSegment":20})", 30, false},
      {R"({"type":"single_dim","partitionDimension":"tag","maxRowsPerSegment":60})", 60, true},
      {R"({"type":"range","partitionDimensions":["tag","id"],"targetRowsPerSegment":8})", 12, false}};
  const std::vector<std::string_view> grains{"null", R"("day")", R"("thirty_minute")"};
  for (uint32_t seed = 0; seed < 15; ++seed) {
    const auto& [scheme, rows_max, by_tag] = schemes[seed % schemes.size()];
    const bool rollup = seed % 2 == 0;
    compaction_rig rig(seed % 4);
    const model_table table = tagged_sales(seed, 200, rollup);
    rig.ingest_in_steps(table, 25);
    const auto done =
        rig.compact(fmt::format(R"({},"segmentGranularity":{})", partitioned_by(scheme), grains[seed % 3]));
    ASSERT_TRUE(done) << failure(done) << ", seed " << seed;
    const json_rows wanted = rollup ? rolled_up(table.rows, table.shape) : table.rows;
    EXPECT_EQ(row_difference(must(rows_of(rig.pin())), wanted) + layout_fault(rig.pin(), rows_max, by_tag),
              "")
        << "seed " << seed;
    rig.now += 1000;
    must(rig.storage->expire(rig.now));
    EXPECT_LE(rig.segment_files().size(), rig.workers.threads()) << "seed " << seed;
  }
}

TEST(compaction, takes_only_visible_rows_of_large_blocks_and_keeps_ties_in_order) {
  compaction_rig rig;
  model_table table = table_of_types(json::object());
  for (size_t row = 0; row < 13'000; ++row)
    table.add({{time_column, static_cast<time_ms>(row / 2)}});
  rig.ingest_in_steps(table, 13'000);
  for (size_t row = 0; row < 9; ++row)
    table.add({{time_column, time_ms{5000}}});
  rig.ingest_in_steps(table, 1);
  chunk_runs chunk{.chunk = {.start = 100, .end = rig_chunk_ms}, .runs = rig.pin().entries};
  chunk.shape = chunk.runs.front().rows->info().shape;
  chunk.runs.front().visible.end = 6000;
  task_context context = rig.context();
  new_segments made = must(write_chunks(context, {chunk}, {.datasource = "t"}));
  ASSERT_EQ(made.records.size(), 1U);
  must(made.files.front().out.flush());

  const auto time_of = [](const json::object& row) { return row.at(time_column).as_int64(); };
  std::erase_if(table.rows,
                [&](const json::object& row) { return time_of(row) < 100 || time_of(row) >= 6000; });
  std::ranges::stable_sort(table.rows, {}, time_of);
  EXPECT_TRUE(must(rows_of(*rig.storage->piece_of(made.records.front()))) == table.rows);
}

TEST(compaction, by_ranges_lets_a_filter_skip_whole_segments) {
  compaction_rig rig;
  rig.ingest_in_steps(tagged_sales(1, 1000, false), 1000);
  const auto segments_read = [&](std::string_view partitions, std::string_view condition) {
    must(rig.compact(R"("segmentGranularity":"day",)" + partitioned_by(partitions)));
    const json::value table = "t";
    const json::value test = json_of(condition);
    auto scope = std::make_shared<row_scope>();
    scope->source = must(parse_datasource(json_node(table)));
    scope->condition = must(parse_filter(json_node(test)));
    scope->intervals = {eternity};
    const view pinned = rig.pin();
    EXPECT_GE(pinned.entries.size(), 5U);
    return std::ranges::count_if(pinned.entries, [&](const view_entry& entry) {
      return !must(must(bound_entry::open(scope, entry))->candidate_blocks()).empty();
    });
  };
  constexpr std::string_view by_time = R"({"type":"dynamic","maxRowsPerSegment":200})";
  constexpr std::string_view one_tag = R"({"type":"selector","dimension":"tag","value":"tag17"})";
  constexpr std::string_view low_ids =
      R"({"type":"range","column":"id","matchValueType":"LONG","upper":150})";
  EXPECT_GE(segments_read(by_time, one_tag), 4);
  EXPECT_EQ(segments_read(by_time, low_ids), 5);
  EXPECT_EQ(
      segments_read(R"({"type":"range","partitionDimensions":["tag"],"targetRowsPerSegment":200})", one_tag),
      1);
  EXPECT_EQ(
      segments_read(R"({"type":"range","partitionDimensions":["id"],"targetRowsPerSegment":200})", low_ids),
      1);
}

TEST(compaction, that_fails_or_is_stopped_changes_nothing_and_leaves_no_file) {
  compaction_rig rig;
  model_table table = tagged_sales(2, 60, false);
  rig.ingest_in_steps(table, 10);
  const std::string hashed =
      partitioned_by(R"({"type":"hashed","numShards":6})") + R"(,"segmentGranularity":"day")";
  const auto files = rig.segment_files();
  size_t failures = 0;
  for (uint64_t room = 0; rig.disk->leave_room(room), !rig.compact(hashed); room += 1000) {
    ++failures;
    ASSERT_EQ(rig.segment_files(), files) << room;
    ASSERT_EQ(rig.difference(table, 60), "") << room;
  }
  EXPECT_GT(failures, 1U);
  rig.disk->leave_room(UINT32_MAX);

  table.add({{time_column, time_ms{1}}, {"tag", json::array{"a", "b"}}});
  rig.ingest_in_steps(table, 1);
  const auto later_files = rig.segment_files();
  EXPECT_TRUE(failure(rig.compact(partitioned_by(R"({"type":"single_dim","partitionDimension":"tag"})")))
                  .contains(R"(several values in it: ["a","b"])"));
  rig.stopper.request_stop();
  task_context context = rig.context();
  const view pinned = rig.pin();
  EXPECT_EQ(failure(write_chunks(
                context, {{eternity, pinned.entries.front().rows->info().shape, pinned.entries}}, {})),
            "the task was stopped");
  EXPECT_EQ(rig.segment_files(), later_files);
  EXPECT_EQ(rig.difference(table, 61), "");
}

TEST(compaction, refuses_a_bad_spec_by_its_field) {
  compaction_rig rig;
  const std::vector<std::pair<std::string, std::string_view>> cases{
      {partitioned_by(R"({"type":"linear"})"), "partitionsSpec.type"},
      {partitioned_by(R"({"type":"dynamic","maxRowsPerSegment":0})"), "maxRowsPerSegment"},
      {partitioned_by(R"({"type":"hashed","numShards":2,"targetRowsPerSegment":5})"), "numShards"},
      {partitioned_by(R"({"type":"hashed","numShards":65537})"), "the most is 65536"},
      {partitioned_by(R"({"type":"range","targetRowsPerSegment":5})"), "partitionDimensions"},
      {R"("segmentGranularity":"day","granularitySpec":{"segmentGranularity":"hour"})", "it differs"},
      {R"("segmentGranularity":"month")", "allowNonAlignedInterval"},
      {R"("transformSpec":{"transforms":[{"name":"a","expression":"1"}]})", "only a filter"},
      {R"("transformSpec":{"filter":{"type":"nope"}})", "transformSpec.filter.type"},
      {R"("metricsSpec":[{"type":"longSum","name":"a"}])", "metricsSpec[0].fieldName"},
      {R"("projections":[{}])", "projections"},
      {R"("ioConfig":{})", "just one"},
      {R"("context":{})", "nothing to compact"}};
  for (const auto& [fields, wanted] : cases) {
    const std::string message = failure(rig.compact(fields));
    EXPECT_TRUE(message.contains(wanted)) << fields << ": " << message;
  }
}

TEST(compaction, surveys_newest_first_and_settles_in_one_task_for_each_span) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {R"("skipOffsetFromLatest":"PT0S")", "5-6 4-5 3-4 2-3 1-2 0-1 "},
      {R"("skipOffsetFromLatest":"PT90M")", "3-4 2-3 1-2 0-1 "},
      {R"("skipOffsetFromLatest":"P1D")", ""},
      {R"("skipOffsetFromLatest":"PT0S","inputSegmentSizeBytes":1)", ""},
      {R"("skipOffsetFromLatest":"PT1H","granularitySpec":{"segmentGranularity":{"type":"period","period":"PT2H"}})",
       "2-4 0-2 "}};
  for (const auto& [fields, wanted] : cases) {
    compaction_rig rig;
    const model_table table = numbered_rows(30, 6);
    must(rig.storage->add("t", must(draft_segments(rig, table, rig_chunk_ms)), {}));
    const json::value body = json_of(fmt::format(R"({{"dataSource":"t",{}}})", fields));
    const compaction_config config = must(parse_compaction_config(json_node(body)));
    std::string hours;
    for (int round = 0; round < 10; ++round) {
      const auto spans = survey_for_compaction(config, rig.pin());
      const auto next = std::ranges::find(spans, surveyed_span::standing::awaiting, &surveyed_span::stands);
      if (next == spans.end())
        break;
      hours += fmt::format("{}-{} ", next->times.start / rig_chunk_ms, next->times.end / rig_chunk_ms);
      must(rig.run(config.task_for(next->times)));
    }
    EXPECT_EQ(hours + rig.difference(table, 30), wanted) << fields;
  }
}

}  // namespace
}  // namespace freshet::testing
