"""64 clients query a table while it ingests a backlog. Some ask for an export, and then stop reading."""

import http.client
import json
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

import numpy as np

from clicks import FIRST_ID, SCHEMA, START_MS, check_stored, clicks
from harness import PATIENCE_SECONDS, Bench, Figure, Usage, rows_read, seconds_until
from server import SUPERVISORS

ROWS = 20_000_000
# Clients start once this many rows are in. An export of them is far larger than a socket's buffers.
EARLY_ROWS = 400_000
SMALL_CLIENTS = 52
GROUPING_CLIENTS = 4
STALLED_CLIENTS = 8
SMALL_PAUSE_SECONDS = 0.2
GROUPING_PAUSE_SECONDS = 1.0


class WrongAnswer(Exception):
    pass


class Client(http.client.HTTPConnection):
    """It is far lighter than `requests`, which matters where 64 share the server's cores."""

    def ask(self, sql: str) -> http.client.HTTPResponse:
        body = json.dumps({"query": sql, "resultFormat": "array"}).encode()
        self.request("POST", "/druid/v2/sql", body, {"Content-Type": "application/json"})
        response = self.getresponse()
        if response.status != 200:
            raise WrongAnswer(f"{sql} gave {response.status}: {response.read()!r}")
        return response


def expect(found: Any, expected: Any) -> None:
    if found != expected:
        raise WrongAnswer(f"expected {expected}, and found {found}")


def small_query(client: Client, turn: int) -> None:
    """By turns: the latest 100 rows, and the total of one second."""
    if turn % 2:
        expect(len(json.load(client.ask("SELECT * FROM clicks ORDER BY __time DESC LIMIT 100"))), 100)
        return
    first = turn * 997 % (EARLY_ROWS // 2 - 1000)
    times = f"MILLIS_TO_TIMESTAMP({START_MS + first}) AND MILLIS_TO_TIMESTAMP({START_MS + first + 999})"
    found = json.load(client.ask(f"SELECT COUNT(*), SUM(id) FROM clicks WHERE __time BETWEEN {times}"))
    expect(found, [[1000, sum(range(FIRST_ID + first, FIRST_ID + first + 1000))]])


def grouping_query(client: Client, _turn: int) -> None:
    groups = json.load(client.ask("SELECT region, status, SUM(bytes) FROM clicks GROUP BY 1, 2"))
    expect(len(groups), 80)


def repeat(
    address: str, query: Callable[[Client, int], None], pause: float, number: int, done: threading.Event
) -> list[float]:
    """Returns the milliseconds that each query took."""
    took: list[float] = []
    with closing(Client(address, timeout=PATIENCE_SECONDS)) as client:
        time.sleep(pause * np.random.default_rng(number).random())
        while not took or not done.wait(pause):
            start = time.monotonic()
            query(client, number + len(took))
            took.append(1000 * (time.monotonic() - start))
    return took


def stall(address: str, done: threading.Event) -> list[float]:
    """Reads the start of an export, and the rest only when the ingestion is over."""
    with closing(Client(address, timeout=PATIENCE_SECONDS)) as client:
        response = client.ask(f"SELECT * FROM clicks LIMIT {EARLY_ROWS}")
        start = response.read(1000)
        done.wait()
        expect((start + response.read()).count(b"/item/"), EARLY_ROWS)
    return []


def run(bench: Bench) -> Iterator[Figure]:
    rows = max(bench.scaled(ROWS), 4 * EARLY_ROWS)
    # With one partition the early rows are known, and so are the right answers.
    bench.fill("clicks", 1, clicks(rows))
    done = threading.Event()
    clients = SMALL_CLIENTS + GROUPING_CLIENTS + STALLED_CLIENTS
    # The server would otherwise close a stalled connection after a minute.
    with bench.server("--idle-timeout", "15m") as server, ThreadPoolExecutor(clients) as pool:
        address = str(server.url).removeprefix("http://")
        server.post(SUPERVISORS, bench.supervisor("clicks", SCHEMA))
        seconds_until(lambda: rows_read(server, "clicks") >= EARLY_ROWS)
        rows_left, start = rows - rows_read(server, "clicks"), time.monotonic()
        try:
            stalled = [pool.submit(stall, address, done) for _ in range(STALLED_CLIENTS)]
            small, grouping = (
                [pool.submit(repeat, address, query, pause, number, done) for number in range(count)]
                for query, pause, count in (
                    (small_query, SMALL_PAUSE_SECONDS, SMALL_CLIENTS),
                    (grouping_query, GROUPING_PAUSE_SECONDS, GROUPING_CLIENTS),
                )
            )
            seconds_until(lambda: rows_read(server, "clicks") >= rows)
        finally:
            done.set()
        yield Figure("Rows a second, until queryable", rows_left / (time.monotonic() - start))

        failures = [failure for client in stalled + small + grouping if (failure := client.exception())]
        for failure in failures[:3]:
            print(f"  {failure!r}")
        yield Figure("Clients that failed", len(failures), at_most=0)
        if failures:
            return
        took = np.concatenate([client.result() for client in small])
        yield Figure("Small queries", len(took))
        yield Figure("Small queries: median ms", float(np.median(took)))
        yield Figure("Small queries: p99 ms", float(np.percentile(took, 99)), at_most=1000)
        yield Figure("Small queries: longest ms", took.max())
        took = np.concatenate([client.result() for client in grouping])
        yield Figure("Groupings of the whole table", len(took))
        yield Figure("Groupings of the whole table: median ms", float(np.median(took)))
        yield Figure("Peak resident MB", Usage.of(server).peak_resident_bytes / 1e6)
        check_stored(server, "clicks", rows)
