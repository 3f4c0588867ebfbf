#include "base/numbers.hpp"

#include <bit>
#include <cmath>
#include <random>

#include <gtest/gtest.h>

#include "base/text.hpp"

namespace freshet::testing {
namespace {

std::string long_or_none(std::optional<int64_t> number) {
  return number ? std::to_string(*number) : "none";
}

TEST(numbers, text_is_read_as_a_long_a_whole_number_and_a_double) {
  constexpr std::string_view cases[][4]{
      {"+12", "12", "12", "12.0"},
      {"-0.0", "none", "0", "-0.0"},
      {"1250e-1", "none", "125", "125.0"},
      {".001", "none", "none", "0.001"},
      {"0.00099", "none", "none", "9.9E-4"},
      {"9999999", "9999999", "9999999", "9999999.0"},
      {"1E7", "none", "10000000", "1.0E7"},
      {"9007199254740993.00", "none", "9007199254740993", "9.007199254740992E15"},
      {"9223372036854775808", "none", "none", "9.223372036854776E18"},
      {"-1e999", "none", "none", "-Infinity"},
      {"1e-999", "none", "none", "0.0"},
      {"1e-99999999999999999999", "none", "none", "0.0"},
      {"NaN", "none", "none", "NaN"},
      {"inf", "none", "none", "none"},
      {"+-1", "none", "none", "none"},
      {"0x10", "none", "none", "none"},
      {" 1", "none", "none", "none"},
      {".", "none", "none", "none"},
      {"", "none", "none", "none"},
  };
  for (const auto& [text, plain, whole, real] : cases) {
    EXPECT_EQ(long_or_none(parse_long(text)), plain) << text;
    EXPECT_EQ(long_or_none(parse_whole_number(text)), whole) << text;
    EXPECT_EQ(parse_double(text).transform(double_text).value_or("none"), real) << text;
  }
}

TEST(numbers, every_double_is_read_back_as_it_was_written) {
  std::mt19937_64 random(4);
  for (int round = 0; round < 10'000; ++round) {
    const auto value = std::bit_cast<double>(random());
    ASSERT_EQ(compare_doubles(parse_double(double_text(value)).value(), value), 0) << double_text(value);
  }
  EXPECT_EQ(float_text(0.1F), "0.1");
}

TEST(numbers, a_short_decimal_is_written_with_its_own_digits) {
  std::mt19937_64 random(5);
  for (int round = 0; round < 10'000; ++round) {
    const uint64_t whole = (random() % 10'000'000) >> (random() % 24);
    const std::string text = fmt::format("{}{}.{:03}{}", round % 2 == 0 ? "-" : "", whole,
                                         1 + (random() % 999), 1 + (10 * (random() % 1000)));
    ASSERT_EQ(double_text(parse_double(text).value()), text);
  }
  for (const char* text : {"0.0", "-0.0", "0.001", "9.99E-4", "100.0", "9999999.999999", "1.0E7", "-1.5"})
    EXPECT_EQ(double_text(parse_double(text).value()), text);
}

TEST(numbers, casts_and_order_follow_java) {
  EXPECT_EQ(long_or_none(checked_long(-2.9)), "-2");
  EXPECT_EQ(long_or_none(checked_long(0x1p63)), "none");
  EXPECT_EQ(saturating_long(0x1p63), INT64_MAX);
  EXPECT_EQ(saturating_long(NAN), 0);
  constexpr double rising[]{-INFINITY, -1, -0.0, 0.0, INFINITY, NAN};
  for (int left = 0; left < 6; ++left)
    for (int right = 0; right < 6; ++right)
      EXPECT_EQ(compare_doubles(rising[left], rising[right]), std::clamp(left - right, -1, 1));
}

TEST(text, only_ascii_changes_and_bad_bytes_are_replaced) {
  EXPECT_EQ(ascii_lower("AÉz") + ascii_upper("aéZ"), "aÉzAéZ");
  EXPECT_TRUE(equals_ignoring_case("Posix", "pOSIX") && !equals_ignoring_case("[", "{"));
  EXPECT_EQ(trimmed("\t\x01 é é\n"), "é é");
  EXPECT_EQ(valid_utf8("é\xff!\xe2\x82"), "é\uFFFD!\uFFFD");
}

}  // namespace
}  // namespace freshet::testing
