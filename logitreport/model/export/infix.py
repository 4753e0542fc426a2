"""What the three languages write alike: operators between their operands, and calls."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from logitreport.model.export.steps import (
    REFERENCES,
    Branch,
    branches_of,
    numeral,
    signed_parts,
)
from logitreport.model.expression import Expression, Node

SIGNS = {"multiply": "*", "divide": "/", "less": "<", "at_most": "<="}
MIRRORED = {"less": ">", "at_most": ">="}
SUMS, CONNECTIVES = ("add", "subtract"), ("all", "any")
LONGEST_RUN = 60  # of a sum without brackets, which parsers nest as deep as it is long
WIDTH = 80


def _bare(x: Any) -> Any:
    while isinstance(x, Node) and x.op in ("add", "multiply", *CONNECTIVES) and len(x.args) == 1:
        x = x.args[0]
    return x


class Infix(ABC):
    missing: ClassVar[str]
    functions: ClassVar[dict[str, str]]  # for log, exp, power, max and min
    connectives: ClassVar[dict[str, str]] = {"all": " AND ", "any": " OR "}
    indent: ClassVar[str]
    depth = 1

    @abstractmethod
    def reference(self, node: Node) -> str: ...

    @abstractmethod
    def quoted(self, text: str) -> str: ...

    @abstractmethod
    def cases(self, branches: list[Branch], otherwise: Expression) -> str: ...

    @abstractmethod
    def text(self, column: str) -> str: ...

    @abstractmethod
    def number(self, column: str, text: Node) -> str: ...

    @abstractmethod
    def is_missing(self, x: Expression) -> str: ...

    @abstractmethod
    def one_of(self, x: Expression, options: Sequence[float | str]) -> str: ...

    @abstractmethod
    def lookup(self, x: Node, levels: Sequence[str], numbers: Sequence[float]) -> str: ...

    @abstractmethod
    def interpolate(self, x: Node, xs: Sequence[float], ys: Sequence[float]) -> str: ...

    def numeral(self, number: float) -> str:
        return numeral(number)

    def call(self, op: str, args: list[str]) -> str:
        return f"{self.functions[op]}({', '.join(args)})"

    def compared(self, x: str, sign: str, limit: str) -> str:
        return f"{x} {sign} {limit}"

    def connected(self, op: str, conditions: list[Any]) -> str:
        return self.connectives[op].join(self.operand(own, CONNECTIVES) for own in conditions)

    @property
    def new_line(self) -> str:
        return "\n" + self.indent * self.depth

    @contextmanager
    def indented(self) -> Iterator[None]:
        self.depth += 1
        yield
        self.depth -= 1

    def added(self, parts: list[str]) -> str:
        """Each part but the first begins with its sign."""
        while len(parts) > LONGEST_RUN:
            runs = (parts[k : k + LONGEST_RUN] for k in range(0, len(parts), LONGEST_RUN))
            parts = [f"+ ({self.new_line.join(run).removeprefix('+ ')})" for run in runs]
        line = " ".join(parts)
        return (line if len(line) <= WIDTH else self.new_line.join(parts)).removeprefix("+ ")

    def operand(self, x: Any, looser: Sequence[str] = SUMS) -> str:
        x = _bare(x)
        return f"({self.write(x)})" if isinstance(x, Node) and x.op in looser else self.write(x)

    def write(self, x: Any) -> str:
        x = _bare(x)
        if x is None:
            return self.missing
        if not isinstance(x, Node):
            return self.quoted(x) if isinstance(x, str) else self.numeral(x)
        op, args = x.op, list[Any](x.args)
        if op in REFERENCES:
            return self.reference(x)
        if op in SUMS:
            parts = (own for own in signed_parts(x) if not own[0] or own[1] != 0)
            return self.added([f"{sign} {self.operand(own)}".lstrip() for sign, own in parts])
        if op in MIRRORED and not isinstance(args[0], Node):
            return self.compared(self.write(args[1]), MIRRORED[op], self.write(args[0]))
        if op in MIRRORED:
            return self.compared(self.write(args[0]), SIGNS[op], self.write(args[1]))
        if op in SIGNS:
            return f" {SIGNS[op]} ".join(self.operand(own, (*SUMS, *SIGNS)) for own in args)
        if op in CONNECTIVES:
            return self.connected(op, args)
        if op in ("if", "cases"):
            return self.cases(*branches_of(x))
        if op in self.functions:
            return self.call(op, [self.write(own) for own in args])
        return str(getattr(self, op)(*args))
