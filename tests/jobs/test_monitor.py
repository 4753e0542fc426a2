import numpy as np
import pandas as pd
import pytest
from support import codes, command, results_in, simulated, text_of, write_job

from logitreport import analyze, monitor

CHECKS = {"auc": {"min": 0.68}, "psi": {"max": 0.25}, "unscored": {"max": 0.1}}


@pytest.fixture(scope="module")
def model():
    return analyze({"outcome": "y", "checks": CHECKS}, simulated(0, 3000)).model


def month(number, rows=900):
    return simulated(number, rows).assign(
        day=[f"2026-{number:02}-{k % 28 + 1:02}" for k in range(rows)]
    )


def test_three_months_of_a_nightly_job(tmp_path):
    assert command("run", write_job(tmp_path, simulated(0, 3000), checks=CHECKS)).returncode == 0
    months = [month(1), month(2).eval("a = a + 1"), month(3).assign(y=month(4).y)]
    failures = [[], [("psi", None), ("psi", "a")], [("auc", None)]]
    for frame, failed in zip(months, failures, strict=True):
        frame.to_csv(tmp_path / "new.csv", index=False)
        scoring = command(
            "predict", "out/model.json", "new.csv", "--out", "scores.csv", cwd=tmp_path
        )
        assert scoring.returncode == 0
        assert pd.read_csv(tmp_path / "scores.csv").probability.notna().all()
        done = command(
            "monitor",
            "out/model.json",
            "new.csv",
            "--period",
            "day",
            "--out",
            "watch",
            cwd=tmp_path,
        )
        assert done.returncode == (3 if failed else 0), done.stderr
        checks = results_in(tmp_path / "watch")["checks"]
        assert [(check["rule"], check["term"]) for check in checks if not check["passed"]] == failed
        assert ('class="alert"' in (tmp_path / "watch" / "report.html").read_text("utf-8")) == bool(
            failed
        )
    refit = command(
        "run", "spec.yaml", "--data", "new.csv", "--previous", "out", "--out", "refit", cwd=tmp_path
    )
    assert refit.returncode == 3
    assert results_in(tmp_path / "refit")["changes"]["performance"]["auc"]["outside_interval"]


def test_small_batches_without_drift_raise_no_alarm(model):
    reports = [monitor(model, simulated(seed, 50)) for seed in range(1, 61)]
    assert np.mean([r.results.periods["all"].score.psi > 0.1 for r in reports]) > 0.5
    assert sum(not report.passed or bool(report.results.findings) for report in reports) <= 2


def test_psi_uses_the_training_deciles(model):
    before, now = simulated(0, 3000).a, simulated(5, 900).a * 1.5
    edges = np.r_[-np.inf, before.quantile(np.arange(1, 10) / 10), np.inf]
    p, q = (np.histogram(values, edges)[0] / len(values) for values in (before, now))
    drift = monitor(model, simulated(5, 900).assign(a=now)).results.periods["all"].predictors["a"]
    assert drift.psi == pytest.approx((q - p) @ np.log(q / p))


def test_new_levels_and_missing_values_are_counted(model):
    frame = month(1).drop(columns="y")
    frame.loc[:179, "g"], frame.loc[180:269, "b"] = "east", np.nan
    report = monitor(model, frame)
    period = report.results.periods["all"]
    assert (period.predictors["g"].new_rate, period.predictors["b"].missing_rate) == (0.2, 0.1)
    assert period.unscored == pytest.approx(0.3)
    assert period.performance is None
    assert {("new_levels", "g"), ("unscored", None), ("drift", "g")} <= set(codes(report))
    assert report.exit_status == 3


def test_only_periods_with_complete_outcomes_are_judged(model):
    frame = pd.concat([month(1), month(2), month(3).assign(y=0)], ignore_index=True)
    frame.loc[1000:1045, "y"] = np.nan  # just over 5% of the month

    def judged(**options):
        periods = monitor(model, frame, "day", **options).results.periods
        return [name for name, period in periods.items() if period.performance]

    assert judged() == ["2026-01", "2026-03"]
    assert judged(mature_before="2026-03-01") == ["2026-01", "2026-02"]


@pytest.mark.parametrize(
    "names", [[202601, 202602, 202603], ["2025Q3", "2025Q4", "2026Q1"], [2024, 2025, 2026]]
)
def test_named_periods_are_compared_with_the_cut_off_as_dates(model, names):
    periods = monitor(
        model, month(1).assign(when=names * 300), "when", "2026-03-15"
    ).results.periods
    assert [period.outcomes_complete for period in periods.values()] == [True, True, False]


def test_a_feed_with_no_events_at_all_is_an_alarm(model):
    report = monitor(model, month(1).assign(y=0))
    assert (report.exit_status, codes(report)) == (3, [("performance_drop", None)])


def test_page_one_says_what_moved(model):
    frame = month(1).eval("a = a + 2")
    frame.loc[:99, "g"] = "east"
    page = monitor(model, frame).to_html()
    top = simulated(0, 3000).a.quantile(0.9)
    assert f"with a &gt; {top:.4g} went from 10% to {(frame.a > top).mean():.0%}" in page
    assert f"to {frame.a.mean():.2f}." in page
    assert "New levels include east" in page


def test_a_rise_in_missing_values_is_named_as_the_group_that_moved():
    def gappy(seed, share):
        return simulated(seed, 2000).assign(a=lambda f: f.a.mask(f.index < 2000 * share))

    report = monitor(
        analyze({"outcome": "y", "missing": "impute"}, gappy(0, 0.05)).model, gappy(1, 0.3)
    )
    assert "The share of rows with a missing went from 5% to 30%" in report.to_html()
    assert "Its mean went" not in report.to_html()


@pytest.mark.parametrize(("value", "code"), [(9998, "out_of_range"), (np.nan, "newly_missing")])
def test_a_few_unscorable_rows_are_an_alarm_though_psi_stays_low(value, code):
    model = analyze({"outcome": "y", "missing": "impute"}, simulated(0, 3000)).model
    frame = month(1).assign(a=lambda f: f.a.mask(f.index < 9, value))
    report = monitor(model, frame)
    assert not report.results.periods["all"].predictors["a"].alarm
    assert report.results.alarms == [code]
    assert report.results.periods["all"].unscored == pytest.approx(0.01)


def test_long_tails_without_drift_raise_no_alarm():
    def skewed(seed, rows):
        return simulated(seed, rows).eval("b = exp(2 * b)").drop(columns="g")

    alarms = []
    for seed in range(8):
        model = analyze({"outcome": "y"}, skewed(seed, 300)).model
        alarms += monitor(model, skewed(100 + seed, 3000).drop(columns="y")).results.alarms
    assert "out_of_range" not in alarms


def test_a_quiet_job_prints_an_alarm_that_has_no_rule_and_page_one_leads_with_it(tmp_path):
    analyze({"outcome": "y"}, simulated(0, 3000)).save(tmp_path, [])
    arguments = ["monitor", ".", "new.csv", "--out", "watch", "--format", "html", "--quiet"]
    month(1).to_csv(tmp_path / "new.csv", index=False)
    assert command(*arguments, cwd=tmp_path).stderr == ""
    month(1).eval("a = a + 0.45").drop(columns="y").to_csv(tmp_path / "new.csv", index=False)
    done = command(*arguments, cwd=tmp_path)
    assert (done.returncode, "Alarm: a has drifted" in done.stderr) == (0, True)
    page = (tmp_path / "watch" / "report.html").read_text("utf-8")
    assert page.index('<div class="alert">') < page.index("Drift.") < page.index("Summary</h2>")


def test_clusters_raise_the_chance_limit_only_as_far_as_their_rows_are_alike():
    def clustered(seed):
        site = np.arange(1500) % 50
        return simulated(seed, 1500).assign(
            site=site, b=np.random.default_rng(seed).normal(size=50)[site]
        )

    model = analyze({"outcome": "y", "cluster": "site"}, clustered(0)).model
    drifts = monitor(model, clustered(1).eval("a = a + 0.5")).results.periods["all"].predictors
    assert (drifts["a"].alarm, drifts["b"].alarm, drifts["b"].psi > 0.1) == (True, False, True)


def test_rows_that_cannot_be_scored_are_not_called_incomplete():
    model = analyze({"outcome": "y"}, simulated(0)).model
    page = text_of(monitor(model, simulated(1).assign(g="east")))
    assert "No row could be scored" in page
    assert "not complete" not in page
