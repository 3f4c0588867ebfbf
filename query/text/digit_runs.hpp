#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <cstdint>
#include <string_view>

#include "base/byte_buffer.hpp"

/// Runs of digits of any length, by their value: compared, and as sort keys.
namespace freshet {

inline std::string_view without_leading_zeros(std::string_view digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

inline std::weak_ordering compare_digit_runs(std::string_view left, std::string_view right) {
  left = without_leading_zeros(left);
  right = without_leading_zeros(right);
  return left.size() != right.size() ? left.size() <=> right.size() : left <=> right;
}

inline void append_key_count(byte_buffer& key, size_t count) {
  key.put(std::byteswap(static_cast<uint32_t>(count)));
}

inline void append_key_digits(byte_buffer& key, std::string_view digits) {
  digits = without_leading_zeros(digits);
  append_key_count(key, digits.size());
  key.append(digits);
}

}  // namespace freshet
