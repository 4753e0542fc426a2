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
    shares[[0, -1]] = end, 1 - end
    knots = seen.quantile(shares)
    if knots[0] == knots[-1] or len(seen.distinct) <= 2:
        return float(seen.values[0]), float(seen.values[-1])
    return tuple(knots.tolist())


@lru_cache(4096)
def wave_table(knots: tuple[float, ...], waves: int) -> tuple[Floats, Floats]:
    """The distinct knots, and each column's values at them."""
    places = np.array(sorted(set(knots)), dtype=float)
    if len(knots) != len(SHARES) or len(places) <= 2:
        places = places if len(places) else np.zeros(1)  # no fitting row had a value
        return places, np.linspace(0, 1, len(places))[None]
    index = places.searchsorted(knots)
    ranks = np.bincount(index, SHARES) / np.bincount(index)
    # Halfway to even spacing, so that one common value doesn't take most of every wave.
    along = ranks + (np.arange(len(ranks)) + 0.5) / len(ranks)
    along = (along - along[0]) / (along[-1] - along[0])
    count = min(waves, len(places) - 1)
    cosines = np.cos(np.pi * np.arange(2, count + 1)[:, None] * along)
    straight = [(places - places[0]) / (places[-1] - places[0])] * (count > 1)
    return places, np.array([special.ndtri(ranks), *cosines, *straight])


def _located(values: Floats, places: Floats) -> tuple[Ints, Floats]:
    """The knot at or below each value, and the share of the way to the next one."""
    inside = np.minimum(np.maximum(values, places[0]), places[-1])
    below = groups_at(places[1:], inside)
    inside -= places.take(below)
    inside /= _rises(places, 1.0).take(below)
    return below, inside


def _rises(table: Floats, last: float = 0.0) -> Floats:
    rises = np.full(table.shape, last)
    rises[..., :-1] = table[..., 1:] - table[..., :-1]
    return rises


def wave_columns(values: Floats, knots: tuple[float, ...], waves: int) -> Iterator[Floats]:
    places, table = wave_table(knots, waves)
    below, share = _located(values, places)
    for own, rise in zip(table, _rises(table), strict=True):
        column = rise.take(below)
        column *= share
        column += own.take(below)
        yield column


def wave_moments(
    values: Floats, w: Floats, knots: tuple[float, ...], waves: int
) -> tuple[Floats, Floats]:
    """The mean and variance of each column, from three sums between each pair of knots."""
    places, table = wave_table(knots, waves)
    below, share = _located(values, places)
    moved, rises = w * share, _rises(table)
    size, first, second = (np.bincount(below, v, len(places)) for v in (w, moved, moved * share))
    total = size.sum()
    means = (table @ size + rises @ first) / total
    centred = table - means[:, None]
    return means, (centred**2 @ size + 2 * (centred * rises) @ first + rises**2 @ second) / total
