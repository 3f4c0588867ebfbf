#include "query/block_view.hpp"

#include <algorithm>

#include "query/cast.hpp"

namespace freshet {
namespace {

row_list rising_rows(std::span<const uint32_t> wanted) {
  row_list rising(wanted.begin(), wanted.end());
  if (!std::ranges::is_sorted(rising))
    std::ranges::sort(rising);
  rising.erase(std::ranges::unique(rising).begin(), rising.end());
  return rising;
}

}  // namespace

value_type opened_segment::type_of(std::string_view name) const {
  const auto* found = shape->find(name);
  return found != nullptr ? found->type : value_type::unknown;
}

result<column_ptr> block_view::read_stored(std::string_view name) const {
  const std::scoped_lock lock(mutex_);
  if (const auto found = kept_.find(name); found != kept_.end() && found->second.known.empty())
    return found->second.cells;
  TRY_SET(auto cells, segment_->source->read(block_, name));
  kept_[std::string(name)] = {.cells = cells};
  return cells;
}

/// Only the first read may be of a few rows, so a page is never fetched more than twice.
result<column_ptr> block_view::read_stored(std::string_view name, std::span<const uint32_t> wanted) const {
  constexpr size_t rows_for_each_of_few = 128;
  if (wanted.empty() || wanted.size() * rows_for_each_of_few > rows())
    return read_stored(name);
  row_list rising = rising_rows(wanted);
  const std::scoped_lock lock(mutex_);
  if (const auto found = kept_.find(name); found != kept_.end())
    return std::ranges::includes(found->second.known, rising) ? found->second.cells : read_stored(name);
  TRY_SET(auto cells, segment_->source->read_few(block_, name, rising));
  if (!cells)
    return read_stored(name);
  kept_.emplace(name, kept_column{.cells = cells, .known = std::move(rising)});
  return cells;
}

result<column_ptr> block_view::read(std::string_view name) const {
  return segment_->computed.contains(name) ? read(name, all_rows(rows())) : read_stored(name);
}

result<column_ptr> block_view::read(std::string_view name, std::span<const uint32_t> wanted) const {
  const auto formula = segment_->computed.find(name);
  if (formula == segment_->computed.end())
    return read_stored(name, wanted);
  const row_list rising = rising_rows(wanted);

  const std::scoped_lock lock(mutex_);
  kept_column& kept = kept_[std::string(name)];
  if (kept.cells && std::ranges::includes(kept.known, rising))
    return kept.cells;
  // The rows that are known only grow, so that a chain of columns that read each other stays cheap.
  row_list both;
  std::ranges::set_union(kept.known, rising, std::back_inserter(both));
  TRY_SET(kept.cells, formula->second->evaluate(*this, both));
  kept.known = std::move(both);
  return kept.cells;
}

result<column_ptr> block_view::read_times() const {
  TRY_SET(auto cells, read_stored(time_column));
  if (cells->longs.size() == rows())
    return cells;
  cells = seen_as(std::move(cells), value_type::int64);
  raw_vector<int64_t> times(rows(), std::clamp<time_ms>(0, info().times.start, info().times.end - 1));
  for (uint32_t cell = 0; cell < cells->cells; ++cell)
    times[cells->row_of(cell)] = cells->longs[cell];
  return long_column(std::move(times));
}

}  // namespace freshet
