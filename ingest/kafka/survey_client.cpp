#include "ingest/kafka/survey_client.hpp"

#include <filesystem>
#include <ranges>

namespace freshet {
namespace {

/// A key store is named by its path, and one that was renewed needs a new client.
std::filesystem::file_time_type key_store_time(const client_properties& properties) {
  const auto path = properties.find("ssl.keystore.location");
  std::error_code missing;  // Making the client then says so.
  return path == properties.end() ? std::filesystem::file_time_type()
                                  : std::filesystem::last_write_time(path->second, missing);
}

}  // namespace

result<std::shared_ptr<survey_client>> survey_client::of(const client_properties& properties) {
  static std::mutex mutex;
  static std::map<std::pair<client_properties, std::filesystem::file_time_type>, std::weak_ptr<survey_client>>
      clients;
  const std::scoped_lock lock(mutex);
  std::erase_if(clients, [](const auto& one) { return one.second.expired(); });
  std::weak_ptr<survey_client>& known = clients[{properties, key_store_time(properties)}];
  auto shared = known.lock();
  if (!shared) {
    TRY_SET(kafka_conf conf, make_kafka_conf(properties));
    rd_kafka_conf_set_events(conf.get(), RD_KAFKA_EVENT_ERROR);
    TRY_SET(kafka_client client, make_kafka_client(std::move(conf)));
    known = shared = std::make_shared<survey_client>(std::move(client));
  }
  return shared;
}

survey_client::survey_client(kafka_client client)
    : client_(std::move(client)),
      events_(rd_kafka_queue_get_main(client_.get())),
      thread_([this](const std::stop_token& stop) { follow_events(stop); }) {}

survey_client::~survey_client() {
  thread_.request_stop();
  rd_kafka_queue_yield(events_.get());
}

void survey_client::listen(const void* owner, listener told) {
  const std::scoped_lock lock(listeners_mutex_);
  listeners_[owner] = std::move(told);
}

void survey_client::leave(const void* owner) {
  const std::scoped_lock lock(listeners_mutex_);
  listeners_.erase(owner);
}

std::string survey_client::problem() const {
  const std::scoped_lock lock(problem_mutex_);
  return problem_;
}

void survey_client::set_problem(std::string text) {
  const std::scoped_lock lock(problem_mutex_);
  problem_ = std::move(text);
}

void survey_client::follow_events(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const kafka_event next(rd_kafka_queue_poll(events_.get(), -1));
    if (!next || rd_kafka_event_type(next.get()) != RD_KAFKA_EVENT_ERROR)
      continue;
    const rd_kafka_resp_err_t code = rd_kafka_event_error(next.get());
    const bool all_down = code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
    if (!all_down)
      set_problem(rd_kafka_event_error_string(next.get()));
    const bool refused = code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
    const bool shut_out = (all_down || refused) && !problem().empty();
    const std::scoped_lock lock(listeners_mutex_);
    for (const listener& told : std::views::values(listeners_))
      told(shut_out);
  }
}

}  // namespace freshet
