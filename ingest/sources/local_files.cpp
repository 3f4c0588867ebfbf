#include "ingest/sources/local_files.hpp"

#include <algorithm>
#include <cerrno>

#include <boost/url/encode.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ingest/sources/file_sources.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet {
namespace {

using local_status = struct stat;

constexpr size_t local_files_max = 1'000'000;

std::unexpected<error> unreadable(int number = errno) {
  return fail(errc::invalid_input, "the server cannot read it: {}", std::generic_category().message(number));
}

/// A file that was listed. Its path may lead elsewhere by now, so it is opened without waiting, and compared.
class listed_file final : public readable_file, public byte_stream {
public:
  struct identity {
    std::string path;
    dev_t device = 0;
    ino_t number = 0;
    uint64_t size = 0;
  };

  static result<std::unique_ptr<listed_file>> open(const identity& listed) {
    const int descriptor = ::open(listed.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (descriptor < 0)
      return unreadable();
    auto file = std::make_unique<listed_file>(descriptor, listed.size);
    local_status now{};
    if (::fstat(descriptor, &now) != 0 || !S_ISREG(now.st_mode) || now.st_dev != listed.device ||
        now.st_ino != listed.number)
      return fail(errc::conflict, "it was replaced after the task began");
    return file;
  }

  listed_file(int descriptor, uint64_t size) : descriptor_(descriptor), size_(size) {}
  listed_file(const listed_file&) = delete;
  listed_file& operator=(const listed_file&) = delete;
  ~listed_file() override { ::close(descriptor_); }

  result<> read(uint64_t offset, std::span<char> out) const override {
    while (!out.empty()) {
      TRY_SET(const size_t count, read_some(offset, out, offset + out.size()));
      offset += count;
      out = out.subspan(count);
    }
    return {};
  }

  /// It reads what was appended since the listing too, as the listed size may be within a row.
  result<size_t> read(std::span<char> out) override {
    if (size_ == 0)  // As are the files of /proc, which may wait or hold secrets.
      return 0;
    TRY_SET(const size_t count, read_some(place_, out, size_));
    place_ += count;
    return count;
  }

private:
  result<size_t> read_some(uint64_t offset, std::span<char> out, uint64_t least_size) const {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset)));
    if (count < 0)
      return unreadable();
    if (count == 0 && offset < least_size)
      return fail(errc::damaged, "it ends before byte {}, so it is cut or shrank while it was read",
                  least_size);
    return static_cast<size_t>(count);
  }

  int descriptor_;
  uint64_t size_;
  uint64_t place_ = 0;
};

result<stored_file> describe_local(const local_path& path, const local_path& resolved) {
  local_status status{};
  if (::lstat(resolved.c_str(), &status) != 0 || ::access(resolved.c_str(), R_OK) != 0)
    return unreadable();
  if (!S_ISREG(status.st_mode))
    return fail(errc::invalid_input, "{}",
                S_ISDIR(status.st_mode) ? "it is a folder: give it as baseDir, with a filter"
                                        : "it is a pipe or a device: save its data in a file");
  const listed_file::identity listed{.path = resolved,
                                     .device = status.st_dev,
                                     .number = status.st_ino,
                                     .size = static_cast<uint64_t>(status.st_size)};
  std::error_code ignored;
  const std::string whole = std::filesystem::absolute(path, ignored);
  return stored_file{.name = path,
                     .uri = "file:" + boost::urls::encode(whole, boost::urls::pchars + '/'),
                     .path = whole,
                     .size = listed.size,
                     .open = [listed](const std::stop_token&) -> result<byte_stream_ptr> {
                       return listed_file::open(listed);
                     },
                     .open_in_place = [listed] -> result<sized_file> {
                       TRY_SET(auto file, listed_file::open(listed));
                       return sized_file{.bytes = std::move(file), .size = listed.size};
                     }};
}

result<std::vector<local_path>> local_entries_of(const local_path& folder) {
  std::vector<local_path> entries;
  std::error_code problem;
  for (std::filesystem::directory_iterator next(folder, problem); !problem && next != std::default_sentinel;
       next.increment(problem))
    entries.push_back(next->path());
  if (problem)
    return unreadable(problem.value());
  std::ranges::sort(entries);
  return entries;
}

}  // namespace

result<local_path> resolve_local(const path_rules& rules, const local_path& path) {
  return naming(shown_path(path), rules.resolve(path));
}

result<stored_file> local_file_at(const local_path& path, const local_path& resolved) {
  return naming(shown_path(path), describe_local(path, resolved));
}

result<stored_file> local_file(const std::string& path, const settings& config) {
  TRY_SET(const local_path resolved, resolve_local(path_rules(config), path));
  return local_file_at(path, resolved);
}

result<> local_listing::add_file(const local_path& path, bool from_folder) {
  TRY_SET(const local_path resolved, resolve_local(rules, path));
  TRY_SET(stored_file file, local_file_at(path, resolved));
  if (file.size > 0 && (from_folder ? met.insert(resolved).second : !met.contains(resolved)))
    files.push_back(std::move(file));
  if (files.size() > local_files_max)
    return fail(errc::over_limit, "the source has more than {} files: load them in parts", local_files_max);
  return {};
}

result<> local_listing::add_folder(const local_path& path, std::string_view filter, std::string_view start) {
  TRY_SET(const local_path resolved, resolve_local(rules, path));
  if (!met.insert(resolved).second)
    return {};
  TRY_SET(const std::vector<local_path> entries, naming(shown_path(path), local_entries_of(path)));
  for (const local_path& entry : entries) {
    TRY(unless_reading_stopped(stop));
    if (!entry.filename().native().starts_with(start))
      continue;
    std::error_code ignored;
    const bool folder = std::filesystem::is_directory(entry, ignored);
    if (folder && !rules.is_data_folder(entry))
      TRY(add_folder(entry, filter));
    else if (!folder && matches_wildcards(filter, entry.filename().native()))
      TRY(add_file(entry, true));
  }
  return {};
}

}  // namespace freshet
