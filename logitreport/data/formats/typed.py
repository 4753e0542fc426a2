"""Sources whose columns have types: DataFrames and Parquet."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitreport.data.table import Reading, Table, column_names
from logitreport.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def arrow_column(cells: "Sequence[Any] | pd.Series[Any]") -> pa.ChunkedArray:
    """Cells of mixed kinds are read as a file's would be."""
    try:
        column = pa.array(cells, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        import pandas as pd

        texts = (str(cell).encode(errors="replace").decode() for cell in cells)
        absent = pa.array(pd.Series(cells, dtype=object).isna())
        column = pc.if_else(absent, None, pa.array(texts, pa.string()))
    return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])


def _frame_column(series: "pd.Series[Any]") -> pa.ChunkedArray:
    import pandas as pd

    if isinstance(series.dtype, pd.SparseDtype):
        series = pd.Series(np.asarray(series))
    elif isinstance(series.dtype, pd.CategoricalDtype):
        if isinstance(series.cat.categories, pd.IntervalIndex | pd.PeriodIndex):
            series = series.cat.rename_categories(str)
    elif isinstance(series.dtype, pd.PeriodDtype | pd.IntervalDtype):
        series = series.map(str, na_action="ignore").astype(object)
    return arrow_column(series)


def frame_table(frame: "pd.DataFrame", name: str = "the DataFrame", kind: str = "frame") -> Table:
    names = column_names(list(frame.columns), name)
    columns = {own: _frame_column(frame.iloc[:, index]) for index, own in enumerate(names)}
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
