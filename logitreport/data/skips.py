"""Blanks that a questionnaire's skips leave, which mean "doesn't apply" rather than "unknown"."""

from collections.abc import Iterator, Mapping

import numpy as np

from logitreport.data.cells.numbers import number_text
from logitreport.data.rows import Rows, Variable, is_missing
from logitreport.errors import Finding

ROWS_SEARCHED, FEWEST_ROWS = 20_000, 10
BY_CHANCE = 1e-5


def skipped_columns(rows: Rows, variables: Mapping[str, Variable]) -> Iterator[Finding]:
    """Columns that are blank wherever another has some level. Nothing there says what they hold."""
    stride = slice(None, None, len(rows) // ROWS_SEARCHED + 1)
    columns = {name: rows.columns[name][stride] for name in variables}
    gaps = {name: own for name, values in columns.items() if (own := is_missing(values)).any()}
    groups = []  # each level that isn't tiny, with its rows
    for name, values in columns.items() if gaps else ():
        distinct, index, sizes = np.unique(values, return_inverse=True, return_counts=True)
        if variables[name].levels or len(distinct) <= 3:
            large = np.flatnonzero((sizes >= FEWEST_ROWS) & ~is_missing(distinct))
            groups += [(name, distinct[k], np.flatnonzero(index == k)) for k in large.tolist()]
    glances = np.array([own[:FEWEST_ROWS] for *_, own in groups], dtype=int).reshape(
        -1, FEWEST_ROWS
    )
    for name, blank in gaps.items():
        for k in np.flatnonzero(blank[glances].all(axis=1)).tolist():
            other, value, own = groups[k]
            if blank[own].all() and blank.mean() ** len(own) < BY_CHANCE:
                named = variables[other].levels
                level = named[value] if named else number_text(value)
                yield Finding(
                    "missing_by_design", "warning", name, {"where": other, "level": level}
                )
                break
