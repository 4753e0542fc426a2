"""An ordered or numeric exposure in groups with a test for trend, and along a spline."""

from dataclasses import asdict, dataclass, field

import numpy as np

from logitreport.model.terms.coding import outline_coding
from logitreport.model.terms.derived import Groups, Scores
from logitreport.model.terms.kinds import Spline
from logitreport.model.terms.term import Transform
from logitreport.plain import PAGE_ONLY
from logitreport.sections.data.result import histogram_edges
from logitreport.sections.exposure.side_models import (
    Ratio,
    SideModel,
    request_of,
    tallies,
)
from logitreport.sections.model.statements import Statement, between_values, first_coding
from logitreport.sections.study.grouping import exposure_groups
from logitreport.sections.study.study import Study
from logitreport.sections.summary.result import Shape, shape_of
from logitreport.spec.terms import KNOTS
from logitreport.stats.arrays import Floats
from logitreport.stats.distribution import Distribution

CURVE_POINTS, HISTOGRAM_BARS = 81, 30
DRAWN = (0.01, 0.99)  # the quantiles between which the curve is drawn


@dataclass(frozen=True)
class Group(Ratio):
    label: str = ""
    reference: bool = False
    n: float = 0
    events: float = 0
    score: float = np.nan  # in the test for trend


@dataclass(frozen=True)
class Trend:
    rows: list[Group]
    p_trend: float


@dataclass(frozen=True)
class Point(Ratio):
    value: float = np.nan


@dataclass(frozen=True)
class Drawn:
    x: Floats
    ratio: Floats
    low: Floats
    high: Floats
    edges: Floats
    counts: Floats


@dataclass(frozen=True)
class Curve:
    p_overall: float
    p_nonlinear: float
    reference: float
    knots: tuple[float, ...]
    estimator: str
    points: list[Point]
    shape: Shape | None = field(metadata=PAGE_ONLY)
    drawn: Drawn = field(metadata=PAGE_ONLY)


def ordered_groups(study: Study) -> Groups | None:
    """None if the exposure has two values, or levels in no order."""
    name, groups = request_of(study).name, exposure_groups(study)
    if groups.of_levels:
        in_order = study.dataset.rules[name].levels is not None
        return groups if in_order and len(study.landmarks[name].values) > 2 else None
    return None if len(study.landmarks[name].values) == 2 else groups


def _scores(study: Study, groups: Groups) -> list[float]:
    if groups.of_levels:
        return [rank + 1.0 for rank in range(len(groups.names))]
    rows = study.dataset.rows
    values = rows.columns[groups.variables[0]]
    index = groups.group_of(values)
    members = (index == k for k in range(len(groups.names)))
    return [float(Distribution(values[own], rows.w[own]).quantile([0.5])[0]) for own in members]


def trends(study: Study, groups: Groups, models: dict[str, SideModel]) -> dict[str, Trend]:
    name, sizes, scores = groups.variables[0], tallies(study, groups), _scores(study, groups)
    present = [k for k in range(len(groups.names)) if sizes[k].n]
    base = first_coding(study, name).present[0] if groups.of_levels else present[0]
    stated = [Statement(name, "level", groups.value_in(k), groups.value_in(base)) for k in present]
    as_number = Scores((name,), groups=groups, scores=tuple(scores))

    def trend(model: SideModel) -> Trend:
        covariates = [term for term in model.fitted.encoding.terms if not study.concerns(term)]
        grouped = model if groups.of_levels else SideModel.of(study, [groups, *covariates])
        rows = [
            Group(
                **asdict(ratio),
                **asdict(sizes[k]),
                label=groups.names[k],
                reference=k == base,
                score=scores[k],
            )
            for k, ratio in zip(present, grouped.ratios(stated), strict=True)
        ]
        if len(present) < 3:
            return Trend(rows, np.nan)
        scored = SideModel.of(study, [as_number, *covariates])
        return Trend(rows, scored.test(scored.value_columns([as_number]), in_focus=True).p)

    return {key: trend(model) for key, model in models.items()}


def _drawn(model: SideModel, stated: list[Statement]) -> Drawn:
    name, base, dataset = stated[0].name, stated[0].base, model.study.dataset
    seen = Distribution(
        dataset.variables[name].measured(dataset.rows.columns[name]), dataset.rows.w
    )
    ends = np.r_[seen.quantile(DRAWN), [statement.value for statement in stated]]
    x = np.linspace(ends.min(), ends.max(), CURVE_POINTS)
    x = np.union1d(x[~np.isin(x, dataset.variables[name].special)], [base])
    ratios = model.ratios([Statement(name, "between", value, base) for value in x.tolist()])
    lines = np.array([(own.odds_ratio, own.or_low, own.or_high) for own in ratios])
    lines[x == base] = 1
    edges = histogram_edges(x[0], x[-1], not (seen.distinct % 1).any(), HISTOGRAM_BARS)
    return Drawn(x, lines[:, 0], lines[:, 1], lines[:, 2], edges, seen.counts(edges)[1:-1])


def spline_term(study: Study) -> Transform | None:
    """The spec's own if it has one. None if the exposure has too few values to bend."""
    name = request_of(study).name
    if study.landmarks[name].values or study.landmarks[name].cuts is None:
        return None
    written = (t for t in study.terms if study.concerns(t) and isinstance(t, Transform) and t.knots)
    term = next(written, Spline((name,), knots=KNOTS))
    outline = outline_coding(term, study.train, study.dataset.variables[name], False)
    return term if len(outline.knots) > 2 else None


def _shape(model: SideModel, drawn: Drawn, name: str) -> Shape | None:
    """A turn is claimed only if the curve clearly moves on both sides of it."""
    tails = model.study.landmarks[name].tails
    inner = (drawn.x >= tails[0]) & (drawn.x <= tails[-1])
    logged = np.log(drawn.ratio[inner])
    if len(logged) < 4 or not np.ptp(logged) > 0:
        return None
    shape = shape_of(drawn.x[inner], logged)
    if shape.turn is None:
        return None if shape.course == "wave" else shape
    sides = model.ratios(
        [Statement(name, "between", end, shape.turn) for end in (tails[0], tails[-1])]
    )
    before, after = (own.p < 1 - model.study.level for own in sides)
    if before == after:
        return shape if before else None
    rises = (shape.course == "rise_then_fall") == before
    return Shape("rise" if rises else "fall", steepest="low" if before else "high")


def curve(model: SideModel, term: Transform) -> Curve:
    """`model` is the final one, with this spline for the exposure."""
    name, wald = term.variables[0], model.by_wald()
    columns, stated = model.value_columns([term]), between_values(model.study, name)
    drawn = _drawn(wald, stated)
    return Curve(
        p_overall=model.test(columns).p,
        p_nonlinear=model.test(columns[1:]).p,
        reference=stated[0].base,
        knots=model.fitted.encoding.coding[term].knots,
        estimator=model.fitted.estimator,
        points=[
            Point(**asdict(ratio), value=statement.value)
            for statement, ratio in zip(stated, wald.ratios(stated), strict=True)
            if statement.value != statement.base
        ],
        shape=_shape(wald, drawn, name),
        drawn=drawn,
    )
