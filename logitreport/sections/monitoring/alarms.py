"""What monitoring concludes: findings, and the saved model's checks applied to new rows."""

import math
from collections.abc import Iterable, Iterator

from logitreport.data.cells.codes import REPEATED
from logitreport.errors import Finding
from logitreport.model.saved.record import Baseline, HeldOut, SavedModel
from logitreport.sections.findings.checks import Check, by_urgency, forbidden, within
from logitreport.sections.monitoring.drift import FALSE_ALARMS, Drift, PeriodResult
from logitreport.sections.monitoring.grades import GradeRate
from logitreport.spec.base import Limits
from logitreport.stats.metrics.scored import Metric
from logitreport.stats.uncertainty import critical_value
from logitreport.text import of_class

# How far from its held-out value a metric must move to matter, and in which direction.
MATERIAL = {
    "auc": (-0.05, math.inf),
    "sensitivity": (-0.15, math.inf),
    "specificity": (-0.15, math.inf),
    "calibration_intercept": (-0.3, 0.3),
    "calibration_slope": (-0.25, 0.35),
}
MANY_UNSCORED = 0.05
PLENTY = 10

Periods = dict[str, PeriodResult]


def _drifts(period: PeriodResult) -> dict[str | None, Drift]:
    return {None: period.score, **period.predictors}  # type: ignore[dict-item]


def _chance_limits(
    now: Metric, before: HeldOut, level: float, periods: int, margin: bool = True
) -> tuple[float, float]:
    """How far from the held-out value the sampling error of both figures takes a metric."""
    assert before.value is not None
    if math.isnan(now.low):
        return before.value, before.value
    earlier = ((before.high or 0) - (before.low or 0)) / 2 * margin
    widen = critical_value(1 - FALSE_ALARMS / periods) / critical_value(level)
    down, up = (widen * math.hypot(end - now.value, earlier) for end in (now.high, now.low))
    return before.value - down, before.value + up


def _is_outside(value: float, limits: tuple[float, float]) -> bool:
    return value < limits[0] or value > limits[1]


def _lacks_an_outcome(period: PeriodResult) -> bool:
    """All outcomes alike, where the model expects plenty of each: probably a broken feed."""
    if period.performance is None or period.performance.events not in (0, period.performance.n):
        return False
    chance = period.mean_risk if period.performance.events == 0 else 1 - period.mean_risk
    return chance * period.performance.n >= PLENTY


def _vanished(period: PeriodResult) -> Iterator[str]:
    """The classes that no row has, though the model expects plenty."""
    assert period.performance is not None and period.performance.classes is not None
    for name, chance in (period.mean_probabilities or {}).items():
        absent = not period.performance.classes[name]["prevalence"].value
        if absent and chance * period.performance.n >= PLENTY:
            yield name


def _is_more_than_chance(share: float, rows: int, baseline: Baseline, periods: int) -> bool:
    """Whether so many new rows can be of a kind that no training row was, if nothing changed."""
    among_the_new = rows / (rows + sum(baseline.counts))
    return bool(among_the_new ** (share * rows) < FALSE_ALARMS / periods)


def _unscorable(
    model: SavedModel, name: str, period: PeriodResult, periods: int
) -> Iterator[Finding]:
    """Values that training never had. However few, they are noted; past chance, they are alarms."""
    for term, drift in period.predictors.items():
        baseline, figures = model.baselines[term], {"period": name}
        if drift.outside_rate > 0:
            many = _is_more_than_chance(drift.outside_rate, period.rows, baseline, periods)
            alarm = many or drift.outside_codes >= REPEATED
            own = {"share": drift.outside_rate, "value": drift.outside_value}
            yield Finding("out_of_range", "warning" if alarm else "note", term, figures | own)
        if drift.missing_rate > 0 and drift.missing_rate_in_training == 0:
            alarm = _is_more_than_chance(drift.missing_rate, period.rows, baseline, periods)
            own = {"share": drift.missing_rate}
            yield Finding("newly_missing", "warning" if alarm else "note", term, figures | own)


def _drifted(name: str, period: PeriodResult, levels: dict[str, list[str]]) -> Iterator[Finding]:
    for term, drift in _drifts(period).items():
        if drift.alarm:
            figures = {"period": name, "psi": drift.psi, "moved": drift.moved}
            means = {"mean": drift.mean, "mean_in_training": drift.mean_in_training}
            yield Finding("drift", "warning", term, figures | means)
        if drift.new_rate > 0:
            new = {"period": name, "share": drift.new_rate, "levels": levels.get(term or "", [])}
            yield Finding("new_levels", "note", term, new)


def metric_limits(
    model: SavedModel, period: PeriodResult, periods: int
) -> dict[str, tuple[float, float]]:
    """Beyond these, a metric has moved both materially and by more than chance."""
    if period.performance is None:
        return {}
    judged = {"prevalence": (0.0, 0.0)} if _lacks_an_outcome(period) else MATERIAL
    if model.outcome.classes:
        intercepts = (of_class("calibration_intercept", own) for own in model.outcome.names)
        judged = {"auc": MATERIAL["auc"]} | dict.fromkeys(
            intercepts, MATERIAL["calibration_intercept"]
        )
        judged |= {of_class("prevalence", own): (0.0, 0.0) for own in _vanished(period)}
        periods *= math.ceil(len(judged) / len(MATERIAL))
    limits = {}
    for metric, (down, up) in judged.items():
        now, before = period.performance.watched[metric], model.held_out[metric]
        if before.value is not None and not math.isnan(now.value):
            low, high = _chance_limits(now, before, model.spec.model.level, periods)
            limits[metric] = min(low, before.value + down), max(high, before.value + up)
    return limits


def _performance_drops(
    model: SavedModel, name: str, period: PeriodResult, periods: int
) -> Iterator[Finding]:
    for metric, limits in metric_limits(model, period, periods).items():
        assert period.performance is not None
        if _is_outside(value := period.performance.watched[metric].value, limits):
            figures = {"period": name, "metric": metric, "value": value}
            before = {"held_out": model.held_out[metric].value}
            yield Finding("performance_drop", "warning", None, figures | before)


def _unexpected_rates(
    model: SavedModel, name: str, rates: Iterable[GradeRate | None]
) -> Iterator[Finding]:
    for own in rates:
        if own and own.alarm:
            place = {"period": name, "grade": own.grade, "of_card": model.card is not None}
            figures = {"observed": own.observed, "expected": own.expected}
            yield Finding("unexpected_rate", "warning", None, place | figures)


def span_of(periods: Periods) -> str:
    """A name for the complete periods together."""
    first, *_, last = (name for name, own in periods.items() if own.outcomes_complete)
    return f"{first} – {last}"


def find(
    model: SavedModel, periods: Periods, together: list[GradeRate], new_levels: dict[str, list[str]]
) -> list[Finding]:
    found: list[Finding] = []
    expected_loss = sum(b.counts[-1] / sum(b.counts) for b in model.baselines.values()) * (
        model.spec.missing.kind == "drop"
    )
    for name, period in periods.items():
        found += _drifted(name, period, new_levels)
        found += _unscorable(model, name, period, len(periods))
        if period.unscored > expected_loss + MANY_UNSCORED:
            figures = {"period": name, "share": period.unscored}
            found.append(Finding("unscored", "warning", None, figures))
        found += _performance_drops(model, name, period, len(periods))
        if not _lacks_an_outcome(period):  # which is already an alarm, and the better description
            found += _unexpected_rates(model, name, [period.all_grades, *(period.grades or ())])
    if together and not any(map(_lacks_an_outcome, periods.values())):
        found += _unexpected_rates(model, span_of(periods), together)
    return by_urgency(found)


def _psi_checks(name: str, period: PeriodResult, limits: Limits) -> Iterator[Check]:
    for term, drift in _drifts(period).items():
        if not math.isnan(drift.psi):
            passed = limits.allow(drift.psi) or drift.psi <= drift.chance_limit
            yield Check("psi", passed, drift.psi, limits.min, limits.max, term, name)


def apply_checks(model: SavedModel, periods: Periods, findings: list[Finding]) -> list[Check]:
    """A metric's rule is breached only by more than a small batch's own noise."""
    rules, level = model.spec.checks, model.spec.model.level
    scored, total = (
        sum(getattr(p, count) for p in periods.values()) for count in ("rows_scored", "rows")
    )
    checks = []
    for rule, limits in rules.limits.items():
        if rule in ("rows", "unscored"):
            checks.append(within(rule, scored if rule == "rows" else 1 - scored / total, limits))
        for name, period in periods.items():
            if rule == "psi":
                checks += _psi_checks(name, period, limits)
            elif period.performance and rule in period.performance.metrics:
                now, before = period.performance.metrics[rule], model.held_out[rule]
                held = before.value is not None and limits.allow(before.value)
                noise = (
                    held
                    and not math.isnan(now.low)
                    and not _is_outside(
                        now.value, _chance_limits(now, before, level, len(periods), margin=False)
                    )
                )
                if not math.isnan(now.value) or _lacks_an_outcome(period):
                    passed = limits.allow(now.value) or noise
                    checks.append(
                        Check(rule, passed, now.value, limits.min, limits.max, None, name)
                    )
    return checks + forbidden(rules.forbid, findings)
