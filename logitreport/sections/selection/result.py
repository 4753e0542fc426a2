"""Which terms each selection method kept, and how it got there."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from logitreport.errors import Finding
from logitreport.model.selection import Choice, Lasso, Selector
from logitreport.model.terms.term import Term
from logitreport.plain import PAGE_ONLY
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.spec.analysis_keys import METHODS, Criterion, Method
from logitreport.stats.arrays import Floats


@dataclass(frozen=True)
class Step:
    action: Literal["start", "add", "drop"]
    term: str | None
    size: int
    deviance: float
    criterion: float


@dataclass(frozen=True)
class Stepwise:
    terms: list[str]
    criterion: float
    steps: list[Step]


@dataclass(frozen=True)
class Size:
    size: int
    terms: list[str]
    deviance: float
    criterion: float
    exact: bool


@dataclass(frozen=True)
class BestSubset:
    terms: list[str]
    criterion: float
    exact: bool
    sizes: list[Size]


@dataclass(frozen=True)
class LassoChoice:
    terms: list[str]
    criterion: float  # the cross-validated measure at the chosen penalty
    rule: str
    measure: str
    lambda_min: float
    lambda_1se: float
    coefficients: dict[str, float]
    penalties: Floats
    error: Floats
    error_se: Floats
    error_low: Floats = field(metadata=PAGE_ONLY)
    error_high: Floats = field(metadata=PAGE_ONLY)
    paths: dict[str, Floats] = field(metadata=PAGE_ONLY)  # standardised, strongest first


@dataclass(frozen=True)
class Refinement:
    by: Criterion
    terms: list[str]
    criterion: float
    steps: list[Step]


Selected = Stepwise | BestSubset | LassoChoice


def _names(terms: list[Term]) -> list[str]:
    return [term.name for term in terms]


def _steps(choice: Choice, candidates: list[Term]) -> list[Step]:
    return [
        Step(
            "start" if step.term is None else "add" if step.term in step.terms else "drop",
            None if step.term is None else candidates[step.term].name,
            len(step.terms),
            step.deviance,
            step.criterion,
        )
        for step in choice.steps
    ]


def _lasso(study: Study, selector: Selector, terms: list[str], lasso: Lasso) -> LassoChoice:
    path, keys, columns = lasso.path, study.spec.selection.lasso, selector.design.encoding.names
    likelihood, classes = selector.candidates.likelihood, study.classes
    to_raw = np.diag(1 / lasso.scales)
    to_raw[0, 1:] = -lasso.centres[1:] / lasso.scales[1:]

    def named(own: list[str]) -> list[str]:
        return classes.parameter_names(own) if classes else own[not study.predicts :]

    names = named([columns[k] for k in selector.usable])
    chosen = likelihood.lifted(to_raw) @ path.beta[lasso.chosen]
    coefficients = dict.fromkeys(named(columns), 0.0) | dict(
        zip(names, chosen.tolist(), strict=True)
    )
    slopes = np.arange(likelihood.intercepts, likelihood.width)
    entry = slopes[np.argsort(-np.count_nonzero(path.beta[:, slopes], axis=0), kind="stable")]
    return LassoChoice(
        terms=terms,
        criterion=float(path.error[lasso.chosen]),
        rule=keys.rule,
        measure=keys.measure,
        lambda_min=float(path.penalties[path.best]),
        lambda_1se=float(path.penalties[path.within_one_se]),
        coefficients=coefficients,
        penalties=path.penalties,
        error=path.error,
        error_se=path.error_se,
        error_low=path.error - path.error_se,
        error_high=path.error + path.error_se,
        paths={names[k]: path.beta[:, k] for k in entry},
    )


def _describe(study: Study, selector: Selector, method: Method) -> Selected:
    choice = selector.choose(method)
    terms = _names(choice.terms)
    if choice.lasso is not None:
        return _lasso(study, selector, terms, choice.lasso)
    if choice.subset is None:
        return Stepwise(terms, choice.criterion, _steps(choice, selector.terms))
    sizes = [
        Size(
            len(best.terms),
            _names(selector.named(best.terms)),
            best.deviance,
            best.criterion,
            best.exact,
        )
        for best in selector.subsets.best_of_each_size(
            selector.penalty(METHODS[method][1]), choice.subset
        )
    ]
    return BestSubset(terms, choice.criterion, choice.subset.exact, sizes)


def _selected(study: Study) -> dict[Method, Selected]:
    selector = study.fit.trained.selector
    if selector is None:
        return {}
    return {
        method: _describe(study, selector, method) for method in study.spec.selection.all_methods
    }


def _findings(study: Study, selected: dict[Method, Selected]) -> Iterator[Finding]:
    keys = study.spec.selection
    if keys.changes_terms:
        sizes = {"kept": len(study.fit.final.blocks), "candidates": len(study.terms)}
        yield Finding("selection", "warning", None, {"method": keys.use, **sizes})
    for method, result in selected.items():
        if isinstance(result, BestSubset) and not result.exact:
            yield Finding("inexact_search", "note", None, {"method": method})


def _refinement(study: Study) -> Refinement:
    refined = study.fit.trained.refinement
    assert refined is not None
    choice, steps = refined.choice, _steps(refined.choice, refined.candidates)
    return Refinement(
        study.spec.selection.refined_by, _names(choice.terms), choice.criterion, steps
    )


SELECTION = Part(_selected, _findings)
REFINEMENT = Part(_refinement, applies=lambda study: study.spec.selection.refine)
