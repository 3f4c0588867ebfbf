#pragma once

#include <string>

#include "base/error.hpp"

struct sqlite3;

namespace freshet {

/// Opens a SQLite connection whose pages are checked, over the VFS `base`, which may be null.
///
/// Each page of the main file ends in a checksum. The log's pages have SQLite's own, which it tests only when
/// it opens the log, so theirs are also kept in memory. A bad page is `SQLITE_IOERR_DATA`.
/// Limits: the connection must lock the file exclusively. A file of `user_version` 1 or lower is not checked,
/// and has no room for checksums until a `VACUUM`.
result<sqlite3*> open_checked(const std::string& path, const char* base);
/// Its statements must be finalized.
void close_checked(sqlite3* connection);

/// Names the last bad page, and its file.
std::string last_damage(sqlite3* connection);

}  // namespace freshet
