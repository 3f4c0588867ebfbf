#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/time/interval.hpp"
#include "segment/column.hpp"

namespace freshet {

/// No block holds more rows.
inline constexpr uint32_t block_rows_max = 4096;

struct block_info {
  uint32_t rows = 0;
  interval times;  ///< From its earliest row to just past its latest.
};

/// What is known of one column in one block without reading it.
///
/// `min` and `max` are sort keys, which `long_key`, `double_key` and `text_key` make from values of
/// the matching kind: every cell's key lies between them. They say nothing about tagged cells.
struct column_stats {
  cell_kind kind = cell_kind::strings;
  uint32_t cells = 0;  ///< Rows that are not null.
  uint64_t min = 0;
  uint64_t max = 0;
};

inline constexpr uint64_t key_sign_bit = uint64_t{1} << 63;

/// Keys never fall as values rise. Filters compare those of numbers row by row, so they are inline.
inline uint64_t long_key(int64_t value) {
  return static_cast<uint64_t>(value) ^ key_sign_bit;
}
/// In the order of `compare_doubles`.
inline uint64_t double_key(double value) {
  if (std::isnan(value))
    return UINT64_MAX;
  const auto bits = std::bit_cast<uint64_t>(value);
  return (bits & key_sign_bit) != 0 ? ~bits : bits | key_sign_bit;
}
/// Unequal texts may share a key, since it is their first eight bytes.
uint64_t text_key(std::string_view text);

column_stats stats_of(const column& cells);

/// Rows in blocks: a live index as it was published, or a segment. Any thread may call it.
class block_source {
public:
  virtual ~block_source() = default;

  virtual std::span<const block_info> blocks() const = 0;

  /// Never null: a column that is absent reads as nulls.
  virtual result<column_ptr> read(uint32_t block, std::string_view name) const = 0;

  /// Empty where none are kept.
  virtual result<std::optional<column_stats>> stats(uint32_t block, std::string_view name) const = 0;

  /// The blocks in which the column may have a `strings` cell equal to one of these, or has cells of
  /// another kind; rising. It may name too many, never too few. Empty where there is no index.
  virtual result<std::optional<row_list>> blocks_holding(std::string_view name,
                                                         std::span<const std::string> texts) const = 0;

  /// A column that is right for these rising rows alone. Null unless that is much cheaper than `read`.
  virtual result<column_ptr> read_few(uint32_t /*block*/, std::string_view /*name*/,
                                      std::span<const uint32_t> /*wanted*/) const {
    return nullptr;
  }
};

}  // namespace freshet
