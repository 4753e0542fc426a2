"""`shrink` for large tables, where the information and its inverse are nearly all the cost.

The variances follow the same updates, but each inverse serves several: between inverses, a block
moves as it would if the others kept their variances. The coefficients come from the score alone,
with the information as a guide, so they are the posterior mode at the variances found.
Shapes: n rows, p columns, and b blocks of k columns each.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from logitreport.stats.arrays import Floats, over_blocks, sigmoid
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.newton import CLOSE_ENOUGH, descend_together
from logitreport.stats.fitting.shrinkage import Block, Priors, Shrinkage, inverse_root, shrink
from logitreport.stats.matrix import dense, whole_gram

LARGE = 5e7  # multiplications for one information
WIDEST = 4  # columns for each row. Past this, `shrink` is faster, since it works by rows.
# Past this total weight, the rounding errors of single precision would rival the priors.
MOST_SINGLE_WEIGHT = 2e5
ROUNDING = 50  # units in the last place, added to a diagonal so that copied columns can't break it
SWAMPED = 10  # that addition, as a multiple of a prior's precision
UPDATES = (1, 2, 3, 6)  # after each inverse. At first, all the variances move at once.
FEW_ROWS, LINEARISED = 4, 2  # rows for each column; inverses then taken at the empty model
APPROACHED, NEAR = 1.0, 0.1  # tolerances in deviance, before the first inverse and after each
MOST_DRIFT = 0.4  # the sum of the changes in the rows' shares of the curvature
MOST_GROWTH = 1e4  # of a variance, between inverses
MOST_RESTARTS = 5


def is_large(rows: int, width: int) -> bool:
    return rows * width * min(rows, width) > LARGE and width <= WIDEST * rows


def precision_for(weight: float) -> type:
    """Single precision halves the time and the memory, with errors far below the tolerances."""
    return np.float32 if weight <= MOST_SINGLE_WEIGHT else np.float64


@dataclass(frozen=True, eq=False)
class _White(Binomial):
    """The penalised deviance of white coefficients. Only products with `x` are in its precision."""

    x: Floats
    priors: Priors = field(kw_only=True)
    variances: Floats = field(kw_only=True)  # of the columns

    def log_odds(self, beta: Floats, rows: slice = slice(None)) -> Floats:
        return super().log_odds(beta.astype(self.x.dtype), rows).astype(float)

    def evaluate(self, betas: Floats) -> tuple[Floats, Floats]:
        (white,) = betas
        beta, sign = self.priors.coefficients(white), self.sign

        def work(rows: slice) -> Floats:
            against = self.log_odds(beta, rows) * sign[rows]
            smaller = np.exp(-abs(against).clip(max=50))
            miss = np.where(against > 0, 1, smaller) / (1 + smaller) * self.w[rows] * sign[rows]
            loss = (np.log1p(smaller) + np.maximum(against, 0)) @ self.w[rows]
            return np.append(-miss.astype(self.x.dtype) @ self.x[rows], 2 * loss)

        total = over_blocks(work, len(self.y), 1)  # shorter blocks only stream x more slowly
        pull = white / self.variances
        return total[-1:] + white @ pull, (self.priors.times_root(total[:-1]) - pull)[None]

    def curvatures(self, white: Floats) -> Floats:
        p = sigmoid(self.log_odds(self.priors.coefficients(white)).clip(-30, 30))
        return np.asarray(self.w * p * (1 - p))

    def mode(self, white: Floats, guide: Callable[[Floats], Floats], tolerance: float) -> Floats:
        """`guide` turns a score into about Newton's step."""
        for _ in range(MOST_RESTARTS):
            found = descend_together(self, white[None], lambda s, _: guide(s[0])[None], tolerance)
            white = found.beta[0, :]
            if found.converged[0]:
                return white
        if tolerance < APPROACHED:  # the approach only leads the way
            raise np.linalg.LinAlgError("The mode was not reached.")
        return white


class _Information:
    """Of the rows alone, in white coordinates. It is only rescaled while their curvatures keep
    nearly the same proportions."""

    def __init__(self, rows: _White) -> None:
        self._rows = rows
        self._shares: Floats = np.zeros(len(rows.y))
        self._at_unit_mean: Floats = np.empty(0)

    def has_drifted(self, curvatures: Floats) -> bool:
        return bool(abs(curvatures / curvatures.sum() - self._shares).sum() > MOST_DRIFT)

    def under(self, curvatures: Floats) -> Floats:
        x, priors, mean = self._rows.x, self._rows.priors, float(curvatures.mean())
        if self.has_drifted(curvatures):
            self._shares = curvatures / curvatures.sum()
            gram = whole_gram(x, (curvatures / mean).astype(x.dtype))
            self._at_unit_mean = priors.times_root(priors.times_root(gram).T)
        return self._at_unit_mean * mean


class _Posterior:
    """The normal approximation under the variances `each`, one for each column."""

    def __init__(self, information: Floats, each: Floats) -> None:
        """It overwrites `information`."""
        rounding = information.diagonal() * ROUNDING * np.finfo(information.dtype).eps
        if (rounding * each)[1:].max(initial=0) > SWAMPED:
            raise np.linalg.LinAlgError("A prior is lost in the rounding errors.")
        np.fill_diagonal(information, information.diagonal() + rounding + 1 / each)
        self.root, self.each = inverse_root(information), each

    def step(self, score: Floats) -> Floats:
        return np.asarray(self.root @ score.astype(self.root.dtype) @ self.root, dtype=float)

    def relearned(self, priors: Priors, white: Floats, variances: Floats, updates: int) -> Floats:
        """Along the axes of a block's covariance, the rows give each coefficient a precision and
        a score of its own. Those settle its size and degrees of freedom under any variance."""
        spreads, along = self.each.copy(), white.copy()
        for columns in priors.by_size:
            roots = self.root.T[columns]  # (b, k, p)
            spreads[columns], axes = np.linalg.eigh((roots @ roots.swapaxes(1, 2)).astype(float))
            along[columns] = (white[columns][:, None] @ axes)[:, 0]
        spreads = spreads.clip(self.each * 1e-9, self.each)
        precisions, scores = 1 / spreads - 1 / self.each, along / spreads
        for _ in range(updates):
            spreads = 1 / (precisions + 1 / priors.of_columns(variances))
            variances = priors.updated(scores * spreads, precisions * spreads)
            if not (priors.of_columns(variances) < MOST_GROWTH * self.each).all():
                raise np.linalg.LinAlgError("A variance has outrun the inverse.")
        return variances


def _with_few_inverses(
    data: Binomial, blocks: Sequence[Block], start: Shrinkage | None
) -> Shrinkage:
    priors = Priors(blocks, data.width)
    white, variances = priors.starting(data, start)
    each = priors.of_columns(variances)
    rows = _White(dense(data.x), data.y, data.w, data.offset, priors=priors, variances=each)
    # With many rows, the information is too costly to spend on the empty model. With few, the mode
    # at the starting variances overfits, so the first updates look only one step from that model.
    from_empty = LINEARISED if start is None and len(data.y) < FEW_ROWS * data.width else 0
    if not from_empty:
        diagonal = rows.curvatures(white).sum() * priors.lengths**2 + 1 / each
        white = rows.mode(white, lambda score: score / diagonal, APPROACHED)
    information = _Information(rows)
    for count, updates in enumerate(UPDATES):
        posterior = _Posterior(information.under(rows.curvatures(white)), rows.variances)
        if count < from_empty:
            target: Floats = white + posterior.step(rows.evaluate(white[None])[1][0])
        else:
            target = white = rows.mode(white, posterior.step, NEAR)
        variances = posterior.relearned(priors, target, variances, updates)
        rows = replace(rows, variances=priors.of_columns(variances))
    for _ in range(MOST_RESTARTS):  # a guide that no longer fits the rows would stop it early
        white = rows.mode(white, posterior.step, CLOSE_ENOUGH)
        if not information.has_drifted(curvatures := rows.curvatures(white)):
            break
        posterior = _Posterior(information.under(curvatures), rows.variances)
    return Shrinkage(priors.coefficients(white), variances)


def shrink_large(
    data: Binomial, blocks: Sequence[Block], start: Shrinkage | None = None
) -> Shrinkage:
    """`data.x` may be of single precision, and its columns have about unit variance."""
    try:
        return _with_few_inverses(data, blocks, start)
    except np.linalg.LinAlgError:  # as with copied columns that all but decide the outcome
        return shrink(replace(data, x=dense(data.x).astype(float, copy=False)), blocks, start)
