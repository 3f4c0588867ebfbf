"""Narrow numeric events: what a fleet of hosts reports about the requests that it serves."""

import random
from collections.abc import Iterator

from skew import STATUSES, made_up_words, zipf

HOSTS = 400
SERVICES = 30
REGIONS = ["us-east", "eu-west", "us-west", "ap-south", "eu-north", "sa-east"]
DELAY_MS_MAX = 5000


def metric_records(seed: int, times: range) -> Iterator[str]:
    """One for each time. A record is up to five seconds late, so neighbours are out of order."""
    chance = random.Random(seed)
    words = made_up_words(chance, 300)
    services = [(name, chance.sample(words, 8)) for name in chance.sample(words, SERVICES)]
    service, region = zipf(chance, services), zipf(chance, REGIONS)
    hosts = []
    for number in range(HOSTS):
        name, endpoints = next(service)
        labels = f'"region":"{next(region)}","service":"{name}","host":"{name}-{number:04}"'
        hosts.append((labels, zipf(chance, endpoints, 1.5), chance.uniform(1, 4)))
    draws = zip(times, zipf(chance, hosts, 0.8), zipf(chance, STATUSES, 3), strict=False)
    for time, (labels, endpoint, slowness), status in draws:
        yield (
            f'{{"time":{max(times.start, time - int(DELAY_MS_MAX * chance.random() ** 4))},{labels},'
            f'"endpoint":"/{next(endpoint)}","status":{status},'
            f'"latency":{chance.lognormvariate(slowness, 0.8):.2f},'
            f'"bytes":{int(200 * chance.paretovariate(1.2))}}}'
        )
