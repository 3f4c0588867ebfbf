#include "config/partitions_spec.hpp"

#include <algorithm>

#include "config/spec_fields.hpp"

namespace freshet {
namespace {

constexpr uint64_t shards_max = 65'536;
constexpr size_t partition_dimensions_max = 32;
constexpr int64_t segment_rows_ceiling = int64_t{1} << 48;

/// Druid writes -1 for a count that is not set.
result<std::optional<uint64_t>> parse_row_count(const json_node& node) {
  TRY_SET(const int64_t count, node.integer(-1));
  if (count == -1)
    return std::nullopt;
  if (count < 1)
    return node.refuse("it must be at least 1");
  return static_cast<uint64_t>(std::min(count, segment_rows_ceiling));
}

result<> read_segment_sizes(const json_node& node, partitions_spec& spec) {
  using enum partitions_spec::scheme;
  TRY_SET(const auto most, parse_row_count(either_field(node, "maxRowsPerSegment", "maxPartitionSize")));
  TRY_SET(const auto target,
          parse_row_count(either_field(node, "targetRowsPerSegment", "targetPartitionSize")));
  if (spec.by == hashed) {
    TRY_SET(spec.shards, parse_row_count(node["numShards"]));
  }
  if (spec.shards > shards_max)
    return node["numShards"].refuse(fmt::format("the most is {}", shards_max), errc::over_limit);
  if (spec.shards && (most || target))
    return node["numShards"].refuse("give either it or a number of rows for each segment");
  if (most && target && spec.by != dynamic)
    return node["maxRowsPerSegment"].refuse("give either it or targetRowsPerSegment");
  if (spec.by == dynamic) {
    spec.rows_target = spec.rows_max = most.value_or(target.value_or(spec.rows_max));
  } else if (most) {
    // Hashes and samples miss their aim a little.
    spec.rows_max = *most;
    spec.rows_target = *most - (*most / 10);
  } else {
    spec.rows_target = target.value_or(spec.rows_target);
    spec.rows_max = spec.rows_target + (spec.rows_target / 2);
  }
  return {};
}

result<> read_partition_dimensions(const json_node& node, partitions_spec& spec) {
  const json_node list = either_field(node, "partitionDimensions", "partitionDimension");
  TRY_SET(const auto names, list.value().is_string() ? std::vector{list} : list.elements());
  if (names.size() > partition_dimensions_max)
    return list.refuse(fmt::format("the most is {} dimensions", partition_dimensions_max), errc::over_limit);
  for (const json_node& name : names) {
    TRY_SET(spec.dimensions.emplace_back(), parse_name(name));
  }
  if (spec.by == partitions_spec::scheme::range && spec.dimensions.empty())
    return list.refuse("name the dimensions whose ranges cut the segments, or use the type dynamic");
  return {};
}

}  // namespace

result<partitions_spec> parse_partitions_spec(const json_node& tuning) {
  using enum partitions_spec::scheme;
  TRY(expect_optional_object(tuning));
  const json_node given = tuning["partitionsSpec"];
  TRY(expect_optional_object(given));
  const json_node& node = given.given() ? given : tuning;
  partitions_spec spec;
  if (given.given()) {
    // As in Druid, one without a type is hashed.
    TRY_SET(spec.by,
            given["type"].choice<partitions_spec::scheme>(
                {{"dynamic", dynamic}, {"hashed", hashed}, {"single_dim", range}, {"range", range}}, hashed));
  } else {
    TRY_SET(const auto shards, parse_row_count(tuning["numShards"]));
    spec.by = shards ? hashed : dynamic;
  }
  TRY(read_segment_sizes(node, spec));
  if (spec.by != dynamic)
    TRY(read_partition_dimensions(node, spec));
  spec.chosen = given.given() || spec.by != dynamic || spec.rows_max != partitions_spec().rows_max;
  return spec;
}

json::object echo(const partitions_spec& spec) {
  using enum partitions_spec::scheme;
  if (spec.by == dynamic)
    return {{"type", "dynamic"}, {"maxRowsPerSegment", spec.rows_max}};
  json::object out{{"type", spec.by == hashed ? "hashed" : "range"}};
  if (spec.shards)
    out["numShards"] = *spec.shards;
  else if (spec.rows_max == spec.rows_target + (spec.rows_target / 2))
    out["targetRowsPerSegment"] = spec.rows_target;
  else
    out["maxRowsPerSegment"] = spec.rows_max;
  out["partitionDimensions"] = json::array(spec.dimensions.begin(), spec.dimensions.end());
  return out;
}

}  // namespace freshet
