"""The matched sets that weigh most on the fit."""

from dataclasses import dataclass

import numpy as np

from logitreport.sections.diagnostics.sway import LISTED, Sway, highest, sway
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import row_dots
from logitreport.stats.matrix import dense

FEWEST_SETS = 4 * LISTED  # of fewer, five are too large a part to leave out


@dataclass(frozen=True)
class InfluentialSet:
    rows: int
    cases: int
    cook: float  # from its score, as survival's dfbeta is


@dataclass(frozen=True)
class InfluentialSets:
    listed: dict[int, InfluentialSet]  # by first row
    sway: Sway


def compute(study: Study) -> InfluentialSets:
    fitted, rows = study.fit.inspected, study.train
    assert rows.sets is not None
    if not fitted.parameters:
        return InfluentialSets({}, Sway({}, np.nan, False, None))
    _, first, sets = np.unique(rows.sets, return_index=True, return_inverse=True)
    data = fitted.ml.likelihood
    misses = data.residuals(fitted.fit.beta)[0]
    scores = np.array(
        [np.bincount(sets, misses * dense(data.x)[:, k]) for k in data.column_of.tolist()],
        dtype=float,
    ).T
    moves = scores @ fitted.fit.covariance
    cook = row_dots(moves, scores) / fitted.parameters
    flagged = highest(cook)
    numbers, sizes, cases = rows.numbers[first], np.bincount(sets), np.bincount(sets, rows.y)
    listed = {
        int(numbers[k]): InfluentialSet(int(sizes[k]), int(cases[k]), float(cook[k]))
        for k in flagged
    }
    if len(sizes) < FEWEST_SETS:
        return InfluentialSets(listed, Sway({}, np.nan, False, None))
    without = rows.w * ~np.isin(sets, flagged)
    return InfluentialSets(listed, sway(study, without, moves[flagged], numbers[flagged]))


INFLUENTIAL_SETS = Part(compute)
