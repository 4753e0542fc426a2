"""The `Family` for matched sets."""

from dataclasses import dataclass

import numpy as np

from logitreport.model.fitting import Estimator, Fitted
from logitreport.model.terms.encoding import Design
from logitreport.model.unpenalised import Unpenalised
from logitreport.stats.fitting.conditional import Conditional, PenalisedSets
from logitreport.stats.fitting.newton import fit, fit_empty
from logitreport.stats.fitting.separation import find_separation_in_sets


@dataclass(frozen=True)
class Matched:
    """The constant is the same throughout each set, so it goes with the other such columns."""

    estimator: Estimator = "auto"

    def likelihood(self, design: Design) -> Conditional:
        rows = design.rows
        assert rows.sets is not None
        return Conditional.of(design.x, rows.y, rows.w, rows.offset, rows.sets)

    def fit(self, design: Design, near: Fitted | None = None) -> Fitted:
        whole, beta = self.likelihood(design), np.zeros(design.x.shape[1])
        basis = whole.independent_columns()
        likelihood = whole.keeping(whole.parameters_of(basis.kept))
        if not likelihood.width:
            empty = fit_empty(likelihood)
            return Fitted(design, basis, Unpenalised.known(empty, None), empty, beta)
        chosen = ml = fit(likelihood)
        separation = find_separation_in_sets(ml)
        if self.estimator == "firth" or (self.estimator == "auto" and separation is not None):
            chosen = fit(PenalisedSets.of(likelihood))
        beta[basis.kept] = chosen.beta
        return Fitted(design, basis, Unpenalised.known(ml, separation), chosen, beta)
