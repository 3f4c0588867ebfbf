// Sends each line of its input to Kafka as a record. Python's client is several times slower than the server.
//
// Usage: freshet_produce HOST:PORT TOPIC PARTITIONS

#include <cstdlib>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include <librdkafka/rdkafka.h>

namespace {

/// A run of this many lines goes to one partition, and the next run to the next.
constexpr std::size_t lines_a_turn = 1000;
constexpr int queued_records_max = 200'000;

void check_produced(rd_kafka_resp_err_t error) {
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR) {
    std::cerr << "cannot produce: " << rd_kafka_err2str(error) << '\n';
    std::quick_exit(1);
  }
}

rd_kafka_t* connect_producer(const char* broker) {
  rd_kafka_conf_t* conf = rd_kafka_conf_new();
  for (auto [name, value] : {std::pair{"bootstrap.servers", broker},
                             {"enable.idempotence", "true"},
                             {"compression.type", "lz4"},
                             {"delivery.report.only.error", "true"},
                             {"log_level", "3"},
                             {"queue.buffering.max.messages", "0"}})
    if (rd_kafka_conf_set(conf, name, value, nullptr, 0) != RD_KAFKA_CONF_OK)
      check_produced(RD_KAFKA_RESP_ERR__INVALID_ARG);
  rd_kafka_conf_set_dr_msg_cb(
      conf, [](rd_kafka_t*, const rd_kafka_message_t* message, void*) { check_produced(message->err); });
  return rd_kafka_new(RD_KAFKA_PRODUCER, conf, nullptr, 0);
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 4) {
    std::cerr << "usage: freshet_produce HOST:PORT TOPIC PARTITIONS\n";
    return 2;
  }
  rd_kafka_t* client = connect_producer(arguments[1]);
  rd_kafka_topic_t* topic = rd_kafka_topic_new(client, arguments[2], nullptr);
  const int partitions = std::stoi(arguments[3]);

  std::ios::sync_with_stdio(false);
  std::cin.tie(nullptr);
  std::vector<std::string> lines(lines_a_turn);
  for (int partition = 0; std::cin; partition = (partition + 1) % partitions) {
    std::vector<rd_kafka_message_t> messages;
    messages.reserve(lines.size());
    for (std::string& line : lines)
      if (std::getline(std::cin, line))
        messages.push_back({.payload = line.data(), .len = line.size()});
    rd_kafka_produce_batch(topic, partition, RD_KAFKA_MSG_F_COPY, messages.data(),
                           static_cast<int>(messages.size()));
    for (const rd_kafka_message_t& message : messages)
      check_produced(message.err);
    while (rd_kafka_outq_len(client) > queued_records_max)
      rd_kafka_poll(client, 5);
  }
  check_produced(rd_kafka_flush(client, -1));
  rd_kafka_topic_destroy(topic);
  rd_kafka_destroy(client);
}
