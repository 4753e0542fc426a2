"""A validation's tables and figures of performance, some of them an analysis's own."""

from dataclasses import replace
from typing import cast

from logitreport.document.charts import Figure
from logitreport.document.language import sentences
from logitreport.document.numbers import Number, exact, fixed, interval, percent, whole
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.evaluation import page as evaluation
from logitreport.sections.evaluation.charts import performance_figures
from logitreport.sections.exhibits import metric_cells, roc_chart, size_cell, weighted_note
from logitreport.sections.external.calibration import as_points
from logitreport.sections.external.result import ValidationResults
from logitreport.sections.external.study import EXTERNAL
from logitreport.sections.results import Results
from logitreport.sections.study.performance import Performance
from logitreport.text import to_translate

UPDATES = {
    "intercept": to_translate("New intercept"),
    "recalibrated": to_translate("New intercept and slope"),
    "refitted": to_translate("Every coefficient refitted"),
}
REASONS = {
    "missing": to_translate("%(name)s missing"),
    "unknown": to_translate("an unknown value of %(name)s"),
    "out_of_range": to_translate("%(name)s out of range"),
    "other": to_translate("Another reason, such as a code or a segment that the model lacks"),
}


def as_analysis(r: ValidationResults) -> Results:
    """For an analysis's exhibits that read only the fields that the two have in common."""
    return cast(Results, r)


def of_probabilities(
    key: str, caption: str | None, r: ValidationResults, say: Words
) -> Table | None:
    """One of an analysis's tables, under a caption that speaks of no held-out rows."""
    table = None if r.given.ranks_only else evaluation.SECTION.tables[key](as_analysis(r), say)
    return replace(table, caption=say(caption)) if table and caption else table


def ranking_table(r: ValidationResults, say: Words) -> Table | None:
    if not r.given.ranks_only:
        return None
    table = Table(
        "ranking", say("How well the score ranks"), weighted_note(r.data.weights, say) or ""
    )
    table.head(say("Group"), say("Events / n"), say("AUC"), say.ci())
    table.head(say.metrics["average_precision"], say.metrics["ks"])

    def row(name: str, own: Performance, style: str) -> None:
        table.row(name, size_cell(own), *metric_cells(own.metrics, ["auc"]), style=style)
        table.add(*(fixed(own.metrics[metric].value) for metric in ("average_precision", "ks")))

    row(say("Overall"), r.evaluation[EXTERNAL], "strong")
    for name, groups in r.subgroups.items():
        table.row(say.label(name), style="group")
        for level, own in groups.items():
            row(level, own, "indent")
    return table


def risk_table(r: ValidationResults, say: Words) -> Table:
    risks, weighted = r.calibration, r.data.weights == "sampling"
    weighted |= r.appendix.settings["outcome"]["population_rate"] is not None
    note = sentences(
        say(
            "Groups are tenths of the rows, from the lowest risk. Equal predictions stay together."
        ),
        any(group.clearly_off for group in r.risk_groups)
        and say("In bold groups, the observed rate is clearly not the predicted one."),
        weighted_note("sampling" if weighted else None, say),
    )
    caption = (
        say("Observed against expected, by risk group") if risks else say("Observed rate by score")
    )
    table, counted = (
        Table("risk_groups", caption, note, folded=False, whole=12),
        bool(risks) and not weighted,
    )
    table.head(
        say("Group"), say("From"), say("To"), "n", say("Events"), *[say("Expected")] * counted
    )
    table.head(*[say("Mean risk")] * bool(risks), say("Observed rate"), say.ci())
    for number, own in enumerate(r.risk_groups, 1):
        ends = ((percent if risks else exact)(end) for end in (own.lowest, own.highest))
        table.row(
            str(number), *ends, whole(own.n), whole(own.events), style="strong" * own.clearly_off
        )
        table.add(*[fixed(own.n * own.predicted, 1)] * counted)
        table.add(*[percent(own.predicted)] * bool(risks), percent(own.observed))
        table.add(interval(own.low, own.high, "percent"))
    if risks:
        table.row(say("Overall"), "", "", whole(r.data.n), whole(r.data.events))
        table.add(*[fixed(r.data.n * risks.predicted, 1)] * counted)
        table.add(percent(risks.predicted), percent(risks.observed), "")
    return table


def updating_table(r: ValidationResults, say: Words) -> Table | None:
    if (updating := r.updating) is None:
        return None
    note = sentences(
        say(
            "New log-odds are the intercept plus the slope times the given log-odds, fitted to "
            "all rows. The other columns are from %(folds)s-fold cross-validation, with the AUC "
            "within folds. The gain is the fall in log loss, and its interval is approximate.",
            folds=updating.folds,
        ),
        updating.best and say("The simplest update that no other clearly beats is in bold."),
    )
    table = Table("updating", say("What updating the model would gain"), note)
    table.head(say("Model"), say("Intercept"), say("Slope"))
    table.head(say("AUC"), say("Brier"), say.metrics["log_loss"], say("Gain"), say.ci())
    shown = "auc", "brier", "log_loss"
    table.row(say("As given"), fixed(0.0, 3), fixed(1.0, 3))
    table.add(*(fixed(updating.unchanged[metric], 3) for metric in shown), "", "")
    for name, text in say.each(UPDATES).items():
        if own := getattr(updating, name):
            line = (
                "" if value is None else fixed(value, 3) for value in (own.intercept, own.slope)
            )
            table.row(text, *line, style="strong" * (name == updating.best))
            table.add(*(fixed(own.metrics[metric], 3) for metric in shown))
            table.add(
                fixed(own.gain.value, 3, True), interval(own.gain.low, own.gain.high, "fixed", 3)
            )
    return table


def unscored_table(r: ValidationResults, say: Words) -> Table | None:
    if not r.data.account.rows_unscored:  # missing values are in the account of the rows
        return None
    note = say("A row may have more than one reason.")
    table = Table("unscored", say("Why the model could not score some rows"), note)
    table.head(say("Reason"), say("Rows"))
    for own in r.given.unscored:
        table.row(say(REASONS[own.reason], name=say.label(own.column or "")), whole(own.rows))
    return table


def novelty_table(r: ValidationResults, say: Words) -> Table | None:
    shown = {n: own for n, own in r.given.novelty.items() if own.beyond_share or own.missing_share}
    if not shown:
        return None
    note = say(
        "Below and above count the rows used that lie outside the training range. Bold rows have "
        "more of those, or more blanks, than chance would give."
    )
    table = Table("novelty", say("Scored rows with a blank, or beyond the training range"), note)
    table.head(say("Predictor"), say("Training range"), say("Below"), say("Above"))
    table.head(say("Missing here"), say("Missing when saved"))
    for name, own in shown.items():
        table.row(say.label(name), style="strong" * (own.beyond_chance or own.more_missing))
        if own.low is None or own.high is None:
            table.add("", "", "")
        else:
            table.add(say("%(low)s to %(high)s", low=exact(own.low, 4), high=exact(own.high, 4)))
            table.add(whole(own.below), whole(own.above))
        table.add(percent(own.missing_share), percent(own.missing_share_before))
    return table


def equation_table(r: ValidationResults, say: Words) -> Table | None:
    if r.given.smooth or not r.given.coefficients:  # a curve's columns can't be read one by one
        return None
    table = Table("equation", say("The coefficients, as given"), flush=True)
    table.head(say("Term"), say("Coefficient"))
    for name, value in r.given.coefficients.items():
        table.row(say.named(name), Number(exact(value, 8), value))
    if offset := r.appendix.settings["offset"]:
        table.row(say.label(offset), whole(1))
    return table


def _ranking_figure(r: ValidationResults, say: Words) -> Figure:
    figure = Figure(say("ROC curve, and the observed rate in each group of the score"), columns=2)
    roc_chart(figure, say).line(r.roc.x, r.roc.y)
    places, points = range(1, len(r.risk_groups) + 1), as_points(r.risk_groups)
    chart = figure.chart(
        say("Group, from the lowest risk"),
        say("Observed rate"),
        "",
        (0.5, len(places) + 0.5),
        (0, None),
        "whole",
        "percent",
    )
    chart.ranges(places, points.low, points.high, weight=0.6)
    chart.points(places, points.y)
    return figure


def validation_figures(r: ValidationResults, say: Words) -> dict[str, Figure | None]:
    if r.given.ranks_only:
        return {"discrimination": _ranking_figure(r, say), "calibration": None, "thresholds": None}
    figures = performance_figures(as_analysis(r), say)
    if calibration := figures["calibration"]:
        calibration.note = say(
            "Left: a well-calibrated model follows the diagonal, and one below it predicts too "
            "much. Points are the risk groups, and the bars show how the risks are spread. Right: "
            "the threshold is dashed."
        )
    if thresholds := figures["thresholds"]:
        thresholds.caption = say("Metrics against the threshold, and the decision curve")
    return figures
