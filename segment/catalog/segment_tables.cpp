#include "segment/catalog/segment_tables.hpp"

#include <fmt/ranges.h>

#include "segment/catalog/snapshot_table.hpp"

namespace freshet {
namespace {

interval take_interval(sql_row& row) {
  return {.start = row.integer(), .end = row.integer()};
}

}  // namespace

result<int64_t> segment_tables::layout_id(const layout& shape) {
  const std::string text = json_text(to_json(shape));
  TRY_SET(const int64_t known, catalog_.integer("SELECT id FROM layouts WHERE json = ?", {text}));
  if (known != 0)
    return known;
  return catalog_.integer("INSERT INTO layouts (json) VALUES (?) RETURNING id", {text});
}

result<> segment_tables::add_segment(const segment_record& segment, int64_t layout) {
  const segment_info& info = segment.info;
  return catalog_.run("INSERT INTO segments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      {info.datasource, info.chunk.start, info.chunk.end, info.version,
                       info.stage == segment_stage::merged ? 1 : 0, info.writer, layout,
                       static_cast<int64_t>(info.rows), static_cast<int64_t>(info.bytes), info.times.start,
                       info.times.end, info.laid_out, segment.file, static_cast<int64_t>(segment.file_offset),
                       segment.created, sql_blob{info.summary ? info.summary->bytes() : ""}});
}

result<int64_t> segment_tables::commit(snapshot_change& change) {
  snapshot_table snapshots(catalog_, change.datasource);
  TRY_SET(const int64_t snapshot, snapshots.add(change.time, change.operation, change.offsets));
  for (const auto& [entry, chunk] : change.closed) {
    TRY_SET(
        const int64_t closed,
        catalog_.integer("UPDATE entries SET removed_in = ? WHERE id = ? AND removed_in IS NULL RETURNING id",
                         {snapshot, entry}));
    if (closed != entry)
      return fail(errc::conflict, "entry {} of {} is closed already", entry, change.datasource);
  }
  std::map<layout_ptr, int64_t> layouts;
  for (auto& entry : change.opened) {
    int64_t& layout = layouts[entry.segment.info.shape];
    if (layout == 0) {
      TRY_SET(layout, layout_id(*entry.segment.info.shape));
    }
    if (!entry.reopens)
      TRY(add_segment(entry.segment, layout));
    TRY_SET(entry.id, catalog_.integer(
                          "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, ?) RETURNING id",
                          {change.datasource, entry.segment.info.version, entry.visible.start,
                           entry.visible.end, entry.rank, snapshot, change.operation == "append" ? 1 : 0}));
  }
  TRY(snapshots.count_rows(snapshot));
  return snapshot;
}

result<layout_ptr> segment_tables::layout_of(int64_t id) {
  std::string text;
  TRY(catalog_.run("SELECT json FROM layouts WHERE id = ?", {id}, [&](sql_row row) { text = row.text(); }));
  if (text.empty())
    return nullptr;
  TRY_SET(layout shape, parse_json(text).and_then(layout_from_json));
  return std::make_shared<const layout>(std::move(shape));
}

result<> segment_tables::segments(std::string_view sql, sql_values values,
                                  const std::function<void(segment_record, sql_row&)>& visit) {
  result<> whole;
  std::map<int64_t, layout_ptr> layouts;
  const auto shape_of = [&](int64_t id) {
    layout_ptr& shape = layouts[id];
    if (!shape && whole)
      whole = layout_of(id).transform([&](layout_ptr found) { shape = std::move(found); });
    return shape;
  };
  TRY(catalog_.run(sql, values, [&](sql_row row) {
    segment_record segment{
        .info = {.datasource = row.text(),
                 .chunk = take_interval(row),
                 .version = row.integer(),
                 .stage = row.integer() == 1 ? segment_stage::merged : segment_stage::persisted,
                 .writer = row.text(),
                 .shape = shape_of(row.integer()),
                 .rows = static_cast<uint64_t>(row.integer()),
                 .bytes = static_cast<uint64_t>(row.integer()),
                 .times = take_interval(row),
                 .laid_out = row.text()},
        .file = row.text(),
        .file_offset = static_cast<uint64_t>(row.integer()),
        .created = row.integer()};
    // Without a sound summary the segment is only never pruned.
    if (auto summary = segment_summary::from_bytes(
            row.text(), segment.info.shape ? segment.info.shape->columns.size() : 0))
      segment.info.summary = std::make_shared<const segment_summary>(*std::move(summary));
    if (segment.info.shape)
      visit(std::move(segment), row);
    else if (whole)
      whole = fail(errc::damaged, "the catalog has lost the columns of segment {}", segment.info.id());
  }));
  return whole;
}

result<std::vector<entry_record>> segment_tables::entries(std::string_view sql, sql_values values) {
  std::vector<entry_record> entries;
  TRY(segments(sql, values, [&](segment_record segment, sql_row& rest) {
    entries.push_back({.id = rest.integer(),
                       .segment = std::move(segment),
                       .visible = take_interval(rest),
                       .rank = rest.integer()});
  }));
  return entries;
}

result<std::vector<entry_record>> segment_tables::entries_closed_since(const std::string& datasource,
                                                                       int64_t snapshot) {
  // A plus keeps SQLite from searching by that column.
  return entries("SELECT * FROM entry_records WHERE owner = ?1 AND +added_in <= ?2 AND removed_in > ?2",
                 {datasource, snapshot});
}

result<int64_t> segment_tables::first_entry_after(const std::string& datasource, int64_t snapshot) {
  return catalog_.integer(
      "SELECT id FROM entries WHERE datasource = ? AND added_in > ? ORDER BY added_in, id LIMIT 1",
      {datasource, snapshot});
}

result<std::vector<entry_record>> segment_tables::appended_entries(const std::string& datasource,
                                                                   int64_t after, int64_t snapshot) {
  return entries(
      "SELECT * FROM entry_records WHERE owner = ? AND added_in > ? AND added_in <= ? AND appended",
      {datasource, after, snapshot});
}

result<std::vector<entry_record>> segment_tables::entries_among(const std::string& datasource,
                                                                snapshot_span rows,
                                                                const std::set<time_ms>& versions) {
  return entries(
      "SELECT * FROM entry_records WHERE version IN (SELECT value FROM json_each(?1)) AND +owner = ?2 AND "
      "added_in <= ?3 AND iif(?4 = 0, removed_in IS NULL OR removed_in > ?3, appended AND added_in > ?4)",
      {fmt::format("[{}]", fmt::join(versions, ",")), datasource, rows.snapshot, rows.after.value_or(0)});
}

result<std::vector<entry_record>> segment_tables::first_entries(const std::string& datasource,
                                                                const std::set<time_ms>& versions) {
  if (versions.empty())
    return {};
  return entries(
      "SELECT * FROM entry_records WHERE +datasource = ? AND id IN "
      "(SELECT min(e.id) FROM json_each(?) JOIN entries e ON segment = value GROUP BY segment)",
      {datasource, fmt::format("[{}]", fmt::join(versions, ","))});
}

result<int64_t> segment_tables::last_snapshot() {
  return catalog_.integer("SELECT max(id) FROM snapshots");
}

result<bool> segment_tables::needs_file(std::string_view name) {
  TRY_SET(const int64_t found, catalog_.integer("SELECT 1 FROM segments WHERE file = ? LIMIT 1", {name}));
  return found != 0;
}

result<std::set<std::string>> segment_tables::files() {
  std::set<std::string> names;
  TRY(catalog_.run("SELECT DISTINCT file FROM segments", {}, [&](sql_row row) { names.insert(row.text()); }));
  return names;
}

result<std::map<std::string, history_counts>> segment_tables::count_history() {
  std::map<std::string, history_counts> counts;
  TRY(catalog_.run("SELECT datasource, count(*) FROM snapshots GROUP BY datasource", {}, [&](sql_row row) {
    history_counts& one = counts[row.text()];
    one.snapshots = row.integer();
  }));
  TRY(catalog_.run("SELECT u.datasource, bytes FROM unused u JOIN segments ON version = segment", {},
                   [&](sql_row row) {
                     history_counts& one = counts[row.text()];
                     ++one.unused_segments;
                     one.unused_bytes += row.integer();
                   }));
  return counts;
}

result<retained_size> segment_tables::retained(const std::string& datasource) {
  retained_size size;
  TRY_SET(
      size.closed_entries,
      catalog_.integer("SELECT count(*) FROM entries WHERE datasource = ? AND removed_in > 0", {datasource}));
  TRY_SET(size.bytes,
          catalog_.integer(
              "SELECT sum(bytes) FROM segments WHERE version IN "
              "(SELECT segment FROM entries WHERE datasource = ? AND removed_in > 0) "
              "AND NOT EXISTS (SELECT 1 FROM entries WHERE segment = version AND removed_in IS NULL) "
              "AND version NOT IN (SELECT segment FROM unused)",
              {datasource}));
  return size;
}

result<std::set<std::string>> segment_tables::expire(time_ms before,
                                                     const std::set<std::string>& datasources) {
  std::map<std::string, int64_t> last_dropped;
  for (const std::string& datasource : datasources)
    last_dropped[datasource] = INT64_MAX;
  TRY(catalog_.run(
      "DELETE FROM snapshots AS s WHERE until < ? AND NOT EXISTS (SELECT 1 FROM leases l WHERE "
      "l.datasource IN ('', s.datasource) AND appends_after = 0 AND snapshot >= s.id AND snapshot < "
      "(SELECT min(n.id) FROM snapshots n WHERE n.datasource = s.datasource AND n.id > s.id)) "
      "RETURNING datasource, id",
      {before}, [&](sql_row row) {
        int64_t& last = last_dropped[row.text()];
        last = std::max(last, row.integer());
      }));
  return sweep(last_dropped, {});
}

result<std::set<std::string>> segment_tables::sweep(const std::map<std::string, int64_t>& last_dropped,
                                                    std::set<time_ms> segments) {
  // An entry that outlived the next snapshot that is kept has lost nothing, so later history is not read.
  for (const auto& [datasource, snapshot] : last_dropped)
    TRY(catalog_.run(
        "DELETE FROM entries WHERE datasource = ?1 AND removed_in BETWEEN 1 AND "
        "(SELECT coalesce(min(n.id), ?2) FROM snapshots n WHERE n.datasource = ?1 AND n.id > ?2) "
        "AND NOT EXISTS "
        "(SELECT 1 FROM snapshots s WHERE s.datasource = ?1 AND s.id >= added_in AND s.id < removed_in) "
        "AND NOT EXISTS (SELECT 1 FROM leases l WHERE appended AND l.datasource = ?1 "
        "AND snapshot >= added_in AND appends_after > 0 AND appends_after < added_in) RETURNING segment",
        {datasource, snapshot}, [&](sql_row row) { segments.insert(row.integer()); }));

  std::set<std::string> touched;
  std::set<int64_t> layouts;
  for (const int64_t segment : segments)
    TRY(catalog_.run(
        "DELETE FROM segments WHERE version = ?1 AND NOT EXISTS (SELECT 1 FROM entries WHERE segment = ?1) "
        "AND NOT EXISTS (SELECT 1 FROM unused WHERE segment = ?1) RETURNING file, layout",
        {segment}, [&](sql_row row) {
          touched.insert(row.text());
          layouts.insert(row.integer());
        }));
  for (const int64_t layout : layouts)
    TRY(catalog_.run(
        "DELETE FROM layouts WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM segments WHERE layout = ?1)",
        {layout}));

  std::set<std::string> freed;
  for (const auto& file : touched) {
    TRY_SET(const bool needed, needs_file(file));
    if (!needed)
      freed.insert(file);
  }
  return freed;
}

result<time_ms> segment_tables::version_ceiling() {
  return catalog_.integer("SELECT value FROM counters WHERE name = 'version_ceiling'");
}

result<> segment_tables::raise_version_ceiling(time_ms ceiling) {
  return catalog_.run("INSERT OR REPLACE INTO counters VALUES ('version_ceiling', ?)", {ceiling});
}

}  // namespace freshet
