"""Stratified surveys: what is recognised, refused and said. `reference/` has their numbers."""

import pandas as pd
import pytest
from support import TABLES, codes, command, differences, results_in, text_of

from logitreport import InputError, analyze

WEIGHTS = {"column": "WTMEC2YR", "kind": "sampling"}
DESIGN = {"outcome": "HI_CHOL", "weights": WEIGHTS, "strata": "SDMVSTRA", "cluster": "SDMVPSU"}


@pytest.fixture(scope="module")
def nhanes():
    return pd.read_csv(TABLES / "nhanes.csv")


def test_the_methods_state_the_design(nhanes):
    text = text_of(analyze(DESIGN, nhanes))
    assert "31 sampling units (SDMVPSU) in 15 strata (SDMVSTRA)" in text
    assert "16 degrees of freedom" in text
    assert "Counts are unweighted" in text


def test_a_run_without_a_spec_finds_the_design(nhanes, tmp_path):
    arguments = "--outcome", "HI_CHOL", "--format", "html", "--out", tmp_path
    assert command("run", TABLES / "nhanes.csv", *arguments).returncode == 0
    wanted = analyze(DESIGN, nhanes).to_dict()["model"]
    assert differences(wanted, results_in(tmp_path)["model"]) == []


def test_weights_without_the_tables_strata_are_no_all_clear(nhanes):
    analysis = analyze({"outcome": "HI_CHOL", "weights": WEIGHTS, "predictors": "race"}, nhanes)
    assert ("survey_design", None) in codes(analysis)


def test_a_segment_is_a_subpopulation_of_the_whole_design(nhanes):
    keys = DESIGN | {"predictors": "RIAGENDR"}
    nhanes = nhanes[(nhanes.race != "other") | (nhanes.agecat == "60+")]  # absent from some units
    segment = analyze(keys | {"by": "race"}, nhanes).analyses["other"].results.model
    domain = analyze(keys | {"data": {"where": {"race": "other"}}}, nhanes).results.model
    cut = analyze(keys, nhanes[nhanes.race == "other"]).results.model
    errors = [own.coefficients["RIAGENDR[male]"].se for own in (segment, domain, cut)]
    assert errors[0] == pytest.approx(errors[1])
    assert errors[0] != pytest.approx(errors[2])


def test_units_may_be_numbered_within_strata_or_across_them(nhanes):
    renumbered = nhanes.assign(SDMVPSU=nhanes.SDMVSTRA * 10 + nhanes.SDMVPSU)
    models = (analyze(DESIGN, own).to_dict()["model"] for own in (nhanes, renumbered))
    assert differences(*models) == []


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"weights": None}, "strata goes with sampling weights"),
        ({"cluster": "SDMVSTRA"}, "has two sampling units"),
        ({"selection": {"use": "forward_aic"}}, "don't apply with sampling weights"),
        ({"outcome": {"column": "HI_CHOL", "population_rate": 0.1}}, "remove outcome.population"),
    ],
)
def test_refusals(nhanes, keys, said):
    with pytest.raises(InputError, match=said):
        analyze(DESIGN | keys, nhanes)
