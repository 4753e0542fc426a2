"""Candidate terms, and stepwise search over them in both directions."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.newton import DOMINATED, Fit, descend, fit, fit_empty
from logitreport.stats.selection.moves import plan_moves

Terms = frozenset[int]

FAR = 30  # a coefficient this large comes from separation, and is a poor place to start


@dataclass
class Candidates:
    """Terms as blocks of parameters. A term needs its `parts`, and `keep` never leaves.

    `entangled` terms share columns, as nested factors do, so what one adds depends on the others.
    """

    likelihood: Likelihood
    blocks: Sequence[Ints]
    parts: Sequence[Terms]
    keep: Terms = frozenset()
    entangled: Terms = frozenset()
    sizes: list[int] = field(init=False)
    wholes: list[Terms] = field(init=False)

    def __post_init__(self) -> None:
        self.likelihood = self.likelihood.weighted_rows()
        self._dependent: dict[Terms, Ints] = {frozenset(): np.empty(0, dtype=int)}
        self.sizes = [len(block) for block in self.blocks]
        self.keep = self.keep.union(*(self.parts[term] for term in self.keep))
        self.wholes = [
            frozenset(whole for whole, parts in enumerate(self.parts) if term in parts)
            for term in range(len(self.blocks))
        ]

    @cached_property
    def wild(self) -> Terms:
        """Terms with a value so far out that the curvature at one fit is no guide to the next."""
        far = self.likelihood.largest_values**2 > DOMINATED * len(self.likelihood.y)
        far = far[self.likelihood.column_of]
        return frozenset(term for term, block in enumerate(self.blocks) if far[block].any())

    @property
    def everything(self) -> Terms:
        return frozenset(range(len(self.blocks)))

    def _every_parameter(self, terms: Terms) -> Ints:
        intercepts = np.arange(self.likelihood.intercepts)
        return np.sort(np.concatenate([intercepts, *(self.blocks[term] for term in terms)]))

    def _dependent_parameters(self, terms: Terms) -> Ints:
        shared = terms & self.entangled
        if shared not in self._dependent:
            self._dependent[shared] = self.likelihood.dependent(self._every_parameter(shared))
        return self._dependent[shared]

    def parameters(self, terms: Terms) -> Ints:
        every, dependent = self._every_parameter(terms), self._dependent_parameters(terms)
        return np.setdiff1d(every, dependent) if len(dependent) else every

    def size(self, terms: Terms) -> int:
        own = sum(self.sizes[term] for term in terms) - len(self._dependent_parameters(terms))
        return self.likelihood.intercepts + own

    def fit(self, parameters: Ints, start: Floats | None = None, ceiling: float = np.inf) -> Fit:
        """Fit these parameters. A warm start that ends above `ceiling` has gone astray."""
        if not len(parameters):
            return fit_empty(self.likelihood)
        narrow = self.likelihood.keeping(parameters)
        if start is not None and abs(start).max() < FAR:
            warm = descend(narrow, start[parameters], tolerance=1e-7)
            if warm.deviance <= ceiling:
                return warm
        return fit(narrow, tolerance=1e-8)


@dataclass(frozen=True)
class Step:
    term: int | None  # None at the start
    terms: Terms
    deviance: float
    criterion: float


def stepwise(
    candidates: Candidates, start: Terms, penalty: float, most: float = np.inf
) -> list[Step]:
    """Take the best addition or removal until none lowers the criterion, or `most` terms are in."""
    terms, best = start | candidates.keep, _Move(np.inf, None, None)
    path: list[Step] = []
    while True:
        parameters = candidates.parameters(terms)
        size = penalty * len(parameters)
        if best.beta is not None and abs(best.beta).max() < FAR:
            beta, deviance = best.beta, best.criterion - size
        else:
            current = candidates.fit(parameters)
            beta, deviance = np.zeros(candidates.likelihood.width), current.deviance
            beta[parameters] = current.beta
        if path and deviance + size >= path[-1].criterion:
            return path
        path.append(Step(best.term, terms, deviance, deviance + size))
        options = [
            term
            for term in sorted(candidates.everything - candidates.keep)
            if candidates.parts[term] <= terms and not candidates.wholes[term] & terms
        ]
        if not options or len(terms) >= most:
            return path
        best = _best_move(candidates, path[-1], beta, options, penalty)
        if best.term is None:
            return path
        terms ^= {best.term}


class _Move(NamedTuple):
    criterion: float
    term: int | None
    beta: Floats | None


def _best_move(
    candidates: Candidates, here: Step, beta: Floats, options: list[int], penalty: float
) -> _Move:
    """Fit the likeliest move, then every other whose floor says that it could still win."""
    best = _Move(here.criterion - 1e-7, None, None)
    awkward = [term for term in options if term in candidates.entangled | candidates.wild]
    if plain := [term for term in options if term not in awkward]:
        parameters, blocks = (
            candidates.parameters(here.terms),
            [candidates.blocks[t] for t in plain],
        )
        moves = plan_moves(candidates.likelihood, beta, parameters, blocks, here.deviance)
        cost = penalty * (len(parameters) + moves.sign * [len(block) for block in blocks])
        floors = moves.floors(rough=True) + cost
        awkward += [plain[k] for k in np.flatnonzero(np.isnan(moves.statistic))]
        likeliest = np.argsort(cost - moves.sign * moves.statistic, kind="stable")
        hopeful = likeliest[floors[likeliest] < best.criterion]
        for batch in (hopeful[:1], hopeful[1:]):
            which = batch[floors[batch] < best.criterion]
            if len(which) > 1:
                which = which[moves.floors(which) + cost[which] < best.criterion]
            starts = None
            if len(which) > 1:  # rough fits rule most of them out
                rough = moves.fit(which, 1e-3)
                criteria = rough.deviance + cost[which]
                close = criteria < min(best.criterion, criteria.min()) + 0.1
                which, starts = which[close], rough.beta[close]
            if len(which):
                fits = moves.fit(which, 1e-8, starts)
                criteria = fits.deviance + cost[which]
                k = int(np.argmin(criteria))
                if criteria[k] < best.criterion:
                    best = _Move(float(criteria[k]), plain[which[k]], fits.beta[k])
    for term in awkward:  # no one-step estimate holds for these
        parameters = candidates.parameters(here.terms ^ {term})
        criterion = candidates.fit(parameters).deviance + penalty * len(parameters)
        if criterion < best.criterion:
            best = _Move(criterion, term, None)
    return best
