"""`freshet export` and `freshet snapshots`: files hold the table's values, and are whole or absent."""

import csv
import datetime
import http.server
import io
import json
import os
import pty
import subprocess
import threading

import pyarrow
import pyarrow.parquet
import pytest
import requests

from loopback import LoopbackServer
from processes import PATIENCE_SECONDS
from server import FRESHET, Server
from task_queue import Task

ENVIRONMENT = os.environ | {"no_proxy": "*"}
NAMES = ["__time", "text", "big", "real", "tags", "sizes", "nested"]
ODD = [
    dict(zip(NAMES, values, strict=True))
    for values in [
        ("2024-03-14T09:30:00.001Z", 'Köln, "a"\nb', 2**63 - 1, 0.1, ["a", "b"], [1, None], {"k": [1, "x"]}),
        ("2024-03-14T09:30:00.002Z", "", -(2**53) - 1, "NaN", ["c"], [], {"k": {"deep": 1.5}}),
        ("2024-03-15T00:00:00.000Z", None, None, None, None, None, None),
        ("2024-03-16T00:00:00.000Z", "=1+1", 0, "-Infinity", ["d", "e"], [3], {"k": None}),
    ]
]
ODD_DIMENSIONS = [
    "text",
    {"type": "long", "name": "big"},
    {"type": "double", "name": "real"},
    "tags",
    {"type": "auto", "name": "sizes"},
    {"type": "json", "name": "nested"},
]
DAY_MS = 86_400_000


def add_rows(server, table, rows, dimensions):
    schema = {
        "dataSource": table,
        "timestampSpec": {"column": "__time", "format": "auto"},
        "dimensionsSpec": {"dimensions": dimensions},
        "granularitySpec": {"segmentGranularity": "day", "rollup": False},
    }
    source = {"type": "inline", "data": "\n".join(map(json.dumps, rows))}
    reading = {"inputSource": source, "inputFormat": {"type": "json"}, "appendToExisting": True}
    spec = {"dataSchema": schema, "ioConfig": {"type": "index_parallel"} | reading}
    Task(server, {"type": "index_parallel", "spec": spec}).succeed()


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """`odd` holds ODD. `counted` holds n from 0 to 5999, a thousand a day, in three commits."""
    server = Server(tmp_path_factory.mktemp("export"))
    try:
        server.start()
        add_rows(server, "odd", ODD, ODD_DIMENSIONS)
        for start in range(0, 6000, 2000):
            rows = [{"__time": n // 1000 * DAY_MS + n, "n": n} for n in range(start, start + 2000)]
            add_rows(server, "counted", rows, [{"type": "long", "name": "n"}])
        yield server
    finally:
        server.kill()


def freshet(server, command, *arguments, status=0, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    line = [FRESHET, command, "--url", server.url, *map(str, arguments)]
    done = subprocess.run(line, timeout=PATIENCE_SECONDS, env=ENVIRONMENT, **options)
    assert done.returncode == status, done.stderr
    return done


def exported(server, *arguments):
    return [json.loads(line) for line in freshet(server, "export", *arguments).stdout.splitlines()]


def numbers(server, *arguments):
    return [row["n"] for row in exported(server, "counted", *arguments)]


def test_each_format_keeps_odd_values(tables, tmp_path):
    assert exported(tables, "odd") == ODD

    freshet(tables, "export", "odd", tmp_path / "odd.parquet")
    table = pyarrow.parquet.read_table(tmp_path / "odd.parquet")
    assert table.schema.types == [
        pyarrow.timestamp("ms", "UTC"),
        pyarrow.string(),
        pyarrow.int64(),
        pyarrow.float64(),
        pyarrow.list_(pyarrow.string()),
        pyarrow.list_(pyarrow.int64()),
        pyarrow.json_(),
    ]
    for found, row in zip(table.to_pylist(), ODD, strict=True):
        assert repr(found.pop("real")) == repr(row["real"] and float(row["real"]))
        assert json.loads(found.pop("nested") or "null") == row["nested"]
        assert found.pop("__time") == datetime.datetime.fromisoformat(row["__time"])
        assert found.items() <= row.items()

    text = freshet(tables, "export", "odd", "--format", "csv").stdout.decode()
    header, *lines = csv.reader(io.StringIO(text, newline=""))
    assert header == NAMES
    assert lines[0][:4] == [str(ODD[0][name]) for name in NAMES[:4]]
    assert [json.loads(cell) for cell in lines[0][4:]] == [ODD[0][name] for name in NAMES[4:]]
    assert lines[3][1:4] == ["'=1+1", "0", "-Infinity"]
    assert '.002Z,"",-9007199254740993,"NaN",' in text
    assert ".000Z,,,,,,\r\n" in text


@pytest.mark.parametrize(
    ("ending", "table", "as_text"),
    [
        ("parquet", "odd", {"nested": lambda value: json.dumps(value, separators=(",", ":"))}),
        ("jsonl", "odd", {"real": str}),
        ("csv", "counted", {}),
    ],
)
def test_load_reads_an_export_back(tables, tmp_path, ending, table, as_text):
    path = tmp_path / f"from_{ending}.{ending}"
    freshet(tables, "export", table, path)
    freshet(tables, "load", path, "--strict")
    assert exported(tables, path.stem) == [
        row | {name: row[name] and text(row[name]) for name, text in as_text.items()}
        for row in exported(tables, table)
    ]


def test_rows_come_once_and_in_one_order_however_they_are_split(tables, tmp_path):
    for flags in [], ["--jobs", 1], ["--jobs", 7, "--task-size", "1KiB", "--compressed"]:
        assert numbers(tables, *flags) == list(range(6000))
    path = tmp_path / "counted.PARQUET"
    done = freshet(tables, "export", "counted", path, "--task-size", "1KiB")
    assert pyarrow.parquet.read_table(path)["n"].to_pylist() == list(range(6000))
    assert pyarrow.parquet.read_metadata(path).num_row_groups == 1
    assert done.stderr.startswith(b"Exported 6000 rows")
    assert done.stderr.count(b"\n") == 1
    assert list(tmp_path.iterdir()) == [path]


def test_flags_choose_rows_and_columns(tables):
    history = json.loads(freshet(tables, "snapshots", "counted", "--format", "json").stdout)
    assert history == tables.get("/freshet/v1/tables/counted/snapshots")
    first, second, _ = ids = [snapshot["snapshotId"] for snapshot in history]
    header, _, *lines = map(str.split, freshet(tables, "snapshots", "counted").stdout.decode().splitlines())
    assert header == ["id", "time", "operation", "added", "removed", "total", "offsets"]
    assert [[line[0], *line[2:]] for line in lines] == [
        [str(one), "append", "2000", "0", str(2000 * count)] for count, one in enumerate(ids, 1)
    ]

    assert numbers(tables, "--snapshot", first) == list(range(2000))
    assert numbers(tables, "--as-of", lines[1][1]) == list(range(4000))
    assert numbers(tables, "--as-of", history[0]["timestampMs"]) == list(range(2000))
    assert numbers(tables, "--appends-after", first) == list(range(2000, 6000))
    assert numbers(tables, "--appends-between", first, second) == list(range(2000, 4000))
    assert (
        f"at snapshot {first} " in freshet(tables, "export", "counted", "--snapshot", first).stderr.decode()
    )

    some = ["--filter", json.dumps({"type": "in", "dimension": "n", "values": ["5", "1005", "2005"]})]
    assert numbers(tables, *some, "--interval", "1970-01-01/P1D", "--interval", "1970-01-03/P9D") == [5, 2005]
    times = exported(tables, "counted", *some, "--columns", "__time")
    assert times == [{"__time": f"1970-01-0{day + 1}T00:00:0{day}.005Z"} for day in range(3)]
    nothing = ["odd", "--interval", "1990/1991", "--columns", "big,text", "--format"]
    assert freshet(tables, "export", *nothing, "csv").stdout == b"big,text\r\n"
    empty = pyarrow.parquet.read_table(io.BytesIO(freshet(tables, "export", *nothing, "parquet").stdout))
    assert (empty.num_rows, empty.schema.types) == (0, [pyarrow.int64(), pyarrow.string()])


def test_a_mistake_is_named_and_leaves_files_as_they_were(tables, tmp_path):
    old = tmp_path / "old.csv"
    old.write_text("old")
    old.chmod(0o600)
    for arguments, status, words in [
        (["odd", old], 1, "--overwrite"),
        (["absent", old, "--overwrite"], 1, "absent"),
        (["odd", "new.csv", "--snapshot", 999], 1, "999"),
        (["odd", "new.csv", "--columns", "bgi"], 1, "bgi"),
        (["odd", "new.xlsx"], 2, "--format"),
        (["odd", "no/new.csv"], 2, "no/new.csv"),
        (["odd", ".", "--format", "csv", "--overwrite"], 2, "not a plain file"),
        (["odd", "--filter", "big > 1"], 2, "--filter"),
        (["odd", "--interval", "2024"], 2, "--interval"),
        (["odd", "--as-of", "noon"], 2, "--as-of"),
        (["odd", "--appends-after", ""], 2, "--appends-after"),
        (["odd", "--snapshot", 1, "--appends-after", 1], 2, "excludes"),
    ]:
        assert words in freshet(tables, "export", *arguments, status=status, cwd=tmp_path).stderr.decode()
        assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "old")
    assert b"absent" in freshet(tables, "snapshots", "absent", status=1).stderr
    freshet(tables, "export", "odd", old, "--overwrite")
    assert old.read_text().startswith("__time,")
    assert old.stat().st_mode & 0o777 == 0o600


class Relay(http.server.BaseHTTPRequestHandler):
    """Passes requests on. The server's `spoil` gets each answer to `read`, and says what to send."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        with requests.Session() as session:
            session.trust_env = False
            headers = {name: self.headers[name] for name in ("Accept", "Content-Type")}
            whole = session.post(self.server.target + self.path, body, headers=headers).content
        sent = self.server.spoil(whole) if self.path.endswith("/read") else whole
        self.send_response(200 if sent else 503)
        self.end_headers()
        self.wfile.write(sent)


@pytest.fixture
def relay(tables):
    with LoopbackServer(Relay) as relay:
        relay.target = tables.url
        yield relay


def test_a_cut_read_is_retried_or_fails(relay, tmp_path):
    ends = [-8, 0, -1000]  # No end marker, a busy server, and part of a batch.
    relay.spoil = lambda whole: whole[: ends.pop()] if ends else whole
    assert numbers(relay, "--jobs", 1) == list(range(6000))
    assert not ends

    relay.spoil = lambda whole: whole[:-8]
    failed = freshet(relay, "export", "counted", tmp_path / "cut.csv", "--retries", 1, status=1)
    assert b"cut short" in failed.stderr
    assert not list(tmp_path.iterdir())
    piped = freshet(relay, "export", "counted", "--format", "parquet", "--retries", 0, status=1)
    with pytest.raises(pyarrow.ArrowInvalid):
        pyarrow.parquet.read_table(io.BytesIO(piped.stdout))


def test_an_export_that_is_stopped_or_overtaken_leaves_no_file(relay, tmp_path):
    path = tmp_path / "out.csv"
    started = threading.Event()
    relay.spoil = lambda _: started.set() or b""
    command = [FRESHET, "export", "--url", relay.url, "counted", path]
    with subprocess.Popen(command, env=ENVIRONMENT) as child:
        assert started.wait(PATIENCE_SECONDS)
        assert len(list(tmp_path.glob(".*.part"))) == 1
        child.terminate()
    assert child.returncode < 0
    assert not list(tmp_path.glob(".*.part"))
    assert not path.exists()

    relay.spoil = lambda whole: path.write_text("theirs") and whole
    assert b"--overwrite" in freshet(relay, "export", "counted", path, status=1).stderr
    assert path.read_text() == "theirs"


def test_a_terminal_gets_a_progress_bar_and_no_parquet(tables, tmp_path):
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as shown, open(terminal, "wb") as output:
        freshet(tables, "export", "counted", tmp_path / "out.csv", stderr=output)
        assert b"####] 100%" in shown.read(65536)
        refused = freshet(tables, "export", "odd", "--format", "parquet", stdout=output, status=2)
        assert b"name a file" in refused.stderr
