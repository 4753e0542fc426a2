"""The pattern of missing values, the imputed values, and the complete-case odds ratios."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import Literal

import numpy as np

from logitreport.data.rows import Imputed, Rows, is_missing
from logitreport.data.split import has_both_outcomes
from logitreport.document.numbers import exact
from logitreport.errors import Finding
from logitreport.model.fitting import fit_design
from logitreport.model.imputation.filler import pattern_numbers
from logitreport.model.imputation.imputer import ROUNDS, is_drawn_as_levels, usual_count
from logitreport.model.terms.encoding import Design
from logitreport.plain import PAGE_ONLY
from logitreport.sections.data.result import histogram_edges
from logitreport.sections.model.odds_ratios import (
    OddsRatio,
    RatioRow,
    Ratios,
    ratios_in_question,
    ratios_of,
    shown_value,
)
from logitreport.sections.model.statements import Statement
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.spec.base import name_key
from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.distribution import Distribution
from logitreport.stats.matrix import take_rows

MOST_PATTERNS = 8
MOSTLY_IMPUTED = 0.5  # as a fraction of missing information


@dataclass(frozen=True)
class Shares:
    """Of the observed and of the imputed values, at each level or between `edges`."""

    observed: Floats
    imputed: Floats
    levels: list[str] | None = None
    edges: Floats | None = None


@dataclass(frozen=True)
class ImputedColumn:
    missing: int
    method: Literal["matching", "logistic"]
    shares: Shares = field(metadata=PAGE_ONLY)


@dataclass(frozen=True)
class Pattern:
    missing: list[str]
    rows: int
    events: int | None


@dataclass(frozen=True)
class SideBySide:
    predictor: str
    of_class: str | None  # in a nominal model
    row: RatioRow = field(metadata=PAGE_ONLY)
    value: float | str | None
    pooled: OddsRatio
    complete_cases: OddsRatio | None


@dataclass(frozen=True)
class Imputation:
    imputations: int
    usual_imputations: int
    rounds: int
    rows: int
    incomplete_rows: int
    complete_cases: int  # of the final model's predictors
    auxiliary: list[str]
    columns: dict[str, ImputedColumn]
    patterns: list[Pattern]  # the commonest
    odds_ratios: list[SideBySide]


def _shares(study: Study, name: str, imputed: Imputed) -> Shares:
    rows, marks, variable = study.split.train, study.landmarks[name], study.dataset.variables[name]
    known = ~is_missing(variable.measured(rows.columns[name]))
    sides = [
        Distribution(rows.columns[name][known] * 1.0, rows.w[known]),
        Distribution(
            imputed.values[name].ravel() * 1.0, np.tile(rows.w[imputed.gaps[name]], imputed.count)
        ),
    ]
    if marks.values:
        observed, drawn = (own.counts(np.array(marks.values[1:])) / own.total for own in sides)
        return Shares(
            observed, drawn, [exact(shown_value(study, name, own)) for own in marks.values]
        )
    edges = histogram_edges(marks.low, marks.high, not (sides[0].distinct[:200] % 1).any())
    observed, drawn = (own.counts(edges[1:-1]) / own.total for own in sides)
    return Shares(observed, drawn, edges=edges)


def _patterns(rows: Rows, imputed: Imputed) -> list[Pattern]:
    lacking = np.zeros((len(rows), len(imputed.gaps)), dtype=bool)
    for column, gaps in zip(lacking.T, imputed.gaps.values(), strict=True):
        column[gaps] = True
    index = pattern_numbers(lacking)
    sizes, events = np.bincount(index), np.bincount(index, rows.y)
    return [
        Pattern(
            list(compress(imputed.gaps, lacking[np.argmax(index == k)])),
            int(sizes[k]),
            None if rows.classes else int(events[k]),
        )
        for k in np.argsort(-sizes, kind="stable")[:MOST_PATTERNS].tolist()
    ]


def _complete_case_ratios(study: Study, complete: Ints, stated: list[Statement]) -> Ratios:
    final, rows = study.fit.final, study.train.take(complete)
    if len(rows) <= final.parameters or not has_both_outcomes(rows):
        return [None] * len(stated)
    rows = rows if rows.counted else rows.weighted(rows.w / rows.w.mean())
    fitted = fit_design(
        Design(final.encoding, rows, take_rows(final.design.matrix, complete)),
        study.spec.model.of_terms,
    )
    by_wald = study.spec.model.model_copy(update={"intervals": "wald"})  # as the pooled ones are
    return ratios_of(study, fitted.focused(final.focus), fitted.estimates(by_wald), stated)


def _side_by_side(study: Study, of_class: str | None, complete: Ints) -> list[SideBySide]:
    asked = ratios_in_question(study)
    alone = _complete_case_ratios(study, complete, [statement for statement, *_ in asked])
    return [
        SideBySide(statement.name, of_class, row, row.value, pooled, own)
        for (statement, row, pooled), own in zip(asked, alone, strict=True)
    ]


def compute(study: Study) -> Imputation:
    rows, imputed, variables = study.split.train, study.train.imputed, study.dataset.variables
    assert imputed is not None
    incomplete = len(imputed.rows_lacking(imputed.gaps))
    complete = np.setdiff1d(
        np.arange(len(rows)), imputed.rows_lacking(study.fit.final.encoding.variables)
    )
    auxiliary = set(map(name_key, study.spec.missing.auxiliary))
    return Imputation(
        imputations=imputed.count,
        usual_imputations=usual_count(incomplete / len(rows)),
        rounds=ROUNDS if len(imputed.gaps) > 1 else 1,
        rows=len(rows),
        incomplete_rows=incomplete,
        complete_cases=len(complete),
        auxiliary=[name for name in variables if name_key(name) in auxiliary],
        columns={
            name: ImputedColumn(
                len(gaps),
                "logistic"
                if is_drawn_as_levels(variables[name], variables[name].measured(rows.columns[name]))
                else "matching",
                _shares(study, name, imputed),
            )
            for name, gaps in imputed.gaps.items()
        },
        patterns=_patterns(rows, imputed),
        odds_ratios=[
            pair
            for name, view in study.with_odds_ratios.items()
            for pair in _side_by_side(view, name, complete)
        ],
    )


def _disagrees(own: SideBySide) -> bool:
    """The pooled ratio lies outside the interval of the complete rows."""
    alone = own.complete_cases
    return alone is not None and (own.pooled.value < alone.low or own.pooled.value > alone.high)


def findings(study: Study, result: Imputation) -> Iterator[Finding]:
    def predictors(rows: Iterable[SideBySide]) -> list[str]:
        return list(dict.fromkeys(own.predictor for own in rows))

    figures = {
        "rows": result.incomplete_rows,
        "share": result.incomplete_rows / result.rows,
        "imputations": result.imputations,
        "usual": result.usual_imputations
        if result.imputations < result.usual_imputations
        else None,
        "differing": predictors(filter(_disagrees, result.odds_ratios)),
        "mostly_imputed": predictors(
            o for o in result.odds_ratios if o.pooled.fmi > MOSTLY_IMPUTED
        ),
    }
    yield Finding(
        "multiple_imputation", "warning" if figures["mostly_imputed"] else "note", None, figures
    )


IMPUTATION = Part(compute, findings, applies=lambda study: study.train.imputed is not None)
