"""Matched sets: what is recognised, refused and said. `reference/` has their numbers."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.api import Logit
from support import EXAMPLES, codes, command, differences, results_in, text_of

from logitreport import InputError, analyze, load_model

INFERT = EXAMPLES / "data" / "infert.csv"
PLAIN = {"outcome": "case", "predictors": ["spontaneous", "induced"]}
MATCHED = PLAIN | {"matched": "stratum"}


@pytest.fixture(scope="module")
def infert():
    return pd.read_csv(INFERT)


def pairs(case_only, control_only, alike=10):
    exposed = [1, 0] * case_only + [0, 1] * control_only + [1, 1] * alike
    count = len(exposed) // 2
    return pd.DataFrame({"y": [1, 0] * count, "x": exposed, "pair": np.repeat(range(count), 2)})


def test_the_report_has_no_probability_and_saves_no_model(infert, tmp_path):
    analysis = analyze(MATCHED, infert)
    text = text_of(analysis)
    assert "exact conditional likelihood of 83 matched sets" in text
    assert [word for word in ("AUC", "Intercept", "threshold", "Hosmer") if word in text] == []
    analysis.save(tmp_path, [])
    with pytest.raises(InputError, match="no intercept"):
        load_model(tmp_path)


@pytest.mark.parametrize(
    "role", [{"id": "stratum"}, {"cluster": "stratum"}, {"predictors": ["induced", "stratum"]}]
)
def test_sets_in_another_role_are_refused_until_the_spec_says(infert, role):
    with pytest.raises(InputError, match="Write matched: stratum"):
        analyze(PLAIN | role, infert)
    assert analyze(PLAIN | role | {"matched": False}, infert).results.model.estimator == "ml"


def test_sets_that_the_spec_ignores_are_no_all_clear(infert):
    assert ("matched_sets", "stratum") in codes(analyze(PLAIN, infert))


def test_a_run_without_a_spec_finds_the_sets(tmp_path):
    done = command("run", INFERT, "--outcome", "case", "--format", "html", "--out", tmp_path)
    assert done.returncode == 0
    ratio = results_in(tmp_path)["model"]["coefficients"]["spontaneous"]["odds_ratio"]
    assert ratio == pytest.approx(7.285, abs=1e-3)


def test_sets_with_one_outcome_are_counted_and_change_nothing(infert):
    lone = infert[infert.case == 0].head(6).assign(stratum=[100, 100, 101, 101, 102, 103])
    plain, more = (analyze(MATCHED, own) for own in (infert, pd.concat([lone, infert])))
    assert differences(plain.to_dict()["model"], more.to_dict()["model"]) == []
    assert more.to_dict()["data"]["rows_unmatched"] == 6
    assert ("unmatched_rows", None) in codes(more)


@pytest.mark.parametrize(
    ("discordant", "estimator", "ratio"),
    [((12, 5), "ml", 12 / 5), ((12, 5), "firth", 12.5 / 5.5), ((9, 0), "auto", 9.5 / 0.5)],
)
def test_pairs_give_mcnemars_ratio_and_firth_adds_a_half(discordant, estimator, ratio):
    spec = {"outcome": "y", "matched": "pair", "model": {"estimator": estimator}}
    analysis = analyze(spec, pairs(*discordant))
    assert analysis.results.model.coefficients["x"].odds_ratio == pytest.approx(ratio, rel=1e-4)
    assert (("separation", "x") in codes(analysis)) == (not discordant[1])


def test_sets_of_thousands_approach_a_model_with_an_intercept_for_each():
    rng = np.random.default_rng(0)
    x, site = rng.normal(size=6000), rng.integers(2, size=6000)
    y = (rng.logistic(size=6000) < 3 * x + site) * 1
    frame = pd.DataFrame({"y": y, "x": x, "site": site})
    found = analyze({"outcome": "y", "matched": "site"}, frame).results.model.coefficients["x"]
    wanted = Logit(y, np.column_stack([x, site, 1 - site])).fit(disp=0)
    assert (found.estimate, found.se) == pytest.approx((wanted.params[0], wanted.bse[0]), rel=3e-3)


def test_an_exposure_has_odds_ratios_but_no_risks(infert):
    analysis = analyze(MATCHED | {"exposure": "spontaneous"}, infert)
    exposure = analysis.to_dict()["exposure"]
    assert exposure["models"]["final"]["spontaneous"]["odds_ratio"] == pytest.approx(7.285, 1e-3)
    assert not exposure["risks"]
    assert "isk difference" not in text_of(analysis)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"threshold": 0.3}, "threshold needs probabilities"),
        ({"checks": {"auc": {"min": 0.6}}}, "checks.auc needs probabilities"),
        ({"missing": "multiple"}, "can't be combined with missing: multiple"),
        ({"exposure": "age"}, "the same throughout each matched set"),
    ],
)
def test_refusals(infert, keys, said):
    with pytest.raises(InputError, match=said):
        analyze(MATCHED | keys, infert)


def test_a_matching_variable_is_never_said_to_go_with_the_outcome(infert):
    analysis = analyze(MATCHED | {"predictors": [{"interaction": ["age", "spontaneous"]}]}, infert)
    assert analysis.results.highlights.clear == ["spontaneous"]


@pytest.mark.parametrize(("cases", "key"), [([1, 1, 0, 0], "matched"), (None, "id")])
def test_init_takes_a_column_named_like_sets_for_no_number(cases, key, tmp_path):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400) if cases is None else cases * 100
    frame = pd.DataFrame({"y": y, "set": np.arange(400) // 4, "x": rng.normal(size=400)})
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert f"\n{key}: set\n" in command("init", tmp_path / "t.csv", "--outcome", "y").stdout
