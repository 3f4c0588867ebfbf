#include "query/arrow/arrow_source.hpp"

#include <algorithm>
#include <cmath>

#include <simdjson.h>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "query/cast.hpp"

namespace freshet {
namespace {

/// Whether each text is UTF-8. All together they may be so though one ends within a letter.
bool each_is_utf8(const text_list& texts) {
  const std::string_view bytes = texts.bytes.view();
  if (bytes.empty() || !simdjson::validate_utf8(bytes))
    return false;
  constexpr signed char first_lead_byte = -64;  // Bytes that go on with a letter are below it.
  signed char lowest = 0;
  for (const uint32_t start : texts.starts)
    lowest = std::min(lowest, start < bytes.size() ? static_cast<signed char>(bytes[start]) : lowest);
  return lowest >= first_lead_byte;
}

uint32_t longest_of(const text_list& texts) {
  uint32_t longest = 0;
  for (size_t index = 1; index < texts.starts.size(); ++index)
    longest = std::max(longest, texts.starts[index] - texts.starts[index - 1]);
  return longest;
}

/// Whether the column's cells can go out as they are.
bool needs_no_fitting(const column& stored, size_t rows, const table_field& field) {
  if (holds_lists(field) || !kind_matches(stored.kind, field.type))
    return false;
  // Checking all the texts of a block would cost more than copying a few does.
  constexpr size_t texts_per_row_max = 32;
  return !stored.holds_texts() ||
         (stored.texts.size() <= rows * texts_per_row_max && each_is_utf8(stored.texts));
}

row_list cells_of_whole_block(const column& stored) {
  row_list cells(stored.rows);
  std::memset(cells.data(), UINT8_MAX, cells.size() * sizeof(column::no_cell));
  uint32_t cell = 0;
  for (const uint32_t row : stored.positions)
    cells[row] = cell++;
  return cells;
}

/// The double that is written with the same digits.
double with_digits_of(float value) {
  return parse_double(float_text(value)).value_or(value);
}

std::optional<double> exact_real(cell_view cell, value_type type) {
  const auto real = cell.tag() < cell_tag::string ? cast_to_double(cell) : std::nullopt;
  if (!real || (cell.tag() == cell_tag::int64 && checked_long(*real) != cell.as_long()))
    return std::nullopt;
  if (type == value_type::float64 || std::isnan(*real))
    return real;
  const auto narrow = static_cast<float>(*real);
  return narrow == *real || with_digits_of(narrow) == *real ? real : std::nullopt;
}

/// Gives the cells of a source the field's type. A dictionary's entry is converted once, so what it makes
/// is never much larger than the block.
class source_fitter {
public:
  source_fitter(const column& stored, const table_field& field, arrow_source& out)
      : stored_(stored),
        field_(field),
        type_(field.type == value_type::aggregate ? value_type::string : element_type(field.type)),
        out_(out) {}

  result<> fit() {
    if (holds_lists(field_))
      out_.list_starts.push_back(0);
    row_list known(stored_.has_dictionary() ? stored_.texts.size() : 0, column::no_cell);
    for (uint32_t& cell : out_.own_cells) {
      if (cell == column::no_cell)
        continue;
      uint32_t unshared = column::no_cell;
      uint32_t& fitted = known.empty() ? unshared : known[stored_.ids[cell]];
      if (fitted == column::no_cell) {
        TRY_SET(fitted, fit_cell(tagged(cell)));
      }
      cell = fitted;
    }
    out_.values = std::make_shared<const column>(std::move(made_));
    return {};
  }

private:
  cell_view tagged(uint32_t cell) {
    if (stored_.kind == cell_kind::tagged)
      return cell_view(stored_.text(cell));
    scratch_.clear();
    if (stored_.kind == cell_kind::floats)
      cell_writer(scratch_).add_double(with_digits_of(static_cast<float>(stored_.doubles[cell])));
    else
      write_tagged(cell_writer(scratch_), stored_, cell);
    return cell_view(scratch_.data());
  }

  result<uint32_t> fit_cell(cell_view cell) {
    const bool held = holds_lists(field_) ? add_list(cell) : add_value(cell);
    if (!held)
      return fail(
          errc::invalid_input,
          "the column \"{}\" is {} in this Arrow answer, which cannot hold its value {}: ask for JSON, "
          "or for the column in a wider type",
          excerpt(field_.name), type_name(field_.type), excerpt(valid_utf8(json_text(cell.to_json()))));
    if (std::max(made_.texts.bytes.size(), out_.elements.size()) > INT32_MAX)
      return fail(errc::over_limit, "{} rows of the column \"{}\" pass the limit of 2 GiB: leave it out",
                  out_.own_cells.size(), excerpt(field_.name));
    return holds_lists(field_) ? static_cast<uint32_t>(out_.list_starts.size() - 2) : made_.cells - 1;
  }

  /// Any other value is a list of one.
  bool add_list(cell_view cell) {
    bool held = true;
    const auto add_element = [&](cell_view element) {
      const bool null = element.tag() == cell_tag::null;
      out_.elements.push_back(null ? column::no_cell : made_.cells);
      out_.full &= !null;
      held &= null || add_value(element);
    };
    if (cell.tag() == cell_tag::array)
      cell.each_element(add_element);
    else
      add_element(cell);
    out_.list_starts.push_back(static_cast<uint32_t>(out_.elements.size()));
    return held;
  }

  bool add_value(cell_view cell) {
    ++made_.cells;
    const auto add_number = [](auto& numbers, const auto& number) {
      numbers.push_back(number.value_or(0));
      return number.has_value();
    };
    if (type_ == value_type::int64)
      return add_number(made_.longs, exact_long(cell));
    if (is_number(type_))
      return add_number(made_.doubles, exact_real(cell, type_));
    if (type_ == value_type::string && cell.tag() >= cell_tag::array)
      return false;
    add_text(cell);
    return true;
  }

  void add_text(cell_view cell) {
    byte_buffer& bytes = made_.texts.bytes;
    const size_t start = bytes.size();
    if (type_ == value_type::string && cell.tag() == cell_tag::string)
      bytes.append(cell.as_text());
    else if (type_ == value_type::string && cell.tag() == cell_tag::float64)
      bytes.append(double_text(cell.as_double()));
    else
      append_json(bytes, cell);
    if (const auto text = bytes.view().substr(start); !simdjson::validate_utf8(text)) {
      const std::string mended = valid_utf8(text);
      bytes.truncate(start);
      bytes.append(mended);
    }
    made_.texts.end_text();
  }

  const column& stored_;
  const table_field& field_;
  value_type type_;  ///< Of the values, or of the elements.
  arrow_source& out_;
  column made_;
  byte_buffer scratch_;
};

}  // namespace

result<arrow_source> arrow_source::of(column_ptr stored, std::span<const uint32_t> rows, bool whole,
                                      const table_field& field) {
  arrow_source made{.full = stored->full(), .rows = rows};
  const bool fits = needs_no_fitting(*stored, rows.size(), field);
  if (!made.full || !fits)
    made.own_cells = whole && !made.full ? cells_of_whole_block(*stored) : stored->cells_by_row(rows);
  made.straight = whole && made.full && fits;
  if (fits)
    made.values = std::move(stored);
  else
    TRY(source_fitter(*stored, field, made).fit());
  made.longest_text = longest_of(made.values->texts);
  return made;
}

}  // namespace freshet
