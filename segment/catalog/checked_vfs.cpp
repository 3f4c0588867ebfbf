#include "segment/catalog/checked_vfs.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <memory>

#include <sqlite3.h>

#include "base/byte_buffer.hpp"
#include "base/checksum.hpp"
#include "base/log.hpp"

namespace freshet {
namespace {

// These are of SQLite's file format.
constexpr int sqlite_page_bytes = 4096;
constexpr int sqlite_page_bytes_min = 512;
constexpr int sqlite_header_bytes = 100;
constexpr int sqlite_frame_header_bytes = 24;
constexpr size_t sqlite_reserved_bytes_at = 20;
constexpr size_t sqlite_user_version_at = 60;

constexpr int page_checksum_bytes = sizeof(uint64_t);

/// The offset tells a sound page in the wrong place.
uint64_t checksum_of_page(std::string_view page, int64_t offset) {
  return checksum(page.substr(0, page.size() - page_checksum_bytes)) + static_cast<uint64_t>(offset);
}

struct checked_file;

/// It serves one connection. All that it does not set stays its base's.
struct checked_vfs : sqlite3_vfs {
  sqlite3_vfs* base = nullptr;
  std::string name;
  checked_file* log = nullptr;
  std::string damage;

  static checked_vfs& of(sqlite3* connection) {
    sqlite3_vfs* vfs = nullptr;
    sqlite3_file_control(connection, "main", SQLITE_FCNTL_VFS_POINTER, static_cast<void*>(&vfs));
    return *static_cast<checked_vfs*>(vfs);
  }
};

/// The main file or the log. It lives in memory that SQLite owns, and the base's file follows it there.
struct checked_file : sqlite3_file {
  checked_vfs* vfs = nullptr;
  const char* path = nullptr;

  // Of the main file.
  bool verifies = false;
  bool stamps = false;
  /// A checkpoint that stopped at a bad page of the log would leave half a commit in the main file.
  int checkpoint_status = SQLITE_OK;

  /// Of the log: by offset, the checksums of the pages that were written or read since it began.
  std::map<int64_t, uint64_t> frames;

  static checked_file& of(sqlite3_file* file) { return *static_cast<checked_file*>(file); }
  sqlite3_file* inner() { return reinterpret_cast<sqlite3_file*>(this + 1); }

  int read(void* out, int count, int64_t offset) {
    const int status = inner()->pMethods->xRead(inner(), out, count, offset);
    if (status != SQLITE_OK && status != SQLITE_IOERR_SHORT_READ)
      return status;
    const std::string_view bytes(static_cast<const char*>(out), count);
    if (this == vfs->log ? is_sound_frame(bytes, offset) : is_sound_page(bytes, offset))
      return status;
    vfs->damage = fmt::format("{} is damaged: the page at byte {} {}", path, offset,
                              status == SQLITE_OK ? "fails its checksum" : "is cut off");
    return SQLITE_IOERR_DATA;
  }

  int write(std::string_view bytes, int64_t offset) {
    return this == vfs->log ? write_frame(bytes, offset) : write_page(bytes, offset);
  }

  int control(int operation, void* argument) {
    if (operation == SQLITE_FCNTL_CKPT_START && vfs->log != nullptr)
      checkpoint_status = vfs->log->verify_frames();
    return inner()->pMethods->xFileControl(inner(), operation, argument);
  }

  void note_header(std::string_view bytes, int64_t offset) {
    if (offset != 0 || bytes.size() < sqlite_header_bytes)
      return;
    verifies = std::byteswap(load<uint32_t>(&bytes[sqlite_user_version_at])) > 1;
    stamps = verifies || bytes[sqlite_reserved_bytes_at] == page_checksum_bytes;
  }

  bool is_sound_page(std::string_view bytes, int64_t offset) {
    note_header(bytes, offset);
    return !verifies || bytes.size() < sqlite_page_bytes_min ||
           load<uint64_t>(&bytes[bytes.size() - page_checksum_bytes]) == checksum_of_page(bytes, offset);
  }

  int write_page(std::string_view bytes, int64_t offset) {
    if (checkpoint_status != SQLITE_OK)
      return checkpoint_status;
    note_header(bytes, offset);
    if (!stamps)
      return write_as_is(bytes, offset);
    std::string page(bytes);
    const uint64_t sum = checksum_of_page(bytes, offset);
    std::memcpy(&page[page.size() - sizeof sum], &sum, sizeof sum);
    return write_as_is(page, offset);
  }

  /// SQLite reads a page with its frame's header when it opens the log, and then tests the frame itself.
  bool is_sound_frame(std::string_view bytes, int64_t offset) {
    if (bytes.size() == sqlite_frame_header_bytes + sqlite_page_bytes)
      return is_sound_frame(bytes.substr(sqlite_frame_header_bytes), offset + sqlite_frame_header_bytes);
    if (bytes.size() != sqlite_page_bytes)
      return true;
    const uint64_t sum = checksum(bytes);
    return frames.try_emplace(offset, sum).first->second == sum;
  }

  int write_frame(std::string_view bytes, int64_t offset) {
    if (offset == 0)
      frames.clear();
    frames.erase(frames.upper_bound(offset - sqlite_page_bytes),
                 frames.lower_bound(offset + std::ssize(bytes)));
    const int status = write_as_is(bytes, offset);
    if (status == SQLITE_OK && bytes.size() == sqlite_page_bytes)
      frames[offset] = checksum(bytes);
    return status;
  }

  int verify_frames() {
    std::array<char, sqlite_page_bytes> page{};
    for (const auto& [offset, sum] : frames)
      if (const int status = read(page.data(), sqlite_page_bytes, offset); status != SQLITE_OK) {
        if (status == SQLITE_IOERR_DATA)
          log::error("{}", vfs->damage);
        return status;
      }
    return SQLITE_OK;
  }

  int write_as_is(std::string_view bytes, int64_t offset) {
    return inner()->pMethods->xWrite(inner(), bytes.data(), static_cast<int>(bytes.size()), offset);
  }
};

template <auto method, class... Args>
int pass_to_inner(sqlite3_file* file, Args... args) {
  sqlite3_file* const inner = checked_file::of(file).inner();
  return (inner->pMethods->*method)(inner, args...);
}

int close_checked_file(sqlite3_file* file) {
  checked_file& self = checked_file::of(file);
  const int status = self.inner()->pMethods != nullptr ? pass_to_inner<&sqlite3_io_methods::xClose>(file) : 0;
  if (self.vfs->log == &self)
    self.vfs->log = nullptr;
  std::destroy_at(&self);
  return status;
}

/// Version 1 has no maps, which would go round the checks.
constexpr sqlite3_io_methods checked_file_methods{
    .iVersion = 1,
    .xClose = close_checked_file,
    .xRead = [](sqlite3_file* file, void* out, int count,
                sqlite3_int64 offset) { return checked_file::of(file).read(out, count, offset); },
    .xWrite =
        [](sqlite3_file* file, const void* bytes, int count, sqlite3_int64 offset) {
          return checked_file::of(file).write(std::string_view(static_cast<const char*>(bytes), count),
                                              offset);
        },
    .xTruncate = pass_to_inner<&sqlite3_io_methods::xTruncate>,
    .xSync = pass_to_inner<&sqlite3_io_methods::xSync>,
    .xFileSize = pass_to_inner<&sqlite3_io_methods::xFileSize>,
    .xLock = pass_to_inner<&sqlite3_io_methods::xLock>,
    .xUnlock = pass_to_inner<&sqlite3_io_methods::xUnlock>,
    .xCheckReservedLock = pass_to_inner<&sqlite3_io_methods::xCheckReservedLock>,
    .xFileControl = [](sqlite3_file* file, int operation,
                       void* argument) { return checked_file::of(file).control(operation, argument); },
    .xSectorSize = pass_to_inner<&sqlite3_io_methods::xSectorSize>,
    .xDeviceCharacteristics =
        [](sqlite3_file* file) {
          return pass_to_inner<&sqlite3_io_methods::xDeviceCharacteristics>(file) &
                 ~SQLITE_IOCAP_SUBPAGE_READ;
        }};

int open_checked_file(sqlite3_vfs* self, const char* path, sqlite3_file* file, int flags, int* granted) {
  auto* const vfs = static_cast<checked_vfs*>(self);
  if ((flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)) == 0)
    return vfs->base->xOpen(vfs->base, path, file, flags, granted);
  // With its methods set, SQLite closes it even if this fails.
  auto* const made = new (file) checked_file{{&checked_file_methods}, vfs, path};
  made->inner()->pMethods = nullptr;
  if ((flags & SQLITE_OPEN_WAL) != 0)
    vfs->log = made;
  return vfs->base->xOpen(vfs->base, path, made->inner(), flags, granted);
}

}  // namespace

result<sqlite3*> open_checked(const std::string& path, const char* base) {
  sqlite3_vfs* const under = sqlite3_vfs_find(base);
  ENSURE(under != nullptr);
  auto vfs = std::make_unique<checked_vfs>(*under, under);
  vfs->name = fmt::format("checked-{}", fmt::ptr(vfs.get()));
  vfs->zName = vfs->name.c_str();
  vfs->szOsFile += sizeof(checked_file);
  vfs->xOpen = open_checked_file;
  ENSURE(sqlite3_vfs_register(vfs.get(), 0) == SQLITE_OK);

  sqlite3* connection = nullptr;
  const int status =
      sqlite3_open_v2(path.c_str(), &connection, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, vfs->zName);
  if (status != SQLITE_OK) {
    sqlite3_close(connection);
    sqlite3_vfs_unregister(vfs.get());
    return fail(errc::io, "the catalog {}: {}", path, sqlite3_errstr(status));
  }
  std::ignore = vfs.release();
  int reserved = page_checksum_bytes;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_RESERVE_BYTES, &reserved);
  return connection;
}

void close_checked(sqlite3* connection) {
  const std::unique_ptr<checked_vfs> vfs(&checked_vfs::of(connection));
  ENSURE(sqlite3_close(connection) == SQLITE_OK);
  sqlite3_vfs_unregister(vfs.get());
}

std::string last_damage(sqlite3* connection) {
  return checked_vfs::of(connection).damage;
}

}  // namespace freshet
