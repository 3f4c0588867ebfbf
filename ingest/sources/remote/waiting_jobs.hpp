#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <stop_token>
#include <thread>
#include <vector>

#include "ingest/sources/reading_errors.hpp"

namespace freshet {

/// Runs the jobs on a few threads, since they wait for a store. The first to fail stops the others.
inline result<> run_waiting_jobs(size_t count, const std::stop_token& stop,
                                 const std::function<result<>(size_t, const std::stop_token&)>& job,
                                 size_t threads_max = 8) {
  std::stop_source ending;
  const std::stop_callback forward(stop, [&] { ending.request_stop(); });
  std::atomic<size_t> next = 0;
  result<> outcome;
  const auto work = [&] {
    for (size_t index = next++; index < count && !ending.stop_requested(); index = next++)
      if (result<> done = job(index, ending.get_token()); !done && ending.request_stop())
        outcome = std::move(done);
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(count, threads_max))
    helpers.emplace_back(work);
  work();
  helpers.clear();
  TRY(unless_reading_stopped(stop));
  return outcome;
}

}  // namespace freshet
