#include "query/aggregate/fold_states.hpp"

#include <algorithm>

#include <boost/unordered/unordered_flat_map.hpp>

#include "query/aggregate/given_columns.hpp"

namespace freshet {

result<> fold_states::fold(const fold_step& step, std::span<const named_column> inputs,
                           std::span<const uint32_t> rows, std::span<const uint32_t> groups) {
  std::vector<row_list> needed_cells;
  if (!step.takes_nulls)
    for (const auto& input : inputs)
      needed_cells.push_back(input.cells->cells_by_row(rows));

  // The nth round has the nth row of each group.
  std::vector<round> rounds;
  boost::unordered_flat_map<uint32_t, uint32_t> taken;
  for (size_t place = 0; place < rows.size(); ++place) {
    if (std::ranges::any_of(needed_cells,
                            [&](const row_list& cells) { return cells[place] == column::no_cell; }))
      continue;
    const uint32_t number = taken[groups[place]]++;
    round& joined = number < rounds.size() ? rounds[number] : rounds.emplace_back();
    joined.rows.push_back(rows[place]);
    joined.groups.push_back(groups[place]);
  }
  for (const round& each : rounds)
    TRY(fold_round(step, inputs, each));
  return {};
}

result<> fold_states::fold_round(const fold_step& step, std::span<const named_column> inputs,
                                 const round& taken) {
  const auto count = static_cast<uint32_t>(taken.rows.size());
  column_builder accumulators;
  for (uint32_t row = 0; row < count; ++row) {
    const std::string_view kept = kept_[taken.groups[row]];
    accumulators.add_cell(row, cell_view(kept.empty() ? step.initial : kept));
  }
  given_columns block(count);
  for (const auto& input : inputs)
    block.set(input.name, take(*input.cells, taken.rows));
  block.set(step.accumulator, accumulators.finish(count));
  TRY_SET(auto folded, block.evaluate(*step.formula));
  folded = seen_as(std::move(folded), step.type);

  const row_list cells = folded->cells_by_row(all_rows(count));
  byte_buffer scratch;
  for (uint32_t row = 0; row < count; ++row) {
    const std::string_view tagged = as_tagged(*folded, cells[row], scratch).bytes();
    if (tagged.size() > bytes_max_)
      return fail(
          errc::over_limit,
          "aggregator \"{}\" has a value of {} bytes, past its limit of {}: raise its maxSizeBytes, or use "
          "arrayAgg or stringAgg",
          excerpt(name_), tagged.size(), bytes_max_);
    kept_.set(taken.groups[row], tagged);
  }
  return {};
}

result<> fold_states::merge(const column& partials, std::span<const uint32_t> groups) {
  row_list later_rows;
  row_list later_groups;
  each_filled_row(partials, [&](uint32_t row, uint32_t cell) {
    const std::string_view partial = partials.text(cell);
    if (!combine_.takes_nulls && cell_view(partial).tag() == cell_tag::null)
      return;
    if (kept_[groups[row]].empty()) {
      kept_.set(groups[row], partial);
    } else {
      later_rows.push_back(row);
      later_groups.push_back(groups[row]);
    }
  });
  if (later_rows.empty())
    return {};
  const named_column input{.name = partial_name_, .cells = cells_in_partials(partials, combine_.type)};
  return fold(combine_, {&input, 1}, later_rows, later_groups);
}

}  // namespace freshet
