"""The fast paths of the smooth model and the scorecard, against plain ones."""

from decimal import ROUND_FLOOR, Decimal
from itertools import combinations, count

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from support import simulated

from logitreport import analyze
from logitreport.data.rows import Rows, Variable
from logitreport.model.scorecard import screening
from logitreport.model.smooth import Smoothing, smooth_terms
from logitreport.model.terms.classing import Characteristic, learn_binnings
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.stats.cuts import groups_at, round_numbers
from logitreport.stats.distribution import Distribution
from logitreport.stats.fitting import large_shrinkage
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.newton import fit
from logitreport.stats.fitting.shrinkage import Block, shrink
from logitreport.stats.pairs import SCREENED_VARIANCES, pair_evidence
from logitreport.stats.selection.quadratic import quadratic_stepwise
from logitreport.stats.selection.stepwise import Candidates, stepwise
from logitreport.stats.waves import quantile_knots, waves_of


def correlated(seed, rows, columns):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, columns)) + 0.4 * rng.normal(size=(rows, 1))
    y = rng.logistic(size=rows) < x[:, :8] @ rng.normal(0, 0.5, 8) - 1
    return np.column_stack([np.ones(rows), x]), y * 1.0, rng.integers(1, 4, rows) * 1.0


def as_rows(x, y, w):
    columns = {f"x{k}": own for k, own in enumerate(x.T[1:])}
    return Rows(columns, y, w, np.arange(len(y))), {name: Variable(name, name) for name in columns}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("rows", "columns"), [(3000, 40), (60, 90)])
def test_at_its_variances_a_large_fit_is_scikit_learns_ridge(rows, columns, dtype):
    x, y, w = correlated(0, rows, columns)
    x[:, -1] = x[:, -2]
    root = np.linalg.cholesky(np.eye(3) + 1)
    blocks = [
        Block("level", np.arange(1, 4), root),
        Block("slope", np.arange(4, columns + 1), np.ones(columns - 3)),
    ]
    found = large_shrinkage.shrink_large(Binomial(x.astype(dtype), y, w), blocks)
    first, second = np.sqrt(found.variances)
    white = np.hstack([x[:, 1:4] @ root * first, x[:, 4:] * second])
    wanted = LogisticRegression(tol=1e-10, max_iter=5000).fit(white, y, w).decision_function(white)
    assert x @ found.beta == pytest.approx(wanted, abs=5e-3)


def test_a_fit_that_single_precision_cannot_hold_is_left_to_the_plain_method():
    x, _, _ = correlated(0, 2000, 12)
    x[:, 2:] = x[:, 1:2]
    data = Binomial(x.astype(np.float32), (x[:, 1] > 0) * 1.0, np.full(2000, 1e5))
    blocks = [Block("slope", np.array([k]), np.ones(1)) for k in range(1, 13)]
    plain = shrink(Binomial(data.x.astype(float), data.y, data.w), blocks)
    assert np.array_equal(large_shrinkage.shrink_large(data, blocks).beta, plain.beta)


@pytest.mark.parametrize(
    "keys",
    [{}, {"weights": {"column": "w", "kind": "sampling"}}, {"cluster": "site"}, {"offset": "w"}],
)
def test_the_method_for_large_tables_finds_the_plain_ones_model(keys, monkeypatch):
    frame, rng = simulated(0, 2000), np.random.default_rng(1)
    risk = np.cos(2 * frame.a) - 1 + frame.b * (0.6 - 1.5 * (frame.g == "west"))
    frame = frame.assign(
        y=(rng.logistic(size=2000) < risk) * 1,
        a=frame.a.mask(frame.index % 11 == 0),
        w=rng.uniform(0.5, 1.5, 2000),
        site=np.arange(2000) % 100,
    )
    spec = {"outcome": "y", "predictors": ["a", "b", "g"], "model": {"estimator": "smooth"}}
    spec |= {"validation": {"folds": 2}, "output": {"sections": ["summary"]}} | keys
    plain = analyze(spec, frame)
    monkeypatch.setattr(large_shrinkage, "LARGE", 0)
    large = analyze(spec, frame)
    risks = [own.model.predict(frame).probability.to_numpy() for own in (plain, large)]
    assert 0 < abs(risks[0] - risks[1]).max() < 0.01
    degrees = [{n: term.df for n, term in own.results.importance.items()} for own in (plain, large)]
    assert "b:g" in degrees[0] and degrees[1] == pytest.approx(degrees[0], abs=0.3)


@pytest.mark.parametrize("limit", [0, np.inf])
def test_no_outcome_without_weight_reaches_a_smooth_fit(limit, monkeypatch):
    monkeypatch.setattr(large_shrinkage, "LARGE", limit)
    x, y, w = correlated(2, 500, 8)
    w[::4] = 0

    def fitted(y):
        rows, variables = as_rows(x, y, w)
        encoding = Encoding.learn(smooth_terms(variables, variables, rows), rows, variables, False)
        return Smoothing().fit(Design.of(encoding, rows))

    first = fitted(y)
    assert np.array_equal(first.beta, fitted(np.where(w > 0, y, 1 - y)).beta)
    assert 1 < first.size < first.parameters


@pytest.mark.parametrize("rows", [100, 1000])
def test_waves_interpolate_their_table_and_know_their_moments(rows):
    rng = np.random.default_rng(3)
    values, w = rng.exponential(size=rows).round(1) + 1e6, rng.integers(3, size=rows) * 1.0
    waves = waves_of(quantile_knots(Distribution(values, w)), 6)
    columns = np.array(list(waves.columns(values)))
    assert columns == pytest.approx(
        np.array([np.interp(values, waves.places, t) for t in waves.table])
    )
    means, variances = waves.moments(values, w)
    assert means == pytest.approx(np.average(columns, axis=1, weights=w))
    assert variances == pytest.approx(np.cov(columns, aweights=w, ddof=0).diagonal())


def test_a_pairs_evidence_is_that_of_its_products():
    rng = np.random.default_rng(4)
    sets = [rng.normal(size=(size, 3000)) for size in (5, 1, 3)]
    misses = rng.normal(0, 0.4, 3000) + 0.03 * sets[0][1] * sets[2][2]
    curvatures = rng.uniform(0.05, 0.25, 3000)
    found = pair_evidence(sets, misses, curvatures, lambda *_: 1.5)
    for a, b in combinations(range(3), 2):
        products = (sets[a][:, None] * sets[b]).reshape(-1, 3000)
        score, information = products @ misses / 1.5, products * curvatures @ products.T / 1.5
        null, *others = (
            stats.multivariate_normal(cov=information + own * information @ information).logpdf(
                score
            )
            for own in (0, *SCREENED_VARIANCES.ravel())
        )
        assert found[a, b] == pytest.approx(max(others) - null)


@pytest.mark.parametrize("rows", [100, 20_000])
def test_groups_are_left_closed(rows):
    values, cuts = np.random.default_rng(5).normal(size=rows).round(1), [-1.0, 0.0, 0.5]
    values[0] = np.nan
    assert groups_at(cuts, values).tolist() == [0, *np.digitize(values[1:], cuts)]


def test_round_numbers_are_those_of_decimal_arithmetic():
    def plain(above, up_to):
        if above < 0 <= up_to:
            return Decimal(0)
        high, size = Decimal(repr(up_to)), Decimal(repr(max(abs(above), abs(up_to))))
        steps = (Decimal(1).scaleb(size.adjusted() - k) / half for k in count() for half in (1, 2))
        numbers = ((high / step).to_integral_value(ROUND_FLOOR) * step for step in steps)
        return next(own for own in numbers if float(own) > above).normalize()

    rng = np.random.default_rng(6)
    lows, powers = rng.integers(-(10**6), 10**6, 2000), rng.integers(-35, 30, 2000)
    highs = lows + rng.integers(1, 10 ** rng.integers(1, 7, 2000))
    above, up_to = (
        [float(f"{a}e{b}") for a, b in zip(own, powers, strict=True)] for own in (lows, highs)
    )
    wanted = list(map(plain, above, up_to))
    numbers, digits = round_numbers(np.array(above), np.array(up_to))
    assert numbers.tolist() == list(map(float, wanted))
    assert digits.tolist() == [len(own.as_tuple().digits) for own in wanted]


def test_characteristics_binned_together_get_the_bins_that_each_has_alone():
    x, y, w = correlated(7, 600, 70)
    x[:, 1::3], x[:, 2] = x[:, 1::3].round(), np.where(y, x[:, 2] * 3, x[:, 2])
    x[::7, 3] = np.nan
    rows, variables = as_rows(x, y, w)
    shapes = ["auto", "auto", "auto", "free", "auto", "monotone", "auto"] * 10
    wanted = [
        Characteristic(own, (), shape)
        for own, shape in zip(variables.values(), shapes, strict=True)
    ]
    together = learn_binnings(wanted, rows)
    assert together == [learn_binnings([own], rows)[0] for own in wanted]
    for (binning, mean, sd), values in zip(together, rows.columns.values(), strict=True):
        woe = np.repeat(binning.lookup(values, binning.woe), w.astype(int))
        assert (mean, sd) == pytest.approx((woe.mean(), woe.std()))


@pytest.mark.parametrize("seed", range(3))
def test_the_search_by_score_chooses_what_the_exact_one_does(seed):
    data = Binomial(*correlated(seed, 1500, 40))
    blocks = [np.array([k]) for k in range(1, 41)]
    candidates = Candidates(data, blocks, [frozenset()] * 40, keep=frozenset([30]))
    exact = stepwise(candidates, frozenset(), 1.0)[-1]
    chosen = quadratic_stepwise(data, [31], 1.0, np.inf)
    assert 31 in chosen and len(set(chosen[1:] - 1) ^ exact.terms) <= 1
    assert fit(data.keeping(chosen)).deviance + len(chosen) == pytest.approx(
        exact.criterion, abs=0.05
    )


def test_the_search_by_score_survives_copies_and_separation_and_keeps_to_its_room():
    x, y, w = correlated(8, 60, 200)
    x[:, 101:] = x[:, 1:101]
    data = Binomial(x, y, w)
    assert len(quadratic_stepwise(data, [5, 105], 1.0, 4)) == 5
    chosen = quadratic_stepwise(data, [], 1.0, np.inf)
    assert chosen.max() <= 100 and fit(data.keeping(chosen)).deviance < 1e-3


def test_a_large_scorecard_drops_what_a_small_one_would(monkeypatch):
    x, y, _ = correlated(9, 2000, 30)
    frame = pd.DataFrame(x[:, 1:]).add_prefix("x").assign(y=y)
    spec = {"outcome": "y", "scorecard": {}, "validation": {"folds": 2}}
    exact = analyze(spec, frame).results.scorecard
    monkeypatch.setattr(screening, "MOST_EXACT_WORK", 0)
    found = analyze(spec, frame).results.scorecard
    assert (found.dropped, found.characteristics) == (exact.dropped, exact.characteristics)


def test_selection_passes_over_weak_characteristics():
    x, y, _ = correlated(10, 4000, 8)
    frame = (
        pd.DataFrame(x[:, 1:])
        .add_prefix("x")
        .assign(y=y, noise=np.arange(4000) % 5, flat=np.arange(4000) % 2)
    )
    spec = {"outcome": "y", "scorecard": {}, "validation": {"folds": 2}}
    results = analyze(spec | {"selection": {"use": "best_subset_aic"}}, frame).results
    assert {results.scorecard.dropped[name].reason for name in ("noise", "flat")} <= {
        "weak",
        "one_bin",
    }
