"""The bootstrap optimism correction of the whole procedure."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from logitreport.data.rows import Rows
from logitreport.model.fitting import Fitted
from logitreport.model.validation import bootstrap
from logitreport.plain import INLINE
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, Ints, sigmoid, weighted_mean
from logitreport.stats.metrics import calibration
from logitreport.stats.metrics.many_classes import ClassScored
from logitreport.stats.metrics.ranking import Ranking
from logitreport.stats.uncertainty import Sampling

METRICS = ("auc", "brier", "calibration_intercept", "calibration_slope")
CLASS_METRICS = ("auc", "brier", "log_loss")


@dataclass(frozen=True)
class Correction:
    apparent: float
    optimism: float
    corrected: float


@dataclass(frozen=True)
class Bootstrap:
    draws: int
    selected: dict[str, float]  # the share of draws that kept each term
    metrics: dict[str, Correction] = field(metadata=INLINE)


def _metrics(
    rows: Rows, log_odds: Floats, order: Ints | None = None, fitted_here: bool = False
) -> list[float]:
    """`METRICS`. A maximum likelihood fit is calibrated on its own rows."""
    rows = rows.as_population()
    if rows.classes is not None:
        scored = ClassScored(rows.y, log_odds, Sampling(rows.w), classes=rows.classes)
        return [scored.auc, *(weighted_mean(own, rows.w) for own in scored.errors())]
    y, sampling = rows.y, Sampling(rows.w)
    # The last Newton step is still taken, so this leaves errors far below the bootstrap's own.
    tolerance = 1e-3
    return [
        Ranking(y, log_odds, rows.w, order).auc,
        weighted_mean((y - sigmoid(log_odds)) ** 2, rows.w),
        0.0 if fitted_here else calibration.intercept(y, log_odds, sampling, tolerance)[0],
        1.0 if fitted_here else calibration.slope(y, log_odds, sampling, None, tolerance)[0],
    ]


def _optimism(model: Fitted, drawn: Rows, rows: Rows) -> Floats:
    log_odds = model.predict(rows).log_odds
    order = None if rows.classes else np.argsort(-log_odds)
    calibrated = model.estimator == "ml" and model.inner is None and rows.offset is None
    apparent = _metrics(drawn, log_odds, order, calibrated)
    return np.subtract(apparent, _metrics(rows, log_odds, order))


def compute(study: Study) -> Bootstrap | None:
    draws = bootstrap(
        study.fit.procedure, study.fit.trained, _optimism, study.spec.validation.bootstrap
    )
    if not draws:
        return None
    apparent = _metrics(study.split.train, study.fit.final.predict(study.split.train).log_odds)
    names = CLASS_METRICS if study.classes else METRICS
    optimism = np.ma.masked_invalid([draw.optimism for draw in draws]).mean(axis=0).filled(np.nan)
    kept = Counter(dict.fromkeys((term.name for term in study.terms), 0))
    kept.update(term.name for draw in draws for term in draw.terms)
    return Bootstrap(
        len(draws),
        {name: times / len(draws) for name, times in kept.most_common()},
        {
            name: Correction(value, float(excess), value - float(excess))
            for name, value, excess in zip(names, apparent, optimism, strict=True)
        },
    )


BOOTSTRAP = Part(compute, applies=lambda study: study.spec.validation.bootstrap > 0)
