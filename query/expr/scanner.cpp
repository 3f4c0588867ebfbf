#include "query/expr/scanner.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "base/time/take.hpp"
#include "query/cast.hpp"

namespace freshet::expr::core {
namespace {

bool is_name_byte(char byte) {
  return is_ascii_digit(byte) || byte == '_' || byte == '$' || (byte >= 'a' && byte <= 'z') ||
         (byte >= 'A' && byte <= 'Z');
}

size_t end_of_digits(std::string_view text, size_t from) {
  return std::min(text.find_first_not_of("0123456789", from), text.size());
}

/// Where the fraction and exponent after some digits end.
size_t end_of_real(std::string_view text, size_t end) {
  if (text.substr(end).starts_with('.'))
    end = end_of_digits(text, end + 1);
  if (!text.substr(end).starts_with('e') && !text.substr(end).starts_with('E'))
    return end;
  const size_t digits = end + (text.substr(end + 1).starts_with('-') ? 2 : 1);
  return end_of_digits(text, digits) > digits ? end_of_digits(text, digits) : end;
}

}  // namespace

void scanner::advance(size_t bytes) {
  at_ = std::min(text_.find_first_not_of(" \t\r\n", at_ + bytes), text_.size());
}

bool scanner::take(std::string_view symbol) {
  if (!sees(symbol))
    return false;
  advance(symbol.size());
  return true;
}

result<> scanner::expect(std::string_view symbol) {
  if (!take(symbol))
    return refuse(fmt::format("expected `{}`", symbol));
  return {};
}

std::unexpected<error> scanner::refuse(std::string_view problem, errc code) const {
  if (at_end())
    return fail(code, "at the end of the expression: {}", problem);
  const auto before =
      std::ranges::count_if(text_.substr(0, at_), [](char byte) { return !U8_IS_TRAIL(byte); });
  return fail(code, "at character {} (`{}`): {}", before + 1, excerpt(rest(), 24), problem);
}

std::string_view scanner::take_word() {
  if (at_end() || is_ascii_digit(rest().front()))
    return {};
  const std::string_view word(rest().begin(),
                              std::ranges::find_if_not(text_.begin() + at_, text_.end(), is_name_byte));
  advance(word.size());
  return word;
}

result<std::optional<std::string>> scanner::take_name() {
  if (sees("\""))
    return take_quoted();
  const std::string_view word = take_word();
  return word.empty() ? std::nullopt : std::optional<std::string>(word);
}

std::optional<uint32_t> scanner::take_code_unit() {
  constexpr size_t length = 6;
  if (!sees(R"(\u)") || rest().size() < length)
    return std::nullopt;
  const std::string_view digits = rest().substr(2, 4);
  uint32_t unit = 0;
  if (std::from_chars(digits.begin(), digits.end(), unit, 16).ptr != digits.end())
    return std::nullopt;
  at_ += length;
  return unit;
}

result<> scanner::take_escape(std::string& out) {
  constexpr std::string_view written = R"('"\/bfnrt)";
  constexpr std::string_view meant = "'\"\\/\b\f\n\r\t";
  if (rest().size() > 1 && written.contains(rest()[1])) {
    out.push_back(meant[written.find(rest()[1])]);
    at_ += 2;
    return {};
  }
  const scanner start = *this;
  const auto unit = take_code_unit();
  if (!unit)
    return refuse(R"(this is no escape; write \\ for a backslash)");
  uint32_t point = *unit;
  if (U16_IS_SURROGATE(point)) {
    const uint32_t trail = take_code_unit().value_or(0);
    if (!U16_IS_LEAD(point) || !U16_IS_TRAIL(trail))
      return start.refuse("this is half of a surrogate pair; write both halves");
    point = U16_GET_SUPPLEMENTARY(point, trail);
  }
  std::array<char, U8_MAX_LENGTH> bytes{};
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, point);
  out.append(bytes.data(), size);
  return {};
}

result<std::string> scanner::take_quoted() {
  const scanner start = *this;
  const char quote = text_[at_++];
  std::string text;
  while (!at_end() && text_[at_] != quote) {
    if (text_[at_] == '\\')
      TRY(take_escape(text));
    else
      text.push_back(text_[at_++]);
  }
  if (at_end())
    return start.refuse("the quote is never closed");
  advance(1);
  return text;
}

/// The sign belongs to the number, or the least long could not be written.
result<bool> scanner::take_number(cell_writer out) {
  scanner ahead = *this;
  const std::string sign = ahead.take("-") ? "-" : "";
  const std::string_view text = ahead.rest();
  const size_t digits = end_of_digits(text, 0);
  const std::string_view body =
      digits > 0 ? text.substr(0, end_of_real(text, digits)) : scanner(text).take_word();
  if (digits == 0 && body != "NaN" && body != "Infinity")
    return false;
  const std::string number = sign + std::string(body);
  if (body.size() == digits) {
    const auto whole = parse_long(number);
    if (!whole)
      return refuse("the number does not fit a LONG; end it with `.0` for a DOUBLE");
    out.add_long(*whole);
  } else {
    const auto real = parse_double(number);
    if (!real)
      return refuse("the number does not fit a DOUBLE");
    out.add_double(*real);
  }
  *this = ahead;
  advance(body.size());
  return true;
}

result<bool> scanner::take_scalar(cell_writer out) {
  if (sees("'")) {
    TRY_SET(const auto text, take_quoted());
    out.add_text(text);
    return true;
  }
  if (scanner(rest()).take_word() == "null") {
    out.add_null();
    return take("null");
  }
  return take_number(out);
}

/// Reads `<LONG>` or `ARRAY<LONG>`, if a bracket follows.
std::optional<value_type> scanner::take_array_type() {
  constexpr size_t name_bytes_max = 32;
  if (!sees("<") && !sees("ARRAY<"))
    return std::nullopt;
  const size_t bracket = rest().substr(0, name_bytes_max).find('[');
  if (bracket == std::string_view::npos)
    return std::nullopt;
  const auto type =
      type_named(fmt::format("{}{}", sees("<") ? "ARRAY" : "", trimmed(rest().substr(0, bracket))));
  if (type)
    advance(bracket);
  return type;
}

result<value_type> scanner::take_elements(cell_writer out, std::optional<value_type> declared) {
  byte_buffer cell;
  cell_writer elements(cell);
  const size_t opened = elements.open(cell_tag::array);
  auto common = value_type::unknown;
  for (bool first = true; !take("]"); first = false) {
    if (!first && !take(","))
      return refuse("expected `,` or `]`");
    const scanner start = *this;
    const size_t place = cell.size();
    TRY_SET(const bool found, take_scalar(elements));
    if (!found)
      return refuse("expected a number, a string or null; build other arrays with array(...)");
    const value_type type = cell_view(cell.data() + place).type();
    if (!declared && type != value_type::unknown && common != value_type::unknown &&
        is_number(type) != is_number(common))
      return start.refuse("the array mixes strings and numbers; give it a type, as in ARRAY<STRING>[...]");
    common = widest(common, type);
  }
  elements.close(opened);
  const value_type type =
      declared.value_or(array_of(common == value_type::unknown ? value_type::string : common));
  write_cast(out, cell_view(cell.data()), type);
  return type;
}

result<std::optional<value_type>> scanner::take_literal(cell_writer out) {
  const auto declared = take_array_type();
  if (take("["))
    return take_elements(out, declared);
  byte_buffer cell;
  TRY_SET(const bool found, take_scalar(cell_writer(cell)));
  if (!found)
    return std::nullopt;
  out.add_cell(cell_view(cell.data()));
  return cell_view(cell.data()).type();
}

}  // namespace freshet::expr::core
