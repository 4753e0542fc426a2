"""The `Estimates` of fits to m imputed tables, by Rubin's rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from logitreport.stats.arrays import Bools, Floats, row_dots
from logitreport.stats.fitting.estimates import Estimate, Intervals, Test, Tests
from logitreport.stats.fitting.inference import Inference
from logitreport.stats.fitting.separation import Separation
from logitreport.stats.uncertainty import critical_value


@dataclass(frozen=True)
class OneFit:
    """What pooling keeps of a fit."""

    beta: Floats
    covariance: Floats
    limit: Separation | None  # if some of `beta` stands for infinite coefficients


def barnard_rubin(share: Floats, count: int, complete_df: float) -> Floats:
    """`share` is that of the variance which is due to missing values."""
    observed = (complete_df + 1) / (complete_df + 3) * complete_df * (1 - share)
    return np.asarray(1 / (share**2 / (count - 1) + 1 / observed))


def _reiter(increase: float, between_df: float, complete_df: float) -> float:
    """The denominator's degrees of freedom of D1 (Biometrika 2007, 94:502)."""
    a = increase * between_df / (between_df - 2)
    whole = (complete_df + 1) / (complete_df + 3) * complete_df
    less_two, less_four = whole - 2 * (1 + a), whole - 4 * (1 + a)
    if less_four <= 0:  # too few for his expansion
        return whole / (1 + increase)
    second_order = (
        less_two / ((1 + a) ** 2 * less_four)
        + (8 * less_two / less_four**2 + 4 / less_four) / (1 + a)
        + 4 / (less_four * less_two)
        + 16 * less_two / less_four**3
        + 8 / less_four**2
    )
    return 4 + 1 / (1 / less_four + a**2 * second_order / (between_df - 4))


class Pooled:
    interval_method: Intervals = "wald"
    test_method: Tests = "pooled_wald"

    def __init__(self, fits: Sequence[OneFit], first: Inference, complete_df: float) -> None:
        """`first` is the first fit's own, which knows what its design can't estimate."""
        self._fits, self._first, self._complete_df = fits, first, complete_df
        self.level, self.df = first.level, first.df
        self._betas = np.array([own.beta for own in fits])
        self.beta: Floats = self._betas.mean(axis=0)
        self._inflation = 1 + 1 / len(fits)

    @cached_property
    def _within(self) -> Floats:
        return np.asarray(sum(own.covariance for own in self._fits) / len(self._fits))

    @cached_property
    def _between(self) -> Floats:
        apart = self._betas - self.beta
        return np.asarray(self._inflation * apart.T @ apart / (len(apart) - 1))

    @cached_property
    def covariance(self) -> Floats:
        return self._within + self._between

    @cached_property
    def critical(self) -> float:
        """For the bands of plots: that of the least certain coefficient."""
        dfs = [own.df for own in self.estimates(np.eye(len(self.beta))) if own.df > 0]
        return critical_value(self.level, min(dfs, default=self._complete_df))

    def estimable(self, contrasts: Floats) -> Bools:
        each = [own.limit.estimable(contrasts) for own in self._fits if own.limit]
        return np.asarray(np.all([np.ones(len(contrasts), dtype=bool), *each], axis=0))

    def standard_errors(self, contrasts: Floats) -> Floats:
        known = self.estimable(contrasts) & (self._first.standard_errors(contrasts) >= 0)
        variance = np.maximum(row_dots(contrasts @ self.covariance, contrasts), 0)
        return np.where(known, np.sqrt(variance), np.nan)

    def _pooled(self, values: Floats, within: Floats) -> list[Estimate]:
        """From each fit's `values` (m, k), and their mean variances (k,)."""
        between = self._inflation * values.var(axis=0, ddof=1)
        total = np.maximum(within, 0) + between
        share = np.divide(between, total, out=np.zeros(len(total)), where=total > 0)
        df = barnard_rubin(np.minimum(share, 1 - 1e-9), len(values), self._complete_df)
        missing = share + (1 - share) * 2 / (df + 3)
        return [
            replace(Estimate.by_wald(value, se, self.level, own), df=own, fmi=fmi)
            for value, se, own, fmi in np.array(
                [values.mean(axis=0), total**0.5, df, missing]
            ).T.tolist()
        ]

    def estimates(self, contrasts: Floats) -> list[Estimate]:
        found = self._pooled(
            self._betas @ contrasts.T, row_dots(contrasts @ self._within, contrasts)
        )
        known = self.standard_errors(contrasts) > 0
        return [own if told else Estimate() for own, told in zip(found, known, strict=True)]

    def derived(self, values: Floats, gradients: Floats) -> list[Estimate]:
        pairs = zip(gradients, self._fits, strict=True)
        within = [row_dots(slopes @ own.covariance, slopes) for slopes, own in pairs]
        return self._pooled(values, np.mean(within, axis=0))

    def tests(self, hypotheses: Sequence[tuple[Floats, Floats]]) -> list[Test]:
        singly = self._first.wald_statistics([np.vstack(pair) for pair in hypotheses])
        return [
            self._d1(own, given)
            if len(own) and np.isfinite(statistic)
            else Test.of(np.nan, len(own))
            for (own, given), statistic in zip(hypotheses, singly, strict=True)
        ]

    def _d1(self, own: Floats, given: Floats) -> Test:
        """Li, Raghunathan and Rubin's. One contrast gets its t test, so that the two agree."""
        size, both = len(own), np.vstack([given, own])
        if not self.estimable(both).all():
            return Test.of(np.nan, size)
        # Orthonormal under the variance within, so that the last rows are `own` given the others.
        both = np.linalg.qr(both.T)[0].T
        own = np.linalg.solve(np.linalg.cholesky(both @ self._within @ both.T), both)[-size:]
        if size == 1:
            found = self.estimates(own)[0]
            return replace(Test.of(found.z**2, 1, found.df), fmi=found.fmi)
        increase = float(np.trace(own @ self._between @ own.T)) / size
        statistic = float(((own @ self.beta) ** 2).sum()) / (1 + increase)
        df = _reiter(increase, size * (len(self._fits) - 1), self._complete_df)
        return replace(Test.of(statistic, size, df), fmi=increase / (1 + increase))
