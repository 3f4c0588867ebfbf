#include "ingest/formats/flat_json.hpp"

#include <bit>
#include <charconv>

#include "base/byte_lanes.hpp"

namespace freshet {
namespace {

/// Each function takes the place of a token, and gives the place just past it, or null. None reads further
/// than the padding past `end`, and a place past `end` means that the token was cut off.
namespace flat_json {

/// The first quote, backslash or control character.
[[gnu::always_inline]] inline const char* find_special(const char* at, const char* end) {
  for (; at < end; at += sizeof(byte_lanes))
    if (const uint32_t found = json_special_bits(load<byte_lanes>(at)); found != 0) [[likely]]
      return at + std::countr_zero(found);
  return end;
}

/// A text with escapes. Those that give a code point are left to the general parser.
[[gnu::noinline]] const char* read_escaped(const char* at, const char* end, byte_buffer& text) {
  constexpr std::string_view escapes = "\"\\/bfnrt";
  constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
  while (true) {
    const char* const special = find_special(at, end);
    text.append({at, special});
    if (*special == '"')
      return special + 1;
    const size_t escape = escapes.find(special[1]);
    if (special + 2 >= end || *special != '\\' || escape == std::string_view::npos)
      return nullptr;
    text.push_back(meanings[escape]);
    at = special + 2;
  }
}

bool is_digit(char byte) {
  return static_cast<uint8_t>(byte - '0') <= 9;
}

/// `point` follows digits that are valid. An exponent with no fraction is left to the general parser.
[[gnu::noinline]] const char* read_real(const char* at, const char* point, const char* end, double& value) {
  const auto [past, problem] = std::from_chars(at, end, value);
  return is_digit(point[1]) && problem == std::errc() ? past : nullptr;
}

/// Takes the values of a field that nobody wants.
struct no_builder {
  static void add_padded_text(uint32_t /*row*/, std::string_view /*text*/) {}
  static void add_long(uint32_t /*row*/, int64_t /*value*/) {}
  static void add_double(uint32_t /*row*/, double /*value*/) {}
  static void add_tagged(uint32_t /*row*/, const auto& /*write*/) {}
};

const char* read_number(const char* at, const char* end, uint32_t row, auto&& out) {
  constexpr ptrdiff_t digits_max = 18;
  const bool negative = *at == '-';
  const char* const first = at + (negative ? 1 : 0);
  const char* past = first;
  uint64_t whole = 0;
  for (; is_digit(*past) && past < end; ++past)
    whole = (whole * 10) + static_cast<uint8_t>(*past - '0');
  if (past == first || past - first > digits_max || (*first == '0' && past - first > 1)) [[unlikely]]
    return nullptr;
  if (*past == '.') {
    double real = 0;
    past = read_real(at, past, end, real);
    if (past != nullptr)
      out.add_double(row, real);
    return past;
  }
  if (*past == 'e' || *past == 'E' || (negative && whole == 0)) [[unlikely]]
    return nullptr;
  out.add_long(row, static_cast<int64_t>(negative ? -whole : whole));
  return past;
}

bool starts_with_word(const char* at, const char* word) {
  return load<uint32_t>(at) == load<uint32_t>(word);
}

/// Any but a null.
const char* read_scalar(const char* at, const char* end, uint32_t row, auto&& out) {
  if (*at == '"') {
    const char* const special = find_special(at + 1, end);
    if (*special == '"') [[likely]] {
      out.add_padded_text(row, {at + 1, special});
      return special + 1;
    }
    byte_buffer text;
    const char* const past = read_escaped(at + 1, end, text);
    if (past != nullptr)
      out.add_padded_text(row, text.view());
    return past;
  }
  if (*at <= '9')
    return read_number(at, end, row, out);
  const bool flag = starts_with_word(at, "true");
  if (!flag && (*at != 'f' || !starts_with_word(at + 1, "alse")))
    return nullptr;
  out.add_tagged(row, [&](cell_writer cell) { cell.add_bool(flag); });
  return at + (flag ? 4 : 5);
}

[[gnu::noinline]] const char* skip_scalar(const char* at, const char* end) {
  return read_scalar(at, end, 0, no_builder());
}

[[gnu::noinline]] const char* read_unexpected_name(const char* at, const char* end, field_table& fields,
                                                   field_table::field*& field) {
  const char* const special = find_special(at, end);
  field = special < end && *special == '"' ? fields.find(*field, {at, special}) : nullptr;
  return field != nullptr ? special + 1 : nullptr;
}

/// Moves `field` on to the one that is named.
const char* read_name(const char* at, const char* end, field_table& fields, field_table::field*& field) {
  if (!field->successor->key.matches(at)) [[unlikely]]
    return read_unexpected_name(at, end, fields, field);
  field = field->successor;
  return at + field->key.size();
}

/// It branches, where arithmetic would make each place wait for the bytes before it.
[[gnu::always_inline]] inline const char* past_mark(const char* at, char mark) {
  if (*at != mark) [[unlikely]]
    return nullptr;
  if (at[1] == ' ') [[unlikely]]
    return at + 2;
  return at + 1;
}

}  // namespace flat_json
}  // namespace

[[gnu::flatten]] bool read_flat_json(std::string_view text, uint32_t row, field_table& fields) {
  using namespace flat_json;
  if (!text.ends_with('}'))
    return false;
  const char* const end = &text.back();
  field_table::field* field = &fields.start();
  for (const char* at = past_mark(text.begin(), '{'); at != nullptr && *at == '"'; at = past_mark(at, ',')) {
    at = read_name(at + 1, end, fields, field);
    if (at == nullptr) [[unlikely]]
      return false;
    at = past_mark(at, ':');
    if (at == nullptr || at >= end) [[unlikely]]
      return false;
    if (starts_with_word(at, "null")) {
      fields.add_null(*field, row);
      at += 4;
    } else {
      at = field->wanted ? read_scalar(at, end, row, fields.values_of(*field)) : skip_scalar(at, end);
    }
    if (at == nullptr || at >= end) [[unlikely]]
      return at == end;
  }
  return false;
}

}  // namespace freshet
