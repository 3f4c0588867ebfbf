#pragma once

#include <string>

#include "base/json_node.hpp"
#include "base/time/period.hpp"

/// Kinds of field that several parts of a spec have.
namespace freshet {

inline constexpr size_t id_bytes_max = 255;

/// The name of a datasource or a supervisor, by Druid's rules.
result<std::string> parse_id(const json_node& node);

/// Text that is not empty.
result<std::string> parse_name(const json_node& node);

/// ISO 8601 text, or a number of milliseconds. Empty if absent.
result<std::optional<period>> parse_optional_period(const json_node& node);

/// A field, or else its older name.
json_node either_field(const json_node& parent, std::string_view name, std::string_view older);

/// Fails if the field is given and is not an object.
result<> expect_optional_object(const json_node& node);

/// Fails with `errc::unsupported`, unless the field is absent or is an empty array or object.
result<> refuse_content(const json_node& node, std::string_view way_out);

}  // namespace freshet
