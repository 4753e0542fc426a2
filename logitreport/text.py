"""Bytes to text, for specs and tables alike."""

from collections.abc import Sequence

from logitreport.logs import only_errors


def decode(content: bytes, likely: Sequence[str] = ("utf-8", "cp949", "cp1252")) -> tuple[str, str]:
    """The text and its encoding: by byte-order mark, else the first likely one that fits."""
    if content.isascii():  # saves the import
        return content.decode(), "utf-8"
    from bs4.dammit import UnicodeDammit

    with only_errors("bs4.dammit"):
        found = UnicodeDammit(content, user_encodings=[*likely, "latin-1"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"


def to_translate(message: str) -> str:
    """Marks English that is looked up in the catalogue later, when its language is known."""
    return message


WATCHED_BY_CLASS = ("calibration_intercept", "prevalence")


def of_class(metric: str, name: str) -> str:
    """The key of one class's metric among those of the whole model."""
    return f"{metric}[{name}]"
