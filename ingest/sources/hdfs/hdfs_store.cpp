#include <algorithm>

#include "ingest/sources/file_store.hpp"
#include "ingest/sources/hdfs/hdfs_clusters.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet {
namespace {

class hdfs_store final : public file_store {
public:
  explicit hdfs_store(const settings& config) : allowed_(config.inputs), clusters_(config) {}

  json::object echo() const override { return {{"type", "hdfs"}}; }

  result<stored_file> file(const std::string& location, std::optional<uint64_t> size,
                           const std::stop_token& stop) const override {
    return naming(excerpt(location, 400), describe(location, size, stop));
  }

  result<std::vector<stored_file>> list(const std::string& prefix,
                                        const std::stop_token& stop) const override {
    return naming(excerpt(prefix, 400), walk(prefix, stop));
  }

private:
  struct place {
    hdfs_cluster cluster;
    std::string path;
  };

  result<place> locate(const std::string& text) const {
    TRY_SET(hdfs_location location, hdfs_location::parse(text));
    TRY(location.check(allowed_));
    if (!location.path.starts_with('/'))
      return fail(errc::invalid_input, "it is a relative path: start it with hdfs:// or a slash");
    TRY_SET(hdfs_cluster cluster, clusters_.find(location));
    return place{.cluster = std::move(cluster), .path = std::move(location.path)};
  }

  result<stored_file> describe(const std::string& location, std::optional<uint64_t> size,
                               const std::stop_token& stop) const {
    TRY_SET(const place found, locate(location));
    const std::string path = normal_hdfs_path(found.path);
    if (size)
      return found.cluster.file(path, *size, std::nullopt);
    TRY_SET(const hdfs_status status, found.cluster.client->status(path, stop));
    if (status.folder)
      return fail(errc::not_found, "it is a folder, not a file");
    return found.cluster.file(path, status.size, status);
  }

  result<std::vector<stored_file>> walk(const std::string& prefix, const std::stop_token& stop) const {
    TRY_SET(const place found, locate(prefix));
    const size_t name_at = found.path.rfind('/') + 1;
    std::vector<std::string> folders{normal_hdfs_path(found.path.substr(0, name_at))};
    std::vector<stored_file> files;
    for (size_t next = 0; next < folders.size(); ++next) {
      const std::string start = next == 0 ? found.path.substr(name_at) : "";
      result<std::vector<hdfs_status>> listed = found.cluster.client->list(folders[next], stop);
      if (!listed && listed.error().code == errc::not_found)
        continue;
      TRY_SET(const std::vector<hdfs_status> entries, std::move(listed));
      for (const hdfs_status& entry : entries) {
        if (entry.name.empty() || !entry.name.starts_with(start))
          continue;
        std::string path = hdfs_child(folders[next], entry.name);
        if (entry.folder)
          folders.push_back(std::move(path));
        else
          files.push_back(found.cluster.file(path, entry.size, entry));
      }
      if (files.size() + folders.size() > hdfs_entries_max)
        return fail(errc::over_limit, "it holds more than {} names", hdfs_entries_max);
    }
    std::ranges::sort(files, {}, &stored_file::path);
    return files;
  }

  input_settings allowed_;
  mutable hdfs_clusters clusters_;
};

}  // namespace

result<file_store_ptr> parse_hdfs_store(const json_node& node, const settings& config) {
  if (node["paths"].given())
    return node["paths"].refuse("the table says where its files are: leave it out");
  return std::make_shared<const hdfs_store>(config);
}

}  // namespace freshet
