"""The model as a sum that a reader can work by hand."""

from dataclasses import dataclass

import numpy as np

from logitreport.model.fitting import Fitted
from logitreport.model.terms.encoding import Encoding


@dataclass(frozen=True)
class Summand:
    name: str  # of a column, or with a formula, of the variable that goes into it
    coefficient: float
    formula: str | None = None


def _sum(encoding: Encoding, equation: dict[str, float]) -> list[Summand]:
    summands = {name: [Summand(name, value)] for name, value in equation.items()}
    for coding in encoding.codings:
        names = coding.names[: coding.own_width]
        own = coding.term.written_out([equation.get(name, 0.0) for name in names], coding.knots)
        if own is not None and (kept := [name for name in names if name in equation]):
            summands |= {name: [] for name in kept}
            summands[kept[0]] = [Summand(coding.variable, c, formula) for formula, c in own if c]
    return [summand for own in summands.values() for summand in own]


def by_hand(final: Fitted) -> dict[str, list[Summand]]:
    """One sum, under no name; or a nominal model's for each class but the first."""
    equation, classes = final.equation(), final.design.rows.classes
    if classes is None or classes.ordered:
        return {"": _sum(final.encoding, equation)}
    columns = [final.encoding.names[column] for column in final.basis.kept]
    each = classes.matrix(np.array([*equation.values()])).T.tolist()
    return {
        name: _sum(final.encoding, dict(zip(columns, own, strict=True)))
        for name, own in zip(classes.names[1:], each, strict=True)
    }
