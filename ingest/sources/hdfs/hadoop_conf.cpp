#include "ingest/sources/hdfs/hadoop_conf.hpp"

#include <array>
#include <cstdlib>
#include <ranges>
#include <set>

#include <pugixml.hpp>
#include <pwd.h>
#include <unistd.h>

#include "base/text.hpp"
#include "ingest/sources/server_variables.hpp"

namespace freshet {
namespace {

constexpr uintmax_t hadoop_file_bytes_max = 16 << 20;
constexpr int hadoop_files_max = 100;
constexpr int hadoop_variables_max = 100;

std::string_view local_xml_name(const pugi::xml_node& element) {
  const std::string_view name = element.name();
  return name.substr(name.find(':') + 1);
}

/// A part of a property is an element, whose text comments may divide, or an attribute.
std::string hadoop_property_part(const pugi::xml_node& property, const char* part) {
  std::string text;
  for (const pugi::xml_node& piece : property.child(part).children())
    text += piece.value();
  return std::string(trimmed(text.empty() ? property.attribute(part).value() : text));
}

struct hadoop_file_reader {
  result<> read(const std::filesystem::path& file) {
    if (++files_read > hadoop_files_max)
      return fail(errc::over_limit, "Hadoop's files include more than {} others, or each other, at {}",
                  hadoop_files_max, file.native());
    std::error_code problem;
    if (std::filesystem::file_size(file, problem) > hadoop_file_bytes_max)
      return fail(
          errc::needs_user, "{} cannot be read: {}", file.native(),
          problem ? problem.message() : fmt::format("it is over {} MiB", hadoop_file_bytes_max >> 20));
    pugi::xml_document document;
    const auto parsed = document.load_file(file.c_str(), pugi::parse_default | pugi::parse_doctype);
    if (!parsed)
      return fail(errc::needs_user, "{} cannot be read as XML, at byte {}: {}", file.native(), parsed.offset,
                  parsed.description());
    for (const pugi::xml_node& node : document.children())
      if (node.type() == pugi::node_doctype && std::string_view(node.value()).contains("<!ENTITY"))
        return fail(errc::unsupported, "{} declares XML entities: use xi:include or ${{name}}",
                    file.native());
    return read_children(document, file, 0);
  }

  result<> read_children(const pugi::xml_node& parent, const std::filesystem::path& file, size_t depth) {
    if (depth > hadoop_files_max)
      return fail(errc::over_limit, "{} nests more than {} deep", file.native(), hadoop_files_max);
    for (const pugi::xml_node& element : parent.children()) {
      const std::string_view kind = local_xml_name(element);
      if (kind == "property")
        add(element);
      else if (kind == "configuration")
        TRY(read_children(element, file, depth + 1));
      else if (kind == "include")
        TRY(include(element, file, depth + 1));
    }
    return {};
  }

  result<> include(const pugi::xml_node& element, const std::filesystem::path& file, size_t depth) {
    std::string_view target = element.attribute("href").value();
    if (target.starts_with("file:"))
      target.remove_prefix(5);
    else if (target.contains("://"))
      return fail(errc::unsupported, "{} has an xi:include of a URL: include a file", file.native());
    const std::filesystem::path included = file.parent_path() / target;
    const pugi::xml_node fallback =
        element.find_child([](const pugi::xml_node& child) { return local_xml_name(child) == "fallback"; });
    std::error_code ignored;
    return fallback && !std::filesystem::exists(included, ignored) ? read_children(fallback, file, depth)
                                                                   : read(included);
  }

  void add(const pugi::xml_node& property) {
    const std::string name = hadoop_property_part(property, "name");
    if (final_names.contains(name))
      return;
    if (std::string value = hadoop_property_part(property, "value"); !value.empty())
      properties[name] = std::move(value);
    if (hadoop_property_part(property, "final") == "true")
      final_names.insert(name);
  }

  hadoop_conf::property_map properties;
  std::set<std::string> final_names;
  int files_read = 0;
};

}  // namespace

std::string hadoop_user(const hadoop_settings& given) {
  if (std::string name = given.user.empty() ? server_variable({"HADOOP_USER_NAME"}) : given.user;
      !name.empty())
    return name;
  passwd account{};
  passwd* found = nullptr;
  std::array<char, 4096> room{};
  getpwuid_r(geteuid(), &account, room.data(), room.size(), &found);
  return found != nullptr ? account.pw_name : "freshet";
}

result<hadoop_conf> hadoop_conf::read(const hadoop_settings& given, const std::vector<std::string>& files) {
  std::filesystem::path folder =
      given.conf_dir.empty() ? server_variable({"HADOOP_CONF_DIR"}) : given.conf_dir;
  std::error_code ignored;
  if (!folder.empty() && !std::filesystem::is_directory(folder, ignored))
    return fail(errc::needs_user, "{} is {}, which is not a folder",
                given.conf_dir.empty() ? "HADOOP_CONF_DIR" : "--hadoop-conf-dir", folder.native());
  if (const std::string home = server_variable({"HADOOP_HOME"}); folder.empty() && !home.empty())
    folder = home + "/etc/hadoop";
  hadoop_file_reader reader;
  for (const std::string& name : files) {
    std::error_code problem;
    if (!folder.empty() && (std::filesystem::exists(folder / name, problem) || problem))
      TRY(reader.read(folder / name));
  }
  return hadoop_conf(std::move(reader.properties));
}

result<std::string> hadoop_conf::get(std::string_view name) const {
  const auto found = properties_.find(name);
  std::string value = found != properties_.end() ? found->second : "";
  // The last opening is an innermost one, so a variable's name may hold another.
  for (int replaced = 0; replaced <= hadoop_variables_max; ++replaced) {
    const size_t start = value.rfind("${");
    const size_t end = value.find('}', start);
    if (end == std::string::npos)
      return value;
    const result<std::string> text = variable(std::string_view(value).substr(start + 2, end - start - 2));
    if (!text)
      return fail(errc::needs_user, "{} in Hadoop's files {}", excerpt(name), text.error().message);
    value.replace(start, end + 1 - start, *text);
  }
  return fail(errc::over_limit, "{} in Hadoop's files has more than {} variables, or refers to itself",
              excerpt(name), hadoop_variables_max);
}

result<std::string> hadoop_conf::variable(std::string_view name) const {
  if (name.starts_with("env.")) {
    // `NAME-text` gives the text if the variable is not set, and `NAME:-text` also if it is empty.
    const size_t dash = name.find('-');
    const std::string_view head = name.substr(0, dash).substr(4);
    const bool or_empty = head.ends_with(':');
    const char* const value = std::getenv(std::string(head.substr(0, head.size() - or_empty)).c_str());
    if (value != nullptr && (*value != '\0' || !or_empty))
      return value;
    if (dash != std::string_view::npos)
      return std::string(name.substr(dash + 1));
  }
  if (const auto found = properties_.find(name); found != properties_.end())
    return found->second;
  return fail(errc::needs_user, "refers to ${{{}}}, which is not set", excerpt(name));
}

result<std::vector<std::string>> hadoop_conf::get_list(std::string_view name) const {
  TRY_SET(const std::string value, get(name));
  std::vector<std::string> items;
  for (const auto part : std::views::split(value, ','))
    if (const std::string_view item = trimmed(std::string_view(part)); !item.empty())
      items.emplace_back(item);
  return items;
}

std::vector<std::string> hadoop_conf::names_from(std::string_view prefix) const {
  std::vector<std::string> names;
  for (auto next = properties_.lower_bound(prefix);
       next != properties_.end() && next->first.starts_with(prefix); ++next)
    names.push_back(next->first);
  return names;
}

}  // namespace freshet
