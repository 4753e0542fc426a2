"""The model as points that add up (Harrell, Regression Modeling Strategies, section 5.4)."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise, product
from typing import Literal, NamedTuple

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.model.fitting import Fitted
from logitreport.model.terms.coding import Coding
from logitreport.sections.calculator.graduation import (
    Graduation,
    in_decades,
    in_steps,
    of_probabilities,
)
from logitreport.sections.calculator.result import is_wanted
from logitreport.sections.calculator.turns import one_way, turns
from logitreport.sections.model.statements import level_value
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, Ints, logit, sigmoid

FULL_SCALE = 100.0  # the points that the widest effect spans
MOST_AXES, MOST_WITH_OUTCOMES = 12, 16
MOST_LEVELS, MOST_PARTNER_VALUES = 12, 6
SLIGHT_TURN = 0.5  # points; a curve that comes back by less keeps its axis
SMALL_TURNS = (1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0, 10.0)  # those that may be levelled, in turn
MOST_ERROR = 0.05  # that levelling may make in a probability
NEAR_CERTAIN, AROUND_USUAL = 4.6, 3.0  # log-odds; the first is 99%
LONG_TAIL = 10  # the ratio of the ends from which a logarithm is marked in decades

Obstacle = Literal["nominal", "unbounded", "axes", "levels", "interaction", "flat"]
Shown = float | str | None  # None is a missing value


class _Choice(NamedTuple):
    value: float
    shown: Shown


@dataclass(frozen=True)
class PointsAxis:
    """Separate values of a predictor, or with `ranks` a run of numbers to read between."""

    name: str
    values: list[Shown]
    points: Floats
    ranks: Ints | None = None
    within: dict[str, Shown] = field(default_factory=dict)  # the values of its partners
    part: Literal["whole", "stretch", "absent"] = "whole"


@dataclass(frozen=True)
class OutcomeAxis:
    lowest_class: str | None  # an ordinal outcome's: the probability is of this class or a higher
    probabilities: Floats
    ranks: Ints
    totals: Floats


@dataclass(frozen=True)
class Nomogram:
    obstacle: Obstacle | None = None
    about: list[str] = field(default_factory=list)  # the predictors that are the obstacle
    axes: list[PointsAxis] = field(default_factory=list)
    totals: tuple[float, float] = (0, 0)  # the ends of their scale
    is_cut: bool = False  # some sums lie beyond those ends
    outcomes: list[OutcomeAxis] = field(default_factory=list)
    points_error: float = 0.0  # the most that levelled turns move a total
    probability_error: float = 0.0


class _Drawing(NamedTuple):
    axes: list[PointsAxis]
    points_error: float = 0.0
    probability_error: float = 0.0


def _linked(final: Fitted) -> list[list[str]]:
    """Predictors that share a term, directly or through others, share their axes."""
    group = {name: {name} for name in final.variables}
    for term in final.blocks:
        joined = set().union(*(group[name] for name in term.variables))
        group |= dict.fromkeys(joined, joined)
    place = {name: k for k, name in enumerate(final.variables)}
    ordered = (tuple(sorted(own, key=place.__getitem__)) for own in group.values())
    return [list(own) for own in dict.fromkeys(ordered)]


def _codings(study: Study, name: str) -> list[Coding]:
    return study.fit.final.encoding.codings_of.get(name, [])


def _separate(study: Study, name: str) -> list[_Choice]:
    """Its levels, bins or few numbers. Empty if it has a range."""
    coding, *others = _codings(study, name)
    if coding.levels is None or others:
        return [_Choice(value, value) for value in study.landmarks[name].values]
    blank = MISSING_LEVEL if study.spec.missing.kind == "impute" else None
    levels = {k: coding.levels[k] for k in sorted(coding.present)}
    return [
        _Choice(level_value(coding, k), None if own == blank else own) for k, own in levels.items()
    ]


def _absent(study: Study, name: str) -> list[_Choice]:
    variable = study.dataset.variables[name]
    names = dict(zip(variable.special, variable.special_names, strict=True))
    return [_Choice(value, names.get(value)) for value in _codings(study, name)[0].indicated]


def _range(study: Study, name: str) -> Graduation:
    marks, codings = study.landmarks[name], _codings(study, name)
    if any(own.term.logged for own in codings) and marks.high > LONG_TAIL * marks.low:
        values, ranks = in_decades(marks.low, marks.high)
    else:
        seen = study.train.columns[name]
        values, ranks = in_steps(marks.low, marks.high, whole=not (seen[:1000] % 1 > 0).any())
    scored = ~np.isin(values, codings[0].special)
    for coding in (own for own in codings if own.lacks_levels):
        scored &= np.isin(coding.codes(values), coding.present)
    return Graduation(values[scored], ranks[scored])


def _partner_values(study: Study, name: str) -> list[_Choice]:
    marks = study.landmarks[name]
    numbers = sorted({*marks.tails, *marks.stated[1:-1]})
    numbers = numbers if len(numbers) > 1 else list(marks.stated)
    own = _separate(study, name) or [_Choice(value, value) for value in numbers]
    return own + _absent(study, name)


def _log_odds(study: Study, name: str, values: Floats, partners: dict[str, float]) -> Floats:
    """From the terms of these predictors alone; NaN in an empty cell of an interaction."""
    final, names = study.fit.final, {name, *partners}
    settings = study.held.settings(
        len(values), {**partners, name: values}, final.encoding.variables
    )
    x = final.rows_at(settings, len(values), names if partners else ())
    kept, owners = final.basis.kept, final.encoding.owners
    own = [bool((term := owners[k]) and names.issuperset(term.variables)) for k in kept.tolist()]
    return np.asarray(x @ (final.beta.reshape(len(owners), -1)[kept, 0] * own))


def _axes(study: Study, name: str, partners: list[str]) -> Iterator[PointsAxis]:
    """In log-odds, as yet."""
    runs: list[tuple[Floats, PointsAxis]] = []
    if not (separate := _separate(study, name)):
        values, ranks = _range(study, name)
        runs.append((values, PointsAxis(name, values.tolist(), values, ranks)))
    for choices in filter(None, (separate, _absent(study, name))):
        values = np.array([own.value for own in choices], dtype=float)
        axis = PointsAxis(name, [own.shown for own in choices], values)
        runs.append((values, axis if choices is separate else replace(axis, part="absent")))
    for held in product(*(_partner_values(study, other) for other in partners)):
        at = dict(zip(partners, held, strict=True))
        for values, axis in runs:
            log_odds = _log_odds(study, name, values, {n: own.value for n, own in at.items()})
            axis = replace(axis, points=log_odds, within={n: own.shown for n, own in at.items()})
            if len(told := np.flatnonzero(np.isfinite(log_odds))):
                yield _taken(axis, told)


def _taken(axis: PointsAxis, which: Ints) -> PointsAxis:
    values = [axis.values[k] for k in which.tolist()]
    ranks = None if axis.ranks is None else axis.ranks[which]
    return replace(axis, values=values, points=axis.points[which], ranks=ranks)


def _stretches(study: Study, axis: PointsAxis, least_turn: float) -> list[PointsAxis]:
    """A run of numbers is cut where it turns back, and where a bin makes it jump."""
    if axis.ranks is None:
        return [axis]
    cuts = [
        cut
        for term in study.fit.final.blocks
        if term.variables == (axis.name,)
        for cut in term.cuts
    ]
    jumps = np.searchsorted(np.array(axis.values, dtype=float), sorted(cuts))
    pieces = [
        run[first : last + 1]
        for run in np.split(np.arange(len(axis.values)), jumps)
        if len(run)
        for first, last in pairwise(
            [0, *turns(axis.points[run].tolist(), least_turn), len(run) - 1]
        )
    ]
    return [replace(_taken(axis, own), part="stretch") for own in pieces] if pieces[1:] else [axis]


def _levelled(
    study: Study, groups: list[list[PointsAxis]], least_turn: float, per_log_odds: float
) -> _Drawing:
    axes, error = [], 0.0
    for group in groups:  # a case takes one axis from each
        exact = [own for axis in group for own in _stretches(study, axis, least_turn)]
        drawn = [a if a.ranks is None else replace(a, points=one_way(a.points)) for a in exact]
        error += max(abs(a.points - b.points).max() for a, b in zip(exact, drawn, strict=True))
        axes += drawn
    # A shift in the log-odds moves a probability most when it straddles one half.
    return _Drawing(axes, float(error), math.tanh(error / per_log_odds / 4))


def _drawing(
    study: Study, groups: list[list[PointsAxis]], per_log_odds: float, room: int
) -> _Drawing:
    """Exact if there is room, but a smooth model's small turns are noise and always go."""
    whole = (axis for group in groups for axis in group)
    exact = _Drawing([own for axis in whole for own in _stretches(study, axis, SLIGHT_TURN)])
    levelled = (_levelled(study, groups, turn, per_log_odds) for turn in SMALL_TURNS)
    options = [exact, *(own for own in levelled if own.probability_error <= MOST_ERROR)]
    enough = 0 if study.spec.model.is_smooth else room
    return min(options, key=lambda own: max(len(own.axes), enough))


def _offset_axes(study: Study) -> list[PointsAxis]:
    offset, name = study.population.offset, study.spec.offset
    if offset is None or name is None:
        return []
    low, high = float(offset.min()), float(offset.max())
    if low == high:
        return [PointsAxis(name, [low], np.array([low]))]
    values, ranks = in_steps(low, high)
    return [PointsAxis(name, values.tolist(), values, ranks)]


def _useful_totals(
    study: Study, least: float, per_log_odds: float, most: float
) -> tuple[float, float]:
    """Sums that mean near certainty would squeeze the others into a corner of the scale."""
    final, w = study.fit.final, study.population.w
    starts = np.atleast_1d(final.beta[0]) + least
    usual = np.atleast_1d(w @ final.own_log_odds / w.sum())
    low = np.minimum(-NEAR_CERTAIN, usual - AROUND_USUAL) - starts
    high = np.maximum(NEAR_CERTAIN, usual + AROUND_USUAL) - starts
    first, last = max(low.min() * per_log_odds, 0), min(high.max() * per_log_odds, most)
    return 10 * math.floor(first / 10), 10 * math.ceil(last / 10 - 1e-9)


def _outcomes(
    study: Study, least: float, per_log_odds: float, totals: tuple[float, float]
) -> Iterator[OutcomeAxis]:
    """`least` is what the predictors add to the log-odds at no points."""
    names = study.classes.names[1:] if study.classes else [None]
    for name, start in zip(names, np.atleast_1d(study.fit.final.beta[0]) + least, strict=True):
        chances, ranks = of_probabilities(*sigmoid(start + np.array(totals) / per_log_odds))
        yield OutcomeAxis(name, chances, ranks, (logit(chances) - start) * per_log_odds)


def _scaled(study: Study, groups: list[list[PointsAxis]]) -> Nomogram:
    lows = [min(float(axis.points.min()) for axis in own) for own in groups]
    highs = [max(float(axis.points.max()) for axis in own) for own in groups]
    spans = np.subtract(highs, lows)
    if spans.max() < 1e-6:
        return Nomogram("flat")
    per_log_odds = FULL_SCALE / float(spans.max())
    in_points = [
        [replace(axis, points=(axis.points - low) * per_log_odds) for axis in own]
        for own, low in zip(groups, lows, strict=True)
    ]
    most = float(spans.sum()) * per_log_odds
    totals = _useful_totals(study, sum(lows), per_log_odds, most)
    outcomes = list(_outcomes(study, sum(lows), per_log_odds, totals))
    room = min(MOST_AXES, MOST_WITH_OUTCOMES - len(outcomes))
    axes, points_error, probability_error = _drawing(study, in_points, per_log_odds, room)
    if len(axes) > room:
        return Nomogram("axes")
    if any(len(own.probabilities) < 2 for own in outcomes):
        return Nomogram("flat")
    is_cut = totals[0] > 0 or totals[1] < most - 1e-6
    return Nomogram(None, [], axes, totals, is_cut, outcomes, points_error, probability_error)


def compute(study: Study) -> Nomogram:
    final = study.fit.final
    if study.classes and not study.classes.ordered:
        return Nomogram("nominal")
    if len(linked := _linked(final)) > MOST_AXES:
        return Nomogram("axes")
    if crowded := [n for n in final.variables if len(_separate(study, n)) > MOST_LEVELS]:
        return Nomogram("levels", crowded)
    if not study.fit.estimates.estimable(np.eye(final.parameters)).all():
        return Nomogram("unbounded")
    groups = []
    for names in linked:
        along = max(names, key=lambda name: len(_separate(study, name)) or math.inf)
        partners = [name for name in names if name != along]
        if math.prod(len(_partner_values(study, name)) for name in partners) > MOST_PARTNER_VALUES:
            return Nomogram("interaction", names)
        groups.append(list(_axes(study, along, partners)))
        if not groups[-1]:
            return Nomogram("interaction", names)
    return _scaled(study, list(filter(None, [*groups, _offset_axes(study)])))


NOMOGRAM = Part(compute, applies=is_wanted)
