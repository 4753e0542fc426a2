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


def softmax_with_zero(eta: Floats) -> tuple[Floats, Floats]:
    """From (..., e, n): the chances of the classes after the first, and minus the first's log."""
    top = np.maximum(eta.max(axis=-2), 0)
    chances = np.exp(np.maximum(eta - top[..., None, :], -700))
    total = chances.sum(axis=-2) + np.exp(np.maximum(-top, -700))
    chances /= total[..., None, :]
    return chances, top + np.log(total)


def ordinal_chances(eta: Floats) -> Floats:
    """σ(a) − σ(b) as a product, which loses no digits in either tail."""
    above, below = sigmoid(eta), sigmoid(-eta)
    middle = above[:, :-1] * below[:, 1:] * -np.expm1(np.minimum(np.diff(eta), 0))
    return np.hstack([below[:, :1], middle, above[:, -1:]])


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
        chances, later = self.chances(eta), np.arange(1, len(self))
        own = chances[:, index]
        if not self.ordered:
            return own, own[:, None] * ((later == index) - chances[:, 1:])
        above = sigmoid(eta)
        return own, above * (1 - above) * ((later == index) * 1.0 - (later == index + 1))
