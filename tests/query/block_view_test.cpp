#include "query/block_view.hpp"

#include <ranges>

#include <gtest/gtest.h>

#include "tests/support/storage_rig.hpp"

namespace freshet::testing {
namespace {

TEST(block_view, a_read_of_a_few_texts_does_not_stand_in_for_a_later_one) {
  model_table table = table_of_types({{"path", "STRING"}});
  const auto path_of = [](uint32_t row) { return fmt::format("/articles/of/the/year/{}", row); };
  for (uint32_t row = 0; row < 1000; ++row)
    table.add({{time_column, int64_t{row}}, {"path", path_of(row)}});
  storage_rig rig;
  must(rig.open());
  must(rig.ingest(table, 1000));
  const view pinned = rig.pin();
  const auto& stored = pinned.entries.at(0).rows;
  const block_view block(std::make_shared<const opened_segment>(must(stored->open()), stored->info().shape),
                         0);

  // The rows that are asked for, and how many cells are decoded by then.
  for (const auto& [rows, decoded] :
       {std::pair(row_list{999, 7, 7}, 2), {row_list{7}, 2}, {row_list{8}, 1000}, {row_list{7}, 1000}}) {
    const column_ptr cells = must(block.read("path", rows));
    EXPECT_EQ(cells->cells, decoded);
    for (const auto [row, cell] : std::views::zip(rows, cells->cells_by_row(rows)))
      EXPECT_EQ(cells->text(cell), path_of(row));
  }
}

}  // namespace
}  // namespace freshet::testing
