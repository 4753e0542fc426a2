"""Findings in order of importance, and the spec's pass-or-fail rules."""

from collections.abc import Iterable
from dataclasses import dataclass

from logitreport.errors import Finding, FindingCode
from logitreport.sections.data.result import DATA
from logitreport.sections.evaluation.result import headline_metrics
from logitreport.sections.study.study import Study
from logitreport.spec.base import Limits

# What undermines the whole report comes first; any code not listed follows these.
URGENCY: tuple[FindingCode, ...] = (
    "not_converged", "outcome_reversed", "out_of_range", "newly_missing", "performance_drop",
    "unexpected_rate", "drift", "leakage", "suspect_code", "extreme_value", "coded_category",
    "rare_class", "survey_design", "matched_sets", "missing_by_design", "repeated_id", "no_signal",
    "poor_overlap", "sparse_exposure", "separation", "rows_dropped", "imputed", "cluster_split",
    "proportional_odds", "exposure_curve", "curvature", "link", "poor_fit", "small_sample",
    "more_missing", "beyond_training", "miscalibration",
)  # fmt: skip
# Something is wrong, whatever the rules say: these lead page one, and a quiet run prints them.
ALARMS: tuple[FindingCode, ...] = (
    "not_converged", "outcome_reversed", "out_of_range", "newly_missing", "performance_drop",
    "unexpected_rate", "drift", "unscored",
)  # fmt: skip


@dataclass(frozen=True)
class Check:
    rule: str
    passed: bool
    value: float | str | None
    min: float | None = None
    max: float | None = None
    term: str | None = None
    period: str | None = None


def within(rule: str, value: float, limits: Limits) -> Check:
    """A value that is undefined fails, since nobody may be watching."""
    return Check(rule, limits.allow(value), value, limits.min, limits.max)


def forbidden(codes: Iterable[str], found: list[Finding]) -> list[Check]:
    return [Check("forbid", all(finding.code != code for finding in found), code) for code in codes]


def by_urgency(found: list[Finding]) -> list[Finding]:
    rank = {code: index for index, code in enumerate(URGENCY)}
    return sorted(found, key=lambda f: (f.severity != "warning", rank.get(f.code, len(rank))))


def alarms_among(found: list[Finding]) -> list[Finding]:
    return [f for f in found if f.code in ALARMS and f.severity == "warning"]


def alarm_codes(found: list[Finding]) -> list[FindingCode]:
    return list(dict.fromkeys(finding.code for finding in alarms_among(found)))


def apply_rules(study: Study, found: list[Finding]) -> list[Check]:
    rules, rows = study.spec.checks, DATA.of(study)
    values = {name: metric.value for name, metric in headline_metrics(study).items()}
    values |= {"rows": rows.account.rows_used, "events": rows.events}
    checks = [
        within(name, values[name], limits)
        for name, limits in rules.limits.items()
        if name in values
    ]
    # A fit that didn't converge must not replace a good model, so that rule goes without saying.
    unsaid = [finding.code for finding in found if finding.code == "not_converged"]
    return checks + forbidden(dict.fromkeys([*rules.forbid, *unsaid]), found)
