"""Coefficients' names, read back into the terms that they come from."""

import re

from logitreport.spec.base import name_key
from logitreport.spec.terms import TermKeys

FACTORS = re.compile(r"(?:\[[^\]]*\]|[^:])+")  # a level may hold a colon
LEVEL = re.compile(r"(.+?)\s*\[(.+)\]")
CALL = re.compile(r"(log|bins|spline)\((.+)\)", re.IGNORECASE)


def factors_of(name: str) -> list[tuple[str, str | None]]:
    """Each term that the name multiplies, with its level if it has one."""
    parts = (part.strip() for part in FACTORS.findall(name))
    return [(own[1], own[2]) if (own := LEVEL.fullmatch(part)) else (part, None) for part in parts]


def coefficient_key(name: str) -> tuple[tuple[str, str], ...]:
    """The same for `a:b` and `B:A`."""
    return tuple(sorted((name_key(term), name_key(own or "")) for term, own in factors_of(name)))


def term_of(name: str) -> TermKeys:
    """ValueError says why the name doesn't settle its term."""
    terms = [term for term, _ in factors_of(name)]
    calls = [(own[1].lower(), own[2].strip()) for own in map(CALL.fullmatch, terms) if own]
    if len(terms) != 1:
        if calls or not 2 <= len(set(map(name_key, terms))) == len(terms) <= 4:
            raise ValueError("isn't a product of two to four different columns")
        return TermKeys(interaction=terms)
    if terms[0].endswith("^2"):
        return TermKeys(square=terms[0].removesuffix("^2"))
    if not calls:
        return TermKeys(column=terms[0])
    kind, column = calls[0]
    if kind == "bins":
        raise ValueError(
            f"needs its cuts: list the terms under predictors, with {{bins: {column}, cuts: [...]}}"
        )
    return TermKeys.model_validate({kind: column})
