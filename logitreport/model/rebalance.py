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


def _resampled_weights(
    rows: Rows, rare: float, method: Rebalancer, rng: np.random.Generator
) -> Floats:
    few, many = rows.w * (rows.y == rare), rows.w * (rows.y != rare)
    if method == "oversample":
        return rows.w + rng.multinomial(round(many.sum() - few.sum()), few / few.sum())
    if rows.counted:
        return np.asarray(few + draw_without_replacement(many, round(few.sum()), rng))
    size = max(round(np.count_nonzero(many) * few.sum() / many.sum()), 1)
    kept = many * draw_without_replacement(np.sign(many), size, rng)
    return np.asarray(few + kept * few.sum() / kept.sum())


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


def _smote(data: _Measurements, rare: float, rng: np.random.Generator) -> Rows:
    rows, everyone = data.rows, np.arange(len(data.rows))
    few = np.flatnonzero(rows.y == rare)
    count, weight = _affordable(rows.total - 2 * rows.w[few].sum(), rows)
    means, sds = data.moments(everyone)
    values = data.values(few)
    points = np.nan_to_num((values - means) / np.where(sds > 0, sds, 1))
    base, made = synthetic.smote(values, points, rows.w[few], rows.counted, count, rng)
    return data.rows_from(np.r_[everyone, few[base]], made, np.r_[rows.w, np.full(count, weight)])


def _rose(data: _Measurements, rng: np.random.Generator) -> Rows:
    rows, bases, numbers = data.rows, [], []
    count, weight = _affordable(rows.total / 2, rows)
    for outcome in (0, 1):
        own = np.flatnonzero(rows.y == outcome)
        base, made = synthetic.rose(data.values(own), data.moments(own)[1], rows.w[own], count, rng)
        bases.append(own[base])
        numbers.append(made)
    return data.rows_from(np.concatenate(bases), np.vstack(numbers), np.full(2 * count, weight))


@dataclass(frozen=True)
class Rebalancing:
    """One method, as a `Variant` of the final model."""

    method: Rebalancer
    class_weights: tuple[float, float] | None  # for non-events and events
    estimator: Estimator
    seed: int

    def __call__(self, fitted: Fitted, index: int) -> Fitted:
        """Of several imputed tables, the first is rebalanced."""
        return replace(self._refit(fitted.inner or fitted, index), filler=fitted.filler)

    def _refit(self, fitted: Fitted, index: int) -> Fitted:
        method, estimator = self.method, self.estimator
        rng = random_stream(self.seed, method, index)
        rows = fitted.design.rows
        totals = np.array([rows.total - rows.events, rows.events])
        rare = float(totals[1] <= totals[0])
        if method == "weights":
            factors = np.array(self.class_weights or totals.max() / totals)
            return refit(fitted, rows.w * factors[rows.y.astype(int)], estimator)
        if method in ("oversample", "undersample"):
            return refit(fitted, _resampled_weights(rows, rare, method, rng), estimator)
        data = _Measurements(fitted)
        made = _smote(data, rare, rng) if method == "smote" else _rose(data, rng)
        return fit_design(Design.of(fitted.encoding, made), estimator)
