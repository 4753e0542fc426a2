"""What the nominal and ordinal families share: each row has several log-odds.

Shapes: n rows, c columns, e log-odds in a row (one fewer than the classes), p parameters, and
f fits.
"""

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from logitreport.stats.arrays import Floats, Ints, over_blocks
from logitreport.stats.classes import Classes
from logitreport.stats.fitting.binomial import THINNING
from logitreport.stats.fitting.jeffreys import Penalised, penalty_and_root
from logitreport.stats.fitting.likelihood import Expansion, Likelihood, Measure
from logitreport.stats.fitting.newton import covariance_root

AT_ONCE_CELLS = 200_000
TRUSTED_MOVE = 5.0  # in the log-odds between two classes, of a row with full leverage


@dataclass(frozen=True, eq=False)
class ManyClasses(Likelihood):
    """`y` numbers the classes from 0."""

    x: Floats
    classes: Classes = field(kw_only=True)

    def matrix(self, beta: Floats) -> Floats:
        return self.classes.matrix(beta)

    @abstractmethod
    def flattened(self, matrix: Floats) -> Floats:
        """The parameters that have this `matrix`."""

    @abstractmethod
    def by_parameter(self, gradients: Floats) -> Floats:
        """(..., p), from derivatives by the cells of `matrix` (..., c, e)."""

    @abstractmethod
    def row_scores(self, eta: Floats, labels: Ints) -> Floats:
        """(n, e): the derivatives of one observation's log-likelihood by its log-odds."""

    @abstractmethod
    def row_information(self, eta: Floats) -> Floats:
        """(n, e, e): the variance of those."""

    @abstractmethod
    def penalty_slopes(self, betas: Floats, roots: Floats) -> tuple[Floats, Floats]:
        """The gradients (f, p) of the expected information's log-determinant, and the rows'
        leverages (f, n), from the roots (f, p, p) of its inverse."""

    @abstractmethod
    def gram(self, x: Floats, inner: Floats) -> Floats:
        """(p, p): the sum over rows of `inner` (n, e, e), carried to the parameters."""

    @property
    @abstractmethod
    def rivals(self) -> Floats:
        """(k, m, e): for a row of each class, the contrasts of log-odds that it gains by raising.
        A class with fewer than m has rows of zeros."""

    @property
    def splits(self) -> int:
        return len(self.classes) - 1

    @cached_property
    def column_of(self) -> Ints:
        return self.classes.column_of(self.x.shape[1])

    @cached_property
    def labels(self) -> Ints:
        return self.y.astype(np.intp)

    @cached_property
    def totals(self) -> Floats:
        return np.bincount(self.labels, self.w, len(self.classes)).astype(float)

    def thinned(self) -> "ManyClasses | None":
        part = self.take(np.arange(0, len(self.y), THINNING))
        return part if part.totals.all() else None

    def log_odds(self, beta: Floats, rows: slice = slice(None)) -> Floats:
        eta = self.x[rows] @ self.matrix(beta)
        return eta if self.offset is None else eta + self.offset[rows, None]

    def spread(self, root: Floats, rows: slice) -> Floats:
        """(n, e, e): the covariance of each row's log-odds, from a root of the parameters'."""
        white = self.x[rows] @ self.matrix(root).reshape(self.x.shape[1], -1)
        white = white.reshape(len(white), self.splits, -1)
        return np.asarray(white @ white.swapaxes(1, 2))

    def expansions(self, betas: Floats) -> list[Expansion]:
        return [self.expand(beta) for beta in betas]

    def expected_information(self, beta: Floats, here: Expansion) -> Floats:
        def work(rows: slice) -> Floats:
            inner = self.row_information(self.log_odds(beta, rows)) * self.w[rows, None, None]
            return self.gram(self.x[rows], inner)

        return over_blocks(work, len(self.y), self.width + self.splits**2)

    def held_out_error(self, beta: Floats, measure: Measure) -> float:
        chances = self.classes.chances(self.log_odds(beta))
        if measure == "class":
            return float((chances.argmax(axis=1) != self.labels) @ self.w / self.w.sum())
        own = np.clip(chances[np.arange(len(chances)), self.labels], 1e-5, 1 - 1e-5)
        return float(-2 * np.log(own) @ self.w / self.w.sum())


@dataclass(frozen=True, eq=False)
class PenalisedClasses(Penalised):
    """Jeffreys's prior, by formula. For nominal classes it is Firth's bias reduction."""

    plain: ManyClasses = field(kw_only=True)

    @property
    def profile_work(self) -> float:
        return 10 * super().profile_work

    def _expansions(self, betas: Floats) -> list[Expansion]:
        data, plain = self.plain, self.plain.expansions(betas)
        expected = map(data.expected_information, betas, plain)
        penalties, roots = zip(*map(penalty_and_root, expected), strict=True)
        slopes, leverages = data.penalty_slopes(betas, np.array(roots))
        return [
            Expansion(here.deviance + penalty, here.score + slope / 2, here.information, leverage)
            for here, penalty, slope, leverage in zip(
                plain, penalties, slopes, leverages, strict=True
            )
        ]

    def expand(self, beta: Floats) -> Expansion:
        return self._expansions(beta[None])[0]

    def evaluate(self, betas: Floats) -> tuple[Floats, Floats]:
        deviance, score = np.empty(len(betas)), np.empty(betas.shape)
        step = max(AT_ONCE_CELLS // (self.width * (self.width + len(self.y) * 2)), 1)
        for start in range(0, len(betas), step):
            for k, own in enumerate(self._expansions(betas[start : start + step]), start):
                deviance[k], score[k] = own.deviance, own.score
        return deviance, score

    def trusted_step(self, step: Floats, here: Expansion) -> Floats:
        """The penalty is far from quadratic in the rows that it rests on."""
        assert here.leverage is not None
        moves = self.x @ self.plain.matrix(step)
        widest = moves.max(axis=1, initial=0) - moves.min(axis=1, initial=0)
        felt = float((np.minimum(here.leverage, 1) * widest**2).max()) ** 0.5
        return step / max(felt / TRUSTED_MOVE, 1)

    def penalty_meat(self, beta: Floats) -> Floats:
        """Each unit of leverage is an observation, shared evenly among the classes."""
        data = self.plain
        root = covariance_root(data.expected_information(beta, data.expand(beta)))
        (leverage,) = data.penalty_slopes(beta[None], root[None])[1]

        def work(rows: slice) -> Floats:
            eta = data.log_odds(beta, rows)
            each = [data.row_scores(eta, np.full(len(eta), k)) for k in range(len(data.classes))]
            inner = np.einsum("kna,knb->nab", each, each) / len(each)
            return data.gram(data.x[rows], inner * leverage[rows, None, None])

        return over_blocks(work, len(self.y), self.width * data.splits)
