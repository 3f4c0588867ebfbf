"""A table of 100,000 segments beside one of 100: start-up, one-hour queries, commits and idle ticks."""

import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timezone
from functools import partial
from statistics import median
from typing import Any

from clicks import HOUR_MS, SCHEMA
from harness import Bench, Figure, Usage, seconds_until
from server import LISTENING, Server

SEGMENTS = 100_000
FEW_SEGMENTS = 100
ROWS_AN_HOUR = 10
HOURS_A_TASK = 5000
FIRST_MS = 1_262_304_000_000  # 2010-01-01T00:00Z
STARTS = 9
COMMITS = 20
IDLE_SECONDS = 5
TASKS = "/druid/indexer/v1/task"
# The rules drop nothing, but are looked at, and snapshots expire, several times a second.
TICKING = ("--rules-period", "200ms", "--snapshot-retention", "400ms")
RULES = [{"type": "loadByPeriod", "period": "P100Y"}, {"type": "dropForever"}]


def ids_of(hour: int) -> range:
    return range(hour * ROWS_AN_HOUR, (hour + 1) * ROWS_AN_HOUR)


def time_of(hour: int) -> datetime:
    return datetime.fromtimestamp((FIRST_MS + hour * HOUR_MS) / 1000, timezone.utc).replace(tzinfo=None)


def interval_of(hours: range) -> str:
    return f"{time_of(hours.start).isoformat()}/{time_of(hours.stop).isoformat()}"


def load(server: Server, hours: range) -> None:
    """One batch task adds a segment for each of these hours."""
    path = server.data.parent / "rows.json"
    with path.open("w") as file:
        for hour in hours:
            for number in ids_of(hour):
                row = {"ts": FIRST_MS + hour * HOUR_MS + number % 1000, "id": number, "user": f"u{number}"}
                print(json.dumps(row), file=file)
    source = {"type": "local", "files": [str(path)]}
    io = {"type": "index", "inputSource": source, "inputFormat": {"type": "json"}}
    granularity = SCHEMA["granularitySpec"] | {"intervals": [interval_of(hours)]}
    spec = {"dataSchema": SCHEMA | {"dataSource": "clicks", "granularitySpec": granularity}, "ioConfig": io}
    task = server.post(TASKS, {"type": "index", "spec": spec})["task"]

    def has_succeeded() -> bool:
        status = server.get(f"{TASKS}/{task}/status")["status"]
        if status["status"] == "FAILED":
            raise RuntimeError(status["errorMsg"])
        return bool(status["status"] == "SUCCESS")

    seconds_until(has_succeeded, pause=0.001 if len(hours) == 1 else 0.05)


def check_ids(rows: list[dict[str, Any]], hour: int) -> None:
    if sorted(row["id"] for row in rows) != list(ids_of(hour)):
        raise RuntimeError(f"hour {hour} gave {rows}")


def ask_sql(server: Server, hour: int) -> None:
    start, end = time_of(hour), time_of(hour + 1)
    query = f"SELECT * FROM clicks WHERE __time >= TIMESTAMP '{start}' AND __time < TIMESTAMP '{end}'"
    check_ids(server.post("/druid/v2/sql", {"query": query}), hour)


def ask_native(server: Server, hour: int) -> None:
    interval = interval_of(range(hour, hour + 1))
    batches = server.post("/druid/v2", {"queryType": "scan", "dataSource": "clicks", "intervals": [interval]})
    check_ids([row for batch in batches for row in batch["events"]], hour)


def start_and_ask(server: Server, hour: int) -> None:
    """Reads the log from a pipe, since `Server.start` looks at it only every 20 ms."""
    child = server.child = subprocess.Popen(server.command(), stderr=subprocess.PIPE, text=True)
    assert child.stderr
    server.url = next(found[1] for line in child.stderr if (found := LISTENING.search(line)))
    ask_sql(server, hour)


def milliseconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return (time.perf_counter() - start) * 1000


def time_a_start(server: Server, segments: int, turn: int) -> Iterator[tuple[str, float]]:
    """No hour is asked for twice, so each query opens its segment, whatever the table's size."""
    hours = [place * segments // FEW_SEGMENTS for place in range(FEW_SEGMENTS)]
    first = hours.pop(turn * FEW_SEGMENTS // STARTS)
    yield "Start-up, to a first answer", milliseconds_of(partial(start_and_ask, server, first))
    for place, hour in enumerate(hours):
        if place == len(hours) // 2:
            time.sleep(3)
        kind, ask = (("SQL", ask_sql), ("scan", ask_native))[place % 2]
        when = "just after a start" if place < len(hours) // 2 else "later"
        yield f"One-hour {kind}, {when}", milliseconds_of(partial(ask, server, hour))
    server.terminate()


def time_commits(server: Server, segments: int) -> Iterator[tuple[str, float]]:
    for hour in range(segments, segments + COMMITS):
        yield "A task of one segment", milliseconds_of(partial(load, server, range(hour, hour + 1)))
        yield "One-hour SQL, just after a commit", milliseconds_of(partial(ask_sql, server, hour))


def run(bench: Bench) -> Iterator[Figure]:
    many = max(bench.scaled(SEGMENTS), FEW_SEGMENTS + 1)
    times: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    with bench.server() as small, bench.server() as large:
        servers = {FEW_SEGMENTS: small, many: large}
        for segments, server in servers.items():
            for first in range(0, segments, HOURS_A_TASK):
                load(server, range(first, min(first + HOURS_A_TASK, segments)))
            if (found := len(server.get("/druid/coordinator/v1/datasources/clicks/segments"))) != segments:
                raise RuntimeError(f"the table has {found} segments, and should have {segments}")
            server.terminate()
        for turn in range(STARTS):
            for segments, server in servers.items():
                for name, value in time_a_start(server, segments, turn):
                    times[name][segments].append(value)
        for segments, server in servers.items():
            server.start(*TICKING)
            server.request("POST", "/druid/coordinator/v1/rules/clicks", RULES).raise_for_status()
            time.sleep(3)
            for name, value in time_commits(server, segments):
                times[name][segments].append(value)
            before = Usage.of(server)
            time.sleep(IDLE_SECONDS)
            busy = (Usage.of(server).cpu_seconds - before.cpu_seconds) / IDLE_SECONDS
            yield Figure(f"{segments:,} segments: idle, % of a core", busy * 100)
            yield Figure(f"{segments:,} segments: resident MB", before.resident_bytes / 1e6)
            server.terminate()
    for name, samples in times.items():
        for segments, values in samples.items():
            yield Figure(f"{name}: ms with {segments:,}", median(values))
        yield Figure(f"{name}: ratio", median(samples[many]) / median(samples[FEW_SEGMENTS]), at_most=2)
