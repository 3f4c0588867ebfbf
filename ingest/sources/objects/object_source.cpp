#include <algorithm>

#include <boost/url/pct_string_view.hpp>

#include "base/text.hpp"
#include "config/spec_fields.hpp"
#include "ingest/sources/file_sources.hpp"
#include "ingest/sources/objects/glob.hpp"
#include "ingest/sources/objects/object_store.hpp"
#include "ingest/sources/remote/waiting_jobs.hpp"

namespace freshet {
namespace {

constexpr size_t object_locations_max = 100'000;
constexpr size_t object_lookups_max = 16;  ///< At once.

/// The location in a URI. An error shows no URI that may hold a password or a signature.
result<std::string> parse_object_uri(const json_node& node, std::string_view scheme) {
  TRY_SET(const std::string uri, node.text());
  const result<object_name> name = split_location(uri, {scheme});
  if (uri.find_first_of("?#") != std::string::npos)
    return fail(errc::invalid_input, "{} has a query or a fragment: in a key, write ? as %3F and # as %23",
                node.path());
  if (uri.substr(0, uri.find('/', uri.find("//") + 2)).contains('@'))
    return fail(errc::invalid_input, "{} has a user before its bucket: write {}://bucket/key", node.path(),
                scheme);
  TRY(node.blame(name));
  const auto escaped = boost::urls::make_pct_string_view(name->key);
  if (!escaped)
    return node.refuse("a % must start an escape: write the sign itself as %25");
  return fmt::format("{}://{}/{}", scheme, name->bucket, escaped->decode());
}

/// As in Druid, one slash after the bucket and one before the path are dropped.
result<std::string> parse_bucket_and_path(const json_node& node, std::string_view scheme) {
  TRY(node.expect_object());
  TRY_SET(std::string bucket, parse_name(node["bucket"]));
  TRY_SET(const std::string path, parse_name(node["path"]));
  if (bucket.ends_with('/'))
    bucket.pop_back();
  if (bucket.contains('/'))
    return node["bucket"].refuse("give the name alone, and the rest in path");
  return fmt::format("{}://{}/{}", scheme, bucket, path.substr(path.starts_with('/') ? 1 : 0));
}

/// The files, in order. The first failure stops the other look-ups.
result<std::vector<stored_file>> look_up_objects(const file_store& store,
                                                 const std::vector<std::string>& locations,
                                                 const std::stop_token& stop) {
  std::vector<stored_file> files(locations.size());
  const auto look_up = [&](size_t place, const std::stop_token& ending) -> result<> {
    TRY_SET(files[place], store.file(locations[place], std::nullopt, ending));
    return {};
  };
  TRY(run_waiting_jobs(files.size(), stop, look_up, object_lookups_max));
  return files;
}

class object_source final : public file_list_source {
public:
  result<> parse(const json_node& node, const settings& config) {
    TRY_SET(const file_store_ptr store, parse_file_store(node, config));
    store_ = std::dynamic_pointer_cast<const object_store>(store);
    ENSURE(store_);
    echoed() = store_->echo();
    TRY(parse_glob(node));
    TRY(parse_locations(node));
    return take_system_fields(node);
  }

  result<batch_input_ptr> open(const input_request& request) const override {
    TRY_SET(std::vector<stored_file> files,
            prefixed_ ? list(request.stop) : look_up_objects(*store_, locations_, request.stop));
    return read(std::move(files), request);
  }

private:
  bool takes(std::string_view key) const { return !glob_ || glob_->matches(key); }

  result<> parse_glob(const json_node& node) {
    if (node["filter"].given())
      return node["filter"].refuse("objects are chosen by objectGlob, such as **.json");
    TRY_SET(const std::string pattern, node["objectGlob"].text(""));
    if (trimmed(pattern).empty())
      return {};
    TRY_SET(glob_, node["objectGlob"].blame(path_glob::parse(pattern)));
    echoed()["objectGlob"] = pattern;
    return {};
  }

  static result<std::string_view> choose_form(const json_node& node) {
    std::vector<std::string_view> given;
    for (const std::string_view field : {"uris", "prefixes", "objects"}) {
      const json_node list = node[field];
      const json::array* const items = list.value().if_array();
      if (list.given() && (items == nullptr || items->size() > object_locations_max))
        return fail(errc::invalid_input, "{} must be a list of at most {}", list.path(),
                    object_locations_max);
      if (items != nullptr && !items->empty())
        given.push_back(field);
    }
    if (given.size() != 1)
      return fail(errc::invalid_input, "{} must have exactly one of uris, prefixes and objects", node.path());
    return given.front();
  }

  result<> parse_locations(const json_node& node) {
    TRY_SET(const std::string type, node["type"].text());
    const std::string scheme = type == "google" ? "gs" : type;
    TRY_SET(const std::string_view field, choose_form(node));
    TRY_SET(const std::vector<json_node> items, node[field].elements());
    prefixed_ = field == "prefixes";
    for (const json_node& item : items) {
      TRY_SET(std::string location,
              (field == "objects" ? parse_bucket_and_path : parse_object_uri)(item, scheme));
      TRY_SET(const object_name name, item.blame(store_->locate(location)));
      if (!prefixed_ && name.key.empty())
        return item.refuse("it names no object: to read a whole bucket, give it in prefixes");
      if (prefixed_ && type == "azureStorage" && !name.key.contains('/'))
        location += '/';  // It names a whole container, and covers no other.
      if (prefixed_ || takes(name.key))
        locations_.push_back(std::move(location));
    }
    echoed()[field] = node[field].value();
    if (prefixed_)
      drop_covered_prefixes();
    return {};
  }

  /// So that no object is read twice.
  void drop_covered_prefixes() {
    std::ranges::sort(locations_);
    std::vector<std::string> kept;
    for (std::string& prefix : locations_)
      if (kept.empty() || !prefix.starts_with(kept.back()))
        kept.push_back(std::move(prefix));
    locations_ = std::move(kept);
  }

  result<std::vector<stored_file>> list(const std::stop_token& stop) const {
    const auto wanted = [this](const object_info& object) { return object.size > 0 && takes(object.key); };
    std::vector<stored_file> files;
    for (const std::string& prefix : locations_) {
      TRY_SET(std::vector<stored_file> more, store_->list_where(prefix, wanted, stop));
      std::ranges::move(more, std::back_inserter(files));
      if (files.size() > listed_objects_max)
        return fail(errc::over_limit,
                    "the prefixes hold more than {} objects: share them among several tasks",
                    listed_objects_max);
    }
    return files;
  }

  std::shared_ptr<const object_store> store_;
  std::optional<path_glob> glob_;
  std::vector<std::string> locations_;
  bool prefixed_ = false;
};

}  // namespace

result<input_source_ptr> parse_object_source(const json_node& node, const settings& config) {
  auto source = std::make_shared<object_source>();
  TRY(source->parse(node, config));
  return source;
}

}  // namespace freshet
