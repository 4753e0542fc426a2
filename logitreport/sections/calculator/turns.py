"""Where a curve turns back, and how it reads without its small turns."""

import math
from collections.abc import Iterator

import numpy as np

from logitreport.stats.arrays import Floats


def turns(points: list[float], least: float) -> Iterator[int]:
    """The places from which it comes back by more than `least`."""
    peak, direction = 0, 0.0
    for index, own in enumerate(points):
        gain = own - points[peak]
        if gain * direction > 0:
            peak = index
        elif abs(gain) > least:
            yield from [peak] * bool(direction)
            peak, direction = index, math.copysign(1, gain)


def _rising(points: Floats) -> Floats:
    highest, lowest_to_come = np.maximum.accumulate(points), np.minimum.accumulate(points[::-1])
    return np.asarray((highest + lowest_to_come[::-1]) / 2)


def one_way(points: Floats) -> Floats:
    """The run that only rises or only falls and has the least largest error: half a turn."""
    return min(_rising(points), -_rising(-points), key=lambda own: abs(own - points).max())
