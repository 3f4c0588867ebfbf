"""Input sources: compressed files, folders, HTTP that fails, and what the server's settings confine."""

import base64
import bz2
import gzip
import io
import lzma
import os
import zipfile
from http.server import BaseHTTPRequestHandler

import pyarrow
import pytest
from pyarrow import parquet

from loopback import LoopbackServer
from task_queue import INDEXER, HeldFile, Task, index_spec, lines

ROWS = [{"ts": 1000 + n, "id": n} for n in range(400)]
IDS = [row["id"] for row in ROWS]
TEXT = lines(ROWS).encode()
CSV = {"inputFormat": {"type": "csv", "findColumnsFromHeader": True}}


def local(*paths, **fields):
    return {"type": "local", "files": [str(path) for path in paths], **fields}


def sampled(server, source, column="id", **options):
    """A column of the source's rows, or the message that refuses it."""
    spec = index_spec("t", source, **options) | {"samplerConfig": {"numRows": 1000}}
    response = server.request("POST", f"{INDEXER}/sampler", spec)
    if response.status_code == 400:
        return response.text
    return [row.get("parsed", {}).get(column) for row in response.json()["data"]]


def stored_ids(server, table):
    query = {"queryType": "scan", "dataSource": table, "intervals": ["1970/1971"], "columns": ["id"]}
    return sorted(event["id"] for batch in server.post("/druid/v2", query) for event in batch["events"])


def snappy_frames(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    masked = ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF
    chunk = masked.to_bytes(4, "little") + pyarrow.compress(data, "snappy", asbytes=True)
    return b"\xff\x06\0\0sNaPpY\0" + len(chunk).to_bytes(3, "little") + chunk


def zipped(entries):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return packed.getvalue()


def flipped(data, place):
    changed = bytearray(data)
    changed[place] ^= 0x55
    return changed


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pyarrow.compress(data, "zstd", asbytes=True),
    "sz": snappy_frames,
}


def test_each_compression_gives_every_member_and_fails_if_cut_or_damaged(server, tmp_path):
    for ending, pack in PACKERS.items():
        path = tmp_path / f"rows.json.{ending}"
        first, second = pack(TEXT[:5000]), pack(TEXT[5000:])
        for data, ids in ((first + second, IDS), (pack(b""), [])):
            path.write_bytes(data)
            assert sampled(server, local(path)) == ids, ending
        broken = [first + second[:-3], first + second[:2], first + flipped(second, 1), TEXT]
        if ending != "zst":  # These frames have no checksum.
            broken += [flipped(first, len(first) // 2), flipped(first, -5)]
        for number, data in enumerate(broken):
            path.write_bytes(data)
            assert f"{path}: it is " in sampled(server, local(path)), (ending, number)


def test_each_entry_of_a_zip_is_a_file_with_a_header_of_its_own(server, tmp_path):
    path = tmp_path / "tables.ZIP"
    entries = {"d/": "", "d/é.csv": "ts,id\n1,1", "__MACOSX/._a": "x", "b.gz": gzip.compress(b"id,ts\n2,2")}
    whole = zipped(entries)
    path.write_bytes(whole)
    assert sampled(server, local(path), io=CSV) == [1, 2]
    for data in (whole[: whole.index(b"PK\1\2")], flipped(whole, whole.rindex(b"PK\3\4"))):
        path.write_bytes(data)
        assert "cut or damaged" in sampled(server, local(path), io=CSV)


def test_a_folder_ends_its_loops_and_labels_rows_and_no_pipe_holds_it_up(server, tmp_path):
    folder = tmp_path / "my files"
    folder.mkdir()
    (folder / "a.json").write_text(lines(ROWS[:1]))
    (folder / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    source = {"type": "local", "baseDir": str(folder), "filter": "*.json", "systemFields": ["__file_uri"]}
    uris = sampled(server, source, "__file_uri", dimensions=["__file_uri"])
    assert uris == [f"file:{tmp_path}/my%20files/a.json"]
    assert "pipe: it is a pipe or a device" in sampled(server, source | {"filter": "*"})


def test_an_open_quote_costs_its_line_and_an_endless_line_fails(server, tmp_path):
    path = tmp_path / "rows.csv.gz"
    wide = b"".join(b"1,%d,%b\n" % (n, b"x" * (1 << 20)) for n in range(33))
    path.write_bytes(gzip.compress(b'ts,id,text\n1,99,"open\n' + wide, 1))
    Task(server, index_spec("quoted", local(path), io=CSV)).succeed()
    assert stored_ids(server, "quoted") == list(range(33))
    path.write_bytes(gzip.compress(b"ts,id\n" + b"x" * (33 << 20), 1))
    assert "line 2 has more than 33554432 bytes" in sampled(server, local(path), io=CSV)


class Site(LoopbackServer):
    """Gives the planned answers in turn, and keeps the headers of each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.asked.append(self.headers)
            self.server.path_asked = self.path
            plan = self.server.plans.pop(0)
            body, status, headers = plan.get("body", TEXT), plan.get("status", 200), plan.get("headers", {})
            if plan.get("ranges") and self.headers["If-Range"] == headers["ETag"]:
                start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
                headers = headers | {"Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}
                body, status = body[start:], 206
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[: plan.get("cut")])

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(self.Handler)

    def source(self, *plans, name="rows.json"):
        self.plans, self.asked = list(plans), []
        return {"type": "http", "uris": [f"http://{self.host}/{name}?token=hush"]}


@pytest.fixture
def sites():
    with Site() as one, Site() as other:
        yield one, other


def test_http_resumes_a_cut_connection_unless_the_file_changed(server, sites):
    site, _ = sites
    tagged = {"body": gzip.compress(TEXT), "headers": {"ETag": '"1"'}, "ranges": True}
    source = site.source(tagged | {"cut": 500}, {"status": 503}, tagged | {"cut": 70}, tagged, name="r.gz")
    Task(server, index_spec("resumed", source)).succeed()
    assert [asked["Range"] for asked in site.asked] == [None, "bytes=500-", "bytes=500-", "bytes=570-"]
    assert stored_ids(server, "resumed") == IDS

    cut = {"cut": 999}
    assert sampled(server, site.source(cut, {"cut": 10}, {})) == IDS
    assert sampled(server, site.source(cut | {"headers": {"ETag": '"1"'}}, {})) == IDS
    assert "changed" in sampled(server, site.source(cut, {"body": TEXT.replace(b"1001", b"2001")}))
    newer = tagged | {"headers": {"ETag": '"2"'}}
    assert "changed" in sampled(server, site.source(tagged | {"cut": 500}, newer, name="r.gz"))
    assert "rows.json: the server answered 404" in sampled(server, site.source({"status": 404}))


def test_a_remote_or_packed_container_passes_through_the_spill_folder(server, sites):
    table = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(ROWS), table)
    source = sites[0].source({"body": zipped({"rows.parquet": table.getvalue()})}, name="rows.zip")
    assert sampled(server, source, io={"inputFormat": {"type": "parquet"}}) == IDS
    assert not list(server.data.glob("spill/*"))


def test_a_silent_server_does_not_hold_up_a_sample(server):
    with HeldFile(ROWS) as held:
        spec = index_spec("t", held.source, samplerConfig={"timeoutMs": 1})
        assert "raise samplerConfig.timeoutMs" in server.request("POST", f"{INDEXER}/sampler", spec).text


def test_secrets_go_to_their_own_host_and_nowhere_else(new_server, sites, monkeypatch):
    monkeypatch.setenv("ROWS_PASSWORD", "hush")
    server = new_server.start("--input-headers", "X-Key")
    site, other = sites
    secrets = {
        "httpAuthenticationUsername": "me",
        "httpAuthenticationPassword": {"type": "environment", "variable": "ROWS_PASSWORD"},
        "requestHeaders": {"x-key": "hush"},
    }
    away = other.source({"status": 403})["uris"][0].replace("hush", "a%2Fb+c")
    moves = [{"status": 302, "headers": {"Location": target}} for target in ("/moved", away)]
    task = Task(server, index_spec("t", site.source(*moves) | secrets))
    assert task.ending()[1].endswith("rows.json: the server answered 403")
    sent = [(asked["Authorization"], asked["X-Key"]) for asked in site.asked + other.asked]
    assert sent == [("Basic " + base64.b64encode(b"me:hush").decode(), "hush")] * 2 + [(None, None)]
    assert other.path_asked == "/rows.json?token=a%2Fb+c"
    assert "hush" not in f"{server.get(task.path)} {task.status()} {task.log()} {server.log()}"
    unset = secrets | {"httpAuthenticationPassword": {"type": "environment", "variable": "ROWS_UNSET"}}
    assert "no such environment variable" in sampled(server, site.source() | unset)


def test_settings_confine_paths_hosts_headers_and_variables(new_server, sites, tmp_path):
    site, other = sites
    inside, outside = tmp_path / "in", tmp_path / "in-not.json"
    inside.mkdir()
    outside.write_bytes(TEXT)
    (inside / "rows").write_bytes(TEXT)
    (inside / "link.json").symlink_to(outside)
    folders = f"{inside},{new_server.data}"
    server = new_server.start(
        *("--input-folders", folders, "--input-hosts", site.host),
        *("--input-protocols", "http", "--input-variables", "ROWS_*"),
    )
    assert sampled(server, local(inside / "rows")) == sampled(server, site.source({})) == IDS
    away = other.source()
    web = site.source({"status": 307, "headers": {"Location": away["uris"][0]}})
    for source, message in [
        (local(outside), "--input-folders"),
        (local(inside / "../in-not.json"), "--input-folders"),
        ({"type": "local", "baseDir": str(inside), "filter": "*.json"}, "--input-folders"),
        ({"type": "local", "baseDir": str(server.data), "filter": "*"}, "data folder"),
        ({"type": "combining", "delegates": [local(inside / "rows"), away]}, "--input-hosts"),
        (web, "a redirect cannot be followed"),
        (web | {"uris": [f"https://{site.host}/"]}, "--input-protocols"),
        (web | {"uris": [f"file://{outside}"]}, "give http or https"),
        (web | {"requestHeaders": {"X-Key": "1"}}, "--input-headers"),
        (
            web | {"httpAuthenticationPassword": {"type": "environment", "variable": "HOME"}},
            "--input-variables",
        ),
    ]:
        assert message in sampled(server, source), source
    proto = {"type": "protobuf", "protoBytesDecoder": {"type": "file", "descriptor": str(outside)}}
    assert "--input-folders" in sampled(server, local(inside / "rows"), io={"inputFormat": proto})
    assert not other.asked


def test_the_sampler_reads_stored_rows_and_a_file_that_is_one_record(server, tmp_path):
    path = tmp_path / "row.avro"
    path.write_bytes(b"\x02\x0e")
    schema = {
        "type": "record",
        "name": "r",
        "fields": [{"name": name, "type": "long"} for name in ("ts", "id")],
    }
    avro = {"type": "avro_stream", "avroBytesDecoder": {"type": "schema_inline", "schema": schema}}
    Task(server, index_spec("one", local(path), io={"inputFormat": avro})).succeed()
    source = {"type": "druid", "dataSource": "one", "interval": "1970/1971"}
    spec = {"type": "index", "spec": {"ioConfig": {"inputSource": source}}}
    assert [row["input"] for row in server.post(f"{INDEXER}/sampler", spec)["data"]] == [
        {"__time": 1, "id": 7}
    ]
    keyed = {"type": "kafka", "valueFormat": {"type": "json"}}
    assert "a file has no keys" in sampled(server, local(path), io={"inputFormat": keyed})
