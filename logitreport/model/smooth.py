"""The smooth model's `Family`: a shrunken curve or set of levels for each predictor, and pairs."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Literal

import numpy as np

from logitreport.data.rows import Rows, Variable
from logitreport.model.fitting import Fitted, in_population
from logitreport.model.terms.coding import Coding
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.model.terms.kinds import Smooth, SmoothPair
from logitreport.model.terms.term import Term
from logitreport.model.unpenalised import Unpenalised
from logitreport.spec.analysis_keys import ModelKeys
from logitreport.stats.arrays import Floats, Ints, sigmoid
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.inference import Inference
from logitreport.stats.fitting.newton import Fit
from logitreport.stats.fitting.rank import Basis
from logitreport.stats.fitting.shrinkage import (
    Block,
    Posterior,
    Shrinkage,
    Shrunken,
    evidence_for,
    precision_of,
    shrink,
)
from logitreport.stats.matrix import linear_predictor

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


def _blocks_for(design: Design, misses: Floats) -> list[tuple[Term, Block]]:
    """With each one's design effect, from these residuals."""
    sampling, found = design.rows.sampling, _blocks(design.encoding)
    if not sampling.robust:
        return found
    effects = {
        term: sampling.design_effect(design.x[:, columns], misses)
        for term, columns in design.encoding.blocks.items()
    }
    return [(term, replace(block, design_effect=effects[term])) for term, block in found]


def _misses(design: Design, beta: Floats) -> Floats:
    return design.rows.y - sigmoid(linear_predictor(design.x, beta, design.rows.offset))


def spreads(design: Design, beta: Floats) -> dict[Term, float]:
    """The standard deviation of each term's part of the log-odds."""
    w, found = design.rows.w / design.rows.total, {}
    for term, block in design.encoding.blocks.items():
        part = design.x[:, block] @ beta[block]
        found[term] = float(np.sqrt(w @ (part - w @ part) ** 2))
    return found


def _helpful_pairs(design: Design, beta: Floats) -> list[Term]:
    """Those of the strongest predictors whose evidence outweighs the number of pairs tried."""
    encoding, rows, size = design.encoding, design.rows, spreads(design, beta)
    pairable = (
        term
        for term, own in encoding.coding.items()
        if own.own_width and (own.levels is None or own.own_width <= SmoothPair.most_columns)
    )
    strongest = sorted(pairable, key=lambda term: -size[term])[:PAIRED_PREDICTORS]
    used = np.flatnonzero(rows.w)
    used = used[:: len(used) // MOST_SCREENED_ROWS + 1]
    p = sigmoid(linear_predictor(design.x, beta, rows.offset)[used])
    misses, curvatures = rows.w[used] * (rows.y[used] - p), rows.w[used] * p * (1 - p)
    white = {}
    for term in sorted(strongest, key=encoding.terms.index):
        root = _factor_root(encoding.coding[term])
        own = root.T @ design.x.T[encoding.blocks[term][: len(root)]].take(used, axis=1)
        white[term] = own - (own @ curvatures / curvatures.sum())[:, None]
    sampling, evidence = rows.sampling.take(used), dict[Term, float]()
    for a, b in combinations(white, 2):
        products = (white[a][:, None] * white[b]).reshape(-1, len(used)).T
        effect = sampling.design_effect(products, rows.y[used] - p)
        pair = SmoothPair((*a.variables, *b.variables), knots=a.knots)
        evidence[pair] = evidence_for(products, misses / effect, curvatures / effect)
    needed = max(np.log(max(len(evidence), 1)) - 1, 1)
    best = sorted(evidence, key=lambda pair: -evidence[pair])[:MOST_PAIRS]
    return [pair for pair in best if evidence[pair] > needed]


@dataclass(frozen=True, eq=False)
class SmoothFit(Fitted):
    """No column is dropped, since the priors tell any two apart."""

    degrees: dict[Term, float] = field(default_factory=dict)  # effective, of each term
    blocks_of_prior: list[Block] = field(default_factory=list)
    variances: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def estimator(self) -> Literal["smooth"]:
        return "smooth"

    @property
    def size(self) -> float:
        return 1 + sum(self.degrees.values())

    @cached_property
    def ml_deviance(self) -> float:
        return float(self.ml.likelihood.evaluate(self.ml.beta[None])[0][0])

    def inference(self, keys: ModelKeys) -> Inference:
        data, precision = (
            self.ml.likelihood,
            precision_of(self.blocks_of_prior, self.variances, self.parameters),
        )
        fitted = Fit(
            Shrunken(data.x, data.y, data.w, data.offset, precision=precision), self.ml.beta, np.nan
        )
        return Posterior(
            fitted, None, self.design.rows.sampling, keys.level, False, self.known_variance
        )


@dataclass(frozen=True)
class Smoothing:
    def likelihood(self, design: Design) -> Binomial:
        rows = design.rows
        return Binomial(design.x, rows.y, rows.w, rows.offset)

    def _shrink(
        self, design: Design, misses: Floats, start: Shrinkage | None = None
    ) -> tuple[Shrinkage, list[tuple[Term, Block]]]:
        data, blocks = self.likelihood(design), _blocks_for(design, misses)
        data = data if data.width < np.count_nonzero(data.w) else data.weighted_rows()
        return shrink(data, [block for _, block in blocks], start), blocks

    def fit(self, design: Design, near: Fitted | None = None) -> Fitted:
        """Nothing is taken from `near`, whose variances have seen the held-out rows."""
        # A fit's own residuals would hide how alike a cluster's rows are, once it had learned them.
        misses = design.rows.y - design.rows.events / design.rows.total
        found, blocks = self._shrink(design, misses)
        if design.rows.cluster is not None:
            misses = _misses(design, found.beta)
            found, blocks = self._shrink(design, misses, found)
        if pairs := _helpful_pairs(design, found.beta):
            wider = Encoding((*design.encoding.terms, *pairs), design.encoding.codings)
            design = Design.of(wider, design.rows)
            found, blocks = self._shrink(design, misses, found)
        width = len(found.beta)
        degrees = dict.fromkeys(design.encoding.terms, 0.0)
        for (term, _), own in zip(blocks, found.degrees.tolist(), strict=True):
            degrees[term] += own
        fitted = Fit(self.likelihood(design), found.beta, np.nan)
        return in_population(
            SmoothFit(
                *(design, Basis(np.arange(width), np.eye(width)), Unpenalised.known(fitted, None)),
                *(fitted, found.beta),
                degrees=degrees,
                blocks_of_prior=[block for _, block in blocks],
                variances=found.variances,
            )
        )
