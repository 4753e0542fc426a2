"""A flow diagram: stages down the middle, those who leave to the right, and arms at the foot."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from logitreport.document.charts import PAGE_WIDTH, Flow
from logitreport.render.charts.canvas import INK, Canvas
from logitreport.render.charts.marks import LINE_HEIGHT, color_of, rectangle
from logitreport.render.charts.scales import wrap

PADDING, GAP, ARROW = 5.0, 9.0, 4.0  # points
STAGE_WIDTH, LEAVING_WIDTH, BRANCH = 190.0, 205.0, 28.0
MIDDLE = PAGE_WIDTH / 2

Point = tuple[float, float]  # measured down from the top


class _Box(NamedTuple):
    left: float
    top: float
    width: float
    lines: list[tuple[str, bool]]  # and whether each is bold
    centred: bool

    @classmethod
    def of(cls, left: float, top: float, width: float, texts: list[str], centred: bool) -> "_Box":
        room = (width - 2 * PADDING) / 1.05  # bold is wider
        lines = [(line, not k) for k, text in enumerate(texts) for line in wrap(text, room)]
        return cls(left, top, width, lines, centred)

    @property
    def bottom(self) -> float:
        return self.top + LINE_HEIGHT * len(self.lines) + 2 * PADDING


def _arms(arms: list[list[str]], top: float) -> Iterator[_Box | list[Point]]:
    width = min((PAGE_WIDTH - 2 + GAP) / len(arms) - GAP, STAGE_WIDTH)
    for index, texts in enumerate(arms):
        centre = MIDDLE + (index - (len(arms) - 1) / 2) * (width + GAP)
        yield _Box.of(centre - width / 2, top + 3 * GAP, width, texts, True)
        yield [(MIDDLE, top), (MIDDLE, top + GAP), (centre, top + GAP), (centre, top + 3 * GAP)]


def _shapes(flow: Flow) -> Iterator[_Box | list[Point]]:
    """Boxes, and the paths of arrows."""
    top = 2.0
    for stage in flow.stages:
        yield (box := _Box.of(MIDDLE - STAGE_WIDTH / 2, top, STAGE_WIDTH, stage.lines, True))
        top = box.bottom
        if stage.leaving:
            yield (side := _Box.of(MIDDLE + BRANCH, top + GAP, LEAVING_WIDTH, stage.leaving, False))
            level = (side.top + side.bottom) / 2
            yield [(MIDDLE, level), (side.left, level)]
            yield [(MIDDLE, top), (MIDDLE, top := side.bottom + GAP)]
    if flow.arms:
        yield from _arms(flow.arms, top)


def flow_height(flow: Flow) -> float:
    return max(shape.bottom for shape in _shapes(flow) if isinstance(shape, _Box)) + 2


def _draw_box(canvas: Canvas, box: _Box, height: float) -> None:
    outline = rectangle(box.left, height - box.top, box.left + box.width, height - box.bottom)
    canvas.path([outline], color_of(0), 0.8, fill=color_of(0), alpha=0.07 * box.centred)
    x = box.left + (box.width / 2 if box.centred else PADDING)
    for index, (text, bold) in enumerate(box.lines):
        baseline = box.top + PADDING + LINE_HEIGHT * (index + 0.78)
        canvas.text(x, height - baseline, text, 0.5 * box.centred, bold=bold)


def _draw_arrow(canvas: Canvas, path: list[Point], height: float) -> None:
    points = np.array([(x, height - y) for x, y in path])
    back = np.sign(points[-2] - points[-1]) * ARROW
    canvas.path([points], INK, 0.7)
    canvas.path([points[-1] + [0 * back, back + back[::-1] / 2, back - back[::-1] / 2]], fill=INK)


def draw_flow(flow: Flow, canvas: Canvas) -> None:
    height = flow_height(flow)
    for shape in _shapes(flow):
        if isinstance(shape, _Box):
            _draw_box(canvas, shape, height)
        else:
            _draw_arrow(canvas, shape, height)
