"""A module that needs only the standard library. A missing value is NaN in it."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

from logitreport.model.export.infix import WIDTH, Infix
from logitreport.model.export.steps import PROBLEM, Branch, Program, Stage, on_one_line
from logitreport.model.expression import Expression, Node

PREFIX = "x_"  # of the steps, so that no column's name hides a keyword or a function
OPENING = '''"""A logistic regression model. A row is a dict of its columns' values.

probability(row) gives the probability, or None. predict(row) also says why there is none.
"""
'''
HELPERS = """
import bisect
import math
import re
import unicodedata

MISSING = math.nan  # every comparison with it is false


def is_missing(value):
    return value != value


def text(cell):
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return MISSING
    return unicodedata.normalize("NFC", str(cell)).strip() or MISSING


def number(written):
    plain = re.fullmatch(r"[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?", str(written))
    return float(written) if plain else MISSING


def interpolate(x, xs, ys):
    k = bisect.bisect_right(xs, x)
    if k in (0, len(xs)):
        return ys[max(k - 1, 0)]
    return ys[k - 1] + (ys[k] - ys[k - 1]) * (x - xs[k - 1]) / (xs[k] - xs[k - 1])
"""
OF_EVENT = '''def probability(row):
    """The probability of the event, or None if the row can't be scored."""
    return predict(row)["probability"]
'''
OF_CLASSES = '''def probability(row):
    """A dict of each class's probability, or None if the row can't be scored."""
    found = predict(row)
    return None if found["problem"] else {name: found["probability_" + name] for name in CLASSES}
'''


class Python(Infix):
    missing, indent = "MISSING", "    "
    connectives: ClassVar = {"all": " and ", "any": " or "}
    functions: ClassVar = {
        "log": "math.log", "exp": "math.exp", "power": "math.pow", "max": "max", "min": "min",
    }  # fmt: skip

    def __init__(self, program: Program) -> None:
        self.names = program.names(PREFIX)
        self.assumed = {own.name: own.assumed for own in program.inputs}

    def reference(self, node: Node) -> str:
        return self.names[node]

    def quoted(self, text: str) -> str:
        return repr(str(text))

    def text(self, column: str) -> str:
        if (assumed := self.assumed[column]) is not None:
            return f"text(row.get({self.quoted(column)}, {self.quoted(assumed)}))"
        return f"text(row[{self.quoted(column)}])"

    def number(self, column: str, text: Node) -> str:
        return f"number({self.write(text)})"

    def is_missing(self, x: Expression) -> str:
        return f"is_missing({self.write(x)})"

    def _listed(self, values: Sequence[float | str]) -> str:
        return ", ".join(map(self.write, values))

    def one_of(self, x: Expression, options: Sequence[float | str]) -> str:
        listed = self._listed(options)
        return self.write(x) + (f" == {listed}" if len(options) == 1 else f" in {{{listed}}}")

    def _bracketed(self, opening: str, lines: list[str], closing: str) -> str:
        if len(line := opening + " ".join(lines) + closing) <= WIDTH:
            return line
        return (self.new_line + self.indent).join([opening, *lines]) + self.new_line + closing

    def cases(self, branches: list[Branch], otherwise: Expression) -> str:
        with self.indented():
            lines = [f"{self.write(then)} if {self.write(when)} else" for when, then in branches]
            lines.append(self.write(otherwise))
        return self._bracketed("(", lines, ")")

    def lookup(self, x: Node, levels: Sequence[str], numbers: Sequence[float]) -> str:
        pairs = zip(levels, numbers, strict=True)
        lines = [f"{self.write(level)}: {self.write(own)}," for level, own in pairs]
        return self._bracketed("{", lines, f"}}.get({self.write(x)}, 0)")

    def interpolate(self, x: Node, xs: Sequence[float], ys: Sequence[float]) -> str:
        lines = [f"{self.write(x)},", f"[{self._listed(xs)}],", f"[{self._listed(ys)}]"]
        return self._bracketed("interpolate(", lines, ")")

    def whole(self, x: Expression) -> str:
        """A sum may run over several lines only in brackets."""
        if isinstance(x, Node) and x.op in ("cases", "if"):
            return self.write(x)
        with self.indented():
            written = self.write(x)
        return self._bracketed("(", [written], ")") if "\n" in written else written

    def statements(self, stages: list[Stage]) -> Iterator[str]:
        for stage in stages:
            yield f"# {stage.purpose}"
            yield from (
                f"{self.write(s.reference)} = {self.whole(s.expression)}" for s in stage.steps
            )


def write_python(program: Program) -> str:
    python = Python(program)
    problem = python.write(PROBLEM)
    with python.indented():
        results = [f"    {name!r}: {python.write(x)}," for name, x in program.results.items()]
    body = [
        '"""A dict of the RESULTS and `problem`. Either they are None, or it is."""',
        *python.statements(program.reading),
        f"if not is_missing({problem}):",
        f"    return dict(dict.fromkeys(RESULTS), problem={problem})",
        *python.statements(program.scoring),
        "return {",
        *results,
        "    'problem': None,",
        "}",
    ]
    notes = [*program.notes, *(f"  {own.name}: {own.accepts}." for own in program.inputs)]
    constants = f"RESULTS = {list(program.results)!r}\n"
    constants += f"CLASSES = {list(program.classes)!r}\n" * bool(program.classes)
    comments = "".join(f"# {on_one_line(note)}\n" for note in notes)
    return "\n\n".join(
        [
            f"{OPENING}\n{comments}{HELPERS}",
            constants,
            "\n    ".join(["def predict(row):", *body]) + "\n",
            OF_CLASSES if program.classes else OF_EVENT,
        ]
    )
