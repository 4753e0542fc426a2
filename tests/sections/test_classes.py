"""Nominal and ordinal outcomes: what must hold, what is refused, and what is said."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from support import TABLES, codes, command, differences, results_in, simulated, text_of

from logitreport import InputError, analyze, load_model, monitor
from logitreport.document.words import Words
from logitreport.sections.evaluation.class_exhibits import class_figures

both = pytest.mark.parametrize("kind", ["nominal", "ordinal"])
NAMES = np.array(["low", "mid", "high"])


def graded(seed, rows=500, upper_slope=1.0):
    """Proportional odds hold unless `upper_slope` is changed."""
    rng = np.random.default_rng(seed)
    frame = simulated(seed, rows)
    noise = rng.logistic(size=rows) - 0.5 * frame.b
    lower = frame.a + noise > -0.7
    return frame.assign(y=lower * (1 + (upper_slope * frame.a + noise > 0.9)))


def run(kind, frame, **keys):
    return analyze({"outcome": {"column": "y", "kind": kind}, **keys}, frame)


@both
@pytest.mark.parametrize("seed", range(4))
def test_two_classes_give_the_binary_results(kind, seed):
    frame = simulated(seed, 200).assign(w=np.arange(200) % 3 + 1, site=np.arange(200) // 5)
    keys = [
        {"selection": {"use": "backward_aic", "methods": ["best_subset_bic", "lasso"]}},
        {"weights": {"column": "w", "kind": "sampling"}, "cluster": "site"},
        {"weights": {"column": "w", "kind": "frequency"}, "rebalancing": {"methods": "smote"}},
        {"model": {"estimator": "firth"}},
    ][seed] | {"predictors": ["a", {"square": "b"}, "g"]}
    binary, found = (run(own, frame, **keys).to_dict() for own in ("binary", kind))
    model, held_out = found["model"], found["evaluation"]["cross_validation"]
    intercept = binary["model"]["coefficients"].pop("(Intercept)")["estimate"]
    if kind == "nominal":
        model["coefficients"] = model["classes"]["1"]["coefficients"]
        assert model["coefficients"]["(Intercept)"]["estimate"] == pytest.approx(intercept, 1e-4)
    else:
        assert model["cutpoints"]["0|1"]["estimate"] == pytest.approx(-intercept, 1e-4)
    fields = ["estimate", "low", "high", "p", *["se"] * (seed != 3)]  # logistf has its own se
    scores = binary["evaluation"]["cross_validation"]
    wanted = {
        "model": {key: binary["model"][key] for key in ("terms", "deviance", "aic", "term_tests")},
        "selection": {
            method: {"terms": own["terms"]} for method, own in binary["selection"].items()
        },
        "diagnostics": {key: binary["diagnostics"][key] for key in ("curvature", "gvif")},
    }
    wanted["model"]["coefficients"] = {
        name: {key: own[key] for key in fields}
        for name, own in binary["model"]["coefficients"].items()
    }
    assert differences(wanted, found, tolerance=2e-3) == []
    shared = {key: scores[key] for key in ("auc", "brier", "log_loss", "accuracy", "kappa")}
    of_event = {key: scores[key] for key in ("sensitivity", "precision", "f1", "calibration_slope")}
    assert differences(shared | {"classes": {"1": of_event}}, held_out, tolerance=2e-3) == []
    effects = {
        name: {"estimate": own["estimate"]} for name, own in binary["marginal_effects"].items()
    }
    assert differences(effects, found["classes"]["1"]["marginal_effects"], tolerance=2e-3) == []


def test_the_reference_class_changes_no_probability_and_no_choice_of_terms():
    frame, keys = graded(0), {"selection": {"use": "lasso"}}
    one, other = (run("nominal", frame, variables={"y": {"reference": k}}, **keys) for k in (0, 2))
    columns = [f"probability_{k}" for k in range(3)]
    first, second = (own.model.predict(frame)[columns].to_numpy() for own in (one, other))
    assert first == pytest.approx(second, abs=1e-6)
    assert first.sum(axis=1) == pytest.approx(1)


@both
def test_marginal_effects_and_risk_differences_cancel_over_the_classes(kind):
    classes = run(kind, graded(1), exposure="g").results.classes.values()
    assert sum(own.marginal_effects["a"].estimate for own in classes) == pytest.approx(0, abs=1e-9)
    differences = [own.exposure.contrasts["g[west]"].risk_difference.value for own in classes]
    assert sum(differences) == pytest.approx(0, abs=1e-9)


def test_iris_is_separated_and_the_penalty_gives_every_ratio():
    analysis = analyze(
        {"outcome": {"column": "species", "kind": "nominal"}, "data": TABLES / "iris.csv"}
    )
    assert "told from the others perfectly" in text_of(analysis, ".summary")
    assert all(
        own.low < own.estimate < own.high for own in analysis.results.model.coefficients.values()
    )


def test_without_a_penalty_only_the_infinite_coefficients_are_blank():
    frame = graded(2)
    frame = frame[(frame.g != "west") | (frame.y != 2)]
    found = run("nominal", frame, model={"estimator": "ml"}).results.model.coefficients
    assert [name for name, own in found.items() if np.isnan(own.se)] == ["2: g[west]"]
    assert found["2: a"].low < found["2: a"].estimate < found["2: a"].high


def test_odds_that_are_not_proportional_are_named_and_others_raise_no_alarm():
    bent = run("ordinal", graded(3, 1500, upper_slope=-0.2))
    assert ("proportional_odds", None) in codes(bent)
    assert "The odds ratio of a differs between the splits" in text_of(bent, ".summary")
    sound = [run("ordinal", graded(seed)).results.diagnostics.verdicts for seed in range(12)]
    assert {own["proportional_odds"] for own in sound} == {"pass"}


def test_a_third_value_is_refused_with_an_offer_and_the_option_takes_it(tmp_path):
    graded(4).to_csv(tmp_path / "t.csv", index=False)
    arguments = (
        "run",
        tmp_path / "t.csv",
        "--outcome",
        "y",
        "--format",
        "html",
        "--out",
        tmp_path / "o",
    )
    refused = command(*arguments)
    assert (refused.returncode, "kind: nominal" in refused.stderr) == (2, True)
    assert command(*arguments, "--kind", "ordinal").returncode == 0
    assert list(results_in(tmp_path / "o")["model"]["cutpoints"]) == ["0|1", "1|2"]


def test_an_order_comes_from_the_spec_or_the_file_and_never_from_the_alphabet(tmp_path):
    frame = graded(5)
    worded = frame.assign(y=NAMES[frame.y])
    for unordered in (worded, worded.astype({"y": "category"})):
        with pytest.raises(InputError, match="needs its order"):
            run("ordinal", unordered)
    labels = {"y": dict(enumerate(NAMES.tolist()))}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    for analysis in (
        run("ordinal", worded, variables={"y": {"levels": NAMES.tolist()}}),
        run("ordinal", worded.assign(y=pd.Categorical(worded.y, NAMES, ordered=True))),
        run("ordinal", tmp_path / "t.sav"),
    ):
        assert list(analysis.results.model.cutpoints) == ["low|mid", "mid|high"]


def test_a_code_is_not_taken_for_the_highest_class(tmp_path):
    frame = graded(6)
    with pytest.raises(InputError, match="99 looks like a code"):
        run("ordinal", frame.assign(y=frame.y.mask(frame.index < 20, 99)))
    labels = {"y": {0: "low", 1: "mid", 2: "high", 3: "Refused"}}
    coded = frame.assign(y=frame.y.mask(frame.index < 20, 3))
    pyreadstat.write_sav(coded, tmp_path / "t.sav", variable_value_labels=labels)
    with pytest.raises(InputError, match="Refused"):
        run("ordinal", tmp_path / "t.sav")


@pytest.mark.parametrize(("stray", "said"), [("hihg", "class 'hihg'"), ("High", "only in case")])
def test_a_stray_class_is_refused_and_a_rare_one_named(stray, said):
    frame = graded(7)
    worded = pd.Series(NAMES[frame.y])
    with pytest.raises(InputError, match=said):
        run("nominal", frame.assign(y=worded.mask(frame.index < 1, stray)))
    rare = run("nominal", frame.assign(y=worded.mask(frame.index < 6, "other")))
    assert "Classes with fewer than 10 rows: other" in text_of(rare, ".summary")


@pytest.mark.parametrize(
    "keys", [{"threshold": 0.3}, {"offset": "b"}, {"checks": {"sensitivity": {"min": 0.5}}}]
)
def test_keys_about_one_event_are_refused_by_name(keys):
    with pytest.raises(InputError, match=next(iter(keys))):
        run("nominal", graded(0), **keys)


@both
def test_a_saved_model_predicts_is_checked_and_is_monitored(kind, tmp_path):
    analysis = run(kind, graded(8, 2000), checks={"macro_f1": {"min": 0.3}})
    analysis.save(tmp_path, [])
    model, new = load_model(tmp_path), graded(9, 2000)
    new.assign(a=new.a.mask(new.index == 0)).to_csv(tmp_path / "new.csv", index=False)
    assert (
        command("predict", tmp_path, tmp_path / "new.csv", "--out", tmp_path / "p.csv").returncode
        == 0
    )
    scores = pd.read_csv(tmp_path / "p.csv")
    chances = scores[[f"probability_{k}" for k in range(3)]].to_numpy()
    assert (scores.problem[0], np.isnan(chances[0]).all()) == ("a is missing", True)
    assert (chances[1:].argmax(axis=1) == scores.predicted[1:]).all()
    assert monitor(model, new).results.alarms == []
    assert "performance_drop" in monitor(model, new.assign(y=new.y.clip(1))).results.alarms
    assert "the predicted class" in text_of(monitor(model, new.assign(a=new.a + 1)))


@both
def test_an_earlier_run_and_segments(kind, tmp_path):
    run(kind, graded(10)).save(tmp_path, [])
    again = run(kind, graded(11), previous=str(tmp_path))
    assert again.results.alarms == []
    assert "This run against the earlier one" in text_of(again)
    turned = run(kind, graded(11), previous=str(tmp_path), variables={"y": {"levels": [2, 1, 0]}})
    assert turned.results.alarms == ["outcome_reversed"]
    assert "Event rate" not in text_of(run(kind, graded(12, 900), by="g"))


def test_the_heat_maps_shades_and_counts_are_under_the_same_labels():
    analysis = run("nominal", graded(0))
    chart = class_figures(analysis.results, Words({}, analysis.subject()))["confusion"].charts[0]
    layer, matrix = chart.layers[0], analysis.results.evaluation["cross_validation"].matrix
    assert list(layer.y) == [0, 1, 2]  # as they are painted
    for name, shades, texts in zip(chart.y.names, layer.values, layer.texts, strict=True):
        counts = np.array([*matrix[name].values()])
        assert (list(map(int, texts)), shades) == (
            list(counts),
            pytest.approx(counts / counts.sum()),
        )


def test_an_exposure_whose_odds_are_not_proportional_takes_nominal_risks():
    frame = graded(3, 1500, upper_slope=-0.2).assign(a=lambda own: (own.a > 0) * 1)
    ordinal, nominal = (run(kind, frame, exposure="a").to_dict() for kind in ("ordinal", "nominal"))
    assert ordinal["exposure"]["nominal_risks"]
    assert (
        differences(*(own["classes"]["1"]["exposure"]["risks"] for own in (nominal, ordinal))) == []
    )


def test_a_perfectly_ordered_outcome_has_tests_of_a_believable_size():
    frame = graded(4, 70).assign(y=lambda own: np.digitize(own.a, [-1, -0.3, 0.3, 1]))
    model = run("ordinal", frame).results.model
    assert (
        100 < model.term_tests["a"].statistic < model.lr_test.statistic < 1.2 * model.null_deviance
    )


def test_monitor_names_a_class_that_has_vanished():
    model, new = run("nominal", graded(8, 2000)).model, graded(9, 2000)
    found = monitor(model, new[new.y != 1]).results.findings
    assert "prevalence[1]" in [own.figures.get("metric") for own in found]
