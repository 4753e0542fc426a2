"""A chart's legend, in centred lines along its bottom edge."""

from typing import NamedTuple

import numpy as np

from logitreport.document.charts import Axis, Chart, Layer
from logitreport.render.charts import marks
from logitreport.render.charts.canvas import Canvas
from logitreport.render.charts.scales import Scale, shorten, text_width

LINE = marks.LINE_HEIGHT + 1
COLOR_BAR = 150


class _Entry(NamedTuple):
    layer: Layer
    label: str
    width: float


def _lines(chart: Chart) -> list[list[_Entry]]:
    lines: list[list[_Entry]] = []
    used = np.inf
    for layer in chart.legend:
        sample = COLOR_BAR + 20 if layer.scale else 31
        label = shorten(layer.label, chart.width - sample - 10)
        width = text_width(label) + sample
        if used + width > chart.width:
            lines.append([])
            used = 0
        lines[-1].append(_Entry(layer, label, width))
        used += width
    return lines


def legend_height(chart: Chart) -> float:
    ticks = 9 * any(layer.scale for layer in chart.legend)
    return LINE * len(_lines(chart)) + ticks + 3 * bool(chart.legend)


def _color_bar(canvas: Canvas, axis: Axis, from_white: bool, x: float, y: float) -> None:
    scale = Scale.of(axis, np.empty(0))
    scale.start, scale.end = x, x + COLOR_BAR
    canvas.image(marks.heat_colors(np.linspace(0, 1, 128)[None], from_white), x, y, COLOR_BAR, 6)
    for value, label in scale.ticks(COLOR_BAR, across=True):
        canvas.text(scale.at(value), y - 8.5, label, 0.5, marks.FAINT)


def _draw_entry(canvas: Canvas, entry: _Entry, x: float, y: float) -> None:
    layer, middle = entry.layer, y + 2.6
    if layer.scale is not None:
        _color_bar(canvas, layer.scale, layer.hollow, x + entry.width - COLOR_BAR - 10, y)
    elif layer.kind == "line":
        marks.draw_lines(canvas, [np.array([(x, middle), (x + 17, middle)])], layer)
    elif layer.kind in ("points", "cloud"):
        marks.draw_markers(canvas, np.array([(x + 12, middle)]), layer)
    else:
        marks.draw_bars(canvas, [marks.rectangle(x + 7, y - 0.5, x + 17, y + 6)], layer)
    canvas.text(x if layer.scale else x + 21, y, entry.label)


def draw_legend(canvas: Canvas, chart: Chart) -> None:
    y = legend_height(chart) - marks.LINE_HEIGHT
    for line in _lines(chart):
        x = (chart.width - sum(entry.width for entry in line)) / 2 + 5
        for entry in line:
            _draw_entry(canvas, entry, x, y)
            x += entry.width
        y -= LINE
