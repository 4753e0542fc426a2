"""Stepwise search over single columns, by score and Wald tests, for hundreds of moves.

Between fits, moves are made on the quadratic model of the deviance at the last fit (Lawless and
Singhal, Biometrics 1978, 34:318). Shapes: p columns, of which k are in the model.
"""

from collections.abc import Collection

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, over_blocks, row_dots, sigmoid
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.newton import Fit, covariance_root, descend, fit
from logitreport.stats.matrix import dense
from logitreport.stats.selection.stepwise import FAR

TRUSTED = 0.02  # the share of the deviance by which moves may change it before the next fit
DEPENDENT = 1e-9  # the share of a column's information that is left once the model explains it
TOLERANCE = 1e-5


class _Quadratic:
    """It holds only the rows of the information that belong to columns in the model."""

    def __init__(self, data: Binomial, inside: Ints, fitted: Fit) -> None:
        assert isinstance(fitted.likelihood, Binomial)
        p = sigmoid(fitted.likelihood.log_odds(fitted.beta))
        self._x, self._curvatures, self.inside = dense(data.x), data.w * p * (1 - p), inside
        misses, narrow = data.w * (data.y - p), dense(fitted.likelihood.x)

        def work(rows: slice) -> Floats:
            x, curvatures = self._x[rows], self._curvatures[rows]
            crossed = narrow[rows].T * curvatures @ x
            return np.vstack([crossed, misses[rows] @ x, curvatures @ (x * x)])

        sums = over_blocks(work, len(p), data.width // 2 + 1)
        self._crossed, self._diagonal = sums[:-2], sums[-1]
        self._target = sums[-2] + fitted.beta @ self._crossed
        self._solve()

    def _solve(self) -> None:
        root = covariance_root(self._crossed[:, self.inside])
        self.beta = root @ (self._target[self.inside] @ root)
        explained = self._crossed.T @ root
        left = self._diagonal - row_dots(explained, explained)
        left[left <= DEPENDENT * self._diagonal] = np.inf
        # The fall in deviance from adding each column, or from dropping it if it is inside.
        self.falls: Floats = (self._target - self.beta @ self._crossed) ** 2 / left
        self.falls[self.inside] = -(self.beta**2) / row_dots(root, root)

    def move(self, column: int) -> None:
        if (stays := self.inside != column).all():
            added = self._x[:, column] * self._curvatures @ self._x
            self.inside = np.append(self.inside, column)
            self._crossed = np.vstack([self._crossed, added])
        else:
            self.inside, self._crossed = self.inside[stays], self._crossed[stays]
        self._solve()

    def advance(self, barred: Bools, price: float, most: float, budget: float) -> list[int]:
        """Make the best moves until they have changed the deviance by more than `budget`."""
        moved: list[int] = []
        while budget >= 0 and len(self.inside) <= most:
            gains = self.falls - price
            gains[self.inside] += 2 * price
            gains[barred] = gains[moved] = 0
            if not (best := gains.max()) > TOLERANCE:
                break
            moved.append(int(np.argmax(gains > best * (1 - 1e-9))))  # the first of any copies
            budget -= abs(self.falls[moved[-1]])
            self.move(moved[-1])
        return moved


def _refit(data: Binomial, model: _Quadratic, ceiling: float) -> Fit:
    """A warm start that ends above `ceiling` may have gone astray."""
    order = np.argsort(model.inside)
    narrow, start = data.keeping(model.inside[order]), model.beta[order]
    if abs(start).max() < FAR:
        warm = descend(narrow, start, tolerance=TOLERANCE)
        if warm.converged or warm.deviance < ceiling:
            return warm
    return fit(narrow, tolerance=TOLERANCE)


def quadratic_stepwise(data: Binomial, keep: Collection[int], price: float, most: float) -> Ints:
    """The columns chosen, the constant first. Each costs `price` in deviance, and the search stops
    at `most` of them. Moves stand only if the exact fit after them lowers that criterion."""
    data, inside = data.weighted_rows(), np.array(sorted({0, *keep}))
    fixed = np.isin(np.arange(data.width), inside)
    inside = np.setdiff1d(inside, data.dependent(inside))
    fitted = fit(data.keeping(inside), tolerance=TOLERANCE)
    barred, trusted = fixed.copy(), TRUSTED
    while True:
        model = _Quadratic(data, inside, fitted)
        if not (moved := model.advance(barred, price, most, trusted * fitted.deviance)):
            return inside
        ceiling = fitted.deviance + price * (len(inside) - len(model.inside)) - TOLERANCE
        if (tried := _refit(data, model, ceiling)).deviance < ceiling:
            inside, fitted = np.sort(model.inside), tried
            barred, trusted = fixed.copy(), TRUSTED
        else:  # one at a time, then, and not that one
            barred[moved[0]], trusted = len(moved) == 1, 0.0
