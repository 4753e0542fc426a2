import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from support import command, simulated

from logitreport import InputError, Query, analyze, write_predictions
from logitreport.data.formats import sql

ROWS = Query("SELECT * FROM new", "ROWS_URL")


@pytest.fixture(scope="module")
def analysis():
    return analyze({"outcome": "y"}, simulated(0))


@pytest.fixture
def frame(tmp_path, monkeypatch):
    """Its first batches show neither that `a` and `note` have values nor that `b` has fractions."""
    frame = simulated(1, 100).assign(
        a=lambda f: f.a.mask(f.index < 30),
        b=lambda f: f.b.mask(f.index < 50, f.b.round()),
        note=[None] * 60 + ["late"] * 40,
    )
    with closing(sqlite3.connect(tmp_path / "rows.db")) as database:
        frame.to_sql("new", database, index=False, dtype={"b": "NUMERIC"})
    monkeypatch.setenv("ROWS_URL", f"sqlite:///{tmp_path / 'rows.db'}")
    monkeypatch.setattr(sql, "BATCH_CELLS", 50)
    return frame


@pytest.mark.parametrize("name", ["out.csv", "out.parquet", "out.xlsx"])
def test_a_query_in_batches_gives_what_the_whole_frame_gives(name, analysis, frame, tmp_path):
    tally = write_predictions(analysis.model, ROWS, tmp_path / name, reasons=1)
    readers = {"out.parquet": pd.read_parquet, "out.xlsx": pd.read_excel}
    out, whole = readers.get(name, pd.read_csv)(tmp_path / name), analysis.model.predict(frame, 1)
    assert (tally.rows, tally.unscored) == (100, 30)
    np.testing.assert_allclose(out[["b", "probability"]], whole[["b", "probability"]])
    for column in ("note", "reason_1", "problem"):
        assert out[column].fillna("").tolist() == whole[column].fillna("").tolist()


def test_rows_are_fetched_only_as_they_are_needed(frame):
    endless = "WITH RECURSIVE n(k) AS (SELECT 1 UNION ALL SELECT k + 1 FROM n) SELECT k FROM n"
    with closing(sql.stream_query(Query(endless, "ROWS_URL"))) as batches:
        assert [next(batches).numbers[0] for _ in range(3)] == [1, 52, 103]


def test_postgres_keeps_the_rows_on_the_server(postgres_url, analysis, tmp_path, monkeypatch):
    monkeypatch.setenv("ROWS_URL", postgres_url)
    monkeypatch.setattr(sql, "BATCH_CELLS", 50)
    fails_late = Query("SELECT 1 / (5000 - k) FROM generate_series(1, 5000) k", "ROWS_URL")
    batches = sql.stream_query(fails_late)
    assert len(next(batches)) == 51
    with pytest.raises(InputError, match="division by zero"):
        list(batches)
    typed = """SELECT k / 100.0 AS a, (k % 3)::numeric AS b, 'west' AS g, gen_random_uuid() AS id,
        now() AS at, (10 ^ (k / 10))::numeric AS big FROM generate_series(1, 60) k;"""
    for name, read in {"o.csv": pd.read_csv, "o.parquet": pd.read_parquet}.items():
        write_predictions(analysis.model, Query(typed, "ROWS_URL"), tmp_path / name)
        assert read(tmp_path / name).probability.notna().sum() == 60


def test_the_command(analysis, frame, tmp_path):
    analysis.save(tmp_path, [])

    def predict(*arguments):
        return command("predict", ".", *arguments, "--out", "o.csv", cwd=tmp_path)

    for wrong in (
        ["--query", "DELETE FROM new", "--url-env", "ROWS_URL"],
        ["--query", "SELECT 1", "--url-env", "sqlite://me:hunter2@/rows.db"],
        ["--query", "SELECT 1"],
        [],
    ):
        done = predict(*wrong)
        assert (done.returncode, "hunter2" in done.stderr) == (2, False), done.stderr
    assert not (tmp_path / "o.csv").exists()
    for where, rows in {"": 100, "WHERE 0": 0}.items():
        done = predict("--query", f"SELECT * FROM new {where}", "--url-env", "ROWS_URL")
        assert done.returncode == 0, done.stderr
        assert pd.read_csv(tmp_path / "o.csv").shape == (rows, 8)
