"""Which columns depend on earlier ones."""

from dataclasses import dataclass, field

import numpy as np

from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.matrix import Matrix, dense_rows, gram, over_gram_blocks

# The share of a column's sum of squares that earlier columns must leave unexplained.
UNEXPLAINED = 1e-11
WEAK = 1e-4  # a column with less left than this is kept, but is hard to fit as it stands
WILD = 100.0  # in a column of order one


@dataclass(frozen=True)
class Basis:
    """`x` equals `x[:, kept] @ recipe` on the rows that have weight."""

    kept: Ints
    recipe: Floats
    # For each kept column that is weak, by its place: the mix of them that is its unexplained part.
    remainders: dict[int, Floats] = field(default_factory=dict)

    def sources(self, columns: Ints | int) -> Ints:
        """The kept columns that these dropped ones are made of."""
        recipes = self.recipe[:, np.atleast_1d(columns)]
        return self.kept[(abs(recipes) > 1e-5).any(axis=1)]

    def null_space(self) -> Floats:
        """Orthonormal columns spanning the coefficient changes that alter no row."""
        width = self.recipe.shape[1]
        dropped = np.setdiff1d(np.arange(width), self.kept)
        directions = np.eye(width)[:, dropped]
        directions[self.kept] -= self.recipe[:, dropped]
        return np.asarray(np.linalg.qr(directions)[0], dtype=float)


def _gram(x: Matrix, w: Floats) -> Floats:
    """Rows with a wild value are scaled down, which changes no dependence but keeps it visible."""

    def work(rows: slice) -> Floats:
        block, used = x[rows], (w[rows] > 0) * 1.0
        sums = gram(block, used)
        if sums.diagonal().max(initial=0) > WILD**2 * len(block):
            sums = gram(
                block, used / np.maximum(abs(dense_rows(x, rows)).max(axis=1) / WILD, 1) ** 2
            )
        return sums

    return over_gram_blocks(work, x)


def _clearly_independent(gram: Floats) -> bool:
    try:
        return bool((np.linalg.cholesky(gram).diagonal() ** 2 > WEAK * gram.diagonal()).all())
    except np.linalg.LinAlgError:
        return False


def independent_columns(x: Matrix, w: Floats) -> Basis:
    """Keep each column that the kept columns before it don't determine."""
    width = x.shape[1]
    stride = len(w) // (40 * width + 2000)
    # Columns that are independent on some rows are so on all of them.
    if stride > 4 and _clearly_independent(_gram(x[::stride], w[::stride])):
        return Basis(np.arange(width), np.eye(width))
    return basis_of_gram(_gram(x, w))


def _spare_weak_columns(recipe: Floats, gram: Floats, kept: Ints, weak: list[int]) -> None:
    """Rounding error gives them a false part in every recipe, so those that can, do without."""
    places = np.delete(np.arange(len(kept)), weak)
    firm = kept[places]
    without = np.linalg.solve(gram[np.ix_(firm, firm)], gram[firm])
    left = gram.diagonal() - (without * gram[firm]).sum(axis=0)
    whole = np.flatnonzero(left <= UNEXPLAINED * gram.diagonal())
    recipe[:, whole] = 0
    recipe[np.ix_(places, whole)] = without[:, whole]


def basis_of_gram(gram: Floats) -> Basis:
    """The same, from the columns' sums of squares and products."""
    width = len(gram)
    if _clearly_independent(gram):
        return Basis(np.arange(width), np.eye(width))
    factor = np.zeros((width, width))
    kept: list[int] = []
    for column in range(width):
        done = factor[: len(kept)]
        rest = gram[column] - done[:, column] @ done
        if rest[column] > UNEXPLAINED * gram[column, column] + 1e-20:
            factor[len(kept)] = rest / np.sqrt(rest[column])
            kept.append(column)
    factor = np.triu(factor[: len(kept)])
    upper = np.triu(factor[:, kept])
    weak = np.flatnonzero(upper.diagonal() ** 2 < WEAK * gram.diagonal()[kept]).tolist()
    recipe = np.linalg.solve(upper, factor) if kept else factor
    if weak:
        _spare_weak_columns(recipe, gram, np.array(kept), weak)
    recipe[abs(recipe) < 1e-8] = 0
    recipe[:, kept] = np.eye(len(kept))
    remainders = {k: np.linalg.solve(upper, np.eye(len(kept))[k]).astype(float) for k in weak}
    return Basis(np.array(kept, dtype=int), np.asarray(recipe, dtype=float), remainders)
