#include <algorithm>
#include <array>
#include <future>
#include <random>

#include <gmock/gmock.h>

#include "query/sort/sorted_rows.hpp"
#include "tests/query/scan_fixture.hpp"

namespace freshet::testing {
namespace {

/// Values in the order that sorts must give. Those of one group tie.
const json::array& ranked_values() {
  static const json::array groups = json_of(R"([[null], [[]], [[null]], [-1e300], [-9223372036854775808],
      [-9223372036854775807], [-2.5], [0, 0.0, false], [1, 1.0, true, [1]], [[1, 2]], [[1, "a"]], [1.5],
      [9007199254740992, 9007199254740992.0], [9007199254740993], [9223372036854775807], [9223372036854775808.0],
      [""], ["10"], ["9"], ["Z"], ["a", ["a"]], [["a", "z"]], ["a\u0000"], ["a\u0000b"], ["a\u0001"], ["ab"],
      ["é"], [[[1]]], [{}], [{"a": 1}], [{"a": 2}], [{"b": 0}]])")
                                        .as_array();
  return groups;
}

/// A random table whose rows know the ranks of their values, and random sorts of it.
class sort_model {
public:
  sort_model(uint32_t seed, memory_tables& tables) : random_(seed) {
    for (size_t pieces = 1 + below(5); pieces > 0; --pieces) {
      std::vector<json::array> blocks(1 + below(8));
      // With a document among them, no array is converted to its column's type.
      blocks[0].push_back(add_row(ranked_values().size() - 1));
      for (auto& block : blocks)
        for (size_t rows = 1 + below(20); rows > 0; --rows)
          block.push_back(add_row(below(ranked_values().size())));
      tables.add("t", blocks);
    }
  }

  /// The members of a scan, and its rows.
  std::pair<std::string, json::array> ask() {
    std::vector<std::pair<size_t, bool>> keys(1 + below(3));
    json::array order_by;
    for (auto& [place, descending] : keys) {
      place = order_by.empty() ? 1 + below(2) : below(3);
      descending = below(2) == 0;
      order_by.push_back(json::object{{"columnName", std::array{"__time", "any", "few"}.at(place)},
                                      {"order", descending ? "descending" : "ascending"}});
    }
    keys.emplace_back(0, false);
    auto sorted = rows_;
    std::ranges::stable_sort(sorted, [&](const row& left, const row& right) {
      for (const auto& [place, descending] : keys)
        if (left.ranks.at(place) != right.ranks.at(place))
          return (left.ranks.at(place) < right.ranks.at(place)) != descending;
      return false;
    });
    const size_t offset = below(2) == 0 ? 0 : below(rows_.size());
    const size_t limit =
        std::array<size_t, 4>{0, 1 + below(5), 1 + below(rows_.size()), sorted_rows::late_rows_max + 1}.at(
            below(4));
    json::array expected;
    for (size_t place = offset; place < sorted.size() && (limit == 0 || expected.size() < limit); ++place)
      expected.push_back(sorted[place].cells);
    return {fmt::format(R"("columns":["id","any"],"orderBy":{},"offset":{},"limit":{})", json_text(order_by),
                        offset, limit),
            expected};
  }

private:
  struct row {
    std::array<size_t, 3> ranks{};
    json::array cells;
  };

  size_t below(size_t end) { return random_() % end; }

  json::object add_row(size_t rank) {
    const auto& group = ranked_values()[rank].as_array();
    const json::value& value = group[below(group.size())];
    const auto id = static_cast<int64_t>(rows_.size());
    const row& added = rows_.emplace_back(row{.ranks = {below(4), rank, below(3)}, .cells = {id, value}});
    return {{"__time", static_cast<int64_t>(added.ranks[0])},
            {"id", id},
            {"any", value},
            {"few", static_cast<int64_t>(added.ranks[2])}};
  }

  std::mt19937 random_;
  std::vector<row> rows_;
};

constexpr std::string_view by_n_descending = R"("orderBy":[{"columnName":"n","order":"descending"}])";

TEST(concurrent_sort, agrees_with_a_model_whatever_the_memory_and_threads) {
  for (uint32_t seed = 0; seed < 18; ++seed) {
    scan_table table(1 + (seed % 2 * 2), std::array<size_t, 3>{8, 40'000, 1U << 30U}.at(seed % 3));
    sort_model model(seed, *table.tables);
    for (int round = 0; round < 8; ++round) {
      const auto [members, expected] = model.ask();
      ASSERT_EQ(table.events(members), expected) << "seed " << seed << ": " << members;
    }
    EXPECT_TRUE(table.all_released()) << "seed " << seed;
  }
}

TEST(sort, spills_in_bounded_memory_and_few_files) {
  constexpr size_t share = 80'000;
  scan_table table(1, share);
  table.add_counting(300, 1, 20, std::string(500, 'x'));
  size_t most_files = 0;
  size_t most_bytes = 0;
  table.tables->use().on_read = [&](size_t /*number*/) {
    most_files = std::max(most_files, table.spill_files());
    most_bytes = std::max(most_bytes, table.memory.used());
  };
  const auto rows = table.events(fmt::format(R"("columns":["n","text"],{})", by_n_descending));
  ASSERT_EQ(rows.size(), 6000);
  for (size_t place = 0; place < rows.size(); ++place)
    ASSERT_EQ(rows[place].at(0), 5999 - place);
  EXPECT_GT(most_files, 15);
  EXPECT_LE(most_files, 32);  // A read during a merge sees its 16 inputs, its output and 15 earlier outputs.
  EXPECT_LE(most_bytes, share / 4);  // What is allowed, and the rows of one job.
  EXPECT_TRUE(table.all_released());
}

TEST(sort, under_a_limit_reads_other_columns_of_the_winners_alone_and_writes_nothing) {
  scan_table table(1, 80'000);
  table.add_counting(2, 50, 20);
  table.disk->crash_after(0);
  EXPECT_EQ(table.events(fmt::format(R"("columns":["text","n"],"limit":2,{})", by_n_descending)),
            json_of(R"([["x",1999],["x",1998]])"));
  EXPECT_EQ(table.tables->use().column_reads, (100 * 2) + 2);
}

TEST(sort, takes_rows_too_large_for_one_job) {
  scan_table table(2, 1U << 20U);
  table.add_counting(1, 1, 12, std::string(500'000, 'x'));
  const auto rows = table.events(fmt::format(R"("columns":["n","text"],{})", by_n_descending));
  ASSERT_EQ(rows.size(), 12);
  for (size_t place = 0; place < rows.size(); ++place)
    EXPECT_EQ(rows[place].at(0), 11 - place);
}

TEST(sort, goes_by_virtual_columns_that_are_not_returned) {
  scan_table table;
  table.add_counting(2, 1, 3);
  EXPECT_EQ(table.events(R"("columns":["n"],"orderBy":[{"columnName":"v","order":"descending"}],
      "virtualColumns":[{"type":"expression","name":"v","expression":"n % 3"}])"),
            json_of("[[2],[5],[1],[4],[0],[3]]"));
}

TEST(sort, fails_on_a_full_disk_and_leaves_no_file) {
  scan_table table(1, 8);
  table.add_counting(20, 1, 20);
  table.disk->leave_room(3000);
  const auto answer = table.answer(by_n_descending);
  ASSERT_FALSE(answer);
  EXPECT_EQ(answer.error().code, errc::disk_full);
  EXPECT_TRUE(table.all_released());
}

TEST(concurrent_sort, stops_and_deletes_its_files_when_dropped) {
  scan_table table(1, 8);
  table.add_counting(200, 1, 5);
  std::promise<size_t> reached;
  std::promise<void> dropped;
  table.tables->use().on_read = [&](size_t number) {
    if (number == 30) {
      reached.set_value(table.spill_files());
      dropped.get_future().wait();
    }
  };
  auto cursor = table.start(by_n_descending);
  cursor->next([](const result<answer_part>& /*part*/) {});
  EXPECT_GT(reached.get_future().get(), 0);
  cursor = nullptr;
  dropped.set_value();
  EXPECT_TRUE(table.all_released());
  EXPECT_LT(table.tables->use().column_reads, 60);
}

}  // namespace
}  // namespace freshet::testing
