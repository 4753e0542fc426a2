"""The steps from a row's cells to its values. `Scorer` is asked what each spelling means."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal

import numpy as np
import pyarrow as pa

from logitreport.data.cells.columns import MARKERS
from logitreport.data.cells.levels import YES_NO
from logitreport.data.cells.number_cells import LARGEST_NUMBER
from logitreport.data.cells.numbers import parse_number
from logitreport.data.table import Reading, Table
from logitreport.model.export.steps import Branch, cases, step
from logitreport.model.expression import (
    Expression,
    Node,
    all_of,
    any_of,
    at_most,
    is_blank,
    one_of,
)
from logitreport.model.saved.scoring import Scorer, Scores

LONGEST_EXACT = 1e15  # beyond it, two identifiers can be one float
MOST_DECIMALS = 6  # that a database is expected to pad a whole number with


@dataclass
class Spellings:
    """By what they mean, which is None for a missing value."""

    texts: dict[float | str | None, list[str]] = field(default_factory=lambda: defaultdict(list))
    numbers: dict[float | str | None, list[float]] = field(
        default_factory=lambda: defaultdict(list)
    )
    unreadable: list[float] = field(default_factory=list)  # numbers recoded to words


@dataclass(frozen=True)
class Read:
    value: Expression  # missing if the cell is, and also if it can't be read
    is_missing: Node
    needs_number: bool


def text_of(name: str) -> Node:
    return step("text", name)


def number_of(name: str) -> Node:
    return step("number", name)


def _in_any_case(texts: Iterable[str]) -> list[str]:
    found = (own for t in texts for own in (t, t.lower(), t.capitalize(), t.upper()))
    return list(dict.fromkeys(filter(None, found)))


def _table(name: str, texts: list[str | None]) -> Table:
    column = pa.chunked_array([texts], pa.string())
    return Table("export", {name: column}, np.arange(1, len(texts) + 1), Reading("frame"))


def _no_scores(rows: int) -> Scores:
    return Scores(np.full(rows, "", dtype=object))


class Reader(Scorer):
    def _named_values(self, name: str) -> list[str]:
        """Those that the spec or the training file says something about."""
        rules, labels = self.rules(name), self.model.value_labels.get(name, {})
        listed = [*(self.keys.missing_values or ()), *(rules.missing_values or ())]
        return [*rules.recode, *listed, *labels, *labels.values()]

    def _number_spellings(self, name: str) -> Spellings:
        texts = [*_in_any_case([*self._named_values(name), "true", "false"]), *MARKERS]
        texts = list(dict.fromkeys(texts))
        found, scores = Spellings(), _no_scores(len(texts))
        self._numbers(self.cells(_table(name, [*texts])), name, scores)
        values = np.fmax(scores.columns[name], scores.outside.get(name, np.nan))
        for text, value, wrong in zip(texts, values.tolist(), scores.new[name], strict=True):
            meant, number = None if math.isnan(value) else value, parse_number(text)
            if number is None and not wrong:
                found.texts[meant].append(text)
            elif number is not None and wrong:
                found.unreadable.append(number)
            elif number is not None and meant != number:
                found.numbers[meant].append(number)
        return found

    def _level_meant(self, name: str, text: str) -> Iterator[str | None]:
        """Nothing if it is refused. One cell at a time, since its neighbours could sway it."""
        scores, levels = _no_scores(1), self.model.variables[name].levels or ()
        self._levels(self.cells(_table(name, [text])), name, scores)
        if not scores.new[name][0]:
            yield None if scores.missing[name][0] else levels[scores.columns[name][0]]

    def _level_spellings(self, name: str, with_markers: bool) -> Spellings:
        named = [*(self.model.variables[name].levels or ()), *self._named_values(name)]
        words = _in_any_case([*(word for pair in YES_NO for word in pair)])
        texts = [*(_in_any_case(named) if self.rules(name).levels else named), *words]
        found = Spellings()
        for text in dict.fromkeys([*texts, *MARKERS * with_markers]):
            for meant in self._level_meant(name, text):
                found.texts[meant].append(text)
        numbers = {number: text for text in named if (number := parse_number(text)) is not None}
        for number, text in numbers.items():
            if abs(number) < LONGEST_EXACT:
                for meant in self._level_meant(name, f"{Decimal(text):e}"):
                    found.numbers[meant].append(number)
        # A yes/no column may be stored as 1.0 and 0.0.
        for digit in ("1", "0"):
            if float(digit) not in numbers:
                for meant in self._level_meant(name, f"{digit}.0"):
                    found.numbers[meant].append(float(digit))
        return found

    def _absent_numbers(self, name: str, found: Spellings) -> Iterator[Node]:
        number = number_of(name)
        if listed := found.numbers.get(None):
            yield one_of(number, sorted(set(listed)))
        for low, high in self.model.declared_missing.get(name, ()):
            yield _between(number, low, high)

    def read(self, name: str, with_markers: bool) -> Read:
        """Words such as NA need telling from unreadable cells only if blanks are scored."""
        text, number, variable = text_of(name), number_of(name), self.model.variables.get(name)
        has_levels = variable is not None and variable.levels is not None
        found = (
            self._level_spellings(name, with_markers)
            if has_levels
            else self._number_spellings(name)
        )
        absent = list(self._absent_numbers(name, found))
        branches: list[Branch] = []
        if same := [meant for meant, texts in found.texts.items() if meant in texts]:
            branches.append((one_of(text, [str(level) for level in same]), text))
        for meant, texts in found.texts.items():
            if meant is not None and (others := [own for own in texts if own != meant]):
                branches.append((one_of(text, others), meant))
        branches += [(one_of(number, own), k) for k, own in found.numbers.items() if k is not None]
        if not has_levels:
            branches += [(condition, None) for condition in absent]
            branches += [(one_of(number, [own]), None) for own in found.unreadable]
            branches.append((_between(number, -math.inf, math.inf), number))
        markers = [one_of(text, found.texts[None])] if None in found.texts else []
        is_missing = any_of([is_blank(text), *markers, *absent])
        return Read(cases(branches), is_missing, bool(not has_levels or found.numbers or absent))

    def in_segment(self, name: str, value: str) -> Node:
        texts = [value, *self._named_values(name)]
        whole = [text for text in texts if text.removeprefix("-").isdecimal()]
        texts += [f"{t}.{'0' * k}" for t in whole for k in range(1, MOST_DECIMALS + 1)]
        own = [
            text
            for text in dict.fromkeys([*_in_any_case(texts), *MARKERS])
            if not self.of_other_segments(_table(name, [text]))[0]
        ]
        if value in ("True", "False"):  # as databases spell a boolean
            own += [value.lower(), str(int(value == "True"))]
        takes_blanks = not self.of_other_segments(_table(name, [None]))[0]
        text = text_of(name)
        return any_of([one_of(text, own or [value]), *[is_blank(text)] * takes_blanks])


def _between(number: Node, low: float, high: float) -> Node:
    low, high = max(low, -LARGEST_NUMBER), min(high, LARGEST_NUMBER)
    return all_of([at_most(low, number), at_most(number, high)])
