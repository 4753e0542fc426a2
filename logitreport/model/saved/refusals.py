"""How `Scorer` reads a number and when it refuses a row, as expressions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

from logitreport.data.cells.numbers import parse_number
from logitreport.model.expression import (
    Node,
    all_of,
    any_of,
    at_most,
    choose,
    is_blank,
    less,
    one_of,
    value_of,
)
from logitreport.model.saved.reach import ANY_VALUE, Reach, code_like, reach_of
from logitreport.model.saved.scoring import Scorer
from logitreport.stats.arrays import Floats

Reason = Literal["blank", "far", "not_allowed", "code", "unseen_code", "undefined", "empty_group"]
LONGEST_CODE, MOST_CODE_DECIMALS = 16, 4


@dataclass(frozen=True)
class Refusal:
    reason: Reason
    when: Node


def may_be_blank(scorer: Scorer, name: str) -> bool:
    is_predictor = name in scorer.model.variables
    return is_predictor and scorer.spec.missing.kind != "drop" and scorer.knows_missing(name)


def number_as_read(scorer: Scorer, name: str) -> Node:
    """After the spec's recoding, and missing where the spec or the training file says so."""
    x = read = value_of(name)
    rules = scorer.rules(name)
    for written, meant in rules.recode.items():
        if (number := parse_number(written)) is not None:
            read = choose(one_of(x, [number]), parse_number(meant or ""), read)
    markers = map(
        parse_number, [*(scorer.keys.missing_values or ()), *(rules.missing_values or ())]
    )
    absent = [one_of(x, [number]) for number in markers if number is not None]
    for low, high in scorer.model.declared_missing.get(name, ()):
        ends = [at_most(low, x)] * math.isfinite(low) + [at_most(x, high)] * math.isfinite(high)
        absent.append(all_of(ends))
    return choose(any_of(absent), None, read) if absent else read


def amount_of(scorer: Scorer, name: str) -> Node:
    """Missing where the number is a code."""
    x, variable = value_of(name), scorer.model.variables.get(name)
    return choose(one_of(x, variable.special), None, x) if variable and variable.special else x


def outside(x: Node, low: float, high: float) -> Node:
    return any_of([less(x, low)] * math.isfinite(low) + [less(high, x)] * math.isfinite(high))


@cache
def _code_like_numbers() -> Floats:
    """Every code is a run of one digit, followed by another digit or by that one as decimals."""
    texts = [
        digit * length + ending
        for digit in "123456789"
        for length in range(LONGEST_CODE)
        for ending in (*"123456789", *(f".{digit * k}" for k in range(1, MOST_CODE_DECIMALS + 1)))
    ]
    sizes = np.array(texts, dtype=float)
    numbers = np.unique(np.r_[sizes, -sizes])
    return numbers[code_like(numbers)]


def _ends(reach: Reach) -> tuple[float, float]:
    if reach.strict:
        return reach.low, reach.high
    if reach.logged:
        ratio = (reach.high / reach.low) ** ANY_VALUE
        return reach.low / ratio, reach.high * ratio
    margin = ANY_VALUE * (reach.high - reach.low)
    return reach.low - margin, reach.high + margin


def _out_of_reach(reach: Reach, amount: Node) -> Iterator[Refusal]:
    low, high = _ends(reach)
    if math.isfinite(low) or math.isfinite(high):
        yield Refusal("not_allowed" if reach.strict else "far", outside(amount, low, high))
    codes = _code_like_numbers()
    codes = codes[(codes >= low) & (codes <= high)]
    if refused := codes[reach.excludes(codes)].tolist():
        yield Refusal("code", one_of(amount, refused))


def refusals(scorer: Scorer, name: str) -> Iterator[Refusal]:
    """For a value as read. A factor's must also be a level that training had."""
    model, x, amount = scorer.model, value_of(name), amount_of(scorer, name)
    if not may_be_blank(scorer, name):
        yield Refusal("blank", is_blank(x))
    if name not in model.variables or model.variables[name].levels is not None:
        return
    if reach := reach_of(model, name, scorer.rules(name).score_range):
        yield from _out_of_reach(reach, amount)
    codings = model.encoding.codings_of[name]
    if unseen := sorted(set(codings[0].special) - set(codings[0].marked)):
        yield Refusal("unseen_code", one_of(x, unseen))
    for coding in codings:
        if (rejected := coding.term.rejection(amount)) is not None:
            yield Refusal("undefined", rejected)
        if coding.levels and coding.lacks_levels:
            empty = (k for k in range(len(coding.levels)) if k not in coding.present)
            groups = (coding.term.in_group(amount, k, coding.levels) for k in empty)
            yield Refusal("empty_group", any_of(groups))
