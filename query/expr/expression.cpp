#include "query/expr/expression.hpp"

#include <algorithm>
#include <utility>

#include "query/cast.hpp"
#include "query/expr/binder.hpp"
#include "query/expr/path_inputs.hpp"
#include "query/expr/several_values.hpp"
#include "query/expr/tree_expression.hpp"
#include "query/nested/path_column.hpp"
#include "segment/column_builder.hpp"

namespace freshet::expr::core {
namespace {

/// A block cannot be cancelled, so its rows together may take only this much.
constexpr uint64_t block_work_max = 128 * row_work_max;
constexpr uint64_t block_bytes_max = uint64_t{256} << 20;

column_ptr number_column(values found, row_span wanted, uint32_t rows) {
  auto made = std::make_shared<column>();
  made->kind = found.held == storage::longs ? cell_kind::longs : cell_kind::doubles;
  made->rows = rows;
  if (std::ranges::contains(found.nulls, 1)) {
    const row_list present =
        places_where(found.size(), [&](uint32_t place) { return found.nulls[place] == 0; });
    found = picked(found, present);
    made->positions = rows_at(wanted, present);
  } else if (wanted.size() < rows) {
    made->positions.assign(wanted.begin(), wanted.end());
  }
  made->cells = static_cast<uint32_t>(found.size());
  made->longs = std::move(found.longs);
  made->doubles = std::move(found.doubles);
  return made->cells == 0 ? null_column(rows) : made;
}

/// A multi-value string of no values is null, and one of a single value is that value.
cell_view as_multi_value(cell_view cell) {
  return cell.tag() == cell_tag::array && cell.as_text().empty() ? null_cell() : sole_element(cell);
}

class bound_text final : public bound_expression {
public:
  bound_text(typed_node bound, std::vector<input_column> inputs)
      : bound_(std::move(bound)), inputs_(std::move(inputs)) {}

  value_type type() const override { return bound_.type; }

  /// Rows that together pass one row's allowance are taken again in shorter runs.
  result<column_ptr> evaluate(const expression_input& block, row_span wanted) const override {
    column_builder builder;
    uint64_t work = 0;
    uint64_t bytes = 0;
    size_t run = wanted.size();
    for (row_span left = wanted; !left.empty();) {
      if (work > block_work_max)
        return fail(
            errc::over_limit,
            "the expression reads and makes more than {} GiB of values for a block of {} rows: simplify it",
            block_work_max >> 30U, block.rows());
      const row_span rows = left.first(std::min(run, left.size()));
      workspace space;
      auto found = bound_.root->evaluate(frame(space, &block, inputs_), rows);
      work += space.work();
      if (space.exhausted() && rows.size() > 1) {
        run = (rows.size() + 7) / 8;
        continue;
      }
      TRY(found);
      if (rows.size() == wanted.size() && found->held != storage::cells)
        return number_column(*std::move(found), wanted, block.rows());
      hold_as_cells(*found, space);
      TRY(add_cells(builder, *found, rows, bytes));
      left = left.subspan(rows.size());
    }
    return builder.finish(block.rows());
  }

private:
  result<> add_cells(column_builder& builder, const values& found, row_span rows, uint64_t& bytes) const {
    for (size_t place = 0; place < rows.size(); ++place) {
      const cell_view cell = found.cell(place);
      bytes += cell.bytes().size();
      if (bytes > block_bytes_max)
        return fail(errc::over_limit,
                    "the expression's values for one block of rows pass the limit of {} MiB",
                    block_bytes_max >> 20U);
      builder.add_cell(rows[place], bound_.type == value_type::string ? as_multi_value(cell) : cell);
    }
    return {};
  }

  typed_node bound_;
  std::vector<input_column> inputs_;
};

/// One path of a column, and nothing more. A block whose values there need no cast is given as it is read.
class bound_path_value final : public bound_expression {
public:
  bound_path_value(input_column input, bound_expression_ptr general)
      : input_(std::move(input)), general_(std::move(general)) {}

  value_type type() const override { return general_->type(); }

  result<column_ptr> evaluate(const expression_input& block, row_span wanted) const override {
    TRY_SET(column_ptr cells, read_at_path(block, input_.name, input_.path, wanted));
    return cells->cells == 0 || kind_matches(cells->kind, type()) ? cells : general_->evaluate(block, wanted);
  }

private:
  input_column input_;
  bound_expression_ptr general_;
};

class parsed_text final : public expression {
public:
  explicit parsed_text(syntax_tree tree) : tree_(std::move(tree)) {}

  const syntax_tree& tree() const { return tree_; }
  std::vector<std::string> inputs() const override { return tree_.inputs; }

  result<bound_expression_ptr> bind(const column_types& types) const override {
    std::vector<input_column> inputs;
    inputs.reserve(tree_.inputs.size());
    for (const auto& name : tree_.inputs) {
      inputs.push_back({.name = name, .type = types(name)});
      if (input_column& input = inputs.back(); input.type == value_type::aggregate)
        input = {.name = name, .type = value_type::string, .holds_sketches = true};
    }
    const std::optional<term> changed = with_path_inputs(tree_.root, inputs);
    const term& root = changed ? *changed : tree_.root;
    TRY_SET(auto bound, bind_term(root, inputs));
    auto general = std::make_shared<const bound_text>(std::move(bound), inputs);
    if (const input_column* const passed = passed_path_input(root, inputs))
      return std::make_shared<const bound_path_value>(*passed, std::move(general));
    return general;
  }

private:
  syntax_tree tree_;
};

}  // namespace

expression_ptr expression_of(syntax_tree tree) {
  return std::make_shared<const parsed_text>(std::move(tree));
}

}  // namespace freshet::expr::core

namespace freshet {

result<expression_ptr> parse_expression(std::string_view text) {
  TRY_SET(auto tree, expr::core::parse_syntax(text));
  return expr::core::expression_of(std::move(tree));
}

bool may_give_several(const expression& values, const std::function<bool(const std::string&)>& has_several) {
  const auto* const text = dynamic_cast<const expr::core::parsed_text*>(&values);
  if (text == nullptr)
    return std::ranges::any_of(values.inputs(), has_several);
  return expr::core::term_gives_several(
      text->tree().root, [&](uint32_t column) { return has_several(text->tree().inputs[column]); });
}

}  // namespace freshet
