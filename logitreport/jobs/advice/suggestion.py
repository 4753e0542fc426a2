"""`suggested.yaml`: the author's whole spec with the fixes made, runnable from where it lies."""

import copy
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from logitreport.errors import Finding
from logitreport.jobs.advice.draft import Draft
from logitreport.jobs.advice.remedies import Advice, advise
from logitreport.jobs.closing import Line
from logitreport.sections.appendix.result import private_names
from logitreport.sections.study.study import Study
from logitreport.spec.base import name_key
from logitreport.spec.dump import dump
from logitreport.spec.keys import Spec
from logitreport.spec.load import Job, relative_path

SUGGESTED_FILE = "suggested.yaml"
MOST_LINES = 8  # on the terminal


def _comment(text: str) -> list[str]:
    return textwrap.wrap(" ".join(text.split()), 98, initial_indent="# ", subsequent_indent="# ")


def _is_valid(keys: dict[str, Any]) -> bool:
    try:
        Spec.model_validate(keys)
    except ValidationError:
        return False
    return True


@dataclass(frozen=True)
class Suggestion:
    job: Job
    advice: list[Advice]
    defaults: list[str]
    table: Path | None  # the file that was read, whatever the spec says
    private: set[str]  # the columns of identifiers and free text

    @classmethod
    def of(cls, study: Study, findings: list[Finding]) -> "Suggestion":
        names, private = [term.name for term in study.terms], private_names(study.dataset.account)
        return cls(study.job, advise(study, findings), names, study.dataset.file, private)

    @property
    def withheld(self) -> bool:
        """Whether `data` holds a query or identifiers, which no output may repeat."""
        data = self.job.spec.data
        return data.query is not None or not self.private.isdisjoint(map(name_key, data.where))

    @classmethod
    def for_segments(cls, job: Job, parts: Sequence["Suggestion"]) -> "Suggestion":
        advice = {own.text: own for part in parts for own in part.advice if not own.local}
        defaults = list(dict.fromkeys(name for part in parts for name in part.defaults))
        return replace(parts[0], job=job, advice=list(advice.values()), defaults=defaults)

    def _edited(self) -> tuple[dict[str, Any], dict[str | None, list[Advice]]]:
        """The keys, and the advice under the key that each changed, or else under None."""
        draft = Draft(self.job.written, self.defaults)
        made: dict[str | None, list[Advice]] = defaultdict(list)
        # Predictors are left out first, so that no later fix brings one back.
        for advice in sorted(
            self.advice, key=lambda own: own.code in ("curvature", "exposure_curve")
        ):
            attempt = replace(draft, keys=copy.deepcopy(draft.keys))
            key = advice.edit(attempt) if advice.edit else None
            if key is not None and _is_valid(attempt.keys):
                draft = attempt
                made[key].append(advice)
            else:
                made[None].append(advice)
        if "exclude" not in draft.keys:
            made["predictors"] += made.pop("exclude", [])
        return draft.keys, made

    def _data(self, folder: Path) -> dict[str, Any] | None:
        written, origin = self.job.written.get("data"), self.job.origin
        if self.withheld and origin.file is None:
            return None
        keys = dict(written) if isinstance(written, dict) else {}
        if self.withheld and origin.file is not None:
            keys = {"from": relative_path(origin.file, folder)}
        keys.pop("path", None)
        return ({"path": relative_path(self.table, folder)} if self.table else {}) | keys or None

    def _moved(self, keys: dict[str, Any], folder: Path) -> dict[str, Any]:
        """With its paths leading from `folder`, and its own place for output."""
        spec, origin = self.job.spec, self.job.origin
        output = {k: v for k, v in (keys.get("output") or {}).items() if k != "directory"}
        if spec.output.templates:
            output["templates"] = relative_path(origin.path(spec.output.templates), folder)
        previous = spec.previous and relative_path(origin.path(spec.previous), folder)
        return keys | {"data": self._data(folder), "previous": previous, "output": output or None}

    def file(self, folder: Path) -> dict[str, bytes | None]:
        """A run never replaces or removes the spec that it came from."""
        if Path(self.job.origin.name or "").resolve() == (folder / SUGGESTED_FILE).resolve():
            return {}
        text = self._text(folder)
        return {SUGGESTED_FILE: None if text is None else text.encode()}

    def _text(self, folder: Path) -> str | None:
        """None if there is nothing to change."""
        keys, made = self._edited()
        if not any(made[key] for key in made if key):
            return None
        keys = self._moved(keys, folder)
        lines = _comment(
            "Your spec, with the fixes that its findings suggest. Read each, then run it."
        )
        if keys["data"] is None:
            lines += _comment("It names no table: give it the same data.")
        for advice in made[None]:
            lines += _comment(f"Left to you: {advice.text}")
        for key, value in keys.items():
            reasons = [line for own in made[key] for line in _comment(f"{own.code}: {own.text}")]
            lines += [""] * bool(reasons) + reasons + [dump({key: value})] * (value is not None)
        return "\n".join(lines) + "\n"

    def lines(self) -> Iterator[Line]:
        for advice in self.advice[:MOST_LINES]:
            yield Line(f"Advice: {advice.text}", event="advice")
        if rest := list(dict.fromkeys(advice.code for advice in self.advice[MOST_LINES:])):
            yield Line(f"There is more advice on: {', '.join(rest)}.", event="advice")
