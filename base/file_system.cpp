#include "base/file_system.hpp"

#include <cerrno>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace freshet {
namespace {

std::unexpected<error> file_failure(std::string_view action, const std::string& path, int number = errno) {
  auto code = errc::io;
  if (number == ENOSPC || number == EDQUOT || number == EFBIG)
    code = errc::disk_full;
  else if (number == ENOENT)
    code = errc::not_found;
  return fail(code, "cannot {} {}: {}", action, path, std::generic_category().message(number));
}

class posix_file final : public readable_file, public writable_file {
public:
  /// The catalog holds specs with their secrets, and rows are private too, so files are the owner's alone.
  static result<std::unique_ptr<posix_file>> open(const std::string& path, int flags) {
    const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0600);
    if (descriptor < 0)
      return file_failure("open", path);
    return std::make_unique<posix_file>(descriptor, path);
  }

  posix_file(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  posix_file(const posix_file&) = delete;
  posix_file& operator=(const posix_file&) = delete;
  ~posix_file() override { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }

  result<> read(uint64_t offset, std::span<char> out) const override {
    while (!out.empty()) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(::pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset)));
      if (count < 0)
        return file_failure("read", path_);
      if (count == 0)
        return fail(errc::damaged, "the file ends before byte {}", offset + out.size());
      offset += static_cast<size_t>(count);
      out = out.subspan(static_cast<size_t>(count));
    }
    return {};
  }

  result<> append(std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
      if (count < 0)
        return file_failure("write", path_);
      bytes.remove_prefix(static_cast<size_t>(count));
    }
    return {};
  }

  result<> sync() override {
    if (::fsync(descriptor_) != 0)
      return file_failure("sync", path_);
    return {};
  }

private:
  int descriptor_;
  std::string path_;
};

class posix_file_system final : public file_system {
public:
  result<> make_folder(const std::string& path) override {
    std::error_code code;
    if (std::filesystem::is_directory(path, code))
      return {};
    const auto whole = std::filesystem::absolute(path, code);
    TRY(make_folder(whole.parent_path()));
    std::filesystem::create_directory(whole, code);
    if (code)
      return file_failure("make the folder", path, code.value());
    return sync_folder(whole.parent_path());
  }

  result<> sync_folder(const std::string& path) override {
    TRY_SET(const auto folder, posix_file::open(path, O_RDONLY | O_DIRECTORY));
    return folder->sync();
  }

  result<std::vector<std::string>> list(const std::string& path) override {
    std::vector<std::string> names;
    try {
      for (const auto& entry : std::filesystem::directory_iterator(path))
        names.push_back(entry.path().filename());
    } catch (const std::filesystem::filesystem_error& problem) {
      return file_failure("list", path, problem.code().value());
    }
    return names;
  }

  result<std::unique_ptr<writable_file>> create(const std::string& path) override {
    return posix_file::open(path, O_WRONLY | O_CREAT | O_EXCL);
  }

  result<std::shared_ptr<const readable_file>> open(const std::string& path) override {
    return posix_file::open(path, O_RDONLY);
  }

  result<> remove(const std::string& path) override {
    if (::unlink(path.c_str()) != 0 && errno != ENOENT)
      return file_failure("remove", path);
    return {};
  }

  result<> overwrite(const std::string& path, std::string_view bytes) override {
    TRY_SET(const auto file, posix_file::open(path, O_WRONLY | O_CREAT));
    return file->append(bytes);
  }

  result<> occupy(const std::string& path, uint64_t bytes) override {
    TRY_SET(const auto file, posix_file::open(path, O_RDWR | O_CREAT));
    if (bytes > 0)
      if (const int number = ::posix_fallocate(file->descriptor(), 0, static_cast<off_t>(bytes)); number != 0)
        return file_failure("make room for", path, number);
    return {};
  }

  result<std::shared_ptr<void>> lock(const std::string& path) override {
    TRY_SET(auto file, posix_file::open(path, O_RDWR | O_CREAT));
    if (::flock(file->descriptor(), LOCK_EX | LOCK_NB) == 0)
      return std::shared_ptr<posix_file>(std::move(file));
    if (errno == EWOULDBLOCK)
      return fail(errc::conflict, "{} is locked", path);
    return file_failure("lock", path);
  }
};

}  // namespace

std::shared_ptr<file_system> real_file_system() {
  return std::make_shared<posix_file_system>();
}

}  // namespace freshet
