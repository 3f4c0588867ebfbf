"""Accounts for every record of the topic: stored once, rejected once with a reason, or overwritten.

It reads the topic itself and judges each record by itself. Of the run it takes only the overwrites.
"""

import base64
import json
import time
from collections import Counter, defaultdict

from confluent_kafka import Consumer, TopicPartition

from torture.tables import CHUNKS, MINUTE_MS, PARTITIONS, chunk_of
from torture.victim import PATIENCE_SECONDS, require


def read_topic(broker, topic):
    """Yields (partition, offset, value) from the start to the end of each partition."""
    consumer = Consumer(broker.client_settings() | {"group.id": "checker", "enable.partition.eof": True})
    consumer.assign([TopicPartition(topic, part, 0) for part in range(PARTITIONS)])
    unfinished = set(range(PARTITIONS))
    deadline = time.monotonic() + 2 * PATIENCE_SECONDS
    while unfinished:
        require(time.monotonic() < deadline, f"the checker cannot read partitions {unfinished} to their ends")
        for message in consumer.consume(10_000, 0.2):
            if not message.error():
                yield message.partition(), message.offset(), message.value()
            elif message.error().name() == "_PARTITION_EOF":
                unfinished.discard(message.partition())
    consumer.close()


class Topic:
    """Its good records by chunk, as the plain table's rows, and its bad ones with where they are."""

    def __init__(self, broker, name):
        self.good = defaultdict(list)
        self.bad = []
        for part, offset, value in read_topic(broker, name):
            try:
                record = json.loads(value.decode())
                self.good[chunk_of(record["ts"])].append(as_row(record))
            except (ValueError, KeyError, TypeError):
                self.bad.append((part, offset, value))
            else:
                require((record["part"], record["place"]) == (part, offset), f"Kafka has moved {record}")

    def __len__(self):
        return len(self.bad) + sum(map(len, self.good.values()))


def as_row(record):
    return tuple(record[name] for name in ("ts", "part", "tag", "place", "weight", "note"))


def rolled_up(sums):
    """Joins rows of (time, part, tag, records, first, last, weights) that share a minute, part and tag."""
    groups = defaultdict(list)
    for when, part, tag, *metrics in sums:
        groups[when, part, tag].append(metrics)
    for key, members in groups.items():
        records, firsts, lasts, weights = zip(*members, strict=True)
        yield (*key, sum(records), min(firsts), max(lasts), sum(weights))


def differences(what, wanted, found):
    wanted, found = Counter(wanted), Counter(found)
    for verdict, wrong in (("lost", wanted - found), ("doubled or made up", found - wanted)):
        if wrong:
            yield f"{what}: {wrong.total()} {verdict}, such as {min(wrong)}"


def last_overwrite(overwrites, found):
    """The last that is known to have landed, or a later one of unknown outcome whose rows are there."""
    parts = {row[1] for row in found}
    landed = [one for one in overwrites if one.landed or (one.landed is None and one.part in parts)]
    return landed[-1] if landed else None


def survivors(rows, overwrite, found):
    """`found` has (part, place) for the stored rows. They may choose each cut, within its bounds."""
    cuts = []
    for part in range(PARTITIONS):
        least, most = overwrite.cuts(part)
        first_kept = min((place for one_part, place in found if one_part == part), default=most)
        cuts.append(min(max(first_kept, least), most))
    return [row for row in rows if row[3] >= cuts[row[1]]]


def list_rejects(server, table):
    after = 0
    while page := server.get(table.route(f"rejects?limit=10000&after={after}")):
        yield from page
        after = page[-1]["id"]


def account(server, table, topic, overwrites):
    """Returns how many records met each fate, and what is wrong. `overwrites` has a list for each chunk."""
    fates, wrong = Counter(stored=0, rejected=0, overwritten=0), []
    for chunk in range(CHUNKS):
        found = list(map(tuple, table.scan(server, range(chunk, chunk + 1))))
        wanted = kept = topic.good[chunk]
        if overwrite := last_overwrite(overwrites[chunk], found):
            place = table.columns.index("first" if table.rolled_up else "place")
            kept = survivors(kept, overwrite, [(row[1], row[place]) for row in found])
            wanted = kept + list(map(as_row, overwrite.rows))
        fates.update(stored=len(kept), overwritten=len(topic.good[chunk]) - len(kept))
        if table.rolled_up:
            sums = ((t - t % MINUTE_MS, part, tag, 1, n, n, weight) for t, part, tag, n, weight, _ in wanted)
            wanted, found = rolled_up(sums), rolled_up(found)
        wrong += differences(f"{table.name}, rows of chunk {chunk}", wanted, found)

    rejects = list(list_rejects(server, table))
    found = [(one["partition"], one["offset"], base64.b64decode(one["rawBase64"])) for one in rejects]
    wrong += differences(f"{table.name}, rejects", topic.bad, found)
    wrong += [f"{table.name}: the reject {one} has no reason" for one in rejects if not one["reason"]]
    fates["rejected"] = len(topic.bad)
    return fates, wrong
