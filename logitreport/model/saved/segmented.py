"""The models of a `by` run, each applied to the rows of its own segment."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.formats.grid import TOTAL
from logitreport.data.table import Table
from logitreport.errors import InputError, listing, shown
from logitreport.model.saved.loading import load_model, read_versioned
from logitreport.model.saved.record import FORMAT, MODEL_FILE, Segment
from logitreport.model.saved.scoring import Model, Scorer, known_level, require_free
from logitreport.spec.data_keys import ReadKeys
from logitreport.stats.arrays import Ints, Values

INDEX_FILE = "results.json"
WHY_NO_MODEL = {"check_failed": "whose model failed its checks"}


@dataclass(frozen=True)
class SegmentModels:
    column: str
    statuses: dict[str, str]  # of every segment of the run
    models: dict[str, Model] = field(repr=False)  # of those that have one to use

    def __post_init__(self) -> None:
        if not self.models:
            raise InputError(
                f"No segment of {shown(self.column)} has a model that passed its checks. "
                "The run's index.html says why."
            )

    @property
    def notice(self) -> str | None:
        """As with a single model, a run that fails leaves the last good one in use."""
        if not (earlier := [value for value in self.models if self.statuses[value] != "ok"]):
            return None
        return (
            f"The latest run failed for {self.column} = {listing(earlier)}, so those rows are "
            "scored with the last model that passed."
        )


def _listed_segments(index: Path) -> tuple[str, dict[str, tuple[str, str]]] | None:
    """The `by` column, and each segment's status and folder, if the file is a `by` run's."""
    stored = read_versioned(index, INDEX_FILE, FORMAT)
    if "segments" not in stored:
        return None
    try:
        return str(stored["by"]), {
            value: (str(own["status"]), Path(own["folder"]).name)
            for value, own in stored["segments"].items()
        }
    except (LookupError, TypeError, AttributeError):
        raise InputError(f"{index} is damaged. Use the one that logitreport run wrote.") from None


def load_models(path: str | os.PathLike[str]) -> Model | SegmentModels:
    """One model, or those of a `by` run's folder.

    The index says which segments count, since the folders of former ones stay on disk.
    """
    folder = Path(path)
    has_index = (folder / "index.html").is_file() or not (folder / MODEL_FILE).exists()
    index = folder / INDEX_FILE
    if not (has_index and index.is_file() and (listed := _listed_segments(index))):
        return load_model(path)
    (column, segments), models = listed, {}
    for value, (_, name) in segments.items():
        if (file := folder / name / MODEL_FILE).exists():
            models[value] = load_model(file)
            if models[value].segment not in (None, Segment(column, value)):
                raise InputError(
                    f"{file} is not the model for {column} = {shown(value)}. Remove it, or run "
                    "the spec again."
                )
    return SegmentModels(column, {value: own[0] for value, own in segments.items()}, models)


class SegmentScorer:
    def __init__(self, segments: SegmentModels, keys: ReadKeys | None = None) -> None:
        self.segments = segments
        # Rows reach a model already sorted by segment, so it needn't look again.
        self.scorers = {
            value: Scorer(replace(model, segment=None), keys)
            for value, model in segments.models.items()
        }
        self._first = next(iter(self.scorers.values()))  # the segments share one spec
        self.keys = self._first.keys
        needs = [scorer.needed for scorer in self.scorers.values()]
        self.needed = [segments.column, *(n for n in needs[0] if all(n in own for own in needs))]

    def _segments_of(self, table: Table) -> tuple[list[str], Ints]:
        """The values that the rows have, as the run named them, and each row's place among them."""
        name, known = self.segments.column, list(self.segments.statuses)
        if table.find(name) is None:
            raise InputError(f"{table.lacks(name)} It says which segment's model scores a row.")
        column = self._first.labels_among(self._first.cells(table), name, known, known)
        values = []
        for level in (*(column.levels or ()), MISSING_LEVEL):
            match = known_level(level, known, self._first.rules(name))
            values.append(level if match is None else known[match])
        return values, np.where(column.missing, len(values) - 1, column.values)

    def _why_unscored(self, value: str) -> str:
        name, status = self.segments.column, self.segments.statuses.get(value)
        if status is None and value == MISSING_LEVEL:
            return f"{name} is missing"
        why = WHY_NO_MODEL.get(status, "that has no model") if status else "that training lacked"
        return f"{name} is {shown(value)}, a segment {why}"

    def _blank_columns(self, table: Table, reasons: int) -> dict[str, Values]:
        """Segments may differ in their classes, so these are the columns of any of them."""
        numbers = [
            name for scorer in self.scorers.values() for name in scorer.number_columns(table)
        ]
        rows, texts = len(table), self._first.text_columns(reasons)
        return {name: np.full(rows, np.nan) for name in numbers} | {
            name: np.full(rows, None) for name in texts
        }

    def added_columns(self, table: Table, reasons: int = 0) -> dict[str, Values]:
        added = self._blank_columns(table, reasons)
        require_free(table, added)
        values, places = self._segments_of(table)
        order = np.argsort(places, kind="stable")
        present, starts = np.unique(places[order], return_index=True)
        for place, rows in zip(present.tolist(), np.split(order, starts)[1:], strict=True):
            value = values[place]
            if (scorer := self.scorers.get(value)) is None:
                clutter = np.array("") if table.clutter is None else table.clutter[rows]
                added["problem"][rows] = np.where(clutter == "", self._why_unscored(value), clutter)
                continue
            own = table.take(rows)
            if TOTAL.fullmatch(value):  # training shows that such a row is no footer
                own.clutter = None
            scorer.marks = self._first.marks  # a few rows may not show the decimal mark
            for name, column in scorer.added_columns(own, reasons).items():
                added[name][rows] = column
        return added


def scorer_of(model: Model | SegmentModels, keys: ReadKeys | None = None) -> Scorer | SegmentScorer:
    return SegmentScorer(model, keys) if isinstance(model, SegmentModels) else Scorer(model, keys)
