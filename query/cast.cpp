#include "query/cast.hpp"

#include <cmath>

#include "base/numbers.hpp"
#include "segment/column_builder.hpp"

namespace freshet {
namespace {

void write_array_cast(cell_writer out, cell_view cell, value_type element) {
  if (cell.tag() == cell_tag::null || (cell.tag() == cell_tag::object && element != value_type::json)) {
    out.add_null();
    return;
  }
  const size_t opened = out.open(cell_tag::array);
  if (cell.tag() == cell_tag::array)
    cell.each_element([&](cell_view value) { write_cast(out, value, element); });
  else
    write_cast(out, cell, element);
  out.close(opened);
}

/// Whether a tagged cell needs no cast to be a string, a multi-value string or an array of this type.
bool cell_conforms(cell_view cell, value_type type) {
  if (cell.tag() != cell_tag::array)
    return cell.tag() == cell_tag::string && type == value_type::string;
  const value_type element = element_type(type);
  if (element == value_type::json)
    return true;
  const auto wanted = element == value_type::int64     ? cell_tag::int64
                      : element == value_type::float64 ? cell_tag::float64
                                                       : cell_tag::string;
  bool all = true;
  cell.each_element([&](cell_view value) { all &= value.tag() == wanted || value.tag() == cell_tag::null; });
  return all;
}

bool block_conforms(const column& cells, value_type type) {
  if (cells.cells == 0 || type == value_type::unknown || type == value_type::json ||
      type == value_type::aggregate)
    return true;
  if (cells.kind != cell_kind::tagged || is_number(type))
    return kind_matches(cells.kind, type);
  for (uint32_t index = 0; index < cells.texts.size(); ++index)
    if (!cell_conforms(cell_view(cells.texts[index]), type))
      return false;
  return true;
}

}  // namespace

std::optional<int64_t> cast_to_long(cell_view cell) {
  cell = sole_element(cell);
  if (cell.tag() == cell_tag::int64)
    return cell.as_long();
  if (cell.tag() == cell_tag::string)
    if (const auto whole = parse_long(cell.as_text()))
      return whole;
  return cast_to_double(cell).transform(saturating_long);
}

std::optional<double> cast_to_double(cell_view cell) {
  cell = sole_element(cell);
  switch (cell.tag()) {
    case cell_tag::no:
      return 0;
    case cell_tag::yes:
      return 1;
    case cell_tag::int64:
      return static_cast<double>(cell.as_long());
    case cell_tag::float64:
      return cell.as_double();
    case cell_tag::string:
      return parse_double(cell.as_text());
    default:
      return std::nullopt;
  }
}

std::optional<std::string> cast_to_text(cell_view cell) {
  cell = sole_element(cell);
  if (cell.tag() == cell_tag::string)
    return std::string(cell.as_text());
  if (cell.tag() == cell_tag::float64)
    return double_text(cell.as_double());
  if (cell.tag() >= cell_tag::array)
    return std::nullopt;
  return cast_to_long(cell).transform([](int64_t whole) { return std::to_string(whole); });
}

std::optional<int64_t> exact_long(cell_view cell) {
  if (cell.tag() >= cell_tag::string)
    return std::nullopt;
  if (cell.tag() != cell_tag::float64)
    return cast_to_long(cell);
  return std::trunc(cell.as_double()) == cell.as_double() ? checked_long(cell.as_double()) : std::nullopt;
}

void write_cast(cell_writer out, cell_view cell, value_type type) {
  const auto write = [&](const auto& value, auto add) { value ? (out.*add)(*value) : out.add_null(); };
  if (type == value_type::int64)
    write(cast_to_long(cell), &cell_writer::add_long);
  else if (type == value_type::float32)
    write(cast_to_double(cell).transform([](double real) { return static_cast<float>(real); }),
          &cell_writer::add_double);
  else if (type == value_type::float64)
    write(cast_to_double(cell), &cell_writer::add_double);
  else if (type == value_type::string && cell.tag() != cell_tag::string)
    write(cast_to_text(cell), &cell_writer::add_text);
  else if (is_array(type))
    write_array_cast(out, cell, element_type(type));
  else
    out.add_cell(cell);
}

void write_tagged(cell_writer out, const column& source, uint32_t cell) {
  if (source.kind == cell_kind::longs)
    out.add_long(source.longs[cell]);
  else if (source.kind == cell_kind::strings)
    out.add_text(source.text(cell));
  else if (source.kind == cell_kind::tagged)
    out.add_cell(cell_view(source.text(cell)));
  else
    out.add_double(source.doubles[cell]);
}

bool kind_matches(cell_kind kind, value_type type) {
  switch (kind) {
    case cell_kind::longs:
      return type == value_type::int64;
    case cell_kind::floats:
      return type == value_type::float32;
    case cell_kind::doubles:
      return type == value_type::float64;
    case cell_kind::strings:
      return type == value_type::string || type == value_type::aggregate;
    default:
      return false;
  }
}

column_ptr seen_as(column_ptr cells, value_type type) {
  if (block_conforms(*cells, type))
    return cells;
  const bool floats_as_text = cells->kind == cell_kind::floats && element_type(type) == value_type::string;
  column_builder builder;
  byte_buffer stored;
  byte_buffer converted;
  for (uint32_t cell = 0; cell < cells->cells; ++cell) {
    stored.clear();
    converted.clear();
    if (floats_as_text)
      cell_writer(stored).add_text(float_text(static_cast<float>(cells->doubles[cell])));
    else
      write_tagged(cell_writer(stored), *cells, cell);
    const cell_view before(stored.data());
    const bool multi_value = type == value_type::string && before.tag() == cell_tag::array;
    write_cast(cell_writer(converted), before, multi_value ? value_type::string_array : type);
    const cell_view after(converted.data());
    if (type == value_type::float32 && after.tag() != cell_tag::null)
      builder.add_float(cells->row_of(cell), static_cast<float>(after.as_double()));
    else
      builder.add_cell(cells->row_of(cell), after);
  }
  return builder.finish(cells->rows);
}

}  // namespace freshet
