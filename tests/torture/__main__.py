"""One run: the faults, the checker, and then damage to copies of the data."""

import argparse
import random
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from broker import Broker
from torture.checker import Topic, account
from torture.damage import copy_folder, try_damage
from torture.schedule import Schedule
from torture.traffic import Traffic
from torture.usage import judge
from torture.victim import Victim, Violation

DAMAGE_ROUNDS_MIN = 4
SECONDS_A_DAMAGE_ROUND = 900


def print_counts(title, counts):
    print(f"{title}: {counts.total()}")
    for name, count in sorted(counts.items()):
        print(f"  {count:6} {name if isinstance(name, str) else ': '.join(name)}")


def torment(traffic, seed, seconds, folder):
    """Returns what is wrong with the use of memory and handles. Anything else is raised at once."""
    traffic.begin()
    with traffic, (folder / "faults.log").open("w") as journal:
        schedule = Schedule(traffic, seed, seconds, journal)
        schedule.run()
    print_counts("Faults that fired", schedule.fired)
    print_counts("Tasks", traffic.rewriter.outcomes)
    print(f"Answers that held during the faults: {sum(watcher.answers for watcher in traffic.watchers)}")
    wrong = []
    for samples in schedule.samples.values():
        lines, growth = judge(samples)
        print(*lines, *growth, sep="\n")
        wrong += growth
    return wrong


def check(traffic):
    """It checks what is on disk: the server is killed once its supervisors have stopped."""
    server = traffic.server
    traffic.catch_up()
    traffic.tell_supervisors("suspend")
    server.stop(signal.SIGKILL)
    server.start()
    topic = Topic(traffic.broker, traffic.feed.topic)
    sent = sum(traffic.feed.ends)
    wrong = [] if len(topic) == sent else [f"the topic has {len(topic)} records, but {sent} were sent"]
    for watcher in traffic.watchers:
        fates, faults = account(server, watcher.table, topic, watcher.overwrites)
        print_counts(f"Records due in {watcher.table.name}", fates)
        wrong += faults
    return wrong


def run(seed, seconds, folder):
    (folder / "kafka").mkdir()
    broker, server = Broker(folder / "kafka"), Victim(folder)
    try:
        broker.start()
        traffic = Traffic(broker, server.start(), "records", seed)
        wrong = torment(traffic, seed, seconds, folder) + check(traffic)
        server.stop(signal.SIGKILL)
        copy_folder(server.data, folder / "killed")
        server.start().stop(signal.SIGTERM)
    finally:
        server.kill()
        broker.kill()
    rounds = DAMAGE_ROUNDS_MIN + seconds // SECONDS_A_DAMAGE_ROUND
    outcomes, faults = try_damage(server.data, folder / "killed", random.Random(f"{seed} damage"), rounds)
    print_counts("Damaged files", outcomes)
    return wrong + faults


def main():
    parser = argparse.ArgumentParser(prog="torture", description=__doc__)
    parser.add_argument("--seconds", type=int, required=True, help="how long the faults go on")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--under", type=Path, required=True, help="where the run makes its folder")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    # So that the servers are stopped too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix=f"seed-{options.seed}-", dir=options.under)).resolve()
    print(f"Torture for {options.seconds} s from seed {options.seed}, in {folder}")
    try:
        wrong = run(options.seed, options.seconds, folder)
    except Violation as violation:
        wrong = [str(violation)]
    if wrong:
        sys.exit("\n".join([*wrong, f"FAILED with seed {options.seed}. The data and logs are in {folder}"]))
    shutil.rmtree(folder)
    print("Passed: nothing was lost or doubled")


main()
