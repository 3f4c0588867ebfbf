"""The file through which preload.c is given its faults, and counts those that fired."""

import ctypes
import mmap

from processes import BUILD

LIBRARY = BUILD / "torture/preload.so"
WRITE, SYNC = 1, 2
SEGMENT, CATALOG = 1, 2


class Control(ctypes.Structure):
    _fields_ = [
        (name, ctypes.c_int64)
        for name in (
            "calls",  # Which calls are struck: WRITE, SYNC or both.
            "files",  # And on which files.
            "passes",  # How many such calls pass first.
            "strikes",  # How many are then struck.
            "kills",  # Whether a strike is a SIGKILL, and not an error.
            "full",  # Whether files may grow only by `room`.
            "room",  # In bytes.
            "disk_fired",  # How many calls were struck or found no room.
            "clock_shift",  # In seconds.
            "clock_reads",  # How often the time of day was read.
        )
    ]

    @classmethod
    def create(cls, path):
        path.write_bytes(bytes(ctypes.sizeof(cls)))
        with path.open("r+b") as file:
            return cls.from_buffer(mmap.mmap(file.fileno(), 0))

    def strike(self, calls, files, passes, strikes=1, kills=False):
        self.calls, self.files, self.passes, self.kills = calls, files, passes, kills
        self.strikes = strikes

    def fill(self, room):
        self.room = room
        self.full = True

    def spare(self):
        self.calls = self.strikes = self.kills = 0
