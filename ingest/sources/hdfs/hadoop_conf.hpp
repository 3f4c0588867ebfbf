#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "config/source_settings.hpp"

namespace freshet {

/// The properties in Hadoop's XML files. Values may be secrets, so no error shows one.
class hadoop_conf {
public:
  using property_map = std::map<std::string, std::string, std::less<>>;

  explicit hadoop_conf(property_map properties = {}) : properties_(std::move(properties)) {}

  /// Those of `files` that are in the settings' folder, or else in `HADOOP_CONF_DIR` or under `HADOOP_HOME`.
  /// A later value replaces an earlier one that is not `final`. With no folder, there are no properties.
  static result<hadoop_conf> read(const hadoop_settings& given,
                                  const std::vector<std::string>& files = {"core-site.xml", "hdfs-site.xml"});

  /// Trimmed, and with `${property}` and `${env.NAME}` replaced. It is empty if there is none.
  result<std::string> get(std::string_view name) const;
  /// The items of a value that has commas.
  result<std::vector<std::string>> get_list(std::string_view name) const;
  std::vector<std::string> names_from(std::string_view prefix) const;

private:
  result<std::string> variable(std::string_view name) const;

  property_map properties_;
};

/// Who reads where there is no Kerberos: the settings' user, `HADOOP_USER_NAME`, or the server's account.
std::string hadoop_user(const hadoop_settings& given);

}  // namespace freshet
