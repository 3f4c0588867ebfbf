"""The `local` catalog on a disk and on MinIO, and the properties that all catalogs take."""

import gzip
import shutil

import pytest
from pyiceberg.catalog.sql import SqlCatalog

from catalog_servers import IDS, documented_catalog, fill, table_source
from loading import assert_hidden, failure, loaded_ids, refusal, sampled, spec_of
from minio_server import ACCESS_KEY, SECRET_KEY, Minio
from relay import Relay
from store_front import Front
from task_queue import Task

PROVIDER = "druid.dynamic.config.provider"


@pytest.fixture(scope="module")
def versions(orders):
    """The texts of the metadata with one row, and with all."""
    locations = [orders.metadata.metadata_log[-1].metadata_file, orders.metadata_location]
    return [orders.io.new_input(location).open().read() for location in locations]


@pytest.fixture(scope="module")
def s3(tmp_path_factory, orders):
    with Minio(tmp_path_factory.mktemp("minio")) as started:
        access = {"s3.endpoint": started.url, "s3.region": started.region}
        access |= {"s3.access-key-id": ACCESS_KEY, "s3.secret-access-key": SECRET_KEY}
        catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse="s3://data/lake", **access)
        catalog.create_namespace("shop")
        fill(catalog.create_table("shop.orders", orders.schema()))
        yield started


@pytest.fixture
def unasked():
    """The port of a server that nothing may reach."""
    with Front(None, lambda asked: asked.answer_json(400, {})) as front:
        yield front.server_port
    assert front.paths == []


def local(path, properties=None, **fields):
    return table_source(
        {"type": "local", "warehousePath": str(path), "catalogProperties": properties}, **fields
    )


def laid_out(root, files, place="shop/orders"):
    shutil.rmtree(root, ignore_errors=True)
    (root / place / "metadata").mkdir(parents=True)
    for name, content in files.items():
        packed = gzip.compress(content) if ".gz" in name else content
        (root / place / "metadata" / name).write_bytes(packed)
    return root


def test_the_documented_example_loads(server, orders):
    root = orders.location().removeprefix("file://").removesuffix("/shop/orders")
    assert loaded_ids(server, documented_catalog("iceberg", {"/data/warehouse": root})) == IDS


def test_the_newest_version_is_read_whatever_the_hint_says(server, versions, tmp_path):
    old, new = versions
    hint, under_way = "version-hint.text", "12345678-0000-4000-8000-000000000000.metadata.json"
    for files in [
        {"v1.metadata.json": old, "v2.metadata.json": new, hint: b"2\n"},
        {"v1.metadata.json": old, "v2.gz.metadata.json": new, hint: b"1"},
        {"v9.metadata.json": old, "v10.metadata.json.gz": new, under_way: old},
        {"v8.metadata.json": old, "v9.metadata.json": new, hint: b"3"},
        {"v8.metadata.json": old, "v9.metadata.json": new, hint: b""},
        {f"v{i}.metadata.json": new if i == 40 else old for i in range(1, 41)} | {hint: b"1"},
        {"00001-a.metadata.json": old, "00001-b.metadata.json": old, "00002-c.gz.metadata.json": new},
    ]:
        rows = sampled(server, local(laid_out(tmp_path / "lake", files)))
        assert sorted(row["id"] for row in rows) == IDS, list(files)


def test_a_version_that_is_ambiguous_or_damaged_fails(server, versions, tmp_path):
    old, new = versions
    for names in [("00002-a", "00002-b"), ("00000-a", "00000-b", "00001-a"), ("v1", "00000-a")]:
        files = {f"{name}.metadata.json": new for name in names}
        assert "ambiguous" in failure(server, local(laid_out(tmp_path / "lake", files)))
    files = {"v1.metadata.json": old, "v2.metadata.json": new[:100]}
    assert "v2.metadata.json is not" in failure(server, local(laid_out(tmp_path / "lake", files)))


def test_namespaces_are_found_as_each_writer_lays_them_out(server, versions, tmp_path):
    for space, place in [("a.b", "a/b"), ("a.b", "a.b"), ("é +%20", "é +%20.db")]:
        root = laid_out(tmp_path / "lake", {"v1.metadata.json": versions[1]}, f"{place}/orders")
        assert len(sampled(server, local(f"file:{root}/", space=space))) == len(IDS)


def test_a_name_is_no_path_and_a_missing_table_is_named(server, versions, tmp_path):
    root = laid_out(tmp_path / "lake", {"v1.metadata.json": versions[1]})
    assert "not a path" in failure(server, local(root / "shop/orders", space=".."))
    assert "not a path" in failure(server, local(root, table="../shop/orders"))
    assert "shop.returns from the local catalog: there is no such" in failure(
        server, local(root, table="returns")
    )


def test_the_keys_of_the_catalog_read_the_metadata(server, s3):
    assert loaded_ids(server, local("s3://data/lake", store=s3.source())) == IDS
    with Relay(s3.port) as relay:
        keys = {"fs.s3a.access.key": ACCESS_KEY, "fs.s3a.secret.key": SECRET_KEY}
        properties = keys | {"fs.s3a.endpoint": f"http://127.0.0.1:{relay.port}"}
        source = local("s3a://data/lake", properties, store=s3.source())
        assert_hidden(Task(server, spec_of("orders", source)).succeed(), [SECRET_KEY])
        assert relay.sent > 0
        relay.cut_after(100)
        assert (loaded_ids(server, source), relay.cuts) == (IDS, 1)
    wrong = {"s3.access-key-id": ACCESS_KEY, "s3.secret-access-key": "not-the-secret"}
    source = local("s3://data/lake", wrong, store=s3.source())
    assert "SignatureDoesNotMatch" in failure(server, source, ["not-the-secret", SECRET_KEY])
    assert "no such table" in failure(server, local("s3://data/lake", table="returns", store=s3.source()))


def test_metadata_may_be_on_another_store_than_the_data(server, s3, tmp_path):
    keys = [one["Key"] for one in s3.client.list_objects_v2(Bucket="data")["Contents"]]
    newest = max(key for key in keys if key.endswith(".metadata.json"))
    files = {"v1.metadata.json": s3.client.get_object(Bucket="data", Key=newest)["Body"].read()}
    assert loaded_ids(server, local(laid_out(tmp_path / "lake", files), store=s3.source())) == IDS


def test_the_server_confines_what_a_catalog_names(new_server, monkeypatch, tmp_path, unasked):
    monkeypatch.setenv("HIDDEN", "a-hidden-value")
    server = new_server.start("--input-variables", "OPEN_*", "--input-hosts", "localhost")
    variable = {"type": "environment", "variable": "HIDDEN"}
    for properties in [
        {"token": variable},
        {PROVIDER: {"type": "environment", "variables": {"token": "HIDDEN"}}},
        {PROVIDER: {"type": "mapString", "config": {"token": variable}}},
    ]:
        assert "--input-variables" in refusal(server, local(tmp_path, properties))
    assert "masked" in refusal(server, local(tmp_path, {"token": "********"}))
    other = f"http://127.0.0.1:{unasked}"
    for catalog in [
        {"type": "local", "warehousePath": "s3://data", "catalogProperties": {"fs.s3a.endpoint": other}},
        {"type": "rest", "catalogUri": other},
        {
            "type": "rest",
            "catalogUri": f"http://localhost:{unasked}",
            "catalogProperties": {"oauth2-server-uri": other},
        },
        {"type": "glue", "catalogProperties": {"glue.endpoint": other}},
        {"type": "hive", "catalogUri": f"thrift://localhost:{unasked},thrift://127.0.0.1:{unasked}"},
    ]:
        assert "--input-hosts" in refusal(server, table_source(catalog))


def test_what_is_not_built_is_refused_by_name(server, unasked):
    uris = {"rest": f"http://127.0.0.1:{unasked}", "hive": f"thrift://127.0.0.1:{unasked}", "glue": None}
    for kind, name, value in [
        ("rest", "rest.auth.type", "google"),
        ("rest", "header.Host", "elsewhere"),
        ("rest", "header.X-Team", "one\r\nX-Other: two"),
        ("hive", "hive.metastore.use.SSL", "true"),
        ("hive", "metastore.client.socket.timeout", "soon"),
        ("hive", "hadoop.rpc.protection", "some"),
        ("glue", "glue.lakeformation-enabled", "true"),
    ]:
        properties = {name: value, "glue.endpoint": uris["rest"]}
        catalog = {"type": kind, "catalogUri": uris[kind], "catalogProperties": properties}
        assert f"catalogProperties.{name}" in refusal(server, table_source(catalog))
    for kind in ("rest", "hive"):
        catalog = {"type": kind, "catalogUri": uris[kind].replace("//", "//ada:her-password@")}
        assert "her-password" not in refusal(server, table_source(catalog))
