"""A scorecard's `Family`: it drops characteristics, and says why."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from itertools import takewhile
from typing import Literal

import numpy as np

from logitreport.model.fitting import Fitted, Unmatched
from logitreport.model.selection import Selector
from logitreport.model.terms.binning import Binning
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.model.terms.term import Term
from logitreport.spec.analysis_keys import LassoKeys
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.selection.stepwise import stepwise

Reason = Literal["one_bin", "weak", "adds_little", "no_room", "wrong_sign"]
WEAK = 0.02  # an information value
# Of the deviance, for each characteristic. AIC's 2 would forget that its bins were learned too.
PRICE = 4.0
OUTCOMES_EACH, FEWEST_ALLOWED = 10, 3  # of the rarer outcome, for each characteristic


@dataclass(frozen=True, eq=False)
class Screened(Fitted):
    dropped: dict[Term, Reason] = field(default_factory=dict)


def binning_of(encoding: Encoding, term: Term) -> Binning:
    binning = encoding.coding[term].binning
    assert binning is not None
    return binning


def wrong_signs(fitted: Fitted) -> list[Term]:
    """More evidence of being good should lower the risk. The clearest reversal comes first."""
    slopes = {term: fitted.coefficients[block[0]] for term, block in fitted.blocks.items()}
    return sorted((term for term in slopes if slopes[term] > 0), key=lambda term: -slopes[term])


@dataclass(frozen=True)
class Screening:
    plain: Unmatched
    chooses: bool  # the characteristics weren't listed
    keep: list[Term]

    def likelihood(self, design: Design) -> Likelihood:
        return self.plain.likelihood(design)

    def _alone(self, design: Design) -> Iterator[tuple[Term, Reason]]:
        for term in design.encoding.terms:
            binning = binning_of(design.encoding, term)
            if np.count_nonzero(binning.shares) < 2:
                yield term, "one_bin"
            elif self.chooses and binning.information_value < WEAK and term not in self.keep:
                yield term, "weak"

    def _together(self, design: Design) -> Iterator[tuple[Term, Reason]]:
        selector = Selector(design, self.likelihood(design), self.keep, LassoKeys(), seed=0)
        first, *steps = stepwise(selector.candidates, frozenset(), PRICE)
        rarer = design.rows.by_class(design.rows.sampling.observations).min()
        most = max(rarer // OUTCOMES_EACH, FEWEST_ALLOWED)
        *_, last = first, *takewhile(lambda step: len(step.terms) <= most, steps)
        kept, helpful = selector.named(last.terms), selector.named([first, *steps][-1].terms)
        for term in (term for term in design.encoding.terms if term not in kept):
            yield term, "no_room" if term in helpful else "adds_little"

    def fit(self, design: Design, near: Fitted | None = None) -> Fitted:
        dropped = dict(self._alone(design))

        def rest() -> Design:
            return design.restricted(term for term in design.encoding.terms if term not in dropped)

        if self.chooses:
            dropped |= dict(self._together(rest()))
        fitted = self.plain.fit(rest())
        while self.chooses and (wrong := [t for t in wrong_signs(fitted) if t not in self.keep]):
            dropped[wrong[0]] = "wrong_sign"
            fitted = self.plain.fit(rest())
        return Screened(
            **{f.name: getattr(fitted, f.name) for f in fields(fitted)}, dropped=dropped
        )
