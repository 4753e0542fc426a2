"""Coarse classing: the bins that fit best, among those of a given size and shape.

Many fine classes are merged by dynamic programming, which finds the exact maximum of the binomial
log-likelihood less a cost for each bin. Shapes: m fine classes, so m + 1 edges, and k columns that
are solved together. An array (m + 1, m + 1, k) speaks of the bin from one edge to another.
"""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints

Shape = Literal["auto", "monotone", "increasing", "decreasing", "free"]  # of the event rate
SIGNS: dict[Shape, list[int]] = {
    "auto": [1, -1], "monotone": [1, -1], "increasing": [1], "decreasing": [-1], "free": [0],
}  # fmt: skip
# In log-likelihood. An order guards against noise, so without one a bin costs more.
BIN_COST, FREE_BIN_COST, TURN_COST, DIGIT_COST = 0.5, 2.0, 4.0, 1.0
SOLVED_TOGETHER = 32  # more would leave the cache
# Ranks are rates times this, so that any fall in rank is a far lower number than any worth.
MAGNIFIED = 2.0**600


class FineClasses(NamedTuple):
    cells: Floats  # (m, 2): the weight of non-events and of events
    shape: Shape
    extra_digits: Floats | float = 0.0  # of each cut between them


def _runs(columns: Sequence[FineClasses], least: float) -> tuple[Floats, Floats]:
    """Each bin's event rate and worth. Shorter columns end in empty classes, which can't be cut."""
    edges = max(len(own.cells) for own in columns) + 1
    cells, cost = np.zeros((2, edges, len(columns))), np.full((edges, len(columns)), np.inf)
    for k, own in enumerate(columns):
        cells[:, 1 : len(own.cells) + 1, k] = own.cells.T
        cost[1 : len(own.cells), k] = DIGIT_COST * own.extra_digits
    cost[-1] = 0
    cost += FREE_BIN_COST if columns[0].shape == "free" else BIN_COST
    start, end = np.triu_indices(edges, 1)
    hits, size = (own[end] - own[start] for own in np.cumsum([cells[1], cells.sum(0)], axis=1))
    rates = (hits / np.maximum(size, 1e-300)).clip(1e-12, 1 - 1e-12)
    worths = hits * np.log(rates) + (size - hits) * np.log(1 - rates) - cost[end]
    rate, worth = np.zeros((edges, *cost.shape)), np.full((edges, *cost.shape), -np.inf)
    rate[start, end] = rates
    worth[start, end] = np.where(size >= max(least * (1 - 1e-9), 1e-12), worths, -np.inf)
    return rate, worth


def _chains(ranks: Floats, worth: Floats) -> Floats:
    """For each bin, the greatest worth of bins that end with it and never fall in rank."""
    best, possible = worth.copy(), worth.max(axis=2) > -np.inf
    earlier = (possible * np.arange(1, len(worth) + 1)[:, None]).max(axis=0).tolist()
    later = np.where(possible.any(axis=1), possible.argmax(axis=1), len(worth)).tolist()
    for edge in range(1, len(worth) - 1):
        starts, ends = slice(earlier[edge]), slice(later[edge], None)
        options = ranks[edge, ends] - ranks[starts, edge, None]
        np.minimum(options, best[starts, edge, None], out=options)
        best[edge, ends] += options.max(axis=0, initial=-np.inf)
    return best


def _starts(ranks: Floats, best: Floats, which: Ints, start: Ints, end: Ints) -> Bools:
    """(k, m + 1): where these bins start, and those before them in the chains `which`."""
    found, each = np.zeros((len(which), len(best)), bool), np.arange(len(which))
    while start.any():
        found[each, start] = True
        follows = ranks[start, end, which] >= ranks[:, start, which]
        start, end = np.where(follows, best[:, start, which], -np.inf).argmax(axis=0), start
    return found


def _mirrored(bins: Floats) -> Floats:
    return bins[::-1, ::-1].swapaxes(0, 1)


def _edges(columns: Sequence[FineClasses], least: float) -> Bools:
    """(k, m + 1), for columns of one shape."""
    rate, worth = _runs(columns, least)
    count, last, each = len(columns), len(rate) - 1, np.arange(len(columns))
    signs, may_turn = SIGNS[columns[0].shape], columns[0].shape == "auto"
    problems = [(sign * MAGNIFIED * rate, worth) for sign in signs]
    if may_turn:  # a turn joins a chain from the left to one from the right
        problems += [(_mirrored(ranks), _mirrored(own)) for ranks, own in problems]
    ranks, worths = (np.concatenate(own, axis=2) for own in zip(*problems, strict=True))
    best = _chains(ranks, worths)
    whole = np.concatenate(np.split(best[:, last], len(problems), axis=1)[: len(signs)])
    (way, start), end = np.divmod(whole.argmax(axis=0), last + 1), np.full(count, last)
    if may_turn:
        joined = (best[..., : 2 * count] + _mirrored(best[..., 2 * count :])).reshape(-1, 2, count)
        joined -= np.where(worth > -np.inf, worth, 0).reshape(-1, 1, count)  # both chains have it
        turning = joined.reshape(-1, count)
        turns = turning.max(axis=0) > whole.max(axis=0) + TURN_COST
        places = turning[:, turns].argmax(axis=0)
        start[turns], end[turns], way[turns] = np.unravel_index(places, (last + 1, last + 1, 2))
    found = _starts(ranks, best, way * count + each, start, end)
    if may_turn:
        found |= _starts(ranks, best, (way + 2) * count + each, last - end, last - start)[:, ::-1]
    return found


def best_edges(columns: Sequence[FineClasses], least: float) -> list[list[int]]:
    """Each one's fine classes that start a bin, but for the first. A bin totals `least` or more."""
    found: list[list[int]] = [[] for _ in columns]
    order = sorted(range(len(columns)), key=lambda k: (columns[k].shape, len(columns[k].cells)))
    for _, group in groupby(order, key=lambda k: columns[k].shape):
        alike = [k for k in group if len(columns[k].cells) > 1]
        for first in range(0, len(alike), SOLVED_TOGETHER):
            batch = alike[first : first + SOLVED_TOGETHER]
            members, edges = _edges([columns[k] for k in batch], least)[:, 1:-1].nonzero()
            for member, edge in zip(members.tolist(), edges.tolist(), strict=True):
                found[batch[member]].append(edge + 1)
    return found


def evidence(cell: Sequence[float], totals: Sequence[float]) -> tuple[float, float]:
    """A bin's weight of evidence, and its part of the information value, from the weights of
    non-events and events in it and in all the bins. Both are 0 if it is empty."""
    (others, events), size = cell, sum(cell)
    if not size:
        return 0.0, 0.0
    added = 0.5 * (min(cell) <= 1e-12 * size)
    good, bad = (others + added) / max(totals[0], 1e-300), (events + added) / max(totals[1], 1e-300)
    woe = math.log(good) - math.log(bad)
    return woe, (good - bad) * woe
