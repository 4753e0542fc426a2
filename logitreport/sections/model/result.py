"""The final model: its coefficients, its fit and a test for each term."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from logitreport.errors import Finding
from logitreport.model.fitting import EstimatorUsed, Fitted
from logitreport.model.terms.encoding import ColumnParts
from logitreport.model.terms.kinds import Square
from logitreport.model.terms.term import Term
from logitreport.plain import PAGE_ONLY, count
from logitreport.sections.model.coefficients import Coefficient, coefficient_table
from logitreport.sections.model.equation import Summand, by_hand
from logitreport.sections.model.sparse_data import sparse_data_findings
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats
from logitreport.stats.fitting.estimates import Estimate, Intervals, Test, Tests
from logitreport.stats.fitting.newton import fit_empty


@dataclass(frozen=True)
class PseudoR2:
    mcfadden: float
    cox_snell: float
    nagelkerke: float


@dataclass(frozen=True)
class ClassModel:
    coefficients: dict[str, Coefficient]


@dataclass(frozen=True)
class FinalModel:
    kind: Literal["binary", "nominal", "ordinal"]
    estimator: EstimatorUsed | Literal["conditional"]
    penalised: bool  # by Firth's penalty
    converged: bool
    intervals: Intervals
    level: float
    tests: Tests
    df: float  # of t, for clusters and sampling weights
    clusters: int | None  # in the training rows, as are the next two
    strata: int | None
    sets: int | None
    imputations: int | None
    population_rate: float | None
    terms: list[str]
    n: float
    parameters: float  # a smooth model's effective ones
    deviance: float
    null_deviance: float
    aic: float
    bic: float
    pseudo_r2: PseudoR2
    lr_test: Test
    term_tests: dict[str, Test]
    coefficients: dict[str, Coefficient]
    classes: dict[str, ClassModel]  # a nominal model's coefficients again, by class
    cutpoints: dict[str, Estimate]
    equation: dict[str, float]  # what predictions use: under Firth, with the intercept refitted
    knots: dict[str, tuple[float, ...]]
    fills: dict[str, float]
    term_parts: dict[str, Term] = field(metadata=PAGE_ONLY)
    columns: dict[str, ColumnParts] = field(metadata=PAGE_ONLY)  # of every candidate
    by_hand: dict[str, list[Summand]] = field(metadata=PAGE_ONLY)


def _term_hypotheses(fitted: Fitted) -> list[tuple[Floats, Floats]]:
    """Type II: each term is tested without the interactions that contain it."""
    blocks = fitted.value_blocks()

    def contrasts(terms: list[Term]) -> Floats:
        return fitted.to_raw[[column for term in terms for column in blocks[term]]]

    crossed = {t: {p.identity for p in t.parts()} for t in fitted.blocks if t.crosses}
    return [
        (
            contrasts([term]),
            contrasts([t for t, parts in crossed.items() if term.identity in parts]),
        )
        for term in fitted.blocks
    ]


def _by_class(final: Fitted, coefficients: dict[str, Coefficient]) -> dict[str, ClassModel]:
    if (classes := final.design.rows.classes) is None or classes.ordered:
        return {}
    rows, others = list(coefficients.values()), classes.names[1:]
    return {
        name: ClassModel(dict(zip(final.encoding.names, rows[k :: len(others)], strict=True)))
        for k, name in enumerate(others)
    }


def _described_columns(study: Study) -> dict[str, ColumnParts]:
    columns = study.fit.trained.full.encoding.described_columns()
    columns |= study.fit.final.encoding.described_columns()
    if study.classes is None or study.classes.ordered:
        return columns
    parts = ((("", name), *own) for own in columns.values() for name in study.classes.names[1:])
    return columns | dict(zip(study.classes.parameter_names([*columns]), parts, strict=True))


def compute(study: Study) -> FinalModel:
    final, estimates, rows = study.fit.final, study.fit.estimates, study.train
    readable = not study.spec.model.is_smooth
    coefficients = coefficient_table(final, estimates, study.dataset.variables) if readable else {}
    term_tests = estimates.tests(_term_hypotheses(final)) if readable else []
    deviance, null = final.deviance, fit_empty(final.ml.likelihood).deviance
    cox_snell = -float(np.expm1(min(deviance - null, 0) / rows.total))
    everything = np.eye(final.parameters)[final.fit.likelihood.intercepts :]
    nothing = everything[:0]
    size = final.size if rows.counted else np.nan
    codings = final.encoding.codings
    squares = [Square((name,)) for name in study.landmarks if study.spec.selection.refine]
    splits = study.classes.splits if study.classes and study.classes.ordered else []
    cutpoints = {name: coefficients.pop(name).without_ratio() for name in splits}
    return FinalModel(
        kind=study.spec.outcome.kind,
        estimator=final.estimator if rows.sets is None else "conditional",
        penalised=final.estimator == "firth",
        converged=final.converged,
        intervals=estimates.interval_method,
        level=study.level,
        tests=estimates.test_method,
        df=estimates.df,
        clusters=None if rows.cluster is None else rows.sampling.groups,
        strata=rows.sampling.strata_count,
        sets=None if rows.sets is None else len(np.unique(rows.sets)),
        imputations=rows.imputed.count if rows.imputed else None,
        population_rate=rows.population_rate,
        terms=[term.name for term in final.blocks],
        n=count(rows.total) if rows.counted else len(rows),
        parameters=final.size,
        deviance=deviance,
        null_deviance=null,
        aic=deviance + 2 * size,
        bic=deviance + rows.bic_penalty * size,
        pseudo_r2=PseudoR2(
            max(1 - deviance / null, 0.0),
            cox_snell,
            cox_snell / -float(np.expm1(-null / rows.total)),
        ),
        lr_test=estimates.tests([(everything, nothing)])[0],
        term_tests=dict(zip((term.name for term in final.blocks), term_tests, strict=False)),
        coefficients=coefficients,
        classes=_by_class(final, coefficients),
        cutpoints=cutpoints,
        equation=final.equation() if readable else {},
        knots={coding.variable: coding.knots for coding in codings if coding.knots and readable},
        fills={c.variable: c.fill for c in codings if c.indicated and c.fill is not None},
        columns=_described_columns(study),
        by_hand=by_hand(final) if readable else {},
        term_parts={
            term.name: term
            for terms in (
                *study.rivals.values(),
                study.terms,
                final.encoding.terms,
                squares,
                *(study.exposure.adjustments.values() if study.exposure else ()),
            )
            for term in terms
        },
    )


def findings(study: Study, model: FinalModel) -> Iterator[Finding]:
    if not model.converged:
        yield Finding("not_converged", "warning")
    yield from sparse_data_findings(study)
    if study.spec.scorecard is not None:  # its pages have no test or interval
        return
    if any(own.binning for own in study.fit.final.encoding.codings):
        yield Finding("learned_bins", "warning")
    always_wald = study.train.sampling.robust or model.imputations
    if not (study.fit.inference.by_likelihood or always_wald):
        yield Finding("wald_intervals", "note")


FINAL_MODEL = Part(compute, findings)
