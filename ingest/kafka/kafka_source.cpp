#include "ingest/kafka/kafka_source.hpp"

#include <algorithm>
#include <charconv>
#include <condition_variable>
#include <mutex>
#include <ranges>
#include <set>
#include <utility>

#include "ingest/kafka/fetcher.hpp"
#include "ingest/kafka/message_copy.hpp"
#include "ingest/kafka/placement.hpp"
#include "ingest/kafka/topic_watcher.hpp"

namespace freshet {
namespace {

constexpr std::chrono::milliseconds survey_interval_min{10};
constexpr std::chrono::milliseconds survey_interval_max{1000};
constexpr std::chrono::milliseconds idle_survey_interval_max{30'000};
constexpr std::chrono::milliseconds listing_interval_max{5000};
/// A record's place in a batch has 32 bits.
constexpr size_t kafka_batch_bytes_max = 1U << 30U;

/// Where a truncated log departs from what was read. The client gives that only in its error's text.
std::optional<int64_t> departure_in(std::string_view text) {
  constexpr std::string_view lead = "broker end offset is ";
  const size_t found = text.find(lead);
  if (found == std::string_view::npos)
    return std::nullopt;
  int64_t offset = -1;
  std::from_chars(text.data() + found + lead.size(), text.data() + text.size(), offset);
  return offset < 0 ? std::nullopt : std::optional(offset);
}

partition_id partition_of(const rd_kafka_message_t& message) {
  return {.topic = message.rkt != nullptr ? rd_kafka_topic_name(message.rkt) : "",
          .number = message.partition};
}

/// The positions in partitions that exist now.
stream_offsets surveyed_positions(stream_offsets positions, const topic_survey& survey) {
  std::erase_if(positions, [&](const auto& one) {
    const auto topic = survey.topics.find(one.first.topic);
    return topic == survey.topics.end() || one.first.number < 0 ||
           one.first.number >= std::ssize(topic->second.partitions);
  });
  return positions;
}

/// Joins a watcher, which knows the topics, and a fetcher, which reads them.
///
/// Whatever goes wrong with a fetcher, it is dropped. The next survey then decides where a new one starts.
/// Messages carry no topic id, so those that follow new metadata wait until a later survey confirms the id.
class kafka_source final : public record_source {
public:
  kafka_source(kafka_settings settings, topic_selector topics, client_properties properties,
               const stream_offsets& stored, size_t buffer_bytes)
      : settings_(std::move(settings)),
        topics_(std::move(topics)),
        properties_(std::move(properties)),
        buffer_bytes_(buffer_bytes),
        positions_(topics_.among(stored)) {
    if (const auto mark = stored.find(topics_.waiting_mark()); mark != stored.end())
      positions_.insert(*mark);
    for (const partition_id& partition : std::views::keys(positions_))
      placed_.insert(partition);
  }

  result<> start() {
    const auto time_to_find = [this](const partition_id& partition) {
      const std::scoped_lock lock(mutex_);
      return placed_.contains(partition) ? std::nullopt : settings_.start_time;
    };
    const auto idle_interval_max = topics_.is_pattern() ? listing_interval_max : idle_survey_interval_max;
    TRY_SET(watcher_,
            topic_watcher::start(
                {.topics = topics_,
                 .properties = properties_,
                 .interval = std::clamp(settings_.period, survey_interval_min, survey_interval_max),
                 .idle_interval = std::clamp(settings_.period, survey_interval_min, idle_interval_max),
                 .listing_interval = std::min(settings_.period, listing_interval_max),
                 .time_to_find = time_to_find,
                 .on_survey = [this] { raise(has_news_); }}));
    return {};
  }

  result<record_batch> poll(limits most, std::chrono::milliseconds patience) override {
    most = {.records = std::max<size_t>(most.records, 1),
            .bytes = std::min(most.bytes, kafka_batch_bytes_max)};
    const auto deadline = std::chrono::steady_clock::now() + patience;
    record_batch batch;
    while (!failure_) {
      if (auto followed = follow_survey(batch); !followed)
        failure_ = std::move(followed).error();
      const bool took_any = !failure_ && fetcher_ && batch.empty() && read(most, batch);
      if (took_any || !fetcher_)
        watcher_->stir();
      if (!batch.empty() || (!took_any && !failure_ && !await_news(deadline)))
        return batch;
    }
    return std::unexpected(*failure_);
  }

  void wake() override { raise(woken_); }

  source_status status() const override {
    const auto [survey, trouble, ends] = watcher_->latest();
    std::unique_lock lock(mutex_);
    source_status status = status_;
    lock.unlock();
    if (trouble)
      status.trouble = trouble;
    if (!survey)
      return status;
    status.ends_updated = survey->time;
    for (const auto& [partition, surveyed] : ends) {
      int64_t& end = status.ends[partition];
      end = std::max(end, surveyed);
    }
    return status;
  }

private:
  void raise(bool& flag) {
    {
      const std::scoped_lock lock(mutex_);
      flag = true;
    }
    changed_.notify_one();
  }

  /// False if the time is up, or the caller was woken.
  bool await_news(std::chrono::steady_clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    changed_.wait_until(lock, deadline, [this] { return has_news_ || woken_; });
    return !std::exchange(woken_, false) && std::exchange(has_news_, false);
  }

  /// Places partitions by a survey that is new, and makes sure that a fetcher reads them all.
  result<> follow_survey(record_batch& batch) {
    const auto survey = watcher_->latest().survey;
    if (survey == followed_ || survey->ticket < ticket_to_restart_)
      return {};
    followed_ = survey;
    TRY_SET(placement placed, place_partitions(settings_, *survey, positions_, rejected_));
    if (!placed.complete) {
      drop_fetcher();
      return {};
    }
    if (positions_.empty() && survey->topics.empty())
      placed.moved[topics_.waiting_mark()] = {};
    for (const auto& [partition, position] : placed.moved) {
      positions_[partition] = position;
      rejected_.erase(partition);
    }
    batch.progress = std::move(placed.moved);
    batch.skips = std::move(placed.skips);
    const stream_offsets readable = surveyed_positions(positions_, *survey);
    const bool changed = !std::ranges::equal(std::views::keys(readable), std::views::keys(fetched_));
    if (changed || !batch.progress.empty())
      drop_fetcher();
    if (!fetcher_ && !readable.empty() && std::chrono::steady_clock::now() >= restart_time_)
      TRY(start_fetcher(readable));
    const std::scoped_lock lock(mutex_);
    if (changed)  // The partition at fault may be gone.
      status_.trouble.reset();
    status_.started |= !readable.empty();
    for (const partition_id& partition : std::views::keys(batch.progress))
      placed_.insert(partition);
    std::erase_if(status_.ends, [&](const auto& end) {
      return batch.progress.contains(end.first) || !readable.contains(end.first);
    });
    return {};
  }

  result<> start_fetcher(const stream_offsets& from) {
    fetched_ = from;
    TRY_SET(fetcher_, fetcher::start({.properties = properties_,
                                      .buffer_bytes = buffer_bytes_,
                                      .on_messages = [this] { raise(has_news_); },
                                      .on_metadata = [this] { watcher_->ask(); }},
                                     from));
    return {};
  }

  void drop_fetcher() {
    fetcher_.reset();
    unconfirmed_.reset();
  }

  /// Tells whether it took any message, which need not add to the batch.
  bool read(limits most, record_batch& batch) {
    auto messages = fetcher_->peek(most);
    if (messages.empty())
      return false;
    if (!unconfirmed_)
      unconfirmed_ = {.count = messages.size(), .ticket = watcher_->last_ticket()};
    if (followed_->ticket < unconfirmed_->ticket)
      return false;
    messages = messages.first(std::min(messages.size(), unconfirmed_->count));
    unconfirmed_.reset();

    const auto problem = std::ranges::find_if(messages, [](const kafka_message& message) {
      return message->err != RD_KAFKA_RESP_ERR_NO_ERROR && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF;
    });
    const std::span<const kafka_message> good(messages.begin(), problem);
    const size_t taken = good.empty() ? 0 : hand_out(good, most.bytes, batch);
    if (problem == messages.end() || taken < good.size()) {
      fetcher_->drop(taken);
    } else {
      note_problem(**problem);
      drop_fetcher();
    }
    return true;
  }

  /// Returns how many it took, which is fewer than all only if their headers fill the batch.
  size_t hand_out(std::span<const kafka_message> messages, size_t bytes_max, record_batch& batch) {
    size_t bytes = 0;
    for (const kafka_message& message : messages)
      bytes += message->len + message->key_len;
    batch.bytes.room(bytes);
    batch.records.reserve(messages.size());
    std::map<partition_id, time_ms> times;
    size_t taken = 0;
    while (taken < messages.size() && batch.bytes.size() <= bytes_max) {
      const rd_kafka_message_t& first = *messages[taken];
      const partition_id partition = partition_of(first);
      if (first.err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        if (first.offset > positions_[partition].next)
          advance(partition, first.offset, fetcher_->epoch_before(partition, first.offset), batch);
        ++taken;
        continue;
      }
      taken += copy_run(messages.subspan(taken), bytes_max, batch);
      const record& last = batch.records.back();
      advance(partition, last.offset + 1, rd_kafka_message_leader_epoch(messages[taken - 1].get()), batch);
      if (last.time >= 0)
        times[partition] = last.time;
    }
    const std::scoped_lock lock(mutex_);
    status_.trouble.reset();
    for (const auto& [partition, position] : batch.progress)
      status_.ends[partition] = position.next;
    for (const auto& [partition, time] : times)
      status_.record_times[partition] = time;
    return taken;
  }

  void advance(const partition_id& partition, int64_t next, int32_t leader_epoch, record_batch& batch) {
    partition_position& position = positions_[partition];
    position.next = next;
    position.leader_epoch = leader_epoch;
    batch.progress[partition] = position;
  }

  void note_problem(const rd_kafka_message_t& message) {
    const char* const text = rd_kafka_message_errstr(&message);
    const partition_id partition = partition_of(message);
    const std::string problem =
        fmt::format("cannot read partition {} of topic '{}': {}", partition.number, partition.topic, text);
    switch (message.err) {
      case RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET:
      case RD_KAFKA_RESP_ERR__LOG_TRUNCATION:
        rejected_[partition] = departure_in(text);
        ticket_to_restart_ = watcher_->ask();
        break;
      case RD_KAFKA_RESP_ERR__BAD_MSG:
      case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
      case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
        failure_ = {.code = errc::damaged,
                    .message = problem + ". If it lasts, POST the supervisor's resetOffsets to pass over it"};
        break;
      default: {
        restart_time_ = std::chrono::steady_clock::now() + std::min(settings_.period, survey_interval_max);
        const std::scoped_lock lock(mutex_);
        status_.trouble = problem;
      }
    }
  }

  /// The first messages of the fetcher, and the survey that they wait for.
  struct waiting_messages {
    size_t count = 0;
    uint64_t ticket = 0;
  };

  kafka_settings settings_;
  topic_selector topics_;
  client_properties properties_;
  size_t buffer_bytes_;

  // These belong to the thread that polls.
  stream_offsets positions_;
  rejected_positions rejected_;
  std::shared_ptr<const topic_survey> followed_;
  std::optional<waiting_messages> unconfirmed_;
  stream_offsets fetched_;  ///< Where the fetcher started.
  uint64_t ticket_to_restart_ = 0;
  std::chrono::steady_clock::time_point restart_time_;
  std::optional<error> failure_;

  // The client is never called under this mutex, since its callbacks take it.
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool has_news_ = false;
  bool woken_ = false;
  std::set<partition_id> placed_;
  source_status status_;  ///< Its ends are those that reading has shown, which may be ahead of the survey.

  std::unique_ptr<topic_watcher> watcher_;
  std::unique_ptr<fetcher> fetcher_;  ///< It calls the watcher, so it goes first.
};

}  // namespace

result<std::unique_ptr<record_source>> open_kafka_source(const kafka_settings& settings,
                                                         const stream_offsets& stored, size_t buffer_bytes) {
  TRY_SET(topic_selector topics, topic_selector::make(settings));
  TRY_SET(client_properties properties, translate_java_properties(settings.consumer_properties));
  auto source = std::make_unique<kafka_source>(settings, std::move(topics), std::move(properties), stored,
                                               buffer_bytes);
  TRY(source->start());
  return source;
}

result<> check_kafka_settings(const kafka_settings& settings) {
  TRY(topic_selector::make(settings));
  TRY_SET(client_properties properties, translate_java_properties(settings.consumer_properties));
  // A client with no brokers loads the keys and weighs the properties together, but connects nowhere.
  properties.erase("bootstrap.servers");
  TRY_SET(kafka_conf conf, make_kafka_conf(properties));
  TRY(make_kafka_client(std::move(conf)));
  return {};
}

}  // namespace freshet
