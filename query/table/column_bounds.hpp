#pragma once

#include <span>
#include <string>

#include "base/json.hpp"
#include "query/table/table_schema.hpp"

namespace freshet {

/// `valueCounts`, `nullValueCounts`, `lowerBounds` and `upperBounds`, each by column, of a stored segment.
json::object column_stats_json(const segment_info& segment, std::span<const std::string> columns);

}  // namespace freshet
