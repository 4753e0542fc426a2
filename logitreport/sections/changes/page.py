"""The table of changes."""

from dataclasses import dataclass

from logitreport.document.numbers import fixed, ratio, whole
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.changes.result import Change
from logitreport.sections.results import Results, headline_of
from logitreport.sections.section import Section


def _table(r: Results, say: Words) -> Table:
    changes = r.changes
    assert changes is not None
    note = say("Rows in bold lie outside the earlier run’s confidence interval.")
    table = Table("changes", say("This run against the earlier one"), note, flush=True)
    table.head("", say("Before"), say("Now"))
    table.row(say("Rows used"), whole(changes.rows_used.before), whole(changes.rows_used.now))
    if not r.classes:
        table.row(say("Events"), whole(changes.events.before), whole(changes.events.now))
    performance = changes.performance if r.shows_performance else {}
    if performance:
        table.row(say("Held-out performance"), style="group")
    for name, x in performance.items():
        table.row(say.metrics[name], fixed(x.before, 3), fixed(x.now, 3), style=_style(x))
    table.row(say("Odds ratios"), style="group")
    for name, x in changes.odds_ratios.items():
        table.row(say.named(name), ratio(x.before), ratio(x.now), style=_style(x))
    return table


def _style(change: Change) -> str:
    return "indent strong" if change.outside_interval else "indent"


@dataclass(frozen=True)
class Facts:
    same_terms: bool
    measured_alike: bool


def _facts(r: Results, _: Words) -> Facts:
    assert r.changes is not None
    return Facts(
        same_terms=not r.changes.terms_added and not r.changes.terms_removed,
        measured_alike=not r.changes.performance
        or r.changes.sample_before == headline_of(r).sample,
    )


SECTION = Section(
    "changes", {"changes": _table}, facts=_facts, applies=lambda r: r.changes is not None
)
