import numpy as np
from support import command, results_in, simulated, write_job

from logitreport import analyze, monitor
from logitreport.jobs.segments import folder_names


def test_one_failing_segment_stops_no_other(tmp_path):
    frame = simulated(0, 900).assign(region=np.repeat(["../up", "서울", "none"], 300))
    frame.loc[frame.region == "none", "y"] = 0
    done = command("run", write_job(tmp_path, frame, by="region"))
    assert (done.returncode, "Segment 'none'" in done.stderr) == (2, True)
    segments = results_in(tmp_path / "out")["segments"]
    assert [segment["status"] for segment in segments.values()] == ["ok", "failed", "ok"]
    alone = analyze({"outcome": "y"}, frame[frame.region == "서울"]).to_dict()
    assert results_in(tmp_path / "out" / "서울")["model"]["aic"] == alone["model"]["aic"]
    assert all((tmp_path / "out" / s["link"]).is_file() for s in segments.values() if s["link"])
    assert "1 of 3 segments need attention" in (tmp_path / "out" / "index.html").read_text("utf-8")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "spec.yaml", "table.csv"]


def test_a_failed_check_in_a_segment_shows_in_the_exit_status():
    spec = {"outcome": "y", "by": "g", "checks": {"rows": {"min": 135}}}
    segments = analyze(spec, simulated(0))
    assert {s.status for s in segments.results.segments.values()} == {"ok", "check_failed"}
    assert segments.exit_status == 3


def test_folder_names_are_safe_and_distinct():
    values = ["a/b", "a-b", "a b", "East", "east", "..", "CON", "index.html", "x" * 300, "x" * 301]
    names = list(folder_names(values).values())
    assert len({name.casefold() for name in names}) == len(values)
    assert not any(set(name) & set("./\\ ") or len(name) > 50 or name == "CON" for name in names)


def test_a_segments_model_scores_only_its_own_rows():
    frame = simulated(0)
    model = analyze({"outcome": "y", "by": "g"}, frame).analyses["west"].model
    assert model.predict(frame).probability.notna().equals(frame.g == "west")
    assert monitor(model, frame).results.data.rows_scored == (frame.g == "west").sum()


def test_the_index_says_what_step_an_odds_ratio_is_for():
    variables = {"a": {"label": "Age", "unit": "years", "per": 10}}
    segments = analyze({"outcome": "y", "by": "g", "variables": variables}, simulated(0))
    assert "Age, per 10\N{NO-BREAK SPACE}years" in segments.to_html()
    assert segments.to_dict()["per"]["a"] == 10
