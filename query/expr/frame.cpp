#include "query/expr/frame.hpp"

#include <algorithm>
#include <iterator>

#include "query/base64_cells.hpp"
#include "query/cast.hpp"
#include "query/nested/path_column.hpp"
#include "query/one_value.hpp"

namespace freshet::expr::core {

result<values> frame::read(slot named, row_span rows) const {
  row_list outer_rows;
  const frame* level = this;
  for (; level->outer_ != nullptr; level = level->outer_) {
    for (const auto& [own, given] : level->own_)
      if (own == named)
        return picked(given, rows);
    TRY(space_.charge(rows.size() + level->own_.size()));
    outer_rows.resize(rows.size());
    std::ranges::transform(rows, outer_rows.begin(), [&](uint32_t row) { return level->origins_[row]; });
    rows = outer_rows;
  }
  ENSURE(named.is == slot::role::column);
  return level->read_column(level->inputs_[named.number], rows);
}

result<values> frame::read_column(const input_column& input, row_span rows) const {
  row_list distinct;
  if (std::ranges::adjacent_find(rows) != rows.end())
    std::ranges::unique_copy(rows, std::back_inserter(distinct));
  const row_span wanted = distinct.empty() ? rows : distinct;
  TRY_SET(auto cells, input.path.empty() ? block_->read(input.name, wanted)
                                         : read_at_path(*block_, input.name, input.path, wanted));
  TRY(space_.charge(cells->rows / step_work));
  typed_column& kept = typed_[&input];
  if (kept.stored != cells) {
    if (input.type != value_type::int64)
      TRY(expect_one_number_each(*cells, input.type, input.name));
    // A computed column of longs may hold wider values, and those are kept.
    kept.seen = input.type == value_type::int64 ? cells : seen_as(cells, input.type);
    if (input.holds_sketches)
      kept.seen = base64_cells(kept.seen);
    kept.stored = std::move(cells);
  }
  return from_column(*kept.seen, rows, element_type(input.type) == value_type::json, space_);
}

}  // namespace freshet::expr::core
