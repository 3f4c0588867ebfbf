#include "query/extract/functions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "query/expr/function.hpp"
#include "query/lookup/lookup_shelf.hpp"
#include "query/lookup/lookup_table.hpp"
#include "query/text/java_format.hpp"
#include "query/text/java_regex.hpp"
#include "query/text/search_spec.hpp"
#include "query/text/unicode.hpp"

namespace freshet {
namespace {

constexpr size_t cascade_steps_max = 100;

result<java_regex> parse_extraction_regex(const json_node& node) {
  TRY_SET(const auto pattern, node.text());
  return node.blame(java_regex::compile(pattern));
}

result<value_change> parse_regex_extraction(const json_node& node) {
  TRY_SET(const auto regex, parse_extraction_regex(node["expr"]));
  TRY_SET(const int64_t index, node["index"].integer_from(0, 1));
  TRY_SET(const bool replaces, node["replaceMissingValue"].flag(false));
  TRY_SET(const auto replacement, node["replaceMissingValueWith"].optional_text());
  if (index > regex.groups())
    return node["index"].refuse(
        fmt::format("the pattern has no group {}; add one, or give 0 for the whole match", index));
  return [=](nullable_view value, bool) -> result<nullable_text> {
    if (value && regex.finds(*value))
      return nullable_text(regex.group(*value, static_cast<int>(index)));
    return replaces ? replacement : nullable_text(value);
  };
}

result<value_change> parse_partial_extraction(const json_node& node) {
  TRY_SET(const auto regex, parse_extraction_regex(node["expr"]));
  return unless_null(
      [regex](std::string_view text) { return regex.finds(text) ? nullable_text(text) : std::nullopt; });
}

result<value_change> parse_search_extraction(const json_node& node) {
  TRY_SET(const auto accepts, parse_search_spec(node["query"]));
  return unless_null(
      [accepts](std::string_view text) { return accepts(text) ? nullable_text(text) : std::nullopt; });
}

result<value_change> parse_substring_extraction(const json_node& node) {
  TRY_SET(const int64_t index, node["index"].integer_from(0, 0));
  TRY_SET(const int64_t length, node["length"].integer_from(1, INT64_MAX));
  const auto start = static_cast<size_t>(index);
  return unless_null([start, end = start + static_cast<size_t>(length)](std::string_view text) {
    return start < utf16_length(text) ? nullable_text(utf16_slice(text, start, end)) : std::nullopt;
  });
}

result<value_change> parse_strlen_extraction(const json_node& /*node*/) {
  return unless_null([](std::string_view text) { return std::to_string(utf16_length(text)); });
}

result<value_change> parse_identity_extraction(const json_node& /*node*/) {
  return unless_null([](std::string_view text) { return std::string(text); });
}

template <auto Change>
result<value_change> parse_case_extraction(const json_node& node) {
  TRY_SET(const auto locale, node["locale"].text(""));
  return unless_null([locale](std::string_view text) { return Change(text, locale); });
}

result<value_change> parse_format_extraction(const json_node& node) {
  TRY_SET(const auto pattern, node["format"].text());
  if (pattern.empty())
    return node["format"].refuse("give a format such as [%s]");
  TRY_SET(const auto format, node["format"].blame(java_format::compile(pattern)));
  TRY_SET(const nullable_view for_null,
          node["nullHandling"].choice<nullable_view>(
              {{"nullString", "null"}, {"emptyString", ""}, {"returnNull", std::nullopt}},
              std::make_optional<nullable_view>("null")));
  auto change = [=](nullable_view value, bool) -> result<nullable_text> {
    value = value ? value : for_null;
    if (!value)
      return std::nullopt;
    byte_buffer cell;
    cell_writer(cell).add_text(*value);
    return format.apply(std::array{cell_view(cell.data())}, expr::value_bytes_max);
  };
  TRY(node["format"].blame(change("", false)));
  return change;
}

result<value_change> parse_bucket_extraction(const json_node& node) {
  TRY_SET(const double size, node["size"].real(1));
  TRY_SET(const double offset, node["offset"].real(0));
  if (size == 0)
    return node["size"].refuse("give a size above 0");
  return unless_null([=](std::string_view text) {
    return parse_double(trimmed(text)).transform([&](double value) {
      // The product is rounded before the sum, as in Java, so the two must not be fused.
      const volatile double steps = std::floor((value - offset) / size) * size;
      const double start = steps + offset;
      const int64_t whole = saturating_long(start);
      return static_cast<double>(whole) == start ? std::to_string(whole) : double_text(start);
    });
  });
}

result<lookup_table_ptr> parse_inline_lookup(const json_node& lookup) {
  TRY(lookup.expect_object());
  if (lookup["type"].text().value_or("") != "map")
    return lookup["type"].refuse("give map");
  return parse_lookup_map(lookup["map"]);
}

result<lookup_table_ptr> find_named_lookup(const json_node& name) {
  return name.text().and_then([&](const std::string& text) { return name.blame(lookup_scope::find(text)); });
}

result<value_change> parse_lookup_use(const json_node& node, result<lookup_table_ptr> given) {
  TRY_SET(const lookup_table_ptr table, std::move(given));
  TRY_SET(const bool retains, node["retainMissingValue"].flag(false));
  TRY_SET(const auto replacement, node["replaceMissingValueWith"].optional_text());
  if (retains && replacement)
    return node["replaceMissingValueWith"].refuse("give this or retainMissingValue, not both");
  return [=](nullable_view value, bool) -> result<nullable_text> {
    if (const nullable_view found = value ? table->find(*value) : std::nullopt)
      return nullable_text(found);
    return retains ? nullable_text(value) : replacement;
  };
}

result<value_change> parse_lookup_extraction(const json_node& node) {
  return parse_lookup_use(node, parse_inline_lookup(node["lookup"]));
}

result<value_change> parse_registered_extraction(const json_node& node) {
  return parse_lookup_use(node, find_named_lookup(node["lookup"]));
}

using extraction_parser = std::pair<std::string_view, result<value_change> (*)(const json_node&)>;

constexpr auto extraction_parsers = std::to_array<extraction_parser>({
    {"regex", parse_regex_extraction},
    {"partial", parse_partial_extraction},
    {"searchQuery", parse_search_extraction},
    {"substring", parse_substring_extraction},
    {"strlen", parse_strlen_extraction},
    {"upper", parse_case_extraction<unicode_upper>},
    {"lower", parse_case_extraction<unicode_lower>},
    {"timeFormat", parse_time_format_extraction},
    {"time", parse_time_extraction},
    {"lookup", parse_lookup_extraction},
    {"registeredLookup", parse_registered_extraction},
    {"stringFormat", parse_format_extraction},
    {"bucket", parse_bucket_extraction},
    {"identity", parse_identity_extraction},
});

std::unexpected<error> refuse_extraction_type(const json_node& node, std::string_view type) {
  if (type == "javascript")
    return node.refuse("JavaScript is not supported; use an expression", errc::unsupported);
  std::string known;
  for (const auto& parser : extraction_parsers)
    known.append(parser.first).append(", ");
  return node.refuse(fmt::format("give {}or cascade", known));
}

result<> add_extraction_steps(const json_node& node, std::vector<value_change>& steps) {
  TRY(node.expect_object());
  const std::string type = node["type"].text().value_or("");
  if (type == "cascade") {
    const json_node list = node["extractionFns"];
    if (!list.given())
      return list.refuse("give a list of extraction functions");
    TRY_SET(const auto parts, list.elements());
    for (const auto& part : parts)
      TRY(add_extraction_steps(part, steps));
    return {};
  }
  const auto* const parser = std::ranges::find(extraction_parsers, type, &extraction_parser::first);
  if (parser == extraction_parsers.end())
    return refuse_extraction_type(node["type"], type);
  if (steps.size() == cascade_steps_max)
    return node.refuse(fmt::format("a cascade takes at most {} functions", cascade_steps_max),
                       errc::over_limit);
  TRY_SET(steps.emplace_back(), parser->second(node));
  return {};
}

}  // namespace

result<value_change> parse_lookup_dimension(const json_node& node) {
  if (!node["name"].given())
    return parse_lookup_extraction(node);
  if (node["lookup"].given())
    return node["name"].refuse("give this or lookup, not both");
  return parse_lookup_use(node, find_named_lookup(node["name"]));
}

result<value_change> parse_extraction_function(const json_node& node) {
  std::vector<value_change> steps;
  TRY(add_extraction_steps(node, steps));
  if (steps.size() == 1)
    return std::move(steps.front());
  return [steps = std::move(steps)](nullable_view value, bool is_number) -> result<nullable_text> {
    nullable_text changed(value);
    for (const auto& step : steps) {
      TRY_SET(changed, step(changed, std::exchange(is_number, false)));
    }
    return changed;
  };
}

}  // namespace freshet
