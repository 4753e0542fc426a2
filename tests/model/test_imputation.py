"""Multiple imputation: pooling, what may inform an imputation, and new rows."""

import json
import runpy

import numpy as np
import pandas as pd
import pytest
from support import ROOT, TABLES, command, differences, results_in, simulated, text_of

from logitreport import InputError, analyze, load_model
from logitreport.data.formats.source import read_job_table
from logitreport.jobs.analysis import checked_study
from logitreport.spec.load import load_job
from logitreport.stats.fitting.pooled import OneFit, Pooled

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
