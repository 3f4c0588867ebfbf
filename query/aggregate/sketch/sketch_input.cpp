#include "query/aggregate/sketch/sketch_input.hpp"

#include <cmath>
#include <limits>
#include <type_traits>

#include <absl/strings/escaping.h>
#include <unicode/utf16.h>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "query/text/unicode.hpp"

namespace freshet {
namespace {

void append_as_utf16(byte_buffer& out, std::string_view text) {
  while (!text.empty()) {
    const char32_t point = take_code_point(text);
    if (point <= 0xFFFF) {
      out.put(static_cast<uint16_t>(point));
    } else {
      out.put(U16_LEAD(point));
      out.put(U16_TRAIL(point));
    }
  }
}

template <class Number>
std::string spelled_as_java(Number value) {
  if constexpr (std::is_integral_v<Number>)
    return std::to_string(value);
  else if constexpr (std::is_same_v<Number, float>)
    return float_text(value);
  else
    return double_text(value);
}

template <class Number>
std::string_view bytes_of_number(const Number& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

result<std::string> sketch_from_base64(std::string_view text) {
  std::string bytes;
  if (!absl::Base64Unescape(text, &bytes))
    return fail(errc::invalid_input, "'{}' is not a sketch in base64", excerpt(text, 40));
  return bytes;
}

sketch_input::sketch_input(column_ptr cells, const sketch_spec& spec, holding holds)
    : cells_(std::move(cells)),
      spec_(spec),
      holds_(holds),
      known_(cells_->has_dictionary() ? cells_->texts.size() : 0) {}

result<sketch_input::item_range> sketch_input::items_of(uint32_t cell) {
  if (known_.empty()) {
    items_.clear();
    TRY(read_cell(cell));
    return item_range{.first = 0, .end = items_.size()};
  }
  item_range& known = known_[cells_->ids[cell]];
  if (known.first > known.end) {
    const uint32_t first = items_.size();
    TRY(read_cell(cell));
    known = {.first = first, .end = items_.size()};
  }
  return known;
}

result<> sketch_input::read_cell(uint32_t cell) {
  switch (cells_->kind) {
    case cell_kind::longs:
      return read_number(cells_->longs[cell], false);
    case cell_kind::floats:
      return read_number(static_cast<float>(cells_->doubles[cell]), false);
    case cell_kind::doubles:
      return read_number(cells_->doubles[cell], false);
    case cell_kind::strings:
      return read_text(cells_->text(cell));
    default:
      return read_tagged(cell_view(cells_->text(cell)), false);
  }
}

result<> sketch_input::read_tagged(cell_view cell, bool in_list) {
  if (cell.tag() == cell_tag::null)
    return {};
  if (cell.tag() == cell_tag::int64)
    return read_number(cell.as_long(), in_list);
  if (cell.tag() == cell_tag::float64)
    return read_number(cell.as_double(), in_list);
  if (cell.tag() == cell_tag::string)
    return read_text(cell.as_text());
  if (cell.tag() != cell_tag::array || in_list)
    return read_text(json_text(cell.to_json()));
  result<> outcome;
  cell.each_element([&](cell_view element) {
    if (outcome)
      outcome = read_tagged(element, true);
  });
  return outcome;
}

result<> sketch_input::read_text(std::string_view text) {
  const sketch_family family = spec_.shape.family;
  bool is_sketch = spec_.takes_sketches;
  if (!is_sketch && !counts_distinct(family)) {
    if (const auto number = parse_double(trimmed(text)))
      return read_number(*number, false);
    if (holds_ == holding::values)
      return {};
    is_sketch = true;
  }
  if (text.empty() && (is_sketch || family != sketch_family::hyper_unique))
    return {};
  if (is_sketch) {
    TRY_SET(const std::string serial, sketch_from_base64(text));
    add_item(serial, true);
  } else if (spec_.hashes_utf8) {
    add_item(text);
  } else {
    items_.bytes.push_back(0);
    append_as_utf16(items_.bytes, text);
    items_.end_text();
  }
  return {};
}

template <class Number>
result<> sketch_input::read_number(Number value, bool in_list) {
  const sketch_family family = spec_.shape.family;
  if (spec_.takes_sketches)
    return fail(errc::invalid_input, "{} is a number, and not a sketch", spelled_as_java(value));
  // `cardinality` is the one that hashes UTF-16 into a `hyperUnique`, and it takes numbers as they are.
  const bool is_cardinality = family == sketch_family::hyper_unique && !spec_.hashes_utf8;
  if (counts_distinct(family) && (in_list || (family == sketch_family::hyper_unique && !is_cardinality)))
    return read_text(spelled_as_java(value));
  if (is_cardinality || (std::is_integral_v<Number> && counts_distinct(family))) {
    add_item(bytes_of_number(std::isnan(value) ? std::numeric_limits<Number>::quiet_NaN() : value));
  } else {
    const double real = static_cast<double>(value) + 0.0;  // Adding makes 0.0 of -0.0.
    add_item(bytes_of_number(std::isnan(real) ? std::numeric_limits<double>::quiet_NaN() : real));
  }
  return {};
}

void sketch_input::add_item(std::string_view bytes, bool is_sketch) {
  items_.bytes.push_back(is_sketch ? 1 : 0);
  items_.push_back(bytes);
}

}  // namespace freshet
