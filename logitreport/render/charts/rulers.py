"""A nomogram: names down the left, and a ruler beside each."""

from typing import NamedTuple

import numpy as np

from logitreport.document.charts import PAGE_WIDTH
from logitreport.document.rulers import Ruler, Rulers
from logitreport.render.charts.canvas import INK, Canvas
from logitreport.render.charts.marks import FAINT, GRID, LINE_HEIGHT, color_of
from logitreport.render.charts.ruler_labels import LABEL_SIZE, Label, Marking, mark
from logitreport.render.charts.scales import text_width, wrap

WIDEST_NAME, OVERHANG = 118.0, 16.0  # points
TICK, BARE_TICK, LEADER = 3.0, 1.8, 6.0
ROW_GAP, TOTALS_GAP = 7.0, 12.0
BOLD_WIDTH = 1.05
END = PAGE_WIDTH - OVERHANG


def _is_moved(label: Label) -> bool:
    return abs(label.centre - label.tick) > 1.5


def _clearance(labels: list[Label]) -> float:
    """Between the line and its labels. One that was moved needs room for a leader."""
    return TICK + 1 + LEADER * any(map(_is_moved, labels))


class Row(NamedTuple):
    ruler: Ruler
    marking: Marking
    names: list[str]
    details: list[str]
    is_scale: bool
    level: float  # of its line, down from the top
    bottom: float


def _start(rulers: Rulers) -> float:
    texts = [text for own in (*rulers.points, *rulers.totals) for text in (own.name, own.detail)]
    return min(BOLD_WIDTH * max(map(text_width, texts)), WIDEST_NAME) + OVERHANG + 2


def rows_of(rulers: Rulers) -> list[Row]:
    rows, top, start = [], 2.0, _start(rulers)
    for ruler in (*rulers.points, *rulers.totals):
        is_scale = ruler is rulers.points[0] or ruler is rulers.totals[0]
        top += TOTALS_GAP * (ruler is rulers.totals[0])
        marking = mark(ruler, start, END, OVERHANG)
        names = wrap(ruler.name, WIDEST_NAME / BOLD_WIDTH)
        details = wrap(ruler.detail, WIDEST_NAME, LABEL_SIZE)
        half = LINE_HEIGHT * (len(names) + len(details)) / 2
        level = top + max(_clearance(marking.above) + LABEL_SIZE, half)
        under = _clearance(marking.below) + LABEL_SIZE if marking.below else 0
        bottom = level + max(under, half)
        rows.append(Row(ruler, marking, names, details, is_scale, level, bottom))
        top = bottom + ROW_GAP
    return rows


def rulers_height(rulers: Rulers) -> float:
    return round(rows_of(rulers)[-1].bottom + 2, 2)


def _draw_row(canvas: Canvas, row: Row, start: float) -> None:
    """The canvas's origin is level with the ruler."""
    baseline = LINE_HEIGHT * ((len(row.names) + len(row.details)) / 2 - 0.75)
    for index, text in enumerate(row.names):
        canvas.text(1, baseline - LINE_HEIGHT * index, text, bold=row.is_scale)
    for index, text in enumerate(row.details, len(row.names)):
        canvas.text(1, baseline - LINE_HEIGHT * index, text, color=FAINT, size=LABEL_SIZE)
    places = [start + tick.place * (END - start) for tick in row.ruler.ticks]
    strokes = [[(min(places), 0.0), (max(places), 0.0)]]
    strokes += [[(x, 0), (x, BARE_TICK)] for x in row.marking.bare]
    leaders = []
    for labels, side in ((row.marking.above, 1), (row.marking.below, -1)):
        edge = side * _clearance(labels)
        for label in labels:
            strokes.append([(label.tick, 0), (label.tick, side * TICK)])
            if any(map(_is_moved, labels)):
                leaders.append([(label.tick, side * TICK), (label.centre, edge - side / 2)])
            baseline = edge + 1 if side > 0 else edge - 0.8 * LABEL_SIZE
            canvas.text(label.centre, baseline, label.text, 0.5, size=LABEL_SIZE)
    canvas.path(list(map(np.array, leaders)), FAINT, 0.4)
    canvas.path(list(map(np.array, strokes)), INK if row.is_scale else color_of(0), 0.7)


def draw_rulers(rulers: Rulers, canvas: Canvas) -> None:
    rows, start = rows_of(rulers), _start(rulers)
    height, split = rows[-1].bottom + 2, len(rulers.points)
    for scale, *_, last in (rows[:split], rows[split:]):
        ends = height - scale.level, height - last.level
        guides = [np.array([(label.tick, y) for y in ends]) for label in scale.marking.above]
        canvas.path(guides, GRID, 0.4)
    for row in rows:
        _draw_row(canvas.at(0, height - row.level), row, start)
