"""A `model.json` on the table: `Scorer` reads its predictors, and the spec says the rest."""

from dataclasses import replace
from functools import partial

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL, match_level
from logitreport.data.dataset import Account, Gaps
from logitreport.data.outcome import Outcome
from logitreport.data.reader import apply_where
from logitreport.data.roles import in_spec_spelling
from logitreport.data.survey import remembering_design
from logitreport.data.table import Table
from logitreport.errors import InputError, Problems, shown
from logitreport.model.given.model import Given, GivenModel, Unscored, with_keys
from logitreport.model.preparation import prepare
from logitreport.model.saved.loading import load_model
from logitreport.model.saved.record import SavedModel
from logitreport.model.saved.scoring import Model, Scorer, Scores
from logitreport.spec.analysis_keys import ThresholdKeys
from logitreport.spec.base import name_key
from logitreport.spec.data_keys import VariableKeys
from logitreport.spec.load import Job
from logitreport.stats.arrays import Bools

PATH = ("given", "model")
FIXED_RULES = ("type", "levels", "reference", "special_values")  # by the model's encoding


def _under_the_spec(job: Job, model: Model) -> Model:
    """This table may spell values in its own way, and label them in its own words."""
    spec, rules, variables = job.spec, dict(model.spec.variables), dict(model.variables)
    known = {name_key(name): name for name in (*rules, *variables)}
    for written, own in spec.variables.items():
        name = known.get(name_key(written), written)
        if name in variables and (fixed := own.given(*FIXED_RULES)):
            message = f"the given model settles that for {shown(name)}. Remove it."
            raise job.origin.error(("variables", written, fixed[0]), message)
        changes = {key: getattr(own, key) for key in own.model_fields_set}
        rules[name] = rules.get(name, VariableKeys()).model_copy(update=changes)
        if old := variables.get(name):
            variables[name] = replace(old, label=own.label or old.label, unit=own.unit or old.unit)
    plain = {n: own.model_dump(exclude_unset=True, exclude_none=True) for n, own in rules.items()}
    return replace(model, variables=variables, settings=model.settings | {"variables": plain})


def _load(job: Job) -> Model:
    assert job.spec.existing is not None and job.spec.existing.model is not None
    try:
        model = load_model(job.origin.path(job.spec.existing.model))
    except InputError as error:
        raise job.origin.error(PATH, str(error)) from None
    if model.outcome.classes:
        raise job.origin.error(PATH, "it predicts classes, and given takes a yes/no outcome only.")
    return _under_the_spec(job, model)


def blank_group(model: SavedModel, name: str) -> int:
    """Where a baseline counts the missing values that the model scores."""
    levels = model.variables[name].levels or ()
    if model.spec.missing.kind == "impute" and MISSING_LEVEL in levels:
        return levels.index(MISSING_LEVEL)
    return -1


def _gaps(scorer: Scorer, scores: Scores, drops: bool) -> dict[str, Bools]:
    """The missing values that cost a row."""
    predictors = scorer.model.variables
    return {
        name: gap
        for name, gap in scores.missing.items()
        if gap.any() and (drops or name not in predictors or not scorer.knows_missing(name))
    }


def _without(own: Scores, gaps: dict[str, Bools]) -> Scores:
    """`missing: drop` also leaves out the rows that the model would fill in."""
    scores = replace(own, problem=own.problem.copy())
    for name, gap in gaps.items():
        scores.blame(gap & own.scored, f"{name} is missing")
    return scores


def _reasons(scores: Scores, gaps: dict[str, Bools]) -> list[Unscored]:
    outside = {name: ~np.isnan(values) for name, values in scores.outside.items()}
    found = [Unscored(name, "missing", int(own.sum())) for name, own in gaps.items()]
    found += [Unscored(name, "unknown", int(own.sum())) for name, own in scores.new.items()]
    found += [Unscored(name, "out_of_range", int(own.sum())) for name, own in outside.items()]
    masks = [scores.scored, *gaps.values(), *scores.new.values(), *outside.values()]
    found.append(Unscored(None, "other", int((~np.logical_or.reduce(masks)).sum())))
    return [own for own in found if own.rows]


def _account(own: Account, read: int, scores: Scores, gaps: dict[str, Bools]) -> Account:
    """`own` knows only of the rows that were scored."""
    lacking = int(np.logical_or.reduce([np.zeros_like(scores.scored), *gaps.values()]).sum())
    missing = {name: Gaps(int(gap.sum()), {}) for name, gap in scores.missing.items() if gap.any()}
    used = set(map(name_key, scores.columns))
    return replace(
        own,
        rows_read=read,
        rows_filtered=read - len(scores.scored),
        rows_missing=own.rows_missing + lacking,
        rows_unscored=int((~scores.scored).sum()) - lacking,
        missing=own.missing | missing,
        required_gaps=[*own.required_gaps, *gaps],
        unused_columns={n: r for n, r in own.unused_columns.items() if name_key(n) not in used},
    )


def _check_event(job: Job, model: Model, outcome: Outcome) -> None:
    theirs = model.outcome
    swapped = any(match_level(value, theirs.non_event) is not None for value in outcome.event)
    if swapped and name_key(outcome.name) == name_key(theirs.name):
        raise job.origin.error(
            ("outcome",),
            f"the event is {outcome.described}, but the model predicts {theirs.described}. Name "
            "the model's event, or remove outcome.",
        )


def given_saved(job: Job, table: Table) -> Given:
    model, problems = _load(job), Problems()
    scorer = Scorer(model, job.spec.data)
    table = in_spec_spelling(job, table, problems)
    problems.raise_any()
    eligible = apply_where(job, remembering_design(job.spec, table))
    own = scorer.score(eligible)
    missing = job.spec.missing if "missing" in job.written else scorer.spec.missing
    gaps = _gaps(scorer, own, missing.kind == "drop")
    scores = _without(own, gaps)
    if not scores.scored.any():
        raise job.origin.error(
            PATH, f"it can score no row of {table.name}. In the first, {scores.problem[0]}."
        )
    rules = {name: keys for name, keys in scorer.spec.variables.items() if table.find(name)}
    data = job.spec.data.model_copy(update={"where": {}})
    of_scored = with_keys(job, predictors=[], variables=rules, data=data)
    dataset = prepare(of_scored, partial(eligible.take, np.flatnonzero(scores.scored))).dataset
    _check_event(job, model, dataset.outcome)
    used = np.searchsorted(eligible.numbers, dataset.rows.numbers)
    columns = {name: values[used] for name, values in scores.columns.items()}
    offset = columns.pop(scorer.spec.offset) if scorer.spec.offset else None
    dataset = replace(
        dataset,
        rows=replace(dataset.rows, columns=columns, offset=offset),
        variables=model.variables,
        rules=dataset.rules | {name: scorer.rules(name) for name in scorer.needed},
        account=_account(dataset.account, len(table), scores, gaps),
    )
    job = with_keys(job, missing=missing, offset=scorer.spec.offset, data=scorer.keys)
    if "threshold" not in job.written:
        job = with_keys(job, threshold=ThresholdKeys.model_construct(value=model.threshold))
    scored = eligible.numbers, scores.log_odds
    return Given(
        job,
        dataset,
        list(model.encoding.terms),
        GivenModel(model.encoding, model.beta, model.coefficients, model.filler, scored),
        model,
        int((~own.scored).sum()),
        _reasons(own, _gaps(scorer, own, scorer.spec.missing.kind == "drop")),
        bool((own.scored & ~scores.scored).any()),
    )
