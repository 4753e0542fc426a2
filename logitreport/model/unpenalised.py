"""A design's maximum likelihood fit and its separation, found when they are first needed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitreport.stats.fitting.conditioning import fit_basis
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.many_classes import ManyClasses
from logitreport.stats.fitting.newton import Fit
from logitreport.stats.fitting.rank import Basis
from logitreport.stats.fitting.separation import (
    Separation,
    find_separation,
    find_separation_of_classes,
)

# Refits are used for their coefficients alone, which the last Newton step makes good to this.
WARM = 1e-7
MANY_SEPARATED = 0.5  # of the rows


@dataclass(eq=False)
class Unpenalised:
    """Under Firth's penalty a fold seldom needs either, and running to the limit is slow."""

    likelihood: Likelihood
    basis: Basis
    like: "Unpenalised | None" = None  # of the same rows, weighted or imputed otherwise
    same_columns: bool = False  # as `like`

    @classmethod
    def known(cls, fitted: Fit, separation: Separation | None) -> "Unpenalised":
        unread = Basis(np.empty(0, dtype=int), np.empty((0, 0)))  # since nothing is left to fit
        own = cls(fitted.likelihood, unread)
        own.found = fitted, separation
        return own

    @property
    def holds_no_rows_out(self) -> bool:
        """Then even a limit, or one of several peaks, may be approached from `like`'s."""
        return self.like is not None and self.like.likelihood.w is self.likelihood.w

    @cached_property
    def found(self) -> tuple[Fit, Separation | None]:
        has_classes = isinstance(self.likelihood, ManyClasses)
        separation_of = find_separation_of_classes if has_classes else find_separation
        warm, separated = self.like.found if self.like and self.same_columns else (None, None)
        if warm is not None and separated is None:
            fitted = fit_basis(self.likelihood, self.basis, warm, WARM)
            if separation_of(fitted) is None:
                return fitted, None
        # Where a limit is approached from must not depend on held-out rows.
        fitted = fit_basis(self.likelihood, self.basis, warm if self.holds_no_rows_out else None)
        return fitted, separation_of(fitted)

    @property
    def few_separated(self) -> bool:
        """If not, the penalised likelihood may have several peaks, and is slow to profile."""
        if self.like is not None:
            return self.like.few_separated
        separation, w = self.found[1], self.likelihood.w
        return separation is None or bool(separation.rows @ w < MANY_SEPARATED * w.sum())
