"""Held-out performance within groups of rows."""

import numpy as np

from logitreport.data.levels import MISSING_LEVEL
from logitreport.data.rows import Variable
from logitreport.data.study_design import extra_key
from logitreport.data.typed import number_text
from logitreport.model.coding import bin_names
from logitreport.model.validation import FINAL
from logitreport.sections.landmarks import Landmarks
from logitreport.sections.performance import Performance
from logitreport.sections.study import Study
from logitreport.stats.arrays import Ints

MOST_NUMERIC_GROUPS = 12


def _groups(study: Study, variable: Variable) -> tuple[tuple[str, ...], Ints]:
    """A number that takes many values is split at its quartiles."""
    key = extra_key("subgroup", variable.name)
    values = study.samples[study.headline].columns[key]
    if variable.levels is not None:
        return variable.levels, values
    every = study.dataset.rows.columns[key]
    cuts = np.unique(every[~np.isnan(every)])
    if len(cuts) <= MOST_NUMERIC_GROUPS:
        names, index = tuple(map(number_text, cuts.tolist())), np.searchsorted(cuts, values)
    else:
        quartiles = Landmarks.of(Variable(key, ""), study.train).quartiles
        names, index = bin_names(quartiles), np.searchsorted(quartiles, values, side="right")
    return (*names, MISSING_LEVEL), np.where(np.isnan(values), len(names), index)


def compute(study: Study) -> dict[str, dict[str, Performance]]:
    scored = study.scored[FINAL][study.headline]
    thresholds = np.broadcast_to(study.threshold.for_rows(scored), len(scored.y))
    results = {}
    for name, variable in study.dataset.subgroups.items():
        levels, index = _groups(study, variable)
        members = {level: np.flatnonzero(index == k) for k, level in enumerate(levels)}
        results[name] = {
            level: study.scorecard.at(scored.take(rows), thresholds[rows])
            for level, rows in members.items()
            if len(rows)
        }
    return results
