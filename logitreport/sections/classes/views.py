"""Exhibits that speak of one event, repeated for each class."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from logitreport.document.charts import Figure
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.classes.result import ClassResults
from logitreport.sections.results import Results

Exhibit = TypeVar("Exhibit", Table, Figure)


def _with_class(r: Results, own: ClassResults) -> Results:
    return replace(
        r,
        odds_ratios=own.odds_ratios or r.odds_ratios,
        exposure=own.exposure,
        marginal_effects=own.marginal_effects,
        scenarios=own.scenarios,
        effects=own.effects,
    )


def class_views(r: Results, say: Words, of_odds: bool = False) -> dict[str, tuple[Results, Words]]:
    """The results and words with each class as the event. Only a nominal model has odds ratios by
    class, and any other report is its own one view."""
    if not r.classes or (of_odds and r.model.kind != "nominal"):
        return {"": (r, say)}
    return {
        name: (_with_class(r, own), say.about(name, of_odds))
        for name, own in list(r.classes.items())[of_odds:]
    }


def for_each_class(
    build: Callable[[Results, Words], Exhibit | None], of_odds: bool = False
) -> Callable[[Results, Words], Exhibit | None]:
    """Later tables have the first one's key, with `_2`, `_3` and so on."""

    def build_each(r: Results, say: Words) -> Exhibit | None:
        built = [own for view in class_views(r, say, of_odds).values() if (own := build(*view))]
        for number, own in enumerate(built[1:], 2):
            if isinstance(own, Table):
                own.key = f"{own.key}_{number}"
        return replace(built[0], siblings=built[1:]) if built else None

    return build_each
