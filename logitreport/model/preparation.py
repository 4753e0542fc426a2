"""A spec and a table become rows and terms, or a list of everything that is wrong with them."""

from dataclasses import dataclass

import numpy as np

from logitreport.data.cells.columns import Column
from logitreport.data.dataset import Dataset, assemble
from logitreport.data.matching import sets_error
from logitreport.data.predictors import MOST_COLUMNS
from logitreport.data.reader import Reader
from logitreport.data.roles import term_mentions
from logitreport.data.rows import without_codes
from logitreport.data.table import MOST_CELLS
from logitreport.data.typed_columns import TableSource, Typed, type_columns
from logitreport.errors import InputError, Problems, shown
from logitreport.model.smooth import smooth_terms
from logitreport.model.terms.encoding import count_columns
from logitreport.model.terms.kinds import Plain, Woe, with_parts, written_term
from logitreport.model.terms.term import Term, Transform
from logitreport.spec.dump import flow
from logitreport.spec.load import Job
from logitreport.spec.terms import TermKeys
from logitreport.spec.yaml_text import KeyPath

COUNT_NAMES = ("freq", "frequency", "count", "counts", "n", "빈도", "도수")


@dataclass(frozen=True)
class Prepared:
    dataset: Dataset
    terms: list[Term]
    rivals: dict[str, list[Term]]
    adjustments: dict[str, list[Term]]  # the covariates of an exposure's named models
    smooth_rivals: dict[str, list[Term]]
    width: int  # the columns that the terms make, the constant aside


def _check_term(reader: Reader, term: Term, column: Column, path: KeyPath) -> None:
    if column.levels is not None and (term.needs_numbers or term.cuts):
        raise reader.job.origin.error(
            path,
            f"{term.kind} needs numbers, but {shown(column.name)} holds levels. List it as is."
            if term.needs_numbers
            else f"{shown(column.name)} holds levels, which can't be cut. Remove cuts.",
        )
    if isinstance(term, Transform) and term.needs_numbers:
        rejected = term.rejects(without_codes(column.values, reader.special(column.name)))
        if rejected.any():
            row = int(np.argmax(rejected))
            raise reader.table.error(
                column.name,
                f"{column.values[row]:g} has no {term.gives}. Use a spline or bins, or keep the "
                f"rows that are {term.takes} with data.where.",
                row,
            )


def _check_terms(typed: Typed, problems: Problems) -> None:
    reader, found = typed.reader, typed.predictors
    for path, entry in term_mentions(reader.job.spec):
        term = written_term(entry, reader.own)
        for name in found.columns.keys() & term.variables:
            with problems.collect():
                _check_term(reader, term, found.columns[name], path)
    if reader.job.spec.predictors is None and not found.defaults and not problems.found:
        reasons = ", ".join(f"{shown(n)} ({why})" for n, why in list(found.left_out.items())[:8])
        raise InputError(
            f"{reader.table.name} has no column that can be a predictor"
            f"{'; left out: ' + reasons.replace('_', ' ') if reasons else ''}. "
            "Add some, or name them under predictors."
        )


def _check_for_counts(job: Job, dataset: Dataset) -> None:
    """A table of counts, read as one row for each case, would show nothing at all."""
    numbers = [name for name, own in dataset.variables.items() if own.levels is None]
    unweighted = job.spec.weights is None and not dataset.outcome.counts
    if not unweighted or job.spec.predictors is not None or len(numbers) != 1:
        return
    name, rows = numbers[0], dataset.rows
    if name.casefold() not in COUNT_NAMES or dataset.rules[name].type:
        return
    cells = np.column_stack(
        [rows.y, *(rows.columns[own] for own in dataset.variables if own != name)]
    )
    if len(np.unique(cells, axis=0)) == len(rows):
        raise InputError(
            f"{dataset.account.source} looks like a table of counts: each combination of values "
            f"has one row. Add weights: {flow({'column': name, 'kind': 'frequency'})}, or give "
            f"{shown(name)} type: numeric if it is a predictor."
        )


def _checked_width(job: Job, dataset: Dataset, terms: list[Term]) -> int:
    rows = dataset.account.rows_used
    width = count_columns(terms, dataset.rows, dataset.variables) if rows else 0
    classes = dataset.outcome.classes
    if classes and not classes.ordered and (size := width * (len(classes) - 1)) > MOST_COLUMNS:
        raise job.origin.error(
            ("predictors",),
            f"{width:,} columns for each of {len(classes) - 1} classes make {size:,} coefficients, "
            f"over the limit of {MOST_COLUMNS:,}. Use fewer predictors, levels or classes.",
        )
    if width > MOST_COLUMNS or width * rows > MOST_CELLS:
        raise job.origin.error(
            ("predictors",),
            f"the model would have {width:,} columns and {rows:,} rows; the limits are "
            f"{MOST_COLUMNS:,} columns and a billion cells. Use fewer predictors or levels.",
        )
    return width


def prepare(job: Job, source: TableSource, refuse_doubts: bool = True) -> Prepared:
    """`init` settles suspect codes and matched sets itself, so it needs no refusal of them."""
    spec, problems = job.spec, Problems()
    typed = type_columns(job, source, problems)
    for name, codes in typed.predictors.codes.items() if refuse_doubts else ():
        problems.add(typed.reader.codes_error(name, codes))
    _check_terms(typed, problems)
    problems.raise_any()

    def terms_of(entries: list[TermKeys]) -> list[Term]:
        return with_parts(written_term(entry, typed.reader.own) for entry in entries)

    terms = [*terms_of(spec.predictors or []), *(Plain((n,)) for n in typed.predictors.defaults)]
    if spec.scorecard is not None:
        terms = [Woe(term.variables) if term.straight else term for term in terms]
    rivals = {
        name: terms_of(rival.predictors)
        for name, rival in spec.compare.items()
        if rival.predictors is not None and rival.estimator is None
    }
    adjustments = {}
    if spec.exposure is not None:
        alone = (typed.reader.own(spec.exposure.column),)
        own = [term for term in terms if term.variables == alone] or [Plain(alone)]
        terms = [*own, *(term for term in terms if term not in own)]
        adjustments = {
            name: [term for term in terms_of(entries) if term.variables != alone]
            for name, entries in spec.exposure.models.items()
        }
    dataset = assemble(typed)
    _check_for_counts(job, dataset)
    if refuse_doubts and (sets := next((own for own in dataset.set_columns if own.role), None)):
        raise sets_error(typed, sets)

    def smoothed(own: list[Term]) -> list[Term]:
        return smooth_terms((n for t in own for n in t.variables), dataset.variables, dataset.rows)

    smooth_rivals = {
        name: smoothed(terms if rival.predictors is None else terms_of(rival.predictors))
        for name, rival in spec.compare.items()
        if rival.estimator
    }
    terms = smoothed(terms) if spec.model.is_smooth else terms
    models = (terms, *rivals.values(), *adjustments.values(), *smooth_rivals.values())
    widths = [_checked_width(job, dataset, own) for own in models]
    return Prepared(dataset, terms, rivals, adjustments, smooth_rivals, widths[0])
