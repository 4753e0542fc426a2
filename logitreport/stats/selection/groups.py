"""The lasso's penalty where each column has several parameters, which enter and leave together.

Shapes: k fits, c columns of g parameters each, and p = c × g.
"""

import numpy as np

from logitreport.stats.arrays import Floats, Ints, row_dots

MOST_STEPS, MOST_HALVINGS = 60, 12
SETTLED = 1e-12  # a gain in the log-likelihood


class GroupPenalty:
    """A column's size is the root of a quadratic form in its parameters. Column 0 is free."""

    def __init__(self, metric: Floats) -> None:
        self.size = len(metric)
        self._to_round = np.linalg.cholesky(metric)  # after which the size is a plain length
        self._from_round = np.linalg.inv(self._to_round)

    def _grouped(self, values: Floats) -> Floats:
        return values.reshape(*values.shape[:-1], -1, self.size)

    def _lengths(self, values: Floats) -> Floats:
        """Each column's, once for each of its parameters."""
        return np.repeat(np.linalg.norm(self._grouped(values), axis=-1), self.size, axis=-1)

    def _times(self, values: Floats, matrix: Floats) -> Floats:
        return np.asarray(self._grouped(values) @ matrix).reshape(values.shape)

    def sizes(self, beta: Floats) -> Floats:
        """Shared among each column's parameters, so that they add up."""
        return self._lengths(self._times(beta, self._to_round)) / self.size

    def pulls(self, score: Floats) -> Floats:
        """The least cost at which each parameter stays at zero."""
        return self._lengths(self._times(score, self._from_round.T))

    def solve(
        self, beta: Floats, score: Floats, information: Floats, fits: Ints, cost: Floats
    ) -> tuple[Floats, Floats]:
        """Where each row's quadratic model plus the penalty is least, and the model's slope."""
        back, information = self._from_round.T, information[fits]
        rounded = self._times(self._times(information, back).swapaxes(1, 2), back)
        start = self._times(beta, self._to_round)
        linear = self._times(score, back) + np.einsum("kij,kj->ki", rounded, start)
        least = self._times(self._minimise(start, linear, rounded, cost), self._from_round)
        return least, score - np.einsum("kij,kj->ki", information, least - beta)

    def _minimise(self, now: Floats, linear: Floats, information: Floats, cost: Floats) -> Floats:
        """A proximal gradient step finds the active columns, and Newton's method moves them."""

        def slope(at: Floats) -> Floats:
            return np.asarray(linear - np.einsum("kij,kj->ki", information, at))

        def value(at: Floats) -> Floats:
            smooth = -row_dots(at, linear + slope(at)) / 2
            return smooth + row_dots(cost, self._lengths(at)) / self.size

        reach = 1 / (abs(information).sum(axis=2).max(axis=1, keepdims=True) + 1e-100)
        best = value(now)
        for _ in range(MOST_STEPS):
            before, ahead = best, now + reach * slope(now)
            now = ahead * np.maximum(1 - reach * cost / np.maximum(self._lengths(ahead), 1e-200), 0)
            step, best = self._newton_step(now, slope(now), information, cost), value(now)
            pending = np.ones(len(now), dtype=bool)
            for _ in range(MOST_HALVINGS):
                tried = now + step
                turned = (self._grouped(tried) * self._grouped(now)).sum(axis=2) < 0
                tried[np.repeat(turned, self.size, axis=1) & (cost > 0)] = 0
                taken = pending & ((found := value(tried)) <= best + 1e-13 * abs(best))
                now[taken], best[taken] = tried[taken], found[taken]
                if not (pending := pending & ~taken).any():
                    break
                step /= 2
            if (before - best < SETTLED * (1 + abs(best))).all():
                break
        return now

    def _newton_step(self, now: Floats, slope: Floats, information: Floats, cost: Floats) -> Floats:
        lengths = self._lengths(now)
        active = (lengths > 0) | (cost == 0)
        used = np.flatnonzero(active.any(axis=0))
        active, lengths = active[:, used], np.where(lengths > 0, lengths, 1)[:, used]
        direction, price = now[:, used] / lengths, cost[:, used] * active
        together = used[:, None] // self.size == used // self.size
        across = np.eye(len(used)) - together * direction[:, :, None] * direction[:, None]
        system = information[:, used][:, :, used] + (price / lengths)[:, :, None] * across
        system *= active[:, None] & active[:, :, None]
        each = np.arange(len(used))
        system[:, each, each] += np.where(active, 1e-10 * system[:, :1, 0] + 1e-100, 1)
        pull, step = (slope[:, used] - price * direction) * active, np.zeros_like(now)
        step[:, used] = np.linalg.solve(system, pull[:, :, None])[:, :, 0]
        return step
