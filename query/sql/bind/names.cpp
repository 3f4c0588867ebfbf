#include "query/sql/bind/names.hpp"

#include <algorithm>

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "query/text/edit_distance.hpp"

namespace freshet::sql {
namespace {

std::span<const std::string> qualifier_of(const node& name) {
  return std::span(name.names).first(name.names.size() - 1);
}

std::string dotted_path(std::span<const std::string> path) {
  return excerpt(fmt::format("{}", fmt::join(path, ".")));
}

std::unexpected<error> refuse_unknown_table(const name_scope& scope, std::span<const std::string> path,
                                            const text_span& where) {
  std::vector<std::string> known;
  for (const auto& table : scope.tables)
    if (!table.path.empty())
      known.push_back(table.path.back());
  return fail_at(where, "Table '{}' not found in FROM{}", dotted_path(path), suggestion(path.back(), known));
}

}  // namespace

void column_list::add(visible_column column) {
  const auto [found, added] = places_.try_emplace(column.name, place{.first = columns_.size()});
  if (!added && columns_[found->second.first].value != column.value)
    found->second.ambiguous = true;
  columns_.push_back(std::move(column));
}

std::optional<scalar> column_list::first(std::string_view name) const {
  const auto found = places_.find(name);
  return found == places_.end() ? std::nullopt : std::optional(columns_[found->second.first].value);
}

result<std::optional<scalar>> column_list::find(std::string_view name, const text_span& where) const {
  if (const auto found = places_.find(name); found != places_.end() && found->second.ambiguous)
    return fail_at(where,
                   "Column '{}' is ambiguous: put its table before it, or give each an alias of its own",
                   excerpt(name));
  return first(name);
}

name_scope name_scope::of_table(std::vector<std::string> path, column_list columns) {
  name_scope scope{.columns = columns};
  scope.tables.push_back({std::move(path), std::move(columns)});
  return scope;
}

result<const name_scope::table*> name_scope::find_table(std::span<const std::string> path,
                                                        const text_span& where) const {
  const table* found = nullptr;
  for (const auto& one : tables) {
    if (one.path.size() < path.size() || !std::ranges::equal(std::span(one.path).last(path.size()), path))
      continue;
    if (found != nullptr)
      return fail_at(where, "Table '{}' is ambiguous: give each of that name an alias of its own",
                     dotted_path(path));
    found = &one;
  }
  return found;
}

result<std::optional<scalar>> name_scope::find(const node& name) const {
  if (name.names.size() == 1)
    return columns.find(name.text, name.span);
  TRY_SET(const table* owner, find_table(qualifier_of(name), name.span));
  if (owner == nullptr)
    return std::nullopt;
  if (!owner->columns.has(name.text))
    return refuse_unknown(name);
  return owner->columns.find(name.text, name.span);
}

result<const column_list*> name_scope::expand(const node& star) const {
  if (tables.empty())
    return fail_at(star.span, "SELECT * needs a FROM clause");
  if (star.names.empty())
    return &columns;
  TRY_SET(const table* owner, find_table(star.names, star.span));
  if (owner == nullptr)
    return refuse_unknown_table(*this, star.names, star.span);
  return &owner->columns;
}

std::unexpected<error> name_scope::refuse_unknown(const node& name) const {
  const column_list* searched = &columns;
  std::string where = "any table";
  if (const auto path = qualifier_of(name); !path.empty()) {
    const table* owner = find_table(path, name.span).value_or(nullptr);
    if (owner == nullptr)
      return refuse_unknown_table(*this, path, name.span);
    searched = &owner->columns;
    where = fmt::format("table '{}'", dotted_path(path));
  }
  std::vector<std::string> known;
  for (const auto& column : searched->all())
    known.push_back(column.name);
  return fail_at(name.span, "Column '{}' not found in {}{}", excerpt(name.text), where,
                 suggestion(name.text, known));
}

std::string suggestion(std::string_view name, std::span<const std::string> known) {
  if (known.empty())
    return {};
  return fmt::format("; did you mean '{}'?", excerpt(nearest_name(name, known)));
}

}  // namespace freshet::sql
