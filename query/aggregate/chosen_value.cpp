#include "query/aggregate/byte_partials.hpp"
#include "query/aggregate/kinds.hpp"
#include "query/aggregate/value_aggregator.hpp"
#include "query/declared_type.hpp"

/// Aggregators that keep one value by something other than time. A partial is its tagged cell.
namespace freshet {
namespace {

class chosen_value_states : public value_states {
public:
  void grow(uint32_t count) final { kept.grow(count); }
  result<column_ptr> partials(std::span<const uint32_t> groups) const final { return kept.partials(groups); }
  size_t memory_bytes() const final { return kept.memory_bytes(); }

protected:
  group_bytes kept;
  byte_buffer scratch;
};

/// The least or the greatest text, by its bytes.
class text_bound_states final : public chosen_value_states {
public:
  explicit text_bound_states(bool greatest) : greatest_(greatest) {}

  result<> add(const input_cells& values, const grouped_rows& input) override {
    const column_ptr texts = seen_as(values.typed(), value_type::string);
    each_grouped_cell(*texts, input, [&](uint32_t group, uint32_t cell) {
      if (texts->kind == cell_kind::strings)
        offer(group, texts->text(cell));
      else
        offer_each(group, cell_view(texts->text(cell)));
    });
    return {};
  }

  result<> merge(const column& partials, std::span<const uint32_t> groups) override {
    each_filled_row(partials, [&](uint32_t row, uint32_t cell) {
      offer_each(groups[row], cell_view(partials.text(cell)));
    });
    return {};
  }

private:
  void offer_each(uint32_t group, cell_view cell) {
    each_listed_value(cell, [&](cell_view value) {
      if (value.tag() == cell_tag::string)
        offer(group, value.as_text());
    });
  }

  void offer(uint32_t group, std::string_view text) {
    if (!kept[group].empty()) {
      const std::string_view best = cell_view(kept[group]).as_text();
      if (greatest_ ? text <= best : text >= best)
        return;
    }
    scratch.clear();
    cell_writer(scratch).add_text(text);
    kept.set(group, scratch.view());
  }

  bool greatest_;
};

class single_value_states final : public chosen_value_states {
public:
  explicit single_value_states(value_type type) : type_(type) {}

  result<> add(const input_cells& values, const grouped_rows& input) override {
    const column_ptr typed = seen_as(values.typed(), type_);
    const row_list cells = typed->cells_by_row(input.rows);
    for (size_t place = 0; place < cells.size(); ++place)
      TRY(keep(group_at(input, place), as_tagged(*typed, cells[place], scratch).bytes()));
    return {};
  }

  result<> merge(const column& partials, std::span<const uint32_t> groups) override {
    for (uint32_t cell = 0; cell < partials.cells; ++cell)
      TRY(keep(groups[partials.row_of(cell)], partials.text(cell)));
    return {};
  }

private:
  result<> keep(uint32_t group, std::string_view cell) {
    if (!kept[group].empty())
      return fail(
          errc::invalid_input,
          "a subquery or singleValue that must give one value has more than one row: filter or aggregate it");
    kept.set(group, cell);
    return {};
  }

  value_type type_;
};

/// `Choice` is what its states are made from.
template <class States, class Choice>
class chosen_value_aggregator final : public value_aggregator {
public:
  chosen_value_aggregator(const aggregator_item& item, aggregate_input input, value_type type, Choice choice)
      : value_aggregator(
            partials_named(item.name, value_type::aggregate,
                           item.type == value_type::string ? "stringMin or stringMax" : "singleValue"),
            std::move(input)),
        type_(type),
        choice_(choice) {}

  std::unique_ptr<aggregate_states> make_states() const override { return std::make_unique<States>(choice_); }
  value_type final_type() const override { return type_; }
  result<column_ptr> finalize(column_ptr partials) const override {
    return cells_in_partials(*partials, type_);
  }
  result<column_ptr> show_partials(column_ptr partials) const override {
    return finalize(std::move(partials));
  }

private:
  value_type type_;
  Choice choice_;
};

}  // namespace

result<aggregator_ptr> parse_text_bound_aggregator(const aggregator_item& item) {
  TRY_SET(auto input, parse_aggregate_input(item.node));
  return std::make_shared<const chosen_value_aggregator<text_bound_states, bool>>(
      item, std::move(input), value_type::string, item.kind == "Max");
}

result<aggregator_ptr> parse_single_value_aggregator(const aggregator_item& item) {
  TRY_SET(auto input, parse_aggregate_input(item.node));
  TRY_SET(const auto type, parse_value_type(item.node["columnType"]));
  return std::make_shared<const chosen_value_aggregator<single_value_states, value_type>>(
      item, std::move(input), type, type);
}

}  // namespace freshet
