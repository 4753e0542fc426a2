"""What kind of column the cells make: numbers, levels or dates."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitreport.data.cells import numbers
from logitreport.data.cells.columns import GLANCE, Column, as_text
from logitreport.data.cells.dates import DateError, looks_like_date, parse_days
from logitreport.data.cells.level_cells import LevelCells
from logitreport.data.cells.number_cells import NumberCells, Numbers, shared_unit
from logitreport.data.cells.numbers import Written, parse_number
from logitreport.data.table import is_number_type, is_text_type
from logitreport.errors import shown
from logitreport.spec.data_keys import VariableKeys
from logitreport.stats.arrays import Values

MANY_VALUES = 12


def _mostly_numbers(text: pa.Array) -> bool:
    """By cells, or by values where one word such as <5 is common among many measurements."""
    written = Written.of(text)
    readable = written.readable["."] | written.readable[","]
    distinct = len(text.filter(readable).unique())
    measured = distinct > MANY_VALUES and len(text.unique()) - distinct <= 2
    return bool(2 * readable.sum() > len(text)) or measured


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
        stays_numeric = not rules.categorical and None not in map(
            parse_number, rules.recode.values()
        )
        if is_number_type(stored.type) and stays_numeric:
            return self.numeric(name, rules)
        if rules.type != "numeric" and (rules.categorical or not is_text_type(stored.type)):
            return self.labels(name, rules)
        unit = None
        plain = is_text_type(stored.type) and numbers.are_plain(_spread_sample(stored))
        if rules.recode or self._listed(rules) or not plain:
            text = self._some_present(name, rules)
            unit = shared_unit(text) if rules.type or len(text.unique()) > MANY_VALUES else None
            if not rules.type and not unit and not _mostly_numbers(text):
                return self.labels(name, rules)
            if not rules.type:
                self._refuse_ticks(name, text)
        found = self.numbers(name, rules, unit)
        if not rules.type and self._are_codes(found):
            return self.labels(name, rules)
        if found.unreadable.any():
            raise self._stray(found)
        return found.column

    def _some_present(self, name: str, rules: VariableKeys) -> pa.Array:
        glance = replace(self.table, columns={name: _spread_sample(self.table.columns[name])})
        text = Cells(glance, self.keys)._present(name, rules)[0].drop_null()
        return text if len(text) >= 20 else self._present(name, rules)[0].drop_null()

    def _refuse_ticks(self, name: str, text: pa.Array) -> None:
        if ticks := self.ticked_cell(text):
            raise self.table.error(
                name,
                f"{shown(ticks)} could be a list of ticked options or a number with a decimal "
                "comma. Set the column's type to categorical or numeric, or give each option a "
                "column of its own.",
            )

    def _are_codes(self, found: Numbers) -> bool:
        name, values = found.column.name, found.column.values
        strays = found.cells.filter(found.unreadable) if found.cells is not None else []
        # Ticket and account numbers mix digits with letters; they aren't mistyped numbers.
        if len(strays) > 0.1 * len(values) and len(pc.unique(strays)) > 20:
            return True
        if (values[:GLANCE] > np.floor(values[:GLANCE])).any():
            return False
        padded = numbers.leading_zeros(pc.utf8_trim_whitespace(self.table.columns[name]))
        if 0 < padded.sum() <= 2 and len(np.unique(values)) > MANY_VALUES:
            row = int(np.argmax(padded))
            raise self.table.error(
                name,
                f"{shown(self.table.columns[name][row].as_py())} has a leading zero, like a code, "
                "but the other cells look like numbers. Set its type to numeric or categorical.",
                row,
            )
        return bool(padded.any())

    def is_date(self, column: Column) -> bool:
        if pa.types.is_temporal(self.table.columns[column.name].type):
            return True
        glance = (column.levels or ())[:GLANCE]
        return sum(map(looks_like_date, glance)) > 0.8 * len(glance)

    def days(self, name: str, rules: VariableKeys) -> Values:
        """Calendar days, with NaT for missing."""
        stored = self.table.columns[name]
        if pa.types.is_timestamp(stored.type):
            days = np.asarray(pc.local_timestamp(stored).to_numpy().astype("datetime64[D]"))
            if (beyond := (days < np.datetime64("0001")) | (days >= np.datetime64("10000"))).any():
                row = int(np.argmax(beyond))
                raise self.table.error(name, f"{days[row]} is not a date. Correct it.", row)
            return days
        text = pc.replace_substring_regex(as_text(stored), r"[T ]\d\d?:\d\d.*$", "")
        column = Cells(replace(self.table, columns={name: text}), self.keys).labels(name, rules)
        try:
            days = parse_days(column.levels or ())
        except DateError as error:
            raise self.table.error(name, str(error), column.first_row(error.index)) from None
        return np.append(days, np.datetime64("NaT"))[column.values]
