#include <gmock/gmock.h>

#include "tests/support/storage_rig.hpp"

namespace freshet::testing {
namespace {

/// Reads every byte that a query might: the pages, and the value index.
result<> read_whole_segment(const storage_rig& rig, const std::string& path, uint64_t size) {
  TRY_SET(auto file, rig.disk->open(path));
  TRY_SET(const auto reader, segment_reader::open(std::move(file), {.size = size}, "its-label"));
  TRY(reader->read_block(0));
  const std::vector<std::string> texts{"tag0"};
  TRY(reader->blocks_holding("tag", texts));
  return {};
}

bool is_damage_to(const result<>& outcome, const std::string& name) {
  return !outcome && outcome.error().code == errc::damaged && outcome.error().message.contains(name);
}

class damage_test : public ::testing::Test {
protected:
  void SetUp() override {
    must(rig.open());
    must(rig.ingest(table, 20));
  }

  storage_rig rig;
  model_table table = numbered_rows(60);
};

TEST_F(damage_test, any_flipped_byte_or_cut_fails_by_name) {
  must(rig.merge_all());
  const std::string path = rig.segment_files().back();
  const std::string good = rig.disk->contents(path);
  must(read_whole_segment(rig, path, good.size()));
  for (size_t place = 0; place < good.size(); ++place) {
    std::string flipped = good;
    flipped[place] = static_cast<char>(flipped[place] ^ (1 << (place % 8)));
    for (const std::string& bytes : {flipped, good.substr(0, place)}) {
      rig.disk->set_contents(path, bytes);
      ASSERT_TRUE(is_damage_to(read_whole_segment(rig, path, good.size()), "its-label"))
          << "byte " << place << " of " << bytes.size();
    }
  }
}

TEST_F(damage_test, a_later_format_is_refused_with_both_versions) {
  const std::string path = rig.segment_files().back();
  std::string bytes = rig.disk->contents(path);
  bytes[bytes.size() - 8] = segment_format_version + 1;
  rig.disk->set_contents(path, bytes);
  EXPECT_THAT(
      rig.difference(table, 20),
      ::testing::HasSubstr(fmt::format("its format is version {}, and this Freshet reads versions 1 to {}",
                                       segment_format_version + 1, segment_format_version)));
}

TEST_F(damage_test, another_segment_in_its_place_is_not_taken_for_it) {
  table.rows.resize(20);
  for (size_t row = 0; row < 20; ++row) {
    table.rows.push_back(table.rows[row]);
    table.rows.back()[time_column] = table.rows[row].at(time_column).as_int64() + 1000;
  }
  must(rig.ingest(table, 40));
  const auto paths = rig.segment_files();
  ASSERT_EQ(rig.disk->contents(paths[0]).size(), rig.disk->contents(paths[1]).size());
  rig.disk->set_contents(paths[0], rig.disk->contents(paths[1]));
  EXPECT_THAT(rig.difference(table, 40), ::testing::HasSubstr("is damaged"));
}

TEST_F(damage_test, a_damaged_segment_fails_alone_and_stays_out_of_merges) {
  must(rig.ingest(table, 40));
  must(rig.ingest(table, 60));
  const std::string path = rig.segment_files().at(1);
  const std::string good = rig.disk->contents(path);
  const std::string id = rig.pin().entries.at(1).rows->info().id();
  json_rows others = table.rows;
  others.erase(others.begin() + 20, others.begin() + 40);

  // A bad page, a cut file and a missing one.
  for (const std::string& bytes : {"?" + good.substr(1), good.substr(0, 100), std::string()}) {
    storage_rig hurt{.disk = rig.disk->after_crash(memory_disk::unsynced::kept)};
    hurt.disk->set_contents(path, bytes);
    if (bytes.empty())
      must(hurt.disk->remove(path));
    must(hurt.open());
    EXPECT_THAT(hurt.difference(table, 60), ::testing::HasSubstr(id));

    handoff merges = hurt.new_handoff();
    EXPECT_TRUE(is_damage_to(merges.merge_next().value().merged, id));
    must(merges.merge_next().value().merged);
    EXPECT_FALSE(merges.merge_next());
    EXPECT_TRUE(is_damage_to(merges.outcome_for("t", "t").value(), id));
    EXPECT_EQ(row_difference(must(rows_of(*hurt.pin().entries.at(0).rows)), others), "");

    hurt.disk->set_contents(path, good);
    must(hurt.open());
    EXPECT_EQ(must(hurt.merge_all()), 1);
    EXPECT_EQ(hurt.difference(table, 60), "");
  }
}

}  // namespace
}  // namespace freshet::testing
