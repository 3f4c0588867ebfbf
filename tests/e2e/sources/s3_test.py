"""The source `s3`, and what all object stores share, against MinIO."""

import base64
import contextlib
import gzip
import http.client
import io
import json
import re
import ssl
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote

import pyarrow
import pyarrow.parquet
import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from loading import assert_hidden, documented, events, failure, loaded, loaded_ids, refusal, sampled, spec_of
from loopback import LoopbackServer
from minio_server import ACCESS_KEY, SECRET_KEY, Minio
from processes import BUILD, PATIENCE_SECONDS
from relay import Relay
from server import Server
from task_queue import Task, lines

ROLE = "arn:aws:iam::123456789012:role/reader"
SECRETS = [ACCESS_KEY, SECRET_KEY]


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio"), region="eu-west-2") as store:
        store.client.create_bucket(Bucket="sales")
        store.put("2024/03/a.json", lines(events([1, 2])), "sales")
        store.put("2024/notes.txt", "no rows", "sales")
        store.put("one.json", lines(events([1])))
        store.put("long.json", lines(events(range(10_000))))
        yield store


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It has no credentials of its own."""
    shared = Server(tmp_path_factory.mktemp("freshet"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SALES_KEY", ACCESS_KEY)
        patch.setenv("SALES_SECRET", SECRET_KEY)
        shared.start("--input-variables", "SALES_*", "--input-hosts", "127.0.0.1")
    try:
        yield shared
        assert shared.terminate() == 0
    finally:
        shared.kill()


def one(s3, **fields):
    return s3.source(uris=["s3://data/one.json"], **fields)


def set_variables(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


@contextlib.contextmanager
def serving(answer, tls=None):
    """`answer` takes a request and gives a status, headers and a body. `seen` has the requests."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            web.seen.append(self)
            status, headers, body = answer(self)
            with contextlib.suppress(ConnectionError):
                self.send_response_only(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, value)
                self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)

        do_HEAD = do_POST = do_GET

    with LoopbackServer(Handler, tls) as web:
        web.seen, web.port = [], web.server_port
        yield web


def passed_to(s3, request):
    """MinIO's answer to a request, which may be one to a proxy."""
    path = request.path.removeprefix(f"http://{request.headers['Host']}")
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", s3.port)) as connection:
        connection.request(request.command, path, request.body, dict(request.headers))
        answer = connection.getresponse()
        headers = {name: value for name, value in answer.getheaders() if name != "Transfer-Encoding"}
        return answer.status, headers, answer.read()


def test_the_documented_example_loads_samples_and_shows_no_key(server, s3):
    [source] = documented("s3.md", {"https://store.example.com": s3.url})
    assert loaded_ids(server, source) == [1, 2]
    assert [row["id"] for row in sampled(server, source)] == [1, 2]
    task = Task(server, spec_of("echoed", source)).succeed()
    assert server.get(task.path)["payload"]["spec"]["ioConfig"]["inputSource"] == source
    assert_hidden(task, SECRETS)


def test_prefixes_are_those_of_keys_and_give_each_object_once(server, s3):
    s3.put("2024-01/a.json", lines(events([1])), "sales")
    s3.put("2024-02.json.gz", gzip.compress(lines(events([2])).encode()), "sales")
    s3.put("2024-03/", "", "sales")
    s3.put("2024-04/empty.json.gz", "", "sales")
    s3.put("2024-05/a.csv", "no rows", "sales")
    [source] = documented("objects.md")
    rows = loaded(server, s3.source(**source), dimensions=["__file_path"])
    assert [row["__file_path"] for row in rows] == ["2024-01/a.json", "2024-02.json.gz"]
    overlapping = s3.source(prefixes=["s3://sales/2024-01/", "s3://sales"], objectGlob="2024-*/*.json")
    assert loaded_ids(server, overlapping) == [1]


def test_a_listing_passes_a_thousand_keys(server, s3):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: s3.put(f"many/{i:04} +.json", lines(events([i]))), range(1_005)))
    source = s3.source(prefixes=["s3://data/many/"], objectGlob="many/{000,099,100}? +.json")
    assert loaded_ids(server, source) == [*range(10), *range(990, 1_005)]


def test_odd_keys_load_in_each_form_with_their_system_fields(server, s3):
    keys = [
        f"odd/{name}.json" for name in ["a b", "a+b", "a%20b", "100%", "é/雪🙂", "q?x=1&y#z", "<'\t>;,:@~"]
    ]
    for number, key in enumerate(keys):
        s3.put(key, lines(events([number])))
    uris = ["s3://data/" + quote(key).replace("~", "%7E") for key in keys]
    fields = ["__file_uri", "__file_bucket", "__file_path"]
    for form in [
        {"prefixes": ["s3://data/odd/"]},
        {"uris": uris},
        {
            "uris": [
                "s3://data/" + key.replace("%", "%25").replace("?", "%3F").replace("#", "%23") for key in keys
            ]
        },
        {"objects": [{"bucket": "data", "path": key} for key in keys]},
    ]:
        rows = loaded(server, s3.source(systemFields=fields, **form), dimensions=fields)
        assert [[row[name] for name in fields] for row in rows] == [
            [uri, "data", key] for uri, key in zip(uris, keys, strict=True)
        ]


def is_signed(request):
    fields = dict(re.findall(r"(\w+)=([^,]+)", request.headers["Authorization"]))
    headers = {name: request.headers[name] for name in fields["SignedHeaders"].split(";")}
    again = AWSRequest(request.command, f"http://{headers['host']}{request.path}", headers)
    again.context["timestamp"] = headers["x-amz-date"]
    signer = S3SigV4Auth(Credentials(ACCESS_KEY, SECRET_KEY), "s3", fields["Credential"].split("/")[2])
    text = signer.string_to_sign(again, signer.canonical_request(again))
    return signer.signature(text, again) == fields["Signature"]


def test_keys_that_are_no_paths_are_asked_for_as_they_stand(server, s3):
    """MinIO cannot hold them, so a stand-in serves them."""
    keys = ["a//b", "a/../b", "./a", "/a", "a/", "a//"]
    bodies = {f"/data/{key}": lines(events([number])).encode() for number, key in enumerate(keys)}
    with serving(lambda asked: (200, {}, bodies[asked.path])) as web:
        source = s3.source(web.port, uris=[f"s3:/{path}" for path in bodies])
        assert loaded_ids(server, source) == list(range(len(keys)))
    assert [asked.path for asked in web.seen if not is_signed(asked)] == []


def test_a_bucket_is_named_in_the_host_if_the_spec_says_so(new_server, s3):
    new_server.start()
    with serving(lambda asked: passed_to(s3, asked)) as web:
        for client, host in [({"enablePathStyleAccess": False}, "data.localhost"), ({}, "localhost")]:
            source = s3.source(
                prefixes=["s3://data/one"],
                endpointConfig={"url": f"localhost:{web.port}"},
                clientConfig=client | {"protocol": "http"},
            )
            assert loaded_ids(new_server, source) == [1]
            assert web.seen[-1].headers["Host"] == f"{host}:{web.port}"


def test_parquet_loads(server, s3):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(events(range(50))), file, row_group_size=20)
    source = s3.source(uris=[s3.put("rows.parquet", file.getvalue())])
    assert loaded_ids(server, source, form="parquet") == list(range(50))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"uris": ["s3://data/one.json", "s3://data/none.json"]}, "s3://data/none.json: HTTP 404, NoSuchKey"),
        ({"uris": ["s3://absent/one.json"]}, "s3://absent/one.json: HTTP 404, NoSuchBucket"),
        ({"prefixes": ["s3://absent/a"]}, "s3://absent/a: HTTP 404, NoSuchBucket"),
        ({"uris": ["s3://data/a//b"]}, "s3://data/a//b: HTTP 400"),
    ],
)
def test_what_is_missing_is_named(server, s3, fields, words):
    assert words in failure(server, s3.source(**fields), SECRETS)


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({"accessKeyId": ACCESS_KEY, "secretAccessKey": "wrong-secret"}, "SignatureDoesNotMatch"),
        ({"accessKeyId": "wrong-key", "secretAccessKey": SECRET_KEY}, "InvalidAccessKeyId"),
        ({"accessKeyId": ACCESS_KEY, "secretAccessKey": "wrong-secret", "assumeRoleArn": ROLE}, "be assumed"),
        ({}, "neither the spec nor the server has credentials"),
    ],
)
def test_wrong_keys_fail_and_stay_hidden(server, s3, properties, words):
    assert words in failure(server, one(s3, properties=properties), [*SECRETS, "wrong-secret", "wrong-key"])


def test_a_public_bucket_needs_no_keys(server, s3):
    s3.client.create_bucket(Bucket="public")
    rule = {
        "Effect": "Allow",
        "Principal": "*",
        "Action": "s3:GetObject",
        "Resource": "arn:aws:s3:::public/*",
    }
    s3.client.put_bucket_policy(
        Bucket="public", Policy=json.dumps({"Version": "2012-10-17", "Statement": [rule]})
    )
    assert loaded_ids(server, s3.source(uris=[s3.put("a", lines(events([7])), "public")], properties={})) == [
        7
    ]


def test_the_allow_lists_hold(server, s3):
    keys = {"accessKeyId": ACCESS_KEY, "secretAccessKey": {"type": "environment", "variable": "HOME"}}
    assert "--input-variables" in refusal(server, one(s3, properties=keys))
    assert "--input-hosts" in refusal(server, one(s3, endpointConfig={"url": f"http://localhost:{s3.port}"}))
    assert "--input-hosts" in refusal(server, one(s3, proxyConfig={"host": "localhost", "port": s3.port}))


def test_a_role_is_assumed_once_and_signs_the_reads(server, s3):
    with serving(lambda asked: passed_to(s3, asked)) as web:
        source = one(s3, port=web.port)
        source["properties"] |= {"assumeRoleArn": ROLE, "assumeRoleExternalId": "partner-7"}
        assert loaded_ids(server, source) == [1]
    assuming, *reads = web.seen
    assert b"ExternalId=partner-7" in assuming.body
    assert quote(ROLE, safe="").encode() in assuming.body
    assert [asked.command for asked in reads] == ["HEAD", "GET"]
    assert not any(ACCESS_KEY in asked.headers["Authorization"] for asked in reads)


def session(s3):
    keys = s3.connect("sts").assume_role(RoleArn=ROLE, RoleSessionName="test")["Credentials"]
    return [keys[name] for name in ["AccessKeyId", "SecretAccessKey", "SessionToken"]]


def test_a_session_token_is_sent_and_hidden(server, s3):
    keys = session(s3)
    properties = dict(zip(["accessKeyId", "secretAccessKey", "sessionToken"], keys, strict=True))
    assert_hidden(Task(server, spec_of("session", one(s3, properties=properties))).succeed(), keys)


def test_a_proxy_carries_every_request_with_its_password(server, s3):
    password = "p@ss:w/rd 100%"
    expected = "Basic " + base64.b64encode(f"me:{password}".encode()).decode()

    def answer(asked):
        return passed_to(s3, asked) if asked.headers["Proxy-Authorization"] == expected else (407, {}, b"")

    with serving(answer) as web:
        proxy = {"host": "127.0.0.1", "port": web.port, "username": "me", "password": password}
        assert loaded_ids(server, one(s3, proxyConfig=proxy)) == [1]
        assert [asked.path for asked in web.seen] == [f"{s3.url}/data/one.json"] * 2
        assert "407" in failure(server, one(s3, proxyConfig=proxy | {"username": "you"}), [password])


def test_the_servers_flags_serve_a_bare_spec(new_server, s3):
    with serving(lambda asked: passed_to(s3, asked)) as web:
        keys = ["--s3-access-key", ACCESS_KEY, "--s3-secret-key", SECRET_KEY, "--s3-region", s3.region]
        new_server.start("--s3-endpoint", s3.url, "--s3-proxy", f"http://127.0.0.1:{web.port}", *keys)
        source = {"type": "s3", "uris": ["s3://data/one.json"], "properties": {"assumeRoleArn": ROLE}}
        assert loaded_ids(new_server, source) == [1]
    assert [asked.command for asked in web.seen] == ["POST", "HEAD", "GET"]
    assert new_server.terminate() == 0


def test_the_environment_serves_a_bare_spec_and_its_token_stays_home(new_server, s3, monkeypatch):
    keys = session(s3)
    names = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"]
    set_variables(monkeypatch, s3.environment() | dict(zip(names, keys, strict=True)))
    new_server.start()
    bare = {"type": "s3", "uris": ["s3://data/one.json"]}
    assert loaded_ids(new_server, bare) == [1]
    with serving(lambda asked: passed_to(s3, asked)) as web:
        for chosen in [
            {"endpointConfig": {"url": f"http://127.0.0.1:{web.port}"}},
            {"proxyConfig": {"host": "127.0.0.1", "port": web.port}},
        ]:
            assert "session token" in failure(new_server, bare | chosen, keys)
    assert web.seen == []
    assert new_server.terminate() == 0


def test_https_is_the_default_and_its_certificate_is_checked(server, new_server, s3, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    options = "req -x509 -newkey ed25519 -nodes -subj /CN=store -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [BUILD / "env/bin/openssl", *options.split(), "-keyout", key, "-out", certificate], check=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setenv("AWS_CA_BUNDLE", str(certificate))
    with serving(lambda asked: passed_to(s3, asked), tls) as web:
        source = one(s3, endpointConfig={"url": f"127.0.0.1:{web.port}"})
        assert "certificate" in failure(server, source)
        assert loaded_ids(new_server.start(), source) == [1]


def test_a_failed_listing_is_tried_again(server, s3):
    with serving(lambda asked: (503, {}, b"") if len(web.seen) < 3 else passed_to(s3, asked)) as web:
        assert loaded_ids(server, s3.source(web.port, prefixes=["s3://data/one"])) == [1]


def test_a_server_that_is_not_s3_is_not_an_empty_listing(server, s3):
    with serving(lambda _: (200, {}, b"<html></html>")) as web:
        assert "check the endpoint" in failure(server, s3.source(web.port, prefixes=["s3://data/"]))


def test_a_cut_read_yields_each_row_once(server, s3):
    with Relay(s3.port) as relay:
        relay.cut_after(100_000)
        assert loaded_ids(server, s3.source(relay.port, uris=["s3://data/long.json"])) == list(range(10_000))
        assert relay.cuts == 1


@pytest.mark.heavy  # It waits out every retry.
def test_a_store_that_dies_for_good_fails_the_task(server, s3):
    with Relay(s3.port) as relay:
        relay.cut_after(100_000, for_good=True)
        message = failure(server, s3.source(relay.port, uris=["s3://data/long.json"]), SECRETS)
    assert "s3://data/long.json" in message
    assert "tries failed" in message


def test_a_store_that_dies_in_a_listing_fails_the_task(server, s3):
    with Relay(s3.port) as relay:
        relay.cut_after(100, for_good=True)
        assert "tries failed" in failure(server, s3.source(relay.port, prefixes=["s3://data/"]), SECRETS)


def test_an_object_that_is_replaced_fails_the_task(server, s3):
    uri = s3.put("replaced.json", lines(events([1])))

    def answer(asked):
        if asked.command == "GET":
            s3.put("replaced.json", lines(events([2])))
        return passed_to(s3, asked)

    with serving(answer) as web:
        assert "has changed" in failure(server, s3.source(web.port, uris=[uri]))


def test_sigterm_ends_a_read_that_hangs(new_server, s3):
    reading, ended = threading.Event(), threading.Event()

    def answer(asked):
        if asked.command == "GET":
            reading.set()
            ended.wait(PATIENCE_SECONDS)
        return passed_to(s3, asked)

    with serving(answer) as web:
        Task(new_server.start(), spec_of("hung", one(s3, port=web.port)))
        assert reading.wait(PATIENCE_SECONDS)
        new_server.child.terminate()
        try:
            assert new_server.child.wait(PATIENCE_SECONDS / 3) == 0
        finally:
            ended.set()
