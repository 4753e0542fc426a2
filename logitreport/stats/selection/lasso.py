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
from logitreport.stats.matrix import dense_rows
from logitreport.stats.resample import Fold
from logitreport.stats.selection.groups import GroupPenalty

PENALTIES = 100
SPAN, WIDE_SPAN = 1e-4, 1e-2  # the least penalty over the largest; wide is more columns than rows
CONSTANT, PROHIBITIVE = 1e-6, 1e30  # a column that doesn't vary in a fold never enters there
TIE_BREAK = 1e-8  # of two columns that a fold can't tell apart, the earlier enters, as in glmnet
MANY_PARAMETERS, SPARE = 150, 40  # past the first, they are screened, with so many to spare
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
    beta: Floats, score: Floats, information: Floats, fits: Ints, cost: Floats, intercepts: int
) -> tuple[Floats, Floats]:
    """Where each row's quadratic model plus `cost * |beta|` is least, and the model's slope there.

    A parameter becomes active when its slope exceeds its cost, until a step would change its
    sign. `information[fits]` is (k, p, p), and the rest are (k, p).
    """
    solution, sign, slope = beta.copy(), np.sign(beta), score.copy()
    sign[:, :intercepts] = 0
    settled = np.ones(len(beta), dtype=bool)
    for attempt in range(10 * beta.shape[1] + 20):
        entering = (sign == 0) & (abs(slope) > cost * (1 + 1e-9)) & settled[:, None]
        entering[:, :intercepts] = False
        which = np.flatnonzero(~settled | entering.any(axis=1) | (attempt == 0))
        if not len(which):
            break
        sign[entering] = np.sign(slope[entering])
        active = sign[which] != 0
        active[:, :intercepts] = True
        # Each fit's own active parameters, padded with others to one length.
        used = np.argsort(~active, axis=1, kind="stable")[:, : active.sum(axis=1).max(initial=1)]
        active, cells = np.take_along_axis(active, used, axis=1), (which[:, None], used)
        lines = information[fits[which, None], used]
        system = np.array([own[:, columns] for own, columns in zip(lines, used, strict=True)])
        system *= active[:, None] & active[:, :, None]
        diagonal = np.arange(used.shape[1])
        ridge = 1e-10 * np.maximum(system[:, diagonal, diagonal], system[:, :1, 0]) + 1e-100
        system[:, diagonal, diagonal] += np.where(active, ridge, 1)
        pull = (slope[cells] - cost[cells] * sign[cells]) * active
        step, now = np.linalg.solve(system, pull[:, :, None])[:, :, 0], solution[cells]
        crossing = sign[cells] * (now + step) < 0
        reach = np.divide(-now, step, out=np.ones_like(now), where=crossing)
        length = reach.min(axis=1, keepdims=True)
        stopped = crossing & (reach <= length)
        solution[cells] = np.where(stopped, 0, now + length * step)
        slope[which] -= ((solution[cells] - now)[:, None] @ lines)[:, 0]
        sign[cells] = np.where(stopped, 0, sign[cells])
        settled[which] = ~stopped.any(axis=1)
    return solution, slope


@dataclass(frozen=True)
class _PlainPenalty:
    """As `GroupPenalty`, for one parameter a column."""

    intercepts: int

    def sizes(self, beta: Floats) -> Floats:
        return np.abs(beta)

    pulls = sizes

    def solve(
        self, beta: Floats, score: Floats, information: Floats, fits: Ints, cost: Floats
    ) -> tuple[Floats, Floats]:
        return _solve_quadratic(beta, score, information, fits, cost, self.intercepts)


def _penalty_of(likelihood: Likelihood) -> _PlainPenalty | GroupPenalty:
    metric = likelihood.group_metric
    plain = metric.size == 1 and metric[0, 0] == 1
    return _PlainPenalty(likelihood.intercepts) if plain else GroupPenalty(metric)


class _Walker:
    """Proximal Newton steps that keep each fold's information until progress slows."""

    def __init__(self, likelihood: Likelihood, weights: Floats, start: Floats) -> None:
        self.likelihood, self.weights, self.penalty = likelihood, weights, _penalty_of(likelihood)
        self.folds = [replace(likelihood, w=w) for w in weights]
        self.information = np.array(
            [fold.expand(beta).information for fold, beta in zip(self.folds, start, strict=True)]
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
        target, slope = self.penalty.solve(
            beta[fits], score[fits], self.information, fits, cost[fits]
        )
        return target, row_dots(target - beta[fits], score[fits] - slope)


class _ScreenedWalker:
    """Walks with the columns nearest to entering, and takes more whenever another should enter."""

    def __init__(self, likelihood: Likelihood, weights: Floats, start: Floats) -> None:
        self.likelihood, self.weights, self.penalty = likelihood, weights, _penalty_of(likelihood)
        self.used: Ints = np.arange(likelihood.intercepts)
        self.walker: _Walker | None = None

    def solve(self, beta: Floats, cost: Floats) -> Floats:
        beta, column_of = beta.copy(), self.likelihood.column_of
        while True:
            if self.walker is not None:
                beta[:, self.used] = self.walker.solve(beta[:, self.used], cost[:, self.used])
            outside = np.setdiff1d(np.arange(len(column_of)), self.used)
            if not len(outside):
                return beta
            pulls = self.penalty.pulls(self.likelihood.evaluate_each(beta, self.weights)[1])
            nearness = (pulls[:, outside] / cost[:, outside]).max(axis=0)
            if not (entering := int((nearness > 1).sum())):
                return beta
            nearest = outside[np.argsort(-nearness)[: entering + len(self.used) // 3 + SPARE]]
            self.used = self.likelihood.parameters_of(column_of[np.r_[self.used, nearest]])
            narrow = self.likelihood.keeping(self.used)
            self.walker = _Walker(narrow, self.weights, beta[:, self.used])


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

    def moments(rows: slice) -> Floats:
        x = dense_rows(likelihood.x, rows)
        return np.array([weights[:, rows] @ x, weights[:, rows] @ x**2])

    totals = weights.sum(axis=1, keepdims=True)
    first, second = over_blocks(moments, *likelihood.x.shape)
    sd = np.sqrt(np.maximum(second / totals - (first / totals) ** 2, 0))[:, likelihood.column_of]
    costs: Floats = np.where(sd > CONSTANT, sd, PROHIBITIVE) * totals
    costs[:, : likelihood.intercepts] = 0
    return costs * (1 + TIE_BREAK * np.arange(likelihood.width))


def _walk(
    likelihood: Likelihood, weights: Floats, held: list[Likelihood], may_stop: bool
) -> tuple[Floats, Floats]:
    """The penalties reached, and each fit's parameters at each of them (k, penalties, p)."""
    slopes, start = slice(likelihood.intercepts, None), np.zeros((len(weights), likelihood.width))
    start[:, : likelihood.intercepts] = [fit_empty(replace(likelihood, w=w)).beta for w in weights]
    kind = _ScreenedWalker if likelihood.width > MANY_PARAMETERS else _Walker
    walker, costs = kind(likelihood, weights, start), _unit_costs(likelihood, weights)
    score = likelihood.evaluate(start[:1])[1][0]
    largest = max(float((walker.penalty.pulls(score)[slopes] / costs[0, slopes]).max()), 1e-12)
    is_wide = likelihood.x.shape[1] - 1 > likelihood.w.sum()
    span = WIDE_SPAN if is_wide else SPAN
    penalties, shrink = (
        largest * span ** np.linspace(0, 1, PENALTIES),
        span ** (1 / (PENALTIES - 1)),
    )
    before: Floats = start
    last, path = before, list[Floats]()
    for penalty in penalties:
        ahead = last + (last - before) * shrink  # the path is nearly straight in the penalty
        before, last = last, walker.solve(np.where(ahead * last > 0, ahead, 0), penalty * costs)
        path.append(last)
        if may_stop and len(path) % 5 == 3 and _overfitted(held, start, last):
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
