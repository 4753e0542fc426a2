"""The first half of preparing a table: every column that the spec uses is read and checked."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from logitreport.data.cells.columns import Column
from logitreport.data.cells.inference import MANY_VALUES
from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.predictors import Predictors, describe_variable, read_predictors
from logitreport.data.reader import Reader, apply_where, lacks_outcome, outcome_columns
from logitreport.data.roles import group_mentions, in_spec_spelling
from logitreport.data.rows import Variable
from logitreport.data.study_design import StudyDesign, read_study_design
from logitreport.data.survey import remembering_design
from logitreport.data.table import Table
from logitreport.errors import InputError, Problems, shown
from logitreport.spec.load import Job
from logitreport.stats.arrays import Bools

TableSource = Callable[[], Table]


@dataclass(frozen=True)
class Typed:
    """Parts of it are absent if `problems` found any."""

    reader: Reader  # of the rows that meet `where` and have an outcome
    rows_read: int
    without_outcome: Table
    outcomes: list[Column]  # in those rows too
    design: StudyDesign
    predictors: Predictors
    columns: dict[str, Column]  # the predictors', with a level for missing values if imputed
    variables: dict[str, Variable]
    subgroups: dict[str, Column]
    complete: Bools
    filled: set[str]  # the predictors whose missing values cost no row


def with_missing_level(column: Column) -> Column:
    if column.levels is None or not column.missing.any():
        return column
    levels = tuple(dict.fromkeys([*column.levels, MISSING_LEVEL]))
    values = np.where(column.missing, levels.index(MISSING_LEVEL), column.values)
    return replace(column, values=values, levels=levels)


def _complete_rows(job: Job, table: Table, required: dict[str, Column]) -> Bools:
    lacking = {name: column.missing for name, column in required.items() if column.missing.any()}
    lost: Bools = np.logical_or.reduce([np.zeros(len(table), dtype=bool), *lacking.values()])
    if lost.mean() > 0.5:
        worst = sorted(lacking, key=lambda name: -lacking[name].sum())[:6]
        blamed = ", ".join(f"{shown(name)} ({lacking[name].sum():,} rows)" for name in worst)
        fix = ", or set missing: multiple" if job.spec.missing.kind == "drop" else ""
        raise InputError(
            f"{table.name}: {lost.sum():,} of {len(table):,} rows lack a value, which is over "
            f"half. Values are missing from {blamed}. Leave out those columns with exclude or "
            f"predictors, keep the rows that you want with data.where{fix}."
        )
    return ~lost


def _takes_many_values(column: Column) -> bool:
    return len(np.unique(column.values[~column.missing])) > MANY_VALUES


def _subgroup_columns(reader: Reader, problems: Problems) -> dict[str, Column]:
    columns = {}
    for name in dict.fromkeys(reader.own(name) for _, name in group_mentions(reader.job.spec)):
        with problems.collect():
            column = reader.cells.infer(name, reader.rules(name))
            if column.levels is not None:
                column = reader.cells.categorical(name, reader.rules(name), column)
            elif (codes := reader.unsettled_codes(column)) and _takes_many_values(column):
                raise reader.codes_error(name, codes)
            columns[name] = with_missing_level(column)
    return columns


def type_columns(job: Job, source: TableSource, problems: Problems) -> Typed:
    """The table is asked for here, so that a large one's text can go as its columns are typed."""
    spec, table = job.spec, in_spec_spelling(job, source(), problems)
    if not all(map(table.find, [*spec.data.where, *(name for _, name in group_mentions(spec))])):
        problems.raise_any()
    rows_read, table = len(table), apply_where(job, remembering_design(spec, table))
    outcomes = outcome_columns(Reader(job, table))
    lacking = lacks_outcome(table, outcomes)
    without_outcome = table.take(np.flatnonzero(lacking))
    if lacking.any():  # such rows have no say in what a column is
        table = table.take(np.flatnonzero(~lacking))
    reader = Reader(job, table)
    design = read_study_design(reader, problems)
    predictors = read_predictors(reader, problems)
    subgroups = _subgroup_columns(reader, problems)
    pa.default_memory_pool().release_unused()
    columns = predictors.columns
    needed = {} if spec.missing.kind == "multiple" else columns
    if spec.missing.kind == "impute":  # a row's exposure can't be guessed from the median
        exposure = spec.exposure and reader.own(spec.exposure.column)
        needed = {name: column for name, column in columns.items() if name == exposure}
        columns = {name: with_missing_level(column) for name, column in columns.items()} | needed
    variables: dict[str, Variable] = {}
    for name, column in columns.items():
        with problems.collect():
            variables[name] = describe_variable(reader, column)
    complete = np.ones(len(table), dtype=bool)
    with problems.collect():
        complete = _complete_rows(job, table, design.required | needed)
    return Typed(
        reader,
        rows_read,
        without_outcome,
        outcomes,
        design,
        predictors,
        columns,
        variables,
        subgroups,
        complete,
        columns.keys() - needed.keys(),
    )
