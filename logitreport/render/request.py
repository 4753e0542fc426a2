"""What to render, in a form that can be sent to another process."""

from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

TEMPLATES = Path(str(resources.files("logitreport.templates")))


@dataclass(frozen=True)
class Request:
    """`results` holds only dicts, lists, text and numbers."""

    layout: str
    results: dict[str, Any]
    sections: list[str]
    title: str | None = None
    language: str = "en"
    paper: str = "A4"
    theme: Path | None = None


def section_names(theme: Path | None) -> set[str]:
    folders = [TEMPLATES, *([theme] if theme else [])]
    return {path.stem for folder in folders for path in (folder / "sections").glob("*.html")}
