"""Queries a table while the faults go on, and holds each answer against what was sent.

An answer must hold the first records of each partition, each once, less those that an overwrite replaced.
"""

from stream import START_MS
from torture.tables import CHUNKS, COMBINING, PARTITIONS, SUMMING, chunk_of
from torture.victim import require

# One commit may be noticed late, and a failed pipeline may finish another before it drops its live rows.
# The third is the new pipeline's, and by the fourth an answer has shown how far that has read.
COMMITS_UNTIL_STEADY = 4


def join(one, other):
    return one[0] + other[0], min(one[1], other[1]), max(one[2], other[2]), one[3] + other[3]


class Watcher:
    def __init__(self, server, table, feed):
        self.server, self.table, self.feed = server, table, feed
        self.overwrites = {chunk: [] for chunk in range(CHUNKS)}
        # By partition: the offsets that the server has said are on disk, and those that answers have reached.
        self.stored = [0] * PARTITIONS
        self.shown = [0] * PARTITIONS
        self.commits = 0
        self.upsets = None
        self.steady_from = 0
        self.answers = 0

    def look(self, chance):
        self.note_commits()
        chunk = self.feed.busy_chunk(chance)
        (kind,) = chance.choices(["near", "whole", "scan"], [8, 1, 1])
        if kind == "scan":
            self.check(self.scanned, range(chunk, chunk + 1))
        else:
            near = range(max(chunk - 2, 0), min(chunk + 3, CHUNKS))
            self.check(self.grouped, near if kind == "near" else range(CHUNKS))

    def note_commits(self):
        stored = list(self.stored)
        for snapshot in self.server.get(self.table.route("snapshots")):
            for part, offset in snapshot["offsets"].get(self.feed.topic, {}).items():
                stored[int(part)] = max(stored[int(part)], offset)
        self.commits += stored != self.stored
        self.stored = stored

    def grouped(self, chunks):
        hour = {"type": "expression", "name": "chunk", "expression": f"(__time - {START_MS}) / 3600000"}
        query = self.table.query(
            "groupBy",
            chunks,
            granularity="all",
            virtualColumns=[hour | {"outputType": "LONG"}],
            dimensions=[{"dimension": name, "outputType": "LONG"} for name in ("chunk", "part")],
            aggregations=COMBINING if self.table.rolled_up else SUMMING,
            context={"resultAsArray": True},
        )
        return {(chunk, part): tuple(rest) for chunk, part, *rest in self.server.post("/druid/v2", query)}

    def scanned(self, chunks):
        lanes = {}
        for time, part, _, *rest in self.table.scan(self.server, chunks):
            one = tuple(rest) if self.table.rolled_up else (1, rest[0], rest[0], rest[1])
            lane = chunk_of(time), part
            lanes[lane] = join(lanes[lane], one) if lane in lanes else one
        return lanes

    def check(self, ask, chunks):
        """`ask` gives the summary of each (chunk, part). An overwrite's own rows have its part, below 0."""
        landed = {chunk: [one for one in self.overwrites[chunk] if one.landed] for chunk in chunks}
        lanes = ask(chunks)
        ends = self.least_ends()
        for (_, part), (_, _, last, _) in lanes.items():
            if part >= 0:
                ends[part] = max(ends[part], last + 1)
        for chunk in chunks:
            overwrite = self.check_overwrite(chunk, lanes, landed[chunk])
            for part, end in enumerate(ends):
                self.check_lane(chunk, part, lanes.pop((chunk, part), None), end, overwrite)
        require(not lanes, f"{self.table.name} holds rows that nobody sent: {lanes}")
        self.shown = ends
        self.answers += 1

    def least_ends(self):
        """Stored rows never go. Live ones may, but only after a kill or a failed write."""
        if (upsets := self.server.upsets()) != self.upsets or self.server.doomed:
            self.upsets, self.steady_from = upsets, self.commits + COMMITS_UNTIL_STEADY
        steady = self.commits >= self.steady_from
        return list(map(max, self.stored, self.shown) if steady else self.stored)

    def check_overwrite(self, chunk, lanes, landed):
        """Returns the overwrite whose rows the chunk shows, if any."""
        shown = next((one for one in self.overwrites[chunk] if (chunk, one.part) in lanes), None)
        where = f"{self.table.name}, chunk {chunk}"
        if landed:
            require(shown and shown.number >= landed[-1].number, f"{where} has lost {landed[-1]}")
        if shown:
            found = lanes.pop((chunk, shown.part))
            require(found == shown.summary(), f"{where} has {found} of {shown}, not {shown.summary()}")
            shown.note_outcome(landed=True)
        return shown

    def check_lane(self, chunk, part, found, end, overwrite):
        lane = self.feed.lanes[chunk, part]
        start, stop = 0, lane.count_before(end)
        if overwrite:
            least, most = (lane.count_before(cut) for cut in overwrite.cuts(part))
            start = min(max(lane.count_before(found[1]) if found else stop, least), most)
        wanted = lane.summary(start, stop)
        require(
            found == wanted,
            f"{self.table.name}, chunk {chunk}, partition {part}: an answer up to offset {end} has "
            f"(records, first, last, weights) = {found}, not {wanted}. Its overwrite: {overwrite}",
        )
        if overwrite:
            overwrite.narrow(part, lane.places[start - 1] if start else None, found and found[1])
