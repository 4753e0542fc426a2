"""Exact best subset by branch and bound.

No subset of a model has a lower deviance than the model, so a branch ends once its
deviance, with the penalty for the terms that it must keep, can't beat the best so far.
"""

from dataclasses import dataclass

import numpy as np

from logitreport.stats.arrays import Floats
from logitreport.stats.fitting.newton import CLOSE_ENOUGH
from logitreport.stats.selection.moves import plan_moves
from logitreport.stats.selection.stepwise import Candidates, Terms, stepwise

# Work is counted in multiplications, so the same data always stops at the same place.
SEARCH_WORK = 6e10
SIZES_WORK = 4e9
FIT_OVERHEAD = 1e6
SEPARATED_FITS = 25  # warm fits that cost as much as one that separates every row


@dataclass(frozen=True)
class Subset:
    terms: Terms
    deviance: float
    criterion: float
    exact: bool


@dataclass(frozen=True)
class _Drop:
    term: int
    floor: float
    start: Floats | None


class _OutOfWorkError(Exception):
    pass


class SubsetSearch:
    """Fitted models are remembered, so searches by AIC, by BIC and by size share them."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates = candidates
        self._deviance: dict[Terms, float] = {}
        self._drops: dict[Terms, list[_Drop]] = {}
        self._work = 0.0
        self._penalty = 0.0
        self._best: dict[int | None, tuple[float, Terms]] = {}

    def best(self, penalty: float) -> Subset:
        self._penalty, self._best = penalty, {}
        for terms in self._deviance:
            self._record(terms)
        if len(self.candidates.blocks) > 18:  # a good first answer prunes the most
            for start in (frozenset[int](), self.candidates.everything):
                for step in stepwise(self.candidates, start, penalty):
                    self._deviance.setdefault(step.terms, step.deviance)
                    self._record(step.terms)
        self._work = SEARCH_WORK
        return self._result(None, self._complete(None))

    def best_of_each_size(self, penalty: float, best: Subset) -> list[Subset]:
        """Sizes nearest the best model are settled first, while the work allowed lasts."""
        self._penalty, self._best = penalty, {}
        for terms in self._deviance:
            self._record(terms)
        sizes = range(len(self.candidates.keep), len(self.candidates.blocks) + 1)
        self._work = np.inf
        self._fill_sizes()
        self._work = SIZES_WORK if best.exact else 0
        nearest = sorted(sizes, key=lambda size: abs(size - len(best.terms)))
        exact = {
            size: size in (sizes[0], sizes[-1])
            or (best.exact and size == len(best.terms))
            or self._complete(size)
            for size in nearest
        }
        return [self._result(size, exact[size]) for size in sizes if size in self._best]

    def _fill_sizes(self) -> None:
        """Give every size a first answer by dropping the weakest term from the size above."""
        keep = self.candidates.keep
        terms, start = self.candidates.everything, None
        while True:
            if len(terms) in self._best and self._best[len(terms)][1] != terms:
                terms, start = self._best[len(terms)][1], None
            drops = self._visit(terms, start)
            if terms == keep:
                return
            weakest = [drop for drop in drops if not self.candidates.wholes[drop.term] & terms][-1]
            terms, start = terms - {weakest.term}, weakest.start

    def _result(self, size: int | None, exact: bool) -> Subset:
        criterion, terms = self._best[size]
        return Subset(terms, self._deviance[terms], criterion, exact)

    def _complete(self, size: int | None) -> bool:
        try:
            self._branch(self.candidates.everything, self.candidates.keep, None, size)
        except _OutOfWorkError:
            return False
        return True

    def _record(self, terms: Terms) -> None:
        criterion = self._deviance[terms] + self._penalty * self.candidates.size(terms)
        for size in (None, len(terms)):
            if size not in self._best or criterion < self._best[size][0] - 1e-9:
                self._best[size] = criterion, terms

    def _visit(self, terms: Terms, start: Floats | None) -> list[_Drop]:
        """Fit a model, and list what could leave it, the most important term first."""
        if terms in self._drops:
            self._work -= FIT_OVERHEAD / 20
            return self._drops[terms]
        if self._work <= 0 and self._best:
            raise _OutOfWorkError
        candidates = self.candidates
        columns = candidates.parameters(terms)
        fitted = candidates.fit(columns, start)
        work = FIT_OVERHEAD + len(candidates.likelihood.y) * (len(columns) + 8) ** 2
        self._work -= work * (SEPARATED_FITS if fitted.deviance < CLOSE_ENOUGH else 1)
        self._deviance[terms] = fitted.deviance
        self._record(terms)
        self._drops[terms] = drops = []
        # Another term may make up for an entangled one, so dropping it may cost nothing.
        drops += [
            _Drop(t, fitted.deviance, None)
            for t in sorted(terms & candidates.entangled - candidates.keep)
        ]
        free = sorted(terms - candidates.keep - candidates.entangled)
        if free:
            blocks = [np.searchsorted(columns, candidates.blocks[term]) for term in free]
            inside = np.arange(len(columns))
            moves = plan_moves(
                fitted.likelihood, fitted.beta, inside, blocks, fitted.deviance, fitted.information
            )
            starts = np.zeros((len(free), candidates.likelihood.width), dtype=np.float32)
            starts[:, columns] = fitted.beta + moves.step
            floors = moves.floors().tolist()
            worth = moves.statistic - self._penalty * np.array([len(block) for block in blocks])
            drops += [_Drop(free[k], floors[k], starts[k]) for k in np.argsort(-worth).tolist()]
        return drops

    def _branch(self, terms: Terms, fixed: Terms, start: Floats | None, size: int | None) -> None:
        """Search the subsets of `terms` that contain `fixed`."""
        if size is not None and len(fixed) == size:
            terms = fixed
        if size is not None and self._work <= 0:
            raise _OutOfWorkError
        candidates = self.candidates
        drops = self._visit(terms, None if start is None else start.astype(float))
        children = []
        for drop in drops:
            if drop.term not in fixed:
                children.append((drop, fixed, candidates.size(fixed)))
                fixed = fixed | {drop.term} | candidates.parts[drop.term]
        for drop, held, parameters in reversed(children):
            child = terms - {drop.term} - candidates.wholes[drop.term]
            if size is not None and not len(held) <= size <= len(child):
                continue
            more = (
                0 if size is None else size - len(held) - len(child & candidates.entangled - held)
            )
            smallest = parameters + max(more, 0)
            floor = self._deviance.get(child, drop.floor)
            if floor + self._penalty * smallest < self._best[size][0] - 1e-9:
                self._branch(child, held, drop.start, size)
