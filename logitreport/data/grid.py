"""What delimited files and sheets share: titles above the header, and clutter below it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitreport.data.numbers import parse_number
from logitreport.errors import InputError
from logitreport.spec.base import name_key

HEAD_ROWS = 100
TOTAL = re.compile(
    r"((grand |sub)?totals?|sum|합\s*계|총\s*계|총\s*합|소\s*계|계)\s*(:|\(.*\))?", re.IGNORECASE
)


def used_width(row: Sequence[str]) -> int:
    width = len(row)
    while width and not row[width - 1].strip():
        width -= 1
    return width


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def is_number(cell: str) -> bool:
    return re.fullmatch(r"[-+]?[\d.,]*\d", cell.strip()) is not None


def find_header(rows: Sequence[Sequence[str]], wanted: Collection[str], source: str) -> int:
    """The first row that is as wide as the data, preferably one that names a wanted column."""
    filled = [index for index, row in enumerate(rows) if _filled(row)]
    if not filled:
        raise InputError(f"{source} is empty. It needs a header and at least one row of data.")
    body = filled[len(filled) // 2 :]
    width = Counter(used_width(rows[index]) for index in body).most_common(1)[0][0]
    typical = Counter(_filled(rows[index]) for index in body).most_common(1)[0][0]
    keys = set(map(name_key, wanted))
    named = [i for i in filled if any(name_key(cell) in keys for cell in rows[i])]
    wide = [
        index
        for index in filled
        if used_width(rows[index]) >= width and _filled(rows[index]) >= max(typical - 1, 2)
    ]
    for index in named:
        if index in wide:
            return index
    # A header that is narrower than its rows must be reported, not passed over.
    if named and _filled(rows[named[-1]]) > max(width / 2, 1):
        return named[-1]
    words = [index for index in wide if not any(map(is_number, rows[index]))]
    return words[0] if words and words[0] < wide[0] + 3 else (wide or filled)[0]


def _without_empty_rows(batch: pa.Table) -> pa.Table:
    empty = None
    for column in batch.columns:
        blank = pc.equal(pc.utf8_trim_whitespace(column), "")
        empty = blank if empty is None else pc.and_(empty, blank)
        if not pc.any(empty).as_py():
            return batch
    return batch.filter(pc.invert(empty))


def _tops_its_column(cell: str, above: pa.ChunkedArray) -> bool:
    numbers = (parse_number(text) for text in above[-HEAD_ROWS:].to_pylist())
    return (parse_number(cell) or 0) > max(filter(None, numbers), default=np.inf)


def _is_footer(batch: pa.Table, index: int) -> bool:
    """A row of totals, or a note that fills only the first of several cells."""
    cells = [column[index].as_py().strip() for column in batch.columns]
    first = next(position for position, cell in enumerate(cells) if cell)
    if len(cells) > 2 and _filled(cells) == 1 and first < 2:
        return re.search(r"^[*#※(`]|[^\W\d]:|\S+\s+\S+\s+\S", cells[first]) is not None
    pairs = list(zip(cells, batch.slice(0, index).columns, strict=True))
    named = any(TOTAL.fullmatch(c) and not pc.any(pc.equal(above, c)).as_py() for c, above in pairs)
    # Someone may be called Sum, so the row must also have gaps, or sums.
    return named and ("" in cells or any(_tops_its_column(*pair) for pair in pairs))


def tidy_batches(batches: Iterable[pa.Table]) -> Iterator[tuple[pa.Table, int, int]]:
    """Each batch of text cells, with the numbers of empty rows and footer rows taken from it."""
    held, empty = None, 0
    for batch in batches:
        kept = _without_empty_rows(batch)
        empty += len(batch) - len(kept)
        if held is not None and len(kept) > HEAD_ROWS:
            yield held, 0, 0
            held = None
        held = kept if held is None else pa.concat_tables([held, kept])
    if held is not None:
        end = len(held)
        while end > max(len(held) - 10, 1) and _is_footer(held, end - 1):
            end -= 1
        yield held.slice(0, end), empty, len(held) - end


def text_batch(rows: Sequence[Sequence[str]], names: list[str]) -> pa.Table:
    cells = np.array(rows, dtype=object).reshape(len(rows), len(names))
    return pa.table([pa.array(column, pa.string()) for column in cells.T], names=names)
