#include "segment/cell.hpp"

#include <cstring>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/numbers.hpp"

namespace freshet {

std::optional<cell_view> cell_view::member(std::string_view key) const {
  std::optional<cell_view> found;
  if (tag() == cell_tag::object)
    each_member([&](std::string_view name, cell_view value) {
      if (name.size() == key.size() && (key.empty() || name.front() == key.front()) && name == key)
        found = value;
    });
  return found;
}

std::optional<cell_view> cell_view::element(int64_t index) const {
  if (tag() != cell_tag::array)
    return std::nullopt;
  if (index < 0)
    each_element([&](cell_view) { ++index; });
  if (index < 0)
    return std::nullopt;
  std::optional<cell_view> found;
  each_element([&](cell_view value) {
    if (index-- == 0)
      found = value;
  });
  return found;
}

value_type cell_view::type() const {
  switch (tag()) {
    case cell_tag::null:
      return value_type::unknown;
    case cell_tag::float64:
      return value_type::float64;
    case cell_tag::string:
      return value_type::string;
    case cell_tag::object:
      return value_type::json;
    case cell_tag::array: {
      auto common = value_type::unknown;
      each_element([&](cell_view value) {
        common = widest(common, value.tag() >= cell_tag::array ? value_type::json : value.type());
      });
      return common == value_type::json ? common : array_of(common);
    }
    default:
      return value_type::int64;
  }
}

json::value cell_view::to_json() const {
  switch (tag()) {
    case cell_tag::no:
    case cell_tag::yes:
      return tag() == cell_tag::yes;
    case cell_tag::int64:
      return as_long();
    case cell_tag::float64:
      return as_double();
    case cell_tag::string:
      return json::string(as_text());
    case cell_tag::array: {
      json::array elements;
      each_element([&](cell_view value) { elements.push_back(value.to_json()); });
      return elements;
    }
    case cell_tag::object: {
      json::object members;
      each_member([&](std::string_view key, cell_view value) { members[key] = value.to_json(); });
      return members;
    }
    default:
      return nullptr;
  }
}

void cell_writer::add_json(const json::value& value) {
  if (const auto* text = value.if_string()) {
    add_text(*text);
  } else if (const auto* whole = value.if_int64()) {
    add_long(*whole);
  } else if (value.is_number()) {
    add_double(value.to_number<double>());
  } else if (const auto* flag = value.if_bool()) {
    add_bool(*flag);
  } else if (const auto* elements = value.if_array()) {
    const size_t opened = open(cell_tag::array);
    for (const auto& element : *elements)
      add_json(element);
    close(opened);
  } else if (const auto* members = value.if_object()) {
    const size_t opened = open(cell_tag::object);
    for (const auto& member : *members) {
      add_text(member.key());
      add_json(member.value());
    }
    close(opened);
  } else {
    add_null();
  }
}

size_t cell_writer::open(cell_tag container) {
  out_.put(container);
  out_.put(uint32_t{0});
  return out_.size();
}

void cell_writer::close(size_t opened) {
  const auto length = static_cast<uint32_t>(out_.size() - opened);
  std::memcpy(out_.data() + opened - sizeof length, &length, sizeof length);
}

void append_json(byte_buffer& out, cell_view cell) {
  bool first = true;
  const auto separate = [&] {
    if (!std::exchange(first, false))
      out.push_back(',');
  };
  switch (cell.tag()) {
    case cell_tag::int64:
      out.end_at(fmt::format_to(out.room(number_bytes_max), FMT_COMPILE("{}"), cell.as_long()));
      break;
    case cell_tag::float64:
      append_json_double(out, cell.as_double());
      break;
    case cell_tag::string:
      append_json_string(out, cell.as_text());
      break;
    case cell_tag::array:
      out.push_back('[');
      cell.each_element([&](cell_view value) {
        separate();
        append_json(out, value);
      });
      out.push_back(']');
      break;
    case cell_tag::object:
      out.push_back('{');
      cell.each_member([&](std::string_view key, cell_view value) {
        separate();
        append_json_string(out, key);
        out.push_back(':');
        append_json(out, value);
      });
      out.push_back('}');
      break;
    default:
      append_json(out, cell.to_json());
  }
}

}  // namespace freshet
