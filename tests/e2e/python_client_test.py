"""The Python client gives a table's rows, each once, in PyIceberg's ways."""

import json
import os
import pickle
import random
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import date, datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler

import duckdb
import pyarrow as pa
import pytest
import urllib3

from freshet import Catalog, Field, Schema, ServerError, TransportError
from freshet import expressions as ex
from loopback import LoopbackServer
from processes import PATIENCE_SECONDS, ROOT, eventually
from server import Server
from stream import START_MS, row
from visits import (
    DIMENSIONS,
    PAGES,
    SMALL_TASKS,
    TOTALS,
    examples,
    load,
    pandas_totals,
    streaming,
    totals_of_first,
    visit,
)

ALL = list(range(900))
START = datetime.fromtimestamp(START_MS / 1000, timezone.utc)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """`visits` holds ALL, in three commits of an hour each."""
    server = Server(tmp_path_factory.mktemp("client"))
    try:
        server.start()
        for start in 0, 300, 600:
            load(server, "visits", map(visit, range(start, start + 300)))
        yield server
    finally:
        server.kill()


@pytest.fixture
def table(served):
    return Catalog(served.url).load_table("visits")


def ids(rows):
    return sorted(rows.to_arrow()["id"].to_pylist())


def test_every_form_keeps_odd_values_and_types(served):
    odd = [
        row(0, big=2**63 - 1, small=0.5, tags=["a", "b"], sizes=[1, None], nested={"k": [1, "x"]}),
        row(1, tags="c"),
    ]
    kinds = {"big": "long", "small": "float", "tags": "string", "sizes": "auto", "nested": "json"}
    load(served, "a tablé", odd, [{"name": name, "type": kind} for name, kind in kinds.items()])
    catalog = Catalog(served.url + "/")
    assert {"a tablé", "visits"} <= set(catalog.list_tables())
    table = catalog.load_table("a tablé")
    scan = table.scan()
    rows = scan.to_arrow()
    rows.validate(full=True)
    assert rows.to_pydict() == {
        "__time": [START, START + timedelta(milliseconds=1)],
        "id": [0, 1],
        "big": [2**63 - 1, None],
        "small": [0.5, None],
        "tags": [["a", "b"], ["c"]],
        "sizes": [[1, None], None],
        "nested": ['{"k":[1,"x"]}', None],
    }
    assert rows.schema == table.schema().as_arrow() == scan.projection().as_arrow()
    assert scan.to_arrow_batch_reader().read_all() == rows
    assert scan.filter("false").to_arrow() == rows.slice(0, 0)
    frame = scan.to_pandas()
    assert (frame["big"][0], frame["__time"][0], frame["nested"][0]) == (2**63 - 1, START, '{"k":[1,"x"]}')
    assert list(scan.filter("false").to_pandas()) == rows.column_names
    found = scan.to_duckdb("t").sql("SELECT max(big), sum(len(tags)), max(nested) FROM t").fetchall()
    assert found == [(2**63 - 1, 3, '{"k":[1,"x"]}')]


def test_refinements_give_new_scans(table):
    scan = table.scan("id < 310", ("ms", "id"), options=SMALL_TASKS)
    assert scan.to_arrow().column_names == ["ms", "id"]
    assert ids(scan.filter("id >= 305")) == ALL[305:310]
    assert ids(scan.ignore_residuals()) == ALL[:600]
    assert ids(pickle.loads(pickle.dumps(scan.plan()))) == ids(scan) == ALL[:310]
    for limit in 0, 1, 305, 1000:
        assert ids(scan.with_limit(limit)) == ALL[: min(limit, 310)]
        assert scan.with_limit(limit).count() == min(limit, 310)
    assert table.scan("ID = 4", "Ms", case_sensitive=False).to_arrow().to_pylist() == [{"ms": 148}]
    wanted = Schema((Field("id", "DOUBLE"), Field("later", "STRING")))
    projected = table.scan("id = 4").project(wanted).to_arrow()
    assert (projected.schema, projected.to_pylist()) == (wanted.as_arrow(), [{"id": 4.0, "later": None}])
    files = scan.include_column_stats("id").plan_files()
    assert [(file.rows, file.upper_bounds) for file in files] == [(300, {"id": 299}), (300, {"id": 599})]


def random_filter(dice, depth):
    if depth and dice.random() < 0.7:
        shape = dice.choice(["{} AND {}", "{} or {}", "NOT ({} OR {})", "not {} and {}", "({} AND {})"])
        return shape.format(random_filter(dice, depth - 1), random_filter(dice, depth - 1))
    column, values = dice.choice(
        [
            ("id", [-1, 0, 299, 300, 450.5, 899, "6e2"]),
            ('"ms"', [0, 37, 250, 499]),
            ("share", [-1, -0.25, 0.1, 0.5, 1]),
            ("page", ["'" + page.replace("'", "''") + "'" for page in PAGES[:-1]]),
            ("__time", ["'2024-03-05'", "'2024-03-05T11:00:00.300Z'", "'2024-03-05T14:00:00.7005+02:00'"]),
        ]
    )
    a, b = dice.choices(values, k=2)
    no = dice.choice(["", "NOT "])
    tests = [f"{operator} {a}" for operator in ("=", "==", "!=", "<>", "<", "<=", ">", ">=")]
    tests += [f"IS {no}NULL", f"{no}IN ({a}, {b})", f"{no}BETWEEN {a} AND {b}"] * 2
    tests += [f"{no}LIKE '/docs/%'", f"{no}like '_'"] * 2 * (column == "page")
    return f"{column} {dice.choice(tests)}"


def test_a_filter_in_text_keeps_the_rows_that_duckdb_keeps(table):
    seed = random.randrange(10**9)
    print("seed", seed)
    dice = random.Random(seed)
    model = (
        table.scan().to_duckdb("scanned").execute("SET TimeZone = 'UTC'; CREATE TABLE visits AS FROM scanned")
    )
    for _ in range(100):
        text = random_filter(dice, 2)
        expected = model.execute(f"SELECT id FROM visits WHERE {text} ORDER BY id").fetchall()
        assert ids(table.scan(text, "id")) == [number for (number,) in expected], text


def test_expressions_take_text_plainly_and_times_in_any_form(table):
    def paged(*pages):
        return [number for number in ALL if visit(number)["page"] in pages]

    for condition, expected in [
        (ex.EndsWith("page", "%") | ex.Contains("page", "_"), paged("100%", "a_b")),
        (ex.StartsWith("page", "a\\"), paged("a\\b")),
        (ex.NotStartsWith("page", "/") & ex.LessThan("page", "1"), paged("", "007")),
        (ex.In("id", []), []),
        (ex.NotIn("id", range(1, 900)), [0]),
        (ex.Or(*(ex.EqualTo("id", number) for number in range(200))), ALL[:200]),
        (ex.LessThan("__time", START + timedelta(microseconds=1500)), [0, 1]),
        (ex.EqualTo("__time", START.replace(tzinfo=None)), [0]),
        (ex.GreaterThan("__time", date(2024, 3, 5)), ALL),
        ({"type": "selector", "dimension": "page", "value": "Köln"}, paged("Köln")),
    ]:
        assert ids(table.scan(condition)) == expected, condition


def test_history_is_read_and_rolled_back(served):
    for start in 0, 2:
        load(served, "history", map(row, [start, start + 1]), [])
    load(served, "history", [visit(9)], append=False)
    table = Catalog(served.url).load_table("history")
    first, second, third = table.snapshots()
    assert (second.parent_snapshot_id, second.added_rows, second.total_rows) == (first.snapshot_id, 2, 4)
    assert (third.operation, third.removed_rows, table.current_snapshot()) == ("overwrite", 4, third)
    assert table.schema(first.snapshot_id).column_names == ["__time", "id"] != table.schema().column_names
    assert ids(table.scan(snapshot_id=first.snapshot_id)) == [0, 1]
    then = datetime.fromtimestamp((second.timestamp_ms + 0.5) / 1000, timezone(timedelta(hours=2)))
    for instant in second.timestamp_ms, then, then.isoformat():
        assert ids(table.scan().as_of_time(instant)) == [0, 1, 2, 3]
    assert ids(table.scan().appends_between(first.snapshot_id, second.snapshot_id)) == [2, 3]
    with pytest.raises(ServerError, match=f"follow on from snapshot {second.snapshot_id}.*overwrite"):
        next(table.scan().follow(second.snapshot_id))

    undone = table.rollback_to_snapshot(first.snapshot_id)
    load(served, "history", [row(5)], [])
    assert ids(table.scan()) == [0, 1, 5]
    assert ids(table.scan().appends_after(undone.snapshot_id)) == [5]
    assert (table.rollback_to_timestamp(then).total_rows, ids(table.scan())) == (4, [0, 1, 2, 3])


def test_errors_name_what_is_wrong(served, table):
    for act, error, words in [
        (lambda: Catalog(served.url).load_table("nothing"), ServerError, "nothing"),
        (lambda: table.scan(snapshot_id=10**6).to_arrow(), ServerError, "oldest"),
        (lambda: table.scan(selected_fields=["idd"]).to_pandas(), ServerError, "idd"),
        (lambda: table.scan("notes = 1 or index = 2").count(), ServerError, "notes"),
        (lambda: table.scan(options={"read.split.target-size": 0}).plan(), ServerError, "target-size"),
        (lambda: list(table.scan().plan().read({})), ServerError, "missing"),
        (lambda: table.scan("page = home"), ValueError, "single quotes"),
        (lambda: table.scan("id <"), ValueError, "id <"),
        (lambda: table.scan(""), ValueError, "filter"),
        (lambda: table.scan("__time > 'noon'"), ValueError, "noon"),
        (lambda: table.scan(["id = 1"]), TypeError, "freshet.expressions"),
        (lambda: table.scan(limit=-1), ValueError, "-1"),
        (lambda: table.scan(snapshot_id=1).as_of_time(5), ValueError, "already"),
        (lambda: table.scan(limit=1).follow(), ValueError, "limit"),
        (lambda: ex.EqualTo("page", None), ValueError, "IsNull"),
        (lambda: ex.In("page", "abc"), TypeError, "list"),
        (lambda: ex.IsNull("a") and ex.IsNull("b"), TypeError, "&"),
        (lambda: Catalog(served.url.removeprefix("http://")), ValueError, "http://"),
        (lambda: Catalog(served.url.replace("//", "//me:secret@")), ValueError, "headers"),
    ]:
        with pytest.raises(error, match=words) as raised:
            act()
        assert "secret" not in str(raised.value)


@contextmanager
def proxied(server, alter, **settings):
    """`visits` behind a proxy that checks a header. `alter` gives a read its status and body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {name: self.headers[name] for name in ("Accept", "Content-Type")}
            answer = urllib3.request(self.command, server.url + self.path, body=body, headers=headers)
            status, data = alter(answer.data) if self.path.endswith("/read") else (answer.status, answer.data)
            self.send_response(status if self.headers["X-Key"] == "secret" else 401)
            self.end_headers()
            self.wfile.write(data)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with LoopbackServer(Handler) as proxy:
        yield Catalog(proxy.url, headers={"X-Key": "secret"}, **settings).load_table("visits")


def test_tasks_are_read_at_once_and_given_in_order(served):
    together = threading.Barrier(3, timeout=PATIENCE_SECONDS)

    def once_all_have_asked(data):
        together.wait()
        return 200, data

    with proxied(served, once_all_have_asked, workers=3, retries=0) as table:
        plan = table.scan(options={"read.split.open-file-cost": 1 << 30}).plan()
        assert len(plan.tasks) == 3
        assert "secret" not in repr(plan)
        assert plan.to_arrow()["id"].to_pylist() == ALL
        assert plan.to_arrow_batch_reader().read_all()["id"].to_pylist() == ALL
        assert pa.Table.from_batches(plan.batches(ahead_bytes=0))["id"].to_pylist() == ALL


def test_a_cut_answer_goes_on_or_fails_but_is_never_short(served):
    script = []
    with proxied(served, lambda data: script.pop(0)(data), retries=1) as table:
        plan = table.scan().plan()
        assert len(plan.tasks) == 1

        def cut(at):
            return lambda data: (200, data[:at])

        def busy(_):
            return 503, json.dumps({"error": "too busy"}).encode()

        script[:] = [busy, cut(0), cut(5000), cut(-8), cut(None)]
        assert (ids(plan), script) == (ALL, [])
        for script[:], error, words in [
            ([cut(-8)] * 3, TransportError, "cut off after"),
            ([cut(-8), lambda data: (200, data.replace(b"/docs", b"/dogs"))], TransportError, "differed"),
            ([cut(-8), busy, busy], ServerError, "too busy"),
        ]:
            with pytest.raises(error, match=words):
                plan.to_arrow_batch_reader().read_all()
            assert script == []


def test_a_follower_sees_each_row_once_through_merges_and_resumes_after_a_kill(server, stream):
    flags = "--handoff-period", "0s", "--quiet-period", "0s"
    server.restart(*flags)
    stream.submit(dimensions=DIMENSIONS, maxRowsInMemory=70)
    table = Catalog(server.url, retries=0).load_table(stream.name)
    assert (table.current_snapshot(), table.scan().count()) == (None, 0)
    plans = table.scan().follow(poll_seconds=0.02)
    seen = []
    for end in range(100, 600, 100):
        stream.send(map(visit, range(end - 100, end)))
        stream.await_ids(range(end))
        plan = next(plans)
        eventually(lambda: table.current_snapshot().operation == "replace")  # noqa: B023
        seen += ids(plan)
        assert seen == ALL[:end]
        if end == 300:
            server.kill()
            with pytest.raises(TransportError, match="No answer"):
                next(plans)
            table = Catalog(server.start(*flags).url).load_table(stream.name)
            plans = table.scan().follow(plan.snapshot_id, poll_seconds=0.02)


def test_pandas_and_duckdb_read_the_same_totals_from_a_streaming_table(server, stream):
    with streaming(stream):
        scan = Catalog(server.url).load_table(stream.name).scan(options=SMALL_TASKS)
        plan = scan.plan()
        rows = sum(task["rows"] for task in plan.tasks)
        eventually(lambda: scan.count() > rows >= 900)
        by_duckdb = duckdb.connect().register("visits", plan.to_arrow_batch_reader()).sql(TOTALS).fetchone()
        assert pandas_totals(plan.to_pandas()) == by_duckdb == totals_of_first(rows)


def test_it_installs_with_pip_and_runs_the_examples_of_the_manual(served, tmp_path):
    # pip builds inside the folder that it is given.
    source = shutil.copytree(ROOT / "clients/python", tmp_path / "source")
    offline = "--no-index", "--no-build-isolation", "--no-deps", "--no-cache-dir"
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", *offline, "--target", site, source], check=True)
    assert (site / "freshet/py.typed").exists()
    script = [
        "import freshet, sys",
        # It ends with a reader unfinished, which must not hold up the exit.
        "def save(rows, _):",
        "    global reader",
        f"    next(reader := table.scan(options={SMALL_TASKS}).to_arrow_batch_reader())",
        "    print(freshet.__file__, len(rows)) or sys.exit()",
        *(block for block in examples(served) if "spark" not in block),
    ]
    printed = subprocess.check_output(
        [sys.executable, "-c", "\n".join(script)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(site)},
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    slow = sum((visit(number)["ms"] or 0) > 100 for number in ALL)
    assert printed.splitlines()[-1] == f"{site}/freshet/__init__.py {slow}"
