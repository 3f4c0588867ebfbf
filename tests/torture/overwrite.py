"""What is known of a task that replaces a chunk while the stream goes on."""

import math
from dataclasses import dataclass, field

from torture.victim import require


@dataclass
class Overwrite:
    """In each partition it replaces the chunk's records before some offset, the cut, and leaves the rest."""

    number: int
    rows: list = field(repr=False)
    # By partition. What was stored when it was sent must go, and what was sent after its end must stay.
    least_cuts: list
    most_cuts: list
    # None until the task's status or an answer tells.
    landed: bool | None = None
    sent_at_end: list | None = None

    @property
    def part(self):
        return -self.number

    def summary(self):
        return len(self.rows), 0, len(self.rows) - 1, sum(row["weight"] for row in self.rows)

    def cuts(self, part):
        sent = self.sent_at_end[part] if self.sent_at_end else math.inf
        return self.least_cuts[part], min(self.most_cuts[part], sent)

    def narrow(self, part, last_replaced, first_kept):
        """Later answers must agree with one that showed this."""
        if last_replaced is not None:
            self.least_cuts[part] = max(self.least_cuts[part], last_replaced + 1)
        if first_kept is not None:
            self.most_cuts[part] = min(self.most_cuts[part], first_kept)

    def note_outcome(self, landed):
        require(self.landed in (None, landed), f"the task of {self} has failed, yet its rows were seen")
        self.landed = landed
