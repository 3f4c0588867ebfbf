#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "ingest/kafka/client.hpp"

namespace freshet {

/// The Kafka client of all the topic watchers that have the same properties. They share it because each
/// client has three threads or more, which wake every second. Any thread may call it.
class survey_client {
public:
  /// It is called on the client's thread, and must not call `listen` or `leave`. `shut_out` says that no
  /// broker can be reached, or that they refuse the client.
  using listener = std::function<void(bool shut_out)>;

  static result<std::shared_ptr<survey_client>> of(const client_properties& properties);
  explicit survey_client(kafka_client client);
  ~survey_client();

  rd_kafka_t* get() const { return client_.get(); }

  /// Tells of each problem with a connection, until `leave` has returned.
  void listen(const void* owner, listener told);
  void leave(const void* owner);

  /// The last problem with a connection, or nothing if a survey has succeeded since.
  std::string problem() const;
  void set_problem(std::string text);

private:
  void follow_events(const std::stop_token& stop);

  kafka_client client_;
  kafka_queue events_;
  mutable std::mutex problem_mutex_;
  std::string problem_;
  std::mutex listeners_mutex_;
  std::map<const void*, listener> listeners_;
  std::jthread thread_;
};

}  // namespace freshet
