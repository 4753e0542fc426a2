"""The nominal and ordinal likelihoods, against plain versions of them and against differences."""

import families
import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax

from logitreport.stats.classes import Classes
from logitreport.stats.fitting.influence import class_moves
from logitreport.stats.fitting.many_classes import PenalisedClasses
from logitreport.stats.fitting.newton import fit
from logitreport.stats.fitting.nominal import Nominal
from logitreport.stats.fitting.ordinal import Ordinal
from logitreport.stats.fitting.separation import find_separation_of_classes


def likelihood(kind, x, y, w=None):
    classes = Classes(tuple("abcdef"[: int(max(y)) + 1]), ordered=kind is Ordinal)
    x = np.column_stack([np.ones(len(y)), x])
    return kind(x, np.array(y, float), np.ones(len(y)) if w is None else w, classes=classes)


def drawn(kind, seed, count=3, rows=200):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 2))
    y = np.digitize(x[:, 0] + rng.logistic(size=rows), np.linspace(-1, 1, count - 1))
    data = likelihood(kind, x, y, rng.integers(1, 4, rows) * 1.0)
    return data, data.empty_start() + rng.normal(size=data.width) / 10


both = pytest.mark.parametrize("kind", [Nominal, Ordinal])


@both
@pytest.mark.parametrize("seed", range(3))
def test_every_path_agrees_with_the_plain_likelihood(kind, seed):
    data, beta = drawn(kind, seed)
    plain = getattr(families, kind.__name__)(data.x, data.y, data.w)
    for found, wanted in zip(data.expand(beta)[:3], plain.expand(beta), strict=False):
        assert found == pytest.approx(wanted)
    betas, weights = np.array([beta, beta * 1.1]), np.array([data.w, data.w[::-1]])
    pairs = zip(
        data.evaluate_each(betas, weights), plain.evaluate_each(betas, weights), strict=True
    )
    assert all(found == pytest.approx(wanted) for found, wanted in pairs)
    assert np.array(data.residuals(beta)) == pytest.approx(np.array(plain.residuals(beta)))


@both
@pytest.mark.parametrize("count", [2, 3, 5])
def test_the_penalised_score_is_its_deviances_slope(kind, count):
    data, beta = drawn(kind, count, count, rows=40)
    penalised = PenalisedClasses.of(data)
    slope = approx_fprime(beta, lambda at: penalised.expand(at).deviance, 1e-7)
    assert penalised.expand(beta).score == pytest.approx(-slope / 2, abs=1e-4)


@both
def test_penalised_fits_evaluated_together_equal_each_alone(kind):
    data, beta = drawn(kind, 1, 4, rows=60)
    penalised, betas = PenalisedClasses.of(data), beta * np.linspace(0.5, 1.5, 300)[:, None]
    alone = [penalised.expand(own) for own in betas]
    deviances, scores = penalised.evaluate(betas)
    assert deviances == pytest.approx([own.deviance for own in alone])
    assert scores == pytest.approx(np.array([own.score for own in alone]))
    assert alone[0].leverage.sum() == pytest.approx(data.width)


@pytest.mark.parametrize(("columns", "count"), [(2, 6), (12, 3)])
def test_both_ways_to_the_nominal_information_give_that_of_the_rows(columns, count):
    rng = np.random.default_rng(columns)
    data = likelihood(Nominal, rng.normal(size=(90, columns)), np.arange(90) % count)
    beta = rng.normal(size=data.width)
    wanted = data.gram(data.x, data.row_information(data.log_odds(beta)))
    assert data.expand(beta).information == pytest.approx(wanted)


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("count", [2, 4])
def test_one_classs_chance_and_slopes_are_those_among_all(ordered, count):
    classes = Classes(tuple("abcd"[:count]), ordered)
    eta = -np.sort(np.random.default_rng(0).normal(size=(9, count - 1)))
    for index in range(count):
        chance, slopes = classes.chance_and_slopes(eta, index)
        moved = [classes.chances(eta + own)[:, index] for own in 1e-7 * np.eye(count - 1)]
        assert chance == pytest.approx(classes.chances(eta)[:, index])
        assert slopes == pytest.approx((moved - chance).T / 1e-7, abs=1e-6)


def test_a_wild_row_changes_no_other_rows_chances():
    classes, eta = Classes(tuple("abc"), False), np.array([[0.3, 2], [30, -5], [900, 899]])
    assert np.array_equal(classes.chances(eta)[:2], classes.chances(eta[:2]))
    assert classes.chances(eta)[2] == pytest.approx(softmax([0, 900, 899]))


def test_heavy_separation_takes_few_penalised_steps(monkeypatch):
    rng, passes, expand = np.random.default_rng(3), [], PenalisedClasses.expand
    level = rng.integers(15, size=240)
    x = np.column_stack([np.eye(15)[level, 1:], rng.normal(size=(240, 2))])
    y = (level + (rng.random(240) < 0.3)) % 6
    data = PenalisedClasses.of(likelihood(Nominal, (x - x.mean(axis=0)) / x.std(axis=0), y))
    monkeypatch.setattr(PenalisedClasses, "expand", lambda *at: passes.append(1) or expand(*at))
    assert fit(data).converged
    assert len(passes) < 60


def test_the_nominal_penalty_adds_a_half_to_each_cell_of_a_saturated_table():
    counts = np.array([[5, 2, 0], [1, 3, 6]])
    data = likelihood(Nominal, np.repeat([0, 1], 3), [0, 1, 2] * 2, counts.ravel() * 1.0)
    odds = np.log((counts[:, 1:] + 0.5) / (counts[:, :1] + 0.5))
    wanted = np.r_[odds[0], odds[1] - odds[0]]
    assert fit(PenalisedClasses.of(data)).beta == pytest.approx(wanted, abs=1e-5)


@both
def test_a_rows_move_is_near_that_of_a_fit_without_it(kind):
    data = drawn(kind, 0, 4, rows=400)[0]
    whole = fit(data)
    without = fit(type(data)(data.x, data.y, data.w - np.eye(400)[7], classes=data.classes))
    move = class_moves(data, whole, True, np.array([7]))[0]
    assert np.linalg.norm(whole.beta - without.beta - move) < 0.03 * np.linalg.norm(move)


@pytest.mark.parametrize(
    ("kind", "x", "y", "touched", "apart"),
    [
        (Nominal, [1, 2, 3, 4, 5, 6], [0, 0, 1, 1, 2, 2], 6, [0, 1, 2]),
        (Nominal, [1, 2, 3, 4, 5, 6], [0, 0, 1, 2, 1, 2], 6, [0]),
        (Nominal, [0, 0, 0, 1, 1], [0, 1, 2, 0, 1], 2, []),
        (Nominal, [1, 2, 3, 4, 5, 6], [0, 1, 2, 0, 1, 2], None, None),
        (Ordinal, [1, 2, 3, 4, 5, 6], [0, 0, 1, 1, 2, 2], 6, [0, 1, 2]),
        (Ordinal, [0, 0, 0, 1, 1], [0, 1, 2, 2, 2], 2, []),
        (Ordinal, [1, 2, 3, 4, 5, 6], [0, 0, 1, 2, 1, 2], None, None),
        (Ordinal, [0, 0, 0, 1, 1], [0, 1, 2, 0, 1], None, None),
    ],
)
def test_separation(kind, x, y, touched, apart):
    found = find_separation_of_classes(fit(likelihood(kind, (x - np.mean(x)) / np.std(x), y)))
    assert (found and found.touched.sum(), found and found.apart) == (touched, apart)
