"""The torture run's checks can fail: each is shown a planted bug."""

import itertools
import random
import signal

import pytest

from server import SUPERVISORS
from torture.checker import Topic, account
from torture.tables import CHUNKS
from torture.traffic import Traffic
from torture.usage import judge
from torture.victim import Victim, Violation

numbers = itertools.count()


@pytest.fixture
def traffic(broker, tmp_path):
    server = Victim(tmp_path)
    try:
        traffic = Traffic(broker, server.start(), f"torture_{next(numbers)}", seed=1)
        traffic.begin()
        yield traffic
    finally:
        server.kill()


def complaints(traffic):
    """What the checker says of each table, a line each."""
    topic = Topic(traffic.broker, traffic.feed.topic)
    found = (account(traffic.server, one.table, topic, one.overwrites) for one in traffic.watchers)
    return [wrong for _, wrong in found]


def move_offsets(traffic, step):
    """Plants the bug: the stored offsets of one partition stop matching the stored rows."""
    traffic.tell_supervisors("suspend")
    offsets = {"0": traffic.feed.ends[0] + step}
    traffic.feed.send(200)
    traffic.feed.flush()
    partitions = {"type": "end", "stream": traffic.feed.topic, "partitionOffsetMap": offsets}
    for watcher in traffic.watchers:
        route = f"{SUPERVISORS}/{watcher.table.name}/resetOffsets"
        traffic.server.post(route, {"type": "kafka", "partitions": partitions})
    traffic.tell_supervisors("resume")
    traffic.catch_up()


@pytest.mark.parametrize(("step", "verdict"), [(1, ": 1 lost"), (-1, ": 1 doubled")])
def test_one_record_that_is_skipped_or_read_twice_is_found(traffic, step, verdict):
    assert complaints(traffic) == [[], []]
    move_offsets(traffic, step)
    plain, rolled_up = complaints(traffic)
    assert [verdict in line for line in plain] == [True]
    assert any(verdict in line for line in rolled_up)
    for watcher in traffic.watchers:
        with pytest.raises(Violation, match="partition 0: an answer"):
            watcher.check(watcher.grouped, range(CHUNKS))


def test_a_reject_that_vanishes_and_an_overwrite_that_is_not_owned_up_to_are_found(traffic):
    plain, rolled_up = traffic.watchers
    traffic.rewriter.number = 1
    assert traffic.rewriter.replace(random.Random(1), plain, range(1)) == "SUCCESS"
    traffic.server.stop(signal.SIGKILL)
    traffic.server.start()
    traffic.catch_up()
    (overwrite,) = plain.overwrites[0]
    overwrite.landed = None
    assert complaints(traffic) == [[], []]

    overwrite.landed = False
    (first,) = traffic.server.get(rolled_up.table.route("rejects?limit=1"))
    traffic.server.call("DELETE", rolled_up.table.route(f"rejects?through={first['id']}"))
    (lost, made_up), (reject,) = complaints(traffic)
    assert "chunk 0" in lost
    assert f"chunk 0: {len(overwrite.rows)} doubled or made up" in made_up
    assert "rejects: 1 lost" in reject


@pytest.mark.parametrize(
    ("mib_a_fault", "handles_a_fault", "growing"), [(0, 0, []), (0.1, 0, ["resident"]), (0, 0.2, ["file"])]
)
def test_a_leak_is_told_from_warming_up_and_from_spikes(mib_a_fault, handles_a_fault, growing):
    def figures(fault):
        busy = min(fault, 100) + (300 if fault % 10 == 0 else 0)
        return busy + fault * mib_a_fault, busy + fault * handles_a_fault

    _, wrong = judge([(3 * fault, figures(fault)) for fault in range(500)])
    assert [line.split()[0] for line in wrong] == growing
