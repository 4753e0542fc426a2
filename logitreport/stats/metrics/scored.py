"""Performance of predicted probabilities, with intervals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, sigmoid, weighted_mean
from logitreport.stats.metrics import calibration
from logitreport.stats.metrics.ranking import Ranking
from logitreport.stats.uncertainty import Sampling, critical_value, p_value

FEWEST_ROWS_AN_INTERCEPT, FEWEST_FOR_A_VARIANCE = 10, 5
# Over 1, since without signal the cross-validated AUC also has a long lower tail.
MOST_NOISE = 1.5


@dataclass(frozen=True)
class Metric:
    value: float
    low: float = np.nan
    high: float = np.nan
    reason: str | None = None  # why the value is undefined


@dataclass(frozen=True, eq=False)
class Scored:
    """Predictions beside outcomes. With `fold`, ranks are compared only within a fold."""

    y: Floats
    log_odds: Floats
    sampling: Sampling
    fold: Ints | None = None
    given: Floats | None = None  # probabilities that came as such, kept to the last digit
    refit_shift: Floats | None = None  # each fold's log-odds, minus those of the whole fit
    share: float = 1.0  # of the sample, if these rows are a subgroup

    @property
    def w(self) -> Floats:
        return self.sampling.w

    @cached_property
    def p(self) -> Floats:
        return sigmoid(self.log_odds) if self.given is None else self.given

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.y, self.p, self.w)

    def _rankings(self) -> Iterator[Ranking]:
        """The groups within which pairs are compared."""
        if self.fold is None:
            yield self.ranking
            return
        order, folds = self.ranking.order, self.fold[self.ranking.order]
        orders = (order[folds == fold] for fold in range(self.fold.max() + 1))
        yield from (Ranking(self.y, self.p, self.w, own) for own in orders if len(own))

    @cached_property
    def _pairs_and_auc(self) -> tuple[float, float]:
        found = [(own.pairs, own.pairs * own.auc) for own in self._rankings() if own.pairs]
        pairs = sum(pairs for pairs, _ in found)
        return pairs, sum(right for _, right in found) / pairs if pairs else np.nan

    @property
    def pairs(self) -> float:
        """Of an event and a non-event, that are compared."""
        return self._pairs_and_auc[0]

    @property
    def auc(self) -> float:
        return self._pairs_and_auc[1]

    @cached_property
    def auc_influence(self) -> Floats:
        """DeLong's components, scaled so that their variance is the AUC's.

        They are centred on the pooled AUC, since a fold may hold only one event.
        """
        influence = np.zeros(len(self.y))
        for ranking in (own for own in self._rankings() if own.pairs):
            others = np.where(self.y[ranking.order] == 1, ranking.non_events, ranking.events)
            influence[ranking.order] = (ranking.placements() - self.auc) * others / self.pairs
        if not self.sampling.robust:
            size = np.where(self.y == 1, self.ranking.events, self.ranking.non_events)
            influence *= np.sqrt(size / np.maximum(size - 1, 1))
        return influence

    def take(self, rows: Ints | Bools) -> Self:
        return replace(
            self,
            y=self.y[rows],
            log_odds=self.log_odds[rows],
            sampling=self.sampling.take(rows),
            fold=None if self.fold is None else self.fold[rows],
            given=None if self.given is None else self.given[rows],
            refit_shift=None if self.refit_shift is None else self.refit_shift[rows],
            share=self.share * float(self.w[rows].sum() / self.w.sum()),
        )

    @property
    def effective_size(self) -> float:
        """For an event rate, from its variance under the design. Where few events or clusters make
        that unsteady, no more than Kish's."""
        total, seen = self.w.sum(), self.sampling.observations
        size, rate = total**2 / (self.w @ self.sampling.weight_each), self.w @ self.y / total
        if self.sampling.robust and 0 < rate < 1:
            variance = self.sampling.variance((self.y - rate) / total)
            by_design = rate * (1 - rate) / variance if variance > 0 else size
            steady = min(seen @ self.y, seen @ (1 - self.y)) >= FEWEST_FOR_A_VARIANCE
            size = by_design if steady and self.sampling.cluster is None else min(size, by_design)
        return float(size)

    @property
    def size_near_one(self) -> float:
        """The sample size that Hanley and McNeil's variance implies for an AUC near 1."""
        events, others = (self.sampling.take(self.y == y).size for y in (1, 0))
        return 4 * events * others / (events + others)

    @property
    def slope_folds(self) -> Ints | None:
        """An intercept for every few rows would inflate the slope, so those share one."""
        if self.fold is None or self.share < 1:
            return None
        rows_each = self.sampling.observations.sum() / (self.fold.max() + 1)
        return self.fold if rows_each >= FEWEST_ROWS_AN_INTERCEPT else None

    def overlap_factor(self, log_odds: Floats, refit_shift: Floats | None) -> float:
        """How much an AUC's variance grows because each fold's rows also train the other folds.

        It is 1 for a fixed score, and about 2 when the predictions are all fitted noise. The
        share that is noise is a jackknife estimate from how far the folds' fits differ.
        """
        if self.fold is None or refit_shift is None:
            return 1.0
        fold, sizes = self.fold, np.maximum(np.bincount(self.fold, self.w), 1e-300)
        noise, total = (
            self.w @ (values - (np.bincount(fold, self.w * values) / sizes)[fold]) ** 2
            for values in (refit_shift, log_odds.clip(-calibration.LIMIT, calibration.LIMIT))
        )
        noise *= np.count_nonzero(sizes > 1e-300) - 1
        return 1 + self.share * min(float(noise / total), MOST_NOISE) if total > 0 else 1.0


def wald_metric(
    value: float, variance: float, scored: Scored, level: float, limits: tuple[float, float]
) -> Metric:
    half = critical_value(level, scored.sampling.df()) * float(np.sqrt(max(variance, 0)))
    return Metric(value, max(value - half, limits[0]), min(value + half, limits[1]))


def _wilson(share: float, size: float, critical: float) -> tuple[float, float]:
    pull = critical**2 / size
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max((share + pull / 2 - half) / (1 + pull), 0), min(
        (share + pull / 2 + half) / (1 + pull), 1
    )


def auc(scored: Scored, level: float) -> Metric:
    """DeLong's interval, which shrinks to nothing as the AUC nears 1.

    So in cross-validation, and at 0 or 1, it is widened to hold Wilson's interval at the
    sample size that its variance implies.
    """
    value = scored.auc
    if np.isnan(value):
        return Metric(np.nan, reason="one_class")
    factor = scored.overlap_factor(scored.log_odds, scored.refit_shift)
    variance = scored.sampling.variance(scored.auc_influence)
    delong = wald_metric(value, variance * factor, scored, level, (0, 1))
    if min(value, 1 - value) < 1e-12:
        size = scored.size_near_one
    elif scored.fold is not None and variance > 0:
        size = value * (1 - value) / variance
    else:
        return delong
    low, high = _wilson(value, size / factor, critical_value(level, scored.sampling.df()))
    return Metric(value, min(low, delong.low), max(high, delong.high))


@dataclass(frozen=True)
class Difference:
    value: float
    low: float
    high: float
    p: float


def auc_difference(scored: Scored, baseline: Scored, level: float) -> Difference:
    """DeLong's paired comparison of two scores of the same rows."""
    value = scored.auc - baseline.auc
    variance = scored.sampling.variance(scored.auc_influence - baseline.auc_influence)
    if scored.refit_shift is None:  # a fixed score, perhaps on a scale of its own
        variance *= baseline.overlap_factor(baseline.log_odds, baseline.refit_shift)
    elif baseline.refit_shift is not None:
        shift = scored.refit_shift - baseline.refit_shift
        variance *= scored.overlap_factor(scored.log_odds - baseline.log_odds, shift)
    interval = wald_metric(value, variance, scored, level, (-1, 1))
    p = p_value(value**2 / variance, 1, scored.sampling.df()) if variance > 0 else np.nan
    return Difference(value, interval.low, interval.high, p)


def mean_metric(values: Floats, scored: Scored, level: float) -> Metric:
    value = weighted_mean(values, scored.w)
    variance = scored.sampling.variance((values - value) / scored.w.sum())
    return wald_metric(value, variance, scored, level, (0, np.inf))


def _calibration(
    estimate: Callable[[], tuple[float, float]], scored: Scored, level: float
) -> Metric:
    if not scored.ranking.pairs:
        return Metric(np.nan, reason="one_class")
    value, variance = estimate()
    if np.isnan(value):
        return Metric(np.nan, reason="no_finite_estimate")
    return wald_metric(value, variance, scored, level, (-np.inf, np.inf))


def calibration_metrics(scored: Scored, level: float) -> dict[str, Metric]:
    known = scored.y, scored.log_odds, scored.sampling
    return {
        "calibration_intercept": _calibration(lambda: calibration.intercept(*known), scored, level),
        "calibration_slope": _calibration(
            lambda: calibration.slope(*known, scored.slope_folds), scored, level
        ),
    }


def probability_metrics(scored: Scored, level: float) -> dict[str, Metric]:
    """The metrics that need no threshold."""
    y, eta, ranking = scored.y, scored.log_odds, scored.ranking
    undefined = None if ranking.pairs else "one_class"
    return {
        "auc": auc(scored, level),
        "average_precision": Metric(
            ranking.average_precision, reason=None if ranking.events else "no_events"
        ),
        "ks": Metric(ranking.ks, reason=undefined),
        "brier": mean_metric((y - scored.p) ** 2, scored, level),
        "log_loss": mean_metric(np.logaddexp(0, np.minimum(eta * (1 - 2 * y), 36)), scored, level),
        **calibration_metrics(scored, level),
    }
