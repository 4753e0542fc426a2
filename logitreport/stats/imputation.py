"""One step of chained equations: new values for the gaps of one column, in several chains at once.

Shapes: c chains, n rows with a value, g gaps, and q predictors, of which the first is constant
and the others are of order one.
"""

import numpy as np

from logitreport.stats.arrays import Floats, Ints, sigmoid

DONORS = 5
# The precision of each slope's prior: a spread of one residual for a number, and 2.5 in log-odds.
NUMBER_RIDGE, LEVEL_RIDGE = 1.0, 0.16
MOST_STEPS, NEAR_ENOUGH, LONGEST_STEP = 30, 0.3, 2.0


def _with_prior(information: Floats, precision: float) -> Floats:
    ridge = np.full(information.shape[-1], precision)
    ridge[0] /= 100
    return information + np.diag(ridge)


def _posterior_noise(information: Floats, rng: np.random.Generator) -> Floats:
    """(c, q, 1), whose covariance is the inverse of the information."""
    root = np.linalg.cholesky(information).swapaxes(1, 2)
    return np.asarray(np.linalg.solve(root, rng.normal(size=(*root.shape[:2], 1))))


def drawn_regression(gram: Floats, rows: int, rng: np.random.Generator) -> Floats:
    """(c, q, 2): the posterior's mode, and a draw. `gram` has the response after the predictors."""
    information, cross = _with_prior(gram[:, :-1, :-1], NUMBER_RIDGE), gram[:, :-1, -1:]
    beta = np.linalg.solve(information, cross)
    residual = np.maximum(gram[:, -1, -1] - (beta * cross).sum(axis=(1, 2)), 0)
    spread = np.sqrt(residual / rng.chisquare(max(rows - beta.shape[1], 3), len(gram)))
    drawn = beta + spread[:, None, None] * _posterior_noise(information, rng)
    return np.concatenate([beta, drawn], axis=2)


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


def drawn_logistic(
    x: Floats, y: Floats, start: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """The posterior's mode (c, q), and a draw around it. The prior keeps separation finite."""
    beta, prior = start[:, :, None].copy(), _with_prior(np.zeros((x.shape[2],) * 2), LEVEL_RIDGE)
    across = x.swapaxes(1, 2)
    for _ in range(MOST_STEPS):
        p = sigmoid(x @ beta)
        information = across @ (x * (p * (1 - p))) + prior
        score = across @ (y[:, None] - p) - prior @ beta
        step = np.linalg.solve(information, score)
        beta += step / np.maximum(abs(step).max(axis=1, keepdims=True) / LONGEST_STEP, 1)
        if (step * score).sum(axis=1).max() < NEAR_ENOUGH * x.shape[2]:
            break
    return beta[:, :, 0], (beta + _posterior_noise(information, rng))[:, :, 0]
