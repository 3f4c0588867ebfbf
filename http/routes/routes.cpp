#include "http/routes/routes.hpp"

#include "http/routes/console.hpp"
#include "http/routes/families.hpp"

namespace freshet::http {

router all_routes(engine& core, const std::shared_ptr<query_tracker>& queries) {
  router routes;
  add_query_routes(routes, core, queries, std::nullopt);
  add_sql_routes(routes, core, queries);
  add_candidate_routes(routes, core, queries);
  add_read_route(routes, core, queries);
  add_table_routes(routes, core);
  add_supervisor_routes(routes, core);
  add_sampler_route(routes, core);
  add_proposal_routes(routes, core);
  add_reject_routes(routes, core);
  add_task_routes(routes, core);
  add_datasource_routes(routes, core);
  add_deleting_routes(routes, core);
  add_rule_routes(routes, core);
  add_compaction_routes(routes, core);
  add_column_routes(routes, core);
  add_lookup_routes(routes, core);
  add_status_routes(routes, core);
  add_metrics_route(routes, core, queries);
  add_overview_routes(routes, core);
  add_console_routes(routes);
  add_unsupported_routes(routes);
  return routes;
}

}  // namespace freshet::http
