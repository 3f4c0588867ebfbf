#include "ingest/index/row_keys.hpp"

#include <bit>
#include <numeric>
#include <ranges>

#include "segment/block_source.hpp"
#include "segment/cell.hpp"

namespace freshet {
namespace {

template <class T>
char* put_in_key(char* out, T value) {
  std::memcpy(out, &value, sizeof value);
  return out + sizeof value;
}

template <class Visit>
void each_cell_and_row(const column& cells, Visit visit) {
  const uint32_t count = cells.cells;
  if (cells.full())
    for (uint32_t cell = 0; cell < count; ++cell)
      visit(cell, cell);
  else
    for (uint32_t cell = 0; cell < count; ++cell)
      visit(cell, cells.positions[cell]);
}

/// Each row's time, and then what each part has for it.
template <class Part>
text_list laid_out_keys(const batch& rows, const std::vector<Part>& parts) {
  text_list keys;
  keys.starts.resize(rows.rows + 1, sizeof(uint64_t));
  const std::span<uint32_t> sizes = std::span(keys.starts).subspan(1);
  for (const Part& part : parts)
    each_cell_and_row(part.cells, [&](uint32_t cell, uint32_t row) { sizes[row] += part.size(cell); });
  std::partial_sum(keys.starts.begin(), keys.starts.end(), keys.starts.begin());

  char* const bytes = keys.bytes.extend(keys.starts.back());
  const column_ptr times = rows.find(time_column);
  raw_vector<char*> ends(rows.rows);
  for (uint32_t row = 0; row < rows.rows; ++row)
    ends[row] = put_in_key(bytes + keys.starts[row], std::byteswap(long_key(times->longs[row])));
  for (const Part& part : parts)
    each_cell_and_row(part.cells, [&, at = ends.data()](uint32_t cell, uint32_t row) {
      at[row] = part.write(at[row], cell);
    });
  return keys;
}

}  // namespace

/// Writes one dimension into the keys: its number, and then its value as a tagged cell, so that the
/// kind in which a block happens to hold the value makes no difference.
struct key_maker::whole_part {
  const column& cells;
  uint32_t number;

  uint32_t size(uint32_t cell) const {
    if (!cells.holds_texts())
      return sizeof number + 9;
    return sizeof number + (cells.kind == cell_kind::strings ? 5 : 0) +
           static_cast<uint32_t>(cells.text(cell).size());
  }

  char* write(char* out, uint32_t cell) const {
    out = put_in_key(out, std::byteswap(number));
    if (cells.kind == cell_kind::longs)
      return put_in_key(put_in_key(out, cell_tag::int64), cells.longs[cell]);
    if (!cells.holds_texts())
      return put_in_key(put_in_key(out, cell_tag::float64), cells.doubles[cell]);
    const std::string_view text = cells.text(cell);
    if (cells.kind == cell_kind::strings)
      out = put_in_key(put_in_key(out, cell_tag::string), static_cast<uint32_t>(text.size()));
    return std::ranges::copy(text, out).out;
  }
};

/// Writes an id for what the whole part would write.
struct key_maker::short_part {
  const column& cells;
  raw_vector<uint32_t> ids;  ///< By cell.

  static uint32_t size(uint32_t /*cell*/) { return sizeof(uint32_t); }
  char* write(char* out, uint32_t cell) const { return put_in_key(out, ids[cell]); }
};

key_maker::key_maker(const layout& shape) {
  for (const auto& about : shape.columns)
    numbers_[about.name] = about.role == column_role::metric ? metric : 0;
  uint32_t next = 0;
  for (auto& number : std::views::values(numbers_))
    number |= next++;
}

bool key_maker::is_metric(std::string_view name) const {
  const auto found = numbers_.find(name);
  return found != numbers_.end() && found->second == metric;
}

std::vector<key_maker::whole_part> key_maker::parts_of(const batch& rows) {
  std::vector<whole_part> parts;
  for (const auto& [name, cells] : rows.columns) {
    const uint32_t number = numbers_.try_emplace(name, static_cast<uint32_t>(numbers_.size())).first->second;
    if (number != metric && name != time_column)
      parts.push_back({.cells = *cells, .number = number});
  }
  return parts;
}

key_maker::short_part key_maker::shortened(const whole_part& part, numbered_texts& values) {
  const column& cells = part.cells;
  short_part made{.cells = cells, .ids = raw_vector<uint32_t>(cells.cells)};
  byte_buffer value;
  const auto id_of = [&](uint32_t cell) {
    char* const start = value.room(part.size(cell));
    return values.number_of({start, part.write(start, cell)});
  };
  if (cells.has_dictionary()) {
    row_list by_entry(cells.texts.size(), column::no_cell);
    for (uint32_t cell = 0; cell < cells.cells; ++cell) {
      uint32_t& id = by_entry[cells.ids[cell]];
      if (id == column::no_cell)
        id = id_of(cell);
      made.ids[cell] = id;
    }
  } else {
    for (uint32_t cell = 0; cell < cells.cells; ++cell) {
      const bool repeats =
          cells.kind == cell_kind::longs && cell > 0 && cells.longs[cell] == cells.longs[cell - 1];
      made.ids[cell] = repeats ? made.ids[cell - 1] : id_of(cell);
    }
  }
  return made;
}

text_list key_maker::keys(const batch& rows) {
  return laid_out_keys(rows, parts_of(rows));
}

text_list key_maker::short_keys(const batch& rows, numbered_texts& values) {
  std::vector<short_part> parts;
  for (const whole_part& part : parts_of(rows))
    parts.push_back(shortened(part, values));
  return laid_out_keys(rows, parts);
}

}  // namespace freshet
