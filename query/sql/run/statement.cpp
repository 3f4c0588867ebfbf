#include "query/sql/run/statement.hpp"

#include "query/rows/row_answer.hpp"
#include "query/sql/plan/ingestion.hpp"
#include "query/sql/run/answer_writer.hpp"

namespace freshet::sql {
namespace {

class statement_query final : public query {
public:
  statement_query(row_query_ptr rows, subquery_tally limits, answer_form form)
      : rows_(std::move(rows)), limits_(limits), form_(std::move(form)) {}

  const query_context& context() const override { return rows_->context(); }
  table_request tables() const override { return tables_of(*rows_); }

  result<std::unique_ptr<query_cursor>> start(const query_environment& environment) const override {
    return start_rows(*rows_, environment, limits_, [form = form_](query_run& run, row_stream& rows) {
      return write_sql_answer(run, rows, form);
    });
  }

private:
  row_query_ptr rows_;
  subquery_tally limits_;
  answer_form form_;
};

/// A query that answers with the plan's rows, as the request asks.
result<std::shared_ptr<const query>> answering_query(planned_query plan, const sql_request& request) {
  const json::value context_value = request.context;
  const json_node context(context_value, "context");
  answer_form form{
      .columns = std::move(plan.columns), .style = request.style, .values = {.zone = plan.setting.zone}};
  TRY_SET(form.values.stringify_arrays, context["sqlStringifyArrays"].flag(true));
  TRY_SET(const subquery_tally limits, subquery_tally::parse(context));
  const json::value native = std::move(plan.native);
  TRY_SET(row_query_ptr rows, parse_row_query(json_node(native)));
  return std::make_shared<const statement_query>(std::move(rows), limits, std::move(form));
}

}  // namespace

result<std::shared_ptr<const query>> prepare_statement(const statement_syntax& statement,
                                                       const sql_request& request, table_catalog& catalog,
                                                       time_ms now) {
  const plan_options options{.context = request.context, .parameters = request.parameters, .now = now};
  if (statement.ingest && statement.explain) {
    TRY_SET(const planned_ingestion plan, plan_ingestion(statement, catalog, options));
    return answering_query(explanation_of(plan.rows, plan.attributes()), request);
  }
  if (statement.ingest)
    return fail_at(statement.ingest->span, "{} runs as a task: post it to /druid/v2/sql/task",
                   statement.ingest->replace ? "REPLACE" : "INSERT");
  TRY_SET(planned_query plan, plan_query(*statement.query, catalog, options));
  if (statement.explain) {
    TRY(answering_query(plan, request));  // What could not run is not explained either.
    plan = explanation_of(plan, {{"statementType", "SELECT"}});
  }
  return answering_query(std::move(plan), request);
}

}  // namespace freshet::sql
