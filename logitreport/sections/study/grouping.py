"""A column as groups of rows, for a table that compares them."""

from collections.abc import Sequence
from dataclasses import replace

from logitreport.data.cells.numbers import number_text
from logitreport.data.dataset import Dataset
from logitreport.data.rows import Variable
from logitreport.model.terms.derived import Groups
from logitreport.sections.study.landmarks import FEW_VALUES
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Values
from logitreport.stats.distribution import Distribution

MEDIAN, QUARTILES = (0.5,), (0.25, 0.5, 0.75)


def column_of(dataset: Dataset, name: str) -> tuple[Variable, Values]:
    """A predictor, or a column that only divides the rows."""
    if name in dataset.variables:
        return dataset.variables[name], dataset.rows.columns[name]
    return dataset.subgroups[name], dataset.rows.roles.subgroups[name]


def groups_of(dataset: Dataset, name: str, shares: Sequence[float]) -> Groups:
    """A number that takes many values is split at these quantiles."""
    variable, values = column_of(dataset, name)
    if variable.levels is not None:
        filled = name not in dataset.variables or name in dataset.account.missing
        return Groups.of_factor(variable, filled)
    seen = Distribution(variable.measured(values), dataset.rows.w)
    if len(seen.distinct) <= FEW_VALUES:
        return Groups.of_values(variable, seen.distinct.tolist())
    groups = Groups.at_cuts(variable, seen.cuts_at(shares))
    if groups.cuts and groups.cuts[0] <= seen.distinct[1]:  # as when most rows have none of it
        return replace(groups, names=(number_text(float(seen.distinct[0])), *groups.names[1:]))
    return groups


def exposure_groups(study: Study) -> Groups:
    assert study.exposure is not None
    name = study.exposure.name
    binned = (term.cuts for term in study.terms if term.variables == (name,) and term.cuts)
    if cuts := study.exposure.cuts or next(binned, None):
        return Groups.at_cuts(study.dataset.variables[name], cuts)
    return groups_of(study.dataset, name, QUARTILES)
