#include "config/consumer_properties.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/caller.hpp"
#include "base/text.hpp"
#include "config/restore_members.hpp"
#include "config/spec_fields.hpp"

namespace freshet {
namespace {

using property_map = std::map<std::string, std::string>;

constexpr std::string_view dynamic_provider_key = "druid.dynamic.config.provider";

/// Like `json_node::expect_object`, but text that stands in the object's place is not quoted.
result<const json::object*> members_of(const json_node& node) {
  if (const auto* members = node.value().if_object())
    return members;
  return fail(errc::invalid_input, "{} is {}: give an object of property names and values", node.path(),
              node.given() ? "not an object" : "missing");
}

result<std::string> environment_value(const json_node& node) {
  TRY_SET(const std::string variable, parse_name(node));
  TRY(require_server_admin(node.path() + ", which reads the server's environment,"));
  // This is safe on any thread, as nothing in the server changes its environment.
  if (const char* value = std::getenv(variable.c_str()))
    return value;
  return node.refuse("the server has no such environment variable; set it and restart the server");
}

/// A scalar, or a password provider.
result<std::string> property_value(const json_node& node) {
  if (node.value().is_array())
    return node.refuse("give text, with commas between the items");
  if (!node.value().is_object())
    return node.text();
  TRY_SET(const bool from_environment,
          node["type"].choice<bool>({{"environment", true}, {"default", false}}, false));
  return from_environment ? environment_value(node["variable"]) : node["password"].text();
}

result<> read_properties(const json_node& node, result<std::string> (*read)(const json_node&),
                         property_map& into) {
  TRY_SET(const json::object* members, members_of(node));
  for (const auto& member : *members) {
    if (member.key() == dynamic_provider_key || member.value().is_null())
      continue;
    TRY_SET(into[member.key()], read(node[member.key()]));
  }
  return {};
}

result<> read_dynamic_provider(const json_node& node, property_map& into) {
  TRY(members_of(node));
  TRY_SET(const bool from_environment,
          node["type"].choice<bool>({{"environment", true}, {"mapString", false}}, false));
  return from_environment ? read_properties(node["variables"], environment_value, into)
                          : read_properties(node["config"], property_value, into);
}

bool names_a_secret(std::string_view name) {
  constexpr std::array<std::string_view, 5> parts{"password", "passphrase", "secret", "jaas", "user.info"};
  constexpr std::array<std::string_view, 5> endings{"key", "key.pem", "token", "credentials",
                                                    "oauthbearer.config"};
  const std::string lower = ascii_lower(name);
  return std::ranges::any_of(parts, [&](std::string_view part) { return lower.contains(part); }) ||
         std::ranges::any_of(endings, [&](std::string_view ending) { return lower.ends_with(ending); });
}

/// An environment provider holds only the names of variables, which are no secret.
void mask_secrets_in(json::value& value, bool secret) {
  if (auto* members = value.if_object()) {
    for (auto& member : *members)
      if (member.key() != "type" && member.key() != "variable" && member.key() != "variables")
        mask_secrets_in(member.value(), secret || names_a_secret(member.key()));
  } else if (auto* elements = value.if_array()) {
    for (auto& element : *elements)
      mask_secrets_in(element, secret);
  } else if (secret && !value.is_null()) {
    value = secret_mask;
  }
}

}  // namespace

result<std::string> parse_password(const json_node& node) {
  if (node.value().is_array() || node["password"].value().is_structured())
    return fail(errc::invalid_input, "{} must be text or a password provider", node.path());
  return property_value(node);
}

result<property_map> parse_properties(const json_node& node) {
  property_map properties;
  TRY(read_properties(node, property_value, properties));
  if (node[dynamic_provider_key].given())
    TRY(read_dynamic_provider(node[dynamic_provider_key], properties));
  for (const auto& [name, value] : properties)
    if (name.ends_with(".location") && !value.empty())
      TRY(require_server_admin(
          fmt::format("{}.{}, which names a file of the server's,", node.path(), excerpt(name))));
  return properties;
}

result<property_map> parse_consumer_properties(const json_node& node) {
  TRY_SET(property_map properties, parse_properties(node));
  if (trimmed(properties["bootstrap.servers"]).empty())
    return node["bootstrap.servers"].refuse("give the brokers, such as localhost:9092");
  return properties;
}

json::value with_values_masked(json::value value) {
  mask_secrets_in(value, true);
  return value;
}

json::value with_secrets_masked(json::value value) {
  mask_secrets_in(value, false);
  return value;
}

result<bool> restore_secrets(json::value& submitted, const json_node& stored, const std::string& path) {
  if (const auto* text = submitted.if_string(); text != nullptr && *text == secret_mask) {
    if (!stored.given())
      return fail(errc::invalid_input, "{} is masked, and no stored spec has it: give the real value", path);
    submitted = stored.value();
    return true;
  }
  return restore_members(submitted, path,
                         [&](std::string_view key, json::value& member, const std::string& place) {
                           return restore_secrets(member, stored[key], place);
                         });
}

}  // namespace freshet
