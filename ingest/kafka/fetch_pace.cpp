#include "ingest/kafka/fetch_pace.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>
#include <string>

#include "base/numbers.hpp"

namespace freshet {
namespace {

constexpr const char* pacer_name = "fetch_pace";
constexpr const char* fetch_wait_name = "fetch.wait.max.ms";
constexpr int16_t fetch_api_key = 1;
/// Other requests to the broker, and a partition that it has just taken over, may wait this long.
constexpr std::chrono::milliseconds longest_fetch_wait{5000};

/// A client has a thread for each broker, which calls the interceptors and makes that broker's fetches.
thread_local std::chrono::milliseconds broker_fetch_wait{};

int64_t client_number(const rd_kafka_conf_t* conf, const char* name) {
  std::array<char, 32> text{};
  size_t size = text.size();
  rd_kafka_conf_get(conf, name, text.data(), &size);
  return parse_long(text.data()).value_or(0);
}

/// librdkafka has no call for this, but reads the wait from the client's configuration for each fetch.
void set_fetch_wait(rd_kafka_t* client, std::chrono::milliseconds wait) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  rd_kafka_conf_set(const_cast<rd_kafka_conf_t*>(rd_kafka_conf(client)), fetch_wait_name,
                    std::to_string(wait.count()).c_str(), nullptr, 0);
}

// Interceptors are called after the last chance to free anything, so their pointer is the configured wait
// itself.

rd_kafka_resp_err_t pace_next_fetch(rd_kafka_t* client, int /*socket*/, const char* /*broker*/,
                                    int32_t /*broker_id*/, int16_t api_key, int16_t /*version*/,
                                    int32_t /*correlation*/, size_t /*size*/, int64_t round_trip,
                                    rd_kafka_resp_err_t problem, void* given) {
  if (api_key == fetch_api_key) {
    const auto configured = std::bit_cast<std::chrono::milliseconds>(given);
    const std::chrono::microseconds took(problem == RD_KAFKA_RESP_ERR_NO_ERROR ? round_trip : -1);
    broker_fetch_wait = next_fetch_wait(configured, std::max(configured, broker_fetch_wait), took);
    if (broker_fetch_wait > configured)
      set_fetch_wait(client, broker_fetch_wait);
  }
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

/// The client's other brokers may be busy.
rd_kafka_resp_err_t restore_fetch_wait(rd_kafka_t* client, int /*socket*/, const char* /*broker*/,
                                       int32_t /*broker_id*/, int16_t api_key, int16_t /*version*/,
                                       int32_t /*correlation*/, size_t /*size*/, void* given) {
  if (const auto configured = std::bit_cast<std::chrono::milliseconds>(given);
      api_key == fetch_api_key && broker_fetch_wait > configured)
    set_fetch_wait(client, configured);
  return RD_KAFKA_RESP_ERR_NO_ERROR;
}

rd_kafka_resp_err_t start_pacing(rd_kafka_t* client, const rd_kafka_conf_t* /*conf*/, void* /*given*/,
                                 char* /*problem*/, size_t /*problem_size*/) {
  const rd_kafka_conf_t* conf = rd_kafka_conf(client);
  if (client_number(conf, "fetch.min.bytes") > 1)
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  auto* const configured =
      std::bit_cast<void*>(std::chrono::milliseconds(client_number(conf, fetch_wait_name)));
  rd_kafka_interceptor_add_on_request_sent(client, pacer_name, restore_fetch_wait, configured);
  return rd_kafka_interceptor_add_on_response_received(client, pacer_name, pace_next_fetch, configured);
}

}  // namespace

void pace_idle_fetches(rd_kafka_conf_t* conf) {
  rd_kafka_conf_interceptor_add_on_new(conf, pacer_name, start_pacing, nullptr);
}

std::chrono::milliseconds next_fetch_wait(std::chrono::milliseconds configured,
                                          std::chrono::milliseconds wait,
                                          std::chrono::microseconds round_trip) {
  // A broker's timer may end a little early.
  const bool found_nothing = round_trip >= wait - wait / 32;
  return found_nothing ? std::max(configured, std::min(wait + wait / 2, longest_fetch_wait)) : configured;
}

}  // namespace freshet
