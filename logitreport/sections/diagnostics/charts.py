"""Residual and influence plots."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np

from logitreport.document.charts import Chart, Figure, grid_columns
from logitreport.document.language import sentences
from logitreport.document.words import Words
from logitreport.sections.diagnostics.residuals import BinnedResiduals, Box, ResidualPlot, Residuals
from logitreport.sections.diagnostics.result import Diagnostics
from logitreport.sections.results import Results
from logitreport.text import to_translate

KINDS = {
    "pearson": to_translate("Pearson"),
    "deviance": to_translate("Deviance"),
    "standardized": to_translate("Standardised"),
    "studentized": to_translate("Studentised"),
}


def _draw_scatter(chart: Chart, plot: ResidualPlot) -> None:
    chart.rule(y=0)
    if plot.points:
        chart.cloud(plot.points.x, plot.points.y)
    elif plot.means:
        chart.points(plot.means.x, plot.means.y, "muted", size=1.5)
    if plot.smooth:
        chart.line(plot.smooth.x, plot.smooth.y)


def _draw_boxes(chart: Chart, boxes: list[Box]) -> None:
    places = range(len(boxes))
    lowest, q1, median, q3, highest = np.array([box.quantiles for box in boxes]).T
    chart.rule(y=0)
    chart.ranges(places, lowest, highest, "muted")
    chart.bars(places, q3, "muted", width=0.5, base=q1, hollow=True)
    chart.bars(places, median, "ink", width=0.5, base=median, hollow=True)
    chart.points(places, [box.mean for box in boxes])


def _overall(residuals: Residuals, say: Words) -> Figure:
    note = sentences(
        say(
            "Two bands are normal for a yes-or-no outcome. The Pearson residuals’ smoother should "
            "stay near zero. Residuals beyond ±6 are not drawn."
        ),
        residuals.sampled and say("Points are a random sample; the lines use every row."),
    )
    figure = Figure(say("Four kinds of residual against the fitted log-odds"), note, columns=4)
    for plot in residuals.overall:
        title = say(KINDS[plot.kind])
        _draw_scatter(
            figure.chart(say("Log-odds"), title=title, y_limits=plot.limits, height=112), plot
        )
    return figure


def _by_predictor(plots: list[ResidualPlot], is_a_choice: bool, say: Words) -> Figure:
    note = sentences(
        is_a_choice
        and say("Only the %(count)s with most sign of a bend are drawn.", count=len(plots)),
        not all(plot.boxes for plot in plots)
        and say("A smoother that bends away from zero suggests a missing curve."),
        any(plot.means for plot in plots) and say("Points are the means of groups of rows."),
        any(plot.boxes for plot in plots)
        and say(
            "Boxes span the quartiles, whiskers the middle nine tenths, and the dot is the mean."
        ),
    )
    caption = say("%(kind)s residuals against each predictor", kind=say(KINDS[plots[0].kind]))
    figure = Figure(caption, note, grid_columns(len(plots)))
    for plot in plots:
        levels = [box.level for box in plot.boxes or ()]
        chart = figure.chart(
            title=say.with_unit(plot.against or ""), y_limits=plot.limits, x_names=levels
        )
        if plot.boxes:
            _draw_boxes(chart, plot.boxes)
        else:
            _draw_scatter(chart, plot)
    return figure


def _binned_and_bubbles(d: Diagnostics, binned: BinnedResiduals, say: Words) -> Figure:
    figure = Figure(
        say("Binned residuals, and the influence of each row"),
        say(
            "Left: about 19 in 20 groups should fall in the band. Right: a bubble’s area is its "
            "Cook’s distance, and the largest are numbered by row."
        ),
        columns=2,
    )
    chart = figure.chart(
        say("Predicted probability"), say("Mean residual"), x_style="percent", height=155
    )
    chart.band(binned.x, binned.low, binned.high, "muted")
    chart.rule(y=0)
    chart.points(binned.x, binned.y)
    assert d.bubbles is not None
    chart = figure.chart(say("Leverage"), say("Studentised residual"), height=155)
    chart.rule(y=0)
    chart.cloud(d.bubbles.leverage, d.bubbles.studentized, 0, area=d.bubbles.cook)
    for number, row in d.influence.items():
        if row.flagged:
            chart.note(row.leverage, row.studentized, str(number))
    return figure


def residuals_by_kind(residuals: Residuals) -> dict[str, list[ResidualPlot]]:
    """The plots of each figure, under its key."""
    plots = sorted(residuals.by_predictor, key=lambda plot: plot.kind)
    return {f"{kind}_residuals": list(own) for kind, own in groupby(plots, lambda plot: plot.kind)}


def diagnostic_figures(r: Results, say: Words) -> Mapping[str, Figure | None]:
    if (d := r.diagnostics).residuals is None:  # they are of one event
        return dict.fromkeys(("residuals", "influence"))
    return {
        "residuals": _overall(d.residuals, say),
        **{
            key: _by_predictor(own, d.residuals.is_a_choice, say)
            for key, own in residuals_by_kind(d.residuals).items()
        },
        "influence": _binned_and_bubbles(d, d.residuals.binned, say),
    }
