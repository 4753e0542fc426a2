"""What a card's scores do on each sample: their ranking, their grades, and each cut-off."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitreport.model.scorecard.card import Card
from logitreport.model.validation import FINAL
from logitreport.plain import count
from logitreport.sections.evaluation.result import EVALUATION
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Bools, Floats, logit, weighted_mean
from logitreport.stats.cuts import round_number
from logitreport.stats.metrics.classification import clopper_pearson
from logitreport.stats.metrics.drift import psi
from logitreport.stats.metrics.scored import Metric

APPROVAL_RATES = (0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)
EXAMPLE_APPROVAL = 0.8
BARS = 24


@dataclass(frozen=True)
class SampleScores:
    n: float
    events: float
    gini: Metric
    ks: float
    mean_score: float
    psi: float  # of its grades, against the training rows'


@dataclass(frozen=True)
class Grade:
    """Counts are of observations. Shares and rates are the population's."""

    grade: int
    lowest: int | None
    highest: int | None
    n: float
    events: float
    share: float
    predicted: float
    observed: float
    low: float
    high: float


@dataclass(frozen=True)
class Cutoff:
    """Rows at this score or above are approved."""

    score: int
    approval_rate: float
    bad_rate: float  # among the approved
    bad_rate_declined: float
    bads_declined: float  # as a share of all the bad rows
    goods_declined: float


@dataclass(frozen=True)
class Spread:
    edges: Floats
    goods: Floats  # shares of each outcome
    bads: Floats
    approval_rates: Floats  # at every cut-off that approves enough to show a rate
    bad_rates: Floats
    overall: float  # the bad rate


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole > 0 else np.nan


class Scores:
    """In cross-validation, each fold's own model is put on the card's scale."""

    def __init__(self, study: Study, card: Card) -> None:
        self.study, self.card, predictions = study, card, study.predictions
        self.scored, encoding = predictions.scored[FINAL], study.fit.final.encoding
        self.points = {
            sample: card.scale.whole_score(self.scored[sample].log_odds)
            if sample == "cross_validation"
            else card.scores(encoding, rows.columns, len(rows))
            for sample, rows in predictions.samples.items()
        }
        self.held, self.own = predictions.final, self.points[predictions.headline]
        self.distinct, index = np.unique(self.own, return_inverse=True)
        # The weight of each outcome at each distinct score, and at it or above.
        self.at = np.array(
            [np.bincount(index, self.held.w * own) for own in (1 - self.held.y, self.held.y)]
        )
        self.above = np.c_[self.at[:, ::-1].cumsum(axis=1)[:, ::-1], np.zeros(2)]

    def _by_grade(self, sample: str) -> Floats:
        grades = self.card.grades(self.points[sample]) - 1
        return np.bincount(grades, self.scored[sample].w, len(self.card.grade_shares)) * 1.0

    def by_sample(self) -> dict[str, SampleScores]:
        found = {}
        for sample, own in EVALUATION.of(self.study).items():
            auc, apart = own.metrics["auc"], sample in self.study.split.holdouts
            found[sample] = SampleScores(
                own.n,
                own.events,
                Metric(2 * auc.value - 1, 2 * auc.low - 1, 2 * auc.high - 1, auc.reason),
                own.metrics["ks"].value,
                weighted_mean(self.points[sample], self.scored[sample].w),
                psi(self._by_grade("train"), self._by_grade(sample)) if apart else np.nan,
            )
        return found

    def _grade(self, grade: int, members: Bools) -> Grade:
        floors, rates = (None, *self.card.grade_floors, None), [np.nan] * 4
        above, own = floors[grade - 1], self.held.take(members)
        if own.w.any():
            size, observed = own.effective_size, min(weighted_mean(own.y, own.w), 1.0)
            bounds = clopper_pearson(observed * size, size, self.study.level)
            rates = [weighted_mean(own.p, own.w), observed, *bounds]
        seen = self.held.sampling.observations[members]
        return Grade(
            grade,
            floors[grade],
            None if above is None else above - 1,
            count(seen.sum()),
            count(seen @ own.y),
            own.share,
            *rates,
        )

    def grades(self) -> list[Grade]:
        grades = self.card.grades(self.own)
        return [self._grade(k + 1, grades == k + 1) for k in range(len(self.card.grade_shares))]

    def cutoff(self, score: int) -> Cutoff:
        everyone, approved = self.above[:, 0], self.above[:, np.searchsorted(self.distinct, score)]
        declined = (everyone - approved).clip(0)
        return Cutoff(
            score,
            _share(approved.sum(), everyone.sum()),
            _share(approved[1], approved.sum()),
            _share(declined[1], declined.sum()),
            _share(declined[1], everyone[1]),
            _share(declined[0], everyone[0]),
        )

    def _approving(self, share: float) -> int:
        rates = self.above[:, :-1].sum(axis=0) / self.at.sum()
        return int(self.distinct[abs(rates - share).argmin()])

    def chosen_cutoff(self) -> tuple[Literal["cutoff", "threshold", "example"], int]:
        study = self.study
        assert study.spec.scorecard is not None
        if study.spec.scorecard.cutoff is not None:
            return "cutoff", study.spec.scorecard.cutoff
        if "threshold" in study.job.written and 0 < study.predictions.threshold.value < 1:
            at = self.card.scale.score(logit(np.array([study.predictions.threshold.value])))
            return "threshold", math.floor(at[0]) + 1
        return "example", self._approving(EXAMPLE_APPROVAL)

    def cutoffs(self, chosen: int) -> list[Cutoff]:
        scores = {int(self.distinct[0]), chosen, *map(self._approving, APPROVAL_RATES)}
        return [self.cutoff(score) for score in sorted(scores)]

    def spread(self) -> Spread:
        low, high = self.distinct[[0, -1]].tolist()
        step = max(round(round_number((high - low) / BARS, (high - low + 1) / BARS * 2)), 1)
        edges = np.arange(low // step, high // step + 2) * step
        totals = self.at.sum(axis=1)
        goods, bads = (np.histogram(self.distinct, edges, weights=own)[0] for own in self.at)
        approved = self.above[:, :-1].sum(axis=0)
        shown = approved >= min(APPROVAL_RATES) / 2 * totals.sum()
        return Spread(
            edges,
            goods / totals[0],
            bads / totals[1],
            approved[shown] / totals.sum(),
            self.above[1, :-1][shown] / approved[shown],
            _share(totals[1], totals.sum()),
        )
