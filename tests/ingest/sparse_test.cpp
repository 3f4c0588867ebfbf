#include <random>

#include <gmock/gmock.h>

#include "tests/ingest/decode_fixture.hpp"

namespace freshet::testing {
namespace {

payload_list sparse_payloads(std::mt19937& random) {
  constexpr std::string_view values[] = {"7",    "-2.5",  R"("a")",     R"("b\n")", "null",
                                         "true", "[1,2]", R"({"k":1})", "oops"};
  payload_list payloads;
  for (int row = 0; row < 300; ++row) {
    std::string text = fmt::format(R"({{"t":{})", row);
    // Names repeat within a row at times, and the last of the values is rare, since it costs the record.
    for (int field = 0; field < 12; ++field)
      text += fmt::format(R"(,"{}{}":{})", random() % 50 == 0 ? "\\u0066" : "f", random() % 600,
                          values[random() % 97 == 0 ? 8 : random() % 8]);
    payloads.emplace_back(text + "}");
  }
  return payloads;
}

TEST(sparse_rows, decode_alike_through_builders_and_through_the_log) {
  for (unsigned seed = 0; seed < 5; ++seed) {
    std::mt19937 random(seed);
    const auto decoder =
        decoder_with(R"("dimensionsSpec":{"useSchemaDiscovery":true,"dimensionExclusions":["f1"]})");
    const record_batch records = batch_of_payloads(sparse_payloads(random));
    // A reader starts with builders, and turns to the log after a sparse run.
    const decoded_rows built = decoder->decode(records, 0);
    const decoded_rows logged = decoder->decode(records, 0);
    ASSERT_GT(built.blocks.at(0).cells.columns.size(), 500) << seed;
    EXPECT_GT(built.counts.malformed, 0) << seed;
    EXPECT_EQ(decoded_objects(logged), decoded_objects(built)) << seed;
    EXPECT_THAT(logged.blocks.at(0).found, ::testing::UnorderedElementsAreArray(built.blocks.at(0).found))
        << seed;
    EXPECT_EQ(outcomes_text(logged.counts), outcomes_text(built.counts)) << seed;
  }
}

TEST(sparse_rows, keep_a_dictionary_after_a_field_that_never_repeats) {
  payload_list payloads;
  for (int row = 0; row < 600; ++row)
    payloads.emplace_back(fmt::format(R"({{"t":0,"message":"m{0}","level":"info","f{0}":1}})", row));
  const auto decoder = decoder_with(R"("dimensionsSpec":{"useSchemaDiscovery":true})");
  for (const std::string_view way : {"builders", "log"}) {
    const batch cells = decoder->decode(batch_of_payloads(payloads), 0).blocks.at(0).cells;
    EXPECT_FALSE(cells.find("message")->has_dictionary()) << way;
    EXPECT_TRUE(cells.find("level")->has_dictionary()) << way;
  }
}

}  // namespace

}  // namespace freshet::testing
