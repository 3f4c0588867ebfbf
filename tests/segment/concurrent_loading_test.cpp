#include <random>
#include <thread>

#include <gmock/gmock.h>

#include "tests/support/draft_segments.hpp"

namespace freshet::testing {
namespace {

/// Enough to be loaded behind the start.
constexpr time_ms loaded_chunks = 1500;

interval hours_from(time_ms first, time_ms count) {
  return {.start = first * rig_chunk_ms, .end = (first + count) * rig_chunk_ms};
}

std::vector<std::string> names_in_view(const view& pinned) {
  std::vector<std::string> names;
  names.reserve(pinned.entries.size());
  for (const view_entry& entry : pinned.entries)
    names.push_back(fmt::format("{} {}", entry.rows->info().id(), entry.visible.start));
  return names;
}

/// A segment for each hour, one of a hundred hours with another column, and two pieces in the first hour.
class concurrent_loading : public ::testing::Test {
protected:
  void SetUp() override {
    must(rig.open());
    must(rig.storage->add(
        rig.name, must(draft_segments(rig, numbered_rows(loaded_chunks, loaded_chunks), rig_chunk_ms)), {}));
    model_table wide = table_of_types({{"rare", "LONG"}});
    wide.add({{time_column, 100 * rig_chunk_ms}, {"rare", 1}});
    wide.add({{time_column, 199 * rig_chunk_ms}, {"rare", 2}});
    must(rig.storage->add(rig.name, must(draft_segments(rig, wide, 100 * rig_chunk_ms)), {}));
    must(rig.ingest(streamed, 1));
    must(rig.ingest(streamed, 2));
  }

  std::shared_ptr<memory_disk> copy() const { return rig.disk->after_crash(memory_disk::unsynced::kept); }

  storage_rig rig;
  model_table streamed = numbered_rows(20);
};

TEST_F(concurrent_loading, any_view_is_whole_from_the_first_moment) {
  for (uint32_t seed = 0; seed < 5; ++seed) {
    std::mt19937 random(seed);
    storage_rig again{.disk = copy()};
    must(again.open());
    EXPECT_THAT(again.storage->datasources(), ::testing::ElementsAre(rig.name));
    for (int turn = 0; turn < 30; ++turn) {
      const std::array times{turn == 0 ? hours_from(199, 1)
                                       : hours_from(random() % loaded_chunks, 1 + (random() % 40))};
      ASSERT_EQ(names_in_view(again.storage->pin(rig.name, times)),
                names_in_view(rig.storage->pin(rig.name, times)))
          << "seed " << seed;
    }
    ASSERT_EQ(names_in_view(again.pin()), names_in_view(rig.pin())) << "seed " << seed;
  }
}

TEST_F(concurrent_loading, the_outline_has_every_layout_and_counts_every_row) {
  storage_rig again{.disk = copy()};
  must(again.open());
  for (const storage_rig* one : {&again, &rig}) {
    const table_outline outline = one->storage->outline(rig.name);
    EXPECT_EQ(outline.stored_rows, loaded_chunks + 4);
    std::set<std::string> columns;
    for (const view_entry& entry : outline.chunks.entries)
      columns.insert(entry.rows->info().shape->columns.back().name);
    EXPECT_THAT(columns, ::testing::ElementsAre("rare", "tag"));
    EXPECT_LT(outline.chunks.entries.size(), 10);
  }
}

TEST_F(concurrent_loading, commits_meanwhile_are_shown_once) {
  must(rig.open());
  must(rig.ingest(streamed, 20));
  EXPECT_EQ(must(rig.merge_all()), 1);
  EXPECT_EQ(must(rows_of(rig.pin())).size(), loaded_chunks + 22);
  EXPECT_THAT(rig.storage->mergeable_chunks(rig.name), ::testing::IsEmpty());
}

TEST_F(concurrent_loading, only_chunks_that_may_merge_are_offered_to_the_handoff) {
  must(rig.open());
  rig.pin();
  EXPECT_THAT(rig.storage->take_changed_chunks(),
              ::testing::ElementsAre(chunk_name{rig.name, hours_from(0, 1)}));
}

TEST_F(concurrent_loading, a_table_that_is_dropped_meanwhile_is_gone) {
  must(rig.open());
  EXPECT_EQ(must(rig.storage->mark_unused(rig.name, {})), loaded_chunks + 3);
  EXPECT_THAT(rig.storage->datasources(), ::testing::IsEmpty());
}

TEST_F(concurrent_loading, orphans_go_and_a_file_that_is_being_written_stays) {
  const auto before = rig.segment_files();
  const std::string orphan = "/data/segments/5.seg";
  rig.disk->set_contents(orphan, "left by a crash");
  must(rig.open());
  const draft_file draft = must(rig.storage->new_file());
  while (rig.disk->exists(orphan))
    std::this_thread::yield();
  EXPECT_EQ(rig.segment_files().size(), before.size() + 1);
  EXPECT_TRUE(rig.disk->exists("/data/segments/" + draft.name));
}

}  // namespace
}  // namespace freshet::testing
