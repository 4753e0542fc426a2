"""Observed against predicted, overall and by risk group, and what can be said of the gap."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitreport.document.numbers import is_known
from logitreport.plain import count
from logitreport.sections.curves import Rates
from logitreport.sections.evaluation.result import SOUND_INTERCEPT, SOUND_SLOPE, is_miscalibrated
from logitreport.sections.external.study import ExternalStudy
from logitreport.stats.arrays import Ints, logit, sigmoid, weighted_mean
from logitreport.stats.metrics.calibration import RiskGroups
from logitreport.stats.metrics.classification import clopper_pearson
from logitreport.stats.metrics.scored import Metric

GROUP_GAP = 0.4  # in log-odds: odds half as large again
Verdict = Literal["off", "uneven", "doubtful", "unproven", "close"]
Fault = Literal["too_high", "too_low", "too_extreme", "too_moderate"]


@dataclass(frozen=True)
class RiskGroup:
    """Counts are of observations; rates use any weights."""

    n: float
    events: float
    lowest: float  # of the risks, or of a score that only ranks
    highest: float
    predicted: float
    observed: float
    low: float
    high: float
    clearly_off: bool


@dataclass(frozen=True)
class Calibration:
    predicted: float
    observed: float
    verdict: Verdict
    faults: list[Fault]  # those whose interval excludes the ideal


def risk_groups(study: ExternalStudy) -> list[RiskGroup]:
    """Tenths, from the lowest risk. Equal predictions stay together."""
    scored, found = study.predictions.final, []
    values = np.unique(scored.p)
    index: Ints = np.searchsorted(values, scored.p)
    if len(values) > 10:
        index = RiskGroups.of(scored.y, scored.p, scored.w).index
    parts = [scored.take(index == k) for k in range(index.max() + 1)]
    sign = -1 if study.ranks_only and study.keys.higher == "safer" else 1
    for own in parts:
        size, seen = own.effective_size, own.sampling.observations
        observed = min(weighted_mean(own.y, own.w), 1.0)
        predicted = np.nan if study.ranks_only else weighted_mean(own.p, own.w)
        low, high = clopper_pearson(observed * size, size, 1 - 0.01 / len(parts))
        with_slack = sigmoid(logit(np.array([predicted])) + np.array([-GROUP_GAP, GROUP_GAP]))
        far = not (study.ranks_only or with_slack[0] <= observed <= with_slack[1])
        found.append(
            RiskGroup(
                count(seen.sum()),
                count(seen @ own.y),
                float((sign * own.p).min()),
                float((sign * own.p).max()),
                predicted,
                observed,
                *clopper_pearson(observed * size, size, study.level),
                clearly_off=far and not low <= predicted <= high,
            )
        )
    return found


def as_points(groups: list[RiskGroup]) -> Rates:
    return Rates(*np.array([(g.predicted, g.observed, g.low, g.high) for g in groups]).T)


def _within(metric: Metric, sound: tuple[float, float]) -> bool:
    return sound[0] <= metric.low and metric.high <= sound[1]


def judge_calibration(
    study: ExternalStudy, metrics: dict[str, Metric], groups: list[RiskGroup]
) -> Calibration:
    """`close` needs both intervals inside the sound ranges: a wide one proves nothing."""
    scored = study.predictions.final
    intercept, slope = metrics["calibration_intercept"], metrics["calibration_slope"]
    ratio = metrics["observed_expected"]
    # Risks that are all nearly 0 or 1 leave the intercept undefined, but not the ratio.
    unmeasured = not is_known(intercept.value)
    shown: dict[Fault, bool] = {
        "too_high": ratio.high < 1 if unmeasured else intercept.high < 0,
        "too_low": ratio.low > 1 if unmeasured else intercept.low > 0,
        "too_extreme": slope.high < 1 and slope.value > 0,  # below 0, they run the wrong way
        "too_moderate": slope.low > 1,
    }
    faults = [fault for fault, is_shown in shown.items() if is_shown]
    verdict: Verdict = "doubtful" if faults else "unproven"
    uneven = any(group.clearly_off for group in groups)
    if is_miscalibrated(metrics, study.level) or (unmeasured and uneven and faults):
        verdict = "off"
    elif uneven:
        verdict = "uneven"
    elif _within(intercept, SOUND_INTERCEPT) and _within(slope, SOUND_SLOPE):
        verdict = "close"
    predicted, observed = (weighted_mean(own, scored.w) for own in (scored.p, scored.y))
    return Calibration(predicted, observed, verdict, faults)
