"""The nominal and ordinal likelihoods, against plain versions of them and against differences."""

import families
import numpy as np
import pytest
from scipy.optimize import approx_fprime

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
