"""The seams at which other kinds of model join the procedure and the evaluation."""

from typing import NamedTuple, Protocol, TypeVar

from logitreport.data.rows import Rows
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.stats.arrays import Floats
from logitreport.stats.fitting.likelihood import Likelihood


class Prediction(NamedTuple):
    log_odds: Floats  # with classes, a column for each against the rest
    given: Floats | None = None  # a score that came as such, by which rows are ranked


class Predictor(Protocol):
    """Anything that scores rows, whether or not it was fitted here."""

    def predict(self, rows: Rows) -> Prediction: ...


class FittedTerms(Predictor, Protocol):
    @property
    def encoding(self) -> Encoding: ...


AnyFit = TypeVar("AnyFit", bound=FittedTerms)


class Family(Protocol[AnyFit]):
    """Selection searches its likelihood, and the procedure then has it fit the terms chosen."""

    def likelihood(self, design: Design) -> Likelihood: ...

    def fit(self, design: Design, near: AnyFit | None = None) -> AnyFit:
        """`near` is a fit to the same rows under other weights, which may only speed this up."""
