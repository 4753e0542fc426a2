"""The curves that show how predictions perform."""

from collections.abc import Callable

from markupsafe import Markup

from logitreport.document.charts import Chart, Figure
from logitreport.document.numbers import is_known
from logitreport.document.words import Words
from logitreport.sections.curves import Line
from logitreport.sections.evaluation.result import Curves, SampleCurves
from logitreport.sections.exhibits import calibration_chart, roc_chart
from logitreport.sections.results import Results, headline_of, threshold_of


def sample_order(r: Results) -> list[str]:
    """The headline sample first, and the training rows last."""
    others = (name for name in r.evaluation if name not in (headline_of(r).sample, "train"))
    return [headline_of(r).sample, *others, *["train"] * ("train" in r.evaluation)]


def sample_name(sample: str, say: Words) -> Markup:
    return say("Training rows (optimistic)") if sample == "train" else say.samples[sample]


class _Charts:
    def __init__(self, r: Results, curves: Curves, say: Words) -> None:
        self.r, self.curves, self.say = r, curves, say
        self.values = {
            name: m.value for name, m in r.evaluation[headline_of(r).sample].metrics.items()
        }
        self.top = float(curves.risk_edges[-1])

    def _each_sample(self, chart: Chart, curve: Callable[[SampleCurves], Line]) -> None:
        for index, name in enumerate(sample_order(self.r)):
            line, label = curve(self.curves.samples[name]), sample_name(name, self.say)
            if name == "train":
                chart.line(line.x, line.y, "muted", label, 1)
            else:
                chart.line(line.x, line.y, index, label, index * 2)

    def discrimination(self) -> Figure:
        say, values = self.say, self.values
        note = say("The dot is the threshold in use. The thin lines are what chance gives.")
        figure = Figure(say("ROC and precision–recall curves"), note, columns=2)
        chart = roc_chart(figure, say)
        self._each_sample(chart, lambda own: own.roc)
        chart.points([1 - values["specificity"]], [values["sensitivity"]], size=3)
        chart = figure.chart(say("Sensitivity (recall)"), say("Precision"), "", (0, 1), (0, 1))
        chart.line([0, 1], [values["prevalence"]] * 2, "ink", dash=2)
        self._each_sample(chart, lambda own: own.precision_recall)
        chart.points([values["sensitivity"]], [values["precision"]], size=3)
        return figure

    def calibration(self) -> Figure:
        say, curves, top, points = self.say, self.curves, self.top, self.curves.calibration_points
        figure = Figure(
            say("Calibration, and predicted risk by outcome"),
            say(
                "Left: a well-calibrated model follows the diagonal. Points are tenths of the "
                "held-out rows, and the bars below show how the risks are spread. Right: held-out "
                "rows, with the threshold dashed."
            ),
            columns=2,
        )
        reach = min(max(top, float(points.y.max()) * 1.1), 1)
        chart = calibration_chart(figure, say, top, reach)
        chart.histogram(curves.risk_edges, curves.risk_shares, "muted", scale=0.14 * reach)
        chart.diagonal(top)
        self._each_sample(chart, lambda own: own.calibration)
        chart.ranges(points.x, points.low, points.high, weight=0.6)
        chart.points(points.x, points.y)
        chart = figure.chart(
            say("Predicted probability"),
            say("Share of rows"),
            "",
            (0, top),
            (0, None),
            "percent",
            "percent",
        )
        chart.histogram(curves.risk_edges, curves.risk_by_outcome[0], "muted", say.side(False))
        chart.histogram(
            curves.risk_edges, curves.risk_by_outcome[1], 0, say.side(True), outline=True
        )
        chart.rule(x=threshold_of(self.r).value)
        return figure

    def thresholds(self) -> Figure:
        say, curves, top, rate = self.say, self.curves, self.top, self.values["prevalence"]
        figure = Figure(
            say("Metrics and net benefit against the threshold, on held-out rows"),
            say(
                "The model is worth acting on at thresholds where its net benefit beats both "
                "acting on everyone and acting on no one."
            ),
            columns=2,
        )
        chart = figure.chart(say("Threshold"), "", "", (0, top), (0, 1))
        for series, (name, y) in enumerate(curves.by_threshold.items()):
            chart.line(curves.thresholds, y, series, say.metrics[name])
        chart.rule(x=threshold_of(self.r).value)
        chart = figure.chart(
            say("Threshold"), say("Net benefit"), "", (0, top), (-0.15 * rate, 1.05 * rate)
        )
        chart.line(curves.thresholds, curves.benefit, 0, say("Model"))
        chart.line(curves.thresholds, curves.benefit_of_all, 1, say("Act on everyone"))
        chart.line([0, top], [0, 0], "ink", say("Act on no one"), 2)
        return figure

    def gains(self) -> Figure:
        say, taken = self.say, self.say("Share of rows taken")
        note = say("Lift is the event rate of the rows taken, over that of all rows.")
        figure = Figure(
            say("Gains and lift, taking rows in order of predicted risk"), note, columns=2
        )
        chart = figure.chart(
            taken,
            say("Share of events found"),
            "",
            (0, 1),
            (0, 1),
            "percent",
            "percent",
            height=140,
        )
        chart.diagonal()
        self._each_sample(chart, lambda own: own.gains)
        chart = figure.chart(taken, say("Lift"), "", (0, 1.02), (0, None), "percent", height=140)
        x, y = (
            [d.cumulative_rows for d in self.r.deciles],
            [d.cumulative_lift for d in self.r.deciles],
        )
        chart.rule(y=1)
        chart.line(x, y)
        chart.points(x, y)
        return figure


def has_both_outcomes_held_out(r: Results) -> bool:
    return is_known(r.evaluation[headline_of(r).sample].metrics["auc"].value)


def performance_figures(r: Results, say: Words) -> dict[str, Figure | None]:
    charts = _Charts(r, r.curves, say) if r.curves and has_both_outcomes_held_out(r) else None
    return {
        "discrimination": charts.discrimination() if charts else None,
        "calibration": charts.calibration() if charts else None,
        "thresholds": charts.thresholds() if charts else None,
        "gains": charts.gains() if charts else None,
    }
