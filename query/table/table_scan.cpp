#include "query/table/table_scan.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/text.hpp"
#include "query/table/filter_columns.hpp"

namespace freshet {
namespace {

constexpr int64_t default_split_bytes = int64_t{128} << 20;
constexpr int64_t default_split_lookback = 10;
constexpr int64_t default_open_file_bytes = int64_t{4} << 20;

json::value filter_of_all_rows() {
  return json::object{{"type", "true"}};
}

/// The fields of these names, in the order given, each once.
result<table_schema> fields_named(const table_schema& columns, std::span<const std::string> names,
                                  bool case_sensitive) {
  // `find_field` searches, which for thousands of names would take quadratic time.
  const auto key_of = [&](const std::string& name) { return case_sensitive ? name : ascii_lower(name); };
  std::unordered_multimap<std::string, const table_field*> by_name;
  for (const table_field& field : columns)
    by_name.emplace(key_of(field.name), &field);
  std::unordered_set<const table_field*> seen;
  table_schema found;
  for (const std::string& name : names) {
    const auto [first, end] = by_name.equal_range(key_of(name));
    TRY_SET(const table_field* const field,
            std::distance(first, end) == 1 ? first->second : find_field(columns, name, case_sensitive));
    if (seen.insert(field).second)
      found.push_back(*field);
  }
  return found;
}

std::vector<std::string> names_of_fields(const table_schema& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const table_field& field : columns)
    names.push_back(field.name);
  return names;
}

}  // namespace

/// A scan, held against one state of its table.
struct table_scan::binding {
  std::optional<snapshot_span> rows;
  std::vector<view_entry> entries;
  table_schema columns;  ///< All of the table's.
  resolved_filter condition;
};

template <class Member, class Value>
table_scan table_scan::with(Member table_scan::* member, Value&& value) const {
  table_scan refined = *this;
  refined.*member = std::forward<Value>(value);
  return refined;
}

result<> table_scan::expect_no_snapshot() const {
  if (rows_)
    return fail(errc::invalid_input,
                "the scan already reads {} {}: give only one of snapshotId, asOfTime, appendsAfter and "
                "appendsBetween",
                rows_->after ? "the appends up to snapshot" : "snapshot", rows_->snapshot);
  return {};
}

result<table_scan> table_scan::use_snapshot(int64_t id) const {
  TRY(expect_no_snapshot());
  TRY(table_->snapshot(id));
  return with(&table_scan::rows_, snapshot_span{.snapshot = id});
}

result<table_scan> table_scan::as_of_time(time_ms time) const {
  TRY(expect_no_snapshot());
  TRY_SET(const snapshot_info then, table_->as_of(time));
  return with(&table_scan::rows_, snapshot_span{.snapshot = then.id});
}

result<table_scan> table_scan::appends_between(int64_t from, int64_t to) const {
  TRY(expect_no_snapshot());
  TRY(table_->snapshot(from));
  TRY(table_->snapshot(to));
  if (from == to)
    return fail(
        errc::invalid_input,
        "the appends would start and end at snapshot {}, and the two must differ: wait for a newer one",
        from);
  if (from > to)
    return fail(errc::invalid_input,
                "snapshot {} is not an ancestor of snapshot {}: give the older one first", from, to);
  return with(&table_scan::rows_, snapshot_span{.snapshot = to, .after = from});
}

result<table_scan> table_scan::appends_after(int64_t from) const {
  TRY_SET(const auto current, table_->current());
  return appends_between(from, current ? current->id : from);
}

table_scan table_scan::option(const std::string& name, std::string value) const {
  table_scan refined = *this;
  refined.options_[name] = std::move(value);
  return refined;
}

result<> table_scan::expect_no_selection() const {
  if (selected_)
    return fail(errc::invalid_input, "the scan already selects columns: give select or project, not both");
  return {};
}

result<table_scan> table_scan::project(table_schema columns) const {
  TRY(expect_no_selection());
  return with(&table_scan::projected_, std::move(columns));
}

result<table_scan> table_scan::project_names(std::vector<std::string> names) const {
  TRY(expect_no_selection());
  return with(&table_scan::projected_, std::move(names));
}

result<table_scan> table_scan::select(std::vector<std::string> names) const {
  if (!std::holds_alternative<std::monostate>(projected_))
    return fail(errc::invalid_input, "the scan already projects columns: give select or project, not both");
  return with(&table_scan::selected_, std::move(names));
}

table_scan table_scan::case_sensitive(bool sensitive) const {
  return with(&table_scan::case_sensitive_, sensitive);
}

table_scan table_scan::include_column_stats(std::optional<std::vector<std::string>> names) const {
  return with(&table_scan::column_stats_, true).with(&table_scan::stats_columns_, std::move(names));
}

table_scan table_scan::filter(json::value condition) const {
  table_scan refined = *this;
  if (!condition.is_null())
    refined.filters_.push_back(std::move(condition));
  return refined;
}

json::value table_scan::filter() const {
  if (filters_.size() > 1)
    return json::object{{"type", "and"}, {"fields", filters_}};
  return filters_.empty() ? filter_of_all_rows() : filters_.front();
}

table_scan table_scan::ignore_residuals() const {
  return with(&table_scan::ignore_residuals_, true);
}

result<std::optional<snapshot_info>> table_scan::snapshot() const {
  if (rows_)
    return table_->snapshot(rows_->snapshot);
  return table_->current();
}

result<uint64_t> table_scan::number_option(const std::string& name, int64_t least, int64_t fallback) const {
  const auto found = options_.find(name);
  const json::value given = found != options_.end() ? json::value(found->second) : json::value();
  return json_node(given, name).integer_from(least, fallback);
}

result<uint64_t> table_scan::target_split_size() const {
  return number_option(target_size_option, 1, default_split_bytes);
}

result<uint64_t> table_scan::split_lookback() const {
  TRY_SET(const uint64_t lookback, number_option(lookback_option, 1, default_split_lookback));
  if (lookback > split_lookback_max)
    return fail(errc::over_limit, "{} is {}: give {} or less", lookback_option, lookback, split_lookback_max);
  return lookback;
}

result<uint64_t> table_scan::split_open_file_cost() const {
  return number_option(open_file_cost_option, 0, default_open_file_bytes);
}

result<table_scan::binding> table_scan::bind() const {
  binding bound{.rows = rows_};
  if (!bound.rows) {
    TRY_SET(const auto current, table_->current());
    if (current)
      bound.rows = snapshot_span{.snapshot = current->id};
  }
  if (bound.rows) {
    TRY_SET(view pinned, table_->pin(*bound.rows, {&eternity, 1}));
    bound.entries = std::move(pinned.entries);
  }
  if (bound.rows && bound.rows->after) {
    // Appends have the columns of the whole table, and of those among them that it has dropped since.
    TRY_SET(view whole, table_->pin({.snapshot = bound.rows->snapshot}, {&eternity, 1}));
    whole.entries.insert(whole.entries.end(), bound.entries.begin(), bound.entries.end());
    TRY_SET(bound.columns, schema_of(whole.entries));
  } else {
    TRY_SET(bound.columns, schema_of(bound.entries));
  }
  const json::value condition = filter();
  TRY_SET(bound.condition, resolve_filter(json_node(condition, "filter"), bound.columns, case_sensitive_));
  return bound;
}

result<table_schema> table_scan::columns_given(const binding& bound) const {
  table_schema given = bound.columns;
  if (const auto* const fields = std::get_if<table_schema>(&projected_)) {
    given = *fields;
  } else if (const auto* const names = std::get_if<std::vector<std::string>>(&projected_)) {
    TRY_SET(given, fields_named(bound.columns, *names, case_sensitive_));
  } else if (selected_ && !std::ranges::contains(*selected_, "*")) {
    TRY_SET(const table_schema named, fields_named(bound.columns, *selected_, case_sensitive_));
    std::unordered_set<std::string_view> wanted(bound.condition.columns.begin(),
                                                bound.condition.columns.end());
    for (const table_field& field : named)
      wanted.insert(field.name);
    std::erase_if(given, [&](const table_field& field) { return !wanted.contains(field.name); });
  }
  if (given.empty())
    return fail(errc::invalid_input, "{} has no column: give at least one, such as {}",
                selected_ ? "select" : "project", time_column);
  return given;
}

result<table_schema> table_scan::schema() const {
  TRY_SET(const binding bound, bind());
  return columns_given(bound);
}

result<file_plan> table_scan::plan_files() const {
  TRY_SET(binding bound, bind());
  file_plan plan{.rows = bound.rows};
  TRY_SET(plan.schema, columns_given(bound));
  if (column_stats_) {
    TRY_SET(const table_schema described,
            stats_columns_ ? fields_named(bound.columns, *stats_columns_, case_sensitive_) : bound.columns);
    plan.stats_columns = names_of_fields(described);
  }
  plan.filter = std::move(bound.condition.filter);

  TRY_SET(const auto pruner, make_file_pruner(json_node(plan.filter, "filter")));
  TRY_SET(plan.files, plan_entries(std::move(bound.entries), *pruner));
  if (ignore_residuals_) {
    const auto all_rows_pass = std::make_shared<const json::value>(filter_of_all_rows());
    for (planned_file& file : plan.files)
      file.residual = all_rows_pass;
  }
  return plan;
}

result<task_plan> table_scan::plan_tasks() const {
  split_rules rules;
  TRY_SET(rules.target_bytes, target_split_size());
  TRY_SET(rules.lookback, split_lookback());
  TRY_SET(rules.open_file_bytes, split_open_file_cost());
  TRY_SET(file_plan plan, plan_files());

  std::vector<file_size> sizes;
  sizes.reserve(plan.files.size());
  for (const planned_file& file : plan.files)
    sizes.push_back({.rows = file.entry.rows->info().rows, .bytes = file.entry.rows->info().bytes});
  TRY_SET(const auto pieces, split_files(sizes, rules.target_bytes));
  return task_plan{std::move(plan), pack_pieces(pieces, rules)};
}

}  // namespace freshet
