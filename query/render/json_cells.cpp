#include "query/render/json_cells.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>
#include <vector>

#include "base/byte_lanes.hpp"
#include "base/numbers.hpp"
#include "query/render/answer_cells.hpp"
#include "segment/cell.hpp"

namespace freshet {
namespace {

using cell_extent = json_cells::extent;

/// The text starts with it.
constexpr std::string_view null_json = "null";
constexpr cell_extent null_extent{.start = 0, .size = null_json.size()};

constexpr uint64_t eight_digits_end = 100'000'000;

/// The eight decimal digits of a number, one in each byte and the first lowest. Each step halves all
/// groups of digits at once, dividing by a multiplication and a shift.
constexpr uint64_t spread_digits(uint64_t value) {
  static_assert(std::endian::native == std::endian::little);
  const uint64_t fours = (value / 10'000) | ((value % 10'000) << 32U);
  const uint64_t hundreds = ((fours * 10'486) >> 20U) & 0x0000'007F'0000'007FU;
  const uint64_t twos = hundreds | ((fours - (hundreds * 100)) << 16U);
  const uint64_t tens = ((twos * 103) >> 10U) & 0x000F'000F'000F'000FU;
  return tens | ((twos - (tens * 10)) << 8U);
}

char* write_spread(char* out, uint64_t digits, unsigned skipped) {
  const uint64_t letters = (digits | 0x3030'3030'3030'3030U) >> (8 * skipped);
  std::memcpy(out, &letters, sizeof letters);
  return out + sizeof letters - skipped;
}

char* write_leading_digits(char* out, uint64_t value) {
  const uint64_t digits = spread_digits(value);
  constexpr uint64_t last_digit = uint64_t{1} << 56U;  // It is written even if it is a zero.
  return write_spread(out, digits, static_cast<unsigned>(std::countr_zero(digits | last_digit)) / 8);
}

char* write_digits(char* out, uint64_t value) {
  if (value < eight_digits_end)
    return write_leading_digits(out, value);
  const uint64_t high = value / eight_digits_end;
  if (high < eight_digits_end)
    out = write_leading_digits(out, high);
  else
    out = write_spread(write_leading_digits(out, high / eight_digits_end),
                       spread_digits(high % eight_digits_end), 0);
  return write_spread(out, spread_digits(value % eight_digits_end), 0);
}

void append_json_long(byte_buffer& text, int64_t value) {
  char* const out = text.room(number_bytes_max);
  *out = '-';
  const auto bits = static_cast<uint64_t>(value);
  text.end_at(write_digits(out + (value < 0 ? 1 : 0), value < 0 ? -bits : bits));
}

/// Copies and checks in one pass of whole words, which reads into the string's neighbour or the padding.
[[gnu::always_inline]] inline void append_padded_string(byte_buffer& text, std::string_view string) {
  char* const out = text.room(string.size() + 2);
  for (size_t done = 0; done < string.size(); done += sizeof(byte_lanes)) {
    const auto word = load<byte_lanes>(string.data() + done);
    std::memcpy(out + 1 + done, &word, sizeof word);
    const size_t plain = std::countr_zero(json_special_bits(word));
    if (plain < std::min(sizeof word, string.size() - done)) [[unlikely]] {
      append_json_string(text, string);
      return;
    }
  }
  out[0] = out[string.size() + 1] = '"';
  text.end_at(out + string.size() + 2);
}

/// Whether the share is a whole block, in order, with no other between its rows. Exports are made of those.
bool is_whole_block(const picked_rows::share& share) {
  uint32_t apart = share.rows.size() == share.block->rows() ? 0 : 1;
  for (uint32_t index = 0; index < share.rows.size(); ++index)
    apart |= (share.rows[index] ^ index) | (share.places[index] - share.places[0] - index);
  return apart == 0 && !share.rows.empty();
}

/// Writes what one block gives to one column.
class share_encoder {
public:
  share_encoder(byte_buffer& text, std::span<cell_extent> extents, const picked_rows::share& share,
                bool whole, const column& source)
      : text_(text),
        extents_(extents),
        places_(share.places),
        source_(source),
        rows_(share.rows),
        whole_(whole) {}

  void encode() {
    switch (source_.kind) {
      case cell_kind::longs:
        each_value([&](uint32_t cell) { append_json_long(text_, source_.longs[cell]); });
        break;
      case cell_kind::floats:
        each_value(
            [&](uint32_t cell) { append_json_float(text_, static_cast<float>(source_.doubles[cell])); });
        break;
      case cell_kind::doubles:
        each_value([&](uint32_t cell) { append_json_double(text_, source_.doubles[cell]); });
        break;
      case cell_kind::strings:
        each_text([&](std::string_view bytes) { append_padded_string(text_, bytes); });
        break;
      case cell_kind::tagged:
        each_text([&](std::string_view bytes) { append_json(text_, cell_view(bytes)); });
        break;
    }
  }

private:
  template <class Append>
  cell_extent appended(const Append& append) {
    const size_t start = text_.size();
    append();
    return {.start = static_cast<uint32_t>(start), .size = static_cast<uint32_t>(text_.size() - start)};
  }

  template <class Find>
  [[gnu::noinline, gnu::flatten]] void each_cell(Find extent_of) {
    if (whole_) {
      cell_extent* const out = &extents_[places_[0]];
      const uint32_t count =
          source_.cells;  // Locals, which the compiler need not load again after each write.
      if (source_.full()) {
        for (uint32_t cell = 0; cell < count; ++cell)
          out[cell] = extent_of(cell);
        return;
      }
      std::fill_n(out, source_.rows, null_extent);
      for (uint32_t cell = 0; const uint32_t row : source_.positions)
        out[row] = extent_of(cell++);
      return;
    }
    const row_list cells = source_.cells_by_row(rows_);
    for (size_t index = 0; index < cells.size(); ++index)
      extents_[places_[index]] = cells[index] == column::no_cell ? null_extent : extent_of(cells[index]);
  }

  template <class Append>
  void each_value(const Append& append) {
    each_cell([&](uint32_t cell) { return appended([&] { append(cell); }); });
  }

  template <class Append>
  void each_text(const Append& append) {
    const text_list& texts = source_.texts;
    // Clearing a table for a large dictionary would cost more than a few rows do.
    constexpr size_t entries_per_row_max = 32;
    if (!source_.has_dictionary() || texts.size() > rows_.size() * entries_per_row_max) {
      each_value([&](uint32_t cell) { append(source_.text(cell)); });
      return;
    }
    std::vector<cell_extent> entries(texts.size());
    const uint16_t* const ids = source_.ids.data();
    cell_extent* const known = entries.data();
    const auto write = [&](uint32_t id) { return known[id] = appended([&] { append(texts[id]); }); };
    if (!whole_) {
      each_cell(
          [&](uint32_t cell) { return known[ids[cell]].size > 0 ? known[ids[cell]] : write(ids[cell]); });
      return;
    }
    for (uint32_t id = 0; id < texts.size(); ++id)
      write(id);
    each_cell([=](uint32_t cell) { return known[ids[cell]]; });
  }

  byte_buffer& text_;
  std::span<cell_extent> extents_;
  std::span<const uint32_t> places_;
  const column& source_;
  std::span<const uint32_t> rows_;
  bool whole_;
};

/// For each column, the place where its name first stands.
std::vector<size_t> first_mentions(std::span<const std::string> columns) {
  std::unordered_map<std::string_view, size_t> places(columns.size());
  std::vector<size_t> firsts;
  firsts.reserve(columns.size());
  for (const auto& name : columns)
    firsts.push_back(places.try_emplace(name, firsts.size()).first->second);
  return firsts;
}

}  // namespace

result<json_cells> json_cells::of(const picked_rows& picked, std::span<const std::string> columns) {
  constexpr size_t usual_cell_bytes = 12;
  json_cells made;
  made.row_bytes_.assign(picked.count, 0);
  made.extents_.resize(columns.size() * made.stride());
  made.text_.room(made.extents_.size() * usual_cell_bytes);
  made.text_.append(null_json);
  const auto extents_of = [&](size_t index) {
    return std::span(made.extents_).subspan(index * made.stride(), picked.count);
  };
  const auto firsts = first_mentions(columns);
  for (const auto& share : picked.shares) {
    const answer_reader reader(share);
    const bool whole = is_whole_block(share);
    for (size_t index = 0; index < columns.size(); ++index) {
      if (firsts[index] != index)
        continue;
      TRY_SET(const auto source, reader.read(columns[index]));
      share_encoder(made.text_, extents_of(index), share, whole, *source).encode();
      if (made.text_.size() > UINT32_MAX)
        return fail(errc::over_limit,
                    "{} rows up to the column \"{}\" pass the limit of 4 GiB of JSON: ask for fewer columns",
                    picked.count, excerpt(columns[index]));
    }
  }
  for (size_t index = 0; index < columns.size(); ++index) {
    const auto extents = extents_of(index);
    if (firsts[index] != index)
      std::ranges::copy(extents_of(firsts[index]), extents.begin());
    // Taken as one word, whose upper half is the size, the sum vectorises well.
    for (uint64_t* sum = made.row_bytes_.data(); const cell_extent one : extents)
      *sum++ += std::bit_cast<uint64_t>(one) >> 32U;
  }
  if (const uint64_t longest = std::ranges::max(made.row_bytes_); longest > answer_row_bytes_max)
    return fail(errc::over_limit,
                "a row of {} bytes of JSON passes the limit of {} MiB: ask for fewer columns", longest,
                answer_row_bytes_max >> 20U);
  return made;
}

}  // namespace freshet
