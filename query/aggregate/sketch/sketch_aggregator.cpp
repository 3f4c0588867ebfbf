#include <algorithm>
#include <array>
#include <vector>

#include "query/aggregate/grouped_cells.hpp"
#include "query/aggregate/sketch/sketch_column.hpp"
#include "query/aggregate/sketch/sketch_input.hpp"
#include "query/aggregate/sketch/sketch_reading.hpp"
#include "query/aggregate/sketch_hooks.hpp"
#include "query/cast.hpp"
#include "query/extract/extraction.hpp"
#include "query/source/made_table.hpp"

namespace freshet {
namespace {

class sketch_states final : public aggregate_states {
public:
  explicit sketch_states(const sketch_shape& shape) : table(shape) {}

  void grow(uint32_t count) override { table.grow(count); }

  result<> merge(const column& partials, std::span<const uint32_t> groups) override {
    for (uint32_t cell = 0; cell < partials.cells; ++cell)
      TRY(table.add(groups[partials.row_of(cell)], {.bytes = partials.text(cell), .is_sketch = true}));
    return {};
  }

  result<column_ptr> partials(std::span<const uint32_t> groups) const override {
    const auto rows = static_cast<uint32_t>(groups.size());
    column made{.rows = rows, .cells = rows};
    for (const uint32_t group : groups) {
      TRY(table.write(group, made.texts.bytes));
      TRY(check_sketch_column_bytes(made.texts.bytes.size()));
      made.texts.end_text();
    }
    return std::make_shared<const column>(std::move(made));
  }

  size_t memory_bytes() const override { return table.memory_bytes(); }

  sketch_table table;
};

/// One field, fitted to a segment.
struct sketched_field {
  std::string name;
  bound_expression_ptr computed;  ///< Null for a column as it stands.
  value_type type = value_type::unknown;

  result<sketch_input> read(const block_view& block, std::span<const uint32_t> rows,
                            const sketch_spec& spec) const {
    TRY_SET(column_ptr cells, computed ? computed->evaluate(block, rows) : block.read(name, rows));
    const bool holds_bytes = type == value_type::aggregate && cells->kind == cell_kind::strings;
    return sketch_input(seen_as(std::move(cells), type), spec,
                        holds_bytes ? sketch_input::holding::sketch_bytes : sketch_input::holding::values);
  }
};

/// Druid's estimate misses the empty key only once a small sketch has gone from one of its servers to
/// another. Rows that the query itself made never go that way, so for them the key fills its register.
sketch_item counted_item(sketch_item item, bool counts_empty) {
  static constexpr auto first_register_filled = std::to_array<char>({1, 0, 0, 1, 0, 0, 0, 0, 7, 0x70});
  if (!counts_empty || item.is_sketch || !item.bytes.empty())
    return item;
  return {.bytes = std::string_view(first_register_filled), .is_sketch = true};
}

/// Adds each value of each field.
class bound_sketch_of_values final : public bound_aggregator {
public:
  bound_sketch_of_values(const sketch_spec& spec, std::vector<sketched_field> fields, bool counts_empty)
      : spec_(spec), fields_(std::move(fields)), counts_empty_(counts_empty) {}

  result<> add(const block_view& block, const grouped_rows& input, aggregate_states& states) const override {
    for (const sketched_field& field : fields_) {
      TRY_SET(sketch_input items, field.read(block, input.distinct, spec_));
      if (const auto added = add_field(items, input, static_cast<sketch_states&>(states).table); !added)
        return fail(added.error().code, R"(in the column "{}", {})", excerpt(field.name),
                    added.error().message);
    }
    return {};
  }

private:
  result<> add_field(sketch_input& items, const grouped_rows& input, sketch_table& table) const {
    const column& source = items.cells();
    const row_list cells = source.cells_by_row(input.rows);
    // For each entry of the dictionary, the group that was last given it.
    const bool skips_repeats = source.has_dictionary() && counts_distinct(spec_.shape.family);
    row_list given_to(skips_repeats ? source.texts.size() : 0, UINT32_MAX);
    for (size_t place = 0; place < cells.size(); ++place) {
      const uint32_t cell = cells[place];
      const uint32_t group = group_at(input, place);
      if (cell != column::no_cell &&
          (!skips_repeats || std::exchange(given_to[source.ids[cell]], group) != group))
        TRY(items.each_item(
            cell, [&](sketch_item item) { return table.add(group, counted_item(item, counts_empty_)); }));
    }
    return {};
  }

  sketch_spec spec_;
  std::vector<sketched_field> fields_;
  bool counts_empty_;
};

/// Adds one key for each row: its fields with a zero byte between, and a field's values in order, with U+0001
/// between.
class bound_sketch_of_rows final : public bound_aggregator {
public:
  bound_sketch_of_rows(const sketch_spec& spec, std::vector<sketched_field> fields, bool counts_empty)
      : spec_(spec), fields_(std::move(fields)), counts_empty_(counts_empty) {}

  result<> add(const block_view& block, const grouped_rows& input, aggregate_states& states) const override {
    std::vector<std::pair<sketch_input, row_list>> parts;
    for (const sketched_field& field : fields_) {
      TRY_SET(sketch_input items, field.read(block, input.distinct, spec_));
      row_list cells = items.cells().cells_by_row(input.rows);
      parts.emplace_back(std::move(items), std::move(cells));
    }
    std::string key;
    std::vector<std::string> values;
    for (size_t place = 0; place < input.rows.size(); ++place) {
      key.clear();
      for (auto& [items, cells] : parts) {
        TRY(append_values(key, items, cells[place], values));
        key += '\0';
      }
      key.pop_back();
      TRY(static_cast<sketch_states&>(states).table.add(group_at(input, place),
                                                        counted_item({.bytes = key}, counts_empty_)));
    }
    return {};
  }

private:
  static result<> append_values(std::string& key, sketch_input& items, uint32_t cell,
                                std::vector<std::string>& values) {
    values.clear();
    if (cell == column::no_cell)
      return {};
    TRY(items.each_item(cell, [&](sketch_item item) {
      values.emplace_back(item.bytes);
      return result<>();
    }));
    std::ranges::sort(values);
    for (const std::string& value : values)
      key.append("\1\0", &value == values.data() ? 0 : 2).append(value);
    return {};
  }

  sketch_spec spec_;
  std::vector<sketched_field> fields_;
  bool counts_empty_;
};

class sketch_aggregator final : public aggregator {
public:
  sketch_aggregator(std::string name, const sketch_spec& spec, std::vector<dimension_reading> fields,
                    bool by_row)
      : about_(sketch_column(std::move(name), spec.shape)),
        spec_(spec),
        final_(final_reading(spec)),
        fields_(std::move(fields)),
        by_row_(by_row) {}

  const column_info& partial_column() const override { return about_; }
  value_type final_type() const override { return spec_.finalizes ? final_.type : value_type::aggregate; }

  result<column_ptr> finalize(column_ptr partials) const override {
    return spec_.finalizes ? read_sketch_rows(final_, {&partials, 1}, partials->rows) : partials;
  }

  result<column_ptr> rank(column_ptr partials) const override {
    return read_sketch_rows(final_reading({.shape = spec_.shape}), {&partials, 1}, partials->rows);
  }

  std::unique_ptr<aggregate_states> make_states() const override {
    return std::make_unique<sketch_states>(spec_.shape);
  }

  result<bound_aggregator_ptr> bind(const opened_segment& segment) const override {
    std::vector<sketched_field> bound;
    for (const dimension_reading& field : fields_) {
      TRY_SET(bound.emplace_back(), bind_field(field, segment));
    }
    const bool counts_empty = spec_.shape.family == sketch_family::hyper_unique &&
                              dynamic_cast<const made_table*>(segment.source.get()) != nullptr;
    if (by_row_)
      return std::make_shared<const bound_sketch_of_rows>(spec_, std::move(bound), counts_empty);
    return std::make_shared<const bound_sketch_of_values>(spec_, std::move(bound), counts_empty);
  }

private:
  result<sketched_field> bind_field(const dimension_reading& field, const opened_segment& segment) const {
    if (!field.plain_column) {
      TRY_SET(const auto computed, field.values->bind(segment.types()));
      return sketched_field{.name = field.output_name, .computed = computed, .type = computed->type()};
    }
    const std::string& name = *field.plain_column;
    const value_type type = segment.type_of(name);
    if (type == value_type::aggregate) {
      if (by_row_)
        return fail(errc::invalid_input, R"(the column "{}" holds sketches, which byRow cannot take apart)",
                    excerpt(name));
      TRY(expect_sketch_family(*segment.shape->find(name), spec_.shape.family));
    }
    return sketched_field{.name = name, .type = type};
  }

  column_info about_;
  sketch_spec spec_;
  sketch_reading final_;
  std::vector<dimension_reading> fields_;
  bool by_row_;
};

result<aggregator_ptr> parse_cardinality(std::string name, sketch_spec spec, const json_node& node) {
  spec.hashes_utf8 = false;
  const json_node list =
      node["fieldNames"].given() && !node["fields"].given() ? node["fieldNames"] : node["fields"];
  TRY_SET(const auto nodes, list.elements());
  if (nodes.empty())
    return list.refuse("give a list of the columns or dimension specs whose values are to be counted");
  std::vector<dimension_reading> fields;
  for (const json_node& one : nodes) {
    TRY_SET(fields.emplace_back(), parse_dimension_reading(one));
  }
  TRY_SET(const bool by_row, node["byRow"].flag(false));
  return std::make_shared<const sketch_aggregator>(std::move(name), spec, std::move(fields), by_row);
}

}  // namespace

result<aggregator_ptr> parse_sketch_aggregator(std::string_view type, const json_node& node) {
  const bool is_cardinality = type == "cardinality";
  const auto family = is_cardinality ? sketch_family::hyper_unique : sketch_family_of(type);
  if (!family)
    return nullptr;
  TRY_SET(std::string name, node["name"].text());
  TRY_SET(const sketch_spec spec, parse_sketch_spec(*family, node));
  if (is_cardinality)
    return parse_cardinality(std::move(name), spec, node);
  std::vector<dimension_reading> fields(1);
  TRY_SET(fields.front().plain_column, node["fieldName"].text());
  return std::make_shared<const sketch_aggregator>(std::move(name), spec, std::move(fields), false);
}

}  // namespace freshet
