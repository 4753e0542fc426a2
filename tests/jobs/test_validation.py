"""`given`: a model is validated as it stands. `reference/given.R` wrote the values from R."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from scipy.special import expit, logit
from support import (
    EXAMPLES,
    ROOT,
    codes,
    command,
    differences,
    results_in,
    simulated,
    text_of,
    write_job,
)

from logitreport import InputError, analyze, check, load_model, monitor

FROM_R = json.loads((ROOT / "tests" / "reference" / "given.json").read_bytes())
PIMA = {"intercept": -15, "coefficients": {"glu": 0.032, "log(bmi)": 2.7, "ped": 1.8, "age": 0.05}}
TRUE = {"intercept": -0.5, "coefficients": {"a": 0.9, "b": -0.5, "g[south]": 0, "g[west]": 0.7}}
SCORES = EXAMPLES / "data" / "pima-scores.csv"
OLD = ROOT / "tests" / "jobs" / "format-1"


def pima():
    frame = pd.read_csv(EXAMPLES / "data" / "pima.csv")
    i = frame.index
    return frame.assign(fold=i % 5, w=1 + i % 4, stratum=i % 3, unit=i // 12)


def true_log_odds(frame):
    return -0.5 + 0.9 * frame.a - 0.5 * frame.b + 0.7 * (frame.g == "west")


def validated(frame, given=TRUE, **keys):
    return analyze({"outcome": "y", "given": given, **keys}, frame)


def found(analysis):
    return {code for code, _ in codes(analysis)}


def test_updates_agree_with_r_fold_by_fold():
    analysis = validated(pima(), PIMA, outcome="type", validation={"fold_column": "fold"})
    assert differences(FROM_R["updating"], analysis.to_dict()["updating"]) == []
    assert analysis.results.updating.best == "intercept"


def test_a_surveys_intervals_agree_with_r():
    design = {
        "weights": {"column": "w", "kind": "sampling"},
        "strata": "stratum",
        "cluster": "unit",
    }
    results = validated(pima(), PIMA, outcome="type", **design).to_dict()
    assert differences(FROM_R["survey"], results["evaluation"]["external"]) == []


def test_a_population_rate_agrees_with_r():
    analysis = validated(pima(), PIMA, outcome={"column": "type", "population_rate": 0.1})
    assert differences(FROM_R["population"], analysis.to_dict()) == []
    assert "where 10.0% is observed" in text_of(analysis, ".summary")


def test_frequency_weights_are_repeated_rows():
    frame, weights = pima(), {"column": "w", "kind": "frequency"}
    weighted = validated(frame, PIMA, outcome="type", weights=weights).to_dict()
    repeated = validated(frame.loc[frame.index.repeat(frame.w)], PIMA, outcome="type").to_dict()
    for key in ("evaluation", "risk_groups", "calibration"):
        assert differences(repeated[key], weighted[key]) == []


def test_page_one_leads_with_the_gap_and_the_report_has_no_odds_ratio():
    analysis = analyze(EXAMPLES / "validation.yaml")
    assert "predicts 60.3% where 32.8% is observed" in text_of(analysis, ".answer")
    assert "Correcting the intercept would help" in text_of(analysis, ".summary")
    assert not re.search("odds ratio|held-out|training", text_of(analysis), re.IGNORECASE)
    assert {"table_one", "risk_groups", "subgroups", "updating", "tripod"} <= analysis.tables.keys()


@pytest.mark.parametrize(
    ("rows", "distort", "verdict", "best"),
    [
        (8000, lambda x: x, "close", None),
        (120, lambda x: x, "unproven", None),
        (4000, lambda x: x + 1, "off", "intercept"),
        (4000, lambda x: 2 * x, "off", "recalibrated"),
    ],
)
def test_the_verdict_follows_the_numbers(rows, distort, verdict, best):
    frame = simulated(1, rows)
    analysis = validated(frame.assign(p=expit(distort(true_log_odds(frame)))), {"score": "p"})
    assert (analysis.results.calibration.verdict, analysis.results.updating.best) == (verdict, best)
    assert ("are close to" in text_of(analysis, ".summary")) == (verdict == "close")
    assert ("few_events" in found(analysis)) == (rows < 200)


def test_a_wrong_coefficient_calls_for_a_refit():
    given = TRUE | {"coefficients": TRUE["coefficients"] | {"b": 0.5}}
    assert validated(simulated(0, 2000), given).results.updating.best == "refitted"


def test_a_bend_that_the_slope_hides_is_no_all_clear():
    rng = np.random.default_rng(0)
    x = rng.normal(size=20_000)
    frame = pd.DataFrame(
        {"p": expit(x), "y": rng.random(len(x)) < expit(x + 0.45 * (x * x - 0.75))}
    )
    assert "uneven_calibration" in found(validated(frame, {"score": "p"}))


def test_errors_that_cancel_between_subgroups_are_reported():
    frame = simulated(0, 4000)
    off = 0.5 * (frame.g == "north") - 0.5 * (frame.g == "south")
    frame["p"] = expit(true_log_odds(frame) + off)
    assert ("subgroup_calibration", "g") in codes(validated(frame, {"score": "p"}, subgroups="g"))


def test_every_kind_of_name_is_read_and_saved_as_given(tmp_path):
    frame = simulated(0).assign(c=lambda f: f.b.abs() + 0.1, k=lambda f: f.index % 3 + 1)
    coefficients = {
        "a": 0.9, "a^2": 0.1, "log(c)": -0.2, "G[North]": 0.3, "g[south]": -0.4, "k[1]": 0.2,
        "k[3]": 0.5, "g[north]:a": 0.25, "a:g[south]": -0.15,
    }  # fmt: skip
    validated(frame, {"intercept": -0.5, "coefficients": coefficients}).save(tmp_path, [])
    a, north, south = frame.a, frame.g == "north", frame.g == "south"
    by_hand = -0.5 + 0.9 * a + 0.1 * a * a - 0.2 * np.log(frame.c) + north * (0.3 + 0.25 * a)
    by_hand += south * (-0.4 - 0.15 * a) + 0.2 * (frame.k == 1) + 0.5 * (frame.k == 3)
    assert np.allclose(load_model(tmp_path).predict(frame).probability, expit(by_hand))
    assert results_in(tmp_path)["calibration"]["predicted"] == pytest.approx(expit(by_hand).mean())


def test_bins_take_their_cuts_from_predictors():
    frame, given = simulated(0), {"intercept": -1, "coefficients": {"bins(a)[≥0]": 1.5}}
    analysis = validated(frame, given, predictors=[{"bins": "a", "cuts": [0]}])
    assert np.allclose(analysis.model.predict(frame).probability, expit(-1 + 1.5 * (frame.a >= 0)))


def test_a_filter_may_leave_out_the_reference_level():
    frame = simulated(0)
    analysis = validated(frame, data={"where": {"g": "west"}})
    west = expit(true_log_odds(frame))[frame.g == "west"]
    assert analysis.results.calibration.predicted == pytest.approx(west.mean())
    assert np.allclose(analysis.model.predict(frame).probability, expit(true_log_odds(frame)))


@pytest.mark.parametrize(
    ("coefficients", "keys", "message"),
    [
        ({"aa": 1}, {}, "no column 'aa'"),
        ({"a": 1}, {"predictors": ["a", "b"]}, "no coefficient is given for 'b'"),
        ({"a": 1, "b": 1}, {"predictors": ["a"]}, "'b' is no column of the model"),
        ({"a:b": 1, "a": 1}, {}, "no coefficient is given for 'b'"),
        ({"a:b": 1, "b:a": 1, "a": 1, "b": 1}, {}, "given twice"),
        ({"g[west]": 1}, {}, r"'g\[north\]', 'g\[south\]' have no coefficient"),
        ({"g": 1}, {}, r"'g\[west\]' have no coefficient"),
        ({"g[wset]": 1, "g[south]": 1}, {}, "no level 'wset'. Did you mean 'west'"),
        ({"g[west]": 1, "g[south]": 1, "g[north]": 0}, {}, "none is the reference"),
        ({"spline(a)[1]": 1}, {}, "knots"),
        ({"bins(a)[≥0]": 1}, {}, "needs its cuts"),
        ({"a:a": 1}, {}, "different columns"),
        ({"a": 1}, {"by": "a"}, "under subgroups"),
    ],
)
def test_a_faulty_equation_is_refused_by_name(coefficients, keys, message):
    spec = {"outcome": "y", "given": {"intercept": 0, "coefficients": coefficients}, **keys}
    with pytest.raises(InputError, match=message):
        check(spec, simulated(0))


@pytest.mark.parametrize(
    ("keys", "name"),
    [
        ({"selection": {"use": "lasso"}}, "selection"),
        ({"exposure": "a"}, "exposure"),
        ({"matched": "g"}, "matched"),
        ({"offset": "a"}, "offset"),
        ({"outcome": {"column": "g", "kind": "nominal"}}, "outcome.kind"),
        ({"rebalancing": {"methods": ["smote"]}}, "rebalancing"),
        ({"compare": {"small": ["a"]}}, "compare"),
        ({"missing": "multiple"}, "missing: multiple"),
        ({"validation": {"test": 0.3}}, "validation.test"),
        ({"model": {"estimator": "firth"}}, "model.estimator"),
        ({"output": {"sections": ["diagnostics"]}}, "diagnostics"),
    ],
)
def test_a_key_that_would_be_ignored_is_refused(keys, name):
    with pytest.raises(InputError, match=f"(combined with|has no) '?{name}"):
        validated(simulated(0), **keys)


def test_a_score_that_only_ranks_has_no_calibration_and_no_model(tmp_path):
    spec = {"outcome": "type", "given": {"score": "points", "higher": "safer"}}
    analysis = analyze(spec, SCORES)
    assert "model.json" not in [path.name for path in analysis.save(tmp_path, ["html", "xlsx"])]
    assert results_in(tmp_path)["evaluation"]["external"]["brier"]["value"] is None
    assert "no model is saved" in text_of(analysis, ".summary")
    with pytest.raises(InputError, match="threshold: it needs probabilities"):
        analyze(spec | {"threshold": "youden"}, SCORES)
    with pytest.raises(InputError, match="higher: safer"):
        analyze(spec | {"given": {"score": "points"}}, SCORES)


@pytest.mark.parametrize("higher", ["riskier", "safer"])
def test_a_probabilitys_model_gives_it_back_and_can_be_monitored(higher, tmp_path):
    frame = pd.read_csv(SCORES)
    table = frame.assign(risk=1 - frame.risk) if higher == "safer" else frame
    analysis = validated(table, {"score": "risk", "higher": higher}, outcome="type")
    analysis.save(tmp_path, [])
    assert np.allclose(load_model(tmp_path).predict(table).probability, frame.risk)
    monitored = monitor(tmp_path, table)
    assert monitored.results.alarms == []
    assert "Monitoring" in monitored.to_html()


def test_risks_of_exactly_zero_do_not_flatten_the_slope():
    frame = pd.read_csv(SCORES)
    frame.loc[frame.index[frame.type == "Yes"][0], "risk"] = 0
    analysis = validated(frame, {"score": "risk"}, outcome="type")
    assert "certain_risks" in found(analysis)
    assert analysis.results.metrics["calibration_slope"].value > 0.9


def test_a_code_among_scores_is_refused_unless_there_is_no_spec(tmp_path):
    frame = pd.read_csv(SCORES)
    frame.loc[:4, "risk"] = 999
    with pytest.raises(InputError, match="999"):
        validated(frame, {"score": "risk"}, outcome="type")
    frame.to_csv(table := tmp_path / "table.csv", index=False)
    options = "--outcome", "type", "--score", "risk", "--out"
    done = command("run", table, *options, tmp_path / "out", "--format", "html")
    assert done.returncode == 0, done.stderr
    results = results_in(tmp_path / "out")
    assert (results["data"]["rows_missing"], results["findings"][0]["code"]) == (5, "suspect_code")
    assert command("init", table, *options, tmp_path / "spec.yaml").returncode == 0
    assert analyze(tmp_path / "spec.yaml").to_dict()["evaluation"] == results["evaluation"]


@pytest.mark.parametrize("missing", ["drop", "impute", "multiple"])
def test_a_saved_model_is_unchanged_and_its_unscored_rows_are_counted(missing, tmp_path):
    old, new = simulated(0), simulated(1, 600).assign(site=lambda f: f.index % 10)
    old.loc[:30, "b"] = np.nan
    spec = {"outcome": "y", "predictors": [{"spline": "a"}, "b", "g"], "missing": missing}
    analyze(spec | {"threshold": 0.3}, old).save(tmp_path / "old", [])
    new.loc[1:3, "g"], new.loc[4:5, "a"], new.loc[6:9, "b"], new.loc[11, "y"] = (
        "east",
        1e6,
        None,
        None,
    )
    spec = {"given": {"model": str(tmp_path / "old")}, "data": {"where": {"site": {"min": 1}}}}
    analysis = analyze(spec, new)
    analysis.save(tmp_path / "new", ["html"])
    before, after = (load_model(tmp_path / name).predict(new) for name in ("old", "new"))
    assert before.equals(after)
    account, used = analysis.results.data.account, before[(new.site > 0) & new.y.notna()]
    lost = account.rows_filtered, account.rows_missing, account.rows_unscored
    assert lost == (60, 5 if missing == "drop" else 1, 5)
    assert account.rows_used == 600 - sum(lost) == used.probability.count()
    assert analysis.results.calibration.predicted == pytest.approx(used.probability.mean())
    assert load_model(tmp_path / "new").held_out_sample == "external"
    assert str(tmp_path) not in json.dumps(analysis.to_dict())
    with pytest.raises(InputError, match="holds the given model"):
        analysis.save(tmp_path / "old", [])
    with pytest.raises(InputError, match="the model predicts y = 1"):
        analyze(spec | {"outcome": {"column": "y", "event": 0}}, new)


def test_a_model_in_format_1_is_validated(tmp_path):
    frame = pd.read_csv(EXAMPLES / "data" / "mroz.csv")
    analysis = analyze({"given": {"model": str(OLD / "model.json")}}, frame)
    analysis.save(tmp_path, [])
    risks = load_model(OLD).predict(frame).probability
    assert analysis.results.calibration.predicted == pytest.approx(risks.mean())
    assert np.allclose(load_model(tmp_path).predict(frame).probability, risks, equal_nan=True)


def test_segments_checks_and_every_format_in_korean(tmp_path, pango):
    frame = simulated(0, 900).assign(site=lambda f: np.where(f.g == "west", "가", "나"))
    frame.loc[frame.site == "가", "a"] += 2
    keys = {"by": "site", "language": "ko", "checks": {"forbid": "miscalibration"}}
    output = {"formats": ["html", "pdf", "docx", "xlsx"]}
    spec = write_job(tmp_path, frame, given=TRUE, threshold="youden", output=output, **keys)
    done = command("run", spec)
    assert done.returncode == 3, done.stderr
    assert (tmp_path / "out" / "가" / "model-rejected.json").exists()
    assert load_model(tmp_path / "out" / "나").segment.value == "나"
    assert results_in(tmp_path / "out")["segments"]["가"]["observed_expected"]["value"] < 0.8
    page = BeautifulSoup((tmp_path / "out" / "가" / "report.html").read_bytes(), "lxml")
    page.pre.decompose()
    assert re.findall(r"\b[A-Za-z]{2,} [a-z]{2,}\b", page.body.get_text(" ")) == []


def with_published_risks():
    frame = pima()
    lp = -15 + 0.032 * frame.glu + 2.7 * np.log(frame.bmi) + 1.8 * frame.ped + 0.05 * frame.age
    return frame.assign(risk=expit(lp))


def test_a_rivals_miscalibration_shows_in_the_comparison():
    spec = {"outcome": "type", "predictors": ["glu"], "compare": {"old": {"score": "risk"}}}
    analysis = analyze(spec, with_published_risks())
    assert "“old” are off: it predicts 60.3% where 32.8% is observed" in text_of(analysis)
    row = analysis.tables["comparison"].iloc[-1]
    shift = FROM_R["updating"]["intercept"]["intercept"]
    assert row.filter(like="Intercept").item() == pytest.approx(shift, abs=1e-4)


def test_an_offset_alone_says_how_far_its_intercept_moved():
    frame = with_published_risks().assign(lp=lambda f: logit(f.risk))
    analysis = analyze({"outcome": "type", "predictors": [], "offset": "lp"}, frame)
    summary = text_of(analysis, ".summary")
    assert "predicts 60.3% where 32.8% is observed. The fit moved its log-odds by −1.73" in summary
    assert "No diagnostic check failed" not in summary
    assert any("given:" in advice for advice in analysis.advice)
