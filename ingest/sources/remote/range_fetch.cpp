#include "ingest/sources/remote/range_fetch.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "ingest/sources/reading_errors.hpp"
#include "ingest/sources/remote/retry.hpp"

namespace freshet {
namespace {

constexpr uint64_t range_gap_bytes_max = uint64_t{32} << 10;
constexpr uint64_t range_request_bytes_least = uint64_t{32} << 10;
constexpr size_t range_threads_max = 4;

}  // namespace

std::vector<remote_range> coalesced(std::vector<remote_range> ranges) {
  std::erase_if(ranges, [](const remote_range& range) { return range.size == 0; });
  std::ranges::sort(ranges, {}, &remote_range::offset);
  std::vector<remote_range> joined;
  for (const remote_range& range : ranges) {
    if (joined.empty() || range.offset > joined.back().end() + range_gap_bytes_max)
      joined.push_back(range);
    else
      joined.back().size = std::max(joined.back().end(), range.end()) - joined.back().offset;
  }
  return joined;
}

range_fetch::range_fetch(std::shared_ptr<const remote_file> file, std::vector<remote_range> ranges,
                         const std::stop_token& stop)
    : file_(std::move(file)), on_stop_(stop, [this] { ended_.request_stop(); }) {
  ranges = coalesced(std::move(ranges));
  for (const remote_range& range : ranges)
    bytes_ += range.size;
  memory_ = std::make_unique_for_overwrite<char[]>(bytes_);
  char* place = memory_.get();
  for (const remote_range& range : ranges) {
    held_.push_back({range, place});
    for (uint64_t at = 0; at < range.size; at += range_request_bytes_max)
      requests_.push_back(
          {{range.offset + at, std::min(range.size - at, range_request_bytes_max)}, place + at});
    place += range.size;
  }
  try {
    while (threads_.size() < std::min(requests_.size(), range_threads_max))
      threads_.emplace_back([this] { work(); });
  } catch (const std::system_error& thrown) {
    if (threads_.empty())
      failure_ =
          error{errc::overloaded, fmt::format("no thread can be started to read it: {}", thrown.what())};
  }
}

uint64_t range_fetch::leading_bytes() const {
  return !held_.empty() && held_.front().range.offset == 0 ? held_.front().range.size : 0;
}

const char* range_fetch::place_of(remote_range range) const {
  const auto found =
      std::ranges::lower_bound(held_, range.end(), {}, [](const piece& one) { return one.range.end(); });
  if (found == held_.end() || found->range.offset > range.offset)
    return nullptr;
  return found->bytes + (range.offset - found->range.offset);
}

result<> range_fetch::wait() const {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return failure_ || done_ == requests_.size(); });
  if (failure_)
    return std::unexpected(*failure_);
  return {};
}

result<> range_fetch::read(uint64_t offset, std::span<char> out) const {
  if (out.empty())
    return {};
  const char* const place = place_of({offset, out.size()});
  if (place == nullptr)
    return fail(errc::damaged, "it points to byte {}, which is not where its footer says", offset);
  TRY(wait());
  std::copy_n(place, out.size(), out.data());
  return {};
}

void range_fetch::work() {
  std::unique_lock lock(mutex_);
  while (!failure_ && taken_ < requests_.size()) {
    const piece wanted = requests_[taken_++];
    lock.unlock();
    result<> outcome = fetch(wanted);
    lock.lock();
    if (outcome)
      ++done_;
    else if (!failure_)
      failure_ = std::move(outcome).error();
  }
  changed_.notify_all();
}

/// Each failure halves the requests, so that a link that is slow or cuts long answers still gets through.
result<> range_fetch::fetch(piece wanted) const {
  const std::stop_token stop = ended_.get_token();
  uint64_t step = wanted.range.size;
  for (uint64_t done = 0; done < wanted.range.size;) {
    TRY(with_retries(later_tries_max, stop, [&] -> result<> {
      TRY(unless_reading_stopped(stop));
      const uint64_t count = std::min(step, wanted.range.size - done);
      result<> outcome = file_->read(wanted.range.offset + done, {wanted.bytes + done, count}, stop);
      if (outcome)
        done += count;
      else
        step = std::max(step / 2, range_request_bytes_least);
      return outcome;
    }));
  }
  return {};
}

}  // namespace freshet
