"""What every kind of result can do: show itself, give its tables, and be saved."""

import hashlib
import json
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, get_args

import numpy as np
from pydantic_core import to_json

from logitreport.document.language import catalogue
from logitreport.document.tables import Table
from logitreport.document.words import Subject, Words
from logitreport.errors import InputError, shown, suggestion
from logitreport.jobs.advice.suggestion import Suggestion
from logitreport.jobs.closing import Line
from logitreport.jobs.publish import publish
from logitreport.plain import to_plain
from logitreport.render.press import Press
from logitreport.render.request import Request
from logitreport.sections.section import Section, content_of, tables_of
from logitreport.spec.keys import Spec
from logitreport.spec.report_keys import Format

if TYPE_CHECKING:
    import pandas as pd


def json_bytes(value: object) -> bytes:
    return to_json(value, indent=1) + b"\n"


def checked_formats(formats: Collection[str] | None, spec: Spec) -> list[str]:
    asked = [formats] if isinstance(formats, str) else formats
    for name in asked or ():
        if name not in get_args(Format):
            raise InputError(f"{shown(name)} is not a format. {suggestion(name, get_args(Format))}")
    return list(dict.fromkeys(spec.output.formats if asked is None else asked))


class Report(ABC):
    kind: ClassVar[str]
    layout: ClassVar[str]
    stem: ClassVar[str] = "report"
    parts: ClassVar[Sequence[Section[Any]]]

    results: Any
    spec: Spec
    sections: list[str]
    theme: Path | None
    directory: Path
    extra_files: Mapping[str, bytes] = {}
    suggestion: Suggestion | None = None

    @property
    def exit_status(self) -> int:
        return 0 if self.passed else 3

    @property
    def passed(self) -> bool:
        """Whether every `checks` rule held."""
        return all(check.passed for check in self.results.checks)

    @abstractmethod
    def closing_lines(self) -> list[Line]:
        """The headline result, for a terminal or a log."""

    def other_files(self) -> Mapping[str, bytes]:
        return self.extra_files

    @property
    def advice(self) -> list[str]:
        """What the author can do about the findings."""
        return [own.text for own in self.suggestion.advice] if self.suggestion else []

    def advice_lines(self) -> list[Line]:
        return list(self.suggestion.lines()) if self.suggestion else []

    def to_dict(self) -> dict[str, Any]:
        """The contents of `results.json`."""
        plain: dict[str, Any] = to_plain(self.results)
        return plain

    @abstractmethod
    def subject(self) -> Subject:
        """What the report's phrases need to know about it."""

    def shown(self) -> Sequence[Section[Any]]:
        return self.parts

    def _request(self) -> Request:
        spec = self.spec
        say = Words(catalogue(spec.language, self.theme), self.subject())
        with np.errstate(all="ignore"):
            content = content_of(self.shown(), self.results, say)
        return Request(
            layout=self.layout,
            results=to_plain(self.results, for_page=True),
            content=content,
            say=say,
            sections=self.sections,
            title=spec.title,
            language=spec.language,
            paper=spec.output.paper,
            theme=self.theme,
            figures=spec.output.figures,
            stem=self.stem,
        )

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        """Every table, in English and unrounded, whichever sections are shown."""
        import pandas as pd

        # Programs look coefficients up by name, so here they keep it.
        say = Words({}, replace(self.subject(), columns={}))
        tables = tables_of(self.parts, self.results, say)
        if self.theme is not None:  # its sections may build tables of their own
            tables |= self._tables_of_theme()
        tables |= {own.key: own for first in tables.values() if first for own in first.siblings}
        sheets = {key: table.sheet(say) for key, table in tables.items() if table is not None}
        return {key: pd.DataFrame(own.rows, columns=own.columns) for key, own in sheets.items()}

    def _tables_of_theme(self) -> dict[str, Table]:
        """One that takes the place of ours takes its key; one beside ours gets its number too."""
        from logitreport.render.page import lay_out

        request = self._request()
        ours, found = request.content.tables, dict[str, Table]()
        placed = [own for own in lay_out(request).document.tables if not own.continues]
        shown = {own.table.key for own in placed if ours.get(own.table.key) is own.table}
        for own in placed:
            if ours.get(key := own.table.key) is not own.table:
                found[f"{key}_{own.number}" if key in shown or key in found else key] = own.table
        return found

    def to_html(self) -> str:
        request = replace(self._request(), figures=())
        return Press().render(request, ["html"])[0][f"{self.stem}.html"].decode()

    def _repr_html_(self) -> str:
        frame = 'sandbox style="width:100%;height:46em;border:1px solid #d9dee3"'
        return f'<iframe {frame} srcdoc="{escape(self.to_html())}"></iframe>'

    def __repr__(self) -> str:
        return "\n".join(line.text for line in self.closing_lines())

    def _stored(self) -> tuple[dict[str, bytes], str]:
        """The files that need no rendering, and a digest of what the results say."""
        results = self.to_dict()
        files = {"results.json": json_bytes(results), **self.other_files()}
        results.pop("run")
        return files, hashlib.sha256(json.dumps(results, allow_nan=False).encode()).hexdigest()

    def write(
        self, directory: Path, formats: Collection[str], press: Press
    ) -> tuple[list[Path], list[str]]:
        """The files written, and notices about them."""
        request = self._request()
        with ThreadPoolExecutor(1) as pool:  # while another process renders
            storing = pool.submit(self._stored)
            files, notices = press.render(request, formats)
        stored, about = storing.result()
        files |= stored
        offered = self.suggestion.file(directory) if self.suggestion else {}
        return publish(directory, files, self.kind, about, offered), notices

    def save(
        self,
        directory: str | os.PathLike[str] | None = None,
        formats: Collection[str] | None = None,
    ) -> list[Path]:
        """Write the results and reports. Both arguments default to the spec's `output`."""
        folder = self.directory if directory is None else Path(directory)
        paths, notices = self.write(folder, checked_formats(formats, self.spec), Press())
        for notice in notices:
            warnings.warn(notice, stacklevel=2)
        return paths
