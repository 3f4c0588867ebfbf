#include <ranges>

#include <boost/url/parse.hpp>
#include <fmt/ranges.h>

#include "base/text.hpp"
#include "ingest/iceberg/catalogs/hive/metastore_calls.hpp"
#include "ingest/iceberg/catalogs/hive/metastore_options.hpp"
#include "ingest/iceberg/catalogs/table_finders.hpp"
#include "ingest/sources/hdfs/hadoop_conf.hpp"
#include "ingest/sources/input_rules.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/remote/retry.hpp"

namespace freshet::iceberg {
namespace {

constexpr size_t metastores_max = 16;

struct metastore_address {
  std::string host;
  std::string host_and_port;
};

/// No error repeats the URI, which may hold a password.
result<metastore_address> parse_metastore_address(std::string_view text, const input_settings& allowed) {
  const auto uri = boost::urls::parse_uri(trimmed(text));
  if (!uri || !equals_ignoring_case(uri->scheme(), "thrift") || uri->encoded_host().empty() ||
      uri->has_userinfo() || uri->encoded_target().size() > 1 || uri->has_fragment() ||
      (uri->has_port() && uri->port_number() == 0))
    return fail(errc::invalid_input, "give thrift://host:port, or several of those with commas between them");
  const std::string host = ascii_lower(uri->encoded_host());
  const std::string port = std::to_string(uri->has_port() ? uri->port_number() : 9083);
  TRY(check_host(allowed, host, port));
  return metastore_address{.host = host, .host_and_port = host + ":" + port};
}

result<json::value> ask_metastore(const metastore_address& address, const metastore_options& options,
                                  const table_name& name, const metadata_access& access) {
  metastore_socket socket(access.config.inputs, access.stop);
  TRY(socket.connect(address.host_and_port));
  metastore_wire_ptr wire = open_plain_wire(socket, options.framed);
  if (options.kerberos) {
    TRY_SET(const kerberos_peer peer, options.peer_at(address.host));
    TRY_SET(wire, open_kerberos_wire(socket, peer, access.stop));
  }
  socket.allow(options.patience);
  if (!options.kerberos && options.names_user)
    TRY(name_metastore_user(*wire, hadoop_user(options.identity)));
  return get_table_parameters(*wire, options.catalog, name.space, name.table);
}

/// One round: the first to answer decides. There is another only if none of them took all its time.
result<json::value> ask_metastores(const std::vector<metastore_address>& addresses,
                                   const metastore_options& options, const table_name& name,
                                   const metadata_access& access) {
  std::vector<std::string> problems;
  errc code = errc::unavailable;
  for (const metastore_address& address : addresses) {
    auto parameters = ask_metastore(address, options, name, access);
    if (parameters)
      return parameters;
    problems.push_back(fmt::format("thrift://{}: {}", address.host_and_port, parameters.error().message));
    if (parameters.error().code != errc::unavailable)
      code = parameters.error().code;
    if (code != errc::unavailable && code != errc::timeout)
      break;
  }
  return fail(code, "{}", fmt::join(problems, "; "));
}

result<table_document> find_in_hive(const std::vector<metastore_address>& addresses, const table_name& name,
                                    const metadata_access& access) {
  TRY_SET(const metastore_options options, metastore_options::complete(access.properties, access.config));
  TRY_SET(const json::value found, with_retries(first_tries_max, access.stop, [&] {
            return ask_metastores(addresses, options, name, access);
          }));
  return read_registered_table(json_node(found), access);
}

}  // namespace

result<table_finder> parse_hive_catalog(const catalog_fields& fields) {
  const json_node uris = fields.node["catalogUri"];
  TRY_SET(const std::string listed, uris.text(""));
  std::vector<metastore_address> addresses;
  for (const auto text : std::views::split(listed, ',')) {
    TRY_SET(addresses.emplace_back(),
            naming(uris.path(), parse_metastore_address(std::string_view(text), fields.config.inputs)));
  }
  if (addresses.empty() || addresses.size() > metastores_max)
    return uris.refuse(fmt::format("give 1 to {} URIs such as thrift://host:9083", metastores_max));
  TRY(metastore_options::parse(fields.properties, fields.config));
  return std::bind_front(find_in_hive, std::move(addresses));
}

}  // namespace freshet::iceberg
