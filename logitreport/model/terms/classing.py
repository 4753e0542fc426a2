"""Learning characteristics' bins from fitting rows, all together since there may be thousands."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.rows import Rows, Variable
from logitreport.model.terms.binning import Binning
from logitreport.stats.arrays import Floats, Ints, map_threads
from logitreport.stats.binning import FineClasses, Shape, best_edges, evidence
from logitreport.stats.cuts import FINE_CLASSES, Cuts, fine_gaps, round_cuts
from logitreport.stats.distribution import Distribution

LEAST_SHARE, EXPECTED_OUTCOMES = 0.05, 8
# A code or a blank has a bin of its own if this many of the rarer outcome are seen or expected.
FEWEST_OUTCOMES = 3
PRIOR_OUTCOMES = 2  # that steady a level's rate, when levels are put in order
THREADED_ROWS = 30_000  # with fewer, threads would only take turns at the interpreter

Cell = list[float]  # the weight of non-events and of events


class Characteristic(NamedTuple):
    variable: Variable
    cuts: tuple[float, ...]  # if the spec gives them
    shape: Shape


class Weighed(NamedTuple):
    """With the mean and standard deviation of its weight of evidence, in the fitting rows."""

    binning: Binning
    mean: float
    sd: float


class _Bins:
    """The totals of a characteristic's bins. Codes and blanks come after the others."""

    def __init__(self, cells: list[Cell], absences: list[Cell], may_join: bool) -> None:
        self.cells, self._ordinary = cells, [list(own) for own in cells]
        self._totals = [sum(own) for own in zip(*cells, *absences, strict=True)]
        places = [self._place(own, may_join) for own in absences]
        self.of_absences = [len(cells) if own is None else own for own in places]

    def _place(self, cell: Cell, may_join: bool) -> int | None:
        """One that is too thin for a weight of its own joins the bin nearest the average risk."""
        if not (size := sum(cell)):
            return None
        rates = [own / sum(self._totals) for own in self._totals]
        rarer = max(cell[rates.index(min(rates))], size * min(rates))
        if may_join and rarer < FEWEST_OUTCOMES and any(map(any, self._ordinary)):
            gaps = [abs(own[1] / max(sum(own), 1e-300) - rates[1]) for own in self._ordinary]
            place = gaps.index(min(gaps))
            self.cells[place] = [a + b for a, b in zip(self.cells[place], cell, strict=True)]
            return place
        self.cells.append(cell)
        return len(self.cells) - 1

    def weighed(self, rate: float | None, **fields: Any) -> Weighed:
        """`rate` is the population's, and `fields` say which values are in which bin."""
        (good, bad), total = self._totals, sum(self._totals)
        woe, information = zip(*(evidence(own, self._totals) for own in self.cells), strict=True)
        shares = seen = [sum(own) / total for own in self.cells]
        if rate is not None and good and bad:
            shares = [a / good * (1 - rate) + b / bad * rate for a, b in self.cells]
        mean = sum(share * own for share, own in zip(seen, woe, strict=True))
        variance = sum(share * (own - mean) ** 2 for share, own in zip(seen, woe, strict=True))
        binning = Binning(**fields, woe=woe, information=information, shares=tuple(shares))
        return Weighed(binning, mean, math.sqrt(variance))


@dataclass(frozen=True)
class _Number:
    wanted: Characteristic
    cuts: Cuts
    cells: Floats  # of its fine classes, then its codes, then its blanks

    @classmethod
    def of(cls, wanted: Characteristic, cuts: Cuts, rows: Rows) -> "_Number":
        variable, count = wanted.variable, len(cuts.places) + 1
        codes = tuple((code, own) for own, code in enumerate(variable.special, count))
        fine = Binning(tuple(cuts.places.tolist()), (), codes, count + len(codes))
        groups = fine.bins(rows.columns[variable.name])
        return cls(wanted, cuts, rows.crossed(groups, fine.of_missing + 1, rows.w))

    @property
    def fine(self) -> FineClasses:
        count = 0 if self.wanted.cuts else len(self.cuts.places) + 1
        return FineClasses(self.cells[:count], self.wanted.shape, self.cuts.extra_digits)

    def merged(self, edges: list[int], rate: float | None) -> Weighed:
        count, given = len(self.cuts.places) + 1, bool(self.wanted.cuts)
        edges = list(range(1, count)) if given else edges
        cells = np.add.reduceat(self.cells[:count], [0, *edges]).tolist()
        bins = _Bins(cells, self.cells[count:].tolist(), may_join=not given)
        return bins.weighed(
            rate,
            cuts=tuple(self.cuts.places.item(edge - 1) for edge in edges),
            of_levels=(),
            of_codes=tuple(zip(self.wanted.variable.special, bins.of_absences, strict=False)),
            of_missing=bins.of_absences[-1],
        )


class _Factor:
    """Levels are put in order of risk to be merged. Their bins keep the levels' own order."""

    def __init__(self, variable: Variable, rows: Rows) -> None:
        self._is_blank = np.array([own == MISSING_LEVEL for own in (*(variable.levels or ()), "")])
        self._is_blank[-1] = True  # for the code -1
        cells = rows.crossed(rows.columns[variable.name] + 1, len(self._is_blank), rows.w)
        cells = np.roll(cells, -1, axis=0)
        self._blanks: Cell = cells[self._is_blank].sum(axis=0).tolist()
        self._seen = np.flatnonzero(cells.any(axis=1) & ~self._is_blank)
        self._cells = cells[self._seen]
        self._fine_class = _fine_classes(self._cells)
        self.fine = FineClasses(_pooled(self._cells, self._fine_class), "increasing")

    def merged(self, edges: list[int], rate: float | None) -> Weighed:
        by_risk = np.searchsorted(edges, self._fine_class, side="right")
        of_seen = np.argsort(np.argsort(np.unique(by_risk, return_index=True)[1]))[by_risk]
        bins = _Bins(_pooled(self._cells, of_seen).tolist(), [self._blanks], may_join=True)
        (of_missing,) = bins.of_absences
        of_levels = np.where(self._is_blank, of_missing, len(bins.cells))
        of_levels[self._seen] = of_seen
        levels = tuple(of_levels[:-1].tolist())
        return bins.weighed(rate, cuts=(), of_levels=levels, of_codes=(), of_missing=of_missing)


def _pooled(cells: Floats, groups: Ints) -> Floats:
    return np.column_stack([np.bincount(groups, own) for own in cells.T]) * 1.0


def _fine_classes(cells: Floats) -> Ints:
    """Of each level, rising with its risk."""
    sizes, rate = cells.sum(axis=1), cells[:, 1].sum() / max(cells.sum(), 1e-300)
    prior = PRIOR_OUTCOMES / max(min(rate, 1 - rate), 1e-9)
    order = np.argsort((cells[:, 1] + prior * rate) / (sizes + prior), kind="stable")
    fine = np.arange(len(cells))
    if len(cells) > FINE_CLASSES:
        fine = ((np.cumsum(sizes[order]) - sizes[order]) / sizes.sum() * FINE_CLASSES).astype(int)
    return fine[np.argsort(order)]


def _least(rows: Rows) -> float:
    """A bin's weight. In a small table, a twentieth would hold too few outcomes to weigh."""
    rarer = rows.by_class(rows.sampling.observations).min()
    return float(rows.total * np.clip(EXPECTED_OUTCOMES / max(rarer, 1), LEAST_SHARE, 0.25))


def learn_binnings(characteristics: Sequence[Characteristic], rows: Rows) -> list[Weighed]:
    def gaps(wanted: Characteristic) -> Floats:
        variable = wanted.variable
        if wanted.cuts or variable.levels is not None:
            return np.empty((2, 0))
        return fine_gaps(Distribution(variable.measured(rows.columns[variable.name]), rows.w))

    def counted(index: int) -> _Number | _Factor:
        wanted = characteristics[index]
        if wanted.variable.levels is not None:
            return _Factor(wanted.variable, rows)
        given = Cuts(np.array(wanted.cuts, float), np.empty(0)) if wanted.cuts else None
        return _Number.of(wanted, given or cuts[index], rows)

    cells = len(rows) * len(characteristics) * (len(rows) > THREADED_ROWS)
    cuts = round_cuts(map_threads(gaps, characteristics, cells))
    found = map_threads(counted, range(len(characteristics)), cells)
    edges = best_edges([own.fine for own in found], _least(rows))
    return [own.merged(at, rows.population_rate) for own, at in zip(found, edges, strict=True)]
