"""From stored cells to numbers or levels."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitreport.data import numbers
from logitreport.data.dates import DateError, looks_like_date, parse_days
from logitreport.data.levels import YES_NO_WORDS, match_level, natural_order
from logitreport.data.numbers import Mark, Written, parse_number
from logitreport.data.table import Table
from logitreport.data.typed import number_text
from logitreport.errors import InputError, listing, shown, suggestion
from logitreport.spec.base import tidy
from logitreport.spec.data_keys import ReadKeys, VariableKeys
from logitreport.stats.arrays import Bools, Floats, Values

MARKERS = (
    "NA", "na", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "NULL", "null", "Null", ".", "<NA>",
    "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!",
)  # fmt: skip
MOST_LEVELS = 500
GLANCE = 400
LARGEST_NUMBER = 1e100
UNIT = r"^[-+]?[\d.,]*\d ?(?P<unit>[^\d.,\s<>+~\-][^\d<>+~]{0,11})$"


@dataclass(frozen=True)
class Column:
    """Numbers with NaN for missing, or indices into `levels` with -1."""

    name: str
    values: Values
    levels: tuple[str, ...] | None = None
    markers: dict[str, int] = field(default_factory=dict)
    unit: str | None = None

    @cached_property
    def missing(self) -> Bools:
        return np.isnan(self.values) if self.levels is None else self.values < 0

    def first_row(self, level: int) -> int:
        return int(np.argmax(self.values == level))


@dataclass(frozen=True)
class Numbers:
    column: Column
    unreadable: Bools
    cells: pa.Array | None = None

    def cell(self, row: int) -> str:
        return str(self.column.values[row] if self.cells is None else self.cells[row].as_py())


def _is_number_type(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def _is_text_type(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _as_text(stored: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_boolean(stored.type):
        return pc.if_else(stored, "True", "False")
    try:
        return stored if _is_text_type(stored.type) else pc.cast(stored, pa.string())
    except pa.ArrowException:  # lists, structs and raw bytes
        return pa.chunked_array(
            [[v if v is None else str(v) for v in stored.to_pylist()]], "string"
        )


class Cells:
    """Reads a table's columns under the spec's rules."""

    def __init__(self, table: Table, keys: ReadKeys, known_marks: set[Mark] | None = None) -> None:
        self.table, self.keys = table, keys
        self._known_marks = known_marks or set()

    @cached_property
    def proven_marks(self) -> set[Mark]:
        """The decimal marks that the first rows of any numeric column leave no doubt about."""
        proven = set(self._known_marks)
        for stored in list(self.table.columns.values()):
            if _is_text_type(stored.type):
                written = Written.of(pc.utf8_trim_whitespace(stored[:GLANCE]).combine_chunks())
                if (written.readable["."] | written.readable[","]).mean() > 0.5:
                    proven |= {mark for mark in numbers.MARKS if written.proof(mark)}
        return proven

    def _listed(self, rules: VariableKeys) -> list[str]:
        return [*(self.keys.missing_values or ()), *(rules.missing_values or ())]

    def _present(self, name: str, rules: VariableKeys) -> tuple[pa.Array, dict[str, int]]:
        """Trimmed, recoded text with null for missing, and how often each marker stood."""
        text = pc.utf8_trim_whitespace(_as_text(self.table.columns[name])).combine_chunks()
        if rules.recode:
            encoded = text.dictionary_encode()
            recoded = _recoded([tidy(value) for value in encoded.dictionary.to_pylist()], rules)
            text = pa.array(recoded, text.type).take(encoded.indices)
        absent = pc.is_in(text, pa.array(["", *MARKERS, *self._listed(rules)], text.type))
        counts = text.filter(absent).value_counts().to_pylist()
        markers = {entry["values"]: entry["counts"] for entry in counts if entry["values"]}
        return (pc.if_else(absent, None, text) if counts else text), markers

    def missing(self, name: str) -> Bools:
        """Which cells are missing by the default rules, without typing the column."""
        stored = self.table.columns[name]
        if _is_text_type(stored.type):
            stored = self._present(name, VariableKeys())[0]
        return np.asarray(stored.is_null(nan_is_null=True))

    def _mark(self, name: str, written: Written) -> Mark:
        if self.keys.decimal is not None and self.table.reading.format == "delimited":
            return self.keys.decimal
        point, comma = written.proof("."), written.proof(",")
        unclear = np.flatnonzero(written.ambiguous())
        if point or comma or not len(unclear):
            return "," if comma > point else "."
        if self.keys.decimal is not None:
            return self.keys.decimal
        separator, example = self.table.reading.separator, written.text[int(unclear[0])].as_py()
        commas_elsewhere = self.proven_marks == {","}
        if commas_elsewhere and separator not in (",", None):
            return ","
        if separator == ",":
            plain = "," in example or not commas_elsewhere
        elif separator is None:  # a typed source, where real numbers are written with points
            plain = "." in example or "," not in self.proven_marks
        else:
            plain = self.proven_marks == {"."} or ("." in example and separator != ";")
        if plain:
            return "."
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
            values = np.asarray(pc.cast(text, pa.float64()).to_numpy(zero_copy_only=False))
        except pa.ArrowInvalid:
            return None
        glance = Written.of(text[:GLANCE])
        doubt = self.keys.decimal == "," or (not glance.proof(".") and glance.ambiguous().any())
        return None if doubt else values

    def numbers(self, name: str, rules: VariableKeys) -> Numbers:
        """Every cell that can be read as a number. The others are marked, not refused."""
        stored = self.table.columns[name]
        markers: dict[str, int] = {}
        text = unit = values = None
        unreadable = np.zeros(len(stored), dtype=bool)
        if not rules.recode:
            if _is_number_type(stored.type) or pa.types.is_boolean(stored.type):
                values = numbers.floats(stored)
            elif _is_text_type(stored.type):
                values = self._plain_numbers(stored)
        if values is None:
            text, markers = self._present(name, rules)
            values = self._plain_numbers(text)
        if values is None and text is not None:
            unit = _shared_unit(text)
            bare = pc.utf8_slice_codeunits(text, 0, -len(unit)) if unit else text
            written = Written.of(pc.utf8_rtrim_whitespace(bare))
            mark = self._mark(name, written)
            self.table.reading.decimal_comma |= mark == ","
            values = written.values(mark)
            unreadable = np.isnan(values) & ~np.asarray(text.is_null())
        assert values is not None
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
        others = int(found.unreadable.sum()) - 1
        fix = (
            "Correct it, list it under missing_values, or set the column's type to categorical."
            if np.isnan(found.column.values[row])
            else "Replace it with a finite number or leave the cell empty."
        )
        more = f" (nor {'is 1 other cell' if others == 1 else f'are {others} others'})" * bool(
            others
        )
        return self.table.error(name, f"{shown(found.cell(row))} is not a number{more}. {fix}", row)

    def labels(self, name: str, rules: VariableKeys) -> Column:
        """Each distinct value as a level, in the file's order if it has one, with none refused."""
        stored = self.table.columns[name]
        ordered = pa.types.is_dictionary(stored.type)
        if not ordered and not _is_number_type(stored.type):
            stored = _as_text(stored)
        encoded = (stored.unify_dictionaries() if ordered else stored).combine_chunks()
        encoded = encoded if ordered else encoded.dictionary_encode()
        codes = np.asarray(pc.fill_null(pc.cast(encoded.indices, pa.int32()), -1))
        names = [
            number_text(value) if isinstance(value, float) else tidy(str(value))
            for value in encoded.dictionary.to_pylist()
        ]
        counts = np.bincount(codes + 1, minlength=len(names) + 1)[1:].tolist()
        if all(re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", n) or n in ("", *MARKERS) for n in names):
            names = [re.sub(r"\.0+$", "", level) for level in names]
        names = _recoded(names, rules)
        absent = self._absent(names, rules)
        markers: dict[str, int] = defaultdict(int)
        totals: dict[str, int] = defaultdict(int)
        for level, count in zip(names, counts, strict=True):
            if level and count:
                (markers if level in absent else totals)[level] += count
        by_size = sorted(totals, key=lambda level: (totals[level], level))
        usual = {level.casefold(): level for level in by_size if level.casefold() in YES_NO_WORDS}
        names = [usual.get(level.casefold(), level) if level in totals else "" for level in names]
        levels = list(dict.fromkeys(filter(None, names)))
        if not ordered and len(levels) <= 20 * MOST_LEVELS:
            levels.sort(key=natural_order)
        position = {level: index for index, level in enumerate(levels)}
        lookup = np.array([*(position.get(level, -1) for level in names), -1], dtype=np.int32)
        return Column(name, lookup[codes], tuple(levels), dict(markers))

    def _absent(self, names: list[str], rules: VariableKeys) -> set[str]:
        listed = self._listed(rules)
        absent = {*listed, *(names[i] for v in listed if (i := match_level(v, names)) is not None)}
        own = self.keys.missing_values if rules.missing_values is None else rules.missing_values
        defaults = set() if own == [] else set(MARKERS) - set(rules.levels or ())
        return absent | (defaults - {"NA"} if _among_codes(names) else defaults)

    def categorical(self, name: str, rules: VariableKeys, found: Column | None = None) -> Column:
        """Levels that are fit to model: not too many, and none in doubt."""
        column = found or self.labels(name, rules)
        levels = column.levels or ()
        if len(levels) > MOST_LEVELS:
            raise self.table.error(
                name,
                f"{len(levels):,} levels is over the limit of {MOST_LEVELS}. "
                "Group them with recode, or exclude the column.",
            )
        if rules.levels is not None:
            return self._declared(column, rules.levels)
        settled = self.keys.missing_values is not None or rules.missing_values is not None
        if "NA" in levels and not settled:
            raise self.table.error(
                name,
                f"'NA' stands among the codes {listing(levels, 6)}, so it could be one of them. "
                f"Under variables, give {name} missing_values: [NA] if it means missing, or "
                "missing_values: [] if it is a code.",
                column.first_row(levels.index("NA")),
            )
        by_case = defaultdict(list)
        for level in levels:
            by_case[" ".join(level.casefold().split())].append(level)
        for alike in by_case.values():
            if len(alike) > 1:
                raise self.table.error(
                    name,
                    f"the levels {listing(alike)} differ only in case or spacing. Under variables, "
                    "merge them with recode, or list every level in levels to keep them apart.",
                    column.first_row(levels.index(alike[-1])),
                )
        return column

    def _declared(self, column: Column, declared: list[str]) -> Column:
        lookup = [match_level(level, declared) for level in column.levels or ()]
        for index, level in enumerate(column.levels or ()):
            if lookup[index] is None:
                raise self.table.error(
                    column.name,
                    f"{shown(level)} is not among its levels. {suggestion(level, declared)} "
                    "Add it to levels, recode or missing_values.",
                    column.first_row(index),
                )
        codes = np.array([*lookup, -1], dtype=np.int32)[column.values]
        return replace(column, values=codes, levels=tuple(declared))

    def infer(self, name: str, rules: VariableKeys) -> Column:
        """Numbers if most cells are, else labels."""
        stored = self.table.columns[name]
        stays_numeric = not rules.categorical and all(map(_is_number, rules.recode.values()))
        if rules.type == "numeric" or (_is_number_type(stored.type) and stays_numeric):
            return self.numeric(name, rules)
        if rules.categorical or not _is_text_type(stored.type):
            return self.labels(name, rules)
        glance = replace(self.table, columns={name: _spread_sample(stored)})
        text = Cells(glance, self.keys)._present(name, rules)[0].drop_null()
        if len(text) < 20:
            text = self._present(name, rules)[0].drop_null()
        written = Written.of(text)
        readable = written.readable["."] | written.readable[","]
        measured = _shared_unit(text) is not None and len(text.unique()) > 12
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
        text = pc.replace_substring_regex(_as_text(stored), r"[T ]\d\d?:\d\d.*$", "")
        column = Cells(replace(self.table, columns={name: text}), self.keys).labels(name, rules)
        try:
            days = parse_days(column.levels or ())
        except DateError as error:
            raise self.table.error(name, str(error), column.first_row(error.index)) from None
        return np.append(days, np.datetime64("NaT"))[column.values]


def _spread_sample(stored: pa.ChunkedArray) -> pa.ChunkedArray:
    """A few thousand cells from all over the column."""
    if len(stored) <= 2000:
        return stored
    pieces = (stored[start : start + 100] for start in range(0, len(stored), len(stored) // 20))
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks])


def _is_number(text: str) -> bool:
    return parse_number(text) is not None


def _recoded(names: list[str], rules: VariableKeys) -> list[str]:
    by_number = {parse_number(old): new for old, new in rules.recode.items() if _is_number(old)}
    if not rules.recode:
        return names
    return [rules.recode.get(name) or by_number.get(parse_number(name), name) for name in names]


def _among_codes(names: list[str]) -> bool:
    """Whether the other values are short capital codes, as NA is for Namibia or North America."""
    others = [name for name in names if name and name not in MARKERS]
    codes = [n for n in others if re.fullmatch("[A-Z]{2,5}", n) and n.lower() not in YES_NO_WORDS]
    return any(len(code) <= 3 for code in codes) and len(codes) >= 0.6 * len(others)


def _shared_unit(text: pa.Array) -> str | None:
    """The unit, such as kg, if every cell is a number followed by that same one."""
    units = pc.unique(pc.struct_field(pc.extract_regex(text.drop_null(), UNIT), "unit")).to_pylist()
    return units[0] if len(units) == 1 and units[0] not in (None, "", "%") else None
