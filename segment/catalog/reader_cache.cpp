#include "segment/catalog/reader_cache.hpp"

namespace freshet {
namespace {

constexpr size_t cached_readers_max = 512;

}  // namespace

reader_cache::reader_ptr reader_cache::find(time_ms version) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_version_.find(version);
  if (found == by_version_.end())
    return nullptr;
  by_use_.splice(by_use_.begin(), by_use_, found->second);
  return found->second->reader;
}

void reader_cache::keep(time_ms version, reader_ptr reader, size_t bytes) {
  const std::scoped_lock lock(mutex_);
  drop(version);
  while (!by_use_.empty() && (bytes_ + bytes > bytes_max_ || by_use_.size() >= cached_readers_max))
    drop(by_use_.back().version);
  by_use_.push_front({.version = version, .reader = std::move(reader), .bytes = bytes});
  by_version_[version] = by_use_.begin();
  bytes_ += bytes;
}

void reader_cache::forget(time_ms version) {
  const std::scoped_lock lock(mutex_);
  drop(version);
}

void reader_cache::drop(time_ms version) {
  if (const auto found = by_version_.extract(version)) {
    bytes_ -= found.mapped()->bytes;
    by_use_.erase(found.mapped());
  }
}

}  // namespace freshet
