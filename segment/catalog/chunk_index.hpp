#pragma once

#include <string>
#include <vector>

#include "segment/catalog/segment_tables.hpp"

namespace freshet {

/// What is known of a datasource without reading its entries.
struct table_head {
  std::string datasource;
  int64_t snapshot = 0;
  uint64_t rows = 0;
  bool has_entries = false;
  time_ms longest_chunk = 0;
};

/// Finds the catalog's open entries by the starts of their chunks. No call's cost follows a table's size.
class chunk_index {
public:
  explicit chunk_index(database& catalog) : catalog_(catalog) {}

  result<std::vector<table_head>> heads();
  result<int64_t> last_entry();
  result<bool> has_more_segments_than(int64_t count);

  /// The last of these starts, with about this many segments, or all if they have fewer.
  result<interval> tail(const std::string& datasource, interval starts, int64_t segments);
  /// For each layout, the start of the last chunk that has it.
  result<std::vector<time_ms>> last_starts_of_layouts(const std::string& datasource);
  /// By chunk and rank.
  result<std::vector<entry_record>> open_entries(const std::string& datasource, interval starts,
                                                 int64_t last_entry);

private:
  database& catalog_;
};

}  // namespace freshet
