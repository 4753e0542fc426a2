"""Steps as the formulas of one row of a sheet. A missing value is empty text in them."""

import re
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from logitreport.model.export.infix import Infix
from logitreport.model.export.steps import Branch, Program
from logitreport.model.expression import Expression, Node

ROW = "\0"  # stands for the row's number
TABLES = "Tables"
# Excel allows a formula 8,192 characters and 64 levels. Longer parts get columns of their own.
LONGEST_PART, DEEPEST_CASES = 1500, 16
FEW_OPTIONS = 3


class Formulas(Infix):
    missing, indent = '""', ""
    functions: ClassVar = {"log": "LN", "exp": "EXP", "power": "POWER", "max": "MAX", "min": "MIN"}

    def __init__(self, program: Program, first_column: int) -> None:
        self.cells = {own.name: _cell(k) for k, own in enumerate(program.inputs)}
        self.first_column = first_column
        self.columns: list[tuple[str, str]] = []  # each working column's heading and formula
        self.tables: dict[tuple[float | str, ...], str] = {}  # constants, and their heading
        self.references: dict[Node, str] = {}
        self.label = ""  # of the step being written
        last = _cell(max(len(program.inputs) - 1, 0))
        unused = f"COUNTA({_cell(0)}:{last})=0" if program.inputs else "FALSE"
        self.blank_if = unused  # when the step being written is to show nothing

    def step(self, label: str, x: Expression) -> str:
        self.label = label
        return self._guarded(self.write(x))

    def _guarded(self, formula: str) -> str:
        return f'IF({self.blank_if},"",{formula})'

    def column(self, heading: str, formula: str) -> str:
        self.columns.append((heading, formula))
        return _cell(self.first_column + len(self.columns) - 1)

    def _set_aside(self, formula: str) -> str:
        return self.column(f"[{self.label}, in part]", self._guarded(formula))

    def table(self, values: Sequence[float | str]) -> str:
        self.tables.setdefault(tuple(values), self.label)
        letters = xl_col_to_name(list(self.tables).index(tuple(values)))
        return f"{TABLES}!${letters}$2" + f":${letters}${len(values) + 1}" * (len(values) > 1)

    def write(self, x: Any) -> str:
        formula = super().write(x)
        return self._set_aside(formula) if len(formula) > LONGEST_PART else formula

    def added(self, parts: list[str]) -> str:
        total = ""
        for part in parts:
            total = (self._set_aside(total) if len(total) > LONGEST_PART else total) + " " + part
        return total.lstrip()

    def reference(self, node: Node) -> str:
        return self.references[node]

    def quoted(self, text: str) -> str:
        """A cell holds any text, whereas a formula's has limits and escapes."""
        plain = re.fullmatch(r"[\w ,.'-]{0,200}", text) and "_x" not in text
        return f'"{text}"' if plain else self.table([text])

    def compared(self, x: str, sign: str, limit: str) -> str:
        """Text counts as greater than any number."""
        return f"AND(ISNUMBER({x}),{x}{sign}{limit})" if ">" in sign else f"{x}{sign}{limit}"

    def connected(self, op: str, conditions: list[Any]) -> str:
        return f"{'AND' if op == 'all' else 'OR'}({','.join(map(self.write, conditions))})"

    def cases(self, branches: list[Branch], otherwise: Expression) -> str:
        formula, depth = self.write(otherwise), 0
        for when, then in reversed(branches):
            if depth == DEEPEST_CASES or len(formula) > LONGEST_PART:
                formula, depth = self._set_aside(formula), 0
            formula, depth = f"IF({self.write(when)},{self.write(then)},{formula})", depth + 1
        return formula

    def text(self, column: str) -> str:
        """TRIM also closes up inner spaces, so it is used only where it left those alone."""
        x = self.cells[column]
        trimmed = f'IF(OR(TRIM({x})="",ISNUMBER(FIND(TRIM({x}),{x}))),TRIM({x}),{x})'
        return f'IFERROR(IF(ISLOGICAL({x}),IF({x},"True","False"),{trimmed}),"")'

    def number(self, column: str, text: Node) -> str:
        """VALUE also reads dates and times, but those don't come back as they were written."""
        x, written = self.cells[column], self.write(text)
        of_text = f'IFERROR(IF(VALUE({written})&""={written},VALUE({written}),""),"")'
        return f"IF(ISNUMBER({x}),{x},{of_text})"

    def is_missing(self, x: Expression) -> str:
        return f'{self.write(x)}=""'

    def one_of(self, x: Expression, options: Sequence[float | str]) -> str:
        """For text, = and MATCH would ignore letter case, and MATCH would see wildcards."""
        own, is_text = self.write(x), isinstance(options[0], str)
        if len(options) > FEW_OPTIONS and is_text:
            return f"SUMPRODUCT(EXACT({self.table(options)},{own})*1)>0"
        if len(options) > FEW_OPTIONS:
            return f"ISNUMBER(MATCH({own},{self.table(options)},0))"
        tests = [f"EXACT({own},{o})" if is_text else f"{own}={o}" for o in map(self.write, options)]
        return tests[0] if len(tests) == 1 else f"OR({','.join(tests)})"

    def lookup(self, x: Node, levels: Sequence[str], numbers: Sequence[float]) -> str:
        return f"SUMPRODUCT(EXACT({self.table(levels)},{self.write(x)})*{self.table(numbers)})"

    def interpolate(self, x: Node, xs: Sequence[float], ys: Sequence[float]) -> str:
        if len(xs) == 1:
            return self.write(ys[0])
        places, heights = self.table(xs), self.table(ys)
        slopes = self.table([*(np.diff(ys) / np.diff(xs)).tolist(), 0])
        at = f"MAX({self.write(x)},MIN({places}))"
        rise = f"LOOKUP({at},{places},{slopes})*({at}-LOOKUP({at},{places}))"
        return f"(LOOKUP({at},{places},{heights})+{rise})"


def _cell(column: int) -> str:
    return f"${xl_col_to_name(column)}{ROW}"
