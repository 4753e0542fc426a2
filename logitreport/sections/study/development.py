"""The models that a study fits, each when it is first asked for."""

from collections.abc import Callable, Hashable
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Self

from logitreport.data.split import Split
from logitreport.model.family import Family
from logitreport.model.fitting import Fitted, Unmatched
from logitreport.model.imputation.imputer import plan_imputation
from logitreport.model.imputation.pooling import PooledFit, Pooling
from logitreport.model.matched import Matched
from logitreport.model.preparation import Prepared
from logitreport.model.procedure import Procedure, Trained
from logitreport.model.rebalance import Rebalancing
from logitreport.model.references import References
from logitreport.model.scorecard.card import Card, card_of
from logitreport.model.scorecard.screening import Screening
from logitreport.model.smooth import Smoothing
from logitreport.model.terms.encoding import Design
from logitreport.model.validation import Lineup, ModelName, Variant, cross_validate
from logitreport.spec.analysis_keys import SelectionKeys
from logitreport.spec.keys import Spec
from logitreport.stats.arrays import Floats
from logitreport.stats.fitting.estimates import Estimates
from logitreport.stats.fitting.inference import Inference


class Development:
    focus: int | None = None

    def __init__(
        self, spec: Spec, prepared: Prepared, split: Split, references: References
    ) -> None:
        self._spec, self._split = spec, split
        self._columns = [*prepared.dataset.variables, *prepared.dataset.account.unused_columns]
        estimator, imputes = spec.model.of_terms, spec.missing.kind == "multiple"
        family: Family[Fitted] = Unmatched(estimator)
        if spec.sets is not None:
            family = Matched(estimator)
        elif spec.model.is_smooth:
            family = Smoothing()
        elif spec.scorecard is not None:
            family = Screening(Unmatched(estimator), spec.predictors is None, references.keep)
        self.procedure = Procedure(
            terms=prepared.terms,
            variables=prepared.dataset.variables,
            family=Pooling(estimator) if imputes else family,
            impute=spec.missing.kind == "impute",
            selection=spec.selection,
            keep=references.keep,
            seed=spec.seed,
            imputer=plan_imputation(spec, prepared, references.exposure) if imputes else None,
        )
        variants: dict[str, Variant[Fitted]] = {
            method: Rebalancing(method, references.class_weights, estimator, spec.seed)
            for method in spec.rebalancing.methods
        }
        self._side_fits: dict[Hashable, tuple[Fitted, Estimates]] = {}
        alone = replace(self.procedure, selection=SelectionKeys(), keep=[], imputer=None)
        others = {
            name: replace(
                alone, terms=terms, family=Smoothing(), impute=spec.missing.kind != "drop"
            )
            for name, terms in prepared.smooth_rivals.items()
        }
        rivals = prepared.rivals
        if spec.for_prediction:  # a list of terms is an ordinary model
            plain = replace(alone, family=Unmatched())
            others, rivals = others | {n: replace(plain, terms=t) for n, t in rivals.items()}, {}
        self.lineup = Lineup(self.procedure, rivals, others, variants)

    @cached_property
    def trained(self) -> Trained[Fitted]:
        return self.procedure.train(self._split.train)

    @cached_property
    def final(self) -> Fitted:
        return self.trained.final

    @cached_property
    def card(self) -> Card | None:
        keys = self._spec.scorecard
        return None if keys is None else card_of(self.final, keys).beside(self._columns)

    def focused(self, focus: int) -> Self:
        _ = self.estimates, self.inference, self.models  # for the copy to share
        view = copy(self)
        view.focus, view.final = focus, self.final.focused(focus)
        return view

    def side_fit(self, key: Hashable, design: Callable[[], Design]) -> tuple[Fitted, Estimates]:
        """Another model of the same rows. Every class asks for the same ones, so those are kept."""
        if (found := self._side_fits.get(key)) is None:
            fitted = self.procedure.family.fit(design())
            found = fitted, fitted.estimates(self._spec.model)
            if self._split.train.classes:
                self._side_fits[key] = found
        return found[0].focused(self.focus), found[1]

    @cached_property
    def inference(self) -> Inference:
        """For diagnostics. Other sections use `estimates`."""
        return self.final.inference(self._spec.model)

    @cached_property
    def estimates(self) -> Estimates:
        pooled = isinstance(self.final, PooledFit)
        return self.final.estimates(self._spec.model) if pooled else self.inference

    @property
    def inspected(self) -> Fitted:
        """The one fit that diagnostics look inside: unshifted, and of the first imputation."""
        return self.final.inner or self.final

    @property
    def log_odds(self) -> Floats:
        return self.final.event_log_odds(self.final.own_log_odds)

    @cached_property
    def models(self) -> dict[ModelName, Fitted]:
        return self.lineup.fit(self.trained)

    def cross_validate(self) -> dict[ModelName, Floats]:
        folds = self._split.folds
        return cross_validate(self.lineup, self.trained, self.models, folds) if folds else {}
