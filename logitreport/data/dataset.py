"""The second half of preparing a table: the fixed set of rows that every later step works on."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from logitreport.data.cells.inference import Cells
from logitreport.data.cells.numbers import number_text
from logitreport.data.matching import SetColumn, has_counterpart, set_columns, unmatched_rows
from logitreport.data.outcome import Outcome
from logitreport.data.predictors import Predictors, describe_variable
from logitreport.data.reader import Reader
from logitreport.data.roles import special_mentions
from logitreport.data.rows import Rows, Variable
from logitreport.data.skips import skipped_columns
from logitreport.data.study_design import StudyDesign
from logitreport.data.survey import lonely_strata
from logitreport.data.table import Ranges, Reading, Table
from logitreport.data.typed_columns import Typed
from logitreport.errors import Finding
from logitreport.plain import PAGE_ONLY
from logitreport.spec.data_keys import VariableKeys
from logitreport.spec.load import Job
from logitreport.stats.arrays import Bools


@dataclass(frozen=True)
class Gaps:
    rows: int
    markers: dict[str, int]


@dataclass(frozen=True)
class Account:
    """Where every row and column of the source went."""

    source: str
    sha256: str
    reading: Reading
    rows_read: int
    rows_filtered: int
    rows_missing: int
    rows_without_outcome: int  # among those missing; `missing` counts nothing else in them
    rows_weightless: int
    rows_unmatched: int  # in sets with one outcome
    rows_used: int
    missing: dict[str, Gaps]
    unused_columns: dict[str, str]
    required_gaps: list[str] = field(metadata=PAGE_ONLY)  # the columns for which rows were dropped
    lost_by_exposure: dict[str, int] = field(metadata=PAGE_ONLY)
    rows_unscored: int = 0  # by a given model, for a reason other than a missing value


@dataclass(frozen=True)
class Dataset:
    rows: Rows
    outcome: Outcome
    variables: dict[str, Variable]
    file: Path | None
    rules: dict[str, VariableKeys]
    declared_missing: dict[str, Ranges]
    subgroups: dict[str, Variable]
    account: Account
    findings: list[Finding]
    cluster_names: list[str]
    ids: dict[int, str]
    weight_scale: float  # sampling weights are held with a mean of one
    set_columns: list[SetColumn]
    unsettled_codes: dict[str, list[float]]
    value_labels: dict[str, dict[str, str]]  # for columns whose levels are a file's labels


def _lost_cases(job: Job, without_outcome: Table, predictors: Iterable[str]) -> int:
    """A row with neither outcome nor predictor, as a repeating form has, was never a case."""
    if not len(without_outcome):
        return 0
    cells = Cells(without_outcome, job.spec.data)
    return int(np.logical_or.reduce([~cells.missing(name) for name in predictors]).sum())


def _loss_findings(
    design: StudyDesign, found: Predictors, complete: Bools, lost_cases: int, by_median: bool
) -> list[Finding]:
    def rate(rows: Bools) -> float:
        known = rows & ~np.isnan(design.events + design.non_events)
        total = (design.events + design.non_events)[known].sum()
        return (
            float(design.events[known].sum() / total) if total and design.labels is None else np.nan
        )

    findings = []
    lost = int((~complete).sum()) + lost_cases
    if (share := lost / (len(complete) + lost_cases)) > 0.05:
        figures = {"rows": lost, "share": share, "without_outcome": lost - int((~complete).sum())}
        figures |= {"kept_rate": rate(complete), "dropped_rate": rate(~complete)}
        findings.append(Finding("rows_dropped", "warning", None, figures))
    filled = {n: c.missing[complete] for n, c in found.columns.items() if c.missing[complete].any()}
    if filled and by_median:
        rows = int(np.logical_or.reduce(list(filled.values())).sum())
        findings.append(Finding("imputed", "warning", None, {"terms": list(filled), "rows": rows}))
    return findings


def _stack(typed: Typed, used: Bools) -> Rows:
    """One row for each outcome that a used row has weight on."""
    table, design, counted = typed.reader.table, typed.design, typed.reader.job.spec.counted
    sides = np.column_stack([design.non_events > 0, design.events > 0]) & used[:, None]
    index, side = np.nonzero(sides)
    w = np.where(side, design.events[index], design.non_events[index])
    y = side * 1.0 if design.labels is None else design.labels[index]
    values = {name: column.values for name, column in typed.columns.items()}
    roles = replace(design.roles, subgroups={n: c.values for n, c in typed.subgroups.items()})
    rows = Rows(values, y, w, table.numbers, counted, design.offset, design.cluster, roles)
    rate = typed.reader.job.spec.outcome.population_rate
    rows = replace(rows, strata=design.strata, sets=design.sets, population_rate=rate)
    rows = replace(rows, classes=design.outcome.classes if design.outcome else None)
    if len(index) == len(table) and used.all():
        return rows
    return replace(replace(rows, y=design.events, w=design.events).take(index), y=y, w=w)


def _lost_by_exposure(typed: Typed) -> dict[str, int]:
    """The rows of each arm of a trial that lack the outcome or a covariate."""
    reader, exposure = typed.reader, typed.reader.job.spec.exposure
    if exposure is None or not exposure.randomised:
        return {}
    column = typed.columns[reader.own(exposure.column)]
    values = column.values[~typed.complete & ~column.missing].tolist()
    lost = Counter(
        column.levels[value] if column.levels else number_text(value) for value in values
    )
    if len(typed.without_outcome):
        others = Reader(reader.job, typed.without_outcome).labels(column.name)
        lost.update(
            (others.levels or ())[value] for value in others.values[~others.missing].tolist()
        )
    return dict(lost)


def _account(typed: Typed, used: Bools) -> Account:
    reader, table, spec = typed.reader, typed.reader.table, typed.reader.job.spec
    read = typed.design.required | {c.name: c for c in typed.outcomes} | typed.predictors.columns
    roles = dict.fromkeys(typed.subgroups, "groups")
    roles |= {reader.own(name): str(path[0]) for path, name in special_mentions(spec)}
    roles |= dict.fromkeys(map(reader.own, spec.exclude), "exclude") | typed.predictors.left_out
    missing = {
        name: Gaps(int(column.missing.sum()), column.markers)
        for name, column in read.items()
        if column.missing.any()
    }
    idle = int((typed.complete & ~used).sum())
    return Account(
        source=Path(table.file).name,
        sha256=table.sha256,
        reading=table.reading,
        rows_read=typed.rows_read,
        rows_filtered=typed.rows_read - len(table) - len(typed.without_outcome),
        rows_missing=int((~typed.complete).sum()) + len(typed.without_outcome),
        rows_without_outcome=len(typed.without_outcome),
        rows_weightless=idle if spec.sets is None else 0,
        rows_unmatched=0 if spec.sets is None else idle,
        rows_used=int(used.sum()),
        missing=missing,
        lost_by_exposure=_lost_by_exposure(typed),
        required_gaps=[name for name in missing if name not in typed.filled],
        unused_columns={
            name: roles.get(name, "not_listed")
            for name in table.columns
            if name not in typed.columns and roles.get(name) != "outcome"
        },
    )


def _shown_ids(typed: Typed) -> dict[int, str]:
    ids = typed.design.ids
    if ids is None or not typed.reader.job.spec.output.show_ids:
        return {}
    names = np.array([*(ids.levels or ()), ""], dtype=object)[ids.values]
    return dict(zip(typed.reader.table.numbers.tolist(), names, strict=True))


def assemble(typed: Typed) -> Dataset:
    reader, design, found = typed.reader, typed.design, typed.predictors
    job, table = reader.job, reader.table
    assert design.outcome is not None
    used = typed.complete & (design.events + design.non_events > 0)
    unmatched: list[Finding] = []
    if design.sets is not None:
        used = has_counterpart(design, used)
        unmatched += unmatched_rows(design, typed.complete, used)
        if not used.any():
            raise job.origin.error(
                ("matched",), "no set has both a case and a control. Name the column of the sets."
            )
    suspects = set_columns(typed)
    unmatched += [Finding("matched_sets", "warning", own.name) for own in suspects[:1]]
    rows = _stack(typed, used)
    scale = 1.0 if rows.counted or not len(rows) else float(rows.w.mean())
    lost = _lost_cases(job, typed.without_outcome, typed.columns)
    biased = job.spec.missing.kind == "impute" and not job.spec.for_prediction
    losses = _loss_findings(design, found, typed.complete, lost, biased)
    if job.spec.missing.kind == "multiple":
        losses += skipped_columns(rows, typed.variables)
    return Dataset(
        rows=rows if rows.counted else rows.weighted(rows.w / scale),
        outcome=design.outcome,
        variables=typed.variables,
        file=None if table.reading.format in ("frame", "SQL") else Path(table.file).absolute(),
        rules={name: reader.rules(name) for name in table.columns},
        subgroups={name: describe_variable(reader, own) for name, own in typed.subgroups.items()},
        account=_account(typed, used),
        findings=[*job.assumed, *found.findings, *losses, *unmatched, *lonely_strata(rows)],
        cluster_names=design.cluster_names,
        ids=_shown_ids(typed),
        weight_scale=scale,
        set_columns=suspects,
        unsettled_codes=found.codes,
        declared_missing=table.declared_missing,
        value_labels={name: table.codes[name] for name in table.codes if table.level_codes(name)},
    )
