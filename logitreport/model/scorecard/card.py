"""A fitted model as whole points for each bin, and the grades of their sum."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from logitreport.model.expression import Expression, Node, at_most, choose, value_of
from logitreport.model.fitting import Fitted
from logitreport.model.scorecard.screening import binning_of
from logitreport.model.terms.encoding import Encoding
from logitreport.spec.base import name_key
from logitreport.spec.scorecard_keys import ScorecardKeys
from logitreport.stats.arrays import Floats, Ints, Values
from logitreport.stats.metrics.calibration import LIMIT


@dataclass(frozen=True)
class Scale:
    """`points` stand for `odds` non-events to one event, and `double` more double those odds."""

    points: float
    odds: float
    double: float

    @property
    def factor(self) -> float:
        return self.double / math.log(2)

    def score(self, log_odds: Floats) -> Floats:
        return self.points - self.factor * (log_odds + math.log(self.odds))

    def whole_score(self, log_odds: Floats) -> Floats:
        """For a fold's model, which has no points of its own."""
        return np.round(self.score(log_odds.clip(-LIMIT, LIMIT)))


@dataclass(frozen=True)
class Card:
    """Grade 1 has the highest scores. The lists that go by grade start from it."""

    scale: Scale
    points: dict[str, tuple[int, ...]]  # by characteristic, for each bin
    neutral: float  # what a characteristic gives for no evidence; the score, if there are none
    columns: tuple[str, str] = ("score", "grade")  # as they are called in scored tables
    grade_floors: tuple[int, ...] = ()  # the lowest score of each grade but the last
    grade_shares: tuple[float, ...] = ()  # of the training rows

    def beside(self, others: Iterable[str]) -> "Card":
        """Loan tables often have a score or a grade of their own, which may even be a predictor."""
        taken = set(map(name_key, others))
        score, grade = (f"card_{own}" if own in taken else own for own in self.columns)
        return replace(self, columns=(score, grade))

    def scores(self, encoding: Encoding, columns: Mapping[str, Values], rows: int) -> Floats:
        total = np.full(rows, 0.0 if self.points else self.neutral)
        for coding in encoding.codings:
            if coding.binning is not None and coding.variable in self.points:
                own = self.points[coding.variable]
                total += coding.binning.lookup(columns[coding.variable], own, self.neutral)
        return total

    def grades(self, scores: Floats) -> Ints:
        return np.asarray(1 + np.searchsorted(np.negative(self.grade_floors), -scores))

    def point_expressions(self, encoding: Encoding) -> dict[str, Expression]:
        """Each characteristic's points, for other languages."""
        return {
            c.variable: c.binning.expression(
                value_of(c.variable), c.levels, self.points[c.variable]
            )
            for c in encoding.codings
            if c.binning is not None and c.variable in self.points
        }

    def grade_expression(self, score: Node) -> Expression:
        found: Expression = len(self.grade_floors) + 1
        for grade, floor in reversed(list(enumerate(self.grade_floors, 1))):
            found = choose(at_most(floor, score), grade, found)
        return found


def _whole(points: Floats) -> list[int]:
    return list(np.floor(points + 0.5).astype(int).tolist())


def _points(fitted: Fitted, scale: Scale) -> Card:
    """The intercept is shared equally."""
    intercept, *slopes = fitted.equation().values()
    share = scale.score(np.array([intercept])) / max(len(slopes), 1)
    points = {}
    for term, slope in zip(fitted.blocks, slopes, strict=True):
        woe = np.array(binning_of(fitted.encoding, term).woe)
        points[term.variables[0]] = tuple(_whole(share - scale.factor * slope * woe))
    return Card(scale, points, _whole(share)[0])


def _even_floors(scores: Floats, w: Floats, grades: int) -> list[int]:
    """The cuts between scores that come nearest to equal shares. Ties may leave fewer grades."""
    distinct, index = np.unique(scores[w > 0], return_inverse=True)
    below = np.cumsum(np.bincount(index, w[w > 0]))[:-1] / w.sum()
    wanted = np.arange(1, grades) / grades
    nearest = abs(below - wanted[:, None]).argmin(axis=1) if len(below) else []
    return _whole(np.unique(distinct[1:][nearest]))


def card_of(fitted: Fitted, keys: ScorecardKeys) -> Card:
    card = _points(fitted, Scale(keys.points, keys.odds, keys.double))
    rows = fitted.design.rows.as_population()
    scores = card.scores(fitted.encoding, rows.columns, len(rows))
    floors = keys.grade_cuts or _even_floors(scores, rows.w, keys.grades)
    card = replace(card, grade_floors=tuple(sorted(floors, reverse=True)))
    sizes = np.bincount(card.grades(scores) - 1, rows.w, len(floors) + 1)
    return replace(card, grade_shares=tuple((sizes / sizes.sum()).tolist()))
