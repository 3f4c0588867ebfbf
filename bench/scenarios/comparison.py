"""Runs one shape of data through Freshet and ClickHouse, one after the other, and gives their ratios.
Where a shape has several designs for ClickHouse, each line takes the best of them.

OTHER_BINARY names a second Freshet program, which then runs too, and whose ratios have no limits.
"""

import http.client
import itertools
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from answers import check_agreement
from clickhouse import ClickHouse
from clicks import HOUR_MS, START_MS
from harness import Bench, Figure, Usage, hand_off, seconds_until
from processes import Process
from server import FRESHET, SUPERVISORS

SPAN_MS = 4 * HOUR_MS
SEED = 1
PARTITIONS = 2
POLL_SECONDS = 0.1
RUNS_MAX = 40
SECONDS_A_QUERY = 2


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    keys: int = 1  # How many of its first columns tell its rows apart.


@dataclass(frozen=True)
class Design:
    """One way to hold a shape in ClickHouse."""

    name: str
    table: str
    selection: str  # Makes the table's rows from `records`.
    terms: dict[str, str]


@dataclass(frozen=True)
class Shape:
    """Its queries have placeholders, which each system fills with its own `terms`."""

    name: str  # Of the topic and the tables.
    rows: int
    records: Callable[[int, range], Iterator[str]]  # From a seed and the records' times.
    data_schema: dict[str, Any]
    terms: dict[str, str]
    designs: list[Design]
    count: str  # Asks how many records have been taken in.
    queries: list[Query]


@dataclass(frozen=True)
class Line:
    name: str
    ratio_max: float = 0.5


@dataclass
class Outcome:
    figures: dict[Line, float] = field(default_factory=dict)
    answers: dict[Query, bytes] = field(default_factory=dict)

    def take_in(
        self,
        system: Process,
        start: Callable[[], object],
        done: Callable[[], bool],
        merge: Callable[[], object],
    ) -> None:
        idle = Usage.of(system)
        start()
        self.figures[Line("Seconds until queryable", 0.25)] = seconds_until(done, POLL_SECONDS)
        merge()
        usage = Usage.of(system)
        self.figures[Line("CPU seconds until merged", 0.2)] = usage.cpu_seconds - idle.cpu_seconds
        self.figures[Line("Peak resident MB", 0.3)] = usage.peak_resident_bytes / 1e6

    def note_size(self, size: int, rows: int) -> None:
        self.figures[Line("Stored bytes a record", 0.8)] = size / rows

    def time_query(self, query: Query, ask: Callable[[], tuple[bytes, float]]) -> None:
        """Takes the median of the later half of the runs."""
        self.answers[query], first = ask()
        runs = [first, *(ask()[1] for _ in range(min(RUNS_MAX, int(SECONDS_A_QUERY / first))))]
        self.figures[Line(f"{query.name}, ms")] = 1000 * statistics.median(runs[len(runs) // 2 :])


def ask_freshet(connection: http.client.HTTPConnection, query: str) -> tuple[bytes, float]:
    body = json.dumps({"query": query, "resultFormat": "arrayLines"}).encode()
    began = time.perf_counter()
    connection.request("POST", "/druid/v2/sql", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    answer = response.read()
    if response.status != 200:
        raise RuntimeError(f"Freshet refused {query}: {answer.decode()}")
    return answer, time.perf_counter() - began


def run_freshet(bench: Bench, shape: Shape, rows: int, program: Path) -> Outcome:
    outcome = Outcome()
    with (
        bench.server(program=program) as server,
        closing(http.client.HTTPConnection(str(server.url).removeprefix("http://"))) as connection,
    ):

        def done() -> bool:
            # SQL knows the table only once it has a row.
            known = shape.name in server.get("/druid/v2/datasources")
            return known and json.loads(ask_freshet(connection, shape.count)[0]) == [rows]

        start = partial(server.post, SUPERVISORS, bench.supervisor(shape.name, shape.data_schema))
        outcome.take_in(server, start, done, partial(hand_off, server, shape.name))
        segments = server.get(f"/druid/coordinator/v1/metadata/datasources/{shape.name}/segments?full")
        outcome.note_size(sum(segment["size"] for segment in segments), rows)
        for query in shape.queries:
            outcome.time_query(query, partial(ask_freshet, connection, query.sql.format_map(shape.terms)))
    return outcome


def run_clickhouse(bench: Bench, shape: Shape, rows: int, design: Design) -> Outcome:
    outcome = Outcome()
    with closing(ClickHouse(Path(tempfile.mkdtemp(dir=bench.folder)))) as peer:
        peer.ask(f"CREATE TABLE {shape.name} {design.table}")
        outcome.take_in(
            peer,
            partial(peer.consume, bench.broker.address, shape.name, PARTITIONS, design.selection),
            lambda: peer.number(shape.count) >= rows,
            partial(peer.ask, f"OPTIMIZE TABLE {shape.name} FINAL"),
        )
        peer.ask("DROP TABLE records")
        parts = f"system.parts WHERE active AND table = '{shape.name}'"
        outcome.note_size(peer.number(f"SELECT sum(bytes_on_disk) FROM {parts}"), rows)
        for query in shape.queries:
            outcome.time_query(query, partial(peer.ask, query.sql.format_map(design.terms)))
    return outcome


def fill(bench: Bench, shape: Shape) -> int:
    """Spreads the records over four hours, whatever their number, and returns that."""
    rows = bench.scaled(shape.rows)
    step = max(1, SPAN_MS // rows)
    records = shape.records(SEED, range(START_MS, START_MS + rows * step, step))
    texts = iter(lambda: "".join(f"{record}\n" for record in itertools.islice(records, 1000)).encode(), b"")
    bench.fill(shape.name, PARTITIONS, texts)
    return rows


def compare(bench: Bench, shape: Shape) -> Iterator[Figure]:
    rows = fill(bench, shape)
    programs = {"Freshet": FRESHET}
    if other := os.environ.get("OTHER_BINARY"):
        programs["other"] = Path(other)
    outcomes = {name: run_freshet(bench, shape, rows, program) for name, program in programs.items()}
    peers = {design.name: run_clickhouse(bench, shape, rows, design) for design in shape.designs}
    for outcome, peer, query in itertools.product(outcomes.values(), peers.values(), shape.queries):
        check_agreement(query.name, query.keys, outcome.answers[query], peer.answers[query])
    for line in outcomes["Freshet"].figures:
        theirs, design = min((peer.figures[line], name) for name, peer in peers.items())
        for name, outcome in outcomes.items():
            ours, limit = outcome.figures[line], line.ratio_max if name == "Freshet" else None
            yield Figure(
                f"{line.name}: {name} {ours:,.1f}, {design} {theirs:,.1f}", ours / theirs, at_most=limit
            )
