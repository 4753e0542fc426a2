"""Tests that a column is distributed alike in each group of rows."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy import special

from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.distribution import Distribution
from logitreport.stats.fitting.conditional import Conditional
from logitreport.stats.fitting.newton import fit, fit_empty
from logitreport.stats.groups.fisher import fisher_p
from logitreport.stats.uncertainty import Sampling, p_value

GroupTest = Literal[
    "welch_t", "welch_anova", "kruskal_wallis", "chi_squared", "fisher", "fisher_simulated",
    "design_wald", "design_rank", "rao_scott", "conditional",
]  # fmt: skip

FEWEST_EXPECTED = 5
MOST_DRAWN = 1e9  # NumPy's limit for hypergeometric draws
MOST_DESIGN_CELLS = 400


def welch_p(groups: Sequence[Distribution]) -> float:
    """Welch's analysis of variance, which for two groups is his t test."""
    size, mean, sd = np.array([(own.total, own.mean, own.sd) for own in groups]).T
    error, count = sd**2 / size, len(groups)
    if count == 2:  # this form allows one group to have no spread
        df = error.sum() ** 2 / (error**2 / (size - 1)).sum()
        return p_value(float(np.ptp(mean) ** 2 / error.sum()), 1, df)
    share = 1 / error / (1 / error).sum()
    spread = ((1 - share) ** 2 / (size - 1)).sum() / (count**2 - 1)
    statistic = ((mean - share @ mean) ** 2 / error).sum() / (1 + 2 * (count - 2) * spread)
    return p_value(float(statistic), count - 1, 1 / (3 * spread))


def kruskal_wallis_p(groups: Sequence[Distribution], every: Distribution) -> float:
    """With the correction for ties. `every` is the groups together."""
    ties, total = every.counts(every.distinct[1:]), every.total
    above = np.array([own.chance_above(every) for own in groups])
    between = np.array([own.total for own in groups]) @ (above - 0.5) ** 2
    variance = (1 - ((ties / total) ** 3).sum()) / 12 * total / (total - 1)
    return p_value(float(between / variance), len(groups) - 1) if len(ties) > 1 else np.nan


def _pearson(table: Floats) -> tuple[float, Floats]:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(((table - expected) ** 2 / expected).sum()), expected


def independence_p(table: Floats, rng: np.random.Generator) -> tuple[float, GroupTest]:
    """For counts with no empty row or column."""
    statistic, expected = _pearson(table)
    if expected.min() >= FEWEST_EXPECTED or table.sum() >= MOST_DRAWN:
        return p_value(statistic, (len(table) - 1) * (table.shape[1] - 1)), "chi_squared"
    p, exact = fisher_p(table.round().astype(np.int64), rng)
    return p, "fisher" if exact else "fisher_simulated"


def design_means_p(values: Floats, groups: Ints, sampling: Sampling) -> float:
    """The Wald test of svyttest and regTermTest. `groups` count from 0, and none is empty."""
    sizes = np.bincount(groups, sampling.w)
    means = np.bincount(groups, sampling.w * values) / sizes
    influence = (values - means[groups]) / sizes[groups]
    first, *others = (influence * (groups == k) for k in range(len(sizes)))
    variance, gaps = sampling.covariance([own - first for own in others]), means[1:] - means[0]
    df, spread = sampling.df() - len(gaps), np.linalg.eigvalsh(variance)
    if df < 1 or spread[0] <= 1e-12 * max(spread[-1], values.var() / len(values)):
        return np.nan
    return p_value(float(gaps @ np.linalg.solve(variance, gaps)), len(gaps), df)


def design_ranks_p(values: Floats, groups: Ints, sampling: Sampling) -> float:
    """Lumley and Scott's rank test, as svyranktest. Ties share the middle of their weight."""
    tied = np.unique(values, return_inverse=True)[1]
    weights = np.bincount(tied, sampling.w)
    ranks = (np.cumsum(weights) - weights / 2) / weights.sum()
    return design_means_p(ranks[tied], groups, sampling)


def rao_scott_p(levels: Ints, groups: Ints, sampling: Sampling) -> float:
    """Pearson's statistic with the second-order correction, as F: svychisq's default."""
    shape = int(levels.max()) + 1, int(groups.max()) + 1
    cells, count = levels * shape[1] + groups, shape[0] * shape[1]
    if count > MOST_DESIGN_CELLS:
        return np.nan
    shares = np.bincount(cells, sampling.w, count) / sampling.w.sum()
    contrasts = np.kron(*(np.diff(np.eye(size)) for size in shape))
    scaled = contrasts * np.divide(1, shares, out=np.zeros(count), where=shares > 0)[:, None]
    by_design = scaled.T @ sampling.cell_covariance(cells, count) @ scaled
    effects = np.linalg.pinv(contrasts.T @ scaled, hermitian=True) @ by_design
    if not np.trace(effects) > 1e-12 / len(cells):
        return np.nan
    df = np.trace(effects) ** 2 / np.trace(effects @ effects)
    statistic = _pearson(shares.reshape(shape))[0] / np.trace(effects)
    return float(special.fdtrc(df, df * sampling.df(), statistic))


def conditional_p(columns: Floats, y: Floats, sets: Ints) -> float:
    """The likelihood-ratio test that these columns don't tell cases from their own controls."""
    data = Conditional.of(
        np.column_stack([np.ones(len(y)), columns]), y, np.ones(len(y)), None, sets
    )
    informative = np.concatenate([np.empty(0, np.intp), *(own.rows.ravel() for own in data.layout)])
    if not len(informative):
        return np.nan
    data = data.take(informative)
    narrow = data.keeping(data.parameters_of(data.independent_columns().kept))
    if not narrow.width:
        return np.nan
    return p_value(max(fit_empty(narrow).deviance - fit(narrow).deviance, 0), narrow.width)
