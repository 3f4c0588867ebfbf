#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/json_node.hpp"
#include "base/time/interval.hpp"
#include "base/time/period.hpp"

namespace freshet {

inline constexpr size_t retention_rules_max = 1000;
inline constexpr size_t retention_tiers_max = 100;

/// One of Druid's load, broadcast and drop rules.
struct retention_rule {
  enum class reach : uint8_t { forever, by_interval, by_period, before_period };

  bool drops = false;
  reach over = reach::forever;
  interval span = eternity;
  period age;
  bool include_future = true;
  /// As Druid gives it back, with defaults filled in.
  json::object echo;

  /// A rule that keeps matches the chunks that overlap its times; one that drops, those wholly within.
  bool matches(interval chunk, time_ms now) const;
};

/// Reads an array of rules.
result<std::vector<retention_rule>> parse_retention_rules(const json_node& list);
json::array echo(std::span<const retention_rule> rules);

/// The first rule that matches decides. A chunk that none matches is kept.
bool rules_drop(std::span<const retention_rule> rules, interval chunk, time_ms now);
/// Sorted and apart. Every chunk that the rules drop lies within them.
std::vector<interval> droppable_times(std::span<const retention_rule> rules, time_ms now);

}  // namespace freshet
