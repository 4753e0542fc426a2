"""Templates and results become one page, which every format is then made from."""

import re
import traceback
from dataclasses import dataclass
from pathlib import Path

import jinja2
from markupsafe import Markup

from logitreport.document.language import TEMPLATES, UNPRINTABLE
from logitreport.document.words import Words
from logitreport.errors import InputError, LogitReportError
from logitreport.render.placement import Document, PlacedTable
from logitreport.render.request import Request, section_names
from logitreport.render.theme import environment_for, logo

# User text is escaped, so it can't pose as one of these.
PICTURE = re.compile(r"<chart-(\d+)></chart>")
TABLE = re.compile(r"<table-(\d+)>(.*?)</table-\1>", re.DOTALL)
FIGURE = re.compile(r"<figure-(\d+)>(.*?)</figure-\1>", re.DOTALL)
FONTS = "<embedded-fonts>"


@dataclass(frozen=True)
class Page:
    html: str  # with marks around tables and figures, and where pictures and fonts go
    document: Document
    language: str
    say: Words

    def tables(self) -> dict[str, PlacedTable]:
        found: dict[str, PlacedTable] = {}
        for placed in (own for own in self.document.tables if not own.continues):
            key = placed.table.key
            found[f"{key}_{placed.number}" if key in found else key] = placed
        return found


def _theme_error(error: Exception, theme: Path) -> InputError | None:
    """A fault in the user's template, by file and line, if that is where it arose."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    own = [place for place in places if Path(place[0]).is_relative_to(theme.resolve())]
    kind = type(error).__name__
    recopy = "from this version's templates again, and repeat your changes."
    if not own and isinstance(error, jinja2.TemplateError):
        return InputError(
            f"{theme}: a template that it replaces lacks something that the report uses ({error}). "
            f"Copy that file {recopy}"
        )
    if not own or isinstance(error, LogitReportError):
        return None
    file, line = own[-1]
    replaces_ours = (TEMPLATES / Path(file).relative_to(theme.resolve())).is_file()
    fix = f"Correct it, or copy it {recopy}" if replaces_ours else "Correct the template."
    return InputError(f"{file}, line {line}: {error} ({kind}). {fix}")


def lay_out(request: Request) -> Page:
    # A theme's own appendix would not know to show what was put off.
    last_is_ours = request.sections[-1:] == ["appendix"] and "appendix" not in section_names(
        request.theme
    )
    document = Document(postpones=last_is_ours)
    context = {
        "r": request.results,
        "doc": document,
        "phrases": request.say,
        "tables": request.content.tables,
        "figures": request.content.figures,
        "facts": request.content.facts,
        "sections": request.sections,
        "title": request.title,
        "language": request.language,
        "paper": request.paper,
        "logo": logo(request.theme),
        "embedded_fonts": Markup(FONTS),
    }
    try:
        html = (
            environment_for(request.language, request.theme)
            .get_template(request.layout)
            .render(context)
        )
    except Exception as error:
        if request.theme and (blamed := _theme_error(error, request.theme)):
            raise blamed from None
        raise
    return Page(html.translate(UNPRINTABLE), document, request.language, request.say)
