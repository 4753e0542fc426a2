"""Held-out performance within groups of rows."""

from dataclasses import replace

import numpy as np

from logitreport.data.cells.inference import MANY_VALUES
from logitreport.data.rows import Variable
from logitreport.model.terms.derived import Groups
from logitreport.sections.part import Part
from logitreport.sections.study.landmarks import Landmarks
from logitreport.sections.study.performance import Performance
from logitreport.sections.study.study import Study
from logitreport.spec.base import name_key


def _groups(study: Study, variable: Variable) -> Groups:
    """A number that takes many values is split at its quartiles."""
    if variable.levels is not None:
        return Groups.of_factor(variable, filled=False)
    every = variable.measured(study.dataset.rows.roles.subgroups[variable.name])
    if len(values := np.unique(every[~np.isnan(every)])) <= MANY_VALUES:
        return Groups.of_values(variable, values.tolist())
    train = replace(study.split.train, columns=study.split.train.roles.subgroups)
    return Groups.at_cuts(variable, Landmarks.of(variable, train).quartiles)


def compute(study: Study) -> dict[str, dict[str, Performance]]:
    scored = study.predictions.final
    thresholds = np.broadcast_to(study.predictions.threshold.for_rows(scored), len(scored.y))
    columns = study.predictions.samples[study.predictions.headline].roles.subgroups
    asked, results = set(map(name_key, study.spec.subgroups)), {}
    for name in (name for name in columns if name_key(name) in asked):
        groups = _groups(study, study.dataset.subgroups[name])
        index = groups.group_of(columns[name])
        members = {
            level: np.flatnonzero(index == k)
            for k, level in enumerate(groups.all_names)
            if k in index
        }
        results[name] = {
            level: study.predictions.measurer.at(scored.take(rows), thresholds[rows])
            for level, rows in members.items()
        }
    return results


SUBGROUPS = Part(compute, applies=lambda study: bool(study.spec.subgroups))
