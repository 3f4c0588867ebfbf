#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace freshet {

/// Bytes that the processor compares all at once. A comparison gives `lane_verdicts`.
#ifdef __AVX2__
using byte_lanes [[gnu::vector_size(32)]] = uint8_t;
#else
using byte_lanes [[gnu::vector_size(16)]] = uint8_t;
#endif
using lane_verdicts = decltype(byte_lanes{} == 0);

/// A bit for each lane, the first lowest, which is set where the comparison held.
inline uint32_t lane_bits(lane_verdicts verdicts) {
#ifdef __AVX2__
  return static_cast<uint32_t>(_mm256_movemask_epi8(std::bit_cast<__m256i>(verdicts)));
#else
  const auto halves = std::bit_cast<std::array<uint64_t, 2> >(verdicts);
  const auto gathered = [](uint64_t half) { return (half & 0x8040201008040201) * 0x0101010101010101 >> 56U; };
  return static_cast<uint32_t>(gathered(halves[0]) | (gathered(halves[1]) << 8U));
#endif
}

/// The lanes that cannot stand in a JSON string as they are.
inline uint32_t json_special_bits(byte_lanes bytes) {
  return lane_bits((bytes < ' ') | (bytes == '"') | (bytes == '\\'));
}

}  // namespace freshet
