"""The rows that weigh most on the fit, and what the fit would be without them."""

from dataclasses import dataclass

import numpy as np

from logitreport.data.split import has_both_outcomes
from logitreport.errors import Finding
from logitreport.model.fitting import refit
from logitreport.sections.model.result import FINAL_MODEL
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.fitting.influence import Influence, influence

LISTED = 5
SWAYED = 1.0  # standard errors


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
    step: float | None  # of a numeric predictor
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


def _extreme_rows(measures: Influence) -> tuple[Ints, Ints]:
    """The flagged rows, and the most extreme by any measure in order of Cook's distance."""
    flagged = _highest(measures.cook)
    every = np.unique(
        np.r_[flagged, _highest(abs(measures.studentized)), _highest(measures.leverage)]
    )
    return flagged, every[np.argsort(-measures.cook[every], kind="stable")]


def _list_rows(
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
    rows = np.union1d(study.plotted.rows(study.train), every)
    return Bubbles(measures.leverage[rows], measures.studentized[rows], measures.cook[rows])


def _watched(study: Study) -> list[int]:
    """The parameters whose estimates the study is about."""
    blocks = (block for term, block in study.fit.final.blocks.items() if study.concerns(term))
    return [column for block in blocks for column in block.tolist()]


def _shifts_without(study: Study, flagged: Ints) -> dict[str, Shift]:
    """Rows that stand for several observations lose the first five of them, in all."""
    final, rows = study.fit.final, study.train
    w = rows.w.copy()
    lost = np.diff(np.minimum(np.cumsum(w[flagged]), LISTED), prepend=0)
    w[flagged] -= lost if rows.counted else w[flagged]
    if not has_both_outcomes(rows.weighted(w)):
        return {}
    estimator = "firth" if final.estimator == "firth" else study.spec.model.estimator
    after, shifts = refit(final, w, estimator).finite_coefficients(), {}
    watched = {final.names[column] for column in _watched(study)}
    for name, before in FINAL_MODEL.of(study).coefficients.items():
        if before.se > 0 and name in watched:
            estimate, step = after.get(name, np.nan), study.landmarks.get(name)
            per = None if step is None else step.step
            ratios = np.exp(np.array([before.estimate, estimate]) * (per or 1)).tolist()
            shifts[name] = Shift(
                ratios[0], ratios[1], per, (estimate - before.estimate) / before.se
            )
    return shifts


def _largest_single_pull(study: Study, measures: Influence, flagged: Ints) -> tuple[float, int]:
    """The most that one flagged row moves a coefficient, in standard errors, and its number."""
    final, inference = study.fit.final, study.fit.inference
    watched = _watched(study)
    se = inference.standard_errors(np.eye(final.parameters)[watched])
    pull = np.sqrt(measures.cook[flagged] * final.parameters)
    direction = final.fit.likelihood.x[flagged] @ final.fit.root
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    moved = np.nan_to_num(abs(direction @ final.fit.root.T[:, watched]) * pull[:, None] / se)
    most = moved.max(axis=1, initial=0)
    return float(most.max()), int(study.train.numbers[flagged[most.argmax()]])


@dataclass(frozen=True)
class InfluentialRows:
    measures: Influence
    extremes: Ints
    listed: dict[int, InfluentialRow]
    shifts: dict[str, Shift]
    largest_pull: float
    assessed: bool
    finding: Finding | None  # if one row, and the flagged rows together, each sway a coefficient


def compute(study: Study) -> InfluentialRows:
    final = study.fit.final
    measures = influence(final.fit, study.fit.log_odds, study.train.counted)
    flagged, extremes = _extreme_rows(measures)
    shifts = _shifts_without(study, flagged)
    pull, row = _largest_single_pull(study, measures, flagged)
    assessed = bool(shifts) and not (final.separation and final.separation.complete)
    finding = None
    if assessed and pull > SWAYED:
        moved = max(shifts, key=lambda name: abs(np.nan_to_num(shifts[name].standard_errors)))
        shift, term = shifts[moved], FINAL_MODEL.of(study).coefficients[moved].term
        figures = {"row": row, "coefficient": moved, "odds_ratio": shift.odds_ratio}
        figures |= {"without": shift.without, "step": shift.step}
        if abs(shift.standard_errors) > SWAYED:
            finding = Finding("influence", "warning", term, figures)
    listed = _list_rows(study, measures, flagged, extremes)
    return InfluentialRows(measures, extremes, listed, shifts, pull, assessed, finding)


INFLUENTIAL_ROWS = Part(compute)
