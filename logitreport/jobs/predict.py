"""`predict`: new rows in, the same rows out with their predictions, a batch at a time."""

import gzip
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, time
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from logitreport.data.numbers import parse_number
from logitreport.data.source import PARQUET, read_batches
from logitreport.errors import InputError, MachineError
from logitreport.jobs.publish import check_destination, publish_file
from logitreport.model.saved import Model
from logitreport.model.scoring import ADDED_COLUMNS, Scorer
from logitreport.spec.data_keys import ReadKeys

TEXT = {".csv": ",", ".tsv": "\t", ".txt": "\t"}
SHEET_ROWS = 1_048_576


@dataclass
class Tally:
    rows: int = 0
    unscored: int = 0
    skipped: int = 0
    example: str | None = None


def _kind(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _scored_batches(model: Model, data: Path, keys: ReadKeys, tally: Tally) -> Iterator[pa.Table]:
    scorer = Scorer(model, keys)
    for table in read_batches(data, scorer.keys, scorer.needed):
        probability, predicted, problem = scorer.added_columns(table).values()
        failed = np.flatnonzero(np.isnan(probability))
        if len(failed) and tally.example is None:
            tally.example = f"{table.locate(int(table.numbers[failed[0]]))}: {problem[failed[0]]}"
        tally.rows += len(table)
        tally.skipped = table.reading.empty_rows + table.reading.footer_rows
        tally.unscored += len(failed)
        added = (
            pa.array(probability, from_pandas=True),
            *(pa.array(t, pa.string()) for t in (predicted, problem)),
        )
        yield pa.table([*table.columns.values(), *added], names=[*table.columns, *ADDED_COLUMNS])


def _write_text(batches: Iterator[pa.Table], path: Path, name: Path) -> None:
    with gzip.open(path, "wb") if name.suffix.lower() == ".gz" else path.open("wb") as file:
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


def _write_parquet(batches: Iterator[pa.Table], path: Path, name: Path) -> None:
    import pyarrow.parquet

    first = next(batches)
    with pyarrow.parquet.ParquetWriter(path, first.schema) as writer:
        for batch in chain([first], batches):
            writer.write_table(batch)


def _write_sheet(batches: Iterator[pa.Table], path: Path, name: Path) -> None:
    import xlsxwriter

    options = {
        "constant_memory": True,
        "strings_to_formulas": False,
        "strings_to_urls": False,
        "nan_inf_to_errors": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd",
    }
    with xlsxwriter.Workbook(path, options) as book:
        sheet, row = book.add_worksheet(), 0
        sheet.add_write_handler(str, type(sheet).write_string)
        for batch in batches:
            if row + len(batch) >= SHEET_ROWS:
                raise InputError(
                    f"{name}: a sheet holds {SHEET_ROWS:,} rows. Write .csv or .parquet."
                )
            header = [] if row else [batch.column_names]
            for values in chain(header, zip(*(c.to_pylist() for c in batch.columns), strict=True)):
                sheet.write_row(row, 0, map(_for_sheet, values))
                row += 1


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


def predict_file(model: Model, data: Path, out: Path, keys: ReadKeys) -> Tally:
    writers = (
        dict.fromkeys(TEXT, _write_text)
        | dict.fromkeys(PARQUET, _write_parquet)
        | {".xlsx": _write_sheet}
    )
    if _kind(out) not in writers or (out.suffix == ".gz" and _kind(out) not in TEXT):
        raise InputError(f"--out {out}: end the name with .csv, .csv.gz, .tsv, .parquet or .xlsx.")
    check_destination(out.parent, [out.name], None)
    tally = Tally()
    batches = _scored_batches(model, data, keys, tally)
    first = next(batches)  # a table that is wrong is refused before anything is created
    staged = out.with_name(f".{out.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        writers[_kind(out)](chain([first], batches), staged, out)
        publish_file(staged, out)
    except OSError as error:
        raise MachineError(f"Can't write {out}: {error.strerror or error}.") from None
    finally:
        if staged.exists():
            staged.unlink()
    return tally
