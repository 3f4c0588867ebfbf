#pragma once

#include <algorithm>
#include <deque>
#include <stop_token>

#include "ingest/tasks/batch_task.hpp"
#include "tests/support/storage_rig.hpp"

namespace freshet::testing {

/// An open store, with all that a batch task needs to run on it.
struct task_rig : storage_rig {
  /// With no threads, jobs run on the caller's.
  explicit task_rig(size_t threads) : workers(std::max<size_t>(threads, 1)) {
    if (threads == 0)
      workers.stop();
    must(open());
  }

  /// Each has a new entry in `progress`.
  task_context context() {
    return {.storage = *storage,
            .files = *disk,
            .workers = workers,
            .memory = budget,
            .memory_bytes = task_bytes,
            .config = config,
            .stop = stopper.get_token(),
            .progress = progress.emplace_back(),
            .persist_live = [](auto&&...) { return result<>(); },
            .record_success = [](document_table& /*unused*/) { return result<>(); }};
  }

  result<> run_task(decltype(&make_index_task) make, const json::value& spec) {
    TRY_SET(const batch_task_ptr task, make(json_node(spec), config));
    task_context given = context();
    return task->run(given);
  }

  worker_pool workers;
  memory_budget budget{size_t{1} << 30};
  size_t task_bytes = size_t{64} << 20;
  settings config;
  std::stop_source stopper;
  std::deque<task_progress> progress;
};

}  // namespace freshet::testing
