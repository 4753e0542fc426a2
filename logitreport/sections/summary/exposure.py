"""What page one says of an exposure: its adjusted effect, relative and absolute."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitreport.document.numbers import amount, is_known, natural_frequencies, ratio, with_bounds
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.exhibits import Absolute, Tile
from logitreport.sections.exposure.cells import exposure_of, is_penalised, ratio_cell, stated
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
    e_value: Contrast | None  # the clearest comparison, if it is clear
    unlisted: int  # comparisons that page one has no room for


def _listed(exposure: Exposure) -> list[Contrast]:
    return list(quoted_risks(exposure).contrasts.values())[:MOST_COMPARISONS]


def effect_table(r: Results, say: Words) -> Table | None:
    """Two levels have tiles instead."""
    exposure = r.exposure
    if exposure is None or exposure.kind == "binary" or not (contrasts := _listed(exposure)):
        return None
    caption = say("Estimates, with %(level)s confidence intervals", level=say.percent_level())
    table = Table("exposure_effects", caption, numbered=False)
    table.head(say.with_unit(exposure.column), say("Odds ratio"), say("Risk ratio"))
    table.head(say("Risk difference, points"))
    if any(is_penalised(r, own.odds_ratio) for own in contrasts):
        table.note = say("† With Firth’s penalty.")
    for own in contrasts:
        table.row(say("%(value)s vs %(base)s", value=own.value, base=own.against))
        table.add(ratio_cell(r, own.odds_ratio), risk_ratio_cell(own.risk_ratio))
        table.add(with_bounds(*in_points(own.risk_difference)))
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
        name = (
            say("Number needed to treat")
            if needed.kind == "treat"
            else say("Number needed to harm")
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
    named = [
        amount(float(own), variable.unit)
        if exposure.kind == "number"
        else say("“%(name)s”", name=own)
        for own in values
    ]
    return Absolute(exposure.column, named, *natural_frequencies(risks))


def _verdict(exposure: Exposure, single: Ratio | None, alpha: float) -> tuple[Verdict, float]:
    p = exposure.tests[FINAL_MODEL_NAME].p
    if exposure.bent and exposure.curve:
        return "curved", exposure.curve.p_overall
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
        if len(exposure.compared) == 1
        else None
        for key in (FINAL_MODEL_NAME, CRUDE_MODEL)
    )
    verdict, p = _verdict(exposure, final, 1 - r.model.level)
    known = [own for own in quoted_risks(exposure).contrasts.values() if own.risk_ratio.p >= 0]
    # Along a straight line every comparison is as clear, so the furthest is taken.
    clearest = min(
        known, key=lambda own: (float(f"{own.odds_ratio.p:.3g}"), -own.e_value.value), default=None
    )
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
        absolute=_absolute(r, clearest, say) if clearest and (clear or binary) else None,
        tiles=_tiles(final, clearest, say) if binary and final and clearest else [],
        e_value=clearest
        if clear and clearest and clearest.e_value.bound > 1 and not exposure.randomised
        else None,
        unlisted=len(quoted_risks(exposure).contrasts) - len(_listed(exposure)),
    )
