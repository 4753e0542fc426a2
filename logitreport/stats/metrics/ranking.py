"""What depends only on the order of scores: ROC, precision and recall, thresholds."""

from functools import cached_property
from typing import Literal

import numpy as np

from logitreport.stats.arrays import Floats, Ints

Rule = Literal["youden", "f1", "sensitivity", "specificity", "cost_ratio"]


class Ranking:
    """Running totals over the distinct scores, from the highest down."""

    def __init__(self, y: Floats, score: Floats, w: Floats, order: Ints | None = None) -> None:
        """An `order` that is given may leave rows out."""
        self.order = np.argsort(-score).astype(np.int32) if order is None else order
        ordered = score[self.order]
        self._is_last = np.append(ordered[1:] != ordered[:-1], True)
        del ordered
        self._y, self._score = y, score
        others = w[self.order]
        events = others * y[self.order]
        others -= events
        self.tp, self.fp = self._running(events), self._running(others)
        self.events, self.non_events = float(self.tp[-1]), float(self.fp[-1])
        self.pairs = self.events * self.non_events

    def _running(self, weights: Floats) -> Floats:
        totals = np.zeros(np.count_nonzero(self._is_last) + 1)
        np.compress(self._is_last, np.cumsum(weights, out=weights), out=totals[1:])
        return totals

    @property
    def scores(self) -> Floats:
        return np.asarray(self._score[self.order[self._is_last]])

    @cached_property
    def auc(self) -> float:
        area = np.diff(self.fp) @ (self.tp[1:] + self.tp[:-1]) / 2
        return float(area / self.pairs) if self.pairs else np.nan

    @property
    def average_precision(self) -> float:
        precision = self.tp[1:] / (self.tp[1:] + self.fp[1:])
        return float(np.diff(self.tp) @ precision / self.events) if self.events else np.nan

    @property
    def ks(self) -> float:
        if not self.pairs:
            return np.nan
        return float(abs(self.tp / self.events - self.fp / self.non_events).max())

    def placements(self) -> Floats:
        """For each row of `order`, the share of the other class that it ranks rightly against."""
        group, is_event = np.cumsum(self._is_last) - self._is_last, self._y[self.order] == 1
        shares, of_events, of_others = np.empty(len(group)), group[is_event], group[~is_event]
        del group
        shares[is_event] = 1 - (self.fp[of_events] + self.fp[1:][of_events]) / (2 * self.non_events)
        shares[~is_event] = (self.tp[of_others] + self.tp[1:][of_others]) / (2 * self.events)
        return shares

    def called_at(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """True and false positives when scores at or above each threshold are called events."""
        reached = np.searchsorted(-self.scores, -thresholds, side="right")
        return self.tp[reached], self.fp[reached]

    def threshold(self, rule: Rule, target: float = np.nan) -> float:
        """The best cut between neighbouring scores; of equals, the highest."""
        tp, fp = self.tp, self.fp
        sensitivity, false_alarms = tp / max(self.events, 1e-300), fp / max(self.non_events, 1e-300)
        if rule == "youden":
            merit = sensitivity - false_alarms
        elif rule == "f1":
            merit = 2 * tp / np.maximum(tp + fp + self.events, 1e-300)
        elif rule == "sensitivity":
            merit = (sensitivity >= target - 1e-12).astype(float)
        elif rule == "specificity":
            merit = np.where(1 - false_alarms >= target - 1e-12, sensitivity, -1)
        else:
            merit = (target * tp - fp) / (self.events + self.non_events)
        cut = int(np.argmax(merit >= merit.max() - 1e-12))
        scores = self.scores
        above = scores[cut - 1] if cut else 1.0
        below = scores[cut] if cut < len(scores) else 0.0
        return float((above + below) / 2)
