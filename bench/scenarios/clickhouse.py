"""ClickHouse as a child process that answers SQL, and reads a topic through its Kafka engine."""

import json
import subprocess
import uuid
from pathlib import Path
from typing import Any

from harness import seconds_until
from processes import BUILD, Process

CHILD: list[str | Path] = [
    BUILD / "clickhouse/bin/python",
    "-I",
    Path(__file__).with_name("clickhouse_child.py"),
]
SETTINGS = "use_query_condition_cache = 0, date_time_output_format = 'iso'"


class ClickHouse(Process):
    child: Any

    def __init__(self, folder: Path) -> None:
        self.log_file = folder / "clickhouse.log"
        with self.log_file.open("wb") as log:
            pipe = subprocess.PIPE
            self.child = subprocess.Popen([*CHILD, folder / "data"], stdin=pipe, stdout=pipe, stderr=log)
        self.ask(f"SET {SETTINGS}")

    def ask(self, statement: str) -> tuple[bytes, float]:
        """Its rows as lines of JSON, and the seconds that it took within the child."""
        self.child.stdin.write(json.dumps(statement).encode() + b"\n")
        self.child.stdin.flush()
        line = self.child.stdout.readline()
        if not line:
            raise RuntimeError(f"ClickHouse ended with {self.child.wait()}:\n{self.log_file.read_text()}")
        head = json.loads(line)
        # chdb says this of a statement that starts a Kafka table, which then works.
        if head["error"] and "Shutdown was called" not in head["error"]:
            raise RuntimeError(f"ClickHouse refused {statement}: {head['error']}")
        return self.child.stdout.read(head["size"]), head["seconds"]

    def close(self) -> None:
        self.child.kill()
        self.child.wait()

    def number(self, query: str) -> int:
        (found,) = json.loads(self.ask(query)[0])
        return int(found)

    def consume(self, broker: str, topic: str, partitions: int, selection: str) -> None:
        """Fills the topic's table with what is selected from `records`, whose one column is `raw`.

        Records are taken whole and parsed in the view, which costs less than the engine's JSON formats.
        It returns once the consumers have joined their group, so that the broker's delay is not counted.
        """
        settings = {
            "broker_list": f"'{broker}'",
            "topic_list": f"'{topic}'",
            "group_name": f"'{uuid.uuid4()}'",
            "format": "'RawBLOB'",
            "num_consumers": partitions,
            "thread_per_consumer": 1,
            "flush_interval_ms": 500,
        }
        listed = ", ".join(f"kafka_{name} = {value}" for name, value in settings.items())
        self.ask(f"CREATE TABLE records (raw String) ENGINE Kafka SETTINGS {listed}")
        self.ask(f"CREATE MATERIALIZED VIEW feed TO {topic} AS {selection}")
        seconds_until(
            lambda: self.number("SELECT sum(length(assignments.topic)) FROM system.kafka_consumers")
        )
