"""What page one says of an exposure: its adjusted effect, relative and absolute."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from logitreport.data.cells.numbers import parse_number
from logitreport.document.numbers import (
    amount,
    exact,
    fixed,
    interval,
    is_known,
    natural_frequencies,
    ratio,
    ratio_interval,
    with_bounds,
)
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.exhibits import Absolute, Tile
from logitreport.sections.exposure.cells import (
    exposure_of,
    is_penalised,
    ratio_cell,
    ratio_values,
    reference_cell,
    stated,
)
from logitreport.sections.exposure.result import Compared, Exposure
from logitreport.sections.exposure.risk_table import (
    in_points,
    quoted_risks,
    risk_ratio_cell,
    rounded_up,
)
from logitreport.sections.exposure.risks import Contrast
from logitreport.sections.exposure.side_models import Ratio
from logitreport.sections.exposure.subgroup_table import SubgroupVerdict, subgroup_verdict
from logitreport.sections.results import Results
from logitreport.sections.summary.result import Shape
from logitreport.spec.study_keys import CRUDE_MODEL, FINAL_MODEL_NAME

MOST_COMPARISONS = 6

Verdict = Literal["unknown", "unclear", "higher", "lower", "differs", "curved"]


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    p: float
    compared: Compared  # the first, which is the only one if `ratio` is given
    ratio: Ratio | None
    crude: Ratio | None  # if there are covariates
    reversed: bool  # by adjustment
    trend: float  # the p-value over ordered levels
    covariates: list[str]
    subgroups: SubgroupVerdict
    shape: Shape | None
    absolute: Absolute | None
    tiles: list[Tile]
    e_value: Contrast | None  # of the comparison that the answer quotes, if it is clear
    unlisted: int  # comparisons that page one has no room for


def _comparisons(exposure: Exposure, say: Words) -> list[tuple[str, Ratio, Contrast | None]]:
    """Matched sets have odds ratios alone."""
    if contrasts := quoted_risks(exposure).contrasts:
        return [
            (say("%(value)s vs %(base)s", value=own.value, base=own.against), own.odds_ratio, own)
            for own in contrasts.values()
        ]
    if exposure.bent and exposure.curve:
        base = exact(exposure.curve.reference)
        points = exposure.curve.points
        return [
            (say("%(value)s vs %(base)s", value=exact(own.value), base=base), own, None)
            for own in points
        ]
    if exposure.bent:
        first, *rest = exposure.groups[FINAL_MODEL_NAME].rows
        return [
            (say("%(value)s vs %(base)s", value=own.label, base=first.label), own, None)
            for own in rest
        ]
    final = exposure.models[FINAL_MODEL_NAME]
    return [
        (say.comparison(exposure.column, own), stated(final[own.key], own), None)
        for own in exposure.compared
        if len(exposure.compared) > 1
    ]


def effect_table(r: Results, say: Words) -> Table | None:
    """Two levels have tiles instead."""
    exposure = r.exposure
    if exposure is None or exposure.kind == "binary" or r.model.kind == "nominal":
        return None
    lines = _comparisons(exposure, say)[:MOST_COMPARISONS]
    caption = say("Estimates, with %(level)s confidence intervals", level=say.percent_level())
    table, values = (Table("exposure_effects", caption, numbered=False) for _ in range(2))
    risks = [say("Risk ratio"), say("Risk difference, points")] * bool(exposure.risks)
    table.head(say.with_unit(exposure.column), say("Odds ratio"), *risks)
    values.over(("", 1), *((name, 2) for name in table.header[1:]))
    values.head(table.header[0], *[say("Value"), say.ci()] * (len(table.header) - 1))
    if any(is_penalised(r, odds) for _, odds, _ in lines):
        table.note = say("† With Firth’s penalty.")
    for text, odds, own in lines:
        table.row(text, ratio_cell(r, odds))
        values.row(text, *ratio_values(odds)[:2])
        if own is not None:
            relative, (value, low, high) = own.risk_ratio, in_points(own.risk_difference)
            table.add(risk_ratio_cell(relative), with_bounds(value, low, high))
            values.add(ratio(relative.value), ratio_interval(relative.low, relative.high))
            values.add(value, interval(low.values[0], high.values[0]))
    return replace(table, as_values=values) if lines else None


def class_effect_table(r: Results, say: Words) -> Table | None:
    """Each class's risk at the reference, and at the value that differs most from it."""
    each = {name: quoted_risks(own.exposure) for name, own in r.classes.items() if own.exposure}
    if not any(own.contrasts for own in each.values()):
        return None
    keys = next(iter(each.values())).contrasts
    gaps = {
        k: np.nansum([abs(own.contrasts[k].risk_difference.value) for own in each.values()])
        for k in keys
    }
    last = {name: own.contrasts[max(gaps, key=gaps.__getitem__)] for name, own in each.items()}
    first, nominal = next(iter(last.values())), r.model.kind == "nominal"
    caption = say(
        "Each class where %(name)s is %(value)s rather than %(base)s, with %(level)s confidence "
        "intervals",
        name=say.label(exposure_of(r).column),
        value=first.value,
        base=first.against,
        level=say.percent_level(),
    )
    note = (
        say("That is the largest of %(count)s differences.", count=len(keys))
        if len(keys) > 1
        else ""
    )
    table = Table("class_effects", caption, note, numbered=False)
    table.over(("", 1), (say("Risk, %%"), 2), ("", 1 + nominal))
    table.head(r.data.outcome.label, first.against, first.value, say("Risk difference, points"))
    table.head(*[say("Odds ratio")] * nominal)
    for index, (name, own) in enumerate(last.items()):
        risks = (each[name].risks[value].value for value in (own.against, own.value))
        table.row(name, *(fixed(100 * risk, 1) for risk in risks))
        table.add(with_bounds(*in_points(own.risk_difference)))
        table.add(*[ratio_cell(r, own.odds_ratio) if index else reference_cell(say)] * nominal)
    return table


def _tiles(odds: Ratio, contrast: Contrast, say: Words) -> list[Tile]:
    def of_ratio(name: str, value: float, low: float, high: float) -> Tile:
        bounds = say.between(ratio(low, low, high), ratio(high, low, high))
        return Tile(name, ratio(value, low, high), bounds)

    relative, needed = contrast.risk_ratio, contrast.number_needed
    value, low, high = in_points(contrast.risk_difference)
    tiles = [
        of_ratio(say("Odds ratio"), odds.odds_ratio, odds.or_low, odds.or_high),
        of_ratio(say("Risk ratio"), relative.value, relative.low, relative.high),
        Tile(say("Risk difference, points"), value, say.between(low, high)),
    ]
    if is_known(needed.high) and not odds.or_low <= 1 <= odds.or_high:
        fewer = needed.events == "fewer"
        name = (
            say("Number needed, for one event fewer")
            if fewer
            else say("Number needed, for one event more")
        )
        bounds = say.between(rounded_up(needed.low), rounded_up(needed.high))
        tiles.append(Tile(name, rounded_up(needed.value), bounds))
    return tiles


def _absolute(r: Results, contrast: Contrast, say: Words) -> Absolute | None:
    exposure = exposure_of(r)
    values, variable = (contrast.against, contrast.value), r.data.variables[exposure.column]
    risks = [quoted_risks(exposure).risks[value].value for value in values]
    if not all(map(is_known, risks)):
        return None
    numbers = [parse_number(own) if exposure.kind == "number" else None for own in values]
    named = [
        say("“%(name)s”", name=own) if number is None else amount(number, variable.unit)
        for own, number in zip(values, numbers, strict=True)
    ]
    return Absolute(exposure.column, named, *natural_frequencies(risks))


def _verdict(exposure: Exposure, single: Ratio | None, alpha: float) -> tuple[Verdict, float]:
    p = exposure.tests[FINAL_MODEL_NAME].p
    if exposure.bent:
        return "curved", exposure.bent.p_overall
    if not is_known(p) or (single is not None and not is_known(single.odds_ratio)):
        return "unknown", p
    if single is not None:  # by its own p, which always agrees with its interval
        side: Verdict = "higher" if single.odds_ratio > 1 else "lower"
        return side if single.p < alpha else "unclear", single.p
    if p >= alpha:
        return "unclear", p
    return "curved" if exposure.kind == "number" else "differs", p


def answer(r: Results, say: Words) -> Answer:
    exposure = exposure_of(r)
    compared, covariates = exposure.compared[0], exposure.covariates[FINAL_MODEL_NAME]
    final, crude = (
        stated(exposure.models[key][compared.key], compared)
        if len(exposure.compared) == 1 and r.model.kind != "nominal"
        else None
        for key in (FINAL_MODEL_NAME, CRUDE_MODEL)
    )
    verdict, p = _verdict(exposure, final, 1 - r.model.level)
    known = [own for own in quoted_risks(exposure).contrasts.values() if own.risk_ratio.p >= 0]
    # The highest value against the reference; levels in no order have no such comparison.
    in_order = exposure.kind != "levels" or exposure.groups
    furthest = known[-1] if known and in_order else None
    clear = verdict not in ("unknown", "unclear")
    binary, ordered = exposure.kind == "binary", exposure.kind == "levels" and exposure.groups
    return Answer(
        verdict=verdict,
        p=p,
        compared=compared,
        ratio=None if exposure.bent else final,
        crude=crude if covariates and not exposure.bent and crude and crude.p >= 0 else None,
        reversed=bool(
            final
            and crude
            and (crude.or_high < 1 < final.or_low or final.or_high < 1 < crude.or_low)
        ),
        trend=exposure.groups[FINAL_MODEL_NAME].p_trend if ordered else np.nan,
        covariates=covariates,
        subgroups=subgroup_verdict(r),
        shape=exposure.curve.shape if exposure.curve and verdict == "curved" else None,
        absolute=_absolute(r, furthest, say) if furthest and (clear or binary) else None,
        tiles=_tiles(final, furthest, say) if binary and final and furthest else [],
        e_value=furthest
        if clear and furthest and furthest.e_value.bound > 1 and not exposure.randomised
        else None,
        unlisted=max(len(_comparisons(exposure, say)) - MOST_COMPARISONS, 0)
        * (r.model.kind != "nominal"),
    )
