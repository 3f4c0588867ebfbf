#include "segment/catalog/commit_mark.hpp"
#include "segment/catalog/restore_mark.hpp"
#include "segment/catalog/schema.hpp"
#include "segment/catalog/store_loader.hpp"

namespace freshet {

store::store(store_options options, std::shared_ptr<void> lock, database catalog)
    : options_(std::move(options)),
      folder_lock_(std::move(lock)),
      segments_(options_.files, options_.folder + segments_name, options_.cache_bytes),
      catalog_(std::move(catalog)),
      loader_(std::make_unique<loader>(*this)) {}

store::~store() = default;

result<std::unique_ptr<store>> store::open(store_options options) {
  file_system& files = *options.files;
  TRY(files.make_folder(options.folder + segments_name));
  auto lock = files.lock(options.folder + "/lock");
  if (!lock && lock.error().code == errc::conflict)
    return fail(errc::conflict,
                "another Freshet is using the data folder {}: stop it, or give another --data-dir",
                options.folder);
  TRY_SET(auto held, std::move(lock));
  TRY(refuse_unfinished_restore(files, options.folder));

  // The catalog is made here so that it is private, and the reserve goes so that a full disk can start.
  const std::string catalog_path = options.folder + "/catalog.db";
  TRY(files.remove(options.folder + reserve_name));
  TRY(files.occupy(catalog_path, 0));
  TRY_SET(database catalog, database::open(catalog_path, files.sqlite_vfs()));
  std::unique_ptr<store> opened(new store(std::move(options), std::move(held), std::move(catalog)));
  TRY(opened->load());
  return opened;
}

result<> store::load() {
  TRY_SET(const int64_t catalog_version, catalog_.integer("PRAGMA user_version"));
  if (catalog_version == 0) {
    TRY_SET(const auto present, segments_.list());
    if (!present.empty())
      return fail(
          errc::damaged,
          "the data folder {} has segment files but its catalog.db is missing or empty: restore it with its "
          "catalog.db-wal, or move the folder away to start anew",
          options_.folder);
  }
  TRY_SET(const bool marked, commit_mark(*options_.files, options_.folder).check(catalog_));
  TRY(migrate_catalog(catalog_));
  TRY(options_.files->sync_folder(options_.folder));

  TRY(load_rejects());
  TRY_SET(version_ceiling_, segment_tables(catalog_).version_ceiling());
  last_version_ = version_ceiling_;
  TRY(loader_->start(marked));
  disk_full_ = !take_reserve();
  return {};
}

}  // namespace freshet
