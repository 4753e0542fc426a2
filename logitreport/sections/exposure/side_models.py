"""Models beside the final one, fitted to the same rows in the same way."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np

from logitreport.data.rows import Rows
from logitreport.model.exposure import ExposureRequest
from logitreport.model.fitting import Fitted
from logitreport.model.terms.coding import Coding, learn_coding
from logitreport.model.terms.derived import Groups
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.model.terms.term import Term, Transform
from logitreport.plain import count
from logitreport.sections.model.coefficients import odds
from logitreport.sections.model.statements import Statement, own_terms, statement_contrasts
from logitreport.sections.study.grouping import column_of
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Bools, Floats
from logitreport.stats.fitting.estimates import Estimates, Test


@dataclass(frozen=True)
class Ratio:
    odds_ratio: float = np.nan
    or_low: float = np.nan
    or_high: float = np.nan
    p: float = np.nan
    estimator: str | None = None
    fmi: float = np.nan


@dataclass(frozen=True)
class Tally:
    n: float
    events: float


def total_of(sizes: Collection[Tally]) -> Tally:
    return Tally(sum(own.n for own in sizes), sum(own.events for own in sizes))


def request_of(study: Study) -> ExposureRequest:
    assert study.exposure is not None
    return study.exposure


def exposure_terms(study: Study) -> list[Term]:
    return own_terms(study, request_of(study).name)


def final_covariates(study: Study) -> list[Term]:
    return [term for term in study.fit.final.encoding.terms if not study.concerns(term)]


def tallies(study: Study, groups: Groups, among: Bools | None = None) -> list[Tally]:
    """Of observations in each group, without sampling weights."""
    rows, index = (
        study.dataset.rows,
        groups.group_of(column_of(study.dataset, groups.variables[0])[1]),
    )
    size = rows.sampling.observations if among is None else rows.sampling.observations * among
    totals = (
        np.bincount(index, w, len(groups.all_names)) for w in (size, size * study.is_event(rows))
    )
    return [Tally(count(n), count(events)) for n, events in zip(*totals, strict=True)]


def class_sizes(study: Study, groups: Groups) -> Floats:
    """(groups, classes), of observations."""
    rows, values = study.dataset.rows, column_of(study.dataset, groups.variables[0])[1]
    return rows.crossed(groups.group_of(values), len(groups.all_names), rows.sampling.observations)


def _coding(study: Study, term: Transform, rows: Rows) -> Coding:
    if known := study.fit.trained.full.encoding.coding.get(term):
        return known
    variable = column_of(study.dataset, term.variables[0])[0]
    if isinstance(term, Groups):  # codes and missing values are groups, so nothing is filled in
        return learn_coding(term, rows, replace(variable, special=(), reference=None), False)
    return learn_coding(term, rows, variable, study.fit.procedure.impute)


@dataclass(frozen=True)
class SideModel:
    study: Study
    fitted: Fitted
    estimates: Estimates

    @classmethod
    def of(cls, study: Study, terms: list[Term]) -> "SideModel":
        if set(terms) == set(study.fit.final.encoding.terms):
            return cls(study, study.fit.final, study.fit.estimates)

        def design() -> Design:
            rows = replace(study.train, columns=study.train.roles.subgroups | study.train.columns)
            codings = (_coding(study, term, rows) for term in terms if isinstance(term, Transform))
            return Design.of(Encoding(tuple(terms), tuple(codings)), rows)

        return cls(study, *study.fit.side_fit(tuple(terms), design))

    def as_nominal(self) -> "SideModel":
        design = self.fitted.design
        assert design.rows.classes is not None
        rows = replace(design.rows, classes=replace(design.rows.classes, ordered=False))
        found = self.study.fit.side_fit(
            ("nominal", design.encoding), lambda: replace(design, rows=rows)
        )
        return SideModel(self.study, *found)

    def by_wald(self) -> "SideModel":
        keys = self.study.spec.model.model_copy(update={"intervals": "wald"})
        return replace(self, estimates=self.fitted.estimates(keys))

    def ratios(self, stated: list[Statement]) -> list[Ratio]:
        """Blank for a reference, and for what the rows can't tell."""
        contrasts = statement_contrasts(self.study, self.fitted, stated)
        return [
            Ratio(*odds(own), p=own.p, estimator=self.fitted.estimator, fmi=own.fmi)
            for own in self.estimates.estimates(contrasts)
        ]

    def test(self, columns: Iterable[int], in_focus: bool = False) -> Test:
        """That these of the encoding's columns add nothing, for any class or the one in focus."""
        own = self.fitted.to_raw[np.isin(self.fitted.columns, list(columns))]
        if in_focus and self.study.classes and not self.study.classes.ordered and self.fitted.focus:
            own = own[self.fitted.focus - 1 :: len(self.study.classes) - 1]
        return self.estimates.tests([(own, own[:0])])[0] if len(own) else Test.of(np.nan, 0)

    def value_columns(self, terms: Iterable[Term]) -> list[int]:
        encoding = self.fitted.encoding
        own = np.setdiff1d(encoding.columns_of(terms), encoding.indicator_columns())
        return list(own.tolist())
