#pragma once

#include <chrono>

#include <librdkafka/rdkafka.h>

namespace freshet {

/// Has a client of this configuration ask the brokers to hold its fetches longer while they find nothing.
///
/// A broker answers as soon as it has a record, so that costs no freshness. A busy client needs the short
/// wait that is configured: a fetch that leaves out the partitions with records holds those up until it ends.
/// Nothing changes with a `fetch.min.bytes` above 1, since records then wait too.
void pace_idle_fetches(rd_kafka_conf_t* conf);

/// The wait after a fetch that was allowed `wait` and took `round_trip`.
std::chrono::milliseconds next_fetch_wait(std::chrono::milliseconds configured,
                                          std::chrono::milliseconds wait,
                                          std::chrono::microseconds round_trip);

}  // namespace freshet
