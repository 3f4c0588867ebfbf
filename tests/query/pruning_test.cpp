#include <algorithm>
#include <map>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "query/table/column_bounds.hpp"
#include "query/table/file_pruner.hpp"
#include "query/table/filter_columns.hpp"
#include "tests/query/plan_fixture.hpp"
#include "tests/support/filter_model.hpp"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

/// Stores the rows in segments of this many, and restarts.
void store_in_segments(storage_rig& rig, const model_table& table, size_t segment_rows) {
  must(rig.open());
  for (size_t end = 0; end < table.rows.size();)
    must(rig.ingest(table, end = std::min(table.rows.size(), end + segment_rows)));
  must(rig.restart(memory_disk::unsynced::lost));
}

model_table table_with_rows(std::string_view types, std::string_view rows) {
  model_table table = table_of_types(json_of(types));
  const json::value parsed = json_of(rows);
  for (const auto& row : parsed.as_array())
    table.add(row.as_object());
  return table;
}

/// The visible rows, with the types that the entry's segment has. A row's time is its number.
model_table model_of_entry(const model_table& table, const view_entry& entry) {
  const segment_info& info = entry.rows->info();
  model_table model{.shape = table.shape};
  for (column_info& about : model.shape.columns) {
    const column_info* const stored = info.shape->find(about.name);
    about.type = stored != nullptr ? stored->type : value_type::unknown;
  }
  const interval times = info.times.cut_to(entry.visible);
  model.rows.assign(table.rows.begin() + times.start, table.rows.begin() + times.end);
  return model;
}

/// Says what the pruner made of the entry, and checks that against the model.
std::string checked_fate(const file_pruner& pruner, const json::value& filter, const view_entry& entry,
                         const model_table& model) {
  const auto passing = model_ids(model, filter, true);
  const auto residual = must(pruner.residual(entry));
  if (!residual) {
    EXPECT_THAT(passing, ::testing::IsEmpty());
    return "pruned";
  }
  if (*residual == filter)
    return "kept";
  EXPECT_EQ(model_ids(model, *residual, true), passing) << json_text(*residual);
  return residual->at("type") == "true" ? "passes whole" : "rewritten";
}

TEST(pruning, no_matching_row_is_pruned_and_residuals_pass_the_same_rows) {
  std::map<std::string, size_t> fates;
  const auto first_seed = static_cast<uint64_t>(GTEST_FLAG_GET(random_seed)) * 100;
  for (uint64_t seed = first_seed; seed < first_seed + 3; ++seed) {
    std::mt19937_64 random(seed);
    const model_table table = random_table(random, 120);
    storage_rig rig;
    store_in_segments(rig, table, std::array{15U, 24U, 40U}[seed % 3]);
    std::vector<view_entry> entries = rig.pin().entries;
    entries.front().visible = {.start = 3, .end = 10};
    std::vector<model_table> models;
    models.reserve(entries.size());
    for (const view_entry& entry : entries)
      models.push_back(model_of_entry(table, entry));
    for (int round = 0; round < 150 && !HasFailure(); ++round) {
      const json::value filter = random_filter(random, round % 4);
      SCOPED_TRACE(fmt::format("seed {}: {}", seed, json_text(filter)));
      const auto pruner = must(make_file_pruner(json_node(filter)));
      for (size_t place = 0; place < entries.size(); ++place)
        ++fates[checked_fate(*pruner, filter, entries[place], models[place])];
    }
  }
  for (const char* fate : {"pruned", "kept", "passes whole", "rewritten"})
    EXPECT_GT(fates[fate], 30U) << fate;
}

TEST(pruning, a_residual_keeps_only_the_conjuncts_that_a_segment_leaves_open) {
  storage_rig rig;
  store_in_segments(rig, table_with_rows(R"({"n":"LONG","s":"STRING"})", R"([
    {"n":1,"s":"a"}, {"n":2,"s":"c"},   {"n":5,"s":"a"}, {"n":6,"s":"c"},   {"n":7,"s":"a"}, {"s":"c"},
    {"n":8,"s":"a"}, {"n":9,"s":"d"},   {"n":8,"s":"x"}, {"n":9,"s":"y"}])"),
                    2);
  const json::value filter = json_of(R"({"type":"and","fields":[
    {"type":"range","column":"n","matchValueType":"LONG","lower":5}, {"type":"selector","dimension":"s","value":"c"}]})");
  const auto pruner = must(make_file_pruner(json_node(filter)));
  std::vector<std::shared_ptr<const json::value>> residuals;
  for (const view_entry& entry : rig.pin().entries)
    residuals.push_back(must(pruner->residual(entry)));
  ASSERT_THAT(residuals, ::testing::ElementsAre(nullptr, ::testing::NotNull(), ::testing::NotNull(),
                                                residuals.at(1), nullptr));
  EXPECT_EQ(*residuals[1], filter.at("fields").at(1));
  EXPECT_EQ(*residuals[2], filter) << "a null is not at least 5";
}

TEST(pruning, past_many_kinds_of_residual_the_whole_filter_stands_in) {
  // In the segment numbered n, the columns of n's set bits leave their conjuncts open.
  constexpr int bits = 7;
  json::object types;
  json::array conjuncts;
  for (int bit = 0; bit < bits; ++bit) {
    types[std::to_string(bit)] = "LONG";
    conjuncts.push_back({{"type", "selector"}, {"dimension", std::to_string(bit)}, {"value", "0"}});
  }
  model_table table = table_of_types(types);
  for (int row = 0; row < 2 << bits; ++row) {
    json::object cells;
    for (int bit = 0; bit < bits; ++bit)
      cells[std::to_string(bit)] = row % 2 * ((row >> (bit + 1)) % 2);
    table.add(std::move(cells));
  }
  storage_rig rig;
  must(rig.open());
  must(rig.storage->add(rig.name, must(draft_segments(rig, table, 2)), {}));
  const json::value filter = {{"type", "and"}, {"fields", conjuncts}};
  const auto pruner = must(make_file_pruner(json_node(filter)));
  std::vector<json::value> residuals;
  for (const view_entry& entry : rig.pin().entries)
    residuals.push_back(*must(pruner->residual(entry)));
  EXPECT_EQ(residuals.at(32), conjuncts[5]);
  EXPECT_EQ(std::ranges::count(residuals, filter), 64);
}

TEST(pruning, merged_summaries_survive_a_restart_and_give_true_bounds) {
  storage_rig rig;
  store_in_segments(rig,
                    table_with_rows(R"({"n":"LONG","d":"DOUBLE","s":"STRING","m":"STRING","a":"auto"})", R"([
    {"n":-3,"d":-0.5,"s":"aaaaaaaé","m":"x","a":1}, {"n":4,"s":"b"}, {"d":2.5,"s":"zzzzzzÿz","m":["x","y"],"a":"q"}])"),
                    1);
  ASSERT_GT(must(rig.merge_all()), 0U);
  const std::vector<std::string> names{"__time", "n", "d", "s", "m", "a", "absent"};
  const auto stats = [&] { return column_stats_json(rig.pin().entries.at(0).rows->info(), names); };
  const json::value expected = json_of(R"({
    "valueCounts": {"__time":3,"n":3,"d":3,"s":3,"m":3,"a":3,"absent":3},
    "nullValueCounts": {"__time":0,"n":1,"d":1,"s":0,"m":1,"a":1,"absent":3},
    "lowerBounds": {"__time":0,"n":-3,"d":-0.5,"s":"aaaaaaa"},
    "upperBounds": {"__time":2,"n":4,"d":2.5,"s":"zzzzz{"}})");
  EXPECT_EQ(stats(), expected);
  must(rig.restart(memory_disk::unsynced::lost));
  EXPECT_EQ(stats(), expected);
}

TEST(pruning, a_schema_widens_types_across_stored_and_live_rows_and_opens_no_file) {
  storage_rig rig;
  const model_table table = table_with_rows(
      R"({"one":"STRING","old":"STRING","new":"STRING","real":"auto","text":"auto","list":"auto"})", R"([
    {"one":"a","old":["a","b"],"real":1,"text":1,"list":1}, {"real":2.5,"text":"x"}, {"new":["a","b"],"list":["x"]}])");
  must(rig.open());
  must(rig.ingest(table, 1));
  must(rig.ingest(table, 2));
  must(rig.restart(memory_disk::unsynced::lost));
  for (const std::string& path : rig.segment_files())
    must(rig.disk->remove(path));
  const auto writer = rig.new_indexer(table);
  must(index_rows(*writer, table, 3));
  writer->publish();
  const table_schema schema = must(schema_of(rig.pin().entries));
  const json::value expected = json_of(R"([{"name":"__time","type":"LONG"}, {"name":"id","type":"LONG"},
    {"name":"one","type":"STRING"}, {"name":"old","type":"STRING","multiValue":true},
    {"name":"new","type":"STRING","multiValue":true}, {"name":"real","type":"DOUBLE"},
    {"name":"text","type":"STRING"}, {"name":"list","type":"ARRAY<STRING>"}])");
  EXPECT_EQ(to_json(schema), expected);
  EXPECT_EQ(must(parse_table_schema(json_node(expected))), schema);
  for (const auto& [text, words] : std::map<std::string, std::string>{
           {R"([{"name":"a","type":"INT"}])", "[0].type"},
           {R"([{"name":"a","type":"LONG","multiValue":true}])", "only a STRING"},
           {R"([{"name":"a","type":"LONG"},{"name":"a","type":"LONG"}])", "twice"}}) {
    const json::value wrong = json_of(text);
    EXPECT_THAT(failure(parse_table_schema(json_node(wrong))), HasSubstr(words));
  }
}

TEST(pruning, a_filter_is_spelled_as_the_schema_or_refused) {
  const table_schema schema{{.name = "Page"}, {.name = "user"}, {.name = "id"}, {.name = "ID"}};
  const auto resolve = [&](std::string_view text, bool case_sensitive) {
    const json::value filter = json_of(text);
    return resolve_filter(json_node(filter), schema, case_sensitive);
  };
  const auto naming = [](std::string_view page, std::string_view user) {
    return fmt::format(R"({{"type":"or","fields":[{{"type":"not","field":{{"type":"null","column":"{0}"}}}},
      {{"type":"selector","dimension":"{0}","value":"page"}},
      {{"type":"columnComparison","dimensions":["{1}",{{"dimension":"{0}"}}]}}]}})",
                       page, user);
  };
  const resolved_filter resolved = must(resolve(naming("page", "USER"), false));
  EXPECT_EQ(resolved.filter, json_of(naming("Page", "user")));
  EXPECT_THAT(resolved.columns, ::testing::ElementsAre("Page", "user"));
  EXPECT_THAT(failure(resolve(naming("Page", "USR"), true)), HasSubstr(R"("USR"; the nearest is "user")"));
  EXPECT_THAT(failure(resolve(naming("page", "user"), true)), HasSubstr(R"(the nearest is "Page")"));
  EXPECT_THAT(failure(resolve(naming("page", "id"), false)), HasSubstr(R"("id" or "ID")"));
  const std::string_view formula = R"({"type":"expression","expression":"ID > id"})";
  EXPECT_THAT(must(resolve(formula, true)).columns, ::testing::UnorderedElementsAre("id", "ID"));
  EXPECT_THAT(failure(resolve(R"({"type":"expression","expression":"page"})", false)),
              HasSubstr(R"(write "Page")"));
}

TEST(pruning, an_ordinary_query_opens_no_pruned_file_unless_it_hides_the_column) {
  storage_rig rig;
  store_in_segments(
      rig, table_with_rows(R"({"n":"LONG","v":"auto"})", R"([{"n":1,"v":[2]}, {"n":2,"v":[2,3]}])"), 1);
  must(rig.disk->remove(rig.segment_files().front()));
  scan_table workers;
  query_environment environment = workers.environment();
  environment.tables = std::make_shared<one_view_source>(rig.pin());
  const auto answer = [&](const std::string& members) {
    const auto text = answer_text(environment, scan_request(R"("columns":["id"],)" + members));
    return text ? *text : text.error().message;
  };
  const std::string two = R"("filter":{"type":"equals","column":"n","matchValueType":"LONG","matchValue":2})";
  const auto unnest_as = [](const std::string& name) {
    return R"(,"dataSource":{"type":"unnest","base":"t","virtualColumn":{"type":"expression","expression":"v","name":")" +
           name + R"("}})";
  };
  EXPECT_THAT(answer(two), HasSubstr(R"("events":[[1]])"));
  EXPECT_THAT(answer(two + R"(,"orderBy":[{"columnName":"id","order":"descending"}])"),
              HasSubstr(R"("events":[[1]])"));
  EXPECT_THAT(answer(two + unnest_as("e")), HasSubstr(R"("events":[[1],[1]])"));
  EXPECT_THAT(answer(R"("dataSource":{"type":"filter","base":"t",)" + two + "}"),
              HasSubstr(R"("events":[[1]])"));
  EXPECT_THAT(answer(two + unnest_as("n")), HasSubstr(".seg"));
  EXPECT_THAT(answer(two + R"(,"virtualColumns":[{"type":"expression","name":"n","expression":"id + 2"}])"),
              HasSubstr(".seg"));
}

}  // namespace
}  // namespace freshet::testing
