"""How one variable becomes columns: what is learned from fitting rows, and replayed on others."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.cells.numbers import number_text
from logitreport.data.rows import Rows, Variable, without_codes
from logitreport.model.terms.binning import Binning
from logitreport.model.terms.classing import learn_binnings
from logitreport.model.terms.kinds import StoredTransform
from logitreport.model.terms.term import Term, Transform
from logitreport.stats.arrays import Bools, Floats, Values, weighted_mean
from logitreport.stats.distribution import Distribution

# Scaled by a spread this many times that of most rows, their differences would be rounding error.
DWARFED = 300


@dataclass(frozen=True)
class Coding:
    """What a `Transform` learned from the fitting rows. Codings that are equal give one model."""

    term: StoredTransform
    levels: tuple[str, ...] | None = None
    present: tuple[int, ...] = ()  # levels in the fitting rows, the reference first
    knots: tuple[float, ...] = ()
    fill: float | None = None
    indicator: bool = False  # of missing values
    special: tuple[float, ...] = ()  # codes, which are filled in as missing values are
    marked: tuple[float, ...] = ()  # the codes in the fitting rows, each with an indicator
    shares: tuple[float, ...] = field(default=(), compare=False)
    centres: tuple[float, ...] = field(default=(), compare=False)
    scales: tuple[float, ...] = field(default=(), compare=False)
    binning: Binning | None = None

    @property
    def variable(self) -> str:
        return self.term.variables[0]

    @property
    def lacks_levels(self) -> bool:
        return self.levels is not None and len(self.present) < len(self.levels)

    @property
    def indicated(self) -> tuple[float, ...]:
        """The value behind each of its last columns, which are indicators; NaN for missing."""
        return () if self.term.binned else (*self.marked, *[np.nan] * self.indicator)

    @property
    def own_width(self) -> int:
        """Its columns less the indicators."""
        return len(self.names) - len(self.indicated)

    @cached_property
    def names(self) -> list[str]:
        return [self.term.name + suffix for suffix in self.suffixes]

    @cached_property
    def suffixes(self) -> list[str]:
        if self.term.binned:
            return [""]
        if self.levels is not None:
            suffixes = [f"[{self.levels[level]}]" for level in self.present[1:]]
        else:
            suffixes = self.term.suffixes(self.knots)
        suffixes += [self.term.code_suffix(number_text(value)) for value in self.marked]
        return suffixes + [f"[{MISSING_LEVEL}]"] * self.indicator

    def filled(self, values: Values) -> Values:
        if self.fill is None:
            return values
        return np.where(np.isnan(without_codes(values, self.special)), self.fill, values)

    def indicators(self, values: Values) -> Iterator[Bools]:
        yield from (np.isnan(values) if np.isnan(v) else values == v for v in self.indicated)

    def groups(self, values: Values) -> Values:
        """Each row's level or bin, or 0 for a number. Rows with an indicator come after those."""
        if self.binning is not None:
            return self.binning.bins(values)
        first = 1 if self.levels is None else len(self.levels)
        groups = np.zeros(len(values), np.intp) if self.levels is None else self.codes(values)
        for group, rows in enumerate(self.indicators(values), first):
            groups[rows] = group
        return groups

    def codes(self, values: Values) -> Values:
        return self.term.group_of(self.filled(values))

    @cached_property
    def level_table(self) -> Floats:
        """A factor's own columns at each level, and in the last row at none.

        Levels that the fitting rows lack get the average effect.
        """
        table = np.tile(np.array(self.shares, dtype=float), (len(self.levels or ()) + 1, 1))
        table[list(self.present)] = np.eye(len(self.present))[:, 1:]
        return table

    @property
    def is_factor(self) -> bool:
        return self.levels is not None and self.binning is None

    def raw(self, values: Values) -> Iterator[Floats]:
        if self.binning is not None:
            yield self.binning.lookup(values, self.binning.woe)
        elif self.levels is not None:
            codes = self.codes(values)
            yield from (column[codes] for column in self.level_table.T)
        else:
            yield from self.term.columns(self.filled(values), self.knots)
        yield from self.indicator_columns(values)

    def indicator_columns(self, values: Values) -> Iterator[Floats]:
        return (rows * 1.0 for rows in self.indicators(values))

    def standardised(self, values: Values) -> Iterator[Floats]:
        for column, centre, scale in zip(self.raw(values), self.centres, self.scales, strict=True):
            column = column - centre
            column /= scale
            yield column

    def learned_again(self, rows: Rows, variable: Variable, impute: bool) -> "Coding":
        """For other weights on the rows that this was learned from; itself if nothing changes."""
        if self.term.binned:
            return learn_coding(self.term, rows, variable, impute)
        if self.levels is None and not self.indicated and not self.term.learns_knots:
            return self
        if (
            variable.levels is not None
            and not self.lacks_levels
            and np.bincount(rows.columns[self.variable], rows.w).all()
        ):
            return self
        fresh = outline_coding(self.term, rows, variable, impute)
        return self if fresh == self and not self.lacks_levels else _with_scales(fresh, rows)


def outline_coding(term: Transform, rows: Rows, variable: Variable, impute: bool) -> Coding:
    """Which columns the term has, without the scales that a pass over each of them gives."""
    values = rows.columns[variable.name]
    coding = Coding(term, term.levels(variable))
    if variable.levels is None and (impute or variable.special):
        coding = replace(
            coding,
            fill=1.0,
            indicator=bool(np.isnan(values) @ rows.w > 0),
            special=variable.special,
            marked=tuple(code for code in variable.special if (values == code) @ rows.w > 0),
        )
    needs_median = coding.fill is not None and not term.binned
    if variable.levels is None and (needs_median or term.learns_knots):
        seen = Distribution(variable.measured(values), rows.w)
        if seen.total:
            fill = float(seen.quantile([0.5])[0]) if needs_median else None
            coding = replace(coding, fill=fill, knots=term.learn_knots(seen))
    if coding.levels is None:
        return coding
    totals = np.bincount(coding.codes(values) + 1, rows.w, minlength=len(coding.levels) + 1)[1:]
    present = np.flatnonzero(totals).tolist()
    if variable.reference is not None:
        reference = term.group_of(np.array([variable.value(variable.reference)]))[0]
        present.sort(key=lambda level: level != reference)
    shares = totals[present[1:]] / totals.sum()
    return replace(coding, present=tuple(present), shares=tuple(shares.tolist()))


def _bulk(column: Floats) -> tuple[float, float] | None:
    """The median, and the median distance of other values from it, in a glance at the rows."""
    glance = np.sort(column[:: len(column) // 500 + 1])
    middle = glance[len(glance) // 2]
    distances = np.sort(abs(glance[glance != middle] - middle))
    return (float(middle), float(distances[len(distances) // 2])) if len(distances) > 2 else None


def _own_moments(coding: Coding, rows: Rows) -> tuple[Floats, Floats] | None:
    """The means and variances of its columns but the indicators, if none need be made for them."""
    values = rows.columns[coding.variable]
    if not coding.is_factor:
        return coding.term.moments(coding.filled(values), rows.w, coding.knots)
    shares, known = np.array(coding.shares), weighted_mean(coding.codes(values) >= 0, rows.w)
    return shares, shares * (1 - shares) * known


def _with_scales(coding: Coding, rows: Rows) -> Coding:
    values = rows.columns[coding.variable]
    found: list[tuple[float, float]] = []
    if (known := _own_moments(coding, rows)) is not None:
        found += zip(known[0].tolist(), np.sqrt(np.maximum(known[1], 0)).tolist(), strict=True)
    for column in coding.raw(values) if known is None else coding.indicator_columns(values):
        centre = weighted_mean(column, rows.w)
        centred = column - centre
        scale = float(np.sqrt(weighted_mean(np.square(centred, out=centred), rows.w)))
        if (bulk := _bulk(column)) and scale > DWARFED * bulk[1]:
            centre, scale = bulk
        found.append((centre, scale))
    return _scaled(coding, found)


def _scaled(coding: Coding, found: list[tuple[float, float]]) -> Coding:
    # A constant column becomes zeros, not rounding error blown up.
    scales = (own if own > 1e-13 * abs(c) + 1e-150 else max(abs(c), 1.0) for c, own in found)
    return replace(coding, centres=tuple(c for c, _ in found), scales=tuple(scales))


def learn_coding(term: Transform, rows: Rows, variable: Variable, impute: bool) -> Coding:
    if term.binned:
        return binned_codings([term], rows, {variable.name: variable}, impute)[term]
    return _with_scales(outline_coding(term, rows, variable, impute), rows)


def binned_codings(
    terms: Iterable[Term], rows: Rows, variables: Mapping[str, Variable], impute: bool
) -> dict[Term, Coding]:
    """Those of the terms that have bins, which are far faster to learn together."""
    transforms = (term for term in terms if isinstance(term, Transform))
    wanted = {t: own for t in transforms if (own := t.characteristic(variables[t.variables[0]]))}
    learned = learn_binnings(list(wanted.values()), rows) if wanted else []
    return {
        term: _scaled(
            replace(outline_coding(term, rows, own.variable, impute), binning=binning), [(mean, sd)]
        )
        for (term, own), (binning, mean, sd) in zip(wanted.items(), learned, strict=True)
    }
