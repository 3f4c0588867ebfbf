#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <re2/re2.h>

#include "base/text.hpp"
#include "ingest/sources/objects/s3_client.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/secrets.hpp"
#include "ingest/sources/web_address.hpp"

namespace freshet {
namespace {

result<object_name> locate_in_s3(std::string_view location) {
  // It becomes part of a host's name or of a path.
  static const RE2 bucket("[A-Za-z0-9][A-Za-z0-9._-]{0,254}");
  TRY_SET(object_name name, split_location(location, {"s3", "s3a", "s3n"}));
  if (!RE2::FullMatch(name.bucket, bucket))
    return fail(errc::invalid_input,
                "a bucket's name has only letters, digits, dots, dashes and underscores");
  return name;
}

/// No error of it shows an object or a URL, which may hold secrets.
class s3_spec_reader {
public:
  s3_spec_reader(const json_node& node, const settings& config) : node_(node), config_(config) {}

  result<file_store_ptr> read() {
    for (const std::string_view group : {"endpointConfig", "clientConfig", "proxyConfig", "properties"})
      if (node_[group].given() && !node_[group].value().is_object())
        return fail(errc::invalid_input, "{} must be an object", node_[group].path());
    TRY(read_client());
    TRY(read_endpoint());
    TRY(read_proxy());
    TRY(read_properties());
    choices_.route.forbidden = config_.inputs.link_local ? nullptr : is_link_local;
    s3_client_options client{.route = route()};
    // A bucket cannot go before a name such as `localhost`.
    const bool bare_host = !client.route.endpoint.empty() && !client.route.endpoint.contains('.');
    client.path_style = path_style_.value_or(config_.s3.path_style || bare_host);
    client.withhold_token = choices_.keys.access_key.empty() && !is_private(client.route.endpoint);
    TRY_SET(client.access, make_aws_access(choices_, config_));
    const auto s3 = make_s3_client(std::move(client));
    return make_object_store({.echo = std::move(echo_),
                              .locate = locate_in_s3,
                              .secrets = std::move(secrets_),
                              .client = s3,
                              .writer = s3});
  }

private:
  aws_route route() const {
    const aws_route& chosen = choices_.route;
    return {.endpoint = chosen.endpoint.empty() ? server_s3_endpoint(config_.s3) : chosen.endpoint,
            .proxy = chosen.proxy.empty() ? config_.s3.proxy : chosen.proxy,
            .forbidden = chosen.endpoint.empty() && chosen.proxy.empty() ? nullptr : chosen.forbidden};
  }

  /// Whether only Amazon and the hosts that the server names can read the requests.
  bool is_private(const std::string& endpoint) const {
    const bool encrypted = !ascii_lower(endpoint).starts_with("http:");
    const bool known = endpoint == server_s3_endpoint(config_.s3) ||
                       endpoint == server_sts_endpoint(config_.s3) || (encrypted && is_amazon_s3(endpoint));
    return known && (encrypted || choices_.route.proxy.empty());
  }

  void show(std::string_view group, std::string_view field, json::value value) {
    if (!node_[group][field].given())
      return;
    json::value& shown = echo_[group];
    (shown.is_null() ? shown.emplace_object() : shown.get_object())[field] = std::move(value);
  }

  result<std::string> text(std::string_view group, std::string_view field) {
    TRY_SET(std::string value, node_[group][field].text(""));
    show(group, field, json::string(value));
    return value;
  }

  result<std::string> secret(std::string_view group, std::string_view field) {
    const json_node provider = node_[group][field];
    if (!provider.given())
      return "";
    TRY_SET(std::string value, parse_secret(provider, config_.inputs));
    if (value.find_first_of(std::string_view("\r\n\0", 3)) != std::string::npos)
      return fail(errc::invalid_input, "{} must be text of one line", provider.path());
    show(group, field, masked_secret(provider));
    secrets_.push_back(value);
    return value;
  }

  result<web_address> address(const json_node& field, const std::string& url) const {
    input_settings allowed = config_.inputs;
    allowed.protocols = {"http", "https"};
    TRY_SET(web_address parsed, naming(field.path(), web_address::parse(url, allowed)));
    if (parsed.has_user || !parsed.query.empty())
      return fail(errc::invalid_input, "{} must have no user, password or query", field.path());
    return parsed;
  }

  result<> read_client() {
    const json_node group = node_["clientConfig"];
    TRY_SET(protocol_,
            group["protocol"].choice<std::string_view>({{"http", "http"}, {"https", "https"}}, "https"));
    show("clientConfig", "protocol", json::string(protocol_));
    for (const std::string_view field : {"disableChunkedEncoding", "enablePathStyleAccess",
                                         "forceGlobalBucketAccessEnabled", "crossRegionAccessEnabled"}) {
      TRY_SET(const bool value, group[field].flag(false));
      show("clientConfig", field, value);
      if (field == "enablePathStyleAccess" && group[field].given())
        path_style_ = value;
    }
    return {};
  }

  result<> read_endpoint() {
    const json_node group = node_["endpointConfig"];
    TRY_SET(choices_.region, text("endpointConfig", "signingRegion"));
    if (!choices_.region.empty() && !is_region_name(choices_.region))
      return group["signingRegion"].refuse("give a name such as us-east-1");
    TRY_SET(const std::string url, text("endpointConfig", "url"));
    if (url.empty())
      return {};
    TRY_SET(const web_address endpoint,
            address(group["url"], url.contains("://") ? url : fmt::format("{}://{}", protocol_, url)));
    choices_.route.endpoint = endpoint.name();
    if (choices_.route.endpoint.ends_with('/'))
      choices_.route.endpoint.pop_back();
    return {};
  }

  result<> read_proxy() {
    const json_node group = node_["proxyConfig"];
    TRY_SET(const std::string host, text("proxyConfig", "host"));
    TRY_SET(const std::string user, text("proxyConfig", "username"));
    TRY_SET(const std::string password, secret("proxyConfig", "password"));
    TRY_SET(const int64_t port, group["port"].integer(-1));  // Druid writes -1 for none.
    show("proxyConfig", "port", port);
    if (port < -1 || port > UINT16_MAX)
      return group["port"].refuse("give a port from 1 to 65535");
    if (host.empty())
      return {};
    const std::string url = (host.contains("://") ? "" : "http://") + host;
    TRY_SET(const web_address proxy,
            address(group["host"], port > 0 ? fmt::format("{}:{}", url, port) : url));
    if (proxy.encoded_path != "/")
      return group["host"].refuse("give a host with no path");
    const auto escaped = [](std::string_view part) {
      return boost::urls::encode(part, boost::urls::unreserved_chars);
    };
    choices_.route.proxy = proxy.origin;
    if (!user.empty())
      choices_.route.proxy.insert(proxy.origin.find("//") + 2,
                                  fmt::format("{}:{}@", escaped(user), escaped(password)));
    return {};
  }

  result<> read_properties() {
    const json_node group = node_["properties"];
    aws_credentials& keys = choices_.keys;
    TRY_SET(keys.access_key, secret("properties", "accessKeyId"));
    TRY_SET(keys.secret_key, secret("properties", "secretAccessKey"));
    TRY_SET(keys.session_token, secret("properties", "sessionToken"));
    if (keys != aws_credentials() && (keys.access_key.empty() || keys.secret_key.empty()))
      return fail(errc::invalid_input, "{} must have both accessKeyId and secretAccessKey, or no keys at all",
                  group.path());
    TRY_SET(choices_.role_arn, text("properties", "assumeRoleArn"));
    TRY_SET(choices_.external_id, text("properties", "assumeRoleExternalId"));
    return {};
  }

  const json_node& node_;
  const settings& config_;
  json::object echo_{{"type", "s3"}};
  std::vector<std::string> secrets_;
  aws_choices choices_;
  std::string_view protocol_;
  std::optional<bool> path_style_;
};

}  // namespace

result<file_store_ptr> parse_s3_store(const json_node& node, const settings& config) {
  return s3_spec_reader(node, config).read();
}

}  // namespace freshet
