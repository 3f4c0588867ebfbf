#include <algorithm>

#include <fmt/ranges.h>

#include "query/aggregate/fold_states.hpp"
#include "query/aggregate/given_columns.hpp"
#include "query/aggregate/kinds.hpp"
#include "query/aggregate/value_aggregator.hpp"
#include "query/expr/several_values.hpp"

namespace freshet {
namespace {

/// Each row copies its accumulator, so a large one is slow.
constexpr int64_t accumulator_bytes_default = int64_t{64} << 10U;
constexpr int64_t accumulator_bytes_max = int64_t{1} << 20U;

struct fold_recipe {
  column_info partial;
  expression_ptr fold_formula;
  fold_step fold;  ///< Without its formula, which is bound to each segment.
  fold_step combine;
  std::string partial_name;
  bound_expression_ptr finalizer;  ///< It may be null, as may the next.
  bound_expression_ptr comparer;
  bool null_without_rows = true;
  size_t bytes_max = 0;
};

class bound_fold final : public bound_aggregator {
public:
  bound_fold(fold_step step, std::vector<std::string> fields, std::optional<size_t> mapped)
      : step_(std::move(step)), fields_(std::move(fields)), mapped_(mapped) {}

  result<> add(const block_view& block, const grouped_rows& input, aggregate_states& states) const override {
    std::vector<named_column> inputs;
    for (const auto& field : fields_) {
      TRY_SET(auto cells, block.read(field, input.distinct));
      inputs.push_back({field, take(*cells, input.rows)});
    }
    row_list groups(input.rows.size());
    for (size_t place = 0; place < groups.size(); ++place)
      groups[place] = group_at(input, place);
    if (mapped_ && inputs[*mapped_].cells->kind == cell_kind::tagged)
      spread_values(inputs, groups);
    return static_cast<fold_states&>(states).fold(step_, inputs, all_rows(groups.size()), groups);
  }

private:
  /// Makes a row of each value of the multi-value input.
  void spread_values(std::vector<named_column>& inputs, row_list& groups) const {
    const column_ptr lists = inputs[*mapped_].cells;
    const row_list cells = lists->cells_by_row(all_rows(lists->rows));
    row_list origins;
    column_builder values;
    for (uint32_t row = 0; row < lists->rows; ++row) {
      const size_t before = origins.size();
      if (cells[row] != column::no_cell)
        each_listed_value(cell_view(lists->text(cells[row])), [&](cell_view value) {
          values.add_cell(origins.size(), value);
          origins.push_back(row);
        });
      if (origins.size() == before)
        origins.push_back(row);
    }
    for (auto& input : inputs)
      input.cells = input.cells == lists ? values.finish(origins.size()) : take(*input.cells, origins);
    for (uint32_t& origin : origins)
      origin = groups[origin];
    groups = std::move(origins);
  }

  fold_step step_;
  std::vector<std::string> fields_;
  /// The string that the fold takes one value of at a time.
  std::optional<size_t> mapped_;
};

class fold_aggregator final : public aggregator {
public:
  explicit fold_aggregator(fold_recipe recipe) : recipe_(std::move(recipe)) {}

  const column_info& partial_column() const override { return recipe_.partial; }
  std::unique_ptr<aggregate_states> make_states() const override {
    return std::make_unique<fold_states>(name(), recipe_.combine, recipe_.partial_name, recipe_.bytes_max);
  }

  result<bound_aggregator_ptr> bind(const opened_segment& segment) const override {
    fold_step step = recipe_.fold;
    auto formula = recipe_.fold_formula->bind([&](std::string_view field) {
      return field == step.accumulator ? step.type : segment.type_of(field);
    });
    if (!formula)
      return fail(formula.error().code, "aggregator \"{}\": {}", excerpt(name()), formula.error().message);
    step.formula = *std::move(formula);
    std::vector<std::string> fields = recipe_.fold_formula->inputs();
    std::erase(fields, step.accumulator);
    const auto mapped = std::ranges::find_if(fields, [&](const std::string& field) {
      return segment.type_of(field) == value_type::string && takes_one_value_of(field);
    });
    const auto place = mapped != fields.end() ? std::optional<size_t>(mapped - fields.begin()) : std::nullopt;
    return std::make_shared<const bound_fold>(std::move(step), std::move(fields), place);
  }

  value_type final_type() const override {
    return recipe_.finalizer ? recipe_.finalizer->type() : recipe_.combine.type;
  }

  result<column_ptr> show_partials(column_ptr partials) const override {
    if (recipe_.null_without_rows)
      return cells_in_partials(*partials, recipe_.combine.type);
    const row_list rows = all_rows(partials->rows);
    const row_list cells = partials->cells_by_row(rows);
    TRY_SET(const auto filled, write_partials(rows, [&](uint32_t row, byte_buffer& out) {
              out.append(cells[row] != column::no_cell ? partials->text(cells[row]) : recipe_.fold.initial);
            }));
    return cells_in_partials(*filled, recipe_.combine.type);
  }

  result<column_ptr> finalize(column_ptr partials) const override {
    TRY_SET(auto values, show_partials(std::move(partials)));
    if (!recipe_.finalizer)
      return values;
    TRY_SET(values, given_columns(values->rows).set("o", values).evaluate(*recipe_.finalizer));
    return seen_as(std::move(values), final_type());
  }

  result<column_ptr> rank(column_ptr partials) const override {
    if (recipe_.comparer)
      return fail(errc::unsupported,
                  "aggregator \"{}\" has a compare expression, by which groups cannot be sorted: sort by a "
                  "post-aggregator that gives a number or a text",
                  excerpt(name()));
    return finalize(std::move(partials));
  }

private:
  bool takes_one_value_of(const std::string& field) const {
    return may_give_several(*recipe_.fold_formula, [&](const std::string& other) { return other == field; });
  }

  fold_recipe recipe_;
};

result<expression_ptr> parse_fold_part(const json_node& node) {
  TRY_SET(const auto text, node.text());
  return node.blame(parse_expression(text));
}

/// An expression that may read only these names, which have one type.
result<bound_expression_ptr> bind_fold_part(const json_node& node,
                                            std::initializer_list<std::string_view> names, value_type type) {
  TRY_SET(const auto formula, parse_fold_part(node));
  for (const auto& input : formula->inputs())
    if (!std::ranges::contains(names, input))
      return node.refuse(fmt::format(
          "it cannot read \"{}\" here: {}", excerpt(input),
          names.size() == 0 ? "give a constant" : fmt::format("it has only {}", fmt::join(names, " and "))));
  return node.blame(formula->bind([type](std::string_view) { return type; }));
}

/// The initial value settles the accumulator's type.
result<> parse_initial_value(const json_node& node, fold_step& step) {
  TRY_SET(const auto formula, bind_fold_part(node, {}, value_type::unknown));
  TRY_SET(const auto value, node.blame(given_columns(1).evaluate(*formula)));
  step.type = formula->type() == value_type::unknown ? value_type::json : formula->type();
  byte_buffer scratch;
  step.initial = as_tagged(*value, value->cells == 0 ? column::no_cell : 0, scratch).bytes();
  return {};
}

/// Without `combine`, the fold of a single field takes partials as that field.
result<> parse_combine(const json_node& node, fold_recipe& recipe) {
  fold_step& step = recipe.combine;
  step = recipe.fold;
  if (node["initialCombineValue"].given())
    TRY(parse_initial_value(node["initialCombineValue"], step));
  TRY_SET(step.takes_nulls, node["shouldCombineAggregateNullInputs"].flag(recipe.fold.takes_nulls));
  TRY_SET(const auto fields, node["fields"].texts());
  const bool own = node["combine"].given();
  if (!own && fields.size() != 1)
    return node["combine"].refuse("give it, since only a fold over one of `fields` can stand in for it");
  recipe.partial_name = own ? recipe.partial.name : fields.front();
  TRY_SET(step.formula,
          bind_fold_part(node[own ? "combine" : "fold"], {step.accumulator, recipe.partial_name}, step.type));
  return {};
}

}  // namespace

result<aggregator_ptr> parse_expression_aggregator(const aggregator_item& item) {
  const json_node& node = item.node;
  fold_recipe recipe{.partial =
                         partials_named(item.name, value_type::aggregate, std::string(expression_owner))};
  TRY_SET(recipe.fold.accumulator, node["accumulatorIdentifier"].text("__acc"));
  TRY(parse_initial_value(node["initialValue"], recipe.fold));
  TRY_SET(recipe.fold_formula, parse_fold_part(node["fold"]));
  TRY_SET(recipe.fold.takes_nulls, node["shouldAggregateNullInputs"].flag(true));
  TRY(parse_combine(node, recipe));
  if (node["finalize"].given()) {
    TRY_SET(recipe.finalizer, bind_fold_part(node["finalize"], {"o"}, recipe.combine.type));
  }
  if (node["compare"].given()) {
    TRY_SET(recipe.comparer, bind_fold_part(node["compare"], {"o1", "o2"}, recipe.combine.type));
  }
  TRY_SET(recipe.null_without_rows, node["isNullUnlessAggregated"].flag(true));
  TRY_SET(const int64_t bytes, node["maxSizeBytes"].integer_from(1, accumulator_bytes_default));
  recipe.bytes_max = std::min(bytes, accumulator_bytes_max);
  return std::make_shared<const fold_aggregator>(std::move(recipe));
}

}  // namespace freshet
