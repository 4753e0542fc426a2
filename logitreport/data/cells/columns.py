"""A typed column, and the cleaning that numbers and levels share."""

from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitreport.data.cells.levels import YES_NO_WORDS
from logitreport.data.cells.numbers import Mark, exact_number
from logitreport.data.table import Table, is_text_type
from logitreport.spec.base import tidy
from logitreport.spec.data_keys import ReadKeys, VariableKeys
from logitreport.stats.arrays import Bools, Values

MARKERS = (
    "NA", "na", "N/A", "n/a", "N/a", "NaN", "nan", "NAN", "NULL", "null", "Null", ".", "<NA>",
    "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!",
)  # fmt: skip


GLANCE = 400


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


def as_text(stored: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_boolean(stored.type):
        return pc.if_else(stored, "True", "False")
    try:
        return stored if is_text_type(stored.type) else pc.cast(stored, pa.string())
    except pa.ArrowException:  # lists, structs and raw bytes
        return pa.chunked_array(
            [[v if v is None else str(v) for v in stored.to_pylist()]], "string"
        )


def _recode_key(text: str) -> Decimal | str:
    number, folded = exact_number(text), text.casefold()
    return number if number is not None else folded if folded in YES_NO_WORDS else text


def recoded(names: list[str], rules: VariableKeys) -> list[str]:
    if not rules.recode:
        return names
    loosely = {_recode_key(old): new for old, new in rules.recode.items()}
    return [rules.recode.get(name) or loosely.get(_recode_key(name), name) for name in names]


class StoredCells:
    """A table's cells, and the spec's rules for reading them."""

    def __init__(self, table: Table, keys: ReadKeys, known_marks: set[Mark] | None = None) -> None:
        self.table, self.keys = table, keys
        self._known_marks = known_marks or set()

    def _listed(self, rules: VariableKeys) -> list[str]:
        return [*(self.keys.missing_values or ()), *(rules.missing_values or ())]

    def _present(self, name: str, rules: VariableKeys) -> tuple[pa.Array, dict[str, int]]:
        """Trimmed, recoded text with null for missing, and how often each marker stood."""
        text = pc.utf8_trim_whitespace(as_text(self.table.columns[name])).combine_chunks()
        if rules.recode:
            encoded = text.dictionary_encode()
            names = recoded([tidy(value) for value in encoded.dictionary.to_pylist()], rules)
            text = pa.array(names, text.type).take(encoded.indices)
        absent = pc.is_in(text, pa.array(["", *MARKERS, *self._listed(rules)], text.type))
        counts = text.filter(absent).value_counts().to_pylist()
        markers = {entry["values"]: entry["counts"] for entry in counts if entry["values"]}
        return (pc.if_else(absent, None, text) if counts else text), markers

    def missing(self, name: str) -> Bools:
        """Which cells are missing by the default rules, without typing the column."""
        stored = self.table.columns[name]
        if is_text_type(stored.type):
            stored = self._present(name, VariableKeys())[0]
        return np.asarray(stored.is_null(nan_is_null=True))
