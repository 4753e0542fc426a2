"""A table from a database. Neither the password nor the query reaches a message."""

import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from logitreport.data.formats.typed import arrow_column
from logitreport.data.table import Reading, Table, column_names
from logitreport.errors import InputError, MachineError, shown

# SQLite's driver commits DROP and the like at once, so a rollback isn't enough there.
READ_ONLY = {"sqlite": "PRAGMA query_only = ON", "postgresql": "SET TRANSACTION READ ONLY"}
DIALECTS = {"postgresql": "postgres", "mssql": "tsql", "mariadb": "mysql"}  # sqlglot's names
INSTALL = 'pip install ".[sql]"'
BATCH_CELLS = 200_000
NAME = "the query"


@dataclass(frozen=True)
class Query:
    """One SELECT, and the name of the environment variable that holds the database's URL."""

    text: str = field(repr=False)
    url_env: str

    def __post_init__(self) -> None:
        if not self.url_env.isidentifier():  # not repeated, since it may hold a password
            raise InputError("url_env takes the name of an environment variable, not the URL.")


def _engine(variable: str) -> Any:
    import sqlalchemy

    if not os.environ.get(variable):
        raise InputError(
            f"data.url_env: the environment variable {shown(variable)} is not set. "
            "Set it to a database URL."
        )
    try:
        url = sqlalchemy.make_url(os.environ[variable])
        # An unescaped @ in the password would put the rest of it in the host's name.
        if "@" in (url.host or ""):
            raise ValueError
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise InputError(
            f"data.url_env: {variable} doesn't hold a database URL that SQLAlchemy knows. Write "
            "dialect://user:password@host/database, with any @ in the password as %40."
        ) from None
    except ImportError as error:
        raise MachineError(f"The database needs its driver: install {error.name}.") from None
    file = url.database if engine.name == "sqlite" and "uri" not in url.query else None
    if file and file != ":memory:" and not Path(file).is_file():  # connecting would create it
        raise MachineError(f"The SQLite database that {variable} names doesn't exist.")
    return engine


def _reason(error: Exception, url: Any, query: str) -> str:
    said = str(getattr(error, "orig", None) or type(error).__name__).strip().split("\n")[0]
    hidden = (
        v
        for key, v in url.query.items()
        if any(w in key.lower() for w in ("pass", "pwd", "key", "token", "odbc"))
    )
    for secret in filter(None, [url.password, *hidden, query.strip()]):
        said = said.replace(str(secret), "***")
    return said


def _is_the_querys_fault(error: Any) -> bool:
    import sqlalchemy

    if name := getattr(getattr(error, "orig", None), "sqlite_errorname", None):
        return name in ("SQLITE_ERROR", "SQLITE_READONLY")
    return not isinstance(error, sqlalchemy.exc.OperationalError | sqlalchemy.exc.InterfaceError)


def _require_one_statement(query: str, database: str) -> None:
    """A second statement could commit, and so leave the read-only transaction."""
    if ";" not in query.rstrip("; \t\r\n"):
        return
    import sqlglot

    dialect = DIALECTS.get(database, database)
    try:
        tokens = sqlglot.tokenize(query, dialect if sqlglot.Dialect.get(dialect) else None)
    except sqlglot.errors.TokenError:
        raise InputError("data.query: a quotation or comment is not closed. Close it.") from None
    ends = [token.token_type == sqlglot.TokenType.SEMICOLON for token in tokens]
    if any(ended and not following for ended, following in pairwise(ends)):
        raise InputError("data.query: it holds several statements. Write one SELECT.")


@contextmanager
def _result_of(query: str, variable: str) -> Iterator[Any]:
    """The query runs in a transaction that is rolled back."""
    try:
        from sqlalchemy.exc import SQLAlchemyError
    except ImportError:
        raise MachineError(f"data.query needs SQLAlchemy: {INSTALL}") from None

    engine, connected = _engine(variable), False
    _require_one_statement(query, engine.name)
    try:
        with engine.connect() as connection:
            if engine.name in READ_ONLY:
                connection.exec_driver_sql(READ_ONLY[engine.name])
            connected = True
            connection.execution_options(no_parameters=True, stream_results=True)
            with connection.exec_driver_sql(query) as result:
                yield result
    except SQLAlchemyError as error:
        reason = _reason(error, engine.url, query)
        if connected and _is_the_querys_fault(error):
            raise InputError(
                f"data.query: the database refused it ({reason}). Write one SELECT."
            ) from None
        raise MachineError(f"The database in {variable} failed: {reason}") from None


def _column(cells: Sequence[Any]) -> pa.ChunkedArray:
    column = arrow_column(cells)
    if isinstance(column.type, pa.BaseExtensionType):  # a UUID, which text output can't hold
        return pa.chunked_array([[cell if cell is None else str(cell) for cell in cells]], "string")
    return column


def _table(rows: Sequence[Any], names: list[str]) -> Table:
    cells = zip(*rows, strict=True) if rows else [()] * len(names)
    columns = dict(zip(column_names(names, NAME), map(_column, cells), strict=True))
    return Table(NAME, columns, np.arange(1, len(rows) + 1), Reading("SQL"))


def stream_query(query: Query) -> Generator[Table, None, None]:
    """In batches, from a cursor on the server where the driver has one. There is always a first."""
    with _result_of(query.text, query.url_env) as result:
        names, done = list(result.keys()), 0
        while (rows := result.fetchmany(BATCH_CELLS // len(names) + 1)) or not done:
            batch = _table(rows, names)
            yield replace(batch, numbers=batch.numbers + done)
            if not (done := done + len(rows)):
                return
