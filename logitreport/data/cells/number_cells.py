"""From stored cells to numbers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitreport.data.cells import numbers
from logitreport.data.cells.columns import GLANCE, Column, StoredCells
from logitreport.data.cells.numbers import Mark, Written, parse_number
from logitreport.data.cells.ticks import ticked_list
from logitreport.data.table import is_number_type, is_text_type
from logitreport.errors import InputError, shown
from logitreport.spec.data_keys import VariableKeys
from logitreport.stats.arrays import Bools, Floats

LARGEST_NUMBER = 1e100


UNIT = r"^[-+]?[\d.,]*\d ?(?P<unit>[^\d.,\s<>+~\-][^\d<>+~]{0,11})$"


@dataclass(frozen=True)
class Numbers:
    column: Column
    unreadable: Bools
    cells: pa.Array | None = None

    def cell(self, row: int) -> str:
        return str(self.column.values[row] if self.cells is None else self.cells[row].as_py())


def shared_unit(text: pa.Array) -> str | None:
    """The unit, such as kg, if every cell is a number followed by that same one."""
    units = pc.unique(pc.struct_field(pc.extract_regex(text.drop_null(), UNIT), "unit")).to_pylist()
    return units[0] if len(units) == 1 and units[0] not in (None, "", "%") else None


class NumberCells(StoredCells):
    """Settles the decimal mark, and marks or refuses what is not a number."""

    @cached_property
    def proven_marks(self) -> set[Mark]:
        """The decimal marks that the first rows of some numeric column leave no doubt about."""
        proven = set(self._known_marks)
        for stored in list(self.table.columns.values()):
            if not is_text_type(stored.type) or not len(stored):
                continue
            if "." in proven and numbers.are_plain(stored[:GLANCE]):
                continue  # it has no comma, so it can prove nothing new
            written = Written.of(pc.utf8_trim_whitespace(stored[:GLANCE]).combine_chunks())
            mostly_numbers = (written.readable["."] | written.readable[","]).mean() > 0.5
            mark = self._own_mark(written) if mostly_numbers else None
            if mark == "." or (mark and not ticked_list(written.text, commas_are_odd=True)):
                proven.add(mark)
        return proven

    def ticked_cell(self, text: pa.Array) -> str | None:
        if self.keys.decimal == "," or (cell := ticked_list(text, commas_are_odd=True)) is None:
            return None
        by_commas = self.table.reading.separator in (",", None)
        odd = "," not in self.proven_marks and (by_commas or "." in self.proven_marks)
        return cell if odd else ticked_list(text, commas_are_odd=False)

    def _own_mark(self, written: Written) -> Mark | None:
        """What a column's cells prove. A stray cell or two can't rescale all the others."""
        mark = max(numbers.MARKS, key=written.proof)
        proof, rescaled = written.proof(mark), written.grouped(mark)
        unusual = mark == "," and self.table.reading.separator in (",", None)
        doubtful = rescaled > proof if unusual else proof <= 2 and rescaled > 10 * proof
        return mark if proof and not doubtful else None

    def _assumed_mark(self, example: str) -> Mark | None:
        """For a cell such as 1,234 or 1.234 that its own column doesn't settle."""
        separator, commas_elsewhere = self.table.reading.separator, self.proven_marks == {","}
        if self.keys.decimal is not None:
            return self.keys.decimal
        if separator in (",", None):
            return "." if not commas_elsewhere or (separator and "," in example) else None
        if commas_elsewhere:
            return ","
        return "." if self.proven_marks == {"."} or ("." in example and separator != ";") else None

    def _mark(self, name: str, written: Written) -> Mark:
        if self.keys.decimal is not None and self.table.reading.format == "delimited":
            return self.keys.decimal
        own, unclear = self._own_mark(written), np.flatnonzero(written.ambiguous())
        if own or not len(unclear):
            return own or "."
        example = written.text[int(unclear[0])].as_py()
        if assumed := self._assumed_mark(example):
            return assumed
        raise self.table.error(
            name,
            f"in {shown(example)} the mark could be a decimal or a thousands separator. "
            'Set data.decimal to "." or ",".',
            int(unclear[0]),
        )

    def _plain_numbers(self, text: pa.Array) -> Floats | None:
        """The quick way, for cells that Arrow reads as they stand."""
        try:
            pc.cast(text[:GLANCE], pa.float64())
            values = numbers.floats(text)
        except pa.ArrowInvalid:
            return None
        if self.keys.decimal != "," and numbers.proves_a_point(text[:GLANCE]):
            return values
        dotted = pc.any(pc.match_substring(text, ".")).as_py()
        return values if not dotted or self._assumed_mark("1.234") == "." else None

    def numbers(self, name: str, rules: VariableKeys, unit: str | None = None) -> Numbers:
        """Every cell that can be read as a number, with or without `unit` after it.

        The others are marked, not refused.
        """
        stored = self.table.columns[name]
        if codes := self.table.level_codes(name):  # value labels stand for their numbers
            recode = {label: code for code, label in codes.items()} | rules.recode
            rules = rules.model_copy(update={"recode": recode})
        markers: dict[str, int] = {}
        text = values = None
        unreadable = np.zeros(len(stored), dtype=bool)
        if not rules.recode:
            if is_number_type(stored.type) or pa.types.is_boolean(stored.type):
                values = numbers.floats(stored)
            elif is_text_type(stored.type):
                values = self._plain_numbers(stored)
        if values is None:
            text, markers = self._present(name, rules)
            values = self._plain_numbers(text)
        if values is None and text is not None:
            bare = text
            if unit:
                shorter = pc.utf8_slice_codeunits(text, 0, -len(unit))
                bare = pc.if_else(pc.ends_with(text, unit), shorter, text)
            written = Written.of(pc.utf8_rtrim_whitespace(bare))
            mark = self._mark(name, written)
            self.table.reading.decimal_comma |= mark == ","
            values = written.values(mark)
            other_unit = numbers.other_currency(text) | numbers.other_scale(text, values)
            values = np.where(other_unit, np.nan, values)
            unreadable = np.isnan(values) & ~np.asarray(text.is_null())
        assert values is not None
        values = numbers.as_entered(values)
        for listed in self._listed(rules):
            if (number := parse_number(listed)) is not None and (found := values == number).any():
                markers[listed] = markers.get(listed, 0) + int(found.sum())
                values = np.where(found, np.nan, values)
        unreadable |= abs(values) > LARGEST_NUMBER
        return Numbers(Column(name, values, None, markers, unit), unreadable, text)

    def numeric(self, name: str, rules: VariableKeys) -> Column:
        found = self.numbers(name, rules)
        if found.unreadable.any():
            raise self._stray(found)
        return found.column

    def _stray(self, found: Numbers) -> InputError:
        row, name = int(np.argmax(found.unreadable)), found.column.name
        cell = found.cell(row)
        readable = Written.of(pa.array([cell])).readable.values()
        if np.isnan(found.column.values[row]) and any(readable):
            problem = f"{shown(cell)} is not written like the other numbers."
            fix = "Give them all the same decimal mark, and the same currency or percent sign."
            return self.table.error(name, f"{problem} {fix}", row)
        others = int(found.unreadable.sum()) - 1
        fix = (
            "Correct it, list it under missing_values, or set the column's type to categorical."
            if np.isnan(found.column.values[row])
            else "Replace it with a finite number or leave the cell empty."
        )
        more = f" Nor are {others:,} more of its cells." if others > 1 else ""
        return self.table.error(name, f"{shown(cell)} is not a number.{more} {fix}", row)
