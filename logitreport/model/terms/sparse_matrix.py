"""Encoding rows as a `Sparse` matrix, without a full column for any rare level or flag."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from logitreport.model.terms.coding import Coding
from logitreport.stats.arrays import Bools, Floats, Ints, Values
from logitreport.stats.sparse import Sparse, is_worth_marking

RARE = 0.1  # of the rows. A column that is zero in all the others is stored by its rows.
GLANCE = 400  # rows that tell whether a number is mostly zero
FEWEST_ROWS = 200


class _Marks(NamedTuple):
    """The cells of some rare columns that aren't at their base."""

    rare: Ints
    rows: Ints
    columns: Ints
    values: Floats


def _rare_columns(coding: Coding, values: Values) -> Bools:
    if coding.term.binned or (len(coding.knots) > 2 and not coding.indicated):
        return np.zeros(len(coding.scales), dtype=bool)
    glance = values[:: len(values) // GLANCE + 1]
    others = coding.indicator_columns(glance) if coding.is_factor else coding.raw(glance)
    shares = [np.count_nonzero(column) / len(glance) for column in others]
    return np.array([*(coding.shares if coding.is_factor else ()), *shares]) <= RARE


def _level_marks(coding: Coding, codes: Ints, rare: Ints, block: Ints) -> _Marks:
    from scipy.sparse import csr_array

    table = csr_array(coding.level_table[:, rare] / np.array(coding.scales)[rare])
    cells = table[codes].tocoo()
    return _Marks(block[rare], cells.row, block[rare][cells.col], cells.data)


def _encode(
    coding: Coding, block: Ints, values: Values, is_rare: Bools, marks: list[_Marks]
) -> Iterator[tuple[int, Floats]]:
    """Yields the coding's full columns, and adds its rare ones to `marks`."""
    raw: Iterable[tuple[int, Floats]] = enumerate(coding.raw(values))
    if coding.is_factor:
        codes, own = coding.codes(values), is_rare[: coding.own_width]
        marks.append(_level_marks(coding, codes, np.flatnonzero(own), block))
        common = ((k, coding.level_table[:, k][codes]) for k in np.flatnonzero(~own).tolist())
        raw = chain(common, enumerate(coding.indicator_columns(values), len(own)))
    for k, column in raw:
        if is_rare[k]:
            rows = np.flatnonzero(column)
            scaled = column[rows] / coding.scales[k]
            marks.append(_Marks(block[k : k + 1], rows, np.full(len(rows), block[k]), scaled))
        else:
            yield int(block[k]), (column - coding.centres[k]) / coding.scales[k]


def sparse_matrix(
    codings: Sequence[tuple[Coding, Ints]],
    products: Iterable[tuple[int, Floats]],
    data: Mapping[str, Values],
    shape: tuple[int, int],
) -> Sparse | None:
    """From each coding with its columns' numbers, and each other column with its own.

    None if an array is as cheap: with few rare columns, or with rows that have many of them.
    """
    if shape[0] < FEWEST_ROWS or not is_worth_marking(*shape, shape[1]):
        return None
    is_rare, base = np.zeros(shape[1], dtype=bool), np.zeros(shape[1])
    for coding, block in codings:
        is_rare[block] = _rare_columns(coding, data[coding.variable])
        base[block] = -np.divide(coding.centres, coding.scales) * is_rare[block]
    if is_rare.sum() < shape[1] / 4 or not is_worth_marking(*shape, int(is_rare.sum())):
        return None
    from scipy.sparse import csr_array  # slow to import, and most models don't need it

    full, marks = np.flatnonzero(~is_rare), list[_Marks]()
    numbers = np.ones((len(full), shape[0]))
    own = (_encode(c, block, data[c.variable], is_rare[block], marks) for c, block in codings)
    for index, column in chain(*own, products):
        numbers[np.searchsorted(full, index)] = column
    _, rows, columns, values = map(np.concatenate, zip(*marks, strict=True))
    if np.square(np.bincount(rows)).sum() > 2 * shape[0] * is_rare.sum():
        return None
    apart = (own.rare for own in marks if np.diff(own.rows).all())
    exclusive = max(apart, key=len, default=full[:0])
    order = np.r_[full, np.setdiff1d(np.flatnonzero(is_rare), exclusive), exclusive]
    cells = rows.astype(np.int32), (np.argsort(order)[columns] - len(full)).astype(np.int32)
    stored = csr_array((values, cells), shape=(shape[0], shape[1] - len(full)))
    stored.sort_indices()
    return Sparse(np.ascontiguousarray(numbers.T), stored, order, base, len(exclusive))
