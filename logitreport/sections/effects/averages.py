"""What the model predicts on average over the training rows, as one predictor is changed."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from scipy.special import logit  # ours clips, which would move a rate of 0 or 1

from logitreport.model.fitting import Fitted
from logitreport.model.terms.term import Term
from logitreport.sections.curves import Rates
from logitreport.sections.part import Part
from logitreport.sections.study.landmarks import Landmarks
from logitreport.stats.arrays import Floats, Ints, Values, sigmoid
from logitreport.stats.fitting.estimates import Estimates

SETTINGS_AT_ONCE = 8
MOST_ROWS = 2000  # behind a chart's average


def _representatives(fitted: Fitted) -> tuple[Ints, Floats]:
    """Rows at even steps of weight through the order of risk, which average almost as all do."""
    order, rows = np.argsort(fitted.own_log_odds), fitted.design.rows.as_population()
    steps = (np.arange(MOST_ROWS) + 0.5) / MOST_ROWS * rows.total
    picked = order[np.searchsorted(np.cumsum(rows.w[order]), steps)]
    return picked, np.full(MOST_ROWS, 1 / MOST_ROWS)


class Averages:
    """Each method returns averages with their gradients over all the design's columns."""

    def __init__(self, fitted: Fitted, thinned: bool = False) -> None:
        self.final, self.rows = fitted, fitted.design.rows.as_population()
        self.x, self.log_odds = fitted.design.x, fitted.own_log_odds
        self.share = self.rows.w / self.rows.total
        if thinned and len(self.rows) > MOST_ROWS:
            picked, self.share = _representatives(fitted)
            self.rows, self.x = self.rows.take(picked), self.x[picked]
            self.log_odds = self.log_odds[picked]
        p = sigmoid(self.log_odds)
        self.slope = self.share * p * (1 - p)
        self.bend = self.slope * (1 - 2 * p)

    @cached_property
    def mean_bend(self) -> Floats:
        return np.asarray(self.bend @ self.x)

    def _columns(self, terms: list[Term], changed: Mapping[str, Values]) -> Floats:
        """One row if nothing else varies, else a row for each training row."""
        data = {**self.rows.columns, **changed}
        columns = [c for term in terms for c in self.final.encoding.term_columns(term, data)]
        return np.array(np.broadcast_arrays(*columns)).T

    def _mean(self, weights: Floats, columns: Floats) -> Floats:
        return weights.sum() * columns[0] if len(columns) == 1 else weights @ columns

    def derivative(self, name: str, marks: Landmarks) -> tuple[float, Floats]:
        encoding = self.final.encoding
        terms = [t for t in encoding.terms if name in t.variables and t.has_slope]
        coding = next(c for c in encoding.codings if c.term in terms)
        straight = all(term.straight for term in terms)
        values = np.array([marks.usual]) if straight else self.rows.columns[name]
        values = coding.filled(values)
        transforms = [c.term for c in encoding.codings if c.term in terms]
        logged = any(term.logged for term in transforms)
        step = 1e-5 * (values if logged else np.full(len(values), marks.high - marks.low))
        above, below = values + step, values - step
        for term in transforms:  # at the edge of what it takes, the slope is one-sided
            above, below = (np.where(term.rejects(end), values, end) for end in (above, below))
        change = self._columns(terms, {name: above}) - self._columns(terms, {name: below})
        change /= (above - below)[:, None]
        columns = encoding.columns_of(terms)
        rate = change @ self.final.beta[columns]
        gradient = self.mean_bend * rate[0] if len(rate) == 1 else (self.bend * rate) @ self.x
        gradient[columns] += self._mean(self.slope, change)
        return float((self.slope * rate).sum()), gradient

    def at_values(
        self, name: str, values: list[float], also: Mapping[str, float] = {}
    ) -> tuple[Floats, Floats]:
        """With every row given each of these values, and those of `also`."""
        fixed = {other: np.array([value]) for other, value in also.items()}
        terms = [t for t in self.final.encoding.terms if {name, *also} & set(t.variables)]
        columns = self.final.encoding.columns_of(terms)
        own, beta = slice(columns[0], columns[-1] + 1), np.zeros(len(self.final.beta))
        beta[columns] = self.final.beta[columns]
        rest = self.log_odds - self.x[:, own] @ beta[own]
        means, gradients = [], []
        for start in range(0, len(values), SETTINGS_AT_ONCE):
            chunk = values[start : start + SETTINGS_AT_ONCE]
            changed = [self._columns(terms, fixed | {name: np.array([value])}) for value in chunk]
            p = sigmoid(np.array([rest + block @ beta[columns] for block in changed]))
            slopes = p * (1 - p) * self.share
            gradient = slopes @ self.x
            gradient[:, columns] = [self._mean(*pair) for pair in zip(slopes, changed, strict=True)]
            means.append(p @ self.share)
            gradients.append(gradient)
        return np.concatenate(means), np.concatenate(gradients)

    def risks(
        self, estimates: Estimates, name: str, values: list[float], also: Mapping[str, float]
    ) -> Rates:
        """With intervals by the delta method, on the scale of log-odds."""
        means, gradients = self.at_values(name, values, also)
        se = estimates.standard_errors(gradients[:, self.final.basis.kept]) / (means * (1 - means))
        low, high = (sigmoid(logit(means) + side * estimates.critical * se) for side in (-1, 1))
        return Rates(np.array(values, dtype=float), means, low, high)


THINNED_AVERAGES = Part(lambda study: Averages(study.fit.final, thinned=True))
