"""What every kind of term must say about itself. `kinds` has the classes that say it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Self

import numpy as np

from logitreport.data.rows import Variable
from logitreport.model.expression import Node, one_of
from logitreport.model.terms.classing import Characteristic
from logitreport.spec.base import name_key
from logitreport.spec.terms import Kind, TermKeys
from logitreport.stats.arrays import Bools, Floats, Values
from logitreport.stats.distribution import Distribution

StoredKind = Literal[Kind, "logit", "smooth", "smooth_pair"]  # no spec writes the last three
Comparison = Literal["step", "doubling", "between"]
Summands = list[tuple[str, float]]  # a formula of `%(name)s`, and its coefficient


@dataclass(frozen=True)
class Term(ABC):
    """Its fields are those that `model.json` stores for every kind."""

    kind: StoredKind = field(init=False)
    variables: tuple[str, ...]
    cuts: tuple[float, ...] = ()
    knots: int = 0

    wording: ClassVar[str] = "%(name)s"  # its name in a report, around its variables' labels
    needs_numbers: ClassVar[bool] = True
    has_slope: ClassVar[bool] = True
    straight: ClassVar[bool] = False  # its slope is the same at every value
    crosses: ClassVar[bool] = False  # each variable's effect depends on the others
    curves: ClassVar[bool] = False  # it adds a bend to another term
    readable: ClassVar[bool] = True  # each coefficient means something by itself
    has_odds_ratios: ClassVar[bool] = True
    comparison: ClassVar[Comparison] = "between"  # how its effect is stated, if it stands alone

    @classmethod
    def written(cls, entry: TermKeys, variables: tuple[str, ...]) -> Self:
        return cls(variables)

    @property
    def name(self) -> str:
        return f"{self.kind}({self.variables[0]})"

    @property
    def identity(self) -> tuple[StoredKind, frozenset[str]]:
        return self.kind, frozenset(map(name_key, self.variables))

    def parts(self) -> list["Term"]:
        """The terms that it needs beside it."""
        return []

    def column_name(self, names: Sequence[str]) -> str:
        """From the names of the columns that are multiplied, if there are several."""
        return ":".join(names)

    @abstractmethod
    def r_formula(self, written: Mapping["Term", str]) -> str:
        """`written` has the formula of each term before it that isn't a product."""


@dataclass(frozen=True)
class Transform(Term):
    """A term of one variable, whose columns a `Coding` learns and replays."""

    learns_knots: ClassVar[bool] = False
    binned: ClassVar[bool] = False  # its one column comes from a `Binning`
    logged: ClassVar[bool] = False  # it works in ratios
    takes: ClassVar[str] = ""  # the numbers that it doesn't reject, as in "above 0"
    gives: ClassVar[str] = ""  # what the others lack, as in "logarithm"
    could_bend: ClassVar[bool] = False  # its one column's square tests for a missing curve

    def levels(self, variable: Variable) -> tuple[str, ...] | None:
        """The groups into which it puts the rows, if it does."""
        return None

    def group_of(self, values: Values) -> Values:
        return values.astype(np.intp)

    def value_in(self, group: int) -> float:
        """A value of the variable that falls in this group."""
        return group

    def learn_knots(self, seen: Distribution) -> tuple[float, ...]:
        return ()

    def characteristic(self, variable: Variable) -> Characteristic | None:
        """How its bins are to be learned, if it is `binned`."""
        return None

    def suffixes(self, knots: Sequence[float]) -> list[str]:
        """One for each column that it makes of a number, to follow its name."""
        return [""]

    def code_suffix(self, code: str) -> str:
        return f"[{code}]"

    def columns(self, values: Floats, knots: tuple[float, ...]) -> Iterator[Floats]:
        yield values

    def moments(
        self, values: Floats, w: Floats, knots: tuple[float, ...]
    ) -> tuple[Floats, Floats] | None:
        """The means and variances of its `columns`, if it can tell them without making any."""
        return None

    def expressions(self, x: Node, knots: tuple[float, ...]) -> Iterator[Node]:
        """Its `columns`, for other languages."""
        yield x

    def in_group(self, x: Node, group: int, levels: Sequence[str]) -> Node:
        """Whether `group_of` gives this group, for other languages."""
        return one_of(x, [levels[group]])

    def rejection(self, x: Node) -> Node | None:
        """Whether it `rejects` the number, for other languages."""
        return None

    def written_out(self, coefficients: list[float], knots: Sequence[float]) -> Summands | None:
        """The same sum in terms that can be worked by hand, if its own columns can't be."""
        return None

    def rejects(self, values: Floats) -> Bools:
        return np.zeros(len(values), dtype=bool)

    @abstractmethod
    def r_call(self, name: str, knots: Sequence[float]) -> str:
        """The same columns in R, of the expression `name`."""

    def r_formula(self, written: Mapping[Term, str]) -> str:
        return written[self]


@dataclass(frozen=True)
class Product(Term):
    """A term whose columns are products of those of other terms."""

    readable = False
    most_columns: ClassVar[int] = 10**6  # that it takes from each factor

    @abstractmethod
    def factors(self) -> list[Transform]: ...
