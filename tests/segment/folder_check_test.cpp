#include "segment/catalog/folder_check.hpp"

#include <gmock/gmock.h>

#include "tests/support/storage_rig.hpp"

namespace freshet::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Key;
using ::testing::Pair;

/// Two persisted files that only older snapshots need, and their merge.
class folder_check_test : public ::testing::Test {
protected:
  void SetUp() override {
    must(rig.open());
    must(rig.ingest(table, 20));
    must(rig.ingest(table, 40));
    must(rig.merge_all());
    paths = rig.segment_files();
    rig.storage.reset();
  }

  folder_report checked() const { return must(check_folder(rig.disk, rig.folder)); }
  std::string within(const std::string& path) const { return path.substr(rig.folder.size() + 1); }

  void change_catalog(const std::string& sql) const {
    must(must(database::open(rig.folder + "/catalog.db", rig.disk->sqlite_vfs())).script(sql));
  }

  storage_rig rig;
  model_table table = numbered_rows(40);
  std::vector<std::string> paths;
};

TEST_F(folder_check_test, a_sound_folder_passes_and_keeps_its_rows) {
  const folder_report report = checked();
  EXPECT_THAT(report.damage, IsEmpty());
  EXPECT_EQ(report.segments, 3);
  must(rig.open());
  EXPECT_EQ(rig.difference(table, 40), "");
}

TEST_F(folder_check_test, any_flipped_byte_names_its_file_alone) {
  for (const std::string& path : {paths.front(), paths.back()}) {
    const std::string good = rig.disk->contents(path);
    for (size_t place = 0; place < good.size(); ++place) {
      std::string flipped = good;
      flipped[place] = static_cast<char>(flipped[place] ^ (1 << (place % 8)));
      rig.disk->set_contents(path, flipped);
      ASSERT_THAT(checked().damage, ElementsAre(Key(within(path)))) << "byte " << place;
    }
    rig.disk->set_contents(path, good);
  }
}

TEST_F(folder_check_test, it_goes_on_past_a_missing_and_a_cut_file) {
  must(rig.disk->remove(paths[0]));
  rig.disk->set_contents(paths[2], rig.disk->contents(paths[2]).substr(0, 50));
  EXPECT_THAT(checked().damage, ElementsAre(Key(within(paths[0])), Key(within(paths[2]))));
}

TEST_F(folder_check_test, a_lost_or_cut_catalog_is_named) {
  const std::string path = rig.folder + "/catalog.db";
  const std::string good = rig.disk->contents(path);
  for (const size_t size : {good.size() / 2, size_t{50}, size_t{0}}) {
    rig.disk->set_contents(path, good.substr(0, size));
    EXPECT_THAT(checked().damage, ElementsAre(Key("catalog.db"))) << size;
  }
  must(rig.disk->remove(path));
  EXPECT_THAT(checked().damage, ElementsAre(Pair("catalog.db", ElementsAre("it is missing"))));
}

TEST_F(folder_check_test, a_catalog_that_lost_rows_or_commits_is_named) {
  change_catalog("DELETE FROM segments WHERE merged; DELETE FROM counters WHERE name != 'commits'");
  EXPECT_THAT(checked().damage, ElementsAre(Pair("catalog.db", ElementsAre(HasSubstr("has lost the segment"),
                                                                           HasSubstr("is older than")))));
}

TEST_F(folder_check_test, a_later_catalog_is_refused_and_not_called_damaged) {
  change_catalog("PRAGMA user_version = 1000");
  EXPECT_EQ(check_folder(rig.disk, rig.folder).error().code, errc::unsupported);
}

}  // namespace
}  // namespace freshet::testing
