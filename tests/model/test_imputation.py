"""Multiple imputation: pooling, what may inform an imputation, and new rows."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from support import ROOT, TABLES, command, differences, results_in, simulated, text_of

from logitreport import InputError, analyze, load_model
from logitreport.data.formats.source import read_job_table
from logitreport.jobs.analysis import checked_study
from logitreport.model.imputation.pooling import each_design
from logitreport.spec.load import load_job
from logitreport.stats.fitting.pooled import OneFit, Pooled
from logitreport.stats.imputation import LEVEL_RIDGE, Mode, logistic_mode

SPEC = {"outcome": "y", "missing": "multiple", "predictors": ["a", "b", "g"]}


def with_gaps(seed, rows=300):
    frame, rng = simulated(seed, rows), np.random.default_rng(seed + 100)
    for name in ("a", "g"):
        frame[name] = frame[name].mask(rng.random(rows) < 0.1 + 0.2 * frame.y)
    return frame


def study_of(spec, frame):
    job = load_job(spec)
    return checked_study(job, lambda: read_job_table(job, frame))


def test_pooling_agrees_with_mice_and_mitml():
    r = json.loads((ROOT / "tests" / "reference" / "pooling.json").read_bytes())
    pairs = zip(r["betas"], r["covariances"], strict=True)
    fits = [OneFit(np.array(beta), np.array(covariance), None) for beta, covariance in pairs]
    first = study_of({"outcome": "died"}, pd.read_csv(TABLES / "wards.csv")).fit.inference
    pooled, each = Pooled(fits, first, r["complete_df"]), np.eye(len(r["se"]))
    for name in ("se", "df", "fmi"):
        found = [getattr(own, name) for own in pooled.estimates(each)]
        assert found == pytest.approx(r[name], rel=1e-6)
    (test,) = pooled.tests([(each[r["tested"]], each[:0])])
    assert (test.f, test.residual_df) == pytest.approx((r["f"], r["residual_df"]), rel=1e-6)


def test_no_test_rows_outcome_reaches_an_imputation():
    frame = with_gaps(0).assign(sample=["train", "train", "test"] * 100)
    flipped = frame.assign(y=frame.y.where(frame["sample"] == "train", 1 - frame.y))
    spec = SPEC | {"validation": {"column": "sample"}}
    one, other = (study_of(spec, own).predictions.final.log_odds for own in (frame, flipped))
    assert np.array_equal(one, other)


def test_no_folds_outcome_reaches_the_imputations_that_predict_it():
    frame = with_gaps(1).assign(fold=[1, 2, 3] * 100)
    flipped = frame.assign(y=frame.y.where(frame.fold != 1, 1 - frame.y))
    spec = SPEC | {"validation": {"fold_column": "fold"}}
    one, other = (study_of(spec, own).predictions.final for own in (frame, flipped))
    own = one.fold == 0
    assert one.log_odds[own] == pytest.approx(other.log_odds[own], abs=1e-6)
    assert one.log_odds[~own] != pytest.approx(other.log_odds[~own], abs=0.01)


def test_intervals_cover_the_truth():
    """A small run of the benchmark, whose full one is in the docs."""
    trial = runpy.run_path(str(ROOT / "benchmarks" / "imputation_coverage.py"))["trial"]
    covered = np.array([trial(("interaction", seed)) for seed in range(40)])[:, :, 1]
    assert 0.9 < covered.mean() < 0.99


def test_rough_rounds_on_a_large_table_keep_a_close_relation():
    """Each number predicts the other, so a random start that lingered would show."""
    rng, rows = np.random.default_rng(0), 6000
    a = rng.normal(size=rows)
    whole = pd.DataFrame(rng.normal(size=(rows, 16))).add_prefix("x")
    whole = whole.assign(a=a, b=a + 0.2 * rng.normal(size=rows), y=rng.logistic(size=rows) < a)
    whole["g"] = np.where(rng.logistic(size=rows) < 3 * a, "high", "low")
    lacking = {name: whole[name].mask(np.arange(rows) % 25 == k) for k, name in enumerate("abg")}
    spec = {"outcome": "y", "missing": {"kind": "multiple", "imputations": 5}}
    study = study_of(spec, whole.assign(**lacking))
    for resampled in (False, True):
        drawn = study.fit.procedure.imputer.complete(study.split.train, resampled).imputed
        assert (drawn.values["b"] - a[drawn.gaps["b"]]).std() == pytest.approx(0.2, rel=0.15)
        agree, seen = (drawn.values["g"] == 0) == (a[drawn.gaps["g"]] > 0), whole.g == "high"
        assert agree.mean() == pytest.approx((seen == (a > 0)).mean(), abs=0.06)


@pytest.mark.parametrize("rows", [np.arange(40, 900), np.arange(0, 900, 5)])
def test_a_levels_regression_is_the_ridge_fit_to_its_rows_and_columns(rows):
    rng, columns = np.random.default_rng(1), np.array([0, 2, 3])
    x = np.dstack([np.ones((2, 900)), rng.normal(size=(2, 900, 4))])
    y, mode = (rng.logistic(size=len(rows)) < x[0, rows, 2]) * 1.0, Mode(np.zeros((2, 3)))
    for _ in range(8):  # each borrows the information of the one before
        mode = logistic_mode(x, rows, columns, y, mode)
    for own, beta in zip(x[:, rows][:, :, columns], mode.beta, strict=True):
        prior = LEVEL_RIDGE * np.array([0.01, 1, 1])
        assert (y - expit(own @ beta)) @ own == pytest.approx(prior * beta, abs=1e-3)


def test_rows_filled_together_get_each_ones_linear_prediction():
    rng = np.random.default_rng(2)
    frame = simulated(7, 300).assign(c=rng.normal(size=300))
    frame = frame.assign(**{n: frame[n].mask(rng.random(300) < 0.2) for n in "abcg"})
    study = study_of(SPEC | {"predictors": [*"abcg"]}, frame)
    final, columns = study.fit.final, study.split.train.columns
    x, (means, precision) = final.design.x.copy(), (final.filler.means, final.filler.precision)
    final.filler.fill(x, final.encoding, columns)
    for row, filled, before in zip(frame.itertuples(), x, final.design.x, strict=True):
        gaps = np.array([bool(t) and pd.isna(getattr(row, t.name)) for t in final.encoding.owners])
        assert np.array_equal(filled[~gaps], before[~gaps])
        assert precision[gaps] @ (filled - means) == pytest.approx(0, abs=1e-9)


def test_each_tables_matrix_is_that_table_encoded():
    terms = ["b", {"spline": "a"}, {"interaction": ["a", "g"]}]
    design = study_of(SPEC | {"predictors": terms}, with_gaps(8)).fit.final.design
    for own in each_design(design):
        assert np.array_equal(own.x, design.encoding.matrix(own.rows.columns, len(own.rows)))


def test_a_complete_table_is_analysed_as_usual():
    imputed, plain = (analyze(SPEC | {"missing": k}, simulated(0)) for k in ("multiple", "drop"))
    assert differences(plain.to_dict()["model"], imputed.to_dict()["model"]) == []


def test_a_saved_model_fills_in_new_rows_and_holds_none(tmp_path):
    frame, sizes = with_gaps(2), []
    for copies in (10, 1):
        analyze(SPEC, pd.concat([frame] * copies)).save(tmp_path, [])
        sizes.append((tmp_path / "model.json").stat().st_size)
    assert sizes[0] < 1.1 * sizes[1]
    model, study = load_model(tmp_path), study_of(SPEC, frame)
    found = model.predict(frame.drop(columns="y")).probability
    wanted = 1 / (1 + np.exp(-study.fit.final.log_odds(study.split.train)))
    assert found.to_numpy() == pytest.approx(wanted)
    assert "b is missing" in model.predict(frame.assign(b=np.nan)).problem[0]


def test_the_report_shows_the_gaps_and_the_complete_rows():
    text = text_of(analyze(SPEC, with_gaps(3)))
    for words in ("Patterns of missing", "Observed and imputed", "Complete rows (n =", "Rubin"):
        assert words in text


@pytest.mark.parametrize(("gaps", "imputations"), [(12, None), (18, 20), (105, 35)])
def test_without_a_spec_it_is_used_past_five_per_cent(gaps, imputations, tmp_path):
    frame = simulated(4, 300)
    frame.assign(a=frame.a.mask(frame.index < gaps)).to_csv(tmp_path / "t.csv", index=False)
    arguments = "--outcome", "y", "--format", "html", "--out", tmp_path / "out"
    assert command("run", tmp_path / "t.csv", *arguments).returncode == 0
    assert results_in(tmp_path / "out")["model"]["imputations"] == imputations


def test_refusals():
    frame = with_gaps(5).assign(w=2)
    with pytest.raises(InputError, match="one row for each observation"):
        analyze(SPEC | {"weights": {"column": "w", "kind": "frequency"}}, frame)
    with pytest.raises(InputError, match="too few to impute"):
        analyze(SPEC, frame.assign(b=frame.b.mask(frame.index > 5)))


def test_a_skipped_question_is_not_imputed_in_silence(tmp_path):
    frame = simulated(6).assign(a=lambda own: own.a.mask(own.g == "west"))
    assert "a is blank in every row where g is west" in text_of(analyze(SPEC, frame), ".summary")
    frame.to_csv(tmp_path / "t.csv", index=False)
    spec = command("init", tmp_path / "t.csv", "--outcome", "y").stdout
    assert ("\nexclude: [a]" in spec, "\nmissing:" in spec) == (True, False)
