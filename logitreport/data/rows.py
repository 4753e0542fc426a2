"""The rows that an analysis works on, and what their columns mean."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from logitreport.data.cells.levels import match_level
from logitreport.data.cells.numbers import parse_number
from logitreport.errors import shown, suggestion
from logitreport.stats.arrays import Bools, Floats, Ints, Values
from logitreport.stats.classes import Classes
from logitreport.stats.resample import Fold, Units
from logitreport.stats.uncertainty import Sampling, Strata


def without_codes(values: Values, codes: Sequence[float]) -> Values:
    return np.where(np.isin(values, codes), np.nan, values) if codes else values


@dataclass(frozen=True)
class Variable:
    name: str
    label: str
    levels: tuple[str, ...] | None = None
    reference: str | None = None
    unit: str | None = None
    per: float | None = None
    suffix: str | None = None  # the unit that its cells were written with
    special: tuple[float, ...] = ()  # codes among its numbers
    special_names: tuple[str, ...] = ()  # each with the file's label, if it has one

    def measured(self, values: Values) -> Values:
        """With NaN in place of the codes, which are not amounts."""
        return without_codes(values, self.special)

    def value(self, written: str) -> float:
        """A spec's value as a number or a level's index. ValueError says what is wrong."""
        found = parse_number(written) if self.levels is None else match_level(written, self.levels)
        if found is not None:
            return found
        if self.levels is None:
            raise ValueError(f"{self.name} is numeric, but {shown(written)} is not a number.")
        raise ValueError(
            f"{self.name} has no level {shown(written)}. {suggestion(written, self.levels)}"
        )


@dataclass(frozen=True, eq=False)
class Roles:
    """Columns that go with the rows but are no predictors."""

    sample: Ints | None = None  # indices into `SAMPLES`
    fold: Ints | None = None
    lasso_fold: Ints | None = None
    scores: dict[str, Values] = field(default_factory=dict)  # by the rival's name
    subgroups: dict[str, Values] = field(default_factory=dict)

    def take(self, rows: Ints) -> "Roles":
        labels = (self.sample, self.fold, self.lasso_fold)
        sample, fold, lasso_fold = (None if own is None else own[rows] for own in labels)
        scores, subgroups = (
            {name: values[rows] for name, values in own.items()}
            for own in (self.scores, self.subgroups)
        )
        return Roles(sample, fold, lasso_fold, scores, subgroups)


def is_missing(values: Values) -> Bools:
    return np.isnan(values) if values.dtype.kind == "f" else values < 0


@dataclass(frozen=True, eq=False)
class Imputed:
    """Several completions of a table, as the cells in which they differ."""

    count: int
    gaps: dict[str, Ints]  # the rows that lack each column
    values: dict[str, Values]  # (count, gaps)

    def table(self, columns: dict[str, Values], index: int) -> dict[str, Values]:
        filled = {name: columns[name].copy() for name in self.gaps if name in columns}
        for name, column in filled.items():
            column[self.gaps[name]] = self.values[name][index]
        return columns | filled

    def rows_lacking(self, names: Iterable[str]) -> Ints:
        gaps = (self.gaps[name] for name in names if name in self.gaps)
        return np.unique(np.concatenate([np.empty(0, np.intp), *gaps]))


@dataclass(frozen=True, eq=False)
class Rows:
    """A row of counts appears twice, once for each outcome, under the same number.

    `y` is 1 for events or, with `classes`, the number of the row's class.
    """

    columns: dict[str, Values]
    y: Floats
    w: Floats
    numbers: Ints
    counted: bool = True
    offset: Floats | None = None
    cluster: Ints | None = None
    roles: Roles = field(default_factory=Roles)
    strata: Strata | None = None
    sets: Ints | None = None  # of a matched study
    population_rate: float | None = None  # of events, if rows were drawn by outcome
    imputed: Imputed | None = None  # `columns` then hold its first table
    classes: Classes | None = None

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def sampling(self) -> Sampling:
        return Sampling(self.w, self.counted, self.cluster, self.strata)

    @cached_property
    def scoring(self) -> Sampling:
        """How the rows count in a measure of predictions, which is about their population."""
        rate = self.population_rate
        return self.sampling if rate is None else self.sampling.at_rate(self.y, rate)

    def as_population(self) -> "Rows":
        """Weighted to the population's rate, and to the size that they are then worth."""
        if self.population_rate is None:
            return self
        w = self.scoring.w
        return replace(self, w=w * w.sum() / (w @ self.scoring.weight_each), population_rate=None)

    def each_imputation(self) -> Iterator["Rows"]:
        if self.imputed is None:
            yield self
            return
        for index in range(self.imputed.count):
            yield replace(self, columns=self.imputed.table(self.columns, index), imputed=None)

    @property
    def units(self) -> Units:
        together = self.cluster if self.sets is None else self.sets
        return Units(self.y, self.w, self.counted, together)

    @cached_property
    def total(self) -> float:
        return float(self.w.sum())

    @cached_property
    def events(self) -> float:
        return float(self.w @ self.y)

    @cached_property
    def labels(self) -> Ints:
        return self.y.astype(np.intp)

    @property
    def class_count(self) -> int:
        return len(self.classes) if self.classes else 2

    def by_class(self, w: Floats) -> Floats:
        return np.bincount(self.labels, w, self.class_count).astype(float)

    def crossed(self, groups: Ints, count: int, w: Floats) -> Floats:
        """(count or more, classes): the totals of `w` in each group."""
        cells, width = groups * self.class_count + self.labels, self.class_count
        size = max(count, int(groups.max(initial=0)) + 1) * width
        return np.bincount(cells, w, size).reshape(-1, width).astype(float)

    def rarer(self, totals: Floats) -> Floats:
        """What limits a fit, from totals by class: the rarest or, if classes are in order and so
        share their coefficients, all but the commonest."""
        if self.classes and self.classes.ordered:
            return np.asarray(totals.sum(axis=-1) - totals.max(axis=-1))
        return np.asarray(totals.min(axis=-1))

    @property
    def bic_penalty(self) -> float:
        """A matched study is as large as its cases, as survival's nobs has it."""
        return float(np.log(self.total if self.sets is None else self.events))

    def take(self, rows: Ints) -> "Rows":
        return Rows(
            {name: values[rows] for name, values in self.columns.items()},
            self.y[rows],
            self.w[rows],
            self.numbers[rows],
            self.counted,
            None if self.offset is None else self.offset[rows],
            None if self.cluster is None else self.cluster[rows],
            self.roles.take(rows),
            self.strata and self.strata.take(rows),
            None if self.sets is None else self.sets[rows],
            self.population_rate,
            classes=self.classes,
        )

    def part(self, fold: Fold) -> "Rows":
        return replace(self.take(fold.rows), w=fold.weights)

    def weighted(self, w: Floats) -> "Rows":
        return replace(self, w=w)

    def only(self, names: list[str]) -> "Rows":
        return replace(self, columns={name: self.columns[name] for name in names})

    def level_weights(self, name: str, count: int) -> Floats:
        return np.bincount(self.columns[name] + 1, self.w, minlength=count + 1)[1:].astype(float)
