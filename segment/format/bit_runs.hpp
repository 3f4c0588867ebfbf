#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/byte_buffer.hpp"
#include "base/byte_lanes.hpp"

/// Numbers of one width, end to end, lowest bit first.
namespace freshet::bit_runs {

/// Up to this width, one unaligned load holds a value wherever it starts. Wider ones take all 64 bits.
constexpr unsigned width_max = 56;

inline size_t bytes_of(size_t count, size_t width) {
  return ((count * width) + 7) / 8;
}

inline uint64_t largest_of(size_t width) {
  return width == 64 ? UINT64_MAX : (uint64_t{1} << width) - 1;
}

/// Appends the low bits of each value's distance from the base.
template <class T>
void put(byte_buffer& out, std::span<const T> values, uint64_t base, unsigned width) {
  char* at = out.extend(bytes_of(values.size(), width));
  const uint64_t mask = largest_of(width);
  const auto distance = [&](size_t index) { return (static_cast<uint64_t>(values[index]) - base) & mask; };
  uint64_t pending = 0;
  unsigned bits = 0;
  const auto add = [&](uint64_t more, unsigned more_bits) {
    pending |= more << bits;
    bits += more_bits;
    std::memcpy(at, &pending, sizeof pending);
    at += bits / 8;
    pending = bits == 64 ? 0 : pending >> (bits & ~7U);
    bits %= 8;
  };
  size_t index = width == 0 ? values.size() : 0;
  for (; 4 * width <= width_max && index + 4 <= values.size(); index += 4)
    add(distance(index) | (distance(index + 1) << width) | (distance(index + 2) << (2 * width)) |
            (distance(index + 3) << (3 * width)),
        4 * width);
  for (; index < values.size(); ++index)
    add(distance(index), width);
}

#ifdef __AVX2__
/// Takes eight values at a time, each from the four bytes that it starts in. Returns how many it took.
template <class T>
size_t get_by_eights(const char* bits, uint32_t width, T base, std::span<T> out) {
  using words [[gnu::vector_size(32)]] = uint32_t;
  using values [[gnu::vector_size(8 * sizeof(T))]] = std::make_unsigned_t<T>;
  if (width > 25)
    return 0;
  const uint32_t half = 4 * width / 8;
  const words starts = (words{0, 1, 2, 3, 4, 5, 6, 7} * width) - (words{0, 0, 0, 0, 8, 8, 8, 8} * half);
  const auto places = std::bit_cast<__m256i>((starts / 8 * 0x01010101) + 0x03020100);
  const words shifts = starts % 8;
  const auto mask = static_cast<uint32_t>(largest_of(width));
  size_t done = 0;
  for (; done + 8 <= out.size(); done += 8, bits += width) {
    const __m256i bytes = _mm256_set_m128i(load<__m128i>(bits + half), load<__m128i>(bits));
    const words distances = (std::bit_cast<words>(_mm256_shuffle_epi8(bytes, places)) >> shifts) & mask;
    const values found =
        __builtin_convertvector(distances, values) + static_cast<std::make_unsigned_t<T>>(base);
    std::memcpy(&out[done], &found, sizeof found);
  }
  return done;
}
#endif

/// Fills `out` with the base plus each number. The bits must be padded as a `byte_buffer`'s are.
template <class T>
void get(const char* bits, uint32_t width, uint64_t base, std::span<T> out) {
  size_t index = 0;
#ifdef __AVX2__
  index = get_by_eights(bits, width, static_cast<T>(base), out);
#endif
  const uint64_t mask = largest_of(width);
  for (; index < out.size(); ++index)
    out[index] =
        static_cast<T>(base + ((load<uint64_t>(bits + (index * width / 8)) >> (index * width % 8)) & mask));
}

}  // namespace freshet::bit_runs
