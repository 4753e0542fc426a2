"""The columns that say how rows were gathered: outcome, weights, clusters and samples."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from logitreport.data.cells.columns import Column
from logitreport.data.cells.numbers import floats
from logitreport.data.classes import read_classes
from logitreport.data.outcome import Outcome, resolve_sides
from logitreport.data.reader import Reader
from logitreport.data.rows import Roles, without_codes
from logitreport.data.survey import combined_codes, read_strata
from logitreport.errors import Problems, shown
from logitreport.stats.arrays import Bools, Floats, Ints
from logitreport.stats.uncertainty import Strata

GIVEN_SCORE = "given"  # its key among the scores
SHORTEST_CODE = 999  # among sampling weights, whose tail is long
SAMPLES = ("train", "validation", "test")
SAMPLE_WORDS = {"train": 0, "training": 0, "validation": 1, "valid": 1, "test": 2, "testing": 2}


@dataclass
class StudyDesign:
    """`events` and `non_events` hold each row's weight on either side, NaN where unknown.

    Among more classes, those after the first count as events, and `labels` tells them apart.
    """

    outcome: Outcome | None = None
    events: Floats = field(default_factory=lambda: np.empty(0))
    non_events: Floats = field(default_factory=lambda: np.empty(0))
    labels: Floats | None = None
    offset: Floats | None = None
    cluster: Ints | None = None
    cluster_names: list[str] = field(default_factory=list)
    strata: Strata | None = None
    sets: Ints | None = None
    ids: Column | None = None
    roles: Roles = field(default_factory=Roles)
    required: dict[str, Column] = field(default_factory=dict)

    def need(self, column: Column) -> Column:
        self.required[column.name] = column
        return column


def _weights(reader: Reader, design: StudyDesign, name: str, whole: bool) -> Floats:
    column = design.need(reader.numeric(name))
    values: Floats = column.values
    wrong: Bools = (values < 0) | (whole & (abs(values - values.round()) > 1e-9))
    if wrong.any():
        row = int(np.argmax(wrong))
        fix = "Weights and counts can't be negative."
        if values[row] > 0:
            fix = "Counts must be whole numbers; for survey weights, set weights.kind to sampling."
        raise reader.table.error(column.name, f"found {values[row]:g}. {fix}", row)
    if not whole and (codes := [c for c in reader.unsettled_codes(column) if c >= SHORTEST_CODE]):
        raise reader.codes_error(column.name, codes, modelled=False)
    if whole and np.nansum(values) > 1e15:
        raise reader.table.error(column.name, "the counts are over the limit of 1e15 in all.")
    return values


def _sides(reader: Reader, column: Column) -> tuple[tuple[str, ...], tuple[str, ...]]:
    keys = reader.job.spec.outcome
    named = {
        side: reader.labelled(column.name, getattr(keys, side))
        for side in keys.given("event", "non_event")
    }
    return resolve_sides(
        column,
        keys.model_copy(update=named),
        reader.table,
        lambda key, text: reader.job.origin.error(("outcome", key), text),
    )


def _outcome(reader: Reader, design: StudyDesign) -> None:
    spec = reader.job.spec
    keys = spec.outcome
    name = reader.own(keys.column or keys.events or "")
    label = reader.rules(name).label or reader.table.labels.get(name, name)
    if keys.non_events is not None:
        design.outcome = Outcome(name, label, (name,), (reader.own(keys.non_events),), counts=True)
        design.events = _weights(reader, design, name, whole=True)
        design.non_events = _weights(reader, design, keys.non_events, whole=True)
        return
    column = design.need(reader.labels(name))
    if keys.kind == "binary":
        design.outcome = Outcome(name, label, *_sides(reader, column))
    else:
        classes = read_classes(reader, column, ordered=keys.kind == "ordinal")
        design.outcome = Outcome(name, label, (), (), classes=classes)
    labels = design.outcome.code(column)[0]
    design.labels = labels if design.outcome.classes else None
    y = np.minimum(labels, 1)
    w = 1.0 if spec.weights is None else _weights(reader, design, spec.weights.column, spec.counted)
    design.events, design.non_events = y * w, (1 - y) * w


def _identifiers(reader: Reader, name: str) -> Column:
    column = reader.labels(name)
    stored = reader.table.columns[column.name]
    if pa.types.is_float64(stored.type) and (rounded := abs(floats(stored)) > 2.0**53).any():
        raise reader.table.error(
            column.name,
            "identifiers this long lose digits when they are stored as decimal numbers, so "
            "different ones may have merged. Export the column as text.",
            int(np.argmax(rounded)),
        )
    return column


def _clusters(reader: Reader, design: StudyDesign) -> None:
    spec = reader.job.spec
    if spec.id is not None:
        design.ids = _identifiers(reader, spec.id)
    strata = [] if spec.strata is None else [design.need(reader.labels(spec.strata))]
    if spec.sets is not None:
        design.sets = design.need(_identifiers(reader, spec.sets)).values
    elif spec.cluster:
        columns = [design.need(_identifiers(reader, name)) for name in spec.cluster]
        design.cluster_names = [column.name for column in columns]
        design.cluster = combined_codes([*strata, *columns])
    elif (ids := design.ids) is not None and len(ids.levels or ()) < (~ids.missing).sum():
        if strata:
            message = f"{shown(ids.name)} repeats. With strata, name the sampling units as cluster."
            raise reader.job.origin.error(("id",), message)
        design.cluster_names = [ids.name]
        alone = len(ids.levels or ()) + np.cumsum(ids.missing) - 1
        design.cluster = np.where(ids.missing, alone, ids.values)
    design.strata = read_strata(reader)


def _samples(reader: Reader, design: StudyDesign) -> None:
    keys = reader.job.spec.validation
    if keys.column is not None:
        column = design.need(reader.labels(keys.column))
        roles = [SAMPLE_WORDS.get(level.casefold()) for level in column.levels or ()]
        if None in roles:
            odd = roles.index(None)
            raise reader.table.error(
                column.name,
                f"{shown((column.levels or ())[odd])} is not train, validation or test. "
                "Correct it, or map it with recode.",
                column.first_row(odd),
            )
        design.roles = replace(design.roles, sample=np.array([*roles, 0])[column.values])
    elif keys.date is not None and keys.test_from is not None:
        values, start = reader.against(keys.date, keys.test_from, ("validation", "test_from"))
        design.need(Column(reader.own(keys.date), np.where(np.isnan(values), np.nan, 0.0)))
        design.roles = replace(design.roles, sample=np.where(values >= start, 2, 0))


def _folds(reader: Reader, design: StudyDesign) -> None:
    spec = reader.job.spec
    names = spec.validation.fold_column, spec.selection.lasso.fold_column
    fold, lasso_fold = (None if name is None else reader.labels(name).values for name in names)
    design.roles = replace(design.roles, fold=fold, lasso_fold=lasso_fold)


def _score(reader: Reader, name: str) -> Column:
    """A code has no rank among the scores, so its row lacks one."""
    column = reader.numeric(name)
    if codes := reader.unsettled_codes(column):
        raise reader.codes_error(column.name, codes, modelled=False)
    return replace(column, values=without_codes(column.values, reader.special(name)))


def read_study_design(reader: Reader, problems: Problems) -> StudyDesign:
    spec, design = reader.job.spec, StudyDesign()
    for read in (_outcome, _clusters, _samples, _folds):
        with problems.collect():
            read(reader, design)
    with problems.collect():
        if spec.offset is not None:
            design.offset = design.need(reader.numeric(spec.offset)).values
            if (far := abs(design.offset) > 100).any():
                row = int(np.argmax(far))
                raise reader.table.error(
                    reader.own(spec.offset),
                    f"{design.offset[row]:g} is too large for an offset, which is in log-odds. "
                    "Take its logarithm, or make it a predictor.",
                    row,
                )
    for name, rival in spec.compare.items():
        with problems.collect():
            if rival.score is not None:
                design.roles.scores[name] = design.need(_score(reader, rival.score)).values
    with problems.collect():
        if spec.existing and (score := spec.existing.score):
            design.roles.scores[GIVEN_SCORE] = design.need(_score(reader, score)).values
    return design
