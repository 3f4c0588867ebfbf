#pragma once

#include <chrono>
#include <utility>
#include <vector>

#include "actors/protocol.hpp"

namespace freshet {

/// Decoded batches on their way into the live indexes.
///
/// Most go on at once. But a backlog whose rows are scattered over many chunks is held for up to a second,
/// since each turn of indexing costs something for every chunk that it reaches.
class held_batches {
public:
  /// How often `still_growing` is to be asked while batches are held.
  static constexpr std::chrono::milliseconds review_period{50};

  void add(decoded_ptr job) {
    for (const chunk_rows& block : job->rows.blocks) {
      tally_.rows += block.cells.rows;
      tally_.bytes += block.cells.memory_bytes();
      tally_.scattered_rows += block.row_chunks.size();
    }
    for (const rejected_record& bad : job->rows.rejects)
      tally_.reject_bytes += sizeof(bad) + bad.source.value.size();
    tally_.skips |= !job->input.skips.empty();
    jobs_.push_back(std::move(job));
  }

  bool empty() const { return jobs_.empty(); }
  uint64_t rows() const { return tally_.rows; }
  size_t bytes() const { return tally_.bytes; }

  bool worth_holding() const {
    return tally_.scattered_rows >= backlog_rows && tally_.reject_bytes < reject_bytes_max && !tally_.skips;
  }

  /// Whether the backlog has gone on since the last call, and there is time to wait for more of it.
  bool still_growing() {
    const uint64_t before = std::exchange(tally_.reviewed_rows, tally_.scattered_rows);
    return tally_.scattered_rows - before >= backlog_rows && ++tally_.reviews < reviews_max;
  }

  std::vector<decoded_ptr> take() {
    tally_ = {};
    return std::exchange(jobs_, {});
  }

private:
  /// A pipeline that keeps up with its topic gets fewer at once.
  static constexpr uint64_t backlog_rows = 1024;
  static constexpr size_t reject_bytes_max = size_t{4} << 20;
  static constexpr int reviews_max = 20;

  struct tally {
    uint64_t rows = 0;
    size_t bytes = 0;
    uint64_t scattered_rows = 0;
    size_t reject_bytes = 0;
    bool skips = false;
    uint64_t reviewed_rows = 0;
    int reviews = 0;
  };

  std::vector<decoded_ptr> jobs_;
  tally tally_;
};

}  // namespace freshet
