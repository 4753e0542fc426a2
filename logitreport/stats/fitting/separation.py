"""Separation: rows whose outcome some direction of the coefficients predicts perfectly."""

from dataclasses import dataclass

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints, over_blocks
from logitreport.stats.fitting.binomial import Binomial, binomial_of
from logitreport.stats.fitting.conditional import Conditional
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.many_classes import ManyClasses
from logitreport.stats.fitting.newton import Fit, descend, fit
from logitreport.stats.fitting.rank import Basis, basis_of_gram, independent_columns
from logitreport.stats.matrix import dense, take_columns

# A converged fit leaves separated rows beyond these log-odds; others only rarely get there.
EXTREME = 12.0
GLANCE = 3000  # rows


@dataclass(frozen=True)
class Separation:
    rows: Bools
    basis: Basis  # of the rows that remain

    @property
    def complete(self) -> bool:
        return not len(self.basis.kept)

    def estimable(self, contrasts: Floats) -> Bools:
        free = np.linalg.norm(contrasts @ self.basis.null_space(), axis=1)
        return np.asarray(free <= 1e-7 * np.linalg.norm(contrasts, axis=1))

    def limit(self, likelihood: Likelihood) -> Fit:
        """The finite part of the limiting fit: the remaining rows, on the columns they fix."""
        return fit(likelihood.take(~self.rows & (likelihood.w > 0)).keeping(self.basis.kept))


def _separable(margins: Floats, direction: Floats) -> Bools:
    """The rows that some direction puts on their own side while putting none on the other."""
    if (margins @ direction > 1e-6 * np.linalg.norm(direction)).all():
        return np.ones(len(margins), dtype=bool)  # the fit itself solves the programme
    from scipy import optimize  # slow to import, and seldom needed

    distinct, index = np.unique(margins.round(9), axis=0, return_inverse=True)
    found = np.zeros(len(distinct), dtype=bool)
    while not found.all():
        rest = distinct[~found]
        solution = optimize.linprog(
            -rest.sum(axis=0), A_ub=-rest, b_ub=np.zeros(len(rest)), bounds=(-1, 1)
        )
        gained = np.zeros(len(rest), dtype=bool) if solution.x is None else rest @ solution.x > 1e-6
        if not gained.any():
            break
        found[np.flatnonzero(~found)[gained]] = True
    return found[index]


def is_plainly_separated(data: Likelihood) -> bool:
    """Whether the rarer outcome keeps to one end of some column, as when a level lacks it.

    That proves separation of independent columns without a fit. False proves nothing.
    """
    if not isinstance(data, Binomial):
        return False
    used = data.w > 0
    rarer = np.flatnonzero(used & (data.y == (2 * data.y @ used < used.sum())))
    if not len(rarer):
        return False
    suspects = 1 + np.flatnonzero(np.ptp(dense(data.x[rarer[:GLANCE]]), axis=0)[1:] == 0)
    for column in suspects.tolist():
        values = dense(take_columns(data.x, np.array([column])))[:, 0]
        if np.ptp(values[rarer]) == 0 and values[rarer[0]] in (
            values[used].min(),
            values[used].max(),
        ):
            return True
    return False


def find_separation(fitted: Fit) -> Separation | None:
    """Decide separation from a maximum likelihood fit of independent columns.

    Rows at moderate log-odds can't be separated, so a separating direction must leave them
    unchanged. That confines the linear programme to the extreme rows and a few directions.
    """
    data = binomial_of(fitted)
    extreme = (data.log_odds(fitted.beta) * data.sign < -EXTREME) & (data.w > 0)
    if not extreme.any():
        return None
    free = independent_columns(data.x, data.w * ~extreme).null_space()
    if not free.shape[1]:
        return None
    candidates = np.flatnonzero(extreme)
    margins = (dense(data.x[candidates]) @ free) * -data.sign[candidates, None]
    size = np.linalg.norm(margins, axis=1)
    movable = size > 1e-6
    rows = np.zeros(len(extreme), dtype=bool)
    unit = margins[movable] / size[movable, None]
    rows[candidates[movable]] = _separable(unit, fitted.beta @ free)
    if not rows.any():
        return None
    return Separation(rows, independent_columns(data.x, data.w * ~rows))


def _undecided(data: Conditional, rows: Bools) -> Bools:
    """Those of these rows whose set has both outcomes among them."""
    cases, controls = (np.bincount(data.sets, rows * (data.y == y)) > 0 for y in (1, 0))
    return np.asarray(rows & (cases & controls)[data.sets])


def _pairs(data: Conditional, extreme: Bools) -> tuple[Ints, Ints]:
    """Each extreme row with the rows that it must outrank, or lie below: any one row of its set
    that isn't extreme, since those all move together, or else every row of the other outcome."""
    anchors = np.full(data.sets.max() + 1, -1)
    anchors[data.sets[~extreme]] = np.flatnonzero(~extreme)
    anchored = np.flatnonzero(extreme & (anchors[data.sets] >= 0))
    pairs = [np.array([anchored, anchors[data.sets[anchored]]])]
    for own in data.layout:
        rows = own.rows[anchors[data.sets[own.rows[:, 0]]] < 0]
        which, first, second = np.nonzero(data.y[rows][:, :, None] != data.y[rows][:, None])
        pairs.append(np.array([rows[which, first], rows[which, second]]))
    both = np.hstack(pairs)
    return both[0], both[1]


def find_separation_in_sets(fitted: Fit) -> Separation | None:
    """As `find_separation`, where only differences within a set count."""
    data = fitted.likelihood
    assert isinstance(data, Conditional)

    def basis_of(rows: Bools) -> Basis:
        return independent_columns(data.within_sets(rows)[:, 1:], data.w * rows)

    extreme = (abs(data.misses(fitted.beta)) < np.exp(-EXTREME)) & (data.w > 0)
    if not extreme.any() or not (free := basis_of(~extreme).null_space()).shape[1]:
        return None
    rows, others = _pairs(data, extreme)
    moves = data.x[:, 1:] @ free
    margins = (moves[rows] - moves[others]) * (2 * data.y[rows, None] - 1)
    size = np.linalg.norm(margins, axis=1)
    apart = size > 1e-6
    apart[apart] = _separable(margins[apart] / size[apart, None], fitted.beta @ free)
    extreme[rows[~apart]] = False
    if not extreme.any():
        return None
    left = _undecided(data, ~extreme)
    return Separation(~left, basis_of(left))


@dataclass(frozen=True)
class ClassSeparation(Separation):
    """A row may rule out some classes and stay undecided among the rest. `rows` are those that
    have no doubt left, and `basis` is of the parameters."""

    beta: Floats
    touched: Bools  # the rows that rule out some class
    apart: list[int]  # the classes that are told from all the others perfectly

    def limit(self, likelihood: Likelihood) -> Fit:
        finite, kept = self.basis.recipe @ self.beta, np.eye(len(self.beta))[:, self.basis.kept]
        rest = likelihood.take(~self.rows & (likelihood.w > 0))
        # Further out still, so that no profile brings a class back that was ruled out.
        return descend(rest.around(3 * (self.beta - kept @ finite), kept), finite)


def find_separation_of_classes(fitted: Fit) -> ClassSeparation | None:
    """As `find_separation`, with a margin for each of a row's rivals in place of one a row."""
    data = fitted.likelihood
    assert isinstance(data, ManyClasses)
    rivals, eta = data.rivals, data.log_odds(fitted.beta)
    if 2 * abs(eta).max() < EXTREME:
        return None
    real = np.asarray(rivals.any(axis=2))[data.labels] & (data.w > 0)[:, None]

    def basis_of(pairs: Bools) -> Basis:
        def work(rows: slice) -> Floats:
            own = rivals[data.labels[rows]] * pairs[rows, :, None]
            return data.gram(data.x[rows], own.swapaxes(1, 2) @ own)

        return basis_of_gram(over_blocks(work, len(eta), data.width + data.splits**2))

    extreme = np.zeros(real.shape, dtype=bool)
    for label, own in enumerate(rivals):
        extreme[data.labels == label] = eta[data.labels == label] @ own.T > EXTREME
    extreme &= real
    if not extreme.any() or not (free := basis_of(real & ~extreme).null_space()).shape[1]:
        return None
    rows, which = np.nonzero(extreme)
    directions = rivals[data.labels[rows], which]
    moves = data.matrix(free).swapaxes(0, 1)
    margins = sum(data.x[rows] @ own * directions[:, [k]] for k, own in enumerate(moves))
    size = np.linalg.norm(margins, axis=1)
    apart = size > 1e-6
    if apart.any():
        apart[apart] = _separable(
            np.asarray(margins)[apart] / size[apart, None], fitted.beta @ free
        )
    if not apart.any():
        return None
    extreme[rows[~apart], which[~apart]] = False
    touched, doubtful = (np.asarray(own.any(axis=1)) for own in (extreme, real & ~extreme))
    alone = np.flatnonzero(
        (np.bincount(data.labels, doubtful, len(rivals)) == 0) & (data.totals > 0)
    )
    basis = basis_of(real & ~extreme)
    return ClassSeparation(touched & ~doubtful, basis, fitted.beta, touched, alone.tolist())
