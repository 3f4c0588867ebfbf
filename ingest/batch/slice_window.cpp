#include "ingest/batch/slice_window.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "ingest/batch/stopping.hpp"
#include "ingest/rows/chunk_deal.hpp"

namespace freshet {
namespace {

constexpr size_t quoted_input_bytes_max = 1024;
/// So that runs with no rows fill a slot too.
constexpr size_t decoded_run_bytes_least = 4096;

}  // namespace

slice_window::slice_window(task_context& context, batch_input& input, const row_maker& maker,
                           const chunk_fitter& fitter, window_options options)
    : context_(context),
      input_(input),
      maker_(maker),
      fitter_(fitter),
      options_(options),
      charge_(context.memory.ingestion) {}

void slice_window::hold(size_t more, size_t less) {
  held_bytes_ += more - less;
  charge_.resize(held_bytes_);
}

parse_error slice_window::describe(const row_problem& problem, const input_slice& slice) const {
  const input_place place = slice.locate(problem.record, problem.part);
  return {.row_kept = problem.row_kept,
          .input = valid_utf8(std::string_view(place.text).substr(0, quoted_input_bytes_max)),
          .detail = fmt::format("{}: {}", place.where, problem.reason),
          .time = context_.storage.now()};
}

decoded_run slice_window::decode(raw_rows raw, const input_slice& slice) const {
  decoded_run run{.bytes = decoded_run_bytes_least};
  problem_log log(options_.lists_problems ? SIZE_MAX : options_.errors_max);
  run.rows.counts.malformed = raw.malformed.size();
  for (malformed_record& bad : raw.malformed)
    log.reject(std::move(bad));
  maker_.add(raw, eternity, run.rows, log);
  run.rows.blocks = fitter_.fit(deal_to_chunks(std::move(run.rows.blocks)));
  for (const chunk_rows& block : run.rows.blocks)
    run.bytes += block.cells.memory_bytes() + (block.found.size() * sizeof(column_info));

  std::vector<row_problem> problems = log.in_order(raw.parts);
  for (const row_problem& one : std::span(problems).last(std::min(problems.size(), options_.errors_max))) {
    const parse_error& told = run.rows.errors.emplace_back(describe(one, slice));
    run.bytes += told.input.size() + told.detail.size();
  }
  if (options_.lists_problems)
    run.problems = std::move(problems);
  for (const row_problem& one : run.problems)
    run.bytes += sizeof(one) + one.reason.size();
  return run;
}

void slice_window::work_on(slot& place) {
  result<decoded_run> run;
  bool ended = true;
  if (auto raw = place.slice->read(); !raw) {
    run = std::unexpected(std::move(raw).error());
  } else if (auto& rows = *raw) {
    run = decode(*std::move(rows), *place.slice);
    ended = false;
  } else {
    run->rows.counts.bytes = place.slice->bytes();
  }
  const size_t bytes = run ? run->bytes : 0;
  std::unique_lock lock(mutex_);
  hold(bytes, 0);
  place.ready.push_back(std::move(run));
  place.ready_bytes += bytes;
  place.ended = ended;
  place.busy = false;
  changed_.notify_one();
  resume(place, std::move(lock));
}

void slice_window::resume(slot& place, std::unique_lock<std::mutex> lock) {
  const bool full =
      !place.ready.empty() && place.ready_bytes >= options_.bytes_max / (2 * options_.slices_max);
  if (halted_ || place.busy || place.ended || full)
    return;
  place.busy = true;
  worker_pool& workers = context_.workers;
  lock.unlock();
  workers.submit(job_class::merge, [this, &place] { work_on(place); });
}

result<> slice_window::fill() {
  while (!input_ended_ && slots_.size() < options_.slices_max) {
    if (const std::scoped_lock lock(mutex_);
        !slots_.empty() && std::max(held_bytes_, (slots_.size() + 1) * run_bytes_) >= options_.bytes_max)
      break;
    TRY(unless_stopped(context_.stop));
    TRY_SET(input_slice_ptr slice, input_.next());
    input_ended_ = !slice;
    if (input_ended_)
      break;
    const size_t bytes = slice->held_bytes();
    std::unique_lock lock(mutex_);
    hold(bytes, 0);
    resume(slots_.emplace_back(std::move(slice), bytes), std::move(lock));
  }
  return {};
}

result<std::optional<decoded_run>> slice_window::next() {
  TRY(fill());
  if (slots_.empty())
    return std::nullopt;
  slot& first = slots_.front();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, context_.stop, [&] { return !first.ready.empty(); });
  TRY(unless_stopped(context_.stop));
  TRY_SET(decoded_run run, std::move(first.ready.front()));
  first.ready.pop_front();
  first.ready_bytes -= run.bytes;
  hold(0, run.bytes);
  run_bytes_ = std::max(run.bytes, run_bytes_ / 4 * 3);
  if (first.ended && first.ready.empty()) {
    hold(0, first.slice_bytes);
    lock.unlock();
    slots_.pop_front();
  } else {
    resume(first, std::move(lock));
  }
  return run;
}

void slice_window::halt() {
  std::unique_lock lock(mutex_);
  halted_ = true;
  changed_.wait(lock, [&] { return std::ranges::none_of(slots_, &slot::busy); });
}

parse_error slice_window::give_up_at(const row_problem& problem) {
  halt();
  return describe(problem, *slots_.front().slice);
}

}  // namespace freshet
