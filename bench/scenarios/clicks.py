"""The rows of the scale scenarios: clicks of about 120 bytes, with three string and three long columns."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from server import Server
from templates import render

START_MS = 1_709_596_800_000  # 2024-03-05T00:00Z
HOUR_MS = 3_600_000
FIRST_ID = 10**9
ROWS_A_TEXT = 10_000
TEMPLATE = (
    '{"ts":<ts:13>,"id":<id:10>,"user":"u<user:6>","page":"/item/<page:4>","region":"r<region:2>",'
    '"status":<status:3>,"bytes":<size:4>}'
)
SCHEMA: dict[str, Any] = {
    "timestampSpec": {"column": "ts", "format": "millis"},
    "dimensionsSpec": {
        "dimensions": ["user", "page", "region"]
        + [{"type": "long", "name": name} for name in ("id", "status", "bytes")]
    },
    "granularitySpec": {"segmentGranularity": "hour", "rollup": False},
}


def clicks(rows: int, scattered_over_hours: int = 0) -> Iterator[bytes]:
    """They are a millisecond apart, unless each is to have a random time within that many hours."""
    random = np.random.default_rng(1)
    for first in range(0, rows, ROWS_A_TEXT):
        numbers = np.arange(first, min(first + ROWS_A_TEXT, rows))
        count = len(numbers)
        times = random.integers(0, scattered_over_hours * HOUR_MS, count) if scattered_over_hours else numbers
        yield render(
            TEMPLATE,
            ts=START_MS + times,
            id=FIRST_ID + numbers,
            user=random.integers(0, 200_000, count),
            page=random.integers(0, 5000, count),
            region=random.integers(0, 40, count),
            status=np.where(random.integers(0, 50, count) == 0, 404, 200),
            size=random.integers(1000, 10_000, count),
        )


def check_stored(server: Server, datasource: str, rows: int) -> None:
    """Fails unless the count and the sum of the ids are those of the first `rows` clicks."""
    query = f'SELECT COUNT(*) AS "rows", SUM(id - {FIRST_ID}) AS ids FROM "{datasource}"'
    (found,) = server.post("/druid/v2/sql", {"query": query})
    expected = {"rows": rows, "ids": rows * (rows - 1) // 2}
    if found != expected:
        raise RuntimeError(f"{datasource} holds {found}, and should hold {expected}")
