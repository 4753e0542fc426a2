"""The seam between a family of models and everything that fits, tests or searches them.

Shapes: n rows, p parameters, and k fits that are evaluated together.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Literal, NamedTuple, Self

import numpy as np

from logitreport.stats.arrays import Bools, Floats, Ints
from logitreport.stats.fitting.rank import Basis, independent_columns
from logitreport.stats.matrix import Matrix, dense, largest_values, take_columns, take_rows

Measure = Literal["deviance", "class", "auc"]


class Expansion(NamedTuple):
    deviance: float
    score: Floats  # (p,): the gradient of the log-likelihood
    information: Floats  # (p, p)
    leverage: Floats | None = None  # (n,), under a penalty


@dataclass(frozen=True, eq=False)
class Likelihood(ABC):
    """Weighted rows, and their deviance as a function of the parameters.

    Column 0 of `x` is constant, and the others are of order one. A family decides which
    parameters each column has. It writes the abstract methods; those after them have defaults
    that are right for any family, and that it may replace with faster ones.
    """

    x: Matrix
    y: Floats
    w: Floats
    offset: Floats | None = None
    penalised: ClassVar[bool] = False

    @property
    @abstractmethod
    def column_of(self) -> Ints:
        """(p,), rising: the column of `x` that each parameter belongs to."""

    @abstractmethod
    def empty_start(self) -> Floats:
        """(p,): about where the model without predictors has its parameters."""

    @abstractmethod
    def expand(self, beta: Floats) -> Expansion:
        """Deviance, score and information in one pass."""

    @abstractmethod
    def residuals(self, beta: Floats) -> Sequence[Floats]:
        """p arrays (n,). Times its column and `w`, each is the rows' scores for its parameter."""

    @property
    def width(self) -> int:
        return len(self.column_of)

    @property
    def intercepts(self) -> int:
        """How many leading parameters every model keeps, and no penalty touches."""
        return int(np.count_nonzero(self.column_of == 0))

    @cached_property
    def largest_values(self) -> Floats:
        """For each column, a size that none of its values exceeds."""
        return largest_values(self.x)

    def parameters_of(self, columns: Ints) -> Ints:
        return np.flatnonzero(np.isin(self.column_of, columns))

    def take(self, rows: Ints | Bools) -> Self:
        offset = None if self.offset is None else self.offset[rows]
        return replace(
            self, x=take_rows(self.x, rows), y=self.y[rows], w=self.w[rows], offset=offset
        )

    def weighted_rows(self) -> Self:
        return self if self.w.all() else self.take(np.flatnonzero(self.w))

    def keeping(self, parameters: Ints) -> "Likelihood":
        """The smaller model with these parameters, which must be all those of their columns."""
        if len(parameters) == self.width:
            return self
        return replace(self, x=take_columns(self.x, np.union1d([0], self.column_of[parameters])))

    def along(self, basis: Floats) -> "Likelihood":
        """The smaller model whose parameters, times `basis` (p, fewer), are this one's."""
        return _Along(self.x, self.y, self.w, self.offset, whole=self, basis=basis)

    def around(self, origin: Floats, basis: Floats) -> "Likelihood":
        """As `along`, with `origin` added to the parameters."""
        return _Along(self.x, self.y, self.w, self.offset, whole=self, basis=basis, origin=origin)

    def lifted(self, mapping: Floats) -> Floats:
        """(p, p): what a linear map of the columns' coefficients does to the parameters.
        No other column's coefficient may depend on the constant's."""
        return mapping.take(self.column_of, 0).take(self.column_of, 1)

    @property
    def group_metric(self) -> Floats:
        """The lasso penalises the root of this quadratic form in each column's parameters."""
        return np.ones((1, 1))

    def independent_columns(self) -> Basis:
        """The columns of `x` whose parameters the rows can tell apart."""
        return independent_columns(self.x, self.w)

    def with_columns(self, squared: Ints, extra: Floats) -> "Likelihood":
        """The larger model with the squares of some columns, and then the `extra` ones."""
        x = dense(self.x)
        return replace(self, x=np.hstack([x, x[:, squared] ** 2, extra]))

    def dependent(self, parameters: Ints) -> Ints:
        """Those of `parameters` that the earlier ones among them determine."""
        columns = np.union1d([0], self.column_of[parameters])
        kept = columns[replace(self, x=take_columns(self.x, columns)).independent_columns().kept]
        return parameters[~np.isin(self.column_of[parameters], kept)]

    def evaluate(self, betas: Floats) -> tuple[Floats, Floats]:
        """Deviance (k,) and score (k, p) at each of `betas` (k, p)."""
        found = [self.expand(beta) for beta in betas]
        return np.array([e.deviance for e in found]), np.array([e.score for e in found])

    def evaluate_each(self, betas: Floats, weights: Floats) -> tuple[Floats, Floats]:
        """The same, with each of `betas` under its own row of `weights` (k, n)."""
        found = [replace(self, w=w).expand(beta) for beta, w in zip(betas, weights, strict=True)]
        return np.array([e.deviance for e in found]), np.array([e.score for e in found])

    def held_out_error(self, beta: Floats, measure: Measure) -> float:
        """NaN for a measure that the family doesn't have."""
        return self.expand(beta).deviance / float(self.w.sum()) if measure == "deviance" else np.nan

    def thinned(self) -> "Likelihood | None":
        """A small share of the rows, whose fit guides that of all, if rows stand alone."""
        return None

    def change_bounds(self, beta: Floats, steps: Floats, rough: bool) -> tuple[Floats, Floats]:
        """For Newton `steps` (k, p) from a fit: the most that an addition can gain, and the least
        that a removal must lose, as multiples of its score or Wald statistic. `rough` bounds are
        wider, and take no pass over the rows."""
        return np.full(len(steps), np.inf), np.zeros(len(steps))

    def trusted_step(self, step: Floats, here: Expansion) -> Floats:
        """The step, shortened if the family knows that its quadratic model fails that far out."""
        return step

    def wild_row_move(self, beta: Floats, step: Floats) -> float:
        """The most that a step moves a row with a wild value, among those that still count."""
        return 0.0

    def separates(self, beta: Floats) -> bool:
        """Whether scaling `beta` up would predict every row perfectly."""
        return False

    @property
    def profile_work(self) -> float:
        """Multiplications that profiling costs beyond an ordinary fit's."""
        return 0.0

    def reported_information(self, beta: Floats) -> Floats | None:
        """What standard errors come from, if that isn't the information of `expand`."""
        return None

    def penalty_meat(self, beta: Floats) -> Floats:
        """(p, p): what a penalty adds to the meat of a sandwich."""
        return np.zeros((self.width, self.width))


@dataclass(frozen=True, eq=False)
class _Along(Likelihood):
    whole: Likelihood = field(kw_only=True)
    basis: Floats = field(kw_only=True)
    origin: Floats | float = field(default=0.0, kw_only=True)

    @property
    def column_of(self) -> Ints:
        return np.zeros(self.basis.shape[1], dtype=int)

    def empty_start(self) -> Floats:
        return self.whole.empty_start() @ self.basis

    def expand(self, beta: Floats) -> Expansion:
        deviance, score, information, _ = self.whole.expand(self.origin + self.basis @ beta)
        return Expansion(deviance, score @ self.basis, self.basis.T @ information @ self.basis)

    def residuals(self, beta: Floats) -> Sequence[Floats]:
        residuals = self.whole.residuals(self.origin + self.basis @ beta)
        columns = dense(self.x).T[self.whole.column_of] * residuals
        return list(self.basis.T @ columns)
