#include "query/table/column_bounds.hpp"

#include <bit>
#include <cmath>

#include <boost/unordered/unordered_flat_map.hpp>

#include "base/text.hpp"
#include "query/cast.hpp"

namespace freshet {
namespace {

/// The bytes that the texts of this key start with. They may end within a character.
std::string text_start_of(uint64_t key) {
  std::string start;
  for (; key != 0; key <<= 8)
    start.push_back(static_cast<char>(key >> 56));
  return start;
}

json::value text_lower_bound(uint64_t key) {
  std::string bound = text_start_of(key);
  while (valid_utf8(bound) != bound)
    bound.pop_back();
  return json::string(bound);
}

/// A key does not tell whether a text goes on, so the last character is raised, as after a truncation.
json::value text_upper_bound(uint64_t key) {
  for (std::string bound = key == 0 ? std::string(1, '\0') : text_start_of(key); !bound.empty();
       bound.pop_back()) {
    ++bound.back();
    if (bound.back() != '\0' && valid_utf8(bound) == bound)
      return json::string(bound);
  }
  return nullptr;
}

/// Null where JSON has no number for it.
json::value number_bound(uint64_t key, cell_kind kind) {
  if (kind == cell_kind::longs)
    return static_cast<int64_t>(key ^ key_sign_bit);
  const auto real = std::bit_cast<double>((key & key_sign_bit) != 0 ? key ^ key_sign_bit : ~key);
  return std::isfinite(real) ? json::value(real) : json::value();
}

void add_known_bound(json::object& bounds, std::string_view name, json::value bound) {
  if (!bound.is_null())
    bounds[name] = std::move(bound);
}

}  // namespace

json::object column_stats_json(const segment_info& segment, std::span<const std::string> columns) {
  const auto& stored = segment.shape->columns;
  boost::unordered_flat_map<std::string_view, size_t> places(stored.size());
  for (size_t place = 0; place < stored.size(); ++place)
    places.emplace(stored[place].name, place);

  json::object counts;
  json::object nulls;
  json::object lower;
  json::object upper;
  for (const std::string& name : columns) {
    counts[name] = segment.rows;
    if (!segment.summary)
      continue;
    const size_t place = places.try_emplace(name, stored.size()).first->second;
    const column_summary known = segment.summary->at(place);
    nulls[name] = segment.rows - known.values;
    if (known.values == 0 || stored[place].type == value_type::aggregate ||
        !kind_matches(known.kind, stored[place].type))
      continue;
    const bool texts = known.kind == cell_kind::strings;
    add_known_bound(lower, name, texts ? text_lower_bound(known.min) : number_bound(known.min, known.kind));
    add_known_bound(upper, name, texts ? text_upper_bound(known.max) : number_bound(known.max, known.kind));
  }
  json::object stats;
  stats["valueCounts"] = std::move(counts);
  stats["nullValueCounts"] = std::move(nulls);
  stats["lowerBounds"] = std::move(lower);
  stats["upperBounds"] = std::move(upper);
  return stats;
}

}  // namespace freshet
