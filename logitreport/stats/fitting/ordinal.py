"""The proportional-odds family: logit P(Y ≤ j) = cut j − xβ. Column 0 holds the cut points.

A row's chance is σ(xβ − lower cut) × σ(upper cut − xβ) × (1 − exp(−gap between them)), so its
likelihood is that of two binary outcomes, and a term that only its class's gap enters.
Shapes are those of `many_classes`, and f fits are evaluated together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitreport.stats.arrays import Floats, Ints, logit, over_blocks, row_dots, sigmoid
from logitreport.stats.fitting.binomial import LARGEST
from logitreport.stats.fitting.likelihood import Expansion
from logitreport.stats.fitting.many_classes import ManyClasses

EMPTY_CLASS = 0.01  # the weight that keeps the cut points of a class without rows in order


@dataclass(frozen=True, eq=False)
class Ordinal(ManyClasses):
    @cached_property
    def _is_class(self) -> Floats:
        """(n, k)"""
        return np.eye(len(self.classes))[self.labels]

    @property
    def rivals(self) -> Floats:
        count = len(self.classes)
        return np.stack([np.eye(count, self.splits, -1), -np.eye(count, self.splits)], axis=1)

    def flattened(self, matrix: Floats) -> Floats:
        return np.concatenate([-matrix[0], matrix[1:, 0]])

    def by_parameter(self, gradients: Floats) -> Floats:
        return np.concatenate([-gradients[..., 0, :], gradients[..., 1:, :].sum(axis=-1)], axis=-1)

    def lifted(self, mapping: Floats) -> Floats:
        lifted = super().lifted(mapping)
        lifted[: self.splits] *= -1
        lifted[: self.splits, : self.splits] = np.eye(self.splits) * mapping[0, 0]
        return lifted

    def empty_start(self) -> Floats:
        totals = np.maximum(self.totals, EMPTY_CLASS)
        cuts = logit(np.cumsum(totals)[:-1] / totals.sum())
        if self.offset is not None:
            cuts += self.offset @ self.w / self.w.sum()
        return np.asarray(np.r_[cuts, np.zeros(self.width - self.splits)])

    def _misses(self, betas: Floats, rows: slice) -> tuple[Floats, Floats, Floats]:
        """(f, n): the chances of a class below the row's own and above it, and the loss."""
        eta = betas[:, self.splits :] @ self.x[rows, 1:].T
        if self.offset is not None:
            eta += self.offset[rows]
        ends, labels = np.full((len(betas), 1), np.inf), self.labels[rows]
        cuts = np.hstack([-ends, betas[:, : self.splits], ends])
        both = np.array([cuts[:, :-1].take(labels, 1) - eta, eta - cuts[:, 1:].take(labels, 1)])
        beyond = np.maximum(both - LARGEST, 0).sum(axis=0) if both.max() > LARGEST else 0
        np.exp(both.clip(-LARGEST, LARGEST, out=both), out=both)
        inverse = both + 1
        both /= inverse
        return both[0], both[1], np.log(inverse[0] * inverse[1]) + beyond

    def _gaps(self, betas: Floats, totals: Floats) -> tuple[Floats, Floats, Floats]:
        """The gaps' loss (f,), and its first two derivatives by each, negated (f, e − 1)."""
        gaps, sizes = np.diff(betas[:, : self.splits]), totals[..., 1:-1]
        sizes = np.where(sizes > 0, sizes, EMPTY_CLASS)
        odds = 1 / np.expm1(gaps.clip(1e-100, LARGEST))
        loss = np.where((gaps > 0).all(axis=1), (sizes * np.log1p(odds)).sum(axis=1), np.inf)
        return loss, sizes * odds, sizes * odds * (1 + odds)

    def _scores(self, below: Floats, above: Floats, rows: slice) -> Floats:
        """From weighted misses, without the gaps' part."""
        is_class = self._is_class[rows]
        cuts = above @ is_class[:, :-1] - below @ is_class[:, 1:]
        return np.hstack([cuts, (below - above) @ self.x[rows, 1:]])

    def _with_gaps(self, scores: Floats, pulls: Floats) -> Floats:
        scores[:, 1 : self.splits] += pulls
        scores[:, : self.splits - 1] -= pulls
        return scores

    def evaluate(self, betas: Floats) -> tuple[Floats, Floats]:
        return self._evaluate(
            betas, np.broadcast_to(self.w, (len(betas), len(self.w))), self.totals
        )

    def evaluate_each(self, betas: Floats, weights: Floats) -> tuple[Floats, Floats]:
        return self._evaluate(betas, weights, weights @ self._is_class)

    def _evaluate(self, betas: Floats, weights: Floats, totals: Floats) -> tuple[Floats, Floats]:
        def work(rows: slice) -> Floats:
            (below, above, loss), w = self._misses(betas, rows), weights[:, rows]
            return np.column_stack([self._scores(below * w, above * w, rows), row_dots(loss, w)])

        total = over_blocks(work, len(self.y), 5 * len(betas) + self.width // 4)
        loss, pulls, _ = self._gaps(betas, totals)
        return 2 * (total[:, -1] + loss), self._with_gaps(total[:, :-1], pulls)

    def expand(self, beta: Floats) -> Expansion:
        """The information is the observed one, as polr's and clm's."""
        splits = self.splits

        def work(rows: slice) -> Floats:
            x, w, is_class = self.x[rows, 1:].T, self.w[rows], self._is_class[rows]
            below, above, loss = self._misses(beta[None], rows)
            lower, upper = (miss[0] * (1 - miss[0]) * w for miss in (below, above))
            at_cuts = is_class[:, 1:] * lower[:, None] + is_class[:, :-1] * upper[:, None]
            scaled = x * np.sqrt(lower + upper)
            packed = np.zeros((self.width + 2, self.width))
            packed[:splits, :splits] = np.diag(at_cuts.sum(axis=0))
            packed[splits:-2, :splits] = -x @ at_cuts
            packed[splits:-2, splits:] = scaled @ scaled.T
            packed[-2], packed[-1, 0] = self._scores(below * w, above * w, rows)[0], loss[0] @ w
            return packed

        total = over_blocks(work, len(self.y), self.width)
        (loss,), pulls, (bends,) = self._gaps(beta[None], self.totals)
        information, steps = total[:-2], np.diff(np.eye(splits), axis=0)
        information[:splits, splits:] = information[splits:, :splits].T
        information[:splits, :splits] += steps.T * bends @ steps
        score = self._with_gaps(total[None, -2], pulls)[0]
        return Expansion(2 * float(total[-1, 0] + loss), score, information)

    def residuals(self, beta: Floats) -> Sequence[Floats]:
        scores = self.row_scores(self.log_odds(beta), self.labels)
        return [*-scores.T, *[scores.sum(axis=1)] * (self.width - self.splits)]

    def _densities(self, eta: Floats) -> tuple[Floats, Floats]:
        """Of the logistic curve at each split (n, e), and each class's chance (n, k)."""
        return sigmoid(eta) * sigmoid(-eta), np.maximum(self.classes.chances(eta), 1e-100)

    def row_scores(self, eta: Floats, labels: Ints) -> Floats:
        density, chances = self._densities(eta)
        own = np.take_along_axis(chances, labels[:, None], axis=1)
        return np.asarray(self.rivals.sum(axis=1)[labels] * density / own)

    def row_information(self, eta: Floats) -> Floats:
        density, chances = self._densities(eta)
        inner, each = np.zeros((len(eta), self.splits, self.splits)), np.arange(self.splits)
        inner[:, each, each] = density**2 * (1 / chances[:, :-1] + 1 / chances[:, 1:])
        beside = -density[:, :-1] * density[:, 1:] / chances[:, 1:-1]
        inner[:, each[1:], each[:-1]] = inner[:, each[:-1], each[1:]] = beside
        return inner

    def penalty_slopes(self, betas: Floats, roots: Floats) -> tuple[Floats, Floats]:
        leverage = np.empty((len(betas), len(self.y)))

        def work(rows: slice) -> Floats:
            eta = np.vstack([self.log_odds(beta, rows) for beta in betas])
            traces, slopes = self._traces(eta, np.vstack([self.spread(r, rows) for r in roots]))
            leverage[:, rows] = traces.reshape(len(betas), -1) * self.w[rows]
            slopes = slopes.reshape(len(betas), -1, self.splits) * self.w[rows, None]
            return np.asarray(self.x[rows].T @ slopes)

        return self.by_parameter(over_blocks(work, len(self.y), self.width * self.splits)), leverage

    def _traces(self, eta: Floats, spread: Floats) -> tuple[Floats, Floats]:
        """Of `spread` × `row_information` (n,), and their derivatives by the log-odds (n, e).

        Each is the sum over classes of the variance of their chance, over that chance.
        """
        density, chances = self._densities(eta)
        own = density**2 * spread.diagonal(0, 1, 2)
        shared = np.zeros(chances.shape)
        shared[:, 1:-1] = density[:, :-1] * density[:, 1:] * spread.diagonal(1, 1, 2)
        variances = -2 * shared
        variances[:, 1:] += own
        variances[:, :-1] += own
        through_density = sum(
            (own - shared[:, side]) / chances[:, side] for side in (slice(-1), slice(1, None))
        )
        through_chances = -density * np.diff(variances / chances**2)
        slopes = -2 * np.tanh(eta / 2) * through_density + through_chances
        return (variances / chances).sum(axis=1), slopes

    def gram(self, x: Floats, inner: Floats) -> Floats:
        sums, x = inner.sum(axis=2), x[:, 1:]
        crossed = -x.T @ sums
        return np.block([[inner.sum(axis=0), crossed.T], [crossed, x.T * sums.sum(axis=1) @ x]])
