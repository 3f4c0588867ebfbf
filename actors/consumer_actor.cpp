#include "actors/protocol.hpp"

namespace freshet {
namespace {

constexpr size_t batch_bytes_max = size_t{2} << 20;
/// Decoding so little takes less time than handing it to another thread.
constexpr size_t inline_decode_bytes = size_t{16} << 10;
/// What a batch costs beyond its bytes, so that empty ones are bounded too.
constexpr size_t batch_overhead_bytes = size_t{16} << 10;
/// Whoever stops a consumer wakes its source, so this may be long.
constexpr auto poll_patience = std::chrono::minutes(1);
constexpr auto memory_pause = std::chrono::milliseconds(10);

void decode_and_send(const consumer_options& options, decoded_ptr job) {
  job->rows = options.decoder->decode(job->input, options.shared->storage->now());
  if (!options.spec->tuning.max_parse_exceptions) {
    job->input.bytes = {};
    job->input.records = {};
  }
  size_t bytes = job->input.bytes.capacity();
  for (const auto& block : job->rows.blocks)
    bytes += block.cells.memory_bytes() + (block.row_chunks.size() * sizeof(interval));
  for (const auto& [source, reason] : job->rows.rejects)
    bytes += sizeof(rejected_record) + source.value.size() + (source.key ? source.key->size() : 0) +
             source.headers.size() + reason.size();
  job->charge->resize(bytes);
  caf::anon_send(options.indexer, std::move(job));
}

struct consumer_state {
  static inline const char* name = "consumer";

  consumer_actor::pointer self = nullptr;
  /// The jobs on the pool share it. The source is kept apart, so that it closes on this thread.
  std::shared_ptr<const consumer_options> options;
  std::shared_ptr<record_source> source;
  record_source::limits most;
  int64_t credit = 0;
  /// Whether a `work_atom` is on its way.
  bool reading = false;
  uint64_t batches = 0;

  void start(consumer_options given) {
    source = std::move(given.source);
    options = std::make_shared<const consumer_options>(std::move(given));
    const services& shared = *options->shared;
    const tuning_settings& tuning = options->spec->tuning;
    const size_t window = shared.memory.ingestion.bytes_max() / 8;
    const size_t in_flight = shared.workers.threads() + 2;
    most.records = std::min<int64_t>(block_rows_max, tuning.max_rows_in_memory.value_or(INT64_MAX));
    most.bytes = std::min({batch_bytes_max, window / in_flight,
                           static_cast<size_t>(tuning.max_bytes_in_memory.value_or(INT64_MAX))});
    grant(std::max<size_t>(most.bytes * in_flight, 4 * batch_overhead_bytes));
  }

  void grant(uint64_t bytes) {
    credit += static_cast<int64_t>(bytes);
    if (credit > 0 && !std::exchange(reading, true))
      self->send(self, work_atom::value);
  }

  void read() {
    services& shared = *options->shared;
    if (shared.memory.ingestion.spent()) {
      shared.pipelines.persist_largest();
      self->delayed_send(self, memory_pause, work_atom::value);
      return;
    }
    auto polled = source->poll(most, poll_patience);
    if (!polled) {
      end({polled.error()});
      return;
    }
    if (!polled->empty())
      pass_on(*std::move(polled));
    reading = false;
    grant(0);
  }

  void pass_on(record_batch records) {
    auto job = std::make_shared<decoded_batch>();
    job->number = batches++;
    job->cost = records.bytes.size() + batch_overhead_bytes;
    job->charge.emplace(options->shared->memory.ingestion, job->cost);
    job->input = std::move(records);
    credit -= static_cast<int64_t>(job->cost);
    if (job->input.bytes.size() <= inline_decode_bytes)
      decode_and_send(*options, std::move(job));
    else
      options->shared->workers.submit(job_class::ingestion, [with = options, job = std::move(job)] mutable {
        decode_and_send(*with, std::move(job));
      });
  }

  void end(ending how) {
    self->send(options->indexer, ended_atom::value, batches, std::move(how));
    self->quit();
  }
};

consumer_actor::behavior_type consumer_behavior(consumer_actor::stateful_pointer<consumer_state> self,
                                                consumer_options options) {
  consumer_state* const state = &self->state;
  state->self = self;
  state->start(std::move(options));
  return {
      [=](credit_atom, uint64_t bytes) { state->grant(bytes); },
      [=](work_atom) { state->read(); },
      [=](stop_atom) { state->end({}); },
  };
}

}  // namespace

consumer_actor spawn_consumer(caf::actor_system& system, consumer_options options) {
  return system.spawn<caf::detached>(consumer_behavior, std::move(options));
}

}  // namespace freshet
