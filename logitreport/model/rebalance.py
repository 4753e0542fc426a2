"""Refitting a model's terms on rows whose classes have been evened out."""

from dataclasses import dataclass, replace

import numpy as np

from logitreport.data.rows import Rows, without_codes
from logitreport.data.split import random_stream
from logitreport.model.fitting import Estimator, Fitted, fit_design, refit
from logitreport.model.terms.encoding import Design
from logitreport.spec.analysis_keys import Rebalancer
from logitreport.stats import synthetic
from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.resample import draw_without_replacement

# Counts can stand for far more rows than fit in memory; past this, a synthetic row has a weight.
MOST_SYNTHETIC = 200_000


def _oversampled(rows: Rows, rng: np.random.Generator) -> Floats:
    totals, w = rows.by_class(rows.w), rows.w.copy()
    for k in np.flatnonzero((totals > 0) & (totals < totals.max())).tolist():
        w += rng.multinomial(round(totals.max() - totals[k]), rows.w * (rows.y == k) / totals[k])
    return w


def _undersampled(rows: Rows, rng: np.random.Generator) -> Floats:
    totals, w = rows.by_class(rows.w), rows.w.copy()
    least = totals[totals > 0].min()
    for k in np.flatnonzero(totals > least).tolist():
        many = rows.w * (rows.y == k)
        if rows.counted:
            kept = draw_without_replacement(many, round(least), rng)
        else:
            size = max(round(np.count_nonzero(many) * least / totals[k]), 1)
            kept = many * draw_without_replacement(np.sign(many), size, rng)
            kept *= least / kept.sum()
        w = np.where(rows.y == k, kept, w)
    return w


class _Measurements:
    """The fitting rows' numeric predictors. A 0/1 column is a level, and is never blurred."""

    def __init__(self, fitted: Fitted) -> None:
        rows, codings = fitted.design.rows, fitted.encoding.codings
        self.rows = rows.only(fitted.encoding.variables).take(np.flatnonzero(rows.w))
        self.positive = {coding.variable for coding in codings if coding.term.logged}
        self.amounts = {
            c.variable: without_codes(self.rows.columns[c.variable], c.special) for c in codings
        }
        self.names = [
            name
            for name, values in ((name, self.amounts[name]) for name in self.rows.columns)
            if values.dtype.kind == "f"
            and ((values > np.nanmin(values)) & (values < np.nanmax(values))).any()
        ]

    def values(self, index: Ints) -> Floats:
        columns = [self.amounts[name][index] for name in self.names]
        return np.array(columns).reshape(len(columns), len(index)).T.copy()

    def moments(self, index: Ints) -> tuple[Floats, Floats]:
        means, sds = np.zeros(len(self.names)), np.zeros(len(self.names))
        for k, name in enumerate(self.names):
            values = self.amounts[name][index]
            seen = ~np.isnan(values)
            if seen.any():
                values, w = values[seen], self.rows.w[index][seen]
                means[k] = np.average(values, weights=w)
                sds[k] = np.sqrt(np.average((values - means[k]) ** 2, weights=w))
        return means, sds

    def rows_from(self, base: Ints, made: Floats, w: Floats) -> Rows:
        """Rows `base`, the last of which take the numbers `made`."""
        rows = self.rows.take(base).weighted(w)
        for name, column in zip(self.names, made.T, strict=True):
            floor = np.nanmin(self.amounts[name]) if name in self.positive else -np.inf
            own = rows.columns[name][len(base) - len(made) :]
            np.copyto(own, np.maximum(column, floor), where=~np.isnan(column))  # a code stays
        return rows


def _affordable(wanted: float, rows: Rows) -> tuple[int, float]:
    count = min(round(wanted), max(len(rows), MOST_SYNTHETIC))
    return count, round(wanted) / max(count, 1)


def _smote(data: _Measurements, rng: np.random.Generator) -> Rows:
    rows, everyone = data.rows, np.arange(len(data.rows))
    (means, sds), totals = data.moments(everyone), rows.by_class(rows.w)
    numbers: list[Floats] = [np.empty((0, len(means)))]
    bases, weights = [everyone], [rows.w]
    for k in np.flatnonzero((totals > 0) & (totals < totals.max())).tolist():
        few = np.flatnonzero(rows.y == k)
        (count, weight), values = _affordable(totals.max() - totals[k], rows), data.values(few)
        points = np.nan_to_num((values - means) / np.where(sds > 0, sds, 1))
        base, made = synthetic.smote(values, points, rows.w[few], rows.counted, count, rng)
        bases.append(few[base])
        numbers.append(made)
        weights.append(np.full(count, weight))
    return data.rows_from(np.concatenate(bases), np.vstack(numbers), np.concatenate(weights))


def _rose(data: _Measurements, rng: np.random.Generator) -> Rows:
    rows, bases, numbers = data.rows, [], []
    present = np.unique(rows.y)
    count, weight = _affordable(rows.total / len(present), rows)
    for outcome in present:
        own = np.flatnonzero(rows.y == outcome)
        base, made = synthetic.rose(data.values(own), data.moments(own)[1], rows.w[own], count, rng)
        bases.append(own[base])
        numbers.append(made)
    weights = np.full(len(present) * count, weight)
    return data.rows_from(np.concatenate(bases), np.vstack(numbers), weights)


@dataclass(frozen=True)
class Rebalancing:
    """One method, as a `Variant` of the final model."""

    method: Rebalancer
    class_weights: tuple[float, ...] | None  # in the order of the classes
    estimator: Estimator
    seed: int

    def __call__(self, fitted: Fitted, index: int) -> Fitted:
        """Of several imputed tables, the first is rebalanced."""
        return replace(self._refit(fitted.inner or fitted, index), filler=fitted.filler)

    def _refit(self, fitted: Fitted, index: int) -> Fitted:
        method, estimator = self.method, self.estimator
        rng = random_stream(self.seed, method, index)
        rows = fitted.design.rows
        if method == "weights":
            totals = np.maximum(rows.by_class(rows.w), 1e-100)
            factors = np.array(self.class_weights or totals.max() / totals)
            return refit(fitted, rows.w * factors[rows.labels], estimator)
        if method in ("oversample", "undersample"):
            resampled = _oversampled if method == "oversample" else _undersampled
            return refit(fitted, resampled(rows, rng), estimator)
        made = (_smote if method == "smote" else _rose)(_Measurements(fitted), rng)
        return fit_design(Design.of(fitted.encoding, made), estimator)
