#include "query/aggregate/gathered_values.hpp"

#include <algorithm>
#include <cmath>

#include "base/numbers.hpp"
#include "query/aggregate/byte_partials.hpp"
#include "query/sort/sort_key.hpp"
#include "segment/text_index.hpp"

/// A partial is a byte, which shows that the group has had a row, and then items. An item is a tagged cell,
/// after its row's time unless values are distinct.
namespace freshet {
namespace {

constexpr char gathered_mark = 1;
constexpr std::string_view gathered_list_name = "a list of ";
/// The offsets of a `text_list` reach no further.
constexpr size_t gathered_bytes_max = size_t{3} << 30U;

size_t gathered_head_bytes(bool distinct) {
  return distinct ? 0 : sizeof(time_ms);
}

template <class Visit>
void each_gathered_item(std::string_view partial, bool distinct, Visit visit) {
  const size_t head = gathered_head_bytes(distinct);
  for (partial.remove_prefix(sizeof gathered_mark); !partial.empty();) {
    const size_t size = head + cell_view(partial.substr(head)).bytes().size();
    visit(partial.substr(0, size));
    partial.remove_prefix(size);
  }
}

/// All groups share one list and one index, so that a small group costs little.
class gathered_states final : public value_states {
public:
  explicit gathered_states(gathering_rule rule) : rule_(std::move(rule)) {}

  void grow(uint32_t count) override { chains_.resize(count); }

  result<> add(const input_cells& values, const grouped_rows& input) override {
    const column_ptr source = rule_.type == value_type::string && values.type == value_type::float32
                                  ? seen_as(values.cells, rule_.type)
                                  : values.typed();
    const row_list cells = source->cells_by_row(input.rows);
    // Only a table has a granularity. Other rows, such as a sorted subquery's, keep their own order.
    const bool by_time = !rule_.distinct && !values.block.segment().shape->granularity.empty();
    TRY_SET(const auto times, by_time ? values.block.read_times() : null_column(0));
    for (size_t place = 0; place < cells.size() && !full_; ++place) {
      if (cells[place] == column::no_cell && (rule_.flatten || !rule_.keep_nulls))
        continue;
      const uint32_t row = input.rows[place];
      add_row(group_at(input, place), by_time ? times->longs[row] : 0,
              as_tagged(*source, cells[place], row_cell_));
    }
    return outcome();
  }

  result<> merge(const column& partials, std::span<const uint32_t> groups) override {
    each_filled_row(partials, [&](uint32_t row, uint32_t cell) {
      chains_[groups[row]].had_rows = true;
      each_gathered_item(partials.text(cell), rule_.distinct, [&](std::string_view item) {
        start_record(groups[row]);
        record_.append(item);
        end_record(groups[row]);
      });
    });
    return outcome();
  }

  result<column_ptr> partials(std::span<const uint32_t> groups) const override {
    return write_partials(groups, [&](uint32_t group, byte_buffer& out) {
      if (chains_[group].had_rows)
        out.push_back(gathered_mark);
      for (uint32_t id = chains_[group].first; id != chain::none; id = next_[id])
        out.append(records_[id].substr(sizeof group));
    });
  }

  size_t memory_bytes() const override {
    // An index's entry and its slots.
    const size_t index_bytes = rule_.distinct ? 40 : 0;
    return (chains_.capacity() * sizeof(chain)) + records_.bytes.capacity() +
           (next_.capacity() * ((2 * sizeof(uint32_t)) + index_bytes));
  }

private:
  /// A group's records, oldest first.
  struct chain {
    static constexpr uint32_t none = UINT32_MAX;

    uint32_t first = none;
    uint32_t last = none;
    uint32_t value_bytes = 0;
    bool had_rows = false;
  };

  void add_row(uint32_t group, time_ms time, cell_view cell) {
    chains_[group].had_rows |= rule_.keep_nulls;
    // One string cannot hold a multi-value cell, so each of its values is an element.
    const bool several = rule_.type == value_type::string && cell.element(0);
    if (rule_.flatten || several)
      each_listed_value(cell, [&](cell_view value) { add_value(group, time, value); });
    else
      add_value(group, time, cell);
  }

  void add_value(uint32_t group, time_ms time, cell_view value) {
    start_record(group);
    if (!rule_.distinct)
      record_.put(time);
    const size_t start = record_.size();
    // Segments may differ in a column's type, and 1 is still the same as 1.0.
    const bool whole =
        rule_.type == value_type::unknown && value.tag() == cell_tag::float64 && exact_long(value);
    write_cast(cell_writer(record_), value, whole ? value_type::int64 : rule_.type);
    if (rule_.keep_nulls || cell_view(record_.data() + start).tag() != cell_tag::null)
      end_record(group);
  }

  void start_record(uint32_t group) {
    record_.clear();
    record_.put(group);
  }

  void end_record(uint32_t group) {
    if (full_)
      return;
    const uint32_t id = records_.size();
    if (!rule_.distinct)
      records_.push_back(record_.view());
    else if (index_.intern_padded(record_.view(), records_) != id)
      return;
    next_.push_back(chain::none);
    chain& values = chains_[group];
    (values.last == chain::none ? values.first : next_[values.last]) = id;
    values.last = id;
    values.had_rows = true;
    values.value_bytes += record_.size() - sizeof group - gathered_head_bytes(rule_.distinct);
    full_ = values.value_bytes > rule_.bytes_max || records_.bytes.size() > gathered_bytes_max;
  }

  result<> outcome() const {
    if (!full_)
      return {};
    if (records_.bytes.size() > gathered_bytes_max)
      return fail(errc::over_limit,
                  "aggregator \"{}\" holds more than {} GiB of values at once: gather fewer",
                  excerpt(rule_.name), gathered_bytes_max >> 30U);
    return fail(errc::over_limit, "aggregator \"{}\" has more than {} bytes of values for one group: {}",
                excerpt(rule_.name), rule_.bytes_max, rule_.way_out);
  }

  gathering_rule rule_;
  std::vector<chain> chains_;
  text_list records_;  ///< Each is a group's number and an item.
  text_index index_;
  row_list next_;  ///< For each record, the next of its group.
  bool full_ = false;
  byte_buffer row_cell_;
  byte_buffer record_;
};

/// Each value, by the sort key that it has as an array's element.
std::vector<cell_view> sorted_gathered_values(std::string_view partial) {
  column wrapped{.kind = cell_kind::tagged};
  text_list keys;
  std::vector<cell_view> values;
  each_gathered_item(partial, true, [&](std::string_view item) {
    wrapped.texts.clear();
    cell_writer out(wrapped.texts.bytes);
    const size_t opened = out.open(cell_tag::array);
    out.add_cell(values.emplace_back(item));
    out.close(opened);
    wrapped.texts.end_text();
    append_sort_key(keys.bytes, wrapped, 0, false);
    keys.end_text();
  });
  row_list order = all_rows(keys.size());
  std::ranges::sort(order, {}, [&](uint32_t place) { return keys[place]; });
  std::vector<cell_view> sorted;
  sorted.reserve(order.size());
  for (const uint32_t place : order)
    sorted.push_back(values[place]);
  return sorted;
}

}  // namespace

std::unique_ptr<value_states> make_gathered_states(gathering_rule rule) {
  return std::make_unique<gathered_states>(std::move(rule));
}

std::string gathered_partials_name(const gathering_rule& rule) {
  return fmt::format("{}{} values", rule.distinct ? "a set of " : gathered_list_name, type_name(rule.type));
}

column_ptr in_merge_order(const column_info& about, column_ptr partials) {
  if (!about.aggregator.starts_with(gathered_list_name))
    return partials;
  auto changed = std::make_shared<column>(*partials);
  text_list& texts = changed->texts;
  for (uint32_t index = 0; index < texts.size(); ++index)
    each_gathered_item(texts[index], false, [&](std::string_view item) {
      std::fill_n(texts.bytes.data() + (item.begin() - texts.bytes.data()), sizeof(time_ms), 0);
    });
  return changed;
}

std::vector<cell_view> gathered_values(std::string_view partial, bool distinct) {
  if (distinct)
    return sorted_gathered_values(partial);
  std::vector<cell_view> values;
  each_gathered_item(partial, false,
                     [&](std::string_view item) { values.emplace_back(item.substr(sizeof(time_ms))); });
  std::ranges::stable_sort(
      values, {}, [](cell_view value) { return load<time_ms>(value.bytes().data() - sizeof(time_ms)); });
  return values;
}

int64_t distinct_value_count(std::string_view partial) {
  int64_t count = 0;
  each_gathered_item(partial, true, [&](std::string_view) { ++count; });
  return count;
}

}  // namespace freshet
