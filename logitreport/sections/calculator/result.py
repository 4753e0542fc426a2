"""Everything that the page's script needs to score a row. It holds no row of the data."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitreport.model.expression import Expression
from logitreport.model.fitting import Fitted
from logitreport.model.terms.encoding import Encoding
from logitreport.model.terms.expressions import column_expressions
from logitreport.sections.calculator.entries import Entry, entries
from logitreport.sections.model.export import saved_model
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, Ints, weighted_mean

# A matrix of this width adds about a megabyte to the page.
MOST_FIELDS = 100  # that anyone would fill in, unless the spec lists the section
WIDEST_MATRIX = 300

Triangle = list[Floats]  # the rows of a symmetric matrix, up to its diagonal


@dataclass(frozen=True)
class Driver:
    """A predictor's own columns, or those of an interaction."""

    variables: list[str]
    columns: list[int]


@dataclass(frozen=True)
class Uncertainty:
    parameters: (
        Ints  # shaped like the weights: each one's parameter from 1, signed; 0 if it has none
    )
    covariance: Triangle
    critical: float


@dataclass(frozen=True)
class Calculator:
    kind: Literal["binary", "nominal", "ordinal"]
    entries: list[Entry]
    columns: list[Expression]
    weights: Floats  # (columns, log-odds)
    means: Floats  # of the columns, in the training rows
    offset: str | None
    offset_mean: float
    drivers: list[Driver]
    uncertainty: Uncertainty | None
    no_interval: Literal["too_wide", "unbounded"] | None
    precision: Triangle | None  # of the columns, if blanks are filled in from the other values
    dependence: Floats | None  # times the columns, it is zero unless the data can't tell the row


def _triangle(matrix: Floats) -> Triangle:
    return [row[: index + 1] for index, row in enumerate(matrix)]


def _drivers(encoding: Encoding) -> list[Driver]:
    found: dict[frozenset[str], Driver] = {}
    for term, block in encoding.blocks.items():
        driver = found.setdefault(frozenset(term.variables), Driver(list(term.variables), []))
        driver.columns.extend(block.tolist())
    return list(found.values())


def _no_interval(study: Study) -> Literal["too_wide", "unbounded"] | None:
    count = study.fit.final.parameters
    if count > WIDEST_MATRIX:
        return "too_wide"
    known = np.isfinite(study.fit.estimates.standard_errors(np.eye(count))).all()
    return None if known and np.isfinite(study.fit.estimates.critical) else "unbounded"


def _uncertainty(study: Study, columns: Ints) -> Uncertainty:
    final, estimates = study.fit.final, study.fit.estimates
    numbers = np.arange(1.0, final.parameters + 1)
    of_kept = study.classes.matrix(numbers) if study.classes else numbers[:, None]
    parameters = np.zeros((len(final.beta), of_kept.shape[1]), dtype=np.intp)
    parameters[final.basis.kept] = of_kept
    return Uncertainty(parameters[columns], _triangle(estimates.covariance), estimates.critical)


def _dependence(final: Fitted, columns: Ints) -> Floats | None:
    """One mixture of the dropped columns' recipes fails wherever any does, and is far smaller."""
    owners, basis = final.encoding.owners, final.basis
    dropped = [
        column
        for column in np.setdiff1d(columns, basis.kept).tolist()
        if (term := owners[column]) and (term in final.blocks or term.crosses)
    ]
    if not dropped:
        return None
    mixture = np.zeros(len(owners))
    mixture[dropped] = np.random.default_rng(0).uniform(1, 2, len(dropped))
    mixture[basis.kept] = -basis.recipe @ mixture
    return mixture[columns]


def compute(study: Study) -> Calculator:
    model, final, rows = saved_model(study), study.fit.final, study.population
    columns = np.r_[0, final.encoding.columns_of(model.encoding.terms)]
    filler, no_interval, classes = model.filler, _no_interval(study), study.classes
    asked = entries(study, model, fills=filler is None or len(columns) <= WIDEST_MATRIX)
    means = (
        np.array(filler.means) if filler else (rows.w @ final.design.matrix)[columns] / rows.w.sum()
    )
    fills = any(entry.optional for entry in asked)
    return Calculator(
        kind="binary" if classes is None else "ordinal" if classes.ordered else "nominal",
        entries=asked,
        columns=column_expressions(model.encoding),
        weights=model.beta.reshape(len(columns), -1),
        means=means,
        offset=model.spec.offset,
        offset_mean=0.0 if rows.offset is None else weighted_mean(rows.offset, rows.w),
        drivers=_drivers(model.encoding),
        uncertainty=None if no_interval else _uncertainty(study, columns),
        no_interval=no_interval,
        precision=_triangle(filler.precision) if filler and fills else None,
        dependence=_dependence(final, columns),
    )


def is_wanted(study: Study) -> bool:
    count, is_listed = len(study.fit.final.variables), study.spec.output.sections is not None
    return study.shows("calculator") and count > 0 and (count <= MOST_FIELDS or is_listed)


CALCULATOR = Part(compute, applies=is_wanted)
