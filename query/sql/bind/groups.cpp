#include "query/sql/bind/groups.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "query/sql/functions/literals.hpp"

namespace freshet::sql {
namespace {

constexpr size_t marked_keys_max = 63;

key_set first_places(size_t count) {
  key_set places(count);
  std::ranges::iota(places, size_t{0});
  return places;
}

scalar value_without_rows(const aggregate_part& part) {
  constexpr auto counting =
      std::to_array<std::string_view>({"count", "distinctCount", "cardinality", "hyperUnique",
                                       "HLLSketchBuild", "HLLSketchMerge", "thetaSketch"});
  const bool counts = part.type.is_number() && std::ranges::contains(counting, aggregator_type(part));
  return scalar::literal(counts ? json::value(0) : json::value(), part.type);
}

}  // namespace

size_t group_builder::place_of_key(const scalar& value) {
  const auto [found, added] = key_places_.try_emplace(value, form_.keys.size());
  if (added)
    form_.keys.push_back({statement_.new_column(value.type()), value});
  return found->second;
}

scalar group_builder::add_key(const scalar& value) {
  for (auto& set : form_.sets)
    set.push_back(form_.keys.size());
  if (form_.sets.empty())
    return form_.keys[place_of_key(value)].column;
  return form_.keys.emplace_back(statement_.new_column(value.type()), value).column;
}

std::optional<scalar> group_builder::key_for(const scalar& value) const {
  const auto found = key_places_.find(value);
  return found == key_places_.end() ? std::nullopt : std::optional(form_.keys[found->second].column);
}

result<scalar> group_builder::add_aggregate(aggregate_request request) {
  TRY_SET(auto call, make_aggregate(request, statement_.context));
  // Groups can spill, and the values that distinctCount holds cannot. But each filter would cost a join.
  const bool counts_values = aggregator_type(call.parts.front()) == "distinctCount" &&
                             (!request.filter || request.operands.size() > 1);
  if (!call.distinct && !counts_values)
    return add_parts(call, form_.parts);
  distinct_branch& branch = branch_for(request);
  TRY_SET(call, make_aggregate(std::move(request), statement_.context));
  return add_parts(call, branch.parts);
}

/// Also makes the request one for the branch's rows.
group_builder::distinct_branch& group_builder::branch_for(aggregate_request& request) {
  std::vector<scalar*> varying;
  for (auto& operand : request.operands)
    if (varying.empty() || operand.value() == nullptr)
      varying.push_back(&operand);
  auto branch = std::ranges::find_if(branches_, [&](const distinct_branch& known) {
    return known.filter == request.filter &&
           std::ranges::equal(known.operands, varying, {}, &named_value::value,
                              [](const scalar* one) { return *one; });
  });
  if (branch == branches_.end()) {
    branch = branches_.insert(branch, {.filter = request.filter});
    for (const scalar* operand : varying)
      branch->operands.push_back({statement_.new_column(operand->type()), *operand});
  }
  for (size_t place = 0; place < varying.size(); ++place)
    *varying[place] = branch->operands[place].column;
  request.distinct = false;
  request.filter.reset();
  request.time.reset();
  return *branch;
}

result<scalar> group_builder::add_parts(const aggregate_call& call, std::vector<named_part>& parts) {
  std::vector<scalar> columns;
  for (const auto& part : call.parts) {
    auto known = std::ranges::find(parts, part, &named_part::part);
    if (known == parts.end()) {
      if (++part_count_ > select_aggregates_max)
        return fail(errc::over_limit, "The query passes the limit of {} aggregates", select_aggregates_max);
      known = parts.insert(known, {statement_.new_column(part.type), part});
    }
    columns.push_back(known->column);
  }
  return finished_call(call, columns);
}

result<> group_builder::order_rows(std::vector<sort_term> order) {
  if (!row_order_.empty() && row_order_ != order)
    return fail(errc::unsupported,
                "Aggregates with different ORDER BY are not supported in one SELECT: join two queries");
  row_order_ = std::move(order);
  return {};
}

result<scalar> group_builder::add_mark(std::span<const scalar> keys) {
  if (keys.empty() || keys.size() > marked_keys_max)
    return fail(errc::invalid_input, "GROUPING takes from 1 to {} expressions", marked_keys_max);
  key_set places;
  for (const auto& key : keys) {
    const auto found = key_places_.find(key);
    if (found == key_places_.end())
      return fail(errc::invalid_input, "GROUPING takes only expressions that are in GROUP BY");
    places.push_back(found->second);
  }
  const sql_type type{type_kind::bigint};
  if (form_.sets.empty())
    return scalar::literal(0, type);
  if (const auto known = std::ranges::find(form_.marks, places, &grouping_mark::keys);
      known != form_.marks.end())
    return known->column;
  return form_.marks.emplace_back(statement_.new_column(type), std::move(places)).column;
}

result<scalar> group_builder::without_rows(const scalar& value) const {
  std::vector<named_value> empty;
  const auto add = [&](std::span<const named_part> parts) {
    for (const auto& [column, part] : parts)
      empty.push_back({column, value_without_rows(part)});
  };
  add(form_.parts);
  for (const auto& branch : branches_)
    add(branch.parts);
  return with_values(value, empty);
}

relation_ptr group_builder::group_branch(const distinct_branch& branch, relation_ptr input,
                                         std::span<const scalar> keys, std::vector<named_part> parts) const {
  if (branch.filter)
    input = make_relation(filtered_rows{*branch.filter}, {input});
  grouped_relation inner{.sets = form_.sets};
  grouped_relation outer{.parts = std::move(parts)};
  for (const auto& key : keys)
    outer.keys.push_back({key, statement_.new_column(key.type())});
  for (size_t place = 0; place < form_.keys.size(); ++place)
    inner.keys.push_back({outer.keys[place].value, form_.keys[place].value});
  if (keys.size() > form_.keys.size())
    inner.marks.push_back({outer.keys.back().value, first_places(form_.keys.size())});
  std::ranges::sort(inner.sets);
  inner.sets.erase(std::ranges::unique(inner.sets).begin(), inner.sets.end());
  for (const auto& operand : branch.operands) {
    for (auto& set : inner.sets)
      set.push_back(inner.keys.size());
    inner.keys.push_back(operand);
  }
  return make_relation(std::move(outer), {make_relation(std::move(inner), {std::move(input)})});
}

result<relation_ptr> group_builder::join_branch(relation_ptr groups, std::span<const scalar> keys,
                                                const distinct_branch& branch,
                                                const relation_ptr& input) const {
  std::vector<scalar> own_keys;
  std::vector<scalar> tests;
  for (const auto& key : keys) {
    own_keys.push_back(statement_.new_column(key.type()));
    TRY_SET(tests.emplace_back(), statement_.call("IS NOT DISTINCT FROM", {key, own_keys.back()}));
  }
  std::vector<named_part> parts;
  computed_rows results;
  for (const auto& [column, part] : branch.parts) {
    scalar value = parts.emplace_back(statement_.new_column(part.type), part).column;
    if (const scalar empty = value_without_rows(part); !empty.value()->is_null()) {
      TRY_SET(value, statement_.call("COALESCE", {value, empty}));
    }
    results.values.push_back({column, value});
  }
  TRY_SET(const scalar same, all_of(std::move(tests)));
  groups = make_relation(joined_rows{join_word::left, same},
                         {groups, group_branch(branch, input, own_keys, parts)});
  return make_relation(std::move(results), {groups});
}

result<relation_ptr> group_builder::build(const relation_ptr& input) const {
  std::vector<scalar> keys;
  for (const auto& key : form_.keys) {
    if (key.value.type().kind == type_kind::sketch)
      return fail(errc::invalid_input,
                  "Rows cannot be grouped by a sketch, of the type {}: aggregate it instead",
                  described(key.value.type()));
    keys.push_back(key.column);
  }
  if (branches_.size() == 1 && !branches_[0].filter && form_.parts.empty() && form_.sets.empty())
    return group_branch(branches_[0], input, keys, branches_[0].parts);

  grouped_relation plain = form_;
  if (!branches_.empty() && !form_.sets.empty() && !keys.empty()) {
    if (keys.size() > marked_keys_max)
      return fail(errc::over_limit, "Grouping sets with a DISTINCT aggregate pass the limit of {} keys",
                  marked_keys_max);
    plain.marks.push_back({statement_.new_column({type_kind::bigint}), first_places(keys.size())});
    keys.push_back(plain.marks.back().column);
  }
  // Only a limit makes the order of a subquery count.
  relation_ptr groups =
      make_relation(std::move(plain),
                    {row_order_.empty()
                         ? input
                         : make_relation(sorted_relation{.order = row_order_, .limit = INT64_MAX}, {input})});
  for (const auto& branch : branches_) {
    TRY_SET(groups, join_branch(groups, keys, branch, input));
  }
  return groups;
}

result<scalar> finished_call(const aggregate_call& call, std::span<const scalar> columns) {
  return substituted(call.finish, [&](const scalar& part) -> std::optional<scalar> {
    if (part.column_name() == nullptr)
      return {};
    return columns[std::stoul(name_of(part))].retyped(part.type());
  });
}

result<scalar> add_count(group_builder& groups, std::vector<scalar> operands) {
  return groups.add_aggregate({.name = "COUNT", .operands = std::move(operands)});
}

std::unexpected<error> refuse_ungrouped(std::string_view name, const text_span& where) {
  return fail_at(where, "Expression '{}' is not being grouped: add it to GROUP BY, or aggregate it",
                 excerpt(name));
}

}  // namespace freshet::sql
