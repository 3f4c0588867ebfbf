#include "ingest/index/indexer.hpp"

#include <algorithm>
#include <ranges>

#include "ingest/rows/chunk_deal.hpp"

namespace freshet {
namespace {

/// A rollup table finds its keys by 32-bit offsets.
constexpr size_t rollup_table_bytes_max = size_t{3} << 30;
/// Rejects are written while the catalog is held, so a commit carries few.
constexpr size_t live_reject_bytes_max = size_t{8} << 20;

}  // namespace

indexer::indexer(store& storage, memory_share& memory, indexer_options options)
    : storage_(storage),
      memory_(memory),
      declared_(std::move(options.declared)),
      live_(options.live),
      open_{.supervisor = std::move(options.supervisor),
            .datasource = std::move(options.datasource),
            .start = options.start,
            .end = options.start},
      table_charge_(memory) {}

indexer::~indexer() {
  if (live_)
    storage_.withdraw(open_.datasource, open_.supervisor);
}

result<indexer::open_chunk*> indexer::chunk_at(interval chunk) {
  if (const auto found = chunks_.find(chunk); found != chunks_.end())
    return &found->second;
  TRY_SET(const time_ms version, storage_.new_version());
  const segment_info identity{.datasource = open_.datasource,
                              .chunk = chunk,
                              .version = version,
                              .writer = open_.supervisor,
                              .shape = declared_};
  open_chunk& opened = chunks_.try_emplace(chunk, live_index(identity, memory_)).first->second;
  if (declared_->rollup)
    table_bytes_ += opened.rollup.emplace(*declared_).memory_bytes();
  return &opened;
}

void indexer::add_block(open_chunk& chunk, batch rows) {
  const segment_info& info = chunk.index.info();
  rows_ -= info.rows;
  index_bytes_ -= info.bytes;
  if (chunk.rollup) {
    table_bytes_ -= chunk.rollup->memory_bytes();
    chunk.rollup->add(rows, chunk.index);
    table_bytes_ += chunk.rollup->memory_bytes();
  } else {
    chunk.index.append(std::move(rows));
  }
  rows_ += info.rows;
  index_bytes_ += info.bytes;
}

result<> indexer::add_rejects(std::vector<rejected_record> rejected) {
  const reject_bounds& bounds = storage_.bounds_of_rejects();
  if (rejected.empty() || bounds.bytes == 0)
    return {};
  TRY(storage_.reserve_reject_ids(rejected.size()));
  const time_ms now = storage_.now();
  std::vector<reject> items;
  items.reserve(rejected.size());
  for (auto& [source, reason] : rejected) {
    items.push_back({.supervisor = open_.supervisor,
                     .rejected_at = now,
                     .source = std::move(source),
                     .reason = std::move(reason)});
    cut_to_fit(items.back(), bounds);
  }
  open_.rejects.push_back(std::make_shared<reject_run>(std::move(items), memory_));
  reject_bytes_ += open_.rejects.back()->bytes;
  return {};
}

bool indexer::full_of_rejects() const {
  return reject_bytes_ > std::min(storage_.bounds_of_rejects().bytes, live_reject_bytes_max);
}

result<> indexer::add(decoded_rows rows, const stream_offsets& progress, std::span<const offset_skip> skips) {
  TRY(add_rejects(std::move(rows.rejects)));
  for (auto& block : deal_to_chunks(std::move(rows.blocks))) {
    TRY_SET(open_chunk* const chunk, chunk_at(block.chunk));
    if (chunk->rollup && chunk->rollup->memory_bytes() > rollup_table_bytes_max)
      return fail(errc::over_limit,
                  "the rollup table of {} passed {} bytes in one chunk: lower maxBytesInMemory in its spec",
                  open_.supervisor, rollup_table_bytes_max);
    chunk->index.absorb(block.found);
    add_block(*chunk, std::move(block.cells));
    unpublished_.insert(chunk);
  }
  table_charge_.resize(table_bytes_);
  for (const auto& [partition, position] : progress)
    open_.end[partition] = position;
  open_.skips.insert(open_.skips.end(), skips.begin(), skips.end());
  return {};
}

void indexer::publish() {
  std::vector<piece_ptr> pieces;
  for (open_chunk* const chunk : std::exchange(unpublished_, {})) {
    if (chunk->rollup) {
      index_bytes_ -= chunk->index.info().bytes;
      chunk->rollup->flush(chunk->index);
      index_bytes_ += chunk->index.info().bytes;
    }
    pieces.push_back(chunk->index.publish());
  }
  if (!live_)
    return;
  // The rejects go first, so that whoever sees a row can list those around it.
  storage_.show_rejects(open_.datasource, std::span(open_.rejects).subspan(runs_shown_));
  runs_shown_ = open_.rejects.size();
  storage_.publish(pieces);
}

sealed_rows indexer::seal() {
  publish();
  sealed_rows sealed{.commit = open_};
  for (auto& chunk : std::views::values(chunks_))
    sealed.indexes.push_back(std::move(chunk.index));
  chunks_.clear();
  open_.start = open_.end;
  open_.skips.clear();
  open_.rejects.clear();
  rows_ = index_bytes_ = table_bytes_ = reject_bytes_ = runs_shown_ = 0;
  table_charge_.resize(0);
  return sealed;
}

}  // namespace freshet
