"""Whether predicted risks match observed rates."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from logitreport.stats.arrays import Floats, Ints, weighted_mean
from logitreport.stats.borrowed import MOST_COPIED_CELLS, Borrowed
from logitreport.stats.distribution import Distribution
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.newton import Fit, descend, fit
from logitreport.stats.matrix import Matrix
from logitreport.stats.uncertainty import Sampling, p_value

# Limiting predictions have infinite log-odds; R's fitted values stop about here too.
LIMIT = 36.0


def _last_coefficient(fitted: Fit, sampling: Sampling) -> tuple[float, float]:
    covariance = sampling.sandwich(fitted) if sampling.robust else fitted.covariance
    return float(fitted.beta[-1]), float(covariance[-1, -1])


def intercept(
    y: Floats, log_odds: Floats, sampling: Sampling, tolerance: float = 1e-8
) -> tuple[float, float]:
    """Calibration in the large (the slope fixed at one) and its variance."""
    data = Binomial(np.ones((len(y), 1)), y, sampling.w, np.clip(log_odds, -LIMIT, LIMIT))
    fitted = descend(data, np.zeros(1), tolerance=tolerance)
    if fitted.information[0, 0] < 1e-6:
        return np.nan, np.nan
    return _last_coefficient(fitted, sampling)


def slope(
    y: Floats,
    log_odds: Floats,
    sampling: Sampling,
    fold: Ints | None = None,
    tolerance: float = 1e-8,
) -> tuple[float, float]:
    """The calibration slope, with an intercept for each fold, and its variance."""
    count = 1 if fold is None else int(fold.max()) + 1
    folds = [np.asarray(fold == k) for k in range(1, count)]
    columns = [np.ones(len(y), dtype=bool), *folds, np.clip(log_odds, -LIMIT, LIMIT)]
    x: Matrix = Borrowed(columns, np.zeros(count + 1), np.ones(count + 1))
    x = x if x.size > MOST_COPIED_CELLS else np.array(columns, dtype=float).T
    data = Binomial(x, y, sampling.w)
    ideal = np.zeros(count + 1)
    ideal[-1] = 1
    fitted = fit(data, Fit(data, ideal, np.nan), tolerance=tolerance)
    # Constant or perfectly separating predictions leave the slope without information.
    if not fitted.covariance[-1, -1] < 1e4:
        return np.nan, np.nan
    return _last_coefficient(fitted, sampling)


@dataclass(frozen=True)
class RiskGroups:
    """Right-closed quantile groups of risk, lowest first, with tied breaks merged."""

    index: Ints
    size: Floats
    observed: Floats
    expected: Floats

    @classmethod
    def of(cls, y: Floats, p: Floats, w: Floats, groups: int = 10) -> "RiskGroups":
        breaks = np.unique(Distribution(p, w).quantile(np.arange(groups + 1) / groups))
        index = np.searchsorted(breaks[1:-1], p)
        index = (np.cumsum(np.bincount(index, w) > 0) - 1)[index]
        size, observed, expected = (np.bincount(index, v).astype(float) for v in (w, w * y, w * p))
        return cls(index, size, observed, expected)

    def hosmer_lemeshow(self) -> tuple[float, int]:
        variance = np.maximum(self.expected * (1 - self.expected / self.size), 1e-300)
        return float(((self.observed - self.expected) ** 2 / variance).sum()), len(self.size) - 2

    def deviance_p(self) -> float:
        """The same test in its likelihood-ratio form, which tiny expected counts don't upset."""
        seen = np.r_[self.observed, self.size - self.observed].clip(0)
        expected = np.maximum(np.r_[self.expected, self.size - self.expected], 1e-300)
        return p_value(2 * float(special.xlogy(seen, seen / expected).sum()), len(self.size) - 2)

    def misfit(self) -> float:
        """The typical gap between observed and expected, on the log-odds scale."""
        observed = (self.observed + 0.5) / (self.size - self.observed + 0.5)
        expected = (self.expected + 0.5) / (self.size - self.expected + 0.5)
        information = self.expected * (1 - self.expected / self.size) + 1e-12
        return float(np.sqrt(weighted_mean(np.log(observed / expected) ** 2, information)))
