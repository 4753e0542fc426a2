"""Effect plots and scenarios: what the model predicts as some predictors vary."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Literal

import numpy as np

from logitreport.model.references import EffectRequest
from logitreport.sections.curves import Line, Rates, round_ceiling
from logitreport.sections.effects.averages import THINNED_AVERAGES
from logitreport.sections.effects.observed import adjusted_rates, observed_rates
from logitreport.sections.model.importance import IMPORTANCE, by_importance
from logitreport.sections.model.odds_ratios import ODDS_RATIOS, shown_value
from logitreport.sections.model.statements import grouping, partners
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.sections.study.typical import panelled
from logitreport.spec.analysis_keys import Scale
from logitreport.stats.arrays import Bools, Floats, Values, map_threads, sigmoid, weighted_mean
from logitreport.stats.smooth import binned

LINE_POINTS, SMALL_LINE_POINTS = 40, 15
HEAT_CELLS = 30
MOST_SMOOTH_PLOTS, MOST_PAIR_PLOTS = 48, 3
MOST_SERIES = {"color": 6, "line": 4, "facet": 12}
# With more predictors than this, panels are too small for a point per row.
CLOUD_PREDICTORS = 12

Shown = float | str
Kind = Literal["line", "few", "heat", "fitted", "absent"]  # absent if x isn't in the final model


@dataclass(frozen=True)
class Series:
    color: int
    line: int
    y: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class Panel:
    facet: Shown | None
    series: list[Series]
    heat: Floats | None = None


@dataclass(frozen=True)
class Cloud:
    color: int
    points: Line
    smooth: Line


@dataclass(frozen=True)
class EffectPlot:
    kind: Kind
    scale: Scale
    roles: dict[str, str]
    values: dict[str, list[Shown]] = field(default_factory=dict)  # by role
    at: dict[str, Shown] = field(default_factory=dict)
    panels: list[Panel] = field(default_factory=list)
    clouds: list[Cloud] = field(default_factory=list)
    observed: Rates | None = None
    outcomes: list[Floats] | None = None  # x of some non-events, then of some events
    discrete: list[str] = field(default_factory=list)  # roles drawn as separate values
    trimmed: bool = False
    span: tuple[float, float] = (0.0, 1.0)  # of the scale, shared by the panels


@dataclass(frozen=True)
class Effects:
    usual: dict[str, Shown]
    at_median: list[str]
    ceiling: float  # of the automatic plots' shared scale
    automatic: list[EffectPlot]
    is_a_choice: bool  # of too many predictors
    undrawn: list[str]  # predictors that can't vary while the others stay
    requested: list[EffectPlot]


@dataclass(frozen=True)
class Scenario:
    probability: float
    low: float
    high: float
    settings: dict[str, Shown]
    outside_data: list[str]
    not_in_model: list[str]


def _on_scale(log_odds: Floats, scale: Scale) -> Floats:
    if scale == "log_odds":
        return log_odds
    return sigmoid(log_odds) if scale == "probability" else np.exp(np.minimum(log_odds, 300))


def _held_rows(study: Study, count: int, varied: Mapping[str, Values | float]) -> Floats:
    final = study.fit.final
    settings = study.held.settings(count, varied, final.encoding.variables)
    return final.rows_at(settings, count, varied.keys())


def _is_untold(study: Study, count: int, varied: Mapping[str, Values | float]) -> Bools:
    final = study.fit.final
    if len(final.basis.kept) == len(final.encoding.owners):  # which spares making every column
        return np.zeros(count, dtype=bool)
    return np.asarray(np.isnan(_held_rows(study, count, varied)).any(axis=1))


def _predict(
    study: Study, count: int, varied: Mapping[str, Values | float], scale: Scale
) -> tuple[Floats, Floats, Floats]:
    final, rows = study.fit.final, study.population
    x = _held_rows(study, count, varied)
    usual = 0.0 if rows.offset is None else weighted_mean(rows.offset, rows.w)
    log_odds, gradients = final.predict_at(x, varied.get(study.spec.offset or "", usual))
    se = study.fit.estimates.standard_errors(gradients)
    if scale != "probability":  # a limit of 0 or 1 is a probability, but has no finite odds
        log_odds[np.isnan(se)] = np.nan
    half = study.fit.estimates.critical * se
    low, middle, high = (
        _on_scale(log_odds + side * half if side else log_odds, scale) for side in (-1, 0, 1)
    )
    return middle, low, high


def _averaged(study: Study, roles: dict[str, str], grids: dict[str, list[float]]) -> list[Floats]:
    """The average risk and its bounds along x, for each value of the colour."""
    settings = [{roles["color"]: value} for value in grids["color"]] if "color" in roles else [{}]
    averages, estimates = THINNED_AVERAGES.of(study), study.fit.estimates
    found = [averages.risks(estimates, roles["x"], grids["x"], own) for own in settings]
    return [np.array([getattr(own, end) for own in found]) for end in ("y", "low", "high")]


def _grid(study: Study, request: EffectRequest, role: str, points: int) -> tuple[list[float], bool]:
    """The values to draw, and whether they are separate values rather than a range."""
    name = request.roles[role]
    marks = study.landmarks[name]
    axis = role in ("x", "y")
    if name in request.values:
        return request.values[name], True
    if name not in request.ranges and (marks.values or not axis):
        return list(marks.values or marks.stated), True
    start, stop = request.ranges.get(name, (None, None))
    count = (HEAT_CELLS if "y" in request.roles else points) if axis else 3
    ends = marks.low if start is None else start, marks.high if stop is None else stop
    values = np.linspace(*ends, count)
    cuts = np.array(
        [c for t in study.fit.final.encoding.terms if t.variables == (name,) for c in t.cuts]
    )
    if "y" not in request.roles and axis:  # bins make steps, which need a point on either side
        cuts = cuts[(cuts > ends[0]) & (cuts <= ends[1])]
        values = np.unique(np.r_[values, cuts, np.nextafter(cuts, -np.inf)])
    return values.tolist(), not axis


def _fitted_values(
    study: Study, request: EffectRequest, grids: dict[str, list[float]]
) -> list[Cloud]:
    rows, shown = study.population, study.plotted.rows(study.population)
    x: Floats = study.plotted.values(rows, request.roles["x"]) * 1.0
    y = _on_scale(study.fit.log_odds, request.scale)
    if study.dataset.variables[request.roles["x"]].levels is not None:
        x = np.searchsorted(sorted(grids["x"]), x) * 1.0
    group = np.zeros(len(rows), dtype=int)
    if "color" in grids:
        values = study.plotted.values(rows, request.roles["color"])
        group = abs(values[:, None] - np.array(grids["color"])).argmin(axis=1)
        group[np.isnan(values)] = -1
        if study.dataset.variables[request.roles["color"]].levels is not None:
            group[~np.isin(values, grids["color"])] = -1
    clouds = []
    for color in np.unique(group[(group >= 0) & ~np.isnan(x)]).tolist():
        own, drawn = group == color, shown[group[shown] == color]
        smooth = Line(*binned(x[own], y[own], rows.w[own]).smooth())
        clouds.append(Cloud(color, Line(x[drawn], y[drawn]), smooth))
    return clouds


def _span(kind: Kind, scale: Scale, y: Floats, around: Floats) -> tuple[float, float]:
    """The predictions, and what lies around them unless it would dwarf them."""
    y = y[np.isfinite(y)] if np.isfinite(y).any() else np.zeros(1)
    low, high = float(y.min()), float(y.max())
    if kind == "heat":
        return low, high
    reach = max(high - low, abs(high), 0.1 * (scale != "probability"))
    seen = np.clip(np.r_[low, high, around[np.isfinite(around)]], low - reach, high + reach)
    if scale == "probability":
        return 0.0, round_ceiling(float(seen.max()))
    pad = 0.04 * float(np.ptp(seen)) + 1e-9
    low, high = float(seen.min()) - pad, float(seen.max()) + pad
    return (
        0.0 if scale == "odds" else min(low, 0.0) if kind == "few" else low
    ), high if kind != "few" else max(high, 0.0)


def _plot(study: Study, request: EffectRequest, automatic: bool = False) -> EffectPlot:
    inside = study.fit.final.variables
    if not request.fitted and not {request.roles["x"], request.roles.get("y")} <= {*inside, None}:
        return EffectPlot("absent", request.scale, request.roles)
    roles = {role: n for role, n in request.roles.items() if n in inside or request.fitted}
    points = SMALL_LINE_POINTS if automatic and len(inside) > CLOUD_PREDICTORS else LINE_POINTS
    found = {role: _grid(study, request, role, points) for role in roles}
    grids = {role: values[: MOST_SERIES.get(role)] for role, (values, _) in found.items()}
    discrete = [role for role, (_, separate) in found.items() if separate]
    labels = {r: [shown_value(study, roles[r], v) for v in values] for r, values in grids.items()}
    trimmed = any(len(grids[role]) < len(found[role][0]) for role in roles)
    if request.fitted:
        clouds = _fitted_values(study, request, grids)
        factor = ["x"] if study.dataset.variables[roles["x"]].levels else []
        return EffectPlot("fitted", request.scale, roles, labels, clouds=clouds, discrete=factor)
    order = [role for role in ("facet", "color", "line", "y", "x") if role in roles]
    mesh = np.meshgrid(*(grids[role] for role in order), indexing="ij")
    varied: dict[str, Values | float] = {
        **request.at,
        **{roles[r]: m.ravel() for r, m in zip(order, mesh, strict=True)},
    }
    shape = [len(grids.get(role, [0])) for role in ("facet", "color", "line", "y", "x")]
    if automatic:  # what can't be told at the usual values can't be told on average
        untold = _is_untold(study, mesh[0].size, varied)
        risks = [np.where(untold, np.nan, own.ravel()) for own in _averaged(study, roles, grids)]
    else:
        risks = list(_predict(study, mesh[0].size, varied, request.scale))
    y, low, high = (own.reshape(shape) for own in risks)
    panels = []
    for f in range(shape[0]):
        facet = labels["facet"][f] if "facet" in roles else None
        cells = [] if "y" in roles else list(product(range(shape[1]), range(shape[2])))
        series = [Series(c, k, y[f, c, k, 0], low[f, c, k, 0], high[f, c, k, 0]) for c, k in cells]
        panels.append(Panel(facet, series, y[f, 0, 0] if "y" in roles else None))
    observed = outcomes = None
    name, rows = roles["x"], study.population
    alone = len(roles) == 1 and not (automatic and study.classes)  # whose lines share a chart
    if alone and request.scale == "probability" and name not in request.values:
        few = "x" in discrete
        if not automatic:
            observed = observed_rates(study, name, grids["x"] if few else None)
        elif grouping(study, name) is None and len(grids["x"]) > 2:  # else they fit by construction
            observed = adjusted_rates(study, name, grids["x"], y.ravel(), few)
        if "x" not in discrete and (not automatic or len(inside) <= CLOUD_PREDICTORS):
            shown = study.plotted.rows(rows)
            values, is_event = study.plotted.values(rows, name), study.is_event(rows)[shown]
            outcomes = [values[shown[is_event == side]] for side in (0, 1)]
    kind: Kind = "heat" if "y" in roles else "few" if "x" in discrete else "line"
    at = {n: shown_value(study, n, value) for n, value in request.at.items()}
    span = _span(
        kind, request.scale, y, np.r_[low.ravel(), high.ravel(), observed.y if observed else []]
    )
    return EffectPlot(
        kind,
        request.scale,
        roles,
        labels,
        at,
        panels,
        [],
        observed,
        outcomes,
        discrete,
        trimmed,
        span,
    )


def _is_undrawable(plot: EffectPlot) -> bool:
    known = max(np.isfinite(series.y).sum() for series in plot.panels[0].series)
    return bool(known < min(len(plot.values["x"]), 2))


def _strongest_pairs(study: Study) -> list[EffectRequest]:
    pairs = {
        term.name: term.variables for term in study.fit.final.blocks if len(term.variables) > 1
    }
    strongest = [pairs[name] for name in IMPORTANCE.of(study) if name in pairs][:MOST_PAIR_PLOTS]
    by_values = (
        sorted(own, key=lambda name: bool(study.landmarks[name].values)) for own in strongest
    )
    return [EffectRequest({"x": x, "color": other}, {}, {}, {}) for x, other in by_values]


def compute(study: Study) -> Effects:
    final = study.fit.final

    def automatic(name: str) -> EffectPlot:
        coloured = [] if study.classes else partners(final, name)
        roles = {"x": name} | dict(zip(["color"], coloured, strict=False))
        return _plot(study, EffectRequest(roles, {}, {}, {}), automatic=True)

    _ = study.fit.estimates.covariance, THINNED_AVERAGES.of(study)  # before the threads need them
    names, requests = final.variables, study.references.effects
    if study.spec.model.is_smooth:
        names, requests = (
            by_importance(study)[:MOST_SMOOTH_PLOTS],
            [*requests, *_strongest_pairs(study)],
        )
    elif not study.spec.for_prediction:  # the same ones for every class
        tested = ODDS_RATIOS.of(study.whole or study)
        names = panelled(names, lambda name: test.p if (test := tested[name].test) else np.nan)
    plots = map_threads(automatic, names, final.design.matrix.size)
    undrawn = [p.roles["x"] for p in plots if _is_undrawable(p)]
    plots = [plot for plot in plots if plot.roles["x"] not in undrawn]
    tops = sorted(plot.span[1] for plot in plots)
    return Effects(
        # Among many plots, a few that run to the top shouldn't flatten all the others.
        ceiling=tops[int(0.75 * len(tops)) if len(tops) > CLOUD_PREDICTORS else -1]
        if tops
        else 1.0,
        usual={name: shown_value(study, name, study.held.usual[name]) for name in final.variables},
        at_median=study.held.at_median,
        automatic=plots,
        is_a_choice=len(names) < len(final.variables),
        undrawn=undrawn,
        requested=[_plot(study, request) for request in requests],
    )


def scenarios(study: Study) -> list[Scenario]:
    found = []
    for settings in study.references.scenarios:
        value, low, high = (float(v[0]) for v in _predict(study, 1, settings, "probability"))
        predictors = [name for name in settings if name in study.landmarks]
        outside = []
        for name in predictors:
            extent = study.landmarks[name].extent
            if settings[name] in study.dataset.variables[name].special:
                seen = bool((study.train.columns[name] == settings[name]).any())
            elif extent is not None:
                seen = extent[0] <= settings[name] <= extent[1]
            else:
                seen = settings[name] in study.landmarks[name].values
            outside += [] if seen else [name]
        shown = {name: shown_value(study, name, at) for name, at in settings.items()}
        absent = [name for name in predictors if name not in study.fit.final.variables]
        found.append(Scenario(value, low, high, shown, outside, absent))
    return found


EFFECTS = Part(compute, applies=lambda study: study.has_event and study.shows("effects"))
SCENARIOS = Part(scenarios, applies=lambda study: study.has_event)
