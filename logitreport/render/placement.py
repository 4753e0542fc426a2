"""Where headings, tables and figures stand on a page, and their numbers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from markupsafe import Markup

from logitreport.document.charts import Chart, Figure
from logitreport.document.language import plain_text
from logitreport.document.tables import Mark, Table
from logitreport.render.charts.arrangement import pictures
from logitreport.render.charts.forest import Forest
from logitreport.render.table_layout import Cell, layout, percent_width

MOST_UNFOLDED_ROWS, MOST_UNFOLDED_LINES = 40, 6
MOST_NARROW_COLUMNS = 8
QUARTER_OF_A_PAGE = 200  # points


class Heading(NamedTuple):
    level: int
    anchor: str
    number: str
    text: str

    @property
    def tag(self) -> str:
        return f"h{self.level + 1}"


@dataclass(frozen=True)
class BodyRow:
    style: str
    cells: list[Cell]
    held: bool  # with the next row, so that no page starts or ends with one row alone
    mark: Mark | None


@dataclass(frozen=True)
class PlacedTable:
    table: Table
    place: int  # among the page's tables, from 1
    number: int | None
    continues: bool  # the table before it
    header: list[Cell]
    rows: list[BodyRow]
    percent_width: int
    folded: bool
    short: bool
    wide: bool
    forest: Forest | None


@dataclass(frozen=True)
class PlacedFigure:
    figure: Figure
    number: int
    lines: list[Markup]  # of pictures
    charts: list[list[Chart]]  # on each of those
    folded: bool
    short: bool  # enough to keep on one page without leaving a large gap
    lone: bool


@dataclass
class Document:
    """Numbers headings, tables and figures as templates place them. They know it as `doc`."""

    headings: list[Heading] = field(default_factory=list)
    tables: list[PlacedTable] = field(default_factory=list)
    pictures: list[tuple[Chart, str]] = field(default_factory=list)
    figures: list[PlacedFigure] = field(default_factory=list)
    postpones: bool = False  # whether an appendix will take the exhibits that are put off
    postponed: list[Table | Figure] = field(default_factory=list)
    counters: list[int] = field(default_factory=lambda: [0, 0])

    @property
    def needs_contents(self) -> bool:
        return self.counters[0] > 2

    def heading(self, level: int, text: str) -> Heading:
        chapter, part = self.counters
        self.counters = [chapter + 1, 0] if level == 1 else [chapter, part + 1]
        number = ".".join(map(str, self.counters[:level]))
        self.headings.append(Heading(level, "s" + number.replace(".", "-"), number, text))
        return self.headings[-1]

    def built(self, exhibit: Table | Figure, fill: Callable[..., object]) -> Table | Figure:
        """For a section of a theme, whose call block fills the exhibit in."""
        fill(exhibit)
        return exhibit

    def postpone(self, exhibit: Table | Figure) -> str:
        self.postponed.append(exhibit)
        return ""

    def is_table(self, exhibit: Table | Figure) -> bool:
        return isinstance(exhibit, Table)

    def place_table(self, table: Table, continues: bool = False) -> PlacedTable:
        latest = max((own.number or 0 for own in self.tables), default=0)
        header, body = layout(table)
        held = {0, 1, len(body) - 3, len(body) - 2} - {len(body) - 1}
        placed = PlacedTable(
            table=table,
            place=len(self.tables) + 1,
            number=latest + (not continues) if table.numbered else None,
            continues=continues,
            header=header,
            rows=[BodyRow(*row, k in held, table.rows[k].mark) for k, row in enumerate(body)],
            percent_width=percent_width(table),
            folded=len(body) > MOST_UNFOLDED_ROWS if table.folded is None else table.folded,
            short=len(body) <= table.whole,
            wide=len(header) > MOST_NARROW_COLUMNS,
            forest=Forest(table) if table.marks else None,
        )
        self.tables.append(placed)
        return placed

    def _picture(self, chart: Chart, caption: str) -> Markup:
        named = [chart.title, chart.y.label, chart.x.label]
        named = named if chart.height else [layer.label for layer in chart.legend]
        named = chart.flow.texts if chart.flow else named
        self.pictures.append((chart, f"{plain_text(caption)} ({'; '.join(filter(None, named))})"))
        return Markup("<chart-%d></chart>") % (len(self.pictures) - 1)

    def place_figure(self, figure: Figure) -> PlacedFigure:
        charts, lines, used = pictures(figure), list[list[Chart]](), 1.0
        for chart in charts:
            if used + 1 / chart.columns > 1.001 and (chart.height or not lines):
                lines.append([])
                used = 0.0
            lines[-1].append(chart)
            used += 1 / chart.columns
        placed = PlacedFigure(
            figure=figure,
            number=len(self.figures) + 1,
            lines=[Markup().join(self._picture(c, figure.caption) for c in line) for line in lines],
            charts=lines,
            folded=figure.folded or len(lines) > MOST_UNFOLDED_LINES,
            short=len(lines) == 1
            or sum(chart.height / chart.columns for chart in charts) < QUARTER_OF_A_PAGE,
            lone=len(figure.charts) == 1,
        )
        self.figures.append(placed)
        return placed
