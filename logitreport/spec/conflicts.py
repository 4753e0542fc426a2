"""Keys that a study's design rules out."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from logitreport.spec.study_keys import MissingKeys

if TYPE_CHECKING:
    from logitreport.spec.keys import Spec

SCORING_KEYS = (
    "validation", "threshold", "rebalancing", "compare", "effects", "scenarios", "subgroups",
)  # fmt: skip


def _needing_probabilities(spec: "Spec") -> dict[str, object]:
    lasso, limits = spec.selection.lasso, spec.checks.limits
    return {
        **{key: key in spec.model_fields_set for key in SCORING_KEYS},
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


def design_conflicts(spec: "Spec") -> Iterator[str]:
    if spec.sets is not None:
        yield from _with_matching(spec)
    if spec.strata is not None and spec.counted:
        yield (
            "strata goes with sampling weights, as in weights: {column: NAME, kind: sampling}; "
            "for the sets of a matched study, write matched"
        )
    if spec.outcome.population_rate is not None and not spec.counted:
        yield "sampling weights already give the population's rate; remove outcome.population_rate"
    grouped = spec.outcome.events is not None or (spec.weights is not None and spec.counted)
    if spec.missing.kind == "multiple" and grouped:
        yield (
            "missing: multiple needs one row for each observation, so it can't be combined with "
            "frequency weights or an outcome of counts"
        )


def could_impute(spec: "Spec") -> bool:
    """Whether a spec that drops incomplete rows would allow multiple imputation instead."""
    changed = spec.model_copy(update={"missing": MissingKeys(kind="multiple")})
    return spec.missing.kind == "drop" and next(design_conflicts(changed), None) is None
