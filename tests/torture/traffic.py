"""The work that goes on through the faults: a thread each to produce, to query and to run tasks."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from operator import gt

from server import SUPERVISORS
from torture.feed import Feed
from torture.rewriter import Rewriter
from torture.tables import TABLES
from torture.victim import PATIENCE_SECONDS, Gone, require
from torture.watcher import Watcher

FIRST_RECORDS = 5000


class Traffic:
    def __init__(self, broker, server, topic, seed):
        self.broker, self.server, self.seed = broker, server, seed
        self.over = threading.Event()
        self.feed = Feed(broker, topic, seed)
        self.watchers = [Watcher(server, table, self.feed) for table in TABLES]
        self.rewriter = Rewriter(server, self.feed, self.watchers, self.over)
        self.pool = ThreadPoolExecutor(3)
        self.threads = []

    def begin(self):
        """Gives each chunk of each table its first rows."""
        self.feed.send(FIRST_RECORDS, stray_share=1)
        for table in TABLES:
            self.server.post(SUPERVISORS, table.supervisor(self.broker, self.feed.topic))
        self.catch_up()

    def __enter__(self):
        self.repeat("records", 0.1, lambda _: self.feed.send(30))
        self.repeat("queries", 0.3, lambda chance: [watcher.look(chance) for watcher in self.watchers])
        self.repeat("tasks", 1, self.rewriter.rewrite)
        return self

    def __exit__(self, failure, *_):
        self.over.set()
        if not failure:
            threads, self.threads = self.threads, []
            for thread in threads:
                thread.result()

    def repeat(self, name, pause, step):
        def loop():
            chance = random.Random(f"{self.seed} {name}")
            while not self.over.wait(pause):
                with suppress(Gone):
                    step(chance)

        self.threads.append(self.pool.submit(loop))

    def within(self, seconds, condition=lambda: False, pause=0.05):
        """Waits for the condition, and says whether it came. It raises what a thread has raised."""
        deadline = time.monotonic() + seconds
        while not condition():
            for thread in self.threads:
                if thread.done():
                    thread.result()
            if time.monotonic() > deadline:
                return False
            time.sleep(pause)
        return True

    def await_commits(self):
        """Both streams must go on by themselves, and store records that are sent from now on."""
        ends = list(self.feed.ends)

        def behind():
            return [one.table.name for one in self.watchers if not all(map(gt, one.stored, ends))]

        stored = self.within(PATIENCE_SECONDS, lambda: not behind())
        require(stored, f"{behind()} did not pass the offsets {ends} in {PATIENCE_SECONDS} s")

    def tell_supervisors(self, order):
        for table in TABLES:
            self.server.post(f"{SUPERVISORS}/{table.name}/{order}")

    def catch_up(self):
        """Waits until both supervisors have read all that was sent."""
        self.feed.flush()
        ends = [{str(part): end for part, end in enumerate(self.feed.ends)}]
        for table in TABLES:

            def reached(table=table):
                tasks = self.server.get(f"{SUPERVISORS}/{table.name}/status")["payload"]["activeTasks"]
                return [task["currentOffsets"] for task in tasks] == ends

            require(
                self.within(PATIENCE_SECONDS, reached), f"{table.name} has not reached the offsets {ends}"
            )
