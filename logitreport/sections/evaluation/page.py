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
    out_of,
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
from logitreport.sections.exhibits import (
    CLASSIFICATION,
    DISCRIMINATION,
    head_of_metrics,
    metric_cells,
    weighted_note,
)
from logitreport.sections.results import Results, threshold_of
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
    table = Table(key, say(caption), note)
    _head_of_samples(table, r, say("Metric"), (say("Value"), say.ci()), say)
    groups = {
        "auc": say("At any threshold"),
        next(name for name in names if name in ("accuracy", "sensitivity")): say(
            "At the threshold %(value)s", value=exact(threshold_of(r).value, 3)
        ),
    }
    for name in names:
        if name in groups:
            table.row(groups[name], style="group strong")
        table.row(say.metrics[name], style="indent")
        for m in (own[name] for own in samples):
            table.add(p_value(m.value) if name in P_VALUES else fixed(m.value, 3))
            table.add(interval(m.low, m.high, "fixed", 3) if is_known(m.low) else "")
    return table


def _deciles(r: Results, say: Words) -> Table | None:
    if not has_both_outcomes_held_out(r):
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
    key: str, caption: str, metrics: Sequence[str], r: Results, say: Words
) -> Table | None:
    if not r.subgroups:
        return None
    note = say("Small groups have wide intervals; a dash means undefined.")
    table = Table(key, say(caption), sentences(note, weighted_note(r.data.weights, say)))
    head_of_metrics(table, say("Group"), metrics, say)
    for name, groups in r.subgroups.items():
        table.row(say.label(name), style="group")
        for level, x in groups.items():
            table.row(
                level, out_of(x.events, x.n), *metric_cells(x.metrics, metrics), style="indent"
            )
    return table


SECTION = Section(
    "evaluation",
    {
        "confusion": _confusion,
        "main_performance": partial(
            _performance,
            "main_performance",
            to_translate("Performance on held-out and training rows"),
            MAIN_METRICS,
        ),
        "performance": partial(
            _performance, "performance", to_translate("Every measure of performance"), list(METRICS)
        ),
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
    performance_figures,
)
