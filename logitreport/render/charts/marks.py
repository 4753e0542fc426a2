"""The report's one palette, and the marks that charts and legends share."""

import numpy as np
from numpy.typing import NDArray

from logitreport.document.charts import Array, Layer, Series
from logitreport.render.charts.canvas import INK, Canvas

# Okabe and Ito's hues, darkened or lightened so that neighbours differ in grey too.
PALETTE = ("#0f4c81", "#e08e0b", "#008a67", "#cc79a7", "#56b4e9", "#a63c06", "#4d4d4d")
MUTED, GRID, FAINT = "#7b8794", "#e4e7eb", "#52606d"
DASHES = (
    (), (4.5, 1.8), (1.3, 1.7), (5, 1.5, 1.2, 1.5), (8, 2), (2.5, 2.5), (5, 1, 1, 1, 1, 1),
)  # fmt: skip
# Regular polygons: corners, rotation in degrees, and a stretch that evens out their areas.
MARKERS = ((10, 0, 1.0), (4, 45, 1.2), (3, 90, 1.35), (4, 0, 1.25), (3, 270, 1.35), (5, 90, 1.1))
LINE_HEIGHT = 10.0


def color_of(series: Series) -> str:
    if isinstance(series, int):
        return PALETTE[series % len(PALETTE)]
    return MUTED if series == "muted" else INK


def rectangle(left: float, bottom: float, right: float, top: float) -> Array:
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)], dtype=float)


def draw_lines(canvas: Canvas, pieces: list[Array], layer: Layer) -> None:
    weight = 1.3 if isinstance(layer.series, int) else 0.8
    canvas.path(pieces, color_of(layer.series), weight, DASHES[layer.dash % len(DASHES)])


def draw_markers(canvas: Canvas, points: Array, layer: Layer) -> None:
    own = isinstance(layer.series, int) and layer.kind == "points"
    corners, turn, stretch = MARKERS[int(layer.series) % len(MARKERS) if own else 0]
    angles = np.radians(turn + np.arange(corners) * 360 / corners)
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) * (layer.size or 2.0) * stretch
    color = color_of(layer.series)
    stroke, fill = (color, "white") if layer.hollow else (None, color)
    canvas.path([point + outline for point in points], stroke, 0.8, fill=fill)


def draw_bars(canvas: Canvas, shapes: list[Array], layer: Layer) -> None:
    color = color_of(layer.series)
    alpha = 0.15 if layer.hollow else 0.4 if layer.series == "muted" else 0.85
    canvas.path(shapes, color if layer.hollow else None, 0.8, fill=color, alpha=alpha)


def heat_colors(shares: Array, from_white: bool) -> NDArray[np.uint8]:
    from matplotlib import colormaps

    scheme = colormaps["Blues" if from_white else "cividis_r"]
    return np.asarray(scheme(np.ma.masked_invalid(shares), bytes=True))
