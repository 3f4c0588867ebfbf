"""Whether the server's resident memory and file handles stay flat while no kill resets them."""

import os
from pathlib import Path
from statistics import median

# In a shorter stretch, caches that fill look like a leak.
JUDGED_SECONDS_MIN = 300
# Each figure's unit, and the growth that is noise: a share of the early figure, and an amount.
FIGURES = {"resident memory": (" MiB", 0.1, 8), "file handles": ("", 0.1, 16)}


def measure(pid):
    """The figures, in order. The kernel gives them, not the server."""
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, len(os.listdir(f"/proc/{pid}/fd"))


def judge(samples):
    """Takes one process's (seconds, figures). Returns lines that tell of them, and those that show growth.

    The first quarter is left to warming up. The median of the second is held against that of the last.
    """
    quarter = len(samples) // 4
    if not quarter:
        return [], []
    seconds = samples[-1][0] - samples[0][0]
    lines, wrong = [], []
    for place, (name, (unit, share, amount)) in enumerate(FIGURES.items()):
        values = [figures[place] for _, figures in samples]
        early, late = median(values[quarter : 2 * quarter]), median(values[-quarter:])
        line = f"{name} over {seconds:.0f} s without a kill: {early:.0f}{unit} early, {late:.0f}{unit} late"
        if seconds < JUDGED_SECONDS_MIN:
            lines.append(f"{line}: too short to judge")
        elif late <= early * (1 + share) + amount:
            lines.append(f"{line}: flat")
        else:
            wrong.append(f"{line}: it grows")
    return lines, wrong
