"""Batches whose columns were typed one batch at a time, brought to one type for each column."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path

import pyarrow as pa

from logitreport.data.cells.columns import as_text
from logitreport.data.table import Table, check_cells
from logitreport.errors import InputError, shown


def _common_type(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    schemas = [pa.schema([("cell", own)]) for own in (first, second)]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return pa.string()


def _as_type(name: str, column: pa.ChunkedArray, wanted: pa.DataType) -> pa.ChunkedArray:
    try:
        return (as_text(column) if wanted == pa.string() else column).cast(wanted)
    except pa.ArrowException:  # such as long whole numbers, in a column that also has fractions
        raise InputError(
            f"the query, column {shown(name)}: no one type holds all its values. CAST it, or "
            "write .csv."
        ) from None


def alike(batches: Iterable[Table]) -> Iterator[Table]:
    """Batches that are all to be held in memory."""
    held, cells = list[Table](), 0
    for batch in batches:
        held.append(batch)
        check_cells(cells := cells + len(batch) * len(batch.columns), batch.name)
    for name in held[0].columns:
        pieces = [batch.columns[name] for batch in held]
        wanted = reduce(_common_type, (piece.type for piece in pieces))
        try:
            pieces = [_as_type(name, piece, wanted) for piece in pieces]
        except InputError:  # as text, they are read as a file's cells would be
            pieces = [_as_type(name, piece, pa.string()) for piece in pieces]
        for batch, piece in zip(held, pieces, strict=True):
            batch.columns[name] = piece
    return iter(held)


def with_one_schema(batches: Iterable[pa.Table], scratch: Path) -> Iterator[pa.Table]:
    """A column may be all NULL, or all whole, until the last batch. So they wait on disk."""
    sizes: list[int] = []
    types: list[pa.DataType] = []
    with tempfile.TemporaryFile(dir=scratch) as spool:
        for batch in batches:
            own = batch.schema.types
            types = list(map(_common_type, types or own, own))
            stream = pa.BufferOutputStream()
            with pa.ipc.new_stream(stream, batch.schema) as writer:
                writer.write_table(batch)
            sizes.append(spool.write(stream.getvalue()))
        spool.seek(0)
        for size in sizes:
            batch = pa.ipc.open_stream(spool.read(size)).read_all()
            names = batch.column_names
            yield pa.table(list(map(_as_type, names, batch.columns, types)), names=names)
