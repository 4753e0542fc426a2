"""Identifiers are told by their values, and design columns by their names."""

import uuid

import numpy as np
import pytest
from support import codes, simulated, without_embedded_data

from logitreport import InputError, analyze
from logitreport.data.formats.source import read_job_table
from logitreport.model.preparation import prepare
from logitreport.spec.load import load_job

RNG = np.random.default_rng(0)
PEOPLE = np.arange(400) // 4
GIVEN = ["Ann", "Bo", "Maria", "Wei", "Omar", "Flo", "Gus", "John", "Ida", "Priya"]
FAMILY = ["Aho", "Birk", "Cole", "Dunn", "Egan", "Frey", "Gale", "Holt", "Ives", "Judd"]
KEYS = {
    "uuid": [str(uuid.UUID(bytes=RNG.bytes(16))) for _ in range(10)] * 10,
    "hash": [RNG.bytes(8).hex() for _ in range(20)] * 5,
    "name": [f"{given} {family}" for given in GIVEN for family in FAMILY],
    "few names": [f"{FAMILY[k].upper()}, {GIVEN[k].upper()}" for k in range(10)] * 10,
    "korean": [a + b for a in "김이박최정" for b in ("민준", "서연", "지우", "하은")] * 5,
    "serial": [f"C{10_000 + 7 * k}" for k in range(50)] * 2,
    "phone": [f"010-{1000 + k}-{9000 - k}" for k in range(25)] * 4,
    "iban": [f"DE{10 + k} 3704 0044 {5000 + 37 * k} 0130 00" for k in range(20)] * 5,
    "insurance": [f"{'AB'[k % 2]}A{599_648 + 911 * k}{'ABCD'[k % 4]}" for k in range(20)] * 5,
    "address": [f"{3 + 7 * k} {FAMILY[k % 10]} {('Street', 'Rd')[k % 2]}" for k in range(20)] * 5,
    "login": [f"{given}.{family}".lower() for given in GIVEN[7:] + GIVEN[2:4] for family in FAMILY]
    * 2,
    "five names": ["John Smith", "Maria Holt", "David Birk", "Mary Jones", "Wei Chen"] * 20,
    "few numbers": RNG.integers(10**7, 10**8, 50).tolist() * 2,
    "number": RNG.integers(40_000_000, 50_000_000, 100).tolist(),
}


def reasons(**columns):
    job = load_job({"outcome": "y"})
    frame = simulated(0).assign(**columns)
    return prepare(
        job, lambda: read_job_table(job, frame), refuse_doubts=False
    ).dataset.account.unused_columns


@pytest.mark.parametrize("kind", KEYS)
def test_repeating_identifiers_reach_no_output(kind, tmp_path):
    analysis = analyze({"outcome": "y"}, simulated(0).assign(v7=np.array(KEYS[kind])[PEOPLE]))
    assert {("left_out", "v7"), ("repeated_id", "v7")} <= set(codes(analysis))
    written = "".join(path.read_text("utf-8") for path in analysis.save(tmp_path, ["html"]))
    assert [key for key in KEYS[kind] if str(key) in without_embedded_data(written)] == []


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("v7", RNG.integers(10**7, 10**8, 400), "identifier"),
        ("v7", RNG.permutation(400) + 50_001, "identifier"),
        ("v7", 20240101 + RNG.integers(0, 28, 400), "date"),
        ("v7", RNG.lognormal(15, 0.5, 400).round(), None),
        ("v7", RNG.normal(5e6, 5e5, 400).round(), None),
        ("salary", RNG.integers(2 * 10**7, 9 * 10**7, 400), None),
        ("v7", RNG.integers(200, 900, 400) * 10_000, None),
        ("v7", [f"{family} County" for family in FAMILY] * 40, None),
        (
            "v7",
            ["강남구", "서초구", "송파구", "강동구", "노원구", "성북구", "은평구", "구로구"] * 50,
            None,
        ),
        ("v7", [f"{k}0000-{k}9999" for k in range(1, 9)] * 50, None),
        ("WTMEC2YR", RNG.lognormal(10, 1, 400), "survey_design"),
        ("kstrata", RNG.integers(100, 120, 400), "survey_design"),
        ("SDMVPSU", RNG.integers(1, 3, 400), "survey_design"),
        ("weight", RNG.normal(70, 10, 400), None),
        ("followup_months", RNG.exponential(30, 400), "follow_up"),
        ("추적기간", RNG.exponential(30, 400), "follow_up"),
        ("time", RNG.exponential(30, 400), None),
        ("time_to_default", RNG.exponential(30, 400), "follow_up"),
        ("time_to_first_event", RNG.exponential(30, 400), "follow_up"),
        ("observation_time", RNG.exponential(30, 400), "follow_up"),
        ("생존일수", RNG.exponential(30, 400), "follow_up"),
        ("prior_event_days", RNG.exponential(30, 400), None),
        ("anweight", RNG.lognormal(0, 1, 400), "survey_design"),
        ("weight", RNG.lognormal(8.5, 0.7, 400), "survey_design"),
        ("weight", RNG.normal(3300, 500, 400).round(), None),
        ("sample_weight_g", RNG.normal(5, 1, 400), None),
        ("v7", RNG.integers(10**4, 10**5, 100)[PEOPLE], "identifier"),
        ("층", RNG.integers(1, 20, 400), None),
        ("v7", np.tile(RNG.normal(260_000, 45_000, 100).round(), 4), None),
    ],
)
def test_only_what_is_no_measurement_is_left_out(name, values, reason):
    assert reasons(**{name: values}).get(name) == reason


def test_the_other_columns_settle_what_a_bare_weight_or_time_is():
    found = reasons(
        psu=PEOPLE % 9,
        wt=RNG.lognormal(8, 1, 400),
        weight=RNG.normal(70, 10, 400),
        time=RNG.exponential(30, 400),
        censored=PEOPLE % 2,
    )
    assert found == {"psu": "survey_design", "wt": "survey_design", "time": "follow_up"}


def test_a_duration_beside_marital_status_is_a_predictor():
    assert reasons(duration=RNG.exponential(30, 400), marital_status=PEOPLE % 2) == {}


def test_segments_hide_what_the_whole_table_shows_to_be_names():
    frame = simulated(0).assign(
        v7=np.array(KEYS["name"])[PEOPLE // 5 * 37 % 100], part=PEOPLE // 25
    )
    segments = analyze({"outcome": "y", "by": "part"}, frame, workers=1)
    assert [("left_out", "v7") in codes(own) for own in segments.analyses.values()] == [True] * 4


def test_page_one_says_why_and_a_listed_column_comes_back():
    frame = simulated(0).assign(futime=RNG.exponential(30, 400))
    assert "futime (a follow-up time" in analyze({"outcome": "y"}, frame).to_html()
    assert analyze({"outcome": "y", "predictors": "futime"}, frame).results.model.terms == [
        "futime"
    ]


@pytest.mark.parametrize(
    ("name", "flagged"),
    [
        ("job", True),
        ("job_code", True),
        ("years_in_job", False),
        ("YearsCodedJob", False),
        ("site_visits", False),
    ],
)
def test_a_count_is_not_taken_for_categories(name, flagged):
    analysis = analyze({"outcome": "y"}, simulated(0).assign(**{name: PEOPLE % 12}))
    assert (("coded_category", name) in codes(analysis)) == flagged


def test_a_table_of_counts_is_not_fitted_as_one_case_a_row():
    counts = simulated(0).assign(h=PEOPLE % 2 == 0).value_counts(["y", "g", "h"])
    with pytest.raises(InputError, match=r"weights: \{column: count, kind: frequency\}"):
        analyze({"outcome": "y"}, counts.reset_index())
