"""A Word document. Tables and charts come from their objects, and prose from the templates."""

import base64
import io
import re
from datetime import datetime
from typing import Any

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Pt

from logitreport.document.charts import PAGE_WIDTH
from logitreport.document.language import plain_text
from logitreport.render.charts.canvas import as_png
from logitreport.render.charts.plates import figure_plates
from logitreport.render.formats.word_parts import (
    add_contents,
    add_picture,
    blank_document,
    bookmark,
    embed_hangul,
)
from logitreport.render.formats.word_tables import add_table, rows_in_html, rows_of
from logitreport.render.page import FIGURE, TABLE, Page
from logitreport.render.placement import PlacedFigure

TEXT_WIDTH, TALLEST_PICTURE = 478, 600  # points
STYLES = {
    "h1": "Title",
    "h2": "Heading 1",
    "h3": "Heading 2",
    "h4": "Heading 3",
    "li": "List Bullet",
    "figcaption": "Caption",
    "pre": "Code",
    "p": "Normal",
}
CLASS_STYLES = {"note": "Note", "subtitle": "Note", "caption": "Caption"}


class _Writer:
    def __init__(self, page: Page, document: Any) -> None:
        self.page, self.document = page, document
        self.styles = {style.name: style.style_id for style in document.styles}

    def paragraph(self, style: str) -> Any:
        paragraph = self.document.add_paragraph()
        paragraph._p.style = self.styles[style]  # setting it by name searches every style
        return paragraph

    def inline(
        self, paragraph: Any, node: PageElement, marks: frozenset[str] = frozenset()
    ) -> None:
        if isinstance(node, Tag):
            for child in node.children:
                self.inline(paragraph, child, marks | {node.name})
        elif type(node) is NavigableString:
            text = str(node) if "pre" in marks else re.sub(r"[ \n]+", " ", node)
            spaced = "pre" not in marks and paragraph.text[-1:] in ("", " ")
            run = paragraph.add_run(text.lstrip(" ") if spaced else text)
            run.bold = bool(marks & {"b", "strong"}) or None
            run.italic = bool(marks & {"i", "em"}) or None
            if "code" in marks:
                run.font.name = "Consolas"

    def figure(self, placed: PlacedFigure) -> None:
        plates = figure_plates(placed, TALLEST_PICTURE)
        for plate in plates:
            paragraph = self.paragraph("Picture")
            paragraph.paragraph_format.keep_with_next = plate is plates[-1] and bool(
                placed.figure.note
            )
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
            width = plate.width * TEXT_WIDTH / PAGE_WIDTH
            add_picture(paragraph, as_png(*plate), width, plain_text(placed.figure.caption))

    def logo(self, image: Tag) -> None:
        kind, _, data = str(image.get("src")).partition(";base64,")
        if kind in ("data:image/png", "data:image/jpeg"):
            paragraph = self.paragraph("Normal")
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
            paragraph.add_run().add_picture(io.BytesIO(base64.b64decode(data)), height=Pt(32))

    def block(self, node: Tag) -> None:
        classes = node.get_attribute_list("class")
        if "screen-only" in classes:
            return
        if node.name == "nav":
            add_contents(self, str(self.page.say("Contents")), self.page.document.headings)
        elif node.has_attr("data-table"):
            placed = self.page.document.tables[int(str(node["data-table"])) - 1]
            add_table(self.document, rows_of(placed), placed.forest)
            self.paragraph("Spacer")
        elif node.name == "table":
            add_table(self.document, rows_in_html(node))
            self.paragraph("Spacer")
        elif node.has_attr("data-figure"):
            self.figure(self.page.document.figures[int(str(node["data-figure"])) - 1])
        elif node.name == "img":
            self.logo(node)
        elif "tile" in classes:
            paragraph = self.paragraph("List Bullet")
            for part in node.find_all(True, recursive=False):
                self.inline(paragraph, part)
                paragraph.add_run("  ")
        elif node.name in STYLES:
            style = next((CLASS_STYLES[c] for c in classes if c in CLASS_STYLES), STYLES[node.name])
            self.inline(paragraph := self.paragraph(style), node)
            if node.name == "h2" and node.has_attr("id"):
                bookmark(paragraph, str(node["id"]))
            if "lead-in" in classes:
                paragraph.paragraph_format.keep_with_next = True
        elif node.name not in ("summary", "style", "script"):
            for child in node.children:
                if isinstance(child, Tag):
                    self.block(child)
                elif type(child) is NavigableString and child.strip():
                    self.inline(self.paragraph("Normal"), child)


def write_word(page: Page, paper: str, created: datetime) -> bytes:
    prose = TABLE.sub(r'<div data-table="\1"></div>', page.html)
    soup = BeautifulSoup(FIGURE.sub(r'<div data-figure="\1"></div>', prose), "lxml")
    title = soup.title.get_text() if soup.title else ""
    document = blank_document(title, paper, page.language, created)
    _Writer(page, document).block(soup.body or soup)
    embed_hangul(document, page.html)
    written = io.BytesIO()
    document.save(written)
    return written.getvalue()
