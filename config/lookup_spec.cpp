#include "config/lookup_spec.hpp"

#include <algorithm>
#include <utility>

#include <boost/url/parse.hpp>

#include "config/consumer_properties.hpp"
#include "config/input_format.hpp"
#include "config/masked_address.hpp"
#include "config/spec_fields.hpp"
#include "config/store_schemes.hpp"

namespace freshet {
namespace {

constexpr std::chrono::milliseconds lookup_poll_min{100};
constexpr std::chrono::milliseconds lookup_poll_max = std::chrono::years(1);

result<> parse_lookup_address(const json_node& space, file_lookup& into) {
  const bool prefixed = space["uriPrefix"].given();
  const json_node node = space[prefixed ? "uriPrefix" : "uri"];
  const json::value masked = masked_address(node.value());
  const json_node shown(masked, node.path());
  if (prefixed == space["uri"].given())
    return shown.refuse("give either uri or uriPrefix");
  const json_node pattern = space[space["versionRegex"].given() ? "versionRegex" : "fileRegex"];
  if (prefixed) {
    TRY_SET(into.name_pattern, pattern.text(".*"));
  } else if (pattern.given()) {
    return pattern.refuse("it goes with uriPrefix, and not with uri");
  }
  TRY_SET(const std::string text, node.text());
  const auto uri = boost::urls::parse_uri(text);
  if (!uri)
    return shown.refuse("give a URI such as file:/data/names.csv, with %20 for a space");
  using boost::urls::scheme;
  into.local = uri->scheme_id() == scheme::file;
  into.address = into.local ? uri->path() : text;
  if (into.local && (!into.address.starts_with('/') || (!uri->host().empty() && uri->host() != "localhost")))
    return shown.refuse("give a whole path on the server, such as file:/data/names.csv");
  const bool on_web = uri->scheme_id() == scheme::http || uri->scheme_id() == scheme::https;
  if (!into.local && !on_web && store_type_of(uri->scheme()).empty())
    return shown.refuse("only file, http, https, s3, gs, azure, azureStorage, hdfs and webhdfs are supported",
                        errc::unsupported);
  if (on_web && prefixed)
    return shown.refuse("a web server's files cannot be listed; give uri", errc::unsupported);
  if (!into.local && !on_web && (uri->has_userinfo() || uri->has_query() || uri->has_fragment()))
    return shown.refuse(
        "a store is read with the server's credentials, and a ? or # in a name needs an escape");
  return {};
}

result<> parse_lookup_column(const json_node& node, const delimited_spec& layout, size_t place,
                             std::string& name) {
  TRY_SET(name, layout.columns.empty() ? parse_name(node) : node.text(layout.columns[place]));
  if (!layout.columns.empty() && !std::ranges::contains(layout.columns, name))
    return node.refuse("give one of the columns");
  return {};
}

result<> parse_lookup_format(const json_node& node, file_lookup& into) {
  TRY(node.expect_object());
  TRY_SET(const auto type, node["format"].choice<std::string_view>(
                               {{"csv", "csv"}, {"tsv", "tsv"}, {"customJson", "json"}, {"simpleJson", ""}}));
  if (type.empty())
    return {};
  json::value format = node.value();
  format.get_object()["type"] = type;
  TRY_SET(const auto parsed, parse_input_format(json_node(format, node.path())));
  const auto kept = std::make_shared<format_spec>(*parsed);
  into.format = kept;
  auto* const layout = std::get_if<delimited_spec>(&kept->kind);
  if (layout == nullptr) {
    TRY_SET(into.key_field, parse_name(node["keyFieldName"]));
    TRY_SET(into.value_field, parse_name(node["valueFieldName"]));
    return {};
  }
  // Unlike in ingestion, the spec's names count and a header line is passed over.
  if (!layout->columns.empty() && std::exchange(layout->has_header, false))
    layout->skip_rows += layout->skip_rows < INT64_MAX ? 1 : 0;
  if (layout->columns.size() == 1)
    return node["columns"].refuse("give at least two, for the key and the value");
  if (node["keyColumn"].given() != node["valueColumn"].given())
    return node.refuse("give both keyColumn and valueColumn, or neither for the first two columns");
  TRY(parse_lookup_column(node["keyColumn"], *layout, 0, into.key_field));
  return parse_lookup_column(node["valueColumn"], *layout, 1, into.value_field);
}

result<std::optional<std::chrono::milliseconds>> parse_lookup_poll(const json_node& node) {
  TRY_SET(const auto poll, parse_optional_period(node));
  if (!poll || poll->is_zero())
    return std::nullopt;
  const std::chrono::milliseconds length(poll->fixed_ms().value_or(0));
  if (length < lookup_poll_min || length > lookup_poll_max)
    return node.refuse("give from PT0.1S to P365D, or PT0S to read it once");
  return length;
}

result<file_lookup> parse_file_lookup(const json_node& space) {
  file_lookup made;
  TRY(parse_lookup_address(space, made));
  TRY(parse_lookup_format(space["namespaceParseSpec"], made));
  TRY_SET(made.poll_period, parse_lookup_poll(space["pollPeriod"]));
  return made;
}

result<database_lookup> parse_database_lookup(const json_node& space) {
  database_lookup made;
  made.connector = space["connectorConfig"].value();
  TRY_SET(made.table, parse_name(space["table"]));
  TRY_SET(made.key_column, parse_name(space["keyColumn"]));
  TRY_SET(made.value_column, parse_name(space["valueColumn"]));
  TRY_SET(made.filter, space["filter"].text(""));
  TRY_SET(made.time_column, space["tsColumn"].text(""));
  TRY_SET(made.poll_period, parse_lookup_poll(space["pollPeriod"]));
  return made;
}

result<kafka_settings> parse_topic_lookup(const json_node& factory) {
  kafka_settings made{.use_earliest_offset = true, .period = std::chrono::seconds(5)};
  TRY_SET(made.topic, parse_name(factory["kafkaTopic"]));
  TRY_SET(made.consumer_properties, parse_consumer_properties(factory["kafkaProperties"]));
  return made;
}

result<> parse_lookup_kind(const json_node& factory, lookup_spec& into) {
  TRY(factory["injective"].flag(false));
  TRY(factory["firstCacheTimeout"].integer_from(0, 0));
  TRY_SET(const std::string type, factory["type"].text());
  if (type == "map")
    return factory["map"].expect_object();
  if (type == "kafka") {
    TRY_SET(into.kind, parse_topic_lookup(factory));
    return {};
  }
  if (type != "cachedNamespace")
    return factory["type"].refuse("only map, cachedNamespace and kafka are supported", errc::unsupported);
  const json_node space = factory["extractionNamespace"];
  TRY_SET(const std::string space_type, space["type"].text());
  if (space_type == "staticMap")
    return space["map"].expect_object();
  if (space_type == "jdbc") {
    TRY_SET(into.kind, parse_database_lookup(space));
    return {};
  }
  if (space_type != "uri")
    return space["type"].refuse("only uri, jdbc and staticMap are supported", errc::unsupported);
  TRY_SET(into.kind, parse_file_lookup(space));
  return {};
}

}  // namespace

json_node lookup_spec::entries() const {
  const json_node factory = json_node(source)[lookup_factory_key];
  return factory["type"].value() == "map" ? factory["map"] : factory["extractionNamespace"]["map"];
}

result<lookup_spec> parse_lookup_spec(json::value request) {
  lookup_spec made{.source = std::move(request)};
  const json_node root(made.source);
  if (!root[lookup_factory_key].value().is_object())
    return fail(errc::invalid_input,
                R"({} is missing: give an object such as {{"type": "map", "map": {{}}}})",
                lookup_factory_key);
  TRY_SET(made.version, parse_name(root["version"]));
  TRY(parse_lookup_kind(root[lookup_factory_key], made));
  return made;
}

}  // namespace freshet
