#include "config/retention_rules.hpp"

#include <algorithm>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

#include "base/time/iso.hpp"
#include "tests/support/results.hpp"

namespace freshet::testing {
namespace {

result<std::vector<retention_rule>> rules_from(std::string_view text) {
  const json::value list = must(parse_json(text));
  return parse_retention_rules(json_node(list, "rules"));
}

TEST(retention_rules, the_first_rule_that_matches_decides) {
  struct example {
    std::string_view rules;
    std::string_view now;
    /// A letter for each day from 1 to 7 March: `x` if it is dropped.
    std::string_view days;
  };
  constexpr example examples[] = {
      {"[]", "2024-03-05", "......."},
      {R"([{"type":"dropForever"}])", "2024-03-05", "xxxxxxx"},
      {R"([{"type":"loadForever"},{"type":"dropForever"}])", "2024-03-05", "......."},
      {R"([{"type":"broadcastForever"},{"type":"dropForever"}])", "2024-03-05", "......."},
      {R"([{"type":"dropForever"},{"type":"loadForever"}])", "2024-03-05", "xxxxxxx"},
      {R"([{"type":"dropByInterval","interval":"2024-03-02/2024-03-04"}])", "2030", ".xx...."},
      {R"([{"type":"dropByInterval","interval":"2024-03-02T01/2024-03-04T23"}])", "2030", "..x...."},
      {R"([{"type":"loadByInterval","interval":"2024-03-02T23/PT2H"},{"type":"dropForever"}])", "2030",
       "x..xxxx"},
      {R"([{"type":"broadcastByInterval","interval":"2024-03-02/P1D"},{"type":"dropForever"}])", "2030",
       "x.xxxxx"},
      {R"([{"type":"loadByPeriod","period":"P2D"},{"type":"dropForever"}])", "2024-03-05", "xx....."},
      {R"([{"type":"loadByPeriod","period":"P2D"},{"type":"dropForever"}])", "2024-03-04T23:59", "x......"},
      {R"([{"type":"broadcastByPeriod","period":"P2D","includeFuture":false},{"type":"dropForever"}])",
       "2024-03-05T01", "xx...xx"},
      {R"([{"type":"dropByPeriod","period":"P2D"}])", "2024-03-05", "..xxxxx"},
      {R"([{"type":"dropByPeriod","period":"P2D","includeFuture":false}])", "2024-03-05T01", "...x..."},
      {R"([{"type":"dropBeforeByPeriod","period":"P1M"}])", "2024-04-03", "xx....."},
      {R"([{"type":"dropBeforeByPeriod","period":"P1M"}])", "2024-04-02T23:59", "x......"},
      {R"([{"type":"dropBeforeByPeriod","period":"P2000000000Y"}])", "2024-03-05", "......."},
      {R"([{"type":"loadByPeriod","period":"P2000000000Y"},{"type":"dropForever"}])", "2030", "......."},
  };
  for (const auto& [text, now, wanted] : examples) {
    const auto rules = must(rules_from(text));
    std::string days;
    for (int day = 1; day <= 7; ++day) {
      const interval chunk = must(parse_interval(fmt::format("2024-03-0{}/P1D", day)));
      const time_ms time = parse_iso(now).value_or(0);
      days += rules_drop(rules, chunk, time) ? 'x' : '.';
      const auto has_chunk = [&](interval times) { return times.contains(chunk); };
      EXPECT_EQ(std::ranges::any_of(droppable_times(rules, time), has_chunk), days.back() == 'x')
          << text << " at " << now << " on day " << day;
    }
    EXPECT_EQ(days, wanted) << text << " at " << now;
  }
}

TEST(retention_rules, a_wrong_rule_is_refused_by_its_field) {
  const std::pair<std::string, std::string_view> examples[] = {
      {"null", "array of rules"},
      {R"({"type":"dropForever"})", "array of rules"},
      {"[null]", "rules[0]"},
      {R"([{"type":"loadForever"},{"type":"dropSometimes"}])", "rules[1].type"},
      {R"([{"type":"dropByInterval"}])", "rules[0].interval"},
      {R"([{"type":"loadByInterval","interval":"2024/2023"}])", "rules[0].interval"},
      {R"([{"type":"dropBeforeByPeriod"}])", "rules[0].period"},
      {R"([{"type":"dropBeforeByPeriod","period":"P-1D"}])", "rules[0].period"},
      {R"([{"type":"dropByPeriod","period":"P1D","includeFuture":[]}])", "rules[0].includeFuture"},
      {R"([{"type":"loadForever","tieredReplicants":{"hot":-1}}])", "tieredReplicants.hot"},
      {json_text(json::array(retention_rules_max + 1, json::object())), "at most 1000 rules"},
  };
  for (const auto& [text, wanted] : examples) {
    const auto rules = rules_from(text);
    EXPECT_TRUE(!rules && rules.error().message.contains(wanted)) << excerpt(text);
  }
}

}  // namespace
}  // namespace freshet::testing
