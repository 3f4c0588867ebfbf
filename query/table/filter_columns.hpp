#pragma once

#include <string>
#include <vector>

#include "base/json_node.hpp"
#include "query/table/table_schema.hpp"

namespace freshet {

/// A native filter, with its columns spelled as in a schema.
struct resolved_filter {
  json::value filter;
  std::vector<std::string> columns;  ///< Those that it reads, each once.
};

/// A column that the schema lacks, or has in several letter cases, is an error that names the nearest.
result<resolved_filter> resolve_filter(const json_node& filter, const table_schema& schema,
                                       bool case_sensitive);

/// The field of this name, with the same errors.
result<const table_field*> find_field(const table_schema& schema, std::string_view name, bool case_sensitive);

}  // namespace freshet
