#pragma once

#include <cstdint>
#include <span>

#include "base/byte_buffer.hpp"
#include "segment/format/byte_reader.hpp"

/// Integers as distances from a base, each in as few bits as the largest needs. Where the steps between
/// neighbours are smaller than the values' range, as in sorted times, the steps are stored. A few outliers
/// are listed apart, so that they do not widen the rest. All sums wrap, so any 64-bit values come back.
///
/// `T` is `uint16_t`, `uint32_t` or `int64_t`.
namespace freshet {

/// There must be at least one value.
template <class T>
void pack_integers(byte_buffer& out, std::span<const T> values);

/// Fills `out`, which is not empty. The reader's bytes must be padded as a `byte_buffer`'s are.
template <class T>
void unpack_integers(byte_reader& in, std::span<T> out);

}  // namespace freshet
