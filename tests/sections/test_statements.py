"""Figures and sentences that could mislead, against what is true of the data."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.metrics import roc_auc_score
from support import codes, simulated, text_of

from logitreport import InputError, analyze
from logitreport.data.formats.source import read_job_table
from logitreport.model.preparation import prepare
from logitreport.sections.study.study import Study
from logitreport.spec.load import load_job
from logitreport.stats.fitting import newton
from logitreport.stats.metrics import scored as metrics

NOISE = np.random.default_rng(99).normal(size=400)


@pytest.mark.parametrize("value", [1e5, 1.2e9, 1e15, 1e30])
@pytest.mark.parametrize(
    "keys", [{}, {"selection": {"methods": ["best_subset_bic", "lasso"], "use": "forward_aic"}}]
)
def test_one_huge_value_on_its_own_side_changes_no_estimate(value, keys):
    frame = simulated(0)
    frame.loc[0, ["y", "a"]] = 1, value
    analysis = analyze({"outcome": "y", **keys}, frame)
    ours, theirs = analysis.results, analyze({"outcome": "y"}, frame[1:]).results
    expected = smf.logit("y ~ a + b + g", frame[1:]).fit(disp=0).params["a"]
    assert (ours.model.estimator, ours.model.converged) == ("ml", True)
    assert ours.model.coefficients["a"].estimate == pytest.approx(expected)
    for name in ("a", "b"):
        mine, other = (r.odds_ratios[name].rows[0].adjusted for r in (ours, theirs))
        assert (mine.value, mine.low, mine.high) == pytest.approx(
            (other.value, other.low, other.high), rel=1e-3
        )
    assert {code for code, _ in codes(analysis)} <= {"extreme_value", "selection"}


def test_one_huge_value_on_the_wrong_side_is_fitted_and_named():
    frame = simulated(0)
    frame.loc[0, ["y", "a"]] = 0, 1.2e9
    analysis = analyze({"outcome": "y"}, frame)
    without_a = smf.logit("y ~ b + g", frame[1:]).fit(disp=0)
    assert analysis.results.model.deviance == pytest.approx(-2 * without_a.llf)
    assert ("separation", "a") not in codes(analysis)
    assert "Row 1 has a = 1,200,000,000" in text_of(analysis, ".summary")


def test_a_fit_that_did_not_converge_says_so_and_is_rejected(monkeypatch, tmp_path):
    monkeypatch.setattr(newton, "MOST_STEPS", 1)
    analysis = analyze({"outcome": "y"}, simulated(0))
    assert (analysis.results.model.converged, analysis.exit_status) == (False, 3)
    assert text_of(analysis, ".alert").startswith("The fit did not converge.")
    assert "model-rejected.json" in [path.name for path in analysis.save(tmp_path, [])]


def test_the_lasso_survives_draws_with_one_cluster():
    spec = {
        "outcome": "y",
        "cluster": "site",
        "selection": {"use": "lasso"},
        "validation": {"bootstrap": 12},
    }
    assert (
        analyze(spec, simulated(0, 90).assign(site=np.arange(90) % 3)).results.bootstrap.draws == 12
    )


def test_an_offset_alone_can_predict():
    analysis = analyze({"outcome": "y", "predictors": [], "offset": "a"}, simulated(0))
    assert ("no_signal", None) not in codes(analysis)
    assert "adds an intercept to the offset a" in text_of(analysis, ".summary")


@pytest.fixture(scope="module")
def scored():
    frame = simulated(0).assign(part=["train", "train", "train", "test"] * 100)
    return frame.assign(
        bureau=680 - 50 * frame.a, survival=1 / (1 + np.exp(frame.a)), leak=frame.y + NOISE / 9
    )


def test_a_score_that_runs_backwards_needs_its_direction(scored):
    spec = {"outcome": "y", "predictors": "b", "compare": {"old": {"score": "bureau"}}}
    with pytest.raises(InputError, match="higher: safer"):
        analyze(spec, scored)
    spec["compare"]["old"]["higher"] = "riskier"
    found = analyze(spec, scored).results.comparison["old"].samples["train"].metrics["auc"]
    assert found.value == pytest.approx(roc_auc_score(scored.y, scored.bureau))


def test_scores_where_higher_is_safer_are_also_judged_on_the_test_rows(scored):
    compare = {name: {"score": name, "higher": "safer"} for name in ("bureau", "survival")}
    spec = {"outcome": "y", "predictors": "b", "validation": {"column": "part"}}
    analysis, test = analyze(spec | {"compare": compare | {"fitted": ["a"]}}, scored), scored[3::4]
    found = analysis.results.comparison
    ours = analysis.results.evaluation["test"].metrics["auc"].value
    assert found["bureau"].test_auc_difference.value == pytest.approx(
        roc_auc_score(test.y, test.a) - ours
    )
    brier = found["survival"].samples["test"].metrics["brier"].value
    assert brier == pytest.approx(((test.y - 1 + test.survival) ** 2).mean())
    assert list(found["fitted"].samples) == ["train", "cross_validation"]
    assert "Performance of each model: Test rows" in text_of(analysis)


def test_nested_models_are_compared_on_held_out_training_rows(scored):
    spec = {"outcome": "y", "validation": {"column": "part"}, "selection": {"use": "backward_bic"}}
    found = analyze(spec, scored[[*"yabg", "part"]].assign(noise=NOISE)).results.comparison
    assert found["full"].judged_on == "cross_validation"


def test_a_rivals_column_is_no_leak_into_our_model(scored):
    analysis = analyze({"outcome": "y", "predictors": "a", "compare": {"other": ["leak"]}}, scored)
    assert ("leakage", "leak") not in codes(analysis)


def test_the_slopes_of_small_subgroups_centre_on_one():
    frame = simulated(0, 4000).assign(centre=lambda f: "c" + (f.index // 40).astype(str))
    results = analyze(
        {"outcome": "y", "predictors": list("abg"), "subgroups": "centre"}, frame
    ).results
    slopes = [
        group.metrics["calibration_slope"].value for group in results.subgroups["centre"].values()
    ]
    assert np.median(slopes) == pytest.approx(1, abs=0.12)


def cross_validated_auc(frame):
    job = load_job({"outcome": "y", "model": {"estimator": "ml"}})
    study = Study(job, prepare(job, lambda: read_job_table(job, frame)))
    return metrics.auc(study.predictions.final, 0.95)


def test_without_signal_the_cross_validated_interval_covers_a_half():
    rng = np.random.default_rng(0)
    tables = (simulated(seed, 100).assign(y=rng.integers(2, size=100)) for seed in range(300))
    assert np.mean([m.low <= 0.5 <= m.high for m in map(cross_validated_auc, tables)]) >= 0.93


def test_perfect_ranking_of_few_rows_leaves_doubt():
    frame = simulated(0, 50).assign(y=lambda f: (f.a > 0) * 1)[["y", "a"]]
    found = cross_validated_auc(frame)
    assert (found.value, found.high, 0.7 < found.low < 0.96) == (1, 1, True)


@pytest.fixture(scope="module")
def informative_gaps():
    """Whether `c` and `h` are missing tells the outcome; their values don't."""
    frame = simulated(0)
    gaps = np.random.default_rng(2).random((2, 400)) < np.where(frame.y, 0.5, 0.1)
    frame = frame.assign(c=NOISE, h=np.array(["u", "v"])[frame.index % 2])
    return frame.assign(c=frame.c.mask(gaps[0]), h=frame.h.mask(gaps[1]))


def test_being_missing_is_told_apart_from_a_predictors_values(informative_gaps):
    frame = informative_gaps
    analysis = analyze({"outcome": "y", "missing": "impute", "predictors": list("ach")}, frame)
    filled = frame.assign(
        gap=frame.c.isna(), c=frame.c.fillna(frame.c.median()), h=frame.h.fillna("z")
    )
    whole, without = (smf.logit(f"y ~ a + h + gap{c}", filled).fit(disp=0) for c in (" + c", ""))
    found = analysis.results.odds_ratios["c"]
    assert found.test.p == pytest.approx(stats.chi2.sf(2 * (whole.llf - without.llf), 1), rel=1e-4)
    assert found.rows[1].adjusted.value == pytest.approx(np.exp(whole.params["gap[T.True]"]))
    assert (found.rows[1].kind, found.rows[1].n) == ("missing", frame.c.isna().sum())
    assert "For c and h the data are inconclusive" in text_of(analysis, ".summary")
    assert "Rows with a missing or coded value of c and h differ" in text_of(analysis, ".summary")
    assert "missing vs the median" in text_of(analysis)


def test_missing_rows_are_counted_in_no_bin(informative_gaps):
    frame, spec = informative_gaps, {"outcome": "y", "predictors": {"bins": "c", "cuts": [0.5]}}
    rows = analyze(spec | {"missing": "impute"}, frame).results.odds_ratios["c"].rows
    groups = [frame.y[own] for own in (frame.c < 0.5, frame.c >= 0.5, frame.c.isna())]
    assert [(row.n, row.events) for row in rows] == [(len(y), y.sum()) for y in groups]
    odds = [y.mean() / (1 - y.mean()) for y in groups]
    assert rows[2].adjusted.value == pytest.approx(odds[2] / odds[0])


def test_under_sampling_weights_counts_are_rows_and_shares_are_weighted():
    frame = simulated(0).assign(w=lambda f: np.where(f.g == "west", 900.0, 100.0))
    frame["b"] = frame.b.mask(frame.index % 10 == 0)
    spec = {"outcome": "y", "weights": {"column": "w", "kind": "sampling"}, "missing": "impute"}
    analysis, events = (
        analyze(spec | {"rebalancing": {"methods": "weights"}}, frame),
        frame[frame.y == 1],
    )
    results, west = analysis.results, events.g == "west"
    level = results.data.predictors["g"].levels["west"]
    assert (level.events, level.share_of_events) == (
        west.sum(),
        pytest.approx(np.average(west, weights=events.w)),
    )
    assert results.data.predictors["b"].events.missing == events.b.isna().sum()
    assert np.sum([(d.n, d.events) for d in results.deciles], axis=0).tolist() == [400, len(events)]
    cells = results.evaluation["train"].confusion_counts
    assert cells.tp + cells.fn == results.rebalancing["none"].events == len(events)
    assert (
        f"{cells.tp} ({results.evaluation['train'].metrics['sensitivity'].value:.0%})"
        in text_of(analysis)
    )


def test_a_p_value_stands_beside_the_statistic_that_it_comes_from():
    frame = simulated(0).assign(site=np.arange(400) % 40)
    analysis = analyze({"outcome": "y", "cluster": "site"}, frame)
    robust = {"cov_type": "cluster", "cov_kwds": {"groups": frame.site, "use_correction": False}}
    fitted = smf.glm("y ~ a + b + g", frame, family=sm.families.Binomial()).fit(**robust)
    f = fitted.wald_test(np.eye(5)[1:], scalar=True).statistic * 39 / 40 / 4
    assert analysis.results.model.lr_test.p == pytest.approx(stats.f.sf(f, 4, 39))
    assert f"F = {f:.2f} on 4 and 39 degrees of freedom" in text_of(analysis)
    assert "χ²" not in text_of(analysis)


def test_an_offset_alone_is_not_told_to_lose_or_bend_terms():
    frame = simulated(0, 3000).assign(old=lambda f: 3 * f.a)
    alone = analyze({"outcome": "y", "offset": "old", "predictors": []}, frame)
    assert "The risks that the offset gives do not match" in text_of(alone, ".summary")
    refit, validate = alone.advice
    assert refit == "Make the offset a predictor, so that its slope is fitted."
    assert validate.startswith("To validate the offset as it stands")
    with_terms = analyze({"outcome": "y", "offset": "old", "predictors": "b"}, frame)
    assert "included the offset old" in text_of(with_terms, ".summary")
