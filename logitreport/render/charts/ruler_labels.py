"""Which of a ruler's ticks are drawn and named, and where the names go so that none collide."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from logitreport.document.rulers import Ruler
from logitreport.render.charts.scales import shorten, text_width

LABEL_SIZE = 7.0
GAP, LEAST_TICK_GAP = 5.0, 2.5  # points
LONG_LEADER = 30.0  # beyond this, leaders lie too flat for the eye to follow
UNEVEN = 1.2  # the ratio of steps beyond which some of a rank may be named without the rest


class Label(NamedTuple):
    tick: float
    centre: float
    name: str
    aside: str = ""

    @property
    def text(self) -> str:
        return f"{self.name} {self.aside}" if self.aside else self.name

    @property
    def reach(self) -> float:
        return (text_width(self.text, LABEL_SIZE) + GAP) / 2


@dataclass
class Marking:
    above: list[Label] = field(default_factory=list)
    below: list[Label] = field(default_factory=list)
    bare: list[float] = field(default_factory=list)  # ticks without a name


def _is_clear(label: Label, others: list[Label]) -> bool:
    reach = label.reach
    return all(abs(label.centre - other.centre) >= reach + other.reach for other in others)


class _Divider:
    """Names the roundest numbers, and then divides each gap between two names again."""

    def __init__(self, ruler: Ruler, labels: list[Label]) -> None:
        self.ruler, self.labels = ruler, labels
        self.named: list[Label] = []
        self.bare: list[float] = []
        self._widths: dict[int, float] = {}

    def divide(self, before: int, after: int, done: int = -1) -> None:
        """Between two ticks, either of which may be just past an end, with ranks after `done`."""
        between = {k: self.ruler.ticks[k].rank for k in range(before + 1, after)}
        ranks = {k: rank for k, rank in between.items() if rank is not None and rank > done}
        if not ranks:
            return
        roundest = min(ranks.values())
        group = [k for k, rank in ranks.items() if rank == roundest]
        run = [k for k in (before, *group, after) if 0 <= k < len(self.labels)]
        steps = {(a, b): abs(self.labels[a].tick - self.labels[b].tick) for a, b in pairwise(run)}
        shortest, longest = min(steps.values(), default=0), max(steps.values(), default=0)
        is_even, fitting = bool(self.named) and longest <= UNEVEN * shortest, self._fitting(group)
        if is_even and (fitting != group or shortest < self._widest(roundest)):
            fitting = []  # even steps are all named, or none
        self.named += [self.labels[k] for k in fitting]
        # Past a rounder number that has no name, a bare tick couldn't be counted off.
        if self.ruler.has_bare_ticks and len(ranks) == len(between):
            crowded = {k for pair, step in steps.items() if step < LEAST_TICK_GAP for k in pair}
            self.bare += [self.labels[k].tick for k in group if k not in {*fitting, *crowded}]
        if fitting or not is_even:
            for first, last in pairwise([before, *fitting, after]):
                self.divide(first, last, roundest)

    def _widest(self, rank: int) -> float:
        """Along the whole ruler, so that short numbers aren't named more closely than long ones."""
        if rank not in self._widths:
            own = zip(self.labels, self.ruler.ticks, strict=True)
            self._widths[rank] = 2 * max(label.reach for label, tick in own if tick.rank == rank)
        return self._widths[rank]

    def _fitting(self, group: list[int]) -> list[int]:
        fitting: list[int] = []
        for k in group:
            if _is_clear(self.labels[k], [*self.named, *(self.labels[j] for j in fitting)]):
                fitting.append(k)
        return fitting


def _spread(labels: list[Label], left: float, right: float) -> list[Label]:
    """Labels that would collide move apart as a block, centred on their ticks."""
    longest = right - left
    while sum(2 * label.reach for label in labels) > right - left and longest > LABEL_SIZE:
        longest *= 0.9
        labels = [own._replace(name=shorten(own.name, longest, LABEL_SIZE)) for own in labels]

    def packed(block: list[Label]) -> list[Label]:
        widths = np.array([2 * label.reach for label in block])
        centres = widths.cumsum() - widths / 2
        wanted = float(np.mean([label.tick for label in block] - centres))
        centres += min(max(wanted, left), right - widths.sum())
        return [own._replace(centre=x) for own, x in zip(block, centres.tolist(), strict=True)]

    blocks: list[list[Label]] = []
    for label in sorted(labels):
        block = packed([label])
        while (
            blocks
            and (last := blocks[-1][-1]).centre + last.reach
            > block[0].centre - block[0].reach + 1e-6
        ):
            block = packed(blocks.pop() + block)
        blocks.append(block)
    return [label for block in blocks for label in block]


def mark(ruler: Ruler, start: float, end: float, overhang: float) -> Marking:
    """The ruler may run from `start` to `end`, and its labels `overhang` beyond those."""
    places = [start + tick.place * (end - start) for tick in ruler.ticks]
    labels = [Label(x, x, tick.text) for x, tick in zip(places, ruler.ticks, strict=True)]
    divider = _Divider(ruler, labels)
    divider.divide(-1, len(labels))
    needed = {own for own, tick in zip(labels, ruler.ticks, strict=True) if tick.rank is None}
    needed |= {labels[0], labels[-1]} if ruler.names_its_ends else set()
    above, below = list(divider.named), list[Label]()
    for label in sorted(needed - set(above)):
        if _is_clear(label, above):
            above.append(label)
        elif divider.named or _is_clear(label, below):
            below.append(label)
        else:
            min(above, below, key=lambda side: sum(own.reach for own in side)).append(label)
    room = start - overhang, end + overhang
    sides = [_spread(side, *room) for side in (above, below)]
    if any(abs(own.centre - own.tick) > LONG_LEADER for side in sides for own in side):
        asides = {own: tick.aside for own, tick in zip(labels, ruler.ticks, strict=True)}
        told = ([own._replace(aside=asides[own]) for own in side] for side in (above, below))
        sides = [_spread(side, *room) for side in told]
    return Marking(sides[0], sides[1], divider.bare)
