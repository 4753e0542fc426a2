"""`predict`: new rows in, the same rows out with their predictions, a batch at a time."""

import gzip
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass
from datetime import date, time
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from logitreport.data.cells.columns import as_text
from logitreport.data.cells.numbers import parse_number
from logitreport.data.formats.source import PARQUET, Source, read_batches
from logitreport.data.formats.spool import with_one_schema
from logitreport.data.formats.sql import Query
from logitreport.errors import InputError, MachineError
from logitreport.jobs.publish import check_destination, publish_file
from logitreport.model.saved.scoring import Model
from logitreport.model.saved.segmented import SegmentModels, scorer_of
from logitreport.spec.data_keys import ReadKeys

TEXT = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
TRUNCATED = -2  # what XlsxWriter returns for a cell that it cut


@dataclass
class Tally:
    rows: int = 0
    unscored: int = 0
    shortened: int = 0  # cells too long for a workbook
    example: str | None = None


def _kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _scored_batches(
    model: Model | SegmentModels, data: "Source | Query", keys: ReadKeys, reasons: int, tally: Tally
) -> Generator[pa.Table, None, None]:
    scorer = scorer_of(model, keys)
    for table in read_batches(data, scorer.keys, scorer.needed, every_row=True):
        added = scorer.added_columns(table, reasons)
        problem = added["problem"]
        scored = np.equal(problem, np.array(None))
        is_data = scored | (True if table.clutter is None else table.clutter == "")
        failed = np.flatnonzero(~scored & is_data)
        if len(failed) and tally.example is None:
            tally.example = f"{table.locate(int(table.numbers[failed[0]]))}: {problem[failed[0]]}"
        tally.rows += int(is_data.sum())
        tally.unscored += len(failed)
        columns = (
            pa.array(own, from_pandas=True) if own.dtype.kind == "f" else pa.array(own, pa.string())
            for own in added.values()
        )
        yield pa.table([*table.columns.values(), *columns], names=[*table.columns, *added])


def _write_text(batches: Iterator[pa.Table], out: IO[bytes], name: Path, _: Tally) -> None:
    with (
        gzip.GzipFile("", "wb", fileobj=out)
        if name.suffix.lower() == ".gz"
        else nullcontext(out) as file
    ):
        for index, batch in enumerate(batches):
            for quoting in ("none", "needed"):  # Arrow's "needed" quotes every cell of text
                written = pa.BufferOutputStream()
                options = pyarrow.csv.WriteOptions(
                    include_header=not index,
                    delimiter=TEXT[_kind(name)],
                    quoting_style=quoting,
                    quoting_header=quoting,
                )
                try:
                    pyarrow.csv.write_csv(batch, written, options)
                    break
                except pa.ArrowInvalid:
                    if quoting == "needed":
                        raise InputError(
                            f"{name}: text can't hold nested columns. Write .parquet."
                        ) from None
            file.write(written.getvalue())


def _write_parquet(batches: Iterator[pa.Table], out: IO[bytes], name: Path, _: Tally) -> None:
    import pyarrow.parquet

    first = next(batches)
    with pyarrow.parquet.ParquetWriter(out, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)


def _write_sheet(batches: Iterator[pa.Table], out: IO[bytes], name: Path, tally: Tally) -> None:
    import xlsxwriter

    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd",
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        xlsxwriter.Workbook(out, options | {"tmpdir": scratch}) as book,
    ):
        sheet, row = book.add_worksheet(), 0
        sheet.add_write_handler(str, type(sheet).write_string)
        for batch in batches:
            if row + len(batch) >= SHEET_ROWS or batch.num_columns > SHEET_COLUMNS:
                raise InputError(
                    f"{name}: a sheet holds {SHEET_ROWS:,} rows of {SHEET_COLUMNS:,} columns. "
                    "Write .csv or .parquet."
                )
            header = [] if row else [batch.column_names]
            for values in chain(header, zip(*map(_cells, batch.columns), strict=True)):
                for column, value in enumerate(values):  # write_row would stop at a long cell
                    tally.shortened += sheet.write(row, column, _for_sheet(value)) == TRUNCATED
                row += 1


def _cells(column: pa.ChunkedArray) -> list[object]:
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # a date beyond Python's calendar
        return list(as_text(column).to_pylist())


def _for_sheet(cell: object) -> object:
    """Text becomes a number only if nothing is lost, so 007, =A1 and long ids stay text."""
    if isinstance(cell, str):
        number = parse_number(cell) if len(cell) < 16 else None
        return number if number is not None and repr(number) in (cell, f"{cell}.0") else cell
    held = (
        cell is None
        or isinstance(cell, float | date | time)
        or (isinstance(cell, int) and abs(cell) < 1e15)
    )
    return cell if held else str(cell)


def predict_file(
    model: Model | SegmentModels,
    data: "Source | Query",
    out: Path,
    keys: ReadKeys,
    reasons: int = 0,
) -> Tally:
    writers = (
        dict.fromkeys(TEXT, _write_text)
        | dict.fromkeys(PARQUET, _write_parquet)
        | {".xlsx": _write_sheet}
    )
    if _kind(out) not in writers or (out.suffix == ".gz" and _kind(out) not in TEXT):
        raise InputError(f"--out {out}: end the name with .csv, .csv.gz, .tsv, .parquet or .xlsx.")
    check_destination(out.parent, [out.name], None)
    tally = Tally()
    with closing(_scored_batches(model, data, keys, reasons, tally)) as scored:
        first = next(scored)  # a table that is wrong is refused before anything is created
        batches: Iterator[pa.Table] = chain([first], scored)
        if isinstance(data, Query) and _kind(out) in PARQUET:
            batches = with_one_schema(batches, out.parent)
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            # The file has no name until it is whole, so even a killed run leaves nothing behind.
            with tempfile.TemporaryFile(dir=out.parent) as draft:
                writers[_kind(out)](batches, draft, out, tally)
                publish_file(draft, out)
        except OSError as error:
            raise MachineError(f"Can't write {out}: {error.strerror or error}.") from None
    return tally
