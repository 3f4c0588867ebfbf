#include "query/expr/path_inputs.hpp"

#include <algorithm>

namespace freshet::expr::core {
namespace {

bool calls_function(const term& call, std::string_view name) {
  return call.does == form::function && call.called->definition.name == name;
}

/// Empty unless it is such a call. A bad path is left for the function to refuse.
nested_path fixed_path_of(const term& call, std::span<const input_column> inputs) {
  if (!calls_function(call, "json_value") && !calls_function(call, "json_query"))
    return {};
  const term& documents = call.operands[0];
  const term& path = call.operands[1];
  if (documents.does != form::column || inputs[documents.number].type != value_type::json ||
      path.does != form::literal || cell_view(path.cell->data()).tag() != cell_tag::string)
    return {};
  return parse_json_path(cell_view(path.cell->data()).as_text()).value_or(nested_path());
}

bool takes_fixed_path(const term& source, std::span<const input_column> inputs) {
  return !fixed_path_of(source, inputs).empty() ||
         std::ranges::any_of(source.operands,
                             [&](const term& inner) { return takes_fixed_path(inner, inputs); });
}

void move_paths_to_inputs(term& changed, std::vector<input_column>& inputs) {
  for (term& operand : changed.operands)
    move_paths_to_inputs(operand, inputs);
  nested_path path = fixed_path_of(changed, inputs);
  if (path.empty())
    return;
  input_column added = inputs[changed.operands[0].number];
  added.path = std::move(path);
  changed.operands[0].number = static_cast<uint32_t>(inputs.size());
  inputs.push_back(std::move(added));
  auto whole = std::make_shared<byte_buffer>();
  cell_writer(*whole).add_text("$");
  changed.operands[1].cell = std::move(whole);
}

}  // namespace

std::optional<term> with_path_inputs(const term& root, std::vector<input_column>& inputs) {
  if (!takes_fixed_path(root, inputs))
    return std::nullopt;
  term changed = root;
  move_paths_to_inputs(changed, inputs);
  return changed;
}

const input_column* passed_path_input(const term& root, std::span<const input_column> inputs) {
  // SQL's JSON_VALUE is json_text(json_value(...)), unless it has RETURNING.
  const term& call = calls_function(root, "json_text") ? root.operands[0] : root;
  const bool casts_twice = &call != &root && call.operands.size() > 2;
  if (!calls_function(call, "json_value") || casts_twice || call.operands[0].does != form::column)
    return nullptr;
  const input_column& input = inputs[call.operands[0].number];
  return input.path.empty() ? nullptr : &input;
}

}  // namespace freshet::expr::core
