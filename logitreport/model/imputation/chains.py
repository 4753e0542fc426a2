"""Chained equations. Each column is drawn as it is, and then every term that holds it is remade."""

from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from logitreport.data.cells.columns import GLANCE
from logitreport.data.rows import Rows
from logitreport.model.terms.encoding import Encoding
from logitreport.model.terms.kinds import Plain
from logitreport.model.terms.term import Term
from logitreport.stats.arrays import Floats, Ints, Values
from logitreport.stats.imputation import Mode, drawn_regression, logistic_mode, matched_donors

MOST_PREDICTORS, ROWS_A_PREDICTOR, FEWEST_PREDICTORS = 100, 3, 8
FEW_PREDICTIONS = 50
MOST_DONORS, MOST_ROUGH_DONORS = 20_000, 1000  # or twice the gaps, if that is more


@dataclass(eq=False)
class Target:
    """An incomplete column."""

    name: str
    gaps: Ints
    known: Ints  # the rows that have an amount or a level
    values: Values  # theirs
    coded: Ints  # the rows that are neither, since they hold a special value
    terms: list[Term]  # that hold it
    by_outcome: bool  # a donor must have the same outcome, which keeps a curve's shape
    as_levels: bool
    predictors: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    modes: dict[tuple[float, float], Mode] = field(default_factory=dict)  # by range of levels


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
        self.x = np.empty((count, len(rows), len(encoding.owners)))  # (c, n, p)
        self.x[:] = encoding.matrix(rows.columns, len(rows))
        for target in self.targets:
            self._set(target, rng.choice(target.values, (count, len(target.gaps))))
        self.gram = self.x.swapaxes(1, 2) @ self.x
        self._own = {target.name: encoding.columns_of(target.terms) for target in targets}
        for target in self.targets:
            target.predictors = self._predictors(target, always)

    def _predictors(self, target: Target, always: Ints) -> Ints:
        """Every column that doesn't hold it or, of too many, those most correlated with it."""
        others = np.delete(np.arange(self.x.shape[2]), self._own[target.name])
        most = np.clip(len(target.known) // ROWS_A_PREDICTOR, FEWEST_PREDICTORS, MOST_PREDICTORS)
        if len(others) <= most:
            return others
        block = self.encoding.blocks[Plain((target.name,))]
        strength = abs(self.gram[:, block][:, :, others]).mean(axis=0).max(axis=0, initial=0)
        strength[np.isin(others, always, kind="table")] = np.inf
        return np.sort(others[np.argsort(-strength, kind="stable")[:most]])

    def _set(self, target: Target, drawn: Values) -> None:
        self.columns[target.name][:, target.gaps] = drawn
        names = {name for term in target.terms for name in term.variables}
        data = {n: self.columns.get(n, self.rows.columns[n])[..., target.gaps] for n in names}
        for term in target.terms:
            made = self.encoding.term_columns(term, data)
            for index, column in zip(self.encoding.blocks[term], made, strict=True):
                self.x[:, target.gaps, index] = column

    def _regression(self, target: Target, lacking: Floats) -> Floats:
        """(c, p, 2): fitted and drawn coefficients. `lacking` is `x` at the gaps."""
        both = np.append(target.predictors, self.encoding.blocks[Plain((target.name,))][0])
        if len(target.coded):
            lacking = np.concatenate([lacking, self.x.take(target.coded, axis=1)], axis=1)
        unknown = lacking.take(both, axis=2)
        gram = self.gram.take(both, axis=1).take(both, axis=2) - unknown.swapaxes(1, 2) @ unknown
        beta = np.zeros((len(self.x), self.x.shape[2], 2))
        beta[:, target.predictors] = drawn_regression(gram, len(target.known), self.rng)
        return beta

    def _predicted(self, beta: Floats, rows: Ints) -> Floats:
        """(c, m), at each chain's own rows."""
        each = zip(self.x, beta, rows, strict=True)
        if 3 * rows.shape[1] < len(self.rows):
            return np.array([x.take(own, axis=0) @ b for x, b, own in each])
        return np.array([(x @ b).take(own) for x, b, own in each])

    def _has_few_predictions(self, beta: Floats) -> bool:
        distinct = len(np.unique((self.x[0, :GLANCE] @ beta[0]).round(9)))
        return distinct < min(FEW_PREDICTIONS, len(self.rows) / 2)

    def _numbers(self, target: Target, lacking: Floats, exact: bool) -> Values:
        """Predictive mean matching: donors by the fitted coefficients, and gaps by drawn ones."""
        fitted, drawn = self._regression(target, lacking).transpose(2, 0, 1).copy()
        most = max(MOST_DONORS if exact else MOST_ROUGH_DONORS, 2 * len(target.gaps))
        shape = len(self.x), min(len(target.known), most)
        # Within an outcome or a block of ties, the draw can't move a row to other donors. There the
        # donors are resampled instead, so that the doubt about their values is still felt.
        if target.by_outcome or most < len(target.known) or self._has_few_predictions(fitted):
            pools, fitted = self.rng.integers(len(target.known), size=shape), drawn
        else:
            pools = np.broadcast_to(np.arange(shape[1]), shape)
        rows = target.known[pools]
        known, wanted = self._predicted(fitted, rows), (lacking @ drawn[:, :, None])[:, :, 0]
        if target.by_outcome:
            apart = 3 * (np.ptp(np.hstack([known, wanted])) + 1)
            known += apart * self.rows.y[rows]
            wanted += apart * self.rows.y[target.gaps]
        donors = [
            pool[matched_donors(of_donors, of_gaps, self.rng)]
            for pool, of_donors, of_gaps in zip(pools, known, wanted, strict=True)
        ]
        return np.asarray(target.values[np.array(donors)])

    def _among(self, target: Target, rows: Ints, values: Values, wanted: Floats) -> Values:
        """One of these levels: a logistic regression picks a half of them, and so on down."""
        low, high = float(values.min()), float(values.max())
        if low == high:
            return np.full(wanted.shape[:2], values[0])
        upper = values >= _halves(values)
        start = target.modes.get((low, high)) or Mode(
            np.zeros((len(self.x), len(target.predictors)))
        )
        mode = logistic_mode(self.x, rows, target.predictors, upper * 1.0, start)
        target.modes[low, high] = mode
        log_odds = (wanted @ mode.drawn(self.rng)[:, :, None])[:, :, 0]
        goes_up = self.rng.logistic(size=wanted.shape[:2]) < log_odds
        above, below = (
            self._among(target, rows[half], values[half], wanted) for half in (upper, ~upper)
        )
        return np.where(goes_up, above, below)

    def _levels(self, target: Target, lacking: Floats, exact: bool) -> Values:
        size = max(MOST_DONORS, 2 * len(target.gaps))
        used = np.arange(len(target.known))
        used = used if len(used) <= size else np.sort(self.rng.choice(used, size, replace=False))
        if exact:  # so no earlier round's information is borrowed
            target.modes = {levels: Mode(own.beta) for levels, own in target.modes.items()}
        wanted = lacking.take(target.predictors, axis=2)
        return self._among(target, target.known[used], target.values[used], wanted)

    def _redraw(self, target: Target, exact: bool) -> None:
        own, lacking = self._own[target.name], self.x.take(target.gaps, axis=1)
        draw = self._levels if target.as_levels else self._numbers
        self._set(target, draw(target, lacking, exact))
        lost = lacking[:, :, own].swapaxes(1, 2) @ lacking
        lacking[:, :, own] = self.x[:, target.gaps[:, None], own]
        self.gram[:, own] += lacking[:, :, own].swapaxes(1, 2) @ lacking - lost
        self.gram[:, :, own] = self.gram[:, own].swapaxes(1, 2)

    def run(self, rounds: int, for_inference: bool) -> dict[str, Values]:
        """Each target's values (c, gaps). Only a last round for inference takes no short cuts."""
        for left, target in product(reversed(range(rounds)), self.targets):
            self._redraw(target, exact=for_inference and not left)
        return {t.name: self.columns[t.name][:, t.gaps] for t in self.targets}
