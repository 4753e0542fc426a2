"""Performance at a threshold: the two-by-two table and its metrics."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from logitreport.stats.arrays import Floats, Ints, Values
from logitreport.stats.metrics.scored import Metric, Scored, wald_metric
from logitreport.stats.uncertainty import critical_value, p_value


@dataclass(frozen=True)
class Confusion:
    tp: float
    fp: float
    fn: float
    tn: float


def clopper_pearson(hits: float, total: float, level: float) -> tuple[float, float]:
    tail = (1 - level) / 2
    low = special.betaincinv(hits, total - hits + 1, tail) if hits > 0 else 0.0
    high = special.betaincinv(hits + 1, total - hits, 1 - tail) if hits < total else 1.0
    return float(low), float(high)


class CellTable:
    """Rows sorted into cells, and intervals for functions of the cells' weights."""

    def __init__(self, scored: Scored, cell: Ints, count: int, level: float) -> None:
        self._scored, self._cell, self._level = scored, cell, level
        self.cells = np.bincount(cell, scored.w, minlength=count).astype(float)

    @property
    def observations(self) -> Floats:
        """The cells as counts, without sampling weights."""
        size = self._scored.sampling.observations
        return np.bincount(self._cell, size, minlength=len(self.cells)).astype(float)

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
            gradient = np.zeros(len(self.cells))
            gradient[bottom] = -value / total
            gradient[top] += 1 / total
            variance = self._variance(gradient)
            if self._scored.sampling.counts is not None and variance < 1e-15 < value * (1 - value):
                return Metric(value)  # the population's rate, which was given, decides it
            # Korn and Graubard: the exact interval at the sample size that the variance implies.
            rows = self._scored.sampling.take(np.isin(self._cell, bottom)).groups
            total = value * (1 - value) / variance if variance > 1e-12 / rows else rows
            df = self._scored.sampling.df()
            total *= (critical_value(self._level) / critical_value(self._level, df)) ** 2
        return Metric(value, *clopper_pearson(value * total, total, self._level))

    def _smooth(self, formula: Callable[..., Values], lowest: float, reason: str) -> Metric:
        """A function of the cells, with its delta-method interval by complex-step derivative.
        It takes an array for each cell."""
        with np.errstate(divide="ignore", invalid="ignore"):
            value = float(formula(*self.cells[:, None])[0])
            if not np.isfinite(value):
                return Metric(np.nan, reason=reason)
            gradient = formula(*self.cells[:, None] + 1e-20j * np.eye(len(self.cells))).imag * 1e20
        return wald_metric(value, self._variance(gradient), self._scored, self._level, (lowest, 1))


class Classification(CellTable):
    """Metrics of a two-by-two table whose cells are tp, fp, fn and tn, in that order."""

    def __init__(self, scored: Scored, threshold: float | Floats, level: float) -> None:
        cell = (2 * (scored.p < threshold) + (scored.y == 0)).astype(np.intp)
        super().__init__(scored, cell, 4, level)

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


def _balanced_accuracy(tp: Values, fp: Values, fn: Values, tn: Values) -> Values:
    return np.asarray((tp / (tp + fn) + tn / (tn + fp)) / 2)


def _kappa(tp: Values, fp: Values, fn: Values, tn: Values) -> Values:
    return np.asarray(2 * (tp * tn - fp * fn) / ((tp + fp) * (fp + tn) + (tp + fn) * (fn + tn)))


def _matthews(tp: Values, fp: Values, fn: Values, tn: Values) -> Values:
    margins = (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
    return np.asarray((tp * tn - fp * fn) / margins**0.5)
