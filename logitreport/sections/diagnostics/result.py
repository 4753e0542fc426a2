"""Checks of the final model. Each ends in a verdict, and a failure becomes a finding."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from logitreport.errors import Finding, FindingCode
from logitreport.plain import PAGE_ONLY, count
from logitreport.sections.diagnostics import proportional_odds
from logitreport.sections.diagnostics.influential_rows import (
    INFLUENTIAL_ROWS,
    Bubbles,
    InfluentialRow,
)
from logitreport.sections.diagnostics.influential_sets import INFLUENTIAL_SETS, InfluentialSet
from logitreport.sections.diagnostics.proportional_odds import ProportionalOdds
from logitreport.sections.diagnostics.residuals import Residuals
from logitreport.sections.diagnostics.shape_tests import ALPHA, BEND_TESTS, Bend, Verdict
from logitreport.sections.diagnostics.sway import Shift, Sway
from logitreport.sections.model.result import FINAL_MODEL
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, Ints, sigmoid
from logitreport.stats.fitting.influence import generalised_vif
from logitreport.stats.metrics.calibration import RiskGroups
from logitreport.stats.sample_size import RowsNeeded, rows_needed
from logitreport.stats.uncertainty import p_value

HIGH_VIF = 10.0
MATERIAL_MISFIT = 0.2  # log-odds between observed and expected, in a typical decile
AMPLE_EVENTS_PER_PARAMETER, ENOUGH_EVENTS_PER_PARAMETER = 15, 10


@dataclass(frozen=True)
class Collinearity:
    gvif: float
    df: int
    adjusted: float  # GVIF^(1/df), with squares and interactions centred
    verdict: Verdict


@dataclass(frozen=True)
class HosmerLemeshow:
    statistic: float
    df: int
    p: float
    misfit: float
    verdict: Verdict


@dataclass(frozen=True)
class SampleSize:
    n: float
    rarer_outcome: float
    candidate_parameters: int
    events_per_parameter: float
    cox_snell: float  # shrunk for overfitting
    rows_needed: RowsNeeded | None  # for a model that predicts an event
    enough: bool  # by all of Riley's criteria
    verdict: Verdict


@dataclass(frozen=True, kw_only=True)
class Diagnostics:
    verdicts: dict[str, Verdict]
    curvature: dict[str, Bend] = field(default_factory=dict)
    link_test: Bend | None = None
    hosmer_lemeshow: HosmerLemeshow | None = None
    proportional_odds: ProportionalOdds | None = None
    gvif: dict[str, Collinearity] = field(default_factory=dict)
    influence: dict[int, InfluentialRow] = field(default_factory=dict)
    influential_sets: dict[int, InfluentialSet] = field(default_factory=dict)
    without_flagged: dict[str, Shift] = field(default_factory=dict)
    largest_pull: float = np.nan
    sample_size: SampleSize
    residuals: Residuals | None = field(default=None, metadata=PAGE_ONLY)
    bubbles: Bubbles | None = field(default=None, metadata=PAGE_ONLY)
    # Checks that pass although they are significant.
    slight: list[str] = field(default_factory=list, metadata=PAGE_ONLY)


def _verdict(failed: bool, assessed: bool = True) -> Verdict:
    return "skipped" if not assessed else "fail" if failed else "pass"


def _overall(verdicts: list[Verdict]) -> Verdict:
    return _verdict("fail" in verdicts, "pass" in verdicts or "fail" in verdicts)


def _closest(covariance: Floats, blocks: dict[str, Ints], name: str) -> str:
    """The other term whose estimates move most with this one's."""
    sd = np.sqrt(covariance.diagonal())
    correlation = abs(covariance / np.outer(sd, sd))[blocks[name]]
    return max(
        blocks.keys() - {name}, key=lambda other: (correlation[:, blocks[other]].max(), other)
    )


def _collinearity(study: Study) -> tuple[dict[str, Collinearity], Finding | None]:
    final, inference = study.fit.final, study.fit.inference
    finite = np.flatnonzero(
        inference.estimable(final.to_raw) & inference.estimable(np.eye(final.parameters))
    )
    finite = finite[finite >= final.fit.likelihood.intercepts]
    blocks = {
        t: np.searchsorted(finite, b) for t, b in final.blocks.items() if np.isin(b, finite).all()
    }
    if inference.fit is None or len(blocks) < 2:
        return {}, None
    cells = np.ix_(*[np.searchsorted(inference.columns, finite)] * 2)
    covariance = inference.fit.covariance[cells]
    if not study.train.counted and study.train.cluster is None:  # as car::vif does for svyglm
        covariance = inference.covariance[np.ix_(finite, finite)]
    raw, centred = (
        generalised_vif(covariance, contrasts, list(blocks.values()))
        for contrasts in (final.to_raw[np.ix_(finite, finite)], np.eye(len(finite)))
    )
    tests = FINAL_MODEL.of(study).term_tests
    found = {}
    for (term, block), gvif, inherent in zip(blocks.items(), raw, centred, strict=True):
        adjusted = inherent ** (1 / len(block))
        # Overlap does no harm to a term that is well determined in spite of it.
        harmful = adjusted > HIGH_VIF and not tests[term.name].p < 1e-4
        found[term.name] = Collinearity(
            gvif, len(block), adjusted, _verdict(harmful, study.concerns(term))
        )
    failed = [name for name, entry in found.items() if entry.verdict == "fail"]
    if not failed:
        return found, None
    worst = max(failed, key=lambda name: found[name].adjusted)
    partner = _closest(covariance, {term.name: block for term, block in blocks.items()}, worst)
    figures = {"terms": failed, "partner": partner, "vif": found[worst].adjusted}
    return found, Finding("collinearity", "warning", worst, figures)


def _hosmer_lemeshow(study: Study) -> HosmerLemeshow:
    rows, separation = study.train, study.fit.final.separation
    groups = RiskGroups.of(rows.y, sigmoid(study.fit.inspected.own_log_odds), rows.w)
    statistic, df = groups.hosmer_lemeshow()
    valid = df > 0 and not rows.sampling.robust and not (separation and separation.complete)
    p, misfit = p_value(statistic, df) if valid else np.nan, groups.misfit()
    # One surprise in a decile that expects almost none is enough to inflate the statistic.
    failed = p < ALPHA and misfit > MATERIAL_MISFIT and groups.deviance_p() < ALPHA
    return HosmerLemeshow(statistic, max(df, 0), p, misfit, _verdict(failed, valid))


def _sample_size(study: Study) -> SampleSize:
    rows, fitted = study.train, FINAL_MODEL.of(study)
    n = rows.total if rows.counted else len(rows)
    rarer = rows.rarer(rows.by_class(rows.sampling.observations))
    if rows.sets is not None:  # a set is worth its rarer outcome
        rarer = rows.crossed(rows.sets, 0, rows.w).min(axis=1).sum()
    candidates = (study.fit.trained.full.matrix.shape[1] - 1) * (study.spec.selection.use != "full")
    parameters = max(candidates, int(np.count_nonzero(study.fit.final.basis.kept)))
    spent = fitted.lr_test.df
    if study.spec.for_prediction:
        parameters = spent = round(fitted.parameters - 1)
    gain = (fitted.null_deviance - fitted.deviance) * n / rows.total
    shrinkage = 1 - spent / gain if gain > 0 else 0.0
    cox_snell = max(fitted.pseudo_r2.cox_snell * shrinkage, 0.0)
    per_parameter, needed = float(rarer / max(parameters, 1)), None
    failed = per_parameter < ENOUGH_EVENTS_PER_PARAMETER
    if study.has_event and study.exposure is None:
        needed = rows_needed(cox_snell, max(parameters, 1), rows.events / rows.total)
        failed = n < needed.most and per_parameter < AMPLE_EVENTS_PER_PARAMETER
    enough = bool(n >= needed.most) if needed else not failed
    sizes = count(n), count(rarer), parameters, per_parameter
    return SampleSize(*sizes, cox_snell, needed, enough, _verdict(failed))


def _shape_findings(result: Diagnostics) -> Iterator[Finding]:
    """One cause, one warning: a bent term probably explains a failed link or goodness test."""
    bent = {name: bend for name, bend in result.curvature.items() if bend.verdict == "fail"}
    for name, bend in bent.items():
        yield Finding(
            "curvature", "warning", name, {"statistic": bend.statistic, "p": bend.p_adjusted}
        )
    explained = bool(bent)
    overall: dict[FindingCode, Bend | HosmerLemeshow | None] = {
        "link": result.link_test,
        "poor_fit": result.hosmer_lemeshow,
    }
    for code, test in overall.items():
        if test is not None and test.verdict == "fail":
            figures = {"statistic": test.statistic, "p": test.p}
            yield Finding(code, "note" if explained else "warning", None, figures)
            explained = True


def _sway(study: Study) -> Sway:
    return (INFLUENTIAL_ROWS.of(study) if study.predicts else INFLUENTIAL_SETS.of(study)).sway


def compute(study: Study) -> Diagnostics:
    """Residuals, the link test and goodness of fit need the probability of one event."""
    if study.spec.for_prediction:  # the other checks are of a form that it doesn't assume
        size = _sample_size(study)
        return Diagnostics(verdicts={"sample_size": size.verdict}, sample_size=size)
    curvature, link = BEND_TESTS.of(study)
    goodness = _hosmer_lemeshow(study) if study.has_event else None
    splits = (
        proportional_odds.PROPORTIONAL_ODDS.of(study)
        if study.classes and study.classes.ordered
        else None
    )
    rows = INFLUENTIAL_ROWS.of(study) if study.predicts else None
    gvif, size, swayed = _COLLINEARITY.of(study)[0], _sample_size(study), _sway(study)
    verdicts: dict[str, Verdict] = {
        "curvature": _overall([own.verdict for own in curvature.values()])
    }
    p = {
        "curvature": min((own.p_adjusted for own in curvature.values() if own.p >= 0), default=1.0)
    }
    if goodness is not None:
        verdicts |= {
            "link": link.verdict if link else "skipped",
            "hosmer_lemeshow": goodness.verdict,
        }
        p |= {"link": link.p if link else 1.0, "hosmer_lemeshow": goodness.p}
    if splits is not None:
        verdicts["proportional_odds"], p["proportional_odds"] = splits.verdict, splits.p
    verdicts |= {
        "collinearity": _overall([entry.verdict for entry in gvif.values()]),
        "influence": _verdict(swayed.finding is not None, swayed.assessed),
        "sample_size": size.verdict,
    }
    return Diagnostics(
        verdicts=verdicts,
        curvature=curvature,
        link_test=link,
        hosmer_lemeshow=goodness,
        proportional_odds=splits,
        gvif=gvif,
        influence=rows.listed if rows else {},
        influential_sets={} if rows else INFLUENTIAL_SETS.of(study).listed,
        without_flagged=swayed.shifts,
        largest_pull=swayed.largest_pull,
        sample_size=size,
        residuals=rows.residuals if rows else None,
        bubbles=rows.bubbles if rows else None,
        slight=[name for name, own in p.items() if own < ALPHA and verdicts[name] == "pass"],
    )


def findings(study: Study, result: Diagnostics) -> Iterator[Finding]:
    yield from _shape_findings(result)
    splits = result.proportional_odds and proportional_odds.failure(study, result.proportional_odds)
    if not study.spec.for_prediction:
        yield from filter(None, [splits, _COLLINEARITY.of(study)[1], _sway(study).finding])
    if (size := result.sample_size).verdict == "fail":
        figures = {
            "n": size.n,
            "needed": size.rows_needed and size.rows_needed.most,
            "events_per_parameter": size.events_per_parameter,
        }
        yield Finding("small_sample", "warning", None, figures)


_COLLINEARITY = Part(_collinearity)
DIAGNOSTICS = Part(compute, findings)
