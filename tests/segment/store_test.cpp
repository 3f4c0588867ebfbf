#include <gmock/gmock.h>

#include "tests/support/storage_rig.hpp"

namespace freshet::testing {
namespace {

class store_test : public ::testing::Test {
protected:
  void SetUp() override { must(rig.open()); }

  std::string difference_of(const view& pinned, size_t rows) const {
    return row_difference(must(rows_of(pinned)), std::span(table.rows).first(rows));
  }

  storage_rig rig;
  model_table table = numbered_rows(40, 2);
};

TEST_F(store_test, refuses_rows_that_do_not_start_at_the_stored_offsets) {
  const auto replaced = rig.new_indexer(table);
  must(index_rows(*replaced, table, 20));
  const sealed_rows stale = replaced->seal();
  must(rig.ingest(table, 10));

  const auto outcome = persist(*rig.storage, stale);
  ASSERT_FALSE(outcome);
  EXPECT_EQ(outcome.error().code, errc::conflict);
  EXPECT_EQ(rig.stored_offset(), 10);
  EXPECT_EQ(rig.difference(table, 10), "");
  EXPECT_EQ(rig.orphan_bytes(), 0);
}

TEST_F(store_test, commits_offsets_and_skips_without_rows_and_without_a_snapshot) {
  const partition_id partition{.topic = "other", .number = 3};
  const stream_offsets moved{{partition, {.next = 70, .leader_epoch = 2, .topic_id = "abc"}}};
  const offset_skip skip{.partition = partition, .from = 5, .to = 70, .reason = "expired"};
  const auto writer = rig.new_indexer(table);
  EXPECT_FALSE(writer->has_news());
  must(writer->add({}, moved, {&skip, 1}));
  EXPECT_TRUE(writer->has_news());
  must(persist(*rig.storage, writer->seal()));

  storage_rig after{.disk = rig.disk};
  must(after.restart(memory_disk::unsynced::lost));
  EXPECT_EQ(after.new_indexer(table)->offsets(), moved);
  const auto skips =
      must(after.storage->read_streams([](stream_tables& tables) { return tables.skips("t"); }));
  ASSERT_EQ(skips.size(), 1);
  EXPECT_EQ(std::tie(skips[0].partition, skips[0].from, skips[0].to, skips[0].reason),
            std::tie(partition, skip.from, skip.to, skip.reason));
  EXPECT_EQ(after.pin().snapshot, 0);
  EXPECT_TRUE(after.segment_files().empty());
}

TEST_F(store_test, a_view_keeps_its_rows_through_persist_handoff_and_expiry) {
  const auto writer = rig.new_indexer(table);
  std::vector<std::pair<view, size_t>> views;
  must(index_rows(*writer, table, 10));
  views.emplace_back(rig.pin(), 0);
  const sealed_rows sealed = writer->seal();
  views.emplace_back(rig.pin(), 10);
  must(index_rows(*writer, table, 20));
  writer->publish();
  views.emplace_back(rig.pin(), 20);
  must(persist(*rig.storage, sealed));
  views.emplace_back(rig.pin(), 20);
  must(index_rows(*writer, table, 30));
  must(persist(*rig.storage, writer->seal()));
  must(rig.merge_all());
  must(rig.storage->expire(eternity.end));
  views.emplace_back(rig.pin(), 30);

  for (const auto& [pinned, rows] : views)
    EXPECT_EQ(difference_of(pinned, rows), "");
  EXPECT_LT(views[2].first.snapshot, views[3].first.snapshot);
  EXPECT_GT(rig.orphan_bytes(), 0);
  views.clear();
  EXPECT_EQ(rig.orphan_bytes(), 0);
}

TEST_F(store_test, a_view_keeps_its_totals_while_rollup_goes_on) {
  add_metric(table, "count", "longSum");
  table.rows.assign(6, {{time_column, 0}, {"count", 1}});
  const auto writer = rig.new_indexer(table);
  must(index_rows(*writer, table, 2));
  writer->publish();
  const view early = rig.pin();
  must(index_rows(*writer, table, 6));
  writer->publish();
  EXPECT_THAT(row_texts(must(rows_of(early))), ::testing::ElementsAre("__time=0 count=2 "));
  EXPECT_THAT(row_texts(must(rows_of(rig.pin()))), ::testing::ElementsAre("__time=0 count=6 "));
}

TEST_F(store_test, live_rows_leave_with_their_indexer) {
  must(rig.ingest(table, 10));
  auto writer = rig.new_indexer(table);
  must(index_rows(*writer, table, 20));
  writer->publish();
  EXPECT_GE(rig.memory.used(), writer->bytes());
  writer.reset();
  EXPECT_EQ(rig.difference(table, 10), "");
  EXPECT_EQ(rig.memory.used(), 0);
}

TEST_F(store_test, a_chunk_has_only_the_columns_of_its_own_rows) {
  table = table_of_types({{"early", "auto"}, {"late", "auto"}});
  table.add({{time_column, 0}, {"early", 1}});
  table.add({{time_column, rig_chunk_ms}, {"late", 1}});
  must(rig.ingest(table, 2));
  const layout_ptr first = rig.pin().entries.at(0).rows->info().shape;
  EXPECT_NE(first->find("early"), nullptr);
  EXPECT_EQ(first->find("late"), nullptr);
}

TEST_F(store_test, a_view_has_only_the_pieces_that_its_intervals_meet) {
  must(rig.ingest(table, 40));
  const std::vector<std::pair<std::vector<interval>, size_t>> cases{
      {{}, 0},
      {{{-5, 0}}, 0},
      {{{-5, 1}}, 1},
      {{{101, rig_chunk_ms}}, 0},
      {{{-9, -5}, {50, 51}}, 1},
      {{{rig_chunk_ms + 50, eternity.end}}, 1},
      {{{50, 51}, {rig_chunk_ms + 50, rig_chunk_ms + 51}}, 2}};
  for (size_t place = 0; place < cases.size(); ++place)
    EXPECT_EQ(rig.storage->pin("t", cases[place].first).entries.size(), cases[place].second) << place;
}

TEST_F(store_test, expiry_frees_a_file_only_when_no_snapshot_needs_any_of_it) {
  must(rig.ingest(table, 10));
  const std::string shared = rig.segment_files().at(0);
  handoff merges = rig.new_handoff();
  rig.now += 1000;
  must(merges.merge_next().value().merged);
  must(rig.storage->expire(eternity.end));
  EXPECT_TRUE(rig.disk->exists(shared)) << "the second chunk is still in it";

  rig.now += 1000;
  must(merges.merge_next().value().merged);
  must(rig.storage->expire(rig.now));
  must(rig.open());
  EXPECT_TRUE(rig.disk->exists(shared)) << "the first merge's snapshot needs it";
  EXPECT_EQ(must(rig.storage->count_history())["t"].snapshots, 2);

  must(rig.storage->expire(rig.now + 1));
  EXPECT_FALSE(rig.disk->exists(shared));
  EXPECT_EQ(must(rig.storage->retained("t")).bytes, 0);
  EXPECT_EQ(rig.difference(table, 10), "");
}

TEST_F(store_test, snapshots_expire_again_once_a_clock_that_ran_ahead_is_set_right) {
  constexpr time_ms year = time_ms{365} * 86'400'000;
  rig.now += year;
  must(rig.ingest(table, 10));
  rig.now -= year;
  must(rig.ingest(table, 20));
  must(rig.ingest(table, 30));
  must(rig.storage->expire(rig.now));
  EXPECT_EQ(must(rig.storage->count_history())["t"].snapshots, 3);
  must(rig.storage->expire(rig.now + 1));
  EXPECT_EQ(must(rig.storage->count_history())["t"].snapshots, 1);
  EXPECT_EQ(rig.difference(table, 30), "");
}

TEST_F(store_test, versions_rise_when_the_clock_goes_back) {
  time_ms last = 0;
  for (const time_ms jump : {0, 0, -86'400'000, 20'000, 2 * 86'400'000, -86'400'000}) {
    rig.now += jump;
    for (int count = 0; count < 3; ++count) {
      const time_ms before = std::exchange(last, must(rig.storage->new_version()));
      EXPECT_GT(last, before) << jump;
    }
    must(rig.restart(memory_disk::unsynced::lost));
  }
}

TEST_F(store_test, a_full_disk_changes_nothing_and_the_persist_passes_once_there_is_room) {
  must(rig.ingest(table, 10));
  const auto writer = rig.new_indexer(table);
  // The first is too little for the segments, and the others for the catalog's log.
  for (size_t end = 10; const uint64_t room : {100, 3000, 20'000}) {
    const size_t before = std::exchange(end, end + 10);
    must(index_rows(*writer, table, end));
    const sealed_rows sealed = writer->seal();
    rig.disk->leave_room(room);
    const auto outcome = persist(*rig.storage, sealed);
    ASSERT_FALSE(outcome) << room;
    EXPECT_EQ(outcome.error().code, errc::disk_full);
    EXPECT_TRUE(rig.storage->disk_full());
    EXPECT_FALSE(rig.storage->find_room());
    EXPECT_EQ(must(rig.merge_all()), 0);
    EXPECT_EQ(rig.stored_offset(), before);
    EXPECT_EQ(rig.difference(table, end), "");
    EXPECT_EQ(rig.orphan_bytes(), 0);

    rig.disk->leave_room(uint64_t{1} << 30);
    EXPECT_TRUE(rig.storage->find_room());
    must(persist(*rig.storage, sealed));
    EXPECT_EQ(rig.difference(table, end), "");
  }
}

TEST_F(store_test, a_full_disk_still_starts_and_expires) {
  must(rig.ingest(table, 10));
  must(rig.merge_all());
  rig.storage.reset();
  must(rig.disk->remove("/data/reserve"));
  rig.disk->leave_room(uint64_t{1} << 20);
  must(rig.open());
  EXPECT_TRUE(rig.storage->disk_full());
  must(rig.storage->expire(eternity.end));
  EXPECT_EQ(rig.segment_files().size(), 2);
  EXPECT_EQ(rig.difference(table, 10), "");
}

TEST_F(store_test, refuses_a_catalog_of_a_later_version) {
  must(rig.ingest(table, 10));
  rig.storage.reset();
  must(must(database::open("/data/catalog.db", rig.disk->sqlite_vfs())).script("PRAGMA user_version = 99"));
  EXPECT_THAT(failure(rig.open()), ::testing::HasSubstr("the catalog is of version 99"));
  EXPECT_EQ(rig.segment_files().size(), 1);
}

TEST_F(store_test, keeps_the_segments_if_the_catalog_is_lost_old_or_damaged) {
  must(rig.ingest(table, 10));
  rig.storage.reset();
  const std::string old = rig.disk->contents("/data/catalog.db");
  rig.now += 60'000;
  must(rig.open());
  must(rig.ingest(table, 20));
  rig.storage.reset();
  const std::string good = rig.disk->contents("/data/catalog.db");

  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "catalog.db is missing or empty"},
      {old, "catalog.db is an older copy"},
      {good.substr(0, good.size() / 2), "the catalog /data/catalog.db"},
      {std::string(good.size(), 'x'), "the catalog /data/catalog.db"}};
  for (const auto& [bytes, words] : cases) {
    rig.disk->set_contents("/data/catalog.db", bytes);
    EXPECT_THAT(failure(rig.open()), ::testing::HasSubstr(words));
    EXPECT_THAT(failure(rig.open()), ::testing::HasSubstr(words)) << "at the second try";
    rig.storage.reset();
  }
  must(rig.disk->remove("/data/last-commit"));
  rig.disk->set_contents("/data/catalog.db", old);
  EXPECT_THAT(failure(rig.open()), ::testing::HasSubstr("is older than the segment file"));
  rig.disk->set_contents("/data/catalog.db", good);
  must(rig.open());
  EXPECT_EQ(rig.difference(table, 20), "");
}

TEST_F(store_test, keeps_the_history_of_specs_and_forgets_terminated_ones) {
  for (const stored_spec& spec :
       std::vector<stored_spec>{{"a", 50, "{}"}, {"b", 60, "[]"}, {"a", 40, "[1]"}, {"b", 70, ""}})
    must(rig.storage->change_streams([&](stream_tables& tables) { return tables.add_spec(spec); }));
  must(rig.restart(memory_disk::unsynced::lost));
  const auto listed = [&](const auto& read) {
    std::string text;
    for (const stored_spec& spec : must(rig.storage->read_streams(read)))
      text += fmt::format("{} {} {};", spec.supervisor, spec.time, spec.json);
    return text;
  };
  EXPECT_EQ(listed([](stream_tables& tables) { return tables.current_specs(); }), "a 51 [1];");
  EXPECT_EQ(listed([](stream_tables& tables) { return tables.spec_history("b"); }), "b 70 ;b 60 [];");
}

}  // namespace
}  // namespace freshet::testing
