"""The smooth model beside mgcv, and the scorecard beside optbinning.

A step is timed on every row. Its answer is the AUC on every third row, from a fit to the others.
A whole report is set beside the peer's reading, fit and ten folds, which write no report.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from contest import Contest, spec_file, study
from measure import (
    DATA,
    HERE,
    Timing,
    best_of,
    logitreport,
    process,
    r_peer,
    rscript,
    simulated_csv,
)

from logitreport import analyze
from logitreport.model.scorecard.card import card_of
from logitreport.parallel import computing
from logitreport.sections.study.study import Study
from logitreport.stats.metrics.ranking import Ranking

SMOOTH: dict[str, object] = {"model": {"estimator": "smooth"}}
SCORECARD: dict[str, object] = {"scorecard": {}}
SAME_AUC = 0.015  # relative: the models differ, and so do the folds


def _credit(folder: Path) -> Path:
    """modeldata's credit_data, which the examples hold in two parts."""
    frame = pd.concat([pd.read_csv(DATA / f"{name}.csv") for name in ("loans", "loans-next-year")])
    frame["y"] = (frame.pop("status") == "bad") * 1
    frame.drop(columns="applied").to_csv(path := folder / "credit.csv", index=False)
    return path


def _step(prepared: Study) -> Timing:
    """From typed columns to the fit, and to its points if it is a scorecard."""
    procedure, rows = prepared.fit.procedure, prepared.split.train

    def work() -> None:
        fitted = procedure.train(rows).final
        if prepared.spec.scorecard is not None:
            card_of(fitted, prepared.spec.scorecard)

    is_held = np.arange(len(rows)) % 3 == 0
    held = rows.take(np.flatnonzero(is_held))
    with computing():
        scores = procedure.train(rows.weighted(rows.w * ~is_held)).final.predict(held).log_odds
        return Timing(best_of(5, work).seconds, [Ranking(held.y, scores, held.w).auc])


def _reports(
    work: str, spec: Path, peer: str, theirs: Timing, targets: tuple[float, float]
) -> Iterator[Contest]:
    out = spec.with_suffix("")
    run = logitreport("run", spec, "--format", "html", "--out", out, repeats=3)
    results = json.loads((out / "results.json").read_bytes())
    auc = [results["evaluation"]["cross_validation"]["auc"]["value"]]
    python = best_of(3, lambda: analyze(spec).to_html())
    ways = {"Command to HTML": run, "Python to HTML, once imported": python}
    for (way, ours), target in zip(ways.items(), targets, strict=True):
        yield Contest(f"{way}: {work}", peer, Timing(ours.seconds, auc), theirs, target, SAME_AUC)


def _on_one_thread() -> AbstractContextManager[object]:
    """As our BLAS is. On matrices this small, more threads slow the peers down."""
    return patch.dict(os.environ, OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")


def _mgcv(task: str, path: Path) -> Timing:
    """Its own time for one fit, or the whole process's for `folds`."""
    with _on_one_thread():
        if task != "folds":
            return r_peer(task, path, script="learners.R")
        whole = rscript(task, path, script="learners.R", repeats=2)
    return Timing(whole.seconds, _printed(whole)[1:])


def _optbinning(task: str, path: Path) -> Timing:
    python = os.environ.get("OPTBINNING_PYTHON", sys.executable)
    with _on_one_thread():
        whole = process(python, HERE / "optbinning_peer.py", task, path)
    seconds, *auc = _printed(whole)
    return Timing(whole.seconds if task == "folds" else seconds, auc)


def _printed(whole: Timing) -> list[float]:
    return json.loads(str(whole.answer).strip().splitlines()[-1])


def smooth(folder: Path) -> Iterator[Contest]:
    path = _credit(folder)
    ours = _step(study(path, "y", **SMOOTH))  # it screens pairs too, though none enters
    for task, peer in (("bam", "mgcv::bam, discrete"), ("gam", "mgcv::gam")):
        yield Contest("Smooth model, credit", peer, ours, _mgcv(task, path), 2, SAME_AUC)
    spec = spec_file(folder, "smooth", {"data": str(path), "outcome": "y", **SMOOTH})
    theirs = _mgcv("folds", path)
    yield from _reports("smooth model, credit", spec, "bam in ten folds", theirs, (1, 2))


def scorecard(folder: Path) -> Iterator[Contest]:
    path, work = simulated_csv(folder, 100_000, 20), "100,000 × 20"
    ours = _step(study(path, "y", **SCORECARD))
    yield Contest(f"Scorecard, {work}", "optbinning", ours, _optbinning("fit", path), 5, SAME_AUC)
    spec = spec_file(folder, "scorecard", {"data": str(path), "outcome": "y", **SCORECARD})
    theirs = _optbinning("folds", path)
    yield from _reports(f"scorecard, {work}", spec, "optbinning in ten folds", theirs, (5, 5))


BENCHMARKS = [smooth, scorecard]
