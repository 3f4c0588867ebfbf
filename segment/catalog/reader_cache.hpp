#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "segment/format/segment_reader.hpp"

namespace freshet {

/// Keeps the segments that were read last open, within a bound on their number and their memory.
class reader_cache {
public:
  using reader_ptr = std::shared_ptr<const segment_reader>;

  explicit reader_cache(size_t bytes_max) : bytes_max_(bytes_max) {}

  /// Null if it is not held.
  reader_ptr find(time_ms version);
  void keep(time_ms version, reader_ptr reader, size_t bytes);
  void forget(time_ms version);

private:
  struct held {
    time_ms version = 0;
    reader_ptr reader;
    size_t bytes = 0;
  };

  void drop(time_ms version);

  size_t bytes_max_;
  std::mutex mutex_;
  std::list<held> by_use_;
  std::map<time_ms, std::list<held>::iterator> by_version_;
  size_t bytes_ = 0;
};

}  // namespace freshet
