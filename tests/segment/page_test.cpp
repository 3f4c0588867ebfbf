#include "segment/format/page.hpp"

#include <functional>
#include <random>

#include <gtest/gtest.h>

#include "segment/column_builder.hpp"
#include "tests/support/results.hpp"

namespace freshet::testing {
namespace {

using text_maker = std::function<std::string(std::mt19937_64&)>;

std::string random_letters(std::mt19937_64& random, size_t count, unsigned letters) {
  std::string text(count, ' ');
  std::ranges::generate(text, [&] { return static_cast<char>('a' + (random() % letters)); });
  return text;
}

/// A block in which every seventh row is null.
column_ptr texts_made_by(const text_maker& make, std::mt19937_64& random) {
  column_builder builder;
  for (uint32_t row = 0; row < block_rows_max; ++row)
    if (row % 7 != 3)
      builder.add_text(row, make(random));
  return builder.finish(block_rows_max);
}

std::vector<std::optional<std::string>> texts_at(const column& cells, const row_list& rows) {
  std::vector<std::optional<std::string>> texts;
  for (const uint32_t cell : cells.cells_by_row(rows))
    texts.push_back(cell == column::no_cell ? std::nullopt : std::optional<std::string>(cells.text(cell)));
  return texts;
}

const std::vector<std::pair<page_coding, text_maker>> page_text_makers{
    {page_coding::lz4_pieces,
     [](auto& random) { return fmt::format("/articles/of/the/year/{}", random() % 99'999); }},
    {page_coding::zstd_pieces, [](auto& random) { return random_letters(random, random() % 70, 26); }},
    // A dictionary, and then texts that span several pieces.
    {page_coding::zstd_pieces,
     [](auto& random) {
       std::mt19937_64 one(random() % 900);
       return random_letters(one, 20, 26);
     }},
    {page_coding::zstd_pieces,
     [](auto& random) { return random_letters(random, random() % 999 == 0 ? 150'000 : 3, 26); }},
    {page_coding::plain, [](auto& random) { return std::string(60, 'x') + std::to_string(random()); }},
    {page_coding::plain, [](auto& random) { return random_letters(random, 20, 256); }}};

TEST(page, texts_come_back_whole_and_by_rows_in_the_coding_that_suits_them) {
  std::mt19937_64 random(5);
  for (const auto& [coding, make] : page_text_makers) {
    const column_ptr cells = texts_made_by(make, random);
    const page stored = column_encoder().encode(*cells);
    ASSERT_EQ(stored.record.coding, coding) << cells->text(0);
    const row_list all = all_rows(cells->rows);
    EXPECT_EQ(texts_at(must(decode_page(stored, cells->rows)), all), texts_at(*cells, all));
    for (size_t count = 1; is_in_pieces(coding) && count <= all.size(); count *= 2) {
      row_list some;
      std::ranges::sample(all, std::back_inserter(some), static_cast<ptrdiff_t>(count), random);
      EXPECT_EQ(texts_at(must(decode_page_rows(stored, cells->rows, some)), some), texts_at(*cells, some));
    }
  }
}

// Checksums catch damage before this. It is for the sanitizers to show that a decoder stays within its bytes.
TEST(page, a_cut_page_is_refused_and_a_changed_one_keeps_its_shape) {
  std::mt19937_64 random(6);
  for (const auto& [coding, make] : page_text_makers) {
    const column_ptr cells = texts_made_by(make, random);
    const page stored = column_encoder().encode(*cells);
    for (int round = 0; round < 40; ++round) {
      page cut = stored;
      cut.bytes.truncate(random() % cut.bytes.size());
      EXPECT_FALSE(decode_page(cut, cells->rows));
      page changed = stored;
      changed.bytes.data()[changed.bytes.size() - 1 - (random() % 9000)] ^=
          static_cast<char>(1 + (random() % 255));
      if (const auto read = decode_page(changed, cells->rows)) {
        EXPECT_EQ(read->texts.starts.back(), read->texts.bytes.size());
      }
    }
  }
}

}  // namespace
}  // namespace freshet::testing
