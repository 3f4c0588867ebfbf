#include "config/offsets_request.hpp"

#include <utility>

#include "base/json_node.hpp"
#include "base/numbers.hpp"
#include "base/time/granularity.hpp"
#include "config/spec_fields.hpp"

namespace freshet {

result<offsets_request> parse_offsets_request(const json::value& request) {
  const json_node root(request);
  const json_node partitions = root["partitions"];
  TRY(root.expect_object());
  TRY(root["type"].choice<bool>({{"kafka", true}}, true));
  TRY_SET(const auto time, parse_optional_time(root["timestamp"]));
  if (time && partitions.given())
    return root["timestamp"].refuse("partitions are given too; remove one of the two");
  if (time)
    return *time;
  TRY(partitions.expect_object());
  TRY(partitions["type"].choice<bool>({{"end", true}}, true));
  TRY_SET(const std::string topic, parse_name(either_field(partitions, "stream", "topic")));

  const json_node listed = either_field(partitions, "partitionOffsetMap", "partitionSequenceNumberMap");
  const auto* members = listed.value().if_object();
  if (members == nullptr || members->empty())
    return listed.refuse(R"(give the next offset of at least one partition, such as {"0":100})");
  stream_offsets offsets;
  for (const auto& member : *members) {
    const json_node entry = listed[member.key()];
    const std::string_view key = member.key();
    const size_t colon = key.rfind(':');
    const bool has_topic = colon != std::string_view::npos;
    const auto number = parse_long(has_topic ? key.substr(colon + 1) : key);
    if (!number || *number < 0 || !std::in_range<int32_t>(*number))
      return entry.refuse("its key must be a partition's number, from 0, or topic:number");
    const partition_id partition{.topic = has_topic ? std::string(key.substr(0, colon)) : topic,
                                 .number = static_cast<int32_t>(*number)};
    TRY_SET(offsets[partition].next, entry.integer_from(0));
  }
  return offsets;
}

}  // namespace freshet
