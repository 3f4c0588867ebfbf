#pragma once

#include <memory>

#include "query/query.hpp"
#include "query/sql/plan/planner.hpp"
#include "query/sql/run/request.hpp"

/// From a parsed statement to a query that answers it. Call these within a `lookup_scope`.
namespace freshet::sql {

/// Plans a SELECT, or any EXPLAIN. INSERT and REPLACE are refused.
result<std::shared_ptr<const query>> prepare_statement(const statement_syntax& statement,
                                                       const sql_request& request, table_catalog& catalog,
                                                       time_ms now);

/// A plan whose one row is `PLAN`, `RESOURCES` and `ATTRIBUTES` of this one, with secrets masked.
planned_query explanation_of(const planned_query& plan, const json::object& attributes);

}  // namespace freshet::sql
