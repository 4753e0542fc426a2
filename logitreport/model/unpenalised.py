"""A design's maximum likelihood fit and its separation, found when they are first needed."""

from functools import cached_property

from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.many_classes import ManyClasses
from logitreport.stats.fitting.newton import Fit, fit
from logitreport.stats.fitting.separation import (
    Separation,
    find_separation,
    find_separation_of_classes,
)

# Refits are used for their coefficients alone, which the last Newton step makes good to this.
WARM = 1e-7
MANY_SEPARATED = 0.1  # of the rows


class Unpenalised:
    """Under Firth's penalty a fold seldom needs either, and running to the limit is slow."""

    def __init__(
        self, likelihood: Likelihood, warm: Fit | None = None, like: "Unpenalised | None" = None
    ) -> None:
        """`like` is of the rows that these were drawn from."""
        self.likelihood, self._warm, self._like = likelihood, warm, like

    @classmethod
    def known(cls, fitted: Fit, separation: Separation | None) -> "Unpenalised":
        own = cls(fitted.likelihood)
        own.found = fitted, separation
        return own

    @cached_property
    def found(self) -> tuple[Fit, Separation | None]:
        has_classes = isinstance(self.likelihood, ManyClasses)
        separation_of = find_separation_of_classes if has_classes else find_separation
        warm, self._warm = self._warm, None
        if warm is not None and separation_of(fitted := fit(self.likelihood, warm, WARM)) is None:
            return fitted, None
        # Where a limit is approached from must not depend on held-out rows.
        fitted = fit(self.likelihood)
        return fitted, separation_of(fitted)

    @property
    def few_separated(self) -> bool:
        """If not, the penalised likelihood may have several peaks, and is slow to profile."""
        if self._like is not None and "found" not in vars(self):
            return self._like.few_separated
        separation, w = self.found[1], self.likelihood.w
        return separation is None or bool(separation.rows @ w < MANY_SEPARATED * w.sum())
