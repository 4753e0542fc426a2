"""The list of results. Each line is a key of `results.json`."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from logitreport.errors import Finding, FindingCode
from logitreport.model.saved.record import FORMAT
from logitreport.sections.appendix.result import RECIPE, Recipe, Run, this_run
from logitreport.sections.calculator.nomogram import NOMOGRAM, Nomogram
from logitreport.sections.calculator.result import CALCULATOR, Calculator
from logitreport.sections.changes.result import CHANGES, Changes
from logitreport.sections.classes.result import BY_CLASS, ClassResults
from logitreport.sections.comparison.result import COMPARISON, Contender
from logitreport.sections.data.result import DATA, Data
from logitreport.sections.diagnostics.result import DIAGNOSTICS, Diagnostics
from logitreport.sections.effects.marginal_effects import MARGINAL_EFFECTS, MarginalEffect
from logitreport.sections.effects.result import EFFECTS, SCENARIOS, Effects, Scenario
from logitreport.sections.evaluation.bootstrap import BOOTSTRAP, Bootstrap
from logitreport.sections.evaluation.result import (
    CLASS_CURVES,
    CURVES,
    DECILES,
    EVALUATION,
    HEADLINE,
    THRESHOLD,
    ClassCurves,
    Curves,
    Decile,
    Headline,
    Threshold,
)
from logitreport.sections.evaluation.subgroups import SUBGROUPS
from logitreport.sections.exposure.result import EXPOSURE, Exposure
from logitreport.sections.findings.checks import Check, alarm_codes, apply_rules, by_urgency
from logitreport.sections.imputation.result import IMPUTATION, Imputation
from logitreport.sections.model.coefficients import Coefficient
from logitreport.sections.model.importance import IMPORTANCE, Importance
from logitreport.sections.model.odds_ratios import CRUDE, ODDS_RATIOS, PredictorRatios
from logitreport.sections.model.result import FINAL_MODEL, FinalModel
from logitreport.sections.part import Part
from logitreport.sections.primer.result import PRIMER, Primer
from logitreport.sections.rebalancing.result import REBALANCING, Rebalanced
from logitreport.sections.scorecard.result import SCORECARD, Scorecard
from logitreport.sections.selection.result import REFINEMENT, SELECTION, Refinement, Selected
from logitreport.sections.study.performance import Performance
from logitreport.sections.study.study import Study
from logitreport.sections.summary.result import HIGHLIGHTS, Highlights
from logitreport.sections.table_one.result import TABLE_ONE, TableOne
from logitreport.spec.analysis_keys import Method

Progress = Callable[[str, float], None]


def by(
    part: Part[Any], otherwise: Callable[[], object] = lambda: None, page_only: bool = False
) -> Any:
    """`otherwise` gives the value where the part doesn't apply."""
    return field(metadata={"part": part, "otherwise": otherwise, "page_only": page_only})


@dataclass(frozen=True, kw_only=True)
class Results:
    format: int
    changes: Changes | None = by(CHANGES)
    primer: Primer | None = by(PRIMER, page_only=True)
    data: Data = by(DATA)
    table_one: TableOne = by(TABLE_ONE)
    exposure: Exposure | None = by(EXPOSURE)
    selection: dict[Method, Selected] = by(SELECTION)
    refinement: Refinement | None = by(REFINEMENT)
    model: FinalModel = by(FINAL_MODEL)
    scorecard: Scorecard | None = by(SCORECARD)
    importance: dict[str, Importance] = by(IMPORTANCE, dict)
    odds_ratios: dict[str, PredictorRatios] = by(ODDS_RATIOS)
    crude: dict[str, Coefficient] = by(CRUDE)
    marginal_effects: dict[str, MarginalEffect] = by(MARGINAL_EFFECTS, dict)
    imputation: Imputation | None = by(IMPUTATION)
    highlights: Highlights = by(HIGHLIGHTS, page_only=True)
    effects: Effects | None = by(EFFECTS, page_only=True)
    scenarios: list[Scenario] = by(SCENARIOS, list)
    classes: dict[str, ClassResults] = by(BY_CLASS)
    diagnostics: Diagnostics = by(DIAGNOSTICS)
    evaluation: dict[str, Performance] = by(EVALUATION, dict)
    headline: Headline | None = by(HEADLINE)
    threshold: Threshold | None = by(THRESHOLD)
    deciles: list[Decile] = by(DECILES, list)
    curves: Curves | None = by(CURVES, page_only=True)
    class_curves: dict[str, ClassCurves] = by(CLASS_CURVES, dict, page_only=True)
    bootstrap: Bootstrap | None = by(BOOTSTRAP)
    subgroups: dict[str, dict[str, Performance]] = by(SUBGROUPS, dict)
    comparison: dict[str, Contender] = by(COMPARISON, dict)
    rebalancing: dict[str, Rebalanced] = by(REBALANCING, dict)
    calculator: Calculator | None = by(CALCULATOR, page_only=True)
    nomogram: Nomogram | None = by(NOMOGRAM, page_only=True)
    appendix: Recipe = by(RECIPE)
    findings: list[Finding]
    alarms: list[FindingCode]
    checks: list[Check]
    run: Run

    @property
    def shows_performance(self) -> bool:
        drawn = self.curves is not None or bool(self.class_curves)
        return self.headline is not None and (self.exposure is None or drawn)


def compute_results(study: Study, progress: Progress) -> Results:
    lines = [line for line in fields(Results) if "part" in line.metadata]
    computed, found = {}, [*study.dataset.findings, *study.split.findings]
    for index, line in enumerate(lines):
        part: Part[Any] = line.metadata["part"]
        if not part.applies(study):
            computed[line.name] = line.metadata["otherwise"]()
            continue
        progress(line.name.replace("_", " "), index / len(lines))
        # An undefined figure is NaN here and null in the output; NumPy needn't announce it.
        with np.errstate(all="ignore"):
            computed[line.name] = part.of(study)
            found += part.findings(study, computed[line.name])
    found = by_urgency(found)
    return Results(
        format=FORMAT,
        **computed,
        findings=found,
        alarms=alarm_codes(found),
        checks=apply_rules(study, found),
        run=this_run(),
    )


def headline_of(r: Results) -> Headline:
    """For sections that apply only to a model that predicts."""
    assert r.headline is not None
    return r.headline


def threshold_of(r: Results) -> Threshold:
    assert r.threshold is not None
    return r.threshold
