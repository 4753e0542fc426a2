"""Terms to matrix. Products are taken of centred columns, so large values lose no digits."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import product

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.rows import Rows, Variable
from logitreport.model.terms.coding import Coding, binned_codings, learn_coding, outline_coding
from logitreport.model.terms.kinds import StoredTerm
from logitreport.model.terms.sparse_matrix import sparse_matrix
from logitreport.model.terms.term import Product, Term, Transform
from logitreport.stats.arrays import Floats, Ints, Values, map_threads
from logitreport.stats.borrowed import MOST_COPIED_CELLS, Borrowed
from logitreport.stats.matrix import Matrix, dense, take_columns

INTERCEPT = "(Intercept)"

# A column is a product of factors, each one column of a coding.
Factor = tuple[Term, int]
ColumnParts = tuple[
    tuple[str, str], ...
]  # each factor's term, and its level or number if it has one


@dataclass(frozen=True)
class Encoding:
    terms: tuple[StoredTerm, ...]
    codings: tuple[Coding, ...]

    @classmethod
    def learn(
        cls, terms: Iterable[Term], rows: Rows, variables: Mapping[str, Variable], impute: bool
    ) -> "Encoding":
        terms = tuple(terms)
        binned = binned_codings(terms, rows, variables, impute)
        codings = map_threads(
            lambda t: binned.get(t) or learn_coding(t, rows, variables[t.variables[0]], impute),
            [term for term in terms if isinstance(term, Transform)],
            len(rows) * (len(terms) - len(binned)),
        )
        return cls(terms, tuple(codings))

    @cached_property
    def coding(self) -> dict[Term, Coding]:
        return {coding.term: coding for coding in self.codings}

    @cached_property
    def codings_of(self) -> dict[str, list[Coding]]:
        """By variable."""
        found: dict[str, list[Coding]] = {}
        for coding in self.codings:
            found.setdefault(coding.variable, []).append(coding)
        return found

    @cached_property
    def _places(self) -> dict[Term, int]:
        return {term: place for place, term in enumerate(self.terms)}

    @cached_property
    def terms_on(self) -> dict[tuple[str, ...], list[Term]]:
        """By their variables."""
        found: dict[tuple[str, ...], list[Term]] = {}
        for term in self.terms:
            found.setdefault(term.variables, []).append(term)
        return found

    @cached_property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms for name in term.variables))

    def _parts(self, term: Product) -> list[Coding]:
        return [self.coding[factor] for factor in term.factors()]

    def choices(self, term: Term) -> list[list[Factor]]:
        """For each factor of the term's columns, what it can be."""
        if isinstance(term, Product):
            widths = ((c.term, min(c.own_width, term.most_columns)) for c in self._parts(term))
            return [[(part, k) for k in range(width)] for part, width in widths]
        return [[(term, k) for k in range(len(self.coding[term].names))]]

    @cached_property
    def _factors(self) -> dict[Term, list[tuple[Factor, ...]]]:
        return {term: list(product(*self.choices(term))) for term in self.terms}

    def factors_of(self, term: Term) -> list[tuple[Factor, ...]]:
        """For each of the term's columns, those that are multiplied to make it."""
        return self._factors[term]

    @cached_property
    def blocks(self) -> dict[Term, Ints]:
        ends = np.cumsum([1, *map(len, self._factors.values())])
        return {term: np.arange(ends[k], ends[k + 1]) for k, term in enumerate(self.terms)}

    @cached_property
    def owners(self) -> list[Term | None]:
        return [None, *(term for term, block in self.blocks.items() for _ in block)]

    @cached_property
    def names(self) -> list[str]:
        own = {term: coding.names for term, coding in self.coding.items()}
        return [INTERCEPT] + [
            term.column_name([own[t][k] for t, k in factors])
            for term, columns in self._factors.items()
            for factors in columns
        ]

    def described_columns(self) -> dict[str, ColumnParts]:
        """What each column is, for a report to word."""

        def part(term: Term, k: int) -> tuple[str, str]:
            return term.name, self.coding[term].suffixes[k][1:-1]

        parts = (
            ((term.name, ""),) if term.curves else tuple(part(*factor) for factor in factors)
            for term, columns in self._factors.items()
            for factors in columns
        )
        return dict(zip(self.names, [(), *parts], strict=True))

    def indicator_columns(self, missing_levels: bool = False) -> Ints:
        """The columns that say a value was absent, as against what it was.

        With `missing_levels`, also those of a factor's level for missing values.
        """

        def absent(coding: Coding, k: int) -> bool:
            own = coding.own_width
            level = coding.levels[coding.present[k + 1]] if coding.levels and k < own else None
            return k >= own or (missing_levels and level == MISSING_LEVEL)

        columns = (factors for block in self._factors.values() for factors in block)
        flags = [any(absent(self.coding[term], k) for term, k in factors) for factors in columns]
        return 1 + np.flatnonzero(flags)

    def raw_map(self) -> Floats:
        """The matrix that turns these columns into the columns in the user's own units."""
        columns = [(), *(factors for block in self._factors.values() for factors in block)]

        def key(factors: Iterable[Factor]) -> tuple[tuple[str, int], ...]:
            return tuple(sorted((term.name, k) for term, k in factors))

        position = {key(factors): index for index, factors in enumerate(columns)}
        mapping = np.zeros((len(columns), len(columns)))
        for index, factors in enumerate(columns):
            for varying in product((False, True), repeat=len(factors)):
                pairs = list(zip(factors, varying, strict=True))
                mapping[position[key(factor for factor, on in pairs if on)], index] += math.prod(
                    (self.coding[term].scales if on else self.coding[term].centres)[k]
                    for (term, k), on in pairs
                )
        return mapping

    def term_columns(self, term: Term, data: Mapping[str, Values]) -> Iterator[Floats]:
        """Arrays of one value broadcast against the others."""
        if not isinstance(term, Product):
            yield from self.coding[term].standardised(data[term.variables[0]])
            return
        parts: dict[Term, list[Floats]] = {
            c.term: list(c.standardised(data[c.variable])) for c in dict.fromkeys(self._parts(term))
        }
        for factors in self._factors[term]:
            yield reduce(np.multiply, (parts[part][k] for part, k in factors))

    def matrix(self, data: Mapping[str, Values], rows: int, dtype: type = float) -> Floats:
        x: Floats = np.empty((len(self.owners), rows), dtype)
        x[0] = 1

        def fill(term: Term) -> None:
            for index, column in zip(self.blocks[term], self.term_columns(term, data), strict=True):
                x[index] = column

        map_threads(fill, self.terms, x.size)
        return x.T

    def compact_matrix(self, data: Mapping[str, Values], rows: int) -> Matrix:
        """The same, in whichever form is cheapest."""
        products = (
            pair
            for term in self.terms
            if isinstance(term, Product)
            for pair in zip(self.blocks[term].tolist(), self.term_columns(term, data), strict=True)
        )
        placed = [(coding, self.blocks[coding.term]) for coding in self.codings]
        sparse = sparse_matrix(placed, products, data, (rows, len(self.owners)))
        if sparse is not None:
            return sparse
        is_huge = rows * len(self.owners) > MOST_COPIED_CELLS
        return self._borrowed(data, rows) if is_huge else self.matrix(data, rows)

    def _borrowed(self, data: Mapping[str, Values], rows: int) -> Borrowed:
        """A plain number's raw column is the table's own."""
        raw: list[Values] = [np.broadcast_to(1.0, rows)]
        centres, scales = np.zeros(len(self.owners)), np.ones(len(self.owners))
        for term, block in self.blocks.items():
            if (coding := self.coding.get(term)) is None:
                raw += self.term_columns(term, data)
            else:
                raw += coding.raw(data[coding.variable])
                centres[block], scales[block] = coding.centres, coding.scales
        return Borrowed(raw, centres, scales)

    def restricted(self, terms: Iterable[Term]) -> "Encoding":
        wanted = sorted(
            {term for term in terms if term in self._places}, key=self._places.__getitem__
        )
        return Encoding(tuple(wanted), tuple(self.coding[t] for t in wanted if t in self.coding))

    def columns_of(self, terms: Iterable[Term]) -> Ints:
        return np.sort(
            np.concatenate([np.empty(0, dtype=int), *map(self.blocks.__getitem__, terms)])
        )


def count_columns(terms: Collection[Term], rows: Rows, variables: Mapping[str, Variable]) -> int:
    """How many columns the terms would have, the constant aside, without making any."""

    def outline(term: Transform) -> Coding:
        variable = variables[term.variables[0]]
        incomplete = variable.levels is None and bool(np.isnan(rows.columns[variable.name]).any())
        return outline_coding(term, rows, variable, impute=incomplete)

    codings = tuple(outline(term) for term in terms if isinstance(term, Transform))
    encoding = Encoding(tuple(terms), codings)
    return sum(math.prod(map(len, encoding.choices(term))) for term in terms)


@dataclass(frozen=True, eq=False)
class _Deferred:
    """A matrix that is made on first use, since the smooth model's folds make their own."""

    encoding: Encoding
    rows: Rows

    @cached_property
    def matrix(self) -> Matrix:
        return self.encoding.compact_matrix(self.rows.columns, len(self.rows))


@dataclass(frozen=True, eq=False)
class Design:
    """Rows with their matrix. Rows of no weight stay in, so folds share one matrix."""

    encoding: Encoding
    rows: Rows
    source: Matrix | _Deferred

    @classmethod
    def of(cls, encoding: Encoding, rows: Rows) -> "Design":
        return cls(encoding, rows, _Deferred(encoding, rows))

    @property
    def matrix(self) -> Matrix:
        return self.source.matrix if isinstance(self.source, _Deferred) else self.source

    @property
    def x(self) -> Floats:
        """As an array, which costs a sparse matrix a full column for each level."""
        return dense(self.matrix)

    def restricted(self, terms: Iterable[Term]) -> "Design":
        wanted = set(terms)
        if len(wanted) == len(self.encoding.terms):
            return self
        columns = np.r_[0, self.encoding.columns_of(wanted)]
        return Design(
            self.encoding.restricted(wanted), self.rows, take_columns(self.matrix, columns)
        )

    def relearned(self, rows: Rows, variables: Mapping[str, Variable], impute: bool) -> "Design":
        """For the same rows under other weights."""
        old = self.encoding.codings
        binned = binned_codings(self.encoding.terms, rows, variables, impute)
        new = tuple(
            binned.get(c.term) or c.learned_again(rows, variables[c.variable], impute) for c in old
        )
        if all(before is after for before, after in zip(old, new, strict=True)):
            return replace(self, rows=rows)
        return Design.of(Encoding(self.encoding.terms, new), rows)
