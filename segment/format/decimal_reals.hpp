#pragma once

#include <span>

#include "base/byte_buffer.hpp"
#include "segment/column.hpp"
#include "segment/format/byte_reader.hpp"

/// Most reals were written with a few decimal places, or are sums of such. Each is stored as a whole number
/// of those places, and a correction: how many representable values lie between that quotient and the real.
/// The correction brings any real back bit for bit, and is zero or tiny where the guess was right.
namespace freshet {

/// Writes nothing, and returns false, if that would not save a fifth. There must be at least one value.
/// `kind` is `floats` or `doubles`.
bool pack_decimals(byte_buffer& out, std::span<const double> values, cell_kind kind);

/// `count` is not zero. The reader's bytes must be padded as a `byte_buffer`'s are.
raw_vector<double> unpack_decimals(byte_reader& in, size_t count, cell_kind kind);

}  // namespace freshet
