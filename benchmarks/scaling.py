"""Times with no peer: growth with the rows, and the jobs that could hide a cliff."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Timing, logitreport, process, simulated, simulated_csv


def _row(work: str, timing: Timing, note: str = "") -> str:
    return f"| {work} | {timing.seconds:.3g} s | {timing.gigabytes:.2f} GB | {note} |"


def _run(folder: Path, data: Path | dict, *formats: str, **keys: object) -> tuple[Timing, Path]:
    spec = folder / "alone.yaml"
    spec.write_text(json.dumps({"data": data, "outcome": "y", **keys}, default=str))
    options = [word for name in formats or ["html"] for word in ("--format", name)]
    return logitreport("run", spec, *options), folder / "alone-report"


def growth(folder: Path) -> Iterator[str]:
    before = None
    for rows in (100_000, 1_000_000, 10_000_000):
        data = simulated_csv(folder, rows, 20)
        timing, out = _run(folder, data)
        size = f"HTML of {(out / 'report.html').stat().st_size / 1e6:.1f} MB"
        times = f"; {timing.seconds / before:.1f}× the row above" if before else ""
        yield _row(f"Report to HTML, {rows:,} × 20", timing, size + times)
        before = timing.seconds
    scores = folder / "scores.csv"
    yield _row("`predict`, 10,000,000 × 20", logitreport("predict", out, data, "--out", scores))
    scores.unlink()
    data.unlink()
    options = "--out", folder / "watch", "--format", "html"
    million = simulated_csv(folder, 1_000_000, 20)
    yield _row("`monitor`, 1,000,000 × 20", logitreport("monitor", out, million, *options))


def sources(folder: Path) -> Iterator[str]:
    """It writes the table `benchmark` to the PostgreSQL database in BENCHMARK_POSTGRES_URL."""
    import sqlalchemy

    if not (url := os.environ.get("BENCHMARK_POSTGRES_URL")):
        raise RuntimeError("set BENCHMARK_POSTGRES_URL")
    path = simulated_csv(folder, 500_000, 20)
    with sqlalchemy.create_engine(url).begin() as connection:
        pd.read_csv(path, nrows=9)[:0].to_sql(
            "benchmark", connection, if_exists="replace", index=False
        )
        with connection.connection.cursor().copy("COPY benchmark FROM STDIN CSV HEADER") as copy:
            copy.write(path.read_bytes())
    query = {"query": "SELECT * FROM benchmark", "url_env": "BENCHMARK_POSTGRES_URL"}
    from_file, from_query = _run(folder, path)[0], _run(folder, query)[0]
    yield _row("Report to HTML, 500,000 × 20 from CSV", from_file)
    times = f"{from_query.seconds / from_file.seconds:.1f}× the row above"
    yield _row("The same from PostgreSQL", from_query, times)


def cliffs(folder: Path) -> Iterator[str]:
    yield _row("`--help`", process(sys.executable, "-m", "logitreport", "--help", repeats=3))
    medium = simulated_csv(folder, 100_000, 20)
    for name, suffix in (("Word", "docx"), ("Excel", "xlsx")):
        yield _row(f"Report to {name}, 100,000 × 20", _run(folder, medium, suffix)[0])
    smote = _run(folder, medium, rebalancing={"methods": ["smote", "rose"]})[0]
    yield _row("SMOTE and ROSE in 10 folds, 100,000 × 20", smote)
    yield _row("500 columns, 5,000 rows", _run(folder, simulated_csv(folder, 5000, 500))[0])
    for rows, note in ((50_000, ""), (6000, "Separated, so Firth with profile intervals")):
        x, y = simulated(rows, 8)
        levels = np.random.default_rng(0).integers(300, size=rows)
        frame = pd.DataFrame(x).add_prefix("x").assign(y=y, site=[f"site {k}" for k in levels])
        frame.to_csv(folder / "levels.csv", index=False)
        yield _row(
            f"A 300-level factor, {rows:,} rows", _run(folder, folder / "levels.csv")[0], note
        )
    timing, out = _run(
        folder, simulated_csv(folder, 1500, 30), selection={"methods": ["best_subset_aic"]}
    )
    exact = json.loads((out / "results.json").read_bytes())["selection"]["best_subset_aic"]["exact"]
    yield _row("Best subset of 30 terms, 1,500 rows", timing, "Exact" if exact else "Inexact")
