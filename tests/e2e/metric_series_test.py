"""Which series /metrics has, when they start and end, and what the manual says of them."""

import os
import re
import resource
import shutil
import time
from pathlib import Path

import pytest

from catalog_file import opened_catalog
from processes import ROOT, eventually
from stream import START_MS, row
from task_queue import INDEXER, HeldFile, Task, index_spec, inline

MANUAL = (ROOT / "docs/metrics.md").read_text()
LOOKUP = "/druid/coordinator/v1/lookups/config/hot/fruit"
FRUIT = {"version": "v1", "lookupExtractorFactory": {"type": "map", "map": {"1": "fig"}}}


def samples(server):
    return [sample for family in server.metric_families() for sample in family.samples]


def series(server):
    return {(sample.name, *sample.labels.items()) for sample in samples(server)}


def load(server, table, rows):
    return Task(server, index_spec(table, inline(rows)))


def delete(server, table):
    server.call("DELETE", f"{INDEXER}/datasources/{table}")
    Task(server, {"type": "kill", "dataSource": table, "interval": "1970/2100"}).succeed()


def test_the_manual_lists_just_the_metrics_and_labels_that_are_served(server, stream):
    stream.ingest(range(1))
    assert server.request("POST", LOOKUP, FRUIT).status_code == 202
    section = MANUAL.split("\n## Every metric\n")[1].split("\n## ")[0]
    listed = {
        f"freshet_{name}": re.findall(r"\w+", labels)
        for names, labels in re.findall(r"(?m)^\| (`.*?) \|(.*?)\|", section)
        for name in re.findall(r"\w+", names)
    }
    assert listed == {
        family.name + "_total" * (family.type == "counter"): list(family.samples[0].labels)
        for family in server.metric_families()
    }

    subjects = {"supervisor": "A supervisor", "datasource": "A datasource", "lookup": "A lookup"}
    counted = dict.fromkeys(["The server", *subjects.values()], 0)
    for sample in samples(server):
        if "partition" not in sample.labels:
            counted[next((subjects[name] for name in subjects if name in sample.labels), "The server")] += 1
    assert counted == {name: int(count) for name, count in re.findall(r"(?m)^\| ([\w ]+) \| (\d+)", MANUAL)}


def test_every_series_is_there_at_zero_before_its_first_event(server, stream):
    stream.submit()
    stream.await_offsets([0])
    counters = [one for one in samples(server) if re.search(r"(?<!cpu_seconds)_(total|bucket)$", one.name)]
    assert {one.value for one in counters} == {0}
    before = series(server)

    stream.send([row(1), "{broken", '{"ts": "never"}', None])
    stream.await_offsets([4])
    stream.await_ids([1])
    assert server.request("POST", "/druid/v2", {"queryType": "unknown"}).status_code == 400
    server.post(f"/freshet/v1/tables/{stream.name}/rejects/replay")
    server.call("DELETE", f"/freshet/v1/tables/{stream.name}/rejects")
    load(server, stream.name, [row(2, hour=1)]).succeed()
    stream.suspend()
    stream.post("resume")
    stream.await_offsets([4])
    assert series(server) == before


def test_a_deleted_datasource_leaves_no_series(server, stream):
    before = series(server)
    stream.send([row(1), "{broken"])
    stream.submit()
    stream.await_offsets([2])
    with HeldFile([row(2)]) as file:
        for table in (stream.name, "never_loaded"):
            task = Task(server, index_spec(table, file.source))
            eventually(lambda table=table: server.metric("freshet_batch_tasks", datasource=table) == 1)
            server.post(f"{task.path}/shutdown")
            assert task.ending()[0] == "FAILED"
    assert server.metric("freshet_batch_tasks_ended_total", datasource=stream.name, outcome="failed") == 1
    assert server.request("POST", LOOKUP, FRUIT).status_code == 202

    stream.post("terminate")
    eventually(lambda: stream.running_tasks() == [])
    assert [one for one in samples(server) if "supervisor" in one.labels] == []
    assert server.metric("freshet_rejects", datasource=stream.name) == 1
    delete(server, stream.name)
    assert server.request("DELETE", LOOKUP).status_code == 202
    assert series(server) == before
    assert server.metric("freshet_batch_failures_total") == 2
    server.restart()
    assert series(server) == before


def test_the_newest_row_is_one_that_queries_see_and_not_of_the_future(server, stream):
    def newest():
        return server.metric("freshet_newest_row_timestamp_seconds", datasource=stream.name)

    stream.submit()
    assert newest() == 0
    stream.send([row(250, hour=1), row(500), row(1, hour=24 * 365 * 70)])
    stream.await_offsets([3])
    assert newest() == START_MS / 1000 + 3600.25
    server.post(f"{INDEXER}/datasources/{stream.name}/markUnused", {"interval": "2024-03-05T11/PT1H"})
    assert newest() == START_MS / 1000 + 0.5


def test_the_figures_of_the_process_and_the_disk_are_the_systems(new_server):
    before = time.time()
    server = new_server.start()
    assert before - 0.001 <= server.metric("freshet_process_start_time_seconds") <= time.time()
    process = Path(f"/proc/{server.child.pid}")
    resident = int(re.search(r"VmRSS:\s+(\d+) kB", (process / "status").read_text())[1]) * 1024
    assert server.metric("freshet_process_resident_memory_bytes") == pytest.approx(resident, rel=0.2)
    eventually(lambda: server.metric("freshet_process_open_fds") == len(os.listdir(process / "fd")))
    limit, _ = resource.prlimit(server.child.pid, resource.RLIMIT_NOFILE)
    assert server.metric("freshet_process_max_fds") == limit

    def cpu_seconds():
        return sum(map(int, (process / "stat").read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    assert cpu_seconds() <= server.metric("freshet_process_cpu_seconds_total") <= cpu_seconds() + 0.03
    disk = shutil.disk_usage(server.data)
    assert server.metric("freshet_disk_size_bytes") == disk.total
    assert server.metric("freshet_disk_free_bytes") == pytest.approx(disk.free, rel=0.1)


def test_datasources_with_a_long_history_take_turns_to_have_it_measured(server):
    for table in "ab":
        load(server, table, [row(1)]).succeed()
    assert server.terminate() == 0
    # Each gets 6,000 merged-away segments of 10 bytes, which its snapshot still needs.
    with opened_catalog(server.data) as catalog:
        catalog.executescript("""
            CREATE TEMP TABLE old AS
              WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000)
              SELECT s.* FROM segments s JOIN n ON datasource = iif(i % 2, 'a', 'b');
            UPDATE old SET version = rowid, bytes = 10;
            INSERT INTO segments SELECT * FROM old;
            INSERT INTO entries
              SELECT NULL, datasource, version, chunk_start, chunk_end, 0, 1, 1000, 0 FROM old;
        """)
    server.start()
    assert [server.metric("freshet_snapshot_retained_bytes") for _ in range(3)] == [60_000, 120_000, 120_000]
