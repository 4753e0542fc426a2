"""How the scored rows have moved among each predictor's bins, and what that does to the score.

The score is a card's points, or else the log-odds.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.cells.numbers import number_text
from logitreport.model.saved.scoring import Scorer, Scores
from logitreport.model.scorecard.card import Card
from logitreport.model.terms.binning import ANY_NUMBER, Binning
from logitreport.stats.arrays import Floats, Ints, weighted_mean


@dataclass(frozen=True)
class BinShift:
    members: list[str]
    share_in_training: float
    share: float
    value: float  # its points, or the mean log-odds that it adds in the new rows
    effect: float  # the change in its share, times its value above the training mean


@dataclass(frozen=True)
class Shift:
    effect: float  # on the mean score
    bins: list[BinShift]


@dataclass(frozen=True)
class _Bins:
    members: list[list[str]]
    shares: Floats  # in training
    of_row: Ints
    values: Floats
    mean: float  # of the values, in training
    added: Floats  # by each row, above that mean


def _right_closed(cuts: tuple[float, ...]) -> list[str]:
    """To as few digits as tell the cuts apart."""
    for digits in range(4, 18):
        texts = [number_text(float(f"{cut:.{digits}g}")) for cut in cuts]
        if len(set(texts)) == len(texts):
            break
    inner = (f"({low}, {high}]" for low, high in pairwise(texts))
    return [f"≤{texts[0]}", *inner, f">{texts[-1]}"] if cuts else [ANY_NUMBER]


class Shifts:
    def __init__(self, scorer: Scorer, scores: Scores, w: Floats) -> None:
        self.model, self._scorer, self._scores = scorer.model, scorer, scores
        self._w = w * scores.scored

    @cached_property
    def _contributions(self) -> dict[str, Floats]:
        """NaN where there is no one log-odds, or no training mean to measure it from."""
        names = self.model.encoding.variables
        if self.model.outcome.classes or self.model.training_means is None:
            return dict.fromkeys(names, np.full(len(self._w), np.nan))
        return dict(zip(names, self._scorer.contributions(self._scores).T, strict=True))

    def _of_a_card(self, name: str, binning: Binning, card: Card) -> _Bins:
        # One more bin holds what training lacked, should such a row be scored.
        members = [*binning.members(self.model.variables[name]), [MISSING_LEVEL]]
        shares, points = np.r_[binning.shares, 0], np.r_[card.points[name], card.neutral]
        of_row, mean = binning.bins(self._scores.columns[name]), float(shares @ points)
        return _Bins(members, shares, of_row, points, mean, points[of_row] - mean)

    def _of_a_baseline(self, name: str) -> _Bins:
        baseline, variable = self.model.baselines[name], self.model.variables[name]
        named = (variable.levels or ()) if baseline.cuts is None else _right_closed(baseline.cuts)
        members = [[own] for own in (*named, *variable.special_names, MISSING_LEVEL)]
        counts = np.array(baseline.counts).clip(0)
        counts[-1] *= self._scorer.spec.missing.kind != "drop"  # such rows were never scored
        of_row, added = baseline.groups(self._scores.columns[name]), self._contributions[name]
        sums, sizes = (np.bincount(of_row, own, len(counts)) for own in (self._w * added, self._w))
        return _Bins(members, counts / counts.sum(), of_row, sums / sizes, 0.0, added)

    @cached_property
    def _bins(self) -> dict[str, _Bins]:
        if (card := self.model.card) is None:
            return {name: self._of_a_baseline(name) for name in self.model.variables}
        return {
            own.variable: self._of_a_card(own.variable, own.binning, card)
            for own in self.model.encoding.codings
            if own.binning is not None
        }

    @property
    def points_in_training(self) -> float:
        """A card's mean score."""
        assert self.model.card is not None
        means = [own.mean for own in self._bins.values()]
        return sum(means) if means else self.model.card.neutral

    def of(self, rows: Ints) -> dict[str, Shift]:
        w, found = self._w[rows], {}
        for name, own in self._bins.items() if w.sum() else ():
            now = np.bincount(own.of_row[rows], w, len(own.shares)) / w.sum()
            effects = (now - own.shares) * (own.values - own.mean)
            figures = np.column_stack([own.shares, now, own.values, effects]).tolist()
            bins = [BinShift(m, *each) for m, each in zip(own.members, figures, strict=True)]
            used = [each for each in bins if each.share or each.share_in_training > 1e-9]
            found[name] = Shift(weighted_mean(own.added[rows], w), used)
        return found
