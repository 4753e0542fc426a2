"""Trends of one column against another, from all the rows, in one pass over them."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from logitreport.stats.arrays import Floats

FINE_BINS = 200
BLOCK = 65_536  # rows


@dataclass(frozen=True)
class Binned:
    """Mean x, mean y and total weight of the bins that hold rows, in order of x."""

    x: Floats
    y: Floats
    w: Floats

    def merged(self, groups: int) -> "Binned":
        """About `groups` bins of similar weight."""
        if len(self.x) <= groups:
            return self
        middle = np.cumsum(self.w) - self.w / 2
        return _means(
            _sums((middle / self.w.sum() * groups).astype(np.intp), self.x, self.y, self.w)
        )

    def smooth(self, span: float = 0.6) -> tuple[Floats, Floats]:
        """Local straight lines with tricube weights, as lowess without its robustness steps."""
        if len(self.x) < 8:
            return self.x, self.y
        at = np.linspace(self.x[0], self.x[-1], 36)
        gap = (self.x - at[:, None]) / (self.x[-1] - self.x[0])
        order = np.argsort(abs(gap), axis=1)
        needed = (np.cumsum(self.w[order], axis=1) < span * self.w.sum()).sum(axis=1)
        edge = np.take_along_axis(order, np.clip(needed, 4, len(self.x) - 1)[:, None], axis=1)
        reach = 1.05 * np.take_along_axis(abs(gap), edge, axis=1)
        weight = np.maximum(1 - (abs(gap) / reach) ** 3, 0) ** 3 * self.w
        weight /= weight.sum(axis=1, keepdims=True)
        centre = (weight * gap).sum(axis=1)
        centred = gap - centre[:, None]
        slope = (weight * centred) @ self.y / ((weight * centred**2).sum(axis=1) + 1e-12)
        return at, weight @ self.y - slope * centre


def _sums(index: np.ndarray, x: Floats, y: Floats, w: Floats, bins: int = 0) -> Floats:
    return np.array([np.bincount(index, values, bins) for values in (w, w * x, w * y)], dtype=float)


def _means(sums: Floats) -> Binned:
    weight, sum_x, sum_y = sums[:, sums[0] > 0]
    return Binned(sum_x / weight, sum_y / weight, weight)


def binned(x: Floats, y: Floats, w: Floats) -> Binned:
    """Narrow bins of equal width; far outliers share the bins at the ends."""
    missing = np.isnan(x)
    if missing.any():
        x, y, w = x[~missing], y[~missing], w[~missing]
    glance = np.sort(x[:: max(len(x) // 5000, 1)])
    low, high = glance[len(glance) // 200], glance[-1 - len(glance) // 200]
    if high <= low:
        low, high = x.min(), max(x.max(), x.min() + 1)

    def sums(rows: slice) -> Floats:
        index = np.clip((x[rows] - low) * (FINE_BINS / (high - low)) + 1.5, 0, FINE_BINS + 2)
        return _sums(index.astype(np.intp), x[rows], y[rows], w[rows], FINE_BINS + 3)

    return _means(reduce(np.add, (sums(slice(k, k + BLOCK)) for k in range(0, len(x), BLOCK))))
