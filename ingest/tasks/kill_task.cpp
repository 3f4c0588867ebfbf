#include <utility>

#include "base/time/iso.hpp"
#include "config/segment_fields.hpp"
#include "config/spec_fields.hpp"
#include "ingest/batch/stopping.hpp"
#include "ingest/tasks/batch_task.hpp"

namespace freshet {
namespace {

struct kill_spec {
  std::string datasource;
  kill_request chosen;
  bool mark_first = false;
  json::object echo;
};

result<std::optional<time_ms>> parse_unused_by(const json_node& node) {
  if (!node.given())
    return std::nullopt;
  if (node.value().is_number())
    return node.integer();
  TRY_SET(const std::string text, node.text());
  if (const auto time = parse_iso(text))
    return time;
  return node.refuse("give a time such as 2024-01-31T00:00:00Z");
}

result<kill_spec> parse_kill_spec(const json_node& node) {
  kill_spec spec;
  TRY_SET(spec.datasource, parse_id(node["dataSource"]));
  TRY_SET(const interval span, parse_interval_field(node["interval"]));
  spec.chosen.segments.within = {span};
  TRY_SET(spec.chosen.segments.versions, parse_versions(node["versions"]));
  TRY_SET(spec.chosen.unused_by, parse_unused_by(node["maxUsedStatusLastUpdatedTime"]));
  TRY_SET(spec.mark_first, node["markAsUnused"].flag(false));
  TRY_SET(const int64_t batch_size, node["batchSize"].integer_from(1, 100));
  spec.echo = {{"type", "kill"},
               {"dataSource", spec.datasource},
               {"interval", iso_text(span)},
               {"batchSize", batch_size},
               {"markAsUnused", spec.mark_first}};
  if (node["limit"].given()) {
    TRY_SET(spec.chosen.limit, node["limit"].integer_from(1));
    spec.echo["limit"] = *spec.chosen.limit;
  }
  if (spec.chosen.segments.versions)
    spec.echo["versions"] = node["versions"].value();
  if (spec.chosen.unused_by)
    spec.echo["maxUsedStatusLastUpdatedTime"] = iso_text(*spec.chosen.unused_by);
  return spec;
}

class kill_task final : public batch_task {
public:
  explicit kill_task(kill_spec spec) : spec_(std::move(spec)) {}

  const std::string& datasource() const override { return spec_.datasource; }
  std::vector<interval> ranges() const override { return condensed(spec_.chosen.segments.within); }
  json::object echo() const override { return spec_.echo; }

  result<> run(task_context& context) const override {
    if (spec_.mark_first)
      TRY(context.persist_live(spec_.datasource, ranges()));
    TRY(unless_stopped(context.stop));
    context.progress.update([](task_figures& figures) { figures.now = task_figures::stage::committing; });
    if (spec_.mark_first) {
      TRY_SET(const uint64_t marked, context.storage.mark_unused(spec_.datasource, spec_.chosen.segments));
      context.progress.update([&](task_figures& figures) { figures.segments_marked_unused = marked; });
      context.progress.note(fmt::format("marked {} segments unused", marked));
    }
    TRY_SET(const uint64_t killed,
            context.storage.kill(spec_.datasource, spec_.chosen, context.record_success));
    context.progress.update([&](task_figures& figures) { figures.segments_killed = killed; });
    context.progress.note(fmt::format("deleted {} unused segments", killed));
    return {};
  }

private:
  kill_spec spec_;
};

}  // namespace

result<batch_task_ptr> make_kill_task(const json_node& spec, const settings&) {
  TRY_SET(kill_spec checked, parse_kill_spec(spec));
  return std::make_shared<const kill_task>(std::move(checked));
}

}  // namespace freshet
