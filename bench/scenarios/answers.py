"""Whether two systems gave the same rows."""

import json
import math
from typing import Any

# Sums of reals depend on the order in which they were added.
TOLERANCE = 1e-9


def plain(value: Any) -> Any:
    """A document may come as its JSON text. ClickHouse gives an empty one where there is none."""
    if isinstance(value, str) and value.startswith("{"):
        value = json.loads(value)
    return None if value in ({}, "") else value


def agree(one: Any, other: Any) -> bool:
    if isinstance(one, float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=TOLERANCE)
    return bool(one == other or plain(one) == plain(other))


def rows_in(answer: bytes, keys: int) -> list[list[Any]]:
    rows = [json.loads(line) for line in answer.replace(b'.000Z"', b'Z"').splitlines() if line]
    return sorted(rows, key=lambda row: row[:keys])


def check_agreement(name: str, keys: int, one: bytes, other: bytes) -> None:
    """Each answer has a JSON array on each line. Its first `keys` values tell its rows apart."""
    rows, other_rows = rows_in(one, keys), rows_in(other, keys)
    if not rows or len(rows) != len(other_rows):
        raise RuntimeError(f"the answers to '{name}' have {len(rows)} and {len(other_rows)} rows")
    for row, other_row in zip(rows, other_rows, strict=True):
        if len(row) != len(other_row) or not all(map(agree, row, other_row)):
            raise RuntimeError(f"the answers to '{name}' differ: {row} and {other_row}")
