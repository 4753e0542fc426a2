"""Firth's penalty for a family that has no formula for it: Jeffreys's prior, by differences."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.fitting.likelihood import Expansion, Likelihood

NUDGE = 2e-3  # in parameters of order one: it leaves errors of a millionth, and no rounding error


@dataclass(frozen=True, eq=False)
class Penalised(Likelihood):
    """The deviance of `plain`, less the log-determinant of its information."""

    plain: Likelihood = field(kw_only=True)
    penalised: ClassVar[bool] = True

    @classmethod
    def of(cls, plain: Likelihood) -> "Penalised":
        return cls(plain.x, plain.y, plain.w, plain.offset, plain=plain)

    @property
    def column_of(self) -> Ints:
        return self.plain.column_of

    @property
    def profile_work(self) -> float:
        return 30.0 * len(self.y) * self.width**3

    def empty_start(self) -> Floats:
        return self.plain.empty_start()

    def residuals(self, beta: Floats) -> Sequence[Floats]:
        return self.plain.residuals(beta)

    def expand(self, beta: Floats) -> Expansion:
        """With a natural link, the penalty's gradient is the score's curvature along each axis of
        the covariance, times that axis's variance."""
        here = self.plain.expand(beta)
        curvatures, axes = np.linalg.eigh(here.information)
        if not curvatures[0] > 1e-9:  # the penalty is infinite, as far as rounding error can tell
            return here._replace(deviance=np.inf)
        scores = self.plain.evaluate(beta + NUDGE * np.vstack([axes.T, -axes.T]))[1]
        bends = (scores[: self.width] + scores[self.width :] - 2 * here.score) / NUDGE**2
        deviance = here.deviance - float(np.log(curvatures).sum())
        return Expansion(deviance, here.score - 0.5 / curvatures @ bends, here.information)
