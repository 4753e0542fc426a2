"""What the spec says about predictors and levels, checked against the data before any fit."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from logitreport.data.cells.levels import match_level
from logitreport.data.rows import Rows, Variable, is_missing
from logitreport.errors import Problems, shown, suggestion
from logitreport.model.exposure import ExposureRequest, resolve_exposure
from logitreport.model.preparation import Prepared
from logitreport.model.terms.term import Term, Transform
from logitreport.spec.analysis_keys import METHODS, EffectKeys, Scale
from logitreport.spec.base import name_key
from logitreport.spec.dump import flow
from logitreport.spec.load import Job
from logitreport.spec.yaml_text import KeyPath
from logitreport.stats.metrics.scored import Scored, auc

FEWEST_KNOWN = 10


@dataclass(frozen=True)
class EffectRequest:
    """Values are numbers, or indices of levels."""

    roles: dict[str, str]
    values: dict[str, list[float]]
    ranges: dict[str, tuple[float | None, float | None]]
    at: dict[str, float]
    scale: Scale = "probability"
    fitted: bool = False


@dataclass(frozen=True)
class Quoted:
    """The numbers between which the spec wants a predictor's odds ratios."""

    reference: float | None = None
    at: tuple[float, ...] = ()


@dataclass(frozen=True)
class References:
    keep: list[Term]
    effects: list[EffectRequest]
    scenarios: list[dict[str, float]]
    class_weights: tuple[float, ...] | None
    quoted: dict[str, Quoted]
    exposure: ExposureRequest | None


class _Resolver:
    def __init__(self, job: Job, prepared: Prepared) -> None:
        self.job, self.dataset, self.terms = job, prepared.dataset, prepared.terms
        names = {name for term in self.terms for name in term.variables}
        self.variables = {n: v for n, v in self.dataset.variables.items() if n in names}

    def variable(self, written: str, path: KeyPath) -> Variable:
        for name, variable in self.variables.items():
            if name_key(name) == name_key(written):
                return variable
        raise self.job.origin.error(
            path, f"{shown(written)} is not a predictor. {suggestion(written, self.variables)}"
        )

    def values(self, variable: Variable, written: Iterable[str], path: KeyPath) -> list[float]:
        try:
            values = [variable.value(text) for text in written]
        except ValueError as error:
            raise self.job.origin.error(path, str(error)) from None
        amounts = variable.measured(np.array(values, dtype=float))
        own = (
            t for t in self.terms if isinstance(t, Transform) and t.variables == (variable.name,)
        )
        for term in own:
            if term.rejects(amounts).any():
                message = f"{variable.name} must be {term.takes}, to have a {term.gives}."
                raise self.job.origin.error(path, message)
        return values

    def settings(self, written: dict[str, str], path: KeyPath) -> dict[str, float]:
        offset, settings = self.job.spec.offset, {}
        for name, text in written.items():
            is_offset = offset is not None and name_key(name) == name_key(offset)
            variable = Variable(offset or "", "") if is_offset else self.variable(name, path)
            settings[variable.name] = self.values(variable, [text], (*path, name))[0]
        return settings

    def quoted(self, variable: Variable, rows: Rows) -> Quoted:
        rules, found = self.dataset.rules[variable.name], {}
        if rules.at and all(t.cuts for t in self.terms if t.variables == (variable.name,)):
            message = f"{variable.name} is in bins, which are compared as wholes. Remove at."
            raise self.job.origin.error(("variables", variable.name, "at"), message)
        amounts = variable.measured(rows.columns[variable.name])
        low, high = np.nanmin(amounts), np.nanmax(amounts)
        for key, written in (("reference", [rules.reference]), ("at", rules.at or [])):
            path = ("variables", variable.name, key)
            found[key] = self.values(variable, filter(None, written), path)
            if outside := [value for value in found[key] if not low <= value <= high]:
                raise self.job.origin.error(
                    path,
                    f"{outside[0]:g} is outside the data, where {variable.name} runs from {low:g} "
                    f"to {high:g}. Choose a value in that range.",
                )
        return Quoted(next(iter(found["reference"]), None), tuple(found["at"]))

    def effect(self, keys: EffectKeys, path: KeyPath) -> EffectRequest:
        roles = {role: self.variable(name, (*path, role)).name for role, name in keys.roles.items()}
        at = self.settings(keys.at, (*path, "at"))
        request = EffectRequest(roles, {}, {}, at, keys.scale, keys.fitted)
        for name, grid in keys.values.items():
            place = (*path, "values", name)
            variable = self.variable(name, place)
            if variable.name not in roles.values():
                raise self.job.origin.error(place, f"{name} isn't drawn. To hold it still, use at.")
            if grid.list:
                request.values[variable.name] = self.values(variable, grid.list, place)
            elif variable.levels is not None:
                raise self.job.origin.error(place, f"{name} holds levels. List the ones to draw.")
            else:
                ends = [repr(end) for end in (grid.start, grid.to) if end is not None]
                self.values(variable, ends, place)
                request.ranges[variable.name] = grid.start, grid.to
        return request

    def keep(self, written: str, path: KeyPath) -> list[Term]:
        terms, key = self.terms, name_key(written)
        found = [t for t in terms if sorted(name_key(t.name).split(":")) == sorted(key.split(":"))]
        found = found or [t for t in terms if [key] == list(map(name_key, t.variables))]
        if not found:
            hint = suggestion(written, (term.name for term in terms))
            raise self.job.origin.error(path, f"{shown(written)} is not a term. {hint}")
        return found

    def class_weights(self, written: dict[str, float]) -> tuple[float, ...]:
        values, path = self.dataset.outcome.values, ("rebalancing", "class_weights")
        classes = {level: k for k, own in enumerate(values) for level in own}
        weights: dict[int, float] = {}
        for level, weight in written.items():
            if (index := match_level(level, list(classes))) is None:
                raise self.job.origin.error(
                    path, f"{shown(level)} is not an outcome. {suggestion(level, classes)}"
                )
            if weights.setdefault([*classes.values()][index], weight) != weight:
                raise self.job.origin.error(path, "values on one side need the same weight.")
        return tuple(weights.get(k, 1.0) for k in range(len(values)))


def _check_width(job: Job, columns: int, train: Rows) -> None:
    selection = job.spec.selection
    from_full = [m for m in selection.all_methods if METHODS[m][0] in ("backward", "best_subset")]
    size = round(train.total) - (0 if train.sets is None else len(np.unique(train.sets)) - 1)
    spec = job.spec
    chooses = spec.model.is_smooth or (spec.scorecard is not None and spec.predictors is None)
    if columns >= size and not chooses and (selection.use == "full" or from_full):
        raise job.origin.error(
            ("predictors",),
            f"{columns:,} columns can't all be estimated from {round(train.total):,} rows. List "
            "fewer predictors, or write selection: {methods: [lasso], use: lasso} or, to predict, "
            "model: {estimator: smooth}.",
        )


def _check_donors(job: Job, prepared: Prepared, train: Rows) -> None:
    for name, variable in prepared.dataset.variables.items():
        values = train.columns[name]
        known = int((~is_missing(variable.measured(values))).sum())
        if known < FEWEST_KNOWN and is_missing(values).any():
            raise job.origin.error(
                ("missing",),
                f"{shown(name)} has a value in only {known} training rows, too few to impute the "
                f"others from. It needs {FEWEST_KNOWN}; leave it out.",
            )


def _check_direction(job: Job, name: str, train: Rows) -> None:
    rival = job.spec.compare[name]
    if rival.score is None or rival.higher is not None:
        return
    scores = train.roles.scores[name]
    found = auc(Scored(train.y, np.zeros(len(train)), train.sampling, given=scores), 0.99)
    if found.high < 0.5:
        raise job.origin.error(
            ("compare", name),
            f"events have lower values of {rival.score} (AUC {found.value:.2f}). If a higher "
            f"score is safer, write {flow({'score': rival.score, 'higher': 'safer'})}. To show it "
            "as it is, write higher: riskier.",
        )


def resolve_references(job: Job, prepared: Prepared, train: Rows) -> References:
    spec, resolver, problems = job.spec, _Resolver(job, prepared), Problems()
    keep, effects, scenarios, weights = [], [], [], None
    for index, name in enumerate(spec.selection.keep):
        with problems.collect():
            keep += resolver.keep(name, ("selection", "keep", index))
    for index, keys in enumerate(spec.effects):
        with problems.collect():
            effects.append(resolver.effect(keys, ("effects", index)))
    for index, written in enumerate(spec.scenarios):
        with problems.collect():
            scenarios.append(resolver.settings(written, ("scenarios", index)))
    with problems.collect():
        if spec.rebalancing.class_weights:
            weights = resolver.class_weights(spec.rebalancing.class_weights)
    for name in spec.compare:
        with problems.collect():
            _check_direction(job, name, train)
    quoted, exposure = {}, None
    for name, variable in resolver.variables.items():
        with problems.collect():
            if variable.levels is None and prepared.dataset.rules[name].given("reference", "at"):
                quoted[name] = resolver.quoted(variable, train)
    with problems.collect():
        if exposure := resolve_exposure(job, prepared, train):
            keep += [term for term in prepared.terms if term.variables == (exposure.name,)]
    with problems.collect():
        if spec.missing.kind == "multiple":
            _check_donors(job, prepared, train)
    with problems.collect():
        _check_width(job, prepared.width, train)
    problems.raise_any()
    return References(keep, effects, scenarios, weights, quoted, exposure)
