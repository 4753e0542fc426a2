"""The `Family` that fits each imputed table, and the stacked table on which terms are selected."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np

from logitreport.model.fitting import Estimator, Fitted, Unmatched, fit_design, in_population
from logitreport.model.imputation.filler import Filler
from logitreport.model.terms.encoding import Design
from logitreport.spec.analysis_keys import ModelKeys
from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.fitting.estimates import Estimates
from logitreport.stats.fitting.pooled import OneFit, Pooled
from logitreport.stats.fitting.rank import Basis

FILLER_TABLES = 5
MOST_STACKED_CELLS = 20_000_000
WALD = ModelKeys.model_construct(intervals="wald")


def _gap_rows(design: Design) -> Ints:
    imputed = design.rows.imputed
    return imputed.rows_lacking(design.encoding.variables) if imputed else np.empty(0, np.intp)


def each_design(design: Design) -> Iterator[Design]:
    """Only the cells that differ between the tables are encoded again."""
    encoding, imputed = design.encoding, design.rows.imputed
    lacking = {
        term: imputed.rows_lacking(term.variables)
        for term in encoding.terms
        if imputed and not imputed.gaps.keys().isdisjoint(term.variables)
    }
    for index, rows in enumerate(design.rows.each_imputation()):
        if not index or not lacking:  # the design's own table
            yield replace(design, rows=rows)
            continue
        if not isinstance(design.matrix, np.ndarray):
            yield Design.of(encoding, rows)
            continue
        x = design.matrix.copy(order="K")
        for term, gaps in lacking.items():
            made = encoding.term_columns(term, {n: rows.columns[n][gaps] for n in term.variables})
            for place, column in zip(encoding.blocks[term], made, strict=True):
                x[gaps, place] = column
        yield Design(encoding, rows, x)


def stacked(design: Design) -> Design:
    """Each incomplete row once for each imputation, with a share of its weight."""
    rows, gaps = design.rows, _gap_rows(design)
    if rows.imputed is None or not len(gaps):
        return design
    count = min(
        rows.imputed.count, max(MOST_STACKED_CELLS // (len(gaps) * design.matrix.shape[1]), 1)
    )
    whole = np.setdiff1d(np.arange(len(rows)), gaps)
    index = np.r_[whole, np.tile(gaps, count)]
    columns = [design.x.T.take(whole, axis=1)]
    columns += [own.x.T.take(gaps, axis=1) for own in islice(each_design(design), count)]
    shares = np.r_[np.ones(len(whole)), np.full(count * len(gaps), 1 / count)]
    # As a cluster, a row's copies stay in one fold of the lasso.
    cluster = index if rows.cluster is None else rows.cluster[index]
    copies = replace(rows.only([]).take(index), w=rows.w[index] * shares, cluster=cluster)
    return Design(design.encoding, copies, np.hstack(columns).T)


@dataclass(frozen=True)
class _Member:
    """What is kept of the fit to one table."""

    fit: OneFit
    beta: Floats  # for probabilities
    basis: Basis
    estimator: str
    deviance: float
    converged: bool

    @classmethod
    def of(cls, fitted: Fitted) -> "_Member":
        own = fitted.inference(WALD)
        limit = fitted.separation if fitted.estimator == "ml" else None
        return cls(
            OneFit(own.beta, own.covariance, limit),
            fitted.beta,
            fitted.basis,
            fitted.estimator,
            fitted.deviance,
            fitted.converged,
        )


@dataclass(frozen=True, eq=False)
class PooledFit(Fitted):
    """`beta` is the mean of the members'. The design and the inner fits are the first table's."""

    members: list[_Member] = field(default_factory=list)

    @property
    def coefficients(self) -> Floats:
        return np.asarray(np.mean([own.fit.beta for own in self.members], axis=0))

    @cached_property
    def ml_deviance(self) -> float:
        if self.estimator == "ml":
            return self.deviance
        fits = (fit_design(own, "ml", self.inner, self.basis) for own in each_design(self.design))
        return float(np.mean([own.ml_deviance for own in fits]))

    @property
    def deviance(self) -> float:
        return float(np.mean([own.deviance for own in self.members]))

    @property
    def converged(self) -> bool:
        return all(own.converged for own in self.members)

    def estimates(self, keys: ModelKeys) -> Estimates:
        first = self.inference(keys)
        complete_df = min(first.df, max(self.design.rows.total - self.parameters, 1))
        return Pooled([own.fit for own in self.members], first, complete_df)

    def each(self) -> Iterator[Fitted]:
        for design, own in zip(each_design(self.design), self.members, strict=True):
            yield replace(self, design=design, beta=own.beta)


def _fit_each(
    design: Design, estimator: Estimator, near: Fitted | None, basis: Basis | None
) -> tuple[Fitted, list[_Member]]:
    first = fit_design(design, estimator, near, basis)
    members = [_Member.of(in_population(first))]
    if not len(_gap_rows(design)):
        return first, members * (design.rows.imputed.count if design.rows.imputed else 1)
    others = (
        fit_design(own, estimator, first, basis) for own in islice(each_design(design), 1, None)
    )
    return first, members + [_Member.of(in_population(own)) for own in others]


@dataclass(frozen=True)
class Pooling(Unmatched):
    def fit(self, design: Design, near: Fitted | None = None) -> Fitted:
        tables = FILLER_TABLES if len(_gap_rows(design)) else 1
        filler = Filler.learn(islice(each_design(design), tables))
        if design.rows.imputed is None or (near and design.rows.imputed.count == 1):
            return replace(super().fit(design, near), filler=filler)
        first, members = _fit_each(design, self.estimator, near, None)
        kinds = {(own.estimator, own.basis.kept.tobytes()) for own in members}
        if len(kinds) > 1:  # all need the same columns, and the penalty if any one does
            penalised = any(own.estimator == "firth" for own in members)
            narrowest = min((own.basis for own in members), key=lambda basis: len(basis.kept))
            estimator: Estimator = "firth" if penalised else self.estimator
            first, members = _fit_each(design, estimator, None, narrowest)
        beta, shift = np.mean([own.beta for own in members], axis=0), in_population(first).shift
        parts = first.basis, first.unpenalised, first.fit
        return PooledFit(design, *parts, beta, first, shift, filler, members=members)
