#include "segment/format/decimal_reals.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <type_traits>

#include "segment/format/bit_packing.hpp"

namespace freshet {
namespace {

constexpr std::array<double, 10> decimal_scales{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
constexpr size_t decimal_samples = 16;

/// Adding this leaves a real's nearest whole number in its low bits. Unlike a conversion, that vectorises
/// with AVX2, and it is defined for every value.
constexpr double rounding_offset = 0x1.8p52;
constexpr auto rounding_offset_bits = std::bit_cast<uint64_t>(rounding_offset);
constexpr double scaled_real_max = 0x1p51;

template <class Real>
struct decimal_form {
  using bits = std::conditional_t<std::is_same_v<Real, float>, int32_t, int64_t>;
  using wrapping = std::make_unsigned_t<bits>;

  double scale;

  int64_t digits_of(double value) const {
    const double scaled = std::abs(value * scale) < scaled_real_max ? value * scale : 0;
    return static_cast<int64_t>(std::bit_cast<uint64_t>(scaled + rounding_offset) - rounding_offset_bits);
  }

  wrapping quotient(int64_t digits) const {
    const double whole =
        std::bit_cast<double>(static_cast<uint64_t>(digits) + rounding_offset_bits) - rounding_offset;
    return std::bit_cast<wrapping>(static_cast<Real>(whole / scale));
  }

  int64_t correction_of(double value, int64_t digits) const {
    return static_cast<bits>(std::bit_cast<wrapping>(static_cast<Real>(value)) - quotient(digits));
  }

  double value_of(int64_t digits, int64_t correction) const {
    return std::bit_cast<Real>(quotient(digits) + static_cast<wrapping>(correction));
  }
};

size_t magnitude_bits(int64_t value) {
  return static_cast<size_t>(std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value)));
}

/// The places with which a sample of the values takes the fewest bits.
template <class Real>
uint8_t decimal_places_of(std::span<const double> values) {
  std::array<size_t, decimal_scales.size()> costs{};
  for (size_t index = 0; index < values.size(); index += (values.size() / decimal_samples) + 1)
    for (size_t places = 0; places < costs.size(); ++places) {
      const decimal_form<Real> form{decimal_scales[places]};
      const int64_t digits = form.digits_of(values[index]);
      costs[places] += magnitude_bits(digits) + magnitude_bits(form.correction_of(values[index], digits));
    }
  return static_cast<uint8_t>(std::ranges::min_element(costs) - costs.begin());
}

template <class Real>
bool pack_decimals_as(byte_buffer& out, std::span<const double> values) {
  const uint8_t places = decimal_places_of<Real>(values);
  const decimal_form<Real> form{decimal_scales[places]};
  raw_vector<int64_t> digits(values.size());
  raw_vector<int64_t> corrections(values.size());
  for (size_t index = 0; index < values.size(); ++index) {
    digits[index] = form.digits_of(values[index]);
    corrections[index] = form.correction_of(values[index], digits[index]);
  }
  const size_t start = out.size();
  out.put(places);
  pack_integers<int64_t>(out, digits);
  pack_integers<int64_t>(out, corrections);
  const bool pays = (out.size() - start) * 5 <= values.size() * sizeof(Real) * 4;
  if (!pays)
    out.truncate(start);
  return pays;
}

template <class Real>
raw_vector<double> unpack_decimals_as(byte_reader& in, size_t count) {
  const auto places = in.get<uint8_t>();
  in.require(places < decimal_scales.size());
  const decimal_form<Real> form{decimal_scales[in.failed() ? 0 : places]};
  raw_vector<int64_t> digits(count);
  raw_vector<int64_t> corrections(count);
  unpack_integers<int64_t>(in, digits);
  unpack_integers<int64_t>(in, corrections);
  raw_vector<double> values(count);
  for (size_t index = 0; index < count; ++index)
    values[index] = form.value_of(digits[index], corrections[index]);
  return values;
}

}  // namespace

bool pack_decimals(byte_buffer& out, std::span<const double> values, cell_kind kind) {
  return kind == cell_kind::floats ? pack_decimals_as<float>(out, values)
                                   : pack_decimals_as<double>(out, values);
}

raw_vector<double> unpack_decimals(byte_reader& in, size_t count, cell_kind kind) {
  return kind == cell_kind::floats ? unpack_decimals_as<float>(in, count)
                                   : unpack_decimals_as<double>(in, count);
}

}  // namespace freshet
