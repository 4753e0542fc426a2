"""Numbers as a reader should see them. Each keeps its value, for Excel and DataFrames."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Self, TypeGuard

NOTHING = "—"
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def is_known(value: float | None) -> TypeGuard[float]:
    """An undefined figure is NaN in results, and None once they are plain."""
    return value is not None and math.isfinite(value)


class Number(str):
    values: tuple[float | None, ...]
    anchor: int  # where the text lines up with its neighbours in a column
    parts: bool  # its two values are a part and a whole, not the ends of an interval
    follows: bool  # it qualifies the figure to its left, and is set close to it

    def __new__(
        cls,
        text: str,
        *values: float | None,
        anchor: int | None = None,
        parts: bool = False,
        follows: bool = False,
    ) -> Self:
        number = super().__new__(cls, text.replace("-", "−"))
        number.values = tuple(value if is_known(value) else None for value in values)
        number.parts, number.follows = parts, follows
        whole = re.match(r"[^\d]*[\d,]*", text)
        number.anchor = (whole.end() if whole else 0) if anchor is None else anchor
        return number


MISSING = Number(NOTHING, None)


def _scientific(value: float, digits: int = 2) -> str:
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return f"{mantissa}×10{str(int(exponent)).translate(_SUPERSCRIPT)}"


def fixed(value: float | None, places: int = 2, sign: bool = False) -> Number:
    if not is_known(value):
        return MISSING
    if abs(value) >= 1e13:
        return Number(_scientific(value), value)
    return Number(f"{value:{'+' if sign and round(value, places) else ''}z,.{places}f}", value)


def significant(value: float | None, digits: int = 3) -> Number:
    """At least this many digits, and every digit before the point."""
    if not is_known(value) or value == 0:
        return fixed(value, 0)
    if abs(value) < 1e-4:
        return Number(_scientific(value, digits), value)
    rounded = float(f"{value:.{digits}g}")
    return fixed(value, max(digits - 1 - math.floor(math.log10(abs(rounded))), 0))


def exact(value: float | str | None, digits: int = 4) -> str:
    """A value that someone chose, or a level: no trailing zeros."""
    if isinstance(value, str):
        return value
    text = re.sub(r"\.?0+(?=×)", "", significant(value, digits))
    trimmed = text.rstrip("0").rstrip(".") if "." in text and "×" not in text else text
    return Number(trimmed, value)


def whole(value: float | None) -> Number:
    return fixed(value, 0)


def percent(value: float | None, places: int | None = None) -> Number:
    if not is_known(value):
        return MISSING
    if places is None:
        places = 2 if 0 < value < 0.001 else 1
    text = f"{100 * value:z,.{places}f}%"
    smallest = f"{10**-places:.{places}f}"
    if 0 < value < 1 and float(text[:-1]) in (0, 100):  # rounding must not say never or always
        text = f"<{smallest}%" if value < 0.5 else f">{100 - float(smallest):.{places}f}%"
    return Number(text, value)


def p_value(value: float | None) -> Number:
    if not is_known(value):
        return MISSING
    return Number("<0.001" if value < 0.001 else f"{value:.3f}", value)


def p_clause(value: float | None) -> str:
    text = p_value(value)
    return f"p\u00a0<\u00a0{text[1:]}" if text.startswith("<") else f"p\u00a0=\u00a0{text}"


def ratio(value: float | None, *beside: float | None) -> Number:
    """Enough digits to show how far from one it and its bounds lie: 1.0057, 0.24, 2,400."""
    if not is_known(value):
        return MISSING
    if value >= 1e6 or 0 < value < 1e-4:
        return Number(_scientific(value), value)
    if value >= 1000:
        return Number(f"{float(f'{value:.3g}'):,.0f}", value)
    if value >= 9.995 or value < 0.0995:
        return significant(value, 3 if value > 1 else 2)
    distance = max(abs(other - 1) for other in (value, *beside) if is_known(other))
    places = 2 if distance >= 0.095 or not distance else 1 - math.floor(math.log10(distance))
    if (
        round(value, places) == 1 != value and value in beside
    ):  # a bound shows which side of one it is on
        places += 1
    return fixed(value, min(places, 8))


FORMATS: dict[str, Callable[..., Number]] = {
    "fixed": fixed, "significant": significant, "percent": percent, "whole": whole, "ratio": ratio,
}  # fmt: skip


def interval(
    low: float | None, high: float | None, style: str = "fixed", *options: float
) -> Number:
    if not is_known(low) and not is_known(high):
        return Number(NOTHING, None, None, follows=True)
    first, second = (FORMATS[style](bound, *options) for bound in (low, high))
    return Number(f"{first}, {second}", low, high, anchor=len(first), follows=True)


def decimals(spreads: Iterable[float | None]) -> int:
    """Enough places to give the largest of these spreads three digits."""
    largest = max((spread for spread in spreads if is_known(spread) and spread), default=1.0)
    return min(max(2 - math.floor(math.log10(largest)), 0), 14)


def out_of(part: float, total: float) -> Number:
    return Number(
        f"{whole(part)} / {whole(total)}", part, total, anchor=len(whole(part)), parts=True
    )


def marked(number: Number, mark: str) -> Number:
    return Number(number + mark, *number.values, anchor=number.anchor)


def bracketed(number: Number) -> Number:
    return Number(f"({number})", *number.values, anchor=0, follows=True)


def singular(unit: str) -> str | None:
    """Of a unit that is plainly an English plural."""
    regular = re.fullmatch(r"((?:\w+ )?[a-z]{2,}[^sui])s", unit)
    irregular = {"children": "child", "people": "person", "feet": "foot", "inches": "inch"}
    return irregular.get(unit) or (regular[1] if regular and not unit.endswith("ies") else None)


def amount(step: float, unit: str | None) -> str:
    """A step in its unit: 10 and $1000 make $10,000; 1 and years make 1 year."""
    if unit is None:
        return exact(step)
    if money := re.fullmatch(r"([$€£¥₩])\s?([\d,]*\d)?", unit):
        return money[1] + exact(step * float((money[2] or "1").replace(",", "")))
    if unit[:1].isdigit() or unit[:1] in "$€£¥₩":
        return unit if step == 1 else f"{exact(step)} × {unit}"
    if step == 1:
        unit = singular(unit) or unit
    joined = unit[:1] in "%°" or "가" <= unit[:1] <= "힣"
    return exact(step) + ("" if joined else "\u00a0") + unit


def ratio_interval(low: float, high: float) -> Number:
    return interval(low, high, "ratio", low, high)


def with_bounds(value: Number, low: Number, high: Number) -> Number:
    """Any figure as journals print it. A dash between negative numbers would mislead."""
    if value.values[0] is None:
        return Number(NOTHING, None, follows=True)
    ends = f"{low}, {high}" if "−" in low else f"{low}–{high}"
    return Number(f"{value} ({ends})", *value.values, anchor=value.anchor, follows=True)


def with_interval(value: Number, low: float | None, high: float | None) -> Number:
    """A ratio as journals print it: 1.53 (1.22–1.93)."""
    if value.values[0] is None:
        return Number(NOTHING, None, follows=True)
    ends = "–".join(ratio(end, low, high) if is_known(end) else "?" for end in (low, high))
    return Number(f"{value} ({ends})", *value.values, anchor=value.anchor, follows=True)


def ratio_with_bounds(value: float, low: float, high: float) -> Number:
    return with_interval(ratio(value, low, high), low, high)


def natural_frequencies(risks: Sequence[float]) -> tuple[list[Number], Number]:
    """Risks as so many in 100, or in more if that would hide one of them or their difference."""
    for total in (100, 1000, 10_000, 100_000):
        counts = [round(risk * total) for risk in risks]
        if min(counts) >= 2 and len(set(counts)) == len(counts):
            break
    ends = {0: Number("<1", 0), total: Number(f">{whole(total - 1)}", total)}
    return [ends.get(count) or whole(count) for count in counts], whole(total)
