"""The population stability index, and how large chance alone makes it."""

import numpy as np
from scipy import special

from logitreport.stats.arrays import Floats


def psi(expected: Floats, observed: Floats) -> float:
    """From counts in the same bins. An empty bin gets half a row, unless both are empty."""
    used = (expected > 0) | (observed > 0)
    before, now = (np.where(c[used] > 0, c[used], 0.5) for c in (expected, observed))
    before, now = before / before.sum(), now / now.sum()
    return float((now - before) @ np.log(now / before))


def chance_limit(expected: Floats, observed: Floats, alpha: float) -> float:
    """The PSI that samples of these sizes exceed with probability `alpha` when nothing drifts."""
    df = max(int(((expected > 0) | (observed > 0)).sum()) - 1, 1)
    return float(special.chdtri(df, alpha) * (1 / expected.sum() + 1 / observed.sum()))
