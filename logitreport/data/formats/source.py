"""The one way in for every table, whatever holds it."""

import codecs
import hashlib
import os
import re
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import pyarrow as pa

from logitreport.data.formats import typed
from logitreport.data.formats.delimited import fewest_cells, read_delimited
from logitreport.data.formats.labelled import LABELLED, read_labelled
from logitreport.data.formats.spool import alike
from logitreport.data.formats.sql import Query, stream_query
from logitreport.data.table import Table, check_cells, join
from logitreport.errors import InputError, suggestion
from logitreport.spec.data_keys import ReadKeys
from logitreport.spec.load import Job

if TYPE_CHECKING:
    import pandas as pd

Source: TypeAlias = "str | os.PathLike[str] | pd.DataFrame"

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, and Excel's older container
MARKUP = re.compile(
    rb"[\s\xef\xbb\xbf\xfe\xff]*<(!|\?xml|html|head|body|meta|style|table|div)", re.I
)


def _require_file(path: Path) -> None:
    try:
        with path.open("rb"):
            return
    except FileNotFoundError:
        if re.search(r"\w\w:[/\\]", str(path)):  # not repeated, since it may hold a password
            raise InputError(
                "data: a URL can't be read as a file. Download the table, or for a database write "
                "data: {query: ..., url_env: VARIABLE}."
            ) from None
        files = [file.name for file in path.parent.glob("*.*") if not file.name.startswith(".")]
        hint = suggestion(path.name, files) if files else ""
        hint = hint if hint.startswith("Did") else "Paths in a spec are relative to the spec."
        raise InputError(f"{path}: no such file. {hint}") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path}: can't read the table ({reason}).") from None


def _format_of(path: Path) -> str:
    """Exports are often misnamed, so what a workbook or a text file is goes by how it starts."""
    suffix = path.suffix.lower()
    if suffix in PARQUET or suffix in LABELLED:
        return "parquet" if suffix in PARQUET else "labelled"
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith(WORKBOOK_STARTS):
        return "workbook" if suffix != ".zip" else "text"
    if MARKUP.match(head.replace(b"\0", b"")):
        return "web_page"
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return "workbook" if suffix in WORKBOOKS and b"\0" in head and not wide else "text"


def read_batches(
    source: "Source | Query", keys: ReadKeys, wanted: Collection[str], every_row: bool = False
) -> Iterator[Table]:
    """Queries, text and Parquet come in pieces. `wanted` names columns that mark the header.

    With `every_row`, empty rows and closing totals are marked as clutter rather than skipped.
    """
    if isinstance(source, Query):
        yield from stream_query(source)
        return
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "iloc") or source.ndim != 2:
            raise InputError(f"data: expected a path or a DataFrame, not {type(source).__name__}.")
        yield typed.frame_table(source)
        return
    path = Path(source)
    _require_file(path)
    kind = _format_of(path)
    if kind == "workbook":
        from logitreport.data.formats.workbook import read_workbook

        yield read_workbook(path, keys, wanted, every_row)
    elif kind == "web_page":
        from logitreport.data.formats.web_page import read_web_page

        yield read_web_page(path, keys, wanted, every_row)
    elif kind == "parquet":
        yield from typed.read_parquet(path)
    elif kind == "labelled":
        yield read_labelled(path, keys.encoding)
    else:
        yield from read_delimited(path, keys, wanted, every_row)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _with_content_digest(table: Table) -> Table:
    digest = hashlib.sha256()
    for name, column in table.columns.items():
        batch = pa.record_batch([column.combine_chunks()], ["values"])
        levels = batch[0].dictionary.to_pylist() if pa.types.is_dictionary(column.type) else []
        digest.update(repr((name, levels)).encode())
        digest.update(batch.serialize())
    return replace(table, sha256=digest.hexdigest())


def _with_rows(table: Table) -> Table:
    if not len(table) or not table.columns:
        raise InputError(f"{table.name} is empty: it has no rows of data. Export it again.")
    return table


def read_table(source: Source, keys: ReadKeys, wanted: Collection[str]) -> Table:
    if not isinstance(source, str | os.PathLike):
        return _with_content_digest(_with_rows(join(read_batches(source, keys, wanted))))
    path = Path(source)
    _require_file(path)
    if (kind := _format_of(path)) == "parquet":
        check_cells(typed.parquet_cells(path), str(path))
    elif kind == "text":
        check_cells(fewest_cells(path), str(path))
    with ThreadPoolExecutor(1) as pool:
        digest = pool.submit(file_digest, path)
        return replace(_with_rows(join(read_batches(path, keys, wanted))), sha256=digest.result())


def read_job_table(job: Job, data: "Source | None" = None) -> Table:
    keys = job.spec.data
    if data is None and keys.query is not None and keys.url_env is not None:
        return _with_content_digest(
            _with_rows(join(alike(stream_query(Query(keys.query, keys.url_env)))))
        )
    if data is None and keys.path is None:
        raise job.origin.error(("data",), "no table is named. Add data: {path: FILE}.")
    wanted = [job.spec.outcome.column or job.spec.outcome.events or ""]
    return read_table(job.origin.path(keys.path or "") if data is None else data, keys, wanted)
