#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>

#include "base/error.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace freshet {

struct sql_blob {
  std::string_view bytes;
};

using sql_value = std::variant<std::nullptr_t, int64_t, std::string_view, sql_blob>;
using sql_values = std::initializer_list<sql_value>;

/// The columns of one row of a result, taken from left to right.
class sql_row {
public:
  explicit sql_row(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t integer();
  /// Also of a blob. Null is empty.
  std::string text();

private:
  sqlite3_stmt* statement_;
  int next_ = 0;
};

/// One SQLite connection, in WAL mode with full syncs and checked pages. One thread at a time may call it.
class database {
public:
  /// `vfs` may be null.
  static result<database> open(const std::string& path, const char* vfs);

  /// Runs several statements.
  result<> script(const std::string& sql);
  /// Runs one statement, which is prepared only once. `sql` must be a literal.
  result<> run(std::string_view sql, sql_values values = {}, const std::function<void(sql_row)>& visit = {});
  /// The first column of the last row, or zero.
  result<int64_t> integer(std::string_view sql, sql_values values = {});

  /// How many rows its statements have changed since it was opened.
  int64_t changed_rows() const;

  /// All or nothing, and durable once it has returned.
  result<> transaction(const std::function<result<>()>& steps);

  /// Copies it to a new file, 1 MiB at a time, without syncing. Others may use the connection during
  /// `between`, and the copy follows what they commit.
  result<> copy_to(const std::string& path, const std::function<result<>()>& between);

private:
  struct closer {
    void operator()(sqlite3* connection) const;
    void operator()(sqlite3_stmt* statement) const;
  };

  result<> check(int status) const;
  std::unexpected<error> damage() const;

  std::string path_;
  std::unique_ptr<sqlite3, closer> connection_;
  std::map<std::string_view, std::unique_ptr<sqlite3_stmt, closer>> statements_;
};

}  // namespace freshet
