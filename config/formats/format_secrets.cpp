#include "config/formats/format_secrets.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "config/consumer_properties.hpp"
#include "config/restore_members.hpp"

namespace freshet {
namespace {

constexpr std::array<std::string_view, 3> decoder_address_keys{"url", "urls", "descriptor"};

/// A URL gets its user and password back only if all else in it is as stored.
result<bool> restore_url_secrets(json::value& submitted, const json::value& stored, const std::string& path) {
  if (!json_text(submitted).contains(secret_mask))
    return false;
  json::value shown = stored;
  const auto mask = [](json::value& urls) {
    if (urls.is_string())
      urls = masked_urls(urls.get_string());
  };
  mask(shown);
  if (shown.is_array())
    std::ranges::for_each(shown.get_array(), mask);
  if (submitted != shown)
    return fail(errc::invalid_input,
                "{} is masked, and differs from the stored spec: give the real secrets for the new address",
                path);
  submitted = stored;
  return true;
}

result<bool> restore_decoder_secrets(json::value& submitted, const json_node& stored,
                                     const std::string& path) {
  const auto restore = [&](std::string_view key, json::value& member,
                           const std::string& place) -> result<bool> {
    if (key == "config" || key == "headers")
      return restore_secrets(member, stored[key], place);
    if (std::ranges::contains(decoder_address_keys, key))
      return restore_url_secrets(member, stored[key].value(), place);
    return false;
  };
  TRY_SET(const bool restored, restore_members(submitted, path, restore));
  // Otherwise whoever may edit a spec could learn its secrets, by pointing it at a registry of their own.
  const auto moved = [&](std::string_view key) {
    return json_node(submitted)[key].value() != stored[key].value();
  };
  if (restored && std::ranges::any_of(decoder_address_keys, moved))
    return fail(
        errc::invalid_input,
        "{} has masked secrets, but its URL differs from the stored spec: give the real secrets for the "
        "new address",
        path);
  return restored;
}

/// Every field of the format that an echo may mask.
void add_format_secrets(const format_spec& spec, json::array& into) {
  const auto add = [&](const auto& kind) {
    if constexpr (requires { kind.registry; }) {
      if (kind.registry)
        into.push_back(
            json::value_from(std::tie(kind.registry->urls, kind.registry->headers, kind.registry->config)));
    }
    if constexpr (requires { kind.location; })
      into.push_back(json::value_from(kind.location));
  };
  std::visit(add, spec.kind);
  if (const auto* envelope = std::get_if<envelope_spec>(&spec.kind)) {
    add_format_secrets(*envelope->value, into);
    if (envelope->key)
      add_format_secrets(*envelope->key, into);
  }
}

}  // namespace

result<bool> restore_format_secrets(json::value& submitted, const json_node& stored,
                                    const std::string& path) {
  const auto restore = [&](std::string_view key, json::value& member,
                           const std::string& place) -> result<bool> {
    if (key == "valueFormat" || key == "keyFormat")
      return restore_format_secrets(member, stored[key], place);
    if (key == "avroBytesDecoder" || key == "protoBytesDecoder")
      return restore_decoder_secrets(member, stored[key], place);
    return false;
  };
  return restore_members(submitted, path, restore);
}

bool same_secrets(const format_spec& left, const format_spec& right) {
  json::array lefts;
  json::array rights;
  add_format_secrets(left, lefts);
  add_format_secrets(right, rights);
  return lefts == rights;
}

}  // namespace freshet
