"""Fitting columns that others nearly determine, as the parts of a total do.

Their information loses too many digits to invert. So each is fitted as what the earlier columns
leave of it, which is the same model, and the coefficients are turned back.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from logitreport.stats.arrays import Floats
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.newton import TIGHT, Fit, fit
from logitreport.stats.fitting.rank import Basis
from logitreport.stats.matrix import beside, take_columns


@dataclass(frozen=True, eq=False)
class Conditioned(Fit):
    """`beta` is `back @ inner.beta`. Further fits near it should be made near `inner`."""

    inner: Fit = field(kw_only=True)
    back: Floats = field(kw_only=True)

    @cached_property
    def root(self) -> Floats:
        """Upper triangular, as every root is."""
        flipped = (self.back @ self.inner.root)[::-1].T
        return np.asarray(np.linalg.qr(flipped)[1].T[::-1, ::-1], dtype=float)


def as_fitted(fitted: Fit, contrasts: Floats) -> tuple[Fit, Floats]:
    """The fit in the parameters that it was made in, and the same contrasts of those."""
    if isinstance(fitted, Conditioned):
        return fitted.inner, contrasts @ fitted.back
    return fitted, contrasts


def fit_basis(
    likelihood: Likelihood, basis: Basis, near: Fit | None = None, tolerance: float = TIGHT
) -> Fit:
    """As `fit`, for a likelihood of the columns that `basis` keeps."""
    if not basis.remainders or not isinstance(likelihood, Binomial):
        return fit(likelihood, near, tolerance)
    firm = np.setdiff1d(np.arange(likelihood.width), list(basis.remainders))
    recipes = np.column_stack(list(basis.remainders.values()))
    remainders = likelihood.x @ recipes
    sizes = np.sqrt(likelihood.w @ remainders**2 / likelihood.w.sum())
    back = np.hstack([np.eye(likelihood.width)[:, firm], recipes / sizes])
    data = replace(likelihood, x=beside(take_columns(likelihood.x, firm), remainders / sizes))
    start = None if near is None else Fit(data, np.linalg.solve(back, near.beta), np.nan)
    inner = fit(data, start, tolerance)
    found = likelihood, back @ inner.beta, inner.deviance
    return Conditioned(*found, converged=inner.converged, inner=inner, back=back)
