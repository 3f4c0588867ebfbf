#include <algorithm>
#include <set>

#include "query/sql/bind/groups.hpp"

/// Spells out `GROUP BY`, with its `ROLLUP`, `CUBE` and `GROUPING SETS`, as sets of keys.
namespace freshet::sql {
namespace {

std::unexpected<error> refuse_many_sets(const text_span& where) {
  return placed_at(
      where,
      fail(errc::over_limit, "GROUP BY passes the limit of {} grouping sets", grouping_sets_max).error());
}

/// Each set of the left with each of the right.
result<std::vector<key_set>> crossed_sets(std::span<const key_set> left, std::span<const key_set> right,
                                          const text_span& where) {
  if (left.size() * right.size() > grouping_sets_max)
    return refuse_many_sets(where);
  std::vector<key_set> sets;
  for (const auto& one : left)
    for (const auto& other : right)
      std::ranges::set_union(one, other, std::back_inserter(sets.emplace_back()));
  return sets;
}

std::vector<key_set> without_repeated_sets(std::span<const key_set> sets) {
  std::set<std::set<size_t>> seen;
  std::vector<key_set> kept;
  for (const key_set& keys : sets)
    if (seen.emplace(keys.begin(), keys.end()).second)
      kept.push_back(keys);
  return kept;
}

}  // namespace

result<std::vector<key_set>> group_builder::sets_of(const node& item, const key_binder& bind_key) {
  if (item.is_call("ROLLUP") || item.is_call("CUBE"))
    return subsets_of(item, bind_key);
  const bool listed = item.is_call("GROUPING SETS");
  if (!listed && !item.is_call("ROW")) {
    TRY_SET(const scalar key, bind_key(item));
    return std::vector<key_set>{key_set{place_of_key(key)}};
  }
  std::vector<key_set> sets(listed ? 0 : 1);
  for (const node& part : item.arguments) {
    TRY_SET(const auto more, statement_.nested(part.span, [&] { return sets_of(part, bind_key); }));
    if (listed) {
      sets.insert(sets.end(), more.begin(), more.end());
    } else {
      TRY_SET(sets, crossed_sets(sets, more, item.span));
    }
    if (sets.size() > grouping_sets_max)
      return refuse_many_sets(item.span);
  }
  return sets;
}

result<std::vector<key_set>> group_builder::subsets_of(const node& item, const key_binder& bind_key) {
  std::vector<key_set> sets(1);
  for (const node& part : item.arguments) {
    TRY_SET(auto unit, statement_.nested(part.span, [&] { return sets_of(part, bind_key); }));
    if (unit.size() != 1)
      return fail_at(part.span, "{} takes expressions, or lists of them in brackets", item.text);
    if (item.text == "CUBE") {
      unit.emplace_back();
      TRY_SET(sets, crossed_sets(sets, unit, item.span));
    } else {
      TRY_SET(auto longest, crossed_sets(std::span(sets).first(1), unit, item.span));
      sets.insert(sets.begin(), std::move(longest.front()));
    }
    if (sets.size() > grouping_sets_max)
      return refuse_many_sets(item.span);
  }
  return sets;
}

result<> group_builder::bind_keys(std::span<const node> items, bool distinct_sets,
                                  const key_binder& bind_key) {
  std::vector<key_set> sets(1);
  for (const node& item : items) {
    TRY_SET(const auto more, sets_of(item, bind_key));
    TRY_SET(sets, crossed_sets(sets, more, item.span));
    TRY(statement_.spend(sets.size() * form_.keys.size(), item.span));
  }
  if (distinct_sets)
    sets = without_repeated_sets(sets);
  if (sets.size() > 1)
    form_.sets = std::move(sets);
  return {};
}

}  // namespace freshet::sql
