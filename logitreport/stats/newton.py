"""The fitting kernel: damped Newton steps, and their batched form for many nearby fits."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, row_dots
from logitreport.stats.likelihood import Likelihood

# Tolerances bound the Newton decrement: the deviance that the gradient says is left to gain.
TIGHT = 1e-10
NOISE = 1e-13  # the relative rounding error of a deviance
MEMORY = 12
MANY_ROWS = 60_000

History = list[tuple[Floats, Floats]]
Preconditioner = Callable[[Floats, Ints], Floats]


@dataclass(frozen=True, eq=False)
class Fit:
    likelihood: Likelihood
    beta: Floats
    deviance: float
    known_information: Floats | None = None

    @cached_property
    def information(self) -> Floats:
        if self.known_information is not None:
            return self.known_information
        return self.likelihood.expand(self.beta).information

    @cached_property
    def root(self) -> Floats:
        return covariance_root(self.information)

    @cached_property
    def covariance(self) -> Floats:
        return self.root @ self.root.T


@dataclass(frozen=True)
class Fits:
    beta: Floats
    deviance: Floats
    score: Floats
    converged: Bools


def _ridged(information: Floats) -> Floats:
    """Separated directions have no curvature left; a trace of ridge keeps them solvable."""
    ridged = information.copy()
    ridged.flat[:: len(ridged) + 1] += 1e-13 * information.diagonal().max() + 1e-200
    return ridged


def covariance_root(information: Floats) -> Floats:
    """A matrix R for which R @ R.T inverts the information."""
    try:
        lower = np.linalg.cholesky(information)
    except np.linalg.LinAlgError:
        lower = np.linalg.cholesky(_ridged(information))
    return np.asarray(np.linalg.inv(lower).T, dtype=float)


def _secant_step(score: Floats, history: History, base: Callable[[Floats], Floats]) -> Floats:
    """The L-BFGS recursion, for one problem in each row."""
    step, unwind = score, []
    for move, change in reversed(history):
        curvature = row_dots(move, change)
        rho = np.divide(1, curvature, out=np.zeros(len(step)), where=curvature > 1e-200)
        alpha = rho * row_dots(move, step)
        step = step - alpha[:, None] * change
        unwind.append((move, change, rho, alpha))
    step = base(step)
    for move, change, rho, alpha in reversed(unwind):
        step = step + (alpha - rho * row_dots(change, step))[:, None] * move
    return step


def _newton_step(information: Floats, basis: Floats | None, scores: Floats) -> Floats:
    if basis is None:
        return np.asarray(np.linalg.solve(_ridged(information), scores.T).T, dtype=float)
    return _newton_step(basis.T @ information @ basis, None, scores @ basis) @ basis.T


def descend(
    likelihood: Likelihood, beta: Floats, basis: Floats | None = None, tolerance: float = TIGHT
) -> Fit:
    """Newton's method from `beta`, moving only along the columns of `basis` if given."""
    here = likelihood.expand(beta)
    history: History = []
    for _ in range(300):
        newton = partial(_newton_step, here.information, basis)
        step = _secant_step(here.score[None], history, newton)[0] if history else newton(here.score)
        decrement = float(step @ here.score)
        if decrement < tolerance:
            if abs(step).max() < 0.01:
                return Fit(likelihood, beta + step, here.deviance - decrement, here.information)
            break
        step *= min(1.0, (4 + abs(beta).max()) / abs(step).max())
        if here.leverage is not None:  # the penalty is far from quadratic in rows that it rests on
            step /= max(float((here.leverage * (likelihood.x @ step) ** 2).max()) ** 0.5 / 3, 1)
        for halvings in range(40):  # noqa: B007
            there = likelihood.expand(beta + step)
            if there.deviance <= here.deviance + NOISE * (abs(here.deviance) + 10):
                break
            step /= 2
        else:
            break
        if halvings > 10 and there.deviance >= here.deviance:
            break  # rounding error is all that is left
        if likelihood.penalised:  # the information leaves out the penalty's own curvature
            history = [*history[-MEMORY:], (step[None], (here.score - there.score)[None])]
        beta, here = beta + step, there
    return Fit(likelihood, beta, here.deviance, here.information)


def descend_together(
    likelihood: Likelihood, starts: Floats, precondition: Preconditioner, tolerance: Floats | float
) -> Fits:
    """Many fits near a known one, sharing each pass over the rows and its curvature.

    `precondition(scores, which)` turns scores into steps. Fits that it doesn't bring home
    are marked, for the caller to finish with `descend`.
    """
    beta = starts.copy()
    deviance, score = likelihood.evaluate(beta)
    limit = np.broadcast_to(tolerance, len(beta))
    converged = np.zeros(len(beta), dtype=bool)
    length = np.ones(len(beta))
    active = np.flatnonzero(np.isfinite(deviance))
    history: History = []
    for _ in range(30):
        recent = [(move[active], change[active]) for move, change in history]
        step = _secant_step(score[active], recent, lambda g: precondition(g, active))  # noqa: B023
        decrement = row_dots(step, score[active])
        done = decrement < limit[active]
        converged[active[done]] = True
        beta[active[done]] += step[done]
        deviance[active[done]] -= decrement[done]
        going = ~done & (length[active] > 0.01)
        active, step = active[going], step[going]
        if not len(active):
            break
        step *= (length[active] / np.maximum(abs(step).max(axis=1) / 4, 1))[:, None]
        tried, tried_score = likelihood.evaluate(beta[active] + step)
        better = tried <= deviance[active] + NOISE * (abs(deviance[active]) + 10)
        move, change = np.zeros_like(beta), np.zeros_like(beta)
        move[active], change[active] = step, score[active] - tried_score
        history = [*history[-MEMORY:], (move, change)]
        length[active] = np.where(better, 1, length[active] / 2)
        moved = active[better]
        beta[moved] += step[better]
        deviance[moved], score[moved] = tried[better], tried_score[better]
    return Fits(beta, deviance, score, converged)


def fit(likelihood: Likelihood, near: Fit | None = None, tolerance: float = TIGHT) -> Fit:
    """The maximum likelihood fit. `near` is a fit of the same columns to similar rows."""
    rows = len(likelihood.y)
    if rows < max(MANY_ROWS, 200 * likelihood.width) or likelihood.penalised:
        start = likelihood.empty_start() if near is None else near.beta
        return descend(likelihood, start, tolerance=tolerance)
    # With many rows the information is the costly part, so borrow it for the approach.
    guide = near or fit(likelihood.take(np.arange(0, rows, 17)), tolerance=1e-3)
    if not abs(guide.root).max() < 3:  # the guide's rows leave some column undetermined
        return descend(likelihood, likelihood.empty_start(), tolerance=tolerance)
    covariance = guide.covariance * (guide.likelihood.w.sum() / likelihood.w.sum())
    found = descend_together(likelihood, guide.beta[None], lambda g, _: g @ covariance, 1e-6)
    if near is not None and found.converged[0] and abs(found.beta[0] - near.beta).max() < 0.01:
        return Fit(likelihood, found.beta[0], float(found.deviance[0]))
    return descend(likelihood, found.beta[0], tolerance=max(tolerance, 1e-7))


def fit_intercept(y: Floats, w: Floats, offset: Floats | None) -> Fit:
    return fit(Likelihood(np.ones((len(y), 1)), y, w, offset))
