"""How a database spells names, text and conversions, by way of sqlglot."""

import re

import sqlglot
from sqlglot import exp
from sqlglot.dialects.dialect import NormalizationStrategy

from logitreport.data.formats.sql import DIALECTS as ALIASES
from logitreport.errors import InputError, shown, suggestion

# A cast of anything else would stop the whole query, as would a number beyond a float's range.
PLAIN_NUMBER = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9][0-9]?)?$"
IF_IT_MATCHES = (
    f"CASE WHEN REGEXP_LIKE(_text, '{PLAIN_NUMBER}') AND LENGTH(_text) < 100 "
    "THEN CAST(_text AS DOUBLE) END"
)
IF_IT_CASTS = "TRY_CAST(_text AS DOUBLE)"
NUMBER_IN = {
    "postgres": IF_IT_MATCHES,
    # SQLite casts any word to 0, but compares only a number's text equal to its number.
    "sqlite": "CASE WHEN CAST(_cell AS DOUBLE) = _cell THEN CAST(_cell AS DOUBLE) END",
    "mysql": IF_IT_MATCHES,
    "oracle": IF_IT_MATCHES,
    "redshift": IF_IT_MATCHES,
    # SQL Server's text of a float has six digits, and it casts '' to 0.
    "tsql": "CASE WHEN _text <> '' THEN TRY_CAST(_cell AS DOUBLE) END",
    "snowflake": "TRY_TO_DOUBLE(_text)",  # sqlglot would make a plain CAST of TRY_CAST
    **dict.fromkeys(("duckdb", "bigquery", "databricks", "spark", "trino"), IF_IT_CASTS),
}
# Without this a planner pastes each step into every use of it, and the work multiplies.
FENCES = {"postgres": "OFFSET 0", "sqlite": "LIMIT -1 OFFSET 0"}
MOST_COLUMNS = {"postgres": 1664, "sqlite": 2000}
FOLDING = (NormalizationStrategy.LOWERCASE, NormalizationStrategy.UPPERCASE)
NAME_PART = r'"(?:[^"]|"")+"|`[^`]+`|\[[^]]+\]|[^.\s"`\[][^.]*'


class Dialect:
    def __init__(self, name: str | None) -> None:
        written = "postgres" if name is None else name.lower()
        self.name = ALIASES.get(written, written)
        if self.name not in NUMBER_IN:
            raise InputError(
                f"--dialect: {shown(name)} is not known. {suggestion(written, NUMBER_IN)}"
            )
        self._own = sqlglot.Dialect.get_or_raise(self.name)
        self._generator = self._own.generator()
        self._patterns: dict[str, str] = {}
        self.fence, self.most_columns = FENCES.get(self.name), MOST_COLUMNS.get(self.name)

    def identifier(self, name: str) -> str:
        if not name or "\0" in name or (self.name == "bigquery" and "\\" in name):
            raise InputError(f"{shown(name)} can't be a name in {self.name}. Rename it.")
        return self._generator.generate(exp.to_identifier(name, quoted=True))

    def literal(self, text: str) -> str:
        national = self.name == "tsql" and not text.isascii()
        node = exp.National(this=text) if national else exp.Literal.string(text)
        return self._generator.generate(node)

    def table(self, written: str) -> str:
        """As a query would name it: dots divide it, and quotes keep dots and letter case."""
        if not re.fullmatch(rf"(?:{NAME_PART})(?:\.(?:{NAME_PART})){{0,3}}", written):
            raise InputError(
                f"--table: {shown(written)} is not a table's name. Write loans, risk.loans or "
                '"Risk"."Loans 2.0".'
            )
        return ".".join(self.identifier(self._part(own)) for own in re.findall(NAME_PART, written))

    def _part(self, part: str) -> str:
        if part[0] in '"`[':
            return part[1:-1].replace('""', '"') if part[0] == '"' else part[1:-1]
        if re.fullmatch(r"\w+", part, re.ASCII) and self._own.normalization_strategy in FOLDING:
            return str(self._own.normalize_identifier(exp.to_identifier(part, quoted=False)).name)
        return part

    def spelled(self, pattern: str, **parts: str) -> str:
        """Standard SQL in this dialect, with each `_name` replaced by SQL already written."""
        if pattern not in self._patterns:
            self._patterns[pattern] = sqlglot.parse_one(pattern).sql(self._own)
        return re.sub(r"\b_([a-z]+)\b", lambda found: parts[found[1]], self._patterns[pattern])

    def text(self, cell: str) -> str:
        kind = {"oracle": "VARCHAR(4000)", "tsql": "NVARCHAR(4000)"}.get(self.name, "TEXT")
        return self.spelled(f"NULLIF(TRIM(CAST(_cell AS {kind})), '')", cell=cell)

    def number(self, cell: str, text: str) -> str:
        return self.spelled(NUMBER_IN[self.name], cell=cell, text=text)
