#include "config/spec_fields.hpp"

#include "base/time/calendar.hpp"

namespace freshet {
namespace {

/// Control characters, and those beyond U+FFFF, which take four bytes.
bool has_control_or_astral(std::string_view text) {
  unsigned char previous = 0;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < 0x20 || byte == 0x7F || byte >= 0xF0 || (previous == 0xC2 && byte < 0xA0))
      return true;
    previous = byte;
  }
  return false;
}

}  // namespace

result<std::string> parse_id(const json_node& node) {
  TRY_SET(std::string id, parse_name(node));
  if (id.size() > id_bytes_max)
    return node.refuse(fmt::format("give a name of at most {} bytes", id_bytes_max), errc::over_limit);
  if (id.starts_with('.'))
    return node.refuse("give a name that does not start with '.'");
  if (id.contains('/'))
    return node.refuse("give a name without '/'");
  if (has_control_or_astral(id))
    return node.refuse(
        "give a name without tabs, line breaks, control characters or characters beyond U+FFFF");
  return id;
}

result<std::string> parse_name(const json_node& node) {
  TRY_SET(std::string name, node.text(""));
  if (name.empty())
    return node.refuse("give a name");
  return name;
}

result<std::optional<period>> parse_optional_period(const json_node& node) {
  if (!node.given())
    return std::nullopt;
  if (!node.value().is_number()) {
    TRY_SET(const std::string text, node.text());
    return node.blame(parse_period(text));
  }
  TRY_SET(const int64_t length, node.integer_from(0));
  return node.blame(parse_period(fmt::format("PT{}.{:03}S", length / ms_per_second, length % ms_per_second)));
}

json_node either_field(const json_node& parent, std::string_view name, std::string_view older) {
  return parent[parent[name].given() || !parent[older].given() ? name : older];
}

result<> expect_optional_object(const json_node& node) {
  return node.given() ? node.expect_object() : result<>();
}

result<> refuse_content(const json_node& node, std::string_view way_out) {
  if (!node.given() || node.value() == json::array() || node.value() == json::object())
    return {};
  return node.refuse(fmt::format("Freshet does not support this; {}", way_out), errc::unsupported);
}

}  // namespace freshet
