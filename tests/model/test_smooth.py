"""The smooth model: its fit against other solvers, what must not change it, and what it says."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from support import codes, command, differences, results_in, simulated, text_of

from logitreport import InputError, analyze, load_model
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.shrinkage import Block, shrink

SMOOTH = {"outcome": "y", "model": {"estimator": "smooth"}, "validation": {"folds": 3}}


def truth(frame, crossed):
    return 1.2 * np.cos(2 * frame.a) - 0.5 + 0.6 * frame.b + crossed * frame.b * (frame.g == "west")


def curved(seed, rows=1500, crossed=0.0):
    frame, rng = simulated(seed, rows), np.random.default_rng(seed + 50)
    return frame.assign(
        y=(rng.logistic(size=rows) < truth(frame, crossed)) * 1, noise=rng.random(rows)
    )


def risks(frame, keys=None, new=None):
    model = analyze(SMOOTH | (keys or {}), frame).model
    return model.predict(frame if new is None else new).probability.to_numpy()


@pytest.mark.parametrize(("rows", "columns"), [(300, 8), (40, 90)])
def test_at_its_variances_the_fit_is_scikit_learns_ridge(rows, columns):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, columns))
    y, w = (rng.logistic(size=rows) < x[:, 0] - x[:, 5]) * 1.0, rng.integers(1, 4, rows) * 1.0
    root = np.linalg.cholesky(np.eye(3) + 1)
    blocks = [
        Block("level", np.arange(1, 4), root),
        Block("slope", np.arange(4, columns + 1), np.ones(columns - 3)),
    ]
    found = shrink(Binomial(np.column_stack([np.ones(rows), x]), y, w), blocks)
    first, second = np.sqrt(found.variances)
    white = np.hstack([x[:, :3] @ root * first, x[:, 3:] * second])
    wanted = LogisticRegression(tol=1e-10, max_iter=5000).fit(white, y, w).decision_function(white)
    assert found.beta[0] + x @ found.beta[1:] == pytest.approx(wanted, abs=2e-3)


def test_a_variance_is_learned_from_the_rows():
    rng = np.random.default_rng(1)
    effects, level = rng.normal(0, 0.8, 80), rng.integers(80, size=8000)
    x = np.column_stack([np.ones(8000), np.eye(80)[level]])
    data = Binomial(x, (rng.logistic(size=8000) < effects[level]) * 1.0, np.ones(8000))
    (variance,) = shrink(data, [Block("level", np.arange(1, 81), np.ones(80))]).variances
    assert variance == pytest.approx(effects.var(), rel=0.2)


def test_it_finds_a_curve_and_an_interaction_and_shrinks_noise_away():
    frame = curved(0, 3000, crossed=-1.5)
    analysis = analyze(SMOOTH, frame)
    importance = analysis.results.importance
    assert (next(iter(importance)), importance["b:g"].pair) == ("a", True)
    assert importance["noise"].spread < 0.1
    found = analysis.model.predict(frame).probability
    assert abs(found - 1 / (1 + np.exp(-truth(frame, -1.5)))).mean() < 0.05


def test_intervals_cover_the_true_curve():
    points = pd.DataFrame({"a": np.linspace(-1.5, 1.5, 7), "b": 0.0, "g": "north"})
    spec = SMOOTH | {"scenarios": points.to_dict("records"), "exclude": "noise"}
    true = 1 / (1 + np.exp(-truth(points, 0)))
    found = [analyze(spec, curved(seed, 800)).results.scenarios for seed in range(15)]
    covered = [own.low < p < own.high for each in found for own, p in zip(each, true, strict=True)]
    assert np.mean(covered) > 0.85


def test_pure_noise_scores_as_chance_however_wide():
    rng = np.random.default_rng(2)
    frame = (
        pd.DataFrame(rng.normal(size=(80, 120))).add_prefix("x").assign(y=rng.integers(2, size=80))
    )
    analysis = analyze(SMOOTH, frame)
    assert ("no_signal", None) in codes(analysis)
    assert "not shown to predict" in text_of(analysis, ".answer")


def test_units_references_and_counts_change_no_prediction():
    frame = curved(3, 600, crossed=-2).assign(w=np.arange(600) % 3 + 1)
    plain = risks(frame.drop(columns="w"))
    moved = frame.drop(columns="w").assign(a=frame.a * 1e4 + 1e6)
    assert risks(moved, {"variables": {"g": {"reference": "west"}}}) == pytest.approx(
        plain, abs=1e-6
    )
    counted = risks(frame, {"weights": {"column": "w", "kind": "frequency"}})
    expanded = frame.loc[frame.index.repeat(frame.w)].drop(columns="w")
    assert counted == pytest.approx(risks(expanded, new=frame), abs=1e-6)


@pytest.mark.parametrize(
    "keys", [{"weights": {"column": "w", "kind": "sampling"}}, {"cluster": "site", "exclude": "w"}]
)
def test_weights_and_clusters_bring_in_no_flood_of_false_pairs(keys):
    rng, frame = np.random.default_rng(0), simulated(0, 2000).assign(site=np.arange(2000) % 40)
    beds, staff, own = rng.normal(size=(3, 40))[:, frame.site]
    y = rng.logistic(size=2000) < frame.a + own * ("cluster" in keys)
    frame = frame.assign(y=y * 1, beds=beds, staff=staff, w=rng.lognormal(size=2000))
    results = analyze(SMOOTH | {"exclude": "site"} | keys, frame).results
    pairs = [name for name, own in results.importance.items() if own.pair]
    assert len(pairs) <= 1 and "beds:staff" not in pairs
    assert results.evaluation["cross_validation"].metrics["calibration_slope"].value > 0.75


def test_page_one_leads_with_a_pair_that_matters_most_and_ratios_name_the_partner():
    frame = simulated(0, 2000)
    frame["y"] = (np.random.default_rng(9).logistic(size=2000) < 1.5 * frame.a * frame.b) * 1
    analysis = analyze(SMOOTH, frame)
    assert "It leans most on a × b" in text_of(analysis, ".answer")
    assert "a, at b = " in text_of(analysis)


def test_the_rare_high_values_of_a_count_keep_their_own_risk():
    rng = np.random.default_rng(0)
    visits = rng.permutation(np.repeat([0, 1, 2, 3, 4], [7200, 770, 10, 10, 10]))
    frame = pd.DataFrame({"visits": visits, "y": (rng.logistic(size=8000) < 1.4 * visits - 3) * 1})
    once, often = risks(frame, new=pd.DataFrame({"visits": [1, 4]}))
    assert (once < 0.25, often > 0.7) == (True, True)


def test_no_test_rows_outcome_reaches_the_model():
    frame = curved(4, 600).assign(sample=["train", "train", "test"] * 200)
    flipped = frame.assign(y=frame.y.where(frame["sample"] == "train", 1 - frame.y))
    keys = {"validation": {"column": "sample"}}
    assert np.array_equal(risks(frame, keys), risks(flipped, keys))


def test_a_saved_model_scores_incomplete_rows_and_is_flat_beyond_its_range(tmp_path):
    frame = curved(5, crossed=-2)
    frame = frame.assign(a=frame.a.mask(frame.index % 7 == 0), g=frame.g.mask(frame.index % 9 == 0))
    analysis = analyze(SMOOTH, frame)
    analysis.save(tmp_path, [])
    model = load_model(tmp_path)
    found = model.predict(frame).probability
    assert found.to_numpy() == pytest.approx(analysis.model.predict(frame).probability.to_numpy())
    assert (found.notna().all(), analysis.results.data.account.rows_missing) == (True, 0)
    beyond = model.predict(frame.iloc[[1, 1]].assign(b=[frame.b.max(), frame.b.max() + 1]))
    assert beyond.probability.nunique() == 1


def test_the_report_names_its_intervals_and_has_no_test():
    analysis = analyze(SMOOTH, curved(6))
    text = text_of(analysis)
    assert all(
        words in text for words in ("Bayesian", "How much each term matters", "It leans most on a")
    )
    assert [words for words in ("Wald", "Diagnostics", "likelihood-ratio") if words in text] == []


@pytest.mark.parametrize(("table", "better"), [(curved(7), True), (simulated(7, 1500), False)])
def test_a_run_without_a_spec_says_when_it_would_predict_better(table, better, tmp_path):
    table.to_csv(tmp_path / "t.csv", index=False)
    arguments = "run", tmp_path / "t.csv", "--outcome", "y", "--format", "html", "--out"
    assert ("--for prediction" in command(*arguments, tmp_path / "plain").stderr) == better
    assert command(*arguments, tmp_path / "own", "--for", "prediction").returncode == 0
    plain, own = results_in(tmp_path / "plain"), results_in(tmp_path / "own")
    assert (plain["model"]["estimator"], own["model"]["estimator"]) == ("ml", "smooth")
    wanted = {"auc": own["evaluation"]["cross_validation"]["auc"]}
    assert differences(wanted, plain["comparison"]["smooth"]["cross_validation"]) == []


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"predictors": [{"spline": "a"}]}, "finds its own curves"),
        ({"selection": {"use": "lasso"}}, "selection can't be combined"),
        ({"exposure": "a"}, "exposure can't be combined"),
        ({"outcome": {"column": "y", "kind": "ordinal"}}, "smooth model can't be combined"),
    ],
)
def test_refusals(keys, said):
    with pytest.raises(InputError, match=said):
        analyze(SMOOTH | keys, simulated(0))
