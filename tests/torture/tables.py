"""The two tables that the topic feeds, with the specs and queries for them."""

from dataclasses import dataclass
from datetime import datetime, timezone

from stream import HOUR_MS, START_MS

PARTITIONS = 4
CHUNKS = 24
MINUTE_MS = 60_000


def interval(chunks):
    ends = (START_MS + chunk * HOUR_MS for chunk in (chunks.start, chunks.stop))
    return "/".join(datetime.fromtimestamp(end // 1000, timezone.utc).isoformat() for end in ends)


def chunk_of(time):
    return (time - START_MS) // HOUR_MS


def longs(*names):
    return [{"type": "long", "name": name} for name in names]


def aggregator(kind, name, field):
    return {"type": kind, "name": name, "fieldName": field}


# What the records of a group are summed up as, and how such sums combine.
SUMMING = [
    {"type": "count", "name": "records"},
    aggregator("longMin", "first", "place"),
    aggregator("longMax", "last", "place"),
    aggregator("longSum", "weights", "weight"),
]
COMBINING = [aggregator(one["type"].replace("count", "longSum"), one["name"], one["name"]) for one in SUMMING]


@dataclass(frozen=True)
class Table:
    name: str
    rolled_up: bool

    @property
    def columns(self):
        rest = [one["name"] for one in SUMMING] if self.rolled_up else ["place", "weight", "note"]
        return ["__time", "part", "tag", *rest]

    def schema(self, chunks=None, stored=False):
        """`stored` says that the input is the table's own rows."""
        own = [] if self.rolled_up else [*longs("place", "weight"), "note"]
        return {
            "dataSource": self.name,
            "timestampSpec": {"column": "__time" if stored else "ts", "format": "millis"},
            "dimensionsSpec": {"dimensions": [*longs("part"), "tag", *own]},
            "metricsSpec": (COMBINING if stored else SUMMING) if self.rolled_up else [],
            "granularitySpec": {
                "segmentGranularity": "hour",
                "queryGranularity": "minute" if self.rolled_up else "none",
                "rollup": self.rolled_up,
                "intervals": chunks and [interval(chunks)],
            },
        }

    def supervisor(self, broker, topic):
        io = {
            "topic": topic,
            "inputFormat": {"type": "json"},
            "consumerProperties": {"bootstrap.servers": broker.address},
            "useEarliestOffset": True,
        }
        return {"type": "kafka", "spec": {"dataSchema": self.schema(), "ioConfig": io}}

    def query(self, kind, chunks, **fields):
        return {"queryType": kind, "dataSource": self.name, "intervals": [interval(chunks)], **fields}

    def scan(self, server, chunks):
        query = self.query("scan", chunks, columns=self.columns, resultFormat="compactedList")
        return [event for batch in server.post("/druid/v2", query) for event in batch["events"]]

    def route(self, ending):
        return f"/freshet/v1/tables/{self.name}/{ending}"


TABLES = [Table("plain", rolled_up=False), Table("rolled", rolled_up=True)]
