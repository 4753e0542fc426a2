"""The exposure's section: its tables, its dose-response figure, and what its prose says."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitreport.document.charts import Figure
from logitreport.document.language import listed, sentences
from logitreport.document.numbers import exact, is_known, p_clause
from logitreport.document.words import Words
from logitreport.sections.classes.views import for_each_class
from logitreport.sections.exposure.cells import exposure_of
from logitreport.sections.exposure.dose_response import Curve
from logitreport.sections.exposure.model_table import model_table
from logitreport.sections.exposure.risk_table import risk_table
from logitreport.sections.exposure.subgroup_table import (
    SubgroupVerdict,
    subgroup_table,
    subgroup_verdict,
)
from logitreport.sections.results import Results
from logitreport.sections.section import Section

HISTOGRAM_SHARE = 0.22  # of the chart's height
FURTHEST = 1e4
WIDEST_BAND = 2.5  # how many times past the curve's own range its band is drawn


def _dose_response(r: Results, curve: Curve, say: Words) -> Figure:
    name, drawn = exposure_of(r).column, curve.drawn
    note = sentences(
        say(
            "The final model with the exposure as a natural cubic spline, with knots at %(knots)s.",
            knots=listed(map(exact, curve.knots)),
        ),
        say(
            "Overall, %(overall)s; for non-linearity, %(nonlinear)s.",
            overall=p_clause(curve.p_overall),
            nonlinear=p_clause(curve.p_nonlinear),
        ),
        r.model.kind == "nominal" and say("Those tests are of all classes together."),
        curve.estimator == "firth" and say("It has Firth’s penalty."),
        say(
            "The band is a pointwise %(level)s Wald interval, and the bars show how the rows are "
            "spread. The outer 1%% at either end are not drawn.",
            level=say.percent_level(),
        ),
    )
    caption = say(
        "Odds ratio of %(event)s along %(name)s, against a value of %(base)s",
        event=say.event(),
        name=say.label(name),
        base=exact(curve.reference),
    )
    figure = Figure(caption, note)
    low = float(np.nanmin(np.maximum(drawn.low, np.nanmin(drawn.ratio) / WIDEST_BAND)))
    high = float(np.nanmax(np.minimum(drawn.high, np.nanmax(drawn.ratio) * WIDEST_BAND)))
    low, high = max(low, 1 / FURTHEST) / 1.05, min(high, FURTHEST) * 1.05
    floor = low / (high / low) ** (HISTOGRAM_SHARE / (1 - HISTOGRAM_SHARE))
    chart = figure.chart(
        say.with_unit(name),
        say("Odds ratio (log scale)"),
        x_limits=(drawn.edges[0], drawn.edges[-1]),
        y_limits=(floor, high),
        y_style="log",
        height=205,
    )
    tops = floor * (low / floor) ** (drawn.counts / drawn.counts.max())
    middles, width = (drawn.edges[1:] + drawn.edges[:-1]) / 2, drawn.edges[1] - drawn.edges[0]
    chart.bars(middles, tops, "muted", width=0.92 * width, base=floor)
    chart.band(drawn.x, np.maximum(drawn.low, low), drawn.high)
    chart.rule(y=1)
    chart.line(drawn.x, drawn.ratio)
    chart.points([curve.reference], [1], hollow=True)
    return figure


def _drawn_curve(r: Results, say: Words) -> Figure | None:
    curve = exposure_of(r).curve
    drawable = curve is not None and np.isfinite(curve.drawn.ratio).sum() > 1
    return _dose_response(r, curve, say) if curve and drawable else None


@dataclass(frozen=True)
class Facts:
    bend: Literal["clear", "hinted", "unclear"] | None
    subgroups: SubgroupVerdict


def _facts(r: Results, _: Words) -> Facts:
    curve, level, verdict = exposure_of(r).curve, r.model.level, subgroup_verdict(r)
    if curve is None or not is_known(curve.p_nonlinear):
        return Facts(None, verdict)
    if curve.p_nonlinear < 1 - level and curve.p_overall < 1 - level:
        return Facts("clear", verdict)
    return Facts("hinted" if curve.p_nonlinear < 1 - level else "unclear", verdict)


SECTION = Section(
    "exposure",
    {
        "exposure": for_each_class(model_table, of_odds=True),
        "exposure_subgroups": for_each_class(subgroup_table, of_odds=True),
        "exposure_risks": for_each_class(risk_table),
    },
    lambda r, say: {"dose_response": for_each_class(_drawn_curve, of_odds=True)(r, say)},
    _facts,
    applies=lambda r: r.exposure is not None,
)
