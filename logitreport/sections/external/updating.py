"""What a new intercept, a new slope or new coefficients would gain, by cross-validation."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from logitreport.data.rows import Rows, Variable
from logitreport.model.fitting import Fitted, Unmatched
from logitreport.model.procedure import Procedure
from logitreport.model.terms.encoding import INTERCEPT
from logitreport.model.terms.kinds import Plain
from logitreport.model.terms.term import Term
from logitreport.plain import INLINE
from logitreport.sections.external.refit import Refit, plan_refit
from logitreport.sections.external.study import ExternalStudy
from logitreport.sections.study.predictions import scored_rows
from logitreport.spec.analysis_keys import SelectionKeys
from logitreport.stats.arrays import Floats, weighted_mean
from logitreport.stats.metrics.calibration import LIMIT
from logitreport.stats.metrics.scored import Difference, Scored, probability_metrics, wald_metric
from logitreport.stats.resample import Fold
from logitreport.stats.uncertainty import p_value

UpdateName = Literal["intercept", "recalibrated", "refitted"]
LOG_ODDS = "log_odds"
# An update helps if its gain is clear, at least this share of the loss, and from enough rows.
LEAST_GAIN, FEWEST_OF_AN_OUTCOME = 0.001, 10
METRICS = ("log_loss", "brier", "auc")


@dataclass(frozen=True)
class Update:
    """New log-odds are `intercept` + `slope` × the given ones, unless it is the refit."""

    intercept: float | None
    slope: float | None
    gain: Difference  # the fall in cross-validated log loss, from the given model's
    gain_over_simpler: Difference | None  # from that of the best update before it, if one helps
    metrics: dict[str, float] = field(metadata=INLINE)


@dataclass(frozen=True)
class Updating:
    folds: int
    unchanged: dict[str, float]  # the given model's metrics, on the same folds
    intercept: Update
    recalibrated: Update
    refitted: Update | None  # a score alone has no terms to refit
    best: UpdateName | None  # the last that clearly beats the best before it


def _candidates(study: ExternalStudy) -> dict[UpdateName, tuple[Procedure[Fitted], Rows]]:
    rows, given = study.train, study.predictions.final.log_odds.clip(-LIMIT, LIMIT)

    def of_log_odds(terms: list[Term], own: Rows) -> Refit:
        return Refit(terms, {LOG_ODDS: Variable(LOG_ODDS, LOG_ODDS)}, own, Unmatched())

    def procedure(own: Refit) -> Procedure[Fitted]:
        impute, seed = study.spec.missing.kind != "drop", study.spec.seed
        return Procedure(own.terms, own.variables, own.family, impute, SelectionKeys(), [], seed)

    line = replace(rows, columns={LOG_ODDS: given}, offset=None)
    plans: dict[UpdateName, Refit | None] = {
        "intercept": of_log_odds([], replace(rows, columns={}, offset=given)),
        "recalibrated": of_log_odds([Plain((LOG_ODDS,))], line),
        "refitted": plan_refit(study),
    }
    return {name: (procedure(own), own.rows) for name, own in plans.items() if own}


def _fitted(procedure: Procedure[Fitted], rows: Rows, folds: list[Fold]) -> tuple[Fitted, Floats]:
    """The fit to every row, and the held-out log-odds, fold after fold."""
    # Fits are weighted to any population's rate, as the calibration measures are.
    to_population, own = rows.scoring.w / rows.w, replace(rows, population_rate=None)
    whole = procedure.train(own.weighted(rows.scoring.w))

    def held_out(fold: Fold) -> Floats:
        fitting = own.weighted(fold.fitting_weights(rows.w) * to_population)
        return procedure.train(fitting, whole).final.log_odds(own.part(fold))

    return whole.final, np.concatenate([held_out(fold) for fold in folds])


def _gain(new: Scored, old: Scored, level: float) -> Difference:
    before, after = (
        np.logaddexp(0, np.minimum(own.log_odds * (1 - 2 * own.y), LIMIT)) for own in (old, new)
    )
    value = weighted_mean(before - after, new.w)
    variance = new.sampling.variance((before - after - value) / new.w.sum())
    own = wald_metric(value, variance, new, level, (-np.inf, np.inf))
    p = p_value(value**2 / variance, 1, new.sampling.df()) if variance > 0 else np.nan
    return Difference(value, own.low, own.high, p)


def _metrics(scored: Scored, level: float) -> dict[str, float]:
    measured = probability_metrics(scored, level)
    return {name: measured[name].value for name in METRICS}


def compute_updating(study: ExternalStudy) -> Updating:
    folds, level = study.split.folds, study.level
    pooled = Fold(
        *(np.concatenate(own) for own in zip(*((f.rows, f.weights) for f in folds), strict=True))
    )
    held = study.train.only([]).part(pooled)
    number = np.repeat(np.arange(len(folds)), [len(fold.rows) for fold in folds])
    given = leader = scored_rows(held, study.predictions.final.log_odds[pooled.rows], number)
    updates: dict[UpdateName, Update] = {}
    best: UpdateName | None = None
    unchanged = _metrics(given, level)
    enough = held.by_class(held.sampling.observations).min() >= FEWEST_OF_AN_OUTCOME
    for name, (procedure, rows) in _candidates(study).items():
        fitted, log_odds = _fitted(procedure, rows, folds)
        scored, equation = scored_rows(held, log_odds, number), fitted.equation()
        slopes = {"intercept": 1.0, "recalibrated": equation.get(LOG_ODDS, 0.0)}
        step = _gain(scored, leader, level)
        updates[name] = Update(
            equation[INTERCEPT] if name in slopes else None,
            slopes.get(name),
            _gain(scored, given, level),
            step if best else None,
            _metrics(scored, level),
        )
        loss = (updates[best].metrics if best else unchanged)["log_loss"]
        if enough and step.low > 0 and step.value > LEAST_GAIN * loss:
            best, leader = name, scored
    return Updating(
        len(folds),
        unchanged,
        updates["intercept"],
        updates["recalibrated"],
        updates.get("refitted"),
        best,
    )
