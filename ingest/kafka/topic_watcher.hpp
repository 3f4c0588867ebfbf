#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "ingest/kafka/survey_client.hpp"
#include "ingest/kafka/topic_selector.hpp"
#include "ingest/kafka/topic_survey.hpp"

namespace freshet {

/// Surveys a supervisor's topics again and again, on a thread of its own. Any thread may call it.
///
/// It does not use the fetcher's client, because a broker answers a connection's requests in order:
/// a survey would wait behind each fetch, and fetches behind surveys.
class topic_watcher {
public:
  struct options {
    topic_selector topics;
    client_properties properties;
    std::chrono::milliseconds interval{};
    /// While nothing happens, each pause between surveys is twice the last, up to this.
    std::chrono::milliseconds idle_interval{};
    /// How often a pattern is held against the names of all topics.
    std::chrono::milliseconds listing_interval{};
    /// The time whose offset a survey must find in this partition, if any. Called on the watcher's thread.
    std::function<std::optional<time_ms>(const partition_id&)> time_to_find;
    /// Called on the watcher's thread after each survey.
    std::function<void()> on_survey;
  };

  struct findings {
    std::shared_ptr<const topic_survey> survey;  ///< The last that the brokers answered, or null.
    std::optional<std::string> trouble;
    /// The last known of each partition that exists, even if it has no leader now.
    std::map<partition_id, int64_t> ends;
  };

  static result<std::unique_ptr<topic_watcher>> start(options given);
  topic_watcher(options given, std::shared_ptr<survey_client> client);
  ~topic_watcher();

  /// Asks for a survey now. One whose ticket is at least the result began after this call.
  uint64_t ask();
  uint64_t last_ticket() const { return tickets_; }

  /// Says that something is happening, so the next survey comes an `interval` after the last.
  void stir();

  findings latest() const;

private:
  using offsets_by_partition = std::map<partition_id, int64_t>;

  struct description {
    topic_survey survey;            ///< Without bounds.
    std::vector<partition_id> led;  ///< The partitions that have a leader.
    std::optional<std::string> trouble;
  };

  void run();
  void survey_once();
  void publish(topic_survey survey, std::optional<std::string> trouble);
  /// The ids of the brokers. It is empty if none could be reached in time.
  std::vector<int32_t> await_brokers();
  /// Keeps `names_` current.
  result<> list_topics();
  result<kafka_event> request_description(const std::vector<int32_t>& brokers);
  result<description> describe();
  void add_topic(const rd_kafka_TopicDescription_t* topic, description& found) const;
  void find_bounds(description& found);
  /// It is asked a time or a `rd_kafka_OffsetSpec_t` for each partition. Those with no answer are left out.
  offsets_by_partition list_offsets(const offsets_by_partition& asked);
  result<kafka_event> await_answer();
  /// It is null if the wait was cut short.
  kafka_event next_answer(std::chrono::milliseconds patience);
  std::string unreachable(std::string_view reason) const;
  void report(std::optional<std::string> trouble);

  options options_;
  std::shared_ptr<survey_client> client_;
  kafka_queue answers_;
  size_t failed_requests_ = 0;  ///< It picks the broker to ask, so each failure turns to the next.
  std::vector<std::string> names_;
  std::chrono::steady_clock::time_point next_listing_;

  std::atomic<uint64_t> tickets_ = 0;
  std::atomic<bool> stirred_ = false;
  std::atomic<bool> stopping_ = false;
  mutable std::mutex mutex_;
  findings findings_;
  std::thread thread_;
};

}  // namespace freshet
