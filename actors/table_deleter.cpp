#include "actors/table_deleter.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "actors/persist_live.hpp"
#include "actors/services.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/time/iso.hpp"
#include "config/spec_fields.hpp"

namespace freshet {
namespace {

constexpr std::string_view rules_kind = "rules";
constexpr int64_t rules_versions_kept = 100;
constexpr size_t audit_text_bytes_max = 4096;

result<rules_version> read_rules_version(const document& stored) {
  TRY_SET(const json::value whole, parse_json(stored.json));
  const json_node node(whole, "the stored rules");
  rules_version version{.name = stored.name, .time = stored.time};
  TRY_SET(version.audit.author, node["author"].text());
  TRY_SET(version.audit.comment, node["comment"].text());
  TRY_SET(version.audit.ip, node["ip"].text());
  TRY_SET(version.rules, parse_retention_rules(node["rules"]));
  return version;
}

result<std::string> rules_document(const json::value& list, const rules_audit& audit) {
  if (std::max(audit.author.size(), audit.comment.size()) > audit_text_bytes_max)
    return fail(errc::over_limit, "X-Druid-Author and X-Druid-Comment may each have at most {} bytes",
                audit_text_bytes_max);
  TRY_SET(const auto checked, parse_retention_rules(json_node(list, "the body")));
  return json_text(json::object{{"author", valid_utf8(audit.author)},
                                {"comment", valid_utf8(audit.comment)},
                                {"ip", audit.ip},
                                {"rules", echo(checked)}});
}

}  // namespace

result<uint64_t> table_deleter::drop(const std::string& table, const segment_selection& chosen) {
  std::vector<interval> live;
  for (const view_entry& entry : shared_.storage->pin(table, condensed(chosen.within)).entries) {
    const segment_info& info = entry.rows->info();
    if (info.stage == segment_stage::live && (!chosen.versions || chosen.versions->contains(info.version)))
      live.push_back(info.chunk);
  }
  TRY(persist_live(shared_, table, condensed(std::move(live))));
  TRY_SET(const uint64_t count, shared_.storage->mark_unused(table, chosen));
  log::info("marked {} segments of [{}] unused", count, excerpt(table, id_bytes_max));
  return count;
}

result<uint64_t> table_deleter::restore(const std::string& table, const segment_selection& chosen) const {
  TRY_SET(const uint64_t count, shared_.storage->mark_used(table, chosen));
  log::info("marked {} segments of [{}] used", count, excerpt(table, id_bytes_max));
  return count;
}

result<std::vector<unused_segment>> table_deleter::unused(const std::optional<std::string>& table) const {
  return shared_.storage->unused_segments(table);
}

result<> table_deleter::set_rules(const std::string& name, const json::value& list,
                                  const rules_audit& audit) {
  const json::value given(name);
  TRY(parse_id(json_node(given, "the datasource")));
  TRY_SET(const std::string text, rules_document(list, audit));
  {
    const std::scoped_lock lock(rules_mutex_);
    const document version{.name = name, .time = shared_.storage->now(), .json = text};
    TRY(shared_.storage->change_documents(
        [&](document_table& documents) { return documents.put(rules_kind, version, rules_versions_kept); }));
  }
  if (const auto applied = apply_rules_at_once(name); !applied)
    log::warning("the rules of [{}] are stored, but not yet applied: {}", name, applied.error().message);
  return {};
}

result<rule_lists> table_deleter::rules() const {
  TRY_SET(const auto stored, shared_.storage->read_documents(
                                 [](document_table& documents) { return documents.list(rules_kind); }));
  const json::value shipped = json::array(1, json::object{{"type", "loadForever"}});
  rule_lists lists;
  TRY_SET(lists[std::string(default_rules_name)], parse_retention_rules(json_node(shipped)));
  for (const document& one : stored) {
    TRY_SET(rules_version version, read_rules_version(one));
    lists[one.name] = std::move(version.rules);
  }
  return lists;
}

result<std::vector<rules_version>> table_deleter::history(const std::optional<std::string>& name) const {
  TRY_SET(const auto stored, shared_.storage->read_documents([&](document_table& documents) {
    return documents.history(rules_kind, name);
  }));
  std::vector<rules_version> versions;
  for (const document& one : stored) {
    TRY_SET(versions.emplace_back(), read_rules_version(one));
  }
  return versions;
}

std::vector<std::string> table_deleter::tables_under(std::string_view name) const {
  return name == default_rules_name ? shared_.storage->datasources() : std::vector{std::string(name)};
}

result<std::map<std::string, std::vector<interval>>> table_deleter::apply_rules(std::string_view name) {
  const std::scoped_lock lock(rules_mutex_);
  store& storage = *shared_.storage;
  TRY_SET(rule_lists lists, rules());
  const std::vector<retention_rule> defaults = lists.find(default_rules_name)->second;
  const time_ms now = storage.now();
  std::map<std::string, std::vector<interval>> live;
  for (const std::string& table : tables_under(name)) {
    std::vector<retention_rule>& order = lists[table];
    order.insert(order.end(), defaults.begin(), defaults.end());
    std::set<time_ms> stored;
    for (const view_entry& entry : storage.pin(table, droppable_times(order, now)).entries) {
      const segment_info& info = entry.rows->info();
      if (!rules_drop(order, info.chunk, now))
        continue;
      if (info.stage == segment_stage::live) {
        live[table].push_back(info.chunk);
        shared_.pipelines.persist_for_lease(info.writer);
      } else {
        stored.insert(info.version);
      }
    }
    if (stored.empty())
      continue;
    TRY_SET(const uint64_t count, storage.mark_unused(table, {.versions = std::move(stored)}));
    log::info("the retention rules marked {} segments of [{}] unused", count, table);
  }
  return live;
}

result<> table_deleter::apply_rules_at_once(std::string_view name) {
  TRY_SET(const auto live, apply_rules(name));
  for (const auto& [table, chunks] : live)
    TRY(persist_live(shared_, table, condensed(chunks)));
  // This also takes what a merge has renamed meanwhile.
  TRY(apply_rules(name));
  return {};
}

result<> table_deleter::kill_old_segments() {
  if (!shared_.config.kill_unused_after)
    return {};
  const time_ms by = shared_.storage->now() - shared_.config.kill_unused_after->count();
  TRY_SET(const auto all, unused(std::nullopt));
  std::set<std::string> tables;
  for (const unused_segment& segment : all)
    if (segment.since <= by)
      tables.insert(segment.info.datasource);
  for (const std::string& table : tables) {
    TRY_SET(const uint64_t count, shared_.storage->kill(table, {.unused_by = by}, {}));
    log::info("deleted {} segments of [{}] that were unused by {}", count, table, iso_text(by));
  }
  return {};
}

std::chrono::milliseconds table_deleter::tend() {
  const auto now = std::chrono::steady_clock::now();
  if (now >= due_) {
    due_ = now + shared_.config.rules_period;
    if (const auto applied = apply_rules(default_rules_name); !applied)
      log::warning("cannot apply the retention rules: {}", applied.error().message);
    if (const auto killed = kill_old_segments(); !killed)
      log::warning("cannot delete unused segments: {}", killed.error().message);
  }
  return std::chrono::ceil<std::chrono::milliseconds>(due_ - now);
}

}  // namespace freshet
