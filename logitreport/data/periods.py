"""The periods into which `monitor` divides new rows."""

from dataclasses import dataclass

import numpy as np

from logitreport.data.cells import Cells
from logitreport.data.dates import DateError, parse_days
from logitreport.data.levels import MISSING_LEVEL, natural_order
from logitreport.data.roles import NO_RULES
from logitreport.errors import InputError
from logitreport.stats.arrays import Ints

WHOLE = "all"
MOST_PERIODS = 120
MOST_SINGLE_DAYS = 12


@dataclass(frozen=True)
class Period:
    name: str
    rows: Ints
    mature: bool | None  # None when no cut-off was given


def _by_date(cells: Cells, name: str, cutoff: str | None) -> list[Period]:
    days = cells.days(name, NO_RULES)
    known = np.unique(days[~np.isnat(days)])
    monthly = len(known) > MOST_SINGLE_DAYS or (known == known.astype("datetime64[M]")).all()
    stamps = days.astype("datetime64[M]") if monthly else days
    try:
        limit = None if cutoff is None else parse_days([cutoff])[0]
    except DateError as error:
        raise InputError(f"--mature-before: {error}") from None
    periods = []
    for stamp in np.unique(stamps[~np.isnat(stamps)])[: MOST_PERIODS + 1]:
        rows = np.flatnonzero(stamps == stamp)
        periods.append(Period(str(stamp), rows, limit and bool(days[rows].max() < limit)))
    return periods


def split_periods(cells: Cells, column: str | None, mature_before: str | None) -> list[Period]:
    """Dates are grouped by month, unless they are few; any other value is a period."""
    table = cells.table
    if column is None:
        if mature_before is not None:
            raise InputError("--mature-before needs --period, to say which column has the dates.")
        return [Period(WHOLE, np.arange(len(table)), None)]
    if (name := table.find(column)) is None:
        raise InputError(f"--period: {table.lacks(column)}")
    labels = cells.labels(name, NO_RULES)
    if cells.is_date(labels):
        periods = _by_date(cells, name, mature_before)
    else:
        periods = [
            Period(
                level,
                np.flatnonzero(labels.values == index),
                None
                if mature_before is None
                else natural_order(level) < natural_order(mature_before),
            )
            for index, level in enumerate((labels.levels or ())[: MOST_PERIODS + 1])
        ]
    if len(periods) > MOST_PERIODS:
        raise table.error(
            name, f"it makes over {MOST_PERIODS} periods, the limit. Use a column of months."
        )
    undated = np.flatnonzero(labels.missing)
    return periods + [
        Period(MISSING_LEVEL, undated, None if mature_before is None else False)
    ] * bool(len(undated))
