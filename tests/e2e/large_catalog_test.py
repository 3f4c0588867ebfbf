"""A catalog that is loaded behind the start."""

import subprocess

import pytest

from processes import PATIENCE_SECONDS
from task_queue import Task, index_spec, inline

HOURS = 1000
HOUR_MS = 3_600_000


@pytest.fixture
def stopped(server):
    """A segment for each hour. Only that of hour 500 has the column `rare`."""
    rows = [{"ts": hour * HOUR_MS, "id": hour} for hour in range(HOURS)]
    rare = rows.pop(500) | {"rare": "a needle"}
    Task(server, index_spec("t", inline(rows))).succeed()
    Task(server, index_spec("t", inline([rare]), dimensions=["rare"])).succeed()
    assert server.terminate() == 0
    return server


def test_sql_knows_every_column_and_row_from_the_start(stopped):
    query = "SELECT COUNT(*) AS n, SUM(id) AS ids, COUNT(rare) AS rare FROM t"
    found = stopped.start().post("/druid/v2/sql", {"query": query})
    assert found == [{"n": HOURS, "ids": sum(range(HOURS)), "rare": 1}]


def test_damage_that_is_found_behind_the_start_stops_the_server_by_name(stopped):
    catalog = stopped.data / "catalog.db"
    bound = b"a needle"[::-1]  # As the segment's summary has it.
    assert bound in catalog.read_bytes()
    catalog.write_bytes(catalog.read_bytes().replace(bound, b"a noodle"[::-1]))
    ended = subprocess.run(stopped.command(), capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert ended.returncode == 1
    assert f"{catalog} is damaged: the page at byte" in ended.stderr
