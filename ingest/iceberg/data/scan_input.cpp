#include <algorithm>
#include <utility>

#include "config/input_format.hpp"
#include "ingest/iceberg/data/scan_slice.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet::iceberg {
namespace {

/// Null unless the type is, or holds, one that cannot be read.
const data_type* unreadable_part(const data_type& type) {
  for (const field& member : type.fields)
    if (const data_type* const found = unreadable_part(member.type))
      return found;
  return type.kind == type_kind::unreadable ? &type : nullptr;
}

class scan_input final : public batch_input {
public:
  scan_input(scan_plan plan, file_store_ptr warehouse, std::vector<std::string> system_fields,
             input_request request)
      : plan_(std::move(plan)),
        warehouse_(std::move(warehouse)),
        system_fields_(std::move(system_fields)),
        request_(std::move(request)),
        files_(*warehouse_, request_),
        deletes_(plan_, files_) {
    std::erase_if(system_fields_, [&](const std::string& name) { return !request_.wanted.values(name); });
    for (size_t task = 0; task < plan_.tasks.size(); ++task) {
      deletes_.announce(task);
      files_.add(plan_.tasks[task].file);
      bytes_total_ += plan_.tasks[task].file.bytes;
    }
  }

  result<> choose_columns() {
    if (const auto& format = request_.format) {
      const auto* const container = std::get_if<container_spec>(&format->kind);
      options_.binary_as_string = container != nullptr && container->binary_as_string;
      if (format->flatten) {
        TRY_SET(fields_, flattener::make(*format->flatten, request_.wanted));
      }
    }
    const wanted_fields wanted = fields_ ? fields_->needed() : request_.wanted;
    options_.marks_nulls = wanted.nulls;
    for (const field& column : plan_.columns.fields) {
      if (!wanted.values(column.name))
        continue;
      if (const data_type* const type = unreadable_part(column.type))
        return fail(
            errc::unsupported,
            "the column {} holds the type {}, which is not supported, so list the dimensions without it "
            "or add it to dimensionExclusions",
            excerpt(column.name), excerpt(type->name));
      wanted_.push_back(&column);
    }
    return {};
  }

  result<input_slice_ptr> next() override {
    for (; task_ < plan_.tasks.size(); end_file()) {
      TRY(unless_reading_stopped(request_.stop));
      if (!reading_)
        TRY(start_file());
      const table_file& file = plan_.tasks[task_].file;
      TRY_SET(auto part, blame_file(file, open_.next(request_.slice_bytes)));
      if (!part)
        continue;
      file_bytes_ = std::min(file_bytes_ + part->bytes, file.bytes);
      return with_labels(make_scan_slice(reading_, std::move(part)), file.location,
                         system_values_of(open_.stored, system_fields_));
    }
    return nullptr;
  }

  uint64_t bytes_read() const override { return bytes_behind_ + file_bytes_; }
  std::optional<uint64_t> bytes_total() const override { return bytes_total_; }

private:
  result<> start_file() {
    const file_task& task = plan_.tasks[task_];
    file_reading made{.name = task.file.location,
                      .wanted_columns = wanted_.size(),
                      .residual = task.residual,
                      .residual_ids = task.residual ? columns_of(*task.residual) : std::vector<field_id>(),
                      .options = options_,
                      .fields = fields_};
    TRY_SET(made.deletes, deletes_.take(task_));
    TRY_SET(open_, files_.open_next());
    TRY_SET(const std::vector<const field*> columns, columns_read_for(made));
    TRY_SET(made.projection,
            blame_file(task.file, file_projection::make(*open_.batches, columns, plan_.name_mapping,
                                                        task.identity_values)));
    reading_ = std::make_shared<const file_reading>(std::move(made));
    return {};
  }

  result<std::vector<const field*>> columns_read_for(const file_reading& file) {
    std::vector<const field*> columns = wanted_;
    for (const field_id id : file.residual_ids) {
      if (!residual_leaves_.contains(id)) {
        const field_path path = find_field(plan_.columns.fields, id);
        ENSURE(!path.empty());
        TRY_SET(residual_leaves_[id], leaf_column(path));
      }
      columns.push_back(&residual_leaves_[id]);
    }
    for (const task_deletes::equality& deleted : file.deletes.equalities)
      for (const field& column : deleted.index->columns())
        columns.push_back(&column);
    return columns;
  }

  void end_file() {
    bytes_behind_ += plan_.tasks[task_++].file.bytes;
    file_bytes_ = 0;
    reading_ = nullptr;
    open_ = {};
  }

  scan_plan plan_;
  file_store_ptr warehouse_;
  std::vector<std::string> system_fields_;
  input_request request_;
  file_queue files_;
  delete_cache deletes_;

  arrow_options options_;
  std::shared_ptr<const flattener> fields_;
  std::vector<const field*> wanted_;
  std::map<field_id, field> residual_leaves_;

  size_t task_ = 0;
  open_table_file open_;
  std::shared_ptr<const file_reading> reading_;  ///< Null until the task's file is open.
  uint64_t file_bytes_ = 0;
  uint64_t bytes_behind_ = 0;
  uint64_t bytes_total_ = 0;
};

}  // namespace

result<batch_input_ptr> read_scan(scan_plan plan, file_store_ptr warehouse,
                                  std::vector<std::string> system_fields, const input_request& request) {
  auto input =
      std::make_unique<scan_input>(std::move(plan), std::move(warehouse), std::move(system_fields), request);
  TRY(input->choose_columns());
  return input;
}

}  // namespace freshet::iceberg
