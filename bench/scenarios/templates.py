"""Makes lines of JSON a column at a time, since encoding them one by one is slower than ingesting them."""

import re

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
FIELD = re.compile(r"<(\w+):(\d+)>")
FOUR_DIGITS = np.array([f"{number:04}" for number in range(10_000)], dtype="S4")


def render(template: str, **columns: Numbers) -> bytes:
    """A line for each row of the columns, in which `<name:5>` is that column's last five digits.

    They are padded with zeros, which JSON allows only in a string, so a number must fill its width.
    """
    blank = FIELD.sub(lambda field: "0" * int(field[2]), template) + "\n"
    rows = len(next(iter(columns.values())))
    lines = np.tile(np.frombuffer(blank.encode(), np.uint8), (rows, 1))
    for field in FIELD.finditer(template):
        start = len(FIELD.sub(lambda earlier: "0" * int(earlier[2]), template[: field.start()]).encode())
        left = columns[field[1]]
        for end in range(start + int(field[2]), start, -4):
            width = min(4, end - start)
            higher = left // 10_000
            digits = FOUR_DIGITS.take(left - higher * 10_000).view(np.uint8).reshape(rows, 4)
            lines[:, end - width : end].view(f"V{width}")[:] = digits[:, 4 - width :].view(f"V{width}")
            left = higher
    return lines.tobytes()
