"""How a section declares what it puts on the page."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from logitreport.data.outcome import Outcome
from logitreport.data.rows import Variable
from logitreport.document.charts import Figure
from logitreport.document.content import Content
from logitreport.document.tables import Table
from logitreport.document.words import Event, Subject, Words
from logitreport.plain import to_plain

R = TypeVar("R")  # the results of a kind of report


@dataclass(frozen=True)
class Section(Generic[R]):
    """Its template, `sections/NAME.html`, has its order and its prose.

    A table is listed under its own key. `facts` gives a dataclass of what the prose says, with
    every comparison and choice already made.
    """

    name: str
    tables: Mapping[str, Callable[[R, Words], Table | None]] = field(default_factory=dict)
    figures: Callable[[R, Words], Mapping[str, Figure | None]] = lambda *_: {}
    facts: Callable[[R, Words], object] = lambda *_: None
    applies: Callable[[R], bool] = lambda _: True


def tables_of(sections: Iterable[Section[R]], results: R, say: Words) -> dict[str, Table | None]:
    return {
        key: build(results, say)
        for section in sections
        if section.applies(results)
        for key, build in section.tables.items()
    }


def content_of(sections: Iterable[Section[R]], results: R, say: Words) -> Content:
    shown = [section for section in sections if section.applies(results)]
    return Content(
        tables_of(shown, results, say),
        {key: own for section in shown for key, own in section.figures(results, say).items()},
        {section.name: to_plain(section.facts(results, say), for_page=True) for section in shown},
    )


def subject_of(level: float, variables: Mapping[str, Variable], outcome: Outcome | None) -> Subject:
    labels, units = (
        {n: getattr(v, own) for n, v in variables.items()} for own in ("label", "unit")
    )
    if outcome is None:
        return Subject(level, labels, units)
    labels[outcome.name] = outcome.label
    event = Event(outcome.name, outcome.label, outcome.event, outcome.non_event, outcome.counts)
    if outcome.classes:
        event = replace(event, classes=outcome.classes.names, ordered=outcome.classes.ordered)
    return Subject(level, labels, units, event=event)
