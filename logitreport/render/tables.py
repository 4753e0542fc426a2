"""A table that a template fills in. HTML, Excel and DataFrames all read it from here."""

from dataclasses import dataclass, field

from markupsafe import Markup, escape

from logitreport.render import fonts
from logitreport.render.numbers import NOTHING, Number
from logitreport.render.words import plain_text

LONG_WORD = 16
CELL_PADDING = 0.4  # ems, as in style.css


@dataclass(frozen=True)
class Cell:
    content: str
    span: int = 1
    numeric: bool = False
    padding: float = 0.0  # ems on the right that line its decimal point up
    breakable: bool = False


@dataclass
class Row:
    contents: list[str]
    style: str = ""  # group, indent, strong or fail


@dataclass
class Table:
    key: str
    number: int
    caption: str
    spans: list[tuple[str, int]] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def over(self, *spans: tuple[str, int]) -> None:
        """Headings that each cover several columns."""
        self.spans += spans

    def head(self, *names: str) -> None:
        self.header += names

    def row(self, *contents: str, style: str = "") -> None:
        self.rows.append(Row([], style))
        self.add(*contents)

    def add(self, *contents: str) -> None:
        self.rows[-1].contents += (c if isinstance(c, str) else str(c) for c in contents)

    def end_with(self, content: str) -> None:
        """Put this in the last column of the latest row."""
        self.add(*[""] * (len(self.header) - len(self.rows[-1].contents) - 1), content)

    def merge_up(self) -> None:
        """Move the latest row's figures beside the group heading above it."""
        figures = self.rows.pop().contents[1:]
        self.rows[-1] = Row([self.rows[-1].contents[0], *figures])

    def _column(self, index: int) -> list[str]:
        return [row.contents[index] for row in self.rows if index < len(row.contents)]

    def layout(self) -> tuple[list[Cell], list[tuple[str, list[Cell]]]]:
        """The header's cells, and each row's style and cells."""
        tails = [
            max((_tail(c) for c in self._column(index) if isinstance(c, Number)), default=None)
            for index in range(len(self.header))
        ]
        tails[0] = None

        def cell(content: str, tail: float | None, span: int = 1) -> Cell:
            if tail is not None and isinstance(content, Number):
                return Cell(content, span, True, round(tail - _tail(content), 2))
            long = max(map(len, content.split()), default=0) > LONG_WORD
            return Cell(content, span, tail is not None, breakable=long)

        body = []
        for row in self.rows:
            filled = [*row.contents, *[""] * (len(tails) - len(row.contents))]
            reach = 1
            while "group" in row.style and reach < len(filled) and not filled[reach]:
                reach += 1
            rest = (cell(*pair) for pair in zip(filled[reach:], tails[reach:], strict=True))
            body.append((row.style, [cell(filled[0], None, reach), *rest]))
        return [cell(*pair) for pair in zip(self.header, tails, strict=True)], body

    def sheet(self, title: str, lower: str, upper: str) -> "Sheet":
        """Column names and values, with each interval in two columns and groups in their own."""
        above = [title for title, span in self.spans for _ in range(span)] or [""] * len(self.header)
        names: list[str] = []
        widths = []
        for index, (title, name) in enumerate(zip(above, self.header, strict=True)):
            numbers = [c for c in self._column(index) if isinstance(c, Number)]
            widths.append(max((len(number.values) for number in numbers), default=1))
            full = plain_text(title) + ": " * bool(title and name) + plain_text(name)
            if any(number.parts for number in numbers):
                names += full.split(" / ")
            else:
                names += [full] if widths[-1] == 1 else [f"{full} {lower}", f"{full} {upper}"]
        grouped = any("indent" in row.style for row in self.rows)
        values: list[list[str | float | None]] = []
        group = None
        for row in self.rows:
            cells: list[str | float | None] = []
            for content, count in zip([*row.contents, *[""] * len(widths)], widths, strict=False):
                own = content.values if isinstance(content, Number) else (plain_text(content) or None,)
                cells += [*own, None][:count]
            if grouped:
                group = group if "indent" in row.style else cells[0]
                cells[:1] = [group, cells[0] if "indent" in row.style else None]
            if "group" not in row.style or any(cell is not None for cell in cells[2:]):
                values.append(cells)
        return Sheet(title, [names[0], "", *names[1:]] if grouped else names, values)


def cells_html(cells: list[Cell], tag: str) -> Markup:
    parts = []
    for cell in cells:
        kind = ' class="n"' if cell.numeric else ' class="long"' if cell.breakable else ""
        span = f' colspan="{cell.span}"' if cell.span > 1 else ""
        padding = f' style="padding-right:{cell.padding + CELL_PADDING:.2f}em"' if cell.padding else ""
        parts.append(f"<{escape(tag)}{kind}{span}{padding}>{escape(cell.content)}</{escape(tag)}>")
    return Markup("".join(parts))


def _tail(number: Number) -> float:
    return 0.0 if number == NOTHING else fonts.width(number[number.anchor :])


@dataclass(frozen=True)
class Sheet:
    """A table as values."""

    title: str
    columns: list[str]
    rows: list[list[str | float | None]]
