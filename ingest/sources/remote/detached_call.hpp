#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <system_error>
#include <thread>

#include "base/error.hpp"

namespace freshet {

/// Makes a call that cannot be interrupted, on a thread that may be left behind, so `call` must own all that
/// it uses. It gives nothing after a stop or once `patience` is over, and fails only if no thread can start.
template <class T>
result<std::optional<T>> call_detached(std::chrono::milliseconds patience, const std::stop_token& stop,
                                       std::move_only_function<T()> call) {
  struct handover {
    std::mutex mutex;
    std::condition_variable_any ended;
    std::optional<T> outcome;
  };
  const auto shared = std::make_shared<handover>();
  try {
    std::thread([shared, call = std::move(call)] mutable {
      T outcome = call();
      const std::scoped_lock lock(shared->mutex);
      shared->outcome = std::move(outcome);
      shared->ended.notify_one();
    }).detach();
  } catch (const std::system_error& thrown) {
    return fail(errc::unavailable, "{}", thrown.what());
  }
  std::unique_lock lock(shared->mutex);
  shared->ended.wait_for(lock, stop, patience, [&] { return shared->outcome.has_value(); });
  return std::move(shared->outcome);
}

}  // namespace freshet
