"""The tables of performance."""

from collections.abc import Sequence
from functools import partial
from itertools import product

from logitreport.document.language import joined, listed, sentences
from logitreport.document.numbers import (
    exact,
    fixed,
    interval,
    is_known,
    marked,
    p_value,
    percent,
    whole,
)
from logitreport.document.tables import Table
from logitreport.document.vocabulary import METRICS
from logitreport.document.words import Words
from logitreport.sections.evaluation.charts import (
    has_both_outcomes_held_out,
    performance_figures,
    sample_name,
    sample_order,
)
from logitreport.sections.evaluation.class_exhibits import class_figures, class_table, matrix_table
from logitreport.sections.exhibits import (
    CLASSIFICATION,
    DISCRIMINATION,
    ThreeMetrics,
    head_of_metrics,
    metric_cells,
    metrics_for,
    size_cell,
    weighted_note,
)
from logitreport.sections.results import Results
from logitreport.sections.section import Section
from logitreport.text import to_translate

MAIN_METRICS = (*DISCRIMINATION, "brier", *CLASSIFICATION, "npv")
P_VALUES = ("no_information_p", "mcnemar_p")
REASONS = {
    "one_class": to_translate("the rows hold only one outcome"),
    "no_events": to_translate("there are no events"),
    "no_non_events": to_translate("there are no non-events"),
    "no_predicted_events": to_translate("no event is predicted"),
    "no_predicted_non_events": to_translate("no non-event is predicted"),
    "no_true_positives": to_translate("no event is found"),
    "empty_margin": to_translate("every row is predicted alike, or has the same outcome"),
    "class_never_predicted": to_translate("some class is never predicted"),
    "no_errors": to_translate("there are no errors"),
    "not_independent": to_translate("the test needs independent, unweighted rows"),
    "no_finite_estimate": to_translate("the predictions are constant, or separate the outcomes"),
}


def _head_of_samples(
    table: Table, r: Results, first: str, pair: tuple[str, str], say: Words
) -> None:
    table.over(("", 1), *((sample_name(name, say), 2) for name in sample_order(r)))
    table.head(first, *pair * len(r.evaluation))


def _confusion(r: Results, say: Words) -> Table:
    if r.classes:
        return matrix_table(r, say)
    weighted = r.data.weights == "sampling"
    note = say("Counts are unweighted; percentages are weighted shares of each observed outcome.")
    table = Table("confusion", say("Confusion matrices"), note if weighted else "")
    _head_of_samples(
        table, r, say("Observed"), (say("Predicted event"), say("Predicted non-event")), say
    )
    for is_event, cells in ((True, ("tp", "fn")), (False, ("fp", "tn"))):
        table.row(say.side(is_event))
        for name, cell in product(sample_order(r), cells):
            own = r.evaluation[name]
            share = f" ({percent(getattr(own.confusion_shares, cell), 0)})" if weighted else ""
            table.add(marked(whole(getattr(own.confusion_counts, cell)), share))
    return table


def _performance(key: str, caption: str, names: Sequence[str], r: Results, say: Words) -> Table:
    samples = [r.evaluation[name].metrics for name in sample_order(r)]
    undefined = dict.fromkeys(why for own in samples for name in names if (why := own[name].reason))
    reasons = listed((say(REASONS[reason]) for reason in undefined), "; ")
    note = sentences(
        "cross_validation" in r.evaluation
        and say(
            "Cross-validation’s intervals are approximate. Its AUC and calibration slope compare "
            "rows within each fold."
        ),
        reasons and joined(say("A dash means undefined:"), " ", reasons, "."),
    )
    table = Table(key, caption, note)
    _head_of_samples(table, r, say("Metric"), (say("Value"), say.ci()), say)
    first_called = next(name for name in names if name in ("accuracy", "sensitivity"))
    groups = {"auc": say("Of the probabilities"), first_called: say("Of the likeliest class")}
    if r.threshold is not None:
        called = say("At the threshold %(value)s", value=exact(r.threshold.value, 3))
        groups = {"auc": say("At any threshold"), first_called: called}
    for name in names:
        if name in groups:
            table.row(groups[name], style="group strong")
        table.row(say.metrics[name], style="indent")
        for m in (own[name] for own in samples):
            table.add(p_value(m.value) if name in P_VALUES else fixed(m.value, 3))
            table.add(interval(m.low, m.high, "fixed", 3) if is_known(m.low) else "")
    return table


def _main_performance(r: Results, say: Words) -> Table:
    names: Sequence[str] = list(r.evaluation["train"].metrics) if r.classes else MAIN_METRICS
    if r.headline and r.headline.sample == "external":
        names = ("auc", "observed_expected", *MAIN_METRICS[1:])
    caption = say("Performance on held-out and training rows")
    return _performance("main_performance", caption, names, r, say)


def _every_measure(r: Results, say: Words) -> Table | None:
    if r.classes:  # which have them all in the main table
        return None
    names = [name for name in METRICS if name in r.evaluation[sample_order(r)[0]].metrics]
    return _performance("performance", say("Every measure of performance"), names, r, say)


def _deciles(r: Results, say: Words) -> Table | None:
    if r.classes or not has_both_outcomes_held_out(r):
        return None
    note = sentences(
        len(r.deciles) < 10
        and say("Rows with equal predictions stay together, so there are fewer than ten groups."),
        weighted_note(r.data.weights, say),
    )
    table = Table(
        "deciles",
        say("Held-out rows in tenths of predicted risk, highest first"),
        note,
        folded=True,
    )
    table.over(("", 6), (say("Cumulative"), 2))
    table.head(
        say("Group"),
        "n",
        say("Events"),
        say("Mean risk"),
        say("Observed rate"),
        say("Lift"),
        say("Events found"),
        say("Lift"),
    )
    for number, x in enumerate(r.deciles, 1):
        table.row(str(number), whole(x.n), whole(x.events), percent(x.mean_risk), percent(x.rate))
        table.add(fixed(x.lift), percent(x.cumulative_events), fixed(x.cumulative_lift))
    return table


def _bootstrap(r: Results, say: Words) -> Table | None:
    if r.bootstrap is None:
        return None
    note = say(
        "The whole procedure was repeated on %(draws)s bootstrap samples. Optimism is how much "
        "better each model did on its own sample than on the original rows.",
        draws=whole(r.bootstrap.draws),
    )
    table = Table("bootstrap", say("Performance corrected for optimism"), note)
    table.head(say("Metric"), sample_name("train", say), say("Optimism"), say("Corrected"))
    for name, x in r.bootstrap.metrics.items():
        table.row(
            say.metrics[name], fixed(x.apparent, 3), fixed(x.optimism, 3), fixed(x.corrected, 3)
        )
    return table


def _selection_frequency(r: Results, say: Words) -> Table | None:
    if r.bootstrap is None or all(share == 1 for share in r.bootstrap.selected.values()):
        return None
    caption = say("How often each term was selected in the bootstrap samples")
    table = Table("selection_frequency", caption, say("Terms of the final model are in bold."))
    table.head(say("Term"), say("Selected"))
    for name, share in r.bootstrap.selected.items():
        table.row(say.term(name), percent(share, 0), style="strong" * (name in r.model.terms))
    return table


def _by_subgroup(
    key: str, caption: str, metrics: ThreeMetrics, r: Results, say: Words
) -> Table | None:
    if not r.subgroups:
        return None
    note = say("Small groups have wide intervals; a dash means undefined.")
    table = Table(key, say(caption), sentences(note, weighted_note(r.data.weights, say)))
    metrics = metrics_for(r.data.outcome, metrics)
    head_of_metrics(table, say("Group"), metrics, r.data.outcome, say)
    for name, groups in r.subgroups.items():
        table.row(say.label(name), style="group")
        for level, x in groups.items():
            table.row(level, size_cell(x), *metric_cells(x.metrics, metrics), style="indent")
    return table


SECTION: Section[Results] = Section(
    "evaluation",
    {
        "confusion": _confusion,
        "main_performance": _main_performance,
        "performance": _every_measure,
        "classes": class_table,
        "deciles": _deciles,
        "bootstrap": _bootstrap,
        "selection_frequency": _selection_frequency,
        "subgroups": partial(
            _by_subgroup,
            "subgroups",
            to_translate("Held-out discrimination and calibration in subgroups"),
            DISCRIMINATION,
        ),
        "subgroup_classification": partial(
            _by_subgroup,
            "subgroup_classification",
            to_translate("Held-out classification in subgroups"),
            CLASSIFICATION,
        ),
    },
    lambda r, say: (class_figures if r.classes else performance_figures)(r, say),
)
