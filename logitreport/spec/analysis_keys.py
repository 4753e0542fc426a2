"""The keys that shape the analysis: fitting, selection, validation and effects."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from logitreport.spec.base import (
    Keys,
    OneOrMore,
    Positive,
    Scalar,
    Share,
    Text,
    Texts,
    key,
    shorthand,
)
from logitreport.spec.terms import EachOnce, TermEntry

Method = Literal[
    "best_subset_aic", "best_subset_bic", "forward_aic", "backward_aic", "forward_bic",
    "backward_bic", "lasso",
]  # fmt: skip
Search = Literal["best_subset", "forward", "backward", "lasso"]
Criterion = Literal["aic", "bic"]
# How each method searches, and by what. Refinement after the lasso goes by BIC.
METHODS: dict[Method, tuple[Search, Criterion]] = {
    "best_subset_aic": ("best_subset", "aic"),
    "best_subset_bic": ("best_subset", "bic"),
    "forward_aic": ("forward", "aic"),
    "backward_aic": ("backward", "aic"),
    "forward_bic": ("forward", "bic"),
    "backward_bic": ("backward", "bic"),
    "lasso": ("lasso", "bic"),
}
Rebalancer = Literal["weights", "oversample", "undersample", "smote", "rose"]
Residual = Literal["pearson", "deviance", "standardized", "studentized"]
Scale = Literal["probability", "odds", "log_odds"]


class ModelKeys(Keys):
    estimator: Literal["auto", "ml", "firth", "smooth"] = key(
        "auto",
        "`auto` is maximum likelihood, and Firth's penalty under separation. `smooth` is the "
        "penalised additive model, for prediction.",
    )
    intervals: Literal["profile", "wald", "auto"] = key(
        "profile",
        "`auto` is `profile`, unless Firth's penalty would make that take over a few seconds. "
        "Clusters, sampling weights and multiple imputation always use `wald`.",
    )
    level: float = key(0.95, "The confidence level.", ge=0.5, le=0.9999)

    @property
    def is_smooth(self) -> bool:
        return self.estimator == "smooth"

    @property
    def of_terms(self) -> Literal["auto", "ml", "firth"]:
        """The estimator for any model that isn't smooth, such as a rival's."""
        return "auto" if self.estimator == "smooth" else self.estimator


class LassoKeys(Keys):
    rule: Literal["1se", "min"] = key("1se", "Which penalty is chosen.")
    measure: Literal["deviance", "class", "auc"] = key("deviance", "The cross-validated error.")
    folds: int = key(10, "The number of folds.", ge=3, le=100)
    fold_column: Text | None = key(None, "A column that assigns the folds.")


class SelectionKeys(Keys):
    methods: OneOrMore[Method] = key([], "The methods to run and compare.")
    use: Literal["full", Method] = key("full", "The method whose terms the final model takes.")
    keep: Texts = key([], "Terms that always stay.")
    refine: bool = key(False, "Go on stepwise over the chosen terms and their squares.")
    lasso: LassoKeys = key(LassoKeys.model_construct(), "Settings for the lasso.")

    @property
    def changes_terms(self) -> bool:
        return self.use != "full" or self.refine

    @property
    def refined_by(self) -> Criterion:
        return "bic" if self.use == "full" else METHODS[self.use][1]

    @property
    def all_methods(self) -> list[Method]:
        return list(dict.fromkeys([*self.methods, *([] if self.use == "full" else [self.use])]))


class RivalKeys(Keys):
    predictors: Annotated[list[TermEntry], EachOnce] | None = key(
        None, "Its terms. A bare list means the same."
    )
    estimator: Literal["smooth"] | None = key(
        None, "Makes it the smooth model, of its `predictors` or else the final model's candidates."
    )
    score: Text | None = key(None, "A column of existing predictions.")
    higher: Literal["riskier", "safer"] | None = key(
        None,
        "What a higher `score` means. Unset, it is `riskier`, unless the data contradicts that.",
    )

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.higher and self.score is None:
            raise ValueError("higher goes with score, as in {score: bureau, higher: safer}")
        if bool(self.given("predictors", "estimator")) == (self.score is not None):
            raise ValueError("write a list of predictors, {estimator: smooth}, or {score: COLUMN}")
        return self


RivalEntry = Annotated[
    RivalKeys,
    shorthand(
        lambda terms: {"predictors": terms if isinstance(terms, list) else [terms]},
        list[TermEntry] | RivalKeys,
    ),
]


class ValidationKeys(Keys):
    test: Share | None = key(None, "The share of rows held out for the test, stratified.")
    validation: Share | None = key(None, "The share held out for tuning and comparing.")
    column: Text | None = key(None, "A column holding `train`, `test` and perhaps `validation`.")
    date: Text | None = key(None, "A date column; rows from `test_from` on are the test.")
    test_from: Text | None = key(None, "The first day of the test, as YYYY-MM-DD.")
    folds: int | None = key(
        None, "Folds of cross-validation. The default is 10, or 5 with `exposure`.", ge=2, le=100
    )
    fold_column: Text | None = key(None, "A column that assigns the folds.")
    bootstrap: int = key(0, "Bootstrap draws for the optimism correction.", ge=0, le=10_000)

    @model_validator(mode="after")
    def _one_split(self) -> Self:
        if len(ways := self.given("test", "column", "date")) > 1:
            raise ValueError(f"{' and '.join(ways)} each make a test sample; keep one")
        if self.column is not None and self.validation is not None:
            raise ValueError("with column, mark the validation rows in that column")
        if (self.date is None) != (self.test_from is None):
            raise ValueError("date and test_from go together")
        if len(self.given("folds", "fold_column")) > 1:
            raise ValueError("give folds or fold_column, not both")
        if (self.test or 0) + (self.validation or 0) >= 0.95:
            raise ValueError("test and validation leave too few rows to train on")
        return self


class ThresholdKeys(Keys):
    value: Share | None = key(None, "A fixed threshold. A bare number means the same.")
    best: Literal["youden", "f1"] | None = key(
        None, "Maximise this. A bare `youden` or `f1` means the same."
    )
    sensitivity: float | None = key(None, "The highest threshold that reaches it.", gt=0, le=1)
    specificity: float | None = key(None, "The most sensitive one that reaches it.", gt=0, le=1)
    cost_ratio: Positive | None = key(
        None, "Minimise errors, a missed event costing this many false alarms."
    )

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if len(self.given(*type(self).model_fields)) != 1:
            raise ValueError(
                "write a number, youden, f1, or one of sensitivity, specificity and cost_ratio"
            )
        return self


ThresholdEntry = Annotated[
    ThresholdKeys,
    shorthand(
        lambda rule: {"best" if str(rule)[:1].isalpha() else "value": rule},
        float | Literal["youden", "f1"] | ThresholdKeys,
    ),
]


class RebalancingKeys(Keys):
    methods: OneOrMore[Rebalancer] = key([], "The methods to compare with the final model.")
    class_weights: dict[Text, Positive] | None = key(
        None, "A weight for each outcome value. By default the rarer is weighted up to the other."
    )

    @model_validator(mode="after")
    def _weights_used(self) -> Self:
        if self.class_weights is not None and "weights" not in self.methods:
            raise ValueError("class_weights needs weights among the methods")
        return self


class DiagnosticKeys(Keys):
    residuals: OneOrMore[Residual] = key(["pearson"], "The kinds plotted against each predictor.")


class GridKeys(Keys):
    start: float | None = key(None, "The start of a range.", alias="from")
    to: float | None = key(None, "The end of a range.")
    list: Texts | None = key(None, "Single values. A bare list means the same.", max_length=60)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if bool(self.list) == bool(self.given("start", "to")):
            raise ValueError("write a list of values, or {from: a, to: b}")
        if self.start is not None and self.to is not None and self.start >= self.to:
            raise ValueError("from must be below to")
        return self


GridEntry = Annotated[GridKeys, shorthand(lambda values: {"list": values}, list[Scalar] | GridKeys)]


class EffectKeys(Keys):
    x: Text = key(..., "The predictor along the horizontal axis.")
    y: Text | None = key(None, "A second predictor, which makes a heat map.")
    color: Text | None = key(None, "A predictor shown by colour.")
    line: Text | None = key(None, "A predictor shown by line style.")
    facet: Text | None = key(None, "A predictor with a panel for each value.")
    values: dict[Text, GridEntry] = key({}, "The values or range to draw for a predictor.")
    at: dict[Text, Text] = key({}, "Where to hold other predictors.")
    scale: Scale = key("probability", "The scale of the result.")
    fitted: bool = key(False, "Show each row's fitted value against `x`, with a smoother.")

    @model_validator(mode="after")
    def _roles(self) -> Self:
        if self.y is not None and self.given("color", "line"):
            raise ValueError("a heat map (x and y) takes facet, but not color or line")
        if self.fitted and (self.given("y", "line", "facet") or self.at):
            raise ValueError("fitted takes only x, color and scale")
        if len(set(self.roles.values())) < len(self.roles):
            raise ValueError("x, y, color, line and facet need different predictors")
        return self

    @property
    def roles(self) -> dict[str, str]:
        return {r: getattr(self, r) for r in self.given("x", "y", "color", "line", "facet")}
