"""The two things that Firth's penalty needs: the log-determinant of X'VX, and each row's leverage.

Both depend on the columns only through their span, so the first holds up to a constant.
"""

import numpy as np

from logitreport.stats.arrays import Floats, inverse_of_lower, row_dots
from logitreport.stats.matrix import SPARSE_BLOCK, Matrix, row_variances, whole_gram
from logitreport.stats.sparse import Sparse, Symmetric

ROUNDING = 1e-14  # of the total variance: a column with less of its own has none


def _inverse_root(gram: Floats, total: float) -> tuple[float, Floats] | None:
    """The log-determinant, and the upper triangular root of the inverse. None if it is singular."""
    try:
        lower = np.linalg.cholesky(gram)
    except np.linalg.LinAlgError:
        return None
    if not lower.diagonal().min() ** 2 >= ROUNDING * total:
        return None
    return 2 * float(np.log(lower.diagonal()).sum()), inverse_of_lower(lower).T


def _of_sparse(x: Sparse, variance: Floats) -> tuple[float, Floats] | None:
    """The exclusive columns' block is diagonal, so only its Schur complement is factorised."""
    blocks = [slice(start, start + SPARSE_BLOCK) for start in range(0, len(x), SPARSE_BLOCK)]
    grams = [x[rows].stored_gram(variance[rows]) for rows in blocks]
    shared, crossed, squares = (sum(parts[1:], parts[0]) for parts in zip(*grams, strict=True))
    if not squares.min(initial=1) > 0:
        return None
    means = crossed / squares[:, None]
    if (found := _inverse_root(shared - crossed.T @ means, variance.sum())) is None:
        return None
    covariance = found[1] @ found[1].T
    pulled = means @ covariance
    inverse = Symmetric(covariance, -pulled, 1 / squares + row_dots(pulled, means))
    forms = np.concatenate([x[rows].quadratic_forms(inverse) for rows in blocks])
    return found[0] + float(np.log(squares).sum()), variance * forms


def log_determinant_and_leverage(
    x: Matrix, variance: Floats, information: Floats | None = None
) -> tuple[float, Floats]:
    """Pass X'VX as `information` if it is at hand. Where that is singular: −∞, and no leverage."""
    if isinstance(x, Sparse) and information is None:
        return _of_sparse(x, variance) or (-np.inf, np.zeros(len(x)))
    gram = whole_gram(x, variance) if information is None else information
    if (found := _inverse_root(gram, variance.sum())) is None:
        return -np.inf, np.zeros(len(x))
    return found[0], variance * row_variances(x, found[1])


def dense_leverage_work(rows: float, columns: float) -> float:
    return rows * columns * (columns + 100) + columns**3


def leverage_work(x: Matrix) -> float:
    """Multiplications in one call, with slower operations counted as several."""
    if not isinstance(x, Sparse):
        return dense_leverage_work(*x.shape)
    marks = x.marks.nnz / len(x)
    a_row = 2 * x.full * (x.full + 25) + 20 * marks * (x.full + marks)
    return len(x) * a_row + float(x.shared) ** 2 * (x.shared + 2 * x.exclusive)
