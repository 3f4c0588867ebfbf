#include <random>
#include <thread>

#include <gmock/gmock.h>

#include "tests/support/engine_rig.hpp"
#include "tests/support/results.hpp"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

struct concurrent_pipeline : ::testing::Test, engine_rig {
  bool tasks_ended() const { return std::ranges::none_of(server->tasks(), &task_report::running); }
};

TEST_F(concurrent_pipeline, every_scan_sees_each_row_once_through_persists_handoffs_and_updates) {
  config.handoff_period = std::chrono::milliseconds(20);
  config.snapshot_retention = std::chrono::milliseconds(20);
  open();
  submit(R"({"maxRowsInMemory": 150})");
  const auto read = [&](const std::stop_token& stop) {
    for (int64_t seen = 0; !stop.stop_requested();) {
      const auto found = ids();
      ASSERT_GE(std::ssize(found), seen);
      seen = std::ssize(found);
      ASSERT_EQ(found, counting(0, seen));
    }
  };
  const std::array readers = {std::jthread(read), std::jthread(read)};
  std::mt19937 random(7);
  int64_t produced = 0;
  for (int step = 0; step < 40; ++step) {
    const int64_t first = std::exchange(produced, produced + static_cast<int64_t>(random() % 200));
    produce(first, produced, 100);
    if (step % 10 == 3)
      submit(R"({"maxRowsInMemory": 90})");
    if (step % 10 == 7) {
      must(server->set_suspended("events", true));
      must(server->set_suspended("events", false));
    }
    await_offset(produced);
  }
  EXPECT_EQ(ids(), counting(0, produced));
  EXPECT_GT(usage().persists, 10);
  eventually([&] { return usage().handoffs > 0; });
}

TEST_F(concurrent_pipeline, a_stop_persists_and_a_crash_replays) {
  open();
  submit();
  produce(0, 100);
  await_offset(100);
  open();
  EXPECT_EQ(ids(), counting(0, 100));
  produce(100, 200);
  await_offset(200);

  auto crashed = disk->after_crash(memory_disk::unsynced::lost);
  disk = std::move(crashed);
  open();
  await_offset(200);
  EXPECT_EQ(ids(), counting(0, 200));
  EXPECT_EQ(report().counts.processed, 100);
}

TEST_F(concurrent_pipeline, a_task_ends_once_its_rows_are_merged) {
  open();
  submit(R"({"maxRowsInMemory": 10})");
  produce(0, 55);
  await_offset(55);
  must(server->set_suspended("events", true));
  eventually([&] { return tasks_ended(); });
  EXPECT_EQ(server->tasks().at(0).state, task_report::phase::succeeded);
  const auto segments = server->segments("events");
  ASSERT_EQ(segments.size(), 1);
  EXPECT_EQ(segments[0].stage, segment_stage::merged);
  EXPECT_EQ(segments[0].rows, 55);
  EXPECT_EQ(usage().persists, 6);
}

TEST_F(concurrent_pipeline, a_failed_write_or_read_restarts_it_from_the_last_commit) {
  open();
  submit(R"({"maxRowsInMemory": 10})");
  produce(0, 10);
  eventually([&] { return usage().persists == 1; });
  disk->fail_writes(0, 1);
  produce(10, 35);
  eventually([&] { return report().recent_errors.size() == 1; });
  await_state(supervisor_state::running);
  await_offset(35);
  topic.fail_once({.code = errc::unavailable, .message = "the broker hung up"});
  eventually([&] { return report().recent_errors.size() == 2; });
  produce(35, 40);
  await_offset(40);
  EXPECT_EQ(ids(), counting(0, 40));
}

TEST_F(concurrent_pipeline, what_no_retry_mends_parks_it_with_its_rows_kept) {
  open();
  submit();
  produce(0, 10);
  topic.fail_once({.code = errc::needs_user, .message = "the offset has expired"});
  await_state(supervisor_state::parked);
  EXPECT_EQ(report().reason, "the offset has expired");
  EXPECT_EQ(ids(), counting(0, 10));
}

TEST_F(concurrent_pipeline, its_lag_grows_while_it_is_parked) {
  open();
  submit();
  produce(0, 10);
  topic.fail_once({.code = errc::needs_user, .message = "the offset has expired"});
  await_state(supervisor_state::parked);
  produce(10, 17);
  EXPECT_EQ(report().partitions.at({.topic = "events"}).lag(), 7);
}

/// Ids that take turns among 50 hours.
std::vector<std::string> scattered_ids(int64_t first, int64_t end) {
  std::vector<std::string> values;
  for (const int64_t id : counting(first, end))
    values.push_back(fmt::format(R"({{"time": {}, "id": {}}})", (id % 50 * 3'600'000) + id, id));
  return values;
}

TEST_F(concurrent_pipeline, a_scattered_backlog_is_stored_once_in_its_chunks_up_to_where_it_parks) {
  topic.produce(scattered_ids(0, 9000));
  topic.produce({"bad"});
  topic.produce(scattered_ids(9000, 20'000));
  const auto sorted_ids = [&] {
    auto found = ids();
    std::ranges::sort(found);
    return found;
  };
  open();
  submit(R"({"maxParseExceptions": 0})");
  await_state(supervisor_state::parked);
  EXPECT_EQ(sorted_ids(), counting(0, 9000));
  submit();
  await_offset(20'001);
  EXPECT_EQ(sorted_ids(), counting(0, 20'000));

  must(server->set_suspended("events", true));
  eventually([&] { return tasks_ended(); });
  const auto segments = server->segments("events");
  EXPECT_EQ(segments.size(), 50);
  for (const segment_info& segment : segments)
    EXPECT_TRUE(segment.rows == 400 && segment.chunk.contains(segment.times)) << segment.id();
}

TEST_F(concurrent_pipeline, rows_that_come_after_an_idle_time_are_persisted_by_the_period) {
  config.persist_period = std::chrono::milliseconds(10);
  open();
  submit();
  for (int64_t id = 0; id < 3; ++id) {
    produce(id, id + 1);
    eventually([&] { return std::cmp_greater(usage().persists, id); });
  }
}

TEST_F(concurrent_pipeline, it_parks_just_before_the_record_that_passes_max_parse_exceptions) {
  produce(0, 5);
  topic.produce({"bad"});
  produce(5, 8);
  topic.produce({"worse"});
  produce(8, 12);
  open();
  submit(R"({"maxParseExceptions": 1})");
  await_state(supervisor_state::parked);
  EXPECT_THAT(
      report().reason,
      HasSubstr("offset 9 of partition 0 of topic 'events' passes tuningConfig.maxParseExceptions (1)"));
  EXPECT_EQ(ids(), counting(0, 8));
  submit();
  await_offset(14);
  EXPECT_EQ(ids(), counting(0, 12));
}

TEST_F(concurrent_pipeline, a_full_disk_pauses_it_until_there_is_room) {
  open();
  submit(R"({"maxRowsInMemory": 10})");
  produce(0, 10);
  eventually([&] { return usage().persists == 1; });
  disk->leave_room(0);
  produce(10, 100);
  await_state(supervisor_state::disk_full);
  EXPECT_LT(ids().size(), 100);
  disk->leave_room(uint64_t{1} << 30);
  await_offset(100);
  await_state(supervisor_state::running);
  EXPECT_EQ(ids(), counting(0, 100));
}

TEST_F(concurrent_pipeline, many_pipelines_share_one_budget) {
  config.memory_bytes = size_t{2} << 20;
  open();
  produce(0, 1000, 100);
  // Each stays under its own limit, and together they pass the share.
  const std::vector<std::string> names = {"a", "b", "c", "d", "e", "f", "g", "h"};
  for (const auto& name : names)
    submit("{}", name);
  for (const auto& name : names) {
    await_offset(1000, name);
    EXPECT_EQ(ids(name), counting(0, 1000));
  }
  eventually([&] { return server->usage().ingestion_bytes < server->usage().ingestion_bytes_max; });
  EXPECT_TRUE(
      std::ranges::any_of(server->usage().datasources, [](auto& one) { return one.second.persists > 0; }));
}

}  // namespace
}  // namespace freshet::testing
