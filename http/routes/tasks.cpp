#include <algorithm>
#include <functional>
#include <limits>
#include <set>

#include "base/json_node.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "http/errors.hpp"
#include "http/routes/families.hpp"
#include "http/routes/parameters.hpp"
#include "http/routes/task_shapes.hpp"

namespace freshet::http {
namespace {

result<listed_task> named_task(const engine& core, const request& asked) {
  for (task_report& task : core.tasks())
    if (task.id == asked.argument("id"))
      return listed_stream(std::move(task));
  TRY_SET(batch_report task, core.batches().report(asked.argument("id")));
  return listed_task{.report = std::move(task)};
}

/// Lists the tasks in a state, or in any if it is empty.
result<response> list_tasks(const engine& core, const request& asked, std::string_view state) {
  if (!std::set<std::string_view>{"", "pending", "waiting", "running", "complete"}.contains(state))
    return fail(errc::invalid_input, "state is [{}]: use pending, waiting, running or complete",
                excerpt(state));
  TRY_SET(const interval created, interval_parameter(asked, "createdTimeInterval", eternity));
  TRY_SET(int64_t complete_left,
          count_parameter(asked, asked.has("n") ? "n" : "max", std::numeric_limits<int64_t>::max()));
  const auto passes = [&](std::string_view parameter, std::string_view value) {
    return !asked.has(parameter) || asked.parameter(parameter) == value;
  };

  json::array list;
  for (const listed_task& listed : tasks_of_both_kinds(core.batches().reports(), core.tasks())) {
    const batch_report& task = listed.report;
    const bool in_state = state.empty() || state == task_state_word(task);
    if (!in_state || !passes("datasource", task.datasource) || !passes("type", task.type))
      continue;
    if (!task.over() || (created.contains(task.created) && complete_left-- > 0))
      list.push_back(task_status_shape(listed, asked.local));
  }
  return json_response(list);
}

result<response> submit_task(const engine& core, const request& asked) {
  TRY_SET(const json::value spec, asked.json_body());
  TRY_SET(const std::string id, core.batches().submit(spec, ""));
  return json_response(json::object{{"task", id}});
}

result<response> task_status(const engine& core, const request& asked) {
  TRY_SET(const listed_task task, named_task(core, asked));
  return json_response(
      json::object{{"task", task.report.id}, {"status", task_status_shape(task, asked.local)}});
}

result<response> task_payload(const engine& core, const request& asked) {
  TRY_SET(const listed_task task, named_task(core, asked));
  json::object answer{{"task", task.report.id}};
  if (task.stream) {
    answer["payload"] = stream_spec_shape(*task.stream);
  } else {
    TRY_SET(answer["payload"], core.batches().spec(task.report.id));
  }
  return json_response(json::value(std::move(answer)));
}

result<response> task_reports(const engine& core, const request& asked) {
  TRY_SET(const listed_task task, named_task(core, asked));
  const std::string& id = task.report.id;
  if (!task.stream) {
    TRY_SET(const batch_report whole, core.batches().details(id));
    return json_response(batch_report_shape(whole, system_time()));
  }
  const auto supervisor = core.supervisor(task.stream->supervisor);
  if (!supervisor || supervisor->task_id != id)
    return fail(errc::not_found, "task [{}] has no report: a supervisor's task has one only while it reads",
                id);
  return json_response(stream_report_shape(*supervisor));
}

result<response> task_log(const engine& core, const request& asked) {
  TRY_SET(const listed_task task, named_task(core, asked));
  if (task.stream)
    return fail(errc::not_found, "task [{}] has no log of its own: read the server's standard error",
                task.report.id);
  const std::string offset_text = asked.parameter("offset").value_or("0");
  const auto offset = parse_long(offset_text);
  if (!offset)
    return fail(errc::invalid_input,
                "offset is [{}]: give a number of bytes, below zero to count from the end",
                excerpt(offset_text));
  TRY_SET(const batch_report whole, core.batches().details(task.report.id));
  std::string text;
  for (const std::string& line : whole.figures.log)
    text.append(valid_utf8(line)).push_back('\n');
  const int64_t size = std::ssize(text);
  text.erase(0, std::clamp<int64_t>(*offset < 0 ? size + *offset : *offset, 0, size));
  return response{.content_type = "text/plain; charset=utf-8",

                  .body = byte_buffer(text)};
}

response refuse_to_stop_stream(const task_report& task) {
  return error_response(
      501, fmt::format("Freshet does not support stopping a supervisor's task: suspend or terminate [{}]",
                       task.supervisor));
}

result<response> shut_down_task(const engine& core, const request& asked) {
  TRY_SET(const listed_task task, named_task(core, asked));
  if (!task.stream)
    TRY(core.batches().shut_down(task.report.id));
  else if (task.stream->running())
    return refuse_to_stop_stream(*task.stream);
  return json_response(json::object{{"task", task.report.id}});
}

result<response> shut_down_all_tasks(const engine& core, const request& asked) {
  const std::string& name = asked.argument("name");
  if (core.batches().shut_down_all(name) > 0)
    return json_response(json::object{{"dataSource", name}});
  for (const task_report& task : core.tasks())
    if (task.running() && task.spec->schema.datasource == name)
      return refuse_to_stop_stream(task);
  return fail(errc::not_found, "datasource [{}] has no task that is queued or running", excerpt(name));
}

result<response> several_task_statuses(const engine& core, const request& asked) {
  TRY_SET(const json::value body, asked.json_body());
  const json_node listed(body, "the body");
  TRY_SET(const std::vector<std::string> ids, listed.texts());
  if (ids.empty())
    return listed.refuse("give an array of task ids");
  const std::set<std::string_view> wanted(ids.begin(), ids.end());
  json::object statuses;
  for (const listed_task& task : tasks_of_both_kinds(core.batches().reports(), core.tasks()))
    if (wanted.contains(task.report.id))
      statuses[task.report.id] = task_status_shape(task, asked.local);
  return json_response(statuses);
}

}  // namespace

void add_task_routes(router& routes, const engine& core) {
  const std::string root = "/druid/indexer/v1";
  routes.get(root + "/tasks", needs::read_some, [&core](const request& asked) {
    return list_tasks(core, asked, ascii_lower(asked.parameter("state").value_or("")));
  });
  for (const std::string_view state : {"pending", "waiting", "running", "complete"})
    routes.get(fmt::format("{}/{}Tasks", root, state), needs::read_some,
               [&core, state](const request& asked) { return list_tasks(core, asked, state); });
  routes.post(root + "/task", needs::write_some, with(core, submit_task));
  routes.get(root + "/task/{id}", needs::read_some, with(core, task_payload));
  routes.get(root + "/task/{id}/status", needs::read_some, with(core, task_status));
  routes.get(root + "/task/{id}/reports", needs::read_some, with(core, task_reports));
  routes.get(root + "/task/{id}/log", needs::read_some, with(core, task_log));
  routes.post(root + "/task/{id}/shutdown", needs::write_some, with(core, shut_down_task));
  routes.post(root + "/datasources/{name}/shutdownAllTasks", needs::write_named,
              with(core, shut_down_all_tasks));
  routes.add("POST", root + "/taskStatus", needs::read_some, lane::reading,
             with(core, several_task_statuses));
}

}  // namespace freshet::http
