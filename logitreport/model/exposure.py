"""What the spec asks about an exposure, checked against the data before any fit."""

from dataclasses import dataclass

import numpy as np

from logitreport.data.dataset import Dataset
from logitreport.data.roles import term_mentions
from logitreport.data.rows import Rows, Variable, is_missing
from logitreport.errors import Problems, listing, shown
from logitreport.model.fitting import Unmatched
from logitreport.model.matched import Matched
from logitreport.model.preparation import Prepared
from logitreport.model.terms.binning import bin_names
from logitreport.model.terms.encoding import Design, Encoding, count_columns
from logitreport.model.terms.term import Term
from logitreport.spec.base import name_key
from logitreport.spec.load import Job
from logitreport.spec.yaml_text import KeyPath
from logitreport.stats.distribution import Distribution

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


def _check_nothing_is_idle(job: Job, prepared: Prepared, name: str) -> None:
    assert job.spec.exposure is not None
    cuts, values = tuple(job.spec.exposure.cuts or ()), prepared.dataset.rows.columns[name]
    if cuts and any(t.variables == (name,) and t.cuts not in ((), cuts) for t in prepared.terms):
        raise job.origin.error(
            ("exposure", "cuts"), "its bins already have other cuts. Keep one list."
        )
    if prepared.dataset.rules[name].at and len(np.unique(values[~is_missing(values)])) == 2:
        message = f"{shown(name)} has two values, which are compared. Remove at."
        raise job.origin.error(("variables", name, "at"), message)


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
    rows, kind = dataset.rows, job.spec.missing.kind
    if kind == "multiple":
        gaps = [is_missing(rows.columns[own]) for term in terms for own in term.variables]
        rows = rows.take(np.flatnonzero(~np.logical_or.reduce(gaps)))
    # Too few rows make any columns dependent. Selection or imputation has yet to mend that.
    if count_columns(terms, dataset.rows, dataset.variables) + 1 >= rows.total / (
        1 + 4 * (kind == "multiple")
    ):
        return
    design = Design.of(Encoding.learn(terms, rows, dataset.variables, kind == "impute"), rows)
    encoding, owners = design.encoding, design.encoding.owners
    basis = (
        (Unmatched() if rows.sets is None else Matched()).likelihood(design).independent_columns()
    )
    own = encoding.columns_of(term for term in terms if term.variables == (name,))
    own = np.setdiff1d(own, encoding.indicator_columns())
    if rows.sets is not None and not np.isin(own, basis.kept).any():
        raise job.origin.error(
            ("exposure", "column"),
            f"{shown(name)} is the same throughout each matched set, so it has no effect to "
            "estimate.",
        )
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
        _check_nothing_is_idle(job, prepared, name)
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
