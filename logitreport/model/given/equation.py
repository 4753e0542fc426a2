"""A published equation, matched to the table's columns and levels."""

from dataclasses import replace

import numpy as np

from logitreport.data.reader import Reader
from logitreport.data.rows import Rows, Variable
from logitreport.data.table import Table
from logitreport.errors import Problems, listing, shown, suggestion
from logitreport.model.given.model import Given, GivenModel, with_keys
from logitreport.model.given.names import coefficient_key, factors_of, term_of
from logitreport.model.preparation import prepare
from logitreport.model.terms.coding import Coding
from logitreport.model.terms.encoding import Encoding
from logitreport.model.terms.term import Transform
from logitreport.spec.base import name_key
from logitreport.spec.data_keys import VariableKeys
from logitreport.spec.load import Job
from logitreport.spec.terms import TermKeys

PATH = ("given", "coefficients")


def _written(job: Job) -> dict[str, float]:
    assert job.spec.existing is not None
    return job.spec.existing.coefficients or {}


def _named_levels(job: Job, term: str) -> list[str]:
    factors = (factor for name in _written(job) for factor in factors_of(name))
    return [level for own, level in factors if level and name_key(own) == name_key(term)]


def _named_terms(job: Job, table: Table) -> list[TermKeys]:
    problems, entries = Problems(), []
    for name in _written(job):
        try:
            entry = TermKeys(column=name) if table.find(name) else term_of(name)
        except ValueError as error:
            problems.add(job.origin.error((*PATH, name), f"{shown(name)} {error}."))
            continue
        for column in (own for own in entry.variables if table.find(own) is None):
            problems.add(job.origin.error((*PATH, name), table.lacks(column)))
        entries.append(entry)
    problems.raise_any()
    return entries


def with_terms(job: Job, table: Table) -> Job:
    """With the predictors that the names imply, and the whole table's levels of each factor.

    So a level keeps its coefficient even where `data.where` or `by` leaves it no row.
    """
    entries = job.spec.predictors or _named_terms(job, table)
    reader, variables = Reader(job, table), dict(job.spec.variables)
    for name in dict.fromkeys(name for entry in entries for name in entry.variables):
        spelt = next((own for own in variables if name_key(own) == name_key(name)), name)
        rules = variables.get(spelt, VariableKeys())
        if name_key(name) == name_key(job.spec.by or ""):
            raise job.origin.error(
                ("by",), f"{shown(name)} is in the given model. List it under subgroups instead."
            )
        if rules.special_values:
            raise job.origin.error(
                ("variables", spelt, "special_values"),
                "the given equation says nothing about codes. List them as missing_values.",
            )
        open_to_levels = rules.levels is None and rules.type != "numeric" and table.find(name)
        if open_to_levels and _named_levels(job, name):
            column = reader.labels(name)
            levels = reader.cells.categorical(column.name, reader.rules(name), column).levels
            variables[spelt] = rules.model_copy(update={"levels": list(levels or ())})
    return with_keys(job, predictors=entries, variables=variables)


def _coding(job: Job, term: Transform, variable: Variable, rows: Rows) -> Coding:
    """Unscaled, so that the given coefficients apply as they are."""
    if term.learns_knots:
        raise job.origin.error(
            PATH,
            f"{term.name} would take its knots from this table, and so be another curve. Give its "
            "model.json, or the predictions as a score.",
        )
    if (levels := term.levels(variable)) is None:
        return Coding(term, centres=(0.0,), scales=(1.0,))
    written, keys = _named_levels(job, term.name), [name_key(level) for level in levels]
    if unknown := [level for level in written if name_key(level) not in keys]:
        raise job.origin.error(
            (*PATH, f"{term.name}[{unknown[0]}]"),
            f"{term.name} has no level {shown(unknown[0])}. {suggestion(unknown[0], levels)} If "
            f"this table lacks it, list every level in variables.{variable.name}.levels.",
        )
    named = [k for k, own in enumerate(keys) if own in map(name_key, written)]
    unnamed = [k for k in range(len(levels)) if k not in named]
    coding = Coding(term, levels)
    if variable.levels is not None and variable.reference is not None:
        # Beside a reference that is stated, a level without rows needs no coefficient.
        stated, seen = levels.index(variable.reference), set(rows.columns[variable.name].tolist())
        if stated in named:
            raise job.origin.error(
                ("variables", variable.name, "reference"),
                f"{shown(variable.reference)} has a coefficient, so it can't be the reference.",
            )
        unnamed = [k for k in unnamed if k == stated or k in seen]
    if not unnamed:
        raise job.origin.error(
            PATH,
            f"every level of {term.name} has a coefficient, so none is the reference. Leave the "
            f"reference out or, if no row has it, list it in variables.{variable.name}.levels.",
        )
    if unnamed[1:]:
        raise job.origin.error(
            PATH,
            f"{listing(f'{term.name}[{levels[k]}]' for k in unnamed)} have no coefficient. Give "
            "one to every level but the reference.",
        )
    zeros, ones = (0.0,) * len(named), (1.0,) * len(named)
    return replace(coding, present=(*unnamed, *named), shares=zeros, centres=zeros, scales=ones)


def _in_order(job: Job, names: list[str]) -> list[float]:
    """The coefficient of each of these columns."""
    problems, columns = Problems(), {coefficient_key(name): name for name in names}
    found: dict[str, float] = {}
    for written, value in _written(job).items():
        if (name := columns.get(coefficient_key(written))) is None:
            message = f"{shown(written)} is no column of the model. {suggestion(written, names)}"
            problems.add(job.origin.error((*PATH, written), message))
        elif name in found:
            problems.add(job.origin.error((*PATH, written), f"{name} is given twice. Keep one."))
        else:
            found[name] = value
    if lacking := [name for name in names if name not in found]:
        message = f"no coefficient is given for {listing(lacking)}. Add it, as 0 if it has none."
        problems.add(job.origin.error(PATH, message))
    problems.raise_any()
    return [found[name] for name in names]


def given_equation(job: Job, table: Table) -> Given:
    job = with_terms(job, table)
    prepared, problems, codings = prepare(job, table.copy), Problems(), []
    dataset = prepared.dataset
    for term in (term for term in prepared.terms if isinstance(term, Transform)):
        with problems.collect():
            codings.append(_coding(job, term, dataset.variables[term.variables[0]], dataset.rows))
    problems.raise_any()
    assert job.spec.existing is not None and job.spec.existing.intercept is not None
    encoding = Encoding(tuple(prepared.terms), tuple(codings))
    beta = [job.spec.existing.intercept, *_in_order(job, encoding.names[1:])]
    model = GivenModel(encoding, np.array(beta), dict(zip(encoding.names, beta, strict=True)))
    return Given(job, dataset, prepared.terms, model)
