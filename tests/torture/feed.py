"""Makes the records from a seed, produces them, and remembers what it has sent."""

import json
import random
import threading
from array import array
from bisect import bisect_left
from contextlib import contextmanager

from stream import HOUR_MS, START_MS
from torture.tables import CHUNKS, PARTITIONS
from torture.victim import PATIENCE_SECONDS, require

# Most records go to one of a few chunks, which move on by one after so many records, round and round.
BUSY_CHUNKS = 3
RECORDS_A_STEP = 2000
STRAY_SHARE = 0.001
BAD_SHARE = 0.01
PRODUCER_SETTINGS = {"linger.ms": 20, "topic.metadata.refresh.interval.ms": 1000}


def make_record(chance, chunk, part, place):
    """The weight is random, so a sum of weights tells which records were summed."""
    return {
        "ts": START_MS + chunk * HOUR_MS + chance.randrange(HOUR_MS),
        "part": part,
        "place": place,
        "weight": chance.getrandbits(40),
        "tag": chance.choice(["red", "green", "blue", "grün"]),
        "note": f"/shop/{chance.choice(['cart', 'item', 'search'])}?visit={chance.getrandbits(32):x}",
    }


def spoil(chance, record):
    text = json.dumps(record).encode()
    timeless = {name: value for name, value in record.items() if name != "ts"}
    wrong_times = (json.dumps(one).encode() for one in (timeless, timeless | {"ts": "noon"}))
    return chance.choice([text[: len(text) // 2], b"\xff\x00" + text[-20:], *wrong_times])


class Lane:
    """The good records of one partition in one chunk. It only grows, so any thread may read it."""

    def __init__(self):
        self.places = array("q")
        self.running_weights = array("q", [0])

    def add(self, record):
        self.running_weights.append(self.running_weights[-1] + record["weight"])
        self.places.append(record["place"])

    def count_before(self, place):
        return bisect_left(self.places, place)

    def summary(self, start, end):
        """Of its records from `start` up to `end`, as `tables.SUMMING` has it. None for no record."""
        if start >= end:
            return None
        weights = self.running_weights[end] - self.running_weights[start]
        return end - start, self.places[start], self.places[end - 1], weights


class Feed:
    """A record's `part` is its partition, and its `place` is its offset."""

    def __init__(self, broker, topic, seed):
        broker.create_topic(topic, PARTITIONS)
        self.broker, self.topic = broker, topic
        self.chance = random.Random(f"{seed} records")
        self.producer = broker.producer(**PRODUCER_SETTINGS)
        self.sending = threading.Lock()
        self.lanes = {(chunk, part): Lane() for chunk in range(CHUNKS) for part in range(PARTITIONS)}
        self.ends = [0] * PARTITIONS
        self.failures = []

    def busy_chunk(self, chance):
        return (sum(self.ends) // RECORDS_A_STEP + chance.randrange(BUSY_CHUNKS)) % CHUNKS

    def send(self, count, stray_share=STRAY_SHARE):
        with self.sending:
            for _ in range(count):
                self.send_one(self.chance, stray_share)
            self.producer.poll(0)

    def send_one(self, chance, stray_share):
        part = chance.randrange(PARTITIONS)
        chunk = chance.randrange(CHUNKS) if chance.random() < stray_share else self.busy_chunk(chance)
        record = make_record(chance, chunk, part, self.ends[part])
        if chance.random() < BAD_SHARE:
            value = spoil(chance, record)
        else:
            value = json.dumps(record)
            self.lanes[chunk, part].add(record)
        self.ends[part] += 1
        self.producer.produce(self.topic, value, partition=part, on_delivery=self.note_delivery)

    @contextmanager
    def paused(self):
        """For a restart of the broker, which can stall a producer for minutes. It is not what is tested."""
        with self.sending:
            self.flush()
            yield
            self.producer = self.broker.producer(**PRODUCER_SETTINGS)

    def note_delivery(self, error, _):
        if error:
            self.failures.append(error)

    def flush(self):
        waiting = self.producer.flush(PATIENCE_SECONDS)
        require(not waiting and not self.failures, f"the broker took too few records: {self.failures[:3]}")
