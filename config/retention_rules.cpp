#include "config/retention_rules.hpp"

#include <algorithm>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>

#include "base/time/iso.hpp"
#include "config/segment_fields.hpp"
#include "config/spec_fields.hpp"

namespace freshet {
namespace {

struct rule_type {
  std::string_view name;
  retention_rule::reach over;
};

result<rule_type> parse_rule_type(const json_node& node) {
  using enum retention_rule::reach;
  const auto type = [](std::string_view name, retention_rule::reach over) {
    return std::pair(name, rule_type{.name = name, .over = over});
  };
  return node.choice<rule_type>(
      {type("loadForever", forever), type("loadByInterval", by_interval), type("loadByPeriod", by_period),
       type("dropForever", forever), type("dropByInterval", by_interval), type("dropByPeriod", by_period),
       type("dropBeforeByPeriod", before_period), type("broadcastForever", forever),
       type("broadcastByInterval", by_interval), type("broadcastByPeriod", by_period)});
}

result<> read_rule_times(const json_node& node, retention_rule& rule) {
  using enum retention_rule::reach;
  if (rule.over == by_interval) {
    TRY_SET(rule.span, parse_interval_field(node["interval"]));
    rule.echo["interval"] = iso_text(rule.span);
  } else if (rule.over != forever) {
    TRY_SET(const auto age, parse_optional_period(node["period"]));
    if (!age || age->has_negative_field())
      return node["period"].refuse("give a period that is not negative, such as P30D");
    rule.age = *age;
    rule.echo["period"] = iso_text(rule.age);
  }
  if (rule.over == by_period) {
    TRY_SET(rule.include_future, node["includeFuture"].flag(true));
    rule.echo["includeFuture"] = rule.include_future;
  }
  return {};
}

result<> echo_replicants(const json_node& node, json::object& echo) {
  const json_node tiers = node["tieredReplicants"];
  TRY(expect_optional_object(tiers));
  TRY_SET(const bool use_default, node["useDefaultTierForNull"].flag(true));
  json::object counts;
  if (tiers.given()) {
    if (tiers.value().get_object().size() > retention_tiers_max)
      return tiers.refuse(fmt::format("give at most {} tiers", retention_tiers_max), errc::over_limit);
    for (const auto& tier : tiers.value().get_object()) {
      if (tier.key().size() > id_bytes_max)
        return tiers.refuse(fmt::format("give names of at most {} bytes", id_bytes_max), errc::over_limit);
      TRY_SET(counts[tier.key()], tiers[tier.key()].integer_from(0));
    }
  } else if (use_default) {
    counts["_default_tier"] = 2;
  }
  echo["tieredReplicants"] = std::move(counts);
  echo["useDefaultTierForNull"] = use_default;
  return {};
}

result<retention_rule> parse_retention_rule(const json_node& node) {
  TRY(node.expect_object());
  TRY_SET(const rule_type type, parse_rule_type(node["type"]));
  retention_rule rule{.drops = type.name.starts_with("drop"), .over = type.over};
  rule.echo["type"] = type.name;
  TRY(read_rule_times(node, rule));
  if (type.name.starts_with("load"))
    TRY(echo_replicants(node, rule.echo));
  return rule;
}

interval times_of_rule(const retention_rule& rule, time_ms now) {
  using enum retention_rule::reach;
  if (rule.over == forever || rule.over == by_interval)
    return rule.span;
  const time_ms edge = std::max(rule.age.add_to(now, -1).value_or(eternity.start), eternity.start);
  if (rule.over == before_period)
    return {.start = eternity.start, .end = edge};
  return {.start = edge, .end = rule.include_future ? eternity.end : now};
}

}  // namespace

bool retention_rule::matches(interval chunk, time_ms now) const {
  const interval times = times_of_rule(*this, now);
  return drops ? times.contains(chunk.cut_to(eternity)) : times.overlaps(chunk);
}

result<std::vector<retention_rule>> parse_retention_rules(const json_node& list) {
  if (!list.value().is_array())
    return list.refuse("give an array of rules, or [] for none");
  if (list.value().get_array().size() > retention_rules_max)
    return list.refuse(fmt::format("give at most {} rules", retention_rules_max), errc::over_limit);
  TRY_SET(const auto nodes, list.elements());
  std::vector<retention_rule> rules;
  for (const json_node& node : nodes) {
    TRY_SET(rules.emplace_back(), parse_retention_rule(node));
  }
  return rules;
}

json::array echo(std::span<const retention_rule> rules) {
  json::array list;
  for (const retention_rule& rule : rules)
    list.push_back(rule.echo);
  return list;
}

bool rules_drop(std::span<const retention_rule> rules, interval chunk, time_ms now) {
  const auto first =
      std::ranges::find_if(rules, [&](const retention_rule& rule) { return rule.matches(chunk, now); });
  return first != rules.end() && first->drops;
}

std::vector<interval> droppable_times(std::span<const retention_rule> rules, time_ms now) {
  std::vector<interval> times;
  for (const retention_rule& rule : std::views::reverse(rules)) {
    const interval matched = times_of_rule(rule, now);
    std::vector<interval> parts{rule.drops ? matched : interval()};
    for (const interval one : times) {
      parts.push_back(one.cut_to({.start = eternity.start, .end = matched.start}));
      parts.push_back(one.cut_to({.start = matched.end, .end = eternity.end}));
    }
    times = condensed(std::move(parts));
  }
  return times;
}

}  // namespace freshet
