#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>

#include "base/numbers.hpp"
#include "query/cast.hpp"
#include "query/expr/functions/array_values.hpp"
#include "query/nested/document.hpp"

namespace freshet::expr {
namespace {

template <class Number>
std::string number_key(Number number) {
  std::string key(1 + sizeof number, 'n');
  std::memcpy(&key[1], &number, sizeof number);
  return key;
}

/// Bytes that are equal for values that are equal as this type; none for null.
/// Empty for a value that the type cannot hold, such as 1.5 as a long.
std::optional<std::string> item_key(cell_view item, value_type type) {
  if (item.tag() == cell_tag::null)
    return std::string();
  if (type == value_type::json || type == value_type::unknown) {
    byte_buffer sorted;
    write_with_sorted_keys(cell_writer(sorted), item);
    return std::string(sorted.view());
  }
  if (item.tag() >= cell_tag::array)
    return std::nullopt;
  if (type == value_type::int64)
    return (item.tag() == cell_tag::string ? parse_whole_number(item.as_text()) : exact_long(item))
        .transform(number_key<int64_t>);
  if (type == value_type::float64)
    return cast_to_double(item).transform([](double real) {
      return number_key(std::isnan(real) ? std::numeric_limits<double>::quiet_NaN() : real);
    });
  return cast_to_text(item).transform([](const std::string& text) { return 't' + text; });
}

/// The items of one value, as one type.
struct item_set {
  item_set(cell_view value, value_type seen_as) : type(seen_as) {
    if (value.tag() == cell_tag::null)
      keys.emplace();
    each_item(value, [&](cell_view item) {
      if (auto key = item_key(item, type))
        keys.insert(*std::move(key));
      else
        all_held = false;
    });
  }

  /// The key as it lies in the set, or null.
  const std::string* find(cell_view item) const {
    const auto key = item_key(item, type);
    const auto found = key ? keys.find(*key) : keys.end();
    return found != keys.end() ? &*found : nullptr;
  }

  bool shares_with(cell_view value) const {
    bool any = false;
    each_item(value, [&](cell_view item) { any = any || find(item) != nullptr; });
    return any;
  }

  bool lies_within(cell_view value) const {
    if (keys.size() <= 1)
      return all_held && (keys.empty() || shares_with(value));
    std::unordered_set<const std::string*> found{nullptr};
    each_item(value, [&](cell_view item) { found.insert(find(item)); });
    return all_held && found.size() == keys.size() + 1;
  }

  value_type type;
  std::unordered_set<std::string> keys;
  bool all_held = true;
};

/// The second argument of a search. A constant is hashed once for each type that it is asked for as.
class sought_items {
public:
  explicit sought_items(const argument& given)
      : declared_(given.type), constant_(given.constant.has_value()) {
    if (given.constant)
      declared_ = items_type(declared_, *given.constant);
  }

  value_type own_type(cell_view value) const { return constant_ ? declared_ : items_type(declared_, value); }

  template <class Test>
  bool test(cell_view value, value_type type, Test&& passes) const {
    if (!constant_)
      return passes(item_set(value, type));
    kept_set& kept = kept_[static_cast<size_t>(type)];
    std::call_once(kept.once, [&] { kept.set = std::make_unique<item_set>(value, type); });
    return passes(*kept.set);
  }

private:
  struct kept_set {
    std::once_flag once;
    std::unique_ptr<item_set> set;
  };

  value_type declared_;
  bool constant_;
  mutable std::array<kept_set, static_cast<size_t>(value_type::aggregate) + 1> kept_;
};

struct search_row {
  cell_view subject;
  value_type declared;
  cell_view sought;
  const sought_items* items;

  bool contains() const {
    return items->test(sought, items_type(declared, subject),
                       [&](const item_set& set) { return set.lies_within(subject); });
  }
  bool overlaps(value_type type) const {
    return items->test(sought, type, [&](const item_set& set) { return set.shares_with(subject); });
  }
  /// The answer for a null subject, which only a null matches.
  std::optional<bool> seeks_null() const {
    const bool found = items->test(sought, items->own_type(sought),
                                   [](const item_set& set) { return set.keys.contains(""); });
    return found ? std::optional(true) : std::nullopt;
  }
};

bound_function bind_search(std::span<const argument> arguments,
                           std::optional<bool> (*answer)(const search_row&)) {
  return {.type = value_type::int64,
          .row = [answer, declared = arguments[0].type, items = std::make_shared<sought_items>(arguments[1])](
                     std::span<const cell_view> values, cell_writer out) -> result<> {
            const auto found = answer({values[0], declared, values[1], items.get()});
            found ? out.add_long(*found ? 1 : 0) : out.add_null();
            return {};
          }};
}

bool is_empty_array(cell_view value) {
  return value.tag() == cell_tag::array && value.as_text().empty();
}

/// A multi-value string is null alike as null, `[]` and `[null]`.
bool is_null_row(cell_view value) {
  if (value.tag() != cell_tag::array)
    return value.tag() == cell_tag::null;
  return value.as_text().empty() ||
         (value.as_text().size() == 1 && cell_view(value.as_text()).tag() == cell_tag::null);
}

bound_function bind_position(value_type declared, int64_t first) {
  return {.type = value_type::int64,
          .row = [declared, first](std::span<const cell_view> values, cell_writer out) -> result<> {
            if (values[1].tag() >= cell_tag::array)
              return fail(errc::invalid_input, "it finds a number or text, not an array or object");
            const value_type type = items_type(declared, values[0]);
            const auto key = item_key(values[1], type);
            std::optional<int64_t> found;
            int64_t position = first;
            each_item(values[0], [&](cell_view item) {
              if (key && !found && item_key(item, type) == key)
                found = position;
              ++position;
            });
            found ? out.add_long(*found) : out.add_null();
            return {};
          }};
}

}  // namespace

result<bound_function> bind_scalar_in_array(std::span<const argument> arguments) {
  return bind_search(arguments, [](const search_row& row) -> std::optional<bool> {
    if (row.subject.tag() == cell_tag::null)
      return row.seeks_null();
    return row.items->test(row.sought, row.items->own_type(row.sought),
                           [&](const item_set& set) { return set.find(row.subject) != nullptr; });
  });
}

result<bound_function> bind_array_contains(std::span<const argument> arguments) {
  return bind_search(arguments, [](const search_row& row) { return std::optional(row.contains()); });
}

result<bound_function> bind_array_overlap(std::span<const argument> arguments) {
  return bind_search(arguments, [](const search_row& row) {
    return std::optional(row.overlaps(items_type(row.declared, row.subject)));
  });
}

result<bound_function> bind_mv_contains(std::span<const argument> arguments) {
  return bind_search(arguments, [](const search_row& row) -> std::optional<bool> {
    if (!is_null_row(row.subject))
      return row.contains();
    return is_null_row(row.sought) ? std::optional(true) : std::nullopt;
  });
}

result<bound_function> bind_mv_overlap(std::span<const argument> arguments) {
  return bind_search(arguments, [](const search_row& row) -> std::optional<bool> {
    if (is_empty_array(row.sought))
      return false;
    return is_null_row(row.subject) ? row.seeks_null() : row.overlaps(row.items->own_type(row.sought));
  });
}

result<bound_function> bind_array_offset_of(std::span<const argument> arguments) {
  return bind_position(arguments[0].type, 0);
}

result<bound_function> bind_array_ordinal_of(std::span<const argument> arguments) {
  return bind_position(arguments[0].type, 1);
}

}  // namespace freshet::expr
