"""A model of fixed terms: dependent columns dropped, separation found and handled."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from logitreport.data.rows import Rows
from logitreport.model.family import Prediction
from logitreport.model.imputation.filler import Filler
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.model.terms.term import Term
from logitreport.model.unpenalised import WARM, Unpenalised
from logitreport.spec.analysis_keys import ModelKeys
from logitreport.stats.arrays import Floats, Ints, Values, logit, sigmoid
from logitreport.stats.fitting.binomial import Binomial, fit_intercept
from logitreport.stats.fitting.conditioning import fit_basis
from logitreport.stats.fitting.estimates import Estimates
from logitreport.stats.fitting.firth import FirthLikelihood
from logitreport.stats.fitting.inference import Inference
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.many_classes import ManyClasses, PenalisedClasses
from logitreport.stats.fitting.newton import TIGHT, Fit, covariance_root, descend
from logitreport.stats.fitting.nominal import Nominal
from logitreport.stats.fitting.ordinal import Ordinal
from logitreport.stats.fitting.rank import Basis, independent_columns
from logitreport.stats.fitting.separation import (
    Separation,
    is_plainly_separated,
)
from logitreport.stats.matrix import linear_predictor, whole_gram

# Profiling a penalised likelihood takes about a minute, and a few seconds, at these limits.
MOST_PROFILE_WORK, QUICK_PROFILE_WORK = 1e11, 1e10
ROUGH_PROFILE = 5, 15  # times the work where most rows are separated, if they are few or many
LONG = 100  # rows a column, which are many

Estimator = Literal["auto", "ml", "firth"]
EstimatorUsed = Literal["ml", "firth", "smooth", "ridge"]


@dataclass(frozen=True, eq=False)
class Fitted:
    """Fits and contrasts are over the parameters of the kept columns; `beta` is over all columns.

    With classes, `beta` has a column for each of a row's log-odds. Probabilities are then those of
    the class in `focus`, and so are a nominal model's odds ratios.
    """

    design: Design
    basis: Basis
    unpenalised: Unpenalised
    fit: Fit
    beta: Floats  # for probabilities: under Firth, with the intercept refitted
    inner: "Fitted | None" = None  # the fit to these very rows, if `beta` is pooled or shifted
    shift: float = 0.0  # of the intercept, to the population's rate
    filler: Filler | None = None
    focus: int | None = None

    @property
    def ml(self) -> Fit:
        return self.unpenalised.found[0]

    @property
    def separation(self) -> Separation | None:
        return self.unpenalised.found[1]

    @property
    def of_classes(self) -> ManyClasses | None:
        plain = self.unpenalised.likelihood
        return plain if isinstance(plain, ManyClasses) else None

    def focused(self, focus: int | None) -> Self:
        return self if focus == self.focus else replace(self, focus=focus)

    @property
    def has_odds_ratios(self) -> bool:
        """A nominal model has them only for a class, against the first."""
        classes = self.design.rows.classes
        return classes is None or classes.ordered or bool(self.focus)

    @cached_property
    def columns(self) -> Ints:
        """The design's column for each parameter."""
        return self.basis.kept[self.of_classes.column_of] if self.of_classes else self.basis.kept

    @property
    def encoding(self) -> Encoding:
        return self.design.encoding

    @property
    def estimator(self) -> EstimatorUsed:
        return "firth" if self.fit.likelihood.penalised else "ml"

    @property
    def parameters(self) -> int:
        return len(self.columns)

    @property
    def size(self) -> float:
        """The parameters as AIC counts them."""
        return self.parameters

    @property
    def coefficients(self) -> Floats:
        """Those that the odds ratios come from."""
        return self.fit.beta

    @property
    def converged(self) -> bool:
        return self.fit.converged

    @property
    def ml_deviance(self) -> float:
        return max(self.ml.deviance, 0.0)

    @property
    def deviance(self) -> float:
        """Without any penalty, at the estimates."""
        if self.estimator == "ml":
            return self.ml_deviance
        return float(self.unpenalised.likelihood.evaluate(self.fit.beta[None])[0][0])

    @cached_property
    def blocks(self) -> dict[Term, Ints]:
        """Each term that has columns left, and where they stand among the parameters."""
        starts = np.searchsorted(self.columns, np.arange(len(self.encoding.owners) + 1))
        blocks = self.encoding.blocks.items()
        found = {t: np.arange(starts[b[0]], starts[b[-1] + 1]) for t, b in blocks if len(b)}
        return {term: block for term, block in found.items() if len(block)}

    @cached_property
    def crossed(self) -> list[Term]:
        return [term for term in self.blocks if term.crosses]

    def value_blocks(self, missing_levels: bool = False) -> dict[Term, Ints]:
        """The blocks without their indicators, which say nothing about a predictor's values."""
        absent = np.isin(self.columns, self.encoding.indicator_columns(missing_levels))
        return {term: block[~absent[block]] for term, block in self.blocks.items()}

    @cached_property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.blocks for name in term.variables))

    @cached_property
    def names(self) -> list[str]:
        names = [self.encoding.names[column] for column in self.basis.kept]
        return self.of_classes.classes.parameter_names(names) if self.of_classes else names

    @cached_property
    def to_raw(self) -> Floats:
        """Row j is the contrast that gives coefficient j in the user's units."""
        mapping = self.basis.recipe @ self.encoding.raw_map()[:, self.basis.kept]
        size = np.linalg.norm(mapping, axis=0)
        raw = np.asarray(np.linalg.inv(mapping / size) / size[:, None], dtype=float)
        return self.of_classes.lifted(raw) if self.of_classes else raw

    def equation(self) -> dict[str, float]:
        beta = self.beta[self.basis.kept]
        beta = self.of_classes.flattened(beta) if self.of_classes else beta
        return dict(zip(self.names, (self.to_raw @ beta).tolist(), strict=True))

    def criteria(self) -> tuple[float, float]:
        """AIC and BIC at the maximum likelihood; NaN under sampling weights."""
        rows = self.design.rows
        deviance = self.ml_deviance if rows.counted else np.nan
        return deviance + 2 * self.size, deviance + rows.bic_penalty * self.size

    @cached_property
    def own_log_odds(self) -> Floats:
        return linear_predictor(self.design.matrix, self.beta, self.design.rows.offset)

    def log_odds(self, rows: Rows) -> Floats:
        if rows.columns is self.design.rows.columns:
            return self.own_log_odds
        if self.filler is None:
            return linear_predictor(Design.of(self.encoding, rows).matrix, self.beta, rows.offset)
        x = self.encoding.matrix(rows.columns, len(rows))
        self.filler.fill(x, self.encoding, rows.columns)
        return linear_predictor(x, self.beta, rows.offset)

    def predict(self, rows: Rows) -> Prediction:
        log_odds = self.log_odds(rows)
        return Prediction(rows.classes.against_rest(log_odds) if rows.classes else log_odds)

    def event_log_odds(self, log_odds: Floats) -> Floats:
        """Of the event, or of the class in focus against the rest."""
        classes = self.design.rows.classes
        return classes.against_rest(log_odds)[:, self.focus or 0] if classes else log_odds

    def predict_at(self, x: Floats, offset: Values | float) -> tuple[Floats, Floats]:
        """`event_log_odds` at rows of the kept columns, and its gradients."""
        log_odds = (x @ self.beta[self.basis.kept]).T + offset
        if (data := self.of_classes) is None:
            return log_odds, x
        own, slopes = self.event_log_odds(log_odds.T), data.classes.chance_and_slopes
        relative = slopes(log_odds.T, self.focus or 0)[1] / (sigmoid(own) * sigmoid(-own))[:, None]
        return own, data.by_parameter(x[:, :, None] * relative[:, None])

    def contrasts(self, differences: Floats) -> Floats:
        """The logarithms of the odds ratios that these differences in the kept columns make."""
        if (data := self.of_classes) is None:
            return differences
        if not self.has_odds_ratios:  # only whether they can be told is kept
            return data.by_parameter(differences[:, :, None] * np.zeros(data.splits))
        own = np.eye(data.splits)[0 if data.classes.ordered else (self.focus or 0) - 1]
        return data.by_parameter(differences[:, :, None] * own)

    def rows_at(
        self,
        settings: Mapping[str, Values],
        count: int,
        varied: Collection[str],
        paired: bool = False,
    ) -> Floats:
        """Rows of the kept columns for these predictor values; if `paired`, their differences.

        A row is NaN where the data can't tell it, as in an empty cell of an interaction or a
        town outside its own region. That is judged only where it bears on the `varied` ones.
        """
        x = self.encoding.matrix(settings, count)
        x = x[::2] - x[1::2] if paired else x
        kept, owners = x[:, self.basis.kept], self.encoding.owners
        is_matched = self.design.rows.sets is not None
        for column in np.setdiff1d(np.arange(len(owners)), self.basis.kept).tolist():
            term = owners[column]
            if term is not None and (term in self.blocks or term.crosses or is_matched):
                terms = [term, *(owners[k] for k in self.basis.sources(column))]
                if any(name in varied for t in terms if t for name in t.variables):
                    kept[abs(x[:, column] - kept @ self.basis.recipe[:, column]) > 1e-5] = np.nan
        return kept

    def finite_coefficients(self) -> dict[str, float]:
        """NaN for those that run off to infinity."""
        values = self.to_raw @ self.coefficients
        values[:1] += self.shift
        if self.separation is not None and self.estimator == "ml":
            values[~self.separation.estimable(self.to_raw)] = np.nan
        return dict(zip(self.names, values.tolist(), strict=True))

    @property
    def known_variance(self) -> float:
        """Of the intercept: the counts of each outcome were chosen, and the shift undoes them."""
        rows = self.design.rows
        return float((1 / rows.by_class(rows.w)).sum()) if self.shift else 0.0

    def _is_slow_to_profile(self, keys: ModelKeys) -> bool:
        work = self.fit.likelihood.profile_work
        rough = work * ROUGH_PROFILE[len(self.design.rows) > LONG * self.parameters]
        if keys.intervals != "auto" or rough <= QUICK_PROFILE_WORK:
            return work > MOST_PROFILE_WORK
        return work > QUICK_PROFILE_WORK or not self.unpenalised.few_separated

    def inference(self, keys: ModelKeys) -> Inference:
        limit = self.separation if self.estimator == "ml" else None
        sampling, profile = self.design.rows.sampling, keys.intervals != "wald"
        costly = self._is_slow_to_profile(keys)
        found = Inference(
            self.fit, limit, sampling, keys.level, profile, self.known_variance, costly
        )
        # Over so many nearly infinite coefficients, Wald's tests would find nothing at all.
        if self.of_classes and self.separation and found.test_method == "wald":
            found.unpenalised = self.ml_inference(keys)
        return found

    def estimates(self, keys: ModelKeys) -> Estimates:
        return self.inference(keys)

    def each(self) -> Iterator["Fitted"]:
        """The fits that `estimates` rests on."""
        yield self

    def ml_inference(self, keys: ModelKeys) -> Inference:
        return replace(self, fit=self.ml).inference(keys)


def _penalised(plain: Likelihood) -> Likelihood:
    if isinstance(plain, ManyClasses):
        return PenalisedClasses.of(plain)
    return FirthLikelihood(plain.x, plain.y, plain.w, plain.offset)


def _with_intercepts_refitted(plain: Likelihood, beta: Floats) -> Floats:
    """The penalty pulls every chance toward an even one, which this undoes on average."""
    if isinstance(plain, Binomial):
        shift = fit_intercept(plain.y, plain.w, plain.log_odds(beta)).beta
        return np.concatenate([beta[:1] + shift, beta[1:]])
    assert isinstance(plain, ManyClasses)
    if not plain.totals.all():  # a fold may lack a class, whose chance would then be zero
        return beta
    return descend(plain, beta, np.eye(plain.width)[:, : plain.intercepts]).beta


def _has_these_columns(near: Fitted, design: Design, basis: Basis) -> bool:
    """Equal encodings may differ a little in scale, which nearly dependent columns can't bear."""
    pairs = zip(near.encoding.codings, design.encoding.codings, strict=False)
    alike = not basis.remainders or all(theirs is ours for theirs, ours in pairs)
    return (
        alike and near.encoding == design.encoding and np.array_equal(near.basis.kept, basis.kept)
    )


def _penalised_start(plain: Unpenalised, design: Design, near: Fitted) -> Fit | None:
    """Where columns differ, as when a fold lacks a level, it is the nearest in log-odds."""
    data = plain.likelihood
    if near.estimator != "firth" or not (plain.holds_no_rows_out or plain.few_separated):
        return None
    if plain.same_columns:
        return near.fit
    if not isinstance(data, Binomial) or not {*near.encoding.variables} <= {*design.rows.columns}:
        return None
    log_odds = near.log_odds(design.rows) - (0 if data.offset is None else data.offset)
    root = covariance_root(whole_gram(data.x, data.w))
    return Fit(data, (data.w * log_odds) @ data.x @ root @ root.T, np.nan)


def fit_design(
    design: Design, estimator: Estimator, near: Fitted | None = None, basis: Basis | None = None
) -> Fitted:
    """`near`, a fit to the same rows weighted or imputed otherwise, only speeds this one up."""
    rows = design.rows
    basis = basis or independent_columns(design.matrix, rows.w)
    whole = Unmatched().likelihood(design)
    likelihood = whole.keeping(whole.parameters_of(basis.kept))
    same_columns = near is not None and _has_these_columns(near, design, basis)
    plain = Unpenalised(likelihood, basis, near.unpenalised if near else None, same_columns)

    def is_separated() -> bool:
        likely = near is None or near.estimator == "firth"
        return (likely and is_plainly_separated(likelihood)) or plain.found[1] is not None

    if estimator == "firth" or (estimator == "auto" and is_separated()):
        start = _penalised_start(plain, design, near) if near else None
        chosen = fit_basis(_penalised(likelihood), basis, start, WARM if start else TIGHT)
        kept = _with_intercepts_refitted(likelihood, chosen.beta)
    else:
        chosen = plain.found[0]
        kept = chosen.beta
    kept = likelihood.matrix(kept) if isinstance(likelihood, ManyClasses) else kept
    beta = np.zeros((design.matrix.shape[1], *kept.shape[1:]))
    beta[basis.kept] = kept
    return Fitted(design, basis, plain, chosen, beta)


def refit(fitted: Fitted, w: Floats, estimator: Estimator) -> Fitted:
    """The same columns under other weights."""
    return fit_design(
        replace(fitted.design, rows=fitted.design.rows.weighted(w)), estimator, fitted
    )


def in_population(fitted: Fitted) -> Fitted:
    """Sampling by outcome changes the intercept alone (Prentice and Pyke)."""
    rows = fitted.design.rows
    if rows.population_rate is None:
        return fitted
    shift = float(np.diff(logit(np.array([rows.events / rows.total, rows.population_rate])))[0])
    beta = np.r_[fitted.beta[0] + shift, fitted.beta[1:]]
    return replace(fitted, beta=beta, inner=fitted, shift=shift)


@dataclass(frozen=True)
class Unmatched:
    """The `Family` for rows that stand alone, of two classes or more."""

    estimator: Estimator = "auto"

    def likelihood(self, design: Design) -> Likelihood:
        rows = design.rows
        if rows.classes is None:
            return Binomial(design.matrix, rows.y, rows.w, rows.offset)
        kind = Ordinal if rows.classes.ordered else Nominal
        return kind(design.x, rows.y, rows.w, rows.offset, classes=rows.classes)

    def fit(self, design: Design, near: Fitted | None = None) -> Fitted:
        return in_population(fit_design(design, self.estimator, near))
