#include <algorithm>
#include <set>
#include <utility>

#include "actors/lookup_registry.hpp"
#include "base/text.hpp"
#include "http/routes/families.hpp"

namespace freshet::http {
namespace {

using lookup_shape = std::function<json::value(const lookup_report&)>;

/// What the route's pattern has of `{tier}` and `{name}`.
std::optional<std::string> lookup_argument(const request& asked, std::string_view name) {
  const auto found = std::ranges::find(asked.arguments, name, &field_list::value_type::first);
  return found != asked.arguments.end() ? std::optional(found->second) : std::nullopt;
}

json::value lookup_spec_shape(const lookup_report& report) {
  return echo(*report.spec);
}

json::value lookup_status_shape(const lookup_report& report) {
  json::object shape{{"loaded", report.loaded()}};
  if (report.state.good.table && !report.loaded())
    shape["servingVersion"] = report.state.good.spec_version;
  if (!report.state.trouble.empty())
    shape["reason"] = valid_utf8(report.state.trouble);
  return shape;
}

json::object& member_object(json::object& holder, std::string_view name) {
  return holder.emplace(name, json::object()).first->value().as_object();
}

json::object by_tier_and_name(std::span<const lookup_report> reports, const lookup_shape& shape) {
  json::object tiers;
  for (const lookup_report& report : reports)
    member_object(tiers, report.id.tier)[report.id.name] = shape(report);
  return tiers;
}

/// The lookups that the path names. A tier or a name must exist.
result<std::vector<lookup_report>> lookups_in_path(const engine& core, const request& asked) {
  const auto tier = lookup_argument(asked, "tier");
  const auto name = lookup_argument(asked, "name");
  auto reports = core.lookups().reports();
  std::erase_if(reports, [&](const lookup_report& one) {
    return (tier && one.id.tier != tier) || (name && one.id.name != name);
  });
  if (tier && reports.empty())
    return lookup_not_found(*tier, name);
  return reports;
}

/// Goes one member deeper for each argument of the path.
response part_in_path(const json::value& all, const request& asked) {
  const json::value* part = &all;
  for (const auto& step : asked.arguments)
    part = &part->at(step.second);
  return json_response(*part);
}

/// `{tier: {name: shape}}`, from as deep as the path goes.
result<response> describe_lookups(const lookup_shape& shape, const engine& core, const request& asked) {
  TRY_SET(const auto reports, lookups_in_path(core, asked));
  return part_in_path(by_tier_and_name(reports, shape), asked);
}

result<response> list_lookup_names(const engine& core, const request& asked) {
  const bool of_tier = !asked.arguments.empty();
  if (of_tier && asked.flag("detailed"))
    return describe_lookups(lookup_spec_shape, core, asked);
  TRY_SET(const auto reports, lookups_in_path(core, asked));
  std::set<std::string_view> names;
  if (!of_tier && asked.flag("discover"))
    names.insert(default_lookup_tier);
  for (const lookup_report& report : reports)
    names.insert(of_tier ? report.id.name : report.id.tier);
  return json_response(json::array(names.begin(), names.end()));
}

result<response> set_lookups(const engine& core, const request& asked) {
  TRY_SET(json::value body, asked.json_body());
  if (!body.is_object() ||
      !std::ranges::all_of(body.get_object(), [](const auto& tier) { return tier.value().is_object(); }))
    return fail(errc::invalid_input, "give an object of tiers, each an object of names and their specs");
  std::map<lookup_id, json::value> requests;
  for (auto& tier : body.get_object())
    for (auto& one : tier.value().get_object())
      requests[{.name = one.key(), .tier = tier.key()}] = std::move(one.value());
  TRY_SET(const auto stored, core.lookups().put(std::move(requests)));
  for (const lookup_report& report : stored)
    body.at(report.id.tier).at(report.id.name) = echo(*report.spec);
  return json_response(body, 202);
}

result<response> set_lookup(const engine& core, const request& asked) {
  std::map<lookup_id, json::value> requests;
  json::value& spec = requests[{.name = asked.argument("name"), .tier = asked.argument("tier")}];
  TRY_SET(spec, asked.json_body());
  TRY(core.lookups().put(std::move(requests)));
  return response{.status = 202};
}

result<response> delete_lookups(const engine& core, const request& asked) {
  TRY(core.lookups().remove(asked.argument("tier"), lookup_argument(asked, "name")));
  return response{.status = 202};
}

/// What one of Druid's processes says of its lookups.
json::value lookup_node_shape(std::span<const lookup_report> reports, const request& asked) {
  json::object shape{{"current", json::object()}, {"toLoad", json::object()}, {"toDrop", json::array()}};
  for (const lookup_report& report : reports)
    member_object(shape, report.loaded() ? "current" : "toLoad")[report.id.name] =
        asked.parameter("detailed") == "false" ? json::value(report.spec->version) : echo(*report.spec);
  return shape;
}

result<response> lookup_node_status(const engine& core, const request& asked) {
  TRY_SET(const auto reports, lookups_in_path(core, asked));
  const std::string host = asked.local.text();
  if (const auto named = lookup_argument(asked, "host"); named && named != host)
    return fail(errc::not_found, "node [{}] not found: the only one is {}", excerpt(*named), host);
  std::map<std::string, std::vector<lookup_report>> tiers;
  for (const lookup_report& report : reports)
    tiers[report.id.tier].push_back(report);
  json::value all = json::object();
  for (const auto& [tier, members] : tiers)
    member_object(all.get_object(), tier)[host] = lookup_node_shape(members, asked);
  return part_in_path(all, asked);
}

result<response> lookups_in_force(const engine& core, const request& asked) {
  std::vector<lookup_report> reports;
  const auto names = core.lookups().shelf().pin();
  for (const auto& entry : *names)
    if (auto report = core.lookups().resolve(entry.first))
      reports.push_back(*std::move(report));
  return json_response(lookup_node_shape(reports, asked));
}

result<lookup_report> lookup_in_force(const engine& core, const request& asked) {
  if (auto report = core.lookups().resolve(asked.argument("name")))
    return *std::move(report);
  return fail(errc::not_found, "lookup [{}] not found", excerpt(asked.argument("name")));
}

result<response> spec_in_force(const engine& core, const request& asked) {
  TRY_SET(const auto report, lookup_in_force(core, asked));
  return json_response(echo(*report.spec));
}

result<response> introspect_lookup(std::string_view part, const engine& core, const request& asked) {
  TRY_SET(const auto report, lookup_in_force(core, asked));
  const auto& [table, version] = report.state.good;
  if (!table)
    return fail(errc::unavailable, "lookup [{}] is not loaded: {}", report.id.name, report.state.trouble);
  if (part == "version")
    return json_response(json::object{{"version", version}});
  response answer{.content_type = std::string(json_type)};
  byte_buffer& out = answer.body;
  out.push_back(part.empty() ? '{' : '[');
  table->each([&](std::string_view key, std::string_view value) {
    if (out.size() > 1)
      out.push_back(',');
    append_json_string(out, part == "values" ? value : key);
    if (part.empty()) {
      out.push_back(':');
      append_json_string(out, value);
    }
  });
  out.push_back(part.empty() ? '}' : ']');
  return answer;
}

}  // namespace

void add_lookup_routes(router& routes, const engine& core) {
  const std::string base = "/druid/coordinator/v1/lookups";
  const handler specs = with(core, std::bind_front(describe_lookups, lookup_spec_shape));
  routes.post(base + "/config", needs::admin_all, with(core, set_lookups));
  routes.post(base + "/config/{tier}/{name}", needs::admin_all, with(core, set_lookup));
  routes.get(base + "/config", needs::admin_all, with(core, list_lookup_names));
  routes.get(base + "/config/{tier}", needs::admin_all, with(core, list_lookup_names));
  routes.get(base + "/config/all", needs::admin_all, specs);
  routes.get(base + "/config/{tier}/{name}", needs::admin_all, specs);
  for (const char* path : {"/config/{tier}", "/config/{tier}/{name}"})
    routes.add("DELETE", base + path, needs::admin_all, lane::changing, with(core, delete_lookups));
  for (const char* path : {"/status", "/status/{tier}", "/status/{tier}/{name}"})
    routes.get(base + path, needs::admin_all,
               with(core, std::bind_front(describe_lookups, lookup_status_shape)));
  for (const char* path : {"/nodeStatus", "/nodeStatus/{tier}", "/nodeStatus/{tier}/{host}"})
    routes.get(base + path, needs::admin_all, with(core, lookup_node_status));
  routes.get("/druid/listen/v1/lookups", needs::admin_all, with(core, lookups_in_force));
  routes.get("/druid/listen/v1/lookups/{name}", needs::admin_all, with(core, spec_in_force));
  for (const std::string_view part : {"", "keys", "values", "version"})
    routes.add("GET", fmt::format("/druid/v1/lookups/introspect/{{name}}{}{}", part.empty() ? "" : "/", part),
               needs::read_some, lane::waiting, with(core, std::bind_front(introspect_lookup, part)));
}

}  // namespace freshet::http
