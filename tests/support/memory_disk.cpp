#include "tests/support/memory_disk.hpp"

#include <algorithm>
#include <atomic>
#include <random>
#include <ranges>

namespace freshet::testing {

/// Bytes written at an offset. Without bytes, the file was cut there.
struct disk_change {
  uint64_t offset = 0;
  std::string bytes;

  void apply_to(std::string& contents) const {
    contents.resize(bytes.empty() ? offset : std::max(contents.size(), offset + bytes.size()));
    contents.replace(offset, bytes.size(), bytes);
  }
};

namespace {

std::string_view folder_of(std::string_view path) {
  return path.substr(0, path.rfind('/'));
}

std::unexpected<error> no_room_for(const std::string& path) {
  return fail(errc::disk_full, "cannot write {}: No space left on device", path);
}

std::string new_vfs_name() {
  static std::atomic<uint64_t> made = 0;
  return fmt::format("memory-disk-{}", ++made);
}

}  // namespace

struct memory_disk::node {
  std::string bytes;
  std::string synced;
  std::vector<disk_change> changes;  ///< Since the last sync.
  uint64_t occupied = 0;

  uint64_t footprint() const { return std::max(bytes.size(), occupied); }
  void change(disk_change made) { changes.emplace_back(std::move(made)).apply_to(bytes); }

  std::string surviving(unsynced fate, std::mt19937& random) const {
    if (fate != unsynced::mixed)
      return fate == unsynced::kept ? bytes : synced;
    std::string left = synced;
    for (disk_change one : changes) {
      const auto luck = random() % 8;
      if (luck == 0 && !one.bytes.empty())
        one.bytes.resize(1 + (random() % one.bytes.size()));
      if (luck != 1)
        one.apply_to(left);
    }
    return left;
  }
};

memory_disk::memory_disk() : vfs_name_(new_vfs_name()), vfs_(register_sqlite_vfs(*this, vfs_name_.c_str())) {}

memory_disk::~memory_disk() = default;

void memory_disk::fail_writes(uint64_t passing, uint64_t failing) {
  const std::scoped_lock lock(mutex_);
  passing_ = passing;
  failing_ = failing;
}

uint64_t memory_disk::failed_writes() const {
  const std::scoped_lock lock(mutex_);
  return failed_;
}

result<> memory_disk::begin_write(const std::string& path) {
  if (passing_ > 0) {
    --passing_;
  } else if (failing_ > 0) {
    --failing_;
    ++failed_;
    return fail(errc::io, "cannot write {}: Input/output error", path);
  }
  return {};
}

std::shared_ptr<memory_disk> memory_disk::after_crash(unsynced fate, uint32_t seed) const {
  const std::scoped_lock lock(mutex_);
  std::mt19937 random(seed);
  auto found = std::make_shared<memory_disk>();
  found->folders_ = folders_;
  names either = names_;
  either.insert(synced_names_.begin(), synced_names_.end());
  for (const auto& path : std::views::keys(either)) {
    const bool latest = fate == unsynced::mixed ? random() % 2 == 0 : fate == unsynced::kept;
    const names& source = latest ? names_ : synced_names_;
    if (const auto one = source.find(path); one != source.end())
      found->set_contents(path, one->second->surviving(fate, random));
  }
  return found;
}

void memory_disk::leave_room(uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  capacity_ = used() + bytes;
}

uint64_t memory_disk::used() const {
  const std::scoped_lock lock(mutex_);
  uint64_t total = 0;
  for (const auto& data : std::views::values(names_))
    total += data->footprint();
  return total;
}

std::string memory_disk::contents(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return names_.at(path)->bytes;
}

void memory_disk::set_contents(const std::string& path, const std::string& bytes) {
  const std::scoped_lock lock(mutex_);
  auto& data = names_[path];
  if (!data)
    data = std::make_shared<node>();
  *data = {.bytes = bytes, .synced = bytes};
  synced_names_[path] = data;
}

bool memory_disk::exists(const std::string& path) const {
  const std::scoped_lock lock(mutex_);
  return names_.contains(path);
}

result<> memory_disk::make_folder(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  TRY(begin_write(path));
  for (std::string_view folder = path; folder.contains('/'); folder = folder_of(folder))
    folders_.emplace(folder);
  return {};
}

result<> memory_disk::sync_folder(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  TRY(begin_write(path));
  const auto inside = [&](const auto& named) { return folder_of(named.first) == path; };
  std::erase_if(synced_names_, inside);
  std::ranges::copy_if(names_, std::inserter(synced_names_, synced_names_.end()), inside);
  return {};
}

result<std::vector<std::string>> memory_disk::list(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (!folders_.contains(path))
    return fail(errc::not_found, "cannot list {}: No such file or directory", path);
  std::vector<std::string> found;
  for (const auto& name : std::views::keys(names_))
    if (folder_of(name) == path)
      found.push_back(name.substr(path.size() + 1));
  return found;
}

result<std::unique_ptr<memory_disk::file>> memory_disk::open_or_create(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (!exists(path)) {
    if (!folders_.contains(std::string(folder_of(path))))
      return fail(errc::not_found, "cannot open {}: No such file or directory", path);
    TRY(begin_write(path));
    names_[path] = std::make_shared<node>();
  }
  return std::make_unique<file>(shared_from_this(), names_[path], path);
}

result<std::unique_ptr<writable_file>> memory_disk::create(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (exists(path))
    return fail(errc::io, "cannot open {}: File exists", path);
  return open_or_create(path);
}

result<std::shared_ptr<const readable_file>> memory_disk::open(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (!exists(path))
    return fail(errc::not_found, "cannot open {}: No such file or directory", path);
  return open_or_create(path);
}

result<> memory_disk::remove(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  TRY(begin_write(path));
  names_.erase(path);
  return {};
}

result<> memory_disk::overwrite(const std::string& path, std::string_view bytes) {
  TRY_SET(const auto opened, open_or_create(path));
  return opened->write(0, bytes);
}

result<> memory_disk::occupy(const std::string& path, uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  TRY(open_or_create(path));
  TRY(begin_write(path));
  node& data = *names_[path];
  data.occupied = std::max(data.occupied, std::min(bytes, data.footprint() + room()));
  return data.occupied < bytes ? no_room_for(path) : result<>();
}

result<std::shared_ptr<void>> memory_disk::lock(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  TRY(open_or_create(path));
  if (!locks_.insert(path).second)
    return fail(errc::conflict, "{} is locked", path);
  return std::shared_ptr<void>(this, [disk = shared_from_this(), path](void*) {
    const std::scoped_lock releasing(disk->mutex_);
    disk->locks_.erase(path);
  });
}

result<> memory_disk::file::read(uint64_t offset, std::span<char> out) const {
  const std::scoped_lock lock(disk_->mutex_);
  if (offset + out.size() > size())
    return fail(errc::damaged, "the file ends before byte {}", offset + out.size());
  data_->bytes.copy(out.data(), out.size(), offset);
  return {};
}

result<> memory_disk::file::write(uint64_t offset, std::string_view bytes) {
  const std::scoped_lock lock(disk_->mutex_);
  TRY(disk_->begin_write(path_));
  const uint64_t end_max = data_->footprint() + disk_->room();
  const std::string_view fitting = bytes.substr(0, end_max - std::min(end_max, offset));
  if (!fitting.empty())
    data_->change({.offset = offset, .bytes = std::string(fitting)});
  return fitting.size() < bytes.size() ? no_room_for(path_) : result<>();
}

result<> memory_disk::file::truncate(uint64_t size) {
  const std::scoped_lock lock(disk_->mutex_);
  TRY(disk_->begin_write(path_));
  data_->change({.offset = size});
  return {};
}

result<> memory_disk::file::sync() {
  const std::scoped_lock lock(disk_->mutex_);
  TRY(disk_->begin_write(path_));
  for (const auto& one : std::exchange(data_->changes, {}))
    one.apply_to(data_->synced);
  return {};
}

uint64_t memory_disk::file::size() const {
  const std::scoped_lock lock(disk_->mutex_);
  return data_->bytes.size();
}

}  // namespace freshet::testing
