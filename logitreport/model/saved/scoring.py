"""A saved model applied to new rows. A row that can't be scored says why."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from logitreport.data.cells.columns import Column
from logitreport.data.cells.inference import Cells
from logitreport.data.cells.levels import MISSING_LEVEL, YES_NO_WORDS, match_level
from logitreport.data.cells.numbers import Mark, parse_number
from logitreport.data.cells.value_labels import codes_as_labels, labels_as_trained
from logitreport.data.formats.grid import TOTAL
from logitreport.data.formats.typed import frame_table
from logitreport.data.reader import NO_RULES
from logitreport.data.table import Table
from logitreport.errors import InputError, shown
from logitreport.model.saved.reach import reach_of
from logitreport.model.saved.reasons import contributions, leading, reason_columns
from logitreport.model.saved.record import SavedModel
from logitreport.model.terms.coding import Coding
from logitreport.spec.data_keys import ReadKeys, VariableKeys
from logitreport.stats.arrays import Bools, Floats, Ints, Values
from logitreport.stats.matrix import linear_predictor

if TYPE_CHECKING:
    import pandas as pd

ENCODED_CELLS = 4_000_000
NAMED_LEVELS = 3


@dataclass
class Scores:
    problem: Values  # text, empty where the row was scored
    log_odds: Floats = field(default_factory=lambda: np.empty(0))
    columns: dict[str, Values] = field(default_factory=dict)
    missing: dict[str, Bools] = field(default_factory=dict)
    new_levels: dict[str, list[str]] = field(default_factory=dict)
    new: dict[str, Bools] = field(default_factory=dict)  # unknown levels and unreadable numbers
    outside: dict[str, Floats] = field(default_factory=dict)  # numbers out of reach, else NaN

    @cached_property
    def scored(self) -> Bools:
        return np.asarray(self.problem == "")

    def blame(self, rows: Bools, reasons: str | Values) -> None:
        earlier = self.problem[rows]
        self.problem[rows] = np.where(earlier == "", "", earlier + "; ") + reasons


def known_level(level: str, known: list[str], rules: VariableKeys) -> int | None:
    """Letter case tells levels apart here as it did in training, except in yes/no words."""
    if level in known:
        return known.index(level)
    lenient = level.casefold() in YES_NO_WORDS or parse_number(level) is not None or rules.levels
    return match_level(level, known) if lenient else None


def require_free(table: Table, added: Iterable[str]) -> None:
    if taken := [name for name in added if table.find(name)]:
        raise InputError(
            f"{table.name} already has a column {shown(taken[0])}, which the predictions "
            "would replace. Rename it."
        )


class Scorer:
    def __init__(self, model: SavedModel, keys: ReadKeys | None = None) -> None:
        self.model, self.spec = model, model.spec
        listed = [*(self.spec.data.missing_values or ()), *((keys and keys.missing_values) or ())]
        given = self.spec.data.missing_values is not None or bool(listed)
        self.keys = (keys or ReadKeys()).model_copy(
            update={"missing_values": listed if given else None}
        )
        self.needed = [*model.encoding.variables, *filter(None, [self.spec.offset])]
        self.marks: set[Mark] | None = None

    def rules(self, name: str) -> VariableKeys:
        return self.spec.variables.get(name, NO_RULES)

    def cells(self, table: Table) -> Cells:
        """Later batches of a file keep the decimal mark that its first batch proved."""
        keys = self.keys
        if keys.decimal is None and table.reading.format == "delimited":
            if self.marks is None:
                self.marks = Cells(table, keys).proven_marks
            if not self.marks:
                keys = keys.model_copy(update={"decimal": self.spec.data.decimal})
        return Cells(table, keys, self.marks)

    def _declared_missing(self, name: str, values: Floats) -> Bools:
        """By the file that the model was trained on."""
        found = np.zeros(len(values), dtype=bool)
        for low, high in self.model.declared_missing[name]:
            found |= (values >= low) & (values <= high)
        return found

    def _declared_codes(self, cells: Cells, name: str) -> list[str]:
        if name not in self.model.declared_missing:
            return []
        stored = np.array(cells.labels(cells.table.find(name) or name, NO_RULES).levels or ())
        numbers = np.array([parse_number(text) for text in stored.tolist()], dtype=float)
        return list(stored[self._declared_missing(name, numbers)].tolist())

    def labels(
        self, cells: Cells, name: str, known: Collection[str], rules: VariableKeys | None = None
    ) -> Column:
        """A column in training's terms, whether it and training had a file's labels or codes."""
        own, rules = cells.table.find(name) or name, rules or self.rules(name)
        if declared := self._declared_codes(cells, name):
            listed = [*(rules.missing_values or ()), *declared]
            rules = rules.model_copy(update={"missing_values": listed})
        named, meant = {*known, *rules.recode}, {}
        if codes := cells.table.level_codes(own):
            meant = labels_as_trained(codes, named)
        elif labels := self.model.value_labels.get(name):
            meant = codes_as_labels(labels, set(cells.labels(own, NO_RULES).levels or ()))
        recode = {
            value: rules.recode.get(level, level)
            for value, level in meant.items()
            if value not in declared
        }
        return cells.labels(own, rules.model_copy(update={"recode": rules.recode | recode}))

    def labels_among(
        self, cells: Cells, name: str, known: list[str], levels: Collection[str]
    ) -> Column:
        """Training settled what NA is; a batch's own mix of values must not reopen that."""
        rules = self.rules(name)
        markers = [*(rules.missing_values or ()), *(["NA"] if "NA" not in levels else [])]
        exact = rules.model_copy(update={"levels": known, "missing_values": markers or None})
        return self.labels(cells, name, known, exact)

    def of_other_segments(self, table: Table) -> Bools:
        segment = self.model.segment
        if segment is None or table.find(segment.column) is None:
            return np.zeros(len(table), dtype=bool)
        column = self.labels(self.cells(table), segment.column, [segment.value])
        own = [level == segment.value for level in (*(column.levels or ()), MISSING_LEVEL)]
        return ~np.array(own)[column.values]

    def score(self, table: Table) -> Scores:
        if lacking := [table.lacks(name) for name in self.needed if table.find(name) is None]:
            raise InputError(*(f"{problem} The model needs it." for problem in lacking))
        cells = self.cells(table)
        scores = Scores(np.full(len(table), "", dtype=object))
        if (segment := self.model.segment) is not None:
            scores.blame(
                self.of_other_segments(table),
                f"the model is for {segment.column} = {shown(segment.value)}",
            )
        for name in self.needed:
            variable = self.model.variables.get(name)
            read = self._numbers if variable is None or variable.levels is None else self._levels
            read(cells, name, scores)
            if self.spec.missing.kind == "drop" or variable is None:
                scores.blame(scores.missing[name], f"{name} is missing")
            elif not self.knows_missing(name):
                scores.blame(
                    scores.missing[name], f"{name} is missing, as it never was in training"
                )
        if table.clutter is not None:
            is_data = (table.clutter == "") | self._has_a_level_called_total(scores)
            scores.problem = np.where(is_data, scores.problem, table.clutter)
        weights = self.model.beta
        scores.log_odds = np.full((len(table), *weights.shape[1:]), np.nan)
        for rows, x in self._encoded(scores):
            offset = None if self.spec.offset is None else scores.columns[self.spec.offset][rows]
            scores.log_odds[rows] = linear_predictor(x, weights, offset)
        return scores

    def _encoded(self, scores: Scores) -> Iterator[tuple[Ints, Floats]]:
        """The rows that can be scored and their matrix, a piece at a time."""
        encoding, sound = self.model.encoding, np.flatnonzero(scores.scored)
        for rows in np.array_split(sound, len(sound) * len(self.model.beta) // ENCODED_CELLS + 1):
            data = {name: values[rows] for name, values in scores.columns.items()}
            x = encoding.matrix(data, len(rows))
            if self.model.filler is not None:
                self.model.filler.fill(x, encoding, data)
            yield rows, x

    def contributions(self, scores: Scores) -> Floats:
        """What each predictor adds to each row's log-odds. Zero for a row that wasn't scored."""
        found = np.zeros((len(scores.problem), len(self.model.encoding.variables)))
        for rows, x in self._encoded(scores):
            found[rows] = contributions(self.model, x, scores.log_odds[rows])
        return found

    def _has_a_level_called_total(self, scores: Scores) -> Bools:
        """Training shows that such a row is no footer."""
        found = np.zeros(len(scores.problem), dtype=bool)
        for name, variable in self.model.variables.items():
            for code, level in enumerate(variable.levels or ()):
                if TOTAL.fullmatch(level):
                    found |= scores.columns[name] == code
        return found

    def _codings(self, name: str) -> list[Coding]:
        return self.model.encoding.codings_of.get(name, [])

    def knows_missing(self, name: str) -> bool:
        """Whether training had to deal with this predictor's being missing."""
        if self.model.filler is not None:
            return self.model.baselines[name].counts[-1] > 0
        coding = self._codings(name)[0]
        known = [coding.levels[level] for level in coding.present] if coding.levels else []
        return coding.indicator or MISSING_LEVEL in known

    def _out_of_reach(self, name: str, values: Floats, scores: Scores) -> Bools:
        """Numbers that training says nothing about, which would get an absurd risk."""
        codings, outside = self._codings(name), np.zeros(len(values), dtype=bool)
        if not codings:  # the offset
            return outside
        amounts = self.model.variables[name].measured(values)
        if reach := reach_of(self.model, name, self.rules(name).score_range):
            outside = reach.excludes(amounts)
            texts = [f"{name} is {v:.10g}, {reach.described}" for v in amounts[outside].tolist()]
            scores.blame(outside, np.array(texts, dtype=object))
        for code in set(codings[0].special) - set(codings[0].marked):
            scores.blame(values == code, f"{name} is {code:g}, a code that training lacked")
        for coding in codings:
            term = coding.term
            rejected = ~outside & term.rejects(amounts)
            scores.blame(rejected, f"{name} is not {term.takes}, so it has no {term.gives}")
            if coding.lacks_levels:
                empty = ~np.isin(coding.codes(values), coding.present) & ~np.isnan(amounts)
                scores.blame(
                    ~outside & empty, f"{name} falls in a group that training had no rows in"
                )
        return outside

    def _numbers(self, cells: Cells, name: str, scores: Scores) -> None:
        own, rules, variable = (
            cells.table.find(name) or name,
            self.rules(name),
            self.model.variables.get(name),
        )
        suffix = variable.suffix if variable else None
        found = cells.numbers(own, rules, suffix)
        if found.unreadable.any():  # another program may save a 0/1 column as true and false
            recode = {"true": "1", "false": "0"} | rules.recode
            found = cells.numbers(own, rules.model_copy(update={"recode": recode}), suffix)
        values, wrong = found.column.values, found.unreadable
        if name in self.model.declared_missing:
            values = np.where(self._declared_missing(name, values), np.nan, values)
        texts = [
            f"{name} is {shown(found.cell(row))}, not a number"
            for row in np.flatnonzero(wrong).tolist()
        ]
        scores.blame(wrong, np.array(texts, dtype=object))
        outside = self._out_of_reach(name, np.where(wrong, np.nan, values), scores)
        if outside.any():
            scores.outside[name] = np.where(outside, values, np.nan)
        unusable = wrong | outside
        scores.columns[name] = np.where(unusable, np.nan, values) if unusable.any() else values
        scores.missing[name], scores.new[name] = np.isnan(values) & ~wrong, wrong

    def _levels(self, cells: Cells, name: str, scores: Scores) -> None:
        coding = self._codings(name)[0]
        levels, rules = coding.levels or (), self.rules(name)
        known = [levels[index] for index in coding.present]
        column = self.labels_among(cells, name, known, levels)
        found = [known_level(level, known, rules) for level in column.levels or ()]
        filled = self.spec.missing.kind == "impute" and MISSING_LEVEL in known
        gap = levels.index(MISSING_LEVEL) if filled else -1
        lookup = np.array([*(-2 if k is None else coding.present[k] for k in found), gap])
        codes = lookup[column.values]
        new = codes == -2
        texts = [
            f"{name} is {shown(level)}, a level that training lacked"
            for level in column.levels or ()
        ]
        scores.blame(new, np.array(texts, dtype=object)[column.values[new]])
        scores.columns[name] = np.maximum(codes, -1)
        commonest = np.argsort(-np.bincount(column.values[new]), kind="stable")[:NAMED_LEVELS]
        scores.new_levels[name] = [(column.levels or ())[k] for k in commonest if found[k] is None]
        scores.missing[name], scores.new[name] = column.missing, new

    def number_columns(self, table: Table) -> list[str]:
        classes = self.model.outcome.classes
        chances = [f"probability_{own}" for own in classes.names] if classes else ["probability"]
        card = self.model.card
        return [*chances, *(card.beside(table.columns).columns if card else ())]

    @staticmethod
    def text_columns(reasons: int) -> list[str]:
        return ["predicted", *reason_columns(reasons), "problem"]

    def added_columns(self, table: Table, reasons: int = 0) -> dict[str, Values]:
        """Probabilities, a scorecard's `score` and `grade`, `predicted`, reasons and `problem`."""
        added = [*self.number_columns(table), *self.text_columns(reasons)]
        require_free(table, added)
        scores = self.score(table)
        p = self.model.chances(scores.log_odds)
        call = np.where(scores.scored, self.model.predicted(p), -1)
        problem = np.where(scores.scored, np.array(None), scores.problem)
        marks = self.points_and_grades(scores)
        called = np.array([*self.model.outcome.names, None])[call]
        names = self.model.encoding.variables
        why = leading(names, self.contributions(scores), reasons).T if reasons else ()
        return dict(zip(added, (*p.T, *marks, called, *why, problem), strict=True))

    def points_and_grades(self, scores: Scores) -> list[Floats]:
        """NaN for a row that wasn't scored. A model without a card has neither."""
        if (card := self.model.card) is None:
            return []
        points = card.scores(self.model.encoding, scores.columns, len(scores.problem))
        return [np.where(scores.scored, own, np.nan) for own in (points, card.grades(points))]


@dataclass(frozen=True)
class Model(SavedModel):
    """A fitted model."""

    def predict(self, frame: "pd.DataFrame", reasons: int = 0) -> "pd.DataFrame":
        """The frame's rows, with their probabilities, `predicted`, reasons and `problem` added."""
        return frame.assign(**Scorer(self).added_columns(frame_table(frame), reasons))

    def export(
        self,
        to: str,
        *,
        table: str | None = None,
        dialect: str | None = None,
        keep: Collection[str] = (),
    ) -> str | bytes:
        """The model as the text of `sql` or `python`, or the bytes of an `xlsx` workbook."""
        from logitreport.model.export.targets import exported

        return exported(self, to, table, dialect, keep)
