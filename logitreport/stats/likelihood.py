"""The weighted binomial deviance and its derivatives, plain and with Firth's penalty."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, over_blocks, row_dots, sigmoid


class Expansion(NamedTuple):
    deviance: float
    score: Floats
    information: Floats


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Rows to fit. Column 0 of `x` is the intercept, and the others are of order one."""

    x: Floats
    y: Floats
    w: Floats
    offset: Floats | None = None
    penalised: ClassVar[bool] = False

    @property
    def width(self) -> int:
        return int(self.x.shape[1])

    @cached_property
    def sign(self) -> Floats:
        """Turns log-odds into the log-odds of the outcome that did not happen."""
        return 1 - 2 * self.y

    def block(self, rows: slice) -> Floats:
        return self.x[rows]

    def take(self, rows: Ints | Bools) -> "Likelihood":
        offset = None if self.offset is None else self.offset[rows]
        return Likelihood(self.x.T[:, rows].T, self.y[rows], self.w[rows], offset)

    def columns(self, columns: Ints) -> "Likelihood":
        if len(columns) == self.width:
            return self
        return Likelihood(self.x[:, columns], self.y, self.w, self.offset)

    def weighted_rows(self) -> "Likelihood":
        return self if self.w.all() else self.take(np.flatnonzero(self.w))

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

    def _miss(self, betas: Floats, x: Floats, rows: slice) -> tuple[Floats, Floats]:
        """Each row's chance of the other outcome, and one over its chance of its own."""
        odds = betas @ x.T
        if self.offset is not None:
            odds += self.offset[rows]
        odds *= self.sign[rows]
        np.exp(np.clip(odds, -300.0, 700.0, out=odds), out=odds)
        inverse = odds + 1
        odds /= inverse
        return odds, inverse

    def evaluate(self, betas: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
        """Deviance and score at each row of `betas`; `weights` may give each its own."""

        def work(rows: slice) -> Floats:
            x = self.block(rows)
            miss, inverse = self._miss(betas, x, rows)
            np.log(inverse, out=inverse)
            w = self.w[rows] if weights is None else weights[:, rows]
            packed = np.empty((len(betas), self.width + 1))
            packed[:, -1] = inverse @ w if weights is None else row_dots(inverse, w)
            miss *= w * self.sign[rows]
            packed[:, :-1] = miss @ x
            return packed

        total = over_blocks(work, len(self.y), 2 * len(betas) + self.width // 4)
        return 2 * total[:, -1], -total[:, :-1]

    def expand(self, beta: Floats) -> Expansion:
        """Deviance, score and information in one pass."""

        def work(rows: slice) -> Floats:
            x, w = self.block(rows), self.w[rows]
            miss, inverse = self._miss(beta, x, rows)
            miss *= w
            scaled = x.T * np.sqrt(miss / inverse)
            packed = np.zeros((self.width + 2, self.width))
            packed[:-2] = scaled @ scaled.T
            packed[-2] = (miss * self.sign[rows]) @ x
            packed[-1, 0] = np.log(inverse) @ w
            return packed

        total = over_blocks(work, len(self.y), self.width)
        return Expansion(2 * float(total[-1, 0]), -total[-2], total[:-2])


@dataclass(frozen=True, eq=False)
class WithColumns(Likelihood):
    """Adds the squares of some columns a block at a time, so no wider matrix is stored."""

    squared: Ints = field(default_factory=lambda: np.empty(0, dtype=int))
    extra: Floats = field(default_factory=lambda: np.empty((0, 0)))

    @property
    def width(self) -> int:
        return int(self.x.shape[1] + len(self.squared) + self.extra.shape[1])

    def block(self, rows: slice) -> Floats:
        columns = self.x[rows].T
        return np.concatenate([columns, columns[self.squared] ** 2, self.extra[rows].T]).T


class FirthLikelihood(Likelihood):
    """The deviance minus the log-determinant of the information (Jeffreys' prior)."""

    penalised = True

    def _penalise(self, beta: Floats) -> tuple[Expansion, Floats]:
        plain = super().expand(beta)
        try:
            root = np.linalg.cholesky(plain.information)
        except np.linalg.LinAlgError:
            return plain._replace(deviance=np.inf), np.zeros(len(self.y))
        whiten = np.linalg.inv(root)
        leverage = np.empty(len(self.y))

        def work(rows: slice) -> Floats:
            x = self.block(rows)
            p = sigmoid(self.log_odds(beta, rows))
            white = whiten @ x.T
            leverage[rows] = self.w[rows] * p * (1 - p) * np.einsum("ij,ij->j", white, white)
            return (leverage[rows] * (0.5 - p)) @ x

        score = plain.score + over_blocks(work, len(self.y), self.width)
        deviance = plain.deviance - 2 * float(np.log(np.diag(root)).sum())
        return Expansion(deviance, score, plain.information), leverage

    def expand(self, beta: Floats) -> Expansion:
        return self._penalise(beta)[0]

    def evaluate(self, betas: Floats, weights: Floats | None = None) -> tuple[Floats, Floats]:
        points = [self.expand(beta) for beta in betas]
        return np.array([at.deviance for at in points]), np.array([at.score for at in points])

    def augmented_information(self, beta: Floats) -> Floats:
        """The information with each row's leverage added to its weight, as logistf reports."""
        leverage = self._penalise(beta)[1]
        return Likelihood(self.x, self.y, self.w + leverage, self.offset).expand(beta).information
