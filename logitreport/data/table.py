"""A table as it was stored, before any column is given a meaning."""

import mmap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from logitreport.errors import InputError, shown, suggestion
from logitreport.spec.base import name_key, tidy
from logitreport.stats.arrays import Ints, Values

MOST_CELLS = 1_000_000_000
MOST_TABLE_COLUMNS = 20_000
PACKED_BYTES = 2 << 20  # of each column
UNNAMED = "(column {})"


@dataclass
class Reading:
    """How the source was read, for the report."""

    format: str
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    lines_above_header: int = 0
    empty_rows: int = 0
    footer_rows: int = 0
    label_rows: int = 0  # under the header
    decimal_comma: bool = False


Ranges = tuple[tuple[float, float], ...]
# Why default predictors leave a column out.
Reason = Literal[
    "empty", "constant", "row_number", "identifier", "free_text", "date", "survey_design",
    "follow_up",
]  # fmt: skip


def is_number_type(kind: pa.DataType) -> bool:
    return bool(
        pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    )


def is_text_type(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind))


def _by_number(number: int) -> str:
    return f"row {number}"


@dataclass
class Table:
    """`numbers` counts the source's data rows from 1; `locate` words one for a message."""

    name: str
    columns: dict[str, pa.ChunkedArray]
    numbers: Ints
    reading: Reading
    labels: dict[str, str] = field(default_factory=dict)
    locate: Callable[[int], str] = _by_number
    codes: dict[str, dict[str, str]] = field(default_factory=dict)  # the label of each stored code
    sha256: str = ""  # of the file, or of the contents if there is none
    clutter: Values | None = None  # if every row was asked for: why one isn't data, else ""
    declared_missing: dict[str, Ranges] = field(default_factory=dict)  # by SPSS; already blank
    private: dict[str, Reason] = field(default_factory=dict)  # by a whole that this is part of
    survey: "Table | None" = None  # the design's columns, before any row was left out
    # What these very rows' columns were typed as, by name and rules. Copies share it.
    typed: dict[tuple[str, str], object] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def file(self) -> str:
        """The source as a path, without the sheet that `name` may add."""
        return self.name.removesuffix(f" (sheet {shown(self.reading.sheet)})")

    def find(self, name: str) -> str | None:
        if name in self.columns:
            return name
        return next((own for own in self.columns if name_key(own) == name_key(name)), None)

    def level_codes(self, name: str) -> dict[str, str]:
        """The codes of a column that holds their labels in their place."""
        labelled = name in self.codes and pa.types.is_dictionary(self.columns[name].type)
        return self.codes[name] if labelled else {}

    def lacks(self, name: str) -> str:
        return f"{self.name} has no column {shown(name)}. {suggestion(name, self.columns)}"

    def copy(self) -> "Table":
        """It shares the cells, but not the list of columns."""
        return self.with_same_cells(columns=dict(self.columns))

    def with_same_cells(self, **changes: Any) -> "Table":
        table = replace(self, **changes)
        table.typed = self.typed
        return table

    def take(self, rows: Ints) -> "Table":
        picked = pa.array(rows)
        if not len(rows):  # Arrow would first join each column's pieces, and a slice holds them
            empty = {name: pa.chunked_array([], own.type) for name, own in self.columns.items()}
            return replace(self, columns=empty, numbers=rows)
        columns = {name: column.take(picked) for name, column in self.columns.items()}
        clutter = None if self.clutter is None else self.clutter[rows]
        return replace(self, columns=columns, numbers=self.numbers[rows], clutter=clutter)

    def error(self, column: str, message: str, row: int | None = None) -> InputError:
        place = "" if row is None else f", {self.locate(int(self.numbers[row]))}"
        return InputError(f"{self.name}, column {shown(column)}{place}: {message}")


def column_names(header: Sequence[object], source: str) -> list[str]:
    if len(header) > MOST_TABLE_COLUMNS:
        raise InputError(
            f"{source} has {len(header):,} columns, over the limit of {MOST_TABLE_COLUMNS:,} "
            "(a model takes at most 2,000). Export only the columns that you need."
        )
    names = [
        " ".join(tidy(str(cell)).lstrip("\ufeff").split()) or UNNAMED.format(position)
        for position, cell in enumerate(header, 1)
    ]
    counts = Counter(map(name_key, names))
    repeated = {name_key(name): name for name in names if counts[name_key(name)] > 1}
    if repeated:
        raise InputError(
            *(
                f"{source}: the header repeats {shown(name)}. Give each column its own name."
                for name in repeated.values()
            )
        )
    return names


def check_cells(cells: float, source: str) -> None:
    if cells > MOST_CELLS:
        raise InputError(
            f"{source} is over the limit of a billion cells. "
            "Keep fewer columns, or group equal rows and give their counts as weights."
        )


def _joined(parts: list[Table]) -> Table:
    columns = {
        name: pa.chunked_array(
            [chunk for part in parts for chunk in part.columns[name].chunks], column.type
        )
        for name, column in parts[0].columns.items()
    }
    return replace(parts[0], columns=columns, numbers=np.concatenate([p.numbers for p in parts]))


def _in_own_pages(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Those go back to the system as soon as the column is freed.

    An allocator would keep them, since its pieces lie among those of the other columns.
    """
    array, copies = pa.concat_arrays(column.chunks), []
    for buffer in array.buffers():
        if buffer is not None and buffer.size:
            pages = mmap.mmap(-1, buffer.size, access=mmap.ACCESS_COPY)
            np.copyto(np.frombuffer(pages, np.uint8), np.frombuffer(buffer, np.uint8))
            buffer = pa.py_buffer(pages)
        copies.append(buffer)
    return pa.chunked_array([pa.Array.from_buffers(array.type, len(array), copies)])


def _repacked(table: Table) -> Table:
    texts = (name for name, column in table.columns.items() if is_text_type(column.type))
    packed = {name: _in_own_pages(table.columns[name]) for name in texts}
    return replace(table, columns=table.columns | packed)


def join(batches: Iterable[Table]) -> Table:
    packing, loose, cells, size = list[Future[Table]](), list[Table](), 0, 0
    with ThreadPoolExecutor(1) as pool:
        for batch in batches:
            loose.append(batch)
            check_cells(cells := cells + len(batch) * len(batch.columns), batch.name)
            size += sum(column.get_total_buffer_size() for column in batch.columns.values())
            if size > PACKED_BYTES * len(batch.columns) and len(loose) > 1:
                wait(packing[-1:])  # or loose batches could pile up
                packing.append(pool.submit(_repacked, _joined(loose)))
                loose, size = [], 0
    return _joined([own.result() for own in packing] + loose)
