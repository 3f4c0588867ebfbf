#include "ingest/sources/remote/retry.hpp"

#include <algorithm>
#include <chrono>

#include "base/pause.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet {

result<> pause_after(int failures, const std::stop_token& stop) {
  constexpr std::chrono::milliseconds least{50};
  constexpr std::chrono::milliseconds most{10'000};
  const auto pause = std::min(least * (1 << std::clamp(failures - 1, 0, 16)), most);
  if (!pause_unless_stopped(pause, stop))
    return reading_stopped();
  return {};
}

}  // namespace freshet
