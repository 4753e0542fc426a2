"""Sources whose columns have types: DataFrames, Parquet, Stata, SPSS, SAS and SQL."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from logitreport.data.table import MOST_CELLS, Reading, Table, column_names
from logitreport.errors import InputError, MachineError, shown

if TYPE_CHECKING:
    import pandas as pd

LABELLED = {
    ".dta": "dta",
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".sas7bdat": "sas7bdat",
    ".xpt": "xport",
}
FORMAT_NAMES = {"dta": "Stata", "sav": "SPSS", "por": "SPSS", "sas7bdat": "SAS", "xport": "SAS"}


def number_text(value: float) -> str:
    """`1.0` is the level `1`."""
    return str(int(value)) if float(value).is_integer() and abs(value) < 1e18 else repr(value)


def _arrow_column(series: "pd.Series[Any]") -> pa.ChunkedArray:
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError):  # mixed cells are read as a file's would be
        column = pa.array(series.map(str, na_action="ignore"), pa.string(), from_pandas=True)
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def frame_table(frame: "pd.DataFrame", name: str = "the DataFrame", kind: str = "frame") -> Table:
    names = column_names(list(frame.columns), name)
    columns = {own: _arrow_column(frame.iloc[:, index]) for index, own in enumerate(names)}
    return Table(name, columns, np.arange(1, len(frame) + 1), Reading(kind))


def read_parquet(path: Path) -> Iterator[Table]:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            stored = [n for n in file.schema_arrow.names if not n.startswith("__index_level_")]
            names, done = column_names(stored, str(path)), 0
            batches = file.iter_batches(200_000, columns=stored)
            for batch in batches if file.metadata.num_rows else [file.read(columns=stored)]:
                columns = dict(zip(names, pa.table(batch).columns, strict=True))
                numbers = np.arange(done + 1, done + len(batch) + 1)
                yield Table(str(path), columns, numbers, Reading("Parquet"))
                done += len(batch)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} can't be read as Parquet ({error}). Export it again.") from None


def parquet_cells(path: Path) -> int:
    import pyarrow.parquet

    try:
        shape = pyarrow.parquet.read_metadata(path)
    except (pa.ArrowException, OSError):
        return 0  # reading it gives the message
    return int(shape.num_rows * shape.num_columns)


def _with_value_labels(series: "pd.Series[Any]", labels: dict[Any, str]) -> "pd.Series[Any]":
    """Labels become levels in code order, unless they only annotate a few values of a scale."""
    import pandas as pd

    codes = sorted(series.dropna().unique())
    unlabelled = [code for code in codes if code not in labels]
    if len(unlabelled) > max(len(codes) / 2, 1):
        return series
    names = {c: labels.get(c) or (c if isinstance(c, str) else number_text(c)) for c in codes}
    order = list(dict.fromkeys(names.values()))
    return pd.Series(pd.Categorical(series.map(names), categories=order))


def read_labelled(path: Path, encoding: str | None) -> Table:
    import pyreadstat

    kind = LABELLED[path.suffix.lower()]
    options: dict[str, Any] = {"encoding": encoding} if encoding and kind != "por" else {}
    catalogue = next(
        (
            c
            for c in (path.with_suffix(".sas7bcat"), path.parent / "formats.sas7bcat")
            if c.exists()
        ),
        None,
    )
    try:
        frame, meta = getattr(pyreadstat, f"read_{kind}")(str(path), **options)
        value_labels = dict(meta.variable_value_labels)
        if kind == "sas7bdat" and catalogue is not None:
            formats = pyreadstat.read_sas7bcat(str(catalogue))[1].value_labels
            value_labels = {
                c: formats[f] for c, f in meta.variable_to_label.items() if f in formats
            }
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"{path} can't be read as a {FORMAT_NAMES[kind]} file ({error}). "
            "Export it again, or set data.encoding."
        ) from None
    for name, labels in value_labels.items():
        frame[name] = _with_value_labels(frame[name], labels)
    table = frame_table(frame, str(path), FORMAT_NAMES[kind])
    described = zip(table.columns, meta.column_labels, strict=False)
    table.labels = {name: label for name, label in described if label}
    return table


def read_query(query: str, variable: str) -> Table:
    """The query runs in a transaction that is rolled back, and its text reaches no message."""
    try:
        import sqlalchemy
    except ImportError:
        raise MachineError('data.query needs SQLAlchemy: pip install ".[sql]"') from None
    import pandas as pd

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
    file = url.database if url.get_backend_name() == "sqlite" and not url.query else None
    if file and file != ":memory:" and not Path(file).is_file():  # connecting would create it
        raise MachineError(f"The SQLite database that {variable} names doesn't exist.")
    secrets = [
        url.password,
        *(v for k, v in url.query.items() if "p" in k.lower()[:1] or "key" in k),
    ]

    def reason(error: Exception) -> str:
        said = str(getattr(error, "orig", None) or type(error).__name__).strip().split("\n")[0]
        for secret in filter(None, secrets):
            said = said.replace(str(secret), "***")
        return said.replace(query.strip(), "...")

    try:
        connection = engine.connect()
    except sqlalchemy.exc.SQLAlchemyError as error:
        raise MachineError(f"Can't reach the database in {variable}: {reason(error)}") from None
    with connection:
        try:
            if engine.name == "sqlite":  # its driver commits DROP and the like at once
                connection.exec_driver_sql("PRAGMA query_only = ON")
            elif engine.name == "postgresql":
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            result = connection.execution_options(no_parameters=True).exec_driver_sql(query)
            names = list(result.keys())
            rows = result.fetchmany(MOST_CELLS // len(names) + 1)
        except sqlalchemy.exc.SQLAlchemyError as error:
            if getattr(error, "connection_invalidated", False):
                raise MachineError(f"The database connection was lost: {reason(error)}") from None
            raise InputError(
                f"data.query: the database refused it ({reason(error)}). Write one SELECT."
            ) from None
    frame = pd.DataFrame.from_records(list(map(tuple, rows)), columns=names, coerce_float=True)
    return frame_table(frame, "the query", "SQL")
