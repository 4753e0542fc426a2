import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import command, mroz, simulated

from logitreport import InputError, analyze, load_model, monitor
from logitreport.data import delimited
from logitreport.jobs.predict import predict_file
from logitreport.spec.data_keys import ReadKeys

FORMAT_1 = Path(__file__).parent / "format-1"


def gappy():
    frame = simulated(0).eval("c = exp(b)")
    return frame.assign(
        a=frame.a.mask(frame.index % 11 == 0), g=frame.g.mask(frame.index % 13 == 0)
    )


@pytest.mark.parametrize("estimator", ["ml", "firth"])
def test_the_saved_model_alone_reproduces_the_reports_probabilities(estimator, tmp_path):
    frame = gappy().assign(shift=lambda f: f.index % 3 / 4)
    terms = [{"spline": "a"}, {"log": "c"}, {"bins": "c", "cuts": [1]}, {"interaction": ["c", "g"]}]
    spec = {"outcome": "y", "predictors": terms, "missing": "impute", "offset": "shift",
            "variables": {"g": {"recode": {"south": "north"}}}, "threshold": "youden"}  # fmt: skip
    analysis = analyze(spec | {"model": {"estimator": estimator}}, frame)
    analysis.save(tmp_path, [])
    scored, train = load_model(tmp_path).predict(frame), analysis.results.evaluation["train"]
    assert ((scored.y - scored.probability) ** 2).mean() == pytest.approx(
        train.metrics["brier"].value, rel=1e-12
    )
    assert (scored.predicted == "1").sum() == train.confusion.tp + train.confusion.fp


def test_rows_that_cannot_be_scored_keep_their_place_and_say_why(tmp_path):
    analyze({"outcome": "y"}, simulated(0)).save(tmp_path, [])
    lines = ["ID,G,b,a", "007,west,1,2", "008,east,1,2", "009,west,,2", "010,west,1,lots"]
    (tmp_path / "new.csv").write_text("\n".join(lines))
    done = command(
        "predict", tmp_path / "model.json", tmp_path / "new.csv", "--out", tmp_path / "out.csv"
    )
    assert done.returncode == 0
    assert "3 of 4 rows could not be scored" in done.stderr
    out = pd.read_csv(tmp_path / "out.csv", dtype=str).fillna("")
    assert list(out) == ["ID", "G", "b", "a", "probability", "predicted", "problem"]
    assert out.ID.tolist() == ["007", "008", "009", "010"]
    assert (out.probability != "").tolist() == [True, False, False, False]
    assert out.problem.tolist() == [
        "", "g is 'east', a level that training lacked", "b is missing", "a is 'lots', not a number"
    ]  # fmt: skip


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.tsv", "out.parquet", "out.xlsx"])
def test_a_file_in_many_batches_gives_what_the_whole_frame_gives(name, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 9000)
    frame = simulated(1, 900).assign(note="=A1")
    model = analyze({"outcome": "y"}, frame).model
    frame.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    for _ in range(2):  # a nightly job replaces its own file
        predict_file(model, tmp_path / "new.csv", tmp_path / name, ReadKeys())
    readers = {"out.parquet": pd.read_parquet, "out.xlsx": pd.read_excel, "out.tsv": pd.read_table}
    out = readers.get(name, pd.read_csv)(tmp_path / name)
    np.testing.assert_allclose(out.probability, model.predict(frame).probability)
    if name == "out.xlsx":
        assert openpyxl.load_workbook(tmp_path / name).active["E2"].data_type == "s"


def test_predict_replaces_no_other_file_and_leaves_nothing_when_refused(tmp_path):
    model, data = analyze({"outcome": "y"}, simulated(0)).model, tmp_path / "new.csv"
    simulated(1).drop(columns="b").to_csv(data, index=False)
    before = data.read_bytes()
    with pytest.raises(InputError, match="won't be replaced"):
        predict_file(model, data, data, ReadKeys())
    with pytest.raises(InputError, match="no column 'b'"):
        predict_file(model, data, tmp_path / "out.csv", ReadKeys())
    assert [path.name for path in tmp_path.iterdir()] == ["new.csv"]
    assert data.read_bytes() == before


def test_files_of_format_1_still_open():
    frame = mroz().assign(inc=lambda f: f.inc.mask(f.index % 20 == 0))
    stored = json.loads((FORMAT_1 / "results.json").read_bytes())
    scored = load_model(FORMAT_1 / "model.json").predict(frame)
    brier = (((scored.lfp == "yes") - scored.probability) ** 2).mean()
    assert brier == pytest.approx(stored["evaluation"]["train"]["brier"]["value"], rel=1e-12)
    assert monitor(FORMAT_1, frame).passed
    changes = analyze(FORMAT_1 / "spec.yaml", frame).results.changes
    assert all(x.now == pytest.approx(x.before, rel=1e-6) for x in changes.odds_ratios.values())


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"format": 2}, "format 2, newer"),
        ({"weights": [1]}, "not a whole"),
        ({"format": None}, "not a model"),
    ],
)
def test_a_newer_or_damaged_model_is_refused(edit, words, tmp_path):
    stored = json.loads((FORMAT_1 / "model.json").read_bytes())
    (tmp_path / "model.json").write_text(json.dumps(stored | edit))
    with pytest.raises(InputError, match=words):
        load_model(tmp_path / "model.json")


def test_only_trainings_own_unit_is_stripped():
    frame = simulated(0).assign(a=lambda f: (f.a + 70).round(2).astype(str) + " kg")
    model = analyze({"outcome": "y"}, frame).model
    scored = model.predict(frame[:3].assign(a=["70 kg", "70", "154 lb"], b=0, g="west"))
    assert scored.probability[0] == scored.probability[1]
    assert scored.problem[2] == "a is '154 lb', not a number"


def test_true_and_one_are_the_same_answer():
    frame = simulated(0).assign(flag=lambda f: f.a > 0, dummy=lambda f: (f.b > 0) * 1)
    model = analyze({"outcome": "y"}, frame).model
    resaved = frame.assign(
        flag=frame.flag * 1, dummy=frame.dummy.map({0: "FALSE", 1: "TRUE"}), y=frame.y == 1
    )
    assert model.predict(resaved).probability.equals(model.predict(frame).probability)
    assert monitor(model, resaved).results.periods["all"].performance.events == frame.y.sum()


def test_edited_predictions_are_not_replaced(tmp_path):
    model, out = analyze({"outcome": "y"}, simulated(0)).model, tmp_path / "out.csv"
    simulated(1).to_csv(tmp_path / "new.csv", index=False)
    predict_file(model, tmp_path / "new.csv", out, ReadKeys())
    out.write_text(out.read_text().replace("west", "checked"))
    with pytest.raises(InputError, match="edited"):
        predict_file(model, tmp_path / "new.csv", out, ReadKeys())
