"""A saved model on a table that is, or isn't, like its training rows."""

import numpy as np
import pandas as pd
import pytest
from support import EXAMPLES, codes, command, results_in, simulated, text_of

from logitreport import analyze, load_model

NOVEL = {"more_missing", "beyond_training"}


def with_blanks(seed, rows=600, b=0.1, g=0.1):
    frame, rng = simulated(seed, rows), np.random.default_rng(seed + 1000)
    return frame.assign(b=frame.b.mask(rng.random(rows) < b), g=frame.g.mask(rng.random(rows) < g))


def saved(folder, frame, **keys):
    analyze({"outcome": "y", "output": {"sections": ["summary"]}} | keys, frame).save(folder, [])
    return {"given": {"model": str(folder)}, "validation": {"folds": 3}}


def novel(analysis):
    return {(f.code, f.term) for f in analysis.results.findings if f.code in NOVEL}


@pytest.fixture(scope="module", params=["impute", "multiple", "smooth"])
def spec(request, tmp_path_factory):
    smooth = request.param == "smooth"
    keys = {"model": {"estimator": "smooth"}} if smooth else {"missing": request.param}
    return saved(tmp_path_factory.mktemp("model"), with_blanks(0), **keys)


@pytest.mark.parametrize(("name", "share"), [("b", 0.8), ("b", 1), ("g", 0.8), ("g", 1)])
def test_a_predictor_that_has_gone_blank_is_on_page_one(spec, name, share, tmp_path):
    frame = with_blanks(1, **{name: share})
    analysis = analyze(spec, frame)
    assert novel(analysis) == {("more_missing", name)}
    assert f"{name} is missing in {frame[name].isna().mean():.0%}" in text_of(analysis, ".summary")
    analysis.save(tmp_path, [])
    assert load_model(tmp_path).predict(frame).probability.notna().all()


def test_numbers_beyond_the_training_range_are_counted(spec):
    old, new = with_blanks(0), with_blanks(1).assign(a=lambda f: f.a + 2.5)
    analysis = analyze(spec, new)
    own = analysis.results.given.novelty["a"]
    assert (own.below, own.above) == (0, (new.a > old.a.max()).sum())
    assert novel(analysis) == {("beyond_training", "a")} and "novelty" in analysis.tables
    assert "a is outside its training range" in text_of(analysis, ".summary")


def test_samples_like_the_training_one_raise_no_alarm(tmp_path):
    for seed in range(10):  # a small training sample, whose range many new rows pass
        spec = saved(tmp_path / str(seed), with_blanks(seed, 100), missing="impute")
        assert novel(analyze(spec, with_blanks(seed + 50, 3000))) == set()


def test_missing_drop_drops_the_rows_and_leaves_the_model_as_it_was(spec, tmp_path):
    frame = with_blanks(1)
    analysis = analyze(spec | {"missing": "drop"}, frame)
    assert analysis.results.data.account.rows_used == len(frame.dropna())
    assert {code for code, _ in codes(analysis)} & {"rows_dropped", "unscored_rows"} == {
        "rows_dropped"
    }
    assert "filled in" not in text_of(analysis)
    analysis.save(tmp_path, [])
    before, after = load_model(spec["given"]["model"]), load_model(tmp_path)
    assert before.predict(frame).equals(after.predict(frame))
    assert novel(analyze({"given": {"model": str(tmp_path)}}, frame)) == set()


def test_a_smooth_model_is_refitted_with_its_penalty_and_shows_no_basis(tmp_path):
    def noisy(seed, rows):
        noise = np.random.default_rng(seed + 9).normal(size=(5, rows))
        return simulated(seed, rows).assign(**{f"x{k}": own for k, own in enumerate(noise)})

    analysis = analyze(saved(tmp_path, noisy(0, 600), model={"estimator": "smooth"}), noisy(1, 400))
    assert analysis.results.updating.refitted.gain.value > -0.03
    assert "equation" not in analysis.tables and "a smooth model of the same" in text_of(analysis)


def test_a_scorecard_keeps_its_card_and_its_refit_keeps_its_bins(tmp_path):
    card = {"points": 600, "odds": 50, "double": 20}
    spec, frame = saved(tmp_path / "old", with_blanks(0, 2000), scorecard=card), with_blanks(1, 300)
    analysis = analyze(spec, frame)
    analysis.save(tmp_path / "new", ["html"])
    before, after = (load_model(tmp_path / name) for name in ("old", "new"))
    assert after.card == before.card and before.predict(frame).equals(after.predict(frame))
    assert analysis.results.updating.refitted.gain.value > -0.02


def test_a_low_slope_is_not_put_down_to_overfitting_alone():
    given = {"intercept": -1, "coefficients": {"a": 2.5, "b": -1.5}}
    text = text_of(analyze({"outcome": "y", "given": given}, simulated(0, 2000)), ".summary")
    assert "this population or its measurements may differ" in text and "a sign of" not in text


def test_a_score_without_a_spec_takes_the_surveys_design(tmp_path):
    frame = pd.read_csv(EXAMPLES / "data" / "nhanes2.csv")
    frame.assign(risk=0.2 + 0.003 * (frame.index % 100)).to_csv(tmp_path / "t.csv", index=False)
    options = "--outcome", "highbp", "--score", "risk", "--format", "html"
    done = command("run", tmp_path / "t.csv", *options, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    data = results_in(tmp_path / "out")["data"]
    assert (data["weights"], data["strata"], data["clusters"]) == ("sampling", 31, 62)
