from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import mroz, simulated, text_of

from logitreport import analyze, monitor
from logitreport.stats.metrics.rates import rate_limits

TRAINING = simulated(0, 4000, intercept=-2)
SPECS = {"ordinary": {}, "card": {"scorecard": {"points": 600}}}


@pytest.fixture(scope="module")
def models():
    return {name: analyze({"outcome": "y"} | own, TRAINING).model for name, own in SPECS.items()}


def month(seed, rows=1500):
    return simulated(seed, rows, intercept=-2)


def whole_file(model, frame):
    return monitor(model, frame).results.periods["all"]


@pytest.mark.parametrize(("n", "rate", "m"), [(100, 0.02, 400), (3000, 0.4, 50), (7, 0.0, 0)])
def test_limits_are_beta_binomial_quantiles(n, rate, m):
    counts = stats.betabinom.ppf([0.001, 0.999], n, m * rate + 0.5, m * (1 - rate) + 0.5)
    assert rate_limits(n, rate, m, 0.002) == pytest.approx(counts / n)


def test_each_grade_has_the_exact_binomial_test(models):
    frame = month(1)
    groups = models["card"].predict(frame).groupby("grade")
    for own, (grade, rows) in zip(whole_file(models["card"], frame).grades, groups, strict=True):
        counts = int(rows.y.sum()), len(rows), rows.probability.mean()
        assert (own.grade, own.events, own.n, own.expected) == pytest.approx((grade, *counts))
        tails = (stats.binomtest(*counts, alternative=side).pvalue for side in ("less", "greater"))
        assert own.p == pytest.approx(min(2 * min(tails), 1))
        assert (own.low, own.high) == pytest.approx(stats.binomtest(*counts).proportion_ci())


def test_the_bins_effects_add_up_to_the_change_in_the_mean_score(models):
    frame = month(1).eval("a = a + 0.4")
    period = whole_file(models["card"], frame)
    before, now = (models["card"].predict(own).score.mean() for own in (TRAINING, frame))
    assert (period.mean_score.in_training, period.mean_score.value) == pytest.approx((before, now))
    assert now < period.mean_score.lower_limit
    assert sum(own.effect for own in period.shifts.values()) == pytest.approx(now - before)
    for own in period.shifts.values():
        assert sum(each.effect for each in own.bins) == pytest.approx(own.effect)


def test_without_a_card_the_effects_are_in_log_odds(models):
    frame, model = month(1).eval("a = a + 0.4"), models["ordinary"]
    shifts = whole_file(model, frame).shifts
    moved = frame.a.mean() - TRAINING.a.mean()
    assert shifts["a"].effect == pytest.approx(model.coefficients["a"] * moved)
    west = shifts["g"].bins[-1]
    assert (west.members, west.share) == (["west"], pytest.approx((frame.g == "west").mean()))


@pytest.mark.parametrize(("kind", "name"), [("card", "Grade 1"), ("ordinary", "Risk group 1")])
def test_the_safest_rows_going_bad_is_an_alarm(kind, name, models):
    frame = pd.concat([month(k).assign(month=202600 + k) for k in (1, 2, 3)], ignore_index=True)
    assert not monitor(models[kind], frame, "month").results.alarms
    risk = models[kind].predict(frame).probability
    frame.loc[frame.index[(risk < risk.quantile(0.08)) & (frame.month == 202602)][::4], "y"] = 1
    report = monitor(models[kind], frame, "month")
    found = [f.figures for f in report.results.findings if f.code == "unexpected_rate"]
    assert [(own["period"], own["grade"]) for own in found] == [("202602", 1)]
    assert f"{name}: the observed rate is" in text_of(report)
    assert f"Alarm in 202602: the event rate of {name.lower()} is" in repr(report)
    assert set(report.tables["grade_rates"].iloc[:, 0]) == {"202602", "202603", "202601 – 202603"}


def test_a_misfit_that_the_model_was_built_with_is_no_alarm():
    def bent(seed):
        frame = month(seed, 30_000)
        return frame.assign(y=frame.y.mask((frame.a < -1.5) & (frame.index % 5 == 0), 1))

    period = whole_file(analyze({"outcome": "y"}, bent(0)).model, bent(1))
    assert period.grades[0].p < 1e-20
    assert not any(own.alarm for own in period.grades)


def test_counted_rows_give_what_their_copies_give():
    spec = {"outcome": "y", "weights": {"column": "w", "kind": "frequency"}}
    model = analyze(spec, TRAINING.assign(w=1)).model
    frame = month(1).assign(w=lambda f: f.index % 3 + 1)
    copies = frame.loc[frame.index.repeat(frame.w)].assign(w=1)
    for own, other in zip(*(whole_file(model, f).grades for f in (frame, copies)), strict=True):
        assert vars(own) == pytest.approx(vars(other))


def test_rows_of_one_cluster_count_for_less(models):
    model, frame = models["ordinary"], month(1, 300).assign(site=range(300))
    clustered = replace(model, settings=model.settings | {"cluster": "site"})
    repeated = whole_file(clustered, pd.concat([frame] * 10)).all_grades
    assert repeated.p == pytest.approx(whole_file(model, frame).all_grades.p, abs=0.01)


def test_a_few_missing_outcomes_are_left_out_and_counted(models):
    frame = month(1).assign(y=lambda f: f.y.mask(f.index < 12))
    report = monitor(models["card"], frame)
    period = report.results.periods["all"]
    assert (period.outcomes_missing, period.performance.n, period.all_grades.n) == (12, 1488, 1488)
    assert "for lack of an outcome: 12." in text_of(report)


def test_a_model_of_format_1_gets_shares_and_rates_but_no_effects():
    report = monitor(Path(__file__).parent / "format-1", mroz())
    period = report.results.periods["all"]
    assert not any(own.alarm for own in period.grades)
    assert sum(own.n for own in period.grades) == period.rows_scored
    assert all(np.isnan(own.effect) for own in period.shifts.values())
    assert "Effect on the mean" not in text_of(report)


def test_a_small_lasting_gap_shows_in_the_periods_together(models):
    year = pd.concat(
        simulated(seed, 250, intercept=-1.55).assign(month=f"2024-{seed:02}")
        for seed in range(1, 13)
    )
    report = monitor(models["card"], year, "month")
    found = report.results
    scored = models["card"].predict(year).dropna(subset="probability")
    assert found.together[-1].expected == pytest.approx(scored.probability.mean())
    assert "2024-01 – 2024-12" in {own.figures.get("period") for own in found.findings}
    assert f"Over those periods, {scored.y.mean():.1%} had the event" in text_of(report)
