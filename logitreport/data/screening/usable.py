"""Which columns the default predictors leave out, and why."""

import numpy as np

from logitreport.data.cells.columns import GLANCE, Column
from logitreport.data.cells.inference import MANY_VALUES, Cells
from logitreport.data.cells.level_cells import MOST_LEVELS
from logitreport.data.screening import column_names as named
from logitreport.data.screening.identifiers import (
    are_compact_dates,
    are_issued_numbers,
    are_text_identifiers,
)
from logitreport.data.table import UNNAMED, Reason, Table
from logitreport.stats.arrays import Floats

HEAVIEST_PERSON = 700  # in pounds
FEWEST_SETS, LARGEST_SET = 20, 12


def reason_by_name(name: str, position: int) -> Reason | None:
    if (position == 0 and name == UNNAMED.format(1)) or named.names_rows(name):
        return "row_number"
    return "identifier" if named.names_an_identifier(name) else None


def looks_like_categories(column: Column) -> bool:
    """Whole numbers, under a name that usually holds unordered categories."""
    if column.levels is not None or not named.names_categories(column.name):
        return False
    distinct = np.unique(column.values[~column.missing])
    return 2 < len(distinct) <= 100 and not (distinct % 1).any()


def _numeric_reason(column: Column, grouped: bool) -> Reason | None:
    values, name = column.values, column.name
    if np.nanmin(values) == np.nanmax(values):
        return "constant"
    # In a table of counts, 1, 2, 3 down the rows is more likely a dose or a year.
    plausible = len(values) > 150 or (values[0] in (0, 1) and len(values) > 5)
    if not grouped and plausible and values[1] - values[0] == 1 and (np.diff(values) == 1).all():
        return "row_number"
    if (values[:GLANCE] % 1 > 0).any() or (values % 1 > 0).any():
        return None
    values = values[~column.missing]
    if named.names_a_person(name):
        distinct = len(np.unique(values))
        vague = name.strip(" .").casefold() in ("no", "index")
        if distinct == len(column.values) or (distinct > MANY_VALUES and not vague):
            return "identifier"
    if values.min() < 1000:
        return None
    if are_compact_dates(values):
        return "date"
    key = named.ends_like_a_key(name)
    issued = (key or not named.names_a_quantity(name)) and are_issued_numbers(values, key)
    return "identifier" if issued else None


def _text_reason(column: Column, grouped: bool) -> Reason | None:
    levels = column.levels or ()
    if len(levels) == 1:
        return "constant"
    rows_each = int((~column.missing).sum()) / len(levels)
    # Typed answers: a few may be common, but most occur once.
    rare = np.flatnonzero(np.bincount(column.values + 1)[1:] <= (1 if rows_each >= 5 else 4))
    if len(rare) > max(len(levels) / 2, 1) and not grouped:
        wordy = np.mean([len(levels[index].split()) for index in rare[:GLANCE]]) >= 4
        many = len(levels) > MOST_LEVELS and rows_each >= 2
        if wordy or many or named.names_notes(column.name):
            return "free_text"
    if rows_each < 2 and len(levels) > (50 if grouped else 7):
        return "identifier"
    if len(levels) > MANY_VALUES and named.names_a_person(column.name):
        return "identifier"
    return "identifier" if are_text_identifiers(levels, rows_each) else None


def _are_sampling_weights(values: Floats, table: Table) -> bool:
    """For a column that is only called a weight."""
    if 2 < np.median(values) < HEAVIEST_PERSON:
        return False
    normalised = abs(values.mean() - 1) < 0.01
    # Grams are whole numbers, and babies and cars don't differ tenfold.
    expansion = (
        values.min() > 2 and values.max() > 10 * values.min() and (values % 1 > 0).mean() > 0.8
    )
    return bool(normalised or expansion or any(map(named.names_strata_or_units, table.columns)))


def _numbers_small_sets(column: Column) -> bool:
    """As pairs and matched sets are numbered."""
    if not named.names_matched_sets(column.name) or named.names_a_quantity(column.name):
        return False
    values = column.values[~column.missing]
    sets = len(np.unique(values))
    return (
        sets >= FEWEST_SETS and 1.5 <= len(values) / sets <= LARGEST_SET and not (values % 1).any()
    )


def _design_reason(table: Table, column: Column) -> Reason | None:
    """Columns that say how rows were drawn or how long they were watched."""
    names = [column.name, *filter(None, [table.labels.get(column.name)])]
    if named.names_strata_of_any_study(column.name):
        if named.suggest_a_survey(own for own in table.columns if own != column.name):
            return "survey_design"
    elif any(map(named.names_strata_or_units, names)):
        return "survey_design"
    if _numbers_small_sets(column):
        return "identifier"
    weight = any(map(named.names_a_sampling_weight, names))
    some_weight = named.names_some_weight(column.name)
    followed = any(map(named.names_follow_up, names))
    timed = named.names_time_to_a_status(column.name, table.columns)
    if column.levels is not None or not (weight or some_weight or followed or timed):
        return None
    values = column.values[~column.missing]
    distinct = len(np.unique(values))
    if values.min() < 0 or distinct < 3:
        return None
    if weight or (some_weight and _are_sampling_weights(values, table)):
        return "survey_design"
    # A loan's term or a visit's number takes few values.
    return (
        "follow_up"
        if followed or (timed and distinct > min(MANY_VALUES, len(values) / 3))
        else None
    )


def reason_by_values(cells: Cells, column: Column, grouped: bool) -> Reason | None:
    if column.missing.all():
        return "empty"
    if column.levels is None:
        reason = _numeric_reason(column, grouped)
    else:
        reason = "date" if cells.is_date(column) else _text_reason(column, grouped)
    return reason if reason == "constant" else _design_reason(cells.table, column) or reason
