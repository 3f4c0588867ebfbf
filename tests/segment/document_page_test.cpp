#include "segment/format/document_page.hpp"

#include <random>

#include <gmock/gmock.h>

#include "query/nested/path.hpp"
#include "segment/column_builder.hpp"
#include "tests/support/results.hpp"

namespace freshet::testing {
namespace {

/// Few keys, so that one path holds values of every kind, and keys come in any order.
json::value random_document(std::mt19937& random, int depth) {
  constexpr std::string_view leaves[]{"null",  "true",     "-3", "2.5",
                                      R"("")", R"("é\n")", "[]", R"([1,{"a":2}])"};
  if (depth == 0 || random() % 8 == 0)
    return json_of(leaves[random() % std::size(leaves)]);
  json::object made{{"id", random()}};
  for (auto count = random() % 5; count > 0; --count)
    made[std::string(random() % 3, 'a')] = random_document(random, random() % 2 == 0 ? depth - 1 : 0);
  return random() % 20 == 0 ? json::object() : made;
}

column_ptr random_documents(unsigned seed, uint32_t rows) {
  std::mt19937 random(seed);
  column_builder builder;
  for (uint32_t row = 0; row < rows; ++row)
    builder.add_value(row, seed % 2 == 0 ? json::object{{"id", row}, {"a", random_document(random, 1)}}
                                         : random_document(random, 2));
  return builder.finish(rows);
}

TEST(document_pages, give_back_every_byte_and_each_path_alone) {
  const std::vector<std::vector<std::string>> paths{{"id"},      {"a", "id"}, {"a", ""},
                                                    {"a", "aa"}, {"b"},       {"id", "a"}};
  for (unsigned seed = 0; seed < 6; ++seed) {
    const column_ptr documents = random_documents(seed, 600);
    const page stored = column_encoder().encode(*documents);
    ASSERT_EQ(stored.record.coding, page_coding::paths) << seed;
    const column back = must(decode_page(stored, documents->rows));
    EXPECT_EQ(back.positions, documents->positions) << seed;
    EXPECT_EQ(back.texts.starts, documents->texts.starts) << seed;
    EXPECT_EQ(back.texts.bytes.view(), documents->texts.bytes.view()) << seed;

    for (const auto& keys : paths) {
      std::map<uint32_t, json::value> walked;
      for (uint32_t cell = 0; cell < documents->cells; ++cell)
        if (const auto found = find_at(cell_view(documents->text(cell)), {keys.begin(), keys.end()}))
          walked[documents->row_of(cell)] = found->to_json();
      const column_ptr leaves = must(decode_document_leaves(stored, documents->rows, keys));
      ASSERT_TRUE(leaves) << seed << keys.back();
      std::map<uint32_t, json::value> read;
      for (uint32_t cell = 0; cell < leaves->cells; ++cell)
        read[leaves->row_of(cell)] = leaves->value(cell);
      EXPECT_EQ(read, walked) << seed << keys.back();
    }
    EXPECT_FALSE(must(decode_document_leaves(stored, documents->rows, {{"a"}}))) << "objects are no leaves";
  }
}

TEST(document_pages, are_not_made_where_keys_are_data_or_repeat_in_an_object) {
  for (const bool repeats : {false, true}) {
    column_builder builder;
    for (uint32_t row = 0; row < 500; ++row)
      builder.add_tagged(row, [&](cell_writer out) {
        const size_t opened = out.open(cell_tag::object);
        for (const uint32_t key : {0U, repeats ? (row == 499 ? 0U : 1U) : row + 1}) {
          out.add_text(std::to_string(key));
          out.add_long(row);
        }
        out.close(opened);
      });
    EXPECT_FALSE(split_by_path(*builder.finish(500))) << repeats;
  }
}

TEST(document_pages, that_are_cut_short_are_damaged) {
  const column_ptr documents = random_documents(0, 100);
  page stored = column_encoder().encode(*documents);
  ASSERT_EQ(stored.record.coding, page_coding::paths);
  while (!stored.bytes.empty()) {
    stored.bytes.truncate(stored.bytes.size() - 1);
    const auto back = decode_page(stored, documents->rows);
    ASSERT_TRUE(!back && back.error().code == errc::damaged) << stored.bytes.size();
  }
}

}  // namespace
}  // namespace freshet::testing
