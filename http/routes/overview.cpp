#include <map>

#include "actors/druid_terms.hpp"
#include "base/text.hpp"
#include "base/time/iso.hpp"
#include "http/routes/families.hpp"
#include "http/routes/supervisor_shapes.hpp"

namespace freshet::http {
namespace {

json::object supervisor_overview(const supervisor_report& report) {
  // Only one that reads learns where its topic ends.
  const bool lag_known = report.state == supervisor_state::running;

  json::object shape = state_shape(report);
  shape["id"] = report.spec->id;
  shape["dataSource"] = report.spec->schema.datasource;
  shape["topic"] = report.spec->kafka.topic;
  shape["reason"] = report.reason.empty() ? json::value() : json::value(valid_utf8(report.reason));
  shape["rejecting"] = report.rejecting.has_value();
  shape["lag"] = lag_known ? json::value(total_lag(report)) : json::value();
  shape["stored"] = report.counts.records_stored;
  shape["rejected"] = report.counts.records_rejected;
  shape["thrownAway"] = report.counts.records_thrown_away;
  return shape;
}

response overview_of_supervisors(const engine& core, const request&) {
  json::array list;
  for (const supervisor_report& report : core.supervisors())
    list.push_back(supervisor_overview(report));
  return json_response(json::object{{"timestampMs", system_time()}, {"supervisors", std::move(list)}});
}

struct segment_sums {
  std::optional<interval> span;
  uint64_t segments = 0;
  uint64_t rows = 0;
  uint64_t live_rows = 0;
  uint64_t bytes = 0;

  void add(const segment_info& segment) {
    span = span.value_or(segment.chunk).hull(segment.chunk);
    ++segments;
    rows += segment.rows;
    live_rows += segment.stage == segment_stage::live ? segment.rows : 0;
    bytes += disk_bytes(segment);
  }

  json::object shape() const {
    return {{"interval", span ? json::value(iso_text(*span)) : json::value()},
            {"segments", segments},
            {"rows", rows},
            {"liveRows", live_rows},
            {"bytes", bytes}};
  }
};

result<json::object> table_overview(const engine& core, const std::string& name,
                                    std::span<const segment_info> segments) {
  TRY_SET(const reject_totals rejects, core.count_rejects(name));
  segment_sums sums;
  for (const segment_info& segment : segments)
    sums.add(segment);
  json::object shape = sums.shape();
  shape["name"] = name;
  shape["rejects"] = rejects.count;
  return shape;
}

result<response> overview_of_tables(const engine& core, const request&) {
  json::array list;
  for (const std::string& name : core.tables()) {
    result<json::object> table = table_overview(core, name, core.segments(name));
    if (table)
      list.push_back(*std::move(table));
    else if (table.error().code != errc::not_found)  // One that is not found has gone since it was listed.
      return std::unexpected(table.error());
  }
  return json_response(json::value(std::move(list)));
}

result<response> overview_of_one_table(const engine& core, const request& asked) {
  const std::string& name = asked.argument("name");
  const std::vector<segment_info> segments = core.segments(name);
  TRY_SET(json::object shape, table_overview(core, name, segments));
  std::map<interval, segment_sums> chunks;
  for (const segment_info& segment : segments)
    chunks[segment.chunk].add(segment);
  json::array& list = shape["chunks"].emplace_array();
  for (const auto& [chunk, sums] : chunks)
    list.push_back(sums.shape());
  return json_response(json::value(std::move(shape)));
}

}  // namespace

void add_overview_routes(router& routes, const engine& core) {
  routes.get("/freshet/v1/overview/supervisors", needs::read_some, with(core, overview_of_supervisors));
  routes.get("/freshet/v1/overview/tables", needs::read_some, with(core, overview_of_tables));
  routes.get("/freshet/v1/overview/tables/{name}", needs::read_named, with(core, overview_of_one_table));
}

}  // namespace freshet::http
