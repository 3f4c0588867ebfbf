#pragma once

#include <memory>

#include "base/json_node.hpp"
#include "query/table/table_schema.hpp"

namespace freshet {

/// A table scan's filter, held against what the catalog knows of each segment. It opens none.
class file_pruner {
public:
  virtual ~file_pruner() = default;

  /// Null if no row of the entry can pass. Else the native filter that a reader must still apply:
  /// `{"type": "true"}` if every visible row passes. Entries with the same residual share it.
  virtual result<std::shared_ptr<const json::value>> residual(const view_entry& entry) const = 0;
};

/// For one thread at a time. An absent filter keeps every row.
result<std::unique_ptr<const file_pruner>> make_file_pruner(const json_node& filter);

}  // namespace freshet
