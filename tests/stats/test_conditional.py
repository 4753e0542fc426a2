"""The likelihood of matched sets, against a sum over every choice of cases."""

from itertools import combinations

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import logsumexp, softmax

from logitreport.stats.fitting import conditional
from logitreport.stats.fitting.conditional import Conditional, PenalisedSets


def drawn(seed):
    """Shuffled sets of one to nine rows, with any number of cases."""
    rng = np.random.default_rng(seed)
    sets = rng.permutation(np.repeat(np.arange(40), rng.integers(1, 10, 40)))
    x = np.column_stack([np.ones(len(sets)), rng.normal(size=(len(sets), 3))])
    y, w = (rng.random(len(sets)) < 0.3) * 1.0, rng.integers(3, size=40)[sets] * 1.0
    offset = rng.normal(size=len(sets)) if seed % 2 else None
    return Conditional.of(x, y, w, offset, sets), rng.normal(size=3) * (1 + seed)


def enumerated(data, beta):
    deviance, information, misses = 0, 0, np.zeros(len(data.y))
    eta = data.x[:, 1:] @ beta + (0 if data.offset is None else data.offset)
    for rows in (np.flatnonzero(data.sets == own) for own in np.unique(data.sets)):
        x, y, w = data.x[rows, 1:], data.y[rows], data.w[rows[0]]
        choices = np.array([np.isin(rows, own) for own in combinations(rows, int(y.sum()))])
        chances = softmax(choices @ eta[rows])
        apart = (choices - chances @ choices) @ x
        deviance += 2 * w * (logsumexp(choices @ eta[rows]) - y @ eta[rows])
        information += w * apart.T * chances @ apart
        misses[rows] = y - chances @ choices
    return deviance, (misses * data.w) @ data.x[:, 1:], information, misses


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("padding", [0, conditional.MOST_PADDING])
def test_every_path_agrees_with_the_sum(seed, padding, monkeypatch):
    monkeypatch.setattr(conditional, "MOST_PADDING", padding)
    data, beta = drawn(seed)
    wanted = enumerated(data, beta)
    for found, own in zip([*data.expand(beta)[:3], data.misses(beta)], wanted, strict=True):
        assert found == pytest.approx(own, rel=1e-9, abs=1e-12)
    deviances, scores = data.evaluate(np.linspace(0, 1, 100)[:, None] * beta)
    assert (deviances[-1], *scores[-1]) == pytest.approx((wanted[0], *wanted[1]), rel=1e-9)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kept", [0, conditional.MOST_KEPT_ROWS])
def test_the_penalised_score_is_its_deviances_slope(seed, kept, monkeypatch):
    monkeypatch.setattr(conditional, "MOST_KEPT_ROWS", kept)
    data, beta = drawn(seed)

    def penalised(at):
        deviance, _, information, _ = enumerated(data, at)
        return deviance - np.linalg.slogdet(information)[1]

    found = PenalisedSets.of(data).expand(beta)
    assert found.deviance == pytest.approx(penalised(beta))
    assert found.score == pytest.approx(-approx_fprime(beta, penalised, 1e-7) / 2, abs=1e-4)
