"""The report on one exposure: what it refuses, what it says, and what must not change it."""

import io

import docx
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from support import EXAMPLES, codes, command, differences, results_in, simulated, text_of

from logitreport import InputError, analyze


def confounded(seed, rows=600, effect=0.8, selection=1.0):
    rng = np.random.default_rng(seed)
    age, dose = rng.normal(50, 10, rows).round(), rng.uniform(0, 10, rows).round(1)
    treated = rng.random(rows) < 1 / (1 + np.exp(-selection * (age - 50) / 10))
    chance = 1 / (1 + np.exp(1 - effect * treated - (age - 50) / 10))
    columns = {"age": age, "dose": dose, "sex": rng.choice(["f", "m"], rows)}
    y = (rng.random(rows) < chance) * 1
    return pd.DataFrame({"y": y, "x": np.where(treated, "yes", "no"), **columns})


def run(frame, exposure="x", **keys):
    return analyze({"outcome": "y", "exposure": exposure, "predictors": ["age"], **keys}, frame)


def test_the_sections_are_a_papers_and_table_1_is_the_characteristics():
    analysis = run(confounded(0), {"column": "x", "subgroups": "sex"})
    page = BeautifulSoup(analysis.to_html(), "lxml")
    headings = [heading.get_text().split(" ", 1)[1] for heading in page.select("h2")]
    assert headings == ["Summary", "Participants", "The exposure", "Diagnostics", "Appendix"]
    text = text_of(analysis)
    assert "Table 1. Characteristics by x" in text
    assert text.index("Further tables") < text.index("The covariates’ odds ratios")
    assert [word for word in ("AUC", "threshold", "Riley", "TRIPOD") if word in text] == []
    assert "STROBE" in text


def test_a_trial_has_no_baseline_tests_or_e_value():
    text = text_of(run(confounded(0, selection=0), {"column": "x", "randomised": True}))
    assert "CONSORT" in text
    assert [word for word in ("Welch", "E-value", "proof of cause") if word in text] == []


def test_keys_about_prediction_bring_their_sections_back():
    assert "Cross-validation" in text_of(run(confounded(0), threshold=0.3))


@pytest.mark.parametrize(
    ("effect", "said", "kind"), [(1.2, "are higher", "more"), (-1.2, "are lower", "fewer")]
)
def test_page_one_gives_the_direction_and_the_number_needed(effect, said, kind):
    text = text_of(run(confounded(1, effect=effect)), ".summary")
    assert said in text
    assert f"Number needed, for one event {kind}" in text
    assert "E-value" in text


def test_page_one_claims_nothing_for_an_unclear_effect():
    analysis = run(confounded(2, effect=0))
    text, contrast = text_of(analysis, ".summary"), analysis.results.exposure.contrasts["x[yes]"]
    assert "no clear association" in text
    assert "Number needed" not in text
    assert contrast.e_value.bound == 1
    assert np.isnan(contrast.number_needed.high)
    assert contrast.number_needed.opposite > 0


def test_a_u_shape_is_not_reported_as_no_association():
    frame = confounded(3, 1500)
    chance = 1 / (1 + np.exp(2 - (frame.dose - 5) ** 2 / 8))
    frame["y"] = (np.random.default_rng(0).random(1500) < chance) * 1
    analysis = run(frame, "dose")
    assert analysis.results.exposure.models["final"]["dose"].p > 0.05
    assert "fall until about 5" in text_of(analysis, ".answer").replace("4.9", "5")
    assert ("exposure_curve", "dose") in codes(analysis)
    assert "the spline fitted significantly better" in text_of(analysis)
    assert "significantly better" not in text_of(run(confounded(0), "dose"))
    assert "No diagnostic check failed" not in text_of(analysis, ".summary")


def test_a_spline_exposure_is_compared_at_its_stated_values():
    variables = {"dose": {"reference": 2, "at": [5, 8]}}
    exposure = run(
        confounded(0),
        {"column": "dose", "subgroups": "sex"},
        predictors=[{"spline": "dose"}, "age"],
        variables=variables,
    ).results.exposure
    on_curve = [point.odds_ratio for point in exposure.curve.points]
    assert [own.odds_ratio for own in exposure.models["final"].values()] == pytest.approx(on_curve)
    assert list(exposure.subgroups["sex"].levels["f"]) == ["dose=5", "dose=8"]


def test_every_model_uses_the_rows_that_all_of_them_can():
    frame = confounded(0)
    frame.loc[:49, "dose"] = np.nan
    exposure = {"column": "x", "models": {"Dose": ["dose"]}}
    whole, complete = (run(own, exposure).to_dict() for own in (frame, frame.dropna()))
    assert differences(complete["exposure"], whole["exposure"]) == []


def test_a_missing_subgroup_costs_no_row_and_takes_no_part_in_the_test():
    frame = confounded(0)
    frame.loc[:99, "sex"] = None
    exposure = {"column": "x", "subgroups": "sex"}
    whole, known = (run(own, exposure, predictors=[]).results for own in (frame, frame.dropna()))
    assert whole.model.n == 600
    p = known.exposure.subgroups["sex"].p_interaction
    assert whole.exposure.subgroups["sex"].p_interaction == pytest.approx(p, rel=1e-4)


@pytest.mark.parametrize("column", ["x", "dose"])
def test_frequency_weights_give_what_the_expanded_table_gives(column):
    frame = confounded(0, 200).assign(w=np.random.default_rng(0).integers(1, 4, 200))
    exposure = {"column": column, "subgroups": ["sex", "age"]}
    weighted = run(frame, exposure, weights={"column": "w", "kind": "frequency"}).to_dict()
    expanded = run(frame.loc[frame.index.repeat(frame.w)], exposure).to_dict()
    for key in ("exposure", "table_one"):
        assert differences(expanded[key], weighted[key], tolerance=1e-3) == []


def test_two_numbers_are_two_levels():
    frame = confounded(0)
    words = run(frame).results.exposure.contrasts["x[yes]"]
    for values in ({"no": 0, "yes": 1}, {"no": 10, "yes": 30}):
        analysis = run(frame.assign(x=frame.x.map(values)))
        assert analysis.results.table_one.by == "x"
        contrast = analysis.results.exposure.contrasts["x"]
        assert contrast.risk_ratio.value == pytest.approx(words.risk_ratio.value)
        assert analysis.tables["exposure"].OR.max() > words.odds_ratio.odds_ratio > 1


def test_selection_never_removes_the_exposure():
    analysis = run(confounded(2, effect=0), selection={"use": "backward_bic"})
    assert analysis.results.model.terms == ["x", "age"]


def test_the_median_never_stands_in_for_an_exposure():
    frame = confounded(0)
    frame.loc[:19, "dose"], frame.loc[20:49, "age"] = np.nan, np.nan
    assert run(frame, "dose", missing="impute").results.model.n == 580


def test_groups_that_hardly_overlap_are_a_limitation():
    assert ("poor_overlap", "x") in codes(run(confounded(0, selection=6)))
    assert all(("poor_overlap", "x") not in codes(run(confounded(seed))) for seed in range(5))


def test_a_subgroup_without_events_has_no_ratio():
    frame = confounded(0)
    frame.loc[frame.sex == "m", "y"] = 0
    levels = (
        run(frame, {"column": "x", "subgroups": "sex"}).results.exposure.subgroups["sex"].levels
    )
    assert np.isnan(levels["m"]["x[yes]"].odds_ratio)
    assert levels["f"]["x[yes]"].estimator == "firth"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"predictors": ["arm"]}, "'x' follows, wholly or in part, from 'arm'"),
        ({"exposure": {"column": "x", "models": {"M": ["arm"]}}}, "can't be told from theirs"),
        ({"predictors": [{"interaction": ["x", "sex"]}]}, "exposure.subgroups instead"),
        ({"validation": {"test": 0.3}}, "validation.test holds rows out"),
        ({"exposure": {"column": "x", "cuts": [1]}}, "holds levels"),
        ({"exposure": {"column": "dose", "cuts": [5, 50]}}, "no row falls in the group ≥50"),
        ({"exposure": {"column": "x", "subgroups": ["y"]}}, "'y' is the outcome"),
        ({"exposure": {"column": "x", "models": {"Crude": []}}}, "always shown"),
        ({"exposure": "y"}, "also the outcome"),
        ({"exposure": "same"}, "the same in every row"),
        ({"exposure": "dose", "variables": {"dose": {"at": [40]}}}, "40 is outside the data"),
        ({"variables": {"x": {"summary": "mean"}}}, "summary is for numbers"),
    ],
)
def test_refusals(keys, words):
    frame = confounded(0)
    frame = frame.assign(arm=frame.x.map({"no": "a", "yes": "b"}), same="s")
    with pytest.raises(InputError, match=words):
        analyze({"outcome": "y", "exposure": "x", "predictors": ["age"], **keys}, frame)


def test_a_reference_names_a_coded_level_unless_the_column_is_an_amount():
    frame = simulated(0).assign(site=np.arange(400) % 15)
    variables = {"site": {"reference": 3}, "a": {"reference": 0}, "b": {"at": [-1, 1]}}
    analysis = analyze({"outcome": "y", "variables": variables}, frame)
    rows = {name: own.rows for name, own in analysis.results.odds_ratios.items()}
    assert (rows["site"][0].kind, rows["site"][0].value) == ("level", "3")
    assert {row.against for row in rows["a"]} == {0}
    slope = analysis.results.model.coefficients["b"].estimate
    assert rows["b"][-1].adjusted.value == pytest.approx(np.exp(slope * (1 - rows["b"][0].against)))
    assert "along a curve" not in text_of(analysis, ".summary")
    assert analysis.model.predict(frame).probability.notna().all()


def test_the_flow_accounts_for_every_row():
    frame = confounded(0)
    frame.loc[:9, "y"], frame.loc[10:29, "age"] = np.nan, np.nan
    analysis = run(frame, data={"where": {"sex": "f"}})
    women = frame[frame.sex == "f"]
    used = women.dropna()
    drawn = BeautifulSoup(analysis.to_html(), "lxml").select_one("figure svg").get_text(" ")
    for size in (600, 600 - len(women), len(women) - len(used), len(used), (used.x == "no").sum()):
        assert f"n = {size})" in " ".join(drawn.split())


def test_a_wide_table_is_continued_and_keeps_its_number():
    frame = confounded(0).assign(x=np.arange(600) % 7)
    analysis = run(frame, variables={"x": {"type": "categorical"}})
    assert text_of(analysis).count("Table 1.") == 2
    assert [name for name in analysis.tables["table_one"] if name.startswith("x = ")] == [
        f"x = {level}" for level in range(7)
    ]


@pytest.mark.parametrize(("language", "first"), [("en", "Characteristic"), ("ko", "특성")])
def test_word_has_table_1_with_one_figure_to_a_cell(language, first, tmp_path):
    run(confounded(0), language=language).save(tmp_path, ["docx"])
    table = docx.Document(io.BytesIO((tmp_path / "report.docx").read_bytes())).tables[0]
    ages = confounded(0).age
    assert table.cell(1, 0).text == first
    assert table.cell(2, 1).text == f"{ages.mean():.1f} ({ages.std():.1f})"


def test_without_a_spec_every_row_is_used_and_nothing_is_selected(tmp_path):
    table, options = EXAMPLES / "data" / "mroz.csv", ["--outcome", "lfp", "--exposure", "wc"]
    done = command("run", table, *options, "--format", "html", "--out", tmp_path)
    assert "Odds ratio of wc[yes]" in done.stdout + done.stderr
    results = results_in(tmp_path)
    assert (results["model"]["n"], results["selection"]) == (753, {})
    assert "all_columns_adjusted" in [finding["code"] for finding in results["findings"]]
    assert "exposure: {column: wc}" in command("init", table, *options).stdout
