"""The full, selected, final and rival models side by side.

Fitted models are compared without the test rows. An existing score chooses nothing, so it is
also set against the final model there.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from logitreport.errors import Finding
from logitreport.model.fitting import Fitted
from logitreport.model.validation import FINAL, FULL, ModelName
from logitreport.plain import INLINE, PAGE_ONLY
from logitreport.sections.curves import Line, calibration_curve, roc
from logitreport.sections.part import Part
from logitreport.sections.study.performance import Performance
from logitreport.sections.study.predictions import BySample, Predictions
from logitreport.sections.study.study import Study
from logitreport.spec.keys import OWN_MODELS
from logitreport.stats.arrays import over_blocks, weighted_mean
from logitreport.stats.fitting.estimates import Test
from logitreport.stats.matrix import dense_rows
from logitreport.stats.metrics.scored import Difference, Metric, auc_difference

RANK_METRICS = ("auc", "average_precision", "ks")
CLEAR_P, CLEAR_GAIN = 0.01, 0.01  # in AUC


@dataclass(frozen=True)
class Contender:
    terms: list[str] | None
    score: str | None  # the column, for existing predictions
    same_as: str | None
    parameters: float | None
    estimator: str | None
    deviance: float
    aic: float
    bic: float
    lr_test: Test | None  # against the final model, where one nests in the other
    judged_on: str
    auc_difference: Difference | None  # this model minus the final one
    test_auc_difference: Difference | None  # for an existing score
    higher: str | None  # for an existing score
    ranks_only: bool  # a score that isn't a probability
    samples: dict[str, Performance] = field(metadata=INLINE)
    roc: Line | None = field(metadata=PAGE_ONLY)
    calibration: Line | None = field(metadata=PAGE_ONLY)
    mean_risk: float = field(metadata=PAGE_ONLY)  # on the rows that it is judged on


def _spans(large: Fitted, small: Fitted) -> bool:
    """Whether one model's columns can make the other's, as a spline can make a straight line."""
    if {t.identity for t in small.blocks} <= {
        t.identity for t in large.blocks if not t.knots and not t.cuts
    }:
        return True
    wide, narrow = large.ml.likelihood.x, small.ml.likelihood.x

    def products(rows: slice) -> np.ndarray:
        both = np.hstack([dense_rows(wide, rows), dense_rows(narrow, rows)])
        return both.T @ both

    gram, k = over_blocks(products, len(wide), wide.shape[1] * 2), wide.shape[1]
    explained = (gram[:k, k:] * np.linalg.lstsq(gram[:k, :k], gram[:k, k:])[0]).sum(axis=0)
    return bool((explained > gram.diagonal()[k:] * (1 - 1e-8)).all())


def _nested_test(model: Fitted, final: Fitted) -> Test | None:
    small, large = sorted((model, final), key=lambda fitted: fitted.parameters)
    df = large.parameters - small.parameters
    rows = final.design.rows
    if "smooth" in (model.estimator, final.estimator):
        return None
    if not df or rows.sampling.robust or rows.imputed or not _spans(large, small):
        return None
    statistic = max(small.ml.deviance - large.ml.deviance, 0.0)
    return Test.of(statistic, df)


def of_ranking_alone(result: Performance) -> Performance:
    metrics = dict.fromkeys(result.metrics, Metric(np.nan, reason="not_a_probability"))
    metrics |= {name: result.metrics[name] for name in RANK_METRICS}
    return replace(
        result, confusion=None, confusion_counts=None, confusion_shares=None, metrics=metrics
    )


def _performance(
    predictions: Predictions, scored: BySample, ranks_only: bool, tested: bool
) -> dict[str, Performance]:
    tuning, found = predictions.tuning(scored), {}
    for sample in dict.fromkeys(["train", predictions.tuning_sample, *["test"] * tested]):
        result = predictions.measurer.at(scored[sample], tuning.for_rows(scored[sample]))
        found[sample] = of_ranking_alone(result) if ranks_only else result
    return found


def _contender(study: Study, name: ModelName) -> Contender:
    predictions, models = study.predictions, study.fit.models
    model, existing = models.get(name), study.existing_scores.get(name.name)
    scored, ours, sample = (
        predictions.scored[name],
        predictions.scored[FINAL],
        predictions.tuning_sample,
    )
    ranks_only = existing is not None and not existing.is_probability
    has_risks = not (study.classes or ranks_only)
    tested = "test" in predictions.samples and bool(study.existing_scores)
    aic, bic = model.criteria() if model else (np.nan, np.nan)
    twin = next((own for own in (FINAL, FULL) if model and models.get(own) is model), name)

    def difference(sample: str) -> Difference | None:
        same = scored[sample] is ours[sample]
        return None if same else auc_difference(scored[sample], ours[sample], study.level)

    return Contender(
        terms=[term.name for term in model.blocks] if model else None,
        score=study.spec.compare[name.name].score if existing else None,
        same_as=twin.name if twin != name else None,
        parameters=model.size if model else None,
        estimator=model.estimator if model else None,
        deviance=model.ml_deviance if model else np.nan,
        aic=aic,
        bic=bic,
        lr_test=_nested_test(model, study.fit.final) if model else None,
        judged_on=sample,
        auc_difference=difference(sample),
        test_auc_difference=difference("test") if tested and existing else None,
        higher=("safer" if existing.higher_is_safer else "riskier") if existing else None,
        ranks_only=ranks_only,
        samples=_performance(
            predictions, scored, ranks_only, tested and (not model or name == FINAL)
        ),
        roc=None if study.classes else roc(scored[sample]),
        calibration=calibration_curve(scored[sample]) if has_risks else None,
        mean_risk=weighted_mean(scored[sample].p, scored[sample].w) if has_risks else np.nan,
    )


def compute(study: Study) -> dict[str, Contender]:
    names = map(ModelName, (*OWN_MODELS, *study.spec.compare))
    return {n.name: _contender(study, n) for n in names if n in study.predictions.scored}


def findings(study: Study, models: dict[str, Contender]) -> Iterator[Finding]:
    """A smooth rival that predicts clearly better than an ordinary final model."""
    for name, own in models.items() if not study.spec.model.is_smooth else ():
        gap = own.auc_difference
        if own.estimator == "smooth" and gap and gap.p < CLEAR_P and gap.value >= CLEAR_GAIN:
            theirs, ours = (
                m.samples[own.judged_on].metrics["auc"].value for m in (own, models["final"])
            )
            figures = {"rival": name, "auc": theirs, "final_auc": ours}
            yield Finding("smooth_is_better", "warning", None, figures)
            return


COMPARISON = Part(compute, findings, applies=lambda study: study.predicts)
