#include "ingest/backup/file_place.hpp"

#include <filesystem>

#include <re2/re2.h>

#include "base/random_id.hpp"
#include "config/store_schemes.hpp"
#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/remote/remote_file.hpp"
#include "ingest/sources/remote/retry.hpp"

namespace freshet {
namespace {

class disk_place final : public file_place {
public:
  explicit disk_place(std::string folder) : folder_(std::move(folder)) {}

  const std::string& name() const override { return folder_; }

  result<std::map<std::string, uint64_t>> list(const std::string& folder) const override {
    std::map<std::string, uint64_t> sizes;
    const auto names = files_->list(whole(folder));
    if (!names && names.error().code != errc::not_found)
      return std::unexpected(names.error());
    for (const std::string& name : names.value_or(std::vector<std::string>())) {
      const std::filesystem::path path = std::filesystem::path(folder) / name;
      std::error_code not_plain;
      if (const uint64_t size = std::filesystem::file_size(whole(path), not_plain); !not_plain)
        sizes[path] = size;
    }
    return sizes;
  }

  result<byte_feed> open(const std::string& path, uint64_t /*size*/) const override {
    TRY_SET(auto file, files_->open(whole(path)));
    return [file = std::move(file), offset = uint64_t{0}](std::span<char> out) mutable {
      return file->read(std::exchange(offset, offset + out.size()), out);
    };
  }

  result<> put(const std::string& path, uint64_t size, const byte_feed& feed) const override {
    const std::filesystem::path final = whole(path);
    TRY(files_->make_folder(final.parent_path()));
    const std::string part = fmt::format("{}.{}.part", final.string(), random_id());
    result<> written = write(part, size, feed);
    std::error_code problem;
    if (written)
      std::filesystem::rename(part, final, problem);
    if (problem)
      written = fail(errc::io, "cannot write {}: {}", final.string(), problem.message());
    if (!written)
      std::ignore = files_->remove(part);
    return written;
  }

  result<> remove(const std::string& path) const override { return files_->remove(whole(path)); }
  result<> sync(const std::string& folder) const override { return files_->sync_folder(whole(folder)); }

private:
  std::string whole(const std::string& path) const { return std::filesystem::path(folder_) / path; }

  result<> write(const std::string& path, uint64_t size, const byte_feed& feed) const {
    constexpr uint64_t step_bytes = uint64_t{8} << 20;  // From a store, each step is a request.
    TRY_SET(const auto file, files_->create(path));
    std::string step;
    do {
      step.resize(std::min(size, step_bytes));
      TRY(feed(step));
      TRY(file->append(step));
      size -= step.size();
    } while (size > 0);
    return file->sync();
  }

  std::shared_ptr<file_system> files_ = real_file_system();
  std::string folder_;
};

class bucket_place final : public file_place {
public:
  /// `prefix` has no slash at its end.
  bucket_place(std::shared_ptr<const object_store> store, std::string prefix)
      : store_(std::move(store)), prefix_(std::move(prefix)) {}

  const std::string& name() const override { return prefix_; }

  result<std::map<std::string, uint64_t>> list(const std::string& folder) const override {
    TRY_SET(const auto objects, store_->list(whole(folder) + "/", {}));
    std::map<std::string, uint64_t> sizes;
    for (const stored_file& object : objects)
      sizes[object.name.substr(prefix_.size() + 1)] = object.size.value_or(0);
    return sizes;
  }

  result<byte_feed> open(const std::string& path, uint64_t size) const override {
    TRY_SET(stored_file object, store_->file(whole(path), size, {}));
    return [object = std::move(object), offset = uint64_t{0}](std::span<char> out) mutable -> result<> {
      if (out.empty())
        return {};
      TRY(naming(object.name,
                 with_retries(later_tries_max, {}, [&] { return object.remote->read(offset, out, {}); })));
      offset += out.size();
      return {};
    };
  }

  result<> put(const std::string& path, uint64_t size, const byte_feed& feed) const override {
    return store_->put(whole(path), size, feed);
  }

  result<> remove(const std::string& path) const override { return store_->remove(whole(path)); }
  result<> sync(const std::string& /*folder*/) const override { return {}; }

private:
  std::string whole(const std::string& path) const { return prefix_ + "/" + path; }

  std::shared_ptr<const object_store> store_;
  std::string prefix_;
};

}  // namespace

file_place_ptr folder_place(std::string folder) {
  return std::make_unique<disk_place>(std::move(folder));
}

result<file_place_ptr> parse_file_place(const std::string& location, const settings& config) {
  std::string scheme;
  if (location.empty() || location.starts_with("~/"))
    return fail(errc::invalid_input, "[{}] names no folder: write its path, with no ~", excerpt(location));
  // One slash is too few for a URL, but a folder named `s3:` is never what was meant.
  if (!RE2::PartialMatch(location, "^([[:alnum:]]+):/", &scheme))
    return folder_place(location);
  const std::string_view type = store_type_of(scheme);
  if (type.empty() || type == "hdfs")
    return fail(
        errc::invalid_input,
        "backups cannot be kept at {}:// URLs: give a folder, or s3://, gs://, azure:// or azureStorage://",
        scheme);
  // No error shows such a URL, as these parts may hold secrets.
  if (location.contains('?') || RE2::PartialMatch(location, "://[^/]*@") || valid_utf8(location) != location)
    return fail(errc::invalid_input,
                "write the URL as {}://BUCKET/PATH in UTF-8, and give its credentials with --config", scheme);
  const json::value source{{"type", type}};
  TRY_SET(const file_store_ptr parsed, parse_file_store(json_node(source, "the store"), config));
  auto store = std::static_pointer_cast<const object_store>(parsed);
  TRY(naming(location, store->locate(location)));
  return std::make_unique<bucket_place>(std::move(store),
                                        location.substr(0, location.find_last_not_of('/') + 1));
}

bool is_part(std::string_view path) {
  static const RE2 ending(R"(\.[0-9a-f-]{36}\.part$)");
  return RE2::PartialMatch(path, ending);
}

byte_feed feed_of(std::string_view text) {
  return [text](std::span<char> out) mutable {
    text.remove_prefix(text.copy(out.data(), out.size()));
    return result<>();
  };
}

}  // namespace freshet
