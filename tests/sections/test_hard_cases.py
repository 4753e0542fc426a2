"""Data on which the usual formulas quietly go wrong."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.formula.api as smf
from statsmodels.api import families
from support import codes, differences, simulated

from logitreport import analyze


def nested():
    frame = simulated(0, 500)
    return frame.assign(town=frame.g + (frame.index % 2).astype(str))


def aic(frame, terms):
    return smf.glm(f"y ~ {' + '.join(terms) or 1}", frame, family=families.Binomial()).fit().aic


@pytest.mark.parametrize("method", ["best_subset_aic", "forward_aic", "backward_aic"])
def test_selection_among_nested_factors_uses_whole_terms(method):
    frame, terms = nested(), ["g", "town", "a"]
    frame.loc[(frame.town == "north1") & (frame.b < 0), "y"] = 1
    found = analyze({"outcome": "y", "predictors": terms, "selection": {"methods": method}}, frame)
    best = min(aic(frame, some) for size in range(4) for some in combinations(terms, size))
    assert found.results.selection[method].criterion == pytest.approx(best)
    assert aic(frame, found.results.selection[method].terms) == pytest.approx(best)


def test_what_nested_factors_cannot_tell_apart_is_left_blank():
    scenarios = [{"g": "north", "town": "north1"}, {"g": "north", "town": "west1"}]
    frame = nested()
    results = analyze(
        {"outcome": "y", "predictors": ["g", "town"], "scenarios": scenarios}, frame
    ).to_dict()
    possible, impossible = (scenario["probability"] for scenario in results["scenarios"])
    assert (possible, impossible) == (pytest.approx(frame.y[frame.town == "north1"].mean()), None)
    rows = results["odds_ratios"]["town"]["rows"][1:]
    assert [row["value"] for row in rows if row["adjusted"]["value"]] == ["north1"]
    assert results["marginal_effects"]["town[west1]"]["estimate"] is None


@pytest.mark.parametrize("seed", range(6))
def test_forward_selection_can_add_a_spline_of_a_very_skewed_number(seed):
    frame = simulated(seed, 500).eval("p = exp(2.5 * a)")
    methods = {"methods": ["forward_aic", "backward_aic"]}
    found = analyze({"outcome": "y", "predictors": [{"spline": "p"}], "selection": methods}, frame)
    forward, backward = found.results.selection.values()
    assert (forward.terms, forward.criterion) == (["spline(p)"], pytest.approx(backward.criterion))


def test_the_cross_validated_auc_interval_holds_with_one_event_in_a_fold():
    covered = []
    for seed in range(25):
        frame = simulated(seed, 200).assign(y=lambda f: (f.index < 10) * 1)
        auc = (
            analyze({"outcome": "y", "predictors": ["a", "b"]}, frame)
            .results.evaluation["cross_validation"]
            .metrics["auc"]
        )
        covered.append(auc.low < 0.5 < auc.high)
    assert np.mean(covered) >= 0.7


def test_a_separated_term_stays_uncertain_under_a_sandwich():
    frame = simulated(0).assign(
        flag=lambda f: ((f.y == 1) & (f.index < 30)) * 1, own=lambda f: f.index
    )
    spec = {"outcome": "y", "predictors": ["a", "flag"]}
    plain, robust = (
        analyze(s, frame).results.model.coefficients["flag"].se
        for s in (spec, spec | {"cluster": "own"})
    )
    assert robust == pytest.approx(plain, rel=0.25)


def test_a_factor_that_is_the_cluster_has_no_standard_error():
    results = analyze(
        {"outcome": "y", "predictors": ["town"], "cluster": "town"}, nested()
    ).to_dict()
    assert results["model"]["coefficients"]["town[west1]"]["se"] is None
    assert results["model"]["term_tests"]["town"]["p"] is None


def test_separation_names_only_the_terms_that_it_needs():
    frame = simulated(0).assign(y=lambda f: (f.a + f.b > 0) * 1)
    assert analyze({"outcome": "y"}, frame).to_dict()["findings"][0]["terms"] == ["a", "b"]
    frame = frame.assign(y=(frame.a.abs() > 1) * 1)
    assert ("separation", "spline(a)") in codes(
        analyze({"outcome": "y", "predictors": ["b", {"spline": "a"}]}, frame)
    )


def test_a_poor_offset_breaks_neither_the_bootstrap_nor_the_sample_size():
    frame = simulated(0).eval("shift = 12 + 3 * b")
    spec = {"outcome": "y", "predictors": "a", "offset": "shift", "validation": {"bootstrap": 40}}
    results = analyze(spec, frame).results
    held_out = results.evaluation["cross_validation"].metrics["calibration_slope"].value
    assert results.bootstrap.metrics["calibration_slope"].corrected == pytest.approx(
        held_out, abs=0.05
    )


def test_the_test_rows_sampling_weights_change_no_coefficient():
    frame = simulated(0).assign(
        w=lambda f: f.index % 3 + 1.0, sample=["train"] * 300 + ["test"] * 100
    )
    spec = {"outcome": "y", "predictors": [{"spline": "a"}], "model": {"estimator": "firth"},
            "weights": {"column": "w", "kind": "sampling"},
            "validation": {"column": "sample"}}  # fmt: skip
    heavier = frame.assign(w=frame.w.where(frame["sample"] == "train", frame.w * 20))
    before, after = (analyze(spec, rows).to_dict()["model"] for rows in (frame, heavier))
    assert differences(before, after, tolerance=1e-8) == []


def test_a_square_of_a_huge_number_leaves_other_terms_gvif_alone():
    frame, spec = simulated(0), {"outcome": "y", "predictors": ["b", {"square": "a"}]}
    near, far = (
        analyze(spec, rows).results.diagnostics.gvif
        for rows in (frame, frame.eval("a = 30 * a + 1.7e9"))
    )
    assert far["b"].gvif == pytest.approx(near["b"].gvif)
    assert far["a"].gvif > 1e12


def test_a_thin_reference_level_is_pointed_out():
    frame = simulated(0).assign(g=lambda f: f.g.mask(f.index < 7, "east"))
    assert ("sparse_reference", "g") in codes(analyze({"outcome": "y"}, frame))
