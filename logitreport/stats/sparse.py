"""A matrix that stores a rare level by its rows alone, so that a factor costs what its codes do.

Shapes: n rows and p columns. The columns are stored in three runs: q full ones, then those marked
at some rows, and last the e marked ones of which no row has two, as of one factor. The first
b = p − e are the shared ones.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, row_dots

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

FEWEST_MARKED, LEAST_WORK = 16, 3e6  # columns, and rows × columns²: below them an array is as quick


def is_worth_marking(rows: int, columns: int, marked: int) -> bool:
    return marked >= FEWEST_MARKED and rows * columns**2 >= LEAST_WORK


class Symmetric(NamedTuple):
    """A p × p matrix in stored order, less the pairs of columns that no row has."""

    shared: Floats  # (b, b)
    crossed: Floats  # (e, b)
    exclusive: Floats  # (e,): the diagonal


@dataclass(frozen=True, eq=False)
class Sparse:
    """Column `order[j]` is column j of `numbers` and `marks` side by side, plus its `base`."""

    numbers: Floats  # (n, q), a row after a row; the first column is the constant
    marks: "csr_array[np.float64]"  # (n, p − q), with sorted indices
    order: Ints
    base: Floats
    exclusive: int
    _blocks: dict[tuple[int, int], "Sparse"] = field(default_factory=dict, init=False)

    __array_ufunc__ = None  # so that NumPy leaves `array @ self` to us

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.numbers), len(self.order)

    @property
    def size(self) -> int:
        return len(self.numbers) * len(self.order)

    @property
    def full(self) -> int:
        return int(self.numbers.shape[1])

    @property
    def shared(self) -> int:
        return len(self.order) - self.exclusive

    @cached_property
    def _place(self) -> Ints:
        return np.argsort(self.order)

    @cached_property
    def _marks_by_column(self) -> "csc_array[np.float64]":
        return self.marks.T

    @cached_property
    def dense(self) -> Floats:
        return self.columns(np.arange(len(self.order)))

    def columns(self, which: Ints) -> Floats:
        """As an array in column order."""
        stored, x = self._place[which], np.empty((len(which), len(self)))
        is_full = stored < self.full
        x[is_full] = self.numbers.T[stored[is_full]]
        marked = self.marks[:, stored[~is_full] - self.full].T.toarray(order="C")
        x[~is_full] = marked + self.base[which[~is_full], None]
        return x.T

    def keeping(self, which: Ints) -> "Floats | Sparse":
        """These columns, in rising order."""
        is_kept = np.isin(self.order, which)
        marked = np.flatnonzero(is_kept[self.full :])
        if not is_kept[0] or not is_worth_marking(len(self), len(which), len(marked)):
            return self.columns(which)
        return Sparse(
            self.numbers.compress(is_kept[: self.full], axis=1),
            self.marks[:, marked],
            np.searchsorted(which, self.order[is_kept]),
            self.base[which],
            int(is_kept[self.shared :].sum()),
        )

    def beside(self, added: Floats) -> "Sparse":
        count = added.shape[1]
        return replace(
            self,
            numbers=np.ascontiguousarray(np.hstack([self.numbers, added])),
            order=np.insert(self.order, self.full, len(self.order) + np.arange(count)),
            base=np.r_[self.base, np.zeros(count)],
        )

    def __getitem__(self, rows: slice | Ints | Bools) -> "Sparse":
        """Blocks are remembered, since every pass asks for the same ones."""
        if not isinstance(rows, slice):
            return replace(self, numbers=self.numbers[rows], marks=self.marks[rows])
        start, stop, step = rows.indices(len(self))
        if step != 1:
            return self[np.arange(start, stop, step)]
        if stop - start == len(self):
            return self
        if (start, stop) not in self._blocks:
            block = replace(self, numbers=self.numbers[rows], marks=self.marks[start:stop])
            self._blocks[start, stop] = block
        return self._blocks[start, stop]

    def __matmul__(self, beta: Floats) -> Floats:
        stored = beta[self.order]
        stored[0] += self.base @ beta
        product: Floats = self.numbers @ stored[: self.full]
        product += self.marks @ stored[self.full :]
        return product

    def __rmatmul__(self, values: Floats) -> Floats:
        sums = np.concatenate([self.numbers.T @ values.T, self._marks_by_column @ values.T])
        return np.asarray((sums[self._place] + np.multiply.outer(self.base, sums[0])).T)

    def largest_values(self) -> Floats:
        marked = np.zeros(self.marks.shape[1])
        np.maximum.at(marked, self.marks.indices, abs(self.marks.data))
        return np.asarray(
            np.r_[abs(self.numbers).max(axis=0), marked][self._place] + abs(self.base)
        )

    @cached_property
    def _pairs(self) -> tuple["csr_array[np.float64]", "csc_array[np.float64]"]:
        """Each row's products of two marks, and their transpose.

        Its columns are the cells of a table: a row for each marked column, and a column for each
        shared one and then for its own square. Each pair stands once, below the diagonal.
        """
        from scipy.sparse import csr_array

        marks, others = self.marks, self.shared - self.full
        starts = np.repeat(marks.indptr[:-1], np.diff(marks.indptr))
        counts = np.arange(marks.nnz) - starts + 1
        ends = np.r_[0, np.cumsum(counts)]
        later = np.repeat(np.arange(marks.nnz), counts)
        earlier = np.arange(ends[-1]) + np.repeat(starts - ends[:-1], counts)
        cells = marks.indices[later] * (others + 1)
        cells += np.where(later == earlier, others, marks.indices[earlier])
        pairs = csr_array(
            (
                marks.data[later] * marks.data[earlier],
                cells,
                ends[marks.indptr].astype(cells.dtype),
            ),
            shape=(len(self), marks.shape[1] * (others + 1)),
        )
        return pairs, pairs.T

    def stored_gram(self, w: Floats) -> Symmetric:
        """The weighted sums of squares and products of the stored columns."""
        full, others = self.full, self.shared - self.full
        weighted = self.numbers * w[:, None]
        with_numbers = np.asarray(self._marks_by_column @ weighted)
        table = np.asarray(self._pairs[1] @ w).reshape(-1, others + 1)
        below, squares = table[:others, :-1], table[:, -1]
        shared = np.empty((self.shared, self.shared))
        shared[:full, :full] = self.numbers.T @ weighted
        shared[full:, :full], shared[:full, full:] = with_numbers[:others], with_numbers[:others].T
        shared[full:, full:] = below + below.T + np.diag(squares[:others])
        crossed = np.hstack([with_numbers[others:], table[others:, :-1]])
        return Symmetric(shared, crossed, squares[others:])

    def gram(self, w: Floats) -> Floats:
        shared, crossed, squares = self.stored_gram(w)
        stored = np.block([[shared, crossed.T], [crossed, np.diag(squares)]])
        sums = stored[0, self._place] + self.base * stored[0, 0] / 2
        shift = np.outer(self.base, sums)
        return np.asarray(stored[self._place].take(self._place, axis=1) + (shift + shift.T))

    def stored_covariance(self, root: Floats) -> Symmetric:
        """That of the stored columns' coefficients, if root @ root.T is that of the columns'."""
        stored = root[self.order]
        stored[0] += self.base @ root
        shared, exclusive = stored[: self.shared], stored[self.shared :]
        return Symmetric(shared @ shared.T, exclusive @ shared.T, row_dots(exclusive, exclusive))

    def quadratic_forms(self, matrix: Symmetric) -> Floats:
        """(n,): z'Mz, for each stored row z."""
        full, shared = self.full, matrix.shared
        of_marks = 2 * np.vstack([shared[full:], matrix.crossed])
        table = np.column_stack(
            [of_marks[:, full:], np.r_[shared.diagonal()[full:], matrix.exclusive]]
        )
        pulled = self.numbers @ shared[:full, :full]
        pulled += self.marks @ np.ascontiguousarray(of_marks[:, :full])
        return np.asarray(row_dots(pulled, self.numbers) + self._pairs[0] @ table.ravel())
