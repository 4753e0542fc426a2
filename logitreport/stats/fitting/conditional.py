"""The family for matched sets: the chance that these rows are the cases, given how many there are.

Shapes: s sets of n rows each, p parameters, k fits, and t nodes of an integral.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from logitreport.stats.arrays import Bools, Floats, Ints, row_dots, sigmoid
from logitreport.stats.fitting.likelihood import Expansion, Likelihood
from logitreport.stats.fitting.rank import Basis, independent_columns

Complexes = NDArray[np.complex128]

ROWS_AT_ONCE = 8192
MOST_NODES = 32  # past them, the integrand is below rounding error


class _Sets(NamedTuple):
    """Sets of one size, each of which has one case or else several. Cases come first."""

    rows: Ints  # (s, n)
    one_case: bool


def _by_size(sets: Ints, y: Floats) -> list[_Sets]:
    """Sets with one outcome are certain, and are left out."""
    order = np.lexsort((-y, sets))
    sizes, cases = np.bincount(sets), np.bincount(sets, y)
    starts = np.cumsum(sizes) - sizes
    kinds = np.where((cases > 0) & (cases < sizes), 2 * sizes + (cases == 1), 0)
    found = []
    for kind in np.unique(kinds[kinds > 0]).tolist():
        rows = order[starts[kinds == kind][:, None] + np.arange(kind // 2)]
        parts = np.array_split(rows, min(-(-rows.size // ROWS_AT_ONCE), len(rows)))
        found += [_Sets(part, bool(kind % 2)) for part in parts]
    return found


def _one_case(eta: Floats) -> tuple[Floats, Floats]:
    """Each set's log-likelihood, and each row's chance of being its case."""
    eta = eta - eta.max(axis=-1, keepdims=True)
    chances = np.exp(eta)
    total = chances.sum(axis=-1)
    chances /= total[..., None]
    return eta[..., 0] - np.log(total), chances


def _centred(eta: Floats, cases: Floats) -> Floats:
    """With each set shifted until it expects about as many cases as it has."""
    even = np.log(cases / (eta.shape[1] - cases))
    low, high, shift = even - eta.max(axis=1), even - eta.min(axis=1), even - eta.mean(axis=1)
    for _ in range(100):
        p = sigmoid(eta + shift[:, None])
        excess = p.sum(axis=1) - cases
        if abs(excess).max() < 0.1:
            break
        low, high = np.where(excess < 0, shift, low), np.where(excess > 0, shift, high)
        newton = shift - excess / ((p * (1 - p)).sum(axis=1) + 1e-12)
        moved = np.where((newton > low) & (newton < high), newton, (low + high) / 2)
        shift = np.where(abs(excess) < 0.1, shift, moved)
    return np.asarray(eta + shift[:, None])


class _SeveralCases:
    """The sum over every choice of cases, by inverting the characteristic function of their count.

    Were rows independent with chances p, their count would have φ(θ) = Π(1 − p + p e^iθ), and
    P(m) would be the mean of φ(θ) e^−imθ over N even angles, plus P(m ± N) and so on. N is taken
    so large that Bernstein's inequality puts those below rounding error. Under each angle the
    rows are still independent, with the complex chances `tilted`, which gives every moment.
    """

    def __init__(self, eta: Floats, y: Floats) -> None:
        cases = y.sum(axis=1)
        eta = _centred(eta, cases)
        p = sigmoid(eta)
        spread = np.sqrt((p * (1 - p)).sum(axis=1))
        half = np.minimum(np.ceil(13 + 4.3 * spread), (eta.shape[1] + 1) // 2)[:, None]
        nodes = np.arange(min(int(half.max()), MOST_NODES) + 1)
        angles = 2 * np.pi * nodes / (2 * half + 1)  # an odd number of them, so none is π
        turned = p[:, None] * np.exp(1j * angles)[:, :, None]
        factors = turned + sigmoid(-eta)[:, None]
        terms = factors.prod(axis=2) * np.exp(-1j * angles * cases[:, None])
        terms *= np.where(nodes == 0, 1, 2 * (nodes <= half))  # the other half are conjugates
        total = terms.real.sum(axis=1)
        unconditional = -np.logaddexp(0, eta * (1 - 2 * y)).sum(axis=1)
        self.log_likelihood: Floats = unconditional - np.log(total / (2 * half[:, 0] + 1))
        self.shares: Complexes = terms / total[:, None]  # (s, t)
        self.tilted: Complexes = turned / factors  # (s, t, n)
        self.chances: Floats = self.mean(self.tilted)

    def mean(self, values: Complexes) -> Floats:
        return np.asarray(np.einsum("st,stn->sn", self.shares, values).real)

    def information(self, x: Floats, y: Floats, w: Floats) -> Floats:
        """The variance of the cases' total of `x` (s, n, p), summed over sets with weights `w`."""
        flat, width = x.reshape(-1, x.shape[2]), x.shape[2]
        own = self.mean(self.tilted * (1 - self.tilted)) * w[:, None]
        totals = (self.tilted - y[:, None]) @ x
        between = (totals * (self.shares * w[:, None])[:, :, None]).reshape(-1, width).T
        mean = self.mean(totals)
        moments = flat.T * own.ravel() @ flat + (between @ totals.reshape(-1, width)).real
        return np.asarray(moments - mean.T * w @ mean)


@dataclass(frozen=True, eq=False)
class Conditional(Likelihood):
    """Column 0 has no parameter. Rows of a set share their weight."""

    x: Floats
    sets: Ints = field(kw_only=True)
    layout: list[_Sets] = field(kw_only=True)

    @classmethod
    def of(cls, x: Floats, y: Floats, w: Floats, offset: Floats | None, sets: Ints) -> Self:
        return cls(x, y, w, offset, sets=sets, layout=_by_size(sets, y))

    @cached_property
    def column_of(self) -> Ints:
        return np.arange(1, self.x.shape[1])

    def empty_start(self) -> Floats:
        return np.zeros(self.width)

    def take(self, rows: Ints | Bools) -> Self:
        part, sets = super().take(rows), self.sets[rows]
        return replace(part, sets=sets, layout=_by_size(sets, part.y))

    def within_sets(self, among: Bools | None = None) -> Floats:
        """`x` less that of the set's first row, or of its first among these."""
        rows = np.arange(len(self.y)) if among is None else np.flatnonzero(among)
        first = np.zeros(self.sets.max() + 1, dtype=np.intp)
        first[self.sets[rows[::-1]]] = rows[::-1]
        return np.asarray(self.x - self.x[first[self.sets]])

    def independent_columns(self) -> Basis:
        return independent_columns(self.within_sets(), self.w)

    @cached_property
    def _differences(self) -> list[Floats]:
        """(s, n, p), from each set's first case."""
        x = np.ascontiguousarray(self.x[:, 1:])
        return [x[own.rows] - x[own.rows[:, :1]] for own in self.layout]

    def _parts(self, betas: Floats) -> Iterator[tuple[_Sets, Floats, Floats]]:
        """Each run of sets, its differences, and its log-odds (k, s, n)."""
        for own, x in zip(self.layout, self._differences, strict=True):
            eta = (betas @ x.reshape(own.rows.size, self.width).T).reshape(
                len(betas), *own.rows.shape
            )
            yield own, x, eta if self.offset is None else eta + self.offset[own.rows]

    def _chances(self, own: _Sets, eta: Floats) -> tuple[Floats, Floats]:
        if own.one_case:
            return _one_case(eta)
        sets, y = eta.reshape(-1, eta.shape[2]), np.tile(self.y[own.rows], (len(eta), 1))
        step = max(ROWS_AT_ONCE // eta.shape[2], 1)
        each = (_SeveralCases(sets[k : k + step], y[k : k + step]) for k in range(0, len(y), step))
        logs, chances = zip(*((one.log_likelihood, one.chances) for one in each), strict=True)
        return np.concatenate(logs).reshape(eta.shape[:2]), np.vstack(chances).reshape(eta.shape)

    def evaluate(self, betas: Floats) -> tuple[Floats, Floats]:
        return self.evaluate_each(betas, np.broadcast_to(self.w, (len(betas), len(self.w))))

    def evaluate_each(self, betas: Floats, weights: Floats) -> tuple[Floats, Floats]:
        deviance, score = np.zeros(len(betas)), np.zeros(betas.shape)
        for own, x, eta in self._parts(betas):
            (logs, chances), w = self._chances(own, eta), weights[:, own.rows[:, 0]]
            deviance -= 2 * row_dots(logs, w)
            residuals = (self.y[own.rows] - chances) * w[:, :, None]
            score += residuals.reshape(len(betas), -1) @ x.reshape(own.rows.size, self.width)
        return deviance, score

    def expand(self, beta: Floats) -> Expansion:
        deviance, score, information = 0.0, np.zeros(self.width), np.zeros((self.width,) * 2)
        for own, x, (eta,) in self._parts(beta[None]):
            y, w = self.y[own.rows], self.w[own.rows[:, 0]]
            if own.one_case:
                logs, chances = _one_case(eta)
                means = np.einsum("sn,snp->sp", chances, x)
                scaled = (x - means[:, None]) * np.sqrt(chances * w[:, None])[:, :, None]
                flat = scaled.reshape(own.rows.size, self.width)
                information += flat.T @ flat
            else:
                several = _SeveralCases(eta, y)
                logs, chances = several.log_likelihood, several.chances
                information += several.information(x, y, w) if self.width else 0
            deviance -= 2 * float(logs @ w)
            score += ((y - chances) * w[:, None]).ravel() @ x.reshape(own.rows.size, self.width)
        return Expansion(deviance, score, information)

    def misses(self, beta: Floats) -> Floats:
        """Each row's outcome, less its chance of being a case."""
        found = np.zeros(len(self.y))
        for own, _, eta in self._parts(beta[None]):
            found[own.rows] = self.y[own.rows] - self._chances(own, eta)[1][0]
        return found

    def residuals(self, beta: Floats) -> Sequence[Floats]:
        return [self.misses(beta)] * self.width
