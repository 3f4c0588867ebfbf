#include "query/lookup/lookup_shelf.hpp"

#include <utility>

#include "query/lookup/lookup_table.hpp"

namespace freshet {
namespace {

lookup_scope*& innermost_lookup_scope() {
  thread_local lookup_scope* innermost = nullptr;
  return innermost;
}

std::unexpected<error> unknown_lookup(std::string_view name) {
  return fail(errc::invalid_input,
              "Lookup [{}] not found: set it at /druid/coordinator/v1/lookups/config/__default/{{name}}",
              excerpt(name));
}

}  // namespace

void lookup_shelf::set(const std::string& name, std::optional<standing> current) {
  // Declared before the lock, so that a large table is freed after it.
  std::shared_ptr<const contents> former;
  const std::scoped_lock lock(mutex_);
  auto changed = std::make_shared<contents>(*contents_);
  if (current)
    changed->insert_or_assign(name, *std::move(current));
  else
    changed->erase(name);
  former = std::exchange(contents_, std::move(changed));
}

std::shared_ptr<const lookup_shelf::contents> lookup_shelf::pin() const {
  const std::scoped_lock lock(mutex_);
  return contents_;
}

lookup_scope::lookup_scope(const lookup_shelf& shelf, demand least)
    : pinned_(shelf.pin()), least_(least), outer_(std::exchange(innermost_lookup_scope(), this)) {}

lookup_scope::~lookup_scope() {
  innermost_lookup_scope() = outer_;
}

lookup_shelf::standing lookup_scope::find(std::string_view name) {
  lookup_scope* const scope = innermost_lookup_scope();
  if (scope == nullptr)
    return unknown_lookup(name);
  const auto found = scope->pinned_->find(name);
  const bool known = found != scope->pinned_->end();
  lookup_table_ptr table = known ? found->second.value_or(nullptr) : nullptr;
  scope->used_.emplace(name, table);
  if (table)
    return table;
  if (!known && scope->least_ != demand::nothing)
    return unknown_lookup(name);
  if (scope->least_ == demand::loaded)
    return fail(errc::unavailable, "Lookup [{}] is not loaded: {}", excerpt(name),
                found->second.error().message);
  return std::make_shared<const lookup_table>();
}

}  // namespace freshet
