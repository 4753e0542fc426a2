"""The calculator's form and script, and the nomogram."""

import base64
import hashlib
import json
import math
from dataclasses import dataclass
from functools import cache

from logitreport.data.cells.numbers import number_text
from logitreport.document.charts import Figure
from logitreport.document.language import TEMPLATES
from logitreport.document.numbers import exact
from logitreport.document.words import Words
from logitreport.plain import to_plain
from logitreport.sections.calculator.entries import Entry
from logitreport.sections.calculator.nomogram import Obstacle
from logitreport.sections.calculator.nomogram_figure import nomogram_figure
from logitreport.sections.results import Results
from logitreport.sections.section import Section

LONG_OPTION = 15  # characters
SCRIPTS = ("expression.js", "scoring.js", "calculator.js")
# In these forms, a level such as </script> can't end the element that holds the model.
INERT = {ord(character): f"\\u{ord(character):04x}" for character in "<>&"}


@cache
def _script() -> str:
    parts = [(TEMPLATES / "scripts" / name).read_text("utf-8") for name in SCRIPTS]
    return "\n".join(['"use strict";', "{", *parts, "}"])


@dataclass(frozen=True)
class Option:
    text: str
    chosen: bool


@dataclass(frozen=True)
class Field:
    name: str
    options: list[Option]
    usual: str  # as it would be typed
    optional: bool
    wide: bool
    keypad: bool
    low: str | None
    high: str | None
    codes: list[str]


@dataclass(frozen=True)
class Facts:
    fields: list[Field]
    drivers: list[list[str]]
    classes: list[str]
    compared_classes: list[str]  # a nominal model's, each with the first
    model: str  # JSON
    script: str
    script_hash: str
    no_interval: str | None
    no_nomogram: Obstacle | None
    obstacles: list[str]


def _ends(low: float, high: float) -> tuple[str, str]:
    """Far from zero, as a latitude is, they need more digits to show the width between them."""
    digits = 3 + round(math.log10(max(abs(low), abs(high)) / (high - low))) if low < high else 4
    return exact(low, max(digits, 3)), exact(high, max(digits, 3))


def _field(entry: Entry) -> Field:
    low, high = _ends(*entry.extent) if entry.extent else (None, None)
    return Field(
        name=entry.name,
        options=[Option(exact(own), own == entry.usual) for own in entry.options],
        usual=number_text(entry.usual) if isinstance(entry.usual, int | float) else "",
        optional=entry.optional,
        wide=any(len(str(own)) > LONG_OPTION for own in entry.options),
        keypad=not entry.signed,
        low=low,
        high=high,
        codes=entry.codes,
    )


def _facts(r: Results, _: Words) -> Facts:
    own, nomogram = r.calculator, r.nomogram
    assert own is not None and nomogram is not None
    drivers = [driver.variables for driver in own.drivers]
    digest = hashlib.sha256(_script().encode()).digest()
    return Facts(
        fields=[_field(entry) for entry in own.entries],
        drivers=[*drivers, [own.offset]] if own.offset else drivers,
        classes=list(r.classes),
        compared_classes=list(r.classes)[1:] if own.kind == "nominal" else [],
        model=json.dumps(to_plain(own), separators=(",", ":")).translate(INERT),
        script=_script(),
        script_hash=f"sha256-{base64.b64encode(digest).decode()}",
        no_interval=own.no_interval,
        no_nomogram=nomogram.obstacle,
        obstacles=nomogram.about,
    )


def _figures(r: Results, say: Words) -> dict[str, Figure | None]:
    assert r.nomogram is not None
    return {"nomogram": nomogram_figure(r.nomogram, say)}


SECTION = Section(
    "calculator", figures=_figures, facts=_facts, applies=lambda r: r.calculator is not None
)
