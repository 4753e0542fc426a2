"""The predictors' columns, typed."""

from dataclasses import dataclass, field, replace
from typing import cast

import numpy as np
import pyarrow as pa

from logitreport.data.cells.columns import GLANCE, Column
from logitreport.data.cells.levels import spelling_key
from logitreport.data.cells.numbers import parse_number
from logitreport.data.formats.grid import TOTAL
from logitreport.data.reader import NO_RULES, Reader
from logitreport.data.roles import group_mentions, special_mentions, term_mentions
from logitreport.data.rows import Variable, without_codes
from logitreport.data.screening import usable
from logitreport.data.survey import unused_design
from logitreport.data.table import Reason
from logitreport.errors import Finding, InputError, Problems, shown
from logitreport.spec.keys import Spec
from logitreport.stats.arrays import map_threads

MOST_COLUMNS = 2000


@dataclass
class Predictors:
    defaults: list[str] = field(default_factory=list)  # those used because the spec lists none
    columns: dict[str, Column] = field(default_factory=dict)
    left_out: dict[str, Reason] = field(default_factory=dict)
    codes: dict[str, list[float]] = field(default_factory=dict)  # that the spec doesn't settle
    findings: list[Finding] = field(default_factory=list)


def _check_levels(reader: Reader, column: Column, grouped: bool) -> None:
    name, levels, rules = column.name, column.levels or (), reader.rules(column.name)
    totals = [level for level in levels if TOTAL.fullmatch(level)]
    if grouped and totals and rules.levels is None:
        raise reader.table.error(
            name,
            f"{shown(totals[0])} looks like a subtotal, which would be counted twice. Keep the "
            "other rows with data.where or, if it is a real level, list the column's levels.",
            column.first_row(levels.index(totals[0])),
        )
    spelt = {spelling_key(level): level for level in levels if level not in rules.recode.values()}
    stored = reader.cells.labels(name, NO_RULES).levels or () if rules.recode else ()
    for old in rules.recode:
        if old not in stored and spelling_key(old) in spelt:
            raise reader.job.origin.error(
                ("variables", name, "recode"),
                f"no row has {shown(old)}. Did you mean {shown(spelt[spelling_key(old)])}?",
            )


def _holds_counts(spec: Spec) -> bool:
    return spec.outcome.events is not None or (spec.weights is not None and spec.counted)


def _typed(reader: Reader, name: str, optional: bool) -> Column | Reason | InputError:
    cells, rules = reader.cells, reader.rules(name)
    optional = optional and not rules.given("type", "levels", "reference", "special_values")
    try:
        position = list(cells.table.columns).index(name)
        reason = cells.table.private.get(name) or usable.reason_by_name(name, position)
        if optional and reason:
            return reason
        column = cells.infer(name, rules)
        grouped = _holds_counts(reader.job.spec)
        if optional and (reason := usable.reason_by_values(cells, column, grouped)):
            return reason
        if column.missing.all():
            raise cells.table.error(name, "every value is missing. Remove it from the spec.")
        if column.levels is None:
            if np.isnan(without_codes(column.values, reader.special(name))).all():
                raise cells.table.error(name, "every value is a code. Set its type to categorical.")
            return column
        if rules.special_values or rules.score_range:
            raise cells.table.error(
                name, "it holds levels, so remove its special_values and score_range."
            )
        if not rules.categorical and cells.is_date(column):
            raise cells.table.error(
                name,
                "dates can't be a predictor as they are. Add a column of numbers, such as days "
                "since a start, or set its type to categorical.",
            )
        _check_levels(reader, column, grouped)
        return cells.categorical(name, rules, column)
    except InputError as error:
        return error


def _typed_with_codes(
    reader: Reader, name: str, optional: bool
) -> tuple[Column | Reason | InputError, list[float]]:
    """A table that is read for `init` and then for the run types each column once."""
    spec, known = reader.job.spec, reader.table.typed
    reading = spec.data.decimal, spec.data.missing_values, _holds_counts(spec)
    key = name, repr((reader.rules(name), optional, reading))
    if key not in known:
        result = _typed(reader, name, optional)
        known[key] = result, reader.unsettled_codes(result) if isinstance(result, Column) else []
    return cast(tuple[Column | Reason | InputError, list[float]], known[key])


def _repeats(reader: Reader, name: str) -> bool:
    """Whether an identifier recurs. Names can by chance, so they must do so often."""
    column = reader.labels(name)
    share = 1.0 if usable.reason_by_name(name, 1) else 0.8
    return bool(4 < len(column.levels or ()) < share * (~column.missing).sum())


def read_predictors(reader: Reader, problems: Problems) -> Predictors:
    """The reader's table must be its own: each predictor's text is freed once it has been read."""
    spec, table, origin = reader.job.spec, reader.table, reader.job.origin
    found, special = Predictors(), {reader.own(name): path for path, name in special_mentions(spec)}
    mentioned = (reader.own(name) for _, entry in term_mentions(spec) for name in entry.variables)
    asked = [name for name in mentioned if name in table.columns]
    excluded = {*special, *map(reader.own, spec.exclude)}
    excluded |= set(map(reader.own, spec.missing.auxiliary))
    defaults = [name for name in table.columns if name not in excluded and spec.predictors is None]
    names = list(dict.fromkeys([*defaults, *asked]))
    if len(names) > 1.5 * MOST_COLUMNS:  # too many, however many turn out to be unusable
        raise origin.error(
            ("predictors",),
            f"{len(names):,} predictors is over the limit of {MOST_COLUMNS:,} columns. List fewer.",
        )
    needed_again = {*special, *(reader.own(name) for _, name in group_mentions(spec))}

    codes: dict[str, list[float]] = {}

    def read(name: str) -> Column | Reason | InputError:
        result, codes[name] = _typed_with_codes(reader, name, name not in asked)
        if isinstance(result, Column) and name not in needed_again:
            table.columns[name] = pa.chunked_array(
                [pa.concat_arrays(table.columns[name][:GLANCE].chunks)]
            )
        return result

    for name, result in zip(names, map_threads(read, names, len(table) * len(names)), strict=True):
        if isinstance(result, InputError):
            problems.add(result)
        elif isinstance(result, Column):
            found.columns[name] = result
            if codes[name]:
                found.codes[name] = codes[name]
            if reader.rules(name).type is None and usable.looks_like_categories(result):
                found.findings.append(Finding("coded_category", "warning", name))
        else:
            found.left_out[name] = result
            found.findings.append(Finding("left_out", "note", name, {"reason": result}))
            if (
                result == "identifier"
                and not (spec.id or spec.cluster or spec.sets)
                and _repeats(reader, name)
            ):
                found.findings.append(Finding("repeated_id", "warning", name))
    design = [name for name, reason in found.left_out.items() if reason == "survey_design"]
    found.findings += unused_design(reader, {*excluded, *found.columns}, design)
    found.defaults = [name for name in defaults if name in found.columns]
    for path, entry in term_mentions(spec):
        for name in map(reader.own, entry.variables):
            if (role := special.get(name, ("",))[0]) in ("outcome", "id", "by", "matched"):
                message = f"{shown(name)} is also the {role} column. Remove it from here."
                problems.add(origin.error(path, message))
    return found


def private_columns(reader: Reader) -> dict[str, Reason]:
    """Identifiers and free text, which a part of the table may have too few rows to show."""
    if reader.job.spec.predictors is not None:
        return {}
    table = replace(reader.table, columns=dict(reader.table.columns))  # which keeps nothing typed
    found = read_predictors(Reader(reader.job, table), Problems()).left_out
    return {name: why for name, why in found.items() if why in ("identifier", "free_text")}


def describe_variable(reader: Reader, column: Column) -> Variable:
    name, rules = column.name, reader.rules(column.name)
    label = rules.label or reader.table.labels.get(name, name)
    variable = Variable(
        name, label, column.levels, None, rules.unit or column.unit, rules.per, column.unit
    )
    if column.levels is None:
        special = reader.special(name)
        names = tuple(reader.code_name(name, code) for code in special)
        if rules.reference is not None and parse_number(rules.reference) is None:
            raise reader.job.origin.error(
                ("variables", name, "reference"),
                f"{name} is numeric, but {shown(rules.reference)} is not a number.",
            )
        return replace(variable, reference=rules.reference, special=special, special_names=names)
    if rules.per is not None:
        raise reader.job.origin.error(
            ("variables", name, "per"),
            f"{shown(name)} holds levels, so it has no step. Remove per.",
        )
    for key in rules.given("at", "summary"):
        raise reader.job.origin.error(
            ("variables", name, key), f"{shown(name)} holds levels, and {key} is for numbers."
        )
    if rules.reference is None:
        return variable
    try:
        reference = column.levels[int(variable.value(rules.reference))]
    except ValueError as error:
        raise reader.job.origin.error(("variables", name, "reference"), str(error)) from None
    return Variable(name, label, column.levels, reference, variable.unit)
