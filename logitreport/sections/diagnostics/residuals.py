"""Residuals against the linear predictor and against each predictor, ready to draw."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from logitreport.sections.curves import Line
from logitreport.sections.diagnostics.shape_tests import BEND_TESTS
from logitreport.sections.effects.result import CLOUD_PREDICTORS
from logitreport.sections.study.study import Study
from logitreport.sections.study.typical import panelled
from logitreport.spec.analysis_keys import Residual
from logitreport.stats.arrays import Floats, Ints, map_threads, sigmoid
from logitreport.stats.distribution import Distribution
from logitreport.stats.fitting.influence import Influence
from logitreport.stats.smooth import Binned, binned

FARTHEST = 6.0  # a few huge Pearson residuals would flatten the rest


@dataclass(frozen=True)
class Box:
    level: str
    quantiles: Floats  # 5, 25, 50, 75 and 95%
    mean: float


@dataclass(frozen=True)
class ResidualPlot:
    kind: str
    against: str | None  # None for the linear predictor
    points: Line | None = None
    means: Line | None = None
    smooth: Line | None = None
    boxes: list[Box] | None = None
    limits: tuple[float | None, float | None] = (None, None)


@dataclass(frozen=True)
class BinnedResiduals:
    x: Floats
    y: Floats
    low: Floats  # two standard errors either side of zero
    high: Floats


@dataclass(frozen=True)
class Residuals:
    overall: list[ResidualPlot]
    by_predictor: list[ResidualPlot]
    binned: BinnedResiduals
    sampled: bool
    is_a_choice: bool  # of too many predictors


def _scatter(
    kind: str, name: str | None, x: Floats, y: Floats, w: Floats, shown: Ints | None
) -> ResidualPlot:
    bins = binned(x, y, w)
    smooth, groups = Line(*bins.smooth()), bins.merged(12)
    if shown is None:
        # On a scale of its own, a level line's noise would look like a trend.
        reach = max(1.1 * float(abs(np.r_[groups.y, smooth.y]).max()), 0.6)
        return ResidualPlot(
            kind, name, None, Line(groups.x, groups.y), smooth, None, (-reach, reach)
        )
    limits = (-FARTHEST if y.min() < -FARTHEST else None, FARTHEST if y.max() > FARTHEST else None)
    return ResidualPlot(kind, name, Line(x[shown], y[shown]), None, smooth, None, limits)


def _boxes(levels: tuple[str, ...], codes: Ints, y: Floats, w: Floats) -> list[Box]:
    order = np.argsort(codes, kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(codes, minlength=len(levels)))[:-1])
    seen = {level: Distribution(y[own], w[own]) for level, own in zip(levels, groups, strict=True)}
    shares = [0.05, 0.25, 0.5, 0.75, 0.95]
    return [Box(level, d.quantile(shares), d.mean) for level, d in seen.items() if d.total]


def _binned(study: Study) -> BinnedResiduals:
    rows, p = study.train, sigmoid(study.fit.inspected.own_log_odds)
    count = int(np.clip(np.sqrt(rows.total), 4, 30))
    x = np.clip(study.fit.inspected.own_log_odds, -12, 12)
    risk, residual = (binned(x, values, rows.w).merged(count) for values in (p, rows.y - p))
    spread: Binned = binned(x, p * (1 - p) * (1 if rows.counted else rows.w), rows.w).merged(count)
    limit = 2 * np.sqrt(spread.y / spread.w)
    return BinnedResiduals(risk.y, residual.y, -limit, limit)


def residual_plots(study: Study, measures: Influence, extremes: Ints) -> Residuals:
    rows, final, tested = study.train, study.fit.final, BEND_TESTS.of(study)[0]
    bends = {term.variables[0]: tested[term.name].p for term in final.blocks if term.name in tested}
    names = panelled(final.variables, lambda name: bends.get(name, np.nan))
    drawn = study.plotted.rows(rows)
    shown = np.union1d(drawn, extremes)
    # Under sampling weights R's residuals already carry the root of the weight.
    w = rows.w if rows.counted else np.sqrt(rows.w)

    def against(pair: tuple[Residual, str]) -> ResidualPlot:
        kind, name = pair
        y, levels = getattr(measures, kind), study.dataset.variables[name].levels
        if levels is not None:
            return ResidualPlot(kind, name, boxes=_boxes(levels, rows.columns[name], y, w))
        few = len(names) <= CLOUD_PREDICTORS
        return _scatter(kind, name, study.plotted.values(rows, name), y, w, shown if few else None)

    log_odds = np.clip(study.fit.inspected.own_log_odds, -20, 20)
    pairs = [
        (kind, name) for kind in dict.fromkeys(study.spec.diagnostics.residuals) for name in names
    ]
    return Residuals(
        [_scatter(k, None, log_odds, getattr(measures, k), w, shown) for k in get_args(Residual)],
        map_threads(against, pairs, len(rows) * len(pairs)),
        _binned(study),
        len(drawn) < rows.total - 0.5,
        len(names) < len(final.variables),
    )
