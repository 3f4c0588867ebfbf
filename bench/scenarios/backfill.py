"""A backfill whose every batch is scattered over 2,000 chunks, beside the same rows in the order of time."""

from collections.abc import Iterator

from clicks import SCHEMA, check_stored, clicks
from harness import Bench, Figure, Usage, hand_off, ingest

ROWS = 10_000_000
CHUNKS = 2000


def run(bench: Bench) -> Iterator[Figure]:
    rows = bench.scaled(ROWS)
    bench.fill("ordinary", 2, clicks(rows))
    bench.fill("backfill", 2, clicks(rows, scattered_over_hours=CHUNKS))
    seconds = {}
    for topic in ("ordinary", "backfill"):
        with bench.server() as server:
            seconds[topic] = ingest(server, bench.supervisor(topic, SCHEMA), rows)
            yield Figure(f"{topic}: rows a second, until queryable", rows / seconds[topic])
            yield Figure(f"{topic}: CPU seconds until queryable", Usage.of(server).cpu_seconds)
            yield Figure(f"{topic}: seconds of handoff after that", hand_off(server, topic))
            usage = Usage.of(server)
            yield Figure(f"{topic}: CPU seconds until merged", usage.cpu_seconds)
            yield Figure(f"{topic}: peak resident MB", usage.peak_resident_bytes / 1e6)
            check_stored(server, topic, rows)
    yield Figure(
        "The backfill's rate, to the ordinary one", seconds["ordinary"] / seconds["backfill"], at_least=0.5
    )
