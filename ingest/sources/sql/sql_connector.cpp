#include "ingest/sources/sql/sql_connector.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "config/consumer_properties.hpp"
#include "ingest/sources/input_rules.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/secrets.hpp"

namespace freshet {
namespace {

constexpr std::chrono::milliseconds sql_patience_max = std::chrono::days(7);
/// They tune a Java driver, and change no row here.
constexpr auto idle_jdbc_parameters = std::to_array<std::string_view>(
    {"autoreconnect", "cacheprepstmts", "characterencoding", "defaultfetchsize", "defaultrowfetchsize",
     "preparethreshold", "rewritebatchedstatements", "tcpkeepalive", "usecursorfetch", "useserverprepstmts",
     "useunicode"});

/// A URL's parameters, by their names in lower case. What is never taken is not supported.
class jdbc_parameters {
public:
  result<> add(const jdbc_parameter& given, const input_settings& allowed) {
    const std::string name = ascii_lower(given.name);
    if (!matches_any(allowed.jdbc_properties, name))
      return fail(errc::invalid_input,
                  "it has the parameter {}, which the server's --input-jdbc-properties does not allow",
                  excerpt(given.name));
    // A name alone turns a switch on.
    values_[name] = given.value.empty() && name == "ssl" ? "true" : given.value;
    if (!std::ranges::contains(idle_jdbc_parameters, name))
      untaken_[name] = given.name;
    return {};
  }

  json_node take(std::string_view name) {
    const std::string lower = ascii_lower(name);
    untaken_.erase(lower);
    return json_node(values_[lower], fmt::format("its parameter {}", name));
  }

  result<> refuse_the_rest() const {
    if (!untaken_.empty())
      return fail(errc::unsupported, "its parameter {} is not supported for this database: leave it out",
                  excerpt(untaken_.begin()->second));
    return {};
  }

private:
  std::map<std::string, json::value> values_;
  std::map<std::string, std::string> untaken_;
};

/// The mode that the drivers' older switches stand for.
result<sql_tls> tls_of_switches(jdbc_parameters& given, jdbc_driver driver) {
  using enum sql_tls;
  const json_node use = given.take("useSSL");
  const json_node ssl = given.take("ssl");
  TRY_SET(const bool used, use.flag(true));
  TRY_SET(const bool asked, ssl.flag(false));
  TRY_SET(const bool verified, given.take("verifyServerCertificate").flag(false));
  TRY_SET(const bool trusted, given.take("trustServerCertificate").flag(false));
  if (asked || (used && use.given() && driver == jdbc_driver::mariadb))
    return trusted || driver == jdbc_driver::mysql ? (verified ? verify_ca : require) : verify_full;
  if (!used)
    return disable;
  return verified ? verify_ca : prefer;
}

result<> take_tls_parameters(jdbc_parameters& given, const settings& config, sql_connector& into) {
  using enum sql_tls;
  TRY_SET(const sql_tls usual, tls_of_switches(given, into.driver));
  TRY_SET(into.tls, given.take("sslmode").choice<sql_tls>({{"disable", disable},
                                                           {"disabled", disable},
                                                           {"allow", allow},
                                                           {"prefer", prefer},
                                                           {"preferred", prefer},
                                                           {"require", require},
                                                           {"required", require},
                                                           {"trust", require},
                                                           {"verify-ca", verify_ca},
                                                           {"verify_ca", verify_ca},
                                                           {"verify-full", verify_full},
                                                           {"verify_identity", verify_full}},
                                                          usual));
  const json_node demand = given.take("requireSSL");
  TRY_SET(const bool demanded, demand.flag(false));
  if (demanded && into.tls == disable)
    return demand.refuse("another parameter turns TLS off");
  into.tls = std::max(into.tls, demanded ? require : disable);

  const json_node file = given.take(into.driver == jdbc_driver::postgresql ? "sslrootcert" : "serverSslCert");
  if (!file.given())
    return {};
  if (into.tls < require)
    return file.refuse("give sslmode=verify-ca or sslmode=verify-full with it");
  into.tls = std::max(into.tls, verify_ca);
  TRY_SET(into.authorities_file, file.text());
  if (into.driver != jdbc_driver::postgresql || into.authorities_file != "system") {
    TRY_SET(into.authorities_file, file.blame(path_rules(config).resolve(into.authorities_file)));
  }
  return {};
}

/// Zero, which drivers take for no limit, stands for the longest.
result<> take_jdbc_timeout(const json_node& node, jdbc_driver driver, std::chrono::milliseconds& into) {
  if (!node.given())
    return {};
  TRY_SET(const int64_t count, node.integer_from(0));
  const std::chrono::milliseconds unit(driver == jdbc_driver::postgresql ? 1000 : 1);
  into = count == 0 || count > sql_patience_max / unit ? sql_patience_max : count * unit;
  return {};
}

result<> take_postgres_parameters(jdbc_parameters& given, sql_connector& into) {
  TRY_SET(into.search_path, given.take("currentSchema").text(""));
  TRY_SET(into.libpq_options["application_name"], given.take("ApplicationName").text("freshet"));
  TRY_SET(into.libpq_options["options"], given.take("options").text(""));
  TRY_SET(into.libpq_options["target_session_attrs"],
          given.take("targetServerType")
              .choice<std::string_view>({{"any", "any"},
                                         {"primary", "read-write"},
                                         {"master", "read-write"},
                                         {"secondary", "read-only"}},
                                        "any"));
  return {};
}

result<> take_mysql_parameters(jdbc_parameters& given, sql_connector& into) {
  TRY_SET(into.tiny_is_flag, given.take("tinyInt1isBit").flag(true));
  TRY_SET(into.zero_date_is_null,
          given.take("zeroDateTimeBehavior")
              .choice<bool>({{"CONVERT_TO_NULL", true}, {"convertToNull", true}}, false));
  // These may only say what holds anyway.
  TRY(given.take("allowPublicKeyRetrieval").choice<bool>({{"true", true}}, true));
  for (const char* const name : {"serverTimezone", "connectionTimeZone"})
    TRY(given.take(name).choice<bool>({{"UTC", true}, {"GMT", true}, {"Etc/UTC", true}}, true));
  return {};
}

result<> apply_jdbc_url(std::string_view text, const settings& config, sql_connector& into) {
  TRY_SET(jdbc_url url, jdbc_url::parse(text));
  for (const jdbc_host& host : url.hosts)
    TRY(check_host(config.inputs, host.bracketed(), std::to_string(host.port)));
  into.driver = url.driver;
  into.hosts = std::move(url.hosts);
  into.database = std::move(url.database);
  jdbc_parameters given;
  for (const jdbc_parameter& parameter : url.parameters)
    TRY(given.add(parameter, config.inputs));
  TRY_SET(into.user, given.take("user").text(into.user));
  TRY_SET(into.password, given.take("password").text(into.password));
  TRY(take_tls_parameters(given, config, into));
  TRY(take_jdbc_timeout(given.take("connectTimeout"), into.driver, into.connect_patience));
  TRY(take_jdbc_timeout(given.take("socketTimeout"), into.driver, into.read_patience));
  TRY(into.driver == jdbc_driver::postgresql ? take_postgres_parameters(given, into)
                                             : take_mysql_parameters(given, into));
  return given.refuse_the_rest();
}

}  // namespace

result<sql_connector> parse_sql_connector(const json_node& node, const settings& config) {
  const json_node uri = node["connectURI"];
  if (!uri.value().is_string())
    return fail(errc::invalid_input, "{} must be a URL such as jdbc:postgresql://host:5432/database",
                uri.path());
  TRY(refuse_mask(uri));
  sql_connector made{.link_local = config.inputs.link_local};
  TRY_SET(made.user, node["user"].text(""));
  if (node["password"].given()) {
    TRY_SET(made.password, parse_secret(node["password"], config.inputs));
  }
  if (made.user.contains('\0') || made.password.contains('\0'))
    return fail(errc::invalid_input, "{} has a zero byte in its user or password", node.path());
  TRY(naming(uri.path(), apply_jdbc_url(uri.value().get_string(), config, made)));
  return made;
}

}  // namespace freshet
