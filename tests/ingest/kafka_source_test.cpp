#include "ingest/kafka/kafka_source.hpp"

#include <cstring>
#include <random>
#include <thread>

#include <gmock/gmock.h>
#include <librdkafka/rdkafka.h>
#include <librdkafka/rdkafka_mock.h>

#include "ingest/kafka/client.hpp"
#include "ingest/kafka/fetch_pace.hpp"
#include "ingest/kafka/group_mirrors.hpp"
#include "ingest/kafka/survey_client.hpp"
#include "segment/cell.hpp"
#include "tests/support/results.hpp"

namespace freshet::testing {
namespace {

/// A mock broker with the topic `events`, and a source that reads it.
class concurrent_kafka : public ::testing::Test {
protected:
  static constexpr int16_t fetch_request = 1;
  static constexpr std::chrono::seconds patience{30};

  concurrent_kafka() {
    rd_kafka_conf_t* conf =
        must(make_kafka_conf({{"test.mock.num.brokers", "1"}, {"linger.ms", "1"}})).release();
    producer.reset(rd_kafka_new(RD_KAFKA_PRODUCER, conf, nullptr, 0));
    cluster = rd_kafka_handle_mock_cluster(producer.get());
    rd_kafka_mock_topic_create(cluster, "events", 2, 1);
    topic.reset(rd_kafka_topic_new(producer.get(), "events", nullptr));
    settings.consumer_properties = {{"bootstrap.servers", rd_kafka_mock_cluster_bootstraps(cluster)},
                                    {"fetch.max.wait.ms", "5"},
                                    {"reconnect.backoff.ms", "10"}};
  }

  static partition_id partition(int32_t number) { return {.topic = "events", .number = number}; }

  /// The value `null` is sent as a tombstone.
  void produce(int32_t number, std::vector<std::string> sent) {
    for (std::string& value : sent)
      rd_kafka_produce(topic.get(), number, RD_KAFKA_MSG_F_COPY, value == "null" ? nullptr : value.data(),
                       value == "null" ? 0 : value.size(), nullptr, 0, nullptr);
    ASSERT_EQ(rd_kafka_flush(producer.get(), 30'000), RD_KAFKA_RESP_ERR_NO_ERROR);
  }

  /// It goes to partition 0, with the time 77.
  void produce_to(const char* name, std::string value, const char* key = nullptr,
                  rd_kafka_headers_t* headers = nullptr) {
    rd_kafka_producev(producer.get(), RD_KAFKA_VTYPE_TOPIC, name, RD_KAFKA_VTYPE_PARTITION, 0,
                      RD_KAFKA_VTYPE_VALUE, value.data(), value.size(), RD_KAFKA_VTYPE_KEY, key,
                      key != nullptr ? std::strlen(key) : 0, RD_KAFKA_VTYPE_TIMESTAMP, int64_t{77},
                      RD_KAFKA_VTYPE_HEADERS, headers, RD_KAFKA_VTYPE_END);
    ASSERT_EQ(rd_kafka_flush(producer.get(), 30'000), RD_KAFKA_RESP_ERR_NO_ERROR);
  }

  /// Starts again from `offsets`.
  void open(size_t buffer_bytes = 1U << 20U) {
    source = must(open_kafka_source(settings, offsets, buffer_bytes));
    stopped.reset();
  }

  record_batch poll_once(record_source::limits most = {.records = 100, .bytes = 1U << 20U}) {
    auto batch = source->poll(most, std::chrono::milliseconds(5));
    if (!batch) {
      stopped = batch.error();
      return {};
    }
    for (const record& one : batch->records) {
      values[one.partition].emplace_back(one.has_value ? batch->value(one) : "null");
      whole.push_back(batch->copy(one, ""));
    }
    for (const auto& [id, position] : batch->progress)
      offsets[id] = position;
    skips.insert(skips.end(), batch->skips.begin(), batch->skips.end());
    return *std::move(batch);
  }

  void poll_until(const std::function<bool()>& done) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!done()) {
      if (stopped || std::chrono::steady_clock::now() > deadline)
        throw std::runtime_error(stopped ? stopped->message
                                         : source->status().trouble.value_or("no trouble"));
      poll_once();
    }
  }

  void read_to(int32_t number, int64_t next) {
    poll_until(
        [&] { return offsets.contains(partition(number)) && offsets[partition(number)].next == next; });
  }

  /// The source must park with these words. With `resetOffsetAutomatically`, it must skip instead.
  void expect_parking_and_then_a_skip(const std::string& words, int64_t from, int64_t to) {
    open();
    poll_until([&] { return stopped.has_value(); });
    EXPECT_EQ(stopped.value_or(error{}).code, errc::needs_user);
    EXPECT_THAT(stopped.value_or(error{}).message, ::testing::ContainsRegex(words + ".*resetOffsets"));
    settings.reset_offset_automatically = true;
    open();
    poll_until([&] { return !skips.empty(); });
    EXPECT_EQ(std::pair(skips.at(0).from, skips.at(0).to), std::pair(from, to));
  }

  using texts = std::vector<std::string>;
  kafka_client producer;
  rd_kafka_mock_cluster_t* cluster = nullptr;
  std::unique_ptr<rd_kafka_topic_t, kafka_deleter<rd_kafka_topic_destroy>> topic;
  kafka_settings settings{
      .topic = "events", .use_earliest_offset = true, .period = std::chrono::milliseconds(20)};
  std::unique_ptr<record_source> source;
  stream_offsets offsets;
  std::map<int32_t, texts> values;
  std::vector<lone_record> whole;
  std::vector<offset_skip> skips;
  std::optional<error> stopped;
};

TEST_F(concurrent_kafka, each_record_arrives_once_and_within_the_limits_across_restarts) {
  constexpr unsigned seed = 7;
  SCOPED_TRACE(fmt::format("seed {}", seed));
  std::mt19937 random(seed);
  std::map<int32_t, texts> sent{{0, {"", "null"}}, {1, {std::string(200'000, 'x')}}};
  for (int index = 0; index < 600; ++index)
    sent[index % 2].push_back(std::to_string(index) + std::string(random() % 50, '.'));
  produce(0, sent[0]);
  produce(1, sent[1]);
  open(0);
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (values[0].size() + values[1].size() < 603 && std::chrono::steady_clock::now() < deadline) {
    const record_source::limits most{.records = 1 + (random() % 20), .bytes = random() % 500};
    const record_batch batch = poll_once(most);
    if (batch.records.empty())
      continue;
    EXPECT_LE(batch.records.size(), most.records);
    EXPECT_LE(batch.records.back().start, most.bytes);
    EXPECT_EQ(batch.progress.at(partition(batch.records.back().partition)).next,
              batch.records.back().offset + 1);
    if (random() % 25 == 0)
      open(0);
  }
  EXPECT_TRUE(values == sent);
}

TEST_F(concurrent_kafka, a_start_at_the_end_is_reported_before_any_record) {
  produce(0, {"old", "old"});
  settings.use_earliest_offset = false;
  offsets[{.topic = "other", .number = 0}].next = 9;
  open();
  read_to(0, 2);
  EXPECT_EQ(offsets.at(partition(1)).next, 0);
  EXPECT_NE(offsets.at(partition(1)).topic_id, "");
  EXPECT_TRUE(source->status().started);
  produce(0, {"new"});
  read_to(0, 3);
  EXPECT_EQ(values[0], texts{"new"});
  EXPECT_GT(source->status().record_times.at(partition(0)), 0);
}

TEST_F(concurrent_kafka, a_partition_with_no_stored_offset_is_read_from_its_start) {
  produce(0, {"a", "b"});
  produce(1, {"c"});
  settings.use_earliest_offset = false;
  offsets[partition(0)].next = 1;
  open();
  read_to(0, 2);
  read_to(1, 1);
  EXPECT_EQ(values, (std::map<int32_t, texts>{{0, {"b"}}, {1, {"c"}}}));
}

TEST_F(concurrent_kafka, the_ends_move_while_nobody_polls) {
  open();
  read_to(1, 0);
  produce(1, {"a", "b", "c"});
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (source->status().ends.at(partition(1)) != 3 && std::chrono::steady_clock::now() < deadline)
    rd_kafka_poll(producer.get(), 5);
  EXPECT_EQ(source->status().ends.at(partition(1)), 3);
}

TEST_F(concurrent_kafka, a_wake_ends_a_poll_and_a_source_closes_with_no_broker) {
  rd_kafka_mock_broker_set_down(cluster, 1);
  open();
  const std::jthread waker([&] { source->wake(); });
  EXPECT_TRUE(must(source->poll({.records = 1, .bytes = 1}, std::chrono::hours(1))).empty());
  EXPECT_FALSE(source->status().started);
}

TEST_F(concurrent_kafka, reading_goes_on_when_the_broker_comes_back) {
  produce(0, {"a"});
  open();
  read_to(0, 1);
  rd_kafka_mock_broker_set_down(cluster, 1);
  poll_until([&] { return source->status().trouble.has_value(); });
  rd_kafka_mock_broker_set_up(cluster, 1);
  produce(0, {"b"});
  read_to(0, 2);
  poll_until([&] { return !source->status().trouble; });
  EXPECT_EQ(values[0], (texts{"a", "b"}));
}

TEST_F(concurrent_kafka, sources_share_a_survey_client_and_each_hears_of_an_outage) {
  open();
  read_to(0, 0);
  auto other = must(open_kafka_source(settings, {}, 0));
  must(open_kafka_source(settings, {}, 0)).reset();
  rd_kafka_mock_broker_set_down(cluster, 1);
  poll_until([&] { return source->status().trouble && other->status().trouble; });
  rd_kafka_mock_broker_set_up(cluster, 1);
  poll_until([&] { return !source->status().trouble && !other->status().trouble; });

  client_properties properties{{"client.id", "one"}};
  const auto first = must(survey_client::of(properties));
  EXPECT_EQ(must(survey_client::of(properties)), first);
  properties["client.id"] = "another";
  EXPECT_NE(must(survey_client::of(properties)), first);
}

TEST(fetch_pace, the_wait_grows_while_fetches_find_nothing_and_is_short_again_after_a_record) {
  using namespace std::chrono_literals;
  EXPECT_EQ(next_fetch_wait(100ms, 100ms, 99ms), 150ms);
  EXPECT_EQ(next_fetch_wait(100ms, 4000ms, 4001ms), 5000ms);
  EXPECT_EQ(next_fetch_wait(100ms, 5000ms, 4000ms), 100ms);
  EXPECT_EQ(next_fetch_wait(9000ms, 9000ms, 9001ms), 9000ms);
}

TEST_F(concurrent_kafka, a_missing_topic_is_trouble_and_is_then_read_whole) {
  produce(0, {"a"});
  settings.use_earliest_offset = false;
  rd_kafka_mock_topic_set_error(cluster, "events", RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  open();
  poll_until([&] { return source->status().trouble.value_or("").contains("'events' does not exist"); });
  rd_kafka_mock_topic_set_error(cluster, "events", RD_KAFKA_RESP_ERR_NO_ERROR);
  read_to(0, 1);
  EXPECT_EQ(values[0], texts{"a"});
}

TEST_F(concurrent_kafka, a_refused_fetch_is_trouble_and_loses_nothing) {
  produce(0, {"a"});
  const rd_kafka_resp_err_t refusal = RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
  rd_kafka_mock_push_request_errors_array(cluster, fetch_request, 1, &refusal);
  open();
  poll_until([&] { return source->status().trouble.value_or("").contains("authorization"); });
  read_to(0, 1);
  EXPECT_EQ(values[0], texts{"a"});
  EXPECT_FALSE(source->status().trouble);
}

TEST_F(concurrent_kafka, an_expired_offset_parks_or_is_skipped) {
  // The mock keeps 5 MiB of a partition.
  for (int count = 0; count < 7; ++count)
    produce(0, {std::string(900'000, 'x')});
  offsets[partition(0)].next = 1;
  expect_parking_and_then_a_skip("offset 1 of partition 0 .* expired.* starts at 2", 1, 2);
  read_to(0, 7);
  EXPECT_EQ(values[0].size(), 5);
}

TEST_F(concurrent_kafka, an_offset_past_the_end_parks_or_is_skipped) {
  produce(0, {"a"});
  offsets[partition(0)].next = 50;
  expect_parking_and_then_a_skip("offset 50 .* past the end", 50, 1);
}

TEST_F(concurrent_kafka, a_log_that_was_truncated_and_grew_again_parks_or_is_read_from_the_cut) {
  produce(0, {"a", "b"});
  open();
  read_to(0, 2);
  source.reset();
  offsets[partition(0)].next = 4;  // As if the old leader had served two more.
  rd_kafka_mock_partition_set_leader(cluster, "events", 0, 1);
  produce(0, {"c", "d", "e"});
  expect_parking_and_then_a_skip("truncated", 4, 2);
  read_to(0, 5);
  EXPECT_EQ(values[0], (texts{"a", "b", "c", "d", "e"}));
}

TEST_F(concurrent_kafka, a_recreated_topic_parks_or_is_read_from_its_start) {
  produce(0, {"a", "b", "c"});
  offsets[partition(0)] = {.next = 2, .topic_id = "former"};
  expect_parking_and_then_a_skip("'events' was deleted and created again", 2, 0);
  read_to(0, 3);
  EXPECT_EQ(values[0], (texts{"a", "b", "c"}));
}

TEST_F(concurrent_kafka, a_record_comes_with_its_topic_time_key_and_headers) {
  for (const char* value : {"v", ""}) {
    rd_kafka_headers_t* headers = rd_kafka_headers_new(2);
    rd_kafka_header_add(headers, "a", -1, "1", -1);
    rd_kafka_header_add(headers, "b", -1, nullptr, 0);
    produce_to("events", value, "k", headers);
  }
  produce_to("events", "bare");
  open();
  read_to(0, 3);
  for (const lone_record& one : std::span(whole).first(2)) {
    EXPECT_EQ(std::tuple(one.topic, one.time, one.key), std::tuple("events", 77, "k"));
    EXPECT_EQ(cell_view(one.headers).to_json(), json_of(R"({"a":"1","b":null})"));
  }
  EXPECT_FALSE(whole.at(2).key);
  EXPECT_EQ(whole.at(2).headers, "");
}

TEST_F(concurrent_kafka, headers_count_in_the_size_of_a_batch) {
  for (int count = 0; count < 5; ++count) {
    rd_kafka_headers_t* headers = rd_kafka_headers_new(1);
    rd_kafka_header_add(headers, "a", -1, std::string(100, 'x').c_str(), -1);
    produce_to("events", std::to_string(count), nullptr, headers);
  }
  open();
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (whole.size() < 5 && std::chrono::steady_clock::now() < deadline)
    EXPECT_LE(poll_once({.records = 100, .bytes = 100}).records.size(), 1);
  EXPECT_EQ(values[0], (texts{"0", "1", "2", "3", "4"}));
}

TEST_F(concurrent_kafka, a_pattern_reads_whole_matches_and_new_topics_from_their_start_across_a_restart) {
  settings.topic = "log[0-9]";
  settings.topic_is_pattern = true;
  settings.use_earliest_offset = false;
  produce_to("log10", "other");
  open();
  poll_until([&] { return !offsets.empty(); });
  EXPECT_THAT(source->status().trouble.value_or(""), ::testing::StartsWith("no topic matches 'log[0-9]'"));
  source.reset();
  produce_to("log1", "a");
  open();
  poll_until([&] { return whole.size() == 1; });
  produce_to("log2", "b");
  poll_until([&] { return whole.size() == 2; });
  EXPECT_EQ(values[0], (texts{"a", "b"}));
  EXPECT_EQ(whole[0].topic + whole[1].topic, "log1log2");

  rd_kafka_mock_topic_set_error(cluster, "log1", RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  poll_until([&] { return !source->status().ends.contains({"log1", 0}); });
  produce_to("log2", "c");
  poll_until([&] { return whole.size() == 3 && !source->status().trouble; });
  EXPECT_EQ(offsets.at({"log1", 0}).next, 1);
}

TEST_F(concurrent_kafka, a_mirror_commits_the_newest_offsets_even_after_a_refusal) {
  constexpr int16_t commit_request = 8;
  const rd_kafka_resp_err_t refusal = RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED;
  rd_kafka_mock_push_request_errors_array(cluster, commit_request, 1, &refusal);
  settings.mirror_group = "watchers";
  group_mirrors mirrors;
  mirrors.follow("s", settings, {{partition(1), {.next = 7}}});
  const auto reader = must(make_kafka_client(must(make_kafka_conf(
      {{"bootstrap.servers", rd_kafka_mock_cluster_bootstraps(cluster)}, {"group.id", "watchers"}}))));
  const auto committed = [&] {
    const kafka_partitions asked(rd_kafka_topic_partition_list_new(1));
    const auto* entry = rd_kafka_topic_partition_list_add(asked.get(), "events", 1);
    rd_kafka_committed(reader.get(), asked.get(), 30'000);
    return entry->offset;
  };
  open();
  poll_until([&] { return committed() == 7; });
  mirrors.committed("s", {{partition(1), {.next = 9}}});
  mirrors.end("s");
  EXPECT_EQ(committed(), 9);
}

}  // namespace
}  // namespace freshet::testing
