"""Risks with every row given each value of the exposure, and the measures that compare them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from logitreport.data.cells.numbers import number_text
from logitreport.model.fitting import Fitted
from logitreport.sections.diagnostics.proportional_odds import fails_for_the_exposure
from logitreport.sections.effects.averages import averages_of
from logitreport.sections.exposure.side_models import Ratio, SideModel, exposure_terms
from logitreport.sections.model.statements import Statement, grouping
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, logit, sigmoid
from logitreport.stats.fitting.estimates import Estimate


@dataclass(frozen=True)
class Measure:
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan
    fmi: float = np.nan

    @classmethod
    def of(cls, estimate: Estimate, back: Callable[[Floats], Floats] = np.asarray) -> "Measure":
        value, low, high = back(np.array([estimate.estimate, estimate.low, estimate.high])).tolist()
        return cls(value, low, high, estimate.p, estimate.fmi)


@dataclass(frozen=True)
class NumberNeeded:
    """Where the difference's interval holds zero, this one runs from `low` through infinity to
    `opposite`, which is the number needed for the other change."""

    events: Literal["fewer", "more"] | None = None  # to treat or harm, if the event is a bad one
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    opposite: float = np.nan


@dataclass(frozen=True)
class EValue:
    value: float
    bound: float  # for the end of the interval that is nearer to no effect


@dataclass(frozen=True)
class Contrast:
    value: str
    against: str
    odds_ratio: Ratio
    risk_ratio: Measure
    risk_difference: Measure
    number_needed: NumberNeeded
    e_value: EValue


@dataclass(frozen=True)
class Standardised:
    risks: dict[str, Measure] = field(default_factory=dict)
    contrasts: dict[str, Contrast] = field(default_factory=dict)


def number_needed(difference: Measure) -> NumberNeeded:
    if not abs(difference.value) > 0:
        return NumberNeeded()
    side = np.sign(difference.value)
    near, far = sorted((side * difference.low, side * difference.high))
    return NumberNeeded(
        events="more" if side > 0 else "fewer",
        value=1 / abs(difference.value),
        low=1 / far,
        high=1 / near if near > 0 else np.nan,
        opposite=-1 / near if near < 0 else np.nan,
    )


def e_value(risk_ratio: Measure) -> EValue:
    """VanderWeele and Ding's."""
    ratios = np.array([risk_ratio.value, np.clip(1, risk_ratio.low, risk_ratio.high)])
    ratios = np.maximum(ratios, 1 / ratios)
    return EValue(*(ratios + np.sqrt(ratios * (ratios - 1))).tolist())


def _on_pooling_scales(
    fitted: Fitted, name: str, values: list[float], base: int
) -> tuple[Floats, Floats]:
    """Each value's log-odds, log risk ratio and risk difference, and their gradients."""
    risks, gradients = averages_of(fitted).at_values(name, values)
    relative = gradients / risks[:, None]
    scaled = logit(risks), np.log(risks / risks[base]), risks - risks[base]
    slopes = relative / (1 - risks)[:, None], relative - relative[base], gradients - gradients[base]
    return np.concatenate(scaled), np.concatenate(slopes)


def standardise(model: SideModel, stated: dict[str, Statement], labels: list[str]) -> Standardised:
    """`stated` holds the reference too, and each statement is under its contrast's key."""
    if not model.study.has_event:
        return Standardised()
    statements = list(stated.values())
    name, values = statements[0].name, [statement.value for statement in statements]
    base = values.index(statements[0].base)
    source = model.as_nominal() if fails_for_the_exposure(model.study) else model
    each = [_on_pooling_scales(fitted, name, values, base) for fitted in source.fitted.each()]
    found = source.estimates.derived(*map(np.array, zip(*each, strict=True)))
    result = Standardised()
    ratios = telling = model.ratios(statements)
    if not model.fitted.has_odds_ratios:  # as the reference class hasn't
        telling = replace(model, fitted=model.fitted.focused(1)).ratios(statements)
    for k, (key, odds) in enumerate(zip(stated, ratios, strict=True)):
        told = k == base or telling[k].odds_ratio > 0
        risk, ratio, difference = found[k :: len(values)] if told else [Estimate()] * 3
        result.risks[labels[k]] = replace(Measure.of(risk, sigmoid), p=np.nan)
        if k != base:
            relative, absolute = Measure.of(ratio, np.exp), Measure.of(difference)
            measures = relative, absolute, number_needed(absolute), e_value(relative)
            result.contrasts[key] = Contrast(labels[k], labels[base], odds, *measures)
    return result


def value_name(study: Study, statement: Statement) -> str:
    coding = grouping(study, statement.name)
    if coding is not None and coding.levels is not None and statement.level is not None:
        return coding.levels[statement.level]
    return number_text(float(f"{statement.value:.12g}"))


def keyed(study: Study, stated: list[Statement]) -> dict[str, Statement]:
    """Under the names of their coefficients, or as NAME=VALUE where a statement has none."""
    term = exposure_terms(study)[0].name
    forms = {"level": "{term}[{value}]", "between": "{name}={value}"}
    return {
        forms.get(own.kind, "{term}").format(
            term=term, name=own.name, value=value_name(study, own)
        ): own
        for own in stated
    }
