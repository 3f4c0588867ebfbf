#include "query/table/filter_columns.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <set>

#include "base/text.hpp"
#include "query/filter/filter.hpp"
#include "query/text/edit_distance.hpp"

namespace freshet {
namespace {

/// Gives the name that a column is to have.
using column_renamer = std::function<result<std::string>(const std::string&)>;

/// The other filters on one column call it `dimension`.
constexpr std::array<std::string_view, 5> filters_with_column{"equals", "null", "inType", "range",
                                                              "arrayContainsElement"};

/// The place holds a name, or a dimension spec.
result<> rename_column_at(json::value& place, const column_renamer& rename) {
  if (json::object* const spec = place.if_object()) {
    const bool delegates = json_node(place)["type"].text().value_or("").ends_with("Filtered");
    return rename_column_at((*spec)[delegates ? "delegate" : "dimension"], rename);
  }
  TRY_SET(const auto name, json_node(place, "a filter's column").text());
  TRY_SET(place, rename(name));
  return {};
}

result<> check_expression_columns(const json_node& node, const column_renamer& rename) {
  TRY_SET(const auto formula, node.text().and_then(parse_expression));
  for (const std::string& name : formula->inputs()) {
    TRY_SET(const auto spelled, rename(name));
    if (spelled != name)
      return node.refuse(fmt::format(R"(an expression always minds letter case, so write "{}" for "{}")",
                                     excerpt(spelled), excerpt(name)));
  }
  return {};
}

/// Passes each column that a valid filter reads to `rename`, and writes the answer in its place.
/// An expression is not rewritten: it is an error if one of its columns gets another name.
result<> rename_filter_columns(json::value& filter, const column_renamer& rename) {
  const std::string type = json_node(filter)["type"].text().value_or("");
  if (!filter.is_object() || type == "true" || type == "false")
    return {};
  json::object& members = filter.get_object();
  if (type == "not" || type == "istrue" || type == "isfalse")
    return rename_filter_columns(members["field"], rename);
  if (type == "expression")
    return check_expression_columns(json_node(filter, "filter")["expression"], rename);
  const bool joins = type == "and" || type == "or";
  if (!joins && type != "columnComparison")
    return rename_column_at(
        members[std::ranges::contains(filters_with_column, type) ? "column" : "dimension"], rename);
  if (json::array* const parts = members[joins ? "fields" : "dimensions"].if_array())
    for (json::value& part : *parts)
      TRY(joins ? rename_filter_columns(part, rename) : rename_column_at(part, rename));
  return {};
}

}  // namespace

result<const table_field*> find_field(const table_schema& schema, std::string_view name,
                                      bool case_sensitive) {
  const auto matches = [&](const table_field& field) {
    return case_sensitive ? field.name == name : equals_ignoring_case(field.name, name);
  };
  const auto found = std::ranges::find_if(schema, matches);
  if (schema.empty())
    return fail(errc::invalid_input, "there is no column \"{}\", nor any other", excerpt(name));
  if (found == schema.end())
    return fail(errc::invalid_input, R"(there is no column "{}"; the nearest is "{}")", excerpt(name),
                excerpt(nearest_name(name, schema, &table_field::name)));
  if (!case_sensitive)
    if (const auto other = std::find_if(found + 1, schema.end(), matches); other != schema.end())
      return fail(errc::invalid_input, R"(the column "{}" may be "{}" or "{}": set caseSensitive to true)",
                  excerpt(name), excerpt(found->name), excerpt(other->name));
  return &*found;
}

result<resolved_filter> resolve_filter(const json_node& filter, const table_schema& schema,
                                       bool case_sensitive) {
  TRY(parse_filter(filter));
  resolved_filter resolved;
  resolved.filter = filter.value();
  std::map<std::string, const table_field*> fields;
  std::set<const table_field*> listed;
  TRY(rename_filter_columns(resolved.filter, [&](const std::string& name) -> result<std::string> {
    const table_field*& field = fields[name];
    if (field == nullptr) {
      TRY_SET(field, find_field(schema, name, case_sensitive));
    }
    if (listed.insert(field).second)
      resolved.columns.push_back(field->name);
    return field->name;
  }));
  return resolved;
}

}  // namespace freshet
