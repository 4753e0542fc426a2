"""A logistic fit whose coefficients have normal priors, in blocks that learn their own variances.

Each variance follows MacKay's update, which is Fellner and Schall's for such a prior (Wood and
Fasiolo, Biometrics 2017, 73:1071): the block's sum of squares over its effective degrees of
freedom. It is pulled toward the typical ratio among the blocks of its kind, so that a small table
doesn't trust any one block's. Shapes: n rows, and p columns, of which the first is the constant.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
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

# Newton's target, and each column's degrees of freedom, under any variances of the columns.
Solver = Callable[[Floats], tuple[Floats, Floats]]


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

    def keeping(self, parameters: Ints) -> "Shrunken":
        x = super().keeping(parameters).x
        return replace(self, x=x, precision=self.precision[np.ix_(parameters, parameters)])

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


class Priors:
    """The blocks, and the white coordinates in which their coefficients are independent."""

    def __init__(self, blocks: Sequence[Block], width: int) -> None:
        self.blocks, self.owner = blocks, np.full(width, len(blocks))
        self.scale, self.full = np.ones(width), [b for b in blocks if b.root.ndim > 1]
        for index, block in enumerate(blocks):
            self.owner[block.columns] = index
            if block.root.ndim == 1:
                self.scale[block.columns] = block.root
        self.effects = np.array([block.design_effect for block in blocks])
        self._first, self._pull = np.array([KINDS[b.kind] for b in blocks]).reshape(-1, 2).T
        self._alike = np.unique([block.kind for block in blocks], return_inverse=True)[1]

    @cached_property
    def by_size(self) -> list[Ints]:
        """The columns of the blocks, a row for each, in one array for each size of block."""
        sizes = sorted({len(block.columns) for block in self.blocks})
        return [np.array([b.columns for b in self.blocks if len(b.columns) == k]) for k in sizes]

    @cached_property
    def lengths(self) -> Floats:
        """How far the coefficients move for one unit of each white one."""
        lengths = self.scale.copy()
        for block in self.full:
            lengths[block.columns] = np.linalg.norm(block.root, axis=0)
        return lengths

    def starting(self, data: Binomial, start: Shrinkage | None) -> tuple[Floats, Floats]:
        """The white coefficients and the variances. `start` is the fit of the first blocks."""
        variances, beta = self._first.copy(), data.empty_start()
        if start is not None:
            variances[: len(start.variances)], beta[: len(start.beta)] = start.variances, start.beta
        white: Floats = beta / self.scale
        for block in self.full:
            white[block.columns] = np.linalg.solve(block.root, beta[block.columns])
        return white, variances

    def of_columns(self, variances: Floats) -> Floats:
        return np.append(variances / self.effects, FREE).take(self.owner)

    def times_root(self, values: Floats) -> Floats:
        """Along the last axis."""
        white = values * self.scale.astype(values.dtype)
        for block in self.full:
            white[..., block.columns] = values[..., block.columns] @ block.root.astype(values.dtype)
        return white

    def coefficients(self, white: Floats) -> Floats:
        beta = white * self.scale
        for block in self.full:
            beta[block.columns] = block.root @ white[block.columns]
        return beta

    def updated(self, white: Floats, shares: Floats) -> Floats:
        """The next variances, from each column's coefficient and degrees of freedom."""
        squares, degrees = (np.bincount(self.owner, own)[:-1] * 1.0 for own in (white**2, shares))
        alike = self._alike

        def pooled(parts: Floats, at_start: Floats) -> Floats:
            total = np.bincount(alike, parts)[alike] + at_start
            return np.asarray(total / (np.bincount(alike, degrees)[alike] + 1))

        # A geometric mean, or one strong curve would leave all the others free to wiggle.
        own = (squares + SLIGHT_PULL * pooled(squares, self._first)) / (degrees + SLIGHT_PULL)
        common = np.exp(pooled(degrees * np.log(own), np.log(self._first)))
        return np.asarray((squares + self._pull * common) / (degrees + self._pull))


def _solver(data: Binomial, priors: Priors, white: Floats) -> Solver:
    beta = priors.coefficients(white)
    if data.width > len(data.y):
        p = sigmoid(data.log_odds(beta)).clip(1e-9, 1 - 1e-9)
        root_weight = np.sqrt(data.w * p * (1 - p))
        z = priors.times_root(dense(data.x)) * root_weight[:, None]
        return partial(_solve_by_rows, z, z @ white + data.w * (data.y - p) / root_weight)
    _, score, information, _ = data.expand(beta)
    information = priors.times_root(priors.times_root(information).T)
    return partial(_solve_by_columns, information, priors.times_root(score) + information @ white)


def inverse_root(matrix: Floats) -> Floats:
    """Lower triangular R, for which R.T @ R is the inverse. It overwrites the symmetric matrix."""
    from scipy.linalg import lapack  # slow to import, and only this model needs it

    single = matrix.dtype == np.float32
    factorise, invert = (lapack.spotrf, lapack.strtri) if single else (lapack.dpotrf, lapack.dtrtri)
    lower, failed = factorise(matrix.T, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return np.asarray(invert(lower, lower=1, overwrite_c=1)[0])


def _solve_by_columns(
    information: Floats, target: Floats, variances: Floats
) -> tuple[Floats, Floats]:
    root = inverse_root(information + np.diag(1 / variances))
    return root.T @ (root @ target), 1 - (root**2).sum(axis=0) / variances


def _solve_by_rows(z: Floats, response: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The same by Woodbury's identity, for more columns than rows."""
    z = z * np.sqrt(variances)
    root = inverse_root(z @ z.T + np.eye(len(z)))
    white = root @ z
    return np.sqrt(variances) * (root @ response @ white), (white**2).sum(axis=0)


def shrink(data: Binomial, blocks: Sequence[Block], start: Shrinkage | None = None) -> Shrinkage:
    """`start` is the fit of the first of these blocks."""
    priors = Priors(blocks, data.width)
    white, variances = priors.starting(data, start)

    def cost(white: Floats, each: Floats) -> float:
        deviance = data.evaluate(priors.coefficients(white)[None])[0][0]
        return float(deviance + white @ (white / each))

    for count in range(MOST_PASSES):
        solve = _solver(data, priors, white)
        for _ in range(UPDATES_A_PASS if count < PASSES else 1):
            each = priors.of_columns(variances)
            target, shares = solve(each)
            variances = priors.updated(target, shares) if count < PASSES else variances
        before = cost(white, each)
        for _ in range(MOST_HALVINGS):
            if (after := cost(target, each)) <= before + 1e-9:
                break
            target = (target + white) / 2
        white = target
        if count >= PASSES and before - after < SETTLED:
            break
    return Shrinkage(priors.coefficients(white), variances)


def precision_of(blocks: Sequence[Block], variances: Floats, width: int) -> Floats:
    precision = np.diag(np.full(width, 1 / FREE))
    for block, variance in zip(blocks, variances, strict=True):
        own, root, size = block.columns, block.root, block.design_effect / variance
        if root.ndim == 1:
            precision[own, own] = size / root**2
        else:
            precision[np.ix_(own, own)] = size * np.linalg.inv(root @ root.T)
    return precision
