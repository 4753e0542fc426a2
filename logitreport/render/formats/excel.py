"""A workbook with page one, and then a sheet for each table."""

import io
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import xlsxwriter
from bs4 import BeautifulSoup

from logitreport.document.language import plain_text
from logitreport.render.page import TABLE, Page

SUMMARY_WIDTH = 90  # characters


def _number_format(value: float) -> str:
    if value == int(value):
        return "#,##0"
    return "0.00E+00" if abs(value) < 1e-4 else "#,##0.0000" if abs(value) < 100 else "#,##0.00"


def _summary_lines(page: Page) -> Iterator[tuple[list[str], bool]]:
    """The cells of each line of page one, and whether they are a heading."""
    soup = BeautifulSoup(TABLE.sub(r'<p data-table="\1"></p>', page.html), "lxml")
    within = ":is(header, .alert, .summary) :is(h1, h4, p, li, .tile)"
    for node in soup.select(within):
        if node.has_attr("data-table"):
            table = page.document.tables[int(str(node["data-table"])) - 1].table
            yield list(map(plain_text, table.header)), True
            yield from ((list(map(plain_text, row.contents)), False) for row in table.rows)
        elif node.name == "div":
            yield [part.get_text() for part in node.find_all(True, recursive=False)], False
        elif text := plain_text(node.get_text()):
            yield [text], node.name in ("h1", "h4") or "caption" in node.get_attribute_list("class")


def _write_summary(book: Any, page: Page) -> None:
    sheet = book.add_worksheet(re.sub(r"\W+", " ", page.say("Summary"))[:31])
    looks = [
        book.add_format({"text_wrap": True, "valign": "top", "bold": b}) for b in (False, True)
    ]
    sheet.hide_gridlines(2)
    sheet.set_column(0, 0, SUMMARY_WIDTH)
    sheet.set_column(1, 2, 26)
    for row, (cells, is_heading) in enumerate(_summary_lines(page)):
        for column, text in enumerate(cells):
            sheet.write_string(row, column, text, looks[is_heading])


def write_excel(page: Page, created: datetime) -> bytes:
    """Text is written as text, so a level such as =A1 is never a formula."""
    written = io.BytesIO()
    with xlsxwriter.Workbook(written, {"in_memory": True}) as book:
        book.set_properties({"created": created.replace(tzinfo=None)})
        title = book.add_format({"bold": True, "font_size": 12})
        heading = book.add_format(
            {"bold": True, "bottom": 1, "text_wrap": True, "valign": "bottom"}
        )
        formats: dict[str, object] = {}
        _write_summary(book, page)
        contents = book.add_worksheet(str(page.say("Contents")))
        contents.set_column(0, 0, 110)
        for index, (key, placed) in enumerate(page.tables().items()):
            sheet, number = (
                placed.table.sheet(page.say),
                page.say("Table %(number)s.", number=placed.number),
            )
            caption = f"{number} " * bool(placed.number) + plain_text(placed.table.caption)
            name = re.sub(r"\W+", "_", f"{index + 1} {key}")[:31]
            contents.write_url(index, 0, f"internal:'{name}'!A1", string=caption[:250])
            cells = book.add_worksheet(name)
            cells.write_string(0, 0, caption, title)
            cells.freeze_panes(3, 1)
            for column, label in enumerate(sheet.columns):
                cells.write_string(2, column, label, heading)
                texts = [len(v) for row in sheet.rows if isinstance(v := row[column], str)]
                cells.set_column(column, column, min(max([12, *texts]) + 2, 60))
            for row, values in enumerate(sheet.rows, 3):
                for column, value in enumerate(values):
                    if isinstance(value, str):
                        cells.write_string(row, column, value)
                    elif value is not None:
                        pattern = _number_format(value)
                        if pattern not in formats:
                            formats[pattern] = book.add_format({"num_format": pattern})
                        cells.write_number(row, column, value, formats[pattern])
    return written.getvalue()
