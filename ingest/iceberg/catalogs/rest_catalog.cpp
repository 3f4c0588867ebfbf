#include <algorithm>
#include <array>

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/text.hpp"
#include "config/formats/registry_spec.hpp"
#include "ingest/iceberg/catalogs/catalog_web.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet::iceberg {
namespace {

constexpr std::string_view rest_header_prefix = "header.";

std::string rest_escaped(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

/// A prefix may have several segments, and some catalogs give it with escapes already.
std::string rest_escaped_path(std::string_view text) {
  return absl::StrReplaceAll(boost::urls::encode(text, boost::urls::pchars + '/'), {{"%25", "%"}});
}

/// With no slash at the end of its path.
result<web_address> parse_rest_base(const std::string& url, const input_settings& allowed) {
  TRY_SET(web_address base, parse_catalog_url(url, allowed));
  if (!base.query.empty())
    return fail(errc::invalid_input,
                "it has a query: give the warehouse and credentials as catalogProperties");
  base.encoded_path.erase(base.encoded_path.find_last_not_of('/') + 1);
  return base;
}

result<web_address> oauth_address(const web_address& base, const catalog_properties& given,
                                  const input_settings& allowed) {
  std::string url = given.text({"oauth2-server-uri"}, "v1/oauth/tokens");
  if (!url.contains("://"))
    url = base.name() + (url.starts_with('/') ? "" : "/") + url;
  auto address = parse_catalog_url(url, allowed);
  if (!address)
    return given.refuse({"oauth2-server-uri"}, address.error().message);
  return address;
}

result<std::map<std::string, std::string>> rest_headers(const catalog_properties& given) {
  constexpr std::array<std::string_view, 4> reserved{"host", "content-length", "transfer-encoding",
                                                     "accept-encoding"};
  std::map<std::string, std::string> headers;
  for (const auto& [property, value] : given.all()) {
    if (!property.starts_with(rest_header_prefix))
      continue;
    const std::string name = ascii_lower(property.substr(rest_header_prefix.size()));
    if (!is_header_name(name) || has_control_character(value))
      return given.refuse({property}, "give a name of letters, digits and dashes, and a text of one line");
    if (std::ranges::contains(reserved, name))
      return given.refuse({property}, "the client sets this header itself");
    headers[name] = value;
  }
  return headers;
}

/// The calls that load one table. Tokens are not kept, so none can expire.
class rest_session {
public:
  rest_session(web_address base, std::optional<aws_signer> signer, const metadata_access& access)
      : base_(std::move(base)), signer_(std::move(signer)), properties_(access.properties), access_(access) {}

  result<table_document> load(const table_name& name) {
    if (name.table.find_first_not_of('.') == std::string::npos ||
        name.space.find_first_not_of('.') == std::string::npos)
      return fail(errc::invalid_input, "the namespace and the tableName must have more than dots");
    TRY(log_in());
    TRY(configure());
    const std::string separator = rest_escaped_path(properties_.text({"namespace-separator"}, "%1F"));
    const std::string space = rest_escaped(name.space);
    auto answer = get_table(absl::StrReplaceAll(space, {{".", separator}}), name.table);
    // Druid takes a namespace as one level, dots and all.
    if (!answer && answer.error().code == errc::not_found && space.contains('.'))
      if (auto whole = get_table(space, name.table))
        answer = std::move(whole);
    TRY(answer);
    return document_of(*answer);
  }

private:
  result<> log_in() {
    const std::string kind = ascii_lower(properties_.text({"rest.auth.type"}));
    if (kind == "basic")
      basic_ = absl::Base64Escape(properties_.text({"rest.auth.basic.username"}) + ":" +
                                  properties_.text({"rest.auth.basic.password"}));
    uses_token_ = kind != "basic" && kind != "none";
    const std::string credential = properties_.text({"credential"});
    if (!uses_token_ || credential.empty())
      return {};
    TRY_SET(const web_address address, oauth_address(base_, properties_, access_.config.inputs));
    catalog_call call{.origin = address.origin,
                      .target = address.encoded_path + (address.query.empty() ? "" : "?") + address.query,
                      .body = token_form(credential)};
    TRY_SET(call.headers, rest_headers(properties_));
    call.headers["content-type"] = "application/x-www-form-urlencoded";
    const auto answer = call_catalog(call, access_);
    if (!answer)
      return fail(answer.error().code, "the credential gave no token: {}", answer.error().message);
    const std::string token = json_node(*answer)["access_token"].text().value_or("");
    if (token.empty())
      return fail(errc::needs_user, "the answer of {} has no access_token", address.name());
    properties_.set("token", token);
    return {};
  }

  /// A credential is `id:secret`, or a secret alone.
  std::string token_form(std::string_view credential) const {
    const size_t colon = credential.find(':');
    std::string form = fmt::format("grant_type=client_credentials&client_secret={}&scope={}",
                                   rest_escaped(trimmed(credential.substr(colon + 1))),
                                   rest_escaped(properties_.text({"scope"}, "catalog")));
    if (colon != std::string_view::npos)
      form += "&client_id=" + rest_escaped(trimmed(credential.substr(0, colon)));
    for (const std::string_view name : {"audience", "resource"})
      if (const std::string value = properties_.text({name}); !value.empty())
        form += fmt::format("&{}={}", name, rest_escaped(value));
    return form;
  }

  /// The catalog's defaults go under the spec's properties, and its overrides over them.
  result<> configure() {
    const std::string warehouse = properties_.text({"warehouse"});
    TRY_SET(const json::value answer,
            get(warehouse.empty() ? "config" : "config?warehouse=" + rest_escaped(warehouse)));
    const json_node config(answer);
    for (const std::string_view part : {"defaults", "overrides"}) {
      const json_node given = config[part];
      if (!given.value().is_object())
        continue;
      for (const auto& member : given.value().get_object())
        if (part == "overrides" || properties_.text({member.key()}).empty())
          properties_.set(member.key(), given[member.key()].text().value_or(""));
    }
    const std::string moved = config["overrides"]["uri"].text().value_or("");
    auto base = moved.empty() ? base_ : parse_rest_base(moved, access_.config.inputs);
    if (!base)
      return fail(base.error().code, "the catalog overrides its uri, but {}", base.error().message);
    base_ = *std::move(base);
    return {};
  }

  result<json::value> get_table(std::string_view escaped_space, std::string_view table) const {
    std::string prefix = rest_escaped_path(properties_.text({"prefix"}));
    if (!prefix.empty() && !prefix.ends_with('/'))
      prefix += '/';
    return get(fmt::format("{}namespaces/{}/tables/{}", prefix, escaped_space, rest_escaped(table)));
  }

  result<json::value> get(std::string_view resource) const {
    catalog_call call{.origin = base_.origin,
                      .target = fmt::format("{}/v1/{}", base_.encoded_path, resource),
                      .signer = signer_};
    TRY_SET(call.headers, rest_headers(properties_));
    if (const std::string token = properties_.text({"token"}); uses_token_ && !token.empty())
      call.headers["authorization"] = fmt::format("Bearer {}", trimmed(token));
    if (!basic_.empty())
      call.headers["authorization"] = "Basic " + basic_;
    auto answer = call_catalog(call, access_);
    if (!answer)
      answer.error().message = properties_.hidden_in(answer.error().message);
    return answer;
  }

  result<table_document> document_of(json::value& answer) const {
    const json_node loaded(answer);
    if (!loaded["metadata"].value().is_object())
      return fail(errc::needs_user, "the answer of {} has no metadata", base_.name());
    if (loaded["config"]["scan-planning-mode"].text().value_or("") == "server")
      return fail(errc::unsupported, "its scan-planning-mode is server, which is not supported");
    TRY_SET(std::string location,
            loaded["metadata-location"].text(loaded["metadata"]["location"].text().value_or("")));
    return access_.document(std::move(location), std::move(answer.get_object()["metadata"]));
  }

  web_address base_;
  std::optional<aws_signer> signer_;
  catalog_properties properties_;
  const metadata_access& access_;
  std::string basic_;
  bool uses_token_ = true;
};

result<std::optional<aws_signer>> parse_rest_signer(const catalog_fields& fields) {
  const catalog_properties& given = fields.properties;
  TRY_SET(const bool enabled, given.flag({"rest.sigv4-enabled"}, false));
  if (!enabled && !equals_ignoring_case(given.text({"rest.auth.type"}), "sigv4"))
    return std::nullopt;
  std::string service = given.text({"rest.signing-name"}, "execute-api");
  if (!is_header_name(service))
    return given.refuse({"rest.signing-name"}, "give the name of a service, such as glue or s3tables");
  return aws_signer::parse(std::move(service), "rest.", fields);
}

}  // namespace

result<table_finder> parse_rest_catalog(const catalog_fields& fields) {
  const catalog_properties& given = fields.properties;
  const json_node uri = fields.node["catalogUri"];
  if (!uri.value().is_string())
    return uri.refuse("give the catalog's URL, such as https://host/catalog");
  TRY_SET(const web_address base, naming(uri.path(), parse_rest_base(*uri.text(), fields.config.inputs)));
  TRY(given.expect({"rest.auth.type"}, {"none", "basic", "oauth2", "sigv4"},
                   "give none, basic, oauth2 or sigv4"));
  TRY(given.expect({"rest.auth.sigv4.delegate-auth-type"}, {"none", "oauth2"}, "give none or oauth2"));
  TRY(given.expect({"rest.client.proxy.hostname"}, {}, "catalogs are reached through no proxy"));
  TRY(given.expect({"rest.client.tls.configurer-impl"}, {}, "the system's authorities are trusted"));
  TRY(oauth_address(base, given, fields.config.inputs));
  TRY(rest_headers(given));
  TRY_SET(const auto signer, parse_rest_signer(fields));
  return [base, signer](const table_name& name, const metadata_access& access) {
    return rest_session(base, signer, access).load(name);
  };
}

}  // namespace freshet::iceberg
