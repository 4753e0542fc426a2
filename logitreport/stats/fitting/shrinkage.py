"""A logistic fit whose coefficients have normal priors, in blocks that learn their own variances.

Each variance follows MacKay's update, which is Fellner and Schall's for such a prior (Wood and
Fasiolo, Biometrics 2017, 73:1071): the block's sum of squares over its effective degrees of
freedom. It is pulled toward the typical ratio among the blocks of its kind, so that a small table
doesn't trust any one block's. Shapes: n rows, and p columns, of which the first is the constant.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from logitreport.stats.arrays import Floats, Ints, sigmoid
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.estimates import Intervals, Test
from logitreport.stats.fitting.inference import Inference
from logitreport.stats.fitting.likelihood import Expansion
from logitreport.stats.matrix import dense

BlockKind = Literal["slope", "bend", "level", "pair"]
# For each kind: the variance that it starts from, and the degrees of freedom of its pull.
KINDS: dict[BlockKind, tuple[float, float]] = {
    "slope": (0.1, 4.0), "bend": (0.02, 1.0), "level": (0.1, 2.0), "pair": (0.03, 1.0),
}  # fmt: skip
SLIGHT_PULL = 0.05  # keeps a block's own variance above 0, so that it has a logarithm
FREE = 1e6  # the constant's variance
PASSES, UPDATES_A_PASS = 6, 2  # that learn the variances; later passes only finish the fit
MOST_PASSES, MOST_HALVINGS, SETTLED = 40, 30, 0.01
SCREENED_VARIANCES = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1.0])[:, None]


@dataclass(frozen=True)
class Block:
    """Its coefficients are `root` times independent, equal ones. One row stands for a diagonal."""

    kind: BlockKind
    columns: Ints
    root: Floats
    design_effect: float = 1.0  # its rows are worth this many times fewer, so it shrinks harder


@dataclass(frozen=True, eq=False)
class Shrunken(Binomial):
    """The binomial deviance plus the priors' quadratic form."""

    precision: Floats = field(kw_only=True)

    def expand(self, beta: Floats) -> Expansion:
        deviance, score, information, _ = super().expand(beta)
        pull = self.precision @ beta
        return Expansion(deviance + float(beta @ pull), score - pull, information + self.precision)

    def penalty_meat(self, beta: Floats) -> Floats:
        return self.precision


class Posterior(Inference):
    """Intervals from the priors and the likelihood together, as mgcv's are. Shrinkage, and
    any search for terms, leave no valid test."""

    @property
    def interval_method(self) -> Intervals:
        return "bayesian"

    def tests(self, hypotheses: Sequence[tuple[Floats, Floats]]) -> list[Test]:
        return [Test.of(np.nan, len(own)) for own, _ in hypotheses]


@dataclass(frozen=True)
class Shrinkage:
    beta: Floats
    variances: Floats  # of each block, before any design effect
    degrees: Floats  # the effective degrees of freedom of each


class _Whitened:
    """The coefficients in the coordinates in which their priors are independent."""

    def __init__(self, data: Binomial, blocks: Sequence[Block]) -> None:
        self.data, self.owner = data, np.full(data.width, len(blocks))
        self.scale, self.full = np.ones(data.width), [b for b in blocks if b.root.ndim > 1]
        for index, block in enumerate(blocks):
            self.owner[block.columns] = index
            if block.root.ndim == 1:
                self.scale[block.columns] = block.root

    def times_root(self, values: Floats) -> Floats:
        """Along the last axis."""
        white = values * self.scale
        for block in self.full:
            white[..., block.columns] = values[..., block.columns] @ block.root
        return white

    def coefficients(self, white: Floats) -> Floats:
        beta = white * self.scale
        for block in self.full:
            beta[block.columns] = block.root @ white[block.columns]
        return beta

    def solver(self, white: Floats) -> Callable[[Floats], tuple[Floats, Floats]]:
        """Newton's step from here, and each column's degrees of freedom, under any variances."""
        data, beta = self.data, self.coefficients(white)
        if data.width > len(data.y):
            eta = data.log_odds(beta)
            p = sigmoid(eta).clip(1e-9, 1 - 1e-9)
            root_weight = np.sqrt(data.w * p * (1 - p))
            z = self.times_root(dense(data.x)) * root_weight[:, None]
            return partial(_solve_by_rows, z, z @ white + data.w * (data.y - p) / root_weight)
        _, score, information, _ = data.expand(beta)
        information = self.times_root(self.times_root(information).T)
        return partial(_solve_by_columns, information, self.times_root(score) + information @ white)

    def cost(self, white: Floats, variances: Floats) -> float:
        deviance = self.data.evaluate(self.coefficients(white)[None])[0][0]
        return float(deviance + white @ (white / variances))


def _inverse_root(matrix: Floats) -> Floats:
    from scipy.linalg import lapack  # slow to import, and only this model needs it

    return np.asarray(lapack.dtrtri(np.linalg.cholesky(matrix), lower=1)[0])


def _solve_by_columns(
    information: Floats, target: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    root = _inverse_root(information + np.diag(1 / variances))
    return root.T @ (root @ target), 1 - (root**2).sum(axis=0) / variances


def _solve_by_rows(z: Floats, response: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The same by Woodbury's identity, for more columns than rows."""
    z = z * np.sqrt(variances)
    root = _inverse_root(z @ z.T + np.eye(len(z)))
    white = root @ z
    return np.sqrt(variances) * (root @ response @ white), (white**2).sum(axis=0)


def _updated(squares: Floats, degrees: Floats, kinds: Sequence[BlockKind]) -> Floats:
    start, pull = np.array([KINDS[kind] for kind in kinds]).reshape(-1, 2).T
    alike = np.unique(kinds, return_inverse=True)[1]

    def pooled(parts: Floats, at_start: Floats) -> Floats:
        total = np.bincount(alike, parts)[alike] + at_start
        return np.asarray(total / (np.bincount(alike, degrees)[alike] + 1))

    # A geometric mean, or one strong curve would leave all the others free to wiggle.
    own = (squares + SLIGHT_PULL * pooled(squares, start)) / (degrees + SLIGHT_PULL)
    common = np.exp(pooled(degrees * np.log(own), np.log(start)))
    return np.asarray((squares + pull * common) / (degrees + pull))


def shrink(data: Binomial, blocks: Sequence[Block], start: Shrinkage | None = None) -> Shrinkage:
    """`start` is the fit of the first of these blocks."""
    space, kinds = _Whitened(data, blocks), [block.kind for block in blocks]
    variances, beta = np.array([KINDS[kind][0] for kind in kinds]), data.empty_start()
    if start is not None:
        variances[: len(start.variances)], beta[: len(start.beta)] = start.variances, start.beta
    white: Floats = beta / space.scale
    for block in space.full:
        white[block.columns] = np.linalg.solve(block.root, beta[block.columns])
    degrees: Floats = np.zeros(len(blocks))
    effects = np.array([block.design_effect for block in blocks])
    for count in range(MOST_PASSES):
        solve = space.solver(white)
        for _ in range(UPDATES_A_PASS if count < PASSES else 1):
            each = np.append(variances / effects, FREE)[space.owner]
            target, shares = solve(each)
            squares, degrees = (np.bincount(space.owner, v)[:-1] * 1.0 for v in (target**2, shares))
            variances = _updated(squares, degrees, kinds) if count < PASSES else variances
        before = space.cost(white, each)
        for _ in range(MOST_HALVINGS):
            if (after := space.cost(target, each)) <= before + 1e-9:
                break
            target = (target + white) / 2
        white = target
        if count >= PASSES and before - after < SETTLED:
            break
    return Shrinkage(space.coefficients(white), variances, degrees)


def precision_of(blocks: Sequence[Block], variances: Floats, width: int) -> Floats:
    precision = np.diag(np.full(width, 1 / FREE))
    for block, variance in zip(blocks, variances, strict=True):
        root = block.root if block.root.ndim > 1 else np.diag(block.root)
        covariance = root @ root.T * variance / block.design_effect
        precision[np.ix_(block.columns, block.columns)] = np.linalg.inv(covariance)
    return precision


def evidence_for(z: Floats, misses: Floats, curvatures: Floats) -> float:
    """The log Bayes factor for adding whitened columns, at their best variance, by the score."""
    scaled = z.T * np.sqrt(curvatures)
    sizes, axes = np.linalg.eigh(scaled @ scaled.T)
    spread = SCREENED_VARIANCES * np.maximum(sizes, 0)
    gains = (misses @ z @ axes) ** 2 * SCREENED_VARIANCES / (1 + spread) - np.log1p(spread)
    return float(gains.sum(axis=1).max() / 2)
