"""An encoding's columns as expressions, for scoring a row outside Python."""

import math
from collections.abc import Iterator

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.model.expression import (
    Expression,
    Node,
    any_of,
    choose,
    column_at,
    is_blank,
    one_of,
    product_of,
    sum_of,
    value_of,
)
from logitreport.model.terms.coding import Coding
from logitreport.model.terms.encoding import Encoding
from logitreport.model.terms.term import Product


def filled_value(coding: Coding) -> Node:
    x = value_of(coding.variable)
    if coding.fill is not None:
        absent = any_of([is_blank(x), one_of(x, coding.special)]) if coding.special else is_blank(x)
        return choose(absent, coding.fill, x)
    return choose(is_blank(x), MISSING_LEVEL, x) if MISSING_LEVEL in (coding.levels or ()) else x


def raw_columns(coding: Coding, filled: Node) -> Iterator[Node]:
    """Before they are centred and scaled. `filled` is `filled_value`, or stands for it."""
    x = value_of(coding.variable)
    if coding.binning is not None:
        yield sum_of([coding.binning.expression(x, coding.levels, coding.binning.woe)])
    elif coding.levels is None:
        yield from coding.term.expressions(filled, coding.knots)
    else:
        for level in coding.present[1:]:
            yield choose(coding.term.in_group(filled, level, coding.levels), 1, 0)
    for value in coding.indicated:
        yield choose(is_blank(x) if math.isnan(value) else one_of(x, [value]), 1, 0)


def column_expressions(encoding: Encoding) -> list[Expression]:
    """The columns of `Encoding.matrix`, for a row that scoring doesn't refuse."""
    columns: list[Expression] = [1]
    for term in encoding.terms:
        if isinstance(term, Product):
            columns += [
                product_of(column_at(int(encoding.blocks[part][k])) for part, k in factors)
                for factors in encoding.factors_of(term)
            ]
        else:
            coding = encoding.coding[term]
            raw = raw_columns(coding, filled_value(coding))
            scaled = zip(raw, coding.centres, coding.scales, strict=True)
            columns += [(column - centre) / scale for column, centre, scale in scaled]
    return columns
