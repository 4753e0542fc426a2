"""A table of formatted cells. HTML, Word, Excel and DataFrames all read it from here."""

from dataclasses import dataclass, field
from typing import NamedTuple

from logitreport.document.language import Language, plain_text
from logitreport.document.numbers import Number


class Mark(NamedTuple):
    """A ratio and its interval, drawn at the end of its row. A reference has no interval."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass
class Row:
    contents: list[str]
    style: str = ""  # group, indent, strong or fail
    mark: Mark | None = None


@dataclass
class Table:
    key: str
    caption: str
    note: str = ""
    folded: bool | None = None  # in a browser, until it is opened; by default, if it is long
    whole: int = 8  # up to this many rows, it stays on one page
    spans: list[tuple[str, int]] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    header_hidden: bool = False
    flush: bool = False  # columns mix counts and decimals, so their right edges line up instead
    rows: list[Row] = field(default_factory=list)
    as_values: "Table | None" = None  # for sheets, if this one puts several figures in a cell
    continued: list["Table"] = field(default_factory=list)  # its further columns, if it is wide
    numbered: bool = True
    siblings: list["Table"] = field(default_factory=list)  # the same for each further class

    @property
    def marks(self) -> list[Mark]:
        return [row.mark for row in self.rows if row.mark]

    def over(self, *spans: tuple[str, int]) -> None:
        """Headings that each cover several columns."""
        self.spans += spans

    def head(self, *names: str, hidden: bool = False) -> None:
        """Hidden names still head the columns of Excel sheets and DataFrames."""
        self.header += names
        self.header_hidden = hidden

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

    def column(self, index: int) -> list[str]:
        return [row.contents[index] for row in self.rows if index < len(row.contents)]

    def sheet(self, say: Language) -> "Sheet":
        """Column names and values, with each interval in two columns and groups in their own."""
        if self.as_values is not None:
            return self.as_values.sheet(say)
        above = [title for title, span in self.spans for _ in range(span)] or [""] * len(
            self.header
        )
        names: list[str] = []
        widths = []
        for index, (heading, name) in enumerate(zip(above, self.header, strict=True)):
            numbers = [c for c in self.column(index) if isinstance(c, Number)]
            widths.append(max((len(number.values) for number in numbers), default=1))
            full = plain_text(heading) + ": " * bool(heading and name) + plain_text(name)
            if any(number.parts for number in numbers):
                names += full.split(" / ")
            else:
                names += (
                    [full]
                    if widths[-1] == 1
                    else [f"{full} {say('lower')}", f"{full} {say('upper')}"]
                )
        grouped = any("indent" in row.style for row in self.rows)
        values: list[list[str | float | None]] = []
        group = None
        for row in self.rows:
            cells: list[str | float | None] = []
            for content, count in zip([*row.contents, *[""] * len(widths)], widths, strict=False):
                own = (
                    content.values
                    if isinstance(content, Number)
                    else (plain_text(content) or None,)
                )
                cells += [*own, None][:count]
            if grouped:
                group = group if "indent" in row.style else cells[0]
                cells[:1] = [group, cells[0] if "indent" in row.style else None]
            if "group" not in row.style or any(cell is not None for cell in cells[2:]):
                values.append(cells)
        first = [names[0] or str(say("Item")), *[str(say("Detail"))] * grouped]
        return Sheet(first + names[1:], values)


@dataclass(frozen=True)
class Sheet:
    """A table as values."""

    columns: list[str]
    rows: list[list[str | float | None]]
