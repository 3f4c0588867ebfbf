#include "query/select/event_format.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/time/iso.hpp"

namespace freshet {
namespace {

/// Those that the query names, or else all that the segment has in this role.
std::vector<select_column> columns_in_role(const select_spec& spec, const layout& shape, column_role role) {
  auto columns = role == column_role::dimension ? spec.dimensions : spec.metrics;
  if (columns.empty())
    for (const auto& info : shape.columns)
      if (info.role == role)
        columns.push_back({.name = info.name, .source = info.name});
  return columns;
}

std::string names_in_role(const select_spec& spec, std::span<const layout* const> shapes, column_role role) {
  json::array names;
  std::unordered_set<std::string> seen;
  for (const auto* shape : shapes)
    for (const auto& column : columns_in_role(spec, *shape, role))
      if (seen.insert(column.name).second)
        names.emplace_back(column.name);
  return json_text(std::move(names));
}

}  // namespace

event_format::event_format(const select_spec& spec, std::span<const paged_segment> segments) {
  // Named columns take their output names first, so no stored column of such a name displaces them.
  for (const auto* named : {&spec.dimensions, &spec.metrics})
    for (const auto& column : *named)
      place_of(column);
  std::vector<const layout*> shapes;
  for (const auto& segment : segments) {
    const layout* shape = segment.entry.rows->info().shape.get();
    if (kinds_.contains(shape))
      continue;
    // Layouts matter only where all of a segment's columns are asked for.
    if (shapes.empty() || ((spec.dimensions.empty() || spec.metrics.empty()) && *shape != *shapes.back())) {
      shapes.push_back(shape);
      shown_.push_back(shown_in(spec, *shape));
    }
    kinds_.emplace(shape, shown_.size() - 1);
  }
  column_lists_ =
      fmt::format(R"("dimensions":{},"metrics":{})", names_in_role(spec, shapes, column_role::dimension),
                  names_in_role(spec, shapes, column_role::metric));
}

size_t event_format::place_of(const select_column& column) {
  const auto [known, added] = places_.try_emplace(column.name, sources_.size());
  if (added) {
    sources_.push_back(column.source);
    keys_.push_back(json_text(json::value(column.name)) + ':');
  }
  return known->second;
}

event_format::shown_columns event_format::shown_in(const select_spec& spec, const layout& shape) {
  shown_columns shown;
  std::unordered_set<size_t> seen;
  for (const auto role : {column_role::dimension, column_role::metric}) {
    for (const auto& column : columns_in_role(spec, shape, role)) {
      const size_t place = place_of(column);
      if (column.name == "timestamp")
        shown.timestamp = place;
      else if (seen.insert(place).second)
        shown.others.push_back(place);
    }
  }
  return shown;
}

void event_format::append_event(byte_buffer& out, const layout& shape, time_ms time, const json_cells& cells,
                                uint32_t row) const {
  const auto append_cell = [&](size_t place) { out.append(cells.cell(place, row)); };
  const shown_columns& shown = shown_[kinds_.at(&shape)];
  out.append(R"({"timestamp":)");
  if (shown.timestamp)
    append_cell(*shown.timestamp);
  else
    append_json_string(out, iso_text(time));
  for (const size_t place : shown.others) {
    out.push_back(',');
    out.append(keys_[place]);
    append_cell(place);
  }
  out.push_back('}');
}

}  // namespace freshet
