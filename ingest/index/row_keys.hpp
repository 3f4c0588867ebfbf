#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "segment/batch.hpp"
#include "segment/layout.hpp"
#include "segment/text_index.hpp"

namespace freshet {

/// Texts, numbered from zero in the order in which they first came.
class numbered_texts {
public:
  /// 16 bytes from the text's start must be readable.
  uint32_t number_of(std::string_view text) { return index_.intern_padded(text, texts_); }
  uint32_t size() const { return texts_.size(); }

  size_t memory_bytes() const {
    constexpr size_t index_bytes_a_text = 56;
    return texts_.bytes.capacity() + (size() * index_bytes_a_text);
  }

private:
  text_list texts_;
  text_index index_;
};

/// Makes the bytes by which rollup tells rows apart: the time, and each dimension that is not null.
///
/// Keys sort by time first. Two makers whose layouts list every dimension beforehand also sort keys alike,
/// whichever other dimensions each knows, which is what lets a merge stream.
class key_maker {
public:
  explicit key_maker(const layout& shape);

  bool is_metric(std::string_view name) const;
  /// A dimension that it has not met is taken in.
  text_list keys(const batch& rows);
  /// Keys with four bytes for each dimension, so that they are quick to make and to hash. They have no order,
  /// and compare only with those that this maker has made with the same `values`.
  text_list short_keys(const batch& rows, numbered_texts& values);

private:
  static constexpr uint32_t metric = UINT32_MAX;

  struct whole_part;
  struct short_part;

  std::vector<whole_part> parts_of(const batch& rows);
  static short_part shortened(const whole_part& part, numbered_texts& values);

  std::map<std::string, uint32_t, std::less<>> numbers_;
};

}  // namespace freshet
