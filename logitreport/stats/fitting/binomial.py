"""The family for two classes: the weighted binomial deviance and its derivatives."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, over_blocks, row_dots, sigmoid
from logitreport.stats.fitting.likelihood import Expansion, Likelihood, Measure
from logitreport.stats.fitting.newton import Fit, fit
from logitreport.stats.fitting.rank import WILD
from logitreport.stats.matrix import Matrix, dense, gram, over_gram_blocks, take_columns, times
from logitreport.stats.metrics.ranking import Ranking
from logitreport.stats.sparse import Sparse

# Log-odds are exponentiated up to here, clear of overflow and of slow subnormal numbers.
LARGEST = 300.0
THINNING = 17  # a prime, so that no short cycle in the rows' order lines up with it


@dataclass(frozen=True, eq=False)
class Binomial(Likelihood):
    """Each column has one parameter, so that of column 0 is the intercept."""

    @cached_property
    def column_of(self) -> Ints:
        return np.arange(self.x.shape[1])

    @cached_property
    def sign(self) -> Floats:
        """Turns log-odds into the log-odds of the outcome that did not happen."""
        return 1 - 2 * self.y

    def block(self, rows: slice) -> Matrix:
        return self.x[rows]

    def keeping(self, parameters: Ints) -> "Binomial":
        """Any columns: in a limiting fit, the constant one may be among those that go."""
        if len(parameters) == self.width:
            return self
        return replace(self, x=take_columns(self.x, parameters))

    def along(self, basis: Floats) -> Likelihood:
        if isinstance(self.x, Sparse):
            return super().along(basis)
        return Binomial(times(self.x, basis.T).T, self.y, self.w, self.offset)

    def with_columns(self, squared: Ints, extra: Floats) -> Likelihood:
        if isinstance(self.x, Sparse):
            added = np.hstack([self.x.columns(squared) ** 2, extra])
            return Binomial(self.x.beside(added), self.y, self.w, self.offset)
        return WithColumns(self.x, self.y, self.w, self.offset, squared, extra)

    def thinned(self) -> "Binomial | None":
        return self.take(np.arange(0, len(self.y), THINNING))

    def log_odds(self, beta: Floats, rows: slice = slice(None)) -> Floats:
        eta = self.block(rows) @ beta
        return eta if self.offset is None else eta + self.offset[rows]

    def empty_start(self) -> Floats:
        events = float(self.y @ self.w)
        start = np.zeros(self.width)
        start[0] = np.log(max(events, 1e-9) / max(self.w.sum() - events, 1e-9))
        if self.offset is not None:
            start[0] -= self.offset @ self.w / self.w.sum()
        return start

    def _miss(self, betas: Floats, x: Matrix, rows: slice) -> tuple[Floats, Floats, Floats]:
        """Each row's chance of the other outcome, one over its chance of its own, and its loss."""
        odds = times(x, betas)
        if self.offset is not None:
            odds += self.offset[rows]
        odds *= self.sign[rows]
        beyond = np.maximum(odds - LARGEST, 0) if odds.max() > LARGEST else None
        np.exp(odds.clip(-LARGEST, LARGEST, out=odds), out=odds)
        inverse = odds + 1
        odds /= inverse
        loss = np.log(inverse)
        return odds, inverse, loss if beyond is None else loss + beyond

    def evaluate(self, betas: Floats) -> tuple[Floats, Floats]:
        return self._evaluate(betas, None)

    def evaluate_each(self, betas: Floats, weights: Floats) -> tuple[Floats, Floats]:
        return self._evaluate(betas, weights)

    def _evaluate(self, betas: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
        def work(rows: slice) -> Floats:
            x = self.block(rows)
            miss, _, loss = self._miss(betas, x, rows)
            w = self.w[rows] if weights is None else weights[:, rows]
            packed = np.empty((len(betas), self.width + 1))
            packed[:, -1] = loss @ w if weights is None else row_dots(loss, w)
            miss *= w * self.sign[rows]
            packed[:, :-1] = miss @ x
            return packed

        total = over_blocks(work, len(self.y), 2 * len(betas) + self.width // 4)
        return 2 * total[:, -1], -total[:, :-1]

    def expand(self, beta: Floats) -> Expansion:
        def work(rows: slice) -> Floats:
            x, w = self.block(rows), self.w[rows]
            miss, inverse, loss = self._miss(beta, x, rows)
            miss *= w
            packed = np.zeros((self.width + 2, self.width))
            packed[:-2] = gram(x, miss / inverse)
            packed[-2] = (miss * self.sign[rows]) @ x
            packed[-1, 0] = loss @ w
            return packed

        total = over_gram_blocks(work, self.x)
        return Expansion(2 * float(total[-1, 0]), -total[-2], total[:-2])

    def residuals(self, beta: Floats) -> Sequence[Floats]:
        return [self.y - sigmoid(self.log_odds(beta))] * self.width

    def held_out_error(self, beta: Floats, measure: Measure) -> float:
        """As cv.glmnet measures it, which keeps probabilities 1e-5 from 0 and 1."""
        eta = self.log_odds(beta)
        if measure == "auc":
            return Ranking(self.y, eta.round(10), self.w).auc
        if measure == "class":
            return float(((eta > 0) != self.y) @ self.w / self.w.sum())
        own = np.clip(sigmoid(-eta * self.sign), 1e-5, 1 - 1e-5)
        return float(-2 * np.log(own) @ self.w / self.w.sum())

    def change_bounds(self, beta: Floats, steps: Floats, rough: bool) -> tuple[Floats, Floats]:
        """Both come from weak duality (Boyd and Vandenberghe, Convex Optimization, section 5.2).

        The dual of logistic regression maximises the entropy of probabilities q whose residuals
        are orthogonal to the columns, so any such q bounds the deviance from below. A Newton step
        gives one: q = p(1 + d), with p linearised, as long as no outcome's share d falls below −1.
        If m is the largest fall, then (1 + d)ln(1 + d) − d ≤ d²[(1 − m)ln(1 − m) + m] / m², and
        the sum of pd² is the step's statistic. For a removal, q is a share of that step, and the
        best share leaves (m − 1 + exp(−m)) / m² of the statistic.
        """

        def largest_fall(rows: slice) -> Floats:
            p = sigmoid(self.log_odds(beta, rows))
            change = times(self.block(rows), steps)
            of_non_events = (change * p).max(axis=1)
            change *= p - 1
            return np.asarray(np.maximum(of_non_events, change.max(axis=1)))

        fall: Floats
        if rough:
            fall = abs(steps) @ self.largest_values
        else:
            width = 2 * len(steps) + self.width // 4
            fall = over_blocks(largest_fall, len(self.y), width, np.maximum)
        fall = np.maximum(fall, 1e-3)
        part = np.minimum(fall, 1 - 1e-9)
        gain = np.where(fall < 1, ((1 - part) * np.log1p(-part) + part) / part**2, np.inf)
        return 2 * gain, 2 * (fall + np.expm1(-fall)) / fall**2

    def wild_row_move(self, beta: Floats, step: Floats) -> float:
        x = dense(self.block(slice(None)))
        wild = (abs(x).max(axis=1) > WILD) & (self.w > 0)
        # A row that is far on its own side has no curvature left, however it moves.
        wild &= abs(self.log_odds(beta)) < LARGEST
        return float(abs(x[wild] @ step).max(initial=0))

    def separates(self, beta: Floats) -> bool:
        return self.offset is None and bool((self.log_odds(beta) * self.sign < 0)[self.w > 0].all())


@dataclass(frozen=True, eq=False)
class WithColumns(Binomial):
    """Adds the squares of some columns a block at a time, so no wider matrix is stored."""

    squared: Ints = field(default_factory=lambda: np.empty(0, dtype=int))
    extra: Floats = field(default_factory=lambda: np.empty((0, 0)))

    @cached_property
    def column_of(self) -> Ints:
        return np.arange(self.x.shape[1] + len(self.squared) + self.extra.shape[1])

    def block(self, rows: slice) -> Floats:
        columns = dense(self.x[rows]).T
        return np.concatenate([columns, columns[self.squared] ** 2, self.extra[rows].T]).T

    def take(self, rows: Ints | Bools) -> Self:
        return replace(super().take(rows), extra=self.extra[rows])

    def keeping(self, parameters: Ints) -> Binomial:
        return Binomial(self.block(slice(None))[:, parameters], self.y, self.w, self.offset)


def binomial_of(fitted: Fit) -> Binomial:
    """For the diagnostics that only this family has."""
    assert isinstance(fitted.likelihood, Binomial)
    return fitted.likelihood


def fit_intercept(y: Floats, w: Floats, offset: Floats | None) -> Fit:
    return fit(Binomial(np.ones((len(y), 1)), y, w, offset))
