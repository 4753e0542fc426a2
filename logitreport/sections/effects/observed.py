"""Observed rates along a predictor, to set beside the model's line."""

import numpy as np
from scipy.special import logit  # ours clips, which would move a rate of 0 or 1

from logitreport.sections.curves import Rates, rates
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, sigmoid
from logitreport.stats.smooth import Binned, binned


def _group_means(study: Study, name: str, of: Floats, grid: list[float] | None) -> Binned:
    """At each value of `grid`, or else in up to ten groups of similar size."""
    rows = study.population
    values = study.plotted.values(rows, name)
    if grid is None:
        return binned(values, of, rows.w).merged(int(np.clip(rows.total // 25, 3, 10)))
    index = np.searchsorted(grid, values)
    size, total = (np.bincount(index, w, len(grid))[: len(grid)] for w in (rows.w, rows.w * of))
    return Binned(np.arange(len(grid)) * 1.0, total / size, size * 1.0)


def observed_rates(study: Study, name: str, grid: list[float] | None) -> Rates:
    rows = study.population
    groups = _group_means(study, name, study.is_event(rows), grid)
    usual_weight = 1.0 if rows.counted else _group_means(study, name, rows.w, grid).y
    return rates(groups.x, groups.y, groups.w / usual_weight, study.level)


def adjusted_rates(study: Study, name: str, grid: list[float], line: Floats, few: bool) -> Rates:
    """Each group stands as far from the line, in log-odds, as its rate is from its fitted one."""
    seen = observed_rates(study, name, grid if few else None)
    fitted = _group_means(study, name, sigmoid(study.fit.log_odds), grid if few else None).y
    shift = logit(line if few else np.interp(seen.x, grid, line)) - logit(fitted)
    y, low, high = (sigmoid(logit(own) + shift) for own in (seen.y, seen.low, seen.high))
    return Rates(seen.x, y, low, high)
