"""Dropping, restoring and killing segments, by hand and by retention rules."""

import json
import time

import pytest

from processes import eventually
from task_queue import INDEXER, Task

COORDINATOR = "/druid/coordinator/v1"
SERVED = f"{COORDINATOR}/datasources/days"
STORED = f"{COORDINATOR}/metadata/datasources/days"
RULES = f"{COORDINATOR}/rules"
MARCH = "2024-03-01/2024-04-01"


def load(server, times, granularity="day", column="id"):
    """A row at each time, numbered from 1."""
    rows = [json.dumps({"ts": when, column: number}) for number, when in enumerate(times, 1)]
    schema = {
        "dataSource": "days",
        "timestampSpec": {"column": "ts", "format": "auto"},
        "dimensionsSpec": {"dimensions": [{"type": "long", "name": column}]},
        "granularitySpec": {"segmentGranularity": granularity, "rollup": False},
    }
    source = {"inputSource": {"type": "inline", "data": "\n".join(rows)}, "inputFormat": {"type": "json"}}
    io_config = {"type": "index_parallel", **source}
    Task(server, {"type": "index_parallel", "spec": {"dataSchema": schema, "ioConfig": io_config}}).succeed()


def kill(server, **fields):
    task = Task(server, {"type": "kill", "dataSource": "days", "interval": MARCH, **fields}).succeed()
    return server.get(f"{task.path}/reports")["killUnusedSegments"]["payload"]


def ids(server):
    scan = {"queryType": "scan", "dataSource": "days", "intervals": ["2000/2100"], "columns": ["id"]}
    return sorted(event["id"] for batch in server.post("/druid/v2", scan) for event in batch["events"])


def changed(server, method, path, body=None):
    answer = server.call(method, path, body)
    assert answer["segmentStateChanged"] == (answer["numChangedSegments"] > 0)
    return answer["numChangedSegments"]


def unused(server, parameters=""):
    return [one["dataSegment"]["identifier"] for one in server.get(f"{STORED}/unusedSegments?{parameters}")]


def post_rules(server, name, rules, **headers):
    response = server.request("POST", f"{RULES}/{name}", rules, headers=headers)
    assert (response.status_code, response.text) == (200, "")


@pytest.fixture
def days(server):
    """The ids of four segments: 1 to 4 March, each with one row whose id is its day."""
    load(server, [f"2024-03-0{day}T10:00Z" for day in (1, 2, 3, 4)])
    return server.get(f"{SERVED}/segments")


def test_a_drop_and_a_kill_hold_across_restarts_and_the_files_go(server, days):
    size = server.get(SERVED)["segments"]["size"]
    assert changed(server, "DELETE", SERVED) == 4
    server.kill()
    server.start("--snapshot-retention", "0")
    assert ids(server) == []
    assert server.get(f"{COORDINATOR}/datasources") == server.get("/druid/v2/datasources") == []
    assert server.get(f"{COORDINATOR}/metadata/datasources") == []
    assert server.get(f"{COORDINATOR}/metadata/datasources?includeUnused") == ["days"]
    assert server.metric("freshet_unused_bytes", datasource="days") == size

    assert changed(server, "POST", f"{INDEXER}/datasources/days") == 4
    server.restart()
    assert ids(server) == [1, 2, 3, 4]

    assert changed(server, "DELETE", f"{INDEXER}/datasources/days") == 4
    assert server.request("DELETE", f"{SERVED}/intervals/2024_2025").status_code == 200
    eventually(lambda: server.segment_files() == set())
    eventually(lambda: '"days"' not in server.request("GET", "/metrics").text)
    server.restart()
    assert changed(server, "POST", SERVED) == 0
    assert server.get(f"{COORDINATOR}/metadata/datasources?includeUnused") == []


def test_segments_are_picked_by_interval_version_or_id(server, days):
    second = server.get(f"{STORED}/segments/{days[1]}")["version"]
    for root in (SERVED, f"{INDEXER}/datasources/days"):
        for body, left in [
            ({"interval": "2024-03-01T01/2024-03-04T23"}, [1, 4]),
            ({"interval": MARCH, "versions": [second, "unknown"]}, [1, 3, 4]),
            ({"interval": MARCH, "versions": []}, [1, 2, 3, 4]),
            ({"segmentIds": [days[0], days[3]]}, [2, 3]),
        ]:
            assert changed(server, "POST", f"{root}/markUnused", body) == 4 - len(left)
            assert ids(server) == left
            assert changed(server, "POST", f"{root}/markUsed", body) == 4 - len(left)
        assert [changed(server, "DELETE", f"{root}/segments/{days[2]}") for _ in range(2)] == [1, 0]
        assert server.request("GET", f"{STORED}/segments/{days[2]}").status_code == 404
        assert server.get(f"{STORED}/segments/{days[2]}?includeUnused=true")["identifier"] == days[2]
        assert changed(server, "POST", f"{root}/segments/{days[2]}") == 1

    assert server.get(f"{SERVED}/intervals/2024-03-02_2024-03-04T12") == days[1:3]
    assert [one["count"] for one in server.get(f"{SERVED}/intervals/2024-03-02_P1D?simple").values()] == [1]
    changed(server, "DELETE", SERVED)
    assert unused(server, f"limit=2&lastSegmentId={days[0]}") == days[1:3]
    assert unused(server, "interval=2024-03-02_P2D&sortOrder=desc") == [days[2], days[1]]


def test_a_wrong_request_drops_nothing(server, days):
    for method, path, body, named in [
        ("POST", "/markUnused", {}, "either interval"),
        ("POST", "/markUnused", {"interval": MARCH, "segmentIds": days}, "not both"),
        ("POST", "/markUnused", {"segmentIds": days, "versions": []}, "versions"),
        ("POST", "/markUnused", {"interval": "March"}, "March"),
        ("POST", "/markUsed", {"segmentIds": [days[0] + "_1"]}, "no segment"),
        ("DELETE", "/segments/nonsense", None, "nonsense"),
        ("DELETE", "/intervals/March", None, "March"),
        ("DELETE", "?interval=2024_2025", None, "markUnused"),
        ("DELETE", "?kill=true", None, "interval"),
    ]:
        response = server.request(method, SERVED + path, body)
        assert (response.status_code, named in response.text) == (400, True), response.text
    other_chunk = days[0].replace("2024-03-01", "2024-02-01")
    assert changed(server, "POST", f"{SERVED}/markUnused", {"segmentIds": [other_chunk]}) == 0
    assert ids(server) == [1, 2, 3, 4]


def test_a_kill_task_takes_only_what_its_fields_pick(server, days):
    changed(server, "POST", f"{SERVED}/markUnused", {"interval": "2024-03-01/P3D"})
    assert kill(server, maxUsedStatusLastUpdatedTime="2024-01-01")["numSegmentsKilled"] == 0
    assert kill(server, versions=[days[1].split("_")[-1]])["numSegmentsKilled"] == 1
    assert unused(server) == [days[0], days[2]]
    assert kill(server, limit=1)["numSegmentsKilled"] == 1
    assert ids(server) == [4]
    report = kill(server, markAsUnused=True)
    assert (report["numSegmentsMarkedAsUnused"], report["numSegmentsKilled"]) == (1, 2)
    assert ids(server) == unused(server) == []


def test_a_segment_that_shows_in_two_parts_is_listed_once(server):
    load(server, ["2024-03-01T01:00Z", "2024-03-01T05:00Z", "2024-03-01T09:00Z"])
    load(server, ["2024-03-01T05:30Z"], granularity="hour", column="other")
    assert len(server.get(f"{SERVED}/segments")) == server.metric("freshet_segments") == 2
    columns = server.get(f"/druid/v2/datasources/days?full&interval={MARCH}")
    assert [one["dimensions"] for one in columns.values()] == [["id"], ["other"], ["id"]]
    assert changed(server, "DELETE", SERVED) == 2


def test_rules_apply_at_once_and_are_kept_with_their_history(server, days):
    keep = {"type": "loadByInterval", "interval": "2024-03-02/P2D", "tieredReplicants": {"hot": 0}}
    post_rules(server, "days", [keep], **{"X-Druid-Author": "ops", "X-Druid-Comment": "two days"})
    assert ids(server) == [1, 2, 3, 4]
    post_rules(server, "_default", [{"type": "dropForever"}])
    assert ids(server) == [2, 3]
    post_rules(server, "_default", [])

    server.kill()
    server.start()
    assert ids(server) == [2, 3]
    (echoed,) = server.get(f"{RULES}/days")
    assert server.get(RULES) == {"_default": [], "days": [echoed]}
    (change,) = server.get(f"{RULES}/days/history")
    assert change["auditInfo"] == {"author": "ops", "comment": "two days", "ip": "127.0.0.1"}
    assert json.loads(change["payload"]) == [echoed]
    assert [one["key"] for one in server.get(f"{RULES}/history")] == ["days", "_default", "_default"]
    assert [one["payload"] for one in server.get(f"{RULES}/history?count=1")] == ["[]"]
    assert server.get(f"{RULES}/history?interval=2000_2001") == []


def test_rules_and_the_automatic_kill_see_to_later_rows(new_server):
    server = new_server.start("--rules-period", "50ms", "--kill-unused-after", "1h")
    post_rules(server, "days", [{"type": "dropBeforeByPeriod", "period": "P7D"}])
    assert [one["type"] for one in server.get(f"{RULES}/days?full")] == ["dropBeforeByPeriod", "loadForever"]
    load(server, ["2001-03-01", int(time.time() * 1000)])
    eventually(lambda: ids(server) == [2])
    server.restart("--rules-period", "50ms", "--kill-unused-after", "1h")
    assert len(unused(server)) == 1
    server.restart("--rules-period", "50ms", "--kill-unused-after", "100ms")
    eventually(lambda: unused(server) == [])
    assert ids(server) == [2]


def test_a_drop_takes_live_rows_and_the_stream_goes_on(server, stream):
    server.restart("--persist-period", "1h")
    served = f"{COORDINATOR}/datasources/{stream.name}"
    stream.ingest(range(100))
    assert changed(server, "DELETE", served) == 1
    assert stream.ids() == []
    stream.produce(range(100, 200))
    stream.await_ids(range(100, 200))

    server.kill()
    server.start("--persist-period", "1h")
    stream.await_ids(range(100, 200))
    assert changed(server, "POST", served) == 1
    stream.await_ids(range(200))

    stream.produce([200], hour=1)
    stream.await_ids(range(201))
    post_rules(server, stream.name, [{"type": "dropByInterval", "interval": "2024-03-05T10/PT1H"}])
    assert stream.ids() == [200]
