#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace freshet {

/// Any thread may call it.
class readable_file {
public:
  virtual ~readable_file() = default;

  /// Fills all of `out`. A file that ends too soon is `errc::damaged`.
  virtual result<> read(uint64_t offset, std::span<char> out) const = 0;
};

class writable_file {
public:
  virtual ~writable_file() = default;

  virtual result<> append(std::string_view bytes) = 0;
  /// Makes the bytes durable. The file's name is durable only once its folder is synced.
  virtual result<> sync() = 0;
};

/// The one way to the disk, so that tests can fail a write and drop what was not synced.
/// Any thread may call it. No room is `errc::disk_full`, and no such file is `errc::not_found`.
class file_system {
public:
  virtual ~file_system() = default;

  /// Makes its parents too, durably. It may exist.
  virtual result<> make_folder(const std::string& path) = 0;
  virtual result<> sync_folder(const std::string& path) = 0;
  /// The names in a folder.
  virtual result<std::vector<std::string>> list(const std::string& path) = 0;

  /// The file must not exist.
  virtual result<std::unique_ptr<writable_file>> create(const std::string& path) = 0;
  virtual result<std::shared_ptr<const readable_file>> open(const std::string& path) = 0;
  /// The file may be gone already.
  virtual result<> remove(const std::string& path) = 0;

  /// Makes sure that the file exists and takes up this much of the disk.
  virtual result<> occupy(const std::string& path, uint64_t bytes) = 0;
  /// Held until the result is dropped or the process ends. It is `errc::conflict` if another holds it.
  virtual result<std::shared_ptr<void>> lock(const std::string& path) = 0;

  /// The name of the SQLite VFS that reaches these files. Null is SQLite's own.
  virtual const char* sqlite_vfs() const { return nullptr; }

  /// Writes over the start of a file, which it makes if need be. It syncs nothing.
  virtual result<> overwrite(const std::string& path, std::string_view bytes) = 0;
};

std::shared_ptr<file_system> real_file_system();

}  // namespace freshet
