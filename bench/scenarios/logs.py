"""Wide, sparse, nested logs whose fields are discovered, beside ClickHouse's JSON type and its Map."""

from collections.abc import Iterator

from comparison import Design, Query, Shape, compare
from harness import Bench, Figure
from logs_data import log_records

TYPES = {
    "time": "DateTime64(3, 'UTC')",
    "level": "LowCardinality(String)",
    "service": "LowCardinality(String)",
    "host": "LowCardinality(String)",
    "message": "String",
}
COLUMNS = ", ".join(f"{name} {kind}" for name, kind in TYPES.items())
OBJECTS = ["k8s", "trace", "http", "attributes"]

# With a column for each of some 850 paths, as by default, a merge needs over 20,000 open files.
JSON = Design(
    name="ClickHouse JSON",
    table=f"(doc JSON(max_dynamic_paths = 32, {COLUMNS})) "
    "ENGINE MergeTree PARTITION BY toStartOfHour(doc.time) ORDER BY doc.time",
    selection="SELECT raw AS doc FROM records",
    terms={name: f"doc.{name}" for name in TYPES}
    | {
        "minute": "toStartOfMinute(doc.time)",
        "objects": ", ".join(f"doc.^{name}" for name in OBJECTS),
        "namespace": "doc.k8s.namespace.:String",
        "method": "doc.http.method.:String",
        "status": "doc.http.status.:Int64",
        "micros": "doc.http.micros.:Int64",
    },
)

MAP = Design(
    name="ClickHouse Map",
    table=f"({COLUMNS}, rest Map(LowCardinality(String), String)) "
    "ENGINE MergeTree PARTITION BY toStartOfHour(time) ORDER BY time",
    selection=f"""
        SELECT parseDateTime64BestEffort(fields['time'], 3) AS time, fields['level'] AS level,
            fields['service'] AS service, fields['host'] AS host, fields['message'] AS message,
            mapFilter((name, value) -> name NOT IN {tuple(TYPES)}, fields) AS rest
        FROM (SELECT JSONExtract(raw, 'Map(String, String)') AS fields FROM records)""",
    terms={name: name for name in TYPES}
    | {
        "minute": "toStartOfMinute(time)",
        "objects": ", ".join(f"rest['{name}']" for name in OBJECTS),
        "namespace": "simpleJSONExtractString(rest['k8s'], 'namespace')",
        "method": "simpleJSONExtractString(rest['http'], 'method')",
        "status": "simpleJSONExtractInt(rest['http'], 'status')",
        "micros": "simpleJSONExtractInt(rest['http'], 'micros')",
    },
)

SHAPE = Shape(
    name="logs",
    rows=480_000,
    records=log_records,
    data_schema={
        "timestampSpec": {"column": "time", "format": "iso"},
        "dimensionsSpec": {"useSchemaDiscovery": True},
        "granularitySpec": {"segmentGranularity": "hour", "rollup": False},
    },
    terms={name: name for name in TYPES}
    | {
        "time": "__time",
        "minute": "TIME_FLOOR(__time, 'PT1M')",
        "objects": ", ".join(OBJECTS),
        "namespace": "JSON_VALUE(k8s, '$.namespace')",
        "method": "JSON_VALUE(http, '$.method')",
        "status": "JSON_VALUE(http, '$.status' RETURNING BIGINT)",
        "micros": "JSON_VALUE(http, '$.micros' RETURNING BIGINT)",
    },
    designs=[JSON, MAP],
    count="SELECT COUNT(*) FROM logs",
    queries=[
        Query(
            "Export an hour",
            "SELECT {time}, {level}, {service}, {message}, {objects} FROM logs "
            "WHERE {time} < TIMESTAMP '2024-03-05 01:00:00'",
        ),
        Query("Filter by a path", "SELECT {time}, {service}, {message} FROM logs WHERE {status} = 503"),
        Query(
            "Text search",
            "SELECT {time}, {service}, {message} FROM logs WHERE {message} LIKE '%checksum mismatch%'",
        ),
        Query("Errors by minute", "SELECT {minute}, COUNT(*) FROM logs WHERE {level} = 'error' GROUP BY 1"),
        Query(
            "Group by two paths",
            "SELECT {namespace}, {method}, COUNT(*), SUM({micros}) FROM logs "
            "WHERE {method} <> '' GROUP BY 1, 2",
            keys=2,
        ),
    ],
)


def run(bench: Bench) -> Iterator[Figure]:
    return compare(bench, SHAPE)
