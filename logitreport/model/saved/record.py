"""The model as `model.json` holds it: enough to score and monitor new rows, and no data rows."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from logitreport.data.outcome import Outcome
from logitreport.data.rows import Variable
from logitreport.data.table import Ranges
from logitreport.model.imputation.filler import Filler
from logitreport.model.scorecard.card import Card
from logitreport.model.terms.encoding import Encoding
from logitreport.plain import stored_as
from logitreport.spec.keys import Spec
from logitreport.stats.arrays import Floats, Ints, Values, sigmoid

FORMAT = 2  # of this file and of results.json
MODEL_FILE, REJECTED_FILE = "model.json", "model-rejected.json"
NO_MODEL = "A model of matched sets has no intercept, so it gives no probability and isn't saved."


@dataclass(frozen=True)
class HeldOutGroup:
    """A grade or risk group in the held-out rows. Its rates are 0 if it had none."""

    size: float  # as so many independent rows
    expected: float
    observed: float


@dataclass(frozen=True)
class Baseline:
    """Training counts: in groups split at `cuts`, or by level; at each code; missing or new."""

    cuts: tuple[float, ...] | None
    counts: tuple[float, ...]
    mean: float | None = None
    special: tuple[float, ...] = ()
    extent: tuple[float, float] | None = None  # the lowest and highest number; format 1 has none
    held_out: tuple[HeldOutGroup, ...] | None = None  # of the score, in a model without a card

    def groups(self, values: Values) -> Ints:
        """Where in `counts` each value belongs."""
        last = len(self.counts) - 1
        if self.cuts is None:
            return np.where(values < 0, last, values)
        groups = np.where(np.isnan(values), last, np.searchsorted(self.cuts, values))
        for own, code in enumerate(self.special, len(self.cuts) + 1):
            groups[values == code] = own
        return groups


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
class SavedModel:
    """`coefficients` is for reading. Scoring uses those of the encoding's scaled columns.

    With classes, each column has one for each log-odds, the score's baseline is of the likeliest
    class, and there is no threshold.
    """

    format: int
    outcome: Outcome
    variables: dict[str, Variable]
    coefficients: dict[str, float]
    threshold: float | None
    encoding: Encoding
    scaled_coefficients: Annotated[tuple[float, ...], Field(validation_alias="weights")] = field(
        metadata=stored_as("weights")
    )
    settings: dict[str, Any]  # the spec keys that bear on new rows
    score_baseline: Baseline
    baselines: dict[str, Baseline]
    held_out_sample: str
    held_out: dict[str, HeldOut]
    segment: Segment | None = None
    card: Card | None = None  # of a scorecard
    filler: Filler | None = None  # under multiple imputation
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # of a file's codes
    declared_missing: dict[str, Ranges] = field(default_factory=dict)
    # Older files lack these two.
    column_means: tuple[float, ...] | None = None  # of the scaled columns, in training
    held_out_grades: tuple[HeldOutGroup, ...] | None = None  # of a card

    @property
    def held_out_groups(self) -> tuple[HeldOutGroup, ...] | None:
        """Each grade or risk group, then all rows."""
        return self.held_out_grades if self.card else self.score_baseline.held_out

    @property
    def training_means(self) -> tuple[float, ...] | None:
        return self.filler.means if self.filler else self.column_means

    @property
    def group_shares(self) -> Floats:
        """Of the training rows, in each grade, or without a card in each tenth of risk."""
        counts = np.array(self.card.grade_shares if self.card else self.score_baseline.counts[:-1])
        return np.asarray(counts / counts.sum())

    @property
    def spec(self) -> Spec:
        return Spec.model_validate(self.settings)

    @property
    def beta(self) -> Floats:
        weights, classes = np.array(self.scaled_coefficients), self.outcome.classes
        return weights.reshape(-1, len(classes) - 1) if classes else weights

    def chances(self, log_odds: Floats) -> Floats:
        """A column of probabilities for each class, or one for the event."""
        classes = self.outcome.classes
        return classes.chances(log_odds) if classes else sigmoid(log_odds)[:, None]

    def predicted(self, chances: Floats) -> Ints:
        if self.threshold is None:
            return np.asarray(chances.argmax(axis=1))
        return (chances[:, 0] >= self.threshold).astype(np.intp)
