"""How a bin, a score and a grade's scores are written."""

import math
from collections.abc import Sequence

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.document.language import plain_text
from logitreport.document.numbers import MISSING, NOTHING, Number, is_known
from logitreport.document.words import Words
from logitreport.model.terms.binning import ANY_NUMBER


def bin_label(members: Sequence[str], say: Words, room: float = math.inf) -> str:
    """Members that would pass `room` characters are cut short."""
    words = {MISSING_LEVEL: say("missing"), ANY_NUMBER: say("any number")}
    label, *rest = [plain_text(words.get(name, name)) for name in members] or [NOTHING]
    for name in rest:
        if len(label) + len(name) > room:
            return f"{label}, …"
        label += f", {name}"
    return label


def score_cell(value: float | None) -> Number:
    """Without a comma, as scores are written."""
    return Number(f"{value:.0f}", value) if is_known(value) else MISSING


def score_band(grade: int | None, floors: Sequence[int]) -> str:
    if grade is None or not floors:
        return NOTHING
    if grade == 1 or grade > len(floors):
        return f"≥{floors[0]}" if grade == 1 else f"≤{floors[-1] - 1}"
    low, high = floors[grade - 1], floors[grade - 2] - 1
    return f"{low}–{high}" if low < high else str(low)
