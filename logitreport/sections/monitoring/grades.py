"""Observed against expected event rates, by grade or risk group and in all."""

from dataclasses import dataclass

import numpy as np

from logitreport.model.saved.record import HeldOutGroup, SavedModel
from logitreport.plain import count
from logitreport.stats.arrays import Ints
from logitreport.stats.metrics.classification import clopper_pearson
from logitreport.stats.metrics.rates import Rates, binomial_p, rate_limits, rates_by_group
from logitreport.stats.metrics.scored import Scored

# Shared among all the grades and periods of one report.
FALSE_ALARMS = 0.005
MATERIAL = 0.3  # in log-odds, as for the calibration intercept


@dataclass(frozen=True)
class GradeRate:
    """Counts are of observations, and rates are weighted."""

    grade: int | None  # from 1, the safest; None for all rows
    n: float
    events: float
    share: float
    share_in_training: float
    expected: float = np.nan  # the mean probability of these rows
    observed: float = np.nan
    low: float = np.nan  # the observed rate's confidence interval
    high: float = np.nan
    p: float = np.nan  # of the binomial test, which takes `expected` to be exact
    lower_limit: float = np.nan
    upper_limit: float = np.nan
    alarm: bool = False


def _times_odds(rate: float, ratio: float) -> float:
    return rate * ratio / (1 - rate + rate * ratio)


def _odds(rate: float) -> float:
    inside = min(max(rate, 1e-9), 1 - 1e-9)
    return inside / (1 - inside)


def _limits(now: Rates, built: HeldOutGroup, alpha: float) -> tuple[float, float]:
    """A rate within these agrees with the model, or is off only as it was when it was built."""
    as_built = _times_odds(now.expected, _odds(built.observed) / _odds(built.expected))
    ends = [
        end
        for rate in (now.expected, as_built)
        for end in (
            *rate_limits(now.size, rate, built.size, alpha),
            *(_times_odds(rate, float(np.exp(step))) for step in (-MATERIAL, MATERIAL)),
        )
    ]
    return min(ends), max(ends)


def _when_built(model: SavedModel, place: int, share: float, now: Rates) -> HeldOutGroup:
    if model.held_out_groups is not None:
        return model.held_out_groups[place]
    # An older file has only the training counts, which clusters or weights discount as they do now.
    size = sum(model.score_baseline.counts) * share * now.size / now.weight
    return HeldOutGroup(size, now.expected, now.expected)


def grade_rates(model: SavedModel, scored: Scored, groups: Ints, periods: int) -> list[GradeRate]:
    """Each grade, then all rows. `groups` counts from 0."""
    shares = [*model.group_shares.tolist(), 1.0]
    every, found = rates_by_group(scored, groups, len(shares) - 1), []
    for place, (share, now) in enumerate(zip(shares, every, strict=True)):
        grade = None if now is every[-1] else place + 1
        if not now.weight:
            found.append(GradeRate(grade, 0, 0, 0.0, share))
            continue
        built = _when_built(model, place, share, now)
        lower, upper = _limits(now, built, FALSE_ALARMS / periods / len(shares))
        events = now.observed * now.size
        found.append(
            GradeRate(
                grade,
                count(now.n),
                count(now.events),
                now.weight / every[-1].weight,
                share,
                now.expected,
                now.observed,
                *clopper_pearson(events, now.size, model.spec.model.level),
                binomial_p(events, now.size, now.expected),
                lower,
                upper,
                not lower - 1e-12 <= now.observed <= upper + 1e-12,
            )
        )
    return found
