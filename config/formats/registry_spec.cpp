#include "config/formats/registry_spec.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>

#include <boost/url/parse.hpp>

#include "base/text.hpp"
#include "config/consumer_properties.hpp"
#include "config/masked_address.hpp"

namespace freshet {
namespace {

constexpr size_t registry_urls_max = 16;

constexpr auto registry_properties = std::to_array<std::string_view>(
    {"basic.auth.credentials.source", "basic.auth.user.info", "bearer.auth.credentials.source",
     "bearer.auth.token", "ssl.endpoint.identification.algorithm", "ssl.key.password",
     "ssl.keystore.certificate.chain", "ssl.keystore.key", "ssl.keystore.location", "ssl.keystore.password",
     "ssl.truststore.certificates", "ssl.truststore.location", "ssl.truststore.password",
     // These only tune the Java client.
     "http.connect.timeout.ms", "http.read.timeout.ms", "max.retries", "retries.max.wait.ms",
     "retries.wait.ms", "ssl.keystore.type", "ssl.protocol", "ssl.truststore.type"});

bool is_registry_url(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  return url &&
         (url->scheme_id() == boost::urls::scheme::http || url->scheme_id() == boost::urls::scheme::https) &&
         !url->encoded_host().empty() && !url->has_query() && !url->has_fragment();
}

/// The value may hold a password, so no error shows it.
result<> add_registry_urls(const json_node& node, std::vector<std::string>& urls) {
  const std::string text = node.text().value_or("");
  for (const auto part : std::views::split(text.empty() ? std::string_view(" ") : text, ',')) {
    const std::string_view url = trimmed(std::string_view(part));
    if (!is_registry_url(url))
      return fail(
          errc::invalid_input,
          "{} is not a registry's URL: give one such as http://localhost:8081, with no query, and with "
          "any password percent-encoded",
          node.path());
    urls.emplace_back(url.substr(0, url.find_last_not_of('/') + 1));
  }
  return {};
}

result<> read_registry_urls(const json_node& decoder, registry_spec& spec) {
  const json_node one = decoder["url"];
  const json_node several = decoder["urls"];
  if (several.given() && !several.value().is_array())
    return fail(errc::invalid_input, "{} is not an array: give an array of URLs", several.path());
  TRY_SET(const auto listed, several.elements());
  if (one.given() == !listed.empty())
    return fail(errc::invalid_input, "{} has {}: give one of the two", decoder.path(),
                one.given() ? "both url and urls" : "neither url nor urls");
  json::array shown;
  for (const json_node& node : one.given() ? std::vector{one} : listed) {
    TRY(add_registry_urls(node, spec.urls));
    shown.emplace_back(masked_urls(node.value().get_string()));
  }
  if (spec.urls.size() > registry_urls_max)
    return fail(errc::over_limit, "{} has {} URLs, and the limit is {}", decoder.path(), spec.urls.size(),
                registry_urls_max);
  spec.shown[one.given() ? "url" : "urls"] = one.given() ? shown.front() : json::value(shown);
  return {};
}

result<> read_registry_headers(const json_node& node, registry_spec& spec) {
  TRY_SET(spec.headers, parse_properties(node));
  for (const auto& [name, value] : spec.headers) {
    if (!is_header_name(name))  // It may be a whole header line, with its secret.
      return fail(errc::invalid_input,
                  "{} has a name that no header can have: use letters, digits and dashes", node.path());
    if (has_control_character(value))
      return fail(errc::invalid_input, "{}.{} has a line break or a control character: remove it",
                  node.path(), excerpt(name));
  }
  spec.shown["headers"] = with_values_masked(node.value());
  return {};
}

result<> check_registry_property(const std::string& path, std::string_view name, std::string_view value) {
  const auto refuse_unless = [&](bool known, std::string_view way_out) -> result<> {
    if (known)
      return {};
    return fail(errc::unsupported, "{} is '{}', which is not supported: give {}", path, excerpt(value),
                way_out);
  };
  if (!std::ranges::contains(registry_properties, name))
    return fail(errc::unsupported,
                "{} is not supported: remove it, or see docs/formats/avro.md for those that are", path);
  if (name == "basic.auth.credentials.source")
    return refuse_unless(value == "URL" || value == "USER_INFO", "URL or USER_INFO");
  if (name == "bearer.auth.credentials.source")
    return refuse_unless(value == "STATIC_TOKEN", "STATIC_TOKEN");
  if (name == "ssl.endpoint.identification.algorithm")
    return refuse_unless(value.empty() || equals_ignoring_case(value, "https"),
                         "https, or empty text for no check");
  if (!name.starts_with("ssl.") && has_control_character(value))
    return fail(errc::invalid_input, "{} has a line break or a control character: remove it", path);
  return {};
}

result<> read_registry_config(const json_node& node, registry_spec& spec) {
  constexpr std::string_view prefix = "schema.registry.";
  TRY_SET(const auto given, parse_properties(node));
  for (const auto& [full_name, value] : given) {
    const std::string name = full_name.substr(full_name.starts_with(prefix) ? prefix.size() : 0);
    TRY(check_registry_property(fmt::format("{}.{}", node.path(), excerpt(full_name)), name, value));
    spec.config[name] = value;
  }
  spec.shown["config"] = with_secrets_masked(node.value());
  return {};
}

}  // namespace

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char one) { return one < ' ' && one != '\t'; });
}

bool is_header_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char one) {
    return std::isalnum(one) != 0 || one == '-' || one == '_' || one == '.';
  });
}

result<registry_spec> parse_registry_spec(const json_node& decoder) {
  registry_spec spec;
  spec.path = decoder.path();
  spec.shown["type"] = "schema_registry";
  TRY(read_registry_urls(decoder, spec));
  TRY_SET(spec.capacity, decoder["capacity"].integer_from(1, spec.capacity));
  spec.shown["capacity"] = spec.capacity;
  if (decoder["config"].given())
    TRY(read_registry_config(decoder["config"], spec));
  if (decoder["headers"].given())
    TRY(read_registry_headers(decoder["headers"], spec));
  return spec;
}

json::object echo(const registry_spec& spec) {
  return spec.shown;
}

std::string masked_urls(std::string_view urls) {
  std::string masked;
  for (const auto part : std::views::split(urls, ',')) {
    const std::string url = with_user_masked(std::string(std::string_view(part)));
    masked.append(part.begin() == urls.begin() ? "" : ",").append(url);
  }
  return masked;
}

}  // namespace freshet
