"""What a writer is given: named steps, each an expression of the row and of earlier steps."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from logitreport.model.expression import Expression, Node

Branch = tuple[Node, Expression]
REFERENCES = ("value", "column", "step")  # the operations that stand for an earlier step
LONGEST_NAME = 48  # bytes; PostgreSQL cuts names at 63


@dataclass(frozen=True)
class Step:
    reference: Node
    label: str
    expression: Expression


@dataclass(frozen=True)
class Stage:
    """Its steps use only those of earlier stages."""

    name: str
    purpose: str
    steps: list[Step]


@dataclass(frozen=True)
class Input:
    name: str
    label: str
    accepts: str
    levels: tuple[str, ...] = ()
    assumed: str | None = None  # where a row lacks the column altogether


@dataclass(frozen=True)
class Program:
    """`scoring` and `results` may be worked out only for a row whose `PROBLEM` is missing."""

    notes: list[str]
    inputs: list[Input]
    reading: list[Stage]
    scoring: list[Stage]
    results: dict[str, Expression]
    classes: tuple[str, ...]  # the first results are their probabilities

    def names(self, prefix: str, taken: Iterable[str] = ()) -> dict[Node, str]:
        """For each step, an identifier that no other has in any letter case."""
        used, names = {name.casefold() for name in taken}, {}
        for step in (step for stage in self.reading + self.scoring for step in stage.steps):
            folded = unicodedata.normalize("NFKC", step.label.casefold())
            letters = "".join(c if f"_{c}".isidentifier() else "_" for c in folded)
            words = re.sub("_+", "_", letters).strip("_")
            name = stem = prefix + words.encode()[:LONGEST_NAME].decode(errors="ignore")
            count = 1
            while name.casefold() in used:
                count += 1
                name = f"{stem}_{count}"
            used.add(name.casefold())
            names[step.reference] = name
        return names


def step(*key: str) -> Node:
    return Node("step", key)


PROBLEM = step("problem")


def cell_text(column: str) -> Node:
    """Without spaces at its ends, and missing if that leaves nothing."""
    return Node("text", (column,))


def cell_number(column: str, text: Node) -> Node:
    """Missing unless the cell, whose `cell_text` is `text`, is a plain number."""
    return Node("number", (column, text))


def cases(branches: Iterable[Branch], otherwise: Expression = None) -> Expression:
    """The value of the first condition that holds. It stays flat however many there are."""
    flat = [part for branch in branches for part in branch]
    return Node("cases", (*flat, otherwise)) if flat else otherwise


def lookup(x: Node, levels: Sequence[str], numbers: Sequence[float]) -> Node:
    """The level's number, or 0."""
    return Node("lookup", (x, tuple(levels), tuple(numbers)))


def branches_of(node: Node) -> tuple[list[Branch], Expression]:
    """Of `cases` or `if`, with any that continue it."""
    branches: list[Branch] = []
    rest: Any = node
    while isinstance(rest, Node) and rest.op in ("cases", "if"):
        args: Any = rest.args
        branches += zip(args[:-1:2], args[1::2], strict=True)
        rest = args[-1]
    return branches, rest


def signed_parts(node: Node) -> Iterator[tuple[str, Any]]:
    """Of a sum or a difference, so that it reads `a - 2 * b` and not `a + -2 * b`."""
    for index, part in enumerate(node.args):
        minus = node.op == "subtract" and index > 0
        if index and isinstance(part, int | float) and part < 0:
            minus, part = not minus, -part
        elif index and isinstance(part, Node) and part.op == "multiply":
            first, *others = part.args
            if isinstance(first, int | float) and first < 0:
                minus, part = not minus, Node("multiply", (-first, *others))
        yield ("-" if minus else "+") if index else "", part


def numeral(number: float) -> str:
    """Every digit, and no point in a whole number."""
    return str(int(number)) if number % 1 == 0 and abs(number) < 1e9 else repr(float(number))


def on_one_line(text: str) -> str:
    """For a comment, which a line break in a user's name would end."""
    return "".join(c if c.isprintable() else " " for c in text)
