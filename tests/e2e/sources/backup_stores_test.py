"""Backups in MinIO, fake-gcs-server and Azurite, also when they are slow or cut off."""

import base64
import contextlib
import hashlib
import itertools
import json
import random
import shutil
import subprocess
import threading

import pytest

from azurite import KEYS, Azurite, key_of
from backups import assert_no_server_starts, copied, ids_in, listed, load, refusal, restored, succeed
from clouds_test import service_account
from fake_gcs import FakeGcs
from minio_server import ACCESS_KEY, SECRET_KEY, Minio
from processes import PATIENCE_SECONDS, eventually
from relay import Relay
from server import FRESHET, Server
from store_front import Front, key_and_certificate
from stream import row
from task_queue import Task, index_spec, lines

PART_BYTES = 8 << 20
PREFIX = "nightly copies/é/"
numbers = itertools.count()
each_store = pytest.mark.parametrize("store", ["s3", "gs", "azure"], indirect=True)
in_s3 = pytest.mark.parametrize("store", ["s3"], indirect=True)


class Valve(Relay):
    """Requests stall once `hold_after` bytes of them have passed, until `opened`. One byte may be changed."""

    def __init__(self, target):
        self.asked, self.hold_after, self.change_at = 0, None, None
        self.holding, self.opened = threading.Event(), threading.Event()
        super().__init__(target)

    def __exit__(self, *problem):
        self.opened.set()
        super().__exit__(*problem)

    def ask(self, client, target):
        with contextlib.suppress(OSError):
            while piece := bytearray(client.recv(1 << 20)):
                with self.counting:
                    start, self.asked = self.asked, self.asked + len(piece)
                if self.change_at is not None and start <= self.change_at < start + len(piece):
                    piece[self.change_at - start] ^= 1
                if self.hold_after is not None and self.asked > self.hold_after:
                    self.holding.set()
                    self.opened.wait(PATIENCE_SECONDS)
                target.sendall(piece)
        target.close()


class Store:
    """A new target, behind a valve. `flags` name a settings file that leads there."""

    def __init__(self, scheme, emulator, valve, folder):
        self.emulator, self.valve, self.file = emulator, valve, folder / "freshet.toml"
        self.bucket = f"bucket-{next(numbers)}"
        self.url = f"{scheme}://{self.bucket}/{PREFIX}"
        self.flags = ["--config", self.file]
        if scheme == "s3":
            emulator.client.create_bucket(Bucket=self.bucket)
        else:
            emulator.create(self.bucket)
        self.configure()

    def configure(self, s3_key=SECRET_KEY, azure_key=KEYS["freshet"]):
        endpoint = f"http://127.0.0.1:{self.valve.port}"
        settings = {
            "memory": "2GiB",
            "s3-endpoint": endpoint,
            "s3-path-style": "true",
            "s3-access-key": ACCESS_KEY,
            "s3-secret-key": s3_key,
            "google-endpoint": endpoint,
            "google-credentials": "anonymous",
            "azure-endpoint": f"{endpoint}/freshet",
            "azure-account": "freshet",
            "azure-key": azure_key,
        }
        self.file.write_text("".join(f'{name} = "{value}"\n' for name, value in settings.items()))

    def words(self, command, data):
        return [command, self.url, "--data-dir", data, *self.flags]

    def has_parts_of(self, file):
        """For S3 alone."""
        key = f"{PREFIX}files/{hashlib.sha256(file.read_bytes()).hexdigest()}"
        return "Uploads" in self.emulator.client.list_multipart_uploads(Bucket=self.bucket, Prefix=key)

    @contextlib.contextmanager
    def held(self, words, after):
        """A command that has stalled after so many bytes of requests."""
        self.valve.hold_after = self.valve.asked + after
        with subprocess.Popen([FRESHET, *words]) as child:
            try:
                assert self.valve.holding.wait(PATIENCE_SECONDS)
                yield child
            finally:
                child.kill()
                child.wait()
                self.valve.opened.set()


@pytest.fixture(scope="module")
def emulators(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        kinds = {"s3": Minio, "gs": FakeGcs, "azure": Azurite}
        yield {name: stack.enter_context(kind(tmp_path_factory.mktemp(name))) for name, kind in kinds.items()}


@pytest.fixture
def store(request, emulators, tmp_path):
    with Valve(emulators[request.param].port) as valve:
        yield Store(request.param, emulators[request.param], valve, tmp_path)


@pytest.fixture(scope="module")
def large_folder(tmp_path_factory):
    noise = random.Random(1)
    rows = [row(number, text=base64.b64encode(noise.randbytes(75_000)).decode()) for number in range(240)]
    source = tmp_path_factory.mktemp("input") / "rows.json"
    source.write_text(lines(rows))
    server = Server(tmp_path_factory.mktemp("large")).start("--input-folders", source.parent)
    try:
        Task(
            server, index_spec("large", {"type": "local", "files": [str(source)]}, dimensions=["text"])
        ).succeed()
        assert server.terminate() == 0
    finally:
        server.kill()
    [file] = server.segment_files()
    assert file.stat().st_size > 2 * PART_BYTES
    return server.data


@pytest.fixture
def large(large_folder, new_server):
    """A server whose one segment file takes three parts."""
    shutil.copytree(large_folder, new_server.data)
    return new_server.start()


@each_store
def test_a_store_gets_only_new_files_keeps_the_last_and_gives_them_back(large, store, tmp_path):
    backup = store.words("backup", large.data)
    assert copied(*backup) == 2
    load(large, range(10))
    before = store.valve.asked
    assert copied(*backup) == 2
    assert store.valve.asked - before < 1 << 20
    load(large, range(10, 20), hour=1)
    assert copied(*backup, "--keep", 2) == 2
    assert listed(store.url, *store.flags) == {2: "complete", 3: "complete"}

    store.valve.cut_after(PART_BYTES)
    with restored(store.url, tmp_path / "again", "--backup", 2, *store.flags) as again:
        assert ids_in(again) == list(range(10))
        assert ids_in(again, "large") == list(range(240))
    assert store.valve.cuts == 1


@each_store
def test_a_backup_that_is_killed_amid_a_file_leaves_nothing_in_the_way(large, store, tmp_path):
    backup = store.words("backup", large.data)
    [file] = large.segment_files()
    with store.held(backup, after=PART_BYTES * 3 // 2):
        assert file.stat().st_nlink == 2
        assert not isinstance(store.emulator, Minio) or store.has_parts_of(file)
        assert "another backup" in refusal("backup", tmp_path / "other", "--data-dir", large.data)
    eventually(lambda: file.stat().st_nlink == 1)
    assert listed(store.url, *store.flags) == {}
    succeed(*backup)
    succeed(*store.words("restore", tmp_path / "again"))


@each_store
def test_bytes_that_change_on_their_way_make_no_backup(large, store):
    store.valve.change_at = PART_BYTES // 2
    assert "no backup was made" in refusal(*store.words("backup", large.data))
    assert listed(store.url, *store.flags) == {}
    if isinstance(store.emulator, Minio):
        assert not store.has_parts_of(*large.segment_files())


@in_s3
def test_a_slow_backup_outlasts_the_deletion_of_its_files_and_a_restart(server, store, tmp_path):
    load(server, range(10))
    files = server.segment_files()
    with store.held(store.words("backup", server.data), after=0) as backup:
        server.call("DELETE", "/druid/coordinator/v1/datasources/rows")
        Task(server, {"type": "kill", "dataSource": "rows", "interval": "2000/2100"}).succeed()
        eventually(lambda: not files & server.segment_files())
        server.restart()
        load(server, range(10, 20))
        store.valve.opened.set()
        assert backup.wait(PATIENCE_SECONDS) == 0
    with restored(store.url, tmp_path / "again", *store.flags) as again:
        assert ids_in(again) == list(range(10))


@in_s3
def test_no_server_starts_on_a_killed_restore_which_can_be_run_again(large, store, tmp_path):
    succeed(*store.words("backup", large.data))
    before = store.valve.asked
    succeed(*store.words("restore", tmp_path / "whole"))
    restore = store.words("restore", tmp_path / "data again")
    with store.held(restore, after=store.valve.asked - before - 200):  # The last request is held.
        eventually(lambda: (tmp_path / "data again/catalog.db").exists())
    assert_no_server_starts(tmp_path / "data again")
    assert copied(*restore) == 1
    assert [path.name for path in (tmp_path / "data again/segments").iterdir()] == [
        path.name for path in large.segment_files()
    ]


@pytest.mark.parametrize("store", ["s3", "azure"], indirect=True)
def test_a_wrong_key_or_bucket_is_named_and_no_secret_is_shown(server, store):
    assert "no-such" in refusal(
        "backup", store.url.replace("bucket", "no-such"), "--data-dir", server.data, *store.flags
    )
    store.configure(s3_key="the-wrong-key", azure_key=key_of("the-wrong-key"))
    message = refusal(*store.words("backup", server.data))
    assert "403" in message
    assert "the-wrong-key" not in message
    assert key_of("the-wrong-key") not in message


def test_a_google_service_account_asks_for_the_right_to_write_only_when_it_writes(server, tmp_path):
    scopes = set()

    def noting(asked):
        claims = json.loads(base64.urlsafe_b64decode(asked.headers["Authorization"].split(".")[1] + "=="))
        scopes.add((asked.command, claims["scope"].rpartition(".")[2]))
        if asked.command == "GET":
            return asked.answer_json(200, {})
        return asked.answer_json(403, {"error": {"message": "It may not create objects"}})

    key, _ = key_and_certificate(tmp_path / "key")
    with Front(None, noting) as front:
        flags = ["--google-endpoint", front.url, "--google-credentials", service_account(key, front.url)]
        assert "may not create" in refusal("backup", "gs://bucket", "--data-dir", server.data, *flags)
    assert scopes == {("GET", "read_only"), ("POST", "read_write")}
