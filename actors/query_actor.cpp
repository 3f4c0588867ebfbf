#include "actors/protocol.hpp"

namespace freshet {
namespace {

constexpr std::chrono::milliseconds admission_pause{10};

struct query_state {
  using clock = std::chrono::steady_clock;
  enum class tables_phase : uint8_t { settling, resolving, ready };
  static inline const char* name = "query";

  query_actor::pointer self = nullptr;
  query_options options;
  clock::time_point began = clock::now();
  tables_phase phase = tables_phase::settling;
  std::unique_ptr<query_cursor> cursor;
  /// Whether the sink has a part that it has not yet passed on.
  bool writing = false;
  /// The part after that, which is made meanwhile so that the socket and the workers need not take turns.
  std::optional<result<answer_part>> ahead;

  void tick() {
    services& shared = *options.shared;
    const auto timeout = options.checked->context().timeout.value_or(shared.config.query_timeout);
    const auto left = timeout.count() == 0
                          ? longest_tick
                          : timeout - std::chrono::floor<std::chrono::milliseconds>(clock::now() - began);
    if (left.count() <= 0) {
      end(fail(errc::timeout,
               "the query did not end within {} ms: raise context.timeout, or set it to 0 for none",
               timeout.count()));
      return;
    }
    shared.queries.relieve();
    if (auto advanced = advance(); !advanced) {
      end(std::unexpected(advanced.error()));
      return;
    }
    self->delayed_send(self, std::min(left, cursor ? longest_tick : admission_pause), tick_atom::value);
  }

  /// Takes the steps towards its start that need no wait.
  result<> advance() {
    if (phase == tables_phase::settling) {
      TRY_SET(const bool settled, options.tables->settle());
      if (settled)
        phase = options.tables->needs_catalog() ? tables_phase::resolving : tables_phase::ready;
      if (phase == tables_phase::resolving)
        self->send(options.catalog, options.tables);
    }
    if (phase == tables_phase::ready && !cursor && options.shared->queries.admit(options.ticket))
      return start();
    return {};
  }

  void resolved(const ending& how) {
    phase = tables_phase::ready;
    if (auto advanced = how.failure ? std::unexpected(*how.failure) : advance(); !advanced)
      end(std::unexpected(advanced.error()));
  }

  result<> start() {
    services& shared = *options.shared;
    TRY_SET(cursor, options.checked->start({.tables = std::move(options.tables),
                                            .workers = &shared.workers,
                                            .files = shared.files,
                                            .spill_folder = shared.spill_folder(),
                                            .memory = &shared.memory.queries,
                                            .priority = options.ticket->priority(),
                                            .select_from_next = shared.config.select_from_next}));
    ask();
    return {};
  }

  void ask() const {
    cursor->next([me = query_actor(self)](result<answer_part> part) {
      caf::anon_send(me, std::make_shared<result<answer_part>>(std::move(part)));
    });
  }

  void take(result<answer_part> part) {
    if (writing) {
      ahead = std::move(part);
    } else if (part && !part->last) {
      writing = true;
      options.sink->write(std::move(part->bytes));
      ask();
    } else {
      end(std::move(part).transform([](answer_part last) { return std::move(last.bytes); }));
    }
  }

  void written() {
    writing = false;
    if (auto part = std::exchange(ahead, std::nullopt))
      take(*std::move(part));
  }

  void end(result<byte_buffer> last) {
    cursor.reset();
    options.tables.reset();
    options.ticket->connect({});
    options.sink->finish(std::move(last));
    options.shared->queries.leave(options.ticket);
    self->quit();
  }
};

query_actor::behavior_type query_behavior(query_actor::stateful_pointer<query_state> self,
                                          query_options options) {
  query_state* const state = &self->state;
  state->self = self;
  state->options = std::move(options);
  const query_actor me(self);
  state->options.ticket->connect(
      {.more = [me] { caf::anon_send(me, more_atom::value); },
       .stop = [me](const error& why) { caf::anon_send(me, stop_atom::value, ending{why}); }});
  self->send(self, tick_atom::value);
  return {
      [=](tick_atom) { state->tick(); },
      [=](const ending& how) { state->resolved(how); },
      [=](more_atom) { state->written(); },
      [=](const part_ptr& part) { state->take(std::move(*part)); },
      [=](stop_atom, const ending& how) { state->end(std::unexpected(*how.failure)); },
  };
}

}  // namespace

void spawn_query(caf::actor_system& system, query_options options) {
  system.spawn(query_behavior, std::move(options));
}

}  // namespace freshet
