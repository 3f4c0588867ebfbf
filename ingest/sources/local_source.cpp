#include "ingest/sources/file_sources.hpp"
#include "ingest/sources/local_files.hpp"

namespace freshet {
namespace {

class local_source final : public file_list_source {
public:
  explicit local_source(const settings& config) : file_list_source({{"type", "local"}}), rules_(config) {}

  result<> parse(const json_node& node) {
    TRY_SET(folder_, node["baseDir"].optional_text());
    TRY_SET(filter_, node["filter"].optional_text());
    TRY_SET(const std::vector<json_node> files, node["files"].elements());
    if (!folder_ && files.empty())
      return node["baseDir"].refuse("give baseDir and a filter, or files");
    if (folder_ && filter_.value_or("").empty())
      return node["filter"].refuse("baseDir needs a pattern of file names, such as *.json or *");
    if (folder_)
      TRY(node["baseDir"].blame(rules_.resolve(*folder_)));
    for (const json_node& file : files) {
      TRY_SET(std::string path, file.text());
      TRY(file.blame(rules_.resolve(path)));
      files_.push_back(std::move(path));
    }
    if (folder_)
      echoed()["baseDir"] = *folder_;
    if (filter_)
      echoed()["filter"] = *filter_;
    if (!files_.empty())
      echoed()["files"] = json::value_from(files_);
    return take_system_fields(node);
  }

  result<batch_input_ptr> open(const input_request& request) const override {
    local_listing listing{.rules = rules_, .stop = request.stop};
    if (folder_ && filter_)
      TRY(listing.add_folder(*folder_, *filter_));
    for (const std::string& path : files_)
      TRY(listing.add_file(path, false));
    return read(std::move(listing.files), request);
  }

private:
  path_rules rules_;
  std::optional<std::string> folder_;
  std::optional<std::string> filter_;
  std::vector<std::string> files_;
};

}  // namespace

result<input_source_ptr> parse_local_source(const json_node& node, const settings& config) {
  auto source = std::make_shared<local_source>(config);
  TRY(source->parse(node));
  return source;
}

}  // namespace freshet
