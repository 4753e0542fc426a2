"""Keys that a study's design rules out."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from logitreport.spec.base import name_key
from logitreport.spec.report_keys import CHECKED_METRICS, METRICS_BY_KIND
from logitreport.spec.study_keys import MissingKeys

if TYPE_CHECKING:
    from logitreport.spec.keys import Spec

SCORING_KEYS = (
    "validation", "threshold", "rebalancing", "compare", "effects", "scenarios", "subgroups",
)  # fmt: skip


def _needing_probabilities(spec: "Spec") -> dict[str, object]:
    lasso, limits = spec.selection.lasso, spec.checks.limits
    return {
        **{key: key in spec.model_fields_set for key in (*SCORING_KEYS, "diagnostics")},
        **{f"checks.{rule}": rule not in ("rows", "events") for rule in limits},
        "outcome.population_rate": spec.outcome.population_rate,
        "output.primer": spec.output.primer,
        "selection.lasso.measure": lasso.measure != "deviance",
    }


def _with_matching(spec: "Spec") -> Iterator[str]:
    for key, given in _needing_probabilities(spec).items():
        if given:
            yield f"{key} needs probabilities, which matched sets don't give; remove it"
    unsupported = {
        "weights": spec.weights,
        "cluster": spec.cluster,
        "an outcome of counts": spec.outcome.events,
        "missing: multiple": spec.missing.kind == "multiple",
        "selection.lasso.fold_column": spec.selection.lasso.fold_column,
    }
    yield from (f"matched can't be combined with {key}" for key, own in unsupported.items() if own)


def _needing_two_classes(spec: "Spec") -> dict[str, object]:
    outcome, given = spec.outcome, spec.model_fields_set
    sides = outcome.given("event", "non_event", "events", "population_rate")
    return {
        **{f"outcome.{key}": True for key in sides},
        **{key: key in given for key in ("threshold", "diagnostics")},
        "matched": spec.sets,
        "offset": spec.offset and outcome.kind == "nominal",
        "the smooth model": spec.model.is_smooth or any(r.estimator for r in spec.compare.values()),
        "a rival's score": any(rival.score for rival in spec.compare.values()),
        "selection.lasso.measure: auc": spec.selection.lasso.measure == "auc",
        "output.primer": spec.output.primer or "primer" in (spec.output.sections or ()),
    }


def _with_the_outcome(spec: "Spec") -> Iterator[str]:
    kind = spec.outcome.kind
    if kind != "binary":
        needless = (key for key, own in _needing_two_classes(spec).items() if own)
        yield from (f"{key} can't be combined with kind: {kind}; remove it" for key in needless)
    for rule in spec.checks.limits:
        if rule in CHECKED_METRICS and rule not in METRICS_BY_KIND[kind]:
            yield f"checks.{rule} isn't measured for an outcome of kind {kind}; remove it"
        elif rule == "events" and kind != "binary":
            yield f"checks.events can't be combined with kind: {kind}; check rows instead"


def _with_the_smooth_model(spec: "Spec") -> Iterator[str]:
    lists = [rival.predictors for rival in spec.compare.values() if rival.estimator]
    lists += [spec.predictors] * spec.model.is_smooth
    if any(entry.kind != "column" for own in lists for entry in own or ()):
        yield "the smooth model finds its own curves and interactions; list its predictors by name"
    given = spec.model_fields_set
    unsupported = {
        **{key: key in given for key in ("exposure", "selection", "rebalancing", "diagnostics")},
        "matched": spec.sets,
        "missing: multiple": spec.missing.kind == "multiple",
        "model.intervals": "intervals" in spec.model.model_fields_set,
        "output.primer": spec.output.primer or "primer" in (spec.output.sections or ()),
    }
    for key in (key for key, own in unsupported.items() if own and spec.model.is_smooth):
        yield f"{key} can't be combined with the smooth model; remove one"


def _with_weights_of_evidence(spec: "Spec") -> Iterator[str]:
    own = spec.predictors or []
    if spec.scorecard is not None and any(entry.kind not in ("column", "woe") for entry in own):
        yield "a scorecard bins its predictors; write a name, or {woe: age, cuts: [25, 40]}"
    lists = [own, *(rival.predictors or [] for rival in spec.compare.values())]
    lists += spec.exposure.models.values() if spec.exposure else ()
    binned = [(entry.woe, entries) for entries in lists for entry in entries if entry.woe]
    for name, entries in binned:
        if [name_key(n) for entry in entries for n in entry.variables].count(name_key(name)) > 1:
            yield f"{name} is listed as woe, so it can't be in another term too; keep one"
    unsupported = {
        f"kind: {spec.outcome.kind}": spec.outcome.kind != "binary",
        "exposure": spec.exposure,
        "matched": spec.sets,
        "missing: multiple": spec.missing.kind == "multiple",
    }
    if spec.scorecard is not None:
        given = spec.model_fields_set
        unsupported |= {
            **{key: key in given for key in ("offset", "rebalancing", "diagnostics")},
            "selection.refine": spec.selection.refine,
            "the smooth model": spec.model.is_smooth,
            "output.primer": spec.output.primer or "primer" in (spec.output.sections or ()),
        }
    if spec.scorecard is not None or binned:
        name = "woe" if spec.scorecard is None else "scorecard"
        yield from (f"{name} can't be combined with {key}" for key, on in unsupported.items() if on)


def design_conflicts(spec: "Spec") -> Iterator[str]:
    yield from _with_weights_of_evidence(spec)
    yield from _with_the_smooth_model(spec)
    yield from _with_the_outcome(spec)
    if spec.sets is not None:
        yield from _with_matching(spec)
    if spec.strata is not None and spec.counted:
        yield (
            "strata goes with sampling weights, as in weights: {column: NAME, kind: sampling}; "
            "for the sets of a matched study, write matched"
        )
    if spec.outcome.population_rate is not None and not spec.counted:
        yield "sampling weights already give the population's rate; remove outcome.population_rate"
    if spec.outcome.population_rate is not None and spec.by is not None:
        yield (
            "by would give every segment the one population_rate; make that column a predictor or "
            "a subgroup, or give each segment a spec with its own rate"
        )
    grouped = spec.outcome.events is not None or (spec.weights is not None and spec.counted)
    if spec.missing.kind == "multiple" and grouped:
        yield (
            "missing: multiple needs one row for each observation, so it can't be combined with "
            "frequency weights or an outcome of counts"
        )


def could_impute(spec: "Spec") -> bool:
    """Whether a spec that lacks multiple imputation would allow it."""
    changed = spec.model_copy(update={"missing": MissingKeys(kind="multiple")})
    return spec.missing.kind != "multiple" and next(design_conflicts(changed), None) is None
