"""A model's matrix is an array, `Sparse` if many columns are mostly one value, or `Borrowed`
if it is huge.

These functions take any. Shapes: n rows, p columns, and k vectors handled together.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, over_blocks
from logitreport.stats.borrowed import Borrowed
from logitreport.stats.sparse import Sparse

Matrix: TypeAlias = Floats | Sparse | Borrowed

SPARSE_BLOCK = 16_384  # rows; a sparse block's p × p sums would outweigh fewer
PANEL = 64  # rows of a triangle that are multiplied at once


def dense(x: Matrix) -> Floats:
    return x if isinstance(x, np.ndarray) else x.dense


def dense_rows(x: Matrix, rows: slice) -> Floats:
    """Unlike `dense`, it keeps no copy."""
    block = x[rows]
    return block.columns(np.arange(x.shape[1])) if isinstance(block, Sparse) else dense(block)


def take_rows(x: Matrix, rows: Ints | Bools) -> Matrix:
    """An array stays in column order."""
    return x.T[:, rows].T if isinstance(x, np.ndarray) else x[rows]


def take_columns(x: Matrix, columns: Ints) -> Matrix:
    return x[:, columns] if isinstance(x, np.ndarray) else x.keeping(columns)


def beside(x: Matrix, added: Floats) -> Matrix:
    """With these columns after its own."""
    return np.vstack([x.T, added.T]).T if isinstance(x, np.ndarray) else x.beside(added)


def largest_values(x: Matrix) -> Floats:
    """(p,): no value in a column is further from zero."""
    if not isinstance(x, np.ndarray):
        return x.largest_values()
    return np.asarray(np.maximum(x.max(axis=0), -x.min(axis=0)))


def times(x: Matrix, betas: Floats) -> Floats:
    """(k, n) from (k, p), or (n,) from (p,)."""
    return betas @ x.T if isinstance(x, np.ndarray) else (x @ betas.T).T


def times_columns(x: Matrix, columns: Ints, beta: Floats) -> Floats:
    """`x[:, columns] @ beta`, without a copy of them."""
    if isinstance(x, Borrowed):
        return x.keeping(columns) @ beta
    span = slice(columns[0], columns[-1] + 1)
    padded = np.zeros((x.shape[1], *beta.shape[1:]), beta.dtype)
    padded[columns] = beta
    return x @ padded if isinstance(x, Sparse) else x[:, span] @ padded[span]


def linear_predictor(x: Matrix, beta: Floats, offset: Floats | None = None) -> Floats:
    """`x @ beta`, summed in one fixed order so that equal rows tie exactly (BLAS doesn't)."""
    if beta.ndim > 1:
        return np.array([linear_predictor(x, own, offset) for own in beta.T]).T
    total = np.zeros(len(x)) if offset is None else offset.copy()
    if isinstance(x, Sparse):
        total += x.marks @ beta[x.order[x.full :]] + x.base @ beta
        return linear_predictor(x.numbers, beta[x.order[: x.full]], total)
    for start in range(0, len(x), 32_768):
        rows = slice(start, start + 32_768)
        part = total[rows]
        for column, weight in zip(dense(x[rows]).T, beta, strict=True):
            part += column * weight
    return total


def over_gram_blocks(work: Callable[[slice], Floats], x: Matrix) -> Floats:
    """Sum `work` over blocks of rows that suit `gram`."""
    if isinstance(x, Sparse):
        return over_blocks(work, len(x), x.full + 20, fewest=SPARSE_BLOCK)
    width = x.shape[1]
    return over_blocks(work, len(x), width, fewest=max(2 * width, 512), effort=max(width / 25, 1))


def gram(x: Matrix, w: Floats) -> Floats:
    """(p, p): the weighted sums of squares and products of one block's columns."""
    if isinstance(x, Sparse):
        return x.gram(w)
    scaled = dense(x).T * np.sqrt(w)
    return np.asarray(scaled @ scaled.T)


def whole_gram(x: Matrix, w: Floats) -> Floats:
    return over_gram_blocks(lambda rows: gram(x[rows], w[rows]), x)


def row_variances(x: Matrix, root: Floats) -> Floats:
    """(n,): the variance of each row's log-odds, if root @ root.T is the coefficients'.

    `root` is upper triangular.
    """
    variances = np.zeros(len(x))
    covariance = x.stored_covariance(root) if isinstance(x, Sparse) else None

    def work(rows: slice) -> Floats:
        block = x[rows]
        if isinstance(block, Sparse):
            assert covariance is not None
            variances[rows] = block.quadratic_forms(covariance)
        else:
            for first in range(0, len(root), PANEL):
                last = first + PANEL
                white = root[:last, first:last].T @ dense(block).T[:last]
                variances[rows] += np.einsum("ij,ij->j", white, white)
        return np.zeros(0)

    over_gram_blocks(work, x)
    return variances
