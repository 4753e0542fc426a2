"""What a first spec chooses for a table's shape, and what the report then says."""

import numpy as np
import pandas as pd
import pytest
from support import command, results_in, text_of

from logitreport import analyze
from logitreport.model import fitting
from logitreport.spec.load import load_job


def numbers(rows, columns, intercept=0.0):
    rng = np.random.default_rng(rows)
    frame = pd.DataFrame(rng.normal(size=(rows, columns)).round(3)).add_prefix("x")
    return frame.assign(y=(rng.logistic(size=rows) < intercept + 2 * frame.iloc[:, -1]) * 1)


def first_spec(folder, frame, *options):
    frame.to_csv(folder / "table.csv", index=False)
    done = command("init", "table.csv", "--outcome", "y", "--out", "a.yaml", *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    return load_job(folder / "a.yaml").spec


@pytest.mark.parametrize(
    ("rows", "columns", "options", "estimator", "use", "intervals"),
    [
        (300, 8, [], "auto", "full", "profile"),
        (60, 40, [], "auto", "lasso", "profile"),
        (60, 80, [], "smooth", "full", "profile"),
        (60, 80, ["--exposure", "x0"], "auto", "lasso", "profile"),
        (700, 250, [], "smooth", "full", "profile"),
        (3000, 150, [], "auto", "full", "auto"),
    ],
)
def test_the_methods_suit_the_shape(rows, columns, options, estimator, use, intervals, tmp_path):
    spec = first_spec(tmp_path, numbers(rows, columns), *options)
    chosen = spec.model.estimator, spec.selection.use, spec.model.intervals
    assert chosen == (estimator, use, intervals)


def test_codes_are_settled_in_the_columns_that_only_the_smooth_model_keeps(tmp_path):
    frame = numbers(120, 130)
    frame["visits"] = [*[np.nan] * 60, *[999] * 12, *np.arange(48) % 20]
    frame.to_csv(tmp_path / "table.csv", index=False)
    done = command("run", "table.csv", "--outcome", "y", "--format", "html", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "visits" in results_in(tmp_path / "table-report")["model"]["terms"]


@pytest.mark.parametrize(("asked", "used"), [("auto", "wald"), ("profile", "profile")])
def test_wald_intervals_stand_in_only_if_allowed_and_never_in_silence(asked, used, monkeypatch):
    monkeypatch.setattr(fitting, "QUICK_PROFILE_WORK", 1)
    spec = {"outcome": "y", "model": {"estimator": "firth", "intervals": asked}}
    analysis = analyze(spec, numbers(100, 3))
    assert analysis.results.model.intervals == used
    assert ("too large to profile" in text_of(analysis)) == (used == "wald")
    assert any("intervals: profile" in own for own in analysis.advice) == (used == "wald")


def test_many_predictors_get_a_choice_of_panels_and_every_number():
    analysis = analyze({"outcome": "y", "validation": {"folds": 2}}, numbers(900, 110))
    drawn = [plot.roles["x"] for plot in analysis.results.effects.automatic]
    assert (len(drawn), "x109" in drawn, len(analysis.results.odds_ratios)) == (48, True, 110)
    assert text_of(analysis).count("Only the 48") == 3
