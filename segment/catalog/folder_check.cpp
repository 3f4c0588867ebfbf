#include "segment/catalog/folder_check.hpp"

#include <algorithm>

#include "segment/catalog/commit_mark.hpp"
#include "segment/catalog/schema.hpp"
#include "segment/catalog/segment_folder.hpp"

namespace freshet {
namespace {

constexpr const char* checked_catalog = "catalog.db";

class folder_checker {
public:
  folder_checker(const std::shared_ptr<file_system>& files, const std::string& folder)
      : files_(files), folder_(folder), segments_(files, folder + "/segments", 0) {}

  /// It fails if the catalog cannot be read to its end.
  result<> run(const segment_file_filter& wanted) {
    TRY_SET(database catalog, database::open(folder_ + "/" + checked_catalog, files_->sqlite_vfs()));
    TRY_SET(const int64_t version, catalog.integer("PRAGMA user_version"));
    if (version == 0)
      return fail(errc::damaged, "it is empty");
    TRY(commit_mark(*files_, folder_).check(catalog));
    TRY(migrate_catalog(catalog));
    TRY(catalog.run("SELECT * FROM pragma_integrity_check WHERE integrity_check != 'ok'", {},
                    [&](sql_row row) { report.damage[checked_catalog].push_back(row.text()); }));
    TRY(catalog.run(
        "SELECT DISTINCT segment FROM entries WHERE segment NOT IN (SELECT version FROM segments)", {},
        [&](sql_row row) {
          report.damage[checked_catalog].push_back(
              fmt::format("it has lost the segment of version {}", row.integer()));
        }));

    segment_tables tables(catalog);
    TRY(tables.segments("SELECT * FROM segments ORDER BY file", {}, [&](segment_record record, sql_row&) {
      if (!wanted || wanted(record.file))
        check(std::move(record));
    }));
    TRY_SET(const time_ms ceiling, tables.version_ceiling());
    for (const std::string& name : segments_.list().value_or(std::vector<std::string>()))
      if (segment_file_version(name) > ceiling)
        return fail(errc::damaged, "it is older than segments/{}, so it has lost commits", name);
    return {};
  }

  folder_report report;

private:
  void check(segment_record record) {
    ++report.segments;
    report.bytes += record.info.bytes;
    const auto piece = segments_.piece_of(std::move(record));
    if (const result<> sound = piece->reader().and_then(&segment_reader::verify); !sound)
      report.damage["segments/" + piece->record().file].push_back(sound.error().message);
  }

  std::shared_ptr<file_system> files_;
  std::string folder_;
  segment_folder segments_;
};

}  // namespace

result<folder_report> check_folder(const std::shared_ptr<file_system>& files, const std::string& folder,
                                   const segment_file_filter& wanted) {
  TRY_SET(const auto names, files->list(folder));
  if (!std::ranges::contains(names, checked_catalog))
    return folder_report{.damage = {{checked_catalog, {"it is missing"}}}};
  TRY_SET(const auto held, files->lock(folder + "/lock"));

  folder_checker checker(files, folder);
  if (result<> whole = checker.run(wanted); !whole) {
    if (whole.error().code == errc::unsupported)
      return std::unexpected(std::move(whole).error());
    checker.report.damage[checked_catalog].push_back(whole.error().message);
  }
  return std::move(checker.report);
}

}  // namespace freshet
