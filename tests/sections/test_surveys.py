"""Stratified surveys: what is recognised, refused and said. `reference/` has their numbers."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from support import TABLES, codes, command, differences, results_in, simulated, text_of

from logitreport import InputError, analyze
from logitreport.data.formats.source import read_job_table
from logitreport.jobs.analysis import checked_study
from logitreport.sections.effects.result import SCENARIOS
from logitreport.spec.load import load_job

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


def test_a_trials_stratum_is_a_covariate():
    analysis = analyze({"outcome": "y"}, simulated(0).rename(columns={"g": "stratum"}))
    assert ("stratum" in analysis.results.model.terms, codes(analysis)) == (True, [])


def test_units_without_their_strata_are_refused_for_that(nhanes):
    with pytest.raises(InputError, match="set strata"):
        analyze(DESIGN | {"strata": None}, nhanes[nhanes.SDMVPSU < 3])


def test_a_population_rates_risks_have_the_spread_of_case_control_samples():
    everyone, found = simulated(0, 60_000, intercept=-4), []
    spec = {"outcome": {"column": "y", "population_rate": everyone.y.mean()}, "predictors": "a"}
    for seed in range(40):
        drawn = everyone.groupby("y").sample(150, random_state=seed)
        job = load_job(spec | {"scenarios": [{"a": 0.4}]})
        (own,) = SCENARIOS.of(checked_study(job, partial(read_job_table, job, drawn)))
        found.append((np.log(own.probability), np.log(own.high / own.low) / 3.92))
    estimates, errors = np.array(found).T
    assert errors.mean() == pytest.approx(estimates.std(), rel=0.35)
    with pytest.raises(InputError, match="every segment the one population_rate"):
        analyze(spec | {"by": "g"}, drawn)
