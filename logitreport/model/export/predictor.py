"""The linear predictor as a person would write it: with a coefficient for each value or level."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from logitreport.model.export.steps import Step, cases, lookup, step
from logitreport.model.expression import (
    Expression,
    Node,
    choose,
    column_at,
    interpolate,
    product_of,
    sum_of,
    value_of,
)
from logitreport.model.saved.record import SavedModel
from logitreport.model.terms.coding import Coding
from logitreport.model.terms.encoding import Factor
from logitreport.model.terms.expressions import filled_value, raw_columns
from logitreport.model.terms.term import Product
from logitreport.stats.arrays import Floats


class LinearPredictor:
    """Whatever its sums would repeat becomes a step of `fills` or, after those, of `factors`."""

    def __init__(self, model: SavedModel) -> None:
        self.model, self.encoding = model, model.encoding
        self.fills: dict[Node, Step] = {}
        self.factors: dict[Node, Step] = {}
        self._filled = {coding.term: self._fill(coding) for coding in self.encoding.codings}
        self._raw: dict[Any, list[Any]] = {
            own.term: list(raw_columns(own, self._filled[own.term]))
            for own in self.encoding.codings
        }

    def _fill(self, coding: Coding) -> Node:
        filled, name = filled_value(coding), coding.variable
        never_needed = coding.fill is not None and not (coding.indicator or coding.special)
        if filled == value_of(name) or never_needed or coding.binning is not None:
            return value_of(name)
        own = Step(step("filled", coding.term.name), f"{name} filled", filled)
        return self.fills.setdefault(filled, own).reference

    def _factor(self, factor: Factor) -> Expression:
        """Centred and scaled, as the model's products take it."""
        coding, k = self.encoding.coding[factor[0]], factor[1]
        raw, centre, scale = self._raw[coding.term][k], coding.centres[k], coding.scales[k]
        if raw.op == "if":  # a step for each level could pass a database's limit on columns
            return choose(raw.args[0], (1 - centre) / scale, -centre / scale)
        reference = column_at(int(self.encoding.blocks[coding.term][k]))
        own = Step(reference, f"{coding.names[k]} scaled", (raw - centre) / scale)
        return self.factors.setdefault(reference, own).reference

    def _parts(self, coding: Coding, slopes: Floats) -> Iterator[Expression]:
        raw, filled = self._raw[coding.term], self._filled[coding.term]
        width, numbers = coding.own_width, slopes.tolist()
        if coding.binning is not None:
            by_bin = [numbers[0] * woe for woe in coding.binning.woe]
            yield coding.binning.expression(filled, coding.levels, by_bin)
        elif not slopes[:width].any():
            pass
        elif (levels := self.model.variables[coding.variable].levels) is not None:
            yield lookup(filled, [levels[k] for k in coding.present[1:]], numbers[:width])
        elif coding.levels is not None:
            yield cases(((raw[k].args[0], numbers[k]) for k in range(width)), 0)
        elif raw[0].op == "interpolate":  # curves through the same places add up to one
            heights = np.array([column.args[2] for column in raw[:width]])
            yield interpolate(filled, raw[0].args[1], slopes[:width] @ heights)
        else:
            yield from (product_of([numbers[k], raw[k]]) for k in range(width) if numbers[k])
        for indicator, number in zip(raw[width:], numbers[width:], strict=True):
            yield choose(indicator.args[0], number, 0)

    def sum(self, weights: Floats) -> Node:
        """For one weight on each of the encoding's columns, the first of them the constant."""
        constant, parts = float(weights[0]), list[Expression]()
        for term, block in self.encoding.blocks.items():
            if isinstance(term, Product):
                weighted = zip(weights[block].tolist(), self.encoding.factors_of(term), strict=True)
                parts += [product_of([w, *map(self._factor, own)]) for w, own in weighted if w]
            else:
                coding = self.encoding.coding[term]
                slopes = weights[block] / np.array(coding.scales)
                constant -= float(slopes @ np.array(coding.centres))
                parts += self._parts(coding, slopes)
        offset = self.model.spec.offset
        return sum_of([constant, *parts, *([] if offset is None else [value_of(offset)])])
