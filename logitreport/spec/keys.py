"""The whole spec."""

import math
from typing import Annotated, Literal, Self

from pydantic import model_validator

from logitreport.spec.analysis_keys import (
    DiagnosticKeys,
    EffectKeys,
    ModelKeys,
    RebalancingKeys,
    RivalEntry,
    SelectionKeys,
    ThresholdEntry,
    ThresholdKeys,
    ValidationKeys,
)
from logitreport.spec.base import Keys, OneOrMore, Scalar, Text, Texts, key, shorthand
from logitreport.spec.conflicts import design_conflicts
from logitreport.spec.data_keys import DataKeys, OutcomeKeys, VariableKeys, WeightKeys
from logitreport.spec.given_keys import GivenKeys, given_conflicts
from logitreport.spec.report_keys import CheckKeys, OutputKeys
from logitreport.spec.scorecard_keys import ScorecardKeys
from logitreport.spec.study_keys import ExposureEntry, MissingEntry, MissingKeys, TableOneKeys
from logitreport.spec.terms import EachOnce, TermEntry

OWN_MODELS = ("full", "selected", "final")


class Spec(Keys):
    """A logitreport analysis."""

    title: Text | None = key(None, "The report's title.")
    language: Literal["en", "ko"] = key("en", "The report's language.")
    seed: int = key(1, "Fixes every random split and draw.", ge=0)
    data: Annotated[DataKeys, shorthand(lambda path: {"path": path}, str | DataKeys)] = key(
        DataKeys.model_construct(), "The table. Needed unless it is passed to the command."
    )
    outcome: Annotated[
        OutcomeKeys, shorthand(lambda name: {"column": name}, Scalar | OutcomeKeys)
    ] = key(..., "What is modelled.")
    predictors: Annotated[OneOrMore[TermEntry], EachOnce] | None = key(
        None, "The terms. By default, every usable column without another role."
    )
    exposure: ExposureEntry | None = key(
        None, "The one column whose effect is asked about. The predictors are its covariates."
    )
    # Its own name would hide `Keys.given`.
    existing: GivenKeys | None = key(
        None, "An existing model, to validate without refitting it.", alias="given"
    )
    exclude: Texts = key([], "Columns to leave out of the default predictors.")
    id: Text | None = key(None, "A column of identifiers. If they repeat, they are the clusters.")
    offset: Text | None = key(None, "A column of log-odds added with a coefficient of one.")
    variables: dict[Text, VariableKeys] = key({}, "Labels, units and types, by column.")
    missing: MissingEntry = key(
        MissingKeys.model_construct(), "What to do with missing predictor values."
    )
    weights: WeightKeys | None = key(None, "Frequency or sampling weights.")
    cluster: Texts = key([], "A column, or several whose combination names a cluster.")
    strata: Text | None = key(None, "A survey's strata, in which any `cluster` is nested.")
    matched: Text | None = key(
        None, "The column of matched sets, or `false` if the rows only look matched."
    )
    table_one: TableOneKeys = key(TableOneKeys.model_construct(), "The table of characteristics.")
    model: ModelKeys = key(ModelKeys.model_construct(), "How the model is fitted.")
    scorecard: ScorecardKeys | None = key(
        None, "A credit scorecard, whose predictors are all `woe`. `{}` takes the defaults."
    )
    selection: SelectionKeys = key(SelectionKeys.model_construct(), "How terms are chosen.")
    compare: dict[Text, RivalEntry] = key({}, "Rival models and existing scores, by name.")
    diagnostics: DiagnosticKeys = key(DiagnosticKeys.model_construct(), "Residual plots.")
    validation: ValidationKeys = key(ValidationKeys.model_construct(), "How rows are held out.")
    threshold: ThresholdEntry = key(
        ThresholdKeys.model_construct(value=0.5), "Where an event is predicted. The default is 0.5."
    )
    rebalancing: RebalancingKeys = key(RebalancingKeys.model_construct(), "Class rebalancing.")
    effects: OneOrMore[EffectKeys] = key([], "Plots besides the automatic one for each predictor.")
    scenarios: OneOrMore[dict[Text, Text]] = key([], "Predictor values to give a probability for.")
    subgroups: Texts = key([], "Columns within whose groups performance is reported.")
    by: Text | None = key(None, "A column with one report for each value, and an index.")
    previous: Text | None = key(None, "An earlier `results.json`, or its folder, to compare with.")
    checks: CheckKeys = key(CheckKeys.model_construct(), "Rules that make the exit status 3.")
    output: OutputKeys = key(OutputKeys.model_construct(), "What is written, and where.")

    @model_validator(mode="before")
    @classmethod
    def _prediction_keeps_incomplete_rows(cls, written: object) -> object:
        if not isinstance(written, dict):
            return written
        model = written.get("model")
        if written.get("scorecard", False) in (None, True, "true", ""):  # the key alone
            return {"missing": "impute", **written, "scorecard": {}}
        smooth = isinstance(model, dict) and model.get("estimator") == "smooth"
        return {"missing": "impute", **written} if smooth or "scorecard" in written else written

    @model_validator(mode="after")
    def _suits_a_given_model(self) -> Self:
        if conflict := next(given_conflicts(self), None):
            raise ValueError(conflict)
        return self

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        if self.exclude and self.predictors is not None:
            raise ValueError("exclude applies to the default predictors; drop it or predictors")
        if self.weights is not None and self.outcome.events is not None:
            raise ValueError("weights can't be combined with an outcome of counts")
        if taken := [name for name in self.compare if name in OWN_MODELS]:
            raise ValueError(f"compare: the name {taken[0]!r} is taken; call the rival otherwise")
        by_likelihood = [method for method in self.selection.all_methods if method != "lasso"]
        if not self.counted and (by_likelihood or self.selection.refine):
            raise ValueError(
                f"selection: {', '.join(by_likelihood) or 'refine'} needs AIC or BIC, which don't "
                "apply with sampling weights; use lasso, or choose the predictors yourself"
            )
        return self

    @model_validator(mode="after")
    def _suits_an_exposure(self) -> Self:
        held_out = self.validation.given("test", "validation", "column", "date")
        if self.exposure and held_out:
            raise ValueError(
                f"validation.{held_out[0]} holds rows out, but an exposure's effect is estimated "
                "from them all; remove it, or choose rows with data.where"
            )
        return self

    @model_validator(mode="after")
    def _suits_the_design(self) -> Self:
        if conflict := next(design_conflicts(self), None):
            raise ValueError(conflict)
        return self

    @property
    def threshold_in_use(self) -> ThresholdKeys:
        """Unless one is written, a scorecard's is the risk at its cut-off."""
        card = self.scorecard
        if card is None or card.cutoff is None or "threshold" in self.model_fields_set:
            return self.threshold
        doublings = (card.cutoff - 0.5 - card.points) / card.double + math.log2(card.odds)
        return ThresholdKeys(value=1 / (1 + 2 ** min(max(doublings, -30), 30)))

    @property
    def for_prediction(self) -> bool:
        """Whether its model learns its own form, so that only held-out rows can judge it."""
        return self.model.is_smooth or self.scorecard is not None

    @property
    def sets(self) -> str | None:
        """The column of matched sets."""
        return None if (self.matched or "false").casefold() == "false" else self.matched

    @property
    def counted(self) -> bool:
        """Whether weights, if any, count observations."""
        return self.weights is None or self.weights.kind == "frequency"
