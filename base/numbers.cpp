#include "base/numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>

namespace freshet {
namespace {

char* write_word(char* out, std::string_view word) {
  return std::ranges::copy(word, out).out;
}

template <class Real>
char* write_real(char* out, Real value) {
  if (std::isnan(value))
    return write_word(out, "NaN");
  if (std::isinf(value))
    return write_word(out, value < 0 ? "-Infinity" : "Infinity");
  const Real size = std::abs(value);
  const bool plain = size == 0 || (size >= Real(1e-3) && size < Real(1e7));
  const auto style = plain ? std::chars_format::fixed : std::chars_format::scientific;
  char* const end = std::to_chars(out, out + number_bytes_max, value, style).ptr;
  char* digits_end = plain ? end : std::find(out, end, 'e');
  int exponent = 0;
  if (!plain)
    std::from_chars(digits_end + (digits_end[1] == '+' ? 2 : 1), end, exponent);
  if (std::find(out, digits_end, '.') == digits_end)
    digits_end = write_word(digits_end, ".0");
  if (plain)
    return digits_end;
  *digits_end++ = 'E';
  return std::to_chars(digits_end, out + number_bytes_max, exponent).ptr;
}

template <class Real>
std::string real_text(Real value) {
  std::array<char, number_bytes_max> text{};
  return {text.data(), write_real(text.data(), value)};
}

/// `from_chars` takes a minus but no plus.
std::string_view without_plus(std::string_view text) {
  return text.size() > 1 && text[0] == '+' && text[1] != '-' ? text.substr(1) : text;
}

}  // namespace

char* write_double(char* out, double value) {
  // Most stored doubles were typed with a few decimals. No two decimals of under 16 digits are the same
  // double, so one that reads back is the shortest, and whole numbers are far quicker to write.
  constexpr int64_t scale = 1'000'000;
  const double size = std::abs(value);
  const int64_t scaled = size >= 1e-3 && size < 1e7 ? static_cast<int64_t>(std::nearbyint(size * scale)) : -1;
  if (static_cast<double>(scaled) / scale != size)
    return write_real(out, value);
  *out = '-';
  char* const point = std::to_chars(out + (value < 0 ? 1 : 0), out + number_bytes_max, scaled / scale).ptr;
  char* end = std::to_chars(point, out + number_bytes_max, scale + (scaled % scale)).ptr;
  *point = '.';
  while (end[-1] == '0' && end > point + 2)
    --end;
  return end;
}

char* write_float(char* out, float value) {
  return write_real(out, value);
}

std::string double_text(double value) {
  return real_text(value);
}

std::string float_text(float value) {
  return real_text(value);
}

std::optional<int64_t> parse_long(std::string_view text) {
  text = without_plus(text);
  int64_t value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  return problem == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

std::optional<int64_t> parse_whole_number(std::string_view text) {
  if (const auto plain = parse_long(text))
    return plain;
  if (const auto real = parse_double(text); !real || !std::isfinite(*real))
    return std::nullopt;
  // Moves the point in the text itself, since a double would round the digits.
  const size_t mark = std::min(text.find_first_of("eE"), text.size());
  const double exponent = mark < text.size() ? parse_double(text.substr(mark + 1)).value_or(0) : 0;
  const auto reach = static_cast<double>(text.size() + number_bytes_max);  // No long lies further off.
  auto shift = static_cast<int64_t>(std::clamp(exponent, -reach, reach));
  std::string digits(text.substr(0, mark));
  if (const size_t point = digits.find('.'); point != std::string::npos) {
    digits.erase(point, 1);
    shift -= static_cast<int64_t>(digits.size() - point);
  }
  if (digits.find_first_of("123456789") == std::string::npos)
    return 0;
  for (; shift < 0 && digits.ends_with('0'); ++shift)
    digits.pop_back();
  return shift < 0 ? std::nullopt : parse_long(digits.append(static_cast<size_t>(shift), '0'));
}

std::optional<double> parse_double(std::string_view text) {
  text = without_plus(text);
  const std::string_view bare = text.substr(text.starts_with('-') ? 1 : 0);
  const bool numeric = !bare.empty() && (bare[0] == '.' || (bare[0] >= '0' && bare[0] <= '9'));
  if (!numeric && bare != "NaN" && bare != "Infinity")
    return std::nullopt;
  double value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end())
    return std::nullopt;
  if (problem == std::errc::result_out_of_range)
    return std::strtod(std::string(text).c_str(), nullptr);  // Gives infinity or zero, as Java does.
  return value;
}

std::optional<int64_t> checked_long(double value) {
  return value >= -0x1p63 && value < 0x1p63 ? std::optional(static_cast<int64_t>(value)) : std::nullopt;
}

int64_t saturating_long(double value) {
  using limits = std::numeric_limits<int64_t>;
  if (std::isnan(value))
    return 0;
  return checked_long(value).value_or(value < 0 ? limits::min() : limits::max());
}

int compare_doubles(double left, double right) {
  if (std::isnan(left) || std::isnan(right))
    return int{std::isnan(left)} - int{std::isnan(right)};
  if (left == right)
    return int{std::signbit(right)} - int{std::signbit(left)};
  return left < right ? -1 : 1;
}

}  // namespace freshet
