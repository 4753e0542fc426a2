"""The fonts that ship with every report, so that it looks the same on any machine."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Any

import uharfbuzz


@dataclass(frozen=True)
class Font:
    family: str
    package: str
    file: str
    weight: int = 400

    @cached_property
    def path(self) -> Path:
        found = find_spec(self.package)
        assert found is not None and found.origin is not None
        return Path(found.origin).parent / self.file

    @cached_property
    def face(self) -> Any:
        return uharfbuzz.Face(uharfbuzz.Blob.from_file_path(self.path))

    @cached_property
    def shaper(self) -> Any:
        return uharfbuzz.Font(self.face)

    def subset(self, characters: set[str]) -> bytes:
        wanted = uharfbuzz.SubsetInput()
        wanted.unicode_set.update(uharfbuzz.Set(set(map(ord, characters))))
        # Ligatures would lose their letters when text is copied or searched in the PDF.
        wanted.layout_feature_tag_set.clear()
        wanted.layout_feature_tag_set.add(int.from_bytes(b"kern"))
        wanted.flags = uharfbuzz.SubsetFlags.NO_HINTING
        return bytes(uharfbuzz.subset(self.face, wanted).blob.data)

    def embedded(self, characters: set[str]) -> str:
        """An @font-face rule holding just these characters."""
        data = base64.b64encode(self.subset(characters)).decode()
        return (
            f'@font-face{{font-family:"{self.family}";font-weight:{self.weight};'
            f'src:url("data:font/{self.path.suffix[1:]};base64,{data}")}}'
        )


TEXT = Font("Report Sans", "font_source_sans_pro", "files/SourceSansPro-Regular.ttf")
BOLD = Font("Report Sans", "font_source_sans_pro", "files/SourceSansPro-Semibold.ttf", 600)
HANGUL = Font("Report Hangul", "pylopdf_fonts_ko", "NotoSansKR-Regular.otf")
SYMBOLS = Font("Report Symbols", "matplotlib", "mpl-data/fonts/ttf/DejaVuSans.ttf")


@cache
def _glyph(character: str) -> tuple[Font | None, float]:
    for font in (TEXT, HANGUL, SYMBOLS):
        if glyph := font.shaper.get_nominal_glyph(ord(character)):
            return font, font.shaper.get_glyph_h_advance(glyph) / font.face.upem
    return None, 1.0


@lru_cache(maxsize=20_000)
def width(text: str) -> float:
    """In ems."""
    return sum(_glyph(character)[1] for character in text)


def runs(text: str) -> Iterator[tuple[Font, str]]:
    """Stretches that one font can draw; an SVG text element gets no fallback in the PDF."""
    for font, characters in groupby(text, lambda character: _glyph(character)[0] or TEXT):
        yield font, "".join(characters)


def font_faces(text: str) -> tuple[str, list[str]]:
    """CSS that embeds the glyphs of this text, and the characters that no font has."""
    by_font: dict[Font | None, set[str]] = {TEXT: set("0123456789/.•·…- ")}
    for character in set(text):
        if character.isprintable() or character == "\u00a0":
            by_font.setdefault(_glyph(character)[0], set()).add(character)
    lacking = sorted(by_font.pop(None, set()))
    by_font[BOLD] = by_font[TEXT]
    used = (font for font in (TEXT, BOLD, HANGUL, SYMBOLS) if font in by_font)
    return "".join(font.embedded(by_font[font] | {" "}) for font in used), lacking
