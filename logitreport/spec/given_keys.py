"""`given`: a model that exists already, and the keys that can go with it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from logitreport.spec.base import Keys, Text, key

if TYPE_CHECKING:
    from logitreport.spec.keys import Spec

# Any other key shapes a fit, so it would be ignored.
USED_KEYS = (
    "existing", "title", "language", "seed", "data", "outcome", "predictors", "id", "variables",
    "missing", "weights", "cluster", "strata", "matched", "table_one", "model", "validation",
    "threshold", "subgroups", "by", "checks", "output",
)  # fmt: skip


class GivenKeys(Keys):
    intercept: float | None = key(None, "The intercept of a published equation.")
    coefficients: dict[Text, float] | None = key(
        None, "Its other coefficients, named as in `glu`, `log(bmi)`, `sex[male]` or `a:b`."
    )
    score: Text | None = key(
        None, "A column of predictions. Within 0 to 1 it is a probability; any other only ranks."
    )
    higher: Literal["riskier", "safer"] | None = key(
        None,
        "What a higher `score` means. Unset, it is `riskier`, unless the data contradicts that.",
    )
    model: Text | None = key(None, "A `model.json` or its folder, relative to the spec.")

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.higher and self.score is None:
            raise ValueError("higher goes with score, as in {score: bureau, higher: safer}")
        if (self.intercept is None) != (not self.coefficients):
            raise ValueError(
                "intercept and coefficients go together, as in "
                "{intercept: -4, coefficients: {age: 0.05}}"
            )
        if len(self.given("coefficients", "score", "model")) != 1:
            raise ValueError(
                "write one of {intercept: x, coefficients: {NAME: x}}, {score: COLUMN} and "
                "{model: model.json}"
            )
        return self


def _ignored(spec: "Spec") -> Iterator[str]:
    written = (name for name in type(spec).model_fields if name in spec.model_fields_set)
    yield from (name for name in written if name not in USED_KEYS and getattr(spec, name))
    yield from (f"model.{name}" for name in sorted(spec.model.model_fields_set - {"level"}))
    splits = spec.validation.model_fields_set - {"folds", "fold_column"}
    yield from (f"validation.{name}" for name in sorted(splits))
    for column, rules in spec.variables.items():
        yield from (f"variables.{column}.{name}" for name in rules.given("per", "at"))
    others = {
        f"outcome.kind: {spec.outcome.kind}": spec.outcome.kind != "binary",
        f"missing: {spec.missing.kind}": spec.missing.kind != "drop",
        "matched": spec.sets,
        "output.primer": spec.output.primer,
    }
    yield from (name for name, is_set in others.items() if is_set)


def given_conflicts(spec: "Spec") -> Iterator[str]:
    if spec.existing is None:
        return
    if ignored := list(_ignored(spec)):
        hint = ", and give that column a coefficient of 1" * ("offset" in ignored)
        yield (
            "given validates a model of a yes/no outcome as it stands, so it can't be combined "
            f"with {', '.join(ignored)}; remove {'those' if ignored[1:] else 'that'}{hint}"
        )
    if spec.existing.model is not None and spec.predictors is not None:
        yield "given.model has its own predictors; remove predictors"


def outcome_of_model(path: Path) -> dict[str, Any] | None:
    """A saved model's outcome keys, less the rate that went with its own table's sampling."""
    try:
        stored = json.loads((path / "model.json" if path.is_dir() else path).read_bytes())
        keys = dict(stored["settings"]["outcome"])
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return None
    return {name: value for name, value in keys.items() if name != "population_rate"}
