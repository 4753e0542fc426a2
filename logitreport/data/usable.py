"""Which columns the default predictors leave out, and why."""

import re
from typing import Literal

import numpy as np

from logitreport.data.cells import Cells
from logitreport.data.columns import Column
from logitreport.data.level_cells import MOST_LEVELS
from logitreport.data.table import UNNAMED

Reason = Literal["empty", "constant", "row_number", "identifier", "free_text", "date"]

_ID_NAME = re.compile(
    r"(^| )(id|uuid|guid|identifier|ssn|mrn|social security.*|passport.*|phone( number)?)$"
    r"|^(first|last|full|sur) ?name$|^(이름|성명)$|(아이디|학번|사번|[가-힣 ]*번호)$"
)
_FUSED_ID = re.compile(
    r"(pat(ient)?|pt|subj(ect)?|usubj|user|cust(omer)?|client|person|case|row|record|member|account"
    r"|loan|order|study|student|employee|hh|house(hold)?|resp(ondent)?|participant|sample)id"
)
_PERSON = re.compile(
    r"(patient|subject|participant|respondent|person|customer|client|employee|student|account"
    r"|member|case|record|serial|(first|last|full|user|sur)? ?name|e ?mail|phone"
    r"|이름|성명|환자|고객)"
    r"( (no|nr|num|number|code|key|name))?|no|index|seq|pid|id .*"
)
_NOTES = re.compile(r"(^| )(notes?|comments?|remarks?|memo)$|비고|메모")
_ROW_NAMES = re.compile(r"unnamed 0|row ?names?|row ?(no|num|number)")


_CATEGORY = re.compile(
    r"(^| )(race|ethnic\w*|region|state|country|site|cent(re|er)|hospital|clinic|branch|store|type"
    r"|code|category|group|arm|occupation|job|industry|marital|religion)( |$)"
    r"|지역|직업|종류|유형|코드|구분"
)


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9가-힣])(?=I[dD]\b|[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced)).casefold()


def reason_by_name(name: str, position: int) -> Reason | None:
    words = _words(name)
    if (position == 0 and name == UNNAMED.format(1)) or _ROW_NAMES.fullmatch(words):
        return "row_number"
    if re.match(r"(has|is|with|valid) ", words):  # a yes or no about an identifier
        return None
    return "identifier" if _ID_NAME.search(words) or _FUSED_ID.fullmatch(words) else None


def looks_like_codes(column: Column) -> bool:
    """Whole numbers, under a name that usually holds unordered categories."""
    if column.levels is not None or not _CATEGORY.search(_words(column.name)):
        return False
    distinct = np.unique(column.values[~column.missing])
    return 2 < len(distinct) <= 100 and not (distinct % 1).any()


def _numeric_reason(column: Column, grouped: bool) -> Reason | None:
    values = column.values
    if np.nanmin(values) == np.nanmax(values):
        return "constant"
    # In a table of counts, 1, 2, 3 down the rows is more likely a dose or a year.
    plausible = len(values) > 150 or (values[0] in (0, 1) and len(values) > 5)
    if not grouped and plausible and values[1] - values[0] == 1 and (np.diff(values) == 1).all():
        return "row_number"
    if _PERSON.fullmatch(words := _words(column.name)) and not (values % 1 > 0).any():
        distinct = len(np.unique(values))
        if distinct == len(values) or (distinct > 12 and words not in ("no", "index")):
            return "identifier"
    return None


def _text_reason(column: Column, grouped: bool) -> Reason | None:
    levels = column.levels or ()
    if len(levels) == 1:
        return "constant"
    glance, present = levels[:400], int((~column.missing).sum())
    rows_each = present / len(levels)
    # Typed answers: a few may be common, but most occur once.
    rare = np.flatnonzero(np.bincount(column.values + 1)[1:] <= (1 if rows_each >= 5 else 4))
    if len(rare) > max(len(levels) / 2, 1) and not grouped:
        wordy = np.mean([len(levels[index].split()) for index in rare[:400]]) >= 4
        many = len(levels) > MOST_LEVELS and rows_each >= 2
        if wordy or many or _NOTES.search(_words(column.name)):
            return "free_text"
    if sum(bool(re.fullmatch(r"\S+@\S+\.\S+", level)) for level in glance) > len(glance) / 2:
        return "identifier"
    if rows_each < 2 and len(levels) > (50 if grouped else 7):
        return "identifier"
    if len(levels) > 12 and _PERSON.fullmatch(_words(column.name)):
        return "identifier"
    serial = len({re.sub(r"\d+", "0", level) for level in glance}) == 1
    return "identifier" if serial and len(levels) > 60 and rows_each <= 10 else None


def reason_by_values(cells: Cells, column: Column, grouped: bool) -> Reason | None:
    if column.missing.all():
        return "empty"
    if column.levels is None:
        return _numeric_reason(column, grouped)
    return "date" if cells.is_date(column) else _text_reason(column, grouped)
