"""One SELECT, with a WITH clause for each stage.

sqlglot spells every name, literal and conversion. The layout is ours, since its own would give each
bracket and each item of a list a line.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

from logitreport.errors import InputError, shown
from logitreport.model.export.dialects import Dialect
from logitreport.model.export.infix import WIDTH, Infix
from logitreport.model.export.steps import (
    PROBLEM,
    Branch,
    Program,
    Stage,
    branches_of,
    numeral,
    on_one_line,
)
from logitreport.model.expression import Expression, Node, at_most, product_of, sum_of

PREFIX = "lr_"  # of the working columns
LONGEST_DECIMAL = 10  # characters


class Sql(Infix):
    missing, indent = "NULL", "  "
    functions: ClassVar = {
        "log": "LN(_x)", "exp": "EXP(CAST(_x AS DOUBLE))", "power": "POWER",
        "max": "GREATEST", "min": "LEAST",
    }  # fmt: skip

    def __init__(self, dialect: Dialect, names: dict[Node, str]) -> None:
        self.dialect = dialect
        self.names = {k: n if n.isascii() else dialect.identifier(n) for k, n in names.items()}

    def reference(self, node: Node) -> str:
        return self.names[node]

    def quoted(self, text: str) -> str:
        return self.dialect.literal(text)

    def numeral(self, number: float) -> str:
        """Elsewhere a literal without an exponent is a decimal, whose products overflow."""
        text, plain = numeral(number), self.dialect.name in ("postgres", "sqlite")
        return text if plain or "e" in text or len(text) <= LONGEST_DECIMAL else f"{text}e0"

    def call(self, op: str, args: list[str]) -> str:
        if op in ("log", "exp"):
            return self.dialect.spelled(self.functions[op], x=args[0])
        if op in ("max", "min") and self.dialect.name == "sqlite":
            return f"{op.upper()}({', '.join(args)})"
        return super().call(op, args)

    def cell(self, column: str) -> str:
        # Unqualified, a quoted name that SQLite doesn't find would be taken for text.
        return f"t.{self.dialect.identifier(column)}"

    def text(self, column: str) -> str:
        return self.dialect.text(self.cell(column))

    def number(self, column: str, text: Node) -> str:
        return self.dialect.number(self.cell(column), self.write(text))

    def is_missing(self, x: Expression) -> str:
        return f"{self.write(x)} IS NULL"

    def one_of(self, x: Expression, options: Sequence[float | str]) -> str:
        listed = ", ".join(map(self.write, options))
        return self.write(x) + (f" = {listed}" if len(options) == 1 else f" IN ({listed})")

    def _case(self, head: str, lines: list[str]) -> str:
        if len(lines) <= 2 and len(line := " ".join([head, *lines, "END"])) <= WIDTH:
            return line
        return (self.new_line + self.indent).join([head, *lines]) + self.new_line + "END"

    def cases(self, branches: list[Branch], otherwise: Expression) -> str:
        with self.indented():
            lines = [f"WHEN {self.write(when)} THEN {self.write(then)}" for when, then in branches]
            lines += [] if otherwise is None else [f"ELSE {self.write(otherwise)}"]
        return self._case("CASE", lines)

    def lookup(self, x: Node, levels: Sequence[str], numbers: Sequence[float]) -> str:
        pairs = zip(levels, numbers, strict=True)
        lines = [f"WHEN {self.write(level)} THEN {self.write(own)}" for level, own in pairs]
        return self._case(f"CASE {self.write(x)}", [*lines, "ELSE 0"])

    def interpolate(self, x: Node, xs: Sequence[float], ys: Sequence[float]) -> str:
        pieces: list[Branch] = [(at_most(x, xs[0]), ys[0])]
        for (left, low), (right, high) in pairwise(zip(xs, ys, strict=True)):
            rise = product_of([(high - low) / (right - left), x - left])
            pieces.append((at_most(x, right), sum_of([low, rise])))
        return self.cases(pieces, ys[-1])

    def if_scored(self, x: Expression) -> str:
        """A refused row shows no number, and never reaches a logarithm that would fail on it."""
        problem = self.write(PROBLEM)
        branches, otherwise = branches_of(x) if isinstance(x, Node) else ([], x)
        with self.indented():
            lines = [f"WHEN {problem} IS NOT NULL THEN NULL"]
            lines += [f"WHEN {self.write(when)} THEN {self.write(then)}" for when, then in branches]
            lines += [] if otherwise is None else [f"ELSE {self.write(otherwise)}"]
        return self._case("CASE", lines)

    def clause(self, stage: Stage, name: str, source: str, guarded: bool) -> str:
        write = self.if_scored if guarded else self.write
        with self.indented():
            own = [f"{write(s.expression)} AS {self.write(s.reference)}" for s in stage.steps]
        lines = [f"-- {stage.purpose}", "SELECT", "  " + ",\n    ".join(["t.*", *own])]
        lines += [f"FROM {source} t", *filter(None, [self.dialect.fence])]
        return f"{name} AS (\n  " + "\n  ".join(lines) + "\n)"


def _check_columns(program: Program, dialect: Dialect, keep: list[str], steps: int) -> None:
    added = {name.casefold() for name in (*program.results, "problem")}
    for name in keep or [own.name for own in program.inputs]:
        if name.casefold() in added:
            raise InputError(
                f"The query would have two columns called {shown(name)}. "
                "Name the others that you want with --keep."
            )
    needed = len(program.inputs) + steps + len(added)
    if dialect.most_columns is not None and needed > dialect.most_columns:
        raise InputError(
            f"The query needs {needed:,} columns, and {dialect.name} allows "
            f"{dialect.most_columns:,}. Use fewer predictors, or --to python."
        )


def write_sql(program: Program, dialect: Dialect, table: str, keep: list[str]) -> str:
    source = dialect.table(table)
    names = program.names(PREFIX, [*(own.name for own in program.inputs), *keep])
    _check_columns(program, dialect, keep, len(names))
    sql, clauses = Sql(dialect, names), []
    for index, stage in enumerate(program.reading + program.scoring):
        name = f"{PREFIX}{index + 1}_{stage.name}"
        clauses.append(sql.clause(stage, name, source, guarded=index >= len(program.reading)))
        source = name
    results = {name: sql.if_scored(own) for name, own in program.results.items()}
    results["problem"] = sql.write(PROBLEM)
    # Unquoted, they take the letter case that each database's own users expect.
    plain = ("probability", "score", "grade", "card_score", "card_grade", "problem")
    columns = [*map(sql.cell, keep)] or ["t.*"]
    columns += [f"{x} AS {n if n in plain else dialect.identifier(n)}" for n, x in results.items()]
    notes = [*program.notes, *(f"  {own.name}: {own.accepts}." for own in program.inputs)]
    if dialect.fence:
        notes.append(f"{dialect.fence} keeps the database from working out a step more than once.")
    return (
        "".join(f"-- {on_one_line(note)}\n" for note in notes)
        + f"WITH {', '.join(clauses)}\nSELECT\n  "
        + ",\n  ".join(columns)
        + f"\nFROM {source} t\n"
    )
