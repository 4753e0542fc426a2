"""A scorecard's `Family`: it drops characteristics, and says why."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, replace
from typing import Literal

import numpy as np

from logitreport.model.fitting import (
    EstimatorUsed,
    Fitted,
    Unmatched,
    fit_design,
    in_population,
)
from logitreport.model.selection import Selector
from logitreport.model.terms.binning import Binning
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.model.terms.term import Term
from logitreport.model.unpenalised import WARM, Unpenalised
from logitreport.spec.analysis_keys import LassoKeys, ModelKeys
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.inference import Inference
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.newton import descend, fit
from logitreport.stats.fitting.shrinkage import Posterior, Shrunken
from logitreport.stats.selection.quadratic import quadratic_stepwise
from logitreport.stats.selection.stepwise import stepwise

Reason = Literal["one_bin", "weak", "adds_little", "no_room", "wrong_sign"]
WEAK = 0.02  # an information value
PRICE = 1.0  # in deviance, of each characteristic. It is low, since the ridge tames a weak one.
OUTCOMES_EACH, FEWEST_ALLOWED = 5, 3  # of the rarer outcome, for each characteristic
RIDGE = 2.0  # with its number of bins, the prior precision of a characteristic's coefficient
MOST_EXACT_WORK = 5e6  # rows times characteristics squared, to rank moves by their exact fits


@dataclass(frozen=True, eq=False)
class Screened(Fitted):
    dropped: dict[Term, Reason] = field(default_factory=dict)

    @property
    def estimator(self) -> EstimatorUsed:
        return "ridge" if isinstance(self.fit.likelihood, Shrunken) else super().estimator

    @property
    def size(self) -> float:
        """Each bin's weight was learned too."""
        return 1 + sum(len(binning_of(self.encoding, term).woe) - 1 for term in self.blocks)

    def inference(self, keys: ModelKeys) -> Inference:
        if self.estimator != "ridge":
            return super().inference(keys)
        sampling = self.design.rows.sampling
        return Posterior(self.fit, None, sampling, keys.level, False, self.known_variance)


def binning_of(encoding: Encoding, term: Term) -> Binning:
    binning = encoding.coding[term].binning
    assert binning is not None
    return binning


def wrong_signs(fitted: Fitted) -> list[Term]:
    """More evidence of being good should lower the risk. The clearest reversal comes first."""
    slopes = {term: fitted.coefficients[block[0]] for term, block in fitted.blocks.items()}
    return sorted((term for term in slopes if slopes[term] > 0), key=lambda term: -slopes[term])


def _with_priors(design: Design) -> Shrunken:
    """Bins flatter the rows that they were learned from, and the more so the more there are."""
    rows, codings = design.rows, design.encoding.codings
    precision = [(RIDGE + len(c.binning.woe)) / c.scales[0] ** 2 for c in codings if c.binning]
    return Shrunken(design.x, rows.y, rows.w, rows.offset, precision=np.diag([0.0, *precision]))


def _shrunken(design: Design) -> Fitted:
    plain = fit_design(design, "ml")
    found = fit(_with_priors(design).keeping(plain.basis.kept))
    beta = np.zeros(len(plain.beta))
    beta[plain.basis.kept] = found.beta
    return in_population(
        replace(plain, unpenalised=Unpenalised.known(plain.ml, None), fit=found, beta=beta)
    )


@dataclass(frozen=True)
class Screening:
    plain: Unmatched
    chooses: bool  # the characteristics weren't listed
    keep: list[Term]

    def likelihood(self, design: Design) -> Likelihood:
        """Those that would be dropped alone get empty columns, so that selection passes them by."""
        out = design.encoding.columns_of(term for term, _ in self.dropped_alone(design))
        x = design.x * ~np.isin(np.arange(design.x.shape[1]), out)
        return Binomial(x, design.rows.y, design.rows.w, design.rows.offset)

    def dropped_alone(self, design: Design) -> Iterator[tuple[Term, Reason]]:
        for term in design.encoding.terms:
            binning = binning_of(design.encoding, term)
            if np.count_nonzero(binning.shares) < 2:
                yield term, "one_bin"
            elif self.chooses and binning.information_value < WEAK and term not in self.keep:
                yield term, "weak"

    def _searched(self, design: Design, most: float) -> list[Term]:
        terms, rows = design.encoding.terms, design.rows
        if max(len(rows), len(terms)) * len(terms) ** 2 <= MOST_EXACT_WORK:
            selector = Selector(
                design, self.plain.likelihood(design), self.keep, LassoKeys(), seed=0
            )
            return selector.named(stepwise(selector.candidates, frozenset(), PRICE, most)[-1].terms)
        keep = [column for column, term in enumerate(terms, 1) if term in self.keep]
        data = Binomial(design.x, rows.y, rows.w, rows.offset)
        return [terms[column - 1] for column in quadratic_stepwise(data, keep, PRICE, most)[1:]]

    def _together(self, design: Design) -> Iterator[tuple[Term, Reason]]:
        rarer = design.rows.by_class(design.rows.sampling.observations).min()
        most = max(rarer // OUTCOMES_EACH, FEWEST_ALLOWED)
        kept = set(self._searched(design, most))
        for term in (term for term in design.encoding.terms if term not in kept):
            yield term, "no_room" if len(kept) >= most else "adds_little"

    def _reversed_when_shrunken(self, design: Design) -> Iterator[Term]:
        """What `wrong_signs` would drop in turn, from fits that each start at the one before."""
        terms, data = list(design.encoding.terms), _with_priors(design).weighted_rows()
        beta = fit(data).beta
        while wrong := [k for k, t in enumerate(terms, 1) if beta[k] > 0 and t not in self.keep]:
            worst = max(wrong, key=beta.__getitem__)
            yield terms.pop(worst - 1)
            stays = np.delete(np.arange(len(beta)), worst)
            data = data.keeping(stays)
            beta = descend(data, beta[stays], tolerance=WARM).beta

    def fit(self, design: Design, near: Fitted | None = None) -> Fitted:
        dropped = dict(self.dropped_alone(design))

        # Most may be gone already, so the columns are made only now.
        left = design.encoding.restricted(t for t in design.encoding.terms if t not in dropped)
        design = Design.of(left, design.rows)

        def rest() -> Design:
            nonlocal design
            design = design.restricted(t for t in design.encoding.terms if t not in dropped)
            return design

        estimate: Callable[[Design], Fitted] = self.plain.fit
        if self.chooses:
            dropped |= dict(self._together(rest()))
        if self.chooses and self.plain.estimator == "auto":
            dropped |= dict.fromkeys(self._reversed_when_shrunken(rest()), "wrong_sign")
            estimate = _shrunken
        fitted = estimate(rest())
        while self.chooses and (wrong := [t for t in wrong_signs(fitted) if t not in self.keep]):
            dropped[wrong[0]] = "wrong_sign"
            fitted = estimate(rest())
        return Screened(
            **{f.name: getattr(fitted, f.name) for f in fields(fitted)}, dropped=dropped
        )
