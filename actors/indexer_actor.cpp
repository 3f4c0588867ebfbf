#include <ranges>

#include "actors/held_batches.hpp"
#include "base/log.hpp"
#include "ingest/lookups/following_decoder.hpp"
#include "ingest/parse_limit.hpp"
#include "ingest/prepared_source.hpp"
#include "ingest/rejects/reject_watch.hpp"

namespace freshet {
namespace {

constexpr size_t live_bytes_max = size_t{64} << 20;
/// Whatever the spec says, since a rollup table addresses its keys with 32 bits.
constexpr size_t live_bytes_ceiling = size_t{1} << 30;
constexpr size_t fetch_bytes_min = size_t{1} << 20;
constexpr size_t fetch_bytes_max = size_t{32} << 20;
constexpr auto shortest_persist_period = std::chrono::milliseconds(10);

struct indexer_state {
  using clock = std::chrono::steady_clock;
  static inline const char* name = "indexer";

  indexer_actor::pointer self = nullptr;
  pipeline_options options;
  supervisor_actor supervisor;
  consumer_actor consumer;
  persister_actor persister;
  /// The consumer and this have a thread each, so the source may close on either.
  std::shared_ptr<record_source> source;

  std::optional<indexer> index;
  std::optional<parse_limit> limit;
  std::map<uint64_t, decoded_ptr> arrived;
  uint64_t next_batch = 0;
  /// How many batches to index in all, once that is known.
  std::optional<uint64_t> last_batch;
  held_batches held;
  bool review_asked = false;
  ingest_news unpublished;
  reject_watch watch;
  bool publish_asked = false;

  clock::time_point persist_deadline;
  /// Whether a `tick_atom` is on its way. None is while there is nothing to persist.
  bool ticking = false;
  bool persist_wanted = false;
  /// The size of the rows that the persister has, if it has any.
  std::optional<size_t> persisting;

  std::optional<error> failure;
  /// Whether the live rows can no longer be committed.
  bool broken = false;

  services& shared() const { return *options.shared; }
  const supervisor_spec& spec() const { return *options.spec; }

  result<> start() {
    shared().pipelines.enter(spec().id,
                             [me = indexer_actor(self)] { caf::anon_send(me, persist_atom::value); });
    store& storage = *shared().storage;
    TRY_SET(const auto stored,
            storage.read_streams([&](stream_tables& tables) { return tables.offsets(spec().id); }));
    TRY_SET(auto decoder, make_following_decoder(spec(), shared().lookups));
    const size_t fetch_bytes = shared().memory.fetch_bytes / std::max<size_t>(1, shared().board.readers());
    TRY_SET(std::shared_ptr<record_source> opened,
            shared().open_source(spec().kafka, stored,
                                 std::clamp(fetch_bytes, fetch_bytes_min, fetch_bytes_max)));
    opened = hold_until_prepared(std::move(opened), std::bind_front(&row_decoder::prepare, decoder));
    source = opened;
    limit.emplace(spec(), decoder);
    index.emplace(storage, shared().memory.ingestion,
                  indexer_options{.supervisor = spec().id,
                                  .datasource = spec().schema.datasource,
                                  .declared = decoder->declared(),
                                  .start = stored});
    shared().board.pipeline_started(spec().id, source, stored);
    persister = spawn_persister(self->system(), options, self);
    consumer = spawn_consumer(self->system(), {.shared = options.shared,
                                               .spec = options.spec,
                                               .source = std::move(opened),
                                               .decoder = std::move(decoder),
                                               .indexer = self});
    return {};
  }

  void start_period() {
    const auto period = spec().tuning.persist_period.value_or(shared().config.persist_period);
    // The clock counts nanoseconds, which a period of centuries would overflow.
    persist_deadline = clock::now() + std::clamp<std::chrono::milliseconds>(period, shortest_persist_period,
                                                                            std::chrono::years(1));
  }

  void tick() {
    ticking = index->has_news();
    if (!ticking)
      return;
    if (clock::now() >= persist_deadline) {
      persist_wanted = true;
      start_period();
    }
    self->delayed_send(self, std::clamp<clock::duration>(persist_deadline - clock::now(), {}, longest_tick),
                       tick_atom::value);
  }

  uint64_t rows_max() const { return spec().tuning.max_rows_in_memory.value_or(INT64_MAX); }

  size_t bytes_max() const {
    return std::min({static_cast<size_t>(spec().tuning.max_bytes_in_memory.value_or(live_bytes_max)),
                     shared().memory.ingestion.bytes_max() / 4, live_bytes_ceiling});
  }

  bool full() const {
    return index->full_of_rejects() || index->rows() >= rows_max() || index->bytes() >= bytes_max();
  }

  /// The last rows that fill an index are worth a turn only if they are many.
  bool may_hold_more() const {
    const bool fills = held.bytes() >= bytes_max() / 8 && index->bytes() + held.bytes() >= bytes_max();
    return held.worth_holding() && !fills && index->rows() + held.rows() < rows_max() && !drained() &&
           (!persist_wanted || persisting);
  }

  bool drained() const { return last_batch && next_batch >= *last_batch; }

  /// Does all that can be done now. A full index takes no batch while the one before it is being persisted,
  /// and so no credit goes back.
  void advance() {
    while (!broken) {
      if (!held.empty() && !may_hold_more()) {
        index_held();
        continue;
      }
      if (!persisting && (persist_wanted || full() || drained()))
        seal();
      if (full() || drained() || !arrived.contains(next_batch))
        break;
      decoded_ptr job = std::move(arrived.extract(next_batch++).mapped());
      self->send(consumer, credit_atom::value, job->cost);
      held.add(std::move(job));
    }
    if (!held.empty() && !std::exchange(review_asked, true))
      self->delayed_send(self, held_batches::review_period, work_atom::value);
    shared().pipelines.note(spec().id, index->bytes() + held.bytes() + persisting.value_or(0));
    if (!persisting && (broken || drained()))
      end();
  }

  void review_held() {
    review_asked = false;
    if (!broken && !held.empty() && !held.still_growing())
      index_held();
  }

  void index_held() {
    if (auto added = add(held.take()); !added) {
      broken = true;
      give_up(added.error());
      return;
    }
    if (!std::exchange(publish_asked, true))
      self->send(self, publish_atom::value);
    if (!ticking) {
      start_period();
      tick();
    }
  }

  result<> add(const std::vector<decoded_ptr>& jobs) {
    decoded_rows all;
    for (const decoded_ptr& job : jobs) {
      const auto admitted = limit->admit(job->input, job->rows, shared().storage->now());
      // Where a partition starts, and what was skipped, could not be found again after a crash.
      for (const auto& partition : std::views::keys(job->input.progress))
        persist_wanted |= !index->offsets().contains(partition);
      persist_wanted |= !job->input.skips.empty();
      note(*job);
      std::ranges::move(job->rows.blocks, std::back_inserter(all.blocks));
      TRY(index->add({.rejects = std::move(job->rows.rejects)}, job->input.progress, job->input.skips));
      if (!admitted) {
        last_batch = next_batch;
        give_up(admitted.error());
        break;
      }
    }
    return index->add(std::move(all), {}, {});
  }

  void note(decoded_batch& job) {
    unpublished.counts += job.rows.counts;
    watch.add(job.rows);
    for (auto& bad : job.rows.errors) {
      if (spec().tuning.log_parse_exceptions)
        log::warning("supervisor {}: {}", spec().id, bad.detail);
      unpublished.errors.push_back(std::move(bad));
    }
    for (const auto& skip : job.input.skips) {
      log::warning("supervisor {} skips from offset {} to {} in partition {} of topic '{}': {}", spec().id,
                   skip.from, skip.to, skip.partition.number, skip.partition.topic, skip.reason);
      unpublished.skips.push_back(skip);
    }
  }

  void publish() {
    index->publish();
    unpublished.rejecting = watch.alarm();
    shared().board.published(spec().id, index->offsets(), std::exchange(unpublished, {}));
  }

  void seal() {
    persist_wanted = false;
    if (!index->has_news())
      return;
    publish();
    persisting = index->bytes();
    start_period();
    self->send(persister, persist_atom::value, std::make_shared<const sealed_rows>(index->seal()));
  }

  void persisted(const ending& how) {
    persisting.reset();
    if (how.failure) {
      broken = true;
      give_up(*how.failure);
    } else {
      shared().board.committed(spec().id);
    }
  }

  void input_ended(uint64_t batches, const ending& how) {
    last_batch = last_batch.value_or(batches);
    if (!failure)
      failure = how.failure;
  }

  void give_up(const error& why) {
    failure = why;
    stop_reading();
  }

  void stop_reading() const {
    self->send(consumer, stop_atom::value);
    source->wake();
  }

  void end() {
    index.reset();
    held.take();
    if (failure && source)
      shared().board.keep_watching(spec().id, source);
    source.reset();
    shared().pipelines.leave(spec().id);
    if (persister)
      self->send_exit(persister, caf::exit_reason::user_shutdown);
    self->send(supervisor, ended_atom::value, ending{failure});
    self->quit();
  }
};

indexer_actor::behavior_type indexer_behavior(indexer_actor::stateful_pointer<indexer_state> self,
                                              pipeline_options options, supervisor_actor supervisor) {
  indexer_state* const state = &self->state;
  state->self = self;
  state->options = std::move(options);
  state->supervisor = std::move(supervisor);
  if (auto started = state->start(); !started) {
    state->failure = started.error();
    state->end();
    return indexer_actor::behavior_type::make_empty_behavior();
  }
  return {
      [=](decoded_ptr& job) {
        const uint64_t number = job->number;
        state->arrived.emplace(number, std::move(job));
        state->advance();
      },
      [=](ended_atom, uint64_t batches, const ending& how) {
        state->input_ended(batches, how);
        state->advance();
      },
      [=](persist_atom, const ending& how) {
        state->persisted(how);
        state->advance();
      },
      [=](persist_atom) {
        state->persist_wanted |= !state->persisting;
        state->advance();
      },
      [=](publish_atom) {
        state->publish_asked = false;
        if (!state->broken)
          state->publish();
      },
      [=](work_atom) {
        state->review_held();
        state->advance();
      },
      [=](tick_atom) {
        state->tick();
        state->advance();
      },
      [=](stop_atom) {
        self->send(state->persister, stop_atom::value);
        state->stop_reading();
      },
  };
}

}  // namespace

indexer_actor spawn_indexer(caf::actor_system& system, pipeline_options options,
                            supervisor_actor supervisor) {
  return system.spawn<caf::detached>(indexer_behavior, std::move(options), std::move(supervisor));
}

}  // namespace freshet
