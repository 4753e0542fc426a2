"""What page one says: which predictors matter, and by how much."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from markupsafe import Markup

from logitreport.document.language import joined
from logitreport.document.numbers import (
    Number,
    amount,
    fixed,
    is_known,
    natural_frequencies,
    percent,
    ratio,
    ratio_interval,
    with_interval,
)
from logitreport.document.tables import Row, Table
from logitreport.document.words import Words
from logitreport.sections.classes.views import class_views
from logitreport.sections.exhibits import Absolute, Tile
from logitreport.sections.model.odds_ratio_exhibits import is_switch, mark_of, named_comparison
from logitreport.sections.model.odds_ratios import OddsRatio, RatioRow
from logitreport.sections.results import Results
from logitreport.sections.scorecard.page import leading_characteristics
from logitreport.sections.section import Section
from logitreport.sections.summary.exposure import Answer, answer, class_effect_table, effect_table
from logitreport.sections.summary.result import Risks, Shape, is_well_seen
from logitreport.stats.metrics.scored import Metric

MOST_EFFECTS, MOST_EFFECTS_IF_CROWDED, CROWDING_FINDINGS = 5, 3, 5
MOST_STRATA_LISTED, MOST_CLASSES_LISTED = 3, 2
MOST_NAMED, MOST_IN_THE_ANSWER = 4, 3
TILES = {
    "binary": ("auc", "calibration_slope"),
    "nominal": ("accuracy", "auc", "macro_f1"),
    "ordinal": ("accuracy", "concordance", "weighted_kappa"),
}
Form = Literal[
    "unknown", "within", "curve", "line", "levels", "switch", "step", "doubling", "against"
]


@dataclass(frozen=True)
class Effect:
    """One predictor's association, in the form of sentence that suits it."""

    name: str
    form: Form
    strongest: RatioRow | None = None
    listed: list[RatioRow] = field(default_factory=list)
    among: int | None = None  # how many comparisons there are, if not all are given
    p: float | None = None  # over all of them, or of the one interaction
    shape: Shape | None = None
    event: str = ""  # whose odds they are
    of_class: str = ""


def _single_form(r: Results, name: str, row: RatioRow) -> Form:
    if row.kind != "step":
        return "doubling" if row.kind == "doubling" else "against"
    return "switch" if is_switch(r, name, row) else "step"


def _ratio(row: RatioRow) -> OddsRatio:
    assert row.adjusted is not None
    return row.adjusted


def _within_partners(r: Results, name: str, rows: list[RatioRow], strongest: RatioRow) -> Effect:
    """The strongest comparison at each value of the partners, or at the two extremes."""
    alike = [row for row in rows if row.value == strongest.value]
    crossed = [r.model.term_tests[term].p for term in r.odds_ratios[name].interactions]
    p = crossed[0] if len(crossed) == 1 else None
    if len(alike) <= MOST_STRATA_LISTED:
        return Effect(name, "within", strongest, listed=alike, p=p)
    lowest = min(alike, key=lambda row: _ratio(row).value)
    highest = max(alike, key=lambda row: _ratio(row).value)
    return Effect(name, "within", strongest, listed=[lowest, highest], among=len(alike), p=p)


def _effect(r: Results, name: str) -> Effect:
    predictor = r.odds_ratios[name]
    rows = [row for row in predictor.rows if not row.absent and is_well_seen(row)]
    if not (rows := [row for row in rows if mark_of(row.adjusted)]):
        return Effect(name, "unknown")
    strongest = min(rows, key=lambda row: _ratio(row).p)
    if strongest.within:
        return _within_partners(r, name, rows, strongest)
    if strongest.kind == "between" and len(rows) > 1:
        form: Form = "line" if name in r.highlights.straight else "curve"
        return Effect(
            name, form, strongest, [rows[0], rows[-1]], shape=r.highlights.shapes.get(name)
        )
    if strongest.kind == "level" and len(rows) in (2, 3):
        return Effect(name, "levels", strongest, rows)
    return Effect(
        name,
        _single_form(r, name, strongest),
        strongest,
        among=len(rows) if len(rows) > 1 else None,
        p=predictor.test.p if predictor.test else None,
    )


def _effects(r: Results, name: str, say: Words) -> list[Effect]:
    """The one, or a nominal model's for each class, the clearest first."""
    found = [
        replace(_effect(view, name), event=words.event(), of_class=of_class)
        for of_class, (view, words) in class_views(r, say, of_odds=True).items()
    ]
    return sorted(found, key=lambda own: _ratio(own.strongest).p if own.strongest else np.inf)


def metric_tile(name: str, metric: Metric, write: Callable[[float], Number], say: Words) -> Tile:
    known = is_known(metric.low)
    detail = say.between(write(metric.low), write(metric.high)) if known else say("undefined")
    return Tile(say.metrics[name], write(metric.value), detail)


def _leading(r: Results) -> list[str]:
    crowded = len({finding.code for finding in r.findings}) >= CROWDING_FINDINGS
    crowded |= r.model.kind == "nominal"
    return r.highlights.leaders[: MOST_EFFECTS_IF_CROWDED if crowded else MOST_EFFECTS]


def _main_effects(r: Results, say: Words) -> Table | None:
    if r.exposure or r.importance:
        return None
    table = Table("main_effects", say("The clearest associations"), whole=MOST_EFFECTS * 4)
    table.head(say("Predictor"), say("Odds ratio (%(ci)s)", ci=say.ci()))
    if r.model.kind == "nominal":
        table.note = say("Each class is set against “%(base)s”.", base=r.data.outcome.names[0])
    values = table.as_values = Table("main_effects", table.caption)
    values.head(say("Predictor"), say("OR"), say.ci())
    nominal = r.model.kind == "nominal"
    for effect in (
        own for name in _leading(r) for own in _effects(r, name, say)[:MOST_CLASSES_LISTED]
    ):
        listed = [] if nominal else effect.listed
        for row in listed or filter(None, [effect.strongest]):
            text, odds = named_comparison(r, effect.name, row, say), _ratio(row)
            text = joined(effect.of_class, text, between=": ")
            value = ratio(odds.value, odds.low, odds.high)
            table.rows.append(
                Row([text, with_interval(value, odds.low, odds.high)], mark=mark_of(odds))
            )
            values.row(text, value, ratio_interval(odds.low, odds.high))
    return table if table.rows else None


def _names(names: list[str], say: Words) -> Markup | None:
    """A few by name, and more only by their number."""
    if len(names) > MOST_NAMED:
        return say("%(count)s other predictors", count=len(names))
    return say.terms(names) if names else None


def _values_of(r: Results, risks: Risks, say: Words) -> list[str]:
    unit = r.data.variables[risks.name].unit
    return [
        say("“%(name)s”", name=own) if isinstance(own, str) else amount(own, unit)
        for own in risks.values
    ]


def _absolute(r: Results, say: Words) -> Absolute | None:
    if (leading := r.highlights.leading) is None:
        return None
    values = _values_of(r, leading, say)
    return Absolute(leading.name, values, *natural_frequencies(leading.risks), leading.of_class)


def _drivers(r: Results, say: Words) -> Table | None:
    note = say(
        "Each risk is the mean prediction with every row given that value. Only the values in the "
        "table of odds ratios are searched."
    )
    table = Table("drivers", say("What drives the predictions"), note)
    table.over(("", 1), (say("Lowest"), 2), (say("Highest"), 2))
    table.head(say("Predictor"), *[say("Risk"), say("Where it is")] * 2)
    for own in r.highlights.drivers:
        table.row(say.label(own.name))
        for risk, value in sorted(zip(own.risks, _values_of(r, own, say), strict=True)):
            table.add(percent(risk), value)
    return table if table.rows else None


@dataclass(frozen=True)
class Facts:
    held_out: bool  # so that only some rows built the model
    few_terms: bool  # enough to name
    tested: bool  # some predictor has a test
    several: bool
    clearest: list[str]  # for the answer
    absolute: Absolute | None
    effects: dict[str, Effect]  # of every clear predictor, the clearest first
    worded: list[str]  # those that a row of the table doesn't explain
    also_clear: Markup | None
    reversed: list[str]  # among those, by adjustment
    unclear: Markup | None
    absent: list[str]  # whose being missing or coded goes with the outcome
    tiles: list[Tile]
    chosen_threshold: bool
    auc: float
    by_guessing: float  # the accuracy of always predicting the commonest class
    no_warning: bool
    has_signal: bool
    pairs: int  # in a smooth model
    exposure: Answer | None


def _facts(r: Results, say: Words) -> Facts:
    alpha, ratios = 1 - r.model.level, r.odds_ratios
    clear, leading = r.highlights.clear, _leading(r)
    tested = [name for name, own in ratios.items() if own.test and is_known(own.test.p)]
    effects = {name: _effects(r, name, say)[0] for name in clear}
    rest = [name for name in clear if name not in leading]
    flips = [name for name in clear if any(row.reversed for row in ratios[name].rows)]
    special = [
        n
        for n in leading
        if n in effects and (effects[n].form in ("unknown", "within", "curve") or n in flips)
    ]
    metrics = r.evaluation[r.headline.sample].metrics if r.headline else {}
    chosen = r.highlights.chosen_threshold
    tiles = [metric_tile(n, metrics[n], fixed, say) for n in TILES[r.model.kind] if metrics]
    for name in ("sensitivity", "specificity") if chosen else ():
        tiles.append(metric_tile(name, metrics[name], lambda value: percent(value, 0), say))
    if r.scorecard and r.headline:
        own = r.scorecard.samples[r.headline.sample]
        gini = replace(metric_tile("auc", own.gini, fixed, say), name=say("Gini"))
        tiles = [gini, Tile("KS", fixed(own.ks), say.metrics["ks"]), tiles[1]]
    return Facts(
        held_out=len(r.data.samples) > 1,
        few_terms=len(r.model.terms) <= MOST_NAMED + 1,
        tested=bool(tested),
        several=len(tested) > 1,
        clearest=leading[:MOST_IN_THE_ANSWER],
        absolute=_absolute(r, say),
        effects=effects,
        worded=list(dict.fromkeys([*leading[:1], *special])),
        also_clear=_names(rest, say),
        reversed=[name for name in rest if name in flips],
        unclear=_names([name for name in tested if name not in clear], say) if clear else None,
        absent=[n for n, own in ratios.items() if own.absence_test and own.absence_test.p < alpha],
        tiles=tiles,
        chosen_threshold=chosen,
        auc=metrics["auc"].value if metrics else np.nan,
        by_guessing=metrics["no_information_rate"].value if metrics else np.nan,
        no_warning=all(finding.severity != "warning" for finding in r.findings)
        and not (r.exposure and r.exposure.bent),
        has_signal=all(finding.code != "no_signal" for finding in r.findings),
        pairs=sum(own.pair for own in r.importance.values()),
        exposure=answer(r, say) if r.exposure else None,
    )


SECTION = Section(
    "summary",
    {
        "main_effects": _main_effects,
        "exposure_effects": effect_table,
        "class_effects": class_effect_table,
        "drivers": _drivers,
        "leading_characteristics": leading_characteristics,
    },
    facts=_facts,
)
