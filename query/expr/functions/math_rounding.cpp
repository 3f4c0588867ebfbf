#include "query/expr/functions/math_rounding.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "base/numbers.hpp"
#include "query/cast.hpp"
#include "query/expr/functions/call_setting.hpp"
#include "query/text/decimal_digits.hpp"

namespace freshet::expr {
namespace {

using digits_setting = call_setting<int>;

/// No double has a digit further from the point.
constexpr int64_t rounding_digits_max = 400;
constexpr int64_t size_digits_max = 3;

uint64_t distance_from_zero(int64_t value) {
  return value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value);
}

/// Empty if the result does not fit.
std::optional<int64_t> rounded_long(int64_t value, int digits, carry_from carry) {
  if (digits >= 0)
    return value;
  auto whole =
      static_cast<int64_t>(decimal_digits{distance_from_zero(value)}.rounded(-digits, carry).figures);
  for (int step = digits; step < 0 && whole != 0; ++step)
    if (__builtin_mul_overflow(whole, 10, &whole))
      return std::nullopt;
  return value < 0 ? -whole : whole;
}

/// Rounds the number as it is written, so 1.005 is a half although the double is a little less.
double rounded_as_written(double size, int digits, carry_from carry) {
  const auto written = decimal_digits::shortest(size);
  if (written.power >= -digits)
    return size;
  std::array<char, number_bytes_max> text{};
  const char* const end =
      fmt::format_to(text.data(), "{}e{}", written.rounded(-digits, carry).figures, -digits);
  double nearest = std::numeric_limits<double>::infinity();  // It stays if the text is too large.
  std::from_chars(text.data(), end, nearest);
  return nearest;
}

double rounded_double(double value, int digits, carry_from carry = carry_from::half) {
  if (std::isnan(value))
    return 0;
  const double size = std::min(std::abs(value), std::numeric_limits<double>::max());
  const double nearest = digits != 0                 ? rounded_as_written(size, digits, carry)
                         : carry == carry_from::half ? std::round(size)
                                                     : std::trunc(size);
  return value < 0 && nearest != 0 ? -nearest : nearest;
}

result<int64_t> whole_digits(cell_view cell) {
  if (cell.tag() != cell_tag::int64)
    return fail(errc::invalid_input, "the number of digits must be a LONG, not the {} '{}'",
                type_name(cell.type()), excerpt(cast_to_text(cell).value_or("")));
  return cell.as_long();
}

result<int> rounding_digits(digits_setting::cells given) {
  if (given[0].tag() == cell_tag::null)
    return 0;
  TRY_SET(const int64_t digits, whole_digits(given[0]));
  return static_cast<int>(std::clamp(digits, -rounding_digits_max, rounding_digits_max));
}

result<> write_rounded(cell_view value, int digits, carry_from carry, cell_writer out) {
  if (value.tag() == cell_tag::float64) {
    out.add_double(rounded_double(value.as_double(), digits, carry));
  } else if (value.tag() != cell_tag::int64) {
    out.add_null();
  } else if (const auto whole = rounded_long(value.as_long(), digits, carry)) {
    out.add_long(*whole);
  } else {
    return fail(errc::invalid_input, "{} rounds to more than a LONG holds; cast it to DOUBLE first",
                value.as_long());
  }
  return {};
}

template <carry_from Carry>
result<bound_function> bind_round(std::span<const argument> arguments) {
  TRY_SET(const auto setting, digits_setting::of(arguments, 1, rounding_digits));
  bound_function bound;
  bound.type = arguments[0].type == value_type::int64 ? value_type::int64 : value_type::float64;
  bound.row = [setting](std::span<const cell_view> values, cell_writer out) {
    return setting.with(values, [&](int digits) { return write_rounded(values[0], digits, Carry, out); });
  };
  const std::optional<int>& digits = setting.fixed();
  if (digits && bound.type == value_type::float64)
    bound.over_doubles = [digits = *digits](std::span<double> numbers) {
      for (double& number : numbers)
        number = rounded_double(number, digits, Carry);
    };
  else if (digits && *digits >= 0)
    bound.over_longs = [](std::span<int64_t>) { return true; };
  return bound;
}

result<int> size_digits(digits_setting::cells given) {
  if (given[0].tag() == cell_tag::null)
    return 2;
  TRY_SET(const int64_t digits, whole_digits(given[0]));
  if (digits < 0 || digits > size_digits_max)
    return fail(errc::invalid_input, "give from 0 to {} digits, not {}", size_digits_max, digits);
  return static_cast<int>(digits);
}

struct size_style {
  bool binary = false;
  std::string_view unit;
};

std::string readable_size(int64_t amount, int digits, size_style style) {
  const uint64_t base = style.binary ? 1024 : 1000;
  uint64_t size = distance_from_zero(amount);
  if (size < base)
    return fmt::format("{}{}{}", amount, style.unit.empty() ? "" : " ", style.unit);
  int power = 1;
  double scaled = 0;
  if (style.binary) {
    power = (std::bit_width(size) - 1) / 10;
    scaled = std::ldexp(static_cast<double>(size), -10 * power);
  } else {
    for (; size >= base * base; size /= base)
      ++power;
    scaled = static_cast<double>(size) / 1000;
  }
  return fmt::format("{}{:.{}f} {}{}{}", amount < 0 ? "-" : "", rounded_double(scaled, digits), digits,
                     std::string_view(" KMGTPE").at(static_cast<size_t>(power)), style.binary ? "i" : "",
                     style.unit);
}

function_definition size_function(std::string_view name, size_style style) {
  const auto bind = [style](std::span<const argument> arguments) -> result<bound_function> {
    TRY_SET(const auto setting, digits_setting::of(arguments, 1, size_digits));
    const auto row = [setting, style](std::span<const cell_view> values, cell_writer out) {
      return setting.with(values, [&](int digits) -> result<> {
        if (is_number(values[0].type()))
          out.add_text(readable_size(cast_to_long(values[0]).value_or(0), digits, style));
        else
          out.add_null();
        return {};
      });
    };
    return bound_function{.type = value_type::string, .row = row};
  };
  return {.name = name, .arguments_max = 2, .bind = bind};
}

}  // namespace

std::span<const function_definition> rounding_functions() {
  static const std::vector<function_definition> all{
      {.name = "round", .arguments_max = 2, .bind = bind_round<carry_from::half>},
      {.name = "truncate", .arguments_max = 2, .bind = bind_round<carry_from::never>},
      size_function("human_readable_binary_byte_format", {.binary = true, .unit = "B"}),
      size_function("human_readable_decimal_byte_format", {.unit = "B"}),
      size_function("human_readable_decimal_format", {}),
  };
  return all;
}

}  // namespace freshet::expr
