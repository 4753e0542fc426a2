"""What the command line says on standard error: text for people, or JSON lines for machines."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from logitreport.errors import LogitReportError


@dataclass(frozen=True)
class Console:
    quiet: bool = False
    as_json: bool = False

    def say(
        self, message: str, event: str = "result", level: str = "info", **details: object
    ) -> None:
        if self.quiet and level == "info":
            return
        if self.as_json:
            stamp = datetime.now(UTC).isoformat(timespec="milliseconds")
            message = json.dumps(
                {"time": stamp, "level": level, "event": event, "message": message, **details}
            )
        print(message, file=sys.stderr, flush=True)

    @contextmanager
    def progress(self) -> Iterator[Callable[[str, float], None]]:
        if self.as_json:
            yield lambda stage, done: self.say(stage, "progress", done=round(done, 2))
        elif self.quiet or not sys.stderr.isatty():
            yield lambda stage, done: None
        else:
            from rich import console, progress

            columns = progress.BarColumn(), progress.TimeElapsedColumn(), "{task.description}"
            with progress.Progress(
                *columns, console=console.Console(stderr=True), transient=True
            ) as bar:
                task = bar.add_task("reading", total=1)
                yield lambda stage, done: bar.update(task, description=stage, completed=done)

    @contextmanager
    def failures(self) -> Iterator[None]:
        """Ends the process with a message and the right status, never a traceback."""
        try:
            yield
        except Exception as error:
            if os.environ.get("LOGITREPORT_DEBUG"):
                raise
            cause: BaseException | None = error
            while isinstance(cause, Exception):
                cause = cause.__context__
            if cause is not None:  # a signal stopped the run, and a library failed as it unwound
                raise cause from None
            status = 1
            if isinstance(error, LogitReportError):
                message, status = str(error), error.exit_status
            elif isinstance(error, MemoryError):
                message = "The machine ran out of memory. Use fewer rows or columns."
            elif isinstance(error, OSError):
                message = str(error)
            else:
                message = f"A bug in logitreport: {error!r}. Set LOGITREPORT_DEBUG=1 to see where."
            self.say(
                message if self.as_json else f"Error: {message}", "error", "error", status=status
            )
            sys.exit(status)
