"""The rows that weigh most on the fit, and what the fit would be without them."""

from dataclasses import dataclass

import numpy as np

from logitreport.sections.diagnostics.residuals import Residuals, residual_plots
from logitreport.sections.diagnostics.sway import LISTED, Sway, highest, sway
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.fitting.influence import Influence, class_influence, class_moves, influence
from logitreport.stats.matrix import dense


@dataclass(frozen=True)
class InfluentialRow:
    studentized: float
    leverage: float
    cook: float
    event: bool | None
    outcome: str
    flagged: bool  # among the highest Cook's distances
    id: str | None


@dataclass(frozen=True)
class Bubbles:
    leverage: Floats
    studentized: Floats
    cook: Floats


def _extreme_rows(measures: Influence) -> tuple[Ints, Ints]:
    """The flagged rows, and the most extreme by any measure in order of Cook's distance."""
    flagged = highest(measures.cook)
    every = np.unique(
        np.r_[flagged, highest(abs(measures.studentized)), highest(measures.leverage)]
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
            event=None if study.classes else bool(study.train.y[row]),
            outcome=study.dataset.outcome.names[study.train.labels[row]],
            flagged=bool(row in flagged),
            id=study.dataset.ids.get(number),
        )
        listed.setdefault(number, entry)
    return listed


def _bubbles(study: Study, measures: Influence, every: Ints) -> Bubbles:
    rows = np.union1d(study.plotted.rows(study.train), every)
    return Bubbles(measures.leverage[rows], measures.studentized[rows], measures.cook[rows])


def _sway(study: Study, measures: Influence, flagged: Ints) -> Sway:
    """Rows that stand for several observations lose the first five of them, in all."""
    fit, rows = study.fit.inspected.fit, study.train
    w = rows.w.copy()
    lost = np.diff(np.minimum(np.cumsum(w[flagged]), LISTED), prepend=0)
    w[flagged] -= lost if rows.counted else w[flagged]
    if (data := study.fit.inspected.of_classes) is not None:
        return sway(study, w, class_moves(data, fit, rows.counted, flagged), rows.numbers[flagged])
    direction = dense(fit.likelihood.x[flagged]) @ fit.root
    direction /= np.linalg.norm(direction, axis=1, keepdims=True)
    distance = np.sqrt(measures.cook[flagged] * len(fit.beta))
    return sway(study, w, direction @ fit.root.T * distance[:, None], rows.numbers[flagged])


@dataclass(frozen=True)
class InfluentialRows:
    """It keeps no measure of every row, since the table may be long."""

    listed: dict[int, InfluentialRow]
    sway: Sway
    bubbles: Bubbles
    residuals: Residuals | None


def compute(study: Study) -> InfluentialRows:
    fitted = study.fit.inspected
    if fitted.of_classes is None:
        measures = influence(fitted.fit, fitted.own_log_odds, study.train.counted)
    else:
        measures = class_influence(fitted.of_classes, fitted.fit, study.train.counted)
    flagged, extremes = _extreme_rows(measures)
    listed = _list_rows(study, measures, flagged, extremes)
    drawn = study.has_event and study.shows("diagnostics")
    return InfluentialRows(
        listed,
        _sway(study, measures, flagged),
        _bubbles(study, measures, extremes),
        residual_plots(study, measures, extremes) if drawn else None,
    )


INFLUENTIAL_ROWS = Part(compute)
