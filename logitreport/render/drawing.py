"""A chart's layout and layers, in the report's one palette."""

from functools import partial
from itertools import pairwise

import numpy as np

from logitreport.render.canvas import INK, Canvas, as_png, as_svg
from logitreport.render.charts import FONT_SIZE, Array, Axis, Chart, Layer, Series
from logitreport.render.scales import Scale, shorten, text_width, wrap

# Okabe and Ito's hues, darkened or lightened so that neighbours differ in grey too.
PALETTE = ("#0f4c81", "#e08e0b", "#008a67", "#cc79a7", "#56b4e9", "#a63c06", "#4d4d4d")
MUTED, GRID, FAINT = "#7b8794", "#e4e7eb", "#52606d"
DASHES = (
    (),
    (4.5, 1.8),
    (1.3, 1.7),
    (5, 1.5, 1.2, 1.5),
    (8, 2),
    (2.5, 2.5),
    (5, 1.4, 1.2, 1.4, 1.2, 1.4),
)
MARKER_CORNERS = (
    (10, 0, 1.0),
    (4, 45, 1.2),
    (3, 90, 1.35),
    (4, 0, 1.25),
    (3, 270, 1.35),
    (5, 90, 1.1),
)
LINE = 10.0
STRIP = 9.0
Box = tuple[float, float, float, float]


def _color(series: Series) -> str:
    return (
        PALETTE[series % len(PALETTE)]
        if isinstance(series, int)
        else {"muted": MUTED, "ink": INK}[series]
    )


def _rectangle(left: float, bottom: float, right: float, top: float) -> Array:
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)], dtype=float)


def _runs(points: Array, keep: np.ndarray) -> list[Array]:
    edges = np.flatnonzero(np.diff(np.r_[False, keep, False]))
    return [points[start:stop] for start, stop in edges.reshape(-1, 2)]


def _markers(canvas: Canvas, points: Array, layer: Layer) -> None:
    shape = layer.series % len(MARKER_CORNERS) if isinstance(layer.series, int) else 0
    corners, turn, stretch = MARKER_CORNERS[shape]
    angles = np.radians(turn + np.arange(corners) * 360 / corners)
    outline = np.column_stack([np.cos(angles), np.sin(angles)]) * (layer.size or 2.0) * stretch
    color = _color(layer.series)
    stroke, fill = (color, "white") if layer.hollow else (None, color)
    canvas.path([point + outline for point in points], stroke, 0.8, fill=fill)


def _bars(canvas: Canvas, shapes: list[Array], layer: Layer) -> None:
    color = _color(layer.series)
    alpha = 0.15 if layer.hollow else 0.4 if layer.series == "muted" else 0.85
    canvas.path(shapes, color if layer.hollow else None, 0.8, fill=color, alpha=alpha)


def _heat_colors(shares: Array) -> np.ndarray:
    from matplotlib import colormaps

    return np.asarray(colormaps["cividis_r"](np.ma.masked_invalid(shares), bytes=True))


def _legend_lines(chart: Chart) -> list[list[tuple[Layer, str, float]]]:
    lines: list[list[tuple[Layer, str, float]]] = []
    used = np.inf
    for layer in chart.legend:
        label = shorten(layer.label, chart.width - (190 if layer.kind == "heat" else 40))
        width = text_width(label) + (170 if layer.kind == "heat" else 31)
        if used + width > chart.width:
            lines.append([])
            used = 0
        lines[-1].append((layer, label, width))
        used += width
    return lines


def _heat_key(canvas: Canvas, layer: Layer, x: float, y: float) -> None:
    low, high = np.asarray(layer.size).tolist()
    scale = Scale(Axis(style="percent" if layer.hollow else "number"), low, high, x, x + 150)
    canvas.image(_heat_colors(np.linspace(0, 1, 128)[None]), x, y, 150, 6)
    for value, label in scale.ticks(150, across=True):
        canvas.text(float(scale.place(np.array(value))), y - 8.5, label, 0.5, FAINT)


def _legend_height(chart: Chart) -> float:
    key = 9 * any(layer.kind == "heat" for layer in chart.legend)
    return (LINE + 1) * len(_legend_lines(chart)) + key + 3 * bool(chart.legend)


def _draw_legend(canvas: Canvas, chart: Chart) -> None:
    y = _legend_height(chart) - LINE
    for line in _legend_lines(chart):
        x = (chart.width - sum(width for *_, width in line)) / 2 + 5
        for layer, label, width in line:
            color, middle = _color(layer.series), y + 2.6
            if layer.kind == "line":
                sample = np.array([(x, middle), (x + 17, middle)])
                canvas.path([sample], color, 1.3, DASHES[layer.dash % len(DASHES)])
            elif layer.kind in ("points", "cloud"):
                dot = (
                    layer
                    if layer.kind == "points"
                    else Layer("points", layer.x, layer.y, layer.series)
                )
                _markers(canvas, np.array([(x + 12, middle)]), dot)
            elif layer.kind == "heat":
                _heat_key(canvas, layer, x + width - 160, y)
            else:
                _bars(canvas, [_rectangle(x + 7, y - 0.5, x + 17, y + 6)], layer)
            canvas.text(x + 21 * (layer.kind != "heat"), y, label)
            x += width
        y -= LINE + 1


class _Plot:
    """One chart's frame. A flipped chart has its x running down the side."""

    def __init__(self, canvas: Canvas, chart: Chart) -> None:
        self.canvas, self.chart, self.notes = canvas, chart, list[Box]()
        drawn = [layer for layer in chart.layers if layer.kind != "note"]
        xs = [
            layer.x + side * np.asarray(layer.size) / 2 if layer.kind == "bars" else layer.x
            for layer in drawn
            for side in (-1, 1)
        ]
        ys = [layer.y for layer in drawn if layer.kind != "strip"]
        ys += [layer.second for layer in drawn if layer.second is not None and layer.kind != "heat"]
        self.x, self.y = (
            Scale.of(axis, np.concatenate([[], *values]))
            for axis, values in ((chart.x, xs), (chart.y, ys))
        )
        self.margin = STRIP * any(layer.kind == "strip" for layer in drawn)
        self._frame()

    def _frame(self) -> None:
        canvas, chart = self.canvas, self.chart
        across, side = (self.y, self.x) if chart.flipped else (self.x, self.y)
        floor, right = _legend_height(chart) + 4, chart.width - 10
        title = wrap(
            chart.title or side.axis.label * chart.flipped, chart.width - 8, FONT_SIZE + 0.7
        )
        lines = max(len(title), len(wrap(chart.longest_title, chart.width - 8, FONT_SIZE + 0.7)))
        below = wrap(across.axis.label, chart.width - 34)
        bottom = floor + LINE * len(below) + 12 + self.margin
        top = chart.height + floor - 10 - LINE * lines - self.margin - 2 * bool(lines)
        beside = [] if chart.flipped else wrap(side.axis.label, top - bottom + 22)
        side_ticks = [
            (v, shorten(t, 0.55 * chart.width)) for v, t in side.ticks(top - bottom, False)
        ]
        widest = max((text_width(text) for _, text in side_ticks), default=0)
        left = LINE * len(beside) + max(widest, 15) + 7
        across.start, across.end = left, right
        side.start, side.end = (top, bottom) if chart.flipped else (bottom, top)

        for line, text in enumerate(title):
            x = min(left, max(chart.width - 6 - 1.03 * text_width(text, FONT_SIZE + 0.7), 1))
            canvas.text(
                x,
                chart.height + floor - 14 - LINE * (line + lines - len(title)),
                text,
                size=FONT_SIZE + 0.7,
                bold=True,
            )
        for line, text in enumerate(below):
            x = min((left + right) / 2, chart.width - text_width(text) / 2 - 2)
            canvas.text(x, bottom - self.margin - 21 - LINE * line, text, 0.5)
        for line, text in enumerate(beside):
            canvas.text(8 + LINE * line, (bottom + top) / 2, text, 0.5, upright=True)
        grid = []
        for value, text in across.ticks(right - left, True):
            x = float(across.place(np.array(value)))
            inset = min(x, chart.width - text_width(text) / 2 - 1)
            canvas.text(inset, bottom - self.margin - 10, text, 0.5, FAINT)
            grid += [np.array([(x, bottom), (x, top)])] * (across.axis.names is None)
        for value, text in side_ticks:
            y = float(side.place(np.array(value)))
            canvas.text(left - 4, y - 2.6, text, 1, FAINT if side.axis.names is None else INK)
            grid += [np.array([(left, y), (right, y)])] * (
                side.axis.names is None or len(side_ticks) > 8
            )
        canvas.path(grid, GRID, 0.5)
        canvas.path([np.array([(left, top), (left, bottom), (right, bottom)])], MUTED, 0.5)
        self.low, self.high = np.array([left, bottom]), np.array([right, top])

    def place(self, x: Array, y: Array) -> Array:
        pair = (self.x.place(x), self.y.place(y))
        return np.column_stack(pair[::-1] if self.chart.flipped else pair)

    def inside(self, points: Array) -> np.ndarray:
        return np.asarray(((points >= self.low - 0.1) & (points <= self.high + 0.1)).all(axis=1))

    def _spans(self, layer: Layer, shift: float = 0.0) -> tuple[Array, Array]:
        """Both ends of each band, range or bar that has a place on the x axis, cut to the frame."""
        assert layer.second is not None
        shown = (layer.x >= self.x.low) & (layer.x <= self.x.high) | (self.x.axis.style == "log")
        shown &= ~np.isnan(layer.y + layer.second)
        first, second = (
            self.place(layer.x - shift, layer.y),
            self.place(layer.x + shift, layer.second),
        )
        return first[shown].clip(self.low, self.high), second[shown].clip(self.low, self.high)

    def line(self, layer: Layer) -> None:
        points = self.place(layer.x, layer.y)
        inside = self.inside(points)
        for near, far in (
            (*pairwise(range(len(points))), *pairwise(range(len(points))[::-1]))
            if not inside.all()
            else ()
        ):
            if (
                inside[near] and not inside[far] and np.isfinite(points[far]).all()
            ):  # stop at the frame
                step = points[far] - points[near]
                reach = (points[far].clip(self.low, self.high) - points[near])[step != 0] / step[
                    step != 0
                ]
                points[far] = points[near] + step * reach.min()
        weight = 0.8 if layer.series in ("muted", "ink") else 1.3
        dashes = DASHES[layer.dash % len(DASHES)]
        self.canvas.path(_runs(points, self.inside(points)), _color(layer.series), weight, dashes)

    def band(self, layer: Layer) -> None:
        low, high = self._spans(layer)
        self.canvas.path([np.vstack([low, high[::-1]])], fill=_color(layer.series), alpha=0.17)

    def ranges(self, layer: Layer) -> None:
        segments = list(np.stack(self._spans(layer), axis=1))
        self.canvas.path(segments, _color(layer.series), float(layer.size))

    def bars(self, layer: Layer) -> None:
        corners = zip(*self._spans(layer, float(layer.size) / 2), strict=True)
        _bars(self.canvas, [_rectangle(*first, *second) for first, second in corners], layer)

    def points(self, layer: Layer) -> None:
        points = self.place(layer.x, layer.y)
        _markers(self.canvas, points[self.inside(points)], layer)

    def cloud(self, layer: Layer) -> None:
        points = self.place(layer.x, layer.y)
        inside = self.inside(points)
        dot = 1.0 if len(points) > 250 else 1.4
        radii = np.maximum((np.broadcast_to(layer.size, len(points)) * 14).round() / 2, dot)
        alpha = 0.35 if len(points) > 250 else 0.55
        alpha *= 0.6 if np.any(layer.size) else 1  # bubbles overlap more
        self.canvas.cloud(points[inside], radii[inside], _color(layer.series), alpha)

    def strip(self, layer: Layer) -> None:
        x = self.x.place(layer.x)
        x = x[(x >= self.low[0]) & (x <= self.high[0])]
        middle = self.high[1] + STRIP / 2 if layer.y[:1].any() else self.low[1] - STRIP / 2
        jitter = np.random.default_rng(0).uniform(-2.6, 2.6, len(x))
        self.canvas.cloud(np.column_stack([x, middle + jitter]), np.full(len(x), 0.75), FAINT, 0.35)

    def heat(self, layer: Layer) -> None:
        assert layer.second is not None
        low, high = np.asarray(layer.size).tolist()
        colors = _heat_colors((layer.second - low) / ((high - low) or 1))
        colors = colors.swapaxes(0, 1)[::-1] if self.chart.flipped else colors
        blocks = colors.repeat(-(-120 // colors.shape[0]), 0).repeat(-(-120 // colors.shape[1]), 1)
        self.canvas.image(blocks, *self.low, *(self.high - self.low))

    def rule(self, layer: Layer) -> None:
        point = self.place(layer.x, layer.y)[0]
        ends = np.where(np.isnan(point), [self.low, self.high], point)
        if self.inside(ends).all():
            self.canvas.path([ends], FAINT, 0.6, DASHES[5])

    def note(self, layer: Layer) -> None:
        (x, y), text = (
            self.place(layer.x, layer.y)[0],
            shorten(layer.label, self.chart.width / 3, 7),
        )
        width = text_width(text, 7)
        for left, bottom in (
            (x + 4, y + 2),
            (x - 4 - width, y + 2),
            (x + 4, y - 8),
            (x - 4 - width, y - 8),
        ):
            box = (left, bottom - 1, left + width + 1, bottom + 6.5)
            clear = all(
                box[0] > b[2] or box[2] < b[0] or box[1] > b[3] or box[3] < b[1] for b in self.notes
            )
            if clear and left > self.low[0] and box[2] < self.chart.width and bottom > self.low[1]:
                self.notes.append(box)
                self.canvas.text(left, bottom, text, size=7)
                return


def _draw(chart: Chart, canvas: Canvas) -> None:
    if chart.height:
        plot = _Plot(canvas, chart)
        for layer in chart.layers:
            getattr(plot, layer.kind)(layer)
    _draw_legend(canvas, chart)


def picture_size(chart: Chart) -> tuple[float, float]:
    return round(chart.width, 2), chart.height + _legend_height(chart)


def draw_svg(chart: Chart) -> str:
    with np.errstate(all="ignore"):
        return as_svg(partial(_draw, chart), *picture_size(chart))


def draw_png(chart: Chart) -> bytes:
    with np.errstate(all="ignore"):
        return as_png(partial(_draw, chart), *picture_size(chart))
