"""Narrow numeric metrics, rolled up by minute, beside ClickHouse's AggregatingMergeTree."""

from collections.abc import Iterator

from comparison import Design, Query, Shape, compare
from harness import Bench, Figure
from metrics_data import metric_records

LABELS = ["region", "service", "host", "endpoint"]
KEYS = ", ".join([*LABELS, "status"])
PARSED = dict.fromkeys(LABELS, "String") | {"status": "UInt16", "latency": "Float64", "bytes": "Int64"}
TOTALS = "events, latency_sum, latency_max, bytes_sum"

AGGREGATING = Design(
    name="ClickHouse",
    table=f"""(
        time DateTime('UTC'), {", ".join(f"{label} LowCardinality(String)" for label in LABELS)},
        status UInt16,
        events SimpleAggregateFunction(sum, UInt64),
        latency_sum SimpleAggregateFunction(sum, Float64),
        latency_max SimpleAggregateFunction(max, Float64),
        bytes_sum SimpleAggregateFunction(sum, Int64)
    ) ENGINE AggregatingMergeTree PARTITION BY toStartOfHour(time) ORDER BY (time, {KEYS})""",
    selection=f"""
        SELECT toDateTime(intDiv(millis, 60000) * 60, 'UTC') AS time, {KEYS}, count() AS events,
            sum(latency) AS latency_sum, max(latency) AS latency_max, sum(bytes) AS bytes_sum
        FROM (
            SELECT JSONExtract(raw, 'Tuple(time Int64, {", ".join(map(" ".join, PARSED.items()))})') AS j,
                j.time AS millis, {", ".join(f"j.{name} AS {name}" for name in PARSED)}
            FROM records
        ) GROUP BY time, {KEYS}""",
    terms={"time": "time", "five_minutes": "toStartOfFiveMinutes(time)"},
)

SHAPE = Shape(
    name="metrics",
    rows=4_800_000,
    records=metric_records,
    data_schema={
        "timestampSpec": {"column": "time", "format": "millis"},
        "dimensionsSpec": {"dimensions": [*LABELS, {"type": "long", "name": "status"}]},
        "metricsSpec": [
            {"type": "count", "name": "events"},
            {"type": "doubleSum", "name": "latency_sum", "fieldName": "latency"},
            {"type": "doubleMax", "name": "latency_max", "fieldName": "latency"},
            {"type": "longSum", "name": "bytes_sum", "fieldName": "bytes"},
        ],
        "granularitySpec": {"segmentGranularity": "hour", "queryGranularity": "minute", "rollup": True},
    },
    terms={"time": "__time", "five_minutes": "TIME_FLOOR(__time, 'PT5M')"},
    designs=[AGGREGATING],
    count="SELECT SUM(events) FROM metrics",
    queries=[
        Query(
            "Export an hour",
            f"SELECT {{time}}, {KEYS}, {TOTALS} FROM metrics "
            "WHERE {time} < TIMESTAMP '2024-03-05 01:00:00'",
            keys=6,
        ),
        Query(
            "Slow failures",
            f"SELECT {{time}}, {KEYS}, latency_max FROM metrics WHERE status >= 500 AND latency_max > 50",
            keys=6,
        ),
        Query(
            "A region's series",
            "SELECT {five_minutes}, SUM(events), SUM(latency_sum), MAX(latency_max) FROM metrics "
            "WHERE region = 'eu-west' GROUP BY 1",
        ),
        Query(
            "Group by two",
            "SELECT service, status, SUM(events), SUM(latency_sum) FROM metrics GROUP BY 1, 2",
            keys=2,
        ),
        Query("Top hosts", "SELECT host, SUM(bytes_sum) FROM metrics GROUP BY 1 ORDER BY 2 DESC LIMIT 10"),
    ],
)


def run(bench: Bench) -> Iterator[Figure]:
    return compare(bench, SHAPE)
