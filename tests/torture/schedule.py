"""Deals the faults, in shuffled rounds that each have every kind which is allowed then."""

import random
import time
from collections import Counter, defaultdict

from torture.faults import Faults
from torture.usage import measure
from torture.victim import require

# The parts of a run in which the server is not killed, so that a leak can show.
SPARED = [(0.15, 0.4), (0.6, 0.95)]
ROUNDS_A_BROKER_RESTART = 12
ATTEMPTS = 5
PROGRESS_SECONDS = 30


class Schedule:
    def __init__(self, traffic, seed, seconds, journal):
        self.traffic, self.seconds, self.journal = traffic, seconds, journal
        self.chance = random.Random(f"{seed} faults")
        self.faults = Faults(traffic, self.chance)
        self.fired = Counter()
        # By stretch of SPARED: (seconds, figures).
        self.samples = defaultdict(list)
        self.began = time.monotonic()
        self.next_progress = 0

    def elapsed(self):
        return time.monotonic() - self.began

    def stretch(self):
        share = self.elapsed() / self.seconds
        return next((one for one in SPARED if one[0] <= share < one[1]), None)

    def run(self):
        """The first round is whole, however long it takes, so that every kind fires."""
        faults = self.faults
        for name, fault in self.shuffled(faults.mild | faults.deadly | faults.costly):
            require(any(self.inflict(name, fault) for _ in range(ATTEMPTS)), f"no {name} would fire")
        rounds = 0
        while self.elapsed() < self.seconds:
            rounds += 1
            # This also ends the pauses before a restart, which have doubled with each failed write.
            self.traffic.tell_supervisors("suspend")
            self.traffic.tell_supervisors("resume")
            costly = faults.costly if rounds % ROUNDS_A_BROKER_RESTART == 0 else {}
            for name, fault in self.shuffled(faults.mild | faults.deadly | costly):
                stretch = self.stretch()
                if self.elapsed() >= self.seconds or (stretch and name in faults.deadly):
                    continue
                self.inflict(name, fault)
                if stretch:
                    self.samples[stretch].append((self.elapsed(), measure(self.traffic.server.child.pid)))

    def shuffled(self, faults):
        return self.chance.sample(list(faults.items()), len(faults))

    def inflict(self, name, fault):
        began = self.elapsed()
        fired = fault()
        self.traffic.await_commits()
        self.fired[name] += fired
        memory, handles = measure(self.traffic.server.child.pid)
        usage = f"{memory:.0f} MiB, {handles} handles"
        print(
            f"{began:.1f} s: {name}{'' if fired else ' did not fire'}; {usage}", file=self.journal, flush=True
        )
        if self.elapsed() >= self.next_progress:
            self.next_progress = self.elapsed() + PROGRESS_SECONDS
            answers = sum(watcher.answers for watcher in self.traffic.watchers)
            records, tasks = sum(self.traffic.feed.ends), self.traffic.rewriter.number
            work = f"{records} records, {answers} answers, {tasks} tasks"
            print(f"{self.elapsed():5.0f} s: {self.fired.total()} faults, {work}; {usage}", flush=True)
        return fired
