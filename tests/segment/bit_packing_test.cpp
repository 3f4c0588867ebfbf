#include "segment/format/bit_packing.hpp"

#include <numeric>
#include <random>
#include <vector>

#include <gmock/gmock.h>

namespace freshet {
namespace {

std::vector<int64_t> after_packing(const std::vector<int64_t>& values) {
  byte_buffer bytes;
  pack_integers<int64_t>(bytes, values);
  byte_reader in(bytes.view());
  std::vector<int64_t> unpacked(values.size());
  unpack_integers<int64_t>(in, unpacked);
  return unpacked;
}

TEST(packed_integers, come_back_at_every_width_as_values_and_as_steps) {
  std::mt19937_64 random(1);
  for (unsigned width = 1; width <= 64; ++width)
    for (const size_t count : {1, 2, 3, 4, 5, 511, 512, 513, 1'030}) {
      std::vector<uint64_t> drawn(count);
      std::ranges::generate(drawn, [&] { return (random() >> (64 - width)) - 3; });
      const std::vector<int64_t> values(drawn.begin(), drawn.end());
      ASSERT_EQ(after_packing(values), values) << width << " bits, " << count << " values";
      std::partial_sum(drawn.begin(), drawn.end(), drawn.begin());
      const std::vector<int64_t> sums(drawn.begin(), drawn.end());
      ASSERT_EQ(after_packing(sums), sums) << width << " bits, " << count << " steps";
    }
}

TEST(packed_integers, a_few_outliers_come_back_and_do_not_widen_the_rest) {
  std::mt19937_64 random(2);
  for (unsigned width = 0; width <= 30; ++width)
    for (const bool as_steps : {false, true}) {
      std::vector<uint64_t> drawn(4096);
      std::ranges::generate(drawn, [&] {
        return random() % 50 == 0 ? (random() >> 16U) - (uint64_t{1} << 47U)
                                  : random() % (uint64_t{1} << width);
      });
      if (as_steps)
        std::partial_sum(drawn.begin(), drawn.end(), drawn.begin());
      const std::vector<int64_t> values(drawn.begin(), drawn.end());
      ASSERT_EQ(after_packing(values), values) << width << " bits";
      byte_buffer bytes;
      pack_integers<int64_t>(bytes, values);
      EXPECT_LT(bytes.size() * 8, values.size() * (width + 9)) << width << " bits";
    }
}

TEST(packed_integers, narrow_types_come_back_in_any_order) {
  std::mt19937_64 random(3);
  const auto check = [&]<class T>(T /*type*/, unsigned width) {
    std::vector<T> values(1 + (random() % 4096));
    std::ranges::generate(values,
                          [&] { return static_cast<T>(random() >> (random() % 20 == 0 ? 0 : 64 - width)); });
    if (random() % 2 == 0)
      std::ranges::sort(values, std::greater());
    byte_buffer bytes;
    pack_integers<T>(bytes, values);
    byte_reader in(bytes.view());
    std::vector<T> unpacked(values.size());
    unpack_integers<T>(in, unpacked);
    EXPECT_TRUE(unpacked == values && !in.failed() && !in.has_more()) << width << " bits";
  };
  for (unsigned round = 0; round < 200; ++round) {
    check(uint16_t{}, 1 + (round % 16));
    check(uint32_t{}, 1 + (round % 32));
  }
}

}  // namespace
}  // namespace freshet
