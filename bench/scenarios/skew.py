"""Seeded values with the skew of real data: a few are common, and most are rare."""

import itertools
import random
from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
STATUSES = [200, 204, 304, 404, 401, 500, 429, 503]  # Of HTTP, the commonest first.
SYLLABLES = [
    first + second for first in "bcdfghklmnprstvz" for second in ("a", "e", "i", "o", "u", "an", "er", "is")
]


def zipf(chance: random.Random, values: Sequence[T], exponent: float = 1.0) -> Iterator[T]:
    """Draws without end. A value's weight is its rank to the power of minus `exponent`."""
    weights = list(itertools.accumulate(rank**-exponent for rank in range(1, len(values) + 1)))
    return itertools.chain.from_iterable(
        chance.choices(values, cum_weights=weights, k=256) for _ in itertools.count()
    )


def made_up_words(chance: random.Random, count: int) -> list[str]:
    """They are distinct, and the short ones come first."""
    words: dict[str, None] = {}
    while len(words) < count:
        words["".join(chance.choices(SYLLABLES, k=chance.randint(1, 4)))] = None
    return sorted(words, key=len)
