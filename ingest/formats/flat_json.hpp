#pragma once

#include <cstdint>
#include <string_view>

#include "ingest/formats/field_table.hpp"

namespace freshet {

/// Reads the commonest kind of record in one pass: one object of scalars, with at most a space after each
/// colon and comma. It is quickest where the names come in the order that they last had.
///
/// It judges nothing else, be that valid or not: it returns false, and the caller must drop the row and use
/// the general parser. The text must be padded and valid UTF-8.
bool read_flat_json(std::string_view text, uint32_t row, field_table& fields);

}  // namespace freshet
