#include "ingest/rows/coercion.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "query/cast.hpp"
#include "query/nested/document.hpp"
#include "segment/batch.hpp"
#include "segment/column_builder.hpp"

namespace freshet {
namespace {

using purpose = coercion::purpose;

/// Drops commas only if each has a digit before it and just three after it, ahead of any fraction.
std::string without_thousands_marks(std::string_view text) {
  const auto is_digit = [&](size_t place) {
    return place < text.size() && text[place] >= '0' && text[place] <= '9';
  };
  const size_t whole_end = text.find_first_of(".eE");
  std::string bare;
  for (size_t place = 0; place < text.size(); ++place) {
    const bool mark = text[place] == ',' && place < whole_end && is_digit(place - 1) && is_digit(place + 1) &&
                      is_digit(place + 2) && is_digit(place + 3) && !is_digit(place + 4);
    if (!mark)
      bare += text[place];
  }
  return bare;
}

std::optional<int64_t> coerced_long(cell_view cell, purpose use) {
  switch (cell.tag()) {
    case cell_tag::int64:
      return cell.as_long();
    case cell_tag::float64:
      return checked_long(cell.as_double());
    case cell_tag::no:
    case cell_tag::yes:
      return use == purpose::metric ? std::nullopt : std::optional<int64_t>(cell.tag() == cell_tag::yes);
    case cell_tag::string: {
      if (use != purpose::metric)
        return parse_whole_number(cell.as_text());
      const std::string bare = without_thousands_marks(trimmed(cell.as_text()));
      return parse_long(bare).or_else([&] { return parse_double(bare).and_then(checked_long); });
    }
    default:
      return std::nullopt;
  }
}

std::optional<double> coerced_double(cell_view cell, purpose use) {
  switch (cell.tag()) {
    case cell_tag::int64:
      return static_cast<double>(cell.as_long());
    case cell_tag::float64:
      return cell.as_double();
    case cell_tag::string:
      return use == purpose::metric ? parse_double(without_thousands_marks(trimmed(cell.as_text())))
                                    : parse_double(cell.as_text());
    default:
      return std::nullopt;
  }
}

/// Java compares UTF-16 units, which puts U+E000 to U+FFFF above all that takes four bytes.
bool sorts_before_in_java(const std::optional<std::string>& left, const std::optional<std::string>& right) {
  if (!left || !right)
    return left < right;
  const auto rank = [](unsigned char byte) { return byte == 0xee || byte == 0xef ? byte + 0x10 : byte; };
  return std::ranges::lexicographical_compare(*left, *right, {}, rank, rank);
}

bool nests_containers(cell_view cell) {
  bool nests = cell.tag() == cell_tag::object;
  if (cell.tag() == cell_tag::array)
    cell.each_element([&](cell_view element) { nests = nests || element.tag() >= cell_tag::array; });
  return nests;
}

/// How many of a value's elements are not null. Any other value counts as its own element.
size_t values_within(cell_view cell) {
  if (cell.tag() != cell_tag::array)
    return cell.tag() == cell_tag::null ? 0 : 1;
  size_t count = 0;
  cell.each_element([&](cell_view element) { count += element.tag() == cell_tag::null ? 0 : 1; });
  return count;
}

/// Converts values one by one into a column.
class value_coercer {
public:
  explicit value_coercer(const coercion& rule) : rule_(rule) {}

  /// Whether the value converts.
  bool add(uint32_t row, cell_view cell) {
    if (rule_.use == purpose::cast)
      return values_within(add_cast(row, cell, rule_.type)) == values_within(cell);
    if (is_number(rule_.type))
      return add_number(row, cell);
    if (rule_.type == value_type::string)
      add_string(row, cell);
    else
      add_cast(row, cell, cell.type());
    return true;
  }

  column_ptr finish(uint32_t rows) { return out_.finish(rows); }

private:
  bool add_number(uint32_t row, cell_view cell) {
    if (rule_.type == value_type::int64) {
      const auto whole = coerced_long(cell, rule_.use);
      if (whole)
        out_.add_long(row, *whole);
      return whole.has_value();
    }
    const auto real = coerced_double(cell, rule_.use);
    if (real && rule_.type == value_type::float32)
      out_.add_float(row, static_cast<float>(*real));
    else if (real)
      out_.add_double(row, *real);
    return real.has_value();
  }

  /// Gives what it added, which is valid until the next call.
  cell_view add_cast(uint32_t row, cell_view cell, value_type type) {
    scratch_.clear();
    if (type == value_type::json && rule_.sorts_keys)
      write_with_sorted_keys(cell_writer(scratch_), cell);
    else
      write_cast(cell_writer(scratch_), cell, type);
    const cell_view added(scratch_.data());
    out_.add_cell(row, added);
    return added;
  }

  void add_string(uint32_t row, cell_view cell) {
    if (rule_.use == purpose::discovered_string && nests_containers(cell))
      return;
    if (cell.tag() == cell_tag::array)
      add_multi_value(row, cell);
    else
      out_.add_text(row, text_of(cell));
  }

  void add_multi_value(uint32_t row, cell_view cell) {
    texts_.clear();
    cell.each_element([&](cell_view element) {
      if (auto& text = texts_.emplace_back(); element.tag() != cell_tag::null)
        text = text_of(element);
    });
    if (rule_.multi_values != multi_value_handling::array)
      std::ranges::sort(texts_, sorts_before_in_java);
    if (rule_.multi_values == multi_value_handling::sorted_set)
      texts_.erase(std::ranges::unique(texts_).begin(), texts_.end());
    if (texts_.size() > 1)
      out_.add_tagged(row, [&](cell_writer writer) { write_texts(writer); });
    else if (const auto only = texts_.empty() ? std::nullopt : std::move(texts_.front()))
      out_.add_text(row, *only);
  }

  void write_texts(cell_writer writer) const {
    const size_t opened = writer.open(cell_tag::array);
    for (const auto& text : texts_) {
      if (text)
        writer.add_text(*text);
      else
        writer.add_null();
    }
    writer.close(opened);
  }

  /// Valid until the next call.
  std::string_view text_of(cell_view cell) {
    if (cell.tag() == cell_tag::string)
      return cell.as_text();
    scratch_.clear();
    if (cell.tag() == cell_tag::float64)
      scratch_.end_at(write_double(scratch_.room(number_bytes_max), cell.as_double()));
    else
      append_json(scratch_, cell);
    return scratch_.view();
  }

  coercion rule_;
  column_builder out_;
  byte_buffer scratch_;
  std::vector<std::optional<std::string>> texts_;
};

coerced_column coerce_each_cell(const column& source, const coercion& rule) {
  coerced_column made;
  value_coercer coercer(rule);
  byte_buffer tagged;
  for (uint32_t cell = 0; cell < source.cells; ++cell) {
    tagged.clear();
    if (source.kind == cell_kind::floats && rule.type == value_type::string)  // So 0.1 is not 0.10000000149.
      cell_writer(tagged).add_text(float_text(static_cast<float>(source.doubles[cell])));
    else
      write_tagged(cell_writer(tagged), source, cell);
    if (!coercer.add(source.row_of(cell), cell_view(tagged.data())))
      made.bad_cells.push_back(cell);
  }
  made.cells = coercer.finish(source.rows);
  return made;
}

/// The same cells with a dictionary, since distinct values may have converted to equal ones.
column with_dictionary(column cells) {
  if (!cells.holds_texts() || cells.has_dictionary())
    return cells;
  const text_list plain = std::exchange(cells.texts, {});
  text_index index;
  for (uint32_t cell = 0; cell < cells.cells; ++cell)
    cells.ids.push_back(static_cast<uint16_t>(index.intern_padded(plain[cell], cells.texts)));
  return cells;
}

coerced_column coerce_dictionary(const column& source, const coercion& rule) {
  const uint32_t count = source.texts.size();
  const coerced_column entries =
      coerce_each_cell({.kind = source.kind, .rows = count, .cells = count, .texts = source.texts}, rule);
  column converted = with_dictionary(*entries.cells);
  if (converted.full() && converted.has_dictionary() && entries.bad_cells.empty()) {
    raw_vector<uint16_t> ids(source.cells);
    std::ranges::transform(source.ids, ids.begin(), [&](uint16_t id) { return converted.ids[id]; });
    return {std::make_shared<column>(column{.kind = converted.kind,
                                            .rows = source.rows,
                                            .cells = source.cells,
                                            .positions = source.positions,
                                            .texts = converted.texts,
                                            .ids = std::move(ids)})};
  }
  const row_list converted_cells = converted.cells_by_row(all_rows(count));
  coerced_column made;
  row_list cells;
  row_list positions;
  for (uint32_t cell = 0; cell < source.cells; ++cell) {
    const uint32_t id = source.ids[cell];
    if (converted_cells[id] != column::no_cell) {
      cells.push_back(converted_cells[id]);
      positions.push_back(source.row_of(cell));
    }
    if (std::ranges::binary_search(entries.bad_cells, id))
      made.bad_cells.push_back(cell);
  }
  made.cells = take_cells(converted, cells, positions, source.rows);
  return made;
}

template <class Real>
column_ptr numbers_as(const column& source, cell_kind kind) {
  auto made = std::make_shared<column>(
      column{.kind = kind, .rows = source.rows, .cells = source.cells, .positions = source.positions});
  made->doubles.resize(source.cells);
  const auto narrowed = [](auto number) { return static_cast<Real>(number); };
  std::ranges::transform(source.longs, made->doubles.begin(), narrowed);
  std::ranges::transform(source.doubles, made->doubles.begin(), narrowed);
  return made;
}

bool holds_only_objects(const column& source) {
  for (uint32_t index = 0; index < source.texts.size(); ++index)
    if (cell_view(source.texts[index]).tag() != cell_tag::object)
      return false;
  return true;
}

}  // namespace

coerced_column coerce(const column_ptr& source, const coercion& rule) {
  if (rule.type == value_type::unknown ? source->kind != cell_kind::tagged
                                       : kind_matches(source->kind, rule.type))
    return {source};
  const bool keeps_objects =
      (rule.type == value_type::unknown || rule.type == value_type::json) && !rule.sorts_keys;
  if (keeps_objects && source->kind == cell_kind::tagged && holds_only_objects(*source))
    return {source};
  if (!source->holds_texts() && rule.type == value_type::float64)
    return {numbers_as<double>(*source, cell_kind::doubles)};
  if (!source->holds_texts() && rule.type == value_type::float32)
    return {numbers_as<float>(*source, cell_kind::floats)};
  return source->has_dictionary() ? coerce_dictionary(*source, rule) : coerce_each_cell(*source, rule);
}

}  // namespace freshet
