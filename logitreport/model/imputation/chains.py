"""Chained equations. Each column is drawn as it is, and then every term that holds it is remade."""

from dataclasses import dataclass, field, replace

import numpy as np

from logitreport.data.cells.columns import GLANCE
from logitreport.data.rows import Rows
from logitreport.model.terms.encoding import Encoding
from logitreport.model.terms.kinds import Plain
from logitreport.model.terms.term import Term
from logitreport.stats.arrays import Floats, Ints, Values
from logitreport.stats.imputation import drawn_logistic, drawn_regression, matched_donors

MOST_PREDICTORS, ROWS_A_PREDICTOR, FEWEST_PREDICTORS = 100, 3, 8
FEW_PREDICTIONS = 50
MOST_DONORS = 20_000  # or twice the gaps, if that is more


@dataclass(eq=False)
class Target:
    """An incomplete column."""

    name: str
    gaps: Ints
    known: Ints  # the rows that have an amount or a level
    values: Values  # theirs
    terms: list[Term]  # that hold it
    by_outcome: bool  # a donor must have the same outcome, which keeps a curve's shape
    as_levels: bool
    predictors: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    modes: dict[tuple[float, float], Floats] = field(default_factory=dict)  # by range of levels


def _halves(values: Values) -> float:
    """The lowest level of the upper half, by rows."""
    return float(max(np.median(values), values[values > values.min()].min()))


class Chains:
    """Several completions of one table, which are drawn side by side."""

    def __init__(
        self,
        encoding: Encoding,
        rows: Rows,
        targets: list[Target],
        always: Ints,
        count: int,
        rng: np.random.Generator,
    ) -> None:
        """`always` are the columns that predict every target, however many others there are."""
        self.encoding, self.rows, self.rng = encoding, rows, rng
        self.targets = [replace(target, modes={}) for target in targets]
        self.columns = {t.name: np.tile(rows.columns[t.name], (count, 1)) for t in targets}
        self.x = np.tile(encoding.matrix(rows.columns, len(rows)), (count, 1, 1))  # (c, n, p)
        for target in self.targets:
            self._set(target, rng.choice(target.values, (count, len(target.gaps))))
        self.gram = self.x.swapaxes(1, 2) @ self.x
        for target in self.targets:
            target.predictors = self._predictors(target, always)

    def _predictors(self, target: Target, always: Ints) -> Ints:
        """Every column that doesn't hold it or, of too many, those most correlated with it."""
        own = self.encoding.columns_of(target.terms)
        others = np.setdiff1d(np.arange(self.x.shape[2]), own)
        most = np.clip(len(target.known) // ROWS_A_PREDICTOR, FEWEST_PREDICTORS, MOST_PREDICTORS)
        if len(others) <= most:
            return others
        block = self.encoding.blocks[Plain((target.name,))]
        strength = abs(self.gram[:, block][:, :, others]).mean(axis=0).max(axis=0, initial=0)
        strength[np.isin(others, always)] = np.inf
        return np.sort(others[np.argsort(-strength, kind="stable")[:most]])

    def _set(self, target: Target, drawn: Values) -> None:
        self.columns[target.name][:, target.gaps] = drawn
        names = {name for term in target.terms for name in term.variables}
        data = {n: self.columns.get(n, self.rows.columns[n])[..., target.gaps] for n in names}
        for term in target.terms:
            made = self.encoding.term_columns(term, data)
            for index, column in zip(self.encoding.blocks[term], made, strict=True):
                self.x[:, target.gaps, index] = column

    def _numbers(self, target: Target) -> Values:
        """Predictive mean matching: donors by the fitted coefficients, and gaps by drawn ones."""
        both = np.r_[target.predictors, self.encoding.blocks[Plain((target.name,))][0]]
        unknown = np.ones(len(self.rows), dtype=bool)
        unknown[target.known] = False
        unknown_x = self.x[:, unknown][:, :, both]
        gram = self.gram[:, both][:, :, both] - unknown_x.swapaxes(1, 2) @ unknown_x
        beta = np.zeros((len(self.x), self.x.shape[2], 2))
        beta[:, target.predictors] = drawn_regression(gram, len(target.known), self.rng)
        fitted, drawn = (self.x @ beta).transpose(2, 0, 1)
        if target.by_outcome:
            drawn = drawn + self.rows.y * 3 * (np.ptp(drawn) + 1)
        # Within an outcome or a block of ties, the draw can't move a row to other donors. There the
        # donors are resampled instead, so that the doubt about their values is still felt.
        few = len(np.unique(fitted[0, :GLANCE].round(9))) < min(FEW_PREDICTIONS, len(self.rows) / 2)
        size = min(len(target.known), max(MOST_DONORS, 2 * len(target.gaps)))
        if target.by_outcome or few or size < len(target.known):
            pools, fitted = self.rng.integers(len(target.known), size=(len(self.x), size)), drawn
        else:
            pools = np.broadcast_to(np.arange(size), (len(self.x), size))
        donors = [
            pool[matched_donors(known[target.known[pool]], wanted[target.gaps], self.rng)]
            for known, wanted, pool in zip(fitted, drawn, pools, strict=True)
        ]
        return np.asarray(target.values[np.array(donors)])

    def _among(self, target: Target, x: Floats, values: Values, wanted: Floats) -> Values:
        """One of these levels: a logistic regression picks a half of them, and so on down."""
        low, high = float(values.min()), float(values.max())
        if low == high:
            return np.full(wanted.shape[:2], values[0])
        upper = values >= _halves(values)
        start = target.modes.get((low, high), np.zeros((len(x), x.shape[2])))
        target.modes[low, high], beta = drawn_logistic(x, upper * 1.0, start, self.rng)
        goes_up = self.rng.logistic(size=wanted.shape[:2]) < (wanted @ beta[:, :, None])[:, :, 0]
        above, below = (
            self._among(target, x[:, half] if np.ptp(values[half]) else x, values[half], wanted)
            for half in (upper, ~upper)
        )
        return np.where(goes_up, above, below)

    def _levels(self, target: Target) -> Values:
        size = max(MOST_DONORS, 2 * len(target.gaps))
        used = np.arange(len(target.known))
        used = used if len(used) <= size else np.sort(self.rng.choice(used, size, replace=False))
        x, wanted = (
            self.x[:, rows].take(target.predictors, axis=2)
            for rows in (target.known[used], target.gaps)
        )
        return self._among(target, x, target.values[used], wanted)

    def run(self, rounds: int) -> dict[str, Values]:
        """Each target's values (c, gaps)."""
        for target in self.targets * rounds:
            drawn = self._levels(target) if target.as_levels else self._numbers(target)
            own, before = self.encoding.columns_of(target.terms), self.x[:, target.gaps]
            self._set(target, drawn)
            after = self.x[:, target.gaps]
            added, lost = (rows[:, :, own].swapaxes(1, 2) @ rows for rows in (after, before))
            self.gram[:, own] += added - lost
            self.gram[:, :, own] = self.gram[:, own].swapaxes(1, 2)
        return {t.name: self.columns[t.name][:, t.gaps] for t in self.targets}
