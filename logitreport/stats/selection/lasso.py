"""The cross-validated lasso, as cv.glmnet defines it. All folds walk the path together.

The objective, the standardising and the penalties follow Friedman, Hastie and Tibshirani,
Journal of Statistical Software 33(1), 2010: the largest penalty is the least at which every
slope is zero, which by the optimality conditions is the largest standardised score of the
empty model, and the path falls from it evenly in logarithm.

Shapes: p parameters, and k fits, of which the first has all the rows and the rest a fold less.
"""

from dataclasses import dataclass, replace

import numpy as np

from logitreport.stats.arrays import Floats, Ints, over_blocks, row_dots
from logitreport.stats.fitting.likelihood import Likelihood, Measure
from logitreport.stats.fitting.newton import fit_empty
from logitreport.stats.matrix import dense
from logitreport.stats.resample import Fold
from logitreport.stats.selection.groups import GroupPenalty

PENALTIES = 100
SPAN, WIDE_SPAN = 1e-4, 1e-2  # the least penalty over the largest; wide is more columns than rows
CONSTANT, PROHIBITIVE = 1e-6, 1e30  # a column that doesn't vary in a fold never enters there
TIE_BREAK = 1e-8  # of two columns that a fold can't tell apart, the earlier enters, as in glmnet
MOST_STEPS = 100  # at one penalty
SLOW = 0.03  # a decrement over this share of the last calls for a fresh information
OVERFITTED = 1.05  # held-out deviance, as a multiple of the empty model's


@dataclass(frozen=True)
class LassoPath:
    penalties: Floats
    beta: Floats  # a row for each penalty, fitted to all the rows
    error: Floats  # the measure's mean over folds; for AUC, higher is better
    error_se: Floats
    best: int
    within_one_se: int


def _solve_quadratic(
    beta: Floats, score: Floats, information: Floats, cost: Floats, intercepts: int
) -> Floats:
    """Minimise each row's quadratic model plus `cost * |beta|`, by active sets.

    A parameter enters when its slope exceeds its cost, and leaves when a step would change its
    sign. `information` is (k, p, p), and the rest are (k, p).
    """
    solution, sign = beta.copy(), np.sign(beta)
    sign[:, :intercepts] = 0
    settled = np.ones(len(beta), dtype=bool)
    for attempt in range(10 * beta.shape[1] + 20):
        slope = score - np.einsum("kij,kj->ki", information, solution - beta)
        entering = (sign == 0) & (abs(slope) > cost * (1 + 1e-9)) & settled[:, None]
        entering[:, :intercepts] = False
        which = np.flatnonzero(~settled | entering.any(axis=1) | (attempt == 0))
        if not len(which):
            break
        sign[entering] = np.sign(slope[entering])
        active = sign[which] != 0
        active[:, :intercepts] = True
        used = np.flatnonzero(active.any(axis=0))
        active, cells = active[:, used], np.ix_(which, used)
        system = information[which][:, used][:, :, used] * (active[:, None] & active[:, :, None])
        diagonal = np.arange(len(used))
        ridge = 1e-10 * np.maximum(system[:, diagonal, diagonal], system[:, :1, 0]) + 1e-100
        system[:, diagonal, diagonal] += np.where(active, ridge, 1)
        pull = (slope[cells] - cost[cells] * sign[cells]) * active
        step, now = np.linalg.solve(system, pull[:, :, None])[:, :, 0], solution[cells]
        crossing = sign[cells] * (now + step) < 0
        reach = np.divide(-now, step, out=np.ones_like(now), where=crossing)
        length = reach.min(axis=1, keepdims=True)
        stopped = crossing & (reach <= length)
        solution[cells] = np.where(stopped, 0, now + length * step)
        sign[cells] = np.where(stopped, 0, sign[cells])
        settled[which] = ~stopped.any(axis=1)
    return solution


@dataclass(frozen=True)
class _PlainPenalty:
    """As `GroupPenalty`, for one parameter a column."""

    intercepts: int

    def sizes(self, beta: Floats) -> Floats:
        return np.abs(beta)

    pulls = sizes

    def solve(self, beta: Floats, score: Floats, information: Floats, cost: Floats) -> Floats:
        return _solve_quadratic(beta, score, information, cost, self.intercepts)


class _Walker:
    """Proximal Newton steps that keep each fold's information until progress slows."""

    def __init__(self, likelihood: Likelihood, weights: Floats) -> None:
        self.likelihood, self.weights = likelihood, weights
        metric = likelihood.group_metric
        plain = metric.size == 1 and metric[0, 0] == 1
        self.penalty = _PlainPenalty(likelihood.intercepts) if plain else GroupPenalty(metric)
        self.folds = [replace(likelihood, w=w) for w in weights]
        self.start = np.zeros((len(weights), likelihood.width))
        self.start[:, : likelihood.intercepts] = [fit_empty(fold).beta for fold in self.folds]
        self.information = np.array(
            [
                fold.expand(beta).information
                for fold, beta in zip(self.folds, self.start, strict=True)
            ]
        )
        # Only the first row's coefficients are reported; the folds just need their errors.
        self.tolerance = np.r_[1e-9, np.full(len(weights) - 1, 1e-5)]

    def solve(self, beta: Floats, cost: Floats) -> Floats:
        """Each array of indices here picks among the k fits."""
        beta, accepted = beta.copy(), beta.copy()
        value, decrement = np.full(len(beta), np.inf), np.full(len(beta), np.inf)
        score, active = np.empty_like(beta), np.arange(len(beta))
        for _ in range(MOST_STEPS):
            weights = self.weights if len(active) == len(beta) else self.weights[active]
            deviance, score[active] = self.likelihood.evaluate_each(beta[active], weights)
            tried = deviance / 2 + row_dots(cost[active], self.penalty.sizes(beta[active]))
            is_better = tried <= value[active] + 1e-9 + 1e-12 * abs(tried)
            overshot, improved = active[~is_better], active[is_better]
            beta[overshot] = (beta[overshot] + accepted[overshot]) / 2
            accepted[improved], value[improved] = beta[improved], tried[is_better]

            before = decrement[improved]
            beta[improved], decrement[improved] = self._step(improved, beta, score, cost)
            is_going = decrement[improved] > self.tolerance[improved]
            slow = improved[is_going & (decrement[improved] > SLOW * before)]
            for k in (*overshot, *slow):
                self.information[k] = self.folds[k].expand(beta[k]).information
            active = np.sort(np.r_[overshot, improved[is_going]])
            if not len(active):
                break
        return beta

    def _step(self, fits: Ints, beta: Floats, score: Floats, cost: Floats) -> tuple[Floats, Floats]:
        """Where these fits' quadratic models are least, and the Newton decrement of going there."""
        information = self.information[fits]
        target = self.penalty.solve(beta[fits], score[fits], information, cost[fits])
        step = target - beta[fits]
        return target, np.einsum("ki,ki->k", step, np.einsum("kij,kj->ki", information, step))


def _overfitted(held: list[Likelihood], start: Floats, last: Floats) -> bool:
    """Whether every fold now predicts far worse than with no predictors at all.

    Smaller penalties only overfit more, and they are the slowest part of the path.
    """
    for k, fold in enumerate(held, 1):
        empty, now = (fold.held_out_error(beta[k], "deviance") for beta in (start, last))
        if now < OVERFITTED * empty:
            return False
    return True


def _unit_costs(likelihood: Likelihood, weights: Floats) -> Floats:
    """(k, p): the cost of each parameter's size, at a penalty of one.

    Penalising it by its column's standard deviation is the same as standardising the column.
    """
    x, totals = dense(likelihood.x), weights.sum(axis=1, keepdims=True)
    first, second = over_blocks(
        lambda rows: np.array([weights[:, rows] @ x[rows], weights[:, rows] @ x[rows] ** 2]),
        len(x),
        x.shape[1],
    )
    sd = np.sqrt(np.maximum(second / totals - (first / totals) ** 2, 0))[:, likelihood.column_of]
    costs: Floats = np.where(sd > CONSTANT, sd, PROHIBITIVE) * totals
    costs[:, : likelihood.intercepts] = 0
    return costs * (1 + TIE_BREAK * np.arange(likelihood.width))


def _walk(
    likelihood: Likelihood, weights: Floats, held: list[Likelihood], may_stop: bool
) -> tuple[Floats, Floats]:
    """The penalties reached, and each fit's parameters at each of them (k, penalties, p)."""
    walker, costs = _Walker(likelihood, weights), _unit_costs(likelihood, weights)
    slopes, score = slice(likelihood.intercepts, None), likelihood.expand(walker.start[0]).score
    largest = max(float((walker.penalty.pulls(score)[slopes] / costs[0, slopes]).max()), 1e-12)
    is_wide = likelihood.x.shape[1] - 1 > likelihood.w.sum()
    span = WIDE_SPAN if is_wide else SPAN
    penalties, shrink = (
        largest * span ** np.linspace(0, 1, PENALTIES),
        span ** (1 / (PENALTIES - 1)),
    )
    before: Floats = walker.start
    last, path = before, list[Floats]()
    for penalty in penalties:
        ahead = last + (last - before) * shrink  # the path is nearly straight in the penalty
        before, last = last, walker.solve(np.where(ahead * last > 0, ahead, 0), penalty * costs)
        path.append(last)
        if may_stop and len(path) % 5 == 3 and _overfitted(held, walker.start, last):
            break
    paths = np.array(path).swapaxes(0, 1)
    paths[0, 0, slopes] = 0
    return penalties[: len(path)], paths


def cross_validated_lasso(likelihood: Likelihood, folds: list[Fold], measure: Measure) -> LassoPath:
    weights = np.array([likelihood.w, *(fold.fitting_weights(likelihood.w) for fold in folds)])
    held = [replace(likelihood.take(fold.rows), w=fold.weights) for fold in folds]
    penalties, paths = _walk(likelihood, weights, held, may_stop=measure == "deviance")
    errors = np.array(
        [
            [fold.held_out_error(beta, measure) for beta in own]
            for fold, own in zip(held, paths[1:], strict=True)
        ]
    ).reshape(len(held), len(penalties))
    scored = ~np.isnan(errors[:, 0])
    if not scored.any():  # no fold can judge a penalty, so none earns a term its place
        unknown = np.full(len(penalties), np.nan)
        return LassoPath(penalties, paths[0], unknown, unknown, 0, 0)
    shares = np.array([fold.weights.sum() for fold in folds])[scored]
    mean = np.average(errors[scored], axis=0, weights=shares)
    variance = np.average((errors[scored] - mean) ** 2, axis=0, weights=shares)
    se = np.sqrt(variance / max(len(shares) - 1, 1))
    loss = -mean if measure == "auc" else mean
    best = int(np.argmax(loss <= loss.min() + 1e-14))
    simplest = int(np.argmax(loss <= loss[best] + se[best]))
    return LassoPath(penalties, paths[0], mean, se, best, simplest)
