"""How far the estimates move without the most influential rows or sets."""

from dataclasses import dataclass, replace

import numpy as np

from logitreport.data.split import has_both_outcomes
from logitreport.errors import Finding
from logitreport.model.fitting import Unmatched
from logitreport.model.matched import Matched
from logitreport.sections.model.result import FINAL_MODEL
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, Ints

LISTED = 5
SWAYED = 1.0  # standard errors


@dataclass(frozen=True)
class Shift:
    odds_ratio: float
    without: float
    step: float | None  # of a numeric predictor
    standard_errors: float


@dataclass(frozen=True)
class Sway:
    shifts: dict[str, Shift]
    largest_pull: float
    assessed: bool
    finding: Finding | None  # if one alone, and the flagged ones together, each sway a coefficient


def highest(values: Floats) -> Ints:
    """Ties go to the earlier row. Equal rows can differ in their last digits."""
    values = values.astype(np.float32)
    cut = np.partition(values, -min(LISTED, len(values)))[-min(LISTED, len(values))]
    rows = np.flatnonzero(values >= cut)
    return rows[np.argsort(-values[rows], kind="stable")[:LISTED]]


def _watched(study: Study) -> list[int]:
    """The parameters whose estimates the study is about."""
    blocks = (block for term, block in study.fit.final.blocks.items() if study.concerns(term))
    return [column for block in blocks for column in block.tolist()]


def _shifts(study: Study, w: Floats) -> dict[str, Shift]:
    fitted = study.fit.inspected
    rows = fitted.design.rows.weighted(w)
    if not has_both_outcomes(rows):
        return {}
    estimator = "firth" if fitted.estimator == "firth" else study.spec.model.of_terms
    family = Unmatched(estimator) if study.predicts else Matched(estimator)
    before, shifts = fitted.finite_coefficients(), {}
    after = family.fit(replace(fitted.design, rows=rows), fitted).finite_coefficients()
    for index in _watched(study):
        name = fitted.names[index]
        if (se := FINAL_MODEL.of(study).coefficients[name].se) > 0:
            both, step = (
                np.array([before[name], after.get(name, np.nan)]),
                study.landmarks.get(fitted.encoding.names[fitted.columns[index]]),
            )
            per = None if step is None else step.step
            ratios = np.exp(both * (per or 1)).tolist()
            shifts[name] = Shift(ratios[0], ratios[1], per, float(both[1] - both[0]) / se)
    return shifts


def sway(study: Study, without: Floats, moves: Floats, numbers: Ints) -> Sway:
    """`without` are the weights less the flagged rows or sets. Each of those has a row of `moves`,
    which is how it alone changes the parameters, and a row number."""
    final, watched, shifts = study.fit.final, _watched(study), _shifts(study, without)
    se = study.fit.inference.standard_errors(np.eye(final.parameters)[watched])
    pulls = np.nan_to_num(abs(moves[:, watched]) / se).max(axis=1, initial=0)
    assessed = bool(shifts) and not (final.separation and final.separation.complete)
    finding = None
    if assessed and pulls.max() > SWAYED:
        moved = max(shifts, key=lambda name: abs(np.nan_to_num(shifts[name].standard_errors)))
        shift, term = shifts[moved], FINAL_MODEL.of(study).coefficients[moved].term
        figures = {"row": int(numbers[pulls.argmax()]), "coefficient": moved}
        figures |= {"odds_ratio": shift.odds_ratio, "without": shift.without, "step": shift.step}
        if abs(shift.standard_errors) > SWAYED:
            finding = Finding("influence", "warning", term, figures)
    return Sway(shifts, float(pulls.max()), assessed, finding)
