"""Typed results as plain dicts, lists and numbers, for JSON and for templates."""

import math
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, SupportsFloat, cast

import numpy as np

# Field metadata: a mapping whose keys join its parent's, and data that only the pages need.
INLINE = {"inline": True}
PAGE_ONLY = {"page_only": True}


def stored_as(key: str) -> dict[str, str]:
    """Field metadata for a name that a stored format has fixed."""
    return {"stored_as": key}


@cache
def _layout(kind: type, for_page: bool) -> list[tuple[str, str | None]]:
    """The fields to write, each with its key, or None if its own keys join its parent's."""
    return [
        (
            own.name,
            None
            if "inline" in own.metadata and not for_page
            else own.metadata.get("stored_as", own.name),
        )
        for own in fields(kind)
        if for_page or not own.metadata.get("page_only")
    ]


def to_plain(value: object, for_page: bool = False) -> Any:
    """Numbers that aren't finite become None, and whole counts stay whole."""
    if value is None or isinstance(value, str | bool | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {str(key): to_plain(item, for_page) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if set(map(type, value)) == {float} and math.isfinite(sum(value)):  # as long tables are
            return list(value)
        return [to_plain(item, for_page) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind in "iub" or (value.dtype.kind == "f" and np.isfinite(value).all()):
            return value.tolist()
        return to_plain(value.tolist(), for_page)
    if not is_dataclass(value):
        raise TypeError(f"expected a result, received {type(value).__name__}")
    plain: dict[str, Any] = {}
    for name, key in _layout(cast(type, type(value)), for_page):
        item = to_plain(getattr(value, name), for_page)
        if key is None:
            plain |= item
        else:
            plain[key] = item
    return plain


def count(weight: SupportsFloat) -> float:
    """A sum of weights, as an integer when it is one."""
    total = float(weight)
    return round(total) if abs(total - round(total)) < 1e-7 else total
