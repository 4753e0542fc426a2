"""The models side by side."""

from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup

from logitreport.document.charts import Figure
from logitreport.document.language import sentences
from logitreport.document.numbers import fixed, interval, p_value, whole
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.comparison.result import Contender
from logitreport.sections.curves import round_ceiling
from logitreport.sections.evaluation.result import is_miscalibrated
from logitreport.sections.exhibits import calibration_chart, roc_chart, weighted_note
from logitreport.sections.results import Results
from logitreport.sections.section import Section
from logitreport.text import to_translate

OWN_NAMES = {
    "full": to_translate("Full model"),
    "selected": to_translate("Selected model"),
    "final": to_translate("Final model"),
}


def _shown(r: Results) -> dict[str, Contender]:
    """Each of our own models once, and every rival, those that repeat one of ours last."""
    distinct = {name: own for name, own in r.comparison.items() if not own.same_as}
    return distinct | {n: own for n, own in r.comparison.items() if n not in OWN_NAMES}


def _name(name: str, say: Words) -> str:
    return say(OWN_NAMES[name]) if name in OWN_NAMES else name


def _made_of(contender: Contender, say: Words) -> Markup:
    if contender.higher == "safer":
        return say("the column %(name)s, higher being safer", name=contender.score)
    if contender.score:
        return say("the column %(name)s", name=contender.score)
    if contender.estimator == "smooth":
        return say("smooth curves, with effective parameters")
    return say.terms(contender.terms or [], 8)


def _fit(r: Results, say: Words) -> Table:
    models = _shown(r)
    nested = any(own.lr_test for own in models.values())
    note = sentences(
        say("Lower AIC and BIC are better.")
        if any(own.estimator == "smooth" for own in models.values())
        else say("Lower AIC and BIC are better; both use maximum likelihood."),
        nested
        and say(
            "The likelihood-ratio test is against the final model, where one contains the other."
        ),
    )
    table = Table("comparison_fit", say("Fit to the training rows"), note)
    table.head(
        say("Model"),
        say("Terms"),
        say("Parameters"),
        "AIC",
        "BIC",
        *["χ²", say("df"), "p"] * nested,
    )
    for name, own in models.items():
        table.row(_name(name, say), _made_of(own, say), style="strong" * (name == "final"))
        table.add(whole(own.parameters), fixed(own.aic, 1), fixed(own.bic, 1))
        if test := own.lr_test:
            table.add(fixed(test.statistic), whole(test.df), p_value(test.p))
    return table


def _performance(key: str, sample: str, note: str, r: Results, say: Words) -> Table:
    table = Table(
        key, say("Performance of each model: %(sample)s", sample=say.samples[sample]), note
    )
    calibration = () if r.classes else ("calibration_intercept", "calibration_slope")
    if calibration:
        table.over(("", 4), (say("Calibration"), 2), ("", 7))
    table.head(say("Model"), say("AUC"), say("Difference"), say.ci())
    table.head(*[say("Intercept"), say("Slope")] * bool(calibration))
    table.head(say("Brier"), say("Accuracy"), say("F1"))
    cells = () if r.classes else ("tp", "fn", "fp", "tn")
    table.head(*(cell.upper() for cell in cells))
    metrics = "brier", "accuracy", "macro_f1" if r.classes else "f1"
    for name, own in _shown(r).items():
        if (x := own.samples.get(sample)) is None:
            continue
        table.row(
            _name(name, say), fixed(x.metrics["auc"].value, 3), style="strong" * (name == "final")
        )
        if gap := own.test_auc_difference if sample == "test" else own.auc_difference:
            table.add(fixed(gap.value, 3, True), interval(gap.low, gap.high, "fixed", 3))
        else:
            table.add("", "")
        table.add(*(fixed(x.metrics[metric].value) for metric in calibration))
        table.add(*(fixed(x.metrics[metric].value, 3) for metric in metrics))
        table.add(*(whole(getattr(x.confusion_counts, cell, None)) for cell in cells))
    return table


def _held_out(r: Results, say: Words) -> Table:
    note = sentences(
        say(
            "The AUC and F1 are means over the classes. The difference is from the final model, "
            "by DeLong’s paired test."
        )
        if r.classes
        else say(
            "The difference is from the final model, by DeLong’s paired test. TP, FN, FP and TN "
            "are true and false positives and negatives, each model under the same threshold "
            "rule."
        ),
        any(own.ranks_only for own in r.comparison.values())
        and say("A score that is not a probability is judged by its ranking alone."),
        weighted_note(r.data.weights, say),
    )
    return _performance("comparison", r.comparison["final"].judged_on, note, r, say)


def _on_test_rows(r: Results, say: Words) -> Table | None:
    tested = "test" in r.comparison["final"].samples
    return _performance("comparison_test", "test", "", r, say) if tested else None


def _figures(r: Results, say: Words) -> dict[str, Figure | None]:
    if r.classes:
        return {"comparison": None}
    sample = say.samples[r.comparison["final"].judged_on]
    figure = Figure(say("ROC and calibration curves: %(sample)s", sample=sample), columns=2)
    chart = roc_chart(figure, say)
    curves = [own.calibration for own in _shown(r).values() if own.calibration]
    top = round_ceiling(max(float(line.x.max(initial=0)) for line in curves))
    reach = round_ceiling(max(top, *(float(line.y.max(initial=0)) for line in curves)))
    beside = calibration_chart(figure, say, top, reach)
    beside.diagonal(top)
    for series, (name, own) in enumerate(_shown(r).items()):
        assert own.roc is not None
        chart.line(own.roc.x, own.roc.y, series, _name(name, say))
        if own.calibration:
            beside.line(own.calibration.x, own.calibration.y, series, _name(name, say))
    return {"comparison": figure}


@dataclass(frozen=True)
class ClearDifference:
    name: str
    better: bool  # than the final model
    gap: float


@dataclass(frozen=True)
class Miscalibrated:
    name: str
    predicted: float
    observed: float
    slope: float


def _miscalibrated(r: Results, say: Words) -> Iterator[Miscalibrated]:
    """Rivals only, since the final model has a finding of its own."""
    for name, own in _shown(r).items():
        metrics = own.samples[own.judged_on].metrics
        if name not in OWN_NAMES and own.calibration and is_miscalibrated(metrics, r.model.level):
            rate, slope = metrics["prevalence"].value, metrics["calibration_slope"].value
            yield Miscalibrated(_name(name, say), own.mean_risk, rate, slope)


@dataclass(frozen=True)
class Facts:
    on_validation_rows: bool
    differences: list[ClearDifference]
    miscalibrated: list[Miscalibrated]


def _facts(r: Results, say: Words) -> Facts:
    gaps = {name: own.auc_difference for name, own in _shown(r).items()}
    return Facts(
        r.comparison["final"].judged_on == "validation",
        [
            ClearDifference(_name(name, say), gap.value > 0, abs(gap.value))
            for name, gap in gaps.items()
            if gap is not None and gap.p < 1 - r.model.level
        ],
        list(_miscalibrated(r, say)),
    )


SECTION = Section(
    "comparison",
    {"comparison_fit": _fit, "comparison": _held_out, "comparison_test": _on_test_rows},
    _figures,
    _facts,
    applies=lambda r: len(_shown(r)) > 1,
)
