"""What kind of column the cells make: numbers, levels or dates."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitreport.data import numbers
from logitreport.data.columns import (
    GLANCE,
    Column,
    as_text,
    is_number,
    is_number_type,
    is_text_type,
)
from logitreport.data.dates import DateError, looks_like_date, parse_days
from logitreport.data.level_cells import LevelCells
from logitreport.data.number_cells import NumberCells, shared_unit
from logitreport.data.numbers import Written
from logitreport.spec.data_keys import VariableKeys
from logitreport.stats.arrays import Values


def _spread_sample(stored: pa.ChunkedArray) -> pa.ChunkedArray:
    """A few thousand cells from all over the column."""
    if len(stored) <= 2000:
        return stored
    pieces = (stored[start : start + 100] for start in range(0, len(stored), len(stored) // 20))
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks])


class Cells(NumberCells, LevelCells):
    """Reads a table's columns under the spec's rules."""

    def infer(self, name: str, rules: VariableKeys) -> Column:
        """Numbers if most cells are, else labels."""
        stored = self.table.columns[name]
        stays_numeric = not rules.categorical and all(map(is_number, rules.recode.values()))
        if rules.type == "numeric" or (is_number_type(stored.type) and stays_numeric):
            return self.numeric(name, rules)
        if rules.categorical or not is_text_type(stored.type):
            return self.labels(name, rules)
        glance = replace(self.table, columns={name: _spread_sample(stored)})
        text = Cells(glance, self.keys)._present(name, rules)[0].drop_null()
        if len(text) < 20:
            text = self._present(name, rules)[0].drop_null()
        written = Written.of(text)
        readable = written.readable["."] | written.readable[","]
        measured = shared_unit(text) is not None and len(text.unique()) > 12
        if not measured and (not len(text) or readable.mean() <= 0.5):
            return self.labels(name, rules)
        found = self.numbers(name, rules)
        strays = found.cells.filter(found.unreadable) if found.cells is not None else []
        # Ticket and account numbers mix digits with letters; they aren't mistyped numbers.
        if len(strays) > 0.1 * len(stored) and len(pc.unique(strays)) > 20:
            return self.labels(name, rules)
        head = found.column.values[:GLANCE]
        whole = not (head > np.floor(head)).any()
        if whole and numbers.has_leading_zeros(pc.utf8_trim_whitespace(stored)):
            return self.labels(name, rules)
        if found.unreadable.any():
            raise self._stray(found)
        return found.column

    def is_date(self, column: Column) -> bool:
        if pa.types.is_temporal(self.table.columns[column.name].type):
            return True
        glance = (column.levels or ())[:GLANCE]
        return sum(map(looks_like_date, glance)) > 0.8 * len(glance)

    def days(self, name: str, rules: VariableKeys) -> Values:
        """Calendar days, with NaT for missing."""
        stored = self.table.columns[name]
        if pa.types.is_timestamp(stored.type):
            return np.asarray(pc.local_timestamp(stored).to_numpy().astype("datetime64[D]"))
        text = pc.replace_substring_regex(as_text(stored), r"[T ]\d\d?:\d\d.*$", "")
        column = Cells(replace(self.table, columns={name: text}), self.keys).labels(name, rules)
        try:
            days = parse_days(column.levels or ())
        except DateError as error:
            raise self.table.error(name, str(error), column.first_row(error.index)) from None
        return np.append(days, np.datetime64("NaT"))[column.values]
