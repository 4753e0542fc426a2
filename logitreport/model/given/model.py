"""What the three forms of `given` have in common."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from logitreport.data.dataset import Dataset
from logitreport.data.rows import Rows
from logitreport.model.family import Prediction
from logitreport.model.imputation.filler import Filler
from logitreport.model.saved.scoring import Model
from logitreport.model.terms.encoding import Encoding
from logitreport.model.terms.kinds import Smooth
from logitreport.model.terms.term import Term
from logitreport.spec.load import Job
from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.matrix import linear_predictor


@dataclass(frozen=True, eq=False)
class GivenModel:
    """Fixed coefficients, as a `Predictor`."""

    encoding: Encoding
    beta: Floats  # of the encoding's columns
    coefficients: dict[str, float]
    filler: Filler | None = None
    scored: tuple[Ints, Floats] | None = None  # row numbers and log-odds, if `Scorer` gave them

    @property
    def variables(self) -> list[str]:
        return self.encoding.variables

    def equation(self) -> dict[str, float]:
        return self.coefficients

    def log_odds(self, rows: Rows) -> Floats:
        if self.scored is not None:
            numbers, log_odds = self.scored
            return log_odds[np.searchsorted(numbers, rows.numbers)]
        return linear_predictor(self.encoding.matrix(rows.columns, len(rows)), self.beta, None)

    def predict(self, rows: Rows) -> Prediction:
        return Prediction(self.log_odds(rows))


@dataclass(frozen=True)
class Unscored:
    """The rows that a saved model can't score for one reason. A row may have several."""

    column: str | None
    reason: Literal["missing", "unknown", "out_of_range", "other"]
    rows: int


@dataclass(frozen=True)
class Given:
    job: Job  # with whatever the model supplies
    dataset: Dataset
    terms: list[Term]  # that a refit takes
    model: GivenModel | None  # a score that only ranks has none
    saved: Model | None = None
    unscored_rows: int = 0
    unscored: list[Unscored] = field(default_factory=list)
    drops_scorable: bool = False  # `missing: drop` cost rows that the saved model would score

    @property
    def is_smooth(self) -> bool:
        return any(isinstance(term, Smooth) for term in self.terms)


def with_keys(job: Job, **keys: object) -> Job:
    return replace(job, spec=job.spec.model_copy(update=keys))
