"""A characteristic's bins and their weights of evidence, learned from fitting rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.cells.numbers import number_text
from logitreport.data.rows import Rows, Variable
from logitreport.model.expression import Expression, Node, choose, is_blank, less, one_of
from logitreport.stats.arrays import Floats, Ints, Values
from logitreport.stats.binning import (
    FINE_CLASSES,
    Shape,
    best_edges,
    cut_costs,
    evidence,
    fine_cuts,
    groups_at,
)
from logitreport.stats.distribution import Distribution

LEAST_SHARE, EXPECTED_OUTCOMES = 0.05, 8
ANY_NUMBER = "(any number)"
# A code or a blank has a bin of its own if this many of the rarer outcome are seen or expected.
FEWEST_OUTCOMES = 3
PRIOR_OUTCOMES = 2  # that steady a level's rate, when levels are put in order


def bin_names(cuts: Sequence[float]) -> tuple[str, ...]:
    texts = [number_text(cut) for cut in cuts]
    inner = (f"{low}–<{high}" for low, high in pairwise(texts))
    return (f"<{texts[0]}", *inner, f"≥{texts[-1]}")


@dataclass(frozen=True)
class Binning:
    """A value that the fitting rows lacked is in the bin after the last, which has no evidence."""

    cuts: tuple[float, ...]
    of_levels: tuple[int, ...]  # a factor's: the bin of each level
    of_codes: tuple[tuple[float, int], ...]
    of_missing: int
    woe: tuple[float, ...] = ()
    information: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()  # of the population that the fitting rows stand for

    @property
    def information_value(self) -> float:
        return sum(self.information)

    def bins(self, values: Values) -> Ints:
        if self.of_levels:
            return np.array([*self.of_levels, self.of_missing])[values.astype(np.intp, copy=False)]
        bins = groups_at(self.cuts, values)
        bins[np.isnan(values)] = self.of_missing
        for code, own in self.of_codes:
            bins[values == code] = own
        return bins

    def lookup(self, values: Values, by_bin: Sequence[float], otherwise: float = 0.0) -> Floats:
        return np.array([*by_bin, otherwise], dtype=float)[self.bins(values)]

    def expression(
        self, x: Node, levels: Sequence[str] | None, by_bin: Sequence[float]
    ) -> Expression:
        """`lookup`, for other languages."""
        cases: list[tuple[Node, int]] = [(is_blank(x), self.of_missing)]
        cases += [(one_of(x, [code]), own) for code, own in self.of_codes]
        cases += [(less(x, cut), own) for own, cut in enumerate(self.cuts)]
        for own in sorted(set(self.of_levels)):
            members = zip(levels or (), self.of_levels, strict=True)
            cases.append((one_of(x, [level for level, k in members if k == own]), own))
        found: Expression = None if self.of_levels else by_bin[len(self.cuts)]
        for condition, own in reversed(cases):
            found = choose(condition, by_bin[own], found) if own < len(by_bin) else found
        return found

    def members(self, variable: Variable) -> list[list[str]]:
        """What each bin holds: a range or levels, then any codes, then the missing values."""
        found: list[list[str]] = [[] for _ in range(len(self.woe) + 1)]
        for own, name in enumerate(bin_names(self.cuts) if self.cuts else ()):
            found[own].append(name)
        if not self.cuts and not self.of_levels:
            found[0].append(ANY_NUMBER)
        for level, own in zip(variable.levels or (), self.of_levels, strict=True):
            found[own] += [level] * (level != MISSING_LEVEL)
        for name, (_, own) in zip(variable.special_names, self.of_codes, strict=True):
            found[own].append(name)
        found[self.of_missing].append(MISSING_LEVEL)
        return found[:-1]


def _least(rows: Rows) -> float:
    """A bin's weight. In a small table, a twentieth would hold too few outcomes to weigh."""
    rarer = rows.by_class(rows.sampling.observations).min()
    return float(rows.total * np.clip(EXPECTED_OUTCOMES / max(rarer, 1), LEAST_SHARE, 0.25))


def _merged(cells: Floats, least: float, shape: Shape, extra_costs: Floats | float = 0.0) -> Ints:
    """The bin of each fine class, from its totals of each outcome."""
    edges = best_edges(cells[:, 1], cells.sum(axis=1), least, shape, extra_costs)
    return np.searchsorted(edges, np.arange(len(cells)), side="right")


def _merged_levels(cells: Floats, least: float) -> Ints:
    """Levels are put in order of risk to be merged. Their bins keep the levels' own order."""
    sizes, rate = cells.sum(axis=1), cells[:, 1].sum() / cells.sum()
    prior = PRIOR_OUTCOMES / max(min(rate, 1 - rate), 1e-9)
    order = np.argsort((cells[:, 1] + prior * rate) / (sizes + prior), kind="stable")
    fine = np.arange(len(cells))
    if len(cells) > FINE_CLASSES:
        fine = ((np.cumsum(sizes[order]) - sizes[order]) / sizes.sum() * FINE_CLASSES).astype(int)
    pooled = np.column_stack([np.bincount(fine, own) for own in cells[order].T]) * 1.0
    bins = _merged(pooled, least, "increasing")[fine][np.argsort(order)]
    return np.argsort(np.argsort(np.unique(bins, return_index=True)[1]))[bins]


def _with_absences(bins: Ints, cells: Floats, may_join: bool) -> Ints:
    """The classes after those that have `bins` are codes and blanks. One that is too thin for a
    weight of its own joins the bin nearest the average risk. -1 is for one without rows."""
    rates, known = cells.sum(axis=0) / cells.sum(), np.flatnonzero(bins >= 0)
    events, sizes = (np.bincount(bins[known], own[known]) for own in (cells[:, 1], cells.sum(1)))
    found, count = bins.tolist(), len(sizes)
    for own in cells[len(bins) :]:
        rarer = max(own[rates.argmin()], own.sum() * rates.min())
        if not own.sum():
            found.append(-1)
        elif may_join and rarer < FEWEST_OUTCOMES and sizes.any():
            found.append(int(abs(events / sizes.clip(1e-300) - rates[1]).argmin()))
        else:
            found.append(count)
            count += 1
    return np.array(found)


def _weighed(bins: Ints, cells: Floats, rows: Rows) -> tuple[list[int], dict[str, Any]]:
    """The bin of each fine class, and the fields of a `Binning` that have a number for each bin."""
    count = int(bins.max()) + 1
    bins = np.where(bins < 0, count, bins)
    others, events = (np.bincount(bins, own, count + 1)[:count] * 1.0 for own in cells.T)
    woe, information = evidence(events, events + others)
    rate = rows.population_rate
    sizes = others + events
    if rate is not None:
        sizes = others / others.sum() * (1 - rate) + events / events.sum() * rate
    each = {"woe": woe, "information": information, "shares": sizes / sizes.sum()}
    return bins.tolist(), {name: tuple(own.tolist()) for name, own in each.items()}


def _of_a_factor(rows: Rows, variable: Variable) -> Binning:
    named = [level for level in variable.levels or () if level != MISSING_LEVEL]
    blank = len(named)
    places = [blank if own == MISSING_LEVEL else named.index(own) for own in variable.levels or ()]
    cells = rows.crossed(np.array([*places, blank])[rows.columns[variable.name]], blank + 1, rows.w)
    bins, seen = np.full(blank, -1), cells[:blank].any(axis=1)
    if seen.any():
        bins[seen] = _merged_levels(cells[:blank][seen], _least(rows))
    found, weights = _weighed(_with_absences(bins, cells, may_join=True), cells, rows)
    return Binning((), tuple(found[place] for place in places), (), found[blank], **weights)


def _of_a_number(rows: Rows, variable: Variable, given: Sequence[float], shape: Shape) -> Binning:
    values = rows.columns[variable.name]
    cuts = given or fine_cuts(Distribution(variable.measured(values), rows.w)).tolist()
    count = len(cuts) + 1
    codes = tuple((code, own) for own, code in enumerate(variable.special, count))
    fine = Binning(tuple(cuts), (), codes, count + len(codes))
    cells = rows.crossed(fine.bins(values), fine.of_missing + 1, rows.w)
    bins: Ints = np.arange(count)
    if not given:
        bins = _merged(cells[:count], _least(rows), shape, cut_costs(cuts))
    found, weights = _weighed(_with_absences(bins, cells, may_join=not given), cells, rows)
    kept = tuple(cut for cut, step in zip(cuts, np.diff(bins), strict=True) if step)
    return Binning(kept, (), tuple((code, found[own]) for code, own in codes), found[-1], **weights)


def learn_binning(rows: Rows, variable: Variable, cuts: Sequence[float], shape: Shape) -> Binning:
    if variable.levels is not None:
        return _of_a_factor(rows, variable)
    return _of_a_number(rows, variable, cuts, shape)
