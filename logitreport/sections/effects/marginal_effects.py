"""Average marginal effects on the probability, with delta-method intervals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from logitreport.model.fitting import Fitted
from logitreport.sections.effects.averages import averages_of
from logitreport.sections.model.statements import (
    Statement,
    absence_name,
    absences,
    grouping,
    level_value,
    statement_contrasts,
)
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats
from logitreport.stats.fitting.estimates import Estimate


@dataclass(frozen=True)
class MarginalEffect:
    """Per unit, or against the reference level. `step` is the change that the report states."""

    estimate: float
    se: float
    low: float
    high: float
    p: float
    fmi: float
    variable: str
    level: str | None
    step: float


class _Change(NamedTuple):
    key: str
    variable: str
    level: str | None
    value: float
    gradient: Floats


def _has_a_slope(final: Fitted, name: str) -> bool:
    return any(term.has_slope for term in final.encoding.terms if name in term.variables)


def _changes(study: Study, fitted: Fitted) -> Iterator[_Change]:
    final, averages = study.fit.final, averages_of(fitted)
    for name in final.variables:
        if (coding := grouping(study, name)) and coding.levels is not None:
            values = [level_value(coding, level) for level in coding.present]
            means, gradients = averages.at_values(name, values)
            stated = [Statement(name, "level", value, values[0]) for value in values]
            means[np.isnan(statement_contrasts(study, final, stated)[:, 0])] = np.nan
            for k, level in enumerate(coding.present[1:], 1):
                contrast = float(means[k] - means[0]), gradients[k] - gradients[0]
                key = f"{coding.term.name}[{coding.levels[level]}]"
                yield _Change(key, name, coding.levels[level], *contrast)
        elif study.landmarks[name].values == (0, 1):
            means, gradients = averages.at_values(name, [0.0, 1.0])
            yield _Change(name, name, "1", float(means[1] - means[0]), gradients[1] - gradients[0])
        elif len(study.landmarks[name].values) != 1 and _has_a_slope(final, name):
            yield _Change(name, name, None, *averages.derivative(name, study.landmarks[name]))
        for statement in absences(study, name):
            means, gradients = averages.at_values(name, [statement.base, statement.value])
            if np.isnan(statement_contrasts(study, final, [statement])).any():
                means[1] = np.nan
            text = absence_name(study, statement)
            key = f"{name}[{text.partition(' ')[0]}]"
            yield _Change(key, name, text, float(means[1] - means[0]), gradients[1] - gradients[0])


def compute(study: Study) -> dict[str, MarginalEffect]:
    final, estimates = study.fit.final, study.fit.estimates
    each = [list(_changes(study, fitted)) for fitted in final.each()]
    if not each[0]:
        return {}
    values = np.array([[change.value for change in own] for own in each])
    gradients = np.array([[change.gradient for change in own] for own in each])
    finite, effects = estimates.estimable(np.eye(final.parameters)), {}
    for change, found in zip(each[0], estimates.derived(values, gradients), strict=True):
        name = change.variable
        blocks = (block for term, block in final.blocks.items() if name in term.variables)
        if np.isnan(found.estimate) or not all(finite[block].all() for block in blocks):
            found = Estimate()
        numbers = found.estimate, found.se, found.low, found.high, found.p, found.fmi
        effects[change.key] = MarginalEffect(
            *numbers, name, change.level, study.landmarks[name].step
        )
    return effects


# A smooth curve can be steep where rows are tied, so its mean slope says little.
MARGINAL_EFFECTS = Part(
    compute, applies=lambda study: study.has_event and not study.spec.for_prediction
)
