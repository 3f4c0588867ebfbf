#include "segment/catalog/schema.hpp"

#include <array>

namespace freshet {
namespace {

/// The step at place N takes a catalog from version N to the next. A released step never changes.
constexpr std::array catalog_steps{R"sql(
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) STRICT;

CREATE TABLE layouts (id INTEGER PRIMARY KEY AUTOINCREMENT, json TEXT NOT NULL UNIQUE) STRICT;

CREATE TABLE segments (
  datasource TEXT NOT NULL,
  chunk_start INTEGER NOT NULL,
  chunk_end INTEGER NOT NULL,
  version INTEGER PRIMARY KEY,
  merged INTEGER NOT NULL,
  writer TEXT NOT NULL,
  layout INTEGER NOT NULL,
  row_count INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  times_start INTEGER NOT NULL,
  times_end INTEGER NOT NULL,
  laid_out TEXT NOT NULL,
  file TEXT NOT NULL,
  file_offset INTEGER NOT NULL,
  created INTEGER NOT NULL,
  summary BLOB NOT NULL) STRICT;
CREATE INDEX segments_by_file ON segments (file);

CREATE TABLE snapshots (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  parent INTEGER,
  time INTEGER NOT NULL,
  operation TEXT NOT NULL,
  added_rows INTEGER NOT NULL,
  removed_rows INTEGER NOT NULL,
  total_rows INTEGER NOT NULL,
  offsets TEXT NOT NULL,
  datasource TEXT NOT NULL,
  until INTEGER) STRICT;
CREATE INDEX snapshots_by_datasource ON snapshots (datasource, id);

CREATE TABLE entries (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  datasource TEXT NOT NULL,
  segment INTEGER NOT NULL,
  visible_start INTEGER NOT NULL,
  visible_end INTEGER NOT NULL,
  rank INTEGER NOT NULL,
  added_in INTEGER NOT NULL,
  removed_in INTEGER,
  appended INTEGER NOT NULL) STRICT;
CREATE INDEX entries_by_addition ON entries (datasource, added_in);
CREATE INDEX entries_by_removal ON entries (datasource, removed_in);
CREATE INDEX entries_by_segment ON entries (segment);

CREATE VIEW entry_records AS SELECT
  s.*, id, visible_start, visible_end, rank, added_in, removed_in, appended, e.datasource AS owner
  FROM entries e JOIN segments s ON version = segment;

CREATE TABLE unused (segment INTEGER PRIMARY KEY, datasource TEXT NOT NULL, since INTEGER NOT NULL) STRICT;

CREATE TABLE dropped_parts (
  id INTEGER PRIMARY KEY,
  datasource TEXT NOT NULL,
  segment INTEGER NOT NULL,
  visible_start INTEGER NOT NULL,
  visible_end INTEGER NOT NULL,
  rank INTEGER NOT NULL,
  parent INTEGER NOT NULL) STRICT;
CREATE INDEX dropped_parts_by_time ON dropped_parts (datasource, visible_end);
CREATE INDEX dropped_parts_by_segment ON dropped_parts (segment);

CREATE TABLE leases (
  datasource TEXT NOT NULL,
  snapshot INTEGER NOT NULL,
  appends_after INTEGER NOT NULL,
  expires INTEGER NOT NULL,
  PRIMARY KEY (datasource, snapshot, appends_after)) STRICT;

CREATE TABLE ended_leases (
  snapshot INTEGER NOT NULL,
  datasource TEXT NOT NULL,
  PRIMARY KEY (snapshot, datasource)) STRICT;

CREATE TABLE documents (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  kind TEXT NOT NULL,
  name TEXT NOT NULL,
  time INTEGER NOT NULL,
  json TEXT NOT NULL) STRICT;
CREATE INDEX documents_by_name ON documents (kind, name, id);

CREATE TABLE specs (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  supervisor TEXT NOT NULL,
  time INTEGER NOT NULL,
  json TEXT NOT NULL) STRICT;
CREATE INDEX specs_by_supervisor ON specs (supervisor, id);

CREATE TABLE offsets (
  supervisor TEXT NOT NULL,
  topic TEXT NOT NULL,
  partition INTEGER NOT NULL,
  next INTEGER NOT NULL,
  leader_epoch INTEGER NOT NULL,
  topic_id TEXT NOT NULL,
  PRIMARY KEY (supervisor, topic, partition)) STRICT;

CREATE TABLE skips (
  supervisor TEXT NOT NULL,
  topic TEXT NOT NULL,
  partition INTEGER NOT NULL,
  from_offset INTEGER NOT NULL,
  to_offset INTEGER NOT NULL,
  reason TEXT NOT NULL) STRICT;

CREATE TABLE rejects (
  id INTEGER PRIMARY KEY,
  datasource TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  rejected_at INTEGER NOT NULL,
  replays INTEGER NOT NULL,
  cut_from INTEGER NOT NULL,
  supervisor TEXT NOT NULL,
  topic TEXT NOT NULL,
  partition INTEGER NOT NULL,
  record_offset INTEGER NOT NULL,
  time INTEGER NOT NULL,
  reason TEXT NOT NULL,
  key BLOB,
  headers BLOB NOT NULL,
  value BLOB NOT NULL) STRICT;
CREATE INDEX rejects_by_datasource ON rejects (datasource);

CREATE TABLE reject_totals (
  datasource TEXT PRIMARY KEY,
  count INTEGER NOT NULL,
  bytes INTEGER NOT NULL,
  dropped_for_size INTEGER NOT NULL,
  dropped_for_age INTEGER NOT NULL,
  discarded INTEGER NOT NULL,
  replayed INTEGER NOT NULL) STRICT;
)sql",
                                   R"sql(
CREATE INDEX segments_by_chunk ON segments (datasource, chunk_start);
CREATE INDEX segments_by_length ON segments (datasource, chunk_end - chunk_start);
CREATE INDEX segments_by_layout ON segments (layout, datasource, chunk_start);
CREATE INDEX snapshots_by_end ON snapshots (until);
)sql"};

}  // namespace

result<> migrate_catalog(database& catalog) {
  TRY_SET(const int64_t version, catalog.integer("PRAGMA user_version"));
  if (version < 0 || version > std::ssize(catalog_steps))
    return fail(
        errc::unsupported,
        "the catalog is of version {}, and this Freshet reads up to version {}: run the newer Freshet "
        "that wrote it",
        version, catalog_steps.size());
  // This writes each page anew, with room for the checksum that version 2 needs.
  if (version == 1)
    TRY(catalog.script("VACUUM"));
  for (auto step = static_cast<size_t>(version); step < catalog_steps.size(); ++step)
    TRY(catalog.transaction([&] {
      return catalog.script(fmt::format("{} PRAGMA user_version = {}", catalog_steps[step], step + 1));
    }));
  return {};
}

}  // namespace freshet
