#include "segment/catalog/snapshot_table.hpp"

#include "base/time/iso.hpp"

namespace freshet {
namespace {

/// `{"topic": {"partition": next}}`.
std::string offsets_json(const stream_offsets& offsets) {
  json::object topics;
  for (const auto& [partition, position] : offsets)
    topics.emplace(partition.topic, json::object())
        .first->value()
        .as_object()[std::to_string(partition.number)] = position.next;
  return json_text(topics);
}

}  // namespace

result<int64_t> snapshot_table::add(time_ms time, std::string_view operation, const stream_offsets& offsets) {
  TRY_SET(const int64_t parent,
          catalog_.integer("SELECT max(id) FROM snapshots WHERE datasource = ?", {datasource_}));
  if (parent != 0) {
    // `until` follows the clock even back. Else one time from a clock that ran ahead would be handed down to
    // all later snapshots, and none would expire.
    TRY_SET(time, catalog_.integer("UPDATE snapshots SET until = ?1 WHERE id = ?2 RETURNING max(time, ?1)",
                                   {time, parent}));
  }
  return catalog_.integer(
      "INSERT INTO snapshots VALUES (NULL, nullif(?, 0), ?, ?, 0, 0, 0, ?, ?, NULL) RETURNING id",
      {parent, time, operation, offsets_json(offsets), datasource_});
}

result<> snapshot_table::count_rows(int64_t id) {
  // A segment that only changes its entries is neither added nor removed.
  TRY_SET(const int64_t added,
          catalog_.integer("SELECT sum(row_count) FROM segments WHERE version IN "
                           "(SELECT segment FROM entries WHERE datasource = ?1 AND added_in = ?2) "
                           "AND NOT EXISTS (SELECT 1 FROM entries WHERE segment = version AND added_in < ?2 "
                           "AND coalesce(removed_in, ?2) = ?2)",
                           {datasource_, id}));
  TRY_SET(const int64_t removed,
          catalog_.integer(
              "SELECT sum(row_count) FROM segments WHERE version IN "
              "(SELECT segment FROM entries WHERE datasource = ? AND removed_in = ?) "
              "AND NOT EXISTS (SELECT 1 FROM entries WHERE segment = version AND removed_in IS NULL)",
              {datasource_, id}));
  return catalog_.run(
      "UPDATE snapshots SET added_rows = ?1, removed_rows = ?2, total_rows = ?1 - ?2 + "
      "coalesce((SELECT total_rows FROM snapshots p WHERE p.id = snapshots.parent), 0) WHERE id = ?3",
      {added, removed, id});
}

result<std::vector<snapshot_info>> snapshot_table::select(std::string_view sql, sql_values values) {
  std::vector<snapshot_info> found;
  result<> whole;
  TRY(catalog_.run(sql, values, [&](sql_row row) {
    snapshot_info one{.id = row.integer(),
                      .parent = row.integer(),
                      .time = row.integer(),
                      .operation = row.text(),
                      .added_rows = static_cast<uint64_t>(row.integer()),
                      .removed_rows = static_cast<uint64_t>(row.integer()),
                      .total_rows = static_cast<uint64_t>(row.integer())};
    if (one.parent == 0)
      one.parent.reset();
    if (auto offsets = parse_json(row.text()); offsets && offsets->is_object())
      one.offsets = std::move(offsets->get_object());
    else
      whole = fail(errc::damaged, "the catalog has lost the offsets of snapshot {}", one.id);
    found.push_back(std::move(one));
  }));
  TRY(whole);
  return found;
}

std::unexpected<error> snapshot_table::missing(std::string_view what) {
  const auto oldest =
      select("SELECT * FROM snapshots WHERE datasource = ? ORDER BY id LIMIT 1", {datasource_});
  if (!oldest)
    return std::unexpected(oldest.error());
  if (oldest->empty())
    return fail(errc::invalid_input, "{}: the table has no snapshot yet", what);
  return fail(errc::invalid_input, "{}: the oldest snapshot kept is {}, from {}", what, oldest->front().id,
              iso_text(oldest->front().time));
}

result<std::vector<snapshot_info>> snapshot_table::all() {
  return select("SELECT * FROM snapshots WHERE datasource = ? ORDER BY id", {datasource_});
}

result<std::optional<snapshot_info>> snapshot_table::current() {
  TRY_SET(auto found,
          select("SELECT * FROM snapshots WHERE datasource = ? ORDER BY id DESC LIMIT 1", {datasource_}));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

result<snapshot_info> snapshot_table::find(int64_t id) {
  TRY_SET(auto found, select("SELECT * FROM snapshots WHERE datasource = ? AND id = ?", {datasource_, id}));
  if (found.empty())
    return missing(
        fmt::format("snapshot {} of {} is unknown, or has expired through age or a kill", id, datasource_));
  return std::move(found.front());
}

result<snapshot_info> snapshot_table::as_of(time_ms time) {
  TRY_SET(auto found, select("SELECT * FROM snapshots WHERE datasource = ?1 AND time <= ?2 AND "
                             "(until IS NULL OR until > ?2) ORDER BY id DESC LIMIT 1",
                             {datasource_, time}));
  if (found.empty())
    return missing(fmt::format("{} had no snapshot at {}, or it has expired", datasource_,
                               eternity.contains(time) ? iso_text(time) : std::to_string(time)));
  return std::move(found.front());
}

result<> snapshot_table::check(snapshot_span rows) {
  TRY(find(rows.snapshot));
  if (!rows.after)
    return {};
  TRY(find(*rows.after));
  if (*rows.after >= rows.snapshot)
    return fail(errc::invalid_input, "appends must start at a snapshot before their end, {}, and not at {}",
                rows.snapshot, *rows.after);
  TRY_SET(const auto steps,
          select("SELECT * FROM snapshots WHERE datasource = ? AND id > ? AND id <= ? ORDER BY id",
                 {datasource_, *rows.after, rows.snapshot}));
  const std::string refusal =
      fmt::format("cannot read the appends to {} after snapshot {}", datasource_, *rows.after);
  for (int64_t last = *rows.after; const snapshot_info& step : steps) {
    if (step.parent != last)
      return missing(fmt::format("{}, as snapshot {} has expired", refusal, step.parent.value_or(0)));
    if (step.operation == "overwrite")
      return fail(
          errc::invalid_input,
          "{}, as snapshot {} is an overwrite: read the whole table at that one, and go on from there",
          refusal, step.id);
    last = step.id;
  }
  return {};
}

}  // namespace freshet
