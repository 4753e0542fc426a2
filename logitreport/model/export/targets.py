"""Which writer an export goes to. Each is imported, with its library, only when it is wanted."""

from collections.abc import Collection

from logitreport.errors import InputError, shown, suggestion
from logitreport.model.export.program import program_of
from logitreport.model.saved.record import SavedModel

TARGETS = ("sql", "python", "xlsx")


def exported(
    model: SavedModel, to: str, table: str | None, dialect: str | None, keep: Collection[str]
) -> str | bytes:
    if to not in TARGETS:
        raise InputError(f"Can't export to {shown(to)}. {suggestion(to, TARGETS)}")
    if to == "sql":
        from logitreport.model.export.dialects import Dialect
        from logitreport.model.export.sql import write_sql

        if table is None:
            raise InputError("SQL needs the name of the table to score. Give it with --table.")
        kept = [keep] if isinstance(keep, str) else list(dict.fromkeys(keep))
        return write_sql(program_of(model), Dialect(dialect), table, kept)
    if table is not None or dialect is not None or keep:
        raise InputError(f"--table, --dialect and --keep are for SQL. Leave them out for {to}.")
    if to == "python":
        from logitreport.model.export.python import write_python

        return write_python(program_of(model))
    from logitreport.model.export.workbook import write_workbook

    return write_workbook(program_of(model))
