#include <algorithm>

#include "ingest/sources/file_store.hpp"
#include "ingest/sources/local_files.hpp"

namespace freshet {
namespace {

class local_store final : public file_store {
public:
  explicit local_store(const settings& config) : rules_(config) {}

  json::object echo() const override { return {{"type", "local"}}; }

  result<stored_file> file(const std::string& location, std::optional<uint64_t> /*size*/,
                           const std::stop_token& /*stop*/) const override {
    TRY_SET(const local_path path, path_of(location));
    TRY_SET(const local_path resolved, resolve_local(rules_, path));
    if (is_missing(resolved))
      return fail(errc::not_found, "{}: there is no such file", shown_path(path));
    return local_file_at(path, resolved);
  }

  result<std::vector<stored_file>> list(const std::string& prefix,
                                        const std::stop_token& stop) const override {
    TRY_SET(const local_path path, path_of(prefix));
    const local_path folder = path.has_parent_path() ? path.parent_path() : ".";
    TRY_SET(const local_path resolved, resolve_local(rules_, folder));
    local_listing listing{.rules = rules_, .stop = stop};
    if (!is_missing(resolved))
      TRY(listing.add_folder(folder, "*", path.filename().native()));
    std::ranges::sort(listing.files, {}, &stored_file::name);
    return std::move(listing.files);
  }

private:
  static bool is_missing(const local_path& path) {
    std::error_code ignored;
    return std::filesystem::status(path, ignored).type() == std::filesystem::file_type::not_found;
  }

  static result<local_path> path_of(std::string_view location) {
    for (const std::string_view start : {"file:///", "file://localhost/"})
      if (location.starts_with(start))
        return location.substr(start.size() - 1);
    if (location.starts_with("file:") && !location.starts_with("file://"))
      return location.substr(location.find(':') + 1);
    if (location.contains("://") && !location.starts_with('/'))
      return fail(errc::invalid_input, "{} is not a local path, so give the type of the store that it is in",
                  excerpt(location, 1024));
    return location;
  }

  path_rules rules_;
};

}  // namespace

result<file_store_ptr> parse_local_store(const json_node& /*node*/, const settings& config) {
  return std::make_shared<const local_store>(config);
}

}  // namespace freshet
