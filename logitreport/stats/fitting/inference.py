"""Estimates, intervals and tests of linear contrasts, by profile likelihood or by Wald."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from logitreport.stats.arrays import Bools, Floats, inverse_of_lower, row_dots
from logitreport.stats.fitting.conditioning import as_fitted
from logitreport.stats.fitting.estimates import Estimate, Intervals, Test, Tests
from logitreport.stats.fitting.newton import Fit, covariance_root, descend, fit
from logitreport.stats.fitting.profile import deviance_gaps, profile_bounds
from logitreport.stats.fitting.separation import Separation
from logitreport.stats.uncertainty import Sampling, critical_value, p_value

# A sandwich this far below the model's own variance has no data: each cluster has its own term.
COLLAPSED = 1e-8


class Inference:
    """The `Estimates` of one fit. `separation` is given if it has run off to its limit."""

    def __init__(
        self,
        fitted: Fit,
        separation: Separation | None,
        sampling: Sampling,
        level: float,
        profile: bool,
        known_variance: float = 0.0,
        costly: bool = False,
    ) -> None:
        """`known_variance` is the part of the intercept's that the design has fixed.

        If refits are too `costly`, the tests are Wald's too.
        """
        self._known_variance = known_variance
        self._whole, self._separation = fitted, separation
        self.level = level
        self.by_likelihood = not sampling.robust and not costly
        self.profile = profile and self.by_likelihood
        self.df = sampling.df(len(fitted.beta))
        self.rows = np.arange(len(sampling.w))
        self.columns = np.arange(len(fitted.beta))
        self.fit: Fit | None = fitted
        self.sampling = sampling
        if separation is not None:
            self.rows = np.flatnonzero(~separation.rows & (sampling.w > 0))
            self.columns = separation.basis.kept.astype(int)
            self.fit = None if separation.complete else separation.limit(fitted.likelihood)
            self.sampling = sampling.take(self.rows)
        self.unpenalised: Inference | None = None  # whose tests stand in for Wald's
        self._gaps: dict[bytes, float] = {}
        self._bounds: dict[bytes, tuple[float, float]] = {}

    @property
    def interval_method(self) -> Intervals:
        return "profile" if self.profile else "wald"

    @property
    def test_method(self) -> Tests:
        if self.unpenalised is not None:
            return self.unpenalised.test_method
        if not self.by_likelihood:
            return "robust_wald" if self.sampling.robust else "wald"
        penalised = self._whole.likelihood.penalised
        return "penalised_likelihood_ratio" if penalised else "likelihood_ratio"

    @cached_property
    def covariance(self) -> Floats:
        covariance = np.zeros((len(self._whole.beta),) * 2)
        if self.fit is None:
            return covariance
        fitted, back = as_fitted(self.fit, np.eye(len(self.columns)))
        data, inner = fitted.likelihood, fitted.covariance
        if self.sampling.robust:
            # Separated rows have no residuals, so Firth's pseudo-observations must speak for them.
            inner = self.sampling.sandwich(fitted) + inner @ data.penalty_meat(fitted.beta) @ inner
        elif (information := data.reported_information(fitted.beta)) is not None:
            root = covariance_root(information)
            inner = root @ root.T
        inner = inner if fitted is self.fit else back @ inner @ back.T
        covariance[np.ix_(self.columns, self.columns)] = inner
        if self._known_variance and not self.sampling.robust and self._separation is None:
            covariance[0, 0] -= min(self._known_variance, 1 / np.linalg.inv(inner)[0, 0])
        return covariance

    @property
    def beta(self) -> Floats:
        """Like the covariance, it holds only for contrasts that are estimable."""
        beta = np.zeros(len(self._whole.beta))
        beta[self.columns] = [] if self.fit is None else self.fit.beta
        return beta

    @cached_property
    def critical(self) -> float:
        return critical_value(self.level, self.df)

    def estimable(self, contrasts: Floats) -> Bools:
        if self._separation is None:
            return np.ones(len(contrasts), dtype=bool)
        return self._separation.estimable(contrasts)

    def standard_errors(self, contrasts: Floats) -> Floats:
        variance = np.maximum(row_dots(contrasts @ self.covariance, contrasts), 0)
        known = self.estimable(contrasts)
        if self.sampling.robust and self.fit is not None:
            white = contrasts[:, self.columns] @ self.fit.root
            known &= variance > COLLAPSED * row_dots(white, white)
        return np.where(known, np.sqrt(variance), np.nan)

    def estimates(self, contrasts: Floats) -> list[Estimate]:
        found = [Estimate()] * len(contrasts)
        se = self.standard_errors(contrasts)
        which = np.flatnonzero(se > 0)
        if self.fit is None or not len(which):
            return found
        rows, se = contrasts[which][:, self.columns], se[which]
        value = rows @ self.fit.beta
        p = p_wald = [p_value(z**2, 1, self.df) for z in value / se]
        low, high = value - self.critical * se, value + self.critical * se
        if self.profile:
            p = [p_value(gap) for gap in self._deviance_gaps(list(contrasts[which, None]))]
            low, high = self._profile_bounds(self.fit, rows)
        for k, *numbers in zip(which, value, se, value / se, p_wald, p, low, high, strict=True):
            found[k] = Estimate(*map(float, numbers))
        return found

    def derived(self, values: Floats, gradients: Floats) -> list[Estimate]:
        se = np.sqrt(np.maximum(row_dots(gradients[0] @ self.covariance, gradients[0]), 0))
        pairs = zip(values[0].tolist(), se.tolist(), strict=True)
        return [Estimate.by_wald(value, own, self.level, self.df) for value, own in pairs]

    def tests(self, hypotheses: Sequence[tuple[Floats, Floats]]) -> list[Test]:
        if self.unpenalised is not None:
            return self.unpenalised.tests(hypotheses)
        blocks = [block for own, given in hypotheses for block in (np.vstack([own, given]), given)]
        gaps = self._deviance_gaps(blocks) if self.by_likelihood else self.wald_statistics(blocks)
        statistics = np.maximum(np.subtract(gaps[::2], gaps[1::2]), 0).tolist()
        return [
            Test.of(statistic, len(own), self.df)
            for statistic, (own, _) in zip(statistics, hypotheses, strict=True)
        ]

    def wald_statistics(self, blocks: list[Floats]) -> list[float]:
        return [self._wald(block) for block in blocks]

    @cached_property
    def _whitened(self) -> tuple[Floats, Floats]:
        """The estimates and their covariance, scaled so that the model's own is the identity."""
        assert self.fit is not None
        scale = inverse_of_lower(self.fit.root.T).T
        return scale @ self.fit.beta, scale @ self.covariance[
            np.ix_(self.columns, self.columns)
        ] @ scale.T

    def _wald(self, block: Floats) -> float:
        if not len(block):
            return 0.0
        if self.fit is None or not self.estimable(block).all() or len(block) > self.df:
            return np.nan
        # The same hypothesis, as contrasts whose model-based covariance is the identity.
        white = np.linalg.qr((block[:, self.columns] @ self.fit.root).T)[0]
        beta, covariance = self._whitened
        value, variance = beta @ white, white.T @ covariance @ white
        if np.linalg.eigvalsh(variance)[0] < COLLAPSED:
            return np.nan
        return float(value @ np.linalg.solve(variance, value))

    def _profile_bounds(self, fitted: Fit, rows: Floats) -> tuple[Floats, Floats]:
        keys = [_key(row[None]) for row in rows]
        size = np.linalg.norm(rows, axis=1)
        new = [k for k, key in enumerate(keys) if key not in self._bounds]
        if new:
            low, high = profile_bounds(fitted, rows[new] / size[new, None], self.critical)
            self._bounds |= {keys[k]: (a, b) for k, a, b in zip(new, low, high, strict=True)}
        bounds = np.array([self._bounds[key] for key in keys]) * size[:, None]
        return bounds[:, 0], bounds[:, 1]

    def _deviance_gaps(self, blocks: list[Floats]) -> list[float]:
        """Remembered, since a coefficient, its odds ratio and its term often ask the same."""
        keys = [_key(block) for block in blocks]
        self._gaps[b""] = 0.0
        finite = {}
        for key, block in zip(keys, blocks, strict=True):
            if key in self._gaps:
                continue
            block = block / np.linalg.norm(block, axis=1, keepdims=True)
            if self.estimable(block).all() and len(block) < max(len(self.columns) - 1, 2):
                finite[key] = block[:, self.columns]
            else:
                self._gaps[key] = self._gap_from_scratch(block)
        if self.fit is not None:
            gaps = deviance_gaps(self.fit, list(finite.values()))
            self._gaps |= dict(zip(finite, gaps.tolist(), strict=True))
        return [self._gaps[key] for key in keys]

    def _gap_from_scratch(self, block: Floats) -> float:
        """For hypotheses so far from the fit that its curvature is no guide."""
        whole, block = as_fitted(self._whole, block)
        data, first = whole.likelihood, whole.likelihood.intercepts
        free = np.linalg.qr(block.T, mode="complete")[0][:, len(block) :]
        if data.penalised:
            gap = float(deviance_gaps(whole, [block])[0])
            if not free.size:
                return gap
            from_empty = descend(data, free @ (free.T @ data.empty_start()), free, 1e-8).deviance
            return float(np.fmin(gap, max(from_empty - whole.deviance, 0.0)))
        if not block[:, :first].any():  # keep the intercepts as the first parameters
            rest = np.linalg.qr(block[:, first:].T, mode="complete")[0][:, len(block) :]
            free = np.zeros_like(free)
            free[:first, :first], free[first:, first:] = np.eye(first), rest
        if not free.size:
            return float(data.expand(np.zeros(data.width)).deviance - whole.deviance)
        nearest = free @ (free.T @ whole.beta)
        if data.separates(nearest):
            return 0.0  # the other terms still separate every row
        reduced = fit(data.along(free), None, 1e-7)
        return max(reduced.deviance - whole.deviance, 0.0)


def _key(block: Floats) -> bytes:
    directions: Floats = block / np.linalg.norm(block, axis=1, keepdims=True)
    return (directions.round(11) + 0.0).tobytes()
