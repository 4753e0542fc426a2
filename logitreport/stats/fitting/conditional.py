"""The family for matched sets: the chance that these rows are the cases, given how many there are.

Shapes: s sets of n rows each, p parameters, and k fits.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, map_threads
from logitreport.stats.fitting.jeffreys import Penalised, penalty_and_root
from logitreport.stats.fitting.likelihood import Expansion, Likelihood
from logitreport.stats.fitting.rank import Basis, independent_columns
from logitreport.stats.fitting.set_runs import ROWS_AT_ONCE, Moments, OneCase, SeveralCases

MOST_PADDING = 300  # rows, which cost about what the calls for another run would
MOST_KEPT_ROWS = 50_000


class _Sets(NamedTuple):
    """Sets of one size, each of which has one case or else several. Cases come first."""

    rows: Ints  # (s, n)
    one_case: bool


def _by_size(sets: Ints, y: Floats) -> list[_Sets]:
    """Sets with one outcome are certain, and are left out."""
    order = np.lexsort((-y, sets))
    sizes, cases = np.bincount(sets), np.bincount(sets, y)
    starts = np.cumsum(sizes) - sizes
    kinds = np.where((cases > 0) & (cases < sizes), 2 * sizes + (cases == 1), 0)
    found = []
    for kind in np.unique(kinds[kinds > 0]).tolist():
        rows = order[starts[kinds == kind][:, None] + np.arange(kind // 2)]
        parts = np.array_split(rows, min(-(-rows.size // ROWS_AT_ONCE), len(rows)))
        found += [_Sets(part, bool(kind % 2)) for part in parts]
    return found


def _padded(layout: list[_Sets]) -> Iterator[tuple[Ints, Bools]]:
    """Sets of rising sizes, joined where that is cheap: their rows (s, n), and which are real."""
    joined: list[list[Ints]] = []
    for rows, _ in layout:
        together = [*joined[-1], rows] if joined else []
        cells = sum(map(len, together)) * rows.shape[1]
        if 0 < cells <= min(sum(own.size for own in together) + MOST_PADDING, ROWS_AT_ONCE):
            joined[-1] = together
        else:
            joined.append([rows])
    for parts in joined:
        places = np.arange(parts[-1].shape[1])
        sizes = np.concatenate([np.full(len(own), own.shape[1]) for own in parts])
        filled = [own[:, places * (places < own.shape[1])] for own in parts]
        yield np.vstack(filled), places < sizes[:, None]


def _summed(parts: Iterable[Moments], width: int) -> Expansion:
    deviance, score, information = 0.0, np.zeros(width), np.zeros((width, width))
    for own in parts:
        deviance += own.deviance
        score += own.score
        information += own.information
    return Expansion(deviance, score, information)


@dataclass(frozen=True, eq=False)
class Conditional(Likelihood):
    """Column 0 has no parameter. Rows of a set share their weight."""

    x: Floats
    sets: Ints = field(kw_only=True)
    layout: list[_Sets] = field(kw_only=True)

    @classmethod
    def of(cls, x: Floats, y: Floats, w: Floats, offset: Floats | None, sets: Ints) -> Self:
        return cls(x, y, w, offset, sets=sets, layout=_by_size(sets, y))

    @cached_property
    def column_of(self) -> Ints:
        return np.arange(1, self.x.shape[1])

    def empty_start(self) -> Floats:
        return np.zeros(self.width)

    def take(self, rows: Ints | Bools) -> Self:
        part, sets = super().take(rows), self.sets[rows]
        return replace(part, sets=sets, layout=_by_size(sets, part.y))

    def within_sets(self, among: Bools | None = None) -> Floats:
        """`x` less that of the set's first row, or of its first among these."""
        rows = np.arange(len(self.y)) if among is None else np.flatnonzero(among)
        first = np.zeros(self.sets.max() + 1, dtype=np.intp)
        first[self.sets[rows[::-1]]] = rows[::-1]
        return np.asarray(self.x.T - self.x.T.take(first[self.sets], axis=1)).T

    def independent_columns(self) -> Basis:
        return independent_columns(self.within_sets(), self.w)

    @cached_property
    def _runs(self) -> list[OneCase | SeveralCases]:
        x = np.asfortranarray(self.x[:, 1:])
        one, several = ([o for o in self.layout if o.one_case == kind] for kind in (True, False))
        return [
            *(OneCase(x, self.offset, *run) for run in _padded(one)),
            *(SeveralCases(x, self.y, self.offset, *run) for run in _padded(several)),
        ]

    def evaluate(self, betas: Floats) -> tuple[Floats, Floats]:
        return self.evaluate_each(betas, np.broadcast_to(self.w, (len(betas), len(self.w))))

    def evaluate_each(self, betas: Floats, weights: Floats) -> tuple[Floats, Floats]:
        parts = map_threads(
            lambda run: run.evaluate(betas, weights[:, run.first]), self._runs, weights.size
        )
        deviance = sum((own for own, _ in parts), np.zeros(len(betas)))
        return deviance, sum((own for _, own in parts), np.zeros(betas.shape))

    def moments(self, beta: Floats) -> Iterator[Moments]:
        return (run.moments(beta, self.w[run.first]) for run in self._runs)

    def expand(self, beta: Floats) -> Expansion:
        return _summed(self.moments(beta), self.width)

    def misses(self, beta: Floats) -> Floats:
        """Each row's outcome, less its chance of being a case."""
        found = np.zeros(len(self.y))
        for run in self._runs:
            run.write_misses(beta, found)
        return found

    def residuals(self, beta: Floats) -> Sequence[Floats]:
        return [self.misses(beta)] * self.width


@dataclass(frozen=True, eq=False)
class PenalisedSets(Penalised):
    plain: Conditional = field(kw_only=True)

    def expand(self, beta: Floats) -> Expansion:
        # Moments are kept for their slopes only while they take little memory.
        kept = list(self.plain.moments(beta)) if len(self.y) <= MOST_KEPT_ROWS else []
        here = _summed(kept or self.plain.moments(beta), self.width)
        penalty, root = penalty_and_root(here.information)
        slopes = sum(own.slopes(root) for own in kept or self.plain.moments(beta))
        return Expansion(here.deviance + penalty, here.score + slopes / 2, here.information)
