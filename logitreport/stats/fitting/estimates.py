"""What sections may ask about a model's parameters, whether of one fit or of several pooled.

A contrast is a row of multipliers (p,), and a hypothesis is a block of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from logitreport.stats.arrays import Bools, Floats
from logitreport.stats.uncertainty import critical_value, p_value

Intervals = Literal["profile", "wald", "bayesian"]
Tests = Literal[
    "likelihood_ratio", "penalised_likelihood_ratio", "wald", "robust_wald", "pooled_wald"
]


@dataclass(frozen=True)
class Estimate:
    """All NaN for a contrast that has no finite estimate."""

    estimate: float = np.nan
    se: float = np.nan
    z: float = np.nan
    p_wald: float = np.nan
    p: float = np.nan
    low: float = np.nan
    high: float = np.nan
    df: float = np.nan  # of a pooled estimate's t
    fmi: float = np.nan  # its fraction of missing information

    @classmethod
    def by_wald(cls, value: float, se: float, level: float, df: float) -> "Estimate":
        z, half = value / se if se else np.nan, critical_value(level, df) * se
        p = p_value(z**2, 1, df)
        return cls(value, se, z, p, p, value - half, value + half)


@dataclass(frozen=True)
class Test:
    """Where the variance is estimated, `p` is that of `f` on `df` and `residual_df`."""

    statistic: float
    df: int
    p: float
    f: float = np.nan
    residual_df: float = np.nan
    fmi: float = np.nan

    @classmethod
    def of(cls, statistic: float, df: int, residual_df: float = np.inf) -> "Test":
        statistic = statistic if np.isfinite(statistic) else np.nan
        p = p_value(statistic, df, residual_df)
        if np.isinf(residual_df) or not df:
            return cls(statistic, df, p)
        return cls(statistic, df, p, statistic / df, residual_df)


class Estimates(Protocol):
    @property
    def level(self) -> float: ...

    @property
    def df(self) -> float:
        """Of t and F; infinite where the variance isn't estimated."""

    @property
    def critical(self) -> float:
        """How many standard errors a Wald interval reaches on either side."""

    @property
    def interval_method(self) -> Intervals: ...

    @property
    def test_method(self) -> Tests: ...

    @property
    def covariance(self) -> Floats:
        """(p, p). It holds only for contrasts that are estimable."""

    def estimable(self, contrasts: Floats) -> Bools: ...

    def standard_errors(self, contrasts: Floats) -> Floats: ...

    def estimates(self, contrasts: Floats) -> list[Estimate]: ...

    def derived(self, values: Floats, gradients: Floats) -> list[Estimate]:
        """Smooth functions of the parameters, by the delta method.

        Each of m fits gives its `values` (m, k) and their `gradients` (m, k, p).
        """

    def tests(self, hypotheses: Sequence[tuple[Floats, Floats]]) -> list[Test]:
        """For each pair, test that the first contrasts are zero given that the second are."""
