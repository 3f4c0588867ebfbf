#include "base/numbers.hpp"
#include "query/aggregate/byte_partials.hpp"
#include "query/aggregate/kinds.hpp"
#include "query/aggregate/timed_value.hpp"
#include "query/aggregate/value_aggregator.hpp"

/// First, last and any, which is the first. A partial is a time and then a tagged cell.
namespace freshet {
namespace {

constexpr int64_t timed_string_bytes_default = 1024;

struct timed_choice {
  value_type type = value_type::unknown;
  bool last = false;
  bool any = false;
  std::string time_field;
  size_t string_bytes_max = 0;
  /// Else a list gives its first value.
  bool whole_lists = true;
};

/// As Java prints a list. An object is its JSON.
std::string java_value_text(cell_view cell) {
  if (cell.tag() == cell_tag::object)
    return json_text(cell.to_json());
  if (cell.tag() != cell_tag::array)
    return cast_to_text(cell).value_or("null");
  std::string text = "[";
  std::string_view separator;
  cell.each_element([&](cell_view element) {
    text += std::exchange(separator, ", ");
    text += java_value_text(element);
  });
  return text + "]";
}

class timed_states final : public value_states {
public:
  explicit timed_states(timed_choice choice) : choice_(std::move(choice)) {}

  void grow(uint32_t count) override {
    kept_.grow(count);
    turns_.resize(count);
  }

  result<> add(const input_cells& values, const grouped_rows& input) override {
    // As in Druid, a segment that lacks the column has no say.
    if (values.about == nullptr && values.type == value_type::unknown)
      return {};
    TRY_SET(auto times, choice_.time_field == time_column
                            ? values.block.read_times()
                            : values.block.read(choice_.time_field, input.distinct));
    times = seen_as(std::move(times), value_type::int64);
    const column_ptr source = choice_.type == value_type::string ? values.typed() : values.cells;
    const bool only_pairs =
        values.type == value_type::json && values.about != nullptr && !values.about->aggregator.empty();
    const bool may_be_pairs = values.type == value_type::json && source->kind == cell_kind::tagged;
    const row_list time_cells = times->cells_by_row(input.rows);
    const row_list cells = source->cells_by_row(input.rows);
    ++turn_;
    // Rows are mostly in time order, so the winner of a group tends to be met first, and copied once.
    for (size_t step = 0; step < cells.size(); ++step) {
      const size_t place = choice_.last ? cells.size() - 1 - step : step;
      const uint32_t cell = cells[place];
      const auto pair = may_be_pairs && cell != column::no_cell
                            ? timed_value::of(cell_view(source->text(cell)))
                            : std::nullopt;
      if (!pair && (only_pairs || time_cells[place] == column::no_cell))
        continue;
      const time_ms time = pair ? pair->time : times->longs[time_cells[place]];
      if (const uint32_t group = group_at(input, place); wins(time, group, turns_[group] != turn_))
        keep(group, time, pair ? pair->value : tagged(*source, cell), values.type);
    }
    return {};
  }

  result<> merge(const column& partials, std::span<const uint32_t> groups) override {
    each_filled_row(partials, [&](uint32_t row, uint32_t cell) {
      if (const std::string_view bytes = partials.text(cell);
          wins(load<time_ms>(bytes.begin()), groups[row], true))
        kept_.set(groups[row], bytes);
    });
    return {};
  }

  result<column_ptr> partials(std::span<const uint32_t> groups) const override {
    return kept_.partials(groups);
  }
  size_t memory_bytes() const override {
    return kept_.memory_bytes() + (turns_.capacity() * sizeof(uint32_t));
  }

private:
  /// Of equal times, a first keeps the older row and a last takes the newer.
  bool wins(time_ms time, uint32_t group, bool newer) const {
    if (kept_[group].empty())
      return true;
    const auto kept = load<time_ms>(kept_[group].begin());
    return choice_.last ? time > kept || (time == kept && newer) : time < kept;
  }

  cell_view tagged(const column& source, uint32_t cell) {
    if (cell == column::no_cell || source.kind != cell_kind::floats || choice_.type != value_type::string)
      return as_tagged(source, cell, cell_);
    cell_.clear();
    cell_writer(cell_).add_text(float_text(static_cast<float>(source.doubles[cell])));
    return cell_view(cell_.data());
  }

  void keep(uint32_t group, time_ms time, cell_view value, value_type input_type) {
    partial_.clear();
    partial_.put(time);
    turns_[group] = turn_;
    if (choice_.type == value_type::string)
      write_text(cell_writer(partial_), value, input_type == value_type::string);
    else
      write_cast(cell_writer(partial_), value, choice_.type);
    kept_.set(group, partial_.view());
  }

  void write_text(cell_writer out, cell_view value, bool multi_value) const {
    if (multi_value && value.tag() == cell_tag::array && (!choice_.whole_lists || !value.element(1))) {
      if (const auto first = value.element(0))
        write_text(out, *first, false);
      else
        out.add_null();
    } else if (value.tag() == cell_tag::null) {
      out.add_null();
    } else {
      out.add_text(cut_at_character(java_value_text(value), choice_.string_bytes_max));
    }
  }

  timed_choice choice_;
  group_bytes kept_;
  uint32_t turn_ = 0;            ///< Counts the calls of `add`.
  std::vector<uint32_t> turns_;  ///< For each group, the call that last gave it a value.
  byte_buffer cell_;
  byte_buffer partial_;
};

class timed_aggregator final : public value_aggregator {
public:
  timed_aggregator(std::string name, aggregate_input input, timed_choice choice)
      : value_aggregator(partials_named(std::move(name), value_type::aggregate,
                                        fmt::format("a first or last {}", type_name(choice.type))),
                         std::move(input)),
        choice_(std::move(choice)) {}

  std::unique_ptr<aggregate_states> make_states() const override {
    return std::make_unique<timed_states>(choice_);
  }
  value_type final_type() const override { return choice_.type; }
  result<column_ptr> finalize(column_ptr partials) const override {
    return cells_in_partials(*partials, choice_.type, sizeof(time_ms));
  }

  result<column_ptr> show_partials(column_ptr partials) const override {
    if (choice_.any)
      return finalize(std::move(partials));
    column_builder pairs;
    each_filled_row(*partials, [&](uint32_t row, uint32_t cell) {
      const std::string_view bytes = partials->text(cell);
      const timed_value pair{.time = load<time_ms>(bytes.begin()),
                             .value = cell_view(bytes.substr(sizeof(time_ms)))};
      pairs.add_tagged(row, [&](cell_writer out) { pair.write(out); });
    });
    return pairs.finish(partials->rows);
  }

private:
  timed_choice choice_;
};

}  // namespace

result<aggregator_ptr> parse_timed_aggregator(const aggregator_item& item) {
  TRY_SET(auto input, parse_aggregate_input(item.node));
  timed_choice choice{.type = item.type, .last = item.kind.starts_with("Last"), .any = item.kind == "Any"};
  TRY_SET(choice.time_field, item.node["timeColumn"].text(time_column));
  TRY_SET(choice.string_bytes_max, item.node["maxStringBytes"].integer_from(0, timed_string_bytes_default));
  TRY_SET(choice.whole_lists, item.node["aggregateMultipleValues"].flag(true));
  return std::make_shared<const timed_aggregator>(item.name, std::move(input), std::move(choice));
}

}  // namespace freshet
