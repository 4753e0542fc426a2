"""A nomogram as data: rulers one above another, on which a vertical line joins equal amounts."""

from dataclasses import dataclass
from typing import NamedTuple


class Tick(NamedTuple):
    place: float  # from 0 at the left to 1 at the right
    text: str
    rank: int | None  # rounder numbers come first where room is short; None is always named
    aside: str = ""  # its place in words, for when its name must stand far from it


@dataclass(frozen=True)
class Ruler:
    name: str
    detail: str
    ticks: list[Tick]  # in the order of their values
    names_its_ends: bool = False
    has_bare_ticks: bool = True  # a reader can tell what an unnamed tick stands for


@dataclass(frozen=True)
class Rulers:
    points: list[Ruler]  # the scale, and then the predictors
    totals: list[Ruler]  # the scale, and then the probabilities
