"""`export`: a saved model in, one file out that scores rows without logitreport."""

import io
from collections.abc import Collection
from pathlib import Path

from logitreport.errors import InputError, MachineError
from logitreport.jobs.publish import check_destination, publish_file
from logitreport.model.saved.scoring import Model

SUFFIXES = {"sql": ".sql", "python": ".py", "xlsx": ".xlsx"}


def export_file(
    model: Model, to: str, out: Path, table: str | None, dialect: str | None, keep: Collection[str]
) -> list[str]:
    """Returns what the user should be told about the file."""
    from logitreport.model.export.program import caveats

    if out.suffix.lower() != SUFFIXES[to]:
        raise InputError(f"--out {out}: with --to {to}, end the name with {SUFFIXES[to]}.")
    check_destination(out.parent, [out.name], None)
    content = model.export(to, table=table, dialect=dialect, keep=keep)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        publish_file(io.BytesIO(content.encode() if isinstance(content, str) else content), out)
    except OSError as error:
        raise MachineError(f"Can't write {out}: {error.strerror or error}.") from None
    return caveats(model)
