"""The final model: its coefficients, its fit and a test for each term."""

from dataclasses import dataclass, field

import numpy as np

from logitreport.model.fitting import Fitted
from logitreport.model.selection import is_wide
from logitreport.plain import PAGE_ONLY, count
from logitreport.sections.coefficients import Coefficient, coefficient_table
from logitreport.sections.study import Study, once
from logitreport.spec.terms import Term
from logitreport.stats.arrays import Floats
from logitreport.stats.inference import Test
from logitreport.stats.newton import fit_intercept
from logitreport.stats.rank import independent_columns


@dataclass(frozen=True)
class PseudoR2:
    mcfadden: float
    cox_snell: float
    nagelkerke: float


@dataclass(frozen=True)
class FinalModel:
    estimator: str
    intervals: str
    level: float
    tests: str  # likelihood_ratio, penalised_likelihood_ratio, wald or robust_wald
    df: float  # of t, for clusters and sampling weights
    terms: list[str]
    n: float
    parameters: int
    deviance: float
    null_deviance: float
    aic: float
    bic: float
    pseudo_r2: PseudoR2
    lr_test: Test
    term_tests: dict[str, Test]
    coefficients: dict[str, Coefficient]
    equation: dict[str, float]  # what predictions use: under Firth, with the intercept refitted
    knots: dict[str, tuple[float, ...]]
    fills: dict[str, float]
    term_parts: dict[str, Term] = field(metadata=PAGE_ONLY)


def _term_hypotheses(fitted: Fitted) -> list[tuple[Floats, Floats]]:
    """Type II: each term is tested without the interactions that contain it."""

    def contrasts(terms: list[Term]) -> Floats:
        return fitted.to_raw[[column for term in terms for column in fitted.blocks[term]]]

    crossed = {t: {p.identity for p in t.parts()} for t in fitted.blocks if t.kind == "interaction"}
    return [
        (
            contrasts([term]),
            contrasts([t for t, parts in crossed.items() if term.identity in parts]),
        )
        for term in fitted.blocks
    ]


def _note_dependent_columns(study: Study) -> None:
    design, final = study.trained.full, study.final
    if is_wide(design):
        design = final.design
    encoding = design.encoding
    basis = final.basis if design is final.design else independent_columns(design.x, design.rows.w)
    for term, block in encoding.blocks.items():
        coding = encoding.coding.get(term)
        own = block[:-1] if coding is not None and coding.indicator else block
        dropped = np.setdiff1d(own, basis.kept).astype(int)
        if len(own) and not len(dropped):
            continue
        involved = basis.kept[(abs(basis.recipe[:, dropped]) > 1e-5).any(axis=1)]
        others = dict.fromkeys(encoding.owners[column] for column in involved)
        study.note(
            "aliased",
            "warning" if len(dropped) == len(own) else "note",
            term.name,
            columns=[encoding.names[column] for column in dropped],
            whole=len(dropped) == len(own),
            depends_on=[other.name for other in others if other is not None and other != term],
        )


def _separates_alone(study: Study, term: Term) -> str | None:
    """Whether it does so completely, in part, or not at all."""
    coding, rows = study.final.encoding.coding.get(term), study.train
    if coding is None:
        return None
    values = rows.columns[coding.variable]
    groups = coding.codes(values) if coding.levels is not None else np.isnan(values)
    events, total = np.bincount(groups, rows.y), np.bincount(groups)
    pure = ((events == 0) | (events == total))[total > 0]
    gap = -1.0
    if coding.levels is None:
        column = next(coding.raw(values))
        others, hits = column[rows.y == 0], column[rows.y == 1]
        gap = float(max(hits.min() - others.max(), others.min() - hits.max()))
    return "complete" if pure.all() or gap > 0 else "partial" if pure.any() or gap == 0 else None


def _note_separation(study: Study) -> None:
    final, separation = study.final, study.final.separation
    if separation is None:
        return
    infinite = ~separation.estimable(np.eye(final.parameters))
    involved = [term for term, block in final.blocks.items() if infinite[block].any()]
    alone = {term.name: how for term in involved if (how := _separates_alone(study, term))}
    rows = count(separation.rows @ study.train.w)

    def note(terms: list[str], complete: bool) -> None:
        single = terms[0] if len(terms) == 1 else None
        figures = {"terms": terms, "complete": complete, "rows": rows, "estimator": final.estimator}
        study.note("separation", "warning", single, **figures)

    for name, how in alone.items():
        note([name], how == "complete")
    rest = [term.name for term in involved if separation.complete or term.name not in alone]
    if rest and "complete" not in alone.values():
        note(rest, separation.complete)


def _note_unseen_levels(study: Study) -> None:
    for coding in study.final.encoding.codings:
        if coding.lacks_levels:
            rows = sum(
                float(
                    ~np.isin(coding.codes(held.columns[coding.variable]), coding.present) @ held.w
                )
                for held in study.split.holdouts.values()
            )
            if rows:
                study.note("unseen_level", "note", coding.term.name, rows=count(rows))


@once
def compute(study: Study) -> FinalModel:
    final, inference, rows = study.final, study.inference, study.train
    _note_dependent_columns(study)
    _note_separation(study)
    _note_unseen_levels(study)
    if not inference.by_likelihood and not rows.sampling.robust:
        study.note("wald_intervals", "note")
    coefficients = coefficient_table(final, inference, study.dataset.variables)
    term_tests = inference.tests(_term_hypotheses(final))
    deviance = max(final.ml.deviance, 0.0)
    if final.estimator == "firth":
        deviance = float(final.ml.likelihood.evaluate(final.fit.beta[None])[0][0])
    null = fit_intercept(rows.y, rows.w, rows.offset).deviance
    cox_snell = -float(np.expm1(min(deviance - null, 0) / rows.total))
    everything, nothing = np.eye(final.parameters)[1:], np.empty((0, final.parameters))
    penalised = "penalised_" * (final.estimator == "firth")
    size = final.parameters if rows.counted else np.nan
    codings = final.encoding.codings
    squares = [Term("square", (name,)) for name in study.landmarks if study.spec.selection.refine]
    return FinalModel(
        estimator=final.estimator,
        intervals="profile" if inference.profile else "wald",
        level=study.level,
        tests=penalised + "likelihood_ratio"
        if inference.by_likelihood
        else "robust_" * rows.sampling.robust + "wald",
        df=inference.df,
        terms=[term.name for term in final.blocks],
        n=count(rows.total) if rows.counted else len(rows),
        parameters=final.parameters,
        deviance=deviance,
        null_deviance=null,
        aic=deviance + 2 * size,
        bic=deviance + float(np.log(rows.total)) * size,
        pseudo_r2=PseudoR2(
            max(1 - deviance / null, 0.0),
            cox_snell,
            cox_snell / -float(np.expm1(-null / rows.total)),
        ),
        lr_test=inference.tests([(everything, nothing)])[0],
        term_tests=dict(zip((term.name for term in final.blocks), term_tests, strict=True)),
        coefficients=coefficients,
        equation=final.equation(),
        knots={coding.variable: coding.knots for coding in codings if coding.knots},
        fills={c.variable: c.fill for c in codings if c.indicator and c.fill is not None},
        term_parts={
            term.name: term
            for terms in (
                study.dataset.terms,
                final.encoding.terms,
                squares,
                *study.dataset.rivals.values(),
            )
            for term in terms
        },
    )
