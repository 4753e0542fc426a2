"""The values that the calculator asks for, and what it accepts."""

import math
from dataclasses import dataclass, field, replace

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.model.expression import Node, is_blank, value_of
from logitreport.model.saved.record import SavedModel
from logitreport.model.saved.refusals import (
    Refusal,
    amount_of,
    may_be_blank,
    number_as_read,
    outside,
    refusals,
)
from logitreport.model.saved.scoring import Scorer
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import weighted_mean

USUAL_DIGITS = 3  # of the width of the training range


@dataclass(frozen=True)
class Entry:
    name: str
    read: Node
    refusals: list[Refusal]
    optional: bool
    usual: float | str | None
    options: list[float | str] = field(default_factory=list)  # none if a number is typed
    extent: tuple[float, float] | None = None
    beyond_training: Node | None = None
    codes: list[str] = field(default_factory=list)
    signed: bool = False  # a phone's keypad for decimals has no minus


def _rounded(value: float, low: float, high: float) -> float:
    """A long tail mustn't round the value away, so its own size counts too."""
    size = min(high - low, abs(value))
    places = max(USUAL_DIGITS - 1 - math.floor(math.log10(size)), 0) if size else 15
    return min(max(round(value, places), low), high)


def _typed(entry: Entry, scorer: Scorer, usual: float, low: float, high: float) -> Entry:
    return replace(
        entry,
        read=number_as_read(scorer, entry.name),
        usual=_rounded(usual, low, high),
        extent=(low, high),
        beyond_training=outside(amount_of(scorer, entry.name), low, high),
        signed=low < 0,
    )


def _entry(study: Study, scorer: Scorer, name: str, fills: bool) -> Entry:
    x, optional = value_of(name), may_be_blank(scorer, name)
    entry = Entry(name, x, list(refusals(scorer, name)), optional, None)
    if optional and not fills:
        entry = replace(
            entry, optional=False, refusals=[Refusal("blank", is_blank(x)), *entry.refusals]
        )
    if name not in scorer.model.variables:
        offset, w = study.population.offset, study.population.w
        assert offset is not None
        ends = float(offset.min()), float(offset.max())
        return _typed(entry, scorer, weighted_mean(offset, w), *ends)
    variable, marks = scorer.model.variables[name], study.landmarks[name]
    coding = scorer.model.encoding.codings_of[name][0]
    if variable.levels is not None:
        blank = MISSING_LEVEL if study.spec.missing.kind == "impute" else None
        levels = [variable.levels[k] for k in sorted(coding.present) if variable.levels[k] != blank]
        usual = variable.levels[int(marks.usual)]
        return replace(entry, options=[*levels], usual=None if usual == blank else usual)
    if marks.values == marks.extent == (0, 1) and not variable.special:
        return replace(entry, options=[0, 1], usual=round(marks.usual))
    named = zip(variable.special, variable.special_names, strict=True)
    entry = replace(entry, codes=[text for code, text in named if code in coding.marked])
    if marks.extent is None:  # every training row had a code or a blank
        return replace(entry, read=number_as_read(scorer, name), signed=True)
    entry = _typed(entry, scorer, marks.median, *marks.extent)
    return replace(entry, signed=entry.signed or min(coding.marked, default=0) < 0)


def entries(study: Study, model: SavedModel, fills: bool) -> list[Entry]:
    """Unless the calculator `fills` blanks as scoring does, it needs every value."""
    scorer = Scorer(model)
    return [_entry(study, scorer, name, fills) for name in dict.fromkeys(scorer.needed)]
