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
CLASS_NAMES = {"threshold": to_translate("Against usual shares")}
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


class _Methods:
    """A table with a column for each method."""

    def __init__(self, r: Results, note: str, say: Words) -> None:
        self.sample, self.methods, self.say = headline_of(r).sample, [*r.rebalancing.values()], say
        self.held = [own.samples[self.sample] for own in self.methods]
        caption = say("Rebalancing methods compared: %(sample)s", sample=say.samples[self.sample])
        note = sentences(note, weighted_note(r.data.weights, say))
        self.table = Table("rebalancing", caption, note, flush=True)
        names = NAMES | (CLASS_NAMES if r.classes else {})
        self.table.head("", *(say(names[name]) for name in r.rebalancing))

    def group(self, text: str) -> None:
        self.table.row(text, style="group strong")

    def row(self, text: str, cells: Iterable[str]) -> None:
        self.table.row(text, *cells, style="indent")

    def metrics(self, *names: str, of: list[Performance] | None = None) -> None:
        for name in names:
            self.row(
                self.say.metrics[name],
                (fixed(own.metrics[name].value, 3) for own in of or self.held),
            )

    def auc(self) -> None:
        self.metrics("auc")
        for end, text in self.say.each(ENDS).items():
            gaps = (own.auc_difference for own in self.methods)
            self.row(text, (fixed(getattr(gap, end), 3, True) if gap else "" for gap in gaps))


def _of_an_event(r: Results, say: Words) -> Table:
    note = say(
        "Thresholds other than 0.5 were tuned without the rows scored here. The AUC difference is "
        "paired with no rebalancing."
    )
    built = _Methods(r, note, say)
    methods, youden = built.methods, [own.youden for own in built.methods if own.youden]
    built.group(say("Fitting rows"))
    built.row(say("Events"), (whole(own.events) for own in methods))
    built.row(say("Non-events"), (whole(own.non_events) for own in methods))
    if r.data.weights == "sampling":
        built.row(say("Weighted share of events"), (percent(own.event_share) for own in methods))
    built.group(say("Classification"))
    built.row(say("Threshold"), (significant(own.threshold) for own in methods))
    for cell, text in say.each(CELLS).items():
        built.row(text, (whole(getattr(own.confusion_counts, cell)) for own in built.held))
    built.metrics("sensitivity", "specificity", "precision", "f1", "accuracy")
    built.group(say("At any threshold"))
    built.auc()
    built.metrics("brier", "calibration_intercept", "calibration_slope")
    built.group(say("At each method’s own Youden threshold"))
    built.row(say("Threshold"), (significant(own.value) for own in youden))
    built.metrics("sensitivity", "specificity", of=[own.samples[built.sample] for own in youden])
    return built.table


def _of_classes(r: Results, say: Words) -> Table:
    built = _Methods(r, say("The AUC difference is paired with no rebalancing."), say)
    built.group(say("Fitting rows"))
    for name in r.classes:
        built.row(name, (whole((own.class_sizes or {})[name]) for own in built.methods))
    built.group(say.metrics["sensitivity"])
    for name in r.classes:
        built.row(
            name, (fixed((own.classes or {})[name]["sensitivity"].value, 3) for own in built.held)
        )
    built.group(say("Classification"))
    built.metrics("macro_sensitivity", "macro_precision", "macro_f1", "accuracy")
    built.group(say("Of the probabilities"))
    built.auc()
    built.metrics("brier", "log_loss")
    return built.table


def _coefficients(r: Results, say: Words) -> Table:
    note = say("Rebalancing mostly moves the intercept, which is what moving the threshold does.")
    note, fits = Markup() if r.classes else note, _fits(r)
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


def _figures(r: Results, say: Words) -> dict[str, Figure | None]:
    if r.classes:
        return {"rebalancing": None}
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
        assert own.roc is not None and own.calibration is not None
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
    metrics = (
        own.samples[headline_of(r).sample].metrics for own, _ in refits.values() if own.youden
    )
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
    {
        "rebalancing": lambda r, say: (_of_classes if r.classes else _of_an_event)(r, say),
        "rebalanced_coefficients": _coefficients,
    },
    _figures,
    _conclusion,
    applies=lambda r: bool(r.rebalancing),
)
