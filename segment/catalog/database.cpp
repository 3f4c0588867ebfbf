#include "segment/catalog/database.hpp"

#include <cerrno>

#include <sqlite3.h>

#include "segment/catalog/checked_vfs.hpp"

namespace freshet {
namespace {

int bind_sql_value(sqlite3_stmt* statement, int place, const sql_value& value) {
  if (const auto* number = std::get_if<int64_t>(&value))
    return sqlite3_bind_int64(statement, place, *number);
  if (const auto* text = std::get_if<std::string_view>(&value))
    return sqlite3_bind_text64(statement, place, text->empty() ? "" : text->data(), text->size(), nullptr,
                               SQLITE_UTF8);
  if (const auto* blob = std::get_if<sql_blob>(&value))
    return sqlite3_bind_blob64(statement, place, blob->bytes.empty() ? "" : blob->bytes.data(),
                               blob->bytes.size(), nullptr);
  return sqlite3_bind_null(statement, place);
}

/// SQLite calls only ENOSPC a full disk. To a user, a spent quota or size limit is the same.
bool is_past_quota(sqlite3* connection) {
  const int number = sqlite3_system_errno(connection);
  return sqlite3_extended_errcode(connection) == SQLITE_IOERR_WRITE && (number == EDQUOT || number == EFBIG);
}

}  // namespace

int64_t sql_row::integer() {
  return sqlite3_column_int64(statement_, next_++);
}

std::string sql_row::text() {
  const auto* const bytes = static_cast<const char*>(sqlite3_column_blob(statement_, next_));
  return {bytes, bytes + sqlite3_column_bytes(statement_, next_++)};
}

void database::closer::operator()(sqlite3* connection) const {
  close_checked(connection);
}

void database::closer::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

result<database> database::open(const std::string& path, const char* vfs) {
  database opened;
  opened.path_ = path;
  TRY_SET(sqlite3* const connection, open_checked(path, vfs));
  opened.connection_.reset(connection);
  // With an exclusive lock the log needs no shared memory, whose map would raise SIGBUS on a full disk.
  TRY(
      opened.script("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
                    "PRAGMA temp_store = MEMORY"));
  return opened;
}

result<> database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE)
    return {};
  if (sqlite3_extended_errcode(connection_.get()) == SQLITE_IOERR_DATA)
    return damage();
  auto code = errc::io;
  if (status == SQLITE_FULL || is_past_quota(connection_.get()))
    code = errc::disk_full;
  else if (status == SQLITE_CORRUPT || status == SQLITE_NOTADB)
    code = errc::damaged;
  return fail(code, "the catalog {}: {}", path_, sqlite3_errmsg(connection_.get()));
}

std::unexpected<error> database::damage() const {
  return fail(errc::damaged, "the catalog {}: restore a backup", last_damage(connection_.get()));
}

result<> database::script(const std::string& sql) {
  return check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

result<> database::run(std::string_view sql, sql_values values, const std::function<void(sql_row)>& visit) {
  auto& statement = statements_[sql];
  if (!statement) {
    sqlite3_stmt* prepared = nullptr;
    TRY(check(
        sqlite3_prepare_v2(connection_.get(), sql.data(), static_cast<int>(sql.size()), &prepared, nullptr)));
    statement.reset(prepared);
  }
  int place = 0;
  for (const auto& value : values)
    TRY(check(bind_sql_value(statement.get(), ++place, value)));
  int status = sqlite3_step(statement.get());
  for (; status == SQLITE_ROW; status = sqlite3_step(statement.get()))
    if (visit)
      visit(sql_row(statement.get()));
  auto outcome = check(status);
  sqlite3_reset(statement.get());
  return outcome;
}

result<int64_t> database::integer(std::string_view sql, sql_values values) {
  int64_t value = 0;
  TRY(run(sql, values, [&](sql_row row) { value = row.integer(); }));
  return value;
}

int64_t database::changed_rows() const {
  return sqlite3_total_changes64(connection_.get());
}

result<> database::transaction(const std::function<result<>()>& steps) {
  TRY(run("BEGIN IMMEDIATE"));
  auto outcome = steps().and_then([&] { return run("COMMIT"); });
  // After some errors SQLite has rolled back by itself.
  if (!outcome && sqlite3_get_autocommit(connection_.get()) == 0)
    TRY(run("ROLLBACK"));
  return outcome;
}

result<> database::copy_to(const std::string& path, const std::function<result<>()>& between) {
  constexpr int pages_a_step = 256;
  TRY_SET(database copy, open(path, nullptr));
  TRY(copy.script("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF"));
  std::unique_ptr<sqlite3_backup, decltype(&sqlite3_backup_finish)> copying(
      sqlite3_backup_init(copy.connection_.get(), "main", connection_.get(), "main"), sqlite3_backup_finish);
  if (!copying)
    return copy.check(SQLITE_ERROR);
  while (sqlite3_backup_step(copying.get(), pages_a_step) == SQLITE_OK)
    TRY(between());
  const int status = sqlite3_backup_finish(copying.release());
  // SQLite tells the copy of what either side met.
  if (sqlite3_extended_errcode(copy.connection_.get()) == SQLITE_IOERR_DATA)
    return damage();
  return copy.check(status);
}

}  // namespace freshet
