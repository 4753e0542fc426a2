"""How predictions are scored, for every section that scores them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import cast

import numpy as np

from logitreport.plain import INLINE, PAGE_ONLY, count
from logitreport.spec.analysis_keys import ThresholdKeys
from logitreport.stats.arrays import Floats
from logitreport.stats.metrics.classification import Classification, Confusion
from logitreport.stats.metrics.many_classes import (
    ClassScored,
    ClassTable,
    class_probability_metrics,
)
from logitreport.stats.metrics.ranking import Ranking, Rule
from logitreport.stats.metrics.scored import Metric, Scored, probability_metrics
from logitreport.text import WATCHED_BY_CLASS, of_class


@dataclass(frozen=True)
class Performance:
    n: float
    events: float
    approximate: bool  # intervals from pooled folds
    confusion: Confusion | None  # sums of sampling weights, if there are any
    confusion_counts: Confusion | None  # of observations
    confusion_shares: Confusion | None = field(metadata=PAGE_ONLY)  # weighted, of each outcome
    metrics: dict[str, Metric] = field(metadata=INLINE)
    matrix: dict[str, dict[str, float]] | None = None  # by observed class, then predicted
    matrix_counts: dict[str, dict[str, float]] | None = None
    classes: dict[str, dict[str, Metric]] | None = None  # each against the rest

    @property
    def watched(self) -> dict[str, Metric]:
        """What a saved model remembers, for `monitor`."""
        by_class = (self.classes or {}).items()
        return self.metrics | {
            of_class(metric, name): own[metric]
            for name, own in by_class
            for metric in WATCHED_BY_CLASS
        }


@dataclass(frozen=True)
class Tuning:
    """A threshold rule, and the held-out predictions that it may look at."""

    keys: ThresholdKeys
    scored: Scored

    @property
    def rule(self) -> str:
        fixed = self.keys.value is not None
        return (
            "fixed" if fixed else self.keys.best or self.keys.given(*ThresholdKeys.model_fields)[0]
        )

    @property
    def target(self) -> float:
        return self.keys.sensitivity or self.keys.specificity or self.keys.cost_ratio or np.nan

    def _on(self, ranking: Ranking) -> float:
        return ranking.threshold(cast(Rule, self.rule), self.target)

    @cached_property
    def value(self) -> float:
        return self.keys.value or self._on(self.scored.ranking)

    def for_rows(self, scored: Scored) -> float | Floats:
        """In cross-validation, each fold gets the threshold of the other folds."""
        if self.keys.value is not None or scored.fold is None:
            return self.value
        order = scored.ranking.order
        folds = scored.fold[order]
        others = (order[folds != fold] for fold in range(folds.max() + 1))
        each = [self._on(Ranking(scored.y, scored.p, scored.w, rest)) for rest in others]
        return np.array(each)[scored.fold]


class Measurer:
    """Remembers the costly metrics, since one set of predictions meets several thresholds."""

    def __init__(self, level: float, weight_scale: float = 1.0) -> None:
        self.level, self.weight_scale = level, weight_scale
        self._known: dict[Scored, dict[str, Metric]] = {}
        self._at_fixed: dict[tuple[Scored, float], Performance] = {}

    def at(self, scored: Scored, threshold: float | Floats) -> Performance:
        if not isinstance(threshold, float):
            return self._measure(scored, threshold)
        if (scored, threshold) not in self._at_fixed:
            self._at_fixed[scored, threshold] = self._measure(scored, threshold)
        return self._at_fixed[scored, threshold]

    def _of_classes(self, scored: ClassScored) -> Performance:
        table, names = ClassTable(scored, self.level), scored.classes.names

        def by_class(cells: Floats) -> dict[str, dict[str, float]]:
            lines = zip(names, cells.reshape(len(names), -1).tolist(), strict=True)
            return {name: dict(zip(names, map(count, own), strict=True)) for name, own in lines}

        return Performance(
            n=count(scored.sampling.observations.sum()),
            events=np.nan,
            approximate=scored.fold is not None,
            confusion=None,
            confusion_counts=None,
            confusion_shares=None,
            metrics=class_probability_metrics(scored, self.level) | table.metrics(),
            matrix=by_class(table.cells * self.weight_scale),
            matrix_counts=by_class(table.observations),
            classes={name: table.of_class(k) for k, name in enumerate(names)},
        )

    def _measure(self, scored: Scored, threshold: float | Floats) -> Performance:
        """Of several classes, the likeliest is predicted, whatever the threshold."""
        if isinstance(scored, ClassScored):
            return self._of_classes(scored)
        if scored not in self._known:
            self._known[scored] = probability_metrics(scored, self.level)
        table = Classification(scored, threshold, self.level)
        cells = table.cells * self.weight_scale
        size = scored.sampling.observations
        return Performance(
            n=count(size.sum()),
            events=count(size @ scored.y),
            approximate=scored.fold is not None,
            confusion=Confusion(*map(count, cells.tolist())),
            confusion_counts=Confusion(*map(count, table.observations.tolist())),
            confusion_shares=Confusion(*(cells / (cells + cells[[2, 3, 0, 1]])).tolist()),
            metrics=self._known[scored] | table.metrics(),
        )
