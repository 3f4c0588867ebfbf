"""100 million rows through a server with `--memory 1GB`: memory stays bounded, and the rate holds up."""

import time
from collections.abc import Iterator

import numpy as np

from clicks import SCHEMA, check_stored, clicks
from harness import Bench, Figure, Usage, hand_off, rows_read, seconds_until
from server import SUPERVISORS

ROWS = 100_000_000
MEMORY_BYTES = 10**9


def run(bench: Bench) -> Iterator[Figure]:
    rows = bench.scaled(ROWS)
    bench.fill("clicks", 2, clicks(rows))
    with bench.server("--memory", "1GB") as server:
        counts, times = [0], [0.0]

        def all_read() -> bool:
            count = rows_read(server, "clicks")
            if count == 0:
                times[0] = time.monotonic()
            elif count > counts[-1]:
                counts.append(count)
                times.append(time.monotonic())
            return count >= rows

        # The first tenth is timed from the first row, so that the supervisor's start does not slow it.
        times[0] = time.monotonic()
        server.post(SUPERVISORS, bench.supervisor("clicks", SCHEMA))
        yield Figure("Rows a second, until queryable", rows / seconds_until(all_read))
        yield Figure("Seconds of handoff after that", hand_off(server, "clicks"))
        check_stored(server, "clicks", rows)
        usage = Usage.of(server)

    rates = rows / 10 / np.diff(np.interp(np.linspace(0, rows, 11), counts, times))
    yield Figure("Rows a second: the first tenth", rates[0])
    yield Figure("Rows a second: the slowest tenth", rates.min())
    yield Figure("Rows a second: the last tenth", rates[-1])
    yield Figure("The last tenth's rate, to the first's", rates[-1] / rates[0], at_least=0.9)
    yield Figure("CPU seconds until merged and counted", usage.cpu_seconds)
    yield Figure("Peak resident MB", usage.peak_resident_bytes / 1e6)
    yield Figure(
        "Peak resident memory, to the setting", usage.peak_resident_bytes / MEMORY_BYTES, at_most=1.2
    )
    yield Figure("Open files at the end", usage.open_files)
