#pragma once

#include <cstdint>
#include <string>

namespace freshet {

/// The least first dropped digit that rounds away from zero.
enum class carry_from : uint8_t { half = 5, never = 10 };

/// The number `figures * 10^power`.
struct decimal_digits {
  uint64_t figures = 0;
  int64_t power = 0;

  /// The fewest digits that identify a double, which is finite and not negative.
  static decimal_digits shortest(double size);
  /// With no digit for a lower power of ten than this.
  decimal_digits rounded(int64_t least_power, carry_from carry = carry_from::half) const;
};

/// A finite double without its sign, as Java's `%f`, `%e` or `%g` writes it: the shortest digits that
/// identify it, rounded half up. So 0.15 has one place as 0.2, where C gives 0.1.
std::string java_decimal_text(double value, char conversion, size_t precision);

}  // namespace freshet
