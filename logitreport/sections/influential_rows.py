"""The rows that weigh most on the fit, and what the fit would be without them."""

from dataclasses import dataclass

import numpy as np

from logitreport.data.split import has_both_outcomes
from logitreport.model.fitting import refit
from logitreport.sections import model
from logitreport.sections.study import Study
from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.influence import Influence

LISTED = 5


@dataclass(frozen=True)
class InfluentialRow:
    studentized: float
    leverage: float
    cook: float
    event: bool
    flagged: bool  # among the highest Cook's distances
    id: str | None


@dataclass(frozen=True)
class Shift:
    odds_ratio: float
    without: float
    standard_errors: float


@dataclass(frozen=True)
class Bubbles:
    leverage: Floats
    studentized: Floats
    cook: Floats


def _highest(values: Floats) -> Ints:
    """Ties go to the earlier row."""
    cut = np.partition(values, -min(LISTED, len(values)))[-min(LISTED, len(values))]
    rows = np.flatnonzero(values >= cut)
    return rows[np.argsort(-values[rows], kind="stable")[:LISTED]]


def extreme_rows(measures: Influence) -> tuple[Ints, Ints]:
    """The flagged rows, and the most extreme by any measure in order of Cook's distance."""
    flagged = _highest(measures.cook)
    every = np.unique(
        np.r_[flagged, _highest(abs(measures.studentized)), _highest(measures.leverage)]
    )
    return flagged, every[np.argsort(-measures.cook[every], kind="stable")]


def list_rows(
    study: Study, measures: Influence, flagged: Ints, every: Ints
) -> dict[int, InfluentialRow]:
    listed: dict[int, InfluentialRow] = {}
    for row in every:
        number = int(study.train.numbers[row])
        entry = InfluentialRow(
            studentized=float(measures.studentized[row]),
            leverage=float(measures.leverage[row]),
            cook=float(measures.cook[row]),
            event=bool(study.train.y[row]),
            flagged=bool(row in flagged),
            id=study.dataset.ids.get(number),
        )
        listed.setdefault(number, entry)
    return listed


def bubbles(study: Study, measures: Influence, every: Ints) -> Bubbles:
    rows = np.union1d(study.points(study.train), every)
    return Bubbles(measures.leverage[rows], measures.studentized[rows], measures.cook[rows])


def shifts_without(study: Study, flagged: Ints) -> dict[str, Shift]:
    """A row that stands for several observations loses one of them."""
    final, rows = study.final, study.train
    w = rows.w.copy()
    w[flagged] -= np.minimum(w[flagged], 1) if rows.counted else w[flagged]
    if not has_both_outcomes(rows.weighted(w)):
        return {}
    estimator = "firth" if final.estimator == "firth" else study.spec.model.estimator
    without = refit(final, w, estimator)
    finite = without.estimator == "firth" or without.separation is None
    estimable = np.ones(without.parameters, bool)
    if not finite and without.separation is not None:
        estimable = without.separation.estimable(without.to_raw)
    moved = np.where(estimable, without.to_raw @ without.fit.beta, np.nan)
    after = dict(zip(without.names, moved.tolist(), strict=True))
    shifts = {}
    for name, before in list(model.compute(study).coefficients.items())[1:]:
        if before.se > 0:
            estimate = after.get(name, np.nan)
            ratio = float(np.exp(np.minimum(estimate * before.per, 700)))
            shifts[name] = Shift(before.odds_ratio, ratio, (estimate - before.estimate) / before.se)
    return shifts


def largest_single_pull(study: Study, measures: Influence, flagged: Ints) -> tuple[float, int]:
    """The most that one flagged row moves a coefficient, in standard errors, and its number."""
    final, inference = study.final, study.inference
    contrasts = np.eye(final.parameters)[1:]
    se = inference.standard_errors(contrasts)
    pull = np.sqrt(measures.cook[flagged] * final.parameters)
    direction = final.fit.likelihood.x[flagged] @ final.fit.root
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    moved = np.nan_to_num(abs(direction @ final.fit.root.T[:, 1:]) * pull[:, None] / se)
    most = moved.max(axis=1, initial=0)
    return float(most.max()), int(study.train.numbers[flagged[most.argmax()]])
