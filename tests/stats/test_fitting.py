"""The kernel, profiles and separation against statsmodels and SciPy's general optimisers."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import optimize

from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.firth import FirthLikelihood
from logitreport.stats.fitting.newton import fit
from logitreport.stats.fitting.profile import deviance_gaps, profile_bounds
from logitreport.stats.fitting.rank import independent_columns
from logitreport.stats.fitting.separation import find_separation


def problem(seed, rows=80, columns=4, strength=1.0):
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones(rows), rng.standard_t(3, (rows, columns - 1))])
    log_odds = x @ rng.normal(size=columns) * strength
    y = (rng.logistic(size=rows) < log_odds) * 1.0
    return Binomial(x, y, rng.integers(1, 4, rows) * 1.0, rng.normal(size=rows) / 2)


def deviance(data, beta):
    return 2 * np.logaddexp(0, (data.x @ beta + data.offset) * (1 - 2 * data.y)) @ data.w


def profile(data, fitted, value):
    """The least deviance with coefficient 1 held at `value`."""
    found = optimize.minimize(
        lambda rest: deviance(data, np.insert(rest, 1, value)), np.delete(fitted.beta, 1), tol=1e-9
    )
    return found.fun - fitted.deviance


@pytest.mark.parametrize("rows", [80, 70_000])
def test_fit_and_covariance_match_statsmodels(rows):
    data = problem(1, rows)
    family = sm.families.Binomial()
    theirs = sm.GLM(data.y, data.x, family, offset=data.offset, freq_weights=data.w).fit(tol=1e-12)
    ours = fit(data)
    np.testing.assert_allclose(ours.beta, theirs.params, rtol=1e-6)
    np.testing.assert_allclose(np.sqrt(ours.covariance.diagonal()), theirs.bse, rtol=1e-5)


@pytest.mark.parametrize("seed", range(60))
def test_profile_bounds_and_tests_match_a_general_optimiser(seed):
    data = problem(seed, rows=40, strength=1 + seed % 3)
    fitted = fit(data)
    if find_separation(fitted):
        return
    contrast = np.eye(4)[1:2]
    for bound in profile_bounds(fitted, contrast, 1.96):
        assert profile(data, fitted, bound[0]) == pytest.approx(1.96**2, abs=1e-3)
    gap = deviance_gaps(fitted, [contrast])[0]
    assert gap == pytest.approx(profile(data, fitted, 0.0), rel=1e-5, abs=1e-6)


def separated_rows(data):
    """One linear programme for each row: can it be put strictly on its own side?"""
    signed = data.x * (2 * data.y - 1)[:, None]
    zeros = np.zeros(len(signed))
    return [optimize.linprog(-row, -signed, zeros, bounds=(-1, 1)).fun < -1e-7 for row in signed]


@pytest.mark.parametrize("seed", range(30))
def test_separated_rows_are_exactly_those_of_a_full_linear_programme(seed):
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones(18), rng.integers(0, 3, (18, 3)), rng.random(18) < 0.15])
    x = x[:, independent_columns(x, np.ones(18)).kept]
    data = Binomial(x, (rng.logistic(size=18) < 2 * (x[:, 1] - 1)) * 1.0, np.ones(18))
    found = find_separation(fit(data))
    assert (found.rows.tolist() if found else [False] * 18) == separated_rows(data)


def test_a_far_outlier_is_not_separation():
    data = problem(3, rows=200)
    data.x[0, 1] = 1e4 * np.sign(fit(data).beta[1]) * (2 * data.y[0] - 1)
    assert find_separation(fit(data)) is None


def test_the_later_of_dependent_parameters_is_dropped():
    x = problem(2).x
    wide = np.column_stack([x[:, :3], 2 * x[:, 1] - x[:, 2] + 5, x[:, 3]])
    basis = independent_columns(wide, np.ones(len(x)))
    assert basis.kept.tolist() == [0, 1, 2, 4]
    np.testing.assert_allclose(basis.recipe[:, 3], [5, 2, -1, 0], atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_nearly_dependent_columns_are_not_blamed_for_an_exact_dependence(seed):
    a, b, c, d, e = np.random.default_rng(seed).normal(size=(5, 3000))
    x = np.column_stack([np.ones(3000), a, a + b / 300, b + c / 3000, d, e, d - e])
    basis = independent_columns(x, np.ones(3000))
    assert (basis.kept.tolist(), basis.sources(6).tolist()) == ([0, 1, 2, 3, 4, 5], [4, 5])


def thin_cell(seed):
    """A group of five rows has its own intercept and slope, so the penalty rests on single rows."""
    rng = np.random.default_rng(seed)
    x, group = rng.normal(size=60), np.arange(60) < 5
    columns = np.column_stack([np.ones(60), group, x, group * x])
    return FirthLikelihood(columns, (rng.logistic(size=60) < x) * 1.0, np.ones(60))


def least_penalised_deviance(data, value):
    """With the group's intercept held at `value`, from many starts."""

    def penalised(rest):
        eta = data.x @ np.insert(rest, 1, value)
        variance = np.exp(-np.logaddexp(0, eta) - np.logaddexp(0, -eta))
        information = data.x.T * variance @ data.x
        return 2 * np.logaddexp(0, eta * data.sign).sum() - np.linalg.slogdet(information)[1]

    return min(optimize.minimize(penalised, [0, 1, slope]).fun for slope in range(-12, 13, 3))


@pytest.mark.parametrize("seed", [0, 115, 437])
def test_a_firth_bound_is_not_cut_short_by_a_lower_peak(seed):
    fitted = fit(thin_cell(seed))
    for (bound,) in profile_bounds(fitted, np.eye(4)[1:2], 1.96):
        rise = least_penalised_deviance(fitted.likelihood, bound) - fitted.deviance
        assert rise == pytest.approx(1.96**2, abs=0.02)
