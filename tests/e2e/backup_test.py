"""Backups to a folder, and restores from one."""

import hashlib
import os
import resource
import shutil
import socket

import pytest

import exactly_once_test as busy
import lookups_test as lookups
from backups import (
    assert_no_server_starts,
    copied,
    ids_in,
    listed,
    load,
    manifest,
    objects,
    refusal,
    restored,
    rewrite_manifest,
    run,
    succeed,
)
from catalog_file import ask_catalog
from processes import ROOT, eventually
from server import Server
from task_queue import Task

GOLDEN = ROOT / "tests/golden"


@pytest.fixture
def target(tmp_path):
    return tmp_path / "target"


@pytest.fixture
def data(tmp_path):
    """A data folder with eight segment files, and no supervisor."""
    folder = shutil.copytree(GOLDEN / "v1", tmp_path / "stopped")
    ask_catalog(folder, "DELETE FROM specs")
    return folder


def flip_byte(path, place=40):
    changed = bytearray(path.read_bytes())
    changed[place] ^= 1
    path.write_bytes(changed)


def segments_of(data):
    return {path.name: path.read_bytes() for path in data.glob("segments/*")}


def test_a_backup_under_load_restores_and_catches_up_with_each_row_once(server, stream, target, tmp_path):
    def has_moved_on(before):
        """Files have been made, merged and deleted since."""
        return before - server.segment_files() and server.segment_files() - before

    backups, rejects = 3, 60
    stream.grow(busy.PARTITIONS)
    server.restart(*busy.BUSY, "--snapshot-retention", "0ms")
    stream.send([b"!" * 100_000] * rejects)  # So the catalog is copied in several steps, between commits.
    stream.submit()
    with busy.load(stream) as produced:
        for _ in range(backups):
            files = eventually(server.segment_files)
            eventually(lambda files=files: has_moved_on(files))
            succeed("backup", "--data-dir", server.data, target)
    everything = range(produced.result())
    stream.produce(range(len(everything), len(everything) + 100))
    everything = range(len(everything) + 100)
    stream.await_ids(everything)
    assert server.terminate() == 0

    stored = []
    for number in range(1, backups + 1):
        stream.server = again = Server(tmp_path / f"restored-{number}")
        succeed("restore", target, "--backup", number, "--data-dir", again.data)
        named = {name for (name,) in ask_catalog(again.data, "SELECT file FROM segments")}
        assert named == set(segments_of(again.data))
        [(records,)] = ask_catalog(again.data, "SELECT sum(next) FROM offsets")
        stored.append(records)
        try:
            again.start()
            stream.await_ids(everything)
            assert again.metric("freshet_records_read_total") == len(everything) + rejects - records
            assert again.metric("freshet_rejects") == rejects
        finally:
            again.kill()
    assert 0 < stored[0] < stored[-1] < len(everything) + rejects


def test_later_backups_send_only_new_files_and_each_can_be_restored(server, target, tmp_path):
    backup = ["backup", "--data-dir", server.data, target]
    load(server, range(10))
    load(server, range(10, 20), hour=1)
    assert copied(*backup) == 3
    first = {path: path.stat().st_ino for path in target.glob("files/*")}
    load(server, range(20, 30), hour=2)
    assert copied(*backup) == 2  # A segment file and the catalog.
    assert first.items() < {path: path.stat().st_ino for path in target.glob("files/*")}.items()

    assert listed(target) == {1: "complete", 2: "complete"}
    with restored(target, tmp_path / "newest") as again:
        assert ids_in(again) == list(range(30))
    with restored(target, tmp_path / "earlier", "--backup", 1) as again:
        assert ids_in(again) == list(range(20))
    assert "no backup 3" in refusal("restore", target, "--backup", 3, "--data-dir", tmp_path / "none")
    assert [path.name for path in (server.data / "frozen").iterdir()] == ["gate"]
    for path in [*target.rglob("*"), *(tmp_path / "newest/data").rglob("*")]:
        assert path.is_dir() or path.stat().st_mode & 0o077 == 0


def test_a_killed_servers_folder_is_backed_up_with_its_log_and_its_lookups(server, target, tmp_path):
    source = tmp_path / "names.csv"
    source.write_text("a,Ann\n")
    lookups.put(server, lookups.a_file(source.as_uri()))
    eventually(lambda: any(path.read_bytes().count(b"Ann") for path in server.data.glob("lookups/*")))
    load(server, range(10))
    succeed("backup", "--data-dir", server.data, target)
    server.kill()
    server.child = None
    assert (server.data / "catalog.db-wal").stat().st_size > 0
    succeed("backup", "--data-dir", server.data, target)

    source.unlink()
    for number in (1, 2):
        with restored(target, tmp_path / str(number), "--backup", number) as again:
            assert ids_in(again) == list(range(10))
            eventually(lambda: lookups.entries(again) == {"a": "Ann"})


def test_keep_removes_older_backups_and_just_the_files_that_only_they_need(data, target):
    backup = ["backup", "--data-dir", data, target]
    succeed(*backup)
    gone = "1700000000020.seg"
    ask_catalog(
        data, f"DELETE FROM entries WHERE segment IN (SELECT version FROM segments WHERE file = '{gone}')"
    )
    ask_catalog(data, f"DELETE FROM segments WHERE file = '{gone}'")
    foreign = {target / "files/notes.txt", target / "backups/notes.txt"}
    leftovers = {target / "files" / ("0" * 64), target / f"files/{'0' * 64}.{'0' * 36}.part"}
    for path in foreign | leftovers:
        path.write_text("not of any backup")
    succeed(*backup, "--keep", 2)
    assert objects(target, 1)[f"segments/{gone}"].exists()

    assert "removed 1 older" in succeed(*backup, "--keep", 2)
    assert listed(target) == {2: "complete", 3: "complete"}
    assert f"segments/{gone}" not in objects(target, 3)
    kept = {*objects(target, 2).values(), *objects(target, 3).values(), *target.glob("backups/*.jsonl")}
    assert set(target.glob("*/*")) == kept | foreign
    assert "--keep" in refusal(*backup, "--keep", 0, status=2)


def test_the_target_of_another_data_folder_is_refused(data, target, tmp_path):
    succeed("backup", "--data-dir", data, target)
    other = shutil.copytree(GOLDEN / "v1", tmp_path / "other")
    assert "another data folder" in refusal("backup", "--data-dir", other, target, "--keep", 1)
    assert listed(target) == {1: "complete"}


def test_a_restored_folder_that_goes_on_may_give_a_name_to_other_bytes(new_server, target, tmp_path):
    """Two folders go on from one backup. The second's new file gets the name and size of the first's."""
    server = new_server.start()
    load(server, [1])
    succeed("backup", "--data-dir", server.data, target)
    load(server, [2], hour=1)
    succeed("backup", "--data-dir", server.data, target)
    theirs = max(server.segment_files())
    with restored(target, tmp_path / "fork", "--backup", 1) as fork:
        load(fork, [3], hour=1)
        assert fork.terminate() == 0
    ours = max(fork.segment_files()).rename(fork.data / "segments" / theirs.name)
    ask_catalog(
        fork.data,
        f"UPDATE segments SET file = '{theirs.name}' WHERE version = (SELECT max(version) FROM segments)",
    )
    assert ours.stat().st_size == theirs.stat().st_size
    shutil.copystat(theirs, ours)

    assert copied("backup", "--data-dir", fork.data, target) == 2
    for number, ids in [(2, [1, 2]), (3, [1, 3])]:
        with restored(target, tmp_path / str(number), "--backup", number) as again:
            assert ids_in(again) == ids


def test_damage_in_the_data_folder_is_named_and_not_copied(data, target):
    changed, missing = sorted(data.glob("segments/*"))[:2]
    flip_byte(changed)
    missing.unlink()
    message = refusal("backup", "--data-dir", data, target)
    assert f"segments/{changed.name}:" in message
    assert f"segments/{missing.name}:" in message
    assert "frozen" not in message
    flip_byte(data / "catalog.db", 0)
    assert "catalog.db:" in refusal("backup", "--data-dir", data, target)
    assert not target.exists()


def test_a_backup_that_cannot_write_leaves_the_earlier_one_and_no_part(server, target):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    load(server, range(10))
    succeed("backup", "--data-dir", server.data, target)
    load(server, range(10, 20))
    assert "File too large" in refusal("backup", "--data-dir", server.data, target, preexec_fn=small_files)
    assert listed(target) == {1: "complete"}
    assert list(target.glob("*/*.part")) == []


def test_restore_names_all_damage_and_goes_on_once_it_is_mended(data, target, tmp_path):
    succeed("backup", "--data-dir", data, target)
    damaged = dict(list(objects(target, 1).items())[1:4])
    changed, cut, missing = damaged.values()
    flip_byte(changed)
    os.truncate(cut, 100)
    missing.unlink()
    assert listed(target) == {1: "2 missing or cut"}

    restore = ["restore", target, "--data-dir", tmp_path / "new"]
    faults = refusal(*restore).splitlines()[1:]
    for fault, path, words in zip(faults, damaged, ["checksum", "100 bytes", "missing"], strict=True):
        assert path in fault
        assert words in fault
    assert_no_server_starts(tmp_path / "new")
    assert "has not finished" in refusal("backup", "--data-dir", tmp_path / "new", target)

    changed.unlink()
    assert copied("backup", "--data-dir", data, target) == 3
    assert copied(*restore, "--backup", 1) == 3
    assert segments_of(tmp_path / "new") == segments_of(data)


def test_skip_damaged_restores_the_rest_but_needs_the_catalog(server, target, tmp_path):
    load(server, range(5), table="lost")
    [lost] = server.segment_files()
    load(server, range(10))
    succeed("backup", "--data-dir", server.data, target)
    flip_byte(objects(target, 1)[f"segments/{lost.name}"])
    with restored(target, tmp_path / "rest", "--skip-damaged") as again:
        assert ids_in(again) == list(range(10))
        assert lost.name in again.request("POST", "/druid/v2/sql", {"query": "SELECT id FROM lost"}).text
        assert lost.name in refusal("backup", "--data-dir", again.data, tmp_path / "later")
        Task(
            again, {"type": "kill", "dataSource": "lost", "interval": "2000/2100", "markAsUnused": True}
        ).succeed()
        succeed("backup", "--data-dir", again.data, tmp_path / "later")

    flip_byte(objects(target, 1)["catalog.db"], -1)
    assert "catalog.db:" in refusal("restore", target, "--data-dir", tmp_path / "none", "--skip-damaged")
    assert_no_server_starts(tmp_path / "none")


def test_a_damaged_manifest_is_never_passed_over_in_silence(data, target, tmp_path):
    for _ in range(2):
        succeed("backup", "--data-dir", data, target)
    flip_byte(target / "backups/2.jsonl", 200)
    message = refusal("restore", target, "--data-dir", tmp_path / "new")
    assert "2.jsonl" in message
    assert "--backup" in message
    assert not (tmp_path / "new").exists()
    assert "2.jsonl" in run("backup", "--data-dir", data, target, "--keep", 2).stderr
    assert listed(target) == {1: "complete", 2: "unreadable", 3: "complete"}


@pytest.mark.parametrize(
    ("place", "change", "words"),
    [
        (2, {"path": "../outside"}, "no such file"),
        (2, {"path": "segments/../../1.seg"}, "no such file"),
        (2, {"path": "segments/1.seg\n"}, "no such file"),
        (2, {"path": "restore-unfinished"}, "no such file"),
        (2, {"path": "catalog.db"}, "twice"),
        (2, {"sha256": "../backups/1.jsonl"}, "not a checksum"),
        (2, {"size": -1}, "size"),
        (1, {"path": "segments/1.seg"}, "no catalog.db"),
        (0, {"format": 2}, "newer Freshet"),
    ],
)
def test_a_manifest_is_not_trusted(target, tmp_path, place, change, words):
    shutil.copytree(GOLDEN / "backup-v1", target)
    lines = manifest(target, 1)
    lines[place] |= change
    rewrite_manifest(target, 1, lines)
    assert words in refusal("restore", target, "--data-dir", tmp_path / "new")
    assert list(tmp_path.iterdir()) == [target]


def test_the_names_in_a_catalog_are_not_trusted(data, target, tmp_path):
    shutil.copytree(GOLDEN / "backup-v1", target)
    ask_catalog(data, "UPDATE segments SET file = '../../stopped/segments/' || file")
    lines = manifest(target, 1)
    catalog = (data / "catalog.db").read_bytes()
    lines[1] |= {"size": len(catalog), "sha256": hashlib.sha256(catalog).hexdigest()}
    (target / "files" / lines[1]["sha256"]).write_bytes(catalog)
    rewrite_manifest(target, 1, lines)
    assert "the manifest lacks" in refusal(
        "restore", target, "--data-dir", tmp_path / "new", "--skip-damaged"
    )
    assert_no_server_starts(tmp_path / "new")


def test_the_golden_backup_is_restored(tmp_path):
    (tmp_path / "lost+found").mkdir()
    succeed("restore", GOLDEN / "backup-v1", "--data-dir", tmp_path)
    assert segments_of(tmp_path) == segments_of(GOLDEN / "v1")
    offsets = ask_catalog(tmp_path, "SELECT supervisor, next FROM offsets ORDER BY 1")
    assert offsets == [("kinds", 160), ("totals", 4300)]
    [lookup] = tmp_path.glob("lookups/*")
    assert b"Ann" in lookup.read_bytes()
    assert (tmp_path / "backup-id").read_text().strip() == manifest(GOLDEN / "backup-v1", 1)[0]["folder"]


def test_wrong_places_are_refused_by_name(data, target, tmp_path):
    before = segments_of(data)
    assert "not empty" in refusal("restore", GOLDEN / "backup-v1", "--data-dir", data)
    assert segments_of(data) == before
    assert "holds no backup" in refusal("restore", target, "--data-dir", tmp_path / "new")
    assert "no data folder" in refusal("backup", "--data-dir", tmp_path / "new", target)
    assert list(tmp_path.iterdir()) == [data]
    with socket.create_server(("127.0.0.1", 0)) as own:
        host = f"127.0.0.1:{own.getsockname()[1]}"
        stores = ["--s3-endpoint", f"http://{host}", "--s3-path-style", "true", "--s3-access-key", "a"]
        stores += ["--s3-secret-key", "b", "--azure-endpoint", f"http://{host}", "--azure-account", "own"]
        stores += ["--azure-key", "a2V5"]
        for place, words in [
            (data / "copies", "within the data folder"),
            (data, "within the data folder"),
            (f"ftp://{host}/path", "ftp://"),
            (f"hdfs://{host}/path", "hdfs://"),
            ("s3:/bucket", "s3://"),
            ("s3://key:hidden@bucket/path", "--config"),
            ("azure://container/path?sig=hidden", "--config"),
            ("~/copies", "no ~"),
        ]:
            message = refusal("backup", "--data-dir", data, place, *stores, status=2, cwd=tmp_path)
            assert words in message
            assert "hidden" not in message


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_only_the_folders_owner_may_back_it_up(data, target):
    os.chown(data / "catalog.db", 4321, 4321)
    assert "sudo -u '#4321'" in refusal("backup", "--data-dir", data, target)
    assert not (data / "frozen").exists()
