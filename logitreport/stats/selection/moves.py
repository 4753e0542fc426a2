"""Adding or dropping blocks of parameters: one-step estimates, sure bounds and exact deviances.

Shapes: p parameters, k moves, and d parameters in the largest block.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.newton import Fits, covariance_root, descend, descend_together

DEPENDENT = 1e-10  # the share of a block's information that is left once the model explains it


@dataclass(frozen=True)
class Moves:
    """Moves away from the converged fit `beta` of the parameters `inside`."""

    likelihood: Likelihood
    beta: Floats
    deviance: float
    inside: Ints
    blocks: Sequence[Ints]
    covariance: Floats
    sign: Floats  # +1 adds a block, -1 drops it
    update: Floats  # (k, d, p): a move's covariance is covariance + sign * update.T @ update
    step: Floats  # (k, p): Newton's first step of each move
    statistic: Floats  # score or Wald; NaN for a block that the columns inside determine

    def floors(self, which: Ints | slice = slice(None), rough: bool = False) -> Floats:
        """A deviance that each of these moves can't go below, found without fitting.

        `Binomial.change_bounds` derives the bounds.
        """
        gain, loss = self.likelihood.change_bounds(self.beta, self.step[which], rough)
        change = np.where(self.sign[which] > 0, -gain, loss) * (self.statistic[which] + 1e-12)
        return np.asarray(np.maximum(self.deviance + change - 1e-6, 0))

    def parameters_after(self, move: int) -> Ints:
        return np.setxor1d(self.inside, self.blocks[move])

    def fit(self, which: Ints, tolerance: Floats | float, starts: Floats | None = None) -> Fits:
        """The exact fit after each of the moves `which`."""
        if starts is None:
            step = self.step[which]
            # An added rare column can ask for a huge first step.
            damping = np.where(self.sign[which] > 0, np.maximum(abs(step).max(axis=1), 1), 1)
            starts = self.beta + step / damping[:, None]
        allowed = np.zeros(starts.shape, dtype=bool)
        for row, move in zip(allowed, which, strict=True):
            row[self.inside] = True
            row[self.blocks[move]] = self.sign[move] > 0
        updates, signs = self.update[which], self.sign[which]

        def precondition(scores: Floats, active: Ints) -> Floats:
            scores, update = scores * allowed[active], updates[active]
            along = np.einsum("kdp,kp->kd", update, scores) * signs[active, None]
            steps: Floats = scores @ self.covariance + np.einsum("kd,kdp->kp", along, update)
            return steps * allowed[active]

        fits = descend_together(self.likelihood, starts * allowed, precondition, tolerance)
        for k in np.flatnonzero(~fits.converged):
            columns = np.flatnonzero(allowed[k])
            narrow = self.likelihood.keeping(columns)
            alone = descend(narrow, narrow.empty_start(), tolerance=1e-8)
            fits.beta[k, columns], fits.deviance[k] = alone.beta, alone.deviance
        return fits


def _inverse_roots(blocks: Floats, floor: Floats) -> tuple[Floats, Floats]:
    """For stacked symmetric blocks, R with R.T @ R the inverse; NaN marks singular ones."""
    values, vectors = np.linalg.eigh(blocks)
    usable = values[:, 0] > floor
    values[~usable] = np.inf
    return vectors.swapaxes(1, 2) / np.sqrt(values)[:, :, None], np.where(usable, 1.0, np.nan)


class _Tests(NamedTuple):
    """For blocks of one size. With u the effect, V its variance and D the directions, the
    statistic is u'V⁻¹u, Newton's step is u'V⁻¹D, and the covariance changes by D'V⁻¹D."""

    effect: Floats  # (k, d)
    variance: Floats  # (k, d, d)
    directions: Floats  # (k, d, p)
    least_variance: Floats  # (k,): below this, the block adds nothing new


def _score_tests(
    columns: Ints, score: Floats, information: Floats, covariance: Floats, inside: Ints
) -> _Tests:
    """Each block, less the part of it that the model's own columns explain."""
    lines, each = information[columns.ravel()], np.arange(columns.size)
    directions: Floats = np.zeros(lines.shape)
    directions[:, inside] = -lines[:, inside] @ covariance[np.ix_(inside, inside)]
    directions[each, columns.ravel()] = 1
    directions, lines = (own.reshape(*columns.shape, -1) for own in (directions, lines))
    variance = directions @ lines.swapaxes(1, 2)
    least = DEPENDENT * information.diagonal()[columns].max(axis=1)
    return _Tests(directions @ score, variance, directions, least)


def _wald_tests(columns: Ints, beta: Floats, covariance: Floats) -> _Tests:
    directions = covariance[columns]
    variance = np.take_along_axis(directions, columns[:, None, :], axis=2)
    return _Tests(-beta[columns], variance, directions, np.zeros(len(columns)))


def plan_moves(
    likelihood: Likelihood,
    beta: Floats,
    inside: Ints,
    blocks: Sequence[Ints],
    deviance: float,
    information: Floats | None = None,
) -> Moves:
    """Each block is added if its columns are outside the model, and dropped if inside.

    Pass the `information` when it is known and every block is a drop.
    """
    width = likelihood.width
    score: Floats = np.zeros(width)
    if information is None:
        _, score, information, _ = likelihood.expand(beta)
    root = covariance_root(information[np.ix_(inside, inside)])
    covariance = np.zeros((width, width))
    covariance[np.ix_(inside, inside)] = root @ root.T
    is_inside = np.zeros(width, dtype=bool)
    is_inside[inside] = True
    sizes = np.array([len(block) for block in blocks])
    sign = np.where(is_inside[[block[0] for block in blocks]], -1.0, 1.0)
    update = np.zeros((len(blocks), sizes.max(), width))
    step, statistic = np.zeros((len(blocks), width)), np.zeros(len(blocks))
    for direction, size in set(zip(sign.tolist(), sizes.tolist(), strict=True)):
        which = np.flatnonzero((sign == direction) & (sizes == size))
        columns = np.array([blocks[move] for move in which.tolist()])
        if direction > 0:
            tests = _score_tests(columns, score, information, covariance, inside)
        else:
            tests = _wald_tests(columns, beta, covariance)
        roots, usable = _inverse_roots(tests.variance, tests.least_variance)
        standardised = np.einsum("kde,ke->kd", roots, tests.effect)
        update[which, :size] = changed = roots @ tests.directions
        step[which] = np.einsum("kd,kdp->kp", standardised, changed)
        statistic[which] = (standardised**2).sum(axis=1) * (usable if direction > 0 else 1)
    return Moves(
        likelihood, beta, deviance, inside, blocks, covariance, sign, update, step, statistic
    )
