#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include <caf/actor_system.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/send.hpp>
#include <caf/stateful_actor.hpp>
#include <caf/typed_actor.hpp>
#include <caf/typed_event_based_actor.hpp>

#include "actors/query_tables.hpp"
#include "actors/services.hpp"
#include "ingest/index/indexer.hpp"
#include "query/query.hpp"

/// Every actor's messages. They carry pointers, and never leave the process.
///
/// A delayed message keeps its receiver, and the thread of a detached one, until it is due. So actors
/// that come and go wait in steps of at most `longest_tick`.
namespace freshet {

inline constexpr std::chrono::milliseconds longest_tick = std::chrono::seconds(1);

using spec_ptr = std::shared_ptr<const supervisor_spec>;

/// Records and the rows that they gave. Batches are numbered from zero, and may arrive in any order.
struct decoded_batch {
  uint64_t number = 0;
  /// What it took of the consumer's credit.
  uint64_t cost = 0;
  /// Without its records, unless `maxParseExceptions` may have them decoded again.
  record_batch input;
  decoded_rows rows;
  std::optional<memory_charge> charge;
};

using decoded_ptr = std::shared_ptr<decoded_batch>;
using sealed_ptr = std::shared_ptr<const sealed_rows>;
using tables_ptr = std::shared_ptr<query_tables>;
using part_ptr = std::shared_ptr<result<answer_part>>;

/// How a piece of work ended. Failures travel as values, so that they keep their code and message.
struct ending {
  std::optional<error> failure;
};

inline ending ending_of(const result<>& outcome) {
  return outcome ? ending() : ending{outcome.error()};
}

using credit_atom = caf::atom_constant<caf::atom("credit")>;
using ended_atom = caf::atom_constant<caf::atom("ended")>;
using more_atom = caf::atom_constant<caf::atom("more")>;
using persist_atom = caf::atom_constant<caf::atom("persist")>;
using publish_atom = caf::atom_constant<caf::atom("publish")>;
using stop_atom = caf::atom_constant<caf::atom("stop")>;
using tick_atom = caf::atom_constant<caf::atom("tick")>;
using work_atom = caf::atom_constant<caf::atom("work")>;

/// Reads a source, and has each batch decoded on the pool and sent to the indexer.
using consumer_actor = caf::typed_actor<
    // Lets it read about this many more bytes.
    caf::reacts_to<credit_atom, uint64_t>,
    // From itself: read one batch.
    caf::reacts_to<work_atom>,
    // It tells the indexer how many batches there were, and quits. Wake the source too.
    caf::reacts_to<stop_atom>>;

/// Writes live rows to disk.
using persister_actor = caf::typed_actor<
    // It tells the indexer once they are durable and visible, or never will be. A full disk is waited out.
    caf::reacts_to<persist_atom, sealed_ptr>,
    // From itself: try again.
    caf::reacts_to<tick_atom>,
    // From now on a full disk is a failure.
    caf::reacts_to<stop_atom>>;

/// The one writer of a supervisor's live rows. It starts and ends the rest of its pipeline.
using indexer_actor = caf::typed_actor<
    // From the pool. The batch's credit goes back once it is indexed or held.
    caf::reacts_to<decoded_ptr>,
    // From the consumer: there were this many batches.
    caf::reacts_to<ended_atom, uint64_t, ending>,
    // From the persister.
    caf::reacts_to<persist_atom, ending>,
    // Memory is short, or a lease waits: persist, unless a persist is under way.
    caf::reacts_to<persist_atom>,
    // From itself, behind the batches that have come: show them to queries.
    caf::reacts_to<publish_atom>,
    // From itself: see whether the batches that it holds should wait for more.
    caf::reacts_to<work_atom>,
    // From itself, while it has live rows: see whether the persist period is over.
    caf::reacts_to<tick_atom>,
    // It persists all that was read, tells the supervisor, and quits.
    caf::reacts_to<stop_atom>>;

/// Keeps one pipeline running by the wanted spec, and restarts it after a failure.
using supervisor_actor = caf::typed_actor<
    // Replies once the old pipeline has ended, with how it did, and the new one, if any, is started.
    caf::replies_to<spec_ptr>::with<ending>,
    // From the indexer: no live row of its pipeline is left.
    caf::reacts_to<ended_atom, ending>,
    // From itself: see whether the pause before a restart is over.
    caf::reacts_to<tick_atom>>;

/// Merges time chunks, one at a time.
using handoff_actor = caf::typed_actor<
    // Something was persisted or merged: see what is due.
    caf::reacts_to<work_atom>,
    // From itself: the same, as time has passed.
    caf::reacts_to<tick_atom>,
    // This task has stopped reading. It is ended on the board once its rows are merged.
    caf::reacts_to<ended_atom, task_report>>;

/// Does the catalog's work for those who may not wait for the disk.
using catalog_actor = caf::typed_actor<
    // From itself: expire old snapshots and rejects.
    caf::reacts_to<tick_atom>,
    // Replies once the tables are resolved, and their lease is durable.
    caf::replies_to<tables_ptr>::with<ending>>;

/// One query, from its wait for tables and memory to its last part.
using query_actor = caf::typed_actor<
    // From itself: try to start, and look at the deadline.
    caf::reacts_to<tick_atom>,
    // From the catalog: its tables are resolved.
    caf::reacts_to<ending>,
    // The sink has passed on a part.
    caf::reacts_to<more_atom>,
    // From the pool.
    caf::reacts_to<part_ptr>,
    // It ends with this failure.
    caf::reacts_to<stop_atom, ending>>;

/// One run of a supervisor's spec, from the stored offsets.
struct pipeline_options {
  services* shared = nullptr;
  spec_ptr spec;
  handoff_actor handoff;
};

struct consumer_options {
  services* shared = nullptr;
  spec_ptr spec;
  std::shared_ptr<record_source> source;
  std::shared_ptr<const row_decoder> decoder;
  indexer_actor indexer;
};

struct query_options {
  services* shared = nullptr;
  std::shared_ptr<const query> checked;
  tables_ptr tables;
  catalog_actor catalog;
  std::shared_ptr<result_sink> sink;
  std::shared_ptr<query_ticket> ticket;
};

consumer_actor spawn_consumer(caf::actor_system& system, consumer_options options);
persister_actor spawn_persister(caf::actor_system& system, pipeline_options options, indexer_actor indexer);
indexer_actor spawn_indexer(caf::actor_system& system, pipeline_options options, supervisor_actor supervisor);
/// It runs nothing until it is sent a spec.
supervisor_actor spawn_supervisor(caf::actor_system& system, services& shared, handoff_actor handoff);
handoff_actor spawn_handoff(caf::actor_system& system, services& shared);
catalog_actor spawn_catalog(caf::actor_system& system, services& shared);
void spawn_query(caf::actor_system& system, query_options options);

}  // namespace freshet

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(freshet::decoded_ptr)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(freshet::ending)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(freshet::part_ptr)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(freshet::sealed_ptr)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(freshet::spec_ptr)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(freshet::tables_ptr)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(freshet::task_report)
