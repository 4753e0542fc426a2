"""The exposure's odds ratio within subgroups, from the final model with one interaction."""

from dataclasses import dataclass, replace

import numpy as np

from logitreport.data.rows import is_missing
from logitreport.model.terms.derived import Groups, Within
from logitreport.sections.exposure.side_models import (
    Ratio,
    SideModel,
    Tally,
    class_sizes,
    exposure_terms,
    final_covariates,
    request_of,
    tallies,
)
from logitreport.sections.model.statements import Statement
from logitreport.sections.study.grouping import MEDIAN, column_of, groups_of
from logitreport.sections.study.study import Study
from logitreport.stats.uncertainty import holm

EVERYONE = "all"


@dataclass(frozen=True)
class Subgroups:
    p_interaction: float
    p_holm: float  # allowing for the number of columns
    levels: dict[str, dict[str, Ratio]]
    counts: dict[str, dict[str, Tally]]  # at each of the exposure's levels, or of all its rows
    split_at: float | None


def _counts(study: Study, groups: Groups, arms: Groups | None) -> list[dict[str, Tally]]:
    if arms is None:
        variable, values = column_of(study.dataset, request_of(study).name)
        known = ~is_missing(variable.measured(values))
        return [{EVERYONE: own} for own in tallies(study, groups, known)]
    index = arms.group_of(study.dataset.rows.columns[arms.variables[0]])
    each = (tallies(study, groups, index == k) for k in range(len(arms.names)))
    return [dict(zip(arms.names, own, strict=True)) for own in zip(*each, strict=True)]


def _interaction_p(
    model: SideModel, crossed: list[Within], groups: Groups, compared: list[int]
) -> float:
    """That the exposure's coefficients are the same in these groups."""
    fitted = model.fitted
    present, width = fitted.encoding.coding[groups].present, len(fitted.encoding.owners)
    each = np.count_nonzero(fitted.columns == fitted.columns[-1])  # parameters of a column
    raw = np.zeros((width + 1, each, fitted.parameters))  # the last is the first group's own zero
    slopes = fitted.to_raw[fitted.columns > 0].reshape(-1, each, fitted.parameters)
    raw[np.setdiff1d(fitted.columns, 0)] = slopes
    # The groups vary fastest among a product's columns.
    blocks = [fitted.encoding.blocks[term] for term in crossed]
    if len(compared) < 2 or not (columns := np.concatenate(blocks)).size:
        return np.nan
    by_group = np.insert(columns.reshape(-1, len(present) - 1), 0, width, axis=1)
    first, *others = (by_group[:, present.index(k)] for k in compared)
    pairs = [(a, b) for own in others for a, b in zip(own, first, strict=True)]
    rows = np.array([raw[a] - raw[b] for a, b in pairs if raw[a].any() or a == width])
    rows = rows[rows.any(axis=2)] if len(rows) else rows
    return model.estimates.tests([(rows, rows[:0])])[0].p if len(rows) else np.nan


def _within(
    study: Study, name: str, stated: dict[str, Statement], arms: Groups | None
) -> Subgroups:
    groups, own = groups_of(study.dataset, name, MEDIAN), exposure_terms(study)
    crossed = [Within.of(term, groups) for term in own]
    model = SideModel.of(study, [*own, *final_covariates(study), groups, *crossed])
    present = model.fitted.encoding.coding[groups].present
    asked = [
        replace(s, within={name: groups.value_in(k)}) for k in present for s in stated.values()
    ]
    ratios, counts = iter(model.ratios(asked)), _counts(study, groups, arms)
    levels = {groups.all_names[k]: {key: next(ratios) for key in stated} for k in present}
    outcomes = np.count_nonzero(class_sizes(study, groups), axis=1)
    telling = [k for k in present if outcomes[k] > 1]
    for k in set(present) - set(telling):  # any ratio would be the penalty's own
        levels[groups.all_names[k]] = dict.fromkeys(stated, Ratio())
    # Rows that lack the column, or have a code in it, are no subgroup to compare.
    compared = [k for k in telling if k < len(groups.names)]
    return Subgroups(
        p_interaction=_interaction_p(model, crossed, groups, compared),
        p_holm=np.nan,
        levels=levels,
        counts={groups.all_names[k]: counts[k] for k in present},
        split_at=groups.cuts[0] if groups.is_cut else None,
    )


def by_subgroup(
    study: Study, stated: dict[str, Statement], arms: Groups | None
) -> dict[str, Subgroups]:
    """`arms` are the exposure's levels, if it has any."""
    found = {name: _within(study, name, stated, arms) for name in request_of(study).subgroups}
    adjusted = holm([own.p_interaction for own in found.values()])
    return {
        name: replace(own, p_holm=p) for (name, own), p in zip(found.items(), adjusted, strict=True)
    }
