"""What a scenario works with: a real broker, the real server, and figures that are held against limits."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from broker import Broker
from processes import BUILD, Process
from server import FRESHET, SUPERVISORS, Server

PRODUCER = BUILD / "release/freshet_produce"
PATIENCE_SECONDS = 900


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_most: float | None = None
    at_least: float | None = None

    @property
    def holds(self) -> bool:
        below = self.at_most is None or self.value <= self.at_most
        return below and (self.at_least is None or self.value >= self.at_least)

    def __str__(self) -> str:
        bounds = (("at least", self.at_least), ("at most", self.at_most))
        limit = ", ".join(f"{word} {bound:,g}" for word, bound in bounds if bound is not None)
        digits = 0 if self.value == int(self.value) or self.value >= 1000 else 2
        return f"{self.name:<64}{self.value:>14,.{digits}f}  {limit}{'' if self.holds else '  MISSED'}"


@dataclass(frozen=True)
class Usage:
    """What a process has used since it started, as the kernel counts it."""

    cpu_seconds: float
    resident_bytes: int
    peak_resident_bytes: int
    open_files: int
    threads: int

    @classmethod
    def of(cls, process: Process) -> "Usage":
        assert process.child
        folder = Path(f"/proc/{process.child.pid}")
        status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
        user, system = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
        return cls(
            cpu_seconds=(int(user) + int(system)) / os.sysconf("SC_CLK_TCK"),
            resident_bytes=int(status["VmRSS"].split()[0]) * 1024,
            peak_resident_bytes=int(status["VmHWM"].split()[0]) * 1024,
            open_files=len(os.listdir(folder / "fd")),
            threads=int(status["Threads"]),
        )


def seconds_until(check: Callable[[], object], pause: float = 0.05) -> float:
    start = time.monotonic()
    while not check():
        if time.monotonic() - start > PATIENCE_SECONDS:
            raise TimeoutError(f"still waiting after {PATIENCE_SECONDS} s")
        time.sleep(pause)
    return time.monotonic() - start


def rows_read(server: Server, datasource: str) -> int:
    """How many rows its supervisor has made queryable, before any rollup."""
    tasks = server.get(f"{SUPERVISORS}/{datasource}/stats").values()
    return sum(stats["totals"]["buildSegments"]["processed"] for task in tasks for stats in task.values())


def ingest(server: Server, spec: dict[str, Any], rows: int) -> float:
    """Submits a supervisor, and returns the seconds until that many rows are queryable."""
    name = server.post(SUPERVISORS, spec)["id"]
    return seconds_until(lambda: rows_read(server, name) >= rows)


def hand_off(server: Server, datasource: str) -> float:
    """Suspends its supervisor, and returns the seconds until all its rows are merged on disk."""
    server.post(f"{SUPERVISORS}/{datasource}/suspend")
    running = f"/druid/indexer/v1/tasks?state=running&datasource={datasource}"
    return seconds_until(lambda: server.get(running) == [])


class ServerOf(Server):
    """A server of any build of the program."""

    def __init__(self, program: Path, folder: Path) -> None:
        super().__init__(folder)  # type: ignore[no-untyped-call]
        self.program = program

    def command(self, *flags: str) -> list[Any]:
        return [self.program, *super().command(*flags)[1:]]  # type: ignore[no-untyped-call]


class Bench:
    """One scenario's run. Its broker starts on first use, and `cleanup` ends all that it started."""

    def __init__(self, folder: Path, size: float, cleanup: ExitStack) -> None:
        self.folder = folder
        self.size = size
        self.cleanup = cleanup

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.size))

    @cached_property
    def broker(self) -> Broker:
        broker = Broker(Path(tempfile.mkdtemp(dir=self.folder)))
        self.cleanup.callback(broker.kill)
        broker.start()
        return broker

    def fill(self, topic: str, partitions: int, texts: Iterable[bytes]) -> None:
        """Makes a topic with a record for each line of the texts. Partitions take 1,000 by turns."""
        self.broker.create_topic(topic, partitions)
        command = [str(PRODUCER), self.broker.address, topic, str(partitions)]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as producer:
            assert producer.stdin
            producer.stdin.writelines(texts)
        if producer.returncode:
            raise RuntimeError(f"{PRODUCER} ended with {producer.returncode}")

    def supervisor(self, topic: str, schema: dict[str, Any]) -> dict[str, Any]:
        """A spec that reads JSON from the topic's start. The datasource is the topic's name by default."""
        io = {
            "topic": topic,
            "inputFormat": {"type": "json"},
            "consumerProperties": {"bootstrap.servers": self.broker.address},
            "useEarliestOffset": True,
        }
        parts = {"dataSchema": {"dataSource": topic} | schema, "ioConfig": io}
        return {"type": "kafka", "spec": parts | {"tuningConfig": {"type": "kafka"}}}

    @contextmanager
    def server(self, *flags: str, program: Path = FRESHET) -> Iterator[Server]:
        """A running server with an empty data folder, which is deleted afterwards."""
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            server = ServerOf(program, Path(folder))
            try:
                yield server.start(*flags)
            except Exception:
                print(server.log()[-4000:])
                raise
            finally:
                server.kill()
