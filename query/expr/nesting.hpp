#pragma once

#include "segment/cell.hpp"

namespace freshet::expr {

/// Whether containers lie inside each other more than this deep.
inline bool nests_beyond(cell_view cell, size_t depth) {
  constexpr size_t header_bytes = 5;
  if (cell.tag() < cell_tag::array || cell.bytes().size() <= depth * header_bytes)
    return false;
  if (depth == 0)
    return true;
  bool beyond = false;
  // An object's keys and values lie as an array's elements do.
  cell.each_element([&](cell_view inner) { beyond = beyond || nests_beyond(inner, depth - 1); });
  return beyond;
}

}  // namespace freshet::expr
