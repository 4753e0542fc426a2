"""Brant's test of proportional odds (Biometrics 1990, 46:1171): do the splits' own fits agree?"""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np

from logitreport.stats.arrays import Floats, sigmoid
from logitreport.stats.fitting.binomial import binomial_of
from logitreport.stats.fitting.estimates import Test
from logitreport.stats.fitting.newton import Fit
from logitreport.stats.matrix import dense
from logitreport.stats.uncertainty import Sampling


def joint_covariance(fits: Sequence[Fit], sampling: Sampling) -> Floats:
    """Of binary fits of the same columns, to lying above each of some rising splits."""
    data = [binomial_of(own) for own in fits]
    x = dense(data[0].x)
    if sampling.robust:
        residuals = [d.residuals(own.beta) for d, own in zip(data, fits, strict=True)]
        meat = sampling.meat([*x.T] * len(fits), [r for own in residuals for r in own])
    else:
        above = [sigmoid(d.log_odds(own.beta)) for d, own in zip(data, fits, strict=True)]
        each = range(len(fits))
        blocks = {
            (a, b): x.T * (data[0].w * above[b] * (1 - above[a])) @ x
            for a, b in combinations_with_replacement(each, 2)
        }
        meat = np.block([[blocks[min(a, b), max(a, b)] for b in each] for a in each])
    bread = np.zeros_like(meat)
    for k, own in enumerate(fits):
        cells = slice(k * x.shape[1], (k + 1) * x.shape[1])
        bread[cells, cells] = own.covariance
    return np.asarray(bread @ meat @ bread)


def agreement(fits: Sequence[Fit], covariance: Floats, rows: Floats, df: float) -> Test:
    """That these contrasts are the same at every split."""
    contrasts = np.kron(np.diff(np.eye(len(fits)), axis=0), rows)
    contrasts /= np.linalg.norm(contrasts, axis=1, keepdims=True)
    gaps = contrasts @ np.concatenate([own.beta for own in fits])
    variances, axes = np.linalg.eigh(contrasts @ covariance @ contrasts.T)
    # Fits that cross can leave the variance without meaning.
    sound = variances[0] > 1e-12 * variances[-1] and len(gaps) <= df
    return Test.of(
        float(((gaps @ axes) ** 2 / variances).sum()) if sound else np.nan, len(gaps), df
    )
