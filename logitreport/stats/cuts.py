"""Round numbers at which a column may be cut, and the groups that cuts make."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.distribution import Distribution

FINE_CLASSES, LEEWAY = 40, 0.0125  # a cut may pass this share of the rows, to be rounder
WINDOWS = np.add.outer([-LEEWAY, LEEWAY], np.arange(1, FINE_CLASSES) / FINE_CLASSES).ravel()
SEARCHED_ROWS = 256  # with so few, a search is the faster
COUNTED_ROWS = 16_384  # at a time, so that they stay in the cache
SURE_DIGITS, ALL_DIGITS = 15, 17  # of a float
EXACT_POWERS = np.array([float(10**power) for power in range(23)])


class Cuts(NamedTuple):
    places: Floats
    extra_digits: Floats  # of each, beyond those of the roundest quarter


def groups_at(cuts: Sequence[float] | Floats, values: Floats) -> Ints:
    """Left-closed, and 0 for NaN. Counting a few cuts is many times faster than a search."""
    if len(values) <= SEARCHED_ROWS:
        return np.asarray(cuts, float).searchsorted(np.fmax(values, -np.inf), side="right")
    column, counter = np.asarray(cuts, float)[:, None], np.min_scalar_type(len(cuts))
    groups = np.empty(len(values), np.intp)
    for start in range(0, len(values), COUNTED_ROWS):
        rows = slice(start, start + COUNTED_ROWS)
        groups[rows] = np.add.reduce((values[rows] >= column).view(np.uint8), 0, counter)
    return groups


def _decimals(wholes: Floats, exponents: Ints) -> Floats:
    """The floats that would be read from these numbers in scientific notation."""
    powers = EXACT_POWERS.take(abs(exponents), mode="clip")
    numbers: Floats = np.where(exponents < 0, wholes / powers, wholes * powers)
    for k in np.flatnonzero(abs(exponents) >= len(EXACT_POWERS)):
        numbers[k] = float(f"{wholes[k]:.0f}e{exponents[k]}")
    return numbers


def round_numbers(above: Floats, up_to: Floats) -> tuple[Floats, Floats]:
    """In each gap, the number with the fewest digits, a last 5 counting as half of one. Also how
    many digits it has."""
    holds_zero = (above < 0) & (up_to >= 0)
    found, digits = np.where(holds_zero, 0.0, up_to), np.where(holds_zero, 1.0, ALL_DIGITS)
    left = np.flatnonzero(~holds_zero)
    first = np.floor(np.log10(np.maximum(abs(above), abs(up_to)).clip(1e-290))).astype(np.intp)
    for attempt in range(2 * SURE_DIGITS - 1):
        if not len(left):
            break
        unit, exponents = (1, 5)[attempt % 2], first[left] - (attempt + 1) // 2
        wholes = np.round(up_to[left] / 10.0**exponents / unit) * unit
        wholes -= unit * (_decimals(wholes, exponents) > up_to[left])
        numbers = _decimals(wholes, exponents)
        fits = numbers > above[left]
        found[left[fits]] = numbers[fits]
        digits[left[fits]] = np.searchsorted(EXACT_POWERS, abs(wholes[fits]), side="right")
        left = left[~fits]
    return found, digits


def round_number(above: float, up_to: float) -> float:
    return float(round_numbers(np.array([above], float), np.array([up_to], float))[0][0])


def fine_gaps(seen: Distribution) -> Floats:
    """(2, gaps): the ends of ranges near its quantiles, each of which is to have a cut. A value
    that many rows share has one on each side."""
    values = seen.distinct
    if len(values) <= FINE_CLASSES:
        return np.array([values[:-1], values[1:]])
    low, high = ends = values.searchsorted(seen.quantile(WINDOWS)).reshape(2, -1)
    if len(tied := low[low == high]):
        past = seen.weight_below(values[np.minimum(tied + 1, len(values) - 1)]) / seen.total
        later = values.searchsorted(seen.quantile(np.minimum(past + LEEWAY, 1)))
        sides = [tied - 1, tied], [tied, np.maximum(later, tied + 1)]
        ends = np.concatenate([ends[:, low < high], *sides], axis=1)
    return np.asarray(values[ends[:, (ends[0] >= 0) & (ends[1] < len(values))]])


def round_cuts(gaps: Sequence[Floats]) -> list[Cuts]:
    """The distinct cuts of many columns, from the `fine_gaps` of each."""
    above, up_to = np.concatenate([np.empty((2, 0)), *gaps], axis=1)
    owner = np.repeat(np.arange(len(gaps)), np.array([own.shape[1] for own in gaps], np.intp))
    places, digits = round_numbers(above, up_to)
    order = np.lexsort((places, owner))
    order = order[(np.diff(places[order], prepend=np.nan) != 0) | (np.diff(owner, prepend=-1) > 0)]
    places, digits, owner = places[order], digits[order], owner[order]
    starts = owner.searchsorted(np.arange(len(gaps) + 1))
    quartiles = starts[owner] + (np.diff(starts)[owner] - 1) / 4
    ranked, below = digits[np.lexsort((digits, owner))], quartiles.astype(np.intp)
    usual = ranked[below] + quartiles % 1 * (ranked.take(below + 1, mode="clip") - ranked[below])
    extra = np.maximum(digits - usual, 0)
    return [Cuts(places[a:b], extra[a:b]) for a, b in pairwise(starts.tolist())]
