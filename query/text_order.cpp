#include "query/text_order.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string>

#include <unicode/uchar.h>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "base/time/take.hpp"
#include "query/text/digit_runs.hpp"
#include "query/text/unicode.hpp"
#include "query/text/version_order.hpp"
#include "query/text_order_key.hpp"

namespace freshet {
namespace {

/// Removes and returns the digits at the start of the text, or what comes before its first digit.
std::string_view take_run(std::string_view& text, bool digits) {
  const auto* end = std::ranges::find(text, !digits, is_ascii_digit);
  const std::string_view run(text.begin(), end);
  text.remove_prefix(run.size());
  return run;
}

/// Removes the first character, and returns it in lower case.
UChar32 take_folded_letter(std::string_view& text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const auto marks = static_cast<size_t>(std::countl_one(lead));
  const std::string_view bytes = text.substr(0, std::max<size_t>(marks, 1));
  uint32_t letter = lead & (0x7FU >> marks);
  for (const char byte : bytes.substr(1))
    letter = (letter << 6U) | (static_cast<uint8_t>(byte) & 0x3FU);
  text.remove_prefix(bytes.size());
  return u_tolower(u_toupper(static_cast<UChar32>(letter)));
}

std::weak_ordering compare_folded(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty())
    if (const auto order = take_folded_letter(left) <=> take_folded_letter(right); order != 0)
      return order;
  return left.size() <=> right.size();
}

std::weak_ordering compare_alphanumeric(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    const bool digits = is_ascii_digit(left[0]);
    if (digits != is_ascii_digit(right[0]))
      return digits ? std::weak_ordering::less : std::weak_ordering::greater;
    const std::string_view left_run = take_run(left, digits);
    const std::string_view right_run = take_run(right, digits);
    const auto order = digits ? compare_digit_runs(left_run, right_run) : compare_folded(left_run, right_run);
    if (order != 0)
      return order;
    if (digits && left_run.size() != right_run.size())
      return left_run.size() <=> right_run.size();
  }
  return left.size() <=> right.size();
}

/// The number `sign * 0.digits * 10^exponent`, whose digits neither start nor end with a zero.
struct exact_decimal {
  int sign = 0;
  std::pair<int64_t, std::string> exponent_and_digits;
};

std::optional<exact_decimal> parse_exact_decimal(std::string_view text) {
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative || text.starts_with('+') ? 1 : 0);
  std::string digits(take_run(text, true));
  auto exponent = std::ssize(digits);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    digits += take_run(text, true);
  }
  if (digits.empty())
    return std::nullopt;
  if (!text.empty()) {
    const auto power = text[0] == 'e' || text[0] == 'E' ? parse_long(text.substr(1)) : std::nullopt;
    if (!power || !std::in_range<int32_t>(*power))
      return std::nullopt;
    exponent += *power;
  }
  const size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos)
    return exact_decimal{};
  digits.erase(digits.find_last_not_of('0') + 1);
  return exact_decimal{.sign = negative ? -1 : 1,
                       .exponent_and_digits = {exponent - static_cast<int64_t>(first), digits.substr(first)}};
}

std::weak_ordering compare_numeric(std::string_view left, std::string_view right) {
  const auto first = parse_exact_decimal(left);
  const auto second = parse_exact_decimal(right);
  if (!first && !second)
    return left <=> right;
  if (!first || !second)
    return first.has_value() <=> second.has_value();
  if (first->sign != second->sign)
    return first->sign <=> second->sign;
  const auto magnitudes = first->exponent_and_digits <=> second->exponent_and_digits;
  return first->sign < 0 ? 0 <=> magnitudes : magnitudes;
}

void append_alphanumeric_key(byte_buffer& key, std::string_view text) {
  while (!text.empty()) {
    const bool digits = is_ascii_digit(text[0]);
    std::string_view run = take_run(text, digits);
    key.push_back(digits ? 1 : 2);
    if (digits) {
      append_key_digits(key, run);
      append_key_count(key, run.size());
      continue;
    }
    while (!run.empty())
      append_key_count(key, static_cast<size_t>(take_folded_letter(run)) + 1);
    append_key_count(key, 0);
  }
}

void append_numeric_key(byte_buffer& key, std::string_view text) {
  const auto number = parse_exact_decimal(text);
  key.push_back(static_cast<char>(number ? number->sign + 2 : 0));
  if (!number) {
    key.append(text);
    return;
  }
  constexpr int64_t exponent_bias = int64_t{1} << 39;
  const auto& [exponent, digits] = number->exponent_and_digits;
  const size_t start = key.size();
  key.append(std::string_view(std::bit_cast<std::array<char, 8>>(std::byteswap(exponent + exponent_bias)))
                 .substr(3));
  key.append(digits);
  key.push_back(0);
  if (number->sign < 0)
    for (char& byte : std::span(key.data() + start, key.size() - start))
      byte = static_cast<char>(~static_cast<unsigned char>(byte));
}

}  // namespace

result<text_order> parse_text_order(const json_node& node, text_order fallback) {
  if (!node.given())
    return fallback;
  return (node.value().is_object() ? node["type"] : node)
      .choice<text_order>({{"lexicographic", text_order::lexicographic},
                           {"alphanumeric", text_order::alphanumeric},
                           {"numeric", text_order::numeric},
                           {"strlen", text_order::strlen},
                           {"version", text_order::version}});
}

std::weak_ordering compare_texts(text_order order, std::string_view left, std::string_view right) {
  switch (order) {
    case text_order::alphanumeric:
      return compare_alphanumeric(left, right);
    case text_order::numeric:
      return compare_numeric(left, right);
    case text_order::strlen:
      return std::pair(utf16_length(left), left) <=> std::pair(utf16_length(right), right);
    case text_order::version:
      return compare_versions(ascii_lower(left), ascii_lower(right));
    default:
      return left <=> right;
  }
}

void append_order_key(byte_buffer& key, text_order order, std::string_view text) {
  switch (order) {
    case text_order::alphanumeric:
      append_alphanumeric_key(key, text);
      break;
    case text_order::numeric:
      append_numeric_key(key, text);
      break;
    case text_order::version:
      append_version_key(key, ascii_lower(text));
      break;
    case text_order::strlen:
      append_key_count(key, utf16_length(text));
      [[fallthrough]];
    case text_order::lexicographic:
      key.append(text);
      break;
  }
}

}  // namespace freshet
