#include "query/text/decimal_digits.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string_view>

#include <fmt/format.h>

#include "base/numbers.hpp"

namespace freshet {
namespace {

int64_t power_of_first_digit(decimal_digits number) {
  return number.power + std::ssize(std::to_string(number.figures)) - 1;
}

/// With the point after the digit for this power of ten.
std::string text_with_point(decimal_digits number, int64_t point, int64_t places) {
  const std::string digits = std::to_string(number.figures);
  const int64_t first = power_of_first_digit(number);
  std::string text;
  for (int64_t power = std::max(first, point); power >= point - places; --power) {
    text += power <= first && power >= number.power ? digits[static_cast<size_t>(first - power)] : '0';
    if (power == point && places > 0)
      text += '.';
  }
  return text;
}

}  // namespace

decimal_digits decimal_digits::shortest(double size) {
  std::array<char, number_bytes_max> text{};
  const char* const end = std::to_chars(text.begin(), text.end(), size, std::chars_format::scientific).ptr;
  const char* next = text.data();
  decimal_digits found{.power = 1};
  for (; *next != 'e'; ++next)
    if (*next != '.') {
      found.figures = (found.figures * 10) + static_cast<uint64_t>(*next - '0');
      --found.power;
    }
  found.power += parse_long(std::string_view(next + 1, end)).value_or(0);
  return found;
}

decimal_digits decimal_digits::rounded(int64_t least_power, carry_from carry) const {
  if (power >= least_power)
    return *this;
  uint64_t kept = figures;
  for (int64_t step = power + 1; step < least_power && kept != 0; ++step)
    kept /= 10;
  return {.figures = (kept / 10) + (kept % 10 >= static_cast<uint64_t>(carry) ? 1 : 0), .power = least_power};
}

std::string java_decimal_text(double value, char conversion, size_t precision) {
  auto number = decimal_digits::shortest(std::abs(value));
  auto places = static_cast<int64_t>(precision);
  if (conversion == 'f')
    return text_with_point(number.rounded(-places), 0, places);
  if (conversion == 'g')
    places = std::max<int64_t>(places - 1, 0);
  number = number.rounded(power_of_first_digit(number) - places);
  const int64_t exponent = power_of_first_digit(number);
  if (conversion == 'g' && exponent >= -4 && exponent <= places)
    return text_with_point(number, 0, places - exponent);
  return fmt::format("{}e{:+03}", text_with_point(number, exponent, places), exponent);
}

}  // namespace freshet
