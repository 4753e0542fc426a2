"""The family for classes in no order: each column has a parameter for each class but the first.

Shapes are those of `many_classes`, and f fits are evaluated together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitreport.stats.arrays import Floats, Ints, over_blocks, row_dots
from logitreport.stats.classes import softmax_with_zero
from logitreport.stats.fitting.likelihood import Expansion
from logitreport.stats.fitting.many_classes import ManyClasses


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

    def _chances(self, betas: Floats, rows: slice) -> tuple[Floats, Floats]:
        """(f, e, n), and each row's loss (f, n)."""
        by_class = betas.reshape(len(betas), -1, self.splits).swapaxes(1, 2)
        eta = by_class.reshape(-1, self.x.shape[1]) @ self.x[rows].T
        eta = eta.reshape(len(betas), self.splits, -1)
        chances, first = softmax_with_zero(eta)
        return chances, first - np.einsum("fen,en->fn", eta, self._is_class[:, rows])

    def evaluate(self, betas: Floats) -> tuple[Floats, Floats]:
        return self.evaluate_each(betas, np.broadcast_to(self.w, (len(betas), len(self.w))))

    def evaluate_each(self, betas: Floats, weights: Floats) -> tuple[Floats, Floats]:
        def work(rows: slice) -> Floats:
            chances, loss = self._chances(betas, rows)
            chances -= self._is_class[:, rows]
            chances *= weights[:, None, rows]
            scores = chances.reshape(len(betas) * self.splits, -1) @ self.x[rows]
            scores = scores.reshape(len(betas), self.splits, -1).swapaxes(1, 2)
            return np.column_stack([self.by_parameter(scores), row_dots(loss, weights[:, rows])])

        total = over_blocks(work, len(self.y), 2 * len(betas) * self.splits + self.x.shape[1] // 4)
        return 2 * total[:, -1], -total[:, :-1]

    def expand(self, beta: Floats) -> Expansion:
        """A row's information is diag(p) − pp'. Each class's own block is minus the sum of its
        blocks with the others, so the first class is among them, and no digits are lost."""
        columns, count = self.x.shape[1], len(self.classes)
        lower, upper = np.triu_indices(count, 1)

        def work(rows: slice) -> Floats:
            x, w = self.x[rows].T, self.w[rows]
            eta = self.matrix(beta).T @ x
            others, first = softmax_with_zero(eta)
            is_class = self._is_class[:, rows]
            score = x @ ((is_class - others) * w).T
            loss = w @ first - np.einsum("en,en,n->", eta, is_class, w)
            chances = np.vstack([np.exp(-np.minimum(first, 700)), others])
            roots = np.sqrt(chances * np.sqrt(w))
            scaled = (x * (roots[a] * roots[b]) for a, b in zip(lower, upper, strict=True))
            return np.concatenate([[loss], score.ravel(), *((s @ s.T).ravel() for s in scaled)])

        total = over_blocks(work, len(self.y), columns + count)
        blocks = np.zeros((count, count, columns, columns))
        pairs = total[1 + self.width :].reshape(-1, columns, columns)
        blocks[lower, upper] = blocks[upper, lower] = -pairs
        blocks[range(count), range(count)] = -blocks.sum(axis=1)
        information = blocks[1:, 1:].transpose(2, 0, 3, 1).reshape(self.width, self.width)
        return Expansion(2 * float(total[0]), total[1 : 1 + self.width], information)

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

    def information_slopes(self, eta: Floats, spread: Floats) -> Floats:
        p = self.classes.chances(eta)[:, 1:]
        each = np.einsum("naa->na", spread) - 2 * np.einsum("nab,nb->na", spread, p)
        return np.asarray(p * (each - row_dots(each, p)[:, None]))

    def gram(self, x: Floats, inner: Floats) -> Floats:
        blocks = [[x.T * own @ x for own in line] for line in inner.transpose(1, 2, 0)]
        return np.array(blocks).transpose(2, 0, 3, 1).reshape(self.width, self.width)
