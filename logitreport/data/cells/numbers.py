"""Numbers as people write them: separators, decimal commas, currency and percent signs."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitreport.stats.arrays import Bools, Floats

Mark = Literal[".", ","]
MARKS: tuple[Mark, Mark] = (".", ",")

_SIGNS = r"[\p{Sc}%원]|\b(?:USD|EUR|GBP|KRW|JPY|CHF)\b|^(?:US|[ACR])\$"
_GAP = r"[ '’]"
_EXPONENT = r"(?:[eE][-+]?\d+)?"

CAST_ROWS = 131_072
EXPLAINED_SHARE = 0.9  # by chance, single precision explains about a tenth of long numbers


def _grammar(mark: Mark) -> str:
    point, other = (r"\.", ",") if mark == "." else (",", r"\.")
    # Groups of two before the last are the Indian style.
    grouped = rf"[1-9]\d{{0,2}}(?:(?:{other}\d{{2,3}})*{other}\d{{3}}|(?:{_GAP}\d{{3}})+)"
    whole = rf"(?:{grouped}|\d+)(?:{point}\d*)?"
    return rf"^[-+]?(?:(?:{whole}|{point}\d+){_EXPONENT}|(?i:inf(?:inity)?))$"


_GROUPED_BY_POINTS = re.compile(_grammar(","))


def _bare(text: pa.Array) -> pa.Array:
    """Without currency and percent signs, and with each way of writing minus made `-`."""
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(pc.utf8_normalize(text, "NFKC"), "[−–]", "-")
        text = pc.replace_substring(
            pc.replace_substring(text, "∞", "inf"), "\u110b\u116f\u11ab", ""
        )
    if pc.any(pc.match_substring_regex(text, r"[^-+\d.,]|-$")).as_py():
        text = pc.utf8_trim_whitespace(pc.replace_substring_regex(text, _SIGNS, ""))
        text = pc.replace_substring_regex(text, r"^\( *([^-()]+?) *\)$|^([^-]{2,})-$", r"-\1\2")
        text = pc.replace_substring_regex(text, r"^([-+]) +", r"\1")
    return text


def _flags(mask: pa.Array) -> Bools:
    return np.asarray(pc.fill_null(mask, False).to_numpy(zero_copy_only=False))


def floats(numbers: pa.Array) -> Floats:
    # 0.7 must stay 0.7, to fall on its side of a cut.
    if pa.types.is_float32(numbers.type) or pa.types.is_decimal(numbers.type):
        numbers = pc.cast(numbers, pa.string())
    values = np.empty(len(numbers))
    for start in range(0, len(numbers), CAST_ROWS):  # so that no second copy is whole
        piece = pc.cast(numbers[start : start + CAST_ROWS], pa.float64(), safe=False)
        values[start : start + CAST_ROWS] = piece.to_numpy(zero_copy_only=False)
    return values


def are_plain(text: pa.Array) -> bool:
    """Whether Arrow reads every cell as a finite number. That is far quicker than our grammar."""
    try:
        return bool(np.isfinite(floats(text)).all())
    except pa.ArrowInvalid:
        return False


def proves_a_point(plain: pa.Array) -> bool:
    """Whether some plain number has a point that can't be a thousands separator."""
    texts = (cell for cell in plain.to_pylist() if cell and "." in cell)
    return not all(map(_GROUPED_BY_POINTS.fullmatch, texts))


def _six_digits(values: Floats) -> Floats | None:
    """The values to six digits, if single precision explains nearly all that are longer."""
    size = abs(values)
    usual = (size > 1e-15) & (size < 1e5)
    scale = 10.0 ** (5 - np.floor(np.log10(np.where(usual, size, 1))))
    own = np.where(usual, values, 0)
    short = np.round(own * scale) / scale
    longer = short != own
    explained = longer & (short.astype(np.float32) == own.astype(np.float32))
    if not explained.any() or explained.sum() < EXPLAINED_SHARE * longer.sum():
        return None
    # Measurements that differ only past the sixth digit are not rounding error.
    if len(np.unique(short[explained])) < len(np.unique(values[explained])):
        return None
    return np.where(explained, short, values)


def as_entered(values: Floats) -> Floats:
    """A column once held in single precision, and since exported, has 5.6999998 for 5.7."""
    if _six_digits(values[:: len(values) // 500 + 1]) is None:
        return values
    short = _six_digits(values)
    return values if short is None else short


@dataclass(frozen=True)
class Written:
    """Cells read under both decimal marks. Nulls are readable under neither."""

    text: pa.Array
    readable: dict[Mark, Bools]

    @classmethod
    def of(cls, cells: pa.Array) -> "Written":
        text = _bare(cells)
        return cls(text, {m: _flags(pc.match_substring_regex(text, _grammar(m))) for m in MARKS})

    def proof(self, mark: Mark) -> int:
        """How many cells are numbers only if this is the decimal mark."""
        return int((self.readable[mark] & ~self.readable["," if mark == "." else "."]).sum())

    def ambiguous(self) -> Bools:
        """Cells such as 1,234 that are a different number under each mark."""
        marked = _flags(pc.match_substring_regex(self.text, "[.,]"))
        return self.readable["."] & self.readable[","] & marked

    def grouped(self, mark: Mark) -> int:
        """How many such cells would have a thousands separator if this were the decimal mark."""
        other = _flags(pc.match_substring(self.text, "," if mark == "." else "."))
        return int((self.ambiguous() & other).sum())

    def values(self, mark: Mark) -> Floats:
        text = pc.if_else(pa.array(self.readable[mark]), self.text, None)
        text = pc.replace_substring_regex(text, f"[{',' if mark == '.' else '.'}+]|{_GAP}", "")
        return floats(pc.replace_substring(text, ",", ".") if mark == "," else text)


def other_currency(text: pa.Array) -> Bools:
    """Cells with a currency sign that isn't the column's commonest."""
    signs = pc.struct_field(pc.extract_regex(text, r"(?P<sign>\p{Sc})"), "sign")
    counts = signs.drop_null().value_counts().to_pylist()
    usual = max(counts, key=lambda entry: entry["counts"], default={"values": ""})["values"]
    return _flags(pc.not_equal(signs, usual))


def other_scale(text: pa.Array, values: Floats) -> Bools:
    """The fewer of cells like 13% and cells like 0.13, which is how a workbook stores 13%."""
    percent = _flags(pc.match_substring(text, "%"))
    bare = ~percent & (abs(values) > 0)
    if (abs(values[bare]) > 1).any():
        return np.zeros(len(text), dtype=bool)
    return min(bare, percent, key=np.count_nonzero)


def leading_zeros(text: pa.Array) -> Bools:
    """Cells such as 007, if they stand among whole numbers only."""
    padded = pc.and_(pc.starts_with(text, "0"), pc.greater(pc.binary_length(text), 1))
    if pc.any(padded).as_py() and not pc.any(pc.match_substring_regex(text, r"\d[.,]\d")).as_py():
        return _flags(pc.and_(padded, pc.ascii_is_decimal(text)))
    return np.zeros(len(text), dtype=bool)


def parse_number(text: str) -> float | None:
    """A number as a spec writes it."""
    try:
        value = float(text)
    except ValueError:
        return None
    return value if np.isfinite(value) and "_" not in text else None


def number_text(value: float) -> str:
    """`1.0` is the level `1`."""
    return str(int(value)) if float(value).is_integer() and abs(value) < 1e18 else repr(value)


def exact_number(text: str) -> Decimal | None:
    """For telling whether two spellings are one number; floats would merge long identifiers."""
    return None if parse_number(text) is None else Decimal(text)
