"""A study in which nothing is fitted, and every row is external."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from logitreport.data.rows import Rows
from logitreport.data.split import Split, split_rows
from logitreport.data.study_design import GIVEN_SCORE
from logitreport.data.table import Table
from logitreport.errors import Problems, shown
from logitreport.model.family import Prediction, Predictor
from logitreport.model.given.equation import given_equation
from logitreport.model.given.saved import given_saved
from logitreport.model.given.score import given_score
from logitreport.model.validation import FINAL
from logitreport.sections.comparison.result import RANK_METRICS, of_ranking_alone
from logitreport.sections.study.performance import Measurer, Performance
from logitreport.sections.study.predictions import ExistingScore, Predictions, Sample
from logitreport.sections.study.study import Study
from logitreport.spec.keys import Spec
from logitreport.spec.load import Job
from logitreport.spec.yaml_text import KeyPath
from logitreport.stats.arrays import Floats, logit
from logitreport.stats.metrics.scored import Metric, Scored, wald_metric

EXTERNAL: Sample = "external"


def observed_expected(scored: Scored, level: float) -> Metric:
    """Events over the sum of the predicted risks, with an interval for its logarithm."""
    observed, expected = float(scored.w @ scored.y), float(scored.w @ scored.p)
    if not (observed > 0 and expected > 0):
        return Metric(np.nan, reason="no_finite_estimate" if observed else "no_events")
    variance = scored.sampling.variance(scored.y / observed - scored.p / expected)
    own = wald_metric(np.log(observed / expected), variance, scored, level, (-np.inf, np.inf))
    return Metric(*np.exp([own.value, own.low, own.high]).tolist())


class ExternalMeasurer(Measurer):
    def __init__(self, level: float, weight_scale: float, ranks_only: bool) -> None:
        super().__init__(level, weight_scale)
        self._ranks_only = ranks_only

    def at(self, scored: Scored, threshold: float | Floats) -> Performance:
        found = super().at(scored, threshold)
        ratio = {"observed_expected": observed_expected(scored, self.level)}
        found = replace(found, metrics=found.metrics | ratio)
        return of_ranking_alone(found) if self._ranks_only else found


class ExternalPredictions(Predictions):
    def __init__(self, split: Split, predictor: Predictor, spec: Spec, ranks_only: bool) -> None:
        level = spec.model.level
        super().__init__(replace(split, folds=[]), {FINAL: predictor}, {}, spec.threshold, level)
        self.samples = {EXTERNAL: split.train}
        self.measurer = ExternalMeasurer(level, split.weight_scale, ranks_only)

    @property
    def headline(self) -> Sample:
        return EXTERNAL

    @property
    def tuning_sample(self) -> Sample:
        return EXTERNAL


class GivenScore(ExistingScore):
    def predict(self, rows: Rows) -> Prediction:
        """A risk of 0 or 1 has no log-odds. It takes those of half the nearest risk's distance."""
        log_odds, p = super().predict(rows)
        assert p is not None
        if self.is_probability:
            inner = p[(p > 0) & (p < 1)]
            log_odds = logit(p.clip(inner.min() / 2, (1 + inner.max()) / 2))
        return Prediction(log_odds, p)


def _check_use_of_ranks(job: Job, score: str) -> None:
    spec = job.spec
    rules = (rule for rule in spec.checks.limits if rule not in (*RANK_METRICS, "rows", "events"))
    paths: list[KeyPath] = [(key,) for key in ("threshold", "validation") if key in job.written]
    problems = Problems()
    for path in (*paths, *(("checks", rule) for rule in rules)):
        message = f"it needs probabilities, and {shown(score)} only ranks the rows. Remove it."
        problems.add(job.origin.error(path, message))
    problems.raise_any()


class ExternalStudy(Study):
    """It has no `fit`. Its `train` is the whole sample, and its folds serve only the updates."""

    def __init__(self, job: Job, table: Table) -> None:
        assert job.spec.existing is not None
        self.keys = keys = job.spec.existing
        read = given_score if keys.score else given_saved if keys.model else given_equation
        self.given = given = read(job, table)
        self.job, self.spec, self.level = given.job, given.job.spec, job.spec.model.level
        self.dataset, self.terms, self.rivals, self.exposure = given.dataset, given.terms, {}, None
        if self.ranks_only:
            _check_use_of_ranks(job, keys.score or "")
        self.split = split_rows(self.job, self.dataset)

    @property
    def ranks_only(self) -> bool:
        return self.given.model is None

    @property
    def train(self) -> Rows:
        return self.split.train

    def shows(self, section: str) -> bool:
        """The data section's pairs are chosen by fits, so they are left out."""
        return section == "evaluation"

    @cached_property
    def predictions(self) -> Predictions:
        predictor: Predictor | None = self.given.model
        if predictor is None or self.keys.score:
            predictor = GivenScore(GIVEN_SCORE, not self.ranks_only, self.keys.higher == "safer")
        return ExternalPredictions(self.split, predictor, self.spec, self.ranks_only)
