#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <variant>

#include "config/supervisor_spec.hpp"

namespace freshet {

inline constexpr std::string_view lookup_factory_key = "lookupExtractorFactory";

/// The types `map` and `staticMap`, whose entries are in the spec.
struct inline_lookup {};

/// The namespace `uri`.
struct file_lookup {
  /// A local path, or else a URL, which may hold secrets.
  std::string address;
  bool local = true;
  /// With `uriPrefix`: the newest file of the folder whose whole name matches is read.
  std::optional<std::string> name_pattern;
  /// Null for `simpleJson`.
  std::shared_ptr<const format_spec> format;
  std::string key_field;
  std::string value_field;
  /// Without it, the file is read once.
  std::optional<std::chrono::milliseconds> poll_period;
};

/// The namespace `jdbc`. Its names and its filter are SQL, and go into the queries as they are written.
struct database_lookup {
  /// The `connectorConfig`, with its secrets. The feed checks it.
  json::value connector;
  std::string table;
  std::string key_column;
  std::string value_column;
  // Each is empty if there is none.
  std::string filter;
  std::string time_column;
  /// Without it, the table is read once.
  std::optional<std::chrono::milliseconds> poll_period;
};

/// A lookup's spec, checked.
struct lookup_spec {
  std::string version;
  /// An error stands for a stored spec that no longer passes its checks.
  std::variant<inline_lookup, file_lookup, database_lookup, kafka_settings, error> kind;
  /// The request as it came, secrets included. This is what is stored.
  json::value source;

  bool is_inline() const { return std::holds_alternative<inline_lookup>(kind); }
  /// The entries of an inline one.
  json_node entries() const;
};

using lookup_spec_ptr = std::shared_ptr<const lookup_spec>;

result<lookup_spec> parse_lookup_spec(json::value request);

/// The request, with its secrets masked.
json::value echo(const lookup_spec& spec);

/// Puts back the secrets that `echo` masked, if they go to the same address as in `stored`, which may be
/// null.
result<> unmask_lookup(json::value& submitted, const lookup_spec* stored);

}  // namespace freshet
