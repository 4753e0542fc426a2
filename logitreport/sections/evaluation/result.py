"""How well predictions do, on the training rows and on rows that their model never saw."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from logitreport.errors import Finding
from logitreport.model.validation import FINAL
from logitreport.plain import count
from logitreport.sections import curves
from logitreport.sections.curves import Line, Rates
from logitreport.sections.external.offset import offset_alone
from logitreport.sections.part import Part
from logitreport.sections.study.performance import Performance
from logitreport.sections.study.predictions import Predictions, Sample
from logitreport.sections.study.study import Study, serves_the_question
from logitreport.stats.arrays import Floats
from logitreport.stats.distribution import Distribution
from logitreport.stats.metrics.calibration import RiskGroups
from logitreport.stats.metrics.many_classes import ClassScored
from logitreport.stats.metrics.scored import Metric, Scored
from logitreport.stats.uncertainty import critical_value

SOUND_SLOPE = (0.8, 1.25)
SOUND_INTERCEPT = (-0.25, 0.25)
FEW_FOUND = 0.2


@dataclass(frozen=True)
class Threshold:
    value: float
    rule: str
    target: float
    chosen_on: str | None


@dataclass(frozen=True)
class Headline:
    sample: Sample
    folds: int | None


@dataclass(frozen=True)
class Decile:
    n: float
    events: float
    mean_risk: float
    rate: float
    lift: float
    cumulative_rows: float
    cumulative_events: float
    cumulative_lift: float


@dataclass(frozen=True)
class SampleCurves:
    roc: Line
    precision_recall: Line
    gains: Line
    calibration: Line


@dataclass(frozen=True)
class Curves:
    """`samples` has every sample; the rest describes the headline one."""

    samples: dict[str, SampleCurves]
    calibration_points: Rates
    risk_edges: Floats
    risk_by_outcome: list[Floats]
    risk_shares: Floats
    thresholds: Floats
    by_threshold: dict[str, Floats]
    benefit: Floats
    benefit_of_all: Floats


@dataclass(frozen=True)
class ClassCurves:
    """Of one class against the rest, on the headline sample."""

    roc: Line
    calibration: Line
    calibration_points: Rates


def threshold(predictions: Predictions) -> Threshold:
    tuning = predictions.threshold
    chosen_on = None if tuning.rule == "fixed" else predictions.tuning_sample
    return Threshold(tuning.value, tuning.rule, tuning.target, chosen_on)


def headline(predictions: Predictions) -> Headline:
    return Headline(predictions.headline, predictions.folds or None)


def surely_outside(
    metric: Metric, sound: tuple[float, float], ideal: float, level: float, among: int = 1
) -> bool:
    """Outside the sound range, and away from the ideal at the 1% level, shared `among` tests."""
    se = (metric.high - metric.low) / (2 * critical_value(level))
    far = abs(metric.value - ideal) > critical_value(1 - 0.01 / among) * se
    return far and not sound[0] <= metric.value <= sound[1]


def is_miscalibrated(metrics: Mapping[str, Metric], level: float, among: int = 1) -> bool:
    bent = surely_outside(metrics["calibration_slope"], SOUND_SLOPE, 1, level, among)
    return bent or surely_outside(
        metrics["calibration_intercept"], SOUND_INTERCEPT, 0, level, among
    )


def _miscalibration(study: Study, held_out: Performance) -> Iterator[Finding]:
    each: Mapping[Any, dict[str, Metric]] = held_out.classes or {None: held_out.metrics}
    off = {}
    for name, metrics in each.items():
        slope, intercept = metrics["calibration_slope"], metrics["calibration_intercept"]
        bent = surely_outside(slope, SOUND_SLOPE, 1, study.level, len(each))
        if bent or surely_outside(intercept, SOUND_INTERCEPT, 0, study.level, len(each)):
            kind = "slope" if bent else "intercept"
            off[name] = {"kind": kind, "slope": slope.value, "intercept": intercept.value}
    if off:
        classes = {"classes": list(off) if held_out.classes else None}
        yield Finding("miscalibration", "warning", None, next(iter(off.values())) | classes)


def _overlooked(study: Study, held_out: Performance) -> Iterator[Finding]:
    if held_out.classes is not None:
        found = held_out.classes.items()
        if names := [name for name, own in found if own["sensitivity"].value < FEW_FOUND]:
            yield Finding("overlooked_class", "note", None, {"classes": names})
    elif "threshold" not in study.job.written and study.spec.scorecard is None:
        for side in ("sensitivity", "specificity"):
            if (value := held_out.metrics[side].value) < FEW_FOUND:
                yield Finding("threshold", "note", None, {"metric": side, "value": value})


def _findings(study: Study, results: dict[str, Performance]) -> Iterator[Finding]:
    if not serves_the_question(study.spec, "evaluation"):
        return
    yield from offset_alone(study, lambda own: surely_outside(own, SOUND_INTERCEPT, 0, study.level))
    held_out = results[study.predictions.headline]
    auc = held_out.metrics["auc"]
    if auc.low <= 0.5 or (not study.fit.final.blocks and study.train.offset is None):
        figures = {"auc": auc.value, "low": auc.low, "high": auc.high}
        yield Finding("no_signal", "warning", None, figures)
        return
    yield from _miscalibration(study, held_out)
    yield from _overlooked(study, held_out)


def performance(predictions: Predictions) -> dict[str, Performance]:
    return {
        sample: predictions.measurer.at(scored, predictions.threshold.for_rows(scored))
        for sample, scored in predictions.scored[FINAL].items()
    }


def deciles(predictions: Predictions) -> list[Decile]:
    """Of the headline sample, highest risk first."""
    scored = predictions.final
    groups = RiskGroups.of(scored.y, scored.p, scored.w)
    size, events, expected = groups.size[::-1], groups.observed[::-1], groups.expected[::-1]
    rows, found = np.cumsum(size) / size.sum(), np.cumsum(events) / events.sum()
    lift = events / size / (events.sum() / size.sum())
    seen = scored.sampling.observations
    counts = (np.bincount(groups.index, each)[::-1] for each in (seen, seen * scored.y))
    columns = (*counts, expected / size, events / size, lift, rows, found, found / rows)
    return [Decile(count(n), count(hits), *rest) for n, hits, *rest in np.array(columns).T.tolist()]


def _by_threshold(scored: Scored, thresholds: Floats) -> dict[str, Floats]:
    ranking = scored.ranking
    tp, fp = ranking.called_at(thresholds)
    return {
        "sensitivity": tp / ranking.events,
        "specificity": 1 - fp / ranking.non_events,
        "precision": tp / (tp + fp),
        "f1": 2 * tp / (tp + fp + ranking.events),
    }


def plots(predictions: Predictions) -> Curves:
    every = predictions.scored[FINAL]
    scored = every[predictions.headline]
    top = max(
        float(Distribution(scored.p, scored.w).quantile([0.998])[0]), predictions.threshold.value
    )
    top = curves.round_ceiling(top)
    bins = 10 if scored.w.sum() < 400 else 20
    edges, thresholds = np.linspace(0, top, bins + 1), np.linspace(0, top, 61)[1:-1]
    group = np.minimum(scored.p / top * bins, bins - 1).astype(np.intp)
    sides = [np.bincount(group, scored.w * (scored.y == y), bins) * 1.0 for y in (0, 1)]
    ranking, total = scored.ranking, scored.w.sum()
    tp, fp = ranking.called_at(thresholds)
    exchange = thresholds / (1 - thresholds)
    return Curves(
        samples={
            sample: SampleCurves(
                curves.roc(own),
                curves.precision_recall(own),
                curves.gains(own),
                curves.calibration_curve(own),
            )
            for sample, own in every.items()
        },
        calibration_points=curves.calibration_points(scored, predictions.level),
        risk_edges=edges,
        risk_by_outcome=[side / max(side.sum(), 1e-300) for side in sides],
        risk_shares=(sides[0] + sides[1]) / (sides[0] + sides[1]).max(),
        thresholds=thresholds,
        by_threshold=_by_threshold(scored, thresholds),
        benefit=(tp - fp * exchange) / total,
        benefit_of_all=(ranking.events - ranking.non_events * exchange) / total,
    )


def class_curves(predictions: Predictions) -> dict[str, ClassCurves]:
    scored, level = predictions.final, predictions.level
    assert isinstance(scored, ClassScored)
    return {
        name: ClassCurves(
            curves.roc(own), curves.calibration_curve(own), curves.calibration_points(own, level)
        )
        for name, own in zip(scored.classes.names, scored.each, strict=True)
        if own.ranking.pairs
    }


def headline_metrics(study: Study) -> dict[str, Metric]:
    return EVALUATION.of(study)[study.predictions.headline].metrics if study.predicts else {}


def _predicts(study: Study) -> bool:
    return study.predicts


EVALUATION = Part(lambda study: performance(study.predictions), _findings, _predicts)
HEADLINE = Part(lambda study: headline(study.predictions), applies=_predicts)
THRESHOLD = Part(lambda study: threshold(study.predictions), applies=lambda study: study.has_event)
DECILES = Part(lambda study: deciles(study.predictions), applies=lambda study: study.has_event)
CURVES = Part(
    lambda study: plots(study.predictions),
    applies=lambda study: study.has_event and study.shows("evaluation"),
)
CLASS_CURVES = Part(
    lambda study: class_curves(study.predictions),
    applies=lambda study: study.classes is not None and study.shows("evaluation"),
)
