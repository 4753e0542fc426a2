"""One step of chained equations: new values for the gaps of one column, in several chains at once.

Shapes: c chains, n rows with a value, g gaps, and q predictors, of which the first is constant
and the others are of order one.
"""

from typing import NamedTuple

import numpy as np

from logitreport.stats.arrays import Floats, Ints, over_blocks, row_dots, sigmoid

DONORS = 5
# The precision of each slope's prior: a spread of one residual for a number, and 2.5 in log-odds.
NUMBER_RIDGE, LEVEL_RIDGE = 1.0, 0.16
MOST_STEPS, NEAR_ENOUGH, LONGEST_STEP = 30, 0.3, 2.0


def _precisions(count: int, of_slopes: float) -> Floats:
    precisions = np.full(count, of_slopes)
    precisions[0] /= 100
    return precisions


def _solved(lower: Floats, right: Floats, transposed: bool = False) -> Floats:
    """(c, q, ...): each chain's triangular system, which NumPy would solve as a full one."""
    from scipy.linalg import lapack  # slow to import

    pairs = zip(lower, right, strict=True)
    return np.array([lapack.dtrtrs(a.T, b, trans=not transposed)[0] for a, b in pairs])


def drawn_regression(gram: Floats, rows: int, rng: np.random.Generator) -> Floats:
    """(c, q, 2): the posterior's mode, and a draw. `gram` has the response after the predictors."""
    prior = np.diag(_precisions(gram.shape[1] - 1, NUMBER_RIDGE))
    lower = np.linalg.cholesky(gram[:, :-1, :-1] + prior)
    white = _solved(lower, gram[:, :-1, -1])
    residual = np.maximum(gram[:, -1, -1] - row_dots(white, white), 0)
    spread = np.sqrt(residual / rng.chisquare(max(rows - white.shape[1], 3), len(gram)))
    drawn = white + spread[:, None] * rng.normal(size=white.shape)
    return _solved(lower, np.stack([white, drawn], axis=2), transposed=True)


def matched_donors(known: Floats, wanted: Floats, rng: np.random.Generator) -> Ints:
    """For each of `wanted` (g,), the place of one of its nearest predictions among `known` (n,)."""
    order = np.argsort(known)
    ordered, width = known[order], min(DONORS, len(known))
    # The nearest are a run, which starts where its two ends are about as far from the value.
    starts = np.searchsorted(ordered[:-width] + ordered[width:], 2 * wanted)
    chosen = ordered[starts + rng.integers(width, size=len(wanted))]
    # Predictions from levels alone tie in blocks, and any row of a block will do.
    first, last = np.searchsorted(ordered, chosen - 1e-9), np.searchsorted(ordered, chosen + 1e-9)
    return np.asarray(order[rng.integers(first, np.maximum(last, first + 1))])


class Mode(NamedTuple):
    """Of a logistic regression's posterior."""

    beta: Floats  # (c, q)
    lower: Floats | None = None  # (c, q, q): the Cholesky factor of the information near it

    def drawn(self, rng: np.random.Generator) -> Floats:
        assert self.lower is not None
        return self.beta + _solved(self.lower, rng.normal(size=self.beta.shape), transposed=True)


def logistic_mode(x: Floats, rows: Ints, columns: Ints, y: Floats, start: Mode) -> Mode:
    """Of `y` on some rows and columns of `x` (c, all rows, all columns), which is slow to copy.

    The prior keeps separation finite. The start's information serves if one step is enough.
    """
    if 3 * len(rows) < x.shape[1]:
        x, rows = x.take(rows, axis=1), np.arange(len(rows))
    (beta, lower), prior = start, _precisions(len(columns), LEVEL_RIDGE)
    widened, residuals = np.zeros((len(x), x.shape[2], 1)), np.zeros((len(x), 1, x.shape[1]))
    for taken in range(MOST_STEPS):
        widened[:, columns, 0] = beta
        p = sigmoid((x @ widened)[:, :, 0].take(rows, axis=1))
        if taken or lower is None:
            lower = np.linalg.cholesky(_information(x, rows, columns, p) + np.diag(prior))
        residuals[:, 0, rows] = y - p
        white = _solved(lower, (residuals @ x)[:, 0, columns] - prior * beta)
        step = _solved(lower, white, transposed=True)
        beta = beta + step / np.maximum(abs(step).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
        if row_dots(white, white).max() < NEAR_ENOUGH * len(columns):
            break
    return Mode(beta, lower)


def _information(x: Floats, rows: Ints, columns: Ints, p: Floats) -> Floats:
    def work(part: slice) -> Floats:
        scaled = x.take(rows[part], axis=1).take(columns, axis=2)
        scaled *= np.sqrt(p[:, part] * (1 - p[:, part]))[:, :, None]
        return np.asarray(scaled.swapaxes(1, 2) @ scaled)

    return over_blocks(work, len(rows), len(x) * x.shape[2])
