#include "ingest/formats/field_table.hpp"

#include <cstring>

#include "base/json.hpp"

namespace freshet {
namespace {

/// The builders of fewer fields than this stay in the cache.
constexpr size_t sparse_fields_least = 256;

}  // namespace

key_pattern::key_pattern(std::string_view name) {
  if (name.size() >= sizeof bytes_ || needs_json_escapes(name))
    return;
  const std::string quoted = std::string(name) + '"';
  std::memcpy(bytes_.data(), quoted.data(), quoted.size());
  size_ = quoted.size();
  compared_ = (uint64_t{1} << size_) - 1;
}

field_table::field* field_table::find(field& previous, std::string_view name) {
  const auto number = known(index_.intern(name, names_));
  if (!number)
    return nullptr;
  previous.successor = &fields_[*number];
  return previous.successor;
}

bool field_table::add_field(uint32_t number) {
  if (fields_.size() > 2 * record_fields_max)
    return false;
  field& added = fields_.emplace_back();
  added.key = key_pattern(names_[number]);
  added.wanted = wanted_.values(names_[number]);
  added.id = number;
  if (added.wanted && wanted_.nulls)
    added.nulls = std::make_unique<column_builder>();
  wanted_by_number_.push_back(added.wanted);
  return true;
}

void field_table::mark_null(field& one, uint32_t row) {
  if (one.nulls->empty())
    started_.push_back({&one, one.nulls.get()});
  one.nulls->add_long(row, 0);
}

void field_table::drop_from(uint32_t row) {
  log_.drop_from(row);
  std::erase_if(started_, [&](started_builder started) {
    started.builder->drop_from(row);
    return started.builder->empty();
  });
}

std::vector<raw_field> field_table::finish(uint32_t rows) {
  std::vector<raw_field> finished;
  finished.reserve(log_.empty() ? started_.size() : fields_.size());
  size_t cells_made = 0;
  const auto take = [&](uint32_t number, column_ptr cells, bool marks_nulls) {
    cells_made += cells->cells;
    finished.push_back({std::string(names_[number]), std::move(cells), marks_nulls});
  };
  if (!log_.empty())
    log_.finish(static_cast<uint32_t>(fields_.size()), rows, wanted_.nulls, take);
  for (const auto [owner, builder] : started_) {
    if (!builder->empty())
      take(owner->id, builder->finish(rows), builder != &owner->values);
    const size_t bytes = owner->values.memory_bytes();
    memory_bytes_ += bytes - std::exchange(owner->counted_bytes, bytes);
  }
  started_.clear();
  sparse_ = finished.size() >= sparse_fields_least && cells_made * 8 <= finished.size() * rows;
  return finished;
}

}  // namespace freshet
