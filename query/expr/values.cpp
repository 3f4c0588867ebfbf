#include "query/expr/values.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.hpp"
#include "query/cast.hpp"
#include "query/expr/function.hpp"
#include "query/expr/nesting.hpp"

namespace freshet::expr::core {
namespace {

template <class T>
raw_vector<T> pick_each(const raw_vector<T>& source, row_span places) {
  raw_vector<T> made(source.empty() ? 0 : places.size());
  for (size_t place = 0; place < made.size(); ++place)
    made[place] = source[places[place]];
  return made;
}

template <class T>
raw_vector<T> pick_cells(const raw_vector<T>& source, row_span cells) {
  raw_vector<T> made(cells.size());
  std::ranges::transform(cells, made.begin(),
                         [&](uint32_t cell) { return cell == column::no_cell ? T{} : source[cell]; });
  return made;
}

template <class T>
void spread_each(raw_vector<T>& target, const raw_vector<T>& source, row_span places) {
  for (size_t place = 0; place < places.size(); ++place)
    target[places[place]] = source[place];
}

std::unexpected<error> value_too_large() {
  return fail(errc::over_limit, "a value passes the limit of {} bytes", value_bytes_max);
}

/// The texts of a column as tagged cells, each written once.
result<values> from_texts(const column& source, row_span cells, bool booleans, workspace& space) {
  constexpr size_t unwritten = SIZE_MAX;
  const uint32_t null_id = source.texts.size();
  raw_vector<size_t> starts(null_id + 1, unwritten);
  byte_buffer bytes;
  cell_writer out(bytes);
  starts[null_id] = 0;
  out.add_null();
  row_list ids(cells.size());
  for (size_t place = 0; place < cells.size(); ++place) {
    const uint32_t id = ids[place] =
        cells[place] == column::no_cell ? null_id : source.text_index(cells[place]);
    if (starts[id] != unwritten)
      continue;
    const std::string_view text = source.texts[id];
    TRY(space.charge(text.size()));
    starts[id] = bytes.size();
    if (source.kind == cell_kind::strings)
      out.add_text(text);
    else if (const cell_view cell(text); !booleans && cell.tag() <= cell_tag::yes)
      write_cast(out, cell, value_type::int64);
    else
      out.add_cell(cell);
  }
  const char* const base = space.keep(std::move(bytes));
  raw_vector<const char*> found(ids.size());
  std::ranges::transform(ids, found.begin(), [&](uint32_t id) { return base + starts[id]; });
  values made = from_cells(std::move(found));
  if (source.has_dictionary()) {
    made.ids = std::move(ids);
    made.id_count = null_id + 1;
  }
  return made;
}

}  // namespace

result<> workspace::charge(uint64_t work) {
  work_ += std::min(work, row_work_max + 1);
  if (exhausted()) [[unlikely]]
    return fail(
        errc::over_limit,
        "the expression reads and makes more than {} MiB of values for one row: use shorter arrays and "
        "strings, or fewer lambdas inside each other",
        row_work_max >> 20U);
  return {};
}

bool values::all_null() const {
  return !std::ranges::contains(nulls, 0);
}

cell_view null_cell() {
  static constexpr char tag = static_cast<char>(cell_tag::null);
  return cell_view(&tag);
}

values repeated(cell_view cell, size_t count) {
  values made;
  made.nulls.assign(count, cell.tag() == cell_tag::null ? 1 : 0);
  if (cell.tag() == cell_tag::null || cell.tag() == cell_tag::int64) {
    made.longs.assign(count, cell.tag() == cell_tag::null ? 0 : cell.as_long());
  } else if (cell.tag() == cell_tag::float64) {
    made.held = storage::doubles;
    made.doubles.assign(count, cell.as_double());
  } else {
    made.held = storage::cells;
    made.cells.assign(count, cell.bytes().begin());
  }
  return made;
}

values from_cells(raw_vector<const char*> cells) {
  values made;
  made.nulls.resize(cells.size());
  bool all_longs = true;
  bool all_doubles = true;
  for (size_t place = 0; place < cells.size(); ++place) {
    const cell_tag tag = cell_view(cells[place]).tag();
    made.nulls[place] = tag == cell_tag::null ? 1 : 0;
    all_longs &= tag == cell_tag::null || tag == cell_tag::int64;
    all_doubles &= tag == cell_tag::null || tag == cell_tag::float64;
  }
  const auto unpack = [&]<class T>(raw_vector<T>& numbers, T (cell_view::*read)() const) {
    numbers.resize(cells.size());
    for (size_t place = 0; place < cells.size(); ++place)
      numbers[place] = made.nulls[place] != 0 ? T{} : (cell_view(cells[place]).*read)();
  };
  if (all_longs) {
    unpack(made.longs, &cell_view::as_long);
  } else if (all_doubles) {
    made.held = storage::doubles;
    unpack(made.doubles, &cell_view::as_double);
  } else {
    made.held = storage::cells;
    made.cells = std::move(cells);
  }
  return made;
}

values from_truths(std::span<const truth> truths) {
  values made;
  made.nulls.resize(truths.size());
  made.longs.resize(truths.size());
  std::ranges::transform(truths, made.nulls.begin(), [](truth one) { return one == truth::unknown; });
  std::ranges::transform(truths, made.longs.begin(), [](truth one) { return one == truth::yes; });
  return made;
}

result<values> from_column(const column& source, row_span rows, bool booleans, workspace& space) {
  if (source.cells == 0)
    return repeated(null_cell(), rows.size());
  const row_list cells = source.cells_by_row(rows);
  if (source.holds_texts())
    return from_texts(source, cells, booleans, space);
  values made;
  made.nulls.resize(cells.size());
  std::ranges::transform(cells, made.nulls.begin(), [](uint32_t cell) { return cell == column::no_cell; });
  if (source.kind == cell_kind::longs) {
    made.longs = pick_cells(source.longs, cells);
  } else {
    made.held = storage::doubles;
    made.doubles = pick_cells(source.doubles, cells);
  }
  return made;
}

values picked(const values& source, row_span places) {
  return {.held = source.held,
          .nulls = pick_each(source.nulls, places),
          .longs = pick_each(source.longs, places),
          .doubles = pick_each(source.doubles, places),
          .cells = pick_each(source.cells, places),
          .ids = pick_each(source.ids, places),
          .id_count = source.id_count};
}

void hold_as_cells(values& changed, workspace& space) {
  if (changed.held == storage::cells)
    return;
  constexpr size_t number_bytes = 1 + sizeof(int64_t);
  const bool whole = changed.held == storage::longs;
  const cell_tag tag = whole ? cell_tag::int64 : cell_tag::float64;
  byte_buffer bytes;
  char* out = bytes.extend(changed.size() * number_bytes);
  changed.cells.resize(changed.size());
  for (size_t place = 0; place < changed.size(); ++place, out += number_bytes) {
    changed.cells[place] = out;
    *out = static_cast<char>(changed.nulls[place] != 0 ? cell_tag::null : tag);
    if (whole)
      std::memcpy(out + 1, &changed.longs[place], sizeof(int64_t));
    else
      std::memcpy(out + 1, &changed.doubles[place], sizeof(double));
  }
  space.keep(std::move(bytes));
  changed.held = storage::cells;
  changed.longs.clear();
  changed.doubles.clear();
}

void hold_as_doubles(values& changed) {
  if (std::exchange(changed.held, storage::doubles) == storage::doubles)
    return;
  changed.doubles.resize(changed.size());
  std::ranges::transform(changed.longs, changed.doubles.begin(),
                         [](int64_t whole) { return static_cast<double>(whole); });
  changed.longs.clear();
}

bool is_true(cell_view cell) {
  if (cell.tag() == cell_tag::array && !cell.as_text().empty()) {
    const cell_view first(cell.as_text());
    return first.bytes().size() == cell.as_text().size() && is_true(first);
  }
  if (cell.tag() == cell_tag::string)
    return equals_ignoring_case(cell.as_text(), "true");
  return cast_to_double(cell).value_or(0) > 0;
}

raw_vector<truth> truths_of(const values& tested) {
  raw_vector<truth> truths(tested.size());
  const auto test_each = [&](const auto& held, auto test) {
    std::ranges::transform(held, tested.nulls, truths.begin(), [&](auto value, uint8_t null) {
      const truth known = test(value) ? truth::yes : truth::no;
      return null != 0 ? truth::unknown : known;
    });
  };
  if (tested.held == storage::longs)
    test_each(tested.longs, [](int64_t whole) { return whole > 0; });
  else if (tested.held == storage::doubles)
    test_each(tested.doubles, [](double real) { return real > 0; });
  else
    test_each(tested.cells, [](const char* cell) { return is_true(cell_view(cell)); });
  return truths;
}

values merged(std::vector<values_part> parts, size_t count, workspace& space) {
  std::erase_if(parts, [](const values_part& part) { return part.found.all_null(); });
  if (parts.size() == 1 && parts[0].places.size() == count)
    return std::move(parts[0].found);
  values made = repeated(null_cell(), count);
  if (std::ranges::all_of(parts, [](const auto& part) { return part.found.held == storage::longs; })) {
    for (const auto& part : parts)
      spread_each(made.longs, part.found.longs, part.places);
  } else if (std::ranges::all_of(parts,
                                 [](const auto& part) { return part.found.held == storage::doubles; })) {
    hold_as_doubles(made);
    for (const auto& part : parts)
      spread_each(made.doubles, part.found.doubles, part.places);
  } else {
    hold_as_cells(made, space);
    for (auto& part : parts) {
      hold_as_cells(part.found, space);
      spread_each(made.cells, part.found.cells, part.places);
    }
  }
  for (const auto& part : parts)
    spread_each(made.nulls, part.found.nulls, part.places);
  return made;
}

result<> values_writer::end_cell() {
  const size_t size = bytes_.size() - starts_.back();
  if (size > value_bytes_max + step_work) [[unlikely]]
    return value_too_large();
  if (nests_beyond(cell_view(bytes_.data() + starts_.back()), json_depth_max)) [[unlikely]]
    return fail(errc::over_limit, "a value nests more than {} deep", json_depth_max);
  starts_.push_back(bytes_.size());
  return space_.charge(size);
}

result<> values_writer::add_cell(cell_view cell) {
  out().add_cell(cell);
  return end_cell();
}

result<> values_writer::add_array(std::span<const char* const> elements, mixing mixed) {
  auto common = mixed == mixing::keep ? value_type::json : value_type::unknown;
  size_t size = 0;
  for (const char* const element : elements) {
    const cell_view cell(element);
    common = widest(common,
                    cell.tag() >= cell_tag::array || cell.tag() == cell_tag::no || cell.tag() == cell_tag::yes
                        ? value_type::json
                        : cell.type());
    size += cell.bytes().size();
  }
  if (size > value_bytes_max)
    return value_too_large();
  const size_t opened = out().open(cell_tag::array);
  for (const char* const element : elements)
    write_cast(out(), cell_view(element), common);
  out().close(opened);
  return end_cell();
}

values values_writer::finish() {
  const char* const base = space_.keep(std::move(bytes_));
  raw_vector<const char*> cells(starts_.size() - 1);
  for (size_t place = 0; place < cells.size(); ++place)
    cells[place] = base + starts_[place];
  return from_cells(std::move(cells));
}

}  // namespace freshet::expr::core
