import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support import command, mroz, simulated

from logitreport import InputError, analyze, load_model

FORMAT_1 = Path(__file__).parent / "format-1"


def ranked(added, count):
    """From a frame of what each predictor adds."""
    rows = (row[row > 1e-9].sort_values(ascending=False).index for _, row in added.iterrows())
    return [[*names, *[""] * count][:count] for names in rows]


def reasons_of(scored):
    return scored.filter(like="reason_").fillna("").to_numpy().tolist()


def centred(parts):
    return pd.DataFrame({name: own - own.mean() for name, own in parts.items()})


def test_reasons_are_the_predictors_furthest_above_their_training_mean():
    frame = simulated(0, 600)
    beta = smf.logit("y ~ a + b + g", frame).fit(disp=0).params
    of_g = frame.g.map({"north": 0, "south": beta["g[T.south]"], "west": beta["g[T.west]"]})
    added = centred({"a": beta.a * frame.a, "b": beta.b * frame.b, "g": of_g})
    scored = analyze({"outcome": "y"}, frame).model.predict(frame, reasons=4)
    assert reasons_of(scored) == ranked(added, 4)
    assert scored.reason_1.isna().any()
    assert list(scored)[-3:] == ["reason_3", "reason_4", "problem"]


def test_an_interaction_is_shared_equally_and_measured_from_its_own_mean(tmp_path):
    frame = simulated(0, 600).eval("b = b + a + 3")
    beta = smf.logit("y ~ a * b", frame).fit(disp=0).params
    a, b, both = frame.a - frame.a.mean(), frame.b - frame.b.mean(), beta["a:b"]
    added = centred({
        "a": (beta.a + both * frame.b.mean()) * a + both * a * b / 2,
        "b": (beta.b + both * frame.a.mean()) * b + both * a * b / 2,
    })  # fmt: skip
    spec = {"outcome": "y", "predictors": ["a", "b", {"interaction": ["a", "b"]}]}
    analyze(spec, frame).save(tmp_path, [])
    assert reasons_of(load_model(tmp_path).predict(frame, 2)) == ranked(added, 2)


def test_the_mean_is_the_true_one_where_outliers_made_training_centre_on_the_median():
    frame = simulated(0, 600).assign(a=lambda f: f.a.mask(f.index == f.y.idxmax(), 123456.7))
    model = analyze({"outcome": "y", "predictors": ["a"]}, frame).model
    assert model.predict(frame, 1).reason_1.notna().tolist() == (frame.a > frame.a.mean()).tolist()


@pytest.mark.parametrize("kind", ["ordinal", "nominal"])
def test_classes(kind):
    frame = (
        simulated(0, 600)
        .assign(y=lambda f: f.y + simulated(1, 600).y + (f.b > 1))
        .drop(columns="g")
    )
    frame["y"] = frame.y.clip(upper=2)
    model = analyze({"outcome": {"column": "y", "kind": kind}}, frame).model
    scored = model.predict(frame, 2)
    if kind == "ordinal":
        slopes = np.array([model.coefficients["a"], model.coefficients["b"]])
    else:
        fit = smf.mnlogit("y ~ a + b", frame).fit(disp=0)
        by_class = np.vstack([[0, 0], fit.params.loc[["a", "b"]].T])
        order = np.argsort(-fit.predict(frame).to_numpy(), axis=1)
        slopes = by_class[order[:, 0]] - by_class[order[:, 1]]
    assert reasons_of(scored) == ranked(centred(frame[["a", "b"]]) * slopes, 2)


def test_a_model_of_format_1_gives_reasons_and_an_unscored_row_has_none(tmp_path):
    mroz().assign(age=lambda f: f.age.mask(f.index == 0)).to_csv(tmp_path / "n.csv", index=False)
    done = command("predict", FORMAT_1, "n.csv", "--reasons", 2, "--out", "o.csv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    found = reasons_of(pd.read_csv(tmp_path / "o.csv"))
    assert found[0] == ["", ""]
    assert {name for row in found for name in row} == {"", *load_model(FORMAT_1).variables}


def test_what_is_refused(tmp_path):
    analysis = analyze({"outcome": "y"}, simulated(0))
    with pytest.raises(InputError, match="already has a column 'reason_1'"):
        analysis.model.predict(simulated(1).assign(reason_1=1), 1)
    with pytest.raises(InputError, match="whole number"):
        analysis.model.predict(simulated(1), -1)
    analysis.save(tmp_path, [])
    stored = json.loads((tmp_path / "model.json").read_bytes())
    (tmp_path / "model.json").write_text(json.dumps(stored | {"column_means": [1.0]}))
    with pytest.raises(InputError, match="column_means"):
        load_model(tmp_path)
