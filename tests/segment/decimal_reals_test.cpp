#include "segment/format/decimal_reals.hpp"

#include <limits>
#include <random>

#include <gmock/gmock.h>

namespace freshet {
namespace {

/// The bytes that they take, or zero if they are refused. It checks that they come back.
size_t decimals_size(std::vector<double> values, cell_kind kind) {
  if (kind == cell_kind::floats)
    std::ranges::transform(values, values.begin(), [](double value) { return static_cast<float>(value); });
  byte_buffer bytes;
  if (pack_decimals(bytes, values, kind)) {
    byte_reader in(bytes.view());
    const auto bits = [](double value) { return std::bit_cast<uint64_t>(value); };
    EXPECT_TRUE(std::ranges::equal(unpack_decimals(in, values.size(), kind), values, {}, bits, bits));
    EXPECT_FALSE(in.failed() || in.has_more());
  }
  return bytes.size();
}

std::vector<double> sums_of_prices(size_t terms) {
  std::mt19937 random(1);
  std::vector<double> sums(1000);
  for (double& sum : sums)
    for (size_t term = 0; term < terms; ++term)
      sum += static_cast<double>(random() % 10'000) / 100;
  return sums;
}

TEST(decimal_reals, and_their_sums_take_few_bytes) {
  using ::testing::AllOf, ::testing::Gt, ::testing::Lt;
  EXPECT_THAT(decimals_size(sums_of_prices(1), cell_kind::doubles), AllOf(Gt(0), Lt(2000)));
  EXPECT_THAT(decimals_size(sums_of_prices(1), cell_kind::floats), AllOf(Gt(0), Lt(2000)));
  EXPECT_THAT(decimals_size(sums_of_prices(20), cell_kind::doubles), AllOf(Gt(0), Lt(3000)));
}

TEST(decimal_reals, come_back_bit_for_bit_beside_any_other_real) {
  using limits = std::numeric_limits<double>;
  for (const double odd :
       {-0.0, -1.25, 1.0 / 3, 1e300, 0x1p51, limits::denorm_min(), limits::quiet_NaN(), -limits::infinity()})
    for (const cell_kind kind : {cell_kind::floats, cell_kind::doubles})
      for (const size_t place : {0U, 7U}) {
        std::vector<double> values = sums_of_prices(1);
        values[place] = odd;
        EXPECT_GT(decimals_size(values, kind), 0) << odd;
      }
}

TEST(decimal_reals, are_refused_where_all_bits_matter) {
  std::mt19937_64 random(1);
  std::vector<double> values(1000);
  std::ranges::generate(values, [&] { return std::bit_cast<double>(random()); });
  EXPECT_EQ(decimals_size(values, cell_kind::doubles), 0);
}

}  // namespace
}  // namespace freshet
