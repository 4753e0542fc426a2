"""The rebalancing methods side by side, and what they show."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from markupsafe import Markup

from logitreport.document.charts import Figure
from logitreport.document.language import sentences
from logitreport.document.numbers import Number, fixed, is_known, percent, significant, whole
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.evaluation.charts import has_both_outcomes_held_out
from logitreport.sections.evaluation.result import SOUND_INTERCEPT
from logitreport.sections.exhibits import calibration_chart, roc_chart, weighted_note
from logitreport.sections.rebalancing.result import Rebalanced
from logitreport.sections.results import Results, headline_of
from logitreport.sections.section import Section
from logitreport.sections.study.performance import Performance
from logitreport.stats.metrics.scored import Difference
from logitreport.text import to_translate

NAMES = {
    "none": to_translate("None"),
    "threshold": to_translate("Moved threshold"),
    "weights": to_translate("Class weights"),
    "oversample": to_translate("Over\u00adsampling"),
    "undersample": to_translate("Under\u00adsampling"),
    "smote": "SMOTE",
    "rose": "ROSE",
}
CELLS = {
    "tp": to_translate("True positives"),
    "fn": to_translate("False negatives"),
    "fp": to_translate("False positives"),
    "tn": to_translate("True negatives"),
}
ENDS = {
    "value": to_translate("AUC difference"),
    "low": to_translate("Its lower limit"),
    "high": to_translate("Its upper limit"),
}


def _fits(r: Results) -> dict[str, Rebalanced]:
    """Moving the threshold fits nothing new."""
    return {name: own for name, own in r.rebalancing.items() if name != "threshold"}


def _methods(r: Results, say: Words) -> Table:
    sample, methods = headline_of(r).sample, list(r.rebalancing.values())
    held = [own.samples[sample] for own in methods]
    note = say(
        "Thresholds other than 0.5 were tuned without the rows scored here. The AUC difference is "
        "paired with no rebalancing."
    )
    caption = say("Rebalancing methods compared: %(sample)s", sample=say.samples[sample])
    table = Table(
        "rebalancing", caption, sentences(note, weighted_note(r.data.weights, say)), flush=True
    )
    table.head("", *(say(NAMES[name]) for name in r.rebalancing))

    def row(text: str, cells: Iterable[str]) -> None:
        table.row(text, *cells, style="indent")

    def metric_rows(results: list[Performance], *names: str) -> None:
        for name in names:
            row(say.metrics[name], (fixed(own.metrics[name].value, 3) for own in results))

    table.row(say("Fitting rows"), style="group strong")
    row(say("Events"), (whole(own.events) for own in methods))
    row(say("Non-events"), (whole(own.non_events) for own in methods))
    if r.data.weights == "sampling":
        row(say("Weighted share of events"), (percent(own.event_share) for own in methods))
    table.row(say("Classification"), style="group strong")
    row(say("Threshold"), (significant(own.threshold) for own in methods))
    for cell, text in say.each(CELLS).items():
        row(text, (whole(getattr(own.confusion_counts, cell)) for own in held))
    metric_rows(held, "sensitivity", "specificity", "precision", "f1", "accuracy")
    table.row(say("At any threshold"), style="group strong")
    metric_rows(held, "auc")
    for end, text in say.each(ENDS).items():
        gaps = (own.auc_difference for own in methods)
        row(text, (fixed(getattr(gap, end), 3, True) if gap else "" for gap in gaps))
    metric_rows(held, "brier", "calibration_intercept", "calibration_slope")
    table.row(say("At each method’s own Youden threshold"), style="group strong")
    row(say("Threshold"), (significant(own.youden.value) for own in methods))
    metric_rows([own.youden.samples[sample] for own in methods], "sensitivity", "specificity")
    return table


def _coefficients(r: Results, say: Words) -> Table:
    note, fits = (
        say("Rebalancing mostly moves the intercept, which is what moving the threshold does."),
        _fits(r),
    )
    table = Table(
        "rebalanced_coefficients",
        say("Coefficients with and without rebalancing"),
        note,
        folded=True,
    )
    table.head(say("Coefficient"), *(say(NAMES[name]) for name in fits))
    for name in fits["none"].coefficients:
        table.row(
            say.named(name), *(significant(own.coefficients.get(name)) for own in fits.values())
        )
    return table


def _figures(r: Results, say: Words) -> dict[str, Figure]:
    figure = Figure(
        say("ROC and calibration curves with and without rebalancing"),
        say(
            "ROC curves that lie on top of each other rank rows equally well. A calibration curve "
            "below the diagonal predicts too much risk."
        ),
        columns=2,
    )
    roc, calibration = roc_chart(figure, say), calibration_chart(figure, say)
    calibration.diagonal()
    for series, (name, own) in enumerate(_fits(r).items()):
        roc.line(own.roc.x, own.roc.y, series, say(NAMES[name]))
        calibration.line(own.calibration.x, own.calibration.y, series, say(NAMES[name]))
    return {"rebalancing": figure}


@dataclass(frozen=True)
class Gain:
    method: Markup
    difference: Difference


@dataclass(frozen=True)
class Conclusion:
    """Each span runs over the methods."""

    gains: list[Gain]
    auc_span: str
    inflation_span: str
    plain_inflation: float
    intercept_span: str | None
    no_longer_probabilities: bool


def _span(values: list[float], write: Callable[[float], Number], say: Words) -> str:
    low, high = write(min(values)), write(max(values))
    return low if low == high else say("%(low)s to %(high)s", low=low, high=high)


def _conclusion(r: Results, say: Words) -> Conclusion | None:
    if not has_both_outcomes_held_out(r):
        return None
    refits = {
        n: (own, own.auc_difference) for n, own in r.rebalancing.items() if own.auc_difference
    }
    metrics = (own.samples[headline_of(r).sample].metrics for own, _ in refits.values())
    intercepts = list(filter(is_known, (own["calibration_intercept"].value for own in metrics)))
    return Conclusion(
        gains=[
            Gain(say(NAMES[name]), gap) for name, (own, gap) in refits.items() if own.ranks_better
        ],
        auc_span=_span([gap.value for _, gap in refits.values()], lambda v: fixed(v, 3, True), say),
        inflation_span=_span(
            [own.risk_inflation for own, _ in refits.values()], lambda v: fixed(v, 1), say
        ),
        plain_inflation=r.rebalancing["none"].risk_inflation,
        intercept_span=_span(intercepts, fixed, say) if intercepts else None,
        no_longer_probabilities=min(map(abs, intercepts), default=0) > SOUND_INTERCEPT[1],
    )


SECTION = Section(
    "rebalancing",
    {"rebalancing": _methods, "rebalanced_coefficients": _coefficients},
    _figures,
    _conclusion,
    applies=lambda r: bool(r.rebalancing),
)
