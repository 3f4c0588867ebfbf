"""200 supervisors with a topic each, one of 256 partitions, which have read their rows and then idle."""

import json
import statistics
import time
from collections.abc import Iterator

from clicks import SCHEMA, START_MS
from harness import Bench, Figure, Usage, rows_read, seconds_until
from server import SUPERVISORS

SUPERVISOR_COUNT = 200
WIDEST_PARTITIONS = 256
SETTLING_SECONDS = 20
IDLE_SECONDS = 30


def run(bench: Bench) -> Iterator[Figure]:
    topics = {f"topic_{number}": 1 for number in range(bench.scaled(SUPERVISOR_COUNT))}
    topics["topic_0"] = bench.scaled(WIDEST_PARTITIONS)
    for topic, partitions in topics.items():
        bench.broker.create_topic(topic, partitions)
    producer = bench.broker.producer(**{"linger.ms": 0})
    click = json.dumps({"ts": START_MS, "user": "first"})
    for topic, partitions in topics.items():
        for partition in range(partitions):
            producer.produce(topic, click, partition=partition)
    producer.flush()

    # It is idle once those rows are on disk, which by default takes a minute.
    with bench.server("--persist-period", "5s") as server:
        start = time.monotonic()
        for topic in topics:
            server.post(SUPERVISORS, bench.supervisor(topic, SCHEMA))
        seconds_until(lambda: all(rows_read(server, topic) == count for topic, count in topics.items()))
        yield Figure("Seconds to submit them, and read a row of each partition", time.monotonic() - start)

        time.sleep(SETTLING_SECONDS)
        before = Usage.of(server)
        seconds = max(5, bench.scaled(IDLE_SECONDS))
        time.sleep(seconds)
        idle = Usage.of(server)
        yield Figure("Idle: % of a core", 100 * (idle.cpu_seconds - before.cpu_seconds) / seconds, at_most=5)
        yield Figure("Idle: resident MB", idle.resident_bytes / 1e6)
        yield Figure("Idle: threads", idle.threads)
        yield Figure("Idle: open files", idle.open_files)

        def seconds_to_wake(topic: str) -> float:
            producer.produce(topic, click)
            return seconds_until(lambda: rows_read(server, topic) > topics[topic], pause=0.001)

        waits = [1000 * seconds_to_wake(topic) for topic in topics]
        yield Figure("Milliseconds until the next row is queryable: median", statistics.median(waits))
        yield Figure("Milliseconds until the next row is queryable: longest", max(waits))
