#pragma once

#include <string>

#include "base/file_system.hpp"
#include "segment/catalog/database.hpp"

namespace freshet {

/// The file that says how many commits the catalog has at least.
///
/// SQLite takes a log that is cut or changed for one that a crash has torn, and drops its later commits
/// without a word. The mark tells the two apart. It is written after a commit is durable and is never synced,
/// so a crash may leave it behind the catalog or unreadable, but never ahead.
class commit_mark {
public:
  static constexpr const char* file_name = "last-commit";

  commit_mark(file_system& files, std::string folder) : files_(files), folder_(std::move(folder)) {}

  /// Runs a transaction, and marks it if it changed something.
  result<> transact(database& catalog, const std::function<result<>()>& steps) const;
  /// It is `errc::damaged` if the catalog lacks commits, and false if there is no mark to go by.
  result<bool> check(database& catalog) const;

private:
  std::string path() const { return folder_ + "/" + file_name; }

  file_system& files_;
  std::string folder_;
};

}  // namespace freshet
