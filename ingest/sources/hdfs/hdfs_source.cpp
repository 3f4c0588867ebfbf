#include <set>

#include "ingest/sources/file_sources.hpp"
#include "ingest/sources/hdfs/hdfs_clusters.hpp"
#include "ingest/sources/hdfs/hdfs_pattern.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet {
namespace {

constexpr size_t hdfs_paths_max = 100'000;

bool is_hidden_in_hadoop(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with('_') || name.starts_with('.');
}

struct hdfs_match {
  std::string path;
  std::optional<hdfs_status> status;  ///< Without it, the path may not exist.
};

/// Expands paths as Hadoop's FileInputFormat does.
class hdfs_listing {
public:
  hdfs_listing(const settings& config, std::stop_token stop) : clusters_(config), stop_(std::move(stop)) {}

  result<> add(const hdfs_location& location) {
    TRY_SET(cluster_, clusters_.find(location));
    TRY_SET(const std::vector<hdfs_pattern> patterns, hdfs_pattern::parse(location.path));
    bool found = false;
    bool hidden = false;
    for (const hdfs_pattern& pattern : patterns) {
      TRY_SET(const std::vector<hdfs_match> matches, match(pattern));
      for (const hdfs_match& one : matches) {
        (is_hidden_in_hadoop(one.path) ? hidden : found) = true;
        if (!is_hidden_in_hadoop(one.path))
          TRY(add_file_or_folder(one.path, *one.status));
      }
    }
    if (!found)
      return fail(errc::not_found, "{}",
                  hidden ? "it matches only names that start with _ or a dot, which Hadoop hides"
                         : "it does not exist, or matches no file");
    return {};
  }

  std::vector<stored_file> files;

private:
  /// Each has its status.
  result<std::vector<hdfs_match>> match(const hdfs_pattern& pattern) {
    TRY_SET(const std::string start, pattern.absolute ? "/" : cluster_.client->home_folder(stop_));
    std::vector<hdfs_match> matches{{.path = start}};
    for (const hdfs_step& step : pattern.steps) {
      TRY_SET(matches, descend(matches, step));
    }
    for (hdfs_match& one : matches) {
      if (one.status)
        continue;
      if (result<hdfs_status> status = cluster_.client->status(one.path, stop_))
        one.status = *std::move(status);
      else if (status.error().code != errc::not_found)
        return std::unexpected(status.error());
    }
    std::erase_if(matches, [](const hdfs_match& one) { return !one.status; });
    return matches;
  }

  result<std::vector<hdfs_match>> descend(const std::vector<hdfs_match>& parents, const hdfs_step& step) {
    std::vector<hdfs_match> matches;
    for (const hdfs_match& parent : parents) {
      if (parent.status && !parent.status->folder)
        continue;
      if (!step.glob) {
        matches.push_back({.path = normal_hdfs_path(hdfs_child(parent.path, step.name))});
        continue;
      }
      result<std::vector<hdfs_status>> listed = list(parent.path);
      if (!listed && listed.error().code == errc::not_found)
        continue;
      TRY_SET(const std::vector<hdfs_status> entries, std::move(listed));
      for (const hdfs_status& entry : entries)
        if (!entry.name.empty() && step.glob->matches(entry.name))
          matches.push_back({.path = hdfs_child(parent.path, entry.name), .status = entry});
    }
    return matches;
  }

  result<> add_file_or_folder(const std::string& path, const hdfs_status& status) {
    if (!status.folder) {
      add_file(path, status);
      return {};
    }
    TRY_SET(const std::vector<hdfs_status> entries, list(path));
    for (const hdfs_status& entry : entries)
      if (!entry.folder && !is_hidden_in_hadoop(entry.name))
        add_file(hdfs_child(path, entry.name), entry);
    return {};
  }

  void add_file(const std::string& path, const hdfs_status& status) {
    if (status.size > 0 && met_.emplace(cluster_.client.get(), path).second)
      files.push_back(cluster_.file(path, status.size, status));
  }

  result<std::vector<hdfs_status>> list(const std::string& folder) {
    TRY_SET(std::vector<hdfs_status> entries, cluster_.client->list(folder, stop_));
    listed_ += entries.size();
    if (listed_ > hdfs_entries_max)
      return fail(errc::over_limit, "the source's folders hold more than {} names: load them in parts",
                  hdfs_entries_max);
    return entries;
  }

  hdfs_clusters clusters_;
  std::stop_token stop_;
  hdfs_cluster cluster_;  ///< Of the location that is being added.
  std::set<std::pair<const webhdfs_client*, std::string>> met_;
  size_t listed_ = 0;
};

class hdfs_source final : public file_list_source {
public:
  explicit hdfs_source(settings config) : file_list_source({{"type", "hdfs"}}), config_(std::move(config)) {}

  result<> parse(const json_node& node) {
    const json_node given = node["paths"];
    std::vector<json_node> lists{given};
    if (given.value().is_array()) {
      TRY_SET(lists, given.elements());
    }
    if (lists.empty() || !given.given())
      return given.refuse("give a path such as hdfs://namenode:8020/data/*.json, or a list of them");
    for (const json_node& list : lists) {
      if (!list.value().is_string())
        return list.refuse("give a path as text");
      for (std::string& path : split_hdfs_paths(list.value().get_string()))
        TRY(add_path(std::move(path), list));
    }
    echoed()["paths"] = given.value().is_array() ? given.value() : json::value_from(paths_);
    return take_system_fields(node);
  }

  result<batch_input_ptr> open(const input_request& request) const override {
    hdfs_listing listing(config_, request.stop);
    for (const std::string& path : paths_) {
      TRY_SET(const hdfs_location location, hdfs_location::parse(path));
      TRY(naming(excerpt(path, 400), listing.add(location)));
    }
    return read(std::move(listing.files), request);
  }

private:
  result<> add_path(std::string path, const json_node& list) {
    if (paths_.size() == hdfs_paths_max)
      return fail(errc::over_limit, "{} goes past {} paths: use folders or wildcards", list.path(),
                  hdfs_paths_max);
    if (const result<> checked = check_path(path); !checked)  // What precedes an @ may be a password.
      return fail(checked.error().code, "{} has the path '{}': {}", list.path(),
                  excerpt(path.contains('@') ? "…" + path.substr(path.rfind('@')) : path),
                  checked.error().message);
    paths_.push_back(std::move(path));
    return {};
  }

  result<> check_path(const std::string& path) const {
    TRY_SET(const hdfs_location location, hdfs_location::parse(path));
    TRY(location.check(config_.inputs));
    TRY(hdfs_pattern::parse(location.path));
    return {};
  }

  settings config_;
  std::vector<std::string> paths_;
};

}  // namespace

result<input_source_ptr> parse_hdfs_source(const json_node& node, const settings& config) {
  auto source = std::make_shared<hdfs_source>(config);
  TRY(source->parse(node));
  return source;
}

}  // namespace freshet
