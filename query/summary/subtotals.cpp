#include "query/summary/subtotals.hpp"

#include <algorithm>

#include "query/aggregate/grouped_cells.hpp"
#include "query/extract/per_value.hpp"
#include "query/rows/stream_tools.hpp"
#include "segment/batch.hpp"

namespace freshet {
namespace {

/// As many as a cube of twelve dimensions has.
constexpr size_t subtotals_max = 4096;

class bound_partial_merger final : public bound_aggregator {
public:
  explicit bound_partial_merger(std::string column) : column_(std::move(column)) {}

  result<> add(const block_view& block, const grouped_rows& input, aggregate_states& states) const override {
    TRY_SET(const auto cells, block.read(column_));
    const column_ptr partials = is_whole_block(input, block.rows()) ? cells : take(*cells, input.rows);
    if (input.groups.empty())
      return states.merge(*partials, row_list(input.rows.size(), input.only_group));
    return states.merge(*partials, input.groups);
  }

private:
  std::string column_;
};

/// Reads another aggregator's partials, from the column of its name.
class partial_merger final : public aggregator {
public:
  explicit partial_merger(aggregator_ptr merged) : merged_(std::move(merged)) {}

  const column_info& partial_column() const override { return merged_->partial_column(); }
  std::unique_ptr<aggregate_states> make_states() const override { return merged_->make_states(); }
  result<bound_aggregator_ptr> bind(const opened_segment& /*segment*/) const override {
    return std::make_shared<bound_partial_merger>(name());
  }

private:
  aggregator_ptr merged_;
};

/// The times of partials are the starts of their buckets already, so they need no granularity.
result<grouping_spec> subtotal_grouping(const summary_spec& spec, const subtotal& kept, bool ordered) {
  const json::value table = "subtotals";
  TRY_SET(auto source, parse_datasource(json_node(table)));
  grouping_spec grouping{.scope = std::make_shared<const row_scope>(
                             row_scope{.source = std::move(source), .intervals = {eternity}}),
                         .ordered = ordered};
  for (const size_t place : kept) {
    const column_info& about = spec.fields.all()[place]->partial_column();
    grouping.dimensions.push_back({.output_name = about.name,
                                   .output_type = about.type,
                                   .values = column_as_expression(about.name),
                                   .plain_column = about.name});
  }
  for (const auto& aggregate : spec.grouping.aggregators)
    grouping.aggregators.push_back(std::make_shared<partial_merger>(aggregate));
  return grouping;
}

/// For each aggregator, its value in this subtotal if it is a `grouping`.
std::vector<std::optional<int64_t>> grouping_marks(const summary_spec& spec, const subtotal& kept) {
  std::vector<std::string> names;
  for (const size_t place : kept) {
    const dimension_reading& dimension = spec.grouping.dimensions[place - 1];
    names.push_back(dimension.output_name);
    std::ranges::move(dimension.values->inputs(), std::back_inserter(names));
  }
  std::vector<std::optional<int64_t>> marks;
  marks.reserve(spec.grouping.aggregators.size());
  for (const auto& aggregate : spec.grouping.aggregators)
    marks.push_back(aggregate->grouping_bits(names));
  return marks;
}

result<subtotal> parse_subtotal(const json_node& node, const summary_spec& spec) {
  TRY_SET(const auto names, node.elements());
  subtotal kept;
  for (const auto& name : names) {
    TRY_SET(const auto text, name.text());
    const auto place = spec.fields.place_of(text);
    if (!place || !spec.is_dimension(*place))
      return name.refuse("give the output name of one of the query's dimensions");
    kept.push_back(*place);
  }
  std::ranges::sort(kept);
  kept.erase(std::ranges::unique(kept).begin(), kept.end());
  return kept;
}

}  // namespace

result<std::vector<subtotal>> parse_subtotals(const json_node& node, const summary_spec& spec) {
  TRY_SET(const auto lists, node.elements());
  if (lists.size() > subtotals_max)
    return node.refuse(fmt::format("give at most {} subtotals", subtotals_max), errc::over_limit);
  std::vector<subtotal> subtotals;
  for (const auto& list : lists) {
    TRY_SET(subtotals.emplace_back(), parse_subtotal(list, spec));
  }
  return subtotals;
}

task<row_stream_ptr> subtotal_groups(query_run& run, summary_spec_ptr spec, view partials, subtotal kept,
                                     bool ordered) {
  CO_TRY_SET(auto grouping, subtotal_grouping(*spec, kept, ordered));
  const auto shared = std::make_shared<const grouping_spec>(std::move(grouping));
  CO_TRY_SET(auto groups, co_await group_rows(run, shared, std::move(partials)));
  block_change widen = [kept, marks = grouping_marks(*spec, kept),
                        keys = spec->first_aggregate()](const row_block& narrow) {
    row_block wide{.rows = narrow.rows, .cells = std::vector<column_ptr>(keys, null_column(narrow.rows))};
    auto next = narrow.cells.begin();
    wide.cells[summary_spec::time_place] = *next++;
    for (const size_t place : kept)
      wide.cells[place] = *next++;
    for (const auto& mark : marks) {
      wide.cells.push_back(mark ? long_column(raw_vector<int64_t>(narrow.rows, *mark)) : *next);
      ++next;
    }
    return wide;
  };
  co_return changed_stream(run, std::move(groups), spec->partial_columns(), std::move(widen));
}

}  // namespace freshet
