#include "segment/format/bit_packing.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "segment/column.hpp"
#include "segment/format/bit_runs.hpp"

namespace freshet {
namespace {

constexpr uint8_t packed_steps_flag = 0x80;
/// Added to the width, if outliers follow.
constexpr uint8_t packed_outliers_mark = 65;

/// The values from the base that fit the width.
struct packing_window {
  uint64_t base = 0;
  unsigned width = 0;
};

template <class T>
packing_window window_of_all(std::span<const T> values) {
  T least = values[0];
  T most = values[0];
  for (const T value : values) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  const auto base = static_cast<uint64_t>(least);
  const auto width = static_cast<unsigned>(std::bit_width(static_cast<uint64_t>(most) - base));
  return {.base = base, .width = width > bit_runs::width_max ? 64 : width};
}

/// A window that saves bits by leaving some values out, as far as a sample can tell.
template <class T>
std::optional<packing_window> window_of_most(std::span<const T> values, unsigned full_width) {
  constexpr size_t sampled = 64;
  constexpr size_t bits_of_a_place = 8;
  // Each outlier is a step of its own for the reader.
  constexpr size_t outliers_max = sampled / 4;
  if (full_width < 3 || values.size() < 4 * sampled || values.size() > UINT16_MAX)
    return std::nullopt;
  std::array<T, sampled> sample{};
  const size_t stride = values.size() / sampled;
  for (size_t index = 0; index < sampled; ++index)  // The uneven offset keeps it out of step with a cycle.
    sample[index] = values[(index * stride) + (index * index % stride)];
  std::ranges::sort(sample);

  std::optional<packing_window> best;
  size_t least_bits = sampled * full_width * 7 / 8;
  for (size_t left_out = 0; left_out <= outliers_max; ++left_out)
    for (size_t first = 0; first <= left_out; ++first) {
      const auto base = static_cast<uint64_t>(sample[first]);
      const uint64_t range = static_cast<uint64_t>(sample[first + sampled - left_out - 1]) - base;
      const auto width = static_cast<unsigned>(std::bit_width(range));
      const size_t bits = (sampled * width) + ((left_out + 1) * (full_width + bits_of_a_place));
      if (bits < least_bits && width <= bit_runs::width_max) {
        least_bits = bits;
        best = {.base = base, .width = width};
      }
    }
  return best;
}

template <class T>
void put_window(byte_buffer& out, std::span<const T> values, packing_window window, unsigned marks,
                std::optional<uint64_t> first) {
  out.put(static_cast<uint8_t>(window.width + marks + (first ? packed_steps_flag : 0)));
  out.put(window.base);
  if (first)
    out.put(*first);
  bit_runs::put(out, values, window.base, window.width);
}

/// With `first`, the values are the steps from it.
template <class T>
void put_packed(byte_buffer& out, std::span<const T> values, packing_window all,
                std::optional<uint64_t> first) {
  if (const auto most = window_of_most(values, all.width)) {
    const uint64_t largest = bit_runs::largest_of(most->width);
    row_list places(values.size());
    size_t count = 0;
    for (uint32_t place = 0; place < values.size(); ++place) {
      places[count] = place;
      count += static_cast<uint64_t>(values[place]) - most->base > largest ? 1 : 0;
    }
    places.resize(count);
    const size_t start = out.size();
    put_window(out, values, *most, packed_outliers_mark, first);
    out.put(static_cast<uint16_t>(count));
    // The gaps and the outliers have no outliers of their own, so a reader's depth is bounded.
    raw_vector<T> outliers(count);
    std::ranges::transform(places, outliers.begin(), [&](uint32_t place) { return values[place]; });
    std::adjacent_difference(places.begin(), places.end(), places.begin());
    if (count > 0) {
      put_window<uint32_t>(out, places, window_of_all<uint32_t>(places), 0, std::nullopt);
      put_window<T>(out, outliers, window_of_all<T>(outliers), 0, std::nullopt);
    }
    if (out.size() - start < bit_runs::bytes_of(values.size(), all.width))
      return;
    out.truncate(start);
  }
  put_window(out, values, all, 0, first);
}

template <class T>
void get_window(byte_reader& in, packing_window window, std::span<T> out) {
  in.require(window.width <= bit_runs::width_max || window.width == 64);
  const char* const bits = in.take(bit_runs::bytes_of(out.size(), window.width)).data();
  if (in.failed() || window.width == 0)
    std::ranges::fill(out, static_cast<T>(window.base));
  else
    bit_runs::get(bits, window.width, window.base, out);
}

template <class T>
raw_vector<T> get_plain_window(byte_reader& in, size_t count) {
  raw_vector<T> values(count);
  const auto width = in.get<uint8_t>();
  get_window<T>(in, {.base = in.get<uint64_t>(), .width = width}, values);
  return values;
}

template <class T>
void get_outliers(byte_reader& in, std::span<T> out) {
  const size_t count = in.get<uint16_t>();
  if (count == 0)
    return;
  const auto gaps = get_plain_window<uint32_t>(in, count);
  const auto outliers = get_plain_window<T>(in, count);
  size_t place = 0;
  for (size_t index = 0; index < count && (place += gaps[index]) < out.size(); ++index)
    out[place] = outliers[index];
  in.require(place < out.size());
}

}  // namespace

template <class T>
void pack_integers(byte_buffer& out, std::span<const T> values) {
  const packing_window all = window_of_all(values);
  // Ids have no order to gain from.
  if constexpr (sizeof(T) > 2) {
    using bits = std::make_unsigned_t<T>;
    raw_vector<T> steps(values.size() - 1);
    for (size_t index = 0; index < steps.size(); ++index)
      steps[index] = static_cast<T>(static_cast<bits>(values[index + 1]) - static_cast<bits>(values[index]));
    if (const auto narrow = steps.empty() ? all : window_of_all<T>(steps); narrow.width < all.width) {
      put_packed<T>(out, steps, narrow, static_cast<uint64_t>(values[0]));
      return;
    }
  }
  put_packed(out, values, all, std::nullopt);
}

template <class T>
void unpack_integers(byte_reader& in, std::span<T> out) {
  using bits = std::make_unsigned_t<T>;
  const auto header = in.get<uint8_t>();
  const bool has_steps = (header & packed_steps_flag) != 0;
  const unsigned width = header & (packed_steps_flag - 1U);
  const auto base = in.get<uint64_t>();
  auto running = static_cast<bits>(has_steps ? in.get<uint64_t>() : 0);
  if (has_steps && width == 0) {
    for (T& value : out)
      value = static_cast<T>(std::exchange(running, static_cast<bits>(running + base)));
    return;
  }
  const std::span<T> packed = out.subspan(has_steps ? 1 : 0);
  const bool has_outliers = width >= packed_outliers_mark;
  get_window(in, {.base = base, .width = has_outliers ? width - packed_outliers_mark : width}, packed);
  if (has_outliers)
    get_outliers(in, packed);
  if (!has_steps)
    return;
  out[0] = static_cast<T>(running);
#pragma GCC unroll 4
  for (T& value : packed)
    value = static_cast<T>(running += static_cast<bits>(value));
}

template void pack_integers(byte_buffer&, std::span<const uint16_t>);
template void pack_integers(byte_buffer&, std::span<const uint32_t>);
template void pack_integers(byte_buffer&, std::span<const int64_t>);
template void unpack_integers(byte_reader&, std::span<uint16_t>);
template void unpack_integers(byte_reader&, std::span<uint32_t>);
template void unpack_integers(byte_reader&, std::span<int64_t>);

}  // namespace freshet
