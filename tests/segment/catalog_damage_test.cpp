#include <filesystem>
#include <random>
#include <ranges>

#include <gmock/gmock.h>

#include "segment/catalog/folder_check.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/storage_rig.hpp"

namespace freshet::testing {
namespace {

using ::testing::HasSubstr;

constexpr const char* catalog_path = "/data/catalog.db";
constexpr const char* catalog_log_path = "/data/catalog.db-wal";
constexpr size_t catalog_page_bytes = 4096;

/// Changes a byte, cuts the end off, or puts zeros or another page in a page's place.
std::string spoiled(std::string bytes, std::mt19937& random) {
  // The header, which says how the rest is read, gets a good share.
  const size_t place = random() % (random() % 4 == 0 ? std::min<size_t>(100, bytes.size()) : bytes.size());
  const size_t page = place - (place % catalog_page_bytes);
  const size_t size = bytes.size();
  switch (random() % 8) {
    case 0:
      return bytes.substr(0, place);
    case 1:
      return bytes.substr(0, page);
    case 2:
      return bytes.replace(page, catalog_page_bytes, catalog_page_bytes, '\0').substr(0, size);
    case 3:
      return bytes.replace(page, catalog_page_bytes, bytes, (page + catalog_page_bytes) % size,
                           catalog_page_bytes);
    default:
      bytes[place] = static_cast<char>(bytes[place] ^ (1 << (random() % 8)));
      return bytes;
  }
}

/// What the store says of its rows, offsets, history and documents.
result<std::string> told_by(const storage_rig& rig) {
  TRY_SET(const auto rows, rows_of(rig.pin()));
  std::string text = fmt::to_string(fmt::join(row_texts(rows), "\n"));
  TRY_SET(const auto offsets,
          rig.storage->read_streams([&](stream_tables& tables) { return tables.offsets(rig.name); }));
  for (const auto& [partition, position] : offsets)
    text += fmt::format("\n{} {} {}", partition.topic, partition.number, position.next);
  TRY_SET(const auto snapshots, rig.storage->history(rig.name)->snapshots());
  for (const snapshot_info& one : snapshots)
    text += fmt::format("\n{} {} {} {}", one.id, one.time, one.operation, one.total_rows);
  TRY_SET(const auto specs,
          rig.storage->read_streams([](stream_tables& tables) { return tables.current_specs(); }));
  for (const stored_spec& spec : specs)
    text += spec.json;
  return text;
}

/// Older commits are in the main file, and newer ones only in the log.
class catalog_damage : public ::testing::Test {
protected:
  void SetUp() override {
    must(rig.open());
    must(rig.ingest(table, 10));
    const stored_spec long_spec{"t", 1, std::string(5 * catalog_page_bytes, 's')};
    must(rig.storage->change_streams([&](stream_tables& tables) { return tables.add_spec(long_spec); }));
    must(rig.open());
    must(rig.ingest(table, 20));
    must(rig.merge_all());
    must(rig.ingest(table, 30));
    truth = must(told_by(rig));
  }

  std::shared_ptr<memory_disk> copy() const { return rig.disk->after_crash(memory_disk::unsynced::kept); }

  /// Each try gives the truth or an error with the name, and some give the error.
  void expect_no_wrong_answer(const std::string& path, const std::string& name) const {
    constexpr uint32_t seeds = 300;
    uint32_t refused = 0;
    for (uint32_t seed = 0; seed < seeds; ++seed) {
      std::mt19937 random(seed);
      storage_rig hurt{.disk = copy()};
      hurt.disk->set_contents(path, spoiled(hurt.disk->contents(path), random));
      const auto report = check_folder(hurt.disk->after_crash(memory_disk::unsynced::kept), hurt.folder);
      const auto told = hurt.open().and_then([&] { return told_by(hurt); });
      if (told) {
        ASSERT_EQ(*told, truth) << "seed " << seed;
        continue;
      }
      ++refused;
      ASSERT_THAT(told.error().message, HasSubstr(name)) << "seed " << seed;
      ASSERT_TRUE(report && report->damage.contains("catalog.db")) << "seed " << seed;
      ASSERT_EQ(hurt.segment_files(), rig.segment_files()) << "seed " << seed;
    }
    EXPECT_GT(refused, seeds / 10);
  }

  storage_rig rig;
  model_table table = numbered_rows(40, 2);
  std::string truth;
};

TEST_F(catalog_damage, to_the_closed_file_gives_the_truth_or_its_name) {
  rig.storage.reset();
  expect_no_wrong_answer(catalog_path, "catalog.db");
}

TEST_F(catalog_damage, to_the_file_beside_a_log_gives_the_truth_or_its_name) {
  expect_no_wrong_answer(catalog_path, "catalog.db");
}

TEST_F(catalog_damage, to_the_log_gives_the_truth_or_its_name) {
  expect_no_wrong_answer(catalog_log_path, "catalog.db-wal");
}

TEST_F(catalog_damage, to_the_log_of_an_open_store_never_reaches_the_main_file) {
  constexpr uint32_t seeds = 100;
  uint32_t refused = 0;
  for (uint32_t seed = 0; seed < seeds; ++seed) {
    std::mt19937 random(seed);
    storage_rig hurt{.disk = copy()};
    must(hurt.open());
    hurt.disk->set_contents(catalog_log_path, spoiled(hurt.disk->contents(catalog_log_path), random));
    const auto told = hurt.open().and_then([&] { return told_by(hurt); });
    refused += told ? 0 : 1;
    if (told)
      ASSERT_EQ(*told, truth) << "seed " << seed;
    else
      ASSERT_THAT(told.error().message, HasSubstr("catalog.db-wal")) << "seed " << seed;
  }
  EXPECT_GT(refused, seeds / 10);
}

TEST_F(catalog_damage, to_any_byte_of_the_header_is_named) {
  rig.storage.reset();
  const std::string good = rig.disk->contents(catalog_path);
  for (size_t place = 0; place < 100; ++place)
    for (const char byte : {'\0', '\1', '\377'}) {
      if (good[place] == byte)
        continue;
      storage_rig hurt{.disk = copy()};
      hurt.disk->set_contents(catalog_path, std::string(good).replace(place, 1, 1, byte));
      ASSERT_THAT(failure(hurt.open()), HasSubstr("catalog.db")) << "byte " << place;
    }
}

TEST_F(catalog_damage, a_lost_log_is_refused_until_the_mark_is_removed) {
  storage_rig hurt{.disk = copy()};
  must(hurt.disk->remove(catalog_log_path));
  for (int attempt = 0; attempt < 2; ++attempt)
    EXPECT_THAT(failure(hurt.open()), HasSubstr("remove /data/last-commit to go on"));
  must(hurt.disk->remove("/data/last-commit"));
  for (const std::string& path : hurt.segment_files() | std::views::drop(1))
    must(hurt.disk->remove(path));
  must(hurt.open());
  EXPECT_EQ(hurt.difference(table, 10), "");
}

TEST_F(catalog_damage, to_the_mark_costs_nothing) {
  for (uint32_t seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    storage_rig hurt{.disk = copy()};
    hurt.disk->set_contents("/data/last-commit", spoiled(hurt.disk->contents("/data/last-commit"), random));
    must(hurt.open());
    ASSERT_EQ(must(told_by(hurt)), truth) << "seed " << seed;
  }
}

TEST_F(catalog_damage, is_not_copied_into_a_backup_under_a_new_checksum) {
  must(rig.open());
  std::string bytes = rig.disk->contents(catalog_path);
  bytes[bytes.rfind("ssss")] = 't';
  rig.disk->set_contents(catalog_path, bytes);
  rig.storage.reset();
  const scratch_folder scratch;
  database source = must(database::open(catalog_path, rig.disk->sqlite_vfs()));
  EXPECT_THAT(failure(source.copy_to(scratch.path() + "/copy.db", [] { return result<>(); })),
              HasSubstr("/data/catalog.db is damaged"));
}

std::shared_ptr<memory_disk> disk_with_folder_of_version_1() {
  const std::filesystem::path golden = FRESHET_SOURCE_DIR "/tests/golden/v1";
  auto disk = std::make_shared<memory_disk>();
  must(disk->make_folder("/data/segments"));
  for (const auto& file : std::filesystem::recursive_directory_iterator(golden))
    if (file.is_regular_file()) {
      std::string bytes(file.file_size(), '\0');
      must(must(real_file_system()->open(file.path()))->read(0, bytes));
      disk->set_contents("/data" / relative(file.path(), golden), bytes);
    }
  return disk;
}

TEST(catalog_upgrade, survives_a_crash_at_any_write_and_ends_with_every_page_checked) {
  const auto old = disk_with_folder_of_version_1();
  storage_rig whole{.disk = old->after_crash(memory_disk::unsynced::kept), .name = "kinds"};
  must(whole.open());
  const std::string truth = must(told_by(whole));
  for (uint32_t writes = 0;; ++writes) {
    storage_rig rig{.disk = old->after_crash(memory_disk::unsynced::kept), .name = "kinds"};
    rig.disk->crash_after(writes);
    std::ignore = rig.open();
    rig.storage.reset();
    const bool crashed = rig.disk->failed_writes() > 0;
    must(rig.restart(memory_disk::unsynced::mixed, writes));
    ASSERT_EQ(must(told_by(rig)), truth) << "after " << writes;
    rig.storage.reset();
    ASSERT_THAT(must(check_folder(rig.disk, rig.folder, [](const auto&) { return false; })).damage,
                ::testing::IsEmpty())
        << "after " << writes;
    if (crashed)
      continue;
    std::string bytes = rig.disk->contents(catalog_path);
    bytes[bytes.find("not JSON")] = 'N';
    rig.disk->set_contents(catalog_path, bytes);
    EXPECT_TRUE(must(check_folder(rig.disk, rig.folder)).damage.contains("catalog.db"));
    break;
  }
}

}  // namespace
}  // namespace freshet::testing
