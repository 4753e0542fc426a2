"""Coarse classing: the bins that fit best, among those of a given size and shape.

Many fine classes are merged by dynamic programming, which finds the exact maximum of the binomial
log-likelihood less a cost for each bin. Shapes: m fine classes, so m + 1 edges.
"""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Decimal
from typing import Literal

import numpy as np

from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.distribution import Distribution

Shape = Literal["auto", "monotone", "increasing", "decreasing", "free"]  # of the event rate
FINE_CLASSES, LEEWAY = 40, 0.0125  # a cut may pass this share of the rows, to be rounder
# In log-likelihood. An order guards against noise, so without one a bin costs more.
BIN_COST, FREE_BIN_COST, TURN_COST, DIGIT_COST = 0.5, 2.0, 4.0, 1.0
COUNTED_ROWS = 16_384  # at a time, so that they stay in the cache


def groups_at(cuts: Sequence[float] | Floats, values: Floats) -> Ints:
    """Left-closed, and 0 for NaN. For so few cuts, counting is many times faster than a search."""
    column, counter = np.asarray(cuts, float)[:, None], np.min_scalar_type(len(cuts))
    groups = np.empty(len(values), np.intp)
    for start in range(0, len(values), COUNTED_ROWS):
        rows = slice(start, start + COUNTED_ROWS)
        groups[rows] = np.add.reduce((values[rows] >= column).view(np.uint8), 0, counter)
    return groups


def round_number(above: float, up_to: float) -> float:
    """The one with the fewest digits, a last 5 counting as half of one."""
    if above < 0 <= up_to:
        return 0.0
    low, high = Decimal(repr(above)), Decimal(repr(up_to))
    step = Decimal(1).scaleb(max(abs(low), abs(high)).adjusted())
    while True:
        for own in (step, step / 2):
            number = (high / own).to_integral_value(ROUND_FLOOR) * own
            if float(number) > above:
                return float(number)
        step /= 10


def fine_cuts(seen: Distribution) -> Floats:
    """Round numbers near its quantiles. A value that many rows share has a cut on each side."""
    values = seen.distinct
    if len(values) <= FINE_CLASSES:
        low, high = np.arange(len(values) - 1), np.arange(1, len(values))
    else:
        shares = np.arange(1, FINE_CLASSES) / FINE_CLASSES
        low, high = (np.searchsorted(values, seen.quantile(shares + d)) for d in (-LEEWAY, LEEWAY))
        tied = low[low == high]
        past = seen.weight_below(values[np.minimum(tied + 1, len(values) - 1)]) / seen.total
        later = np.searchsorted(values, seen.quantile(np.minimum(past + LEEWAY, 1))).clip(tied + 1)
        low, high = np.r_[low[low < high], tied - 1, tied], np.r_[high[low < high], tied, later]
    inside = (low >= 0) & (high < len(values))
    gaps = set(zip(values[low[inside]].tolist(), values[high[inside]].tolist(), strict=True))
    return np.unique(np.array([round_number(*gap) for gap in gaps], dtype=float))


def cut_costs(cuts: Sequence[float]) -> Floats:
    """For each edge, the outer two included: a cut with more digits than most must fit better."""
    digits = np.array([len(Decimal(repr(cut)).normalize().as_tuple().digits) for cut in cuts])
    return np.pad(DIGIT_COST * (digits - np.quantile(digits, 0.25)).clip(0) if cuts else digits, 1)


def _runs(
    events: Floats, totals: Floats, least: float, cost: Floats | float
) -> tuple[Floats, Floats]:
    """(m + 1, m + 1): the event rate between two edges, and that bin's worth."""
    hits, size = (np.append(0, np.cumsum(own)) for own in (events, totals))
    hits, size = hits - hits[:, None], size - size[:, None]
    allowed = size >= max(least * (1 - 1e-9), 1e-12)
    rate = (hits / np.where(allowed, size, 1)).clip(1e-12, 1 - 1e-12)
    worth = hits * np.log(rate) + (size - hits) * np.log1p(-rate) - cost
    return rate, np.where(allowed, worth, -np.inf)


def _chains(ranks: Floats, worth: Floats) -> tuple[Floats, Ints]:
    """For each of several problems and each bin: the greatest worth of bins that end with that one
    and never fall in rank, and the edge at which the one before it starts."""
    best, before = worth.copy(), np.zeros(worth.shape, np.intp)
    for edge in range(1, worth.shape[1] - 1):
        follows = ranks[:, edge, edge + 1 :, None] >= ranks[:, None, :edge, edge]
        options = np.where(follows, best[:, None, :edge, edge], -np.inf)
        before[:, edge, edge + 1 :] = options.argmax(axis=2)
        best[:, edge, edge + 1 :] += options.max(axis=2)
    return best, before


def _starts(before: Ints, start: int, end: int) -> list[int]:
    """Of this bin and those before it, but for the first."""
    found = []
    while start:
        found.append(start)
        start, end = int(before[start, end]), start
    return found


def best_edges(
    events: Floats, totals: Floats, least: float, shape: Shape, extra_costs: Floats | float = 0.0
) -> list[int]:
    """The fine classes that start a bin, but for the first. Each bin totals `least` or more."""
    count = len(totals)
    if count < 2 or totals.sum() < 2 * least * (1 - 1e-9):
        return []
    cost = extra_costs + (FREE_BIN_COST if shape == "free" else BIN_COST)
    rate, worth = _runs(events, totals, least, cost)
    signs = {"increasing": [1], "decreasing": [-1], "free": [0]}.get(shape, [1, -1])
    problems = [(sign * rate, worth) for sign in signs]
    if shape == "auto":  # a turn joins a chain from the left to one from the right
        problems += [(ranks[::-1, ::-1].T, own[::-1, ::-1].T) for ranks, own in problems]
    best, before = _chains(*map(np.array, zip(*problems, strict=True)))
    whole = best[: len(signs), :, count]
    way, start = map(int, np.unravel_index(whole.argmax(), whole.shape))
    edges = _starts(before[way], start, count)
    if shape == "auto":
        from_right = best[2:, ::-1, ::-1].transpose(0, 2, 1)
        turning = best[:2] + from_right - np.where(np.isfinite(worth), worth, 0)
        if turning.max() > whole.max() + TURN_COST:
            way, start, end = map(int, np.unravel_index(turning.argmax(), turning.shape))
            later = _starts(before[2 + way], count - end, count - start)
            edges = _starts(before[way], start, end) + [count - edge for edge in later]
    return sorted(edges)


def evidence(events: Floats, totals: Floats) -> tuple[Floats, Floats]:
    """Each bin's weight of evidence, and its part of the information value. 0 if it is empty."""
    others = (totals - events).clip(0)
    pure = np.minimum(events, others) <= 1e-12 * totals
    good, bad = ((own + pure / 2) / max(own.sum(), 1e-300) for own in (others, events))
    woe = np.where(totals > 0, np.log(good) - np.log(bad), 0.0)
    return woe, (good - bad) * woe
