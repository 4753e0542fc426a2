"""The selection methods, run on one design."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from logitreport.data.split import has_both_outcomes, make_folds, random_stream
from logitreport.model.terms.encoding import Design
from logitreport.model.terms.term import Product, Term
from logitreport.spec.analysis_keys import METHODS, Criterion, LassoKeys, Method
from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.matrix import largest_values, times
from logitreport.stats.resample import Fold
from logitreport.stats.selection.lasso import LassoPath, cross_validated_lasso
from logitreport.stats.selection.stepwise import Candidates, Step, Terms, stepwise
from logitreport.stats.selection.subset import Subset, SubsetSearch


@dataclass(frozen=True)
class Lasso:
    path: LassoPath
    chosen: int
    centres: Floats  # of the columns that it penalised, in the user's units
    scales: Floats


@dataclass(frozen=True)
class Choice:
    terms: list[Term]
    criterion: float = np.nan
    steps: list[Step] = field(default_factory=list)
    subset: Subset | None = None
    lasso: Lasso | None = None


def is_wide(design: Design) -> bool:
    """Whether columns outnumber observations, so that the full model can't be fitted."""
    return len(design.encoding.owners) > round(design.rows.total)


class Selector:
    def __init__(
        self,
        design: Design,
        likelihood: Likelihood,
        keep: Collection[Term],
        lasso: LassoKeys,
        seed: int,
    ) -> None:
        self._whole = likelihood
        self.design, self._keep, self._lasso, self._seed = design, keep, lasso, seed
        self._choices: dict[Method, Choice] = {}

    @cached_property
    def _dependence(self) -> tuple[Ints, set[Term]]:
        """The columns that selection sees, and the terms that share some of them.

        A term that others wholly determine is out, as is a column that its own term or parts
        determine. Any other term keeps all its columns, since it may be chosen without the rest.
        """
        x, encoding = self.design.matrix, self.design.encoding
        if is_wide(self.design):
            return np.flatnonzero(largest_values(x) > 1e-6), set()
        basis = self._whole.independent_columns()
        usable, entangled = np.union1d([0], basis.kept).tolist(), set[Term]()
        present = {encoding.owners[column] for column in usable}
        for column in np.setdiff1d(np.arange(x.shape[1]), basis.kept).tolist():
            term = encoding.owners[column]
            sources = {owner for k in basis.sources(column) if (owner := encoding.owners[k])}
            own = {part.identity for part in (term, *term.parts())} if term else set()
            if term in present and term and any(s.identity not in own for s in sources):
                usable.append(column)
                entangled |= {term, *sources}
        return np.sort(usable), entangled

    @property
    def usable(self) -> Ints:
        return self._dependence[0]

    @cached_property
    def _parameters(self) -> Ints:
        return self._whole.parameters_of(self.usable)

    @cached_property
    def _blocks(self) -> dict[Term, Ints]:
        """Where each term's parameters stand among those that selection sees."""
        columns, blocks = self._whole.column_of[self._parameters], self.design.encoding.blocks
        found = {term: np.flatnonzero(np.isin(columns, block)) for term, block in blocks.items()}
        return {term: block for term, block in found.items() if len(block)}

    @cached_property
    def terms(self) -> list[Term]:
        """The terms that have a column of their own, in the order that searches number them."""
        return list(self._blocks)

    def numbered(self, terms: Collection[Term]) -> Terms:
        wanted = {term.identity for term in terms}
        return frozenset(k for k, term in enumerate(self.terms) if term.identity in wanted)

    def named(self, numbers: Terms) -> list[Term]:
        return [self.terms[number] for number in sorted(numbers)]

    @cached_property
    def candidates(self) -> Candidates:
        parts = [
            self.numbered(term.parts()) if term.parts() else frozenset() for term in self.terms
        ]
        likelihood = self._whole.keeping(self._parameters)
        return Candidates(
            likelihood,
            list(self._blocks.values()),
            parts,
            self.numbered(self._keep),
            self.numbered(self._dependence[1]),
        )

    @cached_property
    def subsets(self) -> SubsetSearch:
        return SubsetSearch(self.candidates)

    def penalty(self, criterion: Criterion) -> float:
        return 2.0 if criterion == "aic" else self.design.rows.bic_penalty

    def choose(self, method: Method) -> Choice:
        if method not in self._choices:
            self._choices[method] = self._choose(method)
        return self._choices[method]

    def step_from(self, start: Collection[Term], criterion: Criterion) -> Choice:
        steps = stepwise(self.candidates, self.numbered(start), self.penalty(criterion))
        return Choice(self.named(steps[-1].terms), steps[-1].criterion, steps)

    def _choose(self, method: Method) -> Choice:
        search, criterion = METHODS[method]
        if search == "lasso":
            return self._cross_validate_lasso() if self.terms else Choice([])
        if search != "best_subset":
            return self.step_from([] if search == "forward" else self.terms, criterion)
        best = self.subsets.best(self.penalty(criterion))
        return Choice(self.named(best.terms), best.criterion, subset=best)

    def _lasso_folds(self) -> list[Fold]:
        """Those that leave both outcomes to fit. A draw may hold too few clusters to divide."""
        rows = self.design.rows
        given = rows.roles.lasso_fold
        for units, labels in ((rows, given), (replace(rows, cluster=None), None)):
            folds = make_folds(units, self._lasso.folds, labels, random_stream(self._seed, "lasso"))
            folds = [
                f for f in folds if has_both_outcomes(rows.weighted(f.fitting_weights(rows.w)))
            ]
            if len(folds) > 1:
                break
        return folds

    def _cross_validate_lasso(self) -> Choice:
        encoding = self.design.encoding
        # The penalty falls on the user's own columns, which differ from ours for products.
        mapping = encoding.raw_map()[:, self.usable]
        centres = mapping[0].copy()
        mapping[0, 1:] = 0
        scales = np.linalg.norm(mapping, axis=0)
        likelihood = self._whole.keeping(self._parameters)
        if any(isinstance(term, Product) for term in self.terms):
            likelihood = replace(likelihood, x=times(self.design.matrix, (mapping / scales).T).T)
        path = cross_validated_lasso(likelihood, self._lasso_folds(), self._lasso.measure)
        chosen = path.best if self._lasso.rule == "min" else path.within_one_se
        beta = path.beta[chosen]
        terms = [term for term, block in self._blocks.items() if beta[block].any()]
        terms += self._keep
        terms += [part for term in terms for part in term.parts()]
        return Choice(self.named(self.numbered(terms)), lasso=Lasso(path, chosen, centres, scales))
