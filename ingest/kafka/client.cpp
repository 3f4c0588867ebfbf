#include "ingest/kafka/client.hpp"

#include <array>
#include <tuple>

#include "base/log.hpp"

namespace freshet {
namespace {

using kafka_error_text = std::array<char, 512>;

result<> set_client_property(rd_kafka_conf_t* conf, const std::string& name, const std::string& value) {
  kafka_error_text problem{};
  if (rd_kafka_conf_set(conf, name.c_str(), value.c_str(), problem.data(), problem.size()) !=
      RD_KAFKA_CONF_OK)
    return fail(errc::invalid_input, "{}", problem.data());
  return {};
}

}  // namespace

kafka_admin_options make_admin_options(rd_kafka_t* client, rd_kafka_admin_op_t request) {
  kafka_admin_options made(rd_kafka_AdminOptions_new(client, request));
  rd_kafka_AdminOptions_set_request_timeout(made.get(), kafka_request_timeout.count(), nullptr, 0);
  return made;
}

result<> check_client_property(const std::string& name, const std::string& value) {
  return set_client_property(kafka_conf(rd_kafka_conf_new()).get(), name, value);
}

result<kafka_conf> make_kafka_conf(const client_properties& properties) {
  kafka_conf conf(rd_kafka_conf_new());
  rd_kafka_conf_set_log_cb(conf.get(), [](const rd_kafka_t*, int, const char* facility, const char* line) {
    log::debug("Kafka client: {} {}", facility, line);
  });
  TRY(set_client_property(conf.get(), "enable.metrics.push", "false"));
  for (const auto& [name, value] : properties)
    if (!set_client_property(conf.get(), name, value))
      return fail(errc::invalid_input, "consumerProperties: the Kafka client refuses the value for {}", name);
  return conf;
}

result<kafka_client> make_kafka_client(kafka_conf conf) {
  kafka_error_text problem{};
  kafka_client client(rd_kafka_new(RD_KAFKA_CONSUMER, conf.get(), problem.data(), problem.size()));
  if (!client)
    return fail(errc::invalid_input, "consumerProperties cannot be used: {}", problem.data());
  std::ignore = conf.release();  // The client owns it now.
  return client;
}

}  // namespace freshet
