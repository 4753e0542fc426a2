"""The family for classes in no order: each column has a parameter for each class but the first.

Shapes are those of `many_classes`, and f fits are evaluated together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from logitreport.stats.arrays import Floats, Ints, over_blocks, row_dots
from logitreport.stats.classes import softmax_with_zero
from logitreport.stats.fitting.likelihood import Expansion
from logitreport.stats.fitting.many_classes import ManyClasses

LOG_ODDS_AT_ONCE = 48  # of each row, so that a block of rows stays in the processor's cache


class _Pairs(NamedTuple):
    lower: Ints
    upper: Ints
    holds: Floats  # (e, pairs): 1 where the class is one of the two
    squares: Floats  # (pairs, e × e): the outer product of their contrast


@cache
def _pairs(classes: int) -> _Pairs:
    lower, upper = np.triu_indices(classes, 1)
    contrasts = (np.eye(classes)[upper] - np.eye(classes)[lower])[:, 1:]
    squares = contrasts[:, :, None] * contrasts[:, None]
    return _Pairs(lower, upper, abs(contrasts.T), squares.reshape(len(lower), -1))


def _weighted_grams(x: Floats, weights: Floats) -> Floats:
    """(m, c, c): the products of `x` (c, n), summed under each row of `weights` (m, n)."""
    grams = np.empty((len(weights), len(x), len(x)))
    if len(x) > 2 * len(weights):
        for gram, root in zip(grams, np.sqrt(weights), strict=True):
            scaled = x * root
            gram[:] = scaled @ scaled.T
    else:  # there are fewer products of columns than scaled copies of them
        for k, column in enumerate(x):
            grams[:, k, k:] = grams[:, k:, k] = weights @ (x[k:] * column).T
    return grams


@dataclass(frozen=True, eq=False)
class Nominal(ManyClasses):
    @property
    def group_metric(self) -> Floats:
        """The spread of a column's coefficients over all classes, whichever is the reference."""
        return np.eye(self.splits) - 1 / len(self.classes)

    @cached_property
    def _is_class(self) -> Floats:
        """(e, n)"""
        return np.asarray((self.labels == np.arange(1, len(self.classes))[:, None]) * 1.0)

    @property
    def rivals(self) -> Floats:
        each = np.eye(len(self.classes))[:, 1:]
        return np.array([own - np.delete(each, k, axis=0) for k, own in enumerate(each)])

    def flattened(self, matrix: Floats) -> Floats:
        return matrix.ravel()

    def by_parameter(self, gradients: Floats) -> Floats:
        return gradients.reshape(*gradients.shape[:-2], self.width)

    def lifted(self, mapping: Floats) -> Floats:
        return np.kron(mapping, np.eye(self.splits))

    def empty_start(self) -> Floats:
        logs, start = np.log(np.maximum(self.totals, 1e-9)), np.zeros(self.width)
        start[: self.splits] = logs[1:] - logs[0]
        return start

    def _chances(self, betas: Floats, rows: slice) -> tuple[Floats, Floats, Floats]:
        """(f, e, n); and (f, n), minus the logs of the first class's and of the row's own."""
        by_class = betas.reshape(len(betas), -1, self.splits).swapaxes(1, 2)
        eta = by_class.reshape(-1, self.x.shape[1]) @ self.x[rows].T
        eta = eta.reshape(len(betas), self.splits, -1)
        chances, first = softmax_with_zero(eta)
        return chances, first, first - np.einsum("fen,en->fn", eta, self._is_class[:, rows])

    def _totals(self, amounts: Floats, rows: slice) -> Floats:
        """(f, p): each column's sums of `amounts` (f, e, n)."""
        sums = amounts.reshape(len(amounts) * self.splits, -1) @ self.x[rows]
        return self.by_parameter(sums.reshape(len(amounts), self.splits, -1).swapaxes(1, 2))

    def evaluate(self, betas: Floats) -> tuple[Floats, Floats]:
        return self.evaluate_each(betas, np.broadcast_to(self.w, (len(betas), len(self.w))))

    def evaluate_each(self, betas: Floats, weights: Floats) -> tuple[Floats, Floats]:
        at_once = max(LOG_ODDS_AT_ONCE // self.splits, 1)

        def work(rows: slice) -> Floats:
            packed = np.empty((len(betas), self.width + 1))
            for part in (slice(start, start + at_once) for start in range(0, len(betas), at_once)):
                (chances, _, loss), w = self._chances(betas[part], rows), weights[part, rows]
                chances -= self._is_class[:, rows]
                chances *= w[:, None]
                packed[part, :-1], packed[part, -1] = self._totals(chances, rows), row_dots(loss, w)
            return packed

        cells = 2 * min(len(betas), at_once) * self.splits + self.x.shape[1] // 4
        total = over_blocks(work, len(self.y), cells)
        return 2 * total[:, -1], -total[:, :-1]

    def _pair_weights(self, others: Floats, first: Floats, rows: slice) -> Floats:
        """(f × pairs, n). A row's information, diag(p) − pp', is the sum over pairs of classes of
        the product of their chances times the square of their contrast. That loses no digits."""
        pairs = _pairs(len(self.classes))
        chances = np.concatenate([np.exp(-np.minimum(first, 700))[:, None], others], axis=1)
        weights = chances.take(pairs.lower, axis=1)
        weights *= (others * self.w[rows]).take(pairs.upper - 1, axis=1)
        return weights.reshape(-1, weights.shape[2])

    def expand(self, beta: Floats) -> Expansion:
        return self.expansions(beta[None])[0]

    def expansions(self, betas: Floats) -> list[Expansion]:
        fits, columns, squares = len(betas), self.x.shape[1], _pairs(len(self.classes)).squares

        def work(rows: slice) -> Floats:
            (others, first, loss), w = self._chances(betas, rows), self.w[rows]
            scores = self._totals((self._is_class[:, rows] - others) * w, rows)
            grams = _weighted_grams(self.x[rows].T, self._pair_weights(others, first, rows))
            return np.concatenate([(loss @ w)[:, None], scores, grams.reshape(fits, -1)], axis=1)

        total = over_blocks(work, len(self.y), columns + fits * len(squares) // 2)
        blocks = total[:, 1 + self.width :].reshape(fits, len(squares), -1).swapaxes(1, 2) @ squares
        blocks = blocks.reshape(fits, columns, columns, self.splits, self.splits).swapaxes(2, 3)
        return [
            Expansion(2 * float(own[0]), own[1 : 1 + self.width], information)
            for own, information in zip(total, blocks.reshape(fits, self.width, -1), strict=True)
        ]

    def penalty_slopes(self, betas: Floats, roots: Floats) -> tuple[Floats, Floats]:
        fits, columns, pairs = len(betas), self.x.shape[1], _pairs(len(self.classes))
        covariances = (roots @ roots.swapaxes(1, 2)).reshape(fits, *[columns, self.splits] * 2)
        by_cell = covariances.transpose(0, 2, 4, 1, 3).reshape(fits, self.splits**2, -1)
        of_contrasts = (pairs.squares @ by_cell).reshape(-1, columns)
        leverage = np.empty((fits, len(self.y)))

        def work(rows: slice) -> Floats:
            (others, first, _), x = self._chances(betas, rows), self.x[rows].T
            shares = np.einsum("mcn,cn->mn", (of_contrasts @ x).reshape(-1, *x.shape), x)
            shares *= self._pair_weights(others, first, rows)
            shares = shares.reshape(fits, len(pairs.lower), -1)
            leverage[:, rows] = shares.sum(axis=1)
            return self._totals(pairs.holds @ shares - 2 * others * leverage[:, None, rows], rows)

        return over_blocks(work, len(self.y), len(of_contrasts) // 2 + 1), leverage

    def expected_information(self, beta: Floats, here: Expansion) -> Floats:
        return here.information

    def residuals(self, beta: Floats) -> Sequence[Floats]:
        misses: Floats = self._is_class - self._chances(beta[None], slice(None))[0][0]
        return [*misses] * int(self.x.shape[1])

    def row_scores(self, eta: Floats, labels: Ints) -> Floats:
        return np.asarray(np.eye(len(self.classes))[labels] - self.classes.chances(eta))[:, 1:]

    def row_information(self, eta: Floats) -> Floats:
        p = self.classes.chances(eta)[:, 1:]
        return np.asarray(p[:, :, None] * (np.eye(self.splits) - p[:, None]))

    def gram(self, x: Floats, inner: Floats) -> Floats:
        blocks = [[x.T * own @ x for own in line] for line in inner.transpose(1, 2, 0)]
        return np.array(blocks).transpose(2, 0, 3, 1).reshape(self.width, self.width)
