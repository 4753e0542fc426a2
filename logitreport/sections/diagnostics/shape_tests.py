"""Tests for a missing bend: the square of each numeric term, and of the linear predictor."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from logitreport.model.procedure import takes_many_values
from logitreport.model.terms.kinds import Square
from logitreport.model.terms.term import Term
from logitreport.sections.model.result import FINAL_MODEL
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, Ints
from logitreport.stats.fitting.binomial import binomial_of
from logitreport.stats.fitting.likelihood import Likelihood
from logitreport.stats.fitting.newton import Fit
from logitreport.stats.selection.moves import plan_moves
from logitreport.stats.uncertainty import Sampling, holm, p_value

Verdict = Literal["pass", "fail", "skipped"]

# Each family of checks is run at this level, so that a sound model seldom fails any.
ALPHA = 0.01
# A bend matters when it explains this share of the null deviance.
MATERIAL_GAIN = 0.004


@dataclass(frozen=True)
class Bend:
    statistic: float  # χ², or F where the variance is estimated
    df: int
    p: float
    p_adjusted: float
    gain: float  # as a share of the null deviance
    verdict: Verdict


def _robust_statistic(
    data: Likelihood, beta: Floats, columns: Ints, count: int, sampling: Sampling
) -> float:
    """F for the last `count` of these parameters."""
    variance = sampling.sandwich(Fit(data.keeping(columns), beta[columns], 0.0))[-count:, -count:]
    tested = beta[columns[-count:]]
    return float(tested @ np.linalg.pinv(variance) @ tested / count)


def _squarable(study: Study, columns: Ints) -> dict[Term, int]:
    final = study.fit.final
    found = {}
    for term, block in final.blocks.items():
        coding = final.encoding.coding.get(term)
        numeric = coding is not None and coding.term.could_bend and coding.levels is None
        bent = Square(term.variables) in final.blocks
        own = final.columns[block[0]] == final.encoding.blocks[term][0]
        if (
            numeric
            and not (study.exposure and study.concerns(term))  # which has a test of its own
            and own
            and not bent
            and block[0] in columns
            and takes_many_values(study.train, final.encoding.coding[term])
        ):
            found[term] = int(np.searchsorted(columns, block[0]))
    return found


def _bend(statistic: float, df: int, p: float, gain: float, adjusted: float) -> Bend:
    failed = adjusted < ALPHA and gain > MATERIAL_GAIN
    verdict: Verdict = "skipped" if np.isnan(p) else "fail" if failed else "pass"
    return Bend(statistic, df, p, adjusted, gain, verdict)


def _bend_tests(study: Study) -> tuple[dict[str, Bend], Bend | None]:
    """Curvature for each term and the link test, both by maximum likelihood.

    Under separation they use the rows that aren't perfectly predicted, if there are any.
    """
    final, null_deviance = study.fit.final, FINAL_MODEL.of(study).null_deviance
    inference = (
        study.fit.inference if final.estimator == "ml" else final.ml_inference(study.spec.model)
    )
    base = inference.fit
    if base is None or len(base.beta) <= base.likelihood.intercepts:
        return {}, None
    data, terms = base.likelihood, _squarable(study, inference.columns)
    link: Floats = np.empty((len(data.y), 0))
    if study.has_event:
        link = binomial_of(base).log_odds(base.beta)[:, None] ** 2
        link = (link - link.mean()) / max(link.std(), 1e-6)
    elif not terms:
        return {}, None
    # A column for each term's square, and a last one for the link test.
    wider = data.with_columns(data.column_of[list(terms.values())], link)
    inside, added = np.arange(data.width), np.arange(data.width, wider.width)
    start = np.r_[base.beta, np.zeros(len(added))]
    blocks = added.reshape(len(terms) + link.shape[1], -1)
    moves, df = plan_moves(wider, start, inside, list(blocks), base.deviance), blocks.shape[1]
    which, robust = np.flatnonzero(~np.isnan(moves.statistic)), inference.sampling.robust
    gains, statistics = np.full(len(blocks), np.nan), np.full(len(blocks), np.nan)
    if len(which):
        fits = moves.fit(which, 1e-6 * np.maximum(moves.statistic[which], 0.1))
        gains[which] = statistics[which] = np.maximum(base.deviance - fits.deviance, 0)
        if robust:
            statistics[which] = [
                _robust_statistic(wider, beta, moves.parameters_after(move), df, inference.sampling)
                for move, beta in zip(which.tolist(), fits.beta, strict=True)
            ]
    squares = [
        (statistic, df, p_value(statistic * df**robust, df, inference.df), gain / null_deviance)
        for statistic, gain in zip(statistics.tolist(), gains.tolist(), strict=True)
    ]
    linked = squares.pop() if study.has_event else None
    adjusted = holm([p for _, _, p, _ in squares])
    curvature = {
        term.name: _bend(*square, own)
        for term, square, own in zip(terms, squares, adjusted, strict=True)
    }
    return curvature, _bend(*linked, adjusted=linked[2]) if linked else None


BEND_TESTS = Part(_bend_tests)
