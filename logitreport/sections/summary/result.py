"""Which predictors matter most, the shapes of their curves, and the leading one's risks."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal

import numpy as np

from logitreport.sections.effects.averages import averages_of
from logitreport.sections.model.importance import IMPORTANCE, by_importance
from logitreport.sections.model.odds_ratios import ODDS_RATIOS, RatioRow
from logitreport.sections.model.statements import (
    Statement,
    grouping,
    is_straight,
    level_value,
    statement_contrasts,
)
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats

FEWEST_ROWS = 10
WIGGLE = 0.15  # a turn that gives back less than this share of a curve's range is not one
STEEP = 0.55  # of the whole change, in a third of the range
MOST_DRIVERS, SLIGHT = 6, 0.02  # a spread in log-odds that moves no risk visibly
Course = Literal["rise", "fall", "fall_then_rise", "rise_then_fall", "wave"]


@dataclass(frozen=True)
class Shape:
    """Of the fitted log-odds, between the values that the odds ratios are stated at."""

    course: Course
    turn: float | None = None
    steepest: Literal["low", "middle", "high"] | None = None
    digits: int = 2  # that the turn needs, to be placed within its range


@dataclass(frozen=True)
class Risks:
    """The average risk if every row had each of two values."""

    name: str
    values: list[float | str]
    risks: list[float]
    of_class: str | None  # the one whose probability moves most


@dataclass(frozen=True)
class Highlights:
    clear: list[str]  # the predictors with a clear association, the clearest first
    leaders: list[str]  # those, less any whose odds ratio a finding disowns
    shapes: dict[str, Shape]
    straight: list[str]  # lines, though the spec has them quoted at several values
    leading: Risks | None
    drivers: list[Risks]  # of a smooth model's most important predictors
    chosen_threshold: bool  # by the author, so that what it classifies is worth stating


def shape_of(x: Floats, y: Floats) -> Shape:
    least = WIGGLE * np.ptp(y)
    falls, rises = np.maximum.accumulate(y) - y > least, y - np.minimum.accumulate(y) > least
    if not (falls.any() and rises.any()):
        changes = abs(np.diff(y[np.linspace(0, len(y) - 1, 4).astype(int)]))
        places: tuple[Literal["low", "middle", "high"], ...] = ("low", "middle", "high")
        steepest = places[changes.argmax()] if changes.max() > STEEP * changes.sum() else None
        return Shape("rise" if rises.any() else "fall", steepest=steepest)
    dips = falls.argmax() < rises.argmax()
    upright = y if dips else -y
    turn = int(upright.argmin())
    before, after = upright[: turn + 1], upright[turn:]
    again = max(
        (before - np.minimum.accumulate(before)).max(), (np.maximum.accumulate(after) - after).max()
    )
    if again > least:
        return Shape("wave")
    digits = 2 + int(np.log10(max(abs(x[turn]) / np.ptp(x), 1)))
    return Shape("fall_then_rise" if dips else "rise_then_fall", float(x[turn]), digits=digits)


def is_well_seen(row: RatioRow) -> bool:
    """A curve says little at a value that only a handful of rows have."""
    return row.kind != "between" or row.n is None or row.n >= FEWEST_ROWS


def _stated_values(study: Study, name: str) -> list[float]:
    """Of a predictor that is a curve, and has no partner."""
    rows = filter(is_well_seen, ODDS_RATIOS.of(study)[name].rows)
    return [float(row.value or 0) for row in rows if row.kind == "between" and not row.within]


def _shape(study: Study, name: str) -> Shape | None:
    values, final = _stated_values(study, name), study.fit.final
    if len(values) < 3 or is_straight(study, name):
        return None
    x = np.array(values) if study.landmarks[name].values else np.linspace(values[0], values[-1], 61)
    stated = [Statement(name, "between", own, x[0]) for own in x.tolist()]
    y = statement_contrasts(study, final, stated) @ final.coefficients
    return shape_of(x, y) if np.isfinite(y).all() and np.ptp(y) else None


def _leading_risks(study: Study, name: str) -> Risks | None:
    marks, views = study.landmarks[name], study.with_odds_ratios.values()
    rows = [row for view in views for row in ODDS_RATIOS.of(view)[name].rows]
    known = [
        (own.p, row) for row in rows if (own := row.adjusted) and own.p >= 0 and not row.absent
    ]
    if not known:
        return None
    shown: list[float | str]
    if (coding := grouping(study, name)) and coding.levels:
        strongest = min(known, key=lambda pair: pair[0])[1]
        levels = [coding.present[0], coding.levels.index(str(strongest.value))]
        if study.spec.model.is_smooth:  # its reference is no more than a label
            sizes = study.landmarks[name].counts
            levels = [k for k in coding.present if sizes[k] >= FEWEST_ROWS] or levels
        values, shown = [level_value(coding, k) for k in levels], [coding.levels[k] for k in levels]
    else:
        values = _stated_values(study, name) or [marks.quartiles[0], marks.quartiles[-1]]
        shown = list(values)
    views_of: Mapping[Any, Study] = study.by_class or {None: study}
    each = {k: averages_of(own.fit.final).at_values(name, values)[0] for k, own in views_of.items()}
    of_class, risks = max(each.items(), key=lambda pair: np.ptp(pair[1]))
    ends = sorted({int(risks.argmin()), int(risks.argmax())})
    if len(ends) < 2 or set(values) & set(study.dataset.variables[name].special):
        return None
    return Risks(name, [shown[k] for k in ends], risks[ends].tolist(), of_class)


def _of_a_smooth_model(study: Study) -> Highlights:
    terms = [name for name, own in IMPORTANCE.of(study).items() if own.spread > SLIGHT]
    alone = (name for name in by_importance(study) if name in terms)
    drivers = list(islice(filter(None, (_leading_risks(study, n) for n in alone)), MOST_DRIVERS))
    leading = drivers[0] if drivers and drivers[0].name == terms[0] else None
    return Highlights([], terms, {}, [], leading, drivers, "threshold" in study.job.written)


def compute(study: Study) -> Highlights:
    if study.spec.model.is_smooth:
        return _of_a_smooth_model(study)
    tests = {name: own.test for name, own in ODDS_RATIOS.of(study).items() if own.test}
    clear = [name for name, test in tests.items() if test.p < 1 - study.level]
    clear.sort(key=lambda name: (tests[name].p, -tests[name].statistic))
    shapes = {name: shape for name in clear if (shape := _shape(study, name))}
    doubted = {own.term for own in study.dataset.findings if own.code == "coded_category"}
    leaders = [name for name in clear if name not in doubted] or clear
    leading = _leading_risks(study, leaders[0]) if leaders and study.predicts else None
    straight = [name for name in clear if is_straight(study, name)]
    return Highlights(
        clear, leaders, shapes, straight, leading, [], "threshold" in study.job.written
    )


HIGHLIGHTS = Part(compute)
