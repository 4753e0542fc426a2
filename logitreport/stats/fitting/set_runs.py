"""Runs of matched sets, and the distribution of which of their rows are the cases.

Shapes: s sets of n rows each, p parameters, k fits, and t nodes of an integral. Columns are
differences from the set's first case. Short sets are padded with rows that can't be cases.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from logitreport.stats.arrays import Bools, Floats, Ints, row_dots, sigmoid
from logitreport.stats.classes import softmax_with_zero

Complexes = NDArray[np.complex128]

ROWS_AT_ONCE = 8192
MOST_NODES = 32  # past them, the integrand is below rounding error


class Moments(NamedTuple):
    """Of the cases' total of the columns, summed over a run's sets."""

    deviance: float
    score: Floats
    information: Floats
    # From a root of the whole covariance: the gradient of trace(covariance × `information`).
    slopes: Callable[[Floats], Floats]


def _differences(columns: Floats, rows: Ints, first: Ints) -> Floats:
    found = columns.take(rows, axis=-1)
    found -= columns.take(first, axis=-1)
    return found


class OneCase:
    """The controls are classes against the case. Sets run along the last axis, which is long."""

    def __init__(self, x: Floats, offset: Floats | None, rows: Ints, real: Bools) -> None:
        self.first, self._rows, self._real = rows[:, 0], rows.T[1:], real.T[1:]
        self._x = _differences(x.T, self._rows, self.first[None])  # (p, n − 1, s)
        self._flat = self._x.reshape(len(self._x), self._rows.size)
        self._offset = None if real.all() else np.where(self._real, 0, -np.inf)
        if offset is not None:
            own = _differences(offset, self._rows, self.first[None])
            self._offset = np.where(self._real, own, -np.inf)

    def _chances(self, betas: Floats) -> tuple[Floats, Floats]:
        """The controls' (k, n − 1, s), and each set's loss (k, s)."""
        eta = (betas @ self._flat).reshape(len(betas), *self._rows.shape)
        return softmax_with_zero(eta if self._offset is None else eta + self._offset)

    def evaluate(self, betas: Floats, weights: Floats) -> tuple[Floats, Floats]:
        chances, loss = self._chances(betas)
        chances *= weights[:, None]
        return 2 * row_dots(loss, weights), -(chances.reshape(len(betas), -1) @ self._flat.T)

    def write_misses(self, beta: Floats, misses: Floats) -> None:
        (chances,), _ = self._chances(beta[None])
        misses[self._rows[self._real]] = -chances[self._real]
        misses[self.first] = chances.sum(axis=0)

    def moments(self, beta: Floats, w: Floats) -> Moments:
        (chances,), (loss,) = self._chances(beta[None])
        means, own = np.einsum("pns,ns->ps", self._x, chances), np.exp(-np.minimum(loss, 700))
        scaled = self._x - means[:, None]
        scaled *= np.sqrt(chances * w)
        scaled, of_case = scaled.reshape(self._flat.shape), means * np.sqrt(own * w)

        def slopes(root: Floats) -> Floats:
            leverage, case = (((root.T @ part) ** 2).sum(axis=0) for part in (scaled, of_case))
            totals = leverage.reshape(chances.shape).sum(axis=0) + case
            return np.asarray(self._flat @ leverage - means @ totals)

        information = scaled @ scaled.T + of_case @ of_case.T
        return Moments(2 * float(loss @ w), -means @ w, information, slopes)


def _centred(eta: Floats, cases: Floats, real: Bools) -> Floats:
    """With each set shifted until it expects about as many cases as it has."""
    even = np.log(cases / (real.sum(axis=1) - cases))
    low, high = even - eta.max(axis=1), even - eta.min(axis=1)
    shift = even - eta.mean(axis=1, where=real)
    for _ in range(100):
        p = sigmoid(eta + shift[:, None]) * real
        excess = p.sum(axis=1) - cases
        if abs(excess).max() < 0.1:
            break
        low, high = np.where(excess < 0, shift, low), np.where(excess > 0, shift, high)
        newton = shift - excess / ((p * (1 - p)).sum(axis=1) + 1e-12)
        moved = np.where((newton > low) & (newton < high), newton, (low + high) / 2)
        shift = np.where(abs(excess) < 0.1, shift, moved)
    return np.asarray(np.where(real, eta + shift[:, None], -np.inf))


def _outer_sum(of_rows: list[Floats], of_nodes: list[Floats]) -> Floats:
    """(s, n, t): in each set, the sum of the outer products of these (s, n) and these (s, t)."""
    return np.asarray(np.stack(of_rows, axis=2) @ np.stack(of_nodes, axis=1))


class _Choices:
    """The sum over every choice of cases, by inverting the characteristic function of their count.

    Were rows independent with chances p, their count would have φ(θ) = Π(1 − p + p e^iθ), and
    P(m) would be the mean of φ(θ) e^−imθ over N even angles, plus P(m ± N) and so on. N is taken
    so large that Bernstein's inequality puts those below rounding error. Under each angle the
    rows are still independent, with the complex chances (p² + pq e^iθ) / |q + p e^iθ|², where
    q = 1 − p. Those give every moment, and only their real denominators need be stored.
    """

    def __init__(self, eta: Floats, y: Floats, real: Bools) -> None:
        cases = y.sum(axis=1)
        eta = _centred(eta, cases, real)
        p, q = self._p, self._q = sigmoid(eta) * real, sigmoid(-eta)
        spread = np.sqrt(row_dots(p, q))
        half = np.minimum(np.ceil(13 + 4.3 * spread), (real.sum(axis=1) + 1) // 2)[:, None]
        nodes = np.arange(min(int(half.max()), MOST_NODES) + 1)
        angles = 2 * np.pi * nodes / (2 * half + 1)  # an odd number of them, so none is π
        self._turns: Complexes = np.exp(1j * angles)
        ones = np.ones(angles.shape)
        factors = _outer_sum([p, q], [self._turns.view(float), (ones + 0j).view(float)])
        terms = factors.view(complex).prod(axis=1) * np.exp(-1j * angles * cases[:, None])
        terms *= np.where(nodes == 0, 1, 2 * (nodes <= half))  # the other half are conjugates
        total = terms.real.sum(axis=1)
        unconditional = -np.logaddexp(0, eta * (1 - 2 * y)).sum(axis=1)
        self.log_likelihood: Floats = unconditional - np.log(total / (2 * half[:, 0] + 1))
        self.shares: Complexes = terms / total[:, None]  # (s, t)
        squares = _outer_sum([(p - q) ** 2, 4 * p * q], [ones, np.cos(angles / 2) ** 2])
        self._inverse = np.reciprocal(squares, out=squares)  # (s, n, t)
        plain, turned = self._means(self._inverse, [0, 1])
        self.chances: Floats = p * (p * plain + q * turned)
        self.misses: Floats = y - self.chances

    def _means(self, values: Floats, powers: list[int]) -> Floats:
        """(powers, s, n): over the angles, of `values` (s, n, t) times each power of e^iθ."""
        shares = np.stack([(self.shares * self._turns**own).real for own in powers], axis=2)
        return np.moveaxis(values @ shares, 2, 0)

    def mean_variances(self) -> Floats:
        """(s, n): of the rows, under each angle."""
        (p, q), (back, plain, turned) = (
            (self._p, self._q),
            self._means(self._inverse**2, [-1, 0, 1]),
        )
        return np.asarray(p * q * (p**2 * back + 2 * p * q * plain + q**2 * turned))

    def totals(self, x: Floats) -> Complexes:
        """(s, t, p): the cases' expected total under each angle, less that under all."""
        plain, turned = (
            self._inverse.swapaxes(1, 2) @ (x * (self._p * own)[:, :, None])
            for own in (self._p, self._q)
        )
        return np.asarray(plain - self.chances[:, None] @ x + self._turns[:, :, None] * turned)

    def tilted(self) -> Complexes:
        """(s, t, n): the rows' chances under each angle."""
        p, q = self._p[:, None], self._q[:, None]
        return np.asarray((p + q * self._turns[:, :, None]) * (p * self._inverse.swapaxes(1, 2)))


class SeveralCases:
    def __init__(
        self, x: Floats, y: Floats, offset: Floats | None, rows: Ints, real: Bools
    ) -> None:
        self.first, self._rows, self._real, self._y = rows[:, 0], rows, real, y[rows] * real
        self._x = np.moveaxis(_differences(x.T, rows, rows[:, :1]), 0, 2).copy()  # (s, n, p)
        self._flat = self._x.reshape(rows.size, x.shape[1])
        self._offset = 0.0 if offset is None else offset[rows]

    def _choices(self, betas: Floats) -> _Choices:
        """The sets of each fit follow those of the one before."""
        eta = (betas @ self._flat.T).reshape(len(betas), *self._rows.shape) + self._offset
        y, real = np.tile(self._y, (len(betas), 1)), np.tile(self._real, (len(betas), 1))
        return _Choices(eta.reshape(y.shape), y, real)

    def evaluate(self, betas: Floats, weights: Floats) -> tuple[Floats, Floats]:
        deviance, score = np.empty(len(betas)), np.empty(betas.shape)
        step = max(ROWS_AT_ONCE // self._rows.size, 1)
        for part in (slice(start, start + step) for start in range(0, len(betas), step)):
            choices, w = self._choices(betas[part]), weights[part]
            deviance[part] = -2 * row_dots(choices.log_likelihood.reshape(w.shape), w)
            score[part] = (choices.misses * w.reshape(-1, 1)).reshape(len(w), -1) @ self._flat
        return deviance, score

    def write_misses(self, beta: Floats, misses: Floats) -> None:
        misses[self._rows[self._real]] = self._choices(beta[None]).misses[self._real]

    def moments(self, beta: Floats, w: Floats) -> Moments:
        choices, x, flat = self._choices(beta[None]), self._x, self._flat
        shares, totals = choices.shares * w[:, None], choices.totals(x)
        within = choices.mean_variances() * w[:, None]
        between = np.tensordot(totals * shares[:, :, None], totals, ((0, 1), (0, 1))).real

        def slopes(root: Floats) -> Floats:
            """Each row's covariance with the squared distance of its set's total from the mean."""
            white, centres, tilted = x @ root, totals @ root, choices.tilted()
            apart, variances = tilted - choices.chances[:, None], tilted * (1 - tilted)
            lengths = (white**2).sum(axis=2)[:, None]
            distances = (centres**2).sum(axis=2) + (variances * lengths).sum(axis=2)
            own = 2 * centres @ white.swapaxes(1, 2) + (1 - 2 * tilted) * lengths
            covariances = shares[:, None] @ (apart * distances[:, :, None] + variances * own)
            return np.asarray(covariances.real.ravel() @ flat)

        return Moments(
            -2 * float(choices.log_likelihood @ w),
            (choices.misses * w[:, None]).ravel() @ flat,
            flat.T * within.ravel() @ flat + between,
            slopes,
        )
