"""Runs scenarios, prints their figures beside their limits, and exits with 1 if one is missed.

A scenario is a module of this folder with `run(bench: Bench) -> Iterator[Figure]`.
"""

import argparse
import importlib
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from harness import Bench
from processes import BUILD

SCENARIOS = [
    "hundred_million",
    "segments",
    "supervisors",
    "backfill",
    "clients",
    # Other shapes of data.
    "metrics",
    "logs",
]


def holds(name: str, size: float) -> bool:
    print(f"{name}, at {size:g} of its size", flush=True)
    start = time.monotonic()
    held = True
    # The system's folder for temporary files may be in memory.
    with tempfile.TemporaryDirectory(prefix="scenario-", dir=BUILD) as folder, ExitStack() as cleanup:
        for figure in importlib.import_module(name).run(Bench(Path(folder), size, cleanup)):
            print(f"  {figure}", flush=True)
            held &= figure.holds
    print(f"  It took {time.monotonic() - start:.0f} s.")
    return held


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(SCENARIOS)}; all by default")
    parser.add_argument("--size", type=float, default=1, help="scales the data, for a quick try")
    options = parser.parse_args()
    if unknown := set(options.names) - set(SCENARIOS):
        parser.error(f"no scenario is named {', '.join(unknown)}: choose from {', '.join(SCENARIOS)}")
    missed = [name for name in options.names or SCENARIOS if not holds(name, options.size)]
    if missed:
        print(f"Limits were missed in {', '.join(missed)}.")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
