"""Fits with linear combinations of the coefficients held still: tests and profile intervals."""

from collections.abc import Sequence

import numpy as np

from logitreport.stats.arrays import Floats, Ints, row_dots
from logitreport.stats.fitting.conditioning import Conditioned, as_fitted
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.newton import Fit, Fits, History, descend, descend_together

OTHER_PEAK = 0.01  # in deviance
# The decrements below which a refit takes its last step on trust. That leaves a tenth as error.
CLOSELY, LOOSELY = 2e-5, 0.05
LAST_STEP, LAST_HALVING = 0.015, 1e-5  # standard errors
MOST_ROUNDS = 60
MOST_RECHECKED_WORK = 7e8
REACHES = 1, 2  # where other peaks are looked for, as multiples of a bound's distance


def _refit_alone(likelihood: Likelihood, start: Floats, free: Floats, is_sound: bool) -> Fit:
    """If the start leads nowhere, then from the point nearest to the empty model."""
    found = descend(likelihood, start, free, 1e-8) if is_sound else None
    if found is not None and found.converged:
        return found
    tame = start + free @ (free.T @ (likelihood.empty_start() - start))
    if not np.isfinite(deviance := likelihood.expand(tame).deviance):
        return found or Fit(likelihood, tame, deviance, converged=False)
    again = descend(likelihood, tame, free, 1e-8)
    return found if found is not None and found.deviance < again.deviance else again


def _guiding_root(fit: Fit, count: int) -> Floats:
    """What steers `count` refits. A penalty's curvature repays its cost only over many."""
    return fit.curvature_root if 4 * count > len(fit.beta) else fit.root


def refit_holding(
    fit: Fit,
    root: Floats,
    held: Sequence[Floats],
    starts: Floats,
    tolerance: Floats | float,
    history: Sequence[tuple[Floats, Floats]] = (),
) -> Fits:
    """Refit from each start, keeping `held[k] @ beta` at the value that it has there."""
    blocked = np.zeros((len(held), max(map(len, held)), len(fit.beta)))
    for rows, contrasts in zip(blocked, held, strict=True):
        white = contrasts @ root
        single = len(white) == 1
        rows[: len(white)] = white / np.linalg.norm(white) if single else np.linalg.qr(white.T)[0].T

    def precondition(scores: Floats, which: Ints) -> Floats:
        white, along = scores @ root, blocked[which]
        white -= np.einsum("kd,kdp->kp", np.einsum("kdp,kp->kd", along, white), along)
        return white @ root.T

    fits = descend_together(fit.likelihood, starts, precondition, tolerance, history)
    for k in np.flatnonzero(~fits.converged).tolist():
        free = np.linalg.qr(held[k].T, mode="complete")[0][:, len(held[k]) :]
        if free.size:
            alone = _refit_alone(fit.likelihood, fits.beta[k], free, np.isfinite(fits.deviance[k]))
            fits.beta[k], fits.deviance[k] = alone.beta, alone.deviance
            fits.score[k] = fit.likelihood.expand(alone.beta).score
    return fits


def deviance_gaps(fit: Fit, hypotheses: Sequence[Floats]) -> Floats:
    """The deviance lost by setting each block of contrasts to zero.

    NaN where that fit can't be found, or where it finds another peak of a penalised likelihood.
    """
    if not len(hypotheses):
        return np.empty(0)
    hypotheses = [as_fitted(fit, contrasts)[1] for contrasts in hypotheses]
    fit = fit.inner if isinstance(fit, Conditioned) else fit
    root = _guiding_root(fit, len(hypotheses))
    starts, wald = np.empty((len(hypotheses), len(fit.beta))), np.empty(len(hypotheses))
    for k, contrasts in enumerate(hypotheses):
        white = contrasts @ root
        shift = np.linalg.lstsq(white, contrasts @ fit.beta, rcond=1e-15)[0]
        starts[k], wald[k] = fit.beta - root @ shift, shift @ shift
    fits = refit_holding(
        fit, root, hypotheses, starts, CLOSELY * np.maximum(wald.clip(0.01, 1), wald / 100)
    )
    gaps = fits.deviance - fit.deviance
    return np.where(np.isfinite(gaps) & (gaps > -OTHER_PEAK), np.maximum(gaps, 0), np.nan)


def _step_to_bound(distance: Floats, rise: Floats, slope: Floats, se: Floats, z: float) -> Floats:
    """Newton's step to where the root of the `rise` in deviance is z, with a second-order term.

    Distance is nearly straight in that root. Its bend is that of the cubic through this point
    and the estimate, with the slopes known at both. `slope` is that of half the deviance.
    """
    root = np.sqrt(rise)
    with np.errstate(divide="ignore", invalid="ignore"):
        step = (z - root) * root / slope
        bend = (se + 2 * root / slope - 3 * distance / root) / root * (z - root) ** 2
    return np.where(abs(bend) < abs(step) / 2, step + bend, step)


def _distances(
    fit: Fit, root: Floats, signed: Floats, chord: Floats, distance: Floats, z: float
) -> Floats:
    """How far each contrast can rise, searched from `distance` times `chord` away from the fit.

    As in Venzon and Moolgavkar (Applied Statistics 37, 1988), the other parameters are only
    fitted as closely as the distance from the bound calls for.
    """
    se, chord, distance = np.linalg.norm(signed @ root, axis=1), chord.copy(), distance.copy()
    inside, outside = np.zeros(len(se)), np.full(len(se), np.inf)
    active, tolerance = np.arange(len(se)), np.full(len(se), LOOSELY)
    history: History = []
    for _ in range(MOST_ROUNDS):
        if not len(active):
            break
        now, scale = distance[active], np.minimum(se, distance)[active]
        starts = fit.beta + chord[active] * now[:, None]
        fits = refit_holding(
            fit, root, list(signed[active, None]), starts, tolerance[active], history
        )
        chord[active] = (fits.beta - fit.beta) / now[:, None]
        rise = np.maximum(fits.deviance - fit.deviance, 0)
        is_exact, is_inside = fits.trusted <= CLOSELY, rise < z**2
        least = np.where(is_inside, now, inside[active])
        most = np.where(is_inside, outside[active], now)
        # A loose refit can be far from the profile where that is flat, so it sets no lasting limit.
        inside[active[is_exact]], outside[active[is_exact]] = least[is_exact], most[is_exact]

        slope = -row_dots(fits.score, chord[active])
        proposed = now + _step_to_bound(now, rise, slope, se[active], z)
        sound = (rise > 0) & (proposed >= least) & (proposed <= np.minimum(most, 4 * now))
        distance[active] = np.where(sound, proposed, np.minimum((least + most) / 2, 2 * now))
        moved = np.maximum(
            abs(distance[active] - now) / scale, np.where(sound, abs(z - np.sqrt(rise)), 0)
        )
        close = np.where(sound, LAST_STEP, LAST_HALVING)
        tolerance[active] = np.clip(sound * moved**2 / 10, CLOSELY, LOOSELY)
        going = (moved > close) | ~is_exact
        active, history = active[going], [(a[going], b[going]) for a, b in fits.history]
    distance[active] = np.nan
    return distance


def _straight_paths(signed: Floats, root: Floats) -> Floats:
    """How all the parameters would follow each contrast, if the deviance were quadratic."""
    white = signed @ root
    return white @ root.T / row_dots(white, white)[:, None]


def _past_other_peaks(fit: Fit, root: Floats, signed: Floats, distance: Floats, z: float) -> Floats:
    """A bound is too near if a refit from some other start finds a higher peak there."""
    for reach in REACHES:
        known = np.flatnonzero(np.isfinite(distance))
        if not len(known):
            break
        held, far = list(signed[known, None]), reach * distance[known, None]
        starts = fit.beta + _straight_paths(signed[known], fit.root) * far
        if reach > 1:  # on the way back from further out
            starts = (
                fit.beta
                + (refit_holding(fit, root, held, starts, OTHER_PEAK / 100).beta - fit.beta) / reach
            )
        fits = refit_holding(fit, root, held, starts, OTHER_PEAK / 10)
        is_higher = fits.deviance - fit.deviance < z**2 - OTHER_PEAK
        near = known[is_higher]
        chord = (fits.beta[is_higher] - fit.beta) / distance[near, None]
        further = _distances(fit, root, signed[near], chord, distance[near], z)
        distance[near] = np.fmax(distance[near], further)
    return distance


def profile_bounds(fit: Fit, contrasts: Floats, z: float) -> tuple[Floats, Floats]:
    """Where each contrast's profile deviance has risen by z squared. NaN if it never does."""
    fit, contrasts = as_fitted(fit, contrasts)
    signed = np.concatenate([-contrasts, contrasts])
    root = _guiding_root(fit, len(signed))
    wald = z * np.linalg.norm(signed @ root, axis=1)
    distance = _distances(fit, root, signed, _straight_paths(signed, root), wald, z)
    if fit.likelihood.penalised and fit.likelihood.profile_work <= MOST_RECHECKED_WORK:
        distance = _past_other_peaks(fit, root, signed, distance, z)
    estimate = contrasts @ fit.beta
    return estimate - distance[: len(contrasts)], estimate + distance[len(contrasts) :]
