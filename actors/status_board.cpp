#include "actors/status_board.hpp"

#include <algorithm>
#include <ranges>

#include "base/log.hpp"
#include "base/random_id.hpp"

namespace freshet {
namespace {

constexpr size_t recent_errors_max = 10;

/// Whether a pattern's topic, in which there are offsets, has since been deleted.
bool is_gone(const std::string& topic, const source_status& source) {
  const auto first = source.ends.lower_bound({.topic = topic});
  return source.ends_updated > 0 && (first == source.ends.end() || first->first.topic != topic);
}

std::pair<supervisor_state, std::string> state_of(const std::optional<error>& failure,
                                                  const source_status& source) {
  using enum supervisor_state;
  if (failure)
    return {failure->code == errc::needs_user ? parked : restarting, failure->message};
  if (source.trouble)
    return {source.started ? lost_contact : unable_to_connect, *source.trouble};
  return {source.started ? running : connecting, ""};
}

task_port port_for(const task_port_opener& open, const std::string& task_id) {
  if (!open)
    return {};
  auto port = open(task_id);
  if (!port)
    log::warning("task {} has no port of its own, so query it with context.taskId: {}", task_id,
                 port.error().message);
  return std::move(port).value_or(task_port());
}

}  // namespace

void status_board::install(const std::shared_ptr<const supervisor_spec>& spec, std::vector<offset_skip> skips,
                           const stream_offsets& stored) {
  std::optional<next_task> task = prepare_task(*spec);
  std::shared_ptr<record_source> failed;
  const std::scoped_lock lock(mutex_);
  entry& supervisor = supervisors_[spec->id];
  supervisor.known.spec = spec;
  supervisor.known.skips = std::move(skips);
  supervisor.source.reset();
  failed.swap(supervisor.failed_source);
  supervisor.last_status = {};
  supervisor.failure.reset();
  supervisor.topics = topic_selector::make(spec->kafka).value_or(topic_selector());
  supervisor.offsets = supervisor.topics.among(stored);
  supervisor.placed = false;
  usage_.try_emplace(spec->schema.datasource);
  rows_per_segment_[spec->schema.datasource] = spec->tuning.max_rows_per_segment;
  if (!supervisor.known.task_id.empty())
    std::ranges::find(tasks_, supervisor.known.task_id, &task_report::id)->spec = spec;
  else if (task)
    start_task(supervisor, *std::move(task));
}

std::optional<status_board::next_task> status_board::prepare_task(const supervisor_spec& spec) const {
  std::unique_lock lock(mutex_);
  const auto found = supervisors_.find(spec.id);
  if (spec.suspended || (found != supervisors_.end() && !found->second.known.task_id.empty()))
    return std::nullopt;
  const task_port_opener open = open_port_;
  lock.unlock();
  const std::string id = fmt::format("index_kafka_{}_{}", spec.id, random_id().substr(0, 8));
  return next_task{.id = id, .port = port_for(open, id)};
}

void status_board::start_task(entry& supervisor, next_task task) {
  supervisor_report& known = supervisor.known;
  known.task_id = task.id;
  known.task_started = clock_();
  known.task_counts = {};
  known.starting_offsets.clear();
  supervisor.rates = {};
  tasks_.push_front({.id = known.task_id,
                     .supervisor = known.spec->id,
                     .spec = known.spec,
                     .created = known.task_started,
                     .port = task.port.number,
                     .versions = {.start = versions_taken_[known.spec->id], .end = eternity.end}});
  ports_[task.id] = std::move(task.port);
}

void status_board::give_tasks_ports(task_port_opener open) {
  for (const task_report& listed :
       tasks() | std::views::reverse | std::views::filter(&task_report::running)) {
    task_port port = port_for(open, listed.id);
    const std::scoped_lock lock(mutex_);
    if (const auto held = ports_.find(listed.id); held != ports_.end()) {
      std::ranges::find(tasks_, listed.id, &task_report::id)->port = port.number;
      held->second = std::move(port);
    }
  }
  const std::scoped_lock lock(mutex_);
  open_port_ = std::move(open);
}

void status_board::remove(const std::string& id) {
  decltype(supervisors_)::node_type removed;
  const std::scoped_lock lock(mutex_);
  removed = supervisors_.extract(id);
}

std::optional<task_report> status_board::stop_task(const std::string& id, time_ms last_version) {
  const std::scoped_lock lock(mutex_);
  const auto found = supervisors_.find(id);
  if (found == supervisors_.end() || found->second.known.task_id.empty())
    return std::nullopt;
  task_report& task =
      *std::ranges::find(tasks_, std::exchange(found->second.known.task_id, {}), &task_report::id);
  task.state = task_report::phase::handing_off;
  task.versions.end = versions_taken_[id] = last_version + 1;
  return task;
}

void status_board::end_task(const std::string& task_id, const result<>& outcome) {
  const std::scoped_lock lock(mutex_);
  const auto task = std::ranges::find(tasks_, task_id, &task_report::id);
  if (task == tasks_.end() || !task->running())
    return;
  task->state = outcome ? task_report::phase::succeeded : task_report::phase::failed;
  task->error = outcome ? "" : outcome.error().message;
  task->ended = clock_();
  ports_.erase(task_id);
  size_t finished = 0;
  std::erase_if(tasks_,
                [&](const task_report& one) { return !one.running() && ++finished > finished_tasks_max; });
}

void status_board::pipeline_started(const std::string& id, std::weak_ptr<record_source> source,
                                    const stream_offsets& stored) {
  published(id, stored, {});
  committed(id);
  std::shared_ptr<record_source> failed;
  const std::scoped_lock lock(mutex_);
  entry& supervisor = supervisors_.at(id);
  supervisor.source = std::move(source);
  failed.swap(supervisor.failed_source);
  supervisor.failure.reset();
}

void status_board::published(const std::string& id, const stream_offsets& offsets, ingest_news news) {
  const std::scoped_lock lock(mutex_);
  entry& supervisor = supervisors_.at(id);
  supervisor_report& known = supervisor.known;
  supervisor.offsets = supervisor.topics.among(offsets);
  supervisor.awaits_topic = offsets.contains(supervisor.topics.waiting_mark());
  for (const auto& [partition, position] : supervisor.offsets)
    known.starting_offsets.try_emplace(partition, position.next);
  known.rejecting = std::move(news.rejecting);
  known.counts += news.counts;
  known.task_counts += news.counts;
  supervisor.rates.add(news.counts);
  known.skips.insert(known.skips.end(), news.skips.begin(), news.skips.end());
  auto& saved = known.parse_errors;
  saved.insert(saved.begin(), std::move_iterator(news.errors.rbegin()),
               std::move_iterator(news.errors.rend()));
  saved.resize(std::min<size_t>(saved.size(), known.spec->tuning.max_saved_parse_exceptions));
}

void status_board::committed(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  entry& supervisor = supervisors_.at(id);
  supervisor.placed = !supervisor.offsets.empty() || supervisor.awaits_topic;
  changed_.notify_all();
}

void status_board::pipeline_failed(const std::string& id, const error& failure) {
  const std::scoped_lock lock(mutex_);
  entry& supervisor = supervisors_.at(id);
  supervisor.failure = failure;
  add_error(supervisor, failure.message, failure.code == errc::unavailable);
  changed_.notify_all();
}

void status_board::keep_watching(const std::string& id, std::shared_ptr<record_source> source) {
  const std::scoped_lock lock(mutex_);
  supervisors_.at(id).failed_source.swap(source);
}

void status_board::add_error(entry& supervisor, std::string message, bool from_stream) const {
  auto& recent = supervisor.known.recent_errors;
  if (recent.size() == recent_errors_max)
    recent.erase(recent.begin());
  recent.push_back({.time = clock_(), .message = std::move(message), .from_stream = from_stream});
}

void status_board::count(const std::string& datasource, uint64_t datasource_usage::* counter) {
  const std::scoped_lock lock(mutex_);
  ++(usage_[datasource].*counter);
}

void status_board::await_placement(const std::string& id, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience,
                    [&] { return supervisors_.at(id).placed || supervisors_.at(id).failure; });
}

std::shared_ptr<const supervisor_spec> status_board::spec_of(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  const auto found = supervisors_.find(id);
  return found != supervisors_.end() ? found->second.known.spec : nullptr;
}

std::vector<std::shared_ptr<const supervisor_spec>> status_board::specs_feeding(
    const std::string& datasource) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<const supervisor_spec>> found;
  for (const entry& supervisor : std::views::values(supervisors_))
    if (supervisor.known.spec->schema.datasource == datasource)
      found.push_back(supervisor.known.spec);
  return found;
}

void status_board::hear_from_source(entry& supervisor, source_status status) const {
  if (status.trouble && status.trouble != supervisor.last_status.trouble)
    add_error(supervisor, *status.trouble, true);
  supervisor.last_status = std::move(status);
}

supervisor_report status_board::report_of(entry& supervisor) const {
  supervisor_report report = supervisor.known;
  report.partition_count = supervisor.offsets.size();
  if (report.spec->suspended) {
    report.state = supervisor_state::suspended;
    return report;
  }
  const source_status& source = supervisor.last_status;
  std::tie(report.state, report.reason) = state_of(supervisor.failure, source);
  report.task_rates = supervisor.rates.read();
  report.ends_updated = source.ends_updated;
  for (const auto& [partition, position] : supervisor.offsets) {
    if (supervisor.topics.is_pattern() && is_gone(partition.topic, source))
      continue;
    const auto end = source.ends.find(partition);
    const partition_report& placed = report.partitions[partition] = {
        .next = position.next, .end = std::max(position.next, end != source.ends.end() ? end->second : 0)};
    if (const auto time = source.record_times.find(partition);
        placed.lag() > 0 && time != source.record_times.end())
      report.lag_seconds = std::max(report.lag_seconds, static_cast<double>(clock_() - time->second) / 1000);
  }
  report.partition_count = report.partitions.size();
  return report;
}

std::vector<supervisor_report> status_board::reports(const std::optional<std::string>& id) {
  // A source that is closed by its last holder takes a while, so these are dropped after the lock is.
  std::vector<std::shared_ptr<record_source>> held;
  const std::scoped_lock lock(mutex_);
  const auto [first, last] =
      id ? supervisors_.equal_range(*id) : std::pair(supervisors_.begin(), supervisors_.end());
  std::vector<supervisor_report> made;
  for (entry& supervisor : std::ranges::subrange(first, last) | std::views::values) {
    if (const auto& source = held.emplace_back(supervisor.source.lock()))
      hear_from_source(supervisor, source->status());
    made.push_back(report_of(supervisor));
  }
  return made;
}

std::vector<task_report> status_board::tasks() const {
  const std::scoped_lock lock(mutex_);
  return {tasks_.begin(), tasks_.end()};
}

std::optional<task_report> status_board::running_task(const std::string& task_id) const {
  const std::scoped_lock lock(mutex_);
  const auto task = std::ranges::find(tasks_, task_id, &task_report::id);
  return task != tasks_.end() && task->running() ? std::optional(*task) : std::nullopt;
}

std::map<std::string, datasource_usage> status_board::usage() const {
  const std::scoped_lock lock(mutex_);
  return usage_;
}

size_t status_board::readers() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count(tasks_, task_report::phase::reading, &task_report::state);
}

merge_rules status_board::merge_rules_of(const std::string& datasource) const {
  const std::scoped_lock lock(mutex_);
  merge_rules rules;
  if (const auto found = rows_per_segment_.find(datasource); found != rows_per_segment_.end())
    rules.rows_per_segment = found->second;
  for (const auto& [id, supervisor] : supervisors_)
    if (!supervisor.known.task_id.empty() && supervisor.known.spec->schema.datasource == datasource)
      rules.writers.insert(id);
  return rules;
}

}  // namespace freshet
