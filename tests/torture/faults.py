"""The faults. Each is done to a healthy server, is undone, and returns whether it was seen to fire."""

import signal

from torture.control import CATALOG, SEGMENT, SYNC, WRITE
from torture.victim import PATIENCE_SECONDS

# How long a fault that is set waits for a call to strike.
FIRING_SECONDS = 20
JUMP_SECONDS = [2, 90, 3600, 86_400, 30 * 86_400]


class Faults:
    def __init__(self, traffic, chance):
        self.traffic, self.chance = traffic, chance
        self.broker, self.server, self.control = traffic.broker, traffic.server, traffic.server.control
        self.furthest_shift = 0
        # By name: those that leave the server's process alone, those that end it, and the costly one.
        self.mild = {
            "full disk": self.fill_disk,
            "failed segment write": lambda: self.fail(WRITE, SEGMENT),
            "failed segment sync": lambda: self.fail(SYNC, SEGMENT),
            "failed catalog write": lambda: self.fail(WRITE, CATALOG),
            "failed catalog sync": lambda: self.fail(SYNC, CATALOG),
            "clock forward": lambda: self.move_clock(forward=True),
            "clock back": lambda: self.move_clock(forward=False),
        }
        self.deadly = {
            "kill at any moment": self.kill_any_time,
            "kill in a segment write or sync": lambda: self.kill_in(WRITE | SYNC, SEGMENT),
            "kill in a catalog write": lambda: self.kill_in(WRITE, CATALOG),
            "kill in a catalog sync": lambda: self.kill_in(SYNC, CATALOG),
            "kill in a task": self.kill_in_task,
            "kill after a failed sync": self.kill_after_failed_sync,
            "kill on a full disk": lambda: self.fill_disk(then=self.kill),
        }
        self.costly = {"broker restart": self.restart_broker}

    def pause(self, most_seconds):
        self.traffic.within(self.chance.uniform(0, most_seconds))

    def await_firing(self, before):
        return self.traffic.within(FIRING_SECONDS, lambda: self.control.disk_fired > before, pause=0.01)

    def passes(self, calls, files):
        """A commit makes many writes to the catalog, and any of them may be the one."""
        return self.chance.randrange(60 if (calls, files) == (WRITE, CATALOG) else 4)

    def fail(self, calls, files):
        before = self.control.disk_fired
        self.control.strike(calls, files, self.passes(calls, files), self.chance.choice([1, 1, 2, 4]))
        fired = self.await_firing(before)
        self.pause(1)
        self.control.spare()
        return fired

    def fill_disk(self, then=lambda: None):
        before = self.control.disk_fired
        self.control.fill(room=self.chance.randrange(5000))
        fired = self.await_firing(before)
        self.pause(1.5)
        then()
        self.pause(1)
        self.control.full = False
        return fired

    def kill(self):
        self.server.stop(signal.SIGKILL)
        self.control.spare()
        self.server.start()

    def kill_any_time(self):
        self.pause(1)
        self.kill()
        return True

    def kill_in(self, calls, files, passes=None):
        """The server kills itself halfway through a write, or in place of a sync."""
        before = self.control.disk_fired
        self.server.doomed = True
        self.control.strike(calls, files, self.passes(calls, files) if passes is None else passes, kills=True)
        fired = self.await_firing(before)
        self.kill()
        return fired

    def kill_in_task(self):
        rewriter = self.traffic.rewriter
        self.traffic.within(FIRING_SECONDS, lambda: not rewriter.running, pause=0.01)
        began = self.traffic.within(FIRING_SECONDS, lambda: rewriter.running, pause=0.002)
        return self.kill_in(SYNC, SEGMENT | CATALOG, passes=self.chance.randrange(8)) and began

    def kill_after_failed_sync(self):
        """The server has taken a commit for failed, and the next start finds it in the catalog's log."""
        before = self.control.disk_fired
        self.control.strike(SYNC, CATALOG, self.passes(SYNC, CATALOG), strikes=1000)
        fired = self.await_firing(before)
        self.pause(0.2)
        self.kill()
        return fired

    def move_clock(self, forward):
        jump = self.chance.choice(JUMP_SECONDS)
        shift = self.furthest_shift + jump if forward else self.control.clock_shift - jump
        self.furthest_shift = max(self.furthest_shift, shift)
        self.control.clock_shift = shift
        # Ten, so that a read which was under way does not count.
        reads = self.control.clock_reads + 10
        return self.traffic.within(FIRING_SECONDS, lambda: self.control.clock_reads > reads)

    def restart_broker(self):
        with self.traffic.feed.paused():
            self.broker.child.send_signal(self.chance.choice([signal.SIGKILL, signal.SIGTERM]))
            self.broker.child.wait(PATIENCE_SECONDS)
            try:
                self.broker.start()
            except (AssertionError, RuntimeError):
                # On a busy machine Kafka can miss its own deadlines, which says nothing of the server.
                self.broker.kill()
                self.broker.start()
        return True
