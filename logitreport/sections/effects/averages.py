"""What the model predicts on average over the training rows, as one predictor is changed."""

from collections.abc import Mapping, Sequence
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
from logitreport.stats.matrix import take_rows, times_columns

SETTINGS_AT_ONCE = 8
NUDGE = 1e-4  # in log-odds
MOST_ROWS = 2000  # behind a chart's average


def _representatives(fitted: Fitted) -> tuple[Ints, Floats]:
    """Rows at even steps of weight through the order of risk, which average almost as all do."""
    order, rows = (
        np.argsort(fitted.event_log_odds(fitted.own_log_odds)),
        fitted.design.rows.as_population(),
    )
    steps = (np.arange(MOST_ROWS) + 0.5) / MOST_ROWS * rows.total
    picked = order[np.searchsorted(np.cumsum(rows.w[order]), steps)]
    return picked, np.full(MOST_ROWS, 1 / MOST_ROWS)


class Averages:
    """Each method returns averages with their gradients over the parameters."""

    def __init__(self, fitted: Fitted, thinned: bool = False) -> None:
        self.final, self.rows = fitted, fitted.design.rows.as_population()
        self.x, self.log_odds = fitted.design.matrix, fitted.own_log_odds
        self.share = self.rows.w / self.rows.total
        if thinned and len(self.rows) > MOST_ROWS:
            picked, self.share = _representatives(fitted)
            self.rows, self.x = self.rows.take(picked), take_rows(self.x, picked)
            self.log_odds = self.log_odds[picked]

    @cached_property
    def _slope_and_bend(self) -> tuple[Floats, Floats]:
        p = sigmoid(self.log_odds)
        slope = self.share * p * (1 - p)
        return slope, slope * (1 - 2 * p)

    @cached_property
    def _mean_bend(self) -> Floats:
        return np.asarray(self._slope_and_bend[1] @ self.x)

    def _columns(self, terms: list[Term], changed: Mapping[str, Values]) -> Floats:
        """One row if nothing else varies, else a row for each training row."""
        data = {**self.rows.columns, **changed}
        columns = [c for term in terms for c in self.final.encoding.term_columns(term, data)]
        return np.array(np.broadcast_arrays(*columns)).T

    def _mean(self, weights: Floats, columns: Floats) -> Floats:
        if len(columns) == 1:
            return np.asarray(np.multiply.outer(columns[0], weights.sum(axis=0)))
        return columns.T @ weights

    def _change(self, name: str, marks: Landmarks) -> tuple[Ints, Floats]:
        """The columns that move with a number, and their derivatives by it."""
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
        return encoding.columns_of(terms), change / (above - below)[:, None]

    def derivative(self, name: str, marks: Landmarks) -> tuple[float, Floats]:
        (columns, change), (slope, bend) = self._change(name, marks), self._slope_and_bend
        rate = change @ self.final.beta[columns]
        gradient = self._mean_bend * rate[0] if len(rate) == 1 else (bend * rate) @ self.x
        gradient[columns] += self._mean(slope, change)
        return float((slope * rate).sum()), gradient[self.final.basis.kept]

    def _at_each(
        self, log_odds: Sequence[Floats], columns: Ints, changed: list[Floats]
    ) -> tuple[Floats, Floats]:
        p = sigmoid(np.array(log_odds))
        slopes = p * (1 - p) * self.share
        gradients = slopes @ self.x
        gradients[:, columns] = [self._mean(*pair) for pair in zip(slopes, changed, strict=True)]
        return p @ self.share, gradients[:, self.final.basis.kept]

    def at_values(
        self, name: str, values: list[float], also: Mapping[str, float] = {}
    ) -> tuple[Floats, Floats]:
        """With every row given each of these values, and those of `also`."""
        fixed = {other: np.array([value]) for other, value in also.items()}
        terms = [t for t in self.final.encoding.terms if {name, *also} & set(t.variables)]
        columns = self.final.encoding.columns_of(terms)
        beta = self.final.beta
        rest = self.log_odds - times_columns(self.x, columns, beta[columns])
        found = []
        for start in range(0, len(values), SETTINGS_AT_ONCE):
            chunk = values[start : start + SETTINGS_AT_ONCE]
            changed = [self._columns(terms, fixed | {name: np.array([value])}) for value in chunk]
            log_odds = [rest + block @ beta[columns] for block in changed]
            found.append(self._at_each(log_odds, columns, changed))
        means, gradients = map(np.concatenate, zip(*found, strict=True))
        return means, gradients

    def risks(
        self, estimates: Estimates, name: str, values: list[float], also: Mapping[str, float]
    ) -> Rates:
        """With intervals by the delta method, on the scale of log-odds."""
        means, gradients = self.at_values(name, values, also)
        se = estimates.standard_errors(gradients) / (means * (1 - means))
        low, high = (sigmoid(logit(means) + side * estimates.critical * se) for side in (-1, 1))
        return Rates(np.array(values, dtype=float), means, low, high)


class _OfOneClass(Averages):
    """Of the class in focus. Slopes have a last axis, for each of a row's log-odds."""

    def _response(self, log_odds: Floats) -> tuple[Floats, Floats]:
        """The class's mean chance, and each row's share of its slopes."""
        assert self.rows.classes is not None
        p, slopes = self.rows.classes.chance_and_slopes(log_odds, self.final.focus or 0)
        return p @ self.share, slopes * self.share[:, None]

    def _by_parameter(self, gradients: Floats) -> Floats:
        assert self.final.of_classes is not None
        return self.final.of_classes.by_parameter(gradients[self.final.basis.kept])

    def _bend_along(self, rate: Floats) -> Floats:
        """How the gradient changes as the log-odds move at this rate, by a central difference."""
        step = NUDGE / max(float(abs(rate).max()), 1e-100)
        above, below = (self._response(self.log_odds + side * rate)[1] for side in (step, -step))
        return np.asarray(((above - below).T @ self.x).T / (2 * step))

    @cached_property
    def _slopes(self) -> Floats:
        return self._response(self.log_odds)[1]

    @cached_property
    def _mean_bend(self) -> Floats:
        return np.stack([self._bend_along(own) for own in np.eye(self.log_odds.shape[1])], axis=2)

    def derivative(self, name: str, marks: Landmarks) -> tuple[float, Floats]:
        columns, change = self._change(name, marks)
        rate, direct = change @ self.final.beta[columns], self._mean(self._slopes, change)
        gradient = self._mean_bend @ rate[0] if len(rate) == 1 else self._bend_along(rate)
        gradient[columns] += direct
        return float((direct * self.final.beta[columns]).sum()), self._by_parameter(gradient)

    def _at_each(
        self, log_odds: Sequence[Floats], columns: Ints, changed: list[Floats]
    ) -> tuple[Floats, Floats]:
        means, gradients = [], []
        for own, block in zip(log_odds, changed, strict=True):
            mean, slopes = self._response(own)
            gradient = (slopes.T @ self.x).T
            gradient[columns] = self._mean(slopes, block)
            means.append(mean)
            gradients.append(self._by_parameter(gradient))
        return np.array(means), np.array(gradients)


def averages_of(fitted: Fitted, thinned: bool = False) -> Averages:
    return (_OfOneClass if fitted.of_classes else Averages)(fitted, thinned)


THINNED_AVERAGES = Part(lambda study: averages_of(study.fit.final, thinned=True))
