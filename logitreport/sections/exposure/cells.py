"""The cells and notes that the exposure's tables share."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Literal

import numpy as np
from markupsafe import Markup, escape

from logitreport.document.language import joined, sentences
from logitreport.document.numbers import (
    Number,
    is_known,
    out_of,
    p_value,
    ratio,
    ratio_interval,
    ratio_with_bounds,
)
from logitreport.document.tables import Mark
from logitreport.document.words import Words
from logitreport.sections.exhibits import weighted_note
from logitreport.sections.exposure.dose_response import Group
from logitreport.sections.exposure.result import Compared, Exposure
from logitreport.sections.exposure.side_models import Ratio, Tally
from logitreport.sections.model.odds_ratio_exhibits import interval_note
from logitreport.sections.results import Results
from logitreport.spec.study_keys import CRUDE_MODEL, FINAL_MODEL_NAME


def exposure_of(r: Results) -> Exposure:
    assert r.exposure is not None
    return r.exposure


def stated(own: Ratio, compared: Compared) -> Ratio:
    """Per the step that the page states."""
    ratios = np.array([own.odds_ratio, own.or_low, own.or_high]) ** compared.power
    return replace(
        own, **dict(zip(("odds_ratio", "or_low", "or_high"), ratios.tolist(), strict=True))
    )


def all_penalised(r: Results) -> bool:
    return bool(r.appendix.settings["model"]["estimator"] == "firth")


def is_penalised(r: Results, own: Ratio) -> bool:
    """Because its own model is separated, as against every model's being so by the spec."""
    return own.estimator == "firth" and not all_penalised(r) and is_known(own.odds_ratio)


def every_ratio(exposure: Exposure) -> Iterator[Ratio]:
    within = (level for own in exposure.subgroups.values() for level in own.levels.values())
    yield from (own for ratios in (*exposure.models.values(), *within) for own in ratios.values())
    yield from (row for trend in exposure.groups.values() for row in trend.rows)
    yield from exposure.curve.points if exposure.curve else ()


def ratio_cell(r: Results, own: Ratio) -> Number:
    cell = ratio_with_bounds(own.odds_ratio, own.or_low, own.or_high)
    return Number(cell + "†" * is_penalised(r, own), *cell.values, anchor=cell.anchor, follows=True)


def reference_cell(say: Words) -> Number:
    return Number(f"1 ({say('reference')})", 1, anchor=1, follows=True)


def ratio_values(own: Ratio) -> list[Number]:
    return [ratio(own.odds_ratio), ratio_interval(own.or_low, own.or_high), p_value(own.p)]


def ratio_mark(own: Ratio) -> Mark | None:
    return Mark(own.odds_ratio, own.or_low, own.or_high) if 0 < own.odds_ratio < np.inf else None


def tally_cell(size: Tally | Group) -> Number:
    return out_of(size.events, size.n)


def comparison(name: str, compared: Compared, say: Words) -> Markup:
    named = say.with_unit(name) if compared.kind in ("level", "between") else say.label(name)
    return joined(named, ", ", say.comparison(name, compared))


def model_name(key: str, say: Words) -> Markup:
    return {CRUDE_MODEL: say("Crude"), FINAL_MODEL_NAME: say("Final model")}.get(key) or escape(key)


def adjustments(exposure: Exposure, say: Words) -> list[Markup]:
    return [
        say(
            "%(model)s: adjusted for %(names)s.",
            model=model_name(key, say),
            names=say.terms(names, len(names)),
        )
        for key, names in exposure.covariates.items()
        if names
    ]


def trend_scores(r: Results) -> Literal["medians", "ranks"] | None:
    if r.exposure is None or not any(is_known(own.p_trend) for own in r.exposure.groups.values()):
        return None
    return "medians" if r.data.variables[r.exposure.column].levels is None else "ranks"


def shown_models(exposure: Exposure) -> list[str]:
    """A final model with no covariates is the crude one."""
    return [key for key in exposure.models if key != FINAL_MODEL_NAME or exposure.covariates[key]]


def ratio_notes(r: Results, ratios: Iterable[Ratio], say: Words) -> Markup:
    ratios = list(ratios)
    return sentences(
        interval_note(r.model, say),
        weighted_note(r.data.weights, say),
        r.model.imputations and say("Counts are of the rows that have a value."),
        all_penalised(r) and say("Every model has Firth’s penalty."),
        any(is_penalised(r, own) for own in ratios) and say("† With Firth’s penalty."),
        not all(is_known(own.odds_ratio) for own in ratios)
        and say("A dash means that these rows give no estimate."),
        say("OR: odds ratio. CI: confidence interval."),
    )
