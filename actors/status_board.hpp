#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "actors/rate_meter.hpp"
#include "actors/reports.hpp"
#include "base/time/clock.hpp"
#include "ingest/kafka/topic_selector.hpp"
#include "ingest/merge/merge_policy.hpp"
#include "ingest/record_source.hpp"

namespace freshet {

/// What a pipeline has taken in since it last published.
struct ingest_news {
  row_counts counts;
  std::vector<parse_error> errors;  ///< Oldest first.
  std::vector<offset_skip> skips;
  std::optional<reject_alarm> rejecting;  ///< As things stand now.
};

/// What supervisors and their tasks are doing. Actors write it and routes read it, so that a report never
/// waits in a busy mailbox. Any thread may call it. A supervisor is on it while any pipeline of its runs.
class status_board {
public:
  /// How many finished tasks are listed.
  static constexpr size_t finished_tasks_max = 1000;

  explicit status_board(wall_clock clock) : clock_(std::move(clock)) {}

  /// Adds a supervisor or changes its spec. Unless it is suspended, it has a reading task from now on.
  void install(const std::shared_ptr<const supervisor_spec>& spec, std::vector<offset_skip> skips,
               const stream_offsets& stored);
  void remove(const std::string& id);
  /// Moves the supervisor's reading task, if it has one, on to its handoff, and returns it.
  /// Segments above `last_version` belong to later tasks.
  std::optional<task_report> stop_task(const std::string& id, time_ms last_version);
  /// A task that has ended already stays as it is.
  void end_task(const std::string& task_id, const result<>& outcome);
  /// Gives a port to each running task, and to each later one before it is listed.
  /// Call it once, while no supervisor is being changed.
  void give_tasks_ports(task_port_opener open);

  void pipeline_started(const std::string& id, std::weak_ptr<record_source> source,
                        const stream_offsets& stored);
  /// Every record before these offsets is queryable.
  void published(const std::string& id, const stream_offsets& offsets, ingest_news news);
  void committed(const std::string& id);
  void pipeline_failed(const std::string& id, const error& failure);
  /// Holds the source of a pipeline that has failed, until the next starts or the spec changes. Nobody reads
  /// it, but it goes on learning where the partitions end, so the lag stays true.
  void keep_watching(const std::string& id, std::shared_ptr<record_source> source);
  void count(const std::string& datasource, uint64_t datasource_usage::* counter);

  /// Waits until the supervisor has stored where it starts in its topic, or has met trouble.
  void await_placement(const std::string& id, std::chrono::milliseconds patience);

  std::shared_ptr<const supervisor_spec> spec_of(const std::string& id) const;
  std::vector<std::shared_ptr<const supervisor_spec>> specs_feeding(const std::string& datasource) const;
  /// With an id, that supervisor's alone, if there is one.
  std::vector<supervisor_report> reports(const std::optional<std::string>& id);
  std::vector<task_report> tasks() const;
  std::optional<task_report> running_task(const std::string& task_id) const;
  std::map<std::string, datasource_usage> usage() const;
  /// How many supervisors are not suspended.
  size_t readers() const;
  /// Without the periods, which are the server's.
  merge_rules merge_rules_of(const std::string& datasource) const;

private:
  struct entry {
    /// All but what is worked out when it is read.
    supervisor_report known;
    topic_selector topics;
    stream_offsets offsets;     ///< Of the selected topics.
    bool awaits_topic = false;  ///< Whether it has stored that it started before any topic was there.
    std::weak_ptr<record_source> source;
    std::shared_ptr<record_source> failed_source;  ///< It closes slowly, so it is dropped after the lock is.
    source_status last_status;
    std::optional<error> failure;
    bool placed = false;
    rate_meter rates;
  };

  struct next_task {
    std::string id;
    task_port port;
  };

  /// It is empty unless the spec needs a new task. The caller must not hold the lock.
  std::optional<next_task> prepare_task(const supervisor_spec& spec) const;
  void start_task(entry& supervisor, next_task task);
  void add_error(entry& supervisor, std::string message, bool from_stream) const;
  void hear_from_source(entry& supervisor, source_status status) const;
  supervisor_report report_of(entry& supervisor) const;

  wall_clock clock_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, entry> supervisors_;
  std::deque<task_report> tasks_;  ///< Newest first.
  task_port_opener open_port_;
  std::map<std::string, task_port> ports_;  ///< By running task.
  /// By supervisor: where the versions of its last stopped task end.
  std::map<std::string, time_ms> versions_taken_;
  std::map<std::string, datasource_usage> usage_;
  /// By datasource, from the last spec that fed it.
  std::map<std::string, uint64_t> rows_per_segment_;
};

}  // namespace freshet
