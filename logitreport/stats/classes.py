"""An outcome of k classes, whose chances follow from k − 1 log-odds.

Nominal log-odds are those of each class against the first. Ordinal ones are those of lying above
each split. With two classes, both are the usual log-odds. Shapes: n rows, and e = k − 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from logitreport.stats.arrays import Floats, Ints, sigmoid

RAREST = 1e-300
UNSHIFTED = 40.0  # up to these log-odds, exponentials are safe as they are


def softmax_with_zero(eta: Floats) -> tuple[Floats, Floats]:
    """From (..., e, n): the chances of the classes after the first, and minus the first's log."""
    if eta.max(initial=0) <= UNSHIFTED:
        return _normalised(eta, 1.0)
    top = eta.max(axis=-2)
    top[top <= UNSHIFTED] = 0  # so that a row's chances don't depend on the other rows
    chances, first = _normalised(eta - top[..., None, :], np.exp(np.maximum(-top, -700)))
    return chances, top + first


def _normalised(eta: Floats, first_odds: Floats | float) -> tuple[Floats, Floats]:
    chances = np.maximum(eta, -700)
    total = np.exp(chances, out=chances).sum(axis=-2)
    total += first_odds
    chances /= total[..., None, :]
    return chances, np.log(total, out=total)


def _between(lower: Floats, upper: Floats) -> Floats:
    """σ(a) − σ(b) as a product, which loses no digits in either tail."""
    return np.asarray(sigmoid(lower) * sigmoid(-upper) * -np.expm1(np.minimum(upper - lower, 0)))


def ordinal_chances(eta: Floats) -> Floats:
    splits = np.ascontiguousarray(eta.T)
    return np.vstack(
        [sigmoid(-splits[0]), _between(splits[:-1], splits[1:]), sigmoid(splits[-1])]
    ).T


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]  # the reference or the lowest first
    ordered: bool

    def __len__(self) -> int:
        return len(self.names)

    @property
    def splits(self) -> list[str]:
        return [f"{below}|{above}" for below, above in pairwise(self.names)]

    def column_of(self, columns: int) -> Ints:
        """For each parameter of a design with so many columns, the one that it belongs to."""
        if self.ordered:
            return np.maximum(np.arange(2 - len(self), columns), 0)
        return np.repeat(np.arange(columns), len(self) - 1)

    def parameter_names(self, columns: Sequence[str]) -> list[str]:
        """From the names of a design's columns, of which the first is the constant."""
        if self.ordered:
            return [*self.splits, *columns[1:]]
        return [f"{own}: {column}" for column in columns for own in self.names[1:]]

    def matrix(self, beta: Floats) -> Floats:
        """(columns, e, ...) from parameters (p, ...): the coefficients of each of the log-odds."""
        splits = len(self) - 1
        if not self.ordered:
            return beta.reshape(-1, splits, *beta.shape[1:])
        return np.concatenate(
            [-beta[None, :splits], np.repeat(beta[splits:, None], splits, axis=1)]
        )

    def chances(self, eta: Floats) -> Floats:
        """(n, k), from (n, e)."""
        if self.ordered:
            return ordinal_chances(eta)
        others, first = softmax_with_zero(np.ascontiguousarray(eta.T))
        return np.vstack([np.exp(-first), others]).T

    def against_rest(self, eta: Floats) -> Floats:
        """(n, k): each class's log-odds against all the others."""
        chances = np.maximum(self.chances(eta), RAREST)
        rest = chances @ (1 - np.eye(len(self)))
        return np.asarray(np.log(chances / rest))

    def chance_and_slopes(self, eta: Floats, index: int) -> tuple[Floats, Floats]:
        """One class's chance (n,), and its derivatives by the log-odds (n, e)."""
        if not self.ordered:
            chances = self.chances(eta).T
            slopes = chances[1:] * -chances[index]
            if index:
                slopes[index - 1] += chances[index]
            return chances[index], slopes.T
        # Only the splits on either side of the class bear on it.
        beside = slice(max(index - 1, 0), index + 1)
        slopes, above = np.zeros(eta.shape[::-1]), sigmoid(eta.T[beside])
        slopes[beside] = above * (1 - above)
        slopes[index : index + 1] *= -1
        if 0 < index < len(slopes):
            return _between(eta[:, index - 1], eta[:, index]), slopes.T
        return sigmoid(eta[:, -1] if index else -eta[:, 0]), slopes.T
