"""What a logistic curve is, shown on the user's own strongest numeric predictor."""

from dataclasses import dataclass

import numpy as np

from logitreport.data.rows import Rows
from logitreport.model.fitting import fit_design
from logitreport.model.terms.kinds import Plain
from logitreport.sections.curves import Line
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, sigmoid, weighted_mean
from logitreport.stats.distribution import Distribution


@dataclass(frozen=True)
class Example:
    name: str
    intercept: float
    slope: float
    step: float
    odds_ratio: float
    x: Floats
    straight: Floats
    observed: tuple[float, float]  # the range of the data
    leaves_range: bool
    logistic: Floats
    shifted: list[Floats]  # the intercept lowered and raised by one
    tilted: list[Floats]  # the slope halved and doubled
    outcomes: list[Floats]


@dataclass(frozen=True)
class Primer:
    example: Example | None
    odds_curve: Line
    log_odds_curve: Line
    rate: float
    odds: float


def _strength(study: Study, name: str) -> float:
    rows = study.population
    others, events = (
        Distribution(study.plotted.values(rows, name), rows.w * (rows.y == y)) for y in (0, 1)
    )
    return float(np.nan_to_num(abs(events.chance_above(others) - 0.5)))


def _example(study: Study, name: str) -> Example:
    rows, marks = study.population.only([name]), study.landmarks[name]
    rows = rows.take(np.flatnonzero(~np.isnan(study.plotted.values(rows, name))))
    rows = Rows(rows.columns, rows.y, rows.w, rows.numbers)
    fitted = fit_design(study.fit.procedure.design([Plain((name,))], rows), "auto")
    intercept, slope = (fitted.to_raw @ fitted.beta).tolist()
    values, span = rows.columns[name], marks.high - marks.low
    # Drawn from 3% to 97% if that isn't absurdly far, since a weak effect's curve looks straight.
    ends = np.clip(
        (np.array([-3.5, 3.5]) - intercept) / slope, marks.low - 6 * span, marks.high + 6 * span
    )
    x = np.linspace(min(*ends, marks.low), max(*ends, marks.high), 60)
    line = np.polynomial.Polynomial.fit(values, rows.y, 1, w=np.sqrt(rows.w))
    within = line(np.array([marks.low, marks.high]))
    log_odds, middle = intercept + slope * x, intercept + slope * marks.usual
    shown = study.plotted.rows(rows)
    return Example(
        name=name,
        intercept=intercept,
        slope=slope,
        step=marks.step,
        odds_ratio=float(np.exp(slope * marks.step)),
        x=x,
        straight=line(x),
        observed=(marks.low, marks.high),
        leaves_range=bool(within.min() < 0 or within.max() > 1),
        logistic=sigmoid(log_odds),
        shifted=[sigmoid(log_odds + shift) for shift in (-1, 1)],
        tilted=[sigmoid(middle + factor * (log_odds - middle)) for factor in (0.5, 2)],
        outcomes=[values[shown[rows.y[shown] == side]] for side in (0, 1)],
    )


def _is_wanted(study: Study) -> bool:
    output = study.spec.output
    return (output.primer and study.shows("primer")) or "primer" in (output.sections or ())


def compute(study: Study) -> Primer:
    numeric = [name for name, marks in study.landmarks.items() if not marks.values]
    strongest = max(numeric, key=lambda name: _strength(study, name), default=None)
    p, rate = np.linspace(0.01, 0.99, 99), weighted_mean(study.population.y, study.population.w)
    return Primer(
        None if strongest is None else _example(study, strongest),
        Line(p[:92], (p / (1 - p))[:92]),
        Line(p, np.log(p / (1 - p))),
        rate,
        rate / (1 - rate),
    )


PRIMER = Part(compute, applies=_is_wanted)
