"""Each predictor, overall and in the groups of the exposure, the outcome or another column."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from logitreport.data.cells.columns import GLANCE
from logitreport.data.rows import Rows, Variable
from logitreport.data.split import random_stream
from logitreport.model.terms.derived import Groups
from logitreport.plain import PAGE_ONLY, count
from logitreport.sections.data.result import Numbers, numbers_of
from logitreport.sections.part import Part
from logitreport.sections.study.grouping import (
    MEDIAN,
    QUARTILES,
    column_of,
    exposure_groups,
    groups_of,
)
from logitreport.sections.study.study import Study
from logitreport.spec.base import name_key
from logitreport.stats.arrays import Bools, Floats, Ints, map_threads
from logitreport.stats.distribution import Distribution
from logitreport.stats.groups.differences import levels_smd, numbers_smd
from logitreport.stats.groups.tests import (
    GroupTest,
    conditional_p,
    design_means_p,
    design_ranks_p,
    independence_p,
    kruskal_wallis_p,
    rao_scott_p,
    welch_p,
)
from logitreport.stats.uncertainty import Sampling

SKEWED = 1.0
MOST_GROUPS = 12


@dataclass(frozen=True)
class Share:
    n: float  # of observations
    share: float  # weighted, of the rows with a value


@dataclass(frozen=True)
class Described:
    """One column in one group."""

    missing: float
    numbers: Numbers | None = None
    levels: dict[str, Share] = field(default_factory=dict)
    special: dict[str, float] = field(default_factory=dict)  # how many have each code


@dataclass(frozen=True)
class Characteristic:
    summary: Literal["mean", "median", "levels"]
    overall: Described
    groups: dict[str, Described]
    p: float
    test: GroupTest | None
    smd: float
    places: int | None = field(default=None, metadata=PAGE_ONLY)  # of its values, if they have few


@dataclass(frozen=True)
class TableOne:
    by: str
    by_outcome: bool
    n: float
    groups: dict[str, float]  # how many observations each has
    ungrouped: float  # those that lack a value of `by`, and count only overall
    rows: dict[str, Characteristic]


@dataclass(frozen=True)
class _Division:
    rows: Rows
    index: Ints  # past the last name, for a row in no group
    names: list[str]
    sets: Ints | None = None  # if the groups are matched cases and controls

    @cached_property
    def members(self) -> list[Ints]:
        return [np.flatnonzero(self.index == k) for k in range(len(self.names))]

    def compared(self, known: Bools) -> tuple[Ints, Ints, Sampling]:
        """The rows that have a value and a group; those groups, renumbered; and their design."""
        rows = np.flatnonzero(known & (self.index < len(self.names)))
        groups = np.unique(self.index[rows], return_inverse=True)[1]
        return rows, groups, self.rows.sampling.take(rows)


def _grouped_by(study: Study) -> Groups | None:
    """None for the outcome."""
    dataset, exposure, written = study.dataset, study.exposure, study.spec.table_one.by
    name = next((n for n in dataset.subgroups if name_key(n) == name_key(written or "")), None)
    if name is None and exposure is not None and study.predicts:
        own = groups_of(dataset, exposure.name, QUARTILES)
        return (
            own
            if len(own.names) <= (MOST_GROUPS if own.of_levels else 2) and not own.is_cut
            else None
        )
    if name is None or name == dataset.outcome.name:
        return None
    if exposure is not None and name == exposure.name:
        return exposure_groups(study)
    return groups_of(dataset, name, MEDIAN)


def check_groups(study: Study) -> None:
    if (groups := _grouped_by(study)) and len(groups.names) > MOST_GROUPS:
        raise study.job.origin.error(
            ("table_one", "by"),
            f"{len(groups.names)} groups is over the limit of {MOST_GROUPS}. Use recode.",
        )


def _divide(study: Study, groups: Groups | None) -> _Division:
    rows, outcome = study.dataset.rows, study.dataset.outcome
    rows = replace(rows, columns=rows.roles.subgroups | rows.columns)
    if groups is None:
        return _Division(rows, rows.labels, outcome.names, rows.sets)
    variable, values = column_of(study.dataset, groups.variables[0])
    index = groups.group_of(values)
    present = np.flatnonzero(np.bincount(index)[: len(groups.names)]).tolist()
    present.sort(key=lambda k: groups.names[k] != variable.reference)
    place = np.full(len(groups.all_names), len(present))
    place[present] = np.arange(len(present))
    return _Division(rows, place[index], [groups.names[k] for k in present])


def _of_levels(study: Study, division: _Division, groups: Groups) -> Characteristic:
    rows, known, width = division.rows, len(groups.names), len(groups.all_names)
    levels = groups.group_of(rows.columns[groups.variables[0]])
    cells, size = division.index * width + levels, (len(division.names) + 1) * width
    counts, weights = (
        np.bincount(cells, w, size).reshape(-1, width) * 1.0
        for w in (rows.sampling.observations, rows.w)
    )
    present = np.flatnonzero(counts[:, :known].sum(axis=0)).tolist()

    def described(own: Floats, weight: Floats) -> Described:
        shares = weight / weight[:known].sum()
        by_level = {groups.names[k]: Share(count(own[k]), float(shares[k])) for k in present}
        special = dict(zip(groups.special_names, map(count, own[known:-1]), strict=True))
        return Described(count(own[-1]), None, by_level, special)

    table = weights[:-1, :known]
    table = table[np.ix_(table.any(axis=1), table.any(axis=0))]
    p, smd = np.nan, np.nan
    test: GroupTest | None = None
    if min(table.shape) > 1:
        smd = levels_smd(table / table.sum(axis=1, keepdims=True))
        if division.sets is not None:
            used: Ints = np.flatnonzero(levels < known)
            dummies = (levels[used, None] == np.array(present[1:])) * 1.0
            p, test = conditional_p(dummies, rows.y[used], division.sets[used]), "conditional"
        elif rows.sampling.robust:
            used, index, sampling = division.compared(levels < known)
            own = np.unique(levels[used], return_inverse=True)[1]
            p, test = rao_scott_p(own, index, sampling), "rao_scott"
        else:
            p, test = independence_p(table, random_stream(study.spec.seed, "fisher"))
    by_group = dict(zip(division.names, map(described, counts, weights), strict=False))
    overall = described(counts.sum(axis=0), weights.sum(axis=0))
    return Characteristic("levels", overall, by_group, p, test, smd)


def _numbers_test(
    division: _Division,
    amounts: Floats,
    seen: list[Distribution],
    every: Distribution,
    ranked: bool,
) -> tuple[float, GroupTest]:
    rows = division.rows
    if division.sets is not None:
        used: Ints = np.flatnonzero(~np.isnan(amounts))
        scaled = (amounts[used, None] - every.mean) / (every.sd or 1)
        return conditional_p(scaled, rows.y[used], division.sets[used]), "conditional"
    if rows.sampling.robust:
        used, index, sampling = division.compared(~np.isnan(amounts))
        p = (design_ranks_p if ranked else design_means_p)(amounts[used], index, sampling)
        return p, "design_rank" if ranked else "design_wald"
    if not ranked:
        return welch_p(seen), "welch_t" if len(seen) == 2 else "welch_anova"
    if (ungrouped := division.index == len(division.names)).any():
        every = Distribution(np.where(ungrouped, np.nan, amounts), rows.w)
    return kruskal_wallis_p(seen, every), "kruskal_wallis"


def _of_numbers(study: Study, division: _Division, variable: Variable) -> Characteristic:
    rows, values = division.rows, division.rows.columns[variable.name]
    amounts, size = variable.measured(values), rows.sampling.observations

    def described(members: Ints | slice) -> tuple[Distribution, Described]:
        own, w, each = values[members], rows.w[members], size[members]
        if not rows.counted and (known := ~np.isnan(amounts[members])).any():
            w = w / w[known].mean()  # so that the variance divides by the rows less one
        seen, missing = Distribution(amounts[members], w), float(np.isnan(own) @ each)
        codes = zip(variable.special_names, variable.special, strict=True)
        special = {name: count((own == code) @ each) for name, code in codes}
        return seen, Described(count(missing), numbers_of(seen, missing), {}, special)

    every, overall = described(slice(None))
    parts = [described(members) for members in division.members]
    summary = study.dataset.rules[variable.name].summary
    summary = summary or ("median" if abs(every.skewness) > SKEWED else "mean")
    p, smd = np.nan, np.nan
    test: GroupTest | None = None
    if len(seen := [own for own, _ in parts if own.total]) > 1:
        p, test = _numbers_test(division, amounts, seen, every, summary == "median")
        smd = numbers_smd([own.mean for own in seen], [own.sd for own in seen])
    by_group = {name: own for name, (_, own) in zip(division.names, parts, strict=True)}
    glance = every.values[:: len(every.values) // 200 + 1]
    places = next((k for k in range(4) if (glance.round(k) == glance).all()), None)
    return Characteristic(summary, overall, by_group, p, test, smd, places)


def _two_values(amounts: Floats) -> list[float] | None:
    for part in (amounts[:GLANCE], amounts):
        if len(values := np.unique(part[~np.isnan(part)])) > 2:
            return None
    return values.tolist() if len(values) == 2 else None


def compute(study: Study) -> TableOne:
    dataset, groups = study.dataset, _grouped_by(study)
    division = _divide(study, groups)
    by = dataset.outcome.name if groups is None else groups.variables[0]

    def characteristic(name: str) -> Characteristic:
        variable, values = column_of(dataset, name)
        if variable.levels is not None:
            return _of_levels(study, division, groups_of(dataset, name, ()))
        if not dataset.rules[name].summary and (two := _two_values(variable.measured(values))):
            return _of_levels(study, division, Groups.of_values(variable, two))
        return _of_numbers(study, division, variable)

    described_too = groups is not None and groups.is_cut
    modelled = (name for term in study.terms for name in term.variables)
    dividers = study.exposure.subgroups if study.exposure else ()
    auxiliary = set(map(name_key, study.spec.missing.auxiliary))
    others = (name for name in dataset.variables if name_key(name) not in auxiliary)
    order = dict.fromkeys([*modelled, *others, *dividers])
    names = [name for name in order if name != by or described_too]
    _ = division.members  # before the threads need them
    found = map_threads(characteristic, names, len(dataset.rows) * len(names))
    rows = dict(zip(names, found, strict=True))
    if by in rows:  # its groups differ by construction
        rows[by] = replace(rows[by], p=np.nan, test=None, smd=np.nan)
    sizes = np.bincount(division.index, dataset.rows.sampling.observations, len(division.names) + 1)
    by_group = dict(zip(division.names, map(count, sizes[:-1]), strict=True))
    return TableOne(by, groups is None, count(sizes.sum()), by_group, count(sizes[-1]), rows)


TABLE_ONE = Part(compute)
