#pragma once

#include <memory>
#include <optional>
#include <string>

#include "actors/engine.hpp"
#include "http/router.hpp"
#include "http/routes/query_tracker.hpp"

/// The families of routes, a file for each.
namespace freshet::http {

/// With a task, they read only its rows.
void add_query_routes(router& routes, engine& core, const std::shared_ptr<query_tracker>& queries,
                      const std::optional<std::string>& task);
/// `explain` answers an EXPLAIN, which starts no task.
void add_sql_task_routes(router& routes, engine& core, const streaming_handler& explain);
void add_sql_routes(router& routes, engine& core, const std::shared_ptr<query_tracker>& queries);
void add_candidate_routes(router& routes, engine& core, const std::shared_ptr<query_tracker>& queries);
/// It runs a task of a plan as a query.
void add_read_route(router& routes, engine& core, const std::shared_ptr<query_tracker>& queries);
void add_table_routes(router& routes, const engine& core);
void add_supervisor_routes(router& routes, engine& core);
void add_sampler_route(router& routes, const engine& core);
void add_proposal_routes(router& routes, const engine& core);
void add_reject_routes(router& routes, engine& core);
void add_task_routes(router& routes, const engine& core);
void add_datasource_routes(router& routes, const engine& core);
void add_deleting_routes(router& routes, const engine& core);
void add_rule_routes(router& routes, const engine& core);
void add_compaction_routes(router& routes, const engine& core);
void add_column_routes(router& routes, const engine& core);
void add_lookup_routes(router& routes, const engine& core);
void add_health_route(router& routes);
void add_status_routes(router& routes, const engine& core);
void add_metrics_route(router& routes, const engine& core, std::shared_ptr<const query_tracker> queries);
/// What the console polls. Druid's routes would take a request for each supervisor and each table.
void add_overview_routes(router& routes, const engine& core);
/// Druid's other routes, which answer 501.
void add_unsupported_routes(router& routes);

/// Makes a handler of a function that also takes the engine.
template <class Engine, class Answer>
handler with(Engine& core, Answer answer) {
  return [&core, answer](const request& asked) -> result<response> { return answer(core, asked); };
}

}  // namespace freshet::http
