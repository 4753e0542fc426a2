"""The model as `model.json` holds it: enough to score and monitor new rows, and no data rows."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from logitreport.data.outcome import Outcome
from logitreport.data.rows import Variable
from logitreport.errors import InputError
from logitreport.model.encoding import Encoding
from logitreport.spec.keys import Spec
from logitreport.stats.arrays import Floats, Values

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(frozen=True)
class Baseline:
    """Training counts in groups split at `cuts`, or by level; the last is missing or new."""

    cuts: tuple[float, ...] | None
    counts: tuple[float, ...]
    mean: float | None = None

    def tally(self, values: Values, w: Floats) -> Floats:
        last = len(self.counts) - 1
        if self.cuts is None:
            group = np.where(values < 0, last, values)
        else:
            group = np.where(np.isnan(values), last, np.searchsorted(self.cuts, values))
        return np.bincount(group, w, minlength=last + 1).astype(float)


@dataclass(frozen=True)
class Segment:
    """With `by`, the rows that a model is for."""

    column: str
    value: str


@dataclass(frozen=True)
class HeldOut:
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Model:
    """A fitted model. `coefficients` is for reading; scoring uses `encoding` and `weights`."""

    format: int
    outcome: Outcome
    variables: dict[str, Variable]
    coefficients: dict[str, float]
    threshold: float
    encoding: Encoding
    weights: tuple[float, ...]
    settings: dict[str, Any]  # the spec keys that bear on new rows
    score_baseline: Baseline
    baselines: dict[str, Baseline]
    held_out_sample: str
    held_out: dict[str, HeldOut]
    segment: Segment | None = None

    @property
    def spec(self) -> Spec:
        return Spec.model_validate(self.settings)

    def predict(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """The frame's rows, with `probability`, `predicted` and `problem` added."""
        from logitreport.model.scoring import predict_frame

        return predict_frame(self, frame)


def read_versioned(path: Path, what: str, newest: int) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: can't read the {what} ({error.strerror}).") from None
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise InputError(f"{path} is not a {what} that logitreport wrote. Check the path.")
    if stored["format"] > newest:
        raise InputError(
            f"{path} is in format {stored['format']}, newer than the format {newest} that this "
            "version reads. Upgrade logitreport."
        )
    return stored


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a `model.json`, or the one in a report's folder."""
    file = Path(path) / "model.json" if Path(path).is_dir() else Path(path)
    if (
        not file.exists()
        and (own := sorted(file.parent.glob("*/model.json")))
        and (file.parent / "index.html").exists()
    ):
        raise InputError(f"{path} has a model for each segment. Name one, such as {own[0]}.")
    stored = read_versioned(file, "model.json", FORMAT)
    try:
        model = TypeAdapter(Model).validate_python(stored)
        known = set(model.encoding.variables) <= model.variables.keys()
        if model.spec and known and len(model.encoding.raw_map()) == len(model.weights):
            return model
    except (ValidationError, LookupError):
        pass
    raise InputError(f"{file} is not a whole model.json. Use the one that logitreport run wrote.")
