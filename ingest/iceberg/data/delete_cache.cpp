#include "ingest/iceberg/data/delete_cache.hpp"

#include <algorithm>

#include <arrow/record_batch.h>

#include "ingest/iceberg/data/file_projection.hpp"
#include "ingest/sources/reading_errors.hpp"

namespace freshet::iceberg {
namespace {

constexpr size_t delete_part_bytes = size_t{8} << 20;

/// Calls `visit(readers, row)` for each row of a delete file, which must have all of these leaf columns.
template <class Visit>
result<> each_delete_row(open_table_file& file, const std::vector<field>& columns,
                         std::span<const mapped_field> mapping, const std::stop_token& stop, Visit visit) {
  std::vector<const field*> wanted(columns.size());
  std::ranges::transform(columns, wanted.begin(), [](const field& column) { return &column; });
  TRY_SET(const file_projection projection, file_projection::make(*file.batches, wanted, mapping, {}));
  for (size_t column = 0; column < columns.size(); ++column)
    if (!projection.stores_leaf(column))
      return fail(errc::invalid_input, "it lacks the column {}, by which it deletes",
                  excerpt(projection.name(column)));
  TRY_SET(auto part, file.next(delete_part_bytes));
  while (part) {
    TRY(unless_reading_stopped(stop));
    TRY_SET(const auto batch, part->read());
    if (!batch) {
      TRY_SET(part, file.next(delete_part_bytes));
      continue;
    }
    std::vector<value_reader> readers;
    for (size_t column = 0; column < columns.size(); ++column) {
      TRY_SET(readers.emplace_back(), projection.leaf_values(column, *batch));
    }
    for (int64_t row = 0; row < batch->num_rows(); ++row)
      TRY(visit(readers, row));
  }
  return {};
}

}  // namespace

delete_cache::delete_cache(const scan_plan& plan, file_queue& files, size_t bytes_max)
    : plan_(plan), files_(files), bytes_max_(bytes_max) {
  for (size_t task = 0; task < plan.tasks.size(); ++task) {
    for (const auto& [listed, first] : plan.tasks[task].deletes.tails()) {
      shared_list& list = lists_[listed];
      list.users.push_back({task, first});
      list.first = std::min(list.first, first);
    }
  }
}

void delete_cache::announce(size_t task) {
  for (const auto& [listed, first] : plan_.tasks[task].deletes.tails()) {
    const shared_list& list = lists_.at(listed);
    if (list.users.front().task != task)
      continue;
    for (const delete_file_ptr& one : std::span(*listed).subspan(list.first))
      if (one->kind != delete_kind::vector)
        files_.add(one->file);
  }
}

result<task_deletes> delete_cache::take(size_t task) {
  task_deletes taken;
  for (const auto& [listed, first] : plan_.tasks[task].deletes.tails()) {
    shared_list& list = lists_.at(listed);
    if (list.users.front().task == task)
      TRY(load(list, *listed));
    if (auto own = list.positions.extract(task))
      taken.positions.push_back(std::move(own.mapped()));
    for (const auto& [ids, index] : list.equalities)
      if (index->reaches(first))
        taken.equalities.push_back({index, first});
    if (list.users.back().task == task) {
      bytes_ -= list.bytes;
      lists_.erase(listed);
    }
  }
  return taken;
}

result<> delete_cache::load(shared_list& list, const std::vector<delete_file_ptr>& files) {
  users_by_location users;
  for (const list_user& user : list.users)
    users.emplace(plan_.tasks[user.task].file.location, user);
  for (size_t place = list.first; place < files.size(); ++place) {
    const delete_file& one = *files[place];
    if (one.kind == delete_kind::vector) {
      TRY(blame_file(one.file, load_vector(list, one, place)));
      continue;
    }
    TRY_SET(open_table_file file, files_.open_next());
    TRY(blame_file(one.file, one.kind == delete_kind::positions
                                 ? load_positions(list, file, place, users)
                                 : load_equality(list, file, place, one.equality_ids)));
  }
  size_t bytes = 0;
  for (const auto& [task, positions] : list.positions)
    bytes += positions.memory_bytes();
  return blame_file(files.back()->file, charge(list, bytes));
}

result<> delete_cache::load_vector(shared_list& list, const delete_file& vector, size_t place) {
  if (!puffin_.bytes || puffin_location_ != vector.file.location) {
    TRY_SET(puffin_, files_.open_bytes(vector.file));
    puffin_location_ = vector.file.location;
  }
  for (const list_user& user : list.users)
    if (place >= user.first)
      TRY(list.positions[user.task].add_vector(puffin_, vector));
  return {};
}

result<> delete_cache::load_positions(shared_list& list, open_table_file& file, size_t place,
                                      const users_by_location& users) {
  const std::vector<field> columns{
      {.id = 2'147'483'546, .name = "file_path", .type = {type_kind::string, "string"}},
      {.id = 2'147'483'545, .name = "pos", .type = {type_kind::int64, "long"}}};
  const std::vector<mapped_field> by_name{{columns[0].id, {columns[0].name}},
                                          {columns[1].id, {columns[1].name}}};
  return each_delete_row(
      file, columns, by_name, files_.stop(), [&](const auto& readers, int64_t row) -> result<> {
        TRY_SET(const literal location, readers[0](row));
        TRY_SET(const literal position, readers[1](row));
        if (is_null(location) || is_null(position) || std::get<int64_t>(position) < 0)
          return fail(errc::invalid_input, "a row has no file_path, or a pos that is null or negative");
        const auto at = static_cast<uint64_t>(std::get<int64_t>(position));
        for (auto [user, end] = users.equal_range(std::get<std::string>(location)); user != end; ++user)
          if (const auto [task, first] = user->second; place >= first && at < plan_.tasks[task].file.rows)
            list.positions[task].add(at);
        return {};
      });
}

result<> delete_cache::load_equality(shared_list& list, open_table_file& file, size_t place,
                                     std::vector<field_id> ids) {
  std::ranges::sort(ids);
  std::shared_ptr<equality_index>& index = list.equalities[ids];
  if (!index) {
    TRY_SET(std::vector<field> columns, equality_columns(ids));
    index = std::make_shared<equality_index>(std::move(columns));
  }
  std::string key;
  return each_delete_row(file, index->columns(), plan_.name_mapping, files_.stop(),
                         [&](const auto& readers, int64_t row) -> result<> {
                           TRY(make_equality_key(readers, row, key));
                           const size_t before = index->memory_bytes();
                           index->add(key, place);
                           return charge(list, index->memory_bytes() - before);
                         });
}

result<std::vector<field>> delete_cache::equality_columns(const std::vector<field_id>& ids) const {
  if (ids.empty())
    return fail(errc::invalid_input, "its manifest names no columns by which it deletes");
  std::vector<field> columns;
  for (const field_id id : ids) {
    field_path path = find_field(plan_.columns.fields, id);
    for (auto older = plan_.schemas.begin(); path.empty() && older != plan_.schemas.end(); ++older)
      path = find_field(older->fields, id);
    if (path.empty())
      return fail(errc::invalid_input, "it deletes by the field id {}, which no schema of the table has", id);
    TRY_SET(columns.emplace_back(), leaf_column(path));
  }
  return columns;
}

result<> delete_cache::charge(shared_list& list, size_t bytes) {
  list.bytes += bytes;
  bytes_ += bytes;
  if (bytes_ > bytes_max_)
    return fail(
        errc::over_limit,
        "with it, the deletes that apply at one time take more than {} bytes, so compact the table first",
        bytes_max_);
  return {};
}

}  // namespace freshet::iceberg
