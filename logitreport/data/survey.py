"""A survey's strata and sampling units, which are counted before any row is left out."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from logitreport.data.cells.columns import Column
from logitreport.data.reader import Reader
from logitreport.data.rows import Rows
from logitreport.data.screening import column_names as named
from logitreport.data.table import Table
from logitreport.errors import Finding, shown
from logitreport.spec.keys import Spec
from logitreport.stats.arrays import Ints
from logitreport.stats.uncertainty import Strata


def _design_columns(spec: Spec) -> list[str]:
    return [] if spec.counted else [*filter(None, [spec.strata]), *spec.cluster]


def remembering_design(spec: Spec, table: Table) -> Table:
    """Any part of the result is a subpopulation of the whole survey."""
    names = [own for name in _design_columns(spec) if (own := table.find(name))]
    if table.survey is not None or not names:
        return table
    return table.with_same_cells(
        survey=replace(table, columns={n: table.columns[n] for n in names})
    )


def combined_codes(columns: list[Column]) -> Ints:
    """A number from 0 for each combination of levels that occurs."""
    codes = np.zeros(len(columns[0].values), dtype=np.int64)
    for column in columns:
        combined = codes * (len(column.levels or ()) + 1) + column.values + 1
        codes = np.unique(combined, return_inverse=True)[1]
    return codes


def read_strata(reader: Reader) -> Strata | None:
    spec, whole = reader.job.spec, reader.table.survey
    if whole is None:
        return None
    columns = [Reader(reader.job, whole).labels(name) for name in _design_columns(spec)]
    stratum = columns[0].values if spec.strata else np.zeros(len(whole), dtype=np.intp)
    known = np.flatnonzero(~np.logical_or.reduce([column.missing for column in columns]))
    if spec.cluster:
        known = known[np.unique(combined_codes(columns)[known], return_index=True)[1]]
    units = np.bincount(stratum[known], minlength=stratum.max() + 1)
    if spec.strata and units.max(initial=0) < 2:
        raise reader.job.origin.error(
            ("strata",),
            f"no stratum of {shown(spec.strata)} has two sampling units, so there is no variance "
            "to estimate. Check that strata and cluster aren't swapped.",
        )
    own = stratum[np.searchsorted(whole.numbers, reader.table.numbers)]
    return Strata(np.maximum(own, 0), units, declared=spec.strata is not None)


def lonely_strata(rows: Rows) -> Iterator[Finding]:
    if rows.strata is not None and rows.strata.declared:
        lonely = int((rows.strata.units[rows.strata.present(rows.w)] == 1).sum())
        if lonely:
            yield Finding("lonely_strata", "note", None, {"strata": lonely})


@dataclass(frozen=True)
class DesignColumns:
    """Columns whose names say that they belong to a survey's design."""

    weights: list[str]
    strata: list[str]
    units: list[str]

    @classmethod
    def among(cls, names: Iterable[str]) -> "DesignColumns":
        """`names` are known to be of the design, so what isn't a stratum or unit is a weight."""
        found = cls([], [], [])
        for name in names:
            if named.names_sampling_units(name):
                found.units.append(name)
            elif named.names_strata_or_units(name) or named.names_a_stratum_or_floor(name):
                found.strata.extend([name] * (not named.names_a_population_size(name)))
            else:
                found.weights.append(name)
        return found

    def keys(self, spec: Spec) -> dict[str, object]:
        """What a spec lacks of the design; nothing if there is a choice to make."""
        weights = [] if spec.weights else self.weights
        if len(self.strata) > 1 or len(self.units) > 1 or (spec.counted and len(weights) != 1):
            return {}
        keys = {
            "weights": weights and {"column": weights[0], "kind": "sampling"},
            "strata": spec.strata is None and self.strata and self.strata[0],
            "cluster": not spec.cluster and self.units and self.units[0],
        }
        return {key: value for key, value in keys.items() if value}


def unused_design(reader: Reader, used: Collection[str], left_out: list[str]) -> Iterator[Finding]:
    """`left_out` are the design's columns that default predictors told by their values too."""
    spec = reader.job.spec
    others = [name for name in reader.table.columns if name not in used and name not in left_out]
    groups = [name for name in others if named.names_strata_or_units(name)]
    weights = [name for name in others if named.names_a_sampling_weight(name)]
    columns = left_out + (groups + weights if groups and (weights or not spec.counted) else [])
    if not spec.counted:
        design = DesignColumns.among(columns)
        columns = design.strata * (spec.strata is None) + design.units * (not spec.cluster)
    if columns and spec.sets is None:
        figures = {"columns": columns, "weighted": not spec.counted}
        yield Finding("survey_design", "warning", None, figures)
