#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "base/file_system.hpp"

namespace freshet::testing {

/// Files in memory, the catalog's included, that can fail, fill up and lose what was not synced.
/// Any thread may call it. Make it with `std::make_shared`.
///
/// A *write* is any call that changes the disk or syncs it.
class memory_disk final : public file_system, public std::enable_shared_from_this<memory_disk> {
public:
  /// What a crash leaves of the bytes and names that were not synced.
  enum class unsynced : uint8_t {
    kept,   ///< Only the process died.
    lost,   ///< The power failed.
    mixed,  ///< The power failed, and each write is whole, torn or lost by chance.
  };

  memory_disk();
  memory_disk(const memory_disk&) = delete;
  memory_disk& operator=(const memory_disk&) = delete;
  ~memory_disk() override;

  /// Lets `passing` more writes pass. The next `failing` ones are `errc::io`, and change nothing.
  void fail_writes(uint64_t passing, uint64_t failing);
  /// The same for all later writes: the disk stays as it was at the moment of a crash.
  void crash_after(uint64_t passing) { fail_writes(passing, UINT64_MAX); }
  uint64_t failed_writes() const;
  /// A new disk, with what a restart would find now.
  std::shared_ptr<memory_disk> after_crash(unsynced fate, uint32_t seed = 0) const;

  /// The disk is full once its files have grown by this much. A write that does not fit takes what is left.
  void leave_room(uint64_t bytes);
  uint64_t used() const;

  std::string contents(const std::string& path) const;
  /// Makes or changes a file, durably, also for those who have it open.
  void set_contents(const std::string& path, const std::string& bytes);

  result<> make_folder(const std::string& path) override;
  result<> sync_folder(const std::string& path) override;
  result<std::vector<std::string>> list(const std::string& path) override;
  result<std::unique_ptr<writable_file>> create(const std::string& path) override;
  result<std::shared_ptr<const readable_file>> open(const std::string& path) override;
  result<> remove(const std::string& path) override;
  result<> overwrite(const std::string& path, std::string_view bytes) override;
  result<> occupy(const std::string& path, uint64_t bytes) override;
  result<std::shared_ptr<void>> lock(const std::string& path) override;
  const char* sqlite_vfs() const override { return vfs_name_.c_str(); }

  struct node;

  /// An open file, with the calls that SQLite needs too.
  class file final : public readable_file, public writable_file {
  public:
    file(std::shared_ptr<memory_disk> disk, std::shared_ptr<node> data, std::string path)
        : disk_(std::move(disk)), data_(std::move(data)), path_(std::move(path)) {}

    result<> read(uint64_t offset, std::span<char> out) const override;
    result<> append(std::string_view bytes) override { return write(size(), bytes); }
    result<> sync() override;
    result<> write(uint64_t offset, std::string_view bytes);
    result<> truncate(uint64_t size);
    uint64_t size() const;

  private:
    std::shared_ptr<memory_disk> disk_;
    std::shared_ptr<node> data_;
    std::string path_;
  };

  result<std::unique_ptr<file>> open_or_create(const std::string& path);
  bool exists(const std::string& path) const;

private:
  using names = std::map<std::string, std::shared_ptr<node>>;

  result<> begin_write(const std::string& path);
  uint64_t room() const { return capacity_ - std::min(capacity_, used()); }

  mutable std::recursive_mutex mutex_;
  std::set<std::string> folders_;
  names names_;
  names synced_names_;
  std::set<std::string> locks_;
  uint64_t capacity_ = UINT64_MAX;
  uint64_t passing_ = 0;
  uint64_t failing_ = 0;
  uint64_t failed_ = 0;
  std::string vfs_name_;
  std::shared_ptr<void> vfs_;
};

/// Registers a SQLite VFS over the disk, until the result is dropped. The name must live as long.
std::shared_ptr<void> register_sqlite_vfs(memory_disk& disk, const char* name);

}  // namespace freshet::testing
