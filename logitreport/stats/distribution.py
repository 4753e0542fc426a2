"""Summaries of one weighted column, equal to those of its expansion."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from functools import cached_property

import numpy as np

from logitreport.stats.arrays import Floats, Ints

WILD = 100


def _short_number(above: float, up_to: float) -> float:
    exact = Decimal(repr(float(up_to)))
    floors = (float(Context(digits, ROUND_FLOOR).plus(exact)) for digits in range(4, 18))
    return next(number for number in floors if number > above)


class Distribution:
    """Missing values and rows without weight are left out."""

    def __init__(self, values: Floats, w: Floats) -> None:
        self._w: Floats | None = None
        # Sorting alone is several times faster than finding an order.
        if (units := np.count_nonzero(ones := w == 1)) == len(w) - np.count_nonzero(w == 0):
            ordered = np.sort(values if units == len(w) else values[ones])
            self.values = ordered[: np.searchsorted(ordered, np.inf, side="right")]
            self.total = float(len(self.values))
        else:
            present = ~np.isnan(values) & (w > 0)
            order = np.argsort(values[present])
            self.values, self._w = values[present][order], w[present][order]
            self.total = float(self._w.sum())

    @cached_property
    def _cumulative(self) -> Floats:
        return np.append(0, np.cumsum(self._w if self._w is not None else []))

    def _weight_before(self, positions: Ints) -> Floats:
        return positions.astype(float) if self._w is None else self._cumulative[positions]

    def _at(self, ranks: Floats) -> Floats:
        if self._w is None:
            positions = ranks.astype(int)
        else:
            positions = np.searchsorted(self._cumulative[1:], ranks + 1e-9, side="right")
        return np.asarray(self.values[np.minimum(positions, len(self.values) - 1)])

    def quantile(self, shares: Sequence[float] | Floats) -> Floats:
        """R's default (type 7) quantiles."""
        if not len(self.values):
            return np.full(len(shares), np.nan)
        rank = np.asarray(shares) * max(self.total - 1, 0)
        whole = np.floor(rank + 1e-9)
        low, high = self._at(whole), self._at(whole + 1)
        return np.asarray(low + np.where(rank - whole > 1e-9, rank - whole, 0) * (high - low))

    @cached_property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self._w)) if self.total else np.nan

    @cached_property
    def sd(self) -> float:
        if self.total <= 1:
            return np.nan
        variance = np.average((self.values - self.mean) ** 2, weights=self._w)
        return float(np.sqrt(variance * self.total / (self.total - 1)))

    @cached_property
    def skewness(self) -> float:
        centred = self.values - self.mean
        squares = centred * centred
        spread = np.average(squares, weights=self._w) if self.total else 0.0
        return (
            float(np.average(squares * centred, weights=self._w) / spread**1.5) if spread else 0.0
        )

    def cuts_at(self, shares: Sequence[float]) -> tuple[float, ...]:
        """Short numbers that split the rows as these quantiles do, with no group empty."""
        values = self.distinct
        places = np.searchsorted(values, self.quantile(shares) - 1e-12 * abs(values).max())
        places = np.unique(places.clip(1, len(values) - 1))
        return tuple(_short_number(*values[place - 1 : place + 1].tolist()) for place in places)

    @cached_property
    def distinct(self) -> Floats:
        return np.asarray(
            self.values[np.append(True, self.values[1:] != self.values[:-1])[: len(self.values)]]
        )

    @cached_property
    def bulk(self) -> tuple[float, float]:
        """The range, less a few values that lie a hundred times further out than any other."""
        values, few = self.values, max(len(self.values) // 100, 3)
        if len(values) <= 4 * few or len(self.distinct) <= 3:
            return float(values[0]), float(values[-1])
        middle, ends = values[len(values) // 2], np.r_[values[: few + 1], values[-few - 1 :]]
        distances = np.sort(abs(ends - middle))[-few - 1 :]
        gaps = np.flatnonzero((distances[1:] > WILD * distances[:-1]) & (distances[:-1] > 0))
        near = ends[abs(ends - middle) <= distances[gaps[0]]] if len(gaps) else ends
        return float(near.min()), float(near.max())

    def weight_below(self, cuts: Floats) -> Floats:
        return self._weight_before(np.searchsorted(self.values, cuts))

    def counts(self, cuts: Floats) -> Floats:
        """The weight in each left-closed group that the cuts make."""
        return np.diff(np.concatenate([[0], self.weight_below(cuts), [self.total]])).clip(0)

    def chance_above(self, other: "Distribution") -> float:
        """How often a value here exceeds one of `other`, ties counting half: the AUC."""
        if not self.total or not other.total:
            return np.nan
        places = np.searchsorted(other.values, self.values)
        below = other._weight_before(places)
        tied = other.values[np.minimum(places, len(other.values) - 1)] == self.values
        places[tied] = np.searchsorted(other.values, self.values[tied], "right")
        through = other._weight_before(places)
        return float(np.average(below + through, weights=self._w) / (2 * other.total))
