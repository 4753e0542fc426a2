"""What the spec asks about an exposure, checked against the data before any fit."""

from dataclasses import dataclass

import numpy as np

from logitreport.data.dataset import Dataset
from logitreport.data.roles import term_mentions
from logitreport.data.rows import Rows, Variable
from logitreport.errors import Problems, listing, shown
from logitreport.model.preparation import Prepared
from logitreport.model.terms.encoding import Encoding
from logitreport.model.terms.kinds import bin_names
from logitreport.model.terms.term import Term
from logitreport.spec.base import name_key
from logitreport.spec.load import Job
from logitreport.spec.yaml_text import KeyPath
from logitreport.stats.distribution import Distribution
from logitreport.stats.fitting.rank import independent_columns

MOST_SUBGROUPS = 30


@dataclass(frozen=True)
class ExposureRequest:
    name: str
    adjustments: dict[str, list[Term]]
    cuts: tuple[float, ...] | None
    subgroups: list[str]
    randomised: bool


def _check_varies(job: Job, variable: Variable, rows: Rows) -> None:
    values = variable.measured(rows.columns[variable.name])
    known = values[values >= 0] if variable.levels else values[~np.isnan(values)]
    if not len(known) or known.min() == known.max():
        raise job.origin.error(
            ("exposure", "column"),
            f"{shown(variable.name)} is the same in every row that can be used, so it has no "
            "effect to estimate.",
        )


def _check_cuts(job: Job, variable: Variable, cuts: list[float], rows: Rows) -> None:
    path = ("exposure", "cuts")
    if variable.levels is not None:
        raise job.origin.error(
            path, f"{shown(variable.name)} holds levels. Merge them with recode."
        )
    seen = Distribution(variable.measured(rows.columns[variable.name]), rows.w)
    for name, size in zip(bin_names(cuts), seen.counts(np.array(cuts)), strict=True):
        if size < 1e-9:
            ends = f"{seen.values[0]:g} to {seen.values[-1]:g}"
            raise job.origin.error(
                path, f"no row falls in the group {name}; {variable.name} runs from {ends}."
            )


def _check_subgroup(job: Job, dataset: Dataset, exposure: str, name: str, path: KeyPath) -> None:
    if name in (exposure, dataset.outcome.name):
        role = "exposure" if name == exposure else "outcome"
        raise job.origin.error(path, f"{shown(name)} is the {role}. Remove it from this list.")
    if len(levels := dataset.subgroups[name].levels or ()) > MOST_SUBGROUPS:
        raise job.origin.error(
            path,
            f"{shown(name)} has {len(levels)} levels, over the limit of {MOST_SUBGROUPS}. "
            "Merge them with recode.",
        )


def _check_separable(job: Job, dataset: Dataset, name: str, terms: list[Term]) -> None:
    """The fit would drop the dependent covariate, and the effect would pass as adjusted."""
    rows = dataset.rows
    encoding = Encoding.learn(terms, rows, dataset.variables, impute=job.spec.missing != "drop")
    if len(owners := encoding.owners) >= rows.total:  # selection has yet to thin them out
        return
    basis = independent_columns(encoding.matrix(rows.columns, len(rows)), rows.w)
    own = encoding.columns_of(term for term in terms if term.variables == (name,))
    own = np.setdiff1d(own, encoding.indicator_columns())
    dropped = np.setdiff1d(np.arange(len(owners)), [*basis.kept, *own]).tolist()
    tied = (owners[column] for column in dropped if np.isin(basis.sources(column), own).any())
    if names := list(dict.fromkeys(term.name for term in tied if term)):
        raise job.origin.error(
            ("exposure", "column"),
            f"{shown(name)} follows, wholly or in part, from {listing(names, 4)} and any other "
            "covariates, so its own effect can't be told from theirs. Leave "
            f"{'that' if len(names) == 1 else 'those'} out of the covariates.",
        )


def resolve_exposure(job: Job, prepared: Prepared, rows: Rows) -> ExposureRequest | None:
    keys, dataset, problems = job.spec.exposure, prepared.dataset, Problems()
    if keys is None:
        return None
    spelt = {name_key(name): name for name in (*dataset.subgroups, *dataset.variables)}
    name = spelt[name_key(keys.column)]
    subgroups = [spelt[name_key(own)] for own in keys.subgroups]
    _check_varies(job, dataset.variables[name], rows)
    for path, entry in term_mentions(job.spec):
        crossed = name_key(name) in map(name_key, entry.interaction or ())
        if crossed and path[0] != "compare":
            message = (
                f"in an interaction, {shown(name)} has no one effect. List its partner under "
                "exposure.subgroups instead."
            )
            problems.add(job.origin.error(path, message))
    with problems.collect():
        if keys.cuts:
            _check_cuts(job, dataset.variables[name], keys.cuts, rows)
    for index, own in enumerate(subgroups):
        with problems.collect():
            _check_subgroup(job, dataset, name, own, ("exposure", "subgroups", index))
    problems.raise_any()
    own_terms = [term for term in prepared.terms if term.variables == (name,)]
    others = ([*own_terms, *terms] for terms in prepared.adjustments.values())
    for terms in (prepared.terms, *(own for own in others if not {*own} <= {*prepared.terms})):
        _check_separable(job, dataset, name, terms)
    cuts = tuple(keys.cuts) if keys.cuts else None
    return ExposureRequest(
        name, prepared.adjustments, cuts, list(dict.fromkeys(subgroups)), keys.randomised
    )
