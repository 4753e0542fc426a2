"""Folds, holdouts and bootstrap draws, as weights on unchanged rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from logitreport.stats.arrays import Floats, Ints


@dataclass(frozen=True)
class Fold:
    """Rows held out. A row that stands for many observations may be held out in part."""

    rows: Ints
    weights: Floats

    def fitting_weights(self, w: Floats) -> Floats:
        rest = w.copy()
        rest[self.rows] -= self.weights
        return rest


@dataclass(frozen=True)
class Units:
    """What is sampled: clusters if there are any, else observations, else weighted rows."""

    y: Floats
    w: Floats
    counted: bool  # the weights count observations
    cluster: Ints | None = None

    @property
    def fewest(self) -> int:
        """How many units hold the rarest outcome."""
        return min(map(self.count, range(max(int(self.y.max(initial=0)), 1) + 1)))

    def count(self, outcome: float) -> int:
        """How many units hold this outcome."""
        rows = (self.y == outcome) & (self.w > 0)
        if self.cluster is not None:
            return len(np.unique(self.cluster[rows]))
        return round(self.w[rows].sum()) if self.counted else int(rows.sum())


def folds_from_labels(labels: Ints, w: Floats, count: int) -> list[Fold]:
    held = (np.flatnonzero((labels == label) & (w > 0)) for label in range(count))
    return [Fold(rows, w[rows]) for rows in held]


def _dealt(shares: Floats, start: float, stop: float) -> Ints:
    """How many of the units numbered `start` to `stop` each part gets."""

    def so_far(total: float) -> Ints:
        whole = np.floor(shares * total + 1e-9).astype(int)
        spare = np.argsort(whole - shares * total, kind="stable")[: round(total - whole.sum())]
        whole[spare] += 1
        return whole

    counts = so_far(stop) - so_far(start)
    return counts if (counts >= 0).all() else so_far(stop - start)


def partition(units: Units, parts: Sequence[float], rng: np.random.Generator) -> list[Fold]:
    """Split at random into parts of the given relative sizes, stratified by outcome."""
    shares = np.array(parts) / sum(parts)
    if units.cluster is None and units.counted and (units.w > 1).any():
        return _partition_counts(units, shares, rng)
    unit = np.arange(len(units.y)) if units.cluster is None else units.cluster
    total = np.bincount(unit, units.w)
    mean = (np.bincount(unit, units.y * units.w) / np.where(total > 0, total, 1)).round(12)
    # Even for a unit of one outcome, and odd for one that mixes them.
    stratum = np.where(total > 0, np.floor(mean) + np.ceil(mean), -1)
    labels, dealt = np.full(len(total), -1), 0
    for kind in range(int(stratum.max()), -1, -1):
        members = rng.permutation(np.flatnonzero(stratum == kind))
        counts = _dealt(shares, dealt, dealt + len(members))
        labels[members] = np.repeat(np.arange(len(shares)), counts)
        dealt += len(members)
    return folds_from_labels(labels[unit], units.w, len(shares))


def draw_without_replacement(counts: Floats, size: int, rng: np.random.Generator) -> Floats:
    whole = counts.round().astype(np.int64)
    if whole.sum() >= 10**9:  # past NumPy's limit, where thinning differs by nothing visible
        return rng.binomial(whole, min(size / whole.sum(), 1)).astype(float)
    return rng.multivariate_hypergeometric(whole, min(size, int(whole.sum()))).astype(float)


def _partition_counts(units: Units, shares: Floats, rng: np.random.Generator) -> list[Fold]:
    held = np.zeros((len(shares), len(units.y)))
    dealt = 0.0
    for outcome in range(int(units.y.max()), -1, -1):
        left = units.w * (units.y == outcome)
        total = left.sum()
        for part, size in zip(held, _dealt(shares, dealt, dealt + total), strict=True):
            taken = draw_without_replacement(left, int(size), rng)
            part += taken
            left -= taken
        dealt += total
    return [Fold(np.flatnonzero(part), part[part > 0]) for part in held]


def bootstrap_weights(units: Units, rng: np.random.Generator) -> Floats:
    if units.cluster is None and units.counted and (units.w > 1).any():
        return rng.multinomial(round(units.w.sum()), units.w / units.w.sum()).astype(float)
    if units.cluster is None:
        unit, count = np.arange(len(units.y)), len(units.y)
    else:
        names, unit = np.unique(units.cluster, return_inverse=True)
        count = len(names)
    return np.bincount(rng.integers(count, size=count), minlength=count)[unit] * units.w
