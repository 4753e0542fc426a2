"""Sources whose columns have types: DataFrames, Parquet, Stata, SPSS and SAS."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitreport.data.table import Reading, Table, column_names
from logitreport.errors import InputError
from logitreport.spec.base import tidy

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
    import pandas as pd

    if isinstance(series.dtype, pd.SparseDtype):
        series = pd.Series(np.asarray(series))
    elif isinstance(series.dtype, pd.CategoricalDtype):
        if isinstance(series.cat.categories, pd.IntervalIndex | pd.PeriodIndex):
            series = series.cat.rename_categories(str)
    elif isinstance(series.dtype, pd.PeriodDtype | pd.IntervalDtype):
        series = series.map(str, na_action="ignore").astype(object)
    try:
        column = pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):  # read as a file's cells would be
        texts = (str(cell).encode(errors="replace").decode() for cell in series)
        column = pa.array(texts, pa.string())
        column = pc.if_else(pa.array(series.isna()), None, column)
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
    for name, stored in zip(table.columns, frame.columns, strict=True):
        if stored in value_labels and frame[stored].dtype == "category":
            pairs = value_labels[stored].items()
            table.codes[name] = {
                c if isinstance(c, str) else number_text(c): tidy(label) for c, label in pairs
            }
    described = zip(table.columns, meta.column_labels, strict=False)
    table.labels = {name: label for name, label in described if label}
    return table
