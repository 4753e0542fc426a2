"""What must not change a result, and what must not leak into one."""

import numpy as np
import pandas as pd
import pytest
from support import MROZ, codes, differences, mroz, simulated

from logitreport import analyze

EVERYTHING = {
    "outcome": "y",
    "predictors": [{"spline": "a"}, {"interaction": ["b", "g"]}],
    "missing": "impute",
    "selection": {
        "methods": ["best_subset_bic", "forward_aic", "lasso"],
        "use": "backward_aic",
        "refine": True,
        "lasso": {"fold_column": "fold"},
    },
    "validation": {"fold_column": "fold"},
    "threshold": "youden",
    "rebalancing": {"methods": ["weights"]},
    "subgroups": ["g"],
    "scenarios": [{"a": 1}],
}
CONCLUSIONS = ["model", "odds_ratios", "crude", "marginal_effects", "selection", "evaluation",
               "threshold", "deciles", "subgroups", "comparison", "rebalancing",
               "scenarios"]  # fmt: skip


def table(seed):
    frame = simulated(seed, 200)
    frame.loc[::17, "b"] = np.nan
    return frame.assign(fold=np.arange(200) % 4, w=np.arange(200) % 3 + 1)


def conclusions(spec, frame):
    results = analyze(spec, frame).to_dict()
    checks = ["verdicts", "curvature", "gvif", "hosmer_lemeshow", "link_test", "sample_size"]
    return {key: results[key] for key in CONCLUSIONS} | {
        k: results["diagnostics"][k] for k in checks
    }


@pytest.mark.parametrize("seed", range(3))
def test_a_weighted_table_equals_its_expansion(seed):
    frame = table(seed)
    weighted = conclusions(EVERYTHING | {"weights": {"column": "w", "kind": "frequency"}}, frame)
    expanded = conclusions(EVERYTHING, frame.loc[frame.index.repeat(frame.w)])
    assert differences(expanded, weighted, tolerance=2e-3) == []


@pytest.mark.parametrize("seed", range(3))
def test_row_and_column_order_change_nothing(seed):
    frame = table(seed)
    shuffled = frame.sample(frac=1, random_state=seed).iloc[:, ::-1]
    before, after = conclusions(EVERYTHING, frame), conclusions(EVERYTHING, shuffled)
    assert differences(before, after, tolerance=2e-3) == []


@pytest.mark.parametrize("seed", range(3))
def test_units_change_no_conclusion(seed):
    frame = table(seed)
    spec = EVERYTHING | {"predictors": [{"square": "a"}, {"interaction": ["b", "g"]}]}
    spec["selection"] = {"use": "backward_aic"}
    before = conclusions(spec, frame)
    after = conclusions(spec, frame.assign(a=frame.a * 1e3 + 2e9, b=frame.b * 1e-7))
    assert after["model"]["terms"] == before["model"]["terms"]
    for key in ("evaluation", "threshold", "verdicts", "curvature"):
        assert differences(before[key], after[key], tolerance=1e-3) == []


def test_counts_equal_one_row_for_each_observation():
    frame = simulated(0).assign(a=lambda f: f.a.round())
    grouped = pd.crosstab([frame.a, frame.g], frame.y).set_axis(["no", "yes"], axis=1).reset_index()
    counted = analyze({"outcome": {"events": "yes", "non_events": "no"}}, grouped).to_dict()
    single = analyze({"outcome": "y", "exclude": "b"}, frame).to_dict()
    assert differences(single["model"], counted["model"]) == []
    assert differences(single["evaluation"]["train"], counted["evaluation"]["train"]) == []


def test_test_rows_decide_nothing():
    frame = mroz()
    frame.loc[::20, "inc"] = np.nan
    spec = {
        "outcome": "lfp",
        "predictors": [*MROZ[:-1], {"spline": "inc"}],
        "missing": "impute",
        "validation": {"column": "sample"},
        "selection": {"use": "lasso", "refine": True},
        "threshold": "f1",
        "compare": {"small": ["k5"]},
        "rebalancing": {"methods": ["smote", "rose", "undersample"]},
    }
    changed, test = frame.copy(), frame["sample"] == "test"
    changed.loc[test, "lfp"] = changed.lfp[test].to_numpy()[::-1]
    changed.loc[test, ["inc", "age"]] *= 3
    changed.loc[test, "wc"] = "a new first level"
    before, after = (analyze(spec, rows).to_dict() for rows in (frame, changed))
    assert before["evaluation"]["test"] != after["evaluation"]["test"]
    for key in ("model", "selection", "threshold"):
        assert before[key] == after[key]
    assert differences(before["comparison"], after["comparison"], tolerance=1e-7) == []
    for name, method in before["rebalancing"].items():
        assert method["coefficients"] == after["rebalancing"][name]["coefficients"]
        assert method["youden"]["value"] == after["rebalancing"][name]["youden"]["value"]


def test_selection_and_rebalancing_on_noise_score_as_chance():
    spec = {
        "outcome": "y",
        "selection": {"use": "forward_aic"},
        "rebalancing": {"methods": ["oversample", "smote"]},
        "validation": {"folds": 5},
    }
    areas = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        noise = pd.DataFrame(rng.normal(size=(200, 25))).add_prefix("x")
        methods = analyze(spec, noise.assign(y=rng.random(200) < 0.3)).results.rebalancing
        areas += [
            method.samples["cross_validation"].metrics["auc"].value for method in methods.values()
        ]
    assert np.mean(areas) == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize(("rows", "runs"), [(600, 30), (100_000, 1)])
def test_a_sound_model_comes_out_clean(rows, runs):
    alarms = [codes(analyze({"outcome": "y"}, simulated(seed, rows))) for seed in range(runs)]
    assert sum(map(bool, alarms)) <= runs // 15, alarms
