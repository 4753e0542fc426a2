"""The smooth model's `Family`: a shrunken curve or set of levels for each predictor, and pairs."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Literal, cast

import numpy as np

from logitreport.data.rows import Rows, Variable
from logitreport.model.fitting import Fitted, in_population
from logitreport.model.terms.coding import Coding
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.model.terms.kinds import Smooth, SmoothPair
from logitreport.model.terms.term import Term
from logitreport.model.unpenalised import Unpenalised
from logitreport.spec.analysis_keys import ModelKeys
from logitreport.stats.arrays import Floats, Ints, row_dots, sigmoid
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.inference import Inference
from logitreport.stats.fitting.large_shrinkage import is_large, precision_for, shrink_large
from logitreport.stats.fitting.newton import Fit
from logitreport.stats.fitting.rank import Basis
from logitreport.stats.fitting.shrinkage import (
    Block,
    Posterior,
    Shrinkage,
    Shrunken,
    precision_of,
    shrink,
)
from logitreport.stats.matrix import Matrix, times_columns
from logitreport.stats.pairs import pair_evidence

MOST_WAVES, WAVES_IN_ALL, MOST_CELLS = 10, 900, 1e8
MOST_WAVED_NUMBERS = 300
PAIRED_PREDICTORS, MOST_PAIRS, MOST_SCREENED_ROWS = 12, 12, 20_000
TWO_VALUES = 2.0  # the variance of a difference between two levels, against that of one level
PAIR_DECAY = 0.75  # how fast a wave's part in a pair falls with its frequency


def smooth_terms(names: Iterable[str], variables: Mapping[str, Variable], rows: Rows) -> list[Term]:
    """A small table gets fewer waves since it can't tell them, and a huge one to fit in memory."""
    names = list(dict.fromkeys(names))
    numbers = max(sum(variables[name].levels is None for name in names), 1)
    affordable = min(rows.sampling.observations.sum(), WAVES_IN_ALL, MOST_CELLS / max(len(rows), 1))
    waves = (
        int(np.clip(affordable // numbers, 2, MOST_WAVES)) if numbers <= MOST_WAVED_NUMBERS else 1
    )
    return [Smooth((name,), knots=waves) for name in names]


def _level_root(coding: Coding) -> Floats:
    """Every level has the same prior, so the choice of the reference changes nothing."""
    count = coding.own_width
    return np.asarray(np.diag(coding.scales[:count]) @ np.linalg.cholesky(np.eye(count) + 1))


def _is_curve(coding: Coding) -> bool:
    return coding.levels is None and coding.own_width > 1


def _main_blocks(coding: Coding, columns: Ints) -> Iterator[Block]:
    own, scales = coding.own_width, np.array(coding.scales)
    if _is_curve(coding):
        yield Block("slope", columns[[0, own - 1]], np.full(2, 0.5**0.5))
        yield Block("bend", columns[1 : own - 1], scales[1 : own - 1] * 2 / np.arange(2, own))
    elif own > 1:
        yield Block("level", columns[:own], _level_root(coding))
    for k in range(own if own > 1 else 0, len(columns)):
        yield Block("level", columns[[k]], scales[[k]] * TWO_VALUES**0.5)


def _factor_root(coding: Coding) -> Floats:
    """Of a predictor's columns in a pair."""
    count = min(coding.own_width, SmoothPair.most_columns)
    if coding.levels is not None and count > 1:
        return _level_root(coding) * math.sqrt(TWO_VALUES)
    return np.diag(np.arange(1.0, count + 1) ** -PAIR_DECAY)


def _blocks(encoding: Encoding) -> list[tuple[Term, Block]]:
    found: list[tuple[Term, Block]] = []
    for term, columns in encoding.blocks.items():
        if isinstance(term, SmoothPair):
            first, second = (_factor_root(encoding.coding[own]) for own in term.factors())
            found.append((term, Block("pair", columns, np.kron(first, second))))
        else:
            found += ((term, own) for own in _main_blocks(encoding.coding[term], columns))
    return [(term, block) for term, block in found if len(block.columns)]


def spreads(encoding: Encoding, x: Matrix, w: Floats, beta: Floats) -> dict[Term, float]:
    """The standard deviation of each term's part of the log-odds, under these weights."""
    w, found = w / w.sum(), dict.fromkeys(encoding.terms, 0.0)
    for term, block in encoding.blocks.items():
        if len(block):
            part = times_columns(x, block, beta[block]).astype(float)
            part -= w @ part
            found[term] = math.sqrt(w @ part**2)
    return found


class _Fitting:
    """The rows that have weight, with a matrix of their own, in the precision that suits it."""

    def __init__(self, encoding: Encoding, rows: Rows) -> None:
        self.encoding, self.rows = encoding, rows
        self._is_large = is_large(len(rows), len(encoding.owners))
        dtype = precision_for(rows.total) if self._is_large else float
        self.x = encoding.matrix(rows.columns, len(rows), dtype)

    def misses(self, beta: Floats) -> Floats:
        log_odds = (self.x @ beta.astype(self.x.dtype)).astype(float)
        offset = self.rows.offset
        return self.rows.y - sigmoid(log_odds if offset is None else log_odds + offset)

    def _priors(self, misses: Floats) -> list[Block]:
        """With each one's design effect, from these residuals."""
        sampling, found = self.rows.sampling, _blocks(self.encoding)
        if not sampling.robust:
            return [block for _, block in found]
        effects = {
            term: sampling.design_effect(self.x[:, columns], misses)
            for term, columns in self.encoding.blocks.items()
        }
        return [replace(block, design_effect=effects[term]) for term, block in found]

    def shrunken(
        self, misses: Floats, start: Shrinkage | None = None
    ) -> tuple[Shrinkage, list[Block]]:
        rows, blocks = self.rows, self._priors(misses)
        data = Binomial(self.x, rows.y, rows.w, rows.offset)
        return (shrink_large if self._is_large else shrink)(data, blocks, start), blocks

    def _strongest(self, beta: Floats) -> list[Term]:
        """Of the predictors that can be paired, in the model's order."""
        encoding = self.encoding
        size = spreads(encoding, self.x, self.rows.w, beta.astype(self.x.dtype))
        pairable = [
            term
            for term, own in encoding.coding.items()
            if own.own_width and (own.levels is None or own.own_width <= SmoothPair.most_columns)
        ]
        strongest = set(sorted(pairable, key=lambda term: -size[term])[:PAIRED_PREDICTORS])
        return [term for term in pairable if term in strongest]

    def helpful_pairs(self, beta: Floats) -> list[Term]:
        """Those of the strongest predictors whose evidence outweighs the number of pairs tried."""
        encoding, rows, terms = self.encoding, self.rows, self._strongest(beta)
        used = np.arange(0, len(rows), len(rows) // MOST_SCREENED_ROWS + 1)
        misses, sampling = self.misses(beta)[used], rows.sampling.take(used)
        curvatures = sampling.w * abs(misses) * (1 - abs(misses))
        white = []
        for term in terms:
            root = _factor_root(encoding.coding[term])
            own = root.T @ self.x.T[encoding.blocks[term][: len(root)]].take(used, axis=1)
            white.append(own - (own @ curvatures / curvatures.sum())[:, None])

        def design_effect(first: Floats, second: Floats) -> float:
            if sampling.cluster is not None:  # otherwise it is the same for any columns
                first = (first[:, None] * second).reshape(-1, len(used))
            return sampling.design_effect(first.T, misses)

        evidence = pair_evidence(white, sampling.w * misses, curvatures, design_effect)
        needed = max(np.log(max(len(evidence), 1)) - 1, 1)
        return [
            SmoothPair((*terms[a].variables, *terms[b].variables), knots=terms[a].knots)
            for a, b in sorted(evidence, key=lambda pair: -evidence[pair])[:MOST_PAIRS]
            if evidence[a, b] > needed
        ]


@lru_cache(1)
def _every_column(width: int) -> Basis:
    """Folds share it, since it is as large as the information."""
    return Basis(np.arange(width), np.eye(width))


class _OfDesign(Binomial):
    """Its `x` may be given as a design, whose matrix is made only when used, as no fold's is."""

    @property
    def x(self) -> Matrix:
        given: Matrix | Design = vars(self)["x"]
        return given.matrix if isinstance(given, Design) else given

    @x.setter
    def x(self, given: Matrix | Design) -> None:
        vars(self)["x"] = given


@dataclass(frozen=True, eq=False)
class SmoothFit(Fitted):
    """No column is dropped, since the priors tell any two apart."""

    blocks_of_prior: list[Block] = field(default_factory=list)
    variances: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def estimator(self) -> Literal["smooth"]:
        return "smooth"

    @cached_property
    def _precision(self) -> Floats:
        return precision_of(self.blocks_of_prior, self.variances, self.parameters)

    @cached_property
    def _posterior(self) -> Fit:
        data = self.ml.likelihood
        return Fit(
            Shrunken(data.x, data.y, data.w, data.offset, precision=self._precision),
            self.ml.beta,
            np.nan,
        )

    @cached_property
    def degrees(self) -> dict[Term, float]:
        """The effective degrees of freedom of each term."""
        shares = (1 - row_dots(self._posterior.covariance, self._precision)).clip(0)
        return {term: float(shares[own].sum()) for term, own in self.encoding.blocks.items()}

    @property
    def size(self) -> float:
        return 1 + sum(self.degrees.values())

    @cached_property
    def ml_deviance(self) -> float:
        return float(self.ml.likelihood.evaluate(self.ml.beta[None])[0][0])

    def inference(self, keys: ModelKeys) -> Inference:
        sampling = self.design.rows.sampling
        return Posterior(self._posterior, None, sampling, keys.level, False, self.known_variance)


@dataclass(frozen=True)
class Smoothing:
    def likelihood(self, design: Design) -> Binomial:
        return _OfDesign(cast(Matrix, design), design.rows.y, design.rows.w, design.rows.offset)

    def fit(self, design: Design, near: Fitted | None = None) -> Fitted:
        """Nothing is taken from `near`, whose variances have seen the held-out rows."""
        encoding, rows = design.encoding, design.rows
        rows = rows if rows.w.all() else rows.take(np.flatnonzero(rows.w))
        fitting = _Fitting(encoding, rows)
        # A fit's own residuals would hide how alike a cluster's rows are, once it had learned them.
        misses = rows.y - rows.events / rows.total
        found, blocks = fitting.shrunken(misses)
        if rows.cluster is not None:
            misses = fitting.misses(found.beta)
            found, blocks = fitting.shrunken(misses, found)
        if pairs := fitting.helpful_pairs(found.beta):
            del fitting  # or both matrices would be held at once
            encoding = Encoding((*encoding.terms, *pairs), encoding.codings)
            design = Design.of(encoding, design.rows)
            found, blocks = _Fitting(encoding, rows).shrunken(misses, found)
        fitted = Fit(self.likelihood(design), found.beta, np.nan)
        parts = design, _every_column(len(found.beta)), Unpenalised.known(fitted, None), fitted
        return in_population(
            SmoothFit(*parts, found.beta, blocks_of_prior=blocks, variances=found.variances)
        )
