"""Runs tasks on the chunks that the stream is filling, one after another."""

import math
import time
from collections import Counter

from task_queue import INDEXER, inline
from torture.feed import make_record
from torture.overwrite import Overwrite
from torture.tables import PARTITIONS, interval
from torture.victim import PATIENCE_SECONDS, Gone, Violation, require

# Only every third chunk is ever replaced, so most records must be there to the end.
REPLACED_EVERY = 3


def index_task(schema, **io):
    return {
        "type": "index_parallel",
        "spec": {"dataSchema": schema, "ioConfig": {"dropExisting": True, **io}},
    }


def reindex_task(table, chunks):
    source = {"type": "druid", "dataSource": table.name, "interval": interval(chunks)}
    return index_task(table.schema(chunks, stored=True), inputSource=source)


def compact_task(table, chunks, shards):
    io = {"type": "compact", "inputSpec": {"type": "interval", "interval": interval(chunks)}}
    partitions = {"type": "hashed", "numShards": shards} if shards > 1 else {"type": "dynamic"}
    tuning = {"type": "index_parallel", "partitionsSpec": partitions}
    return {"type": "compact", "dataSource": table.name, "ioConfig": io, "tuningConfig": tuning}


class Rewriter:
    def __init__(self, server, feed, watchers, over):
        self.server, self.feed, self.watchers, self.over = server, feed, watchers, over
        self.number = 0
        self.outcomes = Counter()
        self.running = False

    def rewrite(self, chance):
        self.number += 1
        watcher = chance.choice(self.watchers)
        chunk = self.feed.busy_chunk(chance)
        chunks = range(chunk, chunk + 1)
        if chunk % REPLACED_EVERY == 0 and chance.random() < 0.7:
            self.outcomes["overwrite", self.replace(chance, watcher, chunks)] += 1
        elif chance.random() < 0.5:
            self.outcomes["reindex", self.run(reindex_task(watcher.table, chunks))] += 1
        else:
            self.outcomes["compact", self.run(compact_task(watcher.table, chunks, chance.randint(1, 3)))] += 1

    def replace(self, chance, watcher, chunks):
        rows = [
            make_record(chance, chunks[0], -self.number, place) for place in range(chance.randint(1, 100))
        ]
        overwrite = Overwrite(self.number, rows, list(watcher.stored), [math.inf] * PARTITIONS)
        watcher.overwrites[chunks[0]].append(overwrite)
        schema = watcher.table.schema(chunks)
        status = self.run(index_task(schema, inputSource=inline(rows), inputFormat={"type": "json"}))
        overwrite.sent_at_end = list(self.feed.ends)
        if status == "FAILED":
            # A commit whose sync failed is still in the catalog's log. Until a later commit is written over
            # it, a restart finds it, and the task has then succeeded after all.
            commits = watcher.commits
            while watcher.commits < commits + 3:
                if self.over.wait(0.2):
                    return status
            status = self.ending()
        if status != "UNKNOWN":
            overwrite.note_outcome(landed=status == "SUCCESS")
        return status

    def run(self, spec):
        self.running = True
        try:
            upsets = self.server.upsets()
            response = self.server.request("POST", f"{INDEXER}/task", spec | {"id": f"task_{self.number}"})
            require(response.ok or self.server.upsets() != upsets, f"a task was refused: {response.text}")
        except Gone:
            pass
        status = self.ending()
        self.running = False
        return status

    def ending(self):
        """UNKNOWN if the task was never stored, or a jump of the clock had it forgotten."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.1)
            try:
                response = self.server.request("GET", f"{INDEXER}/task/task_{self.number}/status")
            except Gone:
                if self.over.is_set():
                    raise
                continue
            status = "UNKNOWN" if response.status_code == 404 else response.json()["status"]["status"]
            if status != "RUNNING":
                return status
        raise Violation(f"task_{self.number} has not ended in {PATIENCE_SECONDS} s")
