"""Rows in, model out. Everything learned from data happens here, so validation can repeat it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Generic

import numpy as np

from logitreport.data.rows import Rows, Variable, without_codes
from logitreport.model.family import AnyFit, Family
from logitreport.model.imputation.imputer import Imputer
from logitreport.model.imputation.pooling import stacked
from logitreport.model.selection import Choice, Selector
from logitreport.model.terms.coding import Coding
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.model.terms.kinds import Square
from logitreport.model.terms.term import Term
from logitreport.spec.analysis_keys import SelectionKeys


@dataclass(frozen=True)
class Refinement:
    candidates: list[Term]
    choice: Choice


@dataclass(frozen=True)
class Trained(Generic[AnyFit]):
    rows: Rows  # as they were given, before any imputation
    full: Design
    selected: list[Term]
    final: AnyFit
    selector: Selector | None = None
    refinement: Refinement | None = None


def with_aliased_parts(design: Design, terms: Collection[Term]) -> Design:
    """The design of these terms, with any part that selection never saw because it is aliased."""
    wanted = {part.identity for term in terms for part in (term, *term.parts())}
    return design.restricted(term for term in design.encoding.terms if term.identity in wanted)


@dataclass(frozen=True)
class Procedure(Generic[AnyFit]):
    terms: list[Term]
    variables: dict[str, Variable]
    family: Family[AnyFit]
    impute: bool
    selection: SelectionKeys
    keep: list[Term]
    seed: int
    imputer: Imputer | None = None

    def design(self, terms: Collection[Term], rows: Rows) -> Design:
        return Design.of(Encoding.learn(terms, rows, self.variables, self.impute), rows)

    def selector(self, design: Design) -> Selector:
        design = stacked(design)
        likelihood = self.family.likelihood(design)
        return Selector(design, likelihood, self.keep, self.selection.lasso, self.seed)

    def train(self, rows: Rows, like: Trained[AnyFit] | None = None) -> Trained[AnyFit]:
        """`like` was trained on these rows under other weights, and lends its matrix."""
        if self.imputer is not None:  # afresh, since `like` was imputed from held-out outcomes
            full = self.design(self.terms, self.imputer.complete(rows, resampled=like is not None))
        elif like is None:
            full = self.design(self.terms, rows)
        else:
            full = like.full.relearned(rows, self.variables, self.impute)
        use = self.selection.use
        searched = use != "full" or (like is None and self.selection.methods)
        selector = self.selector(full) if searched else None
        selected = self.terms if selector is None or use == "full" else selector.choose(use).terms
        design, refinement = full if use == "full" else with_aliased_parts(full, selected), None
        if self.selection.refine:
            design, refinement = self._refine(design)
        final = self.family.fit(design, like.final if like else None)
        return Trained(rows, full, selected, final, selector, refinement)

    def _refine(self, design: Design) -> tuple[Design, Refinement]:
        encoding, rows = design.encoding, design.rows
        terms: list[Term] = []
        for term in encoding.terms:
            terms.append(term)
            square = Square(term.variables)
            coding = encoding.coding.get(term)
            numeric = term.straight and coding is not None and coding.levels is None
            if (
                numeric
                and square not in encoding.terms
                and takes_many_values(rows, encoding.coding[term])
            ):
                terms.append(square)
        wider = Design.of(Encoding(tuple(terms), encoding.codings), rows)
        selector = self.selector(wider)
        choice = selector.step_from(encoding.terms, self.selection.refined_by)
        return with_aliased_parts(wider, choice.terms), Refinement(selector.terms, choice)


def takes_many_values(rows: Rows, coding: Coding) -> bool:
    """More than two, so that a square is a new column."""
    values = without_codes(rows.columns[coding.variable], coding.special)
    return bool(((values > np.nanmin(values)) & (values < np.nanmax(values))).any())
