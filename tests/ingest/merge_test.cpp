#include <algorithm>

#include <gmock/gmock.h>

#include "tests/support/storage_rig.hpp"

namespace freshet::testing {
namespace {

struct merge_policy_case {
  const char* name;
  /// A letter for each segment: live, persisted, merged, merged and large, full, persisted by a
  /// supervisor that has stopped, and persisted with another granularity.
  std::string segments;
  int age_seconds;
  bool running;
  /// The inputs, marked `x`.
  std::string taken;
  bool settled = false;
};

segment_info policy_segment(char letter) {
  segment_info info{.stage = segment_stage::persisted,
                    .writer = letter == 's' ? "stopped" : "running",
                    .shape = std::make_shared<layout>(layout{.granularity = letter == 'g' ? "day" : "none"}),
                    .rows = letter == 'F'   ? 5'000'000U
                            : letter == 'M' ? 1'000'000U
                                            : 100U};
  if (letter == 'l')
    info.stage = segment_stage::live;
  else if (std::string_view("mMF").contains(letter))
    info.stage = segment_stage::merged;
  return info;
}

TEST(merge_policy, takes_what_is_due) {
  const std::vector<merge_policy_case> cases{
      {"young pieces wait", "ppppppp", 5, true, "......."},
      {"eight pieces are handed off", "mppppppppl", 5, true, ".xxxxxxxx."},
      {"an overdue piece is handed off", "mpl", 600, true, ".x."},
      {"a clock that went back holds nothing up", "mpl", -600, true, ".x."},
      {"eight of like size are merged", "Mmmmmmmmml", 5, true, ".xxxxxxxx."},
      {"seven of like size wait", "Mmmmmmmml", 600, true, "........."},
      {"a quiet chunk is merged whole", "mmp", 60, true, "xxx"},
      {"late rows leave a large segment alone", "Mmp", 60, true, ".xx"},
      {"and then the chunk is settled", "Mm", 60, true, "..", true},
      {"without writers all is merged but full segments", "FMmp", 0, false, ".xxx"},
      {"a stopped supervisor's rows do not wait", "mspl", 0, true, "xxx."},
      {"layouts that differ stay apart", "pgp", 0, false, "x.x"},
      {"full segments and a remainder are settled", "FFm", 0, false, "...", true},
      {"a merge has at most 32 inputs", std::string(34, 'p'), 0, false, std::string(32, 'x') + ".."}};
  for (const auto& one : cases) {
    std::vector<segment_info> infos;
    std::ranges::transform(one.segments, std::back_inserter(infos), policy_segment);
    std::vector<merge_candidate> chunk;
    chunk.reserve(infos.size());
    for (const auto& info : infos)
      chunk.push_back({.info = &info, .created = 1'000'000});
    merge_rules rules{.quiet_period = std::chrono::minutes(1), .handoff_period = std::chrono::minutes(10)};
    if (one.running)
      rules.writers.insert("running");
    rules.just_stopped = !one.running;
    const merge_plan plan = plan_merge(chunk, rules, 1'000'000 + (one.age_seconds * 1000));
    std::string taken(chunk.size(), '.');
    for (const size_t place : plan.inputs)
      taken[place] = 'x';
    EXPECT_EQ(std::pair(taken, plan.settled), std::pair(one.taken, one.settled)) << one.name;
  }
}

class handoff_test : public ::testing::Test {
protected:
  void SetUp() override { must(rig.open()); }

  void ingest_in_pieces(size_t rows_each) {
    for (size_t end = rig.stored_offset() + rows_each; end <= table.rows.size(); end += rows_each)
      must(rig.ingest(table, end));
  }

  std::vector<uint64_t> segment_rows() const {
    std::vector<uint64_t> rows;
    for (const auto& entry : rig.pin().entries)
      rows.push_back(entry.rows->info().rows);
    return rows;
  }

  /// `meanwhile` runs once, after the merge has chosen its inputs.
  result<> merge_around(std::function<result<>()> meanwhile) const {
    const auto run = [&](const std::function<result<>()>& step) {
      return (meanwhile ? std::exchange(meanwhile, {})() : result<>()).and_then(step);
    };
    handoff merges(*rig.storage, {.rules = [](const std::string&) { return merge_rules(); }, .run = run});
    const auto tried = merges.merge_next();
    return tried ? tried->merged : fail(errc::conflict, "it gave way");
  }

  storage_rig rig;
  model_table table = numbered_rows(210);
};

TEST_F(handoff_test, splits_by_rows_per_segment_and_then_rests) {
  rig.rules.rows_per_segment = 50;
  ingest_in_pieces(70);
  EXPECT_EQ(must(rig.merge_all()), 1);
  EXPECT_EQ(segment_rows(), (std::vector<uint64_t>{50, 50, 50, 50, 10}));
  must(rig.open());
  EXPECT_EQ(must(rig.merge_all()), 0);
  EXPECT_EQ(rig.difference(table, 210), "");
}

TEST_F(handoff_test, many_chunks_share_commits_and_a_failure_loses_none_of_them) {
  table = numbered_rows(600, 100);
  ingest_in_pieces(300);
  handoff merges = rig.new_handoff();
  rig.disk->fail_writes(3, 1);
  EXPECT_FALSE(merges.merge_next().value().merged);
  EXPECT_EQ(rig.difference(table, 600), "");
  EXPECT_EQ(rig.orphan_bytes(), 0);
  EXPECT_LT(must(rig.merge_all()), 60);
  must(rig.open());
  EXPECT_EQ(segment_rows(), std::vector<uint64_t>(100, 6));
  EXPECT_EQ(rig.segment_files().size(), 2 + 100);
  EXPECT_EQ(rig.difference(table, 600), "");
}

TEST_F(handoff_test, merges_more_pieces_than_one_merge_takes) {
  ingest_in_pieces(3);
  EXPECT_EQ(must(rig.merge_all()), 3);
  EXPECT_EQ(segment_rows(), std::vector<uint64_t>{210});
  EXPECT_EQ(rig.difference(table, 210), "");
}

TEST_F(handoff_test, rows_of_one_time_keep_the_order_in_which_they_came) {
  ingest_in_pieces(70);
  must(rig.merge_all());
  std::ranges::stable_sort(table.rows, {},
                           [](const json::object& row) { return row.at(time_column).as_int64(); });
  EXPECT_TRUE(must(rows_of(rig.pin())) == table.rows);
}

TEST_F(handoff_test, the_value_index_names_few_blocks_too_many_whether_they_were_copied_or_not) {
  // Each block has 800 values of its own, which makes an index of several parts.
  constexpr uint32_t blocks = 6;
  table = table_of_types({{"tag", "STRING"}});
  for (uint32_t row = 0; row < blocks * block_rows_max; ++row)
    table.rows.push_back(
        {{time_column, time_ms{row}}, {"tag", fmt::format("{}-{}", row / block_rows_max, row / 2 % 800)}});
  must(rig.ingest(table, 4 * block_rows_max));
  ingest_in_pieces(block_rows_max / 4);
  must(rig.merge_all());
  const auto source = must(rig.pin().entries.at(0).rows->open());
  ASSERT_EQ(source->blocks().size(), blocks);
  size_t named = 0;
  for (uint32_t value = 0; value < 800; ++value) {
    const std::vector<std::string> texts{fmt::format("{}-{}", value % blocks, value)};
    const row_list holding = must(source->blocks_holding("tag", texts)).value();
    ASSERT_TRUE(std::ranges::contains(holding, value % blocks)) << texts[0];
    named += holding.size();
  }
  EXPECT_LT(named, 2 * 800);
}

TEST_F(handoff_test, combines_a_key_that_lies_at_the_edge_of_a_block) {
  table = table_of_types(json::object());
  add_metric(table, "count", "longSum");
  for (uint32_t row = 0; row < block_rows_max + 10; ++row)
    table.rows.push_back({{time_column, time_ms{row}}, {"count", 1}});
  must(rig.ingest(table, table.rows.size()));
  for (const uint32_t time : {block_rows_max - 1, block_rows_max})
    table.rows.push_back({{time_column, time_ms{time}}, {"count", 1}});
  ingest_in_pieces(1);
  must(rig.merge_all());
  EXPECT_EQ(row_difference(must(rows_of(rig.pin())), rolled_up(table.rows, table.shape)), "");
}

TEST_F(handoff_test, keeps_segments_apart_whose_declared_types_differ) {
  must(rig.ingest(table, 100));
  table.shape.columns.back().type = value_type::int64;
  for (auto& row : std::span(table.rows).subspan(100))
    row["tag"] = 7;
  ingest_in_pieces(55);
  must(rig.merge_all());
  EXPECT_EQ(segment_rows(), (std::vector<uint64_t>{100, 110}));
  EXPECT_EQ(rig.difference(table, 210), "");
}

TEST_F(handoff_test, an_append_during_a_merge_survives_it) {
  must(rig.ingest(table, 70));
  must(rig.ingest(table, 140));
  must(merge_around([&] { return rig.ingest(table, 210); }));
  EXPECT_EQ(segment_rows(), (std::vector<uint64_t>{140, 70}));
  EXPECT_EQ(rig.difference(table, 210), "");
}

TEST_F(handoff_test, a_merge_that_is_cancelled_or_overtaken_changes_nothing) {
  ingest_in_pieces(70);
  EXPECT_EQ(failure(merge_around([] { return fail(errc::cancelled, "stopping"); })), "stopping");
  EXPECT_EQ(segment_rows().size(), 3);
  must(rig.open());
  EXPECT_THAT(failure(merge_around([&] { return rig.merge_all().transform([](size_t) {}); })),
              ::testing::HasSubstr("it gave way"));
  EXPECT_EQ(rig.difference(table, 210), "");
  EXPECT_EQ(rig.orphan_bytes(), 0);
}

TEST_F(handoff_test, a_merge_that_found_the_disk_full_is_tried_again_after_a_pause) {
  ingest_in_pieces(70);
  handoff merges = rig.new_handoff();
  rig.disk->leave_room(100);
  EXPECT_THAT(failure(merges.merge_next().value().merged), ::testing::HasSubstr("No space"));
  EXPECT_EQ(rig.orphan_bytes(), 0);
  rig.disk->leave_room(uint64_t{1} << 30);
  EXPECT_FALSE(merges.merge_next());
  EXPECT_FALSE(merges.outcome_for("t", "t"));
  rig.now += 5000;
  must(merges.merge_next().value().merged);
  must(merges.outcome_for("t", "t").value());
  EXPECT_EQ(rig.difference(table, 210), "");
}

}  // namespace
}  // namespace freshet::testing
