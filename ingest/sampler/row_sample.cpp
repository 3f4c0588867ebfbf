#include "ingest/sampler/row_sample.hpp"

#include <algorithm>
#include <functional>
#include <ranges>

#include "base/numbers.hpp"
#include "base/text.hpp"
#include "config/input_format.hpp"
#include "ingest/index/metric_totals.hpp"
#include "ingest/index/row_keys.hpp"
#include "ingest/rows/row_maker.hpp"
#include "query/base64_cells.hpp"

namespace freshet {
namespace {

/// A sample is full once its input has this many bytes.
constexpr size_t sampled_bytes_max = size_t{32} << 20;
/// Each row shows every column, so rows times columns are bounded too.
constexpr size_t sampled_cells_max = 2'000'000;
constexpr size_t sampled_text_bytes_max = 1024;

/// The rows from `first` up to `end`, as if there had been no others.
raw_rows slice_of(const raw_rows& raw, uint32_t first, uint32_t end) {
  raw_rows slice{.records = {raw.records.begin() + first, raw.records.begin() + end}};
  const row_list rows(std::views::iota(first, end).begin(), std::views::iota(first, end).end());
  for (const raw_field& field : raw.fields) {
    if (column_ptr cells = take(*field.cells, rows); cells->cells > 0) {
      slice.fields.push_back(field);
      slice.fields.back().cells = std::move(cells);
    }
  }
  for (const flawed_row& flaw : raw.flawed)
    if (flaw.row >= first && flaw.row < end)
      slice.flawed.push_back({flaw.row - first, flaw.reason});
  return slice;
}

json::value only_cell(const column& cells) {
  if (cells.cells == 0)
    return nullptr;
  if (cells.kind == cell_kind::floats)  // With the digits of a float.
    return parse_double(float_text(static_cast<float>(cells.doubles[0]))).value_or(cells.doubles[0]);
  return cells.value(0);
}

json::value fields_of(const raw_rows& one_row) {
  json::object fields;
  for (const raw_field& field : one_row.fields)
    fields[field.name] = field.marks_nulls ? nullptr : only_cell(*field.cells);
  return fields;
}

wanted_fields all_fields_of(const row_maker& maker) {
  wanted_fields everything = maker.wanted();
  everything.values = [](std::string_view) { return true; };
  everything.nulls = true;
  return everything;
}

/// Takes rows through the schema one at a time, which is how each result finds its input.
class tracing_sampler final : public row_sampler {
public:
  tracing_sampler(input_format_ptr format, std::shared_ptr<const row_maker> maker, fault_scope faults,
                  size_t rows_max)
      : format_(std::move(format)),
        maker_(std::move(maker)),
        faults_(faults),
        rows_max_(rows_max),
        shape_(*maker_->declared()),
        keys_(shape_),
        totals_(shape_) {}

  result<> add(const record_batch& records) override {
    for (bool ready = false; !ready;) {
      TRY_SET(ready, format_->prepare(records));
    }
    for (uint32_t next = 0; next < records.records.size() && !full();) {
      const raw_rows raw = format_->read(records, next);
      next = raw.next_record;
      add_run(raw, [&](uint32_t record, record_part part) {
        const std::string_view text = records.value(records.records[record]).substr(part.start, part.size);
        return input_place{.text = valid_utf8(trimmed(text.substr(0, sampled_text_bytes_max)))};
      });
    }
    return {};
  }

  result<> add(input_slice& slice) override {
    while (!full()) {
      TRY_SET(const std::optional<raw_rows> raw, slice.read());
      if (!raw)
        break;
      add_run(*raw, [&](uint32_t record, record_part part) { return slice.locate(record, part); });
    }
    return {};
  }

  wanted_fields wanted() const override { return all_fields_of(*maker_); }

  bool full() const override {
    return taken_ >= rows_max_ || bytes_ > sampled_bytes_max ||
           made_.rows.size() * shape_.columns.size() > sampled_cells_max;
  }

  sample finish() override {
    for (uint32_t total = 0; total < kept_.size(); ++total) {
      auto& [place, cells] = kept_[total];
      totals_.fill(cells, total);
      json::object& parsed = made_.rows[place].parsed.emplace_object();
      for (const column_info& about : shape_.columns) {
        column_ptr cell = cells.find(about.name);
        if (cell && about.type == value_type::aggregate)
          cell = base64_cells(cell);
        parsed[about.name] = cell ? only_cell(*cell) : nullptr;
      }
    }
    made_.columns = shape_.columns;
    return std::move(made_);
  }

private:
  struct kept_row {
    size_t place;  ///< In the sample.
    batch cells;
  };

  /// Takes rows and malformed parts in the order of their bytes.
  void add_run(const raw_rows& raw, const std::function<input_place(uint32_t, record_part)>& locate) {
    auto bad = raw.malformed.begin();
    for (uint32_t row = 0; !full() && (row < raw.rows() || bad != raw.malformed.end());) {
      const record_part part = row < raw.parts.size() ? raw.parts[row] : record_part();
      if (bad != raw.malformed.end() && (row == raw.rows() || std::pair(bad->record, bad->part.start) <
                                                                  std::pair(raw.records[row], part.start))) {
        add_malformed(bad->reason, locate(bad->record, bad->part));
        ++bad;
        continue;
      }
      const uint32_t place = raw.records[row];
      const auto record_end =
          static_cast<uint32_t>(std::ranges::upper_bound(raw.records, place) - raw.records.begin());
      const uint32_t end = faults_ == fault_scope::record ? record_end : row + 1;
      if (end - row == 1 || !rejected_together(slice_of(raw, row, end)))
        for (uint32_t one = row; one < end && !full(); ++one)
          add_row(slice_of(raw, one, one + 1));
      row = end;
    }
  }

  void add_malformed(const std::string& reason, const input_place& place) {
    ++made_.counts.malformed;
    ++taken_;
    made_.rows.push_back(
        {.error = fmt::format("{}{}{}{}{}", place.where, place.where.empty() ? "" : ": ", reason,
                              place.text.empty() ? "" : "; the input is: ", place.text)});
  }

  /// Whether one of a record's rows costs them all.
  bool rejected_together(raw_rows rows) {
    decoded_rows out;
    problem_log problems(0);
    maker_->add(rows, eternity, out, problems);
    if (out.counts.unparseable() == 0)
      return false;
    made_.counts += out.counts;
    ++taken_;
    made_.rows.push_back({.error = problems.summary()});
    return true;
  }

  void add_row(raw_rows row) {
    sampled_row shown{.input = fields_of(row)};
    bytes_ += json_text(shown.input).size();
    if (!wants_nulls_)
      std::erase_if(row.fields, [](const raw_field& field) { return field.marks_nulls; });
    decoded_rows out;
    problem_log problems(1);
    maker_->add(row, eternity, out, problems);
    made_.counts += out.counts;
    if (out.counts.thrown_away() > 0)
      return;
    ++taken_;
    shown.error = problems.summary();
    if (out.blocks.empty() || keep(out.blocks.front()) || !shown.error.empty())
      made_.rows.push_back(std::move(shown));
  }

  /// Whether the row is a new one, and not rolled up into an earlier one.
  bool keep(const chunk_rows& row) {
    shape_.absorb(row.found);
    auto total = static_cast<uint32_t>(kept_.size());
    if (shape_.rollup)
      total = totals_by_key_.try_emplace(std::string(keys_.keys(row.cells)[0]), total).first->second;
    const bool fresh = total == kept_.size();
    if (fresh)
      kept_.push_back({made_.rows.size(), row.cells});
    totals_.add(row.cells, {&total, 1}, static_cast<uint32_t>(kept_.size()));
    return fresh;
  }

  input_format_ptr format_;
  std::shared_ptr<const row_maker> maker_;
  bool wants_nulls_ = maker_->wanted().nulls;
  fault_scope faults_;
  size_t rows_max_;
  size_t taken_ = 0;
  size_t bytes_ = 0;
  sample made_;
  layout shape_;
  key_maker keys_;
  metric_totals totals_;
  std::map<std::string, uint32_t> totals_by_key_;
  std::vector<kept_row> kept_;
};

}  // namespace

result<std::unique_ptr<row_sampler>> row_sampler::make(const data_schema& schema, size_t rows_max) {
  TRY_SET(auto maker, row_maker::make(schema));
  TRY_SET(auto format, make_input_format(*schema.format, all_fields_of(*maker)));
  return std::make_unique<tracing_sampler>(std::move(format), std::move(maker), schema.format->faults(),
                                           rows_max);
}

result<std::unique_ptr<row_sampler>> row_sampler::make_for_slices(const data_schema& schema,
                                                                  size_t rows_max) {
  TRY_SET(auto maker, row_maker::make(schema));
  return std::make_unique<tracing_sampler>(
      nullptr, std::move(maker), schema.format ? schema.format->faults() : fault_scope::line, rows_max);
}

}  // namespace freshet
