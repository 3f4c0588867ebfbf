#include "query/table/plan_json.hpp"

#include <algorithm>

#include "base/time/granularity.hpp"
#include "base/time/iso.hpp"
#include "query/scan/scan_spec.hpp"
#include "query/table/column_bounds.hpp"
#include "query/table/task_json.hpp"

namespace freshet {
namespace {

result<table_scan> with_appends_between(const table_scan& scan, const json_node& node) {
  std::vector<json_node> ends;
  if (node.value().is_object()) {
    TRY(expect_only_members(node, {"from", "to"}));
    ends = {node["from"], node["to"]};
  } else if (const json::array* const list = node.value().if_array(); list != nullptr && list->size() == 2) {
    TRY_SET(ends, node.elements());
  } else {
    return node.refuse("give two snapshot ids, as [from, to]");
  }
  TRY_SET(const int64_t from, ends[0].integer());
  TRY_SET(const int64_t to, ends[1].integer());
  return node.blame(scan.appends_between(from, to));
}

result<table_scan> with_requested_snapshot(table_scan scan, const json_node& request) {
  if (const json_node node = request["snapshotId"]; node.given()) {
    TRY_SET(const int64_t id, node.integer());
    TRY_SET(scan, node.blame(scan.use_snapshot(id)));
  }
  TRY_SET(const auto time, parse_optional_time(request["asOfTime"]));
  if (time) {
    TRY_SET(scan, request["asOfTime"].blame(scan.as_of_time(*time)));
  }
  if (const json_node node = request["appendsAfter"]; node.given()) {
    TRY_SET(const int64_t id, node.integer());
    TRY_SET(scan, node.blame(scan.appends_after(id)));
  }
  if (const json_node node = request["appendsBetween"]; node.given())
    return with_appends_between(scan, node);
  return scan;
}

result<table_scan> with_projection(const table_scan& scan, const json_node& node) {
  const json::array* const list = node.value().if_array();
  if (list != nullptr && std::ranges::all_of(*list, &json::value::is_string)) {
    TRY_SET(auto names, node.texts());
    return scan.project_names(std::move(names));
  }
  TRY_SET(auto columns, parse_table_schema(node));
  return scan.project(std::move(columns));
}

result<table_scan> with_requested_stats(const table_scan& scan, const json_node& node) {
  if (node.value().is_array()) {
    TRY_SET(auto names, node.texts());
    return scan.include_column_stats(std::move(names));
  }
  const auto wanted = node.flag(false);
  if (!wanted)
    return node.refuse("give true, false or a list of columns");
  return *wanted ? scan.include_column_stats() : scan;
}

result<table_scan> with_requested_columns(table_scan scan, const json_node& request) {
  for (const std::string_view field : {"select", "project", "includeColumnStats"})
    if (const auto* names = request[field].value().if_array();
        names != nullptr && names->size() > scan_columns_max)
      return request[field].refuse(
          fmt::format("its {} columns pass the limit of {}", names->size(), scan_columns_max),
          errc::over_limit);
  if (const json_node node = request["select"]; node.given()) {
    TRY_SET(auto names, node.texts());
    TRY_SET(scan, scan.select(std::move(names)));
  }
  if (const json_node node = request["project"]; node.given()) {
    TRY_SET(scan, with_projection(scan, node));
  }
  return with_requested_stats(scan, request["includeColumnStats"]);
}

result<table_scan> with_requested_options(table_scan scan, const json_node& node) {
  if (node.given())
    TRY(node.expect_object());
  for (const char* const name : {target_size_option, lookback_option, open_file_cost_option}) {
    TRY_SET(auto value, node[name].optional_text());
    if (value)
      scan = scan.option(name, *std::move(value));
  }
  return scan;
}

void append_planned_file(byte_buffer& out, const planned_file& file, const file_plan& plan) {
  const segment_info& info = file.entry.rows->info();
  out.append(R"({"segmentId":)");
  append_json_string(out, info.id());
  out.append(fmt::format(R"(,"interval":"{}","rows":{},"bytes":{},"residual":)", iso_text(file.entry.visible),
                         info.rows, info.bytes));
  append_json(out, *file.residual);
  if (plan.stats_columns) {
    for (const auto& member : column_stats_json(info, *plan.stats_columns)) {
      out.push_back(',');
      append_json_string(out, member.key());
      out.push_back(':');
      append_json(out, member.value());
    }
  }
  out.push_back('}');
}

/// Appends a member that is an array, or stops with this advice once the plan is too long.
template <class Item, class Append>
result<> append_plan_list(byte_buffer& out, std::string_view name, const std::vector<Item>& items,
                          Append append, std::string_view advice) {
  out.append(fmt::format(R"(,"{}":[)", name));
  for (const Item& item : items) {
    if (&item != items.data())
      out.push_back(',');
    append(item);
    if (out.size() > plan_bytes_max)
      return fail(errc::over_limit, "with its {} {}, the plan passes the limit of {} MiB: {}", items.size(),
                  name, plan_bytes_max >> 20U, advice);
  }
  out.push_back(']');
  return {};
}

}  // namespace

result<table_scan> parse_table_scan(const json_node& request, std::shared_ptr<const table_history> table) {
  TRY(expect_only_members(request,
                          {"snapshotId", "asOfTime", "appendsAfter", "appendsBetween", "select", "project",
                           "caseSensitive", "filter", "ignoreResiduals", "includeColumnStats", "options"}));
  TRY_SET(const bool case_sensitive, request["caseSensitive"].flag(true));
  TRY_SET(const bool ignore_residuals, request["ignoreResiduals"].flag(false));
  table_scan scan = table_scan(std::move(table)).case_sensitive(case_sensitive);
  TRY_SET(scan, with_requested_options(std::move(scan), request["options"]));
  TRY_SET(scan, with_requested_columns(std::move(scan), request));
  TRY_SET(scan, with_requested_snapshot(std::move(scan), request));
  return (ignore_residuals ? scan.ignore_residuals() : scan).filter(request["filter"].value());
}

bool reads_present(const json_node& request) {
  return !request["snapshotId"].given() && !request["asOfTime"].given() && !request["appendsBetween"].given();
}

result<byte_buffer> write_plan(const table_scan& scan) {
  TRY_SET(const task_plan plan, scan.plan_tasks());
  byte_buffer out(R"({"snapshotId":)");
  append_json(out, plan.rows ? json::value(plan.rows->snapshot) : json::value());
  out.append(R"(,"schema":)");
  append_json(out, to_json(plan.schema));
  TRY(append_plan_list(
      out, "files", plan.files, [&](const planned_file& file) { append_planned_file(out, file, plan); },
      "plan a shorter time, shorten the filter, or name fewer columns in includeColumnStats"));
  const task_writer tasks(plan, scan.table().name());
  TRY(append_plan_list(
      out, "tasks", plan.tasks, [&](const scan_task& pieces) { tasks.append(out, pieces); },
      "raise read.split.target-size, select fewer columns, or shorten the filter"));
  out.push_back('}');
  if (plan.rows)
    TRY(scan.table().lease(*plan.rows));
  return out;
}

}  // namespace freshet
