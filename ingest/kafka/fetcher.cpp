#include "ingest/kafka/fetcher.hpp"

#include <algorithm>
#include <array>

#include "ingest/kafka/fetch_pace.hpp"

namespace freshet {
namespace {

constexpr int16_t metadata_api_key = 3;

/// The client stops fetching once its queue is full, but one more answer of each broker may arrive,
/// and that is sized before decompression. So the queue gets half of the buffer, and an answer a sixteenth.
client_properties with_fetch_settings(client_properties properties, size_t buffer_bytes) {
  constexpr size_t message_overhead_bytes = 512;
  const size_t queue_bytes = std::clamp<size_t>(buffer_bytes / 2, 64U << 10U, 1U << 30U);
  const std::string answer_bytes =
      std::to_string(std::clamp<size_t>(buffer_bytes / 16, 64U << 10U, 4U << 20U));
  properties.insert({
      {"auto.offset.reset", "error"},
      {"enable.auto.commit", "false"},
      {"enable.auto.offset.store", "false"},
      {"enable.partition.eof", "true"},
      {"fetch.error.backoff.ms", "100"},
      {"fetch.queue.backoff.ms", "10"},
      {"fetch.max.bytes", answer_bytes},
      {"max.partition.fetch.bytes", answer_bytes},
      {"message.max.bytes", answer_bytes},  // It may not exceed fetch.max.bytes. Larger records still arrive.
      {"queued.max.messages.kbytes", std::to_string(queue_bytes / 1024)},
      {"queued.min.messages", std::to_string(queue_bytes / message_overhead_bytes)},
      {"socket.nagle.disable", "true"},
  });
  return properties;
}

rd_kafka_resp_err_t note_kafka_response(rd_kafka_t* /*client*/, int /*socket*/, const char* /*broker*/,
                                        int32_t /*broker_id*/, int16_t api_key, int16_t /*version*/,
                                        int32_t /*correlation*/, size_t /*size*/, int64_t /*round_trip*/,
                                        rd_kafka_resp_err_t problem, void* options) {
  if (api_key == metadata_api_key && problem == RD_KAFKA_RESP_ERR_NO_ERROR)
    static_cast<fetcher::options*>(options)->on_metadata();
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

}  // namespace

result<std::unique_ptr<fetcher>> fetcher::start(options given, const stream_offsets& from) {
  auto made = std::make_unique<fetcher>(std::move(given));
  TRY(made->connect());
  TRY(made->begin_at(from));
  return made;
}

fetcher::~fetcher() {
  if (queue_)
    rd_kafka_queue_cb_event_enable(queue_.get(), nullptr, nullptr);
  for (const auto& [topic, number] : started_)
    rd_kafka_consume_stop(topic, number);
}

result<> fetcher::connect() {
  TRY_SET(kafka_conf conf, make_kafka_conf(with_fetch_settings(options_.properties, options_.buffer_bytes)));
  pace_idle_fetches(conf.get());
  rd_kafka_conf_interceptor_add_on_new(
      conf.get(), "freshet",
      [](rd_kafka_t* client, const rd_kafka_conf_t*, void* given, char*, size_t) {
        return rd_kafka_interceptor_add_on_response_received(client, "freshet", note_kafka_response, given);
      },
      &options_);
  TRY_SET(client_, make_kafka_client(std::move(conf)));
  queue_.reset(rd_kafka_queue_new(client_.get()));
  rd_kafka_queue_cb_event_enable(
      queue_.get(), [](rd_kafka_t*, void* given) { static_cast<options*>(given)->on_messages(); }, &options_);
  return {};
}

result<> fetcher::begin_at(const stream_offsets& from) {
  const kafka_partitions with_epochs(rd_kafka_topic_partition_list_new(0));
  for (const auto& [partition, position] : from) {
    const auto& [name, number] = partition;
    auto& topic = topics_[name];
    if (!topic)
      topic.reset(rd_kafka_topic_new(client_.get(), name.c_str(), nullptr));
    if (!topic || rd_kafka_consume_start_queue(topic.get(), number, position.next, queue_.get()) != 0)
      return fail(errc::unavailable, "cannot read partition {} of topic '{}' from offset {}: {}", number,
                  name, position.next, rd_kafka_err2str(rd_kafka_last_error()));
    started_.emplace_back(topic.get(), number);
    if (position.leader_epoch < 0)
      continue;
    auto* entry = rd_kafka_topic_partition_list_add(with_epochs.get(), name.c_str(), number);
    entry->offset = position.next;
    rd_kafka_topic_partition_set_leader_epoch(entry, position.leader_epoch);
  }
  if (with_epochs->cnt == 0)
    return {};
  // Only a seek makes the client ask whether the log still holds what was read.
  const std::unique_ptr<rd_kafka_error_t, kafka_deleter<rd_kafka_error_destroy>> problem(
      rd_kafka_seek_partitions(client_.get(), with_epochs.get(), 0));
  if (problem)
    return fail(errc::unavailable, "cannot seek to the stored offsets: {}",
                rd_kafka_error_string(problem.get()));
  return {};
}

std::span<const kafka_message> fetcher::peek(record_source::limits most) {
  rd_kafka_poll(client_.get(), 0);  // Discards the news of connections, which would pile up.
  size_t count = 0;
  for (size_t bytes = 0; count < most.records && bytes <= most.bytes; ++count) {
    if (count == held_.size() && !hold_more(most.records - count))
      break;
    bytes += held_[count]->len + held_[count]->key_len;
  }
  return std::span(held_).first(count);
}

bool fetcher::hold_more(size_t count) {
  std::array<rd_kafka_message_t*, 256> taken{};
  const ssize_t size =
      rd_kafka_consume_batch_queue(queue_.get(), 0, taken.data(), std::min(count, taken.size()));
  if (size <= 0)
    return false;
  for (rd_kafka_message_t* message : std::span(taken).first(static_cast<size_t>(size)))
    held_.emplace_back(message);
  return true;
}

void fetcher::drop(size_t count) {
  held_.erase(held_.begin(), held_.begin() + static_cast<ptrdiff_t>(count));
}

int32_t fetcher::epoch_before(const partition_id& partition, int64_t next) const {
  const kafka_partitions asked(rd_kafka_topic_partition_list_new(1));
  const auto* entry =
      rd_kafka_topic_partition_list_add(asked.get(), partition.topic.c_str(), partition.number);
  rd_kafka_position(client_.get(), asked.get());
  return entry->offset == next ? rd_kafka_topic_partition_get_leader_epoch(entry) : -1;
}

}  // namespace freshet
