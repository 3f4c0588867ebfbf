#include "query/nested/nested_field.hpp"

#include <memory>
#include <utility>

#include "query/nested/document.hpp"
#include "query/nested/path_column.hpp"
#include "segment/column_builder.hpp"

namespace freshet {
namespace {

struct field_spec {
  std::string column;
  nested_path path;
  /// Whether objects and booleans are kept as they are. Otherwise it gives leaves alone.
  bool whole = false;
  bool typed = false;  ///< Whether it has an `expectedType`.
};

class bound_field final : public bound_expression {
public:
  bound_field(field_spec spec, value_type type) : spec_(std::move(spec)), type_(type) {}

  value_type type() const override { return type_; }
  bool untyped() const { return !spec_.typed && !spec_.path.empty(); }

  result<column_ptr> evaluate(const expression_input& block,
                              std::span<const uint32_t> wanted) const override {
    TRY_SET(auto found, read_at_path(block, spec_.column, spec_.path, wanted));
    if (spec_.whole || found->kind != cell_kind::tagged)
      return found;
    column_builder builder;
    byte_buffer leaf;
    const row_list cells = found->cells_by_row(wanted);
    for (size_t place = 0; place < wanted.size(); ++place) {
      if (cells[place] == column::no_cell)
        continue;
      leaf.clear();
      write_leaf(cell_writer(leaf), cell_view(found->text(cells[place])));
      builder.add_cell(wanted[place], cell_view(leaf.data()));
    }
    return builder.finish(block.rows());
  }

private:
  field_spec spec_;
  value_type type_;
};

class nested_field final : public expression {
public:
  explicit nested_field(field_spec spec) : spec_(std::move(spec)) {}

  std::vector<std::string> inputs() const override { return {spec_.column}; }

  result<bound_expression_ptr> bind(const column_types& types) const override {
    const value_type leaves = spec_.path.empty() ? types(spec_.column) : value_type::string;
    return std::make_shared<bound_field>(spec_, spec_.whole ? value_type::json : leaves);
  }

private:
  field_spec spec_;
};

result<path_step> parse_path_part(const json_node& part) {
  TRY(part.expect_object());
  TRY_SET(const bool is_key, part["type"].choice<bool>({{"field", true}, {"arrayElement", false}}));
  if (is_key)
    return part["field"].text();
  return part["index"].integer();
}

result<nested_path> parse_field_path(const json_node& node) {
  const json_node parts = node["pathParts"];
  if (node["path"].given() == parts.given())
    return node["path"].refuse("give either path or pathParts");
  if (!parts.given()) {
    TRY_SET(const auto text, node["path"].text());
    TRY_SET(const bool jq, node["useJqSyntax"].flag(false));
    return node["path"].blame(jq ? parse_jq_path(text) : parse_json_path(text));
  }
  if (const auto* list = parts.value().if_array(); list != nullptr && list->size() > json_depth_max)
    return parts.refuse(fmt::format("a path has at most {} steps", json_depth_max), errc::over_limit);
  TRY_SET(const auto elements, parts.elements());
  nested_path path;
  for (const auto& part : elements) {
    TRY_SET(path.emplace_back(), parse_path_part(part));
  }
  return path;
}

}  // namespace

result<expression_ptr> parse_nested_field(const json_node& node) {
  field_spec spec;
  TRY_SET(spec.column, node["columnName"].text());
  TRY_SET(spec.path, parse_field_path(node));
  TRY_SET(spec.whole, node["processFromRaw"].flag(false));
  const auto expected = type_named(node["expectedType"].text().value_or(""));
  spec.typed = expected.has_value();
  spec.whole = spec.whole || (expected && element_type(*expected) == value_type::json);
  return std::make_shared<nested_field>(std::move(spec));
}

bool is_nested_field(const bound_expression& values) {
  return dynamic_cast<const bound_field*>(&values) != nullptr;
}

bool is_untyped_field(const bound_expression& values) {
  const auto* field = dynamic_cast<const bound_field*>(&values);
  return field != nullptr && field->untyped();
}

}  // namespace freshet
