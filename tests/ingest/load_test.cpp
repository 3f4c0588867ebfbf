#include "ingest/batch/load.hpp"

#include <algorithm>
#include <array>
#include <random>

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "base/time/iso.hpp"
#include "config/index_spec.hpp"
#include "tests/support/task_rig.hpp"

namespace freshet::testing {
namespace {

/// Calls `before_slice` ahead of each slice of another source.
struct watched_source final : input_source {
  struct reading final : batch_input {
    batch_input_ptr inner;
    std::function<void()> before_slice;

    result<input_slice_ptr> next() override {
      before_slice();
      return inner->next();
    }
    uint64_t bytes_read() const override { return inner->bytes_read(); }
    std::optional<uint64_t> bytes_total() const override { return inner->bytes_total(); }
  };

  input_source_ptr inner;
  std::function<void()> before_slice;

  bool needs_format() const override { return inner->needs_format(); }
  json::object echo() const override { return inner->echo(); }
  result<batch_input_ptr> open(const input_request& request) const override {
    auto made = std::make_unique<reading>();
    TRY_SET(made->inner, inner->open(request));
    made->before_slice = before_slice;
    return made;
  }
};

using spec_edits = std::vector<std::pair<std::string, json::value>>;

constexpr const char* load_grains = "/dataSchema/granularitySpec/segmentGranularity";
constexpr const char* load_grains_type = "/dataSchema/granularitySpec/type";
constexpr const char* load_intervals = "/dataSchema/granularitySpec/intervals";

/// Loads rows with a `__time` into chunks of an hour. The edits are pointers into the spec's body.
json::value load_spec(const std::string& lines, const spec_edits& edits = {}) {
  json::value spec = json_of(R"({"type": "index_parallel", "spec": {
    "dataSchema": {"dataSource": "t", "timestampSpec": {"column": "__time"},
      "dimensionsSpec": {"dimensions": ["tag", {"type": "long", "name": "n"}]},
      "granularitySpec": {"segmentGranularity": "hour", "rollup": false}},
    "ioConfig": {"inputSource": {"type": "inline"}, "inputFormat": {"type": "json"}}}})");
  spec.set_at_pointer("/spec/ioConfig/inputSource/data", lines);
  for (const auto& [pointer, value] : edits)
    spec.set_at_pointer("/spec" + pointer, value);
  return spec;
}

std::string load_lines(const json_rows& rows) {
  std::string text;
  for (const json::object& row : rows)
    text += json_text(row) + '\n';
  return text;
}

json::object load_row(std::string_view time, std::string_view tag) {
  return {{time_column, parse_iso(time).value_or(0)}, {"tag", tag}};
}

json_rows scattered_load_rows(uint32_t seed, size_t count, uint32_t chunks) {
  std::mt19937 random(seed);
  json_rows rows(count);
  for (size_t row = 0; row < count; ++row)
    rows[row] = {{time_column, static_cast<time_ms>((random() % chunks * rig_chunk_ms) + (random() % 3))},
                 {"tag", fmt::format("tag{}", random() % 4)},
                 {"n", static_cast<int64_t>(row)}};
  return rows;
}

struct load_rig : task_rig {
  explicit load_rig(size_t threads = 0) : task_rig(threads) {}

  result<> load(const json::value& spec) { return run_task(make_index_task, spec); }

  /// An overwrite of the chunks that get rows.
  result<> load_watched(const json::value& spec, std::function<void()> before_slice,
                        const range_claim* claim = nullptr) {
    const auto source = std::make_shared<watched_source>();
    source->inner = must(parse_input_source(must(input_source_of(json_node(spec))), config));
    source->before_slice = std::move(before_slice);
    const index_spec parsed = must(parse_index_spec(json_node(spec), source->needs_format()));
    task_context made = context();
    return run_load(
        made, {.schema = parsed.schema, .source = source, .ranges = parsed.ranges, .tuning = parsed.tuning},
        claim);
  }

  /// Those that are visible, in the order of a view.
  json_rows rows() const {
    json_rows visible;
    for (const view_entry& entry : pin().entries)
      std::ranges::copy_if(
          must(rows_of(*entry.rows)), std::back_inserter(visible),
          [&](const json::object& row) { return entry.visible.contains(row.at(time_column).as_int64()); });
    return visible;
  }

  std::string tags() const {
    std::vector<std::string> found;
    for (const json::object& row : rows())
      found.emplace_back(row.at("tag").as_string());
    std::ranges::sort(found);
    return fmt::to_string(fmt::join(found, " "));
  }
};

TEST(concurrent_load, gives_the_same_rows_in_the_same_order_whatever_the_memory_and_threads) {
  for (uint32_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    load_rig rig(seed % 3 * 2);
    rig.task_bytes = std::array<size_t, 6>{65536, 65536, 4, 32, 1024, 256}[seed] << 10;
    const bool rollup = seed % 2 == 1;
    json_rows rows = scattered_load_rows(seed, 1500, seed == 4 ? 40 : 3);
    spec_edits edits;
    if (rollup)
      edits = {
          {"/dataSchema/granularitySpec/rollup", true},
          {"/dataSchema/dimensionsSpec", json::object()},
          {"/dataSchema/metricsSpec", json_of(R"([{"type": "longSum", "name": "n", "fieldName": "n"}])")}};
    const std::string lines = load_lines(rows);
    must(rig.load(load_spec(lines, edits)));

    const task_figures figures = rig.progress.back().figures();
    EXPECT_EQ(std::pair(figures.counts.processed, figures.bytes_read), std::pair(rows.size(), lines.size()));
    EXPECT_EQ(std::pair(rig.orphan_bytes(), rig.budget.ingestion.used()), std::pair(0L, 0UL));
    const json_rows found = rig.rows();
    std::ranges::stable_sort(rows, {},
                             [](const json::object& row) { return row.at(time_column).as_int64(); });
    if (rollup)
      rows = rolled_up(rows, *rig.pin().entries.at(0).rows->info().shape);
    EXPECT_EQ(row_difference(found, rows), "");
    EXPECT_TRUE(rollup || found == rows);
  }
}

TEST(load, memory_and_files_stay_bounded_though_times_are_unsorted) {
  load_rig rig;
  rig.task_bytes = size_t{256} << 10;
  size_t peak = 0;
  size_t files = 0;
  size_t slices = 0;
  must(rig.load_watched(
      load_spec(load_lines(scattered_load_rows(1, 8000, 12)), {{"/tuningConfig/maxRowsInMemory", 1}}), [&] {
        peak = std::max(peak, rig.budget.ingestion.used());
        files = std::max(files, rig.segment_files().size());
        ++slices;
      }));
  EXPECT_TRUE(peak > 0 && peak <= rig.task_bytes) << peak;
  EXPECT_TRUE(slices > 30 && files > 0 && files <= 16) << slices << " slices, " << files << " files";
}

TEST(load, failure_at_any_write_changes_nothing_and_leaves_no_file) {
  const json_rows old_rows = scattered_load_rows(1, 10, 2);
  const json_rows new_rows = scattered_load_rows(2, 200, 2);
  const json::value spec = load_spec(load_lines(new_rows));
  for (uint64_t passing = 0;; ++passing) {
    SCOPED_TRACE(fmt::format("after {} writes", passing));
    load_rig rig;
    rig.task_bytes = size_t{16} << 10;
    must(rig.load(load_spec(load_lines(old_rows))));
    const auto files = rig.segment_files();
    rig.disk->fail_writes(passing, 1);
    const bool loaded = rig.load(spec).has_value();
    ASSERT_EQ(row_difference(rig.rows(), loaded ? new_rows : old_rows), "");
    if (rig.disk->failed_writes() == 0) {
      EXPECT_TRUE(loaded && passing > 5);
      return;
    }
    // The files of a commit that may have reached the log stay until a restart has read that.
    if (rig.progress.back().figures().now == task_figures::stage::committing)
      must(rig.open());
    ASSERT_TRUE(rig.rows().size() == new_rows.size() || rig.segment_files() == files);
  }
}

TEST(concurrent_load, stop_ends_the_reading_and_leaves_nothing) {
  load_rig rig(2);
  rig.task_bytes = size_t{16} << 10;
  size_t slices = 0;
  const result<> outcome = rig.load_watched(load_spec(load_lines(scattered_load_rows(1, 2000, 3))), [&] {
    if (++slices == 9)
      rig.stopper.request_stop();
  });
  EXPECT_TRUE(!outcome && outcome.error().code == errc::cancelled) << failure(outcome);
  EXPECT_EQ(std::tuple(slices, rig.segment_files().size(), rig.budget.ingestion.used()), std::tuple(9, 0, 0));
}

TEST(load, replaces_only_what_its_mode_says) {
  const json::value two_ranges = json_of(R"(["2024-01-01T01:10/PT5M", "2024-01-01T03:00/PT1H"])");
  const std::vector<std::tuple<spec_edits, std::string, uint64_t>> cases{
      {{}, "new1 new2 old0 old3", 0},
      {{{"/ioConfig/appendToExisting", true}}, "new1 new2 old0 old1 old2 old3", 0},
      {{{load_intervals, two_ranges}}, "new1 old0 old2 old3", 1},
      {{{load_intervals, two_ranges}, {"/ioConfig/dropExisting", true}}, "new1 old0 old2", 1},
      {{{load_intervals, json::array{"2025/P1D"}}}, "old0 old1 old2 old3", 2},
      {{{load_intervals, two_ranges}, {load_grains_type, "arbitrary"}}, "old0 old1 old2 old3", 2},
      {{{load_intervals, json::array{"2024-01-01T00:30/PT61M"}}, {load_grains_type, "arbitrary"}},
       "new1 old0 old2 old3",
       1},
      {{{load_grains, "day"}}, "new1 new2", 0},
      {{{load_grains, "minute"}}, "new1 new2 old0 old1 old3", 0}};
  for (const auto& [edits, tags, thrown_away] : cases) {
    load_rig rig;
    must(rig.load(
        load_spec(load_lines({load_row("2024-01-01T00", "old0"), load_row("2024-01-01T01", "old1"),
                              load_row("2024-01-01T02", "old2"), load_row("2024-01-01T03", "old3")}))));
    must(rig.load(load_spec(
        load_lines({load_row("2024-01-01T01:30", "new1"), load_row("2024-01-01T02", "new2")}), edits)));
    EXPECT_EQ(std::pair(rig.tags(), rig.progress.back().figures().counts.thrown_away()),
              std::pair(tags, thrown_away));
  }
}

TEST(load, append_fits_the_chunks_that_exist) {
  const std::vector<std::array<const char*, 3>> cases{{"minute", "2024-03-04T10:30", "2024-03-04T10/PT1H"},
                                                      {"month", "2024-03-04T10:30", "2024-03-04T10/PT1H"},
                                                      {"month", "2024-03-04T11", "2024-03-04T11/PT1H"},
                                                      {"month", "2024-03-04T20", "2024-03-04T16/PT8H"},
                                                      {"month", "2024-03-20", "2024-03-20/P1D"},
                                                      {"month", "2024-04-20", "2024-04/P1M"}};
  for (const auto& [grain, time, chunk] : cases) {
    load_rig rig;
    must(rig.load(load_spec(load_lines({load_row("2024-03-04T10", "old")}))));
    must(rig.load(load_spec(load_lines({load_row("2024-03-04T10", "beside"), load_row(time, "new")}),
                            {{load_grains, grain}, {"/ioConfig/appendToExisting", true}})));
    EXPECT_EQ(rig.tags() + iso_text(rig.pin().entries.back().rows->info().chunk),
              "beside new old" + iso_text(must(parse_interval(chunk))));
  }
}

TEST(load, reindex_neither_copies_nor_loses_rows_that_come_after_its_claim) {
  load_rig rig;
  must(rig.load(
      load_spec(load_lines({load_row("2024-01-01T01", "claimed"), load_row("2024-01-01T05", "outside")}))));
  const auto claim = must(rig.storage->claim("t", {must(parse_interval("2024-01-01T01/PT1H"))}));
  must(rig.load(load_spec(load_lines({load_row("2024-01-01T01", "late"), load_row("2024-01-01T05", "later")}),
                          {{"/ioConfig/appendToExisting", true}})));
  const spec_edits edits{
      {load_intervals, json::array{"2024-01-01T01/PT1H"}},
      {"/ioConfig/inputSource", json_of(R"({"type": "druid", "dataSource": "t", "interval": "2024/P1Y"})")},
      {"/dataSchema/transformSpec", json_of(R"j({"transforms": [
        {"type": "expression", "name": "tag", "expression": "upper(tag)"},
        {"type": "expression", "name": "__time", "expression": "timestamp('2024-01-01T01')"}]})j")}};
  must(rig.load_watched(load_spec("", edits), [] {}, claim.get()));
  EXPECT_EQ(rig.tags(), "CLAIMED LATER OUTSIDE late later outside");
}

TEST(load, bad_rows_are_counted_and_the_one_past_the_limit_is_named) {
  std::string lines;
  for (size_t round = 0; round < 300; ++round)
    lines += "{\"__time\": 1, \"n\": \"many\"}\n{broken\n{\"__time\": \"teatime\"}\n{\"__time\": 1}\n";
  load_rig rig;
  rig.task_bytes = size_t{16} << 10;
  for (const int most : {0, 1, 2, 3, 700, 899}) {
    const std::string said =
        failure(rig.load(load_spec(lines, {{"/tuningConfig/maxParseExceptions", most}})));
    EXPECT_TRUE(said.contains(fmt::format("line {}:", (most / 3 * 4) + (most % 3) + 1)))
        << most << ": " << said;
  }
  EXPECT_TRUE(rig.segment_files().empty());
  must(rig.load(load_spec(lines)));
  const task_figures figures = rig.progress.back().figures();
  EXPECT_EQ(std::tuple(figures.counts.processed, figures.counts.processed_with_error,
                       figures.counts.unparseable(), figures.errors.size()),
            std::tuple(300, 300, 600, 10));
  EXPECT_TRUE(figures.errors.back().detail.contains("line 1199:")) << figures.errors.back().detail;
}

TEST(load, unreadable_input_empties_no_interval_unless_the_spec_allows_it) {
  load_rig rig;
  must(rig.load(load_spec(load_lines({load_row("2024", "old")}))));
  spec_edits edits{{load_intervals, json::array{"2024/P1Y"}}, {"/ioConfig/dropExisting", true}};
  EXPECT_TRUE(failure(rig.load(load_spec("a,b\n", edits))).starts_with("no row was kept"));
  EXPECT_EQ(rig.tags(), "old");
  edits.emplace_back("/tuningConfig/maxParseExceptions", 1);
  must(rig.load(load_spec("a,b\n", edits)));
  EXPECT_EQ(rig.tags(), "");
}

TEST(load, bad_spec_is_refused_by_its_field) {
  const std::pair<std::string, json::value> appends{"/ioConfig/appendToExisting", true};
  const std::vector<std::pair<spec_edits, std::string_view>> cases{
      {{{"/ioConfig", nullptr}}, "spec.ioConfig is missing"},
      {{{"/ioConfig/inputFormat", nullptr}}, "inputFormat is missing"},
      {{{"/ioConfig/firehose/type", "local"}}, "firehose is"},
      {{{"/ioConfig/dropExisting", true}}, "granularitySpec.intervals"},
      {{{"/ioConfig/dropExisting", true}, appends}, "appendToExisting is true too"},
      {{{"/tuningConfig/forceGuaranteedRollup", true}, appends}, "forceGuaranteedRollup is true"},
      {{{"/tuningConfig/partitionsSpec/type", "hashed"}, appends}, "needs the type dynamic"},
      {{{"/tuningConfig/maxRetry", "often"}}, "maxRetry is"},
      {{{load_intervals, json::array{"March"}}}, "intervals[0] is"},
      {{{load_intervals, json::array{"2024/2024"}}}, "no row can lie"},
      {{{load_grains_type, "arbitrary"}}, "intervals is missing"},
      {{{load_grains_type, "arbitrary"}, {load_intervals, json::array{"2024/P2D", "2024-01-02/P2D"}}},
       "overlap"},
      {{{"/dataSchema/transformSpec/filter/type", "sieve"}}, "filter.type is"}};
  for (const auto& [edits, words] : cases) {
    const json::value spec = load_spec("{}", edits);
    const std::string said = failure(make_index_task(json_node(spec), settings()));
    EXPECT_TRUE(said.contains(words)) << said;
  }
}

TEST(load, echo_is_a_spec_for_the_same_task) {
  const json::value spec = load_spec(
      "{}", {{load_intervals, json::array{"2024-01-01T01:10/PT5M"}}, {"/tuningConfig/numShards", 3}});
  const json::value echoed = must(make_index_task(json_node(spec), settings()))->echo();
  const batch_task_ptr again = must(make_index_task(json_node(echoed), settings()));
  EXPECT_EQ(json_text(again->echo()), json_text(echoed));
  EXPECT_TRUE(again->ranges() == std::vector{must(parse_interval("2024-01-01T01/PT1H"))});
}

}  // namespace
}  // namespace freshet::testing
