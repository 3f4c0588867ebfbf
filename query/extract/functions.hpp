#pragma once

#include "base/json_node.hpp"
#include "query/extract/per_value.hpp"

namespace freshet {

/// An `extractionFn` of any type.
result<value_change> parse_extraction_function(const json_node& node);

// Each of these reads one type, whatever the node's `type` says.
result<value_change> parse_time_format_extraction(const json_node& node);
result<value_change> parse_time_extraction(const json_node& node);

/// The `lookup` dimension spec, with a table inline or by `name`.
result<value_change> parse_lookup_dimension(const json_node& node);

/// Null stays null, and `change(std::string_view)` maps the rest.
template <class Change>
value_change unless_null(Change change) {
  return [change = std::move(change)](nullable_view value, bool) -> result<nullable_text> {
    if (!value)
      return std::nullopt;
    return change(*value);
  };
}

}  // namespace freshet
