#include "ingest/sources/objects/stoppable_client.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/remote/detached_call.hpp"

namespace freshet {
namespace {

constexpr std::chrono::minutes blocking_call_patience{10};

std::atomic<size_t> blocking_calls_running = 0;

/// A call that still runs uses the libraries' static objects, so the program must end without destroying
/// them.
void exit_past_blocking_calls(int status, void*) {
  if (blocking_calls_running == 0)
    return;
  std::fflush(nullptr);
  std::_Exit(status);
}

class stoppable_client final : public object_client {
public:
  explicit stoppable_client(std::shared_ptr<const object_client> blocking) : blocking_(std::move(blocking)) {}

  result<object_info> describe(const object_name& name, const std::stop_token& stop) const override {
    return apart<object_info>(stop, [=](const object_client& client) { return client.describe(name, stop); });
  }

  result<object_page> list(const object_name& prefix, const std::string& page,
                           const std::stop_token& stop) const override {
    return apart<object_page>(stop,
                              [=](const object_client& client) { return client.list(prefix, page, stop); });
  }

  result<object_info> read(const object_name& name, const std::string& version, uint64_t offset,
                           std::span<char> out, const std::stop_token& stop) const override {
    // The call may outlive `out`.
    const auto bytes = std::make_shared_for_overwrite<char[]>(out.size());
    result<object_info> info = apart<object_info>(stop, [=, size = out.size()](const object_client& client) {
      return client.read(name, version, offset, {bytes.get(), size}, stop);
    });
    if (info)
      std::copy_n(bytes.get(), out.size(), out.data());
    return info;
  }

private:
  /// `work` owns all that it uses.
  template <class T>
  result<T> apart(const std::stop_token& stop, std::function<result<T>(const object_client&)> work) const {
    ++blocking_calls_running;
    auto call = [client = blocking_, work = std::move(work)] mutable {
      result<T> outcome = work(*client);
      client.reset();
      --blocking_calls_running;
      return outcome;
    };
    auto ended = call_detached<result<T>>(blocking_call_patience, stop, std::move(call));
    if (!ended) {
      --blocking_calls_running;
      return fail(errc::unavailable, "no thread could be started: {}", ended.error().message);
    }
    if (auto& outcome = *ended)
      return *std::move(outcome);
    // Handlers run in reverse order, so this one goes before those of the libraries now in use.
    std::call_once(exit_guarded_, [] { on_exit(exit_past_blocking_calls, nullptr); });
    TRY(unless_reading_stopped(stop));
    return fail(errc::timeout, "the store did not answer within {} minutes", blocking_call_patience.count());
  }

  std::shared_ptr<const object_client> blocking_;
  mutable std::once_flag exit_guarded_;
};

}  // namespace

std::shared_ptr<const object_client> make_stoppable_client(std::shared_ptr<const object_client> blocking) {
  return std::make_shared<stoppable_client>(std::move(blocking));
}

}  // namespace freshet
