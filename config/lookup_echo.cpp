#include <array>
#include <system_error>

#include "config/consumer_properties.hpp"
#include "config/lookup_spec.hpp"
#include "config/masked_address.hpp"

namespace freshet {
namespace {

constexpr std::string_view lookup_properties_pointer = "/lookupExtractorFactory/kafkaProperties";
constexpr std::string_view lookup_connector_pointer =
    "/lookupExtractorFactory/extractionNamespace/connectorConfig";
constexpr auto lookup_uri_pointers =
    std::to_array<std::string_view>({"/lookupExtractorFactory/extractionNamespace/uri",
                                     "/lookupExtractorFactory/extractionNamespace/uriPrefix"});

/// Null if there is nothing there.
template <class Value>
Value* part_of_lookup(Value& spec, std::string_view pointer) {
  std::error_code absent;
  return spec.find_pointer(pointer, absent);
}

result<> unmask_lookup_properties(json::value& properties, const lookup_spec* stored) {
  const json::value nothing;
  const json_node known =
      json_node(stored != nullptr ? stored->source : nothing)[lookup_factory_key]["kafkaProperties"];
  const std::string path = fmt::format("{}.kafkaProperties", lookup_factory_key);
  TRY_SET(const bool restored, restore_secrets(properties, known, path));
  if (!restored)
    return {};
  TRY_SET(auto now, parse_consumer_properties(json_node(properties, path)));
  TRY_SET(auto before, parse_consumer_properties(known));
  if (now["bootstrap.servers"] != before["bootstrap.servers"])
    return fail(errc::invalid_input,
                "{} has masked secrets, but bootstrap.servers differs from the stored spec: give the real "
                "secrets for the new address",
                path);
  return {};
}

result<> unmask_lookup_connector(json::value& connector, const lookup_spec* stored) {
  if (!connector.is_object() || !json_text(connector).contains(secret_mask))
    return {};
  const auto* known = stored != nullptr ? part_of_lookup(stored->source, lookup_connector_pointer) : nullptr;
  const json::value shown = known != nullptr ? masked_connector(*known) : json::value();
  json::value& uri = connector.get_object()["connectURI"];
  if (known == nullptr || json_node(shown)["connectURI"].value() != uri)
    return fail(errc::invalid_input,
                "connectorConfig has masked secrets, and its connectURI is not that of the stored spec: give "
                "the real secrets");
  uri = json_node(*known)["connectURI"].value();
  TRY(restore_secrets(connector, json_node(*known), "connectorConfig"));
  return {};
}

}  // namespace

json::value echo(const lookup_spec& spec) {
  json::value shown = spec.source;
  if (auto* properties = part_of_lookup(shown, lookup_properties_pointer))
    *properties = with_secrets_masked(*properties);
  if (auto* connector = part_of_lookup(shown, lookup_connector_pointer))
    *connector = masked_connector(*connector);
  for (const std::string_view pointer : lookup_uri_pointers)
    if (auto* uri = part_of_lookup(shown, pointer))
      *uri = masked_address(*uri);
  return shown;
}

result<> unmask_lookup(json::value& submitted, const lookup_spec* stored) {
  if (auto* properties = part_of_lookup(submitted, lookup_properties_pointer))
    TRY(unmask_lookup_properties(*properties, stored));
  if (auto* connector = part_of_lookup(submitted, lookup_connector_pointer))
    TRY(unmask_lookup_connector(*connector, stored));
  auto* uri = part_of_lookup(submitted, lookup_uri_pointers.front());
  if (uri == nullptr || !uri->is_string() || !std::string_view(uri->get_string()).contains(secret_mask))
    return {};
  const auto* known =
      stored != nullptr ? part_of_lookup(stored->source, lookup_uri_pointers.front()) : nullptr;
  if (known == nullptr || masked_address(*known) != *uri)
    return fail(errc::invalid_input, "the uri is masked, and is not that of the stored spec: give it whole");
  *uri = *known;
  return {};
}

}  // namespace freshet
