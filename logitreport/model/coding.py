"""How one variable becomes columns: what is learned from fitting rows, and replayed on others."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from logitreport.data.levels import MISSING_LEVEL
from logitreport.data.rows import Rows, Variable
from logitreport.data.typed import number_text
from logitreport.spec.terms import Term
from logitreport.stats.arrays import Floats, Values, weighted_mean
from logitreport.stats.distribution import Distribution
from logitreport.stats.splines import harrell_knots, spline_basis


def bin_names(cuts: tuple[float, ...]) -> tuple[str, ...]:
    texts = [number_text(cut) for cut in cuts]
    inner = (f"{low}–<{high}" for low, high in pairwise(texts))
    return (f"<{texts[0]}", *inner, f"≥{texts[-1]}")


@dataclass(frozen=True)
class Coding:
    """The columns of a term that isn't a product. Codings that are equal give one model."""

    term: Term
    levels: tuple[str, ...] | None = None
    present: tuple[int, ...] = ()  # levels in the fitting rows, the reference first
    knots: tuple[float, ...] = ()
    fill: float | None = None
    indicator: bool = False
    shares: tuple[float, ...] = field(default=(), compare=False)
    centres: tuple[float, ...] = field(default=(), compare=False)
    scales: tuple[float, ...] = field(default=(), compare=False)

    @property
    def variable(self) -> str:
        return self.term.variables[0]

    @property
    def lacks_levels(self) -> bool:
        return self.levels is not None and len(self.present) < len(self.levels)

    @property
    def names(self) -> list[str]:
        if self.levels is not None:
            suffixes = [f"[{self.levels[level]}]" for level in self.present[1:]]
        elif self.term.kind == "spline":
            suffixes = [f"[{k}]" for k in range(1, max(len(self.knots), 2))]
        else:
            suffixes = [""]
        suffixes += [f"[{MISSING_LEVEL}]"] * self.indicator
        return [self.term.name + suffix for suffix in suffixes]

    def _filled(self, values: Values) -> Values:
        return values if self.fill is None else np.where(np.isnan(values), self.fill, values)

    def codes(self, values: Values) -> Values:
        if self.term.kind == "bins":
            return np.searchsorted(self.term.cuts, self._filled(values), side="right")
        return values.astype(np.intp)

    def raw(self, values: Values) -> Iterator[Floats]:
        if self.levels is not None:
            codes = self.codes(values)
            for level, share in zip(self.present[1:], self.shares, strict=True):
                lookup = np.full(len(self.levels) + 1, share)  # other levels get the average effect
                lookup[list(self.present)] = 0
                lookup[level] = 1
                yield lookup[codes]
        elif self.term.kind == "log":
            yield np.log(self._filled(values))
        else:
            yield from spline_basis(self._filled(values), self.knots)
        if self.indicator:
            yield np.isnan(values) * 1.0

    def standardised(self, values: Values) -> Iterator[Floats]:
        for column, centre, scale in zip(self.raw(values), self.centres, self.scales, strict=True):
            column = column - centre
            column /= scale
            yield column

    def learned_again(self, rows: Rows, variable: Variable, impute: bool) -> "Coding":
        """For other weights on the rows that this was learned from; itself if nothing changes."""
        if self.levels is None and not self.indicator and self.term.kind != "spline":
            return self
        if (
            self.term.kind == "column"
            and self.levels is not None
            and not self.lacks_levels
            and np.bincount(rows.columns[self.variable], rows.w).all()
        ):
            return self
        fresh = _learn(self.term, rows, variable, impute)
        return self if fresh == self and not self.lacks_levels else _with_scales(fresh, rows)


def _learn(term: Term, rows: Rows, variable: Variable, impute: bool) -> Coding:
    values = rows.columns[variable.name]
    coding = Coding(term, bin_names(term.cuts) if term.kind == "bins" else variable.levels)
    if variable.levels is None and (impute or term.kind == "spline"):
        seen = Distribution(values, rows.w)
        if impute:
            fill = float(seen.quantile([0.5])[0]) if seen.total else 1.0
            coding = replace(coding, fill=fill, indicator=bool(np.isnan(values) @ rows.w > 0))
        if term.kind == "spline" and seen.total:
            coding = replace(coding, knots=harrell_knots(seen, term.knots))
    if coding.levels is None:
        return coding
    totals = np.bincount(coding.codes(values), rows.w, minlength=len(coding.levels))
    present = np.flatnonzero(totals).tolist()
    present.sort(key=lambda level: (coding.levels or ())[level] != variable.reference)
    shares = totals[present[1:]] / totals.sum()
    return replace(coding, present=tuple(present), shares=tuple(shares.tolist()))


def _with_scales(coding: Coding, rows: Rows) -> Coding:
    centres, scales = [], []
    for column in coding.raw(rows.columns[coding.variable]):
        centre = weighted_mean(column, rows.w)
        centred = column - centre
        scale = float(np.sqrt(weighted_mean(np.square(centred, out=centred), rows.w)))
        centres.append(centre)
        # A constant column becomes zeros, not rounding error blown up.
        scales.append(scale if scale > 1e-13 * abs(centre) + 1e-150 else max(abs(centre), 1.0))
    return replace(coding, centres=tuple(centres), scales=tuple(scales))


def learn_coding(term: Term, rows: Rows, variable: Variable, impute: bool) -> Coding:
    return _with_scales(_learn(term, rows, variable, impute), rows)
