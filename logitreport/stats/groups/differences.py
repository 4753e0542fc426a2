"""Absolute standardised mean differences. Among several groups, the mean over their pairs."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from logitreport.stats.arrays import Floats


def numbers_smd(means: Sequence[float], sds: Sequence[float]) -> float:
    pairs = combinations(zip(np.array(means), np.array(sds), strict=True), 2)
    gaps = [abs(a - b) / np.sqrt((s**2 + t**2) / 2) if a != b else 0.0 for (a, s), (b, t) in pairs]
    return float(np.mean(gaps))


def _levels_apart(first: Floats, second: Floats) -> float:
    if not (first * second).any():
        return np.inf
    either = np.flatnonzero(first + second)[1:]
    first, second = first[either], second[either]
    spread = (np.diag(first + second) - np.outer(first, first) - np.outer(second, second)) / 2
    return float(np.sqrt(abs((first - second) @ np.linalg.solve(spread, first - second))))


def levels_smd(shares: Floats) -> float:
    """Yang and Dalton's, from each group's row of shares."""
    return float(np.mean([_levels_apart(*pair) for pair in combinations(shares, 2)]))
