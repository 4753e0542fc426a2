"""The round values at which a nomogram's axes can be marked. Rank 0 is the roundest."""

import math
from typing import NamedTuple

import numpy as np

from logitreport.stats.arrays import Floats, Ints

FEWEST_STEPS = 30
MOST_PROBABILITIES = 150
RAREST_DECADE = 5  # the last marks are at 0.001% and 99.999%


class Graduation(NamedTuple):
    values: Floats  # rising
    ranks: Ints


def _ranks(counts: Ints, divisors: list[int]) -> Ints:
    """The place of the first divisor that goes into each count. The last divisor is 1."""
    return np.asarray((counts[:, None] % divisors == 0).argmax(axis=1))


def in_steps(low: float, high: float, whole: bool = False) -> Graduation:
    power = math.floor(math.log10((high - low) / FEWEST_STEPS))
    power = max(power, 0) if whole else power
    step = 10.0**power
    counts = np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    values = counts * step if power >= 0 else counts / 10.0**-power
    return Graduation(values, _ranks(counts, [100, 50, 10, 5, 1]))


def in_decades(low: float, high: float) -> Graduation:
    """For a logarithm, which even steps would leave bare at its low end."""
    tenths = np.r_[10:20, 20:50:5, 50:100:10]
    ranks = np.select(
        [tenths == 10, np.isin(tenths, (20, 50)), tenths % 10 == 0, tenths % 5 == 0],
        [0, 1, 2, 3],
        4,
    )
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    values = np.array([float(f"{own}e{power - 1}") for power in powers for own in tenths.tolist()])
    inside = (values >= low) & (values <= high)
    return Graduation(values[inside], np.tile(ranks, len(powers))[inside])


def of_probabilities(low: float, high: float) -> Graduation:
    """Even steps in the middle, and decades in each tail."""
    middle = np.arange(100, 501)
    ranks = np.select(
        [np.isin(middle, (100, 500)), middle == 300],
        [0, 1],
        2 + _ranks(middle, [100, 50, 10, 5, 1]),
    )
    tail = np.arange(10, 100)
    of_tail = np.select(
        [tail == 10, tail == 50, tail == 20], [0, 1, 2], 3 + _ranks(tail, [10, 5, 1])
    )
    decades = range(RAREST_DECADE, 1, -1)
    values = np.concatenate([*(tail / 10.0 ** (k + 1) for k in decades), middle / 1000])
    ranks = np.r_[np.tile(of_tail, len(decades)), ranks]
    values, ranks = np.r_[values, 1 - values[-2::-1]], np.r_[ranks, ranks[-2::-1]]
    inside = (values >= low) & (values <= high)
    finest = (np.bincount(ranks[inside], minlength=1).cumsum() <= MOST_PROBABILITIES).sum()
    inside &= ranks < finest
    return Graduation(values[inside], ranks[inside])
