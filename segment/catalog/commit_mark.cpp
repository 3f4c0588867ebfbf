#include "segment/catalog/commit_mark.hpp"

#include <array>
#include <bit>

#include "base/byte_buffer.hpp"
#include "base/checksum.hpp"
#include "base/log.hpp"

namespace freshet {
namespace {

/// The count, and its checksum.
using mark_bytes = std::array<char, 2 * sizeof(int64_t)>;

mark_bytes mark_of(int64_t commits) {
  const uint64_t sum = checksum({reinterpret_cast<const char*>(&commits), sizeof commits});
  return std::bit_cast<mark_bytes>(std::array{static_cast<uint64_t>(commits), sum});
}

}  // namespace

result<> commit_mark::transact(database& catalog, const std::function<result<>()>& steps) const {
  int64_t commits = 0;
  TRY(catalog.transaction([&]() -> result<> {
    const int64_t before = catalog.changed_rows();
    TRY(steps());
    if (catalog.changed_rows() != before) {
      TRY_SET(commits, catalog.integer("INSERT INTO counters VALUES ('commits', 1) "
                                       "ON CONFLICT DO UPDATE SET value = value + 1 RETURNING value"));
    }
    return {};
  }));
  if (commits == 0)
    return {};
  const mark_bytes mark = mark_of(commits);
  if (const auto written = files_.overwrite(path(), std::string_view(mark)); !written)
    log::warning("{}; the next commit tries again", written.error().message);
  return {};
}

result<bool> commit_mark::check(database& catalog) const {
  mark_bytes mark{};
  const bool is_read =
      files_.open(path()).and_then([&](const auto& file) { return file->read(0, mark); }).has_value();
  const auto marked = load<int64_t>(mark.data());
  if (!is_read || mark != mark_of(marked))
    return false;
  TRY_SET(const int64_t version, catalog.integer("PRAGMA user_version"));
  TRY_SET(const int64_t commits,
          version == 0 ? 0 : catalog.integer("SELECT value FROM counters WHERE name = 'commits'"));
  if (commits < marked)
    return fail(
        errc::damaged,
        "{0}/catalog.db-wal is damaged, cut or missing, or catalog.db is an older copy: they hold {1} "
        "of {2} commits. Restore a backup, or remove {0}/{3} to go on without the others",
        folder_, commits, marked, file_name);
  return true;
}

}  // namespace freshet
