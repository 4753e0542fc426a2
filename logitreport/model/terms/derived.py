"""Terms that an analysis makes for its own side models. No spec names them, and none is saved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.cells.numbers import number_text
from logitreport.data.rows import Variable, without_codes
from logitreport.model.terms.binning import bin_names
from logitreport.model.terms.kinds import Interaction, Plain
from logitreport.model.terms.term import Product, Term, Transform
from logitreport.stats.arrays import Floats, Values


@dataclass(frozen=True)
class Groups(Plain):
    """A factor's levels, or a number between `cuts`. Its codes and missing values come last."""

    names: tuple[str, ...] = ()  # of the groups of known values
    special: tuple[float, ...] = ()
    special_names: tuple[str, ...] = ()
    of_levels: bool = False

    @classmethod
    def of_factor(cls, variable: Variable, filled: bool) -> "Groups":
        """If `filled`, a last level called missing stands for the rows that lack one."""
        levels = variable.levels or ()
        known = levels[:-1] if filled and levels[-1:] == (MISSING_LEVEL,) else levels
        return cls((variable.name,), names=known, of_levels=True)

    @classmethod
    def at_cuts(cls, variable: Variable, cuts: Sequence[float]) -> "Groups":
        own = (variable.name,), tuple(cuts), 0, bin_names(cuts)
        return cls(*own, variable.special, variable.special_names)

    @classmethod
    def of_values(cls, variable: Variable, values: Sequence[float]) -> "Groups":
        own = (variable.name,), tuple(values[1:]), 0, tuple(map(number_text, values))
        return cls(*own, variable.special, variable.special_names)

    @property
    def name(self) -> str:
        return f"groups({self.variables[0]})"

    @property
    def is_cut(self) -> bool:
        """Whether each group holds a range of numbers."""
        return bool(self.cuts) and self.names[-1] == bin_names(self.cuts)[-1]

    @property
    def all_names(self) -> tuple[str, ...]:
        return (*self.names, *self.special_names, MISSING_LEVEL)

    def levels(self, variable: Variable) -> tuple[str, ...]:
        return self.all_names

    def group_of(self, values: Values) -> Values:
        if self.of_levels:
            return np.where(values < 0, len(self.names), values).astype(np.intp)
        absent = len(self.names) + np.searchsorted(self.special, values)  # NaN sorts last
        known = np.searchsorted(self.cuts, values, side="right")
        return np.where(np.isnan(without_codes(values, self.special)), absent, known)

    def value_in(self, group: int) -> float:
        if self.of_levels:
            return group
        if group >= len(self.names):
            return (*self.special, np.nan)[group - len(self.names)]
        edges = self.cuts or (0.0,)
        value = edges[group - 1] if group else float(np.nextafter(edges[0], -np.inf))
        return float(np.nextafter(value, np.inf)) if value in self.special else value


@dataclass(frozen=True)
class Scores(Plain):
    """A number for each group, as in a test for trend."""

    groups: Groups | None = None
    scores: tuple[float, ...] = ()

    @property
    def name(self) -> str:
        return f"trend({self.variables[0]})"

    def levels(self, variable: Variable) -> None:
        return None

    def columns(self, values: Floats, knots: tuple[float, ...]) -> Iterator[Floats]:
        assert self.groups is not None
        yield np.array(self.scores)[self.groups.group_of(values)]


@dataclass(frozen=True)
class Within(Interaction):
    """Any term of one variable, crossed with the groups of another."""

    crossed: tuple[Transform, ...] = ()

    @classmethod
    def of(cls, term: Term, groups: Groups) -> "Within":
        own = term.factors() if isinstance(term, Product) else [cast(Transform, term)]
        return cls((*term.variables, *groups.variables), crossed=(*own, groups))

    @property
    def name(self) -> str:
        return ":".join(factor.name for factor in self.crossed)

    def parts(self) -> list[Term]:
        return list(self.crossed)

    def factors(self) -> list[Transform]:
        return list(self.crossed)
