"""The searches against trying everything, and the lasso against scikit-learn."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.newton import fit
from logitreport.stats.resample import folds_from_labels
from logitreport.stats.selection import subset
from logitreport.stats.selection.lasso import cross_validated_lasso
from logitreport.stats.selection.stepwise import Candidates, stepwise
from logitreport.stats.selection.subset import SubsetSearch


def candidates(seed):
    """Correlated numbers, an outlier, a rare flag, a factor, a square and an interaction."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice([50, 200]))
    numbers = rng.normal(size=(n, 4)) + rng.normal(size=(n, 1))
    numbers[0, 3] *= rng.choice([1, 300])
    factor = np.eye(3)[rng.integers(3, size=n), 1:]
    flag = np.arange(n) % 25 == 3
    products = numbers[:, :1] ** 2, numbers[:, 1:2] * factor
    x = np.column_stack([np.ones(n), numbers, flag, factor, *products])
    y = rng.logistic(size=n) < x[:, 1:] @ (rng.normal(size=10) * (rng.random(10) < 0.5)) / 2
    blocks = [np.array(b) for b in ([1], [2], [3], [4], [5], [6, 7], [8], [9, 10])]
    parts = [frozenset()] * 6 + [frozenset([0]), frozenset([1, 5])]
    keep = frozenset([int(rng.integers(8))] * (seed % 2))
    return Candidates(Binomial(x, y * 1.0, np.ones(n)), blocks, parts, keep)


def scorer(found, penalty):
    @cache
    def criterion(terms):
        allowed = found.keep <= terms and all(found.parts[term] <= terms for term in terms)
        if not allowed:
            return np.inf
        columns = found.parameters(terms)
        return fit(found.likelihood.keeping(columns)).deviance + penalty * len(columns)

    return criterion


@pytest.mark.parametrize("seed", range(16))
def test_best_subset_and_each_size_equal_enumeration(seed):
    found, penalty = candidates(seed), [2.0, 5.0][seed // 2 % 2]
    criterion = scorer(found, penalty)
    least = [min(criterion(frozenset(c)) for c in combinations(range(8), k)) for k in range(9)]
    search = SubsetSearch(found)
    best = search.best(penalty)
    assert best.exact
    assert best.criterion == pytest.approx(min(least), abs=1e-4)
    sizes = search.best_of_each_size(penalty, best)
    assert all(size.exact for size in sizes)
    assert [size.criterion for size in sizes] == pytest.approx(least[len(found.keep) :], abs=1e-4)


@pytest.mark.parametrize("seed", range(16))
@pytest.mark.parametrize("start", [frozenset(), frozenset(range(8))])
def test_each_step_is_the_best_move_and_the_last_has_none(seed, start):
    found = candidates(seed)
    criterion, path = scorer(found, 2.0), stepwise(found, start, 2.0)
    for step, after in zip(path, [*path[1:], path[-1]], strict=True):
        nearby = [step.terms, *(step.terms ^ {term} for term in range(8))]
        assert after.criterion == pytest.approx(min(map(criterion, nearby)), abs=1e-4)


def test_a_search_out_of_work_returns_its_best_and_says_so(monkeypatch):
    monkeypatch.setattr(subset, "SEARCH_WORK", 2e6)
    found = candidates(0)
    best = SubsetSearch(found).best(2.0)
    assert not best.exact
    assert best.criterion == pytest.approx(scorer(found, 2.0)(best.terms), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_lasso_path_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(200, 8)) + rng.normal(size=(200, 1))
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    y, w = (rng.logistic(size=200) < x[:, 0] - x[:, 1]) * 1.0, np.ones(200)
    data = Binomial(np.column_stack([w, x]), y, w)
    path = cross_validated_lasso(data, folds_from_labels(np.arange(200) % 5, w, 5), "deviance")
    for index in (5, 20, 40):
        strength = 1 / (200 * path.penalties[index])
        model = LogisticRegression(C=strength, l1_ratio=1, solver="saga", tol=1e-10, max_iter=9999)
        np.testing.assert_allclose(path.beta[index, 1:], model.fit(x, y).coef_[0], atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_screening_leaves_a_wide_lasso_path_unchanged(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    x, w = rng.normal(size=(60, 170)) + rng.normal(size=(60, 1)), np.ones(60)
    data = Binomial(np.column_stack([w, x]), (rng.logistic(size=60) < x[:, 0] - x[:, 1]) * 1.0, w)
    folds = folds_from_labels(np.arange(60) % 3, w, 3)
    screened = cross_validated_lasso(data, folds, "deviance")
    monkeypatch.setattr("logitreport.stats.selection.lasso.MANY_PARAMETERS", 1000)
    whole = cross_validated_lasso(data, folds, "deviance")
    np.testing.assert_allclose(screened.beta, whole.beta, atol=1e-3)
    np.testing.assert_allclose(screened.error, whole.error, rtol=1e-3)
