#include "ingest/rows/chunk_deal.hpp"

#include <map>
#include <random>
#include <set>

#include <gmock/gmock.h>

#include "segment/block_source.hpp"
#include "tests/ingest/decode_fixture.hpp"

namespace freshet::testing {
namespace {

/// What the chunks got, by their starts.
struct dealt_chunks {
  std::map<time_ms, json::array> rows;
  std::map<time_ms, layout> shapes;

  void add(std::vector<chunk_rows> blocks) {
    for (chunk_rows& block : blocks) {
      ASSERT_TRUE(!block.scattered() && block.cells.rows > 0 && block.cells.rows <= block_rows_max);
      shapes[block.chunk.start].absorb(block.found);
      json::array& known = rows[block.chunk.start];
      for (json::value& row : decoded_objects({.blocks = {std::move(block)}}))
        known.push_back(std::move(row));
    }
  }

  std::set<std::string> columns() const {
    std::set<std::string> all;
    for (const auto& [start, shape] : shapes)
      for (const column_info& one : shape.columns)
        all.insert(fmt::format("{} {} {}", start, one.name, type_name(one.type)));
    return all;
  }
};

/// Half of them are in the first chunk. They have rare fields and mixed types, and a few have no time.
payload_list records_over_chunks(std::mt19937& random, size_t count, size_t chunks) {
  const std::array<std::string_view, 5> values = {"1", "2.5", R"("x")", "[1,2]", R"({"a":1})"};
  payload_list payloads;
  while (payloads.size() < count) {
    const size_t time = random() % ((random() % 2 == 0 ? 1 : chunks) * 1000);
    payloads.emplace_back(fmt::format(R"({{"{}":{},"s":"v{}","d":{}.5,"rare{}":{}}})",
                                      random() % 50 == 0 ? "u" : "t", time, random() % 9, random() % 7,
                                      random() % 30, values.at(random() % values.size())));
  }
  return payloads;
}

TEST(chunk_deal, scattered_batches_give_each_chunk_what_their_records_would_one_by_one) {
  constexpr unsigned seed = 3;
  SCOPED_TRACE(fmt::format("seed {}", seed));
  std::mt19937 random(seed);
  const auto decoder = decoder_with(R"("dimensionsSpec":{"useSchemaDiscovery":true},
      "granularitySpec":{"segmentGranularity":"second","rollup":false,
      "queryGranularity":{"type":"duration","duration":300}})");
  dealt_chunks expected;
  std::vector<chunk_rows> blocks;
  for (const auto& [count, chunks] : {std::pair{4500, 100}, {100, 2}, {4000, 70}, {300, 200}}) {
    const payload_list payloads = records_over_chunks(random, count, chunks);
    for (const auto& payload : payloads)
      expected.add(decoder->decode(batch_of_payloads({payload}), 0).blocks);
    decoded_rows decoded = decoder->decode(batch_of_payloads(payloads), 0);
    EXPECT_EQ(decoded.blocks.front().scattered(), chunks > 2);
    std::ranges::move(decoded.blocks, std::back_inserter(blocks));
  }
  dealt_chunks found;
  found.add(deal_to_chunks(std::move(blocks)));
  EXPECT_GT(found.rows.at(0).size(), block_rows_max);
  EXPECT_TRUE(found.rows == expected.rows);
  EXPECT_EQ(found.columns(), expected.columns());
}

}  // namespace
}  // namespace freshet::testing
