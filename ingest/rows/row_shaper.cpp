#include "ingest/rows/row_shaper.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "config/input_format.hpp"
#include "ingest/rows/chunk_split.hpp"
#include "ingest/rows/conversion.hpp"

namespace freshet {
namespace {

bool is_discoverable(const data_schema& schema, std::string_view name) {
  return schema.discover != discovery::none && !name.empty() && name != time_column &&
         !schema.exclusions.contains(name);
}

/// As in Druid, a time is never floored to before its chunk.
column_ptr floored_times(const raw_block& block, std::span<const time_ms> times, const granularity& grain) {
  raw_vector<int64_t> floored(block.rows.size());
  interval bucket;
  std::ranges::transform(block.rows, floored.begin(), [&, exact = grain.is_none()](uint32_t row) {
    if (exact)
      return times[row];
    if (!bucket.contains(times[row]))
      bucket = grain.bucket(times[row]);
    return std::max(bucket.start, block.chunk.start);
  });
  return long_column(std::move(floored));
}

/// Whether a number's leading and trailing zeros matter: in a string dimension, and to a date pattern.
bool needs_its_spelling(const data_schema& schema, std::string_view name) {
  if (name == schema.timestamp.column && ascii_lower(schema.timestamp.format).contains("yy"))
    return true;
  return std::ranges::any_of(schema.dimensions, [&](const dimension_spec& one) {
    return one.name == name && one.type == value_type::string;
  });
}

}  // namespace

/// The finished columns of a whole run, to be dealt into blocks.
class row_shaper::column_list {
public:
  /// What a block tells its layout about the column.
  enum class telling : uint8_t { nothing, a_string, its_type };

  void add(const std::string& name, column_ptr cells, telling tells = telling::nothing,
           bool marks_nulls = false) {
    if (cells->cells == 0)
      return;
    columns_.push_back({.name = name, .cells = std::move(cells), .marks_nulls = marks_nulls});
    tellings_.push_back(tells);
  }

  std::span<const raw_field> columns() const { return columns_; }

  chunk_rows block_of(raw_block block, column_ptr times) const {
    chunk_rows made{.chunk = block.chunk, .cells = {.rows = times->rows}, .found = found_in(block)};
    made.row_chunks = std::move(block.row_chunks);
    made.cells.columns.reserve(block.parts.size() + 1);
    made.cells.columns.push_back({std::string(time_column), std::move(times)});
    for (auto& [place, cells] : block.parts)
      if (!columns_[place].marks_nulls)
        made.cells.columns.push_back({columns_[place].name, std::move(cells)});
    std::ranges::sort(made.cells.columns, {}, &named_column::name);
    return made;
  }

private:
  /// In the order of their first rows.
  std::vector<column_info> found_in(const raw_block& block) const {
    std::vector<const field_part*> telling_parts;
    for (const field_part& part : block.parts)
      if (tellings_[part.field] != telling::nothing)
        telling_parts.push_back(&part);
    std::ranges::stable_sort(telling_parts, {},
                             [](const field_part* part) { return part->cells->row_of(0); });
    std::vector<column_info> infos;
    infos.reserve(telling_parts.size());
    bool names_repeat = false;  // A field may be there both as null and with a value.
    for (const field_part* part : telling_parts) {
      const raw_field& field = columns_[part->field];
      column_info& info = infos.emplace_back(field.name);
      info.automatic = tellings_[part->field] == telling::its_type;
      if (!info.automatic)
        info.type = value_type::string;
      else if (!field.marks_nulls)
        info.type = part->cells->type();
      names_repeat |= field.marks_nulls;
    }
    if (!names_repeat)
      return infos;
    layout distinct;
    distinct.absorb(infos);
    return std::move(distinct.columns);
  }

  std::vector<raw_field> columns_;
  std::vector<telling> tellings_;
};

result<row_shaper> row_shaper::make(const data_schema& schema) {
  using purpose = coercion::purpose;
  row_shaper made(schema);
  layout shape{.rollup = schema.rollup, .granularity = json_text(schema.query_granularity.to_json())};
  shape.columns.push_back(
      {.name = std::string(time_column), .role = column_role::time, .type = value_type::int64});
  for (const dimension_spec& dimension : schema.dimensions) {
    const auto& [name, type, multi_values, cast, coordinates] = dimension;
    shape.columns.push_back({.name = name, .type = type, .automatic = type == value_type::unknown});
    if (coordinates) {
      made.spatial_.push_back(dimension);
      made.inputs_.insert(name);
      made.inputs_.insert(coordinates->begin(), coordinates->end());
    } else {
      made.listed_[name] = {cast ? purpose::cast : purpose::dimension, type, multi_values, schema.rollup};
    }
  }
  for (const metric_spec& metric : schema.metrics) {
    TRY_SET(made.metrics_.emplace_back(), metric_maker::make(metric));
    shape.columns.push_back(made.metrics_.back().about());
    made.metrics_.back().add_fields_to(made.inputs_);
  }
  made.schema_.exclusions.insert(made.inputs_.begin(), made.inputs_.end());
  made.declared_ = std::make_shared<const layout>(std::move(shape));
  return made;
}

wanted_fields row_shaper::wanted() const {
  const auto self = std::make_shared<const row_shaper>(*this);
  return {.values =
              [self](std::string_view name) {
                return name == self->schema_.timestamp.column || self->listed_.contains(name) ||
                       self->inputs_.contains(name) || is_discoverable(self->schema_, name);
              },
          .nulls = schema_.discover == discovery::by_value ||
                   (schema_.discover == discovery::as_strings &&
                    (!schema_.format || schema_.format->keeps_null_columns())),
          .keeps_text = [self](std::string_view name) { return needs_its_spelling(self->schema_, name); }};
}

void row_shaper::add_dimension(const raw_field& field, row_run& run, column_list& columns) const {
  using enum column_list::telling;
  coercion rule{.sorts_keys = schema_.rollup};
  auto tells = its_type;
  if (const auto listed = listed_.find(field.name); listed != listed_.end()) {
    if (field.marks_nulls)
      return;
    rule = listed->second;
    tells = rule.type == value_type::unknown ? its_type : nothing;
  } else if (field.found == raw_field::finding::never || !is_discoverable(schema_, field.name)) {
    return;
  } else if (schema_.discover == discovery::as_strings) {
    const bool by_shape = field.found == raw_field::finding::by_shape;
    rule = {by_shape ? coercion::purpose::discovered_string : coercion::purpose::dimension,
            value_type::string};
    tells = a_string;
  }
  columns.add(
      field.name,
      field.marks_nulls ? field.cells : convert_for_column(field.cells, rule, field.name, field.name, run),
      tells, field.marks_nulls);
}

void row_shaper::shape(row_run& run, std::vector<chunk_rows>& blocks) const {
  std::vector<metric_maker::feed> feeds(metrics_.size());
  std::ranges::transform(metrics_, feeds.begin(), [&](const metric_maker& one) { return one.read(run); });
  column_list columns;
  for (const raw_field& field : run.fields())
    add_dimension(field, run, columns);
  for (const dimension_spec& dimension : spatial_)
    columns.add(dimension.name, spatial_points(dimension, run));
  for (size_t place = 0; place < metrics_.size(); ++place)
    columns.add(schema_.metrics[place].name, metrics_[place].cells(feeds[place], run));
  for (raw_block& block : split_by_chunk(columns.columns(), run.times(), schema_.segment_granularity)) {
    column_ptr times = floored_times(block, run.times(), schema_.query_granularity);
    blocks.push_back(columns.block_of(std::move(block), std::move(times)));
  }
}

}  // namespace freshet
