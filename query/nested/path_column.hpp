#pragma once

#include "query/expr/expression.hpp"
#include "query/nested/path.hpp"

namespace freshet {

/// What lies at a path in each document of a column, as `expression_input::read` gives a column.
/// Where a segment stores that path apart, no document is put together.
result<column_ptr> read_at_path(const expression_input& block, std::string_view name, const nested_path& path,
                                std::span<const uint32_t> wanted);

}  // namespace freshet
