"""Whether one odds ratio serves every split of an ordinal outcome."""

from dataclasses import dataclass, field, replace

import numpy as np

from logitreport.errors import Finding
from logitreport.model.fitting import Estimator, Fitted, fit_design
from logitreport.plain import PAGE_ONLY
from logitreport.sections.diagnostics.shape_tests import ALPHA, MATERIAL_GAIN, Verdict
from logitreport.sections.model.odds_ratios import (
    OddsRatio,
    RatioRow,
    ratios_in_question,
    ratios_of,
)
from logitreport.sections.model.result import FINAL_MODEL
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.fitting.brant import agreement, joint_covariance
from logitreport.stats.fitting.estimates import Test
from logitreport.stats.uncertainty import holm

FEWEST_ON_A_SIDE = 10
MOST_PARAMETERS = 2000  # over all the splits


@dataclass(frozen=True)
class TermAgreement:
    statistic: float
    df: int
    p: float
    p_adjusted: float
    verdict: Verdict


@dataclass(frozen=True)
class SplitRatios:
    predictor: str
    row: RatioRow = field(metadata=PAGE_ONLY)
    value: float | str | None
    common: OddsRatio
    splits: dict[str, OddsRatio | None]


@dataclass(frozen=True)
class ProportionalOdds:
    statistic: float = np.nan
    df: int = 0
    p: float = np.nan
    verdict: Verdict = "skipped"
    terms: dict[str, TermAgreement] = field(default_factory=dict)
    odds_ratios: list[SplitRatios] = field(default_factory=list)


def _split_fits(study: Study) -> dict[str, Fitted]:
    """Of lying above each split that has enough rows on both sides."""
    assert study.classes is not None
    final = study.fit.inspected
    rows = replace(final.design.rows, classes=None, imputed=None)
    below = np.cumsum(study.train.by_class(rows.sampling.observations))
    estimator: Estimator = "firth" if final.estimator == "firth" else "auto"
    return {
        name: fit_design(
            replace(final.design, rows=replace(rows, y=(rows.y > k) * 1.0)),
            estimator,
            None,
            final.basis,
        )
        for k, name in enumerate(study.classes.splits)
        if min(below[k], below[-1] - below[k]) >= FEWEST_ON_A_SIDE
    }


def _ratios(study: Study, fits: dict[str, Fitted]) -> list[SplitRatios]:
    asked = ratios_in_question(study)
    stated, keys = (
        [own for own, *_ in asked],
        study.spec.model.model_copy(update={"intervals": "wald"}),
    )
    each = zip(
        *(ratios_of(study, own, own.estimates(keys), stated) for own in fits.values()), strict=True
    )
    return [
        SplitRatios(statement.name, row, row.value, common, dict(zip(fits, own, strict=True)))
        for (statement, row, common), own in zip(asked, each, strict=True)
    ]


def _verdict(test: Test, p: float, null_deviance: float) -> Verdict:
    material = (test.statistic - test.df) / null_deviance > MATERIAL_GAIN
    return "skipped" if np.isnan(p) else "fail" if p < ALPHA and material else "pass"


def compute(study: Study) -> ProportionalOdds:
    assert study.classes is not None
    final, sampling = study.fit.inspected, study.train.sampling
    size = len(final.basis.kept) * len(study.classes.splits)
    fits = _split_fits(study) if final.blocks and size <= MOST_PARAMETERS else {}
    if len(fits) < 2:
        return ProportionalOdds()
    first, each = next(iter(fits.values())), [own.fit for own in fits.values()]
    covariance, df = joint_covariance(each, sampling), study.fit.inference.df
    overall = agreement(each, covariance, np.eye(first.parameters)[1:], df)
    tests = {
        term.name: agreement(each, covariance, first.to_raw[block], df)
        for term, block in first.blocks.items()
    }
    null, adjusted = FINAL_MODEL.of(study).null_deviance, holm([own.p for own in tests.values()])
    terms = {
        name: TermAgreement(own.statistic, own.df, own.p, p, _verdict(own, p, null))
        for (name, own), p in zip(tests.items(), adjusted, strict=True)
    }
    verdicts = {_verdict(overall, overall.p, null), *(own.verdict for own in terms.values())}
    verdict: Verdict = "fail" if "fail" in verdicts else "pass" if "pass" in verdicts else "skipped"
    return ProportionalOdds(
        overall.statistic, overall.df, overall.p, verdict, terms, _ratios(study, fits)
    )


def failure(study: Study, result: ProportionalOdds) -> Finding | None:
    """A covariate's alone leaves an exposure's own ratio standing."""
    if result.verdict != "fail":
        return None
    failed = [t for t in study.fit.final.blocks if result.terms[t.name].verdict == "fail"]
    matters = not failed or any(map(study.concerns, failed))
    figures = {"terms": [term.name for term in failed], "p": result.p}
    return Finding("proportional_odds", "warning" if matters else "note", None, figures)


PROPORTIONAL_ODDS = Part(compute)


def fails_for_the_exposure(study: Study) -> bool:
    """If so, its risks need a nominal model, which can't take an offset."""
    if (
        study.classes is None
        or not study.classes.ordered
        or study.spec.offset
        or not study.exposure
    ):
        return False
    found = failure(study, PROPORTIONAL_ODDS.of(study.whole or study))
    return found is not None and found.severity == "warning"
