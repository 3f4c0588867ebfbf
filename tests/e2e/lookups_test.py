"""Lookups follow their sources, and the last good version serves through outages and restarts."""

import gzip
import os
from http.server import BaseHTTPRequestHandler

import pytest

from loopback import LoopbackServer
from processes import PATIENCE_SECONDS, eventually
from server import SUPERVISORS

BASE = "/druid/coordinator/v1/lookups"
CSV = {"format": "csv", "columns": ["k", "v"]}


def post(server, factory, version="v1", name="names", tier="__default"):
    spec = {"version": version, "lookupExtractorFactory": factory}
    return server.request("POST", f"{BASE}/config/{tier}/{name}", spec)


def put(server, factory, version="v1", **where):
    answer = post(server, factory, version, **where)
    assert answer.status_code == 202, answer.text


def a_map(**entries):
    return {"type": "map", "map": entries}


def a_file(uri, parse=CSV, field="uri", **more):
    space = {"type": "uri", field: uri, "namespaceParseSpec": parse, "pollPeriod": "PT0.1S"}
    return {"type": "cachedNamespace", "extractionNamespace": space | more}


def status(server, name="names"):
    return server.get(f"{BASE}/status/__default/{name}")


def scan(server, source, columns, **fields):
    query = {"queryType": "scan", "dataSource": source, "intervals": ["1970/2100"], "columns": columns}
    batches = server.post("/druid/v2", query | {"resultFormat": "compactedList"} | fields)
    return [event for batch in batches for event in batch["events"]]


def entries(server, name="names"):
    return dict(scan(server, {"type": "lookup", "lookup": name}, ["k", "v"]))


def await_entries(server, expected, name="names"):
    eventually(lambda: status(server, name)["loaded"] and entries(server, name) == expected)


def await_reason(server, words, name="names"):
    eventually(lambda: words in status(server, name).get("reason", ""))


def replace(path, content):
    path.with_name("unfinished").write_bytes(content)
    path.with_name("unfinished").rename(path)


@pytest.fixture
def site():
    """Answers with `site.answer`: a status, a body, and how many more bytes it promises."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            code, body, missing = web.answer
            web.cuts += missing > 0
            self.send_response(code)
            self.send_header("Content-Length", str(len(body) + missing))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with LoopbackServer(Handler) as web:
        web.cuts = 0
        yield web


def test_every_use_finds_a_lookup_by_its_name(server):
    put(server, a_map(fig="Feige", **{"7": 8}))
    rows = {"type": "inline", "columnNames": ["id", "n"], "rows": [["fig", 7], ["kiwi", 1], [None, None]]}
    for text, expected in {
        "lookup(id, 'names')": ["Feige", None, None],
        "LOOKUP(id, 'names', '?')": ["Feige", "?", "?"],
        "lookup(id, 'names', id)": ["Feige", "kiwi", None],
        "lookup(n, 'names')": ["8", None, None],
    }.items():
        made = [{"type": "expression", "name": "x", "expression": text}]
        assert [x for (x,) in scan(server, rows, ["x"], virtualColumns=made)] == expected, text
    function = {"type": "registeredLookup", "lookup": "names", "replaceMissingValueWith": "-"}
    chosen = {"type": "selector", "dimension": "id", "value": "-", "extractionFn": function}
    assert scan(server, rows, ["id"], filter=chosen) == [["kiwi"], [None]]
    dimension = {"type": "lookup", "dimension": "id", "name": "names", "retainMissingValue": True}
    made = [{"type": "mv-filtered", "name": "x", "delegate": dimension, "values": [], "isAllowList": False}]
    assert scan(server, rows, ["x"], virtualColumns=made) == [["Feige"], ["kiwi"], [None]]

    schema = {
        "dataSource": "sampled",
        "timestampSpec": {"column": "ts", "format": "millis"},
        "dimensionsSpec": {"dimensions": ["x"]},
        "transformSpec": {
            "transforms": [{"type": "expression", "name": "x", "expression": "lookup(id, 'names')"}]
        },
    }
    source = {"type": "inline", "data": '{"ts": 1, "id": "fig"}'}
    io = {"type": "index_parallel", "inputSource": source, "inputFormat": {"type": "json"}}
    task = {"type": "index_parallel", "spec": {"dataSchema": schema, "ioConfig": io}}
    assert server.post("/druid/indexer/v1/sampler", task)["data"][0]["parsed"]["x"] == "Feige"
    server.post("/druid/indexer/v1/task", task)
    eventually(lambda: scan(server, "sampled", ["x"]) == [["Feige"]])
    assert server.request("DELETE", f"{BASE}/config/__default/names").status_code == 202
    assert "Lookup [names] not found" in server.request("POST", "/druid/indexer/v1/task", task).text


def test_routes_keep_tiers_and_refuse_a_bad_change_whole(server):
    put(
        server,
        {"type": "cachedNamespace", "extractionNamespace": {"type": "staticMap", "map": {"a": "hot"}}},
        tier="hot",
    )
    assert entries(server) == {"a": "hot"}
    put(server, a_map(a='"1"'), "v9")
    spec = {"version": "v9", "lookupExtractorFactory": a_map(a='"1"')}
    for factory, words in [
        (a_map(), "greater as text"),
        (a_map(a=[1]), "map.a"),
        ({"type": "cachedNamespace", "extractionNamespace": {"type": "ldap"}}, "only uri, jdbc and"),
        ({"type": "cachedNamespace", "extractionNamespace": {"type": "jdbc"}}, "table is missing"),
        ({"type": "kafka", "kafkaTopic": "t", "kafkaProperties": {}}, "bootstrap.servers"),
        (a_file("ftp://host/names.csv"), "only file, http, https, s3"),
        (a_file("file:/a", CSV | {"keyColumn": "x", "valueColumn": "v"}), "keyColumn"),
        (a_file("file:/a", field="uriPrefix", fileRegex="("), "fileRegex"),
        (a_file("file:/a", pollPeriod="P1M"), "pollPeriod"),
    ]:
        both = {"another": spec, "names": {"version": "v10", "lookupExtractorFactory": factory}}
        answer = server.request("POST", f"{BASE}/config", {"__default": both})
        assert answer.status_code in (400, 409)
        assert words in answer.json()["error"]
    server.restart()
    host = server.url.removeprefix("http://")
    for path, expected in {
        f"{BASE}/config": ["__default", "hot"],
        f"{BASE}/config/__default": ["names"],
        f"{BASE}/config/__default?detailed=true": {"names": spec},
        f"{BASE}/status": {tier: {"names": {"loaded": True}} for tier in ("__default", "hot")},
        f"{BASE}/nodeStatus/hot?detailed=false": {
            host: {"current": {"names": "v1"}, "toLoad": {}, "toDrop": []}
        },
        "/druid/listen/v1/lookups": {"current": {"names": spec}, "toLoad": {}, "toDrop": []},
        "/druid/listen/v1/lookups/names": spec,
        "/druid/v1/lookups/introspect/names": {"a": '"1"'},
        "/druid/v1/lookups/introspect/names/keys": ["a"],
        "/druid/v1/lookups/introspect/names/values": ['"1"'],
        "/druid/v1/lookups/introspect/names/version": {"version": "v9"},
    }.items():
        assert server.get(path) == expected, path
    assert server.metric("freshet_lookup_keys", tier="hot") == 1
    assert server.metric("freshet_lookup_bytes") > 0
    assert server.request("DELETE", f"{BASE}/config/__default").status_code == 202
    assert list(server.get(f"{BASE}/config/all")) == ["hot"]
    assert entries(server) == {"a": "hot"}


def test_each_format_is_read_and_no_bad_file_replaces_a_good_one(server, tmp_path):
    headed = {"format": "csv", "hasHeaderRow": True}
    custom = {"format": "customJson", "keyFieldName": "k", "valueFieldName": "v"}
    packed = gzip.compress(b"007,x\nb,2\n")
    cases = {
        "plain.csv": (CSV, b'007,old\r\nb,2\r\nnone,\r\n007,"x"', b'007,"y', "quote"),
        "named.csv": (
            headed | {"keyColumn": "id", "valueColumn": "to"},
            b"to,id\nx,007\n2,b\n",
            b"to\ny\n",
            "no key",
        ),
        "renamed.csv": (CSV | headed, b"id,to\n007,x\nb,2\n", b"", "no entries"),
        "piped.tsv": (CSV | {"format": "tsv", "delimiter": "|"}, b"007|x\nb|2\n", b"b|\xff\n", "UTF-8"),
        "packed.csv.gz": (CSV, packed, packed[:-9], "packed.csv.gz"),
        "custom.json": (
            custom,
            b'{"k":"007","v":"x"}\n{"k":"b","v":2}\n',
            b'{"k":"b","v":3}\n{"k":"0',
            "line 2",
        ),
        "simple.json": (
            {"format": "simpleJson"},
            b'{"007":"x"}\n{\n"b":2,"c":null}\n',
            b'{"b":"3"}\n{"0',
            "JSON",
        ),
    }
    for name, (parse, good, _, _) in cases.items():
        (tmp_path / name).write_bytes(good)
        put(server, a_file((tmp_path / name).as_uri(), parse), name=name)
    for name, (_, _, bad, words) in cases.items():
        await_entries(server, {"007": "x", "b": "2"}, name)
        replace(tmp_path / name, bad)
        await_reason(server, words, name)
        assert entries(server, name) == {"007": "x", "b": "2"}


def test_a_prefix_follows_the_newest_file_that_matches(server, tmp_path):
    put(server, a_map(a="map"))
    put(server, a_file(tmp_path.as_uri(), field="uriPrefix", fileRegex=r"names-\d\.csv"), "v2")
    server.kill()
    server.start()
    await_reason(server, "no file")
    assert status(server).items() >= {"loaded": False, "servingVersion": "v1"}.items()
    assert entries(server) == {"a": "map"}
    replace(tmp_path / "names-2.csv", b"a,2\n")
    os.utime(tmp_path / "names-2.csv", (1, 1))
    await_entries(server, {"a": "2"})
    replace(tmp_path / "names-1.csv", b"a,1\n")
    replace(tmp_path / "names-3.csv.old", b"a,3\n")
    await_entries(server, {"a": "1"})
    assert server.request("DELETE", f"{BASE}/config/__default/names").status_code == 202
    assert list(server.data.glob("lookups/*")) == []


def test_a_url_is_polled_through_an_outage_and_a_restart(server, site):
    site.answer = (200, b"a,1\n", 0)
    put(server, a_file(f"http://me:hush,hush@127.0.0.1:{site.server_port}/names.csv?token=hush"))
    await_entries(server, {"a": "1"})
    site.answer = (200, b"b,2\n", 0)
    await_entries(server, {"b": "2"})
    site.answer = (200, b"c,3\n", 4)
    eventually(lambda: site.cuts > 1)
    site.answer = (404, b"c,3\n", 0)
    await_reason(server, "404")
    server.kill()
    server.start()
    await_reason(server, "404")
    assert entries(server) == {"b": "2"}
    assert server.metric("freshet_lookup_current") == 0

    echoed = server.get(f"{BASE}/config/__default/names")
    assert "hush" not in f"{echoed} {status(server)} {server.log()}"
    put(server, echoed["lookupExtractorFactory"], "v2")
    site.answer = (200, b"d,4\n", 0)
    await_entries(server, {"d": "4"})
    assert status(server) == {"loaded": True}


def test_a_stream_follows_a_topic_lookup_and_waits_while_it_is_missing(server, broker, new_stream):
    names, events = new_stream(), new_stream()

    def tell(*changes):
        for key, value in changes:
            names.producer.produce(names.name, value, key=key)
        assert names.producer.flush(PATIENCE_SECONDS) == 0

    spec = events.spec(dimensions=["name"])
    transform = {"type": "expression", "name": "name", "expression": "lookup(fruit, 'names')"}
    spec["spec"]["dataSchema"]["transformSpec"] = {"transforms": [transform]}
    assert "Lookup [names] not found" in server.request("POST", SUPERVISORS, spec).text

    tell(("fig", "old"), ("plum", "Pflaume"), ("fig", "Feige"), (None, "keyless"))
    topic = {
        "type": "kafka",
        "kafkaTopic": names.name,
        "kafkaProperties": {"bootstrap.servers": broker.address},
    }
    put(server, topic)
    events.produce([0], fruit="fig")
    server.post(SUPERVISORS, spec)
    events.await_ids([0])
    assert entries(server) == {"fig": "Feige", "plum": "Pflaume"}
    tell(("plum", None), ("fig", "figue"))
    await_entries(server, {"fig": "figue"})
    events.produce([1], fruit="fig")
    events.await_ids(range(2))

    assert server.request("DELETE", f"{BASE}/config/__default/names").status_code == 202
    events.produce([2], fruit="fig")
    server.restart()
    eventually(lambda: "Lookup [names] not found" in (events.status().get("reason") or ""))
    put(server, topic)
    events.await_ids(range(3))
    assert sorted(events.scan(["id", "name"])) == [[0, "Feige"], [1, "figue"], [2, "figue"]]
    events.await_health()
