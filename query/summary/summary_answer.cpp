#include "query/summary/summary_answer.hpp"

#include "base/time/iso.hpp"
#include "query/render/json_cells.hpp"
#include "query/rows/stream_tools.hpp"
#include "query/run/job_window.hpp"

namespace freshet {
namespace {

constexpr size_t summary_part_bytes = size_t{448} * 1024;

struct rendered_groups {
  column_ptr times;
  json_cells cells;
};

/// Turns the cells of finished groups into JSON. Any thread may call it.
class group_renderer {
public:
  group_renderer(summary_spec_ptr spec, size_t first_place)
      : spec_(std::move(spec)),
        first_place_(first_place),
        names_(names_of(*spec_, first_place)),
        shape_(columns_named(names_)) {}

  const std::vector<std::string>& names() const { return names_; }

  result<rendered_groups> render(const row_block& groups) const {
    row_block shown{.rows = groups.rows};
    for (size_t place = first_place_; place < groups.cells.size(); ++place) {
      column_ptr& cells = shown.cells.emplace_back(groups.cells[place]);
      const group_field& field = *spec_->fields.all()[place];
      if (!spec_->is_finalized(place) || field.final_type() == value_type::aggregate) {
        TRY_SET(cells, field.show_partials(cells));
      }
    }
    picked_rows picked{.count = groups.rows};
    picked.shares.push_back({.block = shape_.view_of(std::move(shown)),
                             .rows = all_rows(groups.rows),
                             .places = all_rows(groups.rows)});
    TRY_SET(auto cells, json_cells::of(picked, names_));
    return rendered_groups{.times = groups.cells[summary_spec::time_place], .cells = std::move(cells)};
  }

private:
  static std::vector<std::string> names_of(const summary_spec& spec, size_t first_place) {
    std::vector<std::string> names;
    for (const auto& field : std::span(spec.fields.all()).subspan(first_place))
      names.push_back(field->name());
    return names;
  }

  /// They have no type, so cells are written as they are.
  static std::vector<column_info> columns_named(std::span<const std::string> names) {
    std::vector<column_info> columns;
    for (const auto& name : names)
      columns.push_back({.name = name});
    return columns;
  }

  summary_spec_ptr spec_;
  size_t first_place_;
  std::vector<std::string> names_;
  stream_shape shape_;
};

/// One run of an answer: jobs render cells, and this lays them out in rows and buckets.
class summary_writer {
public:
  summary_writer(query_run& run, const summary_plan& plan, reported_buckets buckets)
      : run_(run),
        spec_(*plan.spec),
        layout_(plan.layout),
        buckets_(std::move(buckets)),
        renderer_(
            std::make_shared<const group_renderer>(plan.spec, in_arrays() && plan.rows_have_time ? 0 : 1)),
        renders_(run) {
    for (const auto& name : renderer_->names()) {
      if (leads_.size() > 0)
        leads_.bytes.push_back(',');
      if (!in_arrays()) {
        append_json_string(leads_.bytes, name);
        leads_.bytes.push_back(':');
      }
      leads_.end_text();
    }
    leads_.bytes.room(0);
    part_.push_back('[');
  }

  task<> write(row_stream& groups) {
    while (true) {
      CO_TRY_SET(auto block, co_await groups.next());
      if (block.rows == 0)
        break;
      renders_.add([renderer = renderer_, block = std::move(block)] { return renderer->render(block); });
      if (renders_.full())
        CO_TRY(co_await write_oldest());
    }
    while (!renders_.empty())
      CO_TRY(co_await write_oldest());
    CO_TRY(co_await write_empty_buckets(eternity.end));
    close_bucket();
    part_.push_back(']');
    co_return co_await run_.write(std::move(part_));
  }

private:
  bool in_arrays() const { return layout_ == summary_layout::arrays; }
  bool part_is_full() const { return part_.size() >= summary_part_bytes; }

  task<> flush() {
    CO_TRY(co_await run_.write(std::exchange(part_, {})));
    co_return co_await run_.pause();
  }

  task<> write_oldest() {
    CO_TRY_SET(const auto rendered, co_await renders_.take());
    const column& times = *rendered.times;
    for (uint32_t row = 0; row < times.rows; ++row) {
      // A grand total comes in a block of its own.
      const std::optional<time_ms> time = times.full() ? std::optional(times.longs[row]) : std::nullopt;
      if (time && buckets_.precedes(*time))
        CO_TRY(co_await write_empty_buckets(*time));
      open_row(time);
      append_row(rendered.cells, row, !time && layout_ == summary_layout::series);
      if (part_is_full())
        CO_TRY(co_await flush());
    }
    co_return {};
  }

  task<> write_empty_buckets(time_ms end) {
    while (buckets_.precedes(end)) {
      open_bucket(*buckets_.next());
      if (part_is_full())
        CO_TRY(co_await flush());
    }
    co_return {};
  }

  void open_row(std::optional<time_ms> time) {
    if (layout_ == summary_layout::ranking && open_bucket_ != time) {
      open_bucket(*time);
      return;
    }
    if (std::exchange(begun_, true))
      part_.push_back(',');
    if (layout_ == summary_layout::series)
      append_head(R"({"timestamp":)", time, R"(,"result":)");
    else if (layout_ == summary_layout::events)
      append_head(R"({"version":"v1","timestamp":)", time, R"(,"event":)");
  }

  void open_bucket(time_ms start) {
    close_bucket();
    if (std::exchange(begun_, true))
      part_.push_back(',');
    append_head(R"({"timestamp":)", start, R"(,"result":[)");
    open_bucket_ = start;
    buckets_.pass(start);
  }

  void close_bucket() {
    if (std::exchange(open_bucket_, std::nullopt))
      part_.append("]}");
  }

  void append_head(std::string_view before, std::optional<time_ms> time, std::string_view after) {
    if (time != labelled_) {
      labelled_ = time;
      label_ = !time                  ? "null"
               : spec_.times_as_longs ? std::to_string(*time)
                                      : '"' + iso_text(*time, spec_.grouping.buckets.zone()) + '"';
    }
    part_.append(before);
    part_.append(label_);
    part_.append(after);
  }

  /// A grand total has no `timestampResultField`, which is the one dimension of a timeseries.
  void append_row(const json_cells& cells, uint32_t row, bool is_total) {
    const size_t first = is_total ? spec_.grouping.dimensions.size() : 0;
    char* out = part_.room(cells.row_bytes(row) + leads_.bytes.size() + 3);
    *out++ = in_arrays() ? '[' : '{';
    for (size_t place = first; place < leads_.size(); ++place) {
      const std::string_view cell = cells.cell(place, row);
      const std::string_view lead = leads_[place].substr(place == first && first > 0 ? 1 : 0);
      out = copy_padded(out, lead.data(), lead.size());
      out = copy_padded(out, cell.data(), cell.size());
    }
    *out++ = in_arrays() ? ']' : '}';
    if (layout_ == summary_layout::series || layout_ == summary_layout::events)
      *out++ = '}';
    part_.end_at(out);
  }

  query_run& run_;
  const summary_spec& spec_;
  summary_layout layout_;
  reported_buckets buckets_;
  std::shared_ptr<const group_renderer> renderer_;
  job_window<rendered_groups> renders_;
  text_list leads_;  ///< What comes before each cell of a row.
  byte_buffer part_;
  bool begun_ = false;
  std::optional<time_ms> open_bucket_;
  std::optional<time_ms> labelled_;
  std::string label_ = "null";
};

}  // namespace

task<> write_summary(query_run& run, const summary_plan& plan, summary_rows rows) {
  summary_writer writer(run, plan, std::move(rows.buckets));
  co_return co_await writer.write(*rows.groups);
}

}  // namespace freshet
