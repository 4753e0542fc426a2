"""The fitting kernel: damped Newton steps, and their batched form for many nearby fits.

It knows a likelihood only through its seam. Shapes: p parameters, and k fits made together.
Tolerances bound the Newton decrement, step · score, which is the deviance that the quadratic
model says is left to gain.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, inverse_of_lower, row_dots
from logitreport.stats.fitting.likelihood import Expansion, Likelihood

TIGHT = 1e-10
CLOSE_ENOUGH = 1e-4  # to call a stalled fit converged: a hundredth of a standard error
NOISE = 1e-13  # the relative rounding error of a deviance
SETTLED = 0.01  # a step this short, in log-odds, is the last
LONGEST_STEP = 4.0  # in any parameter, beyond the size that the parameters have reached
MOST_STEPS = 600  # a wild value takes about five for each of its digits
MOST_IDLE_STEPS = 25  # that gain next to nothing, as when the ridge holds back a limit
MOST_HALVINGS, STALLED_HALVINGS = 40, 10
DOMINATED = 1e4  # a parameter's curvature, as a multiple of the first one's
MEMORY = 12  # steps that the secant update remembers

NUDGE = 1e-3  # standard errors
PLAUSIBLE_CURVATURE = 0.1, 10.0  # with a penalty, as multiples of the information

MOST_SHARED_STEPS, SHARED_MEMORY = 30, 30
SHORTEST_SHARED_STEP = 0.01  # as a share of the step proposed

MANY_ROWS, ROWS_A_PARAMETER = 60_000, 200  # past both, a thinned fit guides the whole
ROUGH, NEAR, FINISHED = 1e-3, 1e-6, 1e-7  # the tolerances of a guided fit's three stages
UNDETERMINED = 3.0  # a standard error that makes a guide useless

History = list[tuple[Floats, Floats]]  # each step (k, p), and the fall in the score along it
Preconditioner = Callable[[Floats, Ints], Floats]


@dataclass(frozen=True, eq=False)
class Fit:
    likelihood: Likelihood
    beta: Floats
    deviance: float
    known_information: Floats | None = None
    converged: bool = True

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

    @cached_property
    def curvature_root(self) -> Floats:
        """As `root`, with the curvature of any penalty, at the cost of p evaluations."""
        if not self.likelihood.penalised:
            return self.root
        nudges = np.vstack([np.zeros(len(self.beta)), NUDGE * self.root.T])
        scores = self.likelihood.evaluate(self.beta + nudges)[1] @ self.root
        bends = np.nan_to_num(scores[0] - scores[1:]) / NUDGE
        curvatures, axes = np.linalg.eigh((bends + bends.T) / 2)
        return np.asarray(self.root @ axes / np.sqrt(curvatures.clip(*PLAUSIBLE_CURVATURE)))


@dataclass(frozen=True)
class Fits:
    beta: Floats
    deviance: Floats
    score: Floats
    converged: Bools
    trusted: Floats  # the decrement of the last step, which is taken without a look
    history: History


def _ridged(information: Floats) -> Floats:
    """Separated directions have no curvature left; a trace of ridge keeps them solvable."""
    ridged, diagonal = information.copy(), information.diagonal()
    usual = min(diagonal.max(), DOMINATED * diagonal[0])
    ridged.flat[:: len(ridged) + 1] += 1e-13 * np.maximum(diagonal, usual) + 1e-200
    return ridged


def _is_dominated(information: Floats) -> bool:
    """Whether a wild value holds nearly all of some column's curvature.

    Its row then hides what the others have to say, until the fit has moved it far to its side.
    """
    return bool(information.diagonal().max() > DOMINATED * information[0, 0])


def covariance_root(information: Floats) -> Floats:
    """A matrix R for which R @ R.T inverts the information."""
    try:
        lower = np.linalg.cholesky(information)
    except np.linalg.LinAlgError:
        lower = np.linalg.cholesky(_ridged(information))
    return inverse_of_lower(np.asarray(lower, dtype=float)).T


def _secant_step(score: Floats, history: History, base: Callable[[Floats], Floats]) -> Floats:
    """The two-loop recursion of L-BFGS, for one problem in each row of `score` (k, p)."""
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


def _is_no_worse(tried: Floats | float, deviance: Floats | float) -> Bools:
    return np.asarray(tried <= deviance + NOISE * (np.abs(deviance) + 10))


def _direction(here: Expansion, basis: Floats | None, history: History) -> Floats:
    """Newton's step, corrected by the secant update where the information is inexact."""
    newton = partial(_newton_step, here.information, basis)
    return _secant_step(here.score[None], history, newton)[0] if history else newton(here.score)


def _shortened(likelihood: Likelihood, beta: Floats, step: Floats, here: Expansion) -> Floats:
    """No further than the quadratic model can be trusted."""
    step = step * min(1.0, (LONGEST_STEP + abs(beta).max()) / abs(step).max())
    return likelihood.trusted_step(step, here)


def _line_search(
    likelihood: Likelihood, beta: Floats, step: Floats, deviance: float
) -> tuple[Floats, Expansion] | None:
    """The step, halved until it does no harm. None once rounding error is all that is left."""
    for halvings in range(MOST_HALVINGS):
        there = likelihood.expand(beta + step)
        if _is_no_worse(there.deviance, deviance):
            stalled = halvings > STALLED_HALVINGS and there.deviance >= deviance
            return None if stalled else (step, there)
        step = step / 2
    return None


def _wild_row_is_moving(
    likelihood: Likelihood, beta: Floats, step: Floats, here: Expansion
) -> bool:
    """Then a small decrement means nothing, since that row's curvature is still falling."""
    if not _is_dominated(here.information) or here.deviance < CLOSE_ENOUGH:
        return False
    return likelihood.wild_row_move(beta, step) > SETTLED


def descend(
    likelihood: Likelihood, beta: Floats, basis: Floats | None = None, tolerance: float = TIGHT
) -> Fit:
    """Newton's method from `beta` (p,), moving only along the columns of `basis` if given."""
    here, decrement = likelihood.expand(beta), np.inf
    history: History = []
    idle = 0
    for _ in range(MOST_STEPS):
        step = _direction(here, basis, history)
        decrement = float(step @ here.score)
        if decrement < tolerance and _wild_row_is_moving(likelihood, beta, step, here):
            decrement = np.inf
        elif decrement < tolerance and abs(step).max() < SETTLED:
            return Fit(likelihood, beta + step, here.deviance - decrement, here.information)
        elif decrement < tolerance or (idle := idle + (decrement < NEAR)) > MOST_IDLE_STEPS:
            break  # on the way to a limit, with nothing left to gain
        step = _shortened(likelihood, beta, step, here)
        if (found := _line_search(likelihood, beta, step, here.deviance)) is None:
            break
        step, there = found
        if likelihood.penalised:  # the information leaves out the penalty's own curvature
            history = [*history[-MEMORY:], (step[None], (here.score - there.score)[None])]
        beta, here = beta + step, there
    converged = decrement < max(tolerance, CLOSE_ENOUGH)
    return Fit(likelihood, beta, here.deviance, here.information, converged)


class _Batch:
    """Fits that share each pass over the rows. `active` lists those that are still going."""

    def __init__(self, likelihood: Likelihood, starts: Floats, history: History) -> None:
        self.likelihood = likelihood
        converged, trusted = np.zeros(len(starts), bool), np.zeros(len(starts))
        self.fits = Fits(starts.copy(), *likelihood.evaluate(starts), converged, trusted, history)
        self.active = np.flatnonzero(np.isfinite(self.fits.deviance))
        self._length = np.ones(len(starts))  # of the next step, halved after each failure

    def directions(self, precondition: Preconditioner) -> Floats:
        active = self.active
        recent = [(move[active], change[active]) for move, change in self.fits.history]
        return _secant_step(self.fits.score[active], recent, lambda g: precondition(g, active))

    def retire(self, steps: Floats, tolerance: Floats) -> Floats:
        """Finish the fits that have converged and give up on the stuck; the others' steps."""
        fits, active = self.fits, self.active
        decrement = row_dots(steps, fits.score[active])
        done = decrement < tolerance[active]
        fits.converged[active[done]] = True
        fits.beta[active[done]] += steps[done]
        fits.deviance[active[done]] -= decrement[done]
        fits.trusted[active[done]] = decrement[done]
        going = ~done & (self._length[active] > SHORTEST_SHARED_STEP)
        self.active = active[going]
        return steps[going]

    def attempt(self, steps: Floats) -> None:
        """Keep each step that does no harm. The secant update learns from the others too."""
        fits, active = self.fits, self.active
        longest = LONGEST_STEP + abs(fits.beta[active]).max(axis=1)
        overshoot = np.maximum(abs(steps).max(axis=1) / longest, 1)
        steps = steps * (self._length[active] / overshoot)[:, None]
        deviance, score = self.likelihood.evaluate(fits.beta[active] + steps)
        better = _is_no_worse(deviance, fits.deviance[active])
        move, change = np.zeros_like(fits.beta), np.zeros_like(fits.beta)
        move[active], change[active] = steps, fits.score[active] - score
        fits.history[:] = [*fits.history[-SHARED_MEMORY:], (move, change)]
        self._length[active] = np.where(better, 1, self._length[active] / 2)
        moved = active[better]
        fits.beta[moved] += steps[better]
        fits.deviance[moved], fits.score[moved] = deviance[better], score[better]


def descend_together(
    likelihood: Likelihood,
    starts: Floats,
    precondition: Preconditioner,
    tolerance: Floats | float,
    history: Sequence[tuple[Floats, Floats]] = (),
) -> Fits:
    """Many fits from `starts` (k, p), near a known one whose curvature they borrow.

    `precondition(scores, which)` turns scores into steps. Fits that it doesn't bring home
    are marked, for the caller to finish with `descend`. `history` is that of like fits.
    """
    batch, limits = _Batch(likelihood, starts, [*history]), np.broadcast_to(tolerance, len(starts))
    for _ in range(MOST_SHARED_STEPS):
        steps = batch.retire(batch.directions(precondition), limits)
        if not len(steps):
            break
        batch.attempt(steps)
    return batch.fits


def _guided(likelihood: Likelihood, guide: Fit, is_near: bool, tolerance: float) -> Fit:
    """With many rows the information is the costly part, so borrow it for the approach."""
    if not abs(guide.root).max() < UNDETERMINED:
        return descend(likelihood, likelihood.empty_start(), tolerance=tolerance)
    covariance = guide.covariance * (guide.likelihood.w.sum() / likelihood.w.sum())
    found = descend_together(likelihood, guide.beta[None], lambda g, _: g @ covariance, NEAR)
    if is_near and found.converged[0] and abs(found.beta[0] - guide.beta).max() < SETTLED:
        return Fit(likelihood, found.beta[0], float(found.deviance[0]))
    return descend(likelihood, found.beta[0], tolerance=max(tolerance, FINISHED))


def _from_the_better_start(likelihood: Likelihood, warm: Floats, tolerance: float) -> Fit:
    """Without the few rows that it rested on, the penalty at a `warm` start can be infinite."""
    starts = np.array([warm, likelihood.empty_start()])
    deviances = likelihood.evaluate(starts)[0]
    if (
        deviances[0] < deviances[1]
        and (found := descend(likelihood, warm, None, tolerance)).converged
    ):
        return found
    return descend(likelihood, starts[1], tolerance=tolerance)


def fit(likelihood: Likelihood, near: Fit | None = None, tolerance: float = TIGHT) -> Fit:
    """The maximum likelihood fit. `near` is a fit of the same columns to similar rows."""
    many = len(likelihood.y) >= max(MANY_ROWS, ROWS_A_PARAMETER * likelihood.width)
    if many and near is not None and not likelihood.penalised:
        return _guided(likelihood, near, True, tolerance)
    if many and (thinned := likelihood.thinned()) is not None:
        return _guided(likelihood, fit(thinned, tolerance=ROUGH), False, tolerance)
    if near is not None and likelihood.penalised:
        return _from_the_better_start(likelihood, near.beta, tolerance)
    start = likelihood.empty_start() if near is None else near.beta
    return descend(likelihood, start, tolerance=tolerance)


def fit_empty(likelihood: Likelihood) -> Fit:
    """The fit of the intercepts alone."""
    if not likelihood.intercepts:
        return Fit(likelihood, np.empty(0), likelihood.expand(np.zeros(likelihood.width)).deviance)
    return fit(likelihood.keeping(np.arange(likelihood.intercepts)))
