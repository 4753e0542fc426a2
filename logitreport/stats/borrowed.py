"""A matrix that borrows a long table's own columns, and standardises a block when asked for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, Values, over_blocks

# Past this a second copy of the numbers matters more than the time that each pass then costs.
MOST_COPIED_CELLS = 60_000_000


@dataclass(frozen=True, eq=False)
class Borrowed:
    raw: Sequence[Values]
    centres: Floats
    scales: Floats

    __array_ufunc__ = None  # so that NumPy leaves `array @ self` to us

    def __len__(self) -> int:
        return len(self.raw[0])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.raw)

    @property
    def size(self) -> int:
        return len(self) * len(self.raw)

    def block(self, rows: slice | Ints | Bools) -> Floats:
        """As an array in column order."""
        x = np.empty((len(self.raw), len(self.raw[0][rows])))
        for line, column, centre in zip(x, self.raw, self.centres, strict=True):
            np.subtract(column[rows], centre, out=line)
        x *= 1 / self.scales[:, None]
        return x.T

    @cached_property
    def dense(self) -> Floats:
        return self.block(slice(None))

    def keeping(self, which: Ints) -> "Borrowed":
        raw = [self.raw[column] for column in which.tolist()]
        return Borrowed(raw, self.centres[which], self.scales[which])

    def beside(self, added: Floats) -> "Borrowed":
        zeros = np.zeros(added.shape[1])
        raw = [*self.raw, *added.T]
        return Borrowed(raw, np.r_[self.centres, zeros], np.r_[self.scales, zeros + 1])

    def __getitem__(self, rows: slice | Ints | Bools) -> "Floats | Borrowed":
        return self if isinstance(rows, slice) and rows == slice(None) else self.block(rows)

    def __matmul__(self, beta: Floats) -> Floats:
        product = np.empty((len(self), *beta.shape[1:]))

        def work(rows: slice) -> Floats:
            product[rows] = self.block(rows) @ beta
            return np.zeros(0)

        over_blocks(work, len(self), len(self.raw) // 3 + 1)
        return product

    def __rmatmul__(self, values: Floats) -> Floats:
        width = len(self.raw) // 3 + 1
        return over_blocks(lambda rows: values[..., rows] @ self.block(rows), len(self), width)

    def largest_values(self) -> Floats:
        ends = np.array([[column.min(), column.max()] for column in self.raw], dtype=float)
        return np.asarray(abs(ends.T - self.centres).max(axis=0) / self.scales)
