"""Arithmetic on one row as a tree, which any language can run or be written from.

A leaf is a number, a level's text, or None for a missing value. A comparison with a missing value
is false, and arithmetic on one gives a missing value.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

Operation = Literal[
    "value", "column",
    "add", "subtract", "multiply", "divide", "power", "log", "max", "interpolate",
    "less", "at_most", "one_of", "is_missing", "all", "any", "if",
    # Only exports have these, so the browser's script doesn't know them.
    "step", "text", "number", "min", "exp", "cases", "lookup",
]  # fmt: skip
Expression: TypeAlias = "Node | float | str | None"


@dataclass(frozen=True)
class Node:
    """`add`, `multiply`, `all` and `any` take one argument or more. A tuple is a constant table."""

    op: Operation
    args: tuple["Expression | tuple[float | str, ...]", ...]

    def __sub__(self, other: Expression) -> "Node":
        return Node("subtract", (self, other))

    def __mul__(self, other: Expression) -> "Node":
        return Node("multiply", (self, other))

    def __truediv__(self, other: Expression) -> "Node":
        return Node("divide", (self, other))

    def __pow__(self, other: Expression) -> "Node":
        return Node("power", (self, other))


def value_of(variable: str) -> Node:
    """The row's number or level."""
    return Node("value", (variable,))


def column_at(index: int) -> Node:
    """Another of the model's columns, so that a product needn't repeat its factors."""
    return Node("column", (index,))


def sum_of(parts: Iterable[Expression]) -> Node:
    return Node("add", tuple(parts))


def product_of(parts: Iterable[Expression]) -> Node:
    return Node("multiply", tuple(parts))


def logarithm(x: Expression) -> Node:
    return Node("log", (x,))


def larger(first: Expression, second: Expression) -> Node:
    return Node("max", (first, second))


def interpolate(x: Expression, xs: Iterable[float], ys: Iterable[float]) -> Node:
    """Straight between the points, whose `xs` rise, and flat beyond the ends, as `np.interp` is."""
    return Node("interpolate", (x, tuple(map(float, xs)), tuple(map(float, ys))))


def less(first: Expression, second: Expression) -> Node:
    return Node("less", (first, second))


def at_most(first: Expression, second: Expression) -> Node:
    return Node("at_most", (first, second))


def one_of(x: Expression, options: Sequence[float | str]) -> Node:
    return Node("one_of", (x, tuple(options)))


def is_blank(x: Expression) -> Node:
    return Node("is_missing", (x,))


def all_of(conditions: Iterable[Node]) -> Node:
    return Node("all", tuple(conditions))


def any_of(conditions: Iterable[Node]) -> Node:
    return Node("any", tuple(conditions))


def choose(condition: Node, then: Expression, otherwise: Expression) -> Node:
    return Node("if", (condition, then, otherwise))
