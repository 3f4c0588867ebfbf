"""Wide, sparse, nested logs: many services share a few fields, and each adds fields of its own."""

import json
import random
from collections.abc import Callable, Iterator
from datetime import datetime, timezone

from skew import STATUSES, made_up_words, zipf

SERVICES = 60
OWN_FIELDS = 8
OWN_ATTRIBUTES = 6
LEVELS = ["info", "debug", "warn", "error"]
METHODS = ["GET", "POST", "PUT", "DELETE"]
FAULTS = [
    "connection refused",
    "deadline exceeded",
    "permission denied",
    "no space left",
    "checksum mismatch",
]

Maker = Callable[[], object]


class Vocabulary:
    """What all services draw from."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.words = made_up_words(chance, 20_000)
        self.word = zipf(chance, self.words)
        self.level = zipf(chance, LEVELS, 2)
        self.method = zipf(chance, METHODS, 2)
        self.status = zipf(chance, STATUSES, 2.5)
        self.fault = zipf(chance, FAULTS, 2)
        self.address = zipf(chance, [".".join(map(str, chance.randbytes(4))) for _ in range(50_000)])
        self.agent = zipf(
            chance, [f"Mozilla/5.0 ({self.phrase(3)}) Gecko/{number}.0" for number in range(200)]
        )

    def phrase(self, words: int) -> str:
        return " ".join([next(self.word) for _ in range(words)])

    def name(self) -> str:
        return "_".join(self.chance.sample(self.words[:3000], 2))

    def token(self, size: int) -> str:
        return self.chance.randbytes(size).hex()

    def field(self) -> tuple[str, float, Maker]:
        """Its name, the share of its service's records that have it, and what makes its values."""
        chance = self.chance
        label = zipf(chance, chance.sample(self.words, chance.randint(2, 40)))
        makers: list[Maker] = [
            label.__next__,
            label.__next__,
            lambda: int(chance.paretovariate(0.8)) % 10**9,
            lambda: round(chance.expovariate(0.1), 3),
            lambda: self.token(6),
        ]
        return self.name(), chance.choice([1, 0.9, 0.5, 0.1]), chance.choice(makers)


class Service:
    def __init__(self, shared: Vocabulary) -> None:
        chance = shared.chance
        self.shared, self.name = shared, shared.name()
        team = chance.choice(shared.words[100:112])
        pods = [
            {
                "namespace": team,
                "pod": f"{self.name}-{shared.token(4)}",
                "labels": {"version": f"1.{chance.randrange(3)}", "zone": chance.choice("abc")},
            }
            for _ in range(chance.randint(2, 20))
        ]
        self.pod = zipf(chance, [(f"node-{chance.randrange(200):03}", pod) for pod in pods], 0.3)
        self.route = zipf(chance, [f"/api/{shared.name()}" for _ in range(12)])
        self.opening = zipf(chance, [shared.phrase(chance.randint(2, 6)) for _ in range(40)])
        self.frames = [f"{shared.name()}.{shared.name()}:{chance.randrange(900)}" for _ in range(30)]
        self.fields = [shared.field() for _ in range(OWN_FIELDS)]
        self.attributes = [shared.field() for _ in range(OWN_ATTRIBUTES)]

    def some_of(self, fields: list[tuple[str, float, Maker]]) -> dict[str, object]:
        draw = self.shared.chance.random
        return {name: make() for name, share, make in fields if draw() < share}

    def request(self) -> dict[str, object]:
        shared = self.shared
        return {
            "method": next(shared.method),
            "route": next(self.route),
            "status": next(shared.status),
            "micros": int(shared.chance.lognormvariate(9, 1)),
            "client": {"ip": next(shared.address), "agent": next(shared.agent)},
        }

    def record(self, time: str) -> dict[str, object]:
        shared, chance = self.shared, self.shared.chance
        level, (host, pod) = next(shared.level), next(self.pod)
        message = f"{next(self.opening)} {shared.phrase(int(chance.random() * 10))} id={shared.token(3)}"
        record = {
            "time": time,
            "level": level,
            "service": self.name,
            "host": host,
            "message": message,
            "k8s": pod,
        }
        if chance.random() < 0.4:
            record["trace"] = {"id": shared.token(16), "span": shared.token(8)}
        if chance.random() < 0.5:
            record["http"] = self.request()
        if level == "error":
            fault = next(shared.fault)
            record["message"] = f'{message}: "{fault}"'
            record["error"] = {"kind": fault, "stack": chance.sample(self.frames, chance.randint(2, 8))}
        if attributes := self.some_of(self.attributes):
            record["attributes"] = attributes
        return record | self.some_of(self.fields)


def log_records(seed: int, times: range) -> Iterator[str]:
    """One for each time."""
    chance = random.Random(seed)
    shared = Vocabulary(chance)
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    for time, service in zip(times, zipf(chance, [Service(shared) for _ in range(SERVICES)]), strict=False):
        moment = datetime.fromtimestamp(time / 1000, timezone.utc).isoformat(timespec="milliseconds")
        yield encode(service.record(moment.replace("+00:00", "Z")))
