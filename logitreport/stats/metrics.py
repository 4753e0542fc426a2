"""Performance of predicted probabilities, with intervals."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from logitreport.stats import calibration
from logitreport.stats.arrays import Bools, Floats, Ints, sigmoid, weighted_mean
from logitreport.stats.ranking import Ranking
from logitreport.stats.uncertainty import Sampling, critical_value, p_value


@dataclass(frozen=True)
class Metric:
    value: float
    low: float = np.nan
    high: float = np.nan
    reason: str | None = None  # why the value is undefined


@dataclass(frozen=True)
class Confusion:
    tp: float
    fp: float
    fn: float
    tn: float


@dataclass(frozen=True, eq=False)
class Scored:
    """Predictions beside outcomes. With `fold`, ranks are compared only within a fold."""

    y: Floats
    log_odds: Floats
    sampling: Sampling
    fold: Ints | None = None
    given: Floats | None = None  # probabilities that came as such, kept to the last digit

    @property
    def w(self) -> Floats:
        return self.sampling.w

    @cached_property
    def p(self) -> Floats:
        return sigmoid(self.log_odds) if self.given is None else self.given

    @cached_property
    def ranking(self) -> Ranking:
        return Ranking(self.y, self.p, self.w)

    @cached_property
    def rankings(self) -> list[tuple[Ints | slice, Ranking]]:
        """The groups within which pairs are compared, where they hold both classes."""
        if self.fold is None:
            return [(slice(None), self.ranking)] if self.ranking.pairs else []
        folds = (np.flatnonzero(self.fold == fold) for fold in range(self.fold.max() + 1))
        ranked = ((f, Ranking(self.y[f], self.p[f], self.w[f])) for f in folds if len(f))
        return [(rows, ranking) for rows, ranking in ranked if ranking.pairs]

    @cached_property
    def auc(self) -> float:
        pairs = sum(ranking.pairs for _, ranking in self.rankings)
        return sum(r.auc * r.pairs for _, r in self.rankings) / pairs if pairs else np.nan

    @cached_property
    def auc_influence(self) -> Floats:
        """DeLong's components, scaled so that their variance is the AUC's.

        They are centred on the pooled AUC, since a fold may hold only one event.
        """
        influence = np.zeros(len(self.y))
        pairs = sum(ranking.pairs for _, ranking in self.rankings)
        for rows, ranking in self.rankings:
            others = np.where(self.y[rows] == 1, ranking.non_events, ranking.events)
            influence[rows] = (ranking.placements() - self.auc) * others / pairs
        if not self.sampling.robust:
            size = np.where(self.y == 1, self.ranking.events, self.ranking.non_events)
            influence *= np.sqrt(size / np.maximum(size - 1, 1))
        return influence

    def take(self, rows: Ints | Bools) -> "Scored":
        return Scored(
            self.y[rows],
            self.log_odds[rows],
            self.sampling.take(rows),
            None if self.fold is None else self.fold[rows],
            None if self.given is None else self.given[rows],
        )


def _wald(
    value: float, variance: float, scored: Scored, level: float, limits: tuple[float, float]
) -> Metric:
    half = critical_value(level, scored.sampling.df()) * float(np.sqrt(variance))
    return Metric(value, max(value - half, limits[0]), min(value + half, limits[1]))


def auc(scored: Scored, level: float) -> Metric:
    if np.isnan(scored.auc):
        return Metric(np.nan, reason="one_class")
    return _wald(scored.auc, scored.sampling.variance(scored.auc_influence), scored, level, (0, 1))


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
    interval = _wald(value, variance, scored, level, (-1, 1))
    p = p_value(value**2 / variance, 1, scored.sampling.df()) if variance > 0 else np.nan
    return Difference(value, interval.low, interval.high, p)


def _mean(values: Floats, scored: Scored, level: float) -> Metric:
    value = weighted_mean(values, scored.w)
    variance = scored.sampling.variance((values - value) / scored.w.sum())
    return _wald(value, variance, scored, level, (0, np.inf))


def _calibration(
    estimate: Callable[[], tuple[float, float]], scored: Scored, level: float
) -> Metric:
    if not scored.ranking.pairs:
        return Metric(np.nan, reason="one_class")
    value, variance = estimate()
    if np.isnan(value):
        return Metric(np.nan, reason="no_finite_estimate")
    return _wald(value, variance, scored, level, (-np.inf, np.inf))


def probability_metrics(scored: Scored, level: float) -> dict[str, Metric]:
    """The metrics that need no threshold."""
    y, eta, sampling = scored.y, scored.log_odds, scored.sampling
    ranking = scored.ranking
    undefined = None if ranking.pairs else "one_class"
    return {
        "auc": auc(scored, level),
        "average_precision": Metric(
            ranking.average_precision, reason=None if ranking.events else "no_events"
        ),
        "ks": Metric(ranking.ks, reason=undefined),
        "brier": _mean((y - scored.p) ** 2, scored, level),
        "log_loss": _mean(np.logaddexp(0, np.minimum(eta * (1 - 2 * y), 36)), scored, level),
        "calibration_intercept": _calibration(
            lambda: calibration.intercept(y, eta, sampling), scored, level
        ),
        "calibration_slope": _calibration(
            lambda: calibration.slope(y, eta, sampling, scored.fold), scored, level
        ),
    }


def clopper_pearson(hits: float, total: float, level: float) -> tuple[float, float]:
    tail = (1 - level) / 2
    low = special.betaincinv(hits, total - hits + 1, tail) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, total - hits, 1 - tail) if hits < total else 1.0
    return float(low), float(high)


class Classification:
    """Metrics of a two-by-two table whose cells are tp, fp, fn and tn, in that order."""

    def __init__(self, scored: Scored, threshold: float | Floats, level: float) -> None:
        self._scored, self._level = scored, level
        self._cell = (2 * (scored.p < threshold) + (scored.y == 0)).astype(np.intp)
        self.cells = np.bincount(self._cell, scored.w, minlength=4).astype(float)

    def _variance(self, gradient: Floats) -> float:
        if self._scored.sampling.robust:
            return self._scored.sampling.variance(gradient[self._cell])
        return float(self.cells @ gradient**2)

    def _share(self, top: list[int], bottom: list[int], reason: str) -> Metric:
        hits, total = self.cells[top].sum(), self.cells[bottom].sum()
        if not total:
            return Metric(np.nan, reason=reason)
        value = float(hits / total)
        if self._scored.sampling.robust:
            gradient = np.zeros(4)
            gradient[bottom] = -value / total
            gradient[top] += 1 / total
            variance = self._variance(gradient)
            # Korn and Graubard: the exact interval at the sample size that the variance implies.
            rows = self._scored.sampling.take(np.isin(self._cell, bottom)).groups
            total = value * (1 - value) / variance if variance > 1e-20 else rows
            df = self._scored.sampling.df()
            total *= (critical_value(self._level) / critical_value(self._level, df)) ** 2
        return Metric(value, *clopper_pearson(value * total, total, self._level))

    def _smooth(self, formula: Callable[..., complex], lowest: float, reason: str) -> Metric:
        """A function of the cells, with its delta-method interval by complex-step derivative."""
        with np.errstate(divide="ignore", invalid="ignore"):
            value = float(np.real(formula(*self.cells)))
            if not np.isfinite(value):
                return Metric(np.nan, reason=reason)
            nudged = self.cells + 1e-20j * np.eye(4)
            gradient = np.array([formula(*cells).imag for cells in nudged]) * 1e20
        return _wald(value, self._variance(gradient), self._scored, self._level, (lowest, 1))

    def _tests(self, majority: float) -> dict[str, Metric]:
        tp, fp, fn, tn = self.cells
        if self._scored.sampling.robust:
            return dict.fromkeys(
                ("no_information_p", "mcnemar_p"), Metric(np.nan, reason="not_independent")
            )
        beats = special.betainc(tp + tn, fp + fn + 1, majority) if tp + tn else 1.0
        # R leaves out the continuity correction when the two kinds of error are equal.
        gap = abs(fp - fn) - (fp != fn)
        return {
            "no_information_p": Metric(float(beats)),
            "mcnemar_p": Metric(p_value(gap**2 / (fp + fn)))
            if fp + fn
            else Metric(np.nan, reason="no_errors"),
        }

    def metrics(self) -> dict[str, Metric]:
        everyone = [0, 1, 2, 3]
        prevalence = self._share([0, 2], everyone, "no_rows")
        majority = max(prevalence.value, 1 - prevalence.value)
        f1 = self._smooth(lambda tp, fp, fn, _: 2 * tp / (2 * tp + fp + fn), 0, "no_events")
        if not self.cells[0]:  # caret's F1 needs a precision and a recall that aren't both zero
            f1 = replace(Metric(np.nan), reason="no_true_positives")
        return {
            "accuracy": self._share([0, 3], everyone, "no_rows"),
            "sensitivity": self._share([0], [0, 2], "no_events"),
            "specificity": self._share([3], [1, 3], "no_non_events"),
            "precision": self._share([0], [0, 1], "no_predicted_events"),
            "npv": self._share([3], [2, 3], "no_predicted_non_events"),
            "f1": f1,
            "balanced_accuracy": self._smooth(_balanced_accuracy, 0, "one_class"),
            "kappa": self._smooth(_kappa, -1, "one_class"),
            "mcc": self._smooth(_matthews, -1, "empty_margin"),
            "no_information_rate": Metric(majority),
            **self._tests(majority),
            "prevalence": prevalence,
            "detection_rate": self._share([0], everyone, "no_rows"),
            "detection_prevalence": self._share([0, 1], everyone, "no_rows"),
        }


def _balanced_accuracy(tp: complex, fp: complex, fn: complex, tn: complex) -> complex:
    return (tp / (tp + fn) + tn / (tn + fp)) / 2


def _kappa(tp: complex, fp: complex, fn: complex, tn: complex) -> complex:
    return 2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn))


def _matthews(tp: complex, fp: complex, fn: complex, tn: complex) -> complex:
    return (tp * tn - fp * fn) / ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)) ** 0.5
