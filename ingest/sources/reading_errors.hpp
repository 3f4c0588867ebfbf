#pragma once

#include <stop_token>
#include <string_view>

#include "base/error.hpp"

/// Errors that every reader of input gives alike.
namespace freshet {

inline std::unexpected<error> reading_stopped() {
  return fail(errc::cancelled, "the reading was stopped");
}

inline result<> unless_reading_stopped(const std::stop_token& stop) {
  return stop.stop_requested() ? reading_stopped() : result<>();
}

/// Passes a value through, or puts `<subject>: ` before the error's message.
template <class T>
result<T> naming(std::string_view subject, result<T> outcome) {
  if (!outcome)
    return fail(outcome.error().code, "{}: {}", subject, outcome.error().message);
  return outcome;
}

}  // namespace freshet
