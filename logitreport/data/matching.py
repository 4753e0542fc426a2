"""Matched sets: the rows that they leave unusable, and columns that look like them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitreport.data.cells.columns import GLANCE
from logitreport.data.rows import is_missing
from logitreport.data.screening.column_names import names_matched_sets
from logitreport.data.study_design import StudyDesign
from logitreport.data.typed_columns import Typed
from logitreport.errors import Finding, InputError
from logitreport.spec.dump import flow
from logitreport.stats.arrays import Bools, Values

FEWEST_SETS = 10
ONE_EVENT_EACH = 0.95  # of the groups, since a few sets may have lost their case
EQUAL_EVENTS = 0.8
MANY_UNMATCHED = 0.05


def has_counterpart(design: StudyDesign, used: Bools) -> Bools:
    """The rows of sets that have both a case and a control."""
    assert design.sets is not None
    sets = np.maximum(design.sets, 0)
    cases, controls = (
        np.bincount(sets, used & (side > 0)) > 0 for side in (design.events, design.non_events)
    )
    return np.asarray(used & (cases & controls)[sets])


def unmatched_rows(design: StudyDesign, complete: Bools, used: Bools) -> Iterator[Finding]:
    assert design.sets is not None
    if lost := int((complete & ~used).sum()):
        sets, share = len(np.unique(design.sets[complete & ~used])), lost / complete.sum()
        severity: Literal["warning", "note"] = "warning" if share > MANY_UNMATCHED else "note"
        yield Finding("unmatched_rows", severity, None, {"rows": lost, "sets": sets})


def _has_one_event_each(values: Values, is_event: Bools) -> bool:
    known = ~is_missing(values)
    first_events = values[:20_000][(is_event & known)[:20_000]][:GLANCE]
    others = values[:GLANCE][(known & ~is_event)[:GLANCE]]
    repeats = len(np.unique(first_events)) < ONE_EVENT_EACH * len(first_events)
    if repeats or (others % 1).any() or (first_events % 1).any():  # most columns end here
        return False
    index = np.unique(values[known], return_inverse=True)[1]
    events, sizes = np.bincount(index, is_event[known]), np.bincount(index)
    sets = int(((events == 1) & (sizes > 1)).sum())
    return sets >= FEWEST_SETS and (events == 1).mean() >= ONE_EVENT_EACH and 2 * sets > len(sizes)


def _has_equal_events(values: Values, is_event: Bools) -> bool:
    """A looser test, for a column that is named like sets."""
    known = ~is_missing(values)
    index = np.unique(values[known], return_inverse=True)[1]
    events, sizes = np.bincount(index, is_event[known]), np.bincount(index)
    alike = np.bincount(events[(events > 0) & (events < sizes)].astype(np.intp)).max(initial=0)
    return bool(alike >= max(FEWEST_SETS, EQUAL_EVENTS * len(sizes)))


@dataclass(frozen=True)
class SetColumn:
    """A column that divides the rows into groups with equally many events."""

    name: str
    role: Literal["id", "cluster", "predictor"] | None


def set_columns(typed: Typed) -> list[SetColumn]:
    """Those that are named like sets come first."""
    reader, design, spec = typed.reader, typed.design, typed.reader.job.spec
    if spec.matched is not None or spec.weights is not None or spec.outcome.events is not None:
        return []
    if design.labels is not None:
        return []
    found = {SetColumn(n, "predictor"): own.values for n, own in typed.predictors.columns.items()}
    if design.cluster is not None:
        found[SetColumn(design.cluster_names[-1], "cluster" if spec.cluster else "id")] = (
            design.cluster
        )
    taken = {own.name for own in found}
    for name in reader.table.columns:
        left_out = typed.predictors.left_out.get(name) in ("identifier", "survey_design")
        if name not in taken and (left_out or names_matched_sets(name)):
            codes = reader.table.columns[name].dictionary_encode().combine_chunks().indices
            found[SetColumn(name, None)] = np.asarray(codes.cast("int64").fill_null(-1))
    matching = (
        own
        for own, values in found.items()
        if _has_one_event_each(values, design.events > 0)
        or (names_matched_sets(own.name) and _has_equal_events(values, design.events > 0))
    )
    return sorted(matching, key=lambda own: not names_matched_sets(own.name))


def sets_error(typed: Typed, column: SetColumn) -> InputError:
    how = {"cluster": " in place of cluster", "predictor": ", and don't list it as a predictor"}
    return typed.reader.table.error(
        column.name,
        "it divides the rows into groups with equally many events, as in a matched case-control "
        f"study, for which an ordinary model is wrong. Write matched: {flow(column.name)}"
        f"{how.get(column.role or '', '')}. If the rows aren't matched, write matched: false.",
    )
