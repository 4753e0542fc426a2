"""The results of a validation. Each field is a key of its `results.json`."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from logitreport.errors import Finding, FindingCode
from logitreport.model.given.model import Unscored
from logitreport.model.saved.record import FORMAT
from logitreport.model.terms.encoding import ColumnParts
from logitreport.plain import PAGE_ONLY
from logitreport.sections.appendix.result import Recipe, Run, shareable, this_run
from logitreport.sections.curves import Line, roc
from logitreport.sections.data.result import DATA, Data
from logitreport.sections.evaluation.result import (
    CURVES,
    DECILES,
    EVALUATION,
    HEADLINE,
    THRESHOLD,
    Curves,
    Decile,
    Headline,
    Threshold,
)
from logitreport.sections.evaluation.subgroups import SUBGROUPS
from logitreport.sections.external import findings
from logitreport.sections.external.calibration import (
    Calibration,
    RiskGroup,
    as_points,
    judge_calibration,
    risk_groups,
)
from logitreport.sections.external.novelty import Novelty, novelties
from logitreport.sections.external.study import EXTERNAL, ExternalStudy
from logitreport.sections.external.updating import Updating, compute_updating
from logitreport.sections.findings.checks import Check, alarm_codes, apply_rules, by_urgency
from logitreport.sections.study.performance import Performance
from logitreport.sections.table_one.result import TABLE_ONE, TableOne
from logitreport.spec.dump import dump
from logitreport.stats.metrics.scored import Metric


@dataclass(frozen=True)
class GivenResult:
    kind: Literal["coefficients", "score", "model"]
    source: str | None  # the score's column, or the model's file
    higher: str | None
    ranks_only: bool
    terms: list[str]
    coefficients: dict[str, float]
    unscored: list[Unscored]
    novelty: dict[str, Novelty]
    smooth: bool = field(metadata=PAGE_ONLY)
    fills: bool = field(metadata=PAGE_ONLY)  # the model has its own way with missing values
    columns: dict[str, ColumnParts] = field(metadata=PAGE_ONLY)
    wordings: dict[str, tuple[str, tuple[str, ...]]] = field(metadata=PAGE_ONLY)


@dataclass(frozen=True, kw_only=True)
class ValidationResults:
    """A field that `Results` also has means the same, so that the two share their exhibits."""

    format: int
    given: GivenResult
    data: Data
    table_one: TableOne
    evaluation: dict[str, Performance]
    headline: Headline
    threshold: Threshold | None
    calibration: Calibration | None
    risk_groups: list[RiskGroup]
    subgroups: dict[str, dict[str, Performance]]
    updating: Updating | None
    appendix: Recipe
    findings: list[Finding]
    alarms: list[FindingCode]
    checks: list[Check]
    run: Run
    curves: Curves | None = field(metadata=PAGE_ONLY)
    deciles: list[Decile] = field(metadata=PAGE_ONLY)
    roc: Line = field(metadata=PAGE_ONLY)
    exposure: None = field(default=None, metadata=PAGE_ONLY)
    classes: None = field(default=None, metadata=PAGE_ONLY)

    @property
    def metrics(self) -> dict[str, Metric]:
        return self.evaluation[EXTERNAL].metrics


def _model_name(study: ExternalStudy) -> str | None:
    """Without this machine's folders."""
    return study.keys.model and Path(study.keys.model.replace("\\", "/")).name


def _given(study: ExternalStudy) -> GivenResult:
    keys, model = study.keys, None if study.keys.score else study.given.model
    return GivenResult(
        kind="score" if keys.score else "model" if keys.model else "coefficients",
        source=keys.score or _model_name(study),
        higher=(keys.higher or "riskier") if keys.score else None,
        ranks_only=study.ranks_only,
        terms=[term.name for term in study.terms],
        coefficients=model.coefficients if model else {},
        unscored=study.given.unscored,
        novelty=novelties(study),
        smooth=study.given.is_smooth,
        fills=study.spec.missing.kind != "drop",
        columns=model.encoding.described_columns() if model else {},
        wordings={term.name: (term.wording, term.variables) for term in study.terms},
    )


def _recipe(study: ExternalStudy) -> Recipe:
    spec = shareable(study) | ({"given": {"model": name}} if (name := _model_name(study)) else {})
    settings = study.spec.model_dump(include={"offset", "weights", "outcome", "output"})
    return Recipe(study.spec.seed, "", dump(spec), settings)


def compute_validation(study: ExternalStudy) -> ValidationResults:
    data, evaluation, groups = DATA.of(study), EVALUATION.of(study), risk_groups(study)
    metrics, subgroups = evaluation[EXTERNAL].metrics, SUBGROUPS.of(study)
    found = [*findings.of_the_rows(study, data), *findings.of_the_predictions(study, metrics)]
    given = _given(study)
    found += findings.of_novelty(given.novelty)
    calibration = curves = None
    if not study.ranks_only:
        calibration = judge_calibration(study, metrics, groups)
        curves = replace(CURVES.of(study), calibration_points=as_points(groups))
        found += findings.of_calibration(study, metrics, calibration, groups, subgroups)
    found = by_urgency(found)
    return ValidationResults(
        format=FORMAT,
        given=given,
        data=data,
        table_one=TABLE_ONE.of(study),
        evaluation=evaluation,
        headline=HEADLINE.of(study),
        threshold=None if study.ranks_only else THRESHOLD.of(study),
        calibration=calibration,
        risk_groups=groups,
        subgroups=subgroups,
        updating=None if study.ranks_only else compute_updating(study),
        appendix=_recipe(study),
        findings=found,
        alarms=alarm_codes(found),
        checks=apply_rules(study, found),
        run=this_run(),
        curves=curves,
        deciles=DECILES.of(study),
        roc=roc(study.predictions.final),
    )
