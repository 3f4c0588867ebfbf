#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "query/cast.hpp"
#include "query/expr/functions/array_values.hpp"
#include "query/nested/document.hpp"
#include "query/nested/path.hpp"

namespace freshet::expr {
namespace {

std::string shown_value(cell_view value) {
  byte_buffer text;
  append_json(text, value);
  return excerpt(text.view());
}

result<nested_path> path_argument(cell_view value) {
  if (value.tag() != cell_tag::string)
    return fail(errc::invalid_input, "the path is {}: give text, such as '$.a'", shown_value(value));
  return parse_json_path(value.as_text());
}

using found_writer = result<> (*)(cell_writer out, cell_view found, value_type type);

/// A function of what lies at a path. Where nothing does, it is null.
result<bound_function> bind_at_path(const argument& path, value_type type, found_writer write) {
  std::optional<nested_path> fixed;
  if (path.constant && path.constant->tag() != cell_tag::null) {
    TRY_SET(fixed, path_argument(*path.constant));
  }
  bound_function bound{
      .type = type,
      .row = [fixed, type, write](std::span<const cell_view> values, cell_writer out) -> result<> {
        nested_path varying;
        if (!fixed) {
          TRY_SET(varying, path_argument(values[1]));
        }
        if (const auto found = find_at(values[0], fixed ? *fixed : varying))
          return write(out, *found, type);
        out.add_null();
        return {};
      }};
  // A path that has become an input of its own is `$` here, so numbers of the wanted type pass as they are.
  if (fixed && fixed->empty() && type == value_type::int64)
    bound.over_longs = [](std::span<int64_t> /*values*/) { return true; };
  if (fixed && fixed->empty() && type == value_type::float64)
    bound.over_doubles = [](std::span<double> /*values*/) {};
  return bound;
}

result<> write_json_value(cell_writer out, cell_view found, value_type type) {
  const value_type own = found.type();
  if (own == value_type::json) {
    out.add_null();
  } else if (is_array(own) || is_array(type)) {
    limited_value made;
    made.add(found, type == value_type::unknown ? own : type);
    return made.move_to(out);
  } else {
    write_cast(out, found, type == value_type::unknown ? own : type);
  }
  return {};
}

result<bound_function> bind_json_value(std::span<const argument> arguments) {
  if (arguments.size() == 2)
    return bind_at_path(arguments[1], value_type::unknown, write_json_value);
  const auto name = arguments[2].constant.and_then(cast_to_text);
  const auto type = name.and_then(type_named);
  if (!type || *type == value_type::aggregate)
    return fail(errc::invalid_input,
                "the type is {}: give 'LONG', 'DOUBLE', 'STRING' or 'ARRAY<...>' of one of those",
                name ? excerpt(*name) : "not constant text");
  return bind_at_path(arguments[1], *type == value_type::float32 ? value_type::float64 : *type,
                      write_json_value);
}

result<> write_subtree(cell_writer out, cell_view found, value_type /*type*/) {
  out.add_cell(found);
  return {};
}

result<> write_subtree_array(cell_writer out, cell_view found, value_type /*type*/) {
  return write_array(out,
                     [&](limited_value& made) { each_item(found, [&](cell_view item) { made.add(item); }); });
}

result<> write_json_keys(cell_writer out, cell_view found, value_type /*type*/) {
  if (found.tag() < cell_tag::array) {
    out.add_null();
    return {};
  }
  return write_array(out, [&](limited_value& made) {
    const auto add = [&](std::string_view key) {
      if (!made.too_large())
        made.writer().add_text(key);
    };
    size_t index = 0;
    if (found.tag() == cell_tag::object)
      found.each_member([&](std::string_view key, cell_view) { add(key); });
    else
      found.each_element([&](cell_view) { add(std::to_string(index++)); });
  });
}

template <value_type Type, found_writer Write>
result<bound_function> bind_found(std::span<const argument> arguments) {
  return bind_at_path(arguments[1], Type, Write);
}

void add_leaf_paths(limited_value& made, cell_view value, std::string& path) {
  if (made.too_large())
    return;
  const size_t length = path.size();
  if (is_leaf(value)) {
    made.writer().add_text(path);
  } else if (value.tag() == cell_tag::object) {
    value.each_member([&](std::string_view key, cell_view member) {
      append_path_key(path, key);
      add_leaf_paths(made, member, path);
      path.resize(length);
    });
  } else {
    size_t index = 0;
    value.each_element([&](cell_view element) {
      path += fmt::format("[{}]", index++);
      add_leaf_paths(made, element, path);
      path.resize(length);
    });
  }
}

result<> json_paths_row(std::span<const cell_view> values, cell_writer out) {
  std::string path = "$";
  return write_array(out, [&](limited_value& made) { add_leaf_paths(made, values[0], path); });
}

/// The values given for each key, with keys in the order in which they first came.
class gathered_members {
public:
  void add(std::string_view key, cell_view value) {
    const auto [place, added] = places_.try_emplace(key, members_.size());
    if (added)
      members_.emplace_back().first = key;
    members_[place->second].second.push_back(value);
  }

  /// `write(made, values)` adds the value of each key.
  void add_to(limited_value& made, void (*write)(limited_value&, std::span<const cell_view>)) const {
    const size_t opened = made.writer().open(cell_tag::object);
    for (const auto& [key, values] : members_) {
      if (made.too_large())
        return;
      made.writer().add_text(key);
      write(made, values);
    }
    made.writer().close(opened);
  }

private:
  std::unordered_map<std::string_view, size_t> places_;
  std::vector<std::pair<std::string_view, std::vector<cell_view>>> members_;
};

result<> json_object_row(std::span<const cell_view> values, cell_writer out) {
  gathered_members members;
  for (size_t index = 0; index < values.size(); index += 2) {
    if (values[index].tag() != cell_tag::string)
      return fail(errc::invalid_input, "the key in argument {} is {}: give text", index + 1,
                  shown_value(values[index]));
    members.add(values[index].as_text(), values[index + 1]);
  }
  limited_value made;
  members.add_to(made,
                 [](limited_value& object, std::span<const cell_view> given) { object.add(given.back()); });
  return made.move_to(out);
}

result<bound_function> bind_json_object(std::span<const argument> arguments) {
  if (arguments.size() % 2 != 0)
    return fail(errc::invalid_input, "it has {} arguments: give a value after each key", arguments.size());
  return bound_function{.type = value_type::json, .row = json_object_row};
}

/// Objects merge by key and arrays are joined. Any other value replaces what came before it.
void add_merged(limited_value& made, std::span<const cell_view> values) {
  const cell_tag tag = values.back().tag();
  size_t count = 1;
  while (tag >= cell_tag::array && count < values.size() && values[values.size() - count - 1].tag() == tag)
    ++count;
  if (count == 1) {
    made.add(values.back());
  } else if (tag == cell_tag::array) {
    const size_t opened = made.writer().open(cell_tag::array);
    for (const cell_view array : values.last(count))
      array.each_element([&](cell_view element) { made.add(element); });
    made.writer().close(opened);
  } else {
    gathered_members members;
    for (const cell_view object : values.last(count))
      object.each_member([&](std::string_view key, cell_view value) { members.add(key, value); });
    members.add_to(made, add_merged);
  }
}

result<> parse_json_row(std::span<const cell_view> values, cell_writer out) {
  if (values[0].tag() != cell_tag::string)
    return fail(errc::invalid_input, "it is given {}: give JSON text", shown_value(values[0]));
  const auto parsed = parse_json(values[0].as_text());
  if (!parsed)
    return fail(parsed.error().code == errc::over_limit ? errc::over_limit : errc::invalid_input,
                "bad string input [{}]: {}; try_parse_json gives null for such text",
                excerpt(values[0].as_text()), parsed.error().message);
  limited_value made;
  made.writer().add_json(*parsed);
  return made.move_to(out);
}

result<> try_parse_json_row(std::span<const cell_view> values, cell_writer out) {
  if (auto parsed = parse_json_row(values, out); parsed || parsed.error().code == errc::over_limit)
    return parsed;
  out.add_null();
  return {};
}

result<> json_merge_row(std::span<const cell_view> values, cell_writer out) {
  byte_buffer given;
  for (const cell_view value : values) {
    if (value.tag() == cell_tag::string)
      TRY(parse_json_row({&value, 1}, cell_writer(given)));
    else
      cell_writer(given).add_cell(value);
    if (given.size() > 2 * value_bytes_max)
      return fail(errc::over_limit, "its arguments pass the limit of {} bytes in all", 2 * value_bytes_max);
  }
  std::vector<cell_view> documents;
  for (std::string_view rest = given.view(); !rest.empty();
       rest.remove_prefix(cell_view(rest).bytes().size())) {
    const cell_view document(rest);
    if (document.tag() == cell_tag::null)
      continue;
    if (document.tag() < cell_tag::array || (!documents.empty() && document.tag() != documents[0].tag()))
      return fail(errc::invalid_input, "it cannot merge {}: give objects alone, or arrays alone",
                  shown_value(document));
    documents.push_back(document);
  }
  limited_value made;
  documents.empty() ? made.writer().add_null() : add_merged(made, documents);
  return made.move_to(out);
}

result<> to_json_string_row(std::span<const cell_view> values, cell_writer out) {
  byte_buffer text;
  append_json(text, values[0]);
  if (text.size() > value_bytes_max)
    return refuse_large_value();
  out.add_text(text.view());
  return {};
}

result<> json_text_row(std::span<const cell_view> values, cell_writer out) {
  if (values[0].tag() >= cell_tag::array)
    return to_json_string_row(values, out);
  write_cast(out, values[0], value_type::string);
  return {};
}

}  // namespace

std::span<const function_definition> json_functions() {
  constexpr value_type document = value_type::json;
  constexpr value_type texts = value_type::string_array;
  constexpr uint32_t none = 0;
  constexpr uint32_t first = 1;
  static const auto functions = std::to_array<function_definition>({
      {"json_value", 2, 3, bind_json_value, none, first},
      {"json_query", 2, 2, bind_found<document, write_subtree>, none, first},
      {"json_query_array", 2, 2, bind_found<document, write_subtree_array>, none, first},
      {"json_keys", 2, 2, bind_found<texts, write_json_keys>, none, first},
      {"json_paths", 1, 1, bind_fixed<texts, json_paths_row>, first, first},
      {"json_object", 0, any_number, bind_json_object, every_argument, every_argument},
      {"json_merge", 2, any_number, bind_fixed<document, json_merge_row>, ~first, every_argument},
      {"to_json_string", 1, 1, bind_fixed<value_type::string, to_json_string_row>, none, first},
      {"json_text", 1, 1, bind_fixed<value_type::string, json_text_row>, none, first},
      {"parse_json", 1, 1, bind_fixed<document, parse_json_row>},
      {"try_parse_json", 1, 1, bind_fixed<document, try_parse_json_row>},
  });
  return functions;
}

}  // namespace freshet::expr
