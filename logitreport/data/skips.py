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
    levels = {}
    for name, values in columns.items() if gaps else ():
        distinct, index = np.unique(values, return_inverse=True)
        if variables[name].levels or len(distinct) <= 3:
            levels[name] = distinct, index, np.bincount(index) * ~is_missing(distinct)
    for name, blank in gaps.items():
        for other, (distinct, index, sizes) in levels.items():
            whole = (np.bincount(index, blank) == sizes) & (sizes >= FEWEST_ROWS)
            if (whole := whole & (blank.mean() ** sizes < BY_CHANCE)).any():
                value, named = distinct[whole.argmax()], variables[other].levels
                level = named[value] if named else number_text(value)
                yield Finding(
                    "missing_by_design", "warning", name, {"where": other, "level": level}
                )
                break
