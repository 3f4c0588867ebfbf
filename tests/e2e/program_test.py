"""The command line, the data folder and /metrics."""

import json
import re
import subprocess

import pytest

from processes import PATIENCE_SECONDS, eventually
from server import FRESHET


def run(command):
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)


def test_help_names_the_flags():
    done = run([FRESHET, "serve", "--help"])
    assert done.returncode == 0
    assert {"--data-dir", "--listen", "--memory", "--config"} <= set(re.findall(r"--[a-z-]+", done.stdout))


def test_timed_waits_go_by_the_clock_that_is_never_set():
    """Where libstdc++ does not call this, a clock that is set back draws out the waits that are under way."""
    assert FRESHET.read_bytes().count(b"pthread_cond_clockwait") > 0


def test_the_flag_and_the_route_give_one_version(server):
    assert server.get("/status")["version"] in run([FRESHET, "--version"]).stdout
    assert server.get("/status/health") is True


@pytest.mark.parametrize("flag", ["--memory", "--persist-period", "--threads", "--config"])
def test_a_bad_value_is_refused_by_name(new_server, flag):
    done = run(new_server.command(flag, "plenty"))
    assert done.returncode > 0
    assert "plenty" in done.stderr


def test_a_config_file_gives_settings(server, stream, tmp_path):
    config = tmp_path / "freshet.toml"
    config.write_text('persist-period = "100ms"\n')
    server.restart("--config", config)
    stream.ingest(range(10))
    eventually(server.segment_files, seconds=30)


def test_a_second_server_on_the_folder_is_refused(server, stream):
    stream.ingest(range(10))
    done = run(server.command())
    assert done.returncode > 0
    assert str(server.data) in done.stderr
    stream.produce(range(10, 20))
    stream.await_ids(range(20))


def test_metrics_follow_the_naming_rules_of_prometheus(server, stream):
    stream.ingest(range(10))
    families = server.metric_families()
    declared = dict(re.findall(r"^# TYPE (\S+) (\S+)$", server.request("GET", "/metrics").text, re.MULTILINE))
    assert len(declared) == len(families)
    for name, kind in declared.items():
        assert re.fullmatch(r"freshet(_[a-z0-9]+)+", name)
        assert name.endswith("_total") == (kind == "counter"), name
        assert not re.search(r"_(ms|millis|milliseconds|kb|mb|count|sum|bucket)(_total)?$", name)
    assert [family.name for family in families if not family.documentation] == []


def test_metrics_count_what_happened(server, stream):
    messages = [json.dumps({"ts": 0, "id": 1}), json.dumps({"ts": 1, "id": 2}), "{broken"]
    stream.send(messages)
    stream.submit()
    stream.await_offsets([3])
    assert stream.ids(intervals=["1970/1971"]) == [1, 2]

    def metric(name, **labels):
        return server.metric(f"freshet_{name}", **labels)

    assert metric("ingested_rows_total", outcome="processed") == 2
    assert metric("ingested_rows_total") == 3
    assert metric("ingested_bytes_total") == sum(map(len, messages))
    eventually(lambda: metric("queries_total") == metric("query_duration_seconds_count") == 1)
    stream.suspend()
    assert metric("persists_total") == 1
    assert metric("handoffs_total") == 1
