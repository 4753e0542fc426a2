"""Filling in a row that has no outcome: each unknown column gets its best linear prediction."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitreport.data.rows import is_missing
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.stats.arrays import Bools, Floats, Ints, Values
from logitreport.stats.matrix import whole_gram

RIDGE = 1e-4  # of each column's variance, for columns that are dependent
CELLS_AT_ONCE = 500_000


def pattern_numbers(lacking: Bools) -> Ints:
    """A number from 0 for each distinct row."""
    packed = np.ascontiguousarray(np.packbits(lacking, axis=1))
    return np.unique(packed.view(f"V{packed.shape[1]}"), return_inverse=True)[1].ravel()


def _of_one_shape(rows: Ints, unknown: Ints, width: int) -> Iterator[Ints]:
    """Batches of the patterns that have equally many rows, and equally many unknown columns."""
    shapes = rows * (width + 1) + unknown
    order = np.argsort(shapes, kind="stable")
    for alike in np.split(order, np.flatnonzero(np.diff(shapes[order])) + 1):
        size = max(CELLS_AT_ONCE // int(width * (rows[alike[0]] + unknown[alike[0]])), 1)
        yield from (alike[start : start + size] for start in range(0, len(alike), size))


@dataclass(frozen=True)
class Filler:
    """The moments of a model's scaled columns in the imputed tables. It holds no row."""

    means: tuple[float, ...]
    covariance: tuple[tuple[float, ...], ...]

    @classmethod
    def learn(cls, designs: Iterable[Design]) -> "Filler":
        grams = []
        for design in designs:
            w = design.rows.as_population().w
            grams.append(whole_gram(design.matrix, w / w.sum()))
        gram = np.mean(grams, axis=0)
        return cls._of(gram[0], gram - np.outer(gram[0], gram[0]))

    @classmethod
    def _of(cls, means: Floats, covariance: Floats) -> "Filler":
        return cls(tuple(means.tolist()), tuple(map(tuple, covariance.tolist())))

    def restricted(self, columns: Ints) -> "Filler":
        return self._of(
            np.array(self.means)[columns], np.array(self.covariance)[np.ix_(columns, columns)]
        )

    @cached_property
    def precision(self) -> Floats:
        covariance = np.array(self.covariance)
        ridge = RIDGE * np.maximum(covariance.diagonal(), 1)
        return np.asarray(np.linalg.inv(covariance + np.diag(ridge)))

    def fill(self, x: Floats, encoding: Encoding, columns: Mapping[str, Values]) -> None:
        """Replaces, in `x`, every column of a term that holds a missing value."""
        gaps = {n: own for n in encoding.variables if (own := is_missing(columns[n])).any()}
        if not gaps:
            return
        lacking = np.column_stack(list(gaps.values()))
        rows, means = np.flatnonzero(lacking.any(axis=1)), np.array(self.means)
        holds = np.array([[bool(t and n in t.variables) for t in encoding.owners] for n in gaps])
        patterns = pattern_numbers(lacking[rows])
        order, sizes = rows[np.argsort(patterns, kind="stable")], np.bincount(patterns)
        starts = np.cumsum(sizes) - sizes
        unknown = lacking[order[starts]].astype(np.float32) @ holds > 0  # for each pattern
        for alike in _of_one_shape(sizes, unknown.sum(axis=1), len(means)):
            own_rows = order[starts[alike, None] + np.arange(sizes[alike[0]])]
            places = np.nonzero(unknown[alike])[1].reshape(len(alike), -1)
            centred = np.where(unknown[alike, None], 0, x[own_rows] - means)
            pulls = self.precision[places] @ centred.swapaxes(1, 2)
            shifts = np.linalg.solve(self.precision[places[:, :, None], places[:, None]], pulls)
            x[own_rows[:, None], places[:, :, None]] = means[places, None] - shifts
