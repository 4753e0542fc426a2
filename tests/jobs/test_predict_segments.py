import numpy as np
import pandas as pd
import pytest
from support import command, simulated

from logitreport import InputError, analyze, predict, write_predictions
from logitreport.data.formats import delimited

SPEC = {"outcome": "y", "by": "shop", "checks": {"auc": {"min": 0.62}}}


def shops(seed, noisy="c/d"):
    """In shop B, `b` is constant and so no predictor. The noisy shop fails its check."""
    parts = {name: simulated(seed + k) for k, name in enumerate(["A", "B", "c/d"])}
    parts["B"]["b"], parts[noisy]["y"] = 1.0, simulated(seed + 9).y
    frame = pd.concat(own.assign(shop=name) for name, own in parts.items())
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


def test_each_row_is_scored_by_its_own_segments_model(tmp_path, monkeypatch):
    segments, new = analyze(SPEC, shops(0)), shops(20)
    segments.save(tmp_path / "run", ["html"])
    new.loc[new.shop == "B", "b"] = np.nan
    new.loc[:1, "shop"] = ["Z", None]
    new.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
    done = command("predict", "run", "new.csv", "--reasons", 1, "--out", "o.tsv", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 9000)
    write_predictions(tmp_path / "run", tmp_path / "new.csv", tmp_path / "o.parquet", reasons=1)
    written = pd.read_table(tmp_path / "o.tsv"), pd.read_parquet(tmp_path / "o.parquet")
    for out in (*written, predict(segments, new, reasons=1)):
        for shop in "AB":
            own = segments.analyses[shop].model.predict(new[new.shop == shop], 1)
            assert own.probability.notna().all()
            np.testing.assert_allclose(out.probability[own.index], own.probability)
            assert out.reason_1[own.index].fillna("").tolist() == own.reason_1.fillna("").tolist()
        assert out.problem[:2].tolist() == [
            "shop is 'Z', a segment that training lacked", "shop is missing"
        ]  # fmt: skip
        rejected = out[new.shop == "c/d"]
        assert rejected.probability.isna().all()
        assert set(rejected.problem) == {"shop is 'c/d', a segment whose model failed its checks"}
    with pytest.raises(InputError, match="no column 'shop'"):
        predict(segments, new.drop(columns="shop"))
    assert predict(segments, new[new.shop == "B"].drop(columns="b")).problem.isna().all()
    assert predict(segments, new[:0]).empty


def test_a_failed_rerun_keeps_the_last_good_model_and_a_former_segment_is_unknown(tmp_path):
    analyze(SPEC, shops(0)).save(tmp_path, ["html"])
    new = shops(20)
    before = predict(tmp_path, new)
    analyze(SPEC, shops(30, noisy="A").query("shop != 'B'")).save(tmp_path, ["html"])
    with pytest.warns(UserWarning, match="failed for shop = 'A'"):
        after = predict(tmp_path, new)
    assert after.probability[new.shop == "A"].equals(before.probability[new.shop == "A"])
    assert after.probability.isna().equals(new.shop == "B")


@pytest.mark.parametrize("values", [[1, 2], [True, False], ["NA", "EU"], ["x", None], [1.5, None]])
def test_segments_are_found_however_their_values_are_written(values, tmp_path):
    frame = simulated(0, 600).assign(shop=values * 300)
    rules = {"shop": {"missing_values": []}} if "NA" in values else {}
    segments = analyze({"outcome": "y", "by": "shop", "variables": rules}, frame)
    frame[::2].to_csv(tmp_path / "new.csv", index=False)
    assert not write_predictions(segments, tmp_path / "new.csv", tmp_path / "o.csv").unscored
    assert predict(segments, frame).problem.isna().all()
