"""`freshet ingest`: from a topic or a file to a spec, and on to a first query."""

import json
import os
import subprocess
from http.server import BaseHTTPRequestHandler

import pytest

from loopback import LoopbackServer
from processes import PATIENCE_SECONDS, eventually
from server import FRESHET, SUPERVISORS
from stream import START_MS

ENVIRONMENT = os.environ | {"no_proxy": "*", "PATH": f"{FRESHET.parent}:{os.environ['PATH']}"}


def run(command, **options):
    return subprocess.run(
        command, capture_output=True, text=True, timeout=PATIENCE_SECONDS, env=ENVIRONMENT, **options
    )


def ingest(*flags):
    return run([FRESHET, "ingest", *flags])


def ingest_topic(stream, *flags):
    return ingest(
        "--kafka", stream.broker.address, "--topic", stream.name, "--url", stream.server.url, *flags
    )


def rows_of(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_the_printed_query_finds_the_rows_that_were_shown(stream):
    stream.send([b"junk"])
    stream.produce(range(3), price=2.5)
    shown = rows_of(ingest_topic(stream, "--print", "--format", "jsonl"))
    assert shown == [{"__time": START_MS + number, "id": number, "price": 2.5} for number in range(3)]
    assert stream.server.get(SUPERVISORS) == []

    done = ingest_topic(stream)
    assert done.returncode == 0, done.stderr
    assert "partition 0, offset 0 is rejected" in done.stderr
    assert stream.server.get("/druid/v2/datasources") == [stream.name]
    stream.await_ids(range(3))
    assert rows_of(run(done.stdout.splitlines()[-1], shell=True)) == shown

    stream.produce([3], price=1, later="field")
    eventually(lambda: ["field"] in stream.scan(["later"]))


def test_another_supervisor_is_replaced_only_on_request(stream):
    stream.ingest(range(2))
    written = stream.server.get(stream.path)
    refused = ingest_topic(stream)
    assert refused.returncode == 1
    assert "--replace" in refused.stderr
    assert stream.server.get(stream.path) == written
    assert ingest_topic(stream, "--replace").returncode == 0
    assert stream.server.get(stream.path) != written
    assert "has this spec already" in ingest_topic(stream).stdout


def test_rows_without_a_time_take_their_records(stream):
    stream.producer.produce(stream.name, b"7;1,5", timestamp=START_MS)
    stream.send([])
    done = ingest_topic(stream, "--columns", "id,price")
    assert "the time of its Kafka record" in done.stderr
    stream.await_ids([7])
    assert stream.scan(["__time", "price"]) == [[START_MS, 1.5]]


@pytest.fixture(params=["AVRO", "PROTOBUF"])
def framed(request):
    """The address of a registry with one schema, and a record by it in which `id` is 3."""
    avro = json.dumps({"type": "record", "name": "Row", "fields": [{"name": "id", "type": "long"}]})
    proto = 'syntax = "proto3"; message Row { int64 id = 1; }'
    schema, datum = (avro, b"\x06") if request.param == "AVRO" else (proto, b"\0\x08\x03")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"schemaType": request.param, "schema": schema}).encode())

    with LoopbackServer(Handler) as registry:
        yield registry.host, b"\0\0\0\0\x07" + datum


def test_framed_records_are_read_by_their_registry(stream, framed):
    address, record = framed
    stream.send([b"junk", record])
    refused = ingest_topic(stream)
    assert refused.returncode == 2
    assert "--registry" in refused.stderr
    done = ingest_topic(stream, "--registry", f"http://reader:hunter2@{address}")
    assert done.returncode == 0, done.stderr
    assert "hunter2" not in done.stdout + done.stderr
    stream.await_ids([3])


def test_a_files_spec_can_be_piped_to_the_server(stream, tmp_path):
    file = tmp_path / "sales.csv"
    file.write_text("Sales\nDay;ID\n05.03.2024;1.000\n31.03.2024;2\n")
    unsettled = ingest("--print", "--file", file)
    assert (unsettled.returncode, unsettled.stdout) == (2, "")
    assert "'1.000' (line 3)" in unsettled.stderr
    spec = ingest_topic(stream, "--print", "--file", file, "--decimal-mark", ",", "--format", "json")
    stream.server.post(SUPERVISORS, json.loads(spec.stdout))
    stream.send([b"01.04.2024;3.000"])
    stream.await_ids([3000])


def test_secrets_are_not_printed(tmp_path):
    (tmp_path / "rows.json").write_text('{"ts": 1710408600}')
    (tmp_path / "client.properties").write_text(
        '# SASL\nsasl.jaas.config=Module required \\\n  password="hunter2";\n'
    )
    flags = ["--print", "--file", tmp_path / "rows.json", "--properties", tmp_path / "client.properties"]
    done = ingest(*flags, "--property", "ssl.key.password=hunter2", "--format", "json")
    properties = json.loads(done.stdout)["spec"]["ioConfig"]["consumerProperties"]
    assert properties == {"sasl.jaas.config": "********", "ssl.key.password": "********"}
    assert "hunter2" not in done.stderr
