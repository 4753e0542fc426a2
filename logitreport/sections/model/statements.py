"""The comparisons by which a predictor's effect is stated: a step, a level, or two values."""

from dataclasses import dataclass, field
from itertools import product
from typing import Literal

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.model.fitting import Fitted
from logitreport.model.references import Quoted
from logitreport.model.terms.coding import Coding
from logitreport.model.terms.term import Term, Transform
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats

Kind = Literal["step", "doubling", "between", "level", "special", "missing"]
MOST_STRATA = 12


@dataclass(frozen=True)
class Statement:
    """`name` at `value` against `name` at `base`, with its interaction partners at `within`."""

    name: str
    kind: Kind
    value: float
    base: float
    level: int | None = None
    within: dict[str, float] = field(default_factory=dict)

    @property
    def is_absence(self) -> bool:
        return self.kind in ("special", "missing")


def own_terms(study: Study, name: str) -> list[Term]:
    """A predictor's terms, as the final model has them if it does, without interactions."""
    final, full = study.fit.final.encoding, study.fit.trained.full.encoding
    return final.terms_on.get((name,)) or full.terms_on.get((name,), [])


def partners(fitted: Fitted, name: str) -> list[str]:
    crossed = (t for t in fitted.crossed if name in t.variables)
    return list(dict.fromkeys(other for t in crossed for other in t.variables if other != name))


def grouping(study: Study, name: str) -> Coding | None:
    """The coding of a predictor that enters only as levels or bins."""
    coding = first_coding(study, name)
    return coding if len(own_terms(study, name)) == 1 and coding.levels is not None else None


def level_value(coding: Coding, level: int) -> float:
    """A value of the predictor that falls in this level or bin."""
    value = coding.term.value_in(level)
    return float(np.nextafter(value, np.inf)) if value in coding.special else value


def _amount(study: Study, name: str, value: float) -> float:
    """A value that happens to equal a code is moved off it by a hair."""
    is_code = value in study.dataset.variables[name].special
    return float(np.nextafter(value, np.inf)) if is_code else value


def first_coding(study: Study, name: str) -> Coding:
    term = next(term for term in own_terms(study, name) if isinstance(term, Transform))
    return study.fit.trained.full.encoding.coding[term]


def absences(study: Study, name: str) -> list[Statement]:
    """Each code of a number, and its being missing, against its median or its first bin."""
    coding = first_coding(study, name)
    base = level_value(coding, coding.present[0]) if grouping(study, name) else coding.fill
    return [
        Statement(name, "missing" if np.isnan(value) else "special", value, base or 0.0)
        for value in coding.indicated
    ]


def absence_name(study: Study, statement: Statement) -> str:
    variable = study.dataset.variables[statement.name]
    names = dict(zip(variable.special, variable.special_names, strict=True))
    return names.get(statement.value, MISSING_LEVEL)


def is_straight(study: Study, name: str) -> bool:
    terms = own_terms(study, name)
    return [term.comparison for term in terms] == ["step"] and not grouping(study, name)


def between_values(study: Study, name: str) -> list[Statement]:
    """A number's stated values against its reference, which is among them."""
    marks, quoted = study.landmarks[name], study.references.quoted.get(name, Quoted())
    base = marks.stated[1 if len(marks.stated) == 3 and not marks.values else 0]
    base = base if quoted.reference is None else quoted.reference
    # Quartiles alone can hide a curve. Within each of a partner's values, they must do.
    wide = not marks.values and not partners(study.fit.final, name)
    values = sorted({base, *(quoted.at or (*marks.stated, *marks.tails * wide))})
    base = _amount(study, name, base)
    return [Statement(name, "between", _amount(study, name, value), base) for value in values]


def comparisons(study: Study, name: str, step: float) -> list[Statement]:
    """The statements that suit a predictor's own terms."""
    marks, kinds = study.landmarks[name], [term.comparison for term in own_terms(study, name)]
    if coding := grouping(study, name):
        base = level_value(coding, coding.present[0])
        return [Statement(name, "level", level_value(coding, k), base, k) for k in coding.present]
    usual = _amount(study, name, marks.usual)
    if kinds == ["step"]:
        return [Statement(name, "step", _amount(study, name, marks.usual + step), usual)]
    if kinds == ["doubling"]:
        return [Statement(name, "doubling", _amount(study, name, 2 * marks.usual), usual)]
    return between_values(study, name)


def _comparisons(study: Study, name: str) -> list[Statement]:
    if name in study.references.quoted and not grouping(study, name):
        return between_values(study, name)
    return comparisons(study, name, study.landmarks[name].step)


def statements(study: Study, name: str) -> list[Statement]:
    """References are included, as statements whose value is their base."""
    others = partners(study.fit.final, name)
    strata = list(product(*(study.landmarks[other].stated for other in others)))
    if len(others) > 1 and len(strata) > MOST_STRATA:  # vary one partner at a time
        usual = {other: study.landmarks[other].usual for other in others}
        varied = (usual | {o: value} for o in others for value in study.landmarks[o].stated)
        strata = list(dict.fromkeys(tuple(setting.values()) for setting in varied))
    return [
        Statement(name, s.kind, s.value, s.base, s.level, dict(zip(others, stratum, strict=True)))
        for stratum in strata
        for s in _comparisons(study, name)
    ] + absences(study, name)


def statement_contrasts(study: Study, fitted: Fitted, stated: list[Statement]) -> Floats:
    dividers = dict.fromkeys(stated[0].within.keys() - study.held.usual.keys(), 0.0)
    settings = study.held.settings(2 * len(stated), dividers, fitted.encoding.variables)
    for index, statement in enumerate(stated):
        for name, value in statement.within.items():
            if name in settings:
                settings[name][2 * index : 2 * index + 2] = value
        settings[statement.name][2 * index : 2 * index + 2] = statement.value, statement.base
    return fitted.contrasts(fitted.rows_at(settings, 2 * len(stated), settings.keys(), paired=True))
