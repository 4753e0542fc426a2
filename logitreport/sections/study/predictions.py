"""Predictions for every sample, from anything that scores rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from logitreport.data.rows import Rows
from logitreport.data.split import Split
from logitreport.model.family import Prediction, Predictor
from logitreport.model.validation import FINAL, ModelName
from logitreport.sections.study.performance import Measurer, Tuning
from logitreport.spec.analysis_keys import ThresholdKeys
from logitreport.stats.arrays import Floats, Ints, logit
from logitreport.stats.metrics.calibration import LIMIT
from logitreport.stats.metrics.many_classes import ClassScored
from logitreport.stats.metrics.scored import Scored
from logitreport.stats.resample import Fold

Sample = Literal["train", "cross_validation", "validation", "test", "external"]
BySample = dict[str, Scored]


@dataclass(frozen=True)
class ExistingScore:
    """A rival's column, as a `Predictor`. Unless it is a probability, it only ranks."""

    rival: str
    is_probability: bool
    higher_is_safer: bool

    def predict(self, rows: Rows) -> Prediction:
        values = rows.roles.scores[self.rival]
        if self.higher_is_safer:
            values = 1 - values if self.is_probability else -values
        return Prediction(logit(values) if self.is_probability else np.zeros(len(values)), values)


def scored_rows(
    rows: Rows, log_odds: Floats, fold: Ints | None = None, given: Floats | None = None
) -> Scored:
    if rows.classes is None:
        return Scored(rows.y, log_odds, rows.scoring, fold, given)
    return ClassScored(rows.y, log_odds, rows.scoring, fold, classes=rows.classes)


class Predictions:
    """`held_out` has the cross-validated log-odds of those predictors that were fitted here."""

    def __init__(
        self,
        split: Split,
        predictors: Mapping[ModelName, Predictor],
        held_out: Mapping[ModelName, Floats],
        threshold: ThresholdKeys,
        level: float,
    ) -> None:
        self._split, self._predictors, self._held_out = split, predictors, held_out
        self._threshold, self.level = threshold, level
        self.measurer = Measurer(level, split.weight_scale)
        self.folds = len(split.folds)
        self.samples: dict[str, Rows] = {"train": split.train}
        if split.folds:
            self._pooled = Fold(
                np.concatenate([fold.rows for fold in split.folds]),
                np.concatenate([fold.weights for fold in split.folds]),
            )
            self._fold = np.repeat(
                np.arange(self.folds, dtype=np.int16), [len(f.rows) for f in split.folds]
            )
            # Nothing predicts from these rows, so they need no copy of the predictors' columns.
            self.samples["cross_validation"] = split.train.only([]).part(self._pooled)
        self.samples |= split.holdouts

    @property
    def headline(self) -> Sample:
        return "test" if "test" in self.samples else "cross_validation"

    @property
    def tuning_sample(self) -> Sample:
        """Held-out rows that may decide things; the training rows if there are none."""
        choices: tuple[Sample, ...] = ("validation", "cross_validation", "train")
        return next(sample for sample in choices if sample in self.samples)

    def _cross_validated(self, name: ModelName, train: Scored) -> Scored:
        rows, pooled = self.samples["cross_validation"], self._pooled.rows
        given = None if train.given is None else train.given[pooled]
        fixed = scored_rows(rows, train.log_odds[pooled], self._fold, given)
        if (log_odds := self._held_out.get(name)) is None:
            return fixed
        shift = log_odds.clip(-LIMIT, LIMIT) - fixed.log_odds.clip(-LIMIT, LIMIT)
        return replace(fixed, log_odds=log_odds, refit_shift=shift)

    def _is_final(self, name: ModelName) -> bool:
        """In every fold too."""
        return all(own.get(name) is own.get(FINAL) for own in (self._predictors, self._held_out))

    def _score(self, name: ModelName, like: BySample) -> BySample:
        """Predictions equal to those in `like` are the same object, and are measured once."""
        predictor, found = self._predictors[name], BySample()
        for sample, rows in self.samples.items():
            if like and self._is_final(name):
                scored = like[sample]
            elif sample == "cross_validation":
                scored = self._cross_validated(name, found["train"])
            elif like and predictor is self._predictors[FINAL]:
                scored = like[sample]
            else:
                log_odds, given = predictor.predict(rows)
                scored = scored_rows(rows, log_odds, given=given)
            fitted = like and scored.given is None
            same = fitted and np.array_equal(scored.log_odds, like[sample].log_odds)
            found[sample] = like[sample] if same else scored
        return found

    @cached_property
    def scored(self) -> dict[ModelName, BySample]:
        final = self._score(FINAL, {})
        return {n: final if n == FINAL else self._score(n, final) for n in self._predictors}

    @property
    def final(self) -> Scored:
        """The final model's, on the headline sample."""
        return self.scored[FINAL][self.headline]

    def tuning(self, scored: BySample) -> Tuning:
        return Tuning(self._threshold, scored[self.tuning_sample])

    @cached_property
    def threshold(self) -> Tuning:
        return self.tuning(self.scored[FINAL])
