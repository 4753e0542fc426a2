"""Charts as layers of data. `render.charts` turns one into a picture."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from logitreport.document.language import plain_text
from logitreport.document.numbers import is_known
from logitreport.document.rulers import Rulers

Array = NDArray[np.float64]
Numbers = Sequence[float | None] | NDArray[Any]
Series = int | Literal["muted", "ink"]
Style = Literal["number", "percent", "log", "whole", "periods"]
Limits = tuple[float | None, float | None]

PAGE_WIDTH = 482  # points
HEIGHTS = {1: 160, 2: 150, 3: 120, 4: 98}


@dataclass
class Axis:
    """`names` makes it an axis of categories, at 0, 1, 2 and so on."""

    label: str = ""
    limits: Limits = (None, None)
    names: list[str] | None = None
    style: Style = "number"


@dataclass(frozen=True)
class Layer:
    kind: Literal[
        "line", "band", "points", "cloud", "strip", "ranges", "bars", "heat", "rule", "note"
    ]
    x: Array
    y: Array
    series: Series = 0
    second: Array | None = None  # the other edge of a band, range or bar
    values: Array | None = None  # bubbles' areas, or a heat map's grid
    scale: Axis | None = None  # of a heat map's colours
    size: float = 0.0
    dash: int = 0
    hollow: bool = False
    label: str = ""
    texts: Sequence[Sequence[str]] = ()  # in a heat map's cells


def grid_columns(count: int) -> int:
    """How many charts go on a line when there are this many."""
    return 2 if count in (1, 2) else 4 if count in (4, 7, 8) or count > 9 else 3


def _names(names: Sequence[str] | None) -> list[str] | None:
    return [plain_text(name) for name in names] if names else None


def _array(values: Numbers | Sequence[Numbers] | float | None) -> Array:
    array = np.atleast_1d(np.array(values, dtype=float))
    array[np.isinf(array)] = np.nan
    return array


def _limits(limits: Limits) -> Limits:
    low, high = (end if is_known(end) else None for end in limits)
    return low, high


@dataclass(frozen=True)
class Stage:
    """A box of a flow diagram, and the box of those who leave on the way to the next."""

    lines: list[str]
    leaving: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Flow:
    stages: list[Stage]
    arms: list[list[str]]  # the boxes into which the last stage divides

    @property
    def texts(self) -> list[str]:
        boxes = [
            *(own for stage in self.stages for own in (stage.lines, stage.leaving)),
            *self.arms,
        ]
        return [", ".join(box) for box in boxes if box]


@dataclass
class Chart:
    x: Axis
    y: Axis
    title: str
    columns: int
    height: float
    longest_title: str = ""  # in its figure, so that frames line up
    flipped: bool = False  # categories run down the side
    layers: list[Layer] = field(default_factory=list)
    legend: list[Layer] = field(default_factory=list)
    flow: Flow | None = None  # drawn in place of axes and layers
    rulers: Rulers | None = None  # likewise

    @property
    def width(self) -> float:
        return PAGE_WIDTH / self.columns

    def _add(self, kind: Any, x: Any, y: Any, series: Series, label: str = "", **rest: Any) -> None:
        across, up = np.broadcast_arrays(_array(x), _array(y))
        self.layers.append(Layer(kind, across, up, series, label=plain_text(label), **rest))

    def line(
        self, x: Numbers, y: Numbers, series: Series = 0, label: str = "", dash: int | None = None
    ) -> None:
        """Each series has its own dashes too, so that lines differ in grey print."""
        own = series if isinstance(series, int) else 0
        self._add("line", x, y, series, label, dash=own if dash is None else dash)

    def band(
        self, x: Numbers, low: Numbers, high: Numbers, series: Series = 0, label: str = ""
    ) -> None:
        self._add("band", x, low, series, label, second=_array(high))

    def points(
        self,
        x: Numbers,
        y: Numbers,
        series: Series = 0,
        label: str = "",
        hollow: bool = False,
        shift: float = 0.0,
        size: float = 2.2,
    ) -> None:
        self._add("points", _array(x) + shift, y, series, label, hollow=hollow, size=size)

    def ranges(
        self,
        x: Numbers,
        low: Numbers,
        high: Numbers,
        series: Series = 0,
        shift: float = 0.0,
        weight: float = 0.9,
    ) -> None:
        self._add("ranges", _array(x) + shift, low, series, second=_array(high), size=weight)

    def bars(
        self,
        x: Numbers,
        y: Numbers,
        series: Series = 0,
        label: str = "",
        width: float = 0.8,
        shift: float = 0.0,
        base: Numbers | float = 0.0,
        hollow: bool = False,
    ) -> None:
        bottom = np.broadcast_to(_array(base), len(x))
        self._add(
            "bars", _array(x) + shift, y, series, label, second=bottom, size=width, hollow=hollow
        )

    def histogram(
        self,
        edges: Numbers,
        heights: Numbers,
        series: Series = 0,
        label: str = "",
        outline: bool = False,
        scale: float = 1.0,
    ) -> None:
        x, y = np.repeat(_array(edges), 2), np.r_[0, np.repeat(_array(heights) * scale, 2), 0]
        if outline:
            self._add("line", x, y, series, label)
        else:
            self._add(
                "bars",
                (x[1:-1:2] + x[2::2]) / 2,
                y[1:-1:2],
                series,
                label,
                second=np.zeros(len(heights)),
                size=float(x[2] - x[1]),
            )

    def cloud(
        self,
        x: Numbers,
        y: Numbers,
        series: Series = "muted",
        label: str = "",
        area: Numbers | None = None,
        jitter: float = 0.0,
    ) -> None:
        """Many points, drawn as one image. With `area`, they are bubbles."""
        across = _array(x) + jitter * np.random.default_rng(0).uniform(-1, 1, len(x))
        self._add("cloud", across, y, series, label, values=None if area is None else _array(area))

    def outcomes(self, non_events: Numbers, events: Numbers) -> None:
        """Jittered strips below and above the plot."""
        self._add("strip", non_events, 0, "muted")
        self._add("strip", events, 1, "muted")

    def heat(
        self,
        x: Numbers,
        y: Numbers,
        values: Sequence[Numbers] | NDArray[Any],
        limits: Limits,
        style: Style,
        label: str,
        texts: Sequence[Sequence[str]] = (),
        from_white: bool = False,
    ) -> None:
        grid, scale = _array(values), Axis("", _limits(limits), None, style)
        layer = Layer("heat", _array(x), _array(y), values=grid, scale=scale, texts=texts)
        self.layers.append(replace(layer, hollow=from_white, label=plain_text(label)))

    def diagonal(self, top: float = 1.0) -> None:
        self.line([0, top], [0, top], "ink", dash=2)

    def rule(self, x: float | None = None, y: float | None = None) -> None:
        self._add("rule", x, y, "ink", dash=2)

    def note(self, x: float | None, y: float | None, text: str) -> None:
        """Left out if it can't be placed clear of the other notes."""
        self._add("note", x, y, "ink", text)


@dataclass
class Figure:
    """Charts under one caption. `columns` of them fill a line of the page."""

    caption: str
    note: str = ""
    columns: int = 1
    folded: bool = False  # in a browser, until it is opened; a tall one always is
    charts: list[Chart] = field(default_factory=list)
    siblings: list["Figure"] = field(default_factory=list)  # the same for each further class

    def chart(
        self,
        x: str = "",
        y: str = "",
        title: str = "",
        x_limits: Limits = (None, None),
        y_limits: Limits = (None, None),
        x_style: Style = "number",
        y_style: Style = "number",
        x_names: Sequence[str] | None = None,
        y_names: Sequence[str] | None = None,
        height: float | None = None,
        flipped: bool = False,
    ) -> Chart:
        across = Axis(plain_text(x), _limits(x_limits), _names(x_names), x_style)
        up = Axis(plain_text(y), _limits(y_limits), _names(y_names), y_style)
        chart = Chart(
            across,
            up,
            plain_text(title),
            self.columns,
            height or HEIGHTS[self.columns],
            flipped=flipped,
        )
        self.charts.append(chart)
        return chart

    def flow(
        self, stages: Iterable[tuple[list[str], list[str]]], arms: Sequence[Sequence[str]]
    ) -> None:
        boxes = [Stage(_names(lines) or [], _names(leaving) or []) for lines, leaving in stages]
        self.chart().flow = Flow(boxes, [_names(arm) or [] for arm in arms])
