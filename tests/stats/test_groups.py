"""The tests of Table 1, against R and SciPy."""

import numpy as np
import pytest
from scipy import stats

from logitreport.stats.distribution import Distribution
from logitreport.stats.groups import fisher
from logitreport.stats.groups.differences import levels_smd
from logitreport.stats.groups.tests import independence_p, kruskal_wallis_p, welch_p

# From R's fisher.test.
SPARSE_TABLES = [
    ([[3, 3, 6, 1], [10, 10, 14, 9], [6, 7, 12, 11]], 0.760189091),
    ([[400, 350, 120, 30, 2], [380, 300, 160, 22, 6]], 0.012476362),
    ([[3, 0, 9], [1, 4, 2], [0, 0, 7]], 0.00489478485),
]


@pytest.mark.parametrize(("table", "expected"), SPARSE_TABLES)
def test_fisher_is_exact_for_any_shape(table, expected):
    for own in (np.array(table), np.array(table).T):
        p, exact = fisher.fisher_p(own, np.random.default_rng(0))
        assert exact
        assert p == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("table", "expected"), SPARSE_TABLES)
def test_a_simulated_fisher_test_is_near_the_exact_one(table, expected, monkeypatch):
    monkeypatch.setattr(fisher, "MOST_PARTIAL_TABLES", 1)
    p, exact = fisher.fisher_p(np.array(table), np.random.default_rng(0))
    assert not exact
    assert p == pytest.approx(expected, abs=4 * np.sqrt(expected / 15_000))


@pytest.mark.parametrize("seed", range(10))
def test_two_by_two_tables_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(1, [[4, 9], [20, 2000]])
    p, test = independence_p(table * 1.0, rng)
    assert test == "fisher"
    assert p == pytest.approx(stats.fisher_exact(table).pvalue)


@pytest.mark.parametrize("seed", range(5))
def test_counted_rows_give_the_tests_of_their_expansion(seed):
    rng = np.random.default_rng(seed)
    values, counts = rng.integers(0, 9, (3, 20)) * 1.0, rng.integers(1, 4, (3, 20))
    groups = [Distribution(own, w * 1.0) for own, w in zip(values, counts, strict=True)]
    expanded = [np.repeat(own, w) for own, w in zip(values, counts, strict=True)]
    every = Distribution(values.ravel(), counts.ravel() * 1.0)
    assert kruskal_wallis_p(groups, every) == pytest.approx(stats.kruskal(*expanded).pvalue)
    welch = stats.ttest_ind(*expanded[:2], equal_var=False).pvalue
    assert welch_p(groups[:2]) == pytest.approx(welch)


def test_groups_that_share_no_level_have_no_finite_difference():
    assert levels_smd(np.array([[1.0, 0, 0], [0, 0.5, 0.5]])) == np.inf
    assert levels_smd(np.array([[1.0, 0], [1.0, 0]])) == 0


@pytest.mark.parametrize("seed", range(10))
def test_short_cuts_split_rows_as_their_quantiles_do(seed):
    rng = np.random.default_rng(seed)
    values = (rng.normal(size=50) * 10.0 ** rng.integers(-3, 6)).round(rng.integers(4, 12))
    shares = [0.25, 0.5, 0.75]
    cuts = Distribution(values, np.ones(50)).cuts_at(shares)
    expected = np.searchsorted(np.quantile(values, shares), values, "right")
    assert (np.searchsorted(cuts, values, "right") == expected).all()
