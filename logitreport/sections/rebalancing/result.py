"""What rebalancing the classes does, beside doing nothing and moving the threshold."""

from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from logitreport.data.rows import Rows
from logitreport.model.validation import FINAL, ModelName
from logitreport.plain import INLINE, PAGE_ONLY, count
from logitreport.sections.curves import Line, calibration_curve, roc
from logitreport.sections.part import Part
from logitreport.sections.study.performance import Performance, Tuning
from logitreport.sections.study.study import Study
from logitreport.spec.analysis_keys import ThresholdKeys
from logitreport.stats.arrays import weighted_mean
from logitreport.stats.metrics.many_classes import ClassScored
from logitreport.stats.metrics.scored import Difference, Scored, auc_difference
from logitreport.stats.uncertainty import holm

YOUDEN = ThresholdKeys.model_construct(best="youden")


@dataclass(frozen=True)
class OwnThreshold:
    value: float
    samples: dict[str, Performance] = field(metadata=INLINE)


@dataclass(frozen=True)
class Rebalanced:
    """The fields with defaults are about an event, or else about classes."""

    estimator: str
    coefficients: dict[str, float]
    auc_difference: Difference | None  # from `none`, on the headline sample
    ranks_better: bool
    samples: dict[str, Performance] = field(metadata=INLINE)
    class_sizes: dict[str, float] | None = None  # in the fitting rows
    events: float = np.nan
    non_events: float = np.nan
    event_share: float = np.nan  # of the fitting rows' weight
    threshold: float = np.nan
    mean_risk: float = np.nan  # of the event, or of the rarest class
    risk_inflation: float = np.nan  # that over the observed rate
    youden: OwnThreshold | None = None
    roc: Line | None = field(default=None, metadata=PAGE_ONLY)
    calibration: Line | None = field(default=None, metadata=PAGE_ONLY)


def _sizes(rows: Rows) -> list[float]:
    return [count(own) for own in rows.by_class(rows.w if rows.counted else (rows.w > 0) * 1.0)]


def _risks(held: Scored) -> dict[str, Any]:
    mean = weighted_mean(held.p, held.w)
    return {
        "mean_risk": mean,
        "risk_inflation": float(np.divide(mean, weighted_mean(held.y, held.w))),
    }


def _of_an_event(study: Study, method: str, name: ModelName) -> dict[str, Any]:
    predictions, rows = study.predictions, study.fit.models[name].design.rows
    scored = predictions.scored[name]
    youden = Tuning(YOUDEN, scored[predictions.tuning_sample])
    tuning = Tuning(ThresholdKeys.model_construct(value=0.5), youden.scored)
    if method == "threshold":
        tuning = youden if predictions.threshold.rule == "fixed" else predictions.threshold
    at_own, at_youden = (
        {sample: predictions.measurer.at(own, rule.for_rows(own)) for sample, own in scored.items()}
        for rule in (tuning, youden)
    )
    held, (non_events, events) = scored[predictions.headline], _sizes(rows)
    return _risks(held) | {
        "samples": at_own,
        "events": events,
        "non_events": non_events,
        "event_share": rows.events / rows.total,
        "threshold": tuning.value,
        "youden": OwnThreshold(youden.value, at_youden),
        "roc": roc(held),
        "calibration": calibration_curve(held),
    }


def _of_classes(study: Study, method: str, name: ModelName) -> dict[str, Any]:
    """In place of a moved threshold, each chance is set against its class's training share."""
    predictions, rows = study.predictions, study.fit.models[name].design.rows
    scored = cast(dict[str, ClassScored], predictions.scored[name])
    usual = study.train.by_class(study.train.w)
    if method == "threshold":
        scored = {sample: replace(own, usual_shares=usual) for sample, own in scored.items()}
    return _risks(scored[predictions.headline].each[usual.argmin()]) | {
        "samples": {sample: predictions.measurer.at(own, 0.5) for sample, own in scored.items()},
        "class_sizes": dict(zip(study.dataset.outcome.names, _sizes(rows), strict=True)),
    }


def compute(study: Study) -> dict[str, Rebalanced]:
    predictions = study.predictions
    refits = {method: ModelName(method, rebalanced=True) for method in study.fit.lineup.variants}
    differences = {
        method: auc_difference(
            predictions.scored[name][predictions.headline], predictions.final, study.level
        )
        for method, name in refits.items()
    }
    adjusted = dict(zip(differences, holm([d.p for d in differences.values()]), strict=True))
    results = {}
    for method, name in ({"none": FINAL, "threshold": FINAL} | refits).items():
        model, difference = study.fit.models[name], differences.get(method)
        results[method] = Rebalanced(
            estimator=model.estimator,
            coefficients=model.finite_coefficients(),
            auc_difference=difference,
            ranks_better=bool(
                difference and difference.value > 0 and adjusted[method] < 1 - study.level
            ),
            **(_of_classes if study.classes else _of_an_event)(study, method, name),
        )
    return results


REBALANCING = Part(compute, applies=lambda study: bool(study.spec.rebalancing.methods))
