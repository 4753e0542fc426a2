"""Coefficients and odds ratios with their intervals, as several sections report them."""

from dataclasses import asdict, dataclass, fields

import numpy as np

from logitreport.data.rows import Variable
from logitreport.model.fitting import Fitted
from logitreport.model.terms.encoding import INTERCEPT
from logitreport.stats.fitting.estimates import Estimate, Estimates


@dataclass(frozen=True)
class Coefficient(Estimate):
    """The estimate is per unit; the odds ratio is per `per` units."""

    odds_ratio: float = np.nan
    or_low: float = np.nan
    or_high: float = np.nan
    per: float = 1.0
    term: str | None = None

    def without_ratio(self) -> Estimate:
        return Estimate(**{own.name: getattr(self, own.name) for own in fields(Estimate)})


def odds(estimate: Estimate, per: float = 1.0) -> tuple[float, float, float]:
    with np.errstate(over="ignore"):
        ratios = np.exp(per * np.array([estimate.estimate, estimate.low, estimate.high]))
    return float(ratios[0]), float(ratios[1]), float(ratios[2])


def coefficient_table(
    fitted: Fitted, estimates: Estimates, variables: dict[str, Variable], intercept: bool = True
) -> dict[str, Coefficient]:
    """A column that was dropped as dependent keeps its row, with nothing in it."""
    first = 0 if intercept else fitted.ml.likelihood.intercepts
    found = dict(zip(fitted.names[first:], estimates.estimates(fitted.to_raw[first:]), strict=True))
    if intercept and fitted.shift:
        own = found[INTERCEPT]
        shifted = own.estimate + fitted.shift
        found[INTERCEPT] = Estimate.by_wald(shifted, own.se, estimates.level, estimates.df)
    table = {}
    encoding, classes = fitted.encoding, fitted.design.rows.classes
    names = classes.parameter_names(encoding.names) if classes else encoding.names
    columns = classes.column_of(len(encoding.names)).tolist() if classes else range(len(names))
    for key, column in zip(names, columns, strict=True):
        name, term = encoding.names[column], encoding.owners[column]
        if term is None and key not in found:
            continue
        estimate = found.get(key, Estimate())
        linear = term is not None and term.comparison == "step" and name == term.name
        per = (variables[name].per if linear else None) or 1.0
        ratio, low, high = odds(estimate, per)
        table[key] = Coefficient(
            **asdict(estimate),
            odds_ratio=ratio,
            or_low=low,
            or_high=high,
            per=per,
            term=term.name if term else None,
        )
    return table
