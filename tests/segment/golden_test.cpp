#include <cmath>
#include <set>
#include <tuple>

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "config/supervisor_spec.hpp"
#include "tests/support/draft_segments.hpp"
#include "tests/support/scratch_folder.hpp"

// The folders in tests/golden were written from these tables, so neither may ever change.
namespace freshet::testing {
namespace {

constexpr time_ms golden_start = 1'699'999'200'000;

constexpr std::string_view golden_spec = R"({"type": "kafka", "spec": {
  "dataSchema": {"dataSource": "totals", "timestampSpec": {"column": "time", "format": "millis"},
    "dimensionsSpec": {"dimensions": ["tag"]},
    "metricsSpec": [{"type": "count", "name": "count"}, {"type": "floatMax", "name": "most", "fieldName": "x"},
                    {"type": "doubleMin", "name": "least", "fieldName": "x"}],
    "granularitySpec": {"segmentGranularity": "hour", "queryGranularity": "none", "rollup": true}},
  "ioConfig": {"topic": "events", "inputFormat": {"type": "json"},
    "consumerProperties": {"bootstrap.servers": "127.0.0.1:9092"}}}})";

/// Every kind of cell and every encoding of a page, in two chunks.
model_table golden_kinds() {
  model_table table = table_of_types(json_of(
      R"({"same":"LONG","wide":"LONG","float":"FLOAT","double":"DOUBLE","repeated":"STRING",
          "distinct":"STRING","multi":"STRING","mixed":"auto","sparse":"auto"})"));
  for (int64_t number = 0; number < 160; ++number) {
    const auto real = static_cast<double>(number);
    const json::array mixed{number,
                            real / 8,
                            fmt::format("é{}", number),
                            true,
                            false,
                            json::array{number, nullptr},
                            NAN,
                            json::object{{"k", json::array{number, "v"}}}};
    json::object row{
        {time_column, golden_start + (number % 2 * rig_chunk_ms) + (number * 37 % 101)},
        {"same", -7},
        {"wide", static_cast<int64_t>(static_cast<uint64_t>(number * number) * 0x9e3779b97f4a7c15)},
        {"float", real / 4},
        {"double", number % 7 == 0 ? -HUGE_VAL : real / 10},
        {"repeated", number % 5 == 0 ? std::string() : fmt::format("value {}", number % 5)},
        {"distinct", fmt::format("a text that compresses well, number {}", number)},
        {"multi", json::array{"a", fmt::format("{}", number % 3)}},
        {"mixed", mixed[number / 2 % mixed.size()]}};
    if (number % 11 == 0)
      row["sparse"] = number;
    table.add(std::move(row));
  }
  return table;
}

/// Under rollup, and long enough for two blocks.
model_table golden_totals() {
  model_table table = table_of_types({{"tag", "STRING"}});
  add_metric(table, "count", "longSum");
  add_metric(table, "most", "floatMax");
  add_metric(table, "least", "doubleMin");
  for (int64_t number = 0; number < 4300; ++number) {
    const int64_t key = number % 4200;
    const double real = std::floor(static_cast<double>(number) / 1000);
    table.rows.push_back({{time_column, golden_start + key},
                          {"tag", key < 4096 ? "first" : "second"},
                          {"count", 1},
                          {"most", real},
                          {"least", real}});
  }
  return table;
}

/// Since version 2: a column for each coding of a page, and one with outliers.
model_table golden_codings() {
  model_table table = table_of_types(
      json_of(R"({"path":"STRING","name":"STRING","skewed":"LONG","price":"DOUBLE","document":"auto"})"));
  for (int64_t number = 0; number < 600; ++number) {
    const uint64_t scrambled = static_cast<uint64_t>((number + 1) * (number + 7)) * 0x9e3779b97f4a7c15;
    table.add({{time_column, golden_start + number},
               {"path", fmt::format("/articles/of/the/year/{}", number)},
               {"name", fmt::format("{:016x}", scrambled)},
               {"skewed", static_cast<int64_t>(scrambled >> (number % 40 == 0 ? 20U : 60U))},
               {"price", static_cast<double>(scrambled >> 50U) / 100},
               {"document", json::object{{"id", number},
                                         {"in", json::object{{"k", "v"}, {"no", nullptr}}},
                                         {"list", json::array{number}}}}});
  }
  return table;
}

lone_record golden_reject() {
  return {.topic = "events",
          .partition = 2,
          .offset = 77,
          .time = golden_start,
          .value = std::string("{\0\xff", 3),
          .key = "key",
          .headers = std::string("\7\7\0\0\0\5\1\0\0\0h\0", 12)};
}

/// A row in each of these chunks of 10 ms.
model_table golden_changes(std::initializer_list<time_ms> chunks, const char* tag) {
  model_table table = table_of_types({{"tag", "STRING"}});
  for (const time_ms chunk : chunks)
    table.add({{time_column, chunk * 10}, {"tag", tag}});
  return table;
}

/// Leaves a segment that is partly visible, one that is overwritten, one that is dropped, and a document.
void write_golden_changes(storage_rig& rig) {
  rig.name = "changes";
  store& storage = *rig.storage;
  must(storage.add(rig.name, must(draft_segments(rig, golden_changes({0, 1, 2, 4}, "old"), 20)), {}));
  must(storage.overwrite(
      *must(storage.claim(rig.name, {{10, 40}})),
      {.replaced = {{10, 40}},
       .segments = must(draft_segments(rig, golden_changes({1}, "new"), 10, R"({"by":"task"})"))},
      [&](document_table& table) {
        return table.put("note", {.name = "one", .time = rig.now, .json = "[1]"});
      }));
  must(storage.mark_unused(rig.name, {.within = {{40, 60}}}));
}

/// Run it once for each new version. It writes tests/golden/new.
TEST(golden, DISABLED_write) {
  storage_rig rig{.files = real_file_system(), .folder = FRESHET_SOURCE_DIR "/tests/golden/new"};
  must(rig.open());
  rig.name = "totals";
  must(rig.storage->change_streams([&](stream_tables& tables) {
    return tables.add_spec({.supervisor = rig.name, .time = rig.now, .json = std::string(golden_spec)});
  }));
  must(rig.ingest(golden_totals(), 4250));
  must(rig.merge_all());
  must(rig.storage->expire(eternity.end));
  rig.name = "kinds";
  must(rig.ingest(golden_kinds(), 80));
  must(rig.storage->lease());
  must(rig.merge_all());
  must(rig.ingest(golden_kinds(), 160));
  rig.name = "totals";
  must(rig.ingest(golden_totals(), 4300));
  auto writer = rig.new_indexer(golden_totals());
  must(writer->add({.rejects = {{.reason = "discarded"}, {golden_reject(), "not JSON"}}}, {}, {}));
  must(persist(*rig.storage, writer->seal()));
  writer.reset();
  must(rig.storage->discard_rejects(rig.name, 1));
  write_golden_changes(rig);
  rig.name = "codings";
  must(rig.ingest(golden_codings(), 600));
  rig.storage.reset();
  for (const char* name : {"/lock", "/reserve"})
    must(rig.files->remove(rig.folder + name));
}

class golden_folder : public ::testing::TestWithParam<const char*> {
protected:
  void SetUp() override {
    std::filesystem::copy(std::string(FRESHET_SOURCE_DIR "/tests/golden/") + GetParam(), scratch.path(),
                          std::filesystem::copy_options::recursive);
    must(rig.open());
  }

  scratch_folder scratch;
  storage_rig rig{.files = real_file_system(), .folder = scratch.path()};
};

INSTANTIATE_TEST_SUITE_P(version, golden_folder, ::testing::Values("v1", "v2"));

class golden_folder_with_codings : public golden_folder {};
INSTANTIATE_TEST_SUITE_P(version, golden_folder_with_codings, ::testing::Values("v2"));

TEST_P(golden_folder_with_codings, has_rows_in_every_coding) {
  rig.name = "codings";
  EXPECT_EQ(rig.difference(golden_codings(), 600), "");
  const auto reader = must(dynamic_cast<const stored_piece&>(*rig.pin().entries.at(0).rows).reader());
  std::string seen;
  for (const auto& [name, stored] : must(reader->read_pages(0))) {
    seen += fmt::format("{} {}, ", name, std::to_underlying(stored.record.coding));
    if (name == "skewed") {
      EXPECT_EQ(stored.bytes.view().front(), 65 + 4) << "4 bits, and outliers";
    }
  }
  EXPECT_EQ(seen, "__time 0, document 4, id 0, name 2, path 1, price 3, skewed 0, ");
}

TEST_P(golden_folder, has_every_row_before_and_after_a_merge) {
  for (const auto& [name, table] :
       {std::pair("kinds", golden_kinds()), std::pair("totals", golden_totals())}) {
    rig.name = name;
    EXPECT_EQ(rig.stored_offset(), table.rows.size());
    EXPECT_EQ(rig.difference(table, table.rows.size()), "");
  }
  EXPECT_GE(must(rig.merge_all()), 3);
  EXPECT_EQ(row_difference(must(rows_of(rig.pin())), rolled_up(golden_totals().rows, golden_totals().shape)),
            "");
  rig.name = "kinds";
  EXPECT_EQ(rig.difference(golden_kinds(), 160), "");
}

TEST_P(golden_folder, has_a_lease_that_still_holds_its_rows) {
  must(rig.storage->expire(eternity.end));
  const model_table table = golden_kinds();
  const view leased = must(rig.storage->pin_leased("kinds", {&eternity, 1}, 3));
  EXPECT_EQ(row_difference(must(rows_of(leased)), std::span(table.rows).first(80)), "");
}

TEST_P(golden_folder, has_changed_segments_and_a_document) {
  rig.name = "changes";
  must(rig.storage->expire(eternity.end));
  const auto shown = [&] { return fmt::to_string(fmt::join(row_texts(must(rows_of(rig.pin()))), "")); };
  const std::string visible = R"(__time=0 id=0 tag="old" __time=10 id=0 tag="new" )";
  EXPECT_EQ(shown(), visible);
  EXPECT_EQ(rig.pin().entries.at(1).rows->info().laid_out, R"({"by":"task"})");
  EXPECT_EQ(must(rig.storage->mark_used(rig.name, {})), 1);
  EXPECT_EQ(shown(), visible + R"(__time=40 id=3 tag="old" )");
  const auto unused = must(rig.storage->unused_segments(std::nullopt));
  ASSERT_EQ(unused.size(), 1);
  EXPECT_EQ(fmt::format("{} {}", unused[0].info.chunk.start, unused[0].since), "20 1700000000000");
  const auto found =
      rig.storage->read_documents([](document_table& table) { return table.find("note", "one"); });
  EXPECT_EQ(must(found).value().json, "[1]");
}

TEST_P(golden_folder, has_a_spec_that_still_parses) {
  const auto specs =
      must(rig.storage->read_streams([](stream_tables& tables) { return tables.current_specs(); }));
  ASSERT_EQ(specs.size(), 1);
  EXPECT_EQ(specs[0].json, golden_spec);
  EXPECT_EQ(must(parse_supervisor_spec(json_of(specs[0].json))).schema.datasource, specs[0].supervisor);
}

TEST_P(golden_folder, has_a_reject_and_its_totals) {
  const auto fields = [](const lone_record& one) {
    return std::tie(one.topic, one.partition, one.offset, one.time, one.value, one.key, one.headers);
  };
  const auto found = must(rig.storage->rejects("totals", {}));
  ASSERT_EQ(found.size(), 1);
  const reject& one = found[0];
  EXPECT_TRUE(fields(one.source) == fields(golden_reject()));
  EXPECT_EQ(fmt::format("{} {} {} {}", one.id, one.supervisor, one.rejected_at, one.reason),
            "2 totals 1700000000000 not JSON");
  const reject_totals totals = must(rig.storage->count_rejects()).at("totals");
  EXPECT_EQ(fmt::format("{} {} {}", totals.count, totals.bytes, totals.discarded), "1 294 1");
  EXPECT_GE(rig.storage->last_reject_id(), one.id);
}

TEST_P(golden_folder, has_statistics_and_a_value_index_that_still_prune) {
  rig.name = "totals";
  const auto source = must(rig.pin().entries.at(0).rows->open());
  const std::vector<std::string> texts{"second"};
  EXPECT_EQ(must(source->blocks_holding("tag", texts)), row_list{1});
  EXPECT_EQ(must(source->stats(1, "tag")).value().min, text_key("second"));
  EXPECT_EQ(must(source->stats(0, "count")).value().max, long_key(2));
  EXPECT_EQ(must(source->stats(0, "least")).value().max, double_key(4));
}

TEST_P(golden_folder, has_every_stage_and_kind_of_page) {
  rig.name = "kinds";
  std::set<std::string> seen;
  for (const auto& entry : rig.pin().entries) {
    const auto reader = must(dynamic_cast<const stored_piece&>(*entry.rows).reader());
    seen.insert(entry.rows->info().stage == segment_stage::merged ? "merged" : "persisted");
    for (const auto& [name, stored] : must(reader->read_pages(0))) {
      const page_record& record = stored.record;
      seen.insert(
          fmt::format("{}{}", std::to_underlying(record.kind), record.dictionary_size > 0 ? " ids" : ""));
      seen.insert(record.plain_size > record.bytes.size ? "lz4" : "raw");
      seen.insert(record.cells < reader->blocks()[0].rows ? "sparse" : "full");
    }
  }
  EXPECT_EQ(fmt::to_string(fmt::join(seen, ", ")),
            "0, 1, 2, 3, 3 ids, 4, 4 ids, full, lz4, merged, persisted, raw, sparse");
}

}  // namespace
}  // namespace freshet::testing
