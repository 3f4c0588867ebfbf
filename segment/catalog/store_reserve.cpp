#include "base/log.hpp"
#include "segment/catalog/store.hpp"

namespace freshet {
namespace {

constexpr uint64_t reserve_bytes = uint64_t{8} << 20;

}  // namespace

void store::free_reserve() const {
  if (const auto removed = options_.files->remove(options_.folder + reserve_name); !removed)
    log::warning("{}", removed.error().message);
}

bool store::take_reserve(uint64_t times) const {
  const bool taken =
      options_.files->occupy(options_.folder + reserve_name, times * reserve_bytes).has_value();
  // An attempt that fails may have taken all the room that there was.
  if (!taken)
    free_reserve();
  return taken;
}

void store::note_failure(const error& failure) {
  const std::scoped_lock lock(reserve_mutex_);
  if (failure.code != errc::disk_full || disk_full_.exchange(true))
    return;
  log::warning("the disk is full, so ingestion and merges wait for room: {}", failure.message);
  free_reserve();
}

bool store::find_room() {
  const std::scoped_lock lock(reserve_mutex_);
  if (!disk_full_)
    return true;
  // There must be as much room again, or the next write would fail at once.
  if (!take_reserve(2))
    return false;
  free_reserve();
  disk_full_ = !take_reserve();
  return !disk_full_;
}

}  // namespace freshet
