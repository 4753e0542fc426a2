"""Observed against expected event rates in groups, and how far apart chance puts them."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from logitreport.stats.arrays import Ints, weighted_mean
from logitreport.stats.metrics.drift import design_effect
from logitreport.stats.metrics.scored import Scored

MOST_TRIALS = 100_000  # limits for more rows are those for so many, which are slightly wider


@dataclass(frozen=True)
class Rates:
    n: float = 0.0  # observations
    events: float = 0.0
    weight: float = 0.0
    size: float = 0.0  # as so many independent rows
    expected: float = np.nan
    observed: float = np.nan


def _rates(scored: Scored, rows: Ints | slice) -> Rates:
    sampling, y = scored.sampling.take(rows), scored.y[rows]
    w, seen = sampling.w, sampling.observations
    if not (weight := float(w.sum())):
        return Rates()
    effect = design_effect(y.astype(np.intp), w, sampling.cluster) if sampling.robust else 1
    expected, observed = (min(weighted_mean(own, w), 1.0) for own in (scored.p[rows], y))
    return Rates(float(seen.sum()), float(seen @ y), weight, weight / effect, expected, observed)


def rates_by_group(scored: Scored, groups: Ints, count: int) -> list[Rates]:
    """Of each group, then of all rows."""
    each = (_rates(scored, np.flatnonzero(groups == k)) for k in range(count))
    return [*each, _rates(scored, slice(None))]


def binomial_p(events: float, size: float, rate: float) -> float:
    """Exact and two-sided: twice the smaller tail. The counts needn't be whole."""
    at_least = special.betainc(events, size - events + 1, rate) if events > 0 else 1.0
    at_most = special.betaincc(events + 1, size - events, rate) if events < size else 1.0
    return float(min(2 * at_least, 2 * at_most, 1.0))


def rate_limits(size: float, rate: float, known_from: float, alpha: float) -> tuple[float, float]:
    """The rates that `size` rows go beyond with a chance of at most `alpha`, both sides together.

    `rate` is itself known only from so many rows, so the count of events is beta-binomial.
    """
    n = min(max(round(size), 1), MOST_TRIALS)
    k, a, b = np.arange(n + 1), known_from * rate + 0.5, known_from * (1 - rate) + 0.5
    logs = special.betaln(k + a, n - k + b) - special.betaln(k + 1, n - k + 1)
    below = np.cumsum(special.softmax(logs))
    low, high = np.searchsorted(below, [alpha / 2, 1 - alpha / 2]).clip(max=n).tolist()
    return low / n, high / n
