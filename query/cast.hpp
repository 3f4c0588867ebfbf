#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "segment/cell.hpp"
#include "segment/column.hpp"

/// Druid's casts. A value that does not convert becomes null.
///
/// Booleans are the longs 1 and 0. A real loses its fraction on the way to a long, and so does text such as
/// `1.5`. Numbers become text in Java's spelling. A scalar becomes an array of one, and the reverse.
namespace freshet {

/// The element of an array of one. Any other cell is itself.
inline cell_view sole_element(cell_view cell) {
  if (cell.tag() != cell_tag::array || cell.as_text().empty())
    return cell;
  const cell_view first(cell.as_text());
  return first.bytes().size() == cell.as_text().size() ? first : cell;
}

std::optional<int64_t> cast_to_long(cell_view cell);
std::optional<double> cast_to_double(cell_view cell);
std::optional<std::string> cast_to_text(cell_view cell);

/// A number or a boolean, if a long holds it with no loss.
std::optional<int64_t> exact_long(cell_view cell);

/// Writes one cell. To `json`, `aggregate` and `unknown`, it is a copy.
void write_cast(cell_writer out, cell_view cell, value_type type);

/// Writes one cell of a column, whatever its kind, as a tagged one.
void write_tagged(cell_writer out, const column& source, uint32_t cell);

/// Whether cells of this kind are values of this type as they stand. Never so for tagged cells.
bool kind_matches(cell_kind kind, value_type type);

/// A block as its column's type sees it: in an automatic column, a block may hold a narrower kind, or a mix.
///
/// If any cell is left, a number type gives its own kind, and an array type gives tagged arrays of its
/// element type. A string gives strings, or tagged strings and arrays of them where it is multi-value.
/// A block that is already so is returned itself, as is any block for `json`, `aggregate` and `unknown`.
column_ptr seen_as(column_ptr cells, value_type type);

}  // namespace freshet
