"""Fits with linear combinations of the coefficients held still: tests and profile intervals."""

from collections.abc import Sequence

import numpy as np

from logitreport.stats.arrays import Floats, Ints, row_dots
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.newton import Fit, Fits, descend, descend_together

OTHER_PEAK = 0.01  # in deviance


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


def refit_holding(
    fit: Fit, held: Sequence[Floats], starts: Floats, tolerance: Floats | float
) -> Fits:
    """Refit from each start, keeping `held[k] @ beta` at the value that it has there."""
    blocked = np.zeros((len(held), max(map(len, held)), len(fit.beta)))
    for rows, contrasts in zip(blocked, held, strict=True):
        white = contrasts @ fit.root
        single = len(white) == 1
        rows[: len(white)] = white / np.linalg.norm(white) if single else np.linalg.qr(white.T)[0].T

    def precondition(scores: Floats, which: Ints) -> Floats:
        white, along = scores @ fit.root, blocked[which]
        white -= np.einsum("kd,kdp->kp", np.einsum("kdp,kp->kd", along, white), along)
        return white @ fit.root.T

    fits = descend_together(fit.likelihood, starts, precondition, tolerance)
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
    starts, wald = np.empty((len(hypotheses), len(fit.beta))), np.empty(len(hypotheses))
    for k, contrasts in enumerate(hypotheses):
        white = contrasts @ fit.root
        shift = np.linalg.lstsq(white, contrasts @ fit.beta, rcond=1e-15)[0]
        starts[k], wald[k] = fit.beta - fit.root @ shift, shift @ shift
    fits = refit_holding(fit, hypotheses, starts, 2e-7 * np.maximum(wald, 0.01))
    gaps = fits.deviance - fit.deviance
    return np.where(np.isfinite(gaps) & (gaps > -OTHER_PEAK), np.maximum(gaps, 0), np.nan)


def profile_bounds(fit: Fit, contrasts: Floats, z: float) -> tuple[Floats, Floats]:
    """Where each contrast's profile deviance has risen by z squared. NaN if it never does."""
    signed = np.concatenate([-contrasts, contrasts])
    white = signed @ fit.root
    se = np.sqrt(row_dots(white, white))
    path = white @ fit.root.T / (se**2)[:, None]
    distance = z * se
    inside, outside = np.zeros(len(se)), np.full(len(se), np.inf)
    active = np.arange(len(se))
    for _ in range(60):
        if not len(active):
            break
        now = distance[active]
        starts = fit.beta + path[active] * now[:, None]
        fits = refit_holding(fit, list(signed[active, None]), starts, 2e-5)
        path[active] = (fits.beta - fit.beta) / now[:, None]
        root = np.sqrt(np.maximum(fits.deviance - fit.deviance, 0))
        inside[active] = np.where(root < z, now, inside[active])
        outside[active] = np.where(root < z, outside[active], now)
        # The signed root of the deviance is nearly straight, so Newton's method is quick on it.
        with np.errstate(divide="ignore", invalid="ignore"):
            proposed = now - (z - root) * root / row_dots(fits.score, path[active])
        sound = (proposed >= inside[active]) & (proposed <= np.minimum(outside[active], 4 * now))
        halved = np.minimum((inside[active] + outside[active]) / 2, 2 * now)
        distance[active] = np.where(sound, proposed, halved)
        close = np.where(sound, 4e-3, 1e-5) * np.minimum(se[active], now)
        active = active[abs(distance[active] - now) > close]
    distance[active] = np.nan
    estimate = contrasts @ fit.beta
    return estimate - distance[: len(contrasts)], estimate + distance[len(contrasts) :]
