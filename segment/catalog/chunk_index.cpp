#include "segment/catalog/chunk_index.hpp"

namespace freshet {

result<std::vector<table_head>> chunk_index::heads() {
  std::vector<table_head> found;
  TRY(catalog_.run(
      "SELECT datasource, id, total_rows, "
      "EXISTS (SELECT 1 FROM entries e WHERE e.datasource = c.datasource AND removed_in IS NULL), "
      "(SELECT max(chunk_end - chunk_start) FROM segments s WHERE s.datasource = c.datasource) "
      "FROM snapshots c WHERE until IS NULL",
      {}, [&](sql_row row) {
        found.push_back({.datasource = row.text(),
                         .snapshot = row.integer(),
                         .rows = static_cast<uint64_t>(row.integer()),
                         .has_entries = row.integer() != 0,
                         .longest_chunk = row.integer()});
      }));
  return found;
}

result<int64_t> chunk_index::last_entry() {
  return catalog_.integer("SELECT max(id) FROM entries");
}

result<bool> chunk_index::has_more_segments_than(int64_t count) {
  TRY_SET(const int64_t found, catalog_.integer("SELECT 1 FROM segments LIMIT 1 OFFSET ?", {count}));
  return found != 0;
}

result<interval> chunk_index::tail(const std::string& datasource, interval starts, int64_t segments) {
  TRY(catalog_.run(
      "SELECT chunk_start FROM segments WHERE datasource = ? AND chunk_start >= ? AND chunk_start < ? "
      "ORDER BY chunk_start DESC LIMIT 1 OFFSET ?",
      {datasource, starts.start, starts.end, segments}, [&](sql_row row) { starts.start = row.integer(); }));
  return starts;
}

result<std::vector<time_ms>> chunk_index::last_starts_of_layouts(const std::string& datasource) {
  std::vector<time_ms> starts;
  TRY(catalog_.run(
      "SELECT * FROM (SELECT (SELECT chunk_start FROM segments WHERE layout = l.id AND datasource = ? AND "
      "EXISTS (SELECT 1 FROM entries WHERE segment = version AND removed_in IS NULL) "
      "ORDER BY chunk_start DESC LIMIT 1) AS start FROM layouts l) WHERE start IS NOT NULL",
      {datasource}, [&](sql_row row) { starts.push_back(row.integer()); }));
  return starts;
}

result<std::vector<entry_record>> chunk_index::open_entries(const std::string& datasource, interval starts,
                                                            int64_t last_entry) {
  // A plus keeps SQLite from searching by that column.
  return segment_tables(catalog_).entries(
      "SELECT * FROM entry_records WHERE datasource = ? AND chunk_start >= ? AND chunk_start < ? AND "
      "+removed_in IS NULL AND +id <= ? ORDER BY chunk_start, rank",
      {datasource, starts.start, starts.end, last_entry});
}

}  // namespace freshet
