"""Firth's penalty for classes and for matched sets, as Jeffreys's prior."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Self

import numpy as np

from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.fitting.likelihood import Likelihood

LEAST_PIVOT = 1e-6  # of the information's root: what is left below it is rounding error


def penalty_and_root(information: Floats) -> tuple[float, Floats]:
    """Minus the log-determinant, and a matrix R for which R @ R.T inverts the information.

    If it is singular, the penalty is infinite and R is zero.
    """
    from scipy.linalg import lapack  # slow to import, and only a penalty needs it

    lower, failed = lapack.dpotrf(information, lower=1)
    if failed or not lower.diagonal().min() > LEAST_PIVOT:
        return np.inf, np.zeros_like(information)
    return -2 * float(np.log(lower.diagonal()).sum()), lapack.dtrtri(lower, lower=1)[0].T


@dataclass(frozen=True, eq=False)
class Penalised(Likelihood):
    """The deviance of `plain`, less the log-determinant of its information."""

    plain: Likelihood = field(kw_only=True)
    penalised: ClassVar[bool] = True

    @classmethod
    def of(cls, plain: Likelihood) -> Self:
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
