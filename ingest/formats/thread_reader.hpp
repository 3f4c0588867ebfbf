#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

#include "ingest/formats/input_format.hpp"

namespace freshet {

/// Gives each thread a `Reader` of its own, with its buffers, for one format. A thread keeps only the one
/// of each class that it last used, so memory follows threads and not supervisors.
///
/// A reader has `read`, as a format has, and `spent`, which says that it is not worth keeping.
/// It may outlive its format, so its destructor must not touch that.
template <class Reader>
class thread_reader {
public:
  /// The arguments are for the reader's constructor, should this thread need one.
  template <class... Args>
  raw_rows read(const record_batch& records, uint32_t first, const Args&... args) const {
    auto& [reader, owner] = of_this_thread();
    if (std::exchange(owner, id_) != id_ || !reader)
      reader = std::make_unique<Reader>(args...);
    raw_rows raw = reader->read(records, first);
    if (reader->spent())
      reader.reset();
    return raw;
  }

private:
  struct kept_reader {
    std::unique_ptr<Reader> reader;
    uint64_t owner = 0;
  };

  /// As a static member, it would trip GCC 14 in some batches of sources.
  static kept_reader& of_this_thread() {
    thread_local kept_reader kept;
    return kept;
  }

  static inline std::atomic<uint64_t> made = 0;

  uint64_t id_ = ++made;
};

}  // namespace freshet
