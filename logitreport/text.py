"""Bytes to text, for specs and tables alike."""

import logging


def decode(content: bytes) -> tuple[str, str]:
    """The text and its encoding: by byte-order mark, else UTF-8, CP949 or CP1252."""
    if content.isascii():  # saves the import
        return content.decode(), "utf-8"
    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").setLevel(logging.ERROR)
    found = UnicodeDammit(content, user_encodings=["utf-8", "cp949", "cp1252", "latin-1"])
    return found.unicode_markup or "", found.original_encoding or "utf-8"
