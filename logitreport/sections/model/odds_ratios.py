"""Crude and adjusted odds ratios, stated so that each can be read on its own."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.rows import Rows, is_missing
from logitreport.model.fitting import Fitted
from logitreport.model.terms.encoding import Design
from logitreport.model.terms.term import Term, Transform
from logitreport.model.validation import FULL
from logitreport.plain import PAGE_ONLY, count
from logitreport.sections.model.coefficients import Coefficient, coefficient_table, odds
from logitreport.sections.model.statements import (
    Kind,
    Statement,
    absence_name,
    first_coding,
    grouping,
    own_terms,
    partners,
    statement_contrasts,
    statements,
)
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Bools, Ints, map_threads
from logitreport.stats.fitting.estimates import Estimates, Test


@dataclass(frozen=True)
class OddsRatio:
    value: float
    low: float
    high: float
    p: float
    estimator: str
    fmi: float


@dataclass(frozen=True)
class RatioRow:
    kind: Kind
    absent: bool  # it is about rows that lack a value, or have a code in its place
    reference: bool
    value: float | str | None  # the step, the value or the level
    against: float | str | None
    within: dict[str, float | str]
    n: float | None
    events: float | None
    crude: OddsRatio | None
    full: OddsRatio | None
    adjusted: OddsRatio | None
    reversed: bool  # crude and adjusted point clearly in opposite directions


@dataclass(frozen=True)
class PredictorRatios:
    test: Test | None  # of its values, in every term; None if it isn't in the final model
    absence_test: Test | None  # of its being missing or a code
    interactions: list[str]
    at_zero: tuple[float, float] = field(metadata=PAGE_ONLY)  # the events and rows of a 0/1 column
    rows: list[RatioRow]


Ratios = list[OddsRatio | None]


def ratios_of(
    study: Study, fitted: Fitted, estimates: Estimates, stated: list[Statement]
) -> Ratios:
    """None where a model can't make the statement, or has nothing to say on it."""
    crossed = {name: set(partners(fitted, name)) for name in fitted.variables}
    asked = [
        index
        for index, s in enumerate(stated)
        if s.value != s.base
        and s.name in crossed
        and (s.is_absence or crossed[s.name] <= s.within.keys())
    ]
    ratios: Ratios = [None] * len(stated)
    if asked and fitted.has_odds_ratios:
        contrasts = statement_contrasts(study, fitted, [stated[index] for index in asked])
        for index, estimate in zip(asked, estimates.estimates(contrasts), strict=True):
            ratio, low, high = odds(estimate)
            ratios[index] = OddsRatio(ratio, low, high, estimate.p, fitted.estimator, estimate.fmi)
    return ratios


def _collapsed(rows: Rows, name: str) -> Rows:
    """Equal rows as one weighted row, where the likelihood is all that matters."""
    values = rows.columns[name]
    alone = not rows.sampling.robust and rows.sets is None and rows.imputed is None
    if not alone or rows.offset is not None or len(np.unique(values[:2000])) > 600:
        return rows
    distinct, index = np.unique(values, return_inverse=True)
    w = rows.crossed(index, len(distinct), rows.w)
    which, y = np.nonzero(w)
    return Rows({name: distinct[which]}, y * 1.0, w[which, y], which, classes=rows.classes)


def _alone(study: Study) -> dict[str, tuple[list[Statement], Ratios, dict[str, Coefficient]]]:
    """Each predictor's statements, and what a model of it alone says."""
    encodings = (study.fit.final.encoding, study.fit.trained.full.encoding)

    def crude(name: str) -> tuple[list[Statement], Ratios, dict[str, Coefficient]]:
        terms, stated = own_terms(study, name), statements(study, name)
        if study.spec.model.is_smooth:
            return stated, [None] * len(stated), {}
        encoding = next(e for e in encodings if terms[0] in e.blocks).restricted(terms)
        fitted, estimates = study.fit.side_fit(
            name, lambda: Design.of(encoding, _collapsed(study.train.only([name]), name))
        )
        table = coefficient_table(fitted, estimates, study.dataset.variables, intercept=False)
        return stated, ratios_of(study, fitted, estimates, stated), table

    if study.spec.scorecard is not None:  # its points say the same
        return {}
    names = [name for name in study.landmarks if name in encodings[1].variables]
    return dict(zip(names, map_threads(crude, names, len(study.train) * len(names)), strict=True))


def every_statement(study: Study) -> list[Statement]:
    """In the order of the rows of odds ratios."""
    return [statement for own, *_ in _ALONE.of(study).values() for statement in own]


def ratios_in_question(study: Study) -> list[tuple[Statement, RatioRow, OddsRatio]]:
    """The final model's adjusted ratios: an exposure's, if there is one, or else all."""
    rows = (row for own in ODDS_RATIOS.of(study).values() for row in own.rows)
    return [
        (statement, row, row.adjusted)
        for statement, row in zip(every_statement(study), rows, strict=True)
        if row.adjusted and (study.exposure is None or statement.name == study.exposure.name)
    ]


def _crude(study: Study) -> dict[str, Coefficient]:
    return {name: row for *_, table in _ALONE.of(study).values() for name, row in table.items()}


def least_crude_p(study: Study, name: str) -> float:
    each = (_ALONE.of(view).get(name) for view in study.with_odds_ratios.values())
    ratios = (ratio for own in each if own for ratio in own[1])
    return min((own.p for own in ratios if own and own.p >= 0), default=1.0)


def shown_value(study: Study, name: str, value: float) -> float | str:
    levels = study.dataset.variables[name].levels if name in study.dataset.variables else None
    return value if levels is None else levels[int(value)]


def _reversed(crude: OddsRatio | None, adjusted: OddsRatio | None) -> bool:
    if crude is None or adjusted is None:
        return False
    return crude.high < 1 < adjusted.low or adjusted.high < 1 < crude.low


def _members(study: Study, statement: Statement) -> Bools | None:
    """The training rows that a statement is about, if it is about a group."""
    name, coding = statement.name, first_coding(study, statement.name)
    values = study.split.train.columns[name]
    if statement.is_absence:
        return np.isnan(values) if statement.kind == "missing" else values == statement.value
    if statement.kind == "between" and study.landmarks[name].values:
        return np.asarray(values == statement.value)
    if study.landmarks[name].values == (0, 1):
        return np.asarray(values == 1)
    return (
        np.asarray(coding.groups(values) == 0)
        if coding.indicated and statement.kind == "step"
        else None
    )


def _rows(study: Study, name: str, stated: list[Statement], ratios: list[Ratios]) -> list[RatioRow]:
    train, coding = study.split.train, grouping(study, name)
    is_event = study.is_event(train)
    size, levels = train.sampling.observations, coding.levels or () if coding else ()
    if study.train.imputed:  # rows count where they were seen to be
        size = size * ~is_missing(train.columns[name])
    if coding is not None:
        own = coding.codes if coding.term.binned else coding.groups
        groups = np.maximum(own(train.columns[name]), 0)
        totals, events = (np.bincount(groups, w, len(levels)) for w in (size, size * is_event))
    rows = []
    for s, alone, full, adjusted in zip(stated, *ratios, strict=True):
        value: float | str | None = {"step": study.landmarks[name].step, "between": s.value}.get(
            s.kind
        )
        against: float | str | None = s.base if s.kind == "between" or s.is_absence else None
        n = hits = None
        if s.level is not None:
            value, n, hits = levels[s.level], count(totals[s.level]), count(events[s.level])
        elif (members := _members(study, s)) is not None:
            n, hits = count(size @ members), count((size * members) @ is_event)
        filled_level = value == MISSING_LEVEL and study.spec.missing.kind == "impute"
        rows.append(
            RatioRow(
                kind=s.kind,
                absent=s.is_absence or (filled_level and s.value != s.base),
                reference=s.value == s.base,
                value=absence_name(study, s) if s.is_absence else value,
                against=levels[coding.present[0]] if coding else against,
                within={other: shown_value(study, other, at) for other, at in s.within.items()},
                n=n,
                events=hits,
                crude=alone,
                full=full,
                adjusted=adjusted,
                reversed=_reversed(alone, adjusted),
            )
        )
    return rows


def _at_zero(study: Study, name: str) -> tuple[float, float]:
    if study.landmarks[name].values != (0, 1):
        return 0, 0
    rows = study.split.train
    size = rows.sampling.observations * (rows.columns[name] == 0)
    return count(size @ study.is_event(rows)), count(size.sum())


def _tests(study: Study, blocks: dict[Term, Ints]) -> dict[str, Test]:
    """For each predictor, the test of all these columns that hold it."""
    final, holding = study.fit.final, defaultdict[str, list[int]](list)
    for term, block in blocks.items():
        for name in term.variables if len(block) else ():
            holding[name] += block.tolist()
    nothing = np.empty((0, final.parameters))
    tests = study.fit.estimates.tests([(final.to_raw[own], nothing) for own in holding.values()])
    return dict(zip(holding, tests, strict=True))


def compute(study: Study) -> dict[str, PredictorRatios]:
    final, alone = study.fit.final, _ALONE.of(study)
    stated = every_statement(study)
    adjusted = iter(ratios_of(study, final, study.fit.estimates, stated))
    full = study.fit.models.get(FULL)
    unselected = iter(
        [None] * len(stated)
        if full is None or full is study.fit.trained.final
        else ratios_of(study, full.focused(final.focus), full.estimates(study.spec.model), stated)
    )
    values = final.value_blocks(missing_levels=study.spec.missing.kind == "impute")
    tested = _tests(study, values)
    # A product with a missing level says that the partner's effect differs there, no more.
    own: dict[Term, Ints] = {
        t: np.setdiff1d(b, values[t]) for t, b in final.blocks.items() if isinstance(t, Transform)
    }
    absence_tests = _tests(study, own)
    if not study.predicts:  # what the sets were matched on can only change another's effect
        tested = {
            name: test for name, test in tested.items() if (name,) in (t.variables for t in own)
        }
    return {
        name: PredictorRatios(
            tested.get(name),
            absence_tests.get(name),
            [t.name for t in final.crossed if name in t.variables],
            _at_zero(study, name),
            _rows(
                study,
                name,
                own,
                [ratios, [next(unselected) for _ in own], [next(adjusted) for _ in own]],
            ),
        )
        for name, (own, ratios, _) in alone.items()
    }


_ALONE = Part(_alone)
ODDS_RATIOS, CRUDE = Part(compute), Part(_crude)
