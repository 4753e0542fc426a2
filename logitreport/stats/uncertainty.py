"""How observations vary: independently, or as weighted rows or clusters that need a sandwich."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from logitreport.stats.arrays import Bools, Floats, Ints, over_blocks
from logitreport.stats.fitting.newton import Fit


@dataclass(frozen=True, eq=False)
class Sampling:
    w: Floats
    counted: bool = True  # the weights count observations
    cluster: Ints | None = None

    @property
    def robust(self) -> bool:
        return self.cluster is not None or not self.counted

    @cached_property
    def groups(self) -> int:
        if self.cluster is None:
            return int(np.count_nonzero(self.w))
        return int(np.count_nonzero(np.bincount(self.cluster, self.w)))

    @property
    def size(self) -> float:
        """How many independent units there are."""
        return self.groups if self.robust else float(self.w.sum())

    def df(self, parameters: int = 1) -> float:
        """Degrees of freedom for t: G - 1 with clusters, and svyglm's with sampling weights."""
        if not self.robust:
            return np.inf
        return max(self.groups - (parameters if self.cluster is None else 1), 1)

    def take(self, rows: Ints | Bools) -> "Sampling":
        cluster = None if self.cluster is None else self.cluster[rows]
        return Sampling(self.w[rows], self.counted, cluster)

    def variance(self, influence: Floats) -> float:
        """The variance of a statistic from one observation's influence in each row."""
        if not self.robust:
            return float(self.w @ influence**2)
        return float(self._meat([np.ones(len(influence))], [influence])[0, 0])

    def covariance(self, influences: Sequence[Floats]) -> Floats:
        """The same for several statistics, by the sandwich."""
        return self._meat(influences, [np.ones(len(self.w))] * len(influences))

    def cell_covariance(self, cells: Ints, count: int) -> Floats:
        """The sandwich covariance of the shares of weight that fall in `count` cells."""
        total = self.w.sum()
        shares = np.bincount(cells, self.w, count) / total
        return self.covariance([((cells == k) - own) / total for k, own in enumerate(shares)])

    @property
    def observations(self) -> Floats:
        """How many each row stands for: its count, or one under sampling weights."""
        return self.w if self.counted else np.ones(len(self.w))

    @property
    def weight_each(self) -> Floats:
        """The weight of each of a row's observations."""
        return np.ones(len(self.w)) if self.counted else self.w

    def sandwich(self, fit: Fit) -> Floats:
        data = fit.likelihood
        columns = [data.x[:, column] for column in data.column_of.tolist()]
        return fit.covariance @ self._meat(columns, data.residuals(fit.beta)) @ fit.covariance

    def _meat(self, columns: Sequence[Floats], residuals: Sequence[Floats]) -> Floats:
        """The variance of the total score, whose parts are each a column times a residual."""
        weighted = {id(own): own for own in residuals}  # most parameters share one
        weighted = {key: own * self.w for key, own in weighted.items()}
        pairs = [
            (column, weighted[id(own)]) for column, own in zip(columns, residuals, strict=True)
        ]
        if self.cluster is None:

            def work(rows: slice) -> Floats:
                scores = np.array([column[rows] * residual[rows] for column, residual in pairs])
                return scores @ scores.T

            meat = over_blocks(work, len(self.w), len(pairs))
        else:
            totals = np.array([np.bincount(self.cluster, a * b) for a, b in pairs])
            meat = totals @ totals.T
        return meat * self.groups / max(self.groups - 1, 1)


def critical_value(level: float, df: float = np.inf) -> float:
    tail = (1 + level) / 2
    return float(special.ndtri(tail) if np.isinf(df) else special.stdtrit(df, tail))


def p_value(statistic: float, df: float = 1, residual_df: float = np.inf) -> float:
    """The upper tail of a chi-square statistic, or of its F form when variance is estimated."""
    if not df:
        return np.nan
    if np.isinf(residual_df):
        return float(special.chdtrc(df, statistic))
    return float(special.fdtrc(df, residual_df, statistic / df))


def holm(p: list[float]) -> list[float]:
    """P-values adjusted for their number. NaN stays NaN and isn't counted."""
    values = np.array(p, dtype=float)
    order = np.argsort(values)[: np.isfinite(values).sum()]
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1))
    return [float(value) for value in np.minimum(values, 1)]
