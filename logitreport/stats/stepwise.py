"""Candidate terms, and stepwise search over them in both directions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.likelihood import Likelihood
from logitreport.stats.moves import plan_moves
from logitreport.stats.newton import Fit, descend, fit

Terms = frozenset[int]


@dataclass
class Candidates:
    """Terms as blocks of columns. A term needs its `parts`, and `keep` never leaves."""

    likelihood: Likelihood
    blocks: Sequence[Ints]
    parts: Sequence[Terms]
    keep: Terms = frozenset()
    sizes: list[int] = field(init=False)
    wholes: list[Terms] = field(init=False)

    def __post_init__(self) -> None:
        self.likelihood = self.likelihood.weighted_rows()
        self.sizes = [len(block) for block in self.blocks]
        self.keep = self.keep.union(*(self.parts[term] for term in self.keep))
        self.wholes = [
            frozenset(whole for whole, parts in enumerate(self.parts) if term in parts)
            for term in range(len(self.blocks))
        ]

    @property
    def everything(self) -> Terms:
        return frozenset(range(len(self.blocks)))

    def columns(self, terms: Iterable[int]) -> Ints:
        return np.sort(np.concatenate([[0], *(self.blocks[term] for term in terms)]))

    def parameters(self, terms: Iterable[int]) -> int:
        return 1 + sum(self.sizes[term] for term in terms)

    def fit(self, columns: Ints, start: Floats | None = None, ceiling: float = np.inf) -> Fit:
        """Fit these columns. A warm start that ends above `ceiling` has gone astray."""
        narrow = self.likelihood.columns(columns)
        if start is not None and abs(start).max() < 30:
            warm = descend(narrow, start[columns], tolerance=1e-7)
            if warm.deviance <= ceiling:
                return warm
        return fit(narrow, tolerance=1e-8)


@dataclass(frozen=True)
class Step:
    term: int | None  # None at the start
    terms: Terms
    deviance: float
    criterion: float


def stepwise(candidates: Candidates, start: Terms, penalty: float) -> list[Step]:
    """Take the best single addition or removal until none lowers the criterion."""
    terms, moved = start | candidates.keep, None
    beta: Floats | None = None
    path: list[Step] = []
    while True:
        columns = candidates.columns(terms)
        current = candidates.fit(columns, beta)
        size = penalty * len(columns)
        if path and current.deviance + size >= path[-1].criterion:
            return path
        path.append(Step(moved, terms, current.deviance, current.deviance + size))
        options = [
            term
            for term in sorted(candidates.everything - candidates.keep)
            if candidates.parts[term] <= terms and not candidates.wholes[term] & terms
        ]
        if not options:
            return path
        beta = np.zeros(candidates.likelihood.width)
        beta[columns] = current.beta
        blocks = [candidates.blocks[term] for term in options]
        best = _best_move(candidates.likelihood, beta, columns, blocks, current.deviance, penalty)
        if best is None:
            return path
        moved, beta = options[best[0]], best[1]
        terms ^= {moved}


def _best_move(
    likelihood: Likelihood,
    beta: Floats,
    columns: Ints,
    blocks: list[Ints],
    deviance: float,
    penalty: float,
) -> tuple[int, Floats] | None:
    """Fit the likeliest move, then every other whose floor says that it could still win."""
    moves = plan_moves(likelihood, beta, columns, blocks, deviance)
    cost = moves.sign * penalty * np.array([len(block) for block in blocks])
    floors = moves.floors() + cost
    best, found = deviance - 1e-7, None
    hopeful = np.flatnonzero(floors < best)
    hopeful = hopeful[np.argsort((cost - moves.sign * moves.statistic)[hopeful], kind="stable")]
    for batch in (hopeful[:1], hopeful[1:]):
        which = batch[floors[batch] < best]
        if not len(which):
            continue
        rough = moves.fit(which, 1e-3)
        close = rough.deviance + cost[which] < min(best, (rough.deviance + cost[which]).min()) + 0.1
        if not close.any():
            continue
        which = which[close]
        fits = moves.fit(which, 1e-8, rough.beta[close])
        k = int(np.argmin(fits.deviance + cost[which]))
        if fits.deviance[k] + cost[which[k]] < best:
            best, found = fits.deviance[k] + cost[which[k]], (int(which[k]), fits.beta[k])
    return found
