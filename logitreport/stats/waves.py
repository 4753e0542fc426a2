"""A number's basis in the smooth model: straight between its quantiles, and flat beyond them.

The columns are its normal score, cosine waves of rising frequency along its ranks, and itself.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy import special

from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.cuts import groups_at
from logitreport.stats.distribution import Distribution

SHARES = np.r_[0.005, 0.015, np.arange(1, 32) / 32, 0.985, 0.995]
ROWS_BEYOND = 5  # the outer knots lie further out if that still leaves this many rows past them


def quantile_knots(seen: Distribution) -> tuple[float, ...]:
    """With their ties, which tell each one's rank. Hardly any spread leaves only the two ends."""
    shares, end = SHARES.copy(), min(SHARES[0], ROWS_BEYOND / seen.total)
    shares[0], shares[-1] = end, 1 - end
    knots = seen.quantile(shares)
    if knots[0] == knots[-1] or len(seen.distinct) <= 2:
        return float(seen.values[0]), float(seen.values[-1])
    return tuple(knots.tolist())


class Waves:
    """The distinct knots, and each column's values at them."""

    def __init__(self, places: Floats, table: Floats) -> None:
        self.places, self.table = places, table
        self._widths, self._rises = np.ones(len(places)), np.zeros(table.shape)
        self._widths[:-1] = places[1:] - places[:-1]
        self._rises[:, :-1] = table[:, 1:] - table[:, :-1]

    def _located(self, values: Floats) -> tuple[Ints, Floats]:
        """The knot at or below each value, and the share of the way to the next one."""
        share = np.maximum(values, self.places[0])
        np.minimum(share, self.places[-1], out=share)
        below = groups_at(self.places[1:], share)
        share -= self.places.take(below)
        share /= self._widths.take(below)
        return below, share

    def columns(self, values: Floats) -> Iterator[Floats]:
        below, share = self._located(values)
        for k in range(len(self.table)):
            column = self._rises[k].take(below)
            column *= share
            column += self.table[k].take(below)
            yield column

    def moments(self, values: Floats, w: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of each column, from three sums between each pair of knots."""
        below, share = self._located(values)
        moved, rises, count = w * share, self._rises, len(self.places)
        size, first, second = (np.bincount(below, own, count) for own in (w, moved, moved * share))
        total = size.sum()
        means = (self.table @ size + rises @ first) / total
        centred = self.table - means[:, None]
        squares = centred * (centred * size + 2 * rises * first) + rises**2 * second
        return means, squares.sum(axis=1) / total


@lru_cache(256)
def _along_ranks(ties: bytes, waves: int) -> Floats:
    """The columns that depend only on which knots are tied, with a row left for the number."""
    index = np.frombuffer(ties, np.intp)
    ranks = np.bincount(index, SHARES) / np.bincount(index)
    # Halfway to even spacing, so that one common value doesn't take most of every wave.
    along = ranks + (np.arange(len(ranks)) + 0.5) / len(ranks)
    along = (along - along[0]) / (along[-1] - along[0])
    count = min(waves, len(ranks) - 1)
    cosines = np.cos(np.pi * np.arange(2, count + 1)[:, None] * along)
    return np.array([special.ndtri(ranks), *cosines, *[along] * (count > 1)])


@lru_cache(4096)
def waves_of(knots: tuple[float, ...], waves: int) -> Waves:
    places = np.array(sorted(set(knots)) or [0], dtype=float)  # if no fitting row had a value
    if len(knots) != len(SHARES) or len(places) <= 2:
        return Waves(places, np.arange(len(places))[None] / max(len(places) - 1, 1))
    table = _along_ranks(places.searchsorted(knots).tobytes(), waves).copy()
    if len(table) > 1:
        table[-1] = (places - places[0]) / (places[-1] - places[0])
    return Waves(places, table)
