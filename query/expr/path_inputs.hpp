#pragma once

#include <vector>

#include "query/expr/frame.hpp"
#include "query/expr/syntax.hpp"

namespace freshet::expr::core {

/// Where `json_value` or `json_query` takes a fixed path from a column of documents, that path becomes an
/// input of its own, which a segment can read without the documents. Empty if the term has no such call.
std::optional<term> with_path_inputs(const term& root, std::vector<input_column>& inputs);

/// The input at a path that the term gives unchanged, wherever its cells already have the term's type.
const input_column* passed_path_input(const term& root, std::span<const input_column> inputs);

}  // namespace freshet::expr::core
