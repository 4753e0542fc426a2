"""A design's sparse and borrowed forms must give what its array does."""

import numpy as np
import pandas as pd
import pytest

from logitreport import analyze
from logitreport.data.formats.source import read_job_table
from logitreport.model.fitting import fit_design
from logitreport.model.preparation import prepare
from logitreport.model.terms import encoding, sparse_matrix
from logitreport.model.terms.encoding import Design, Encoding
from logitreport.spec.load import load_job
from logitreport.stats import matrix
from logitreport.stats.fitting.leverage import log_determinant_and_leverage
from logitreport.stats.fitting.separation import find_separation, is_plainly_separated
from logitreport.stats.metrics import calibration
from logitreport.stats.sparse import Sparse

PREDICTORS = ["age", "town", "ward", "sex", "flag", "debt", {"interaction": ["age", "sex"]}]


@pytest.fixture(autouse=True)
def even_small_tables_are_sparse(monkeypatch):
    monkeypatch.setattr("logitreport.stats.sparse.LEAST_WORK", 0)


def table(seed, rows=600):
    rng = np.random.default_rng(seed)

    def factor(count):
        chances = 1 / np.arange(1, count + 1)
        return [f"level {k}" for k in rng.choice(count, rows, p=chances / chances.sum())]

    frame = pd.DataFrame({"age": rng.normal(50, 9, rows), "town": factor(30), "ward": factor(12)})
    frame["sex"], frame["flag"] = rng.choice(["f", "m"], rows), (rng.random(rows) < 0.04) * 1
    frame["debt"] = rng.normal(0, 900, rows) * (rng.random(rows) < 0.06)
    frame.loc[rng.random(rows) < 0.05, "age"] = np.nan
    return frame.assign(y=(rng.logistic(size=rows) < frame.age.fillna(50) / 10 - 6.5) * 1)


def designs(seed, held_out=0.0):
    """Sparse and dense. Held-out rows have levels that the others lack."""
    job = load_job({"outcome": "y", "predictors": PREDICTORS, "missing": "impute"})
    prepared = prepare(job, lambda: read_job_table(job, table(seed)))
    rows = prepared.dataset.rows
    rows = rows.weighted(rows.w * (np.random.default_rng(seed).random(len(rows)) >= held_out))
    learned = Encoding.learn(prepared.terms, rows, prepared.dataset.variables, True)
    sparse = Design.of(learned, rows)
    assert isinstance(sparse.matrix, Sparse)
    return sparse, Design(learned, rows, learned.matrix(rows.columns, len(rows)))


def same(found, expected, atol=1e-9):
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=atol)


@pytest.mark.parametrize("held_out", [0, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_every_operation_equals_the_arrays(seed, held_out, monkeypatch):
    monkeypatch.setattr(matrix, "SPARSE_BLOCK", 250)
    sparse, plain = designs(seed, held_out)
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(600, size=400), np.r_[0, 2 : plain.x.shape[1] - 6]
    extra = rng.normal(size=(600, 2))
    for x, array in (
        (sparse.matrix, plain.x),
        (matrix.take_rows(sparse.matrix, rows), plain.x[rows]),
        (matrix.take_columns(sparse.matrix, columns), plain.x[:, columns]),
        (sparse.matrix.beside(extra), np.hstack([plain.x, extra])),
    ):
        betas, w = rng.normal(size=(3, array.shape[1])), rng.random((2, len(array)))
        root = np.triu(rng.normal(size=(array.shape[1],) * 2))
        assert isinstance(x, Sparse)
        same(matrix.dense(x), array)
        same(matrix.times(x, betas), betas @ array.T)
        same(matrix.linear_predictor(x, betas[0], w[0]), array @ betas[0] + w[0])
        same(w @ x, w @ array)
        same(matrix.whole_gram(x, w[0]), array.T * w[0] @ array)
        for form in (x, array):
            same(matrix.row_variances(form, root), ((array @ root) ** 2).sum(axis=1))
        assert (matrix.largest_values(x) >= abs(array).max(axis=0) - 1e-12).all()


@pytest.mark.parametrize("seed", range(3))
def test_leverage_is_the_hat_matrixs_diagonal(seed):
    sparse, plain = designs(seed)
    variance = np.random.default_rng(seed).uniform(0.01, 0.25, 600)
    scaled = plain.x * np.sqrt(variance)[:, None]
    for x in (sparse.matrix, plain.x):
        determinant, leverage = log_determinant_and_leverage(x, variance)
        same(determinant, np.linalg.slogdet(scaled.T @ scaled)[1])
        same(leverage, (np.linalg.qr(scaled)[0] ** 2).sum(axis=1))


@pytest.mark.parametrize("seed", range(6))
def test_separation_that_is_plain_is_real(seed):
    fitted = fit_design(designs(seed, 0.2)[0], "ml")
    assert is_plainly_separated(fitted.ml.likelihood)
    assert find_separation(fitted.ml) is not None
    few = fitted.ml.likelihood.keeping(np.arange(2))
    assert not is_plainly_separated(few)


def same_numbers(one, other):
    for part in ("model", "marginal_effects", "diagnostics", "evaluation", "selection"):
        found, expected = (pd.json_normalize(own[part]).iloc[0] for own in (one, other))
        assert set(found.index) == set(expected.index)
        is_number = expected.map(lambda value: isinstance(value, float))
        np.testing.assert_allclose(
            found[is_number].astype(float), expected[is_number].astype(float), rtol=1e-4, atol=1e-7
        )


def test_a_report_has_the_same_numbers_in_either_form(monkeypatch):
    spec = {
        "outcome": "y",
        "predictors": PREDICTORS,
        "missing": "impute",
        "selection": {"methods": ["forward_aic", "lasso"], "use": "full"},
        "validation": {"folds": 3},
    }
    sparse = analyze(spec, table(7)).to_dict()
    monkeypatch.setattr(sparse_matrix, "FEWEST_ROWS", 10**9)
    plain = analyze(spec, table(7)).to_dict()
    assert (sparse["model"]["estimator"], sparse["model"]["intervals"]) == ("firth", "profile")
    same_numbers(sparse, plain)


def test_a_report_has_the_same_numbers_with_borrowed_columns(monkeypatch):
    predictors = ["age", {"spline": "debt"}, "sex", "flag", {"interaction": ["age", "sex"]}]
    spec = {"outcome": "y", "predictors": predictors, "missing": "impute"}
    spec["selection"] = {"methods": ["backward_bic", "lasso"], "use": "backward_bic"}
    frame = table(3).assign(debt=np.random.default_rng(0).lognormal(size=600))
    plain = analyze(spec, frame).to_dict()
    for module in (encoding, calibration):
        monkeypatch.setattr(module, "MOST_COPIED_CELLS", 0)
    same_numbers(analyze(spec, frame).to_dict(), plain)


@pytest.mark.parametrize("estimator", ["ml", "firth"])
def test_a_total_beside_its_parts_fits_as_their_difference_does(estimator):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.lognormal(8, 1, (500, 2)).round(), columns=["paid", "interest"])
    frame["fees"] = rng.integers(0, 4, 500) * 0.25
    frame["y"] = (rng.logistic(size=500) < 4 * frame.fees - 2 + frame.paid / 20_000) * 1
    frame["total"] = frame.paid + frame.interest + frame.fees
    found, expected = (
        analyze(
            {
                "outcome": "y",
                "predictors": ["paid", "interest", last],
                "model": {"estimator": estimator},
            },
            frame,
        ).to_dict()["model"]
        for last in ("total", "fees")
    )
    assert found["converged"]
    assert found["deviance"] == pytest.approx(expected["deviance"], rel=1e-9)
    for key in ("estimate", "se", "low", "high", "p"):
        own = found["coefficients"]["total"][key]
        assert own == pytest.approx(expected["coefficients"]["fees"][key], rel=1e-4)
