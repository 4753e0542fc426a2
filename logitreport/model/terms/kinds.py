"""The kinds of term. Nothing else asks which kind a term is."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, GetPydanticSchema
from pydantic_core import core_schema

from logitreport.data.cells.numbers import number_text
from logitreport.data.rows import Variable
from logitreport.model.expression import (
    Node,
    all_of,
    any_of,
    at_most,
    interpolate,
    larger,
    less,
    logarithm,
    sum_of,
)
from logitreport.model.terms.binning import bin_names
from logitreport.model.terms.classing import Characteristic
from logitreport.model.terms.term import Product, StoredKind, Summands, Term, Transform
from logitreport.spec.terms import KNOTS, Kind, TermKeys
from logitreport.stats.arrays import Bools, Floats, Values, logit
from logitreport.stats.binning import Shape
from logitreport.stats.distribution import Distribution
from logitreport.stats.splines import cube_coefficients, harrell_knots, spline_basis
from logitreport.stats.waves import quantile_knots, waves_of
from logitreport.text import to_translate


@dataclass(frozen=True)
class Plain(Transform):
    """A number as it is, or a factor's levels."""

    kind: Kind = field(default="column", init=False)
    needs_numbers = False
    straight = could_bend = True
    comparison = "step"

    @property
    def name(self) -> str:
        return self.variables[0]

    def levels(self, variable: Variable) -> tuple[str, ...] | None:
        return variable.levels

    def r_call(self, name: str, knots: Sequence[float]) -> str:
        return name


@dataclass(frozen=True)
class Log(Transform):
    kind: Kind = field(default="log", init=False)
    wording = "log(%(name)s)"
    logged = could_bend = True
    comparison = "doubling"
    takes, gives = "above 0", "logarithm"

    def rejects(self, values: Floats) -> Bools:
        return values <= 0

    def columns(self, values: Floats, knots: tuple[float, ...]) -> Iterator[Floats]:
        yield np.log(values)

    def expressions(self, x: Node, knots: tuple[float, ...]) -> Iterator[Node]:
        yield logarithm(x)

    def rejection(self, x: Node) -> Node:
        return at_most(x, 0)

    def r_call(self, name: str, knots: Sequence[float]) -> str:
        return f"log({name})"


@dataclass(frozen=True)
class Logit(Transform):
    """The log-odds of a column of probabilities."""

    kind: StoredKind = field(default="logit", init=False)
    wording = "logit(%(name)s)"
    takes, gives = "strictly between 0 and 1", "log-odds"

    def rejects(self, values: Floats) -> Bools:
        return (values <= 0) | (values >= 1)

    def columns(self, values: Floats, knots: tuple[float, ...]) -> Iterator[Floats]:
        yield logit(values)

    def expressions(self, x: Node, knots: tuple[float, ...]) -> Iterator[Node]:
        yield logarithm(x / sum_of([1, x * -1]))

    def rejection(self, x: Node) -> Node:
        return any_of([at_most(x, 0), at_most(1, x)])

    def r_call(self, name: str, knots: Sequence[float]) -> str:
        return f"qlogis({name})"


@dataclass(frozen=True)
class Bins(Transform):
    """Left-closed groups."""

    kind: Kind = field(default="bins", init=False)
    wording = to_translate("%(name)s (grouped)")
    has_slope = False

    @classmethod
    def written(cls, entry: TermKeys, variables: tuple[str, ...]) -> Self:
        return cls(variables, cuts=tuple(entry.cuts or ()))

    def levels(self, variable: Variable) -> tuple[str, ...]:
        return bin_names(self.cuts)

    def group_of(self, values: Values) -> Values:
        return np.searchsorted(self.cuts, values, side="right")

    def in_group(self, x: Node, group: int, levels: Sequence[str]) -> Node:
        above = [at_most(cut, x) for cut in self.cuts[:group][-1:]]
        return all_of(above + [less(x, cut) for cut in self.cuts[group:][:1]])

    def value_in(self, group: int) -> float:
        return self.cuts[group - 1] if group else float(np.nextafter(self.cuts[0], -np.inf))

    def r_call(self, name: str, knots: Sequence[float]) -> str:
        return f"cut({name}, c(-Inf, {', '.join(map(number_text, self.cuts))}, Inf), right = FALSE)"


@dataclass(frozen=True)
class Woe(Transform):
    """One column: the weight of evidence of the row's bin. Without `cuts`, bins are learned."""

    kind: Kind = field(default="woe", init=False)
    shape: Shape = field(default="auto", compare=False)

    wording = to_translate("%(name)s (weight of evidence)")
    binned = True
    needs_numbers = has_slope = has_odds_ratios = False

    @classmethod
    def written(cls, entry: TermKeys, variables: tuple[str, ...]) -> Self:
        return cls(variables, cuts=tuple(entry.cuts or ()), shape=entry.shape)

    def levels(self, variable: Variable) -> tuple[str, ...] | None:
        return variable.levels

    def characteristic(self, variable: Variable) -> Characteristic:
        return Characteristic(variable, self.cuts, self.shape)

    def r_call(self, name: str, knots: Sequence[float]) -> str:
        return f"woe({name})"


@dataclass(frozen=True)
class Spline(Transform):
    """A natural cubic spline. With fewer than three distinct knots it is a straight line."""

    kind: Kind = field(default="spline", init=False)
    wording = to_translate("%(name)s (spline)")
    learns_knots = True
    readable = has_odds_ratios = False

    @classmethod
    def written(cls, entry: TermKeys, variables: tuple[str, ...]) -> Self:
        return cls(variables, knots=entry.knots or KNOTS)

    def learn_knots(self, seen: Distribution) -> tuple[float, ...]:
        return harrell_knots(seen, self.knots)

    def suffixes(self, knots: Sequence[float]) -> list[str]:
        return [f"[{k}]" for k in range(1, max(len(knots), 2))]

    def code_suffix(self, code: str) -> str:
        return f"[code {code}]"  # its own columns are numbered too

    def columns(self, values: Floats, knots: tuple[float, ...]) -> Iterator[Floats]:
        yield from spline_basis(values, knots)

    def expressions(self, x: Node, knots: tuple[float, ...]) -> Iterator[Node]:
        yield x
        for column in np.eye(max(len(knots) - 2, 0)).tolist():
            cubes = zip(knots, cube_coefficients(column, knots), strict=True)
            yield sum_of(larger(x - knot, 0) ** 3 * own for knot, own in cubes if own)

    def written_out(self, coefficients: list[float], knots: Sequence[float]) -> Summands:
        cubes = zip(knots, cube_coefficients(coefficients[1:], knots), strict=False)
        return [
            ("%(name)s", coefficients[0]),
            *((f"max(%(name)s {'−+'[k < 0]} {abs(k):.10g}, 0)³", own) for k, own in cubes),
        ]

    def r_call(self, name: str, knots: Sequence[float]) -> str:
        places = ", ".join(f"{knot:.8g}" for knot in knots)
        return f"rms::rcs({name}, c({places}))" if len(knots) > 2 else name


@dataclass(frozen=True)
class Square(Product):
    kind: Kind = field(default="square", init=False)
    wording = "%(name)s²"
    curves = True

    @property
    def name(self) -> str:
        return f"{self.variables[0]}^2"

    def parts(self) -> list[Term]:
        return [Plain(self.variables)]

    def factors(self) -> list[Transform]:
        return [Plain(self.variables)] * 2

    def column_name(self, names: Sequence[str]) -> str:
        return self.name

    def r_formula(self, written: Mapping[Term, str]) -> str:
        return f"I({written[Plain(self.variables)]}^2)"


@dataclass(frozen=True)
class Interaction(Product):
    kind: Kind = field(default="interaction", init=False)
    needs_numbers = False
    straight = crosses = True

    @property
    def name(self) -> str:
        return ":".join(self.variables)

    def parts(self) -> list[Term]:
        return [
            Plain(subset) if size == 1 else Interaction(subset)
            for size in range(1, len(self.variables))
            for subset in combinations(self.variables, size)
        ]

    def factors(self) -> list[Transform]:
        return [Plain((name,)) for name in self.variables]

    def r_formula(self, written: Mapping[Term, str]) -> str:
        return ":".join(written[factor] for factor in self.factors())


@dataclass(frozen=True)
class Smooth(Transform):
    """A predictor of the smooth model: a factor's levels, or a number's curve of `knots` waves."""

    kind: StoredKind = field(default="smooth", init=False)

    learns_knots = True
    needs_numbers = readable = has_odds_ratios = False

    @property
    def name(self) -> str:
        return self.variables[0]

    def levels(self, variable: Variable) -> tuple[str, ...] | None:
        return variable.levels

    def learn_knots(self, seen: Distribution) -> tuple[float, ...]:
        return quantile_knots(seen)

    def suffixes(self, knots: Sequence[float]) -> list[str]:
        return [f"[{k + 1}]" for k in range(len(waves_of(tuple(knots), self.knots).table))]

    def code_suffix(self, code: str) -> str:
        return f"[code {code}]"

    def columns(self, values: Floats, knots: tuple[float, ...]) -> Iterator[Floats]:
        return waves_of(knots, self.knots).columns(values)

    def moments(self, values: Floats, w: Floats, knots: tuple[float, ...]) -> tuple[Floats, Floats]:
        return waves_of(knots, self.knots).moments(values, w)

    def expressions(self, x: Node, knots: tuple[float, ...]) -> Iterator[Node]:
        waves = waves_of(knots, self.knots)
        return (interpolate(x, waves.places.tolist(), own) for own in waves.table.tolist())

    def r_call(self, name: str, knots: Sequence[float]) -> str:
        return f"s({name})" if len(knots) > 2 else name


@dataclass(frozen=True)
class SmoothPair(Product):
    """The products of two smooth predictors' gentlest columns. Each of them is still stated alone,
    with the other at its usual value."""

    kind: StoredKind = field(default="smooth_pair", init=False)

    needs_numbers = has_odds_ratios = False
    most_columns = 5

    @property
    def name(self) -> str:
        return ":".join(self.variables)

    def factors(self) -> list[Transform]:
        return [Smooth((name,), knots=self.knots) for name in self.variables]

    def r_formula(self, written: Mapping[Term, str]) -> str:
        return ":".join(written[factor] for factor in self.factors())


CLASSES: dict[StoredKind, type[Term]] = {
    own.kind: own
    for own in (Plain, Log, Logit, Bins, Woe, Spline, Square, Interaction, Smooth, SmoothPair)
}


def written_term(entry: TermKeys, spell: Callable[[str], str] = str) -> Term:
    """`spell` gives a column's name as the table has it."""
    return CLASSES[entry.kind].written(entry, tuple(map(spell, entry.variables)))


def with_parts(terms: Iterable[Term]) -> list[Term]:
    """Each term once, with any missing parts just before the term that needs them."""
    listed = {term.identity: term for term in terms}
    complete = {}
    for term in listed.values():
        for part in (*term.parts(), term):
            complete[part.identity] = listed.get(part.identity, part)
    return list(complete.values())


class _Stored(BaseModel, defer_build=True):
    kind: StoredKind
    variables: tuple[str, ...]
    cuts: tuple[float, ...] = ()
    knots: int = 0


def _read_as(expected: type[Term]) -> GetPydanticSchema:
    def read(value: object) -> Term:
        stored = _Stored.model_validate(value)
        term = CLASSES[stored.kind](stored.variables, stored.cuts, stored.knots)
        if not isinstance(term, expected):
            raise ValueError(f"{term.name} can't stand here")
        return term

    return GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(read))


# For fields that are read back from `model.json`.
StoredTerm = Annotated[Term, _read_as(Term)]
StoredTransform = Annotated[Transform, _read_as(Transform)]
