"""Residuals, influence and collinearity, as R computes them for a glm."""

from dataclasses import dataclass

import numpy as np

from logitreport.stats.arrays import Floats, Ints, over_blocks, row_dots, sigmoid
from logitreport.stats.fitting.binomial import binomial_of
from logitreport.stats.fitting.many_classes import ManyClasses
from logitreport.stats.fitting.newton import Fit
from logitreport.stats.matrix import row_variances


@dataclass(frozen=True)
class Influence:
    pearson: Floats
    deviance: Floats
    standardized: Floats
    studentized: Floats
    leverage: Floats
    cook: Floats


def influence(fit: Fit, log_odds: Floats, counted: bool) -> Influence:
    """If the weights count observations, the values are those of one observation of a row."""
    data = binomial_of(fit)
    w = np.ones(len(data.y)) if counted else data.w
    variance = row_variances(data.x, fit.root)
    against = np.clip(log_odds * data.sign, -36, 36)
    miss = sigmoid(against)
    leverage = np.minimum(w * miss * (1 - miss) * variance, 1 - 1e-10)
    pearson = -data.sign * np.sqrt(w) * np.exp(against / 2)
    deviance = -data.sign * np.sqrt(2 * w * np.log1p(np.exp(against)))
    pull = pearson**2 * leverage / (1 - leverage)
    return Influence(
        pearson=pearson,
        deviance=deviance,
        standardized=deviance / np.sqrt(1 - leverage),
        studentized=-data.sign * np.sqrt(deviance**2 + pull),
        leverage=leverage,
        cook=pull / (1 - leverage) / data.width,
    )


def _left_out(data: ManyClasses, fit: Fit, w: Floats, rows: slice) -> tuple[Floats, Floats, Floats]:
    """Each row's hat matrix (n, e, e), the covariance of its log-odds, and its scores (n, e) under
    a fit that lacks it, by one Newton step (Lesaffre and Albert, Applied Statistics 38, 1989)."""
    eta, spread = data.log_odds(fit.beta, rows), data.spread(fit.root, rows)
    hat = data.row_information(eta) @ spread * w[rows, None, None]
    scores = data.row_scores(eta, data.labels[rows]) * w[rows, None]
    rest = (1 + 1e-10) * np.eye(data.splits) - hat
    return hat, spread, np.linalg.solve(rest, scores[:, :, None])[:, :, 0]


def class_influence(data: ManyClasses, fit: Fit, counted: bool) -> Influence:
    """Among several classes a residual has a size and no sign."""
    w = np.ones(len(data.y)) if counted else data.w
    leverage, pull = np.empty((2, len(w)))

    def work(rows: slice) -> Floats:
        hat, spread, scores = _left_out(data, fit, w, rows)
        leverage[rows] = np.einsum("naa->n", hat)
        pull[rows] = row_dots(np.einsum("nab,nb->na", spread, scores), scores)
        return np.zeros(0)

    over_blocks(work, len(w), data.width * data.splits)
    chances = data.classes.chances(data.log_odds(fit.beta))
    own = np.clip(chances[np.arange(len(w)), data.labels], np.exp(-36), 1)
    deviance, rest = np.sqrt(-2 * w * np.log(own)), np.maximum(1 - leverage / data.splits, 1e-10)
    return Influence(
        pearson=np.sqrt(w * (1 - own) / own),
        deviance=deviance,
        standardized=deviance / np.sqrt(rest),
        studentized=np.sqrt(deviance**2 + np.maximum(pull, 0) * rest),
        leverage=leverage,
        cook=np.maximum(pull, 0) / data.width,
    )


def class_moves(data: ManyClasses, fit: Fit, counted: bool, rows: Ints) -> Floats:
    """How each of these rows alone moves the parameters."""
    own = data.take(rows)
    scores = _left_out(own, fit, np.ones(len(rows)) if counted else own.w, slice(None))[2]
    return own.by_parameter(own.x[:, :, None] * scores[:, None]) @ fit.covariance


def generalised_vif(covariance: Floats, contrasts: Floats, blocks: list[Ints]) -> list[float]:
    """car::vif of the coefficients that `contrasts` make. None of these has the intercept.

    Only the well-scaled `covariance` is inverted, as the raw one may be nearly singular.
    """
    contrasts = contrasts / abs(contrasts.diagonal())[:, None]
    inverse = np.linalg.inv(contrasts)
    information = np.linalg.pinv(covariance, rcond=1e-15, hermitian=True)
    products = (
        (contrasts[b] @ covariance @ contrasts[b].T)
        @ (inverse[:, b].T @ information @ inverse[:, b])
        for b in blocks
    )
    return [float(abs(np.linalg.det(product))) for product in products]
