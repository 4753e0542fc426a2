"""A chart's layers, drawn inside its frame."""

from functools import partial

import numpy as np

from logitreport.document.charts import Array, Chart, Layer
from logitreport.render.charts import marks
from logitreport.render.charts.canvas import INK, Canvas, as_svg
from logitreport.render.charts.flow import draw_flow, flow_height
from logitreport.render.charts.frame import STRIP, Frame
from logitreport.render.charts.legend import draw_legend, legend_height
from logitreport.render.charts.rulers import draw_rulers, rulers_height
from logitreport.render.charts.scales import shorten, text_width

NOTE_SIZE = 7.0
LARGEST_BUBBLE = 7.0


class _Painter:
    """A method for each kind of layer."""

    def __init__(self, canvas: Canvas, frame: Frame) -> None:
        self.canvas, self.frame = canvas, frame
        self._noted: list[Array] = []

    def _spans(self, layer: Layer, reach: float = 0.0) -> tuple[Array, Array]:
        """Both ends of each band, range or bar that has a place on the x axis, cut to the frame."""
        frame = self.frame
        assert layer.second is not None
        along = frame.x.linear(layer.x)
        shown = (along >= frame.x.low) & (along <= frame.x.high) & ~np.isnan(layer.y + layer.second)
        first = frame.place(layer.x - reach, layer.y)[shown]
        second = frame.place(layer.x + reach, layer.second)[shown]
        return first.clip(frame.low, frame.high), second.clip(frame.low, frame.high)

    def _stop_at_frame(self, inner: Array, outer: Array) -> Array:
        if not np.isfinite(outer).all():
            return inner
        step, allowed = outer - inner, outer.clip(self.frame.low, self.frame.high) - inner
        return np.asarray(inner + step * np.nanmin(allowed / step))

    def line(self, layer: Layer) -> None:
        points = self.frame.place(layer.x, layer.y)
        edges = np.flatnonzero(np.diff(np.r_[False, self.frame.inside(points), False]))
        pieces = []
        for start, stop in edges.reshape(-1, 2):
            piece = points[max(start - 1, 0) : stop + 1].copy()
            if start > 0:
                piece[0] = self._stop_at_frame(piece[1], piece[0])
            if stop < len(points):
                piece[-1] = self._stop_at_frame(piece[-2], piece[-1])
            pieces.append(piece)
        marks.draw_lines(self.canvas, pieces, layer)

    def band(self, layer: Layer) -> None:
        low, high = self._spans(layer)
        outline = np.vstack([low, high[::-1]])
        self.canvas.path([outline], fill=marks.color_of(layer.series), alpha=0.17)

    def ranges(self, layer: Layer) -> None:
        segments = list(np.stack(self._spans(layer), axis=1))
        self.canvas.path(segments, marks.color_of(layer.series), layer.size)

    def bars(self, layer: Layer) -> None:
        corners = zip(*self._spans(layer, layer.size / 2), strict=True)
        marks.draw_bars(self.canvas, [marks.rectangle(*a, *b) for a, b in corners], layer)

    def points(self, layer: Layer) -> None:
        points = self.frame.place(layer.x, layer.y)
        marks.draw_markers(self.canvas, points[self.frame.inside(points)], layer)

    def cloud(self, layer: Layer) -> None:
        points = self.frame.place(layer.x, layer.y)
        dot, alpha = (1.0, 0.35) if len(points) > 250 else (1.4, 0.55)
        radii = np.full(len(points), dot)
        if layer.values is not None:  # bubbles, in few enough sizes to draw each size at once
            shares = np.nan_to_num(layer.values / np.nanmax(layer.values))
            radii = np.maximum((2 * LARGEST_BUBBLE * np.sqrt(shares)).round() / 2, dot)
            alpha *= 0.6
        inside = self.frame.inside(points)
        self.canvas.cloud(points[inside], radii[inside], marks.color_of(layer.series), alpha)

    def strip(self, layer: Layer) -> None:
        (left, bottom), (right, top) = self.frame.low, self.frame.high
        x = self.frame.x.place(layer.x)
        x = x[(x >= left) & (x <= right)]
        middle = top + STRIP / 2 if layer.y[:1].any() else bottom - STRIP / 2
        y = middle + np.random.default_rng(0).uniform(-2.6, 2.6, len(x))
        self.canvas.cloud(np.column_stack([x, y]), np.full(len(x), 0.75), marks.FAINT, 0.35)

    def heat(self, layer: Layer) -> None:
        frame = self.frame
        assert layer.values is not None and layer.scale is not None
        low, high = np.array(layer.scale.limits, dtype=float)
        shown = (layer.x >= frame.x.low) & (layer.x <= frame.x.high)
        colors = marks.heat_colors(
            (layer.values[:, shown] - low) / ((high - low) or 1), layer.hollow
        )
        colors = colors.swapaxes(0, 1)[::-1] if frame.chart.flipped else colors
        # Enlarged, so that viewers don't blur one category into the next.
        blocks = colors.repeat(120 // len(colors) + 1, 0).repeat(120 // colors.shape[1] + 1, 1)
        self.canvas.image(blocks, *frame.low, *(frame.high - frame.low))
        for y, line, values in zip(layer.y, layer.texts, layer.values, strict=False):
            points = frame.place(layer.x, np.full(len(line), y))
            for (across, up), text, value in zip(points, line, values, strict=True):
                ink = "#ffffff" if value > (low + high) / 2 else INK
                self.canvas.text(across, up - NOTE_SIZE / 3, text, 0.5, ink, NOTE_SIZE)

    def rule(self, layer: Layer) -> None:
        point = self.frame.place(layer.x, layer.y)[0]
        ends = np.where(np.isnan(point), [self.frame.low, self.frame.high], point)
        if self.frame.inside(ends).all():
            self.canvas.path([ends], marks.FAINT, 0.6, (2.5, 2.5))

    def note(self, layer: Layer) -> None:
        frame = self.frame
        text = shorten(layer.label, frame.chart.width / 3, NOTE_SIZE)
        size = np.array([text_width(text, NOTE_SIZE) + 1, NOTE_SIZE + 0.5])
        point = frame.place(layer.x, layer.y)[0]
        for shift in ((5, 2), (-4 - size[0], 2), (5, -9), (-4 - size[0], -9)):
            box = point + shift + np.array([(0, 0), size])
            clear = all(
                (box[0] > other[1]).any() or (box[1] < other[0]).any() for other in self._noted
            )
            if clear and (box[0] > frame.low).all() and box[1, 0] < frame.chart.width:
                self._noted.append(box)
                self.canvas.text(box[0, 0], box[0, 1] + 1, text, size=NOTE_SIZE)
                return


def draw_chart(chart: Chart, canvas: Canvas) -> None:
    with np.errstate(all="ignore"):
        if chart.flow is not None:
            draw_flow(chart.flow, canvas)
        elif chart.rulers is not None:
            draw_rulers(chart.rulers, canvas)
        elif chart.height:
            painter = _Painter(canvas, Frame(chart))
            painter.frame.draw(canvas)
            for layer in chart.layers:
                getattr(painter, layer.kind)(layer)
        draw_legend(canvas, chart)


def picture_size(chart: Chart) -> tuple[float, float]:
    height = chart.height if chart.flow is None else flow_height(chart.flow)
    height = height if chart.rulers is None else rulers_height(chart.rulers)
    return round(chart.width, 2), height + legend_height(chart)


def draw_svg(chart: Chart) -> str:
    return as_svg(partial(draw_chart, chart), *picture_size(chart))
