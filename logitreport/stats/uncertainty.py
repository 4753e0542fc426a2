"""How observations vary: independently, or as weighted rows or clusters that need a sandwich."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from logitreport.stats.arrays import Bools, Floats, Ints, over_blocks
from logitreport.stats.fitting.newton import Fit
from logitreport.stats.matrix import dense


@dataclass(frozen=True, eq=False)
class Strata:
    """A design whose units all count, even those that no row at hand belongs to."""

    of_row: Ints
    units: Ints  # in each stratum
    declared: bool = True  # by the spec; if not, the whole design is one stratum

    def take(self, rows: Ints | Bools | slice) -> "Strata":
        return replace(self, of_row=self.of_row[rows])

    def present(self, w: Floats) -> Ints:
        return np.flatnonzero(np.bincount(self.of_row, w))


@dataclass(frozen=True, eq=False)
class Sampling:
    w: Floats
    counted: bool = True  # the weights count observations
    cluster: Ints | None = None
    strata: Strata | None = None
    counts: Floats | None = None  # of observations in each row, if `w` also weights them

    @property
    def robust(self) -> bool:
        return self.cluster is not None or not self.counted

    @cached_property
    def groups(self) -> int:
        if self.cluster is not None:
            return int(np.count_nonzero(np.bincount(self.cluster, self.w)))
        return int(np.count_nonzero(self.w)) if self.counts is None else round(self.counts.sum())

    @property
    def size(self) -> float:
        """How many independent units there are."""
        return self.groups if self.robust else float(self.w.sum())

    @cached_property
    def strata_count(self) -> int | None:
        declared = self.strata is not None and self.strata.declared
        return len(self.strata.present(self.w)) if self.strata and declared else None

    def df(self, parameters: int = 1) -> float:
        """Degrees of freedom for t: units less strata, or svyglm's with weights alone."""
        if not self.robust:
            return np.inf
        lost = self.strata_count or (parameters if self.cluster is None else 1)
        return max(self.groups - lost, 1)

    def take(self, rows: Ints | Bools | slice) -> "Sampling":
        cluster = None if self.cluster is None else self.cluster[rows]
        counts = None if self.counts is None else self.counts[rows]
        strata = self.strata and self.strata.take(rows)
        return Sampling(self.w[rows], self.counted, cluster, strata, counts)

    def at_rate(self, y: Floats, rate: float) -> "Sampling":
        """For counted rows that were drawn by outcome, from a population with this event rate."""
        w, strata = weights_at_rate(y, self.w, rate), None
        if self.cluster is None:
            sizes = np.bincount(y.astype(np.intp), self.w, 2).round().astype(np.int64)
            strata = Strata(y.astype(np.intp), sizes)
        return Sampling(w, False, self.cluster, strata, self.w)

    def variance(self, influence: Floats) -> float:
        """The variance of a statistic from one observation's influence in each row."""
        if not self.robust:
            return float(self.w @ influence**2)
        return float(self.covariance([influence])[0, 0])

    def covariance(self, influences: Sequence[Floats]) -> Floats:
        """The same for several statistics, by the sandwich."""
        return self.meat(influences, [np.ones(len(self.w))] * len(influences))

    def cell_covariance(self, cells: Ints, count: int) -> Floats:
        """The sandwich covariance of the shares of weight that fall in `count` cells."""
        total = self.w.sum()
        shares = np.bincount(cells, self.w, count) / total
        return self.covariance([((cells == k) - own) / total for k, own in enumerate(shares)])

    @property
    def observations(self) -> Floats:
        """How many each row stands for: its count, or one under sampling weights."""
        if self.counts is not None:
            return self.counts
        return self.w if self.counted else np.ones(len(self.w))

    @property
    def weight_each(self) -> Floats:
        """The weight of each of a row's observations."""
        return np.ones(len(self.w)) if self.counted else self.w / np.maximum(self.observations, 1)

    def design_effect(self, columns: Floats, residuals: Floats) -> float:
        """How much weights and clusters inflate the variance of these columns' scores."""
        if not self.robust:
            return 1.0
        if self.cluster is None:  # Kish's, since a few heavy rows make any other estimate noisy
            return max(float(self.w @ self.weight_each / self.w.sum()), 1.0)
        plain = (self.w * residuals**2) @ (columns**2).sum(axis=1)
        actual = np.trace(self.meat(list(columns.T), [residuals] * columns.shape[1]))
        return max(float(actual / plain), 1.0) if plain > 0 else 1.0

    def sandwich(self, fit: Fit) -> Floats:
        data = fit.likelihood
        columns = [dense(data.x)[:, column] for column in data.column_of.tolist()]
        return fit.covariance @ self.meat(columns, data.residuals(fit.beta)) @ fit.covariance

    def meat(self, columns: Sequence[Floats], residuals: Sequence[Floats]) -> Floats:
        """The variance of the total score, whose parts are each a column times a residual.

        In a stratum of n units it is n / (n − 1) times their sum of squares about their mean. One
        that has a single unit is centred on the overall mean, which for scores is zero.
        """
        units = self.strata.units if self.strata else np.array([self.groups])
        inflation = np.sqrt(units / np.maximum(units - 1, 1))
        w = self.w * (inflation[self.strata.of_row] if self.strata else inflation[0])
        weighted = {id(own): own for own in residuals}  # most parameters share one
        weighted = {key: own * w for key, own in weighted.items()}
        pairs = [
            (column, weighted[id(own)]) for column, own in zip(columns, residuals, strict=True)
        ]
        if self.cluster is None:
            meat = self._squares_of_rows(pairs)
        else:
            totals = np.array([np.bincount(self.cluster, a * b) for a, b in pairs])
            meat = totals @ totals.T
        if self.strata is None:
            return meat
        sums = np.array([np.bincount(self.strata.of_row, a * b, len(units)) for a, b in pairs])
        return np.asarray(meat - sums * ((units > 1) / np.maximum(units, 1)) @ sums.T)

    def _squares_of_rows(self, pairs: list[tuple[Floats, Floats]]) -> Floats:
        def work(rows: slice) -> Floats:
            scores = np.array([column[rows] * residual[rows] for column, residual in pairs])
            if self.counts is not None:
                scores /= np.sqrt(self.counts[rows])
            return scores @ scores.T

        return over_blocks(work, len(self.w), len(pairs))


def weights_at_rate(y: Floats, w: Floats, rate: float) -> Floats:
    """With the same total, of which events have this share. One outcome alone stays as it is."""
    share = float(w @ y / w.sum())
    if not 0 < share < 1:
        return w
    return w * np.where(y == 1, rate / share, (1 - rate) / (1 - share))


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
